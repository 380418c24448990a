/* A stand-in for libcuda.so.1 with two GPUs that accept every module and run nothing. It lets a machine without a GPU
 * generate PTX, and shows that a failing device leaves the work to the JVM.
 *
 * By default it has no memory. With FAILING_CALL=N it has, and its Nth call fails; a kernel is then always lost before
 * its results can be read, and each launch is described on standard error. FAILING_ERROR is the failure's code.
 *
 * It ends the process if it is called without a context, or if the context is released with anything left in it.
 * CONTEXT_LOG names a file that gets a line whenever the context is taken or released. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/driver.h"

enum { ERROR_LAUNCH_FAILED = 719, ERROR_UNKNOWN = 999 };

#define F(name, suffix, ...) __attribute__((visibility("default"))) CuResult name(__VA_ARGS__) __asm__(#name suffix);
CUDA_FUNCTIONS(F)
#undef F

static _Thread_local bool has_launched;
static _Thread_local int entries; /* into the context */
static atomic_long retains, things, generation;

static void require(bool holds, const char *complaint) {
    if (!holds) {
        fprintf(stderr, "the driver was misused: %s\n", complaint);
        _Exit(EXIT_FAILURE);
    }
}

static void log_context(const char *line) {
    const char *path = getenv("CONTEXT_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        fputs(line, log);
        fclose(log);
    }
}

static CuResult outcome(void) {
    static atomic_long calls;
    const char *failing = getenv("FAILING_CALL"), *error = getenv("FAILING_ERROR");
    if (!failing || ++calls != strtol(failing, NULL, 10))
        return CU_SUCCESS;
    fputs("a driver call fails\n", stderr);
    return error ? (CuResult)strtol(error, NULL, 10) : ERROR_UNKNOWN;
}

__attribute__((used)) static CuResult in_context(void) {
    require(entries > 0 && retains > 0, "no context is current");
    return outcome();
}

__attribute__((used)) static CuResult make_thing(CuHandle *thing) {
    CuResult result = in_context();
    if (result == CU_SUCCESS) {
        *thing = (CuHandle)generation;
        things++;
    }
    return result;
}

__attribute__((used)) static CuResult destroy_thing(CuHandle thing) {
    require(thing && things-- > 0, "it destroyed what it had not made");
    return in_context();
}

CuResult cuInit(unsigned flags) {
    (void)flags;
    return outcome();
}

CuResult cuDevicePrimaryCtxRetain(CuHandle *context, int device) {
    (void)device;
    CuResult result = outcome();
    if (result == CU_SUCCESS) {
        *context = &retains;
        retains++;
        generation++;
        log_context("taken\n");
    }
    return result;
}

CuResult cuDevicePrimaryCtxRelease(int device) {
    (void)device;
    require(--retains == 0 && things == 0, "the context was released while in use");
    log_context("released\n");
    return outcome();
}

CuResult cuCtxPushCurrent(CuHandle context) {
    require(context == &retains && retains > 0, "it entered a context that it does not hold");
    CuResult result = outcome();
    entries += result == CU_SUCCESS;
    return result;
}

CuResult cuCtxPopCurrent(CuHandle *context) {
    require(entries-- > 0, "it left a context that it had not entered");
    *context = &retains;
    return outcome();
}

CuResult cuModuleGetFunction(CuHandle *function, CuHandle module, const char *name) {
    (void)name;
    *function = module;
    return in_context();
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

/* The second GPU is too old. Neither drives a display. */
CuResult cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == CU_ATTRIBUTE_CAPABILITY_MINOR || attribute == CU_ATTRIBUTE_HAS_WATCHDOG ? 0
             : device == 0                                                                        ? 9
                                                                                                  : 6;
    return outcome();
}

CuResult cuMemAlloc(CuPointer *address, size_t size) {
    static atomic_ulong next = 1 << 20;
    *address = atomic_fetch_add(&next, size);
    return getenv("FAILING_CALL") ? make_thing(&(CuHandle){0}) : CU_ERROR_OUT_OF_MEMORY;
}

CuResult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    (void)flags;
    CuResult result = make_thing(&(CuHandle){0});
    if (result == CU_SUCCESS)
        *address = calloc(size, 1);
    return result;
}

CuResult cuMemFreeHost(void *address) {
    CuResult result = destroy_thing(address);
    free(address);
    return result;
}

CuResult cuLaunchKernel(CuHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CuHandle stream, void **parameters,
                        void **extra) {
    require(function == (CuHandle)generation, "it launched a kernel of another context");
    (void)shared_bytes, (void)stream, (void)parameters, (void)extra;
    fprintf(stderr, "a kernel has %u threads\n", grid_x * grid_y * grid_z * block_x * block_y * block_z);
    has_launched = true;
    return in_context();
}

CuResult cuStreamSynchronize(CuHandle stream) {
    (void)stream;
    bool is_lost = has_launched;
    has_launched = false;
    return is_lost ? ERROR_LAUNCH_FAILED : in_context();
}

/* On x86-64 a function may ignore its arguments, so one can stand for many. */
#define STAND_IN(symbol, function) \
    __asm__(".globl " symbol "; .type " symbol ", @function; " symbol ": jmp " #function);

STAND_IN("cuModuleLoadDataEx", make_thing)
STAND_IN("cuStreamCreate", make_thing)
STAND_IN("cuEventCreate", make_thing)
STAND_IN("cuGraphInstantiateWithFlags", make_thing)
STAND_IN("cuModuleUnload", destroy_thing)
STAND_IN("cuStreamDestroy_v2", destroy_thing)
STAND_IN("cuEventDestroy_v2", destroy_thing)
STAND_IN("cuGraphExecDestroy", destroy_thing)
STAND_IN("cuMemFree_v2", destroy_thing)
STAND_IN("cuCtxGetLimit", in_context)
STAND_IN("cuCtxSetLimit", in_context)
STAND_IN("cuFuncSetAttribute", in_context)
STAND_IN("cuMemcpyHtoDAsync_v2", in_context)
STAND_IN("cuMemcpyDtoHAsync_v2", in_context)
STAND_IN("cuMemcpyDtoDAsync_v2", in_context)
STAND_IN("cuMemsetD8Async", in_context)
STAND_IN("cuStreamBeginCapture_v2", in_context)
STAND_IN("cuStreamEndCapture", in_context)
STAND_IN("cuGraphLaunch", in_context)
STAND_IN("cuGraphDestroy", in_context)
STAND_IN("cuEventRecord", in_context)
STAND_IN("cuEventElapsedTime", in_context)
