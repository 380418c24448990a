/* A stand-in for libcuda.so.1 with two GPUs that accept every module and run nothing. It lets a machine without a GPU
 * generate PTX, and shows that a failing device leaves the work to the JVM.
 *
 * By default it has no memory. With FAILING_CALL=N it has, and its Nth call fails; a kernel is then always lost before
 * its results can be read, and each launch is described on standard error. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/driver.h"

enum { ERROR_LAUNCH_FAILED = 719, ERROR_UNKNOWN = 999 };

#define F(name, suffix, ...) __attribute__((visibility("default"))) CuResult name(__VA_ARGS__) __asm__(#name suffix);
CUDA_FUNCTIONS(F)
#undef F

static _Thread_local bool has_launched;

__attribute__((used)) static CuResult outcome(void) {
    static atomic_long calls;
    const char *failing = getenv("FAILING_CALL");
    if (!failing || ++calls != strtol(failing, NULL, 10))
        return CU_SUCCESS;
    fputs("a driver call fails\n", stderr);
    return ERROR_UNKNOWN;
}

CuResult cuGetErrorString(CuResult error, const char **text) {
    *text = error == CU_ERROR_OUT_OF_MEMORY ? "out of memory" : "injected error";
    return CU_SUCCESS;
}

CuResult cuDeviceGetCount(int *count) {
    *count = 2;
    return outcome();
}

CuResult cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return outcome();
}

CuResult cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Stand-in %d", device);
    return outcome();
}

/* The second GPU is too old. */
CuResult cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == CU_ATTRIBUTE_CAPABILITY_MINOR ? 0 : device == 0 ? 9 : 6;
    return outcome();
}

CuResult cuMemAlloc(CuPointer *address, size_t size) {
    static atomic_ulong next = 1 << 20;
    *address = atomic_fetch_add(&next, size);
    return getenv("FAILING_CALL") ? outcome() : CU_ERROR_OUT_OF_MEMORY;
}

CuResult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    (void)flags;
    CuResult result = outcome();
    if (result == CU_SUCCESS)
        *address = calloc(size, 1);
    return result;
}

CuResult cuMemFreeHost(void *address) {
    free(address);
    return outcome();
}

CuResult cuLaunchKernel(CuHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CuHandle stream, void **parameters,
                        void **extra) {
    (void)function, (void)shared_bytes, (void)stream, (void)parameters, (void)extra;
    fprintf(stderr, "a kernel has %u threads\n", grid_x * grid_y * grid_z * block_x * block_y * block_z);
    has_launched = true;
    return outcome();
}

CuResult cuStreamSynchronize(CuHandle stream) {
    (void)stream;
    bool is_lost = has_launched;
    has_launched = false;
    return is_lost ? ERROR_LAUNCH_FAILED : outcome();
}

/* On x86-64 a function may ignore its arguments, so one can stand for many. */
#define DOES_NOTHING(symbol) __asm__(".globl " symbol "; .type " symbol ", @function; " symbol ": jmp outcome");

DOES_NOTHING("cuInit")
DOES_NOTHING("cuDevicePrimaryCtxRetain")
DOES_NOTHING("cuCtxPushCurrent_v2")
DOES_NOTHING("cuCtxPopCurrent_v2")
DOES_NOTHING("cuCtxGetLimit")
DOES_NOTHING("cuCtxSetLimit")
DOES_NOTHING("cuModuleLoadDataEx")
DOES_NOTHING("cuModuleGetFunction")
DOES_NOTHING("cuFuncSetAttribute")
DOES_NOTHING("cuModuleUnload")
DOES_NOTHING("cuMemFree_v2")
DOES_NOTHING("cuMemcpyHtoDAsync_v2")
DOES_NOTHING("cuMemcpyDtoHAsync_v2")
DOES_NOTHING("cuMemcpyDtoDAsync_v2")
DOES_NOTHING("cuMemsetD8Async")
DOES_NOTHING("cuStreamCreate")
DOES_NOTHING("cuStreamBeginCapture_v2")
DOES_NOTHING("cuStreamEndCapture")
DOES_NOTHING("cuGraphInstantiateWithFlags")
DOES_NOTHING("cuGraphLaunch")
DOES_NOTHING("cuGraphDestroy")
DOES_NOTHING("cuGraphExecDestroy")
DOES_NOTHING("cuEventCreate")
DOES_NOTHING("cuEventRecord")
DOES_NOTHING("cuEventElapsedTime")
