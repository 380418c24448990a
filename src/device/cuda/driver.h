/* The part of the CUDA driver API that Bromo uses, bound at run time so that neither building nor running needs the
 * toolkit. */
#pragma once

#include "base/text.h"

typedef int CuResult;
typedef void *CuHandle;
typedef uint64_t CuPointer;

enum {
    CU_SUCCESS = 0,
    CU_ERROR_OUT_OF_MEMORY = 2,
    CU_ATTRIBUTE_MULTIPROCESSORS = 16,
    CU_ATTRIBUTE_HAS_WATCHDOG = 17,
    CU_ATTRIBUTE_THREADS_PER_MULTIPROCESSOR = 39,
    CU_ATTRIBUTE_CAPABILITY_MAJOR = 75,
    CU_ATTRIBUTE_CAPABILITY_MINOR = 76,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE = 6,
    CU_LIMIT_STACK_SIZE = 0,
    CU_STREAM_NON_BLOCKING = 1,
    CU_FUNCTION_DYNAMIC_SHARED_BYTES = 8,
    CU_PARAMETER_BLOCK = 1,
    CU_PARAMETER_BLOCK_SIZE = 2,
    CU_CAPTURE_RELAXED = 2,
    CU_MOST_PARAMETERS = 500, /* of eight bytes */
};

/* name, version suffix, parameters */
#define CUDA_FUNCTIONS(F) \
    F(cuInit, "", unsigned flags) \
    F(cuGetErrorString, "", CuResult error, const char **text) \
    F(cuDeviceGet, "", int *device, int ordinal) \
    F(cuDeviceGetCount, "", int *count) \
    F(cuDeviceGetName, "", char *name, int size, int device) \
    F(cuDeviceGetAttribute, "", int *value, int attribute, int device) \
    F(cuDevicePrimaryCtxRetain, "", CuHandle *context, int device) \
    F(cuDevicePrimaryCtxRelease, "_v2", int device) \
    F(cuCtxPushCurrent, "_v2", CuHandle context) \
    F(cuCtxPopCurrent, "_v2", CuHandle *context) \
    F(cuCtxGetLimit, "", size_t *value, int limit) \
    F(cuCtxSetLimit, "", int limit, size_t value) \
    F(cuModuleLoadDataEx, "", CuHandle *module, const void *image, unsigned count, int *options, void **values) \
    F(cuModuleGetFunction, "", CuHandle *function, CuHandle module, const char *name) \
    F(cuFuncSetAttribute, "", CuHandle function, int attribute, int value) \
    F(cuModuleUnload, "", CuHandle module) \
    F(cuMemAlloc, "_v2", CuPointer *address, size_t size) \
    F(cuMemFree, "_v2", CuPointer address) \
    F(cuMemHostAlloc, "", void **address, size_t size, unsigned flags) \
    F(cuMemFreeHost, "", void *address) \
    F(cuMemcpyHtoDAsync, "_v2", CuPointer to, const void *from, size_t size, CuHandle stream) \
    F(cuMemcpyDtoHAsync, "_v2", void *to, CuPointer from, size_t size, CuHandle stream) \
    F(cuMemcpyDtoDAsync, "_v2", CuPointer to, CuPointer from, size_t size, CuHandle stream) \
    F(cuStreamBeginCapture, "_v2", CuHandle stream, int mode) \
    F(cuStreamEndCapture, "", CuHandle stream, CuHandle *graph) \
    F(cuGraphInstantiateWithFlags, "", CuHandle *executable, CuHandle graph, unsigned long long flags) \
    F(cuGraphLaunch, "", CuHandle executable, CuHandle stream) \
    F(cuGraphDestroy, "", CuHandle graph) \
    F(cuGraphExecDestroy, "", CuHandle executable) \
    F(cuMemsetD8Async, "", CuPointer to, unsigned char value, size_t size, CuHandle stream) \
    F(cuStreamCreate, "", CuHandle *stream, unsigned flags) \
    F(cuStreamDestroy, "_v2", CuHandle stream) \
    F(cuStreamSynchronize, "", CuHandle stream) \
    F(cuEventCreate, "", CuHandle *event, unsigned flags) \
    F(cuEventDestroy, "_v2", CuHandle event) \
    F(cuEventRecord, "", CuHandle event, CuHandle stream) \
    F(cuEventElapsedTime, "", float *milliseconds, CuHandle start, CuHandle end) \
    F(cuLaunchKernel, "", CuHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
      unsigned block_y, unsigned block_z, unsigned shared_bytes, CuHandle stream, void **parameters, void **extra)

typedef struct {
#define F(name, suffix, ...) CuResult (*name)(__VA_ARGS__);
    CUDA_FUNCTIONS(F)
#undef F
    int gpu, architecture, multiprocessors, resident_threads, has_watchdog;
} Driver;

extern Driver driver;

bool driver_is_installed(void);
/* Starts the driver and finds the chosen GPU. Only the first call does the work. */
bool driver_open(Status *status);
void driver_list_gpus(Text *lines);
/* An error that the context cannot recover from loses the device. */
bool driver_check(CuResult result, const char *call, Status *status);
#define CU(status, name, ...) driver_check(driver.name(__VA_ARGS__), #name, status)
