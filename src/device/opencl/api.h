/* The OpenCL loader, bound at run time, and the devices that it shows. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "base/text.h"

#define OPENCL_FUNCTIONS(F) \
    F(clGetPlatformIDs) \
    F(clGetPlatformInfo) \
    F(clGetDeviceIDs) \
    F(clGetDeviceInfo) \
    F(clCreateContext) \
    F(clCreateCommandQueueWithProperties) \
    F(clReleaseCommandQueue) \
    F(clCreateProgramWithSource) \
    F(clCreateProgramWithBinary) \
    F(clBuildProgram) \
    F(clGetProgramBuildInfo) \
    F(clReleaseProgram) \
    F(clCreateKernel) \
    F(clGetKernelInfo) \
    F(clGetKernelArgInfo) \
    F(clGetKernelWorkGroupInfo) \
    F(clSetKernelArg) \
    F(clSetKernelArgSVMPointer) \
    F(clSetKernelExecInfo) \
    F(clReleaseKernel) \
    F(clEnqueueNDRangeKernel) \
    F(clFlush) \
    F(clFinish) \
    F(clWaitForEvents) \
    F(clGetEventInfo) \
    F(clReleaseEvent) \
    F(clCreateBuffer) \
    F(clEnqueueMapBuffer) \
    F(clEnqueueUnmapMemObject) \
    F(clReleaseMemObject) \
    F(clSVMAlloc) \
    F(clSVMFree) \
    F(clEnqueueSVMMemcpy) \
    F(clEnqueueSVMMemFill) \
    F(clEnqueueSVMMap) \
    F(clEnqueueSVMUnmap)

typedef struct {
#define F(name) __typeof__(name) *name;
    OPENCL_FUNCTIONS(F)
#undef F
} OpenclApi;

extern OpenclApi opencl;

bool opencl_check(cl_int result, const char *call, Status *status);
#define CL(status, name, ...) opencl_check(opencl.name(__VA_ARGS__), #name, status)
/* For the functions that give an object, and take a place for the error last. */
#define CL_MAKE(status, object, name, ...) \
    ({ \
        cl_int error_ = CL_SUCCESS; \
        (object) = opencl.name(__VA_ARGS__, &error_); \
        opencl_check(error_, #name, status); \
    })

enum { VENDOR_INTEL = 0x8086, VENDOR_NVIDIA = 0x10DE };

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    char name[200];     /* "platform: device" */
    const char *defect; /* why Bromo cannot use it, or null */
    cl_device_type type;
    cl_uint vendor, compute_units;
    cl_bool shares_memory; /* with the host */
    bool has_watchdog;
    cl_device_svm_capabilities svm;
    cl_ulong largest_allocation;
    int version;       /* the major one */
    unsigned features; /* as in target/opencl/emit.h */
} OpenclUnit;

/* Binds `opencl` and lists the devices of all platforms; only the first call does the work. Null if there are none,
 * with what to install in `status`. */
const OpenclUnit *opencl_units(uint32_t *count, Status *status);
