/* The simulator as a device. Its memory is the host's, and it runs one kernel at a time, as a small GPU would. */
#include <stdlib.h>

#include "device/gen/gen.h"
#include "device/gen/simulator.h"
#include "device/host_grid.h"
#include "target/gen/compile.h"

struct Code {
    Arena arena;
    SimulatedKernel kernel;
    Zebin zebin; /* these two only while it loads */
    const char *name;
};

/* It has no use for large groups, or for many at once. */
static const GridLimits limits = {GEN_WARP, 4 * GEN_WARP, 2 * GEN_WARP, 64 * GEN_WARP};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static DeviceMemory *blocks;
static size_t block_count;

static bool allocate(Device *device, DeviceMemory *memory, Status *status) {
    if (!host_allocate(device, memory, status))
        return false;
    pthread_mutex_lock(&lock);
    DeviceMemory *more = reallocarray(blocks, block_count + 1, sizeof *blocks);
    if (more) {
        blocks = more;
        blocks[block_count++] = *memory;
    }
    pthread_mutex_unlock(&lock);
    if (!more)
        host_free(device, *memory);
    return more || status_fail(status, STATUS_NO_MEMORY, "out of native memory");
}

static void free_memory(Device *device, DeviceMemory memory) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].address == memory.address)
            blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
    host_free(device, memory);
}

static void unload(Device *device, Code *code) {
    (void)device;
    arena_release(&code->arena);
    free(code);
}

static void decode(void *context) {
    Code *code = context;
    code->kernel = simulator_load(&code->arena, &gen9, code->zebin, code->name);
}

static Code *load_foreign(Device *device, Arena *arena, Listing zebin, const char *name) {
    Code *code = malloc(sizeof *code);
    if (!code)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    *code = (Code){.zebin = {zebin.bytes, zebin.size}, .name = name};
    if (!arena_try(&code->arena, decode, code)) {
        Status status = code->arena.status;
        unload(device, code);
        bail_with(arena, &status);
    }
    return code;
}

static Code *load(Device *device, Arena *arena, const Graph *graph, Listing zebin) {
    (void)graph;
    return load_foreign(device, arena, zebin, "run");
}

static bool dispatch(const Code *code, const ForeignLaunch *launch, Status *status) {
    pthread_mutex_lock(&lock);
    bool done = simulator_run(&code->kernel, &(Dispatch){*launch, blocks, block_count}, status);
    pthread_mutex_unlock(&lock);
    return done;
}

static void launch_foreign(Device *device, Arena *arena, const Code *code, const ForeignLaunch *launch) {
    (void)device;
    Status status;
    if (!dispatch(code, launch, &status))
        bail_with(arena, &status);
}

static void launch_grid(Device *device, const Code *code, Launch *launch) {
    launch_grid_on_host(device, code, launch, &limits, dispatch);
}

const Backend gen_simulator_backend = {
    GEN_TARGET,        .load = load,          .load_foreign = load_foreign, .launch_foreign = launch_foreign,
    .unload = unload,  .launch = launch_grid, .allocate = allocate,         .free = free_memory,
    .move = host_move, .copy = host_copy,
};
