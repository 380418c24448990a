/* Memory and launches on one OpenCL device, for any Device whose kernels the driver can load.
 *
 * Kernels hold raw addresses, so all memory is shared virtual memory, and each launch declares every block. */
#pragma once

#include "device/channels.h"
#include "device/opencl/api.h"

typedef struct {
    Device device; /* first, so that the functions below can take either */
    const OpenclUnit *unit;
    uint32_t warp; /* as in GridLimits */
    /* The rest is the runtime's own. */
    cl_context context;
    Channels channels;
    pthread_mutex_t lock; /* guards these, and a kernel's arguments until it is queued */
    void **blocks;
    size_t block_count;
} OpenclDevice;

struct Code {
    cl_program program;
    cl_kernel kernel;
    uint32_t largest_group;
    uint8_t *parameter_sizes; /* unless null: as a binary declares them, with 0 for a pointer. It is freed with this. */
    bool takes_table;         /* of its arguments, as target/opencl/emit.h describes */
};

/* The functions of a Backend that are the runtime's. */
#define OPENCL_RUNTIME \
    .launch_foreign = opencl_launch_foreign, .unload = opencl_unload, .launch = opencl_launch, \
    .finish = opencl_finish, .copy = opencl_copy, .allocate = opencl_allocate, .free = opencl_free, \
    .move = opencl_move, .takes_parcels = true

/* Call it once. */
bool opencl_attach(OpenclDevice *device, const OpenclUnit *unit, Status *status);
/* Builds OpenCL C, or else the driver's own binary form. A failure has the driver's log, and the code `rejection`. */
Code *opencl_build(OpenclDevice *device, Arena *arena, Listing listing, bool is_binary, const char *options,
                   const char *kernel, StatusCode rejection);
/* As Backend.launch_foreign. It checks more if the kernel was built with -cl-kernel-arg-info. */
void opencl_launch_foreign(Device *device, Arena *arena, const Code *code, const ForeignLaunch *launch);

void opencl_unload(Device *device, Code *code);
void opencl_launch(Device *device, const Code *code, Launch *launch);
bool opencl_finish(Queue *queue, int64_t *kernel_ns, Status *status);

/* memory.c */
bool opencl_copy(Device *device, uint64_t to, uint64_t from, size_t size, Status *status);
bool opencl_allocate(Device *device, DeviceMemory *memory, Status *status);
void opencl_free(Device *device, DeviceMemory memory);
bool opencl_move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                 Status *status);
