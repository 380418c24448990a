/* Makes an OpenCL driver fail. With FAILING_CALL=N each kernel is described on standard error, and FAILURE says what
 * happens to the Nth of the calls below:
 *
 *     refused   it returns an error
 *     dead      so does every call after it
 *     hidden    only commands count. It is accepted and never run: its event tells, and clFinish() does not. */
#include "failures.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch next;
static long failing_call;
static bool is_dead, is_hidden;

static bool is_next_to_fail(void) {
    static atomic_long calls;
    long number = ++calls;
    if (number == failing_call)
        fputs("a driver call fails\n", stderr);
    return number == failing_call || (is_dead && number > failing_call);
}

static bool call_fails(void) {
    return !is_hidden && is_next_to_fail();
}

static cl_int drop_command(cl_command_queue queue, cl_event *event) {
    cl_context context;
    if (!is_hidden)
        return CL_OUT_OF_RESOURCES;
    next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), (void *)&context, NULL);
    if (event)
        next.clSetUserEventStatus(*event = next.clCreateUserEvent(context, NULL), CL_OUT_OF_RESOURCES);
    return CL_SUCCESS;
}

static void *no_object(cl_int *error) {
    *error = CL_OUT_OF_RESOURCES;
    return NULL;
}

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                         const size_t *size, const size_t *group, cl_uint count, const cl_event *earlier,
                         cl_event *event) {
    fprintf(stderr, "a kernel has %zu threads\n", size[0]);
    return is_next_to_fail()
               ? drop_command(queue, event)
               : next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, size, group, count, earlier, event);
}

static cl_int copy(cl_command_queue queue, cl_bool blocks, void *to, const void *from, size_t size, cl_uint count,
                   const cl_event *earlier, cl_event *event) {
    return is_next_to_fail() ? drop_command(queue, event)
                             : next.clEnqueueSVMMemcpy(queue, blocks, to, from, size, count, earlier, event);
}

static cl_int fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
                   cl_uint count, const cl_event *earlier, cl_event *event) {
    return is_next_to_fail() ? drop_command(queue, event)
                             : next.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, count, earlier, event);
}

/* A driver that reports a failure here has stopped using the host's memory. */
static cl_int finish(cl_command_queue queue) {
    cl_int result = next.clFinish(queue);
    return call_fails() ? CL_OUT_OF_RESOURCES : result;
}

static cl_int flush(cl_command_queue queue) {
    return call_fails() ? CL_OUT_OF_RESOURCES : next.clFlush(queue);
}

static cl_int declare_memory(cl_kernel kernel, cl_kernel_exec_info what, size_t size, const void *value) {
    return call_fails() ? CL_OUT_OF_RESOURCES : next.clSetKernelExecInfo(kernel, what, size, value);
}

static void *allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    return call_fails() ? NULL : next.clSVMAlloc(context, flags, size, alignment);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, const cl_queue_properties *properties,
                                     cl_int *error) {
    return call_fails() ? no_object(error)
                        : next.clCreateCommandQueueWithProperties(context, device, properties, error);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error) {
    return call_fails() ? no_object(error) : next.clCreateBuffer(context, flags, size, host, error);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *error) {
    return call_fails() ? no_object(error) : next.clCreateKernel(program, name, error);
}

void add_failures(cl_icd_dispatch *layer) {
    const char *call = getenv("FAILING_CALL"), *failure = getenv("FAILURE");
    if (!call)
        return;
    failing_call = strtol(call, NULL, 10);
    is_dead = failure && strcmp(failure, "dead") == 0;
    is_hidden = failure && strcmp(failure, "hidden") == 0;
    next = *layer;
    layer->clEnqueueNDRangeKernel = run_kernel;
    layer->clEnqueueSVMMemcpy = copy;
    layer->clEnqueueSVMMemFill = fill;
    layer->clFinish = finish;
    layer->clFlush = flush;
    layer->clSetKernelExecInfo = declare_memory;
    layer->clSVMAlloc = allocate;
    layer->clCreateCommandQueueWithProperties = create_queue;
    layer->clCreateBuffer = create_buffer;
    layer->clCreateKernel = create_kernel;
}
