/* A stand-in for libcuda.so.1 whose GPU accepts every module and has no memory. It lets a machine without a GPU
 * generate PTX, and shows that a full device leaves the work to the JVM. */
#include "device/cuda/driver.h"

#define F(name, suffix, ...) __attribute__((visibility("default"))) CuResult name(__VA_ARGS__) __asm__(#name suffix);
CUDA_FUNCTIONS(F)
#undef F

CuResult cuGetErrorString(CuResult error, const char **text) {
    *text = error == CU_ERROR_OUT_OF_MEMORY ? "out of memory" : "unexpected call";
    return CU_SUCCESS;
}

CuResult cuDeviceGetAttribute(int *value, int attribute, int device) {
    (void)device;
    *value = attribute == CU_ATTRIBUTE_CAPABILITY_MINOR ? 0 : 9;
    return CU_SUCCESS;
}

/* On x86-64 a function may ignore its arguments, so one can stand for many. */
#define RETURNS(result, symbol) \
    __asm__(".globl " symbol "; .type " symbol ", @function; " symbol ": mov $" #result ", %eax; ret");
#define SUCCEEDS(symbol) RETURNS(0, symbol)
#define RUNS_OUT(symbol) RETURNS(2, symbol)

SUCCEEDS("cuInit")
SUCCEEDS("cuDeviceGet")
SUCCEEDS("cuDevicePrimaryCtxRetain")
SUCCEEDS("cuCtxPushCurrent_v2")
SUCCEEDS("cuCtxPopCurrent_v2")
SUCCEEDS("cuCtxGetLimit")
SUCCEEDS("cuCtxSetLimit")
SUCCEEDS("cuModuleLoadDataEx")
SUCCEEDS("cuModuleGetFunction")
SUCCEEDS("cuModuleUnload")
RUNS_OUT("cuMemAlloc_v2")
RUNS_OUT("cuMemFree_v2")
RUNS_OUT("cuMemHostAlloc")
RUNS_OUT("cuMemFreeHost")
RUNS_OUT("cuMemcpyHtoDAsync_v2")
RUNS_OUT("cuMemcpyDtoHAsync_v2")
RUNS_OUT("cuMemsetD8Async")
RUNS_OUT("cuStreamCreate")
RUNS_OUT("cuStreamSynchronize")
RUNS_OUT("cuEventCreate")
RUNS_OUT("cuEventRecord")
RUNS_OUT("cuEventElapsedTime")
RUNS_OUT("cuLaunchKernel")
RUNS_OUT("cuMemcpyDtoDAsync_v2")
RUNS_OUT("cuStreamBeginCapture_v2")
RUNS_OUT("cuStreamEndCapture")
RUNS_OUT("cuGraphInstantiateWithFlags")
RUNS_OUT("cuGraphLaunch")
RUNS_OUT("cuGraphDestroy")
RUNS_OUT("cuGraphExecDestroy")
SUCCEEDS("cuFuncSetAttribute")
