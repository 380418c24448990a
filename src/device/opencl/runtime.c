#include "device/opencl/runtime.h"

#include <stdlib.h>

#include "base/clock.h"
#include "device/opencl/channel.h"
#include "device/opencl/signals.h"
#include "device/stack.h"
#include "target/threads/threads.h"

enum { LARGEST_GROUP = THREAD_LARGEST_TEAM_BLOCK, SPREAD_GROUP = 128, THREADS_PER_COMPUTE_UNIT = 2048 };
/* Intel calls each of its small cores a compute unit. A CPU's core runs one group at a time, and needs few in hand. */
enum { LANES_PER_INTEL_UNIT = 8, LANES_PER_OTHER_UNIT = 64, GROUPS_PER_CORE = 8 };

void opencl_unload(Device *device, Code *code) {
    (void)device;
    if (code->kernel)
        opencl.clReleaseKernel(code->kernel);
    if (code->program)
        opencl.clReleaseProgram(code->program);
    free(code->parameter_sizes);
    free(code);
}

static bool explain_rejection(const OpenclDevice *device, const Code *code, StatusCode rejection, Status *status) {
    size_t size = 0;
    opencl.clGetProgramBuildInfo(code->program, device->unit->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        opencl.clGetProgramBuildInfo(code->program, device->unit->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    status_fail(status, rejection, "the OpenCL driver rejected the code: %s", log ? log : "");
    free(log);
    return false;
}

static bool create_program(const OpenclDevice *device, Code *code, Listing listing, bool is_binary, Status *status) {
    if (!is_binary)
        return CL_MAKE(status, code->program, clCreateProgramWithSource, device->context, 1, &listing.bytes,
                       &listing.size);
    return CL_MAKE(status, code->program, clCreateProgramWithBinary, device->context, 1, &device->unit->id,
                   &listing.size, (const unsigned char **)&listing.bytes, NULL);
}

static bool build_kernel(const OpenclDevice *device, Code *code, const char *options, const char *name,
                         StatusCode rejection, Status *status) {
    signals_save();
    cl_int result = opencl.clBuildProgram(code->program, 1, &device->unit->id, options, NULL, NULL);
    signals_restore();
    if (result == CL_BUILD_PROGRAM_FAILURE)
        return explain_rejection(device, code, rejection, status);
    if (!opencl_check(result, "clBuildProgram", status))
        return false;
    code->kernel = opencl.clCreateKernel(code->program, name, &result);
    if (result == CL_INVALID_KERNEL_NAME)
        return status_fail(status, rejection, "the code has no kernel named '%s'", name);
    size_t largest = 0;
    bool built = opencl_check(result, "clCreateKernel", status) &&
                 CL(status, clGetKernelWorkGroupInfo, code->kernel, device->unit->id, CL_KERNEL_WORK_GROUP_SIZE,
                    sizeof largest, &largest, NULL);
    /* A CPU gains nothing from large groups, and compiles the kernel again for each size. */
    code->largest_group = device->unit->type & CL_DEVICE_TYPE_CPU ? device->warp : LARGEST_GROUP;
    while (code->largest_group > MAX(largest, 1))
        code->largest_group /= 2;
    return built;
}

typedef struct {
    const OpenclDevice *device;
    Code *code;
    Listing listing;
    bool is_binary;
    const char *options, *kernel;
    StatusCode rejection;
} Build;

static bool build(void *context, Status *status) {
    const Build *b = context;
    return create_program(b->device, b->code, b->listing, b->is_binary, status) &&
           build_kernel(b->device, b->code, b->options, b->kernel, b->rejection, status);
}

Code *opencl_build(OpenclDevice *device, Arena *arena, Listing listing, bool is_binary, const char *options,
                   const char *kernel, StatusCode rejection) {
    Code *code = calloc(1, sizeof *code);
    if (!code)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    Status status;
    if (!device_is_usable(&device->device, &status) ||
        !call_on_large_stack(build, &(Build){device, code, listing, is_binary, options, kernel, rejection}, &status)) {
        opencl_unload(&device->device, code);
        bail_with(arena, &status);
    }
    return code;
}

/* Needs the device's lock. */
static bool enqueue(const OpenclDevice *device, Channel *channel, const Code *code, cl_uint dimensions,
                    const uint32_t *groups, const uint32_t *group_size, Status *status) {
    size_t global[3], local[3];
    for (cl_uint i = 0; i < dimensions; i++) {
        local[i] = group_size[i];
        global[i] = local[i] * groups[i];
    }
    return (!device->block_count || CL(status, clSetKernelExecInfo, code->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                       device->block_count * sizeof *device->blocks, (void *)device->blocks)) &&
           ENQUEUE(channel, status, clEnqueueNDRangeKernel, code->kernel, dimensions, NULL, global, local);
}

typedef struct {
    OpenclDevice *device;
    const Code *code;
    Launch *launch;
    Grid grid;
    DeviceMemory table;
} Run;

static bool set_arguments(const Run *run, Status *status) {
    cl_kernel kernel = run->code->kernel;
    uint32_t count = GRID_FIXED_PARAMETERS + (run->table.size ? 0 : run->launch->graph->args.count);
    for (uint32_t i = 0; i < count; i++)
        if (!CL(status, clSetKernelArg, kernel, i, grid_parameter_size(&run->grid, i), run->grid.parameters[i]))
            return false;
    return !run->table.size || CL(status, clSetKernelArg, kernel, count, sizeof(uint64_t), &run->table.address);
}

static bool enqueue_parts(Run *run, Channel *channel, Status *status) {
    Grid *grid = &run->grid;
    Commands *commands = &channel->commands;
    /* The table holds addresses, so a kernel must not start unless it has arrived. */
    bool queued =
        commands_begin_grid(commands, grid, status) &&
        (!run->table.size || (commands->copy(commands, run->table.address, run->launch->args,
                                             run->launch->graph->args.count * sizeof(int64_t), true, status) &&
                              channel_wait(channel, status)));
    while (queued && grid_next_part(grid)) {
        pthread_mutex_lock(&run->device->lock);
        queued = set_arguments(run, status) &&
                 enqueue(run->device, channel, run->code, 1, &grid->blocks, &grid->block_size, status);
        pthread_mutex_unlock(&run->device->lock);
        queued = queued && (!grid->is_paced || channel_wait(channel, status));
    }
    return queued;
}

static void run_grid(void *context) {
    Run *run = context;
    Launch *launch = run->launch;
    Device *device = &run->device->device;
    const OpenclUnit *unit = run->device->unit;
    uint32_t largest = run->code->largest_group;
    uint32_t resident =
        unit->type & CL_DEVICE_TYPE_CPU ? GROUPS_PER_CORE * run->device->warp : THREADS_PER_COMPUTE_UNIT;
    if (run->code->takes_table)
        run->table = device_acquire(device, launch->arena, launch->graph->args.count * sizeof(int64_t));
    grid_plan(&run->grid, device, launch,
              &(GridLimits){run->device->warp, largest, MIN(largest, SPREAD_GROUP), device->processors * resident,
                            unit->vendor == VENDOR_INTEL ? LANES_PER_INTEL_UNIT : LANES_PER_OTHER_UNIT});
    Status status;
    /* A Queue is the channel that earlier kernels are still on. */
    Channel *channel = launch->queue && *launch->queue ? (Channel *)*launch->queue
                                                       : opencl_acquire_channel(run->device, SMALLEST_STAGING, &status);
    bool waits = !launch->queue || run->grid.memory.size || run->table.size;
    int64_t start = clock_ns();
    bool done =
        channel && enqueue_parts(run, channel, &status) &&
        (waits ? commands_end_grid(&channel->commands, &run->grid, &status) : CL(&status, clFlush, channel->queue));
    launch->kernel_ns = clock_ns() - start;
    bool keeps = done && !waits;
    if (launch->queue)
        *launch->queue = keeps ? (Queue *)channel : NULL;
    if (channel && !keeps)
        opencl_release_channel(channel);
    if (!done)
        bail_with(launch->arena, &status);
}

void opencl_launch(Device *device, const Code *code, Launch *launch) {
    Run run = {(OpenclDevice *)device, code, launch};
    bool done = arena_try(launch->arena, run_grid, &run);
    device_release(device, run.table);
    device_release(device, run.grid.memory);
    if (!done)
        bail_with(launch->arena, &launch->arena->status);
}

bool opencl_finish(Queue *queue, int64_t *kernel_ns, Status *status) {
    Channel *channel = (Channel *)queue;
    int64_t start = clock_ns();
    bool finished = channel_wait(channel, status);
    *kernel_ns += clock_ns() - start;
    opencl_release_channel(channel);
    return finished;
}

/* A driver would follow a number that it was given for a pointer. */
static bool set_foreign_argument(const Code *code, const ForeignLaunch *launch, uint32_t i, Status *status) {
    /* A driver may not know a binary's parameters, and Intel's then calls them all pointers. */
    const uint8_t *declared = code->parameter_sizes;
    cl_kernel_arg_address_qualifier space =
        (declared ? declared : launch->sizes)[i] ? CL_KERNEL_ARG_ADDRESS_PRIVATE : CL_KERNEL_ARG_ADDRESS_GLOBAL;
    if (!declared)
        opencl.clGetKernelArgInfo(code->kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    /* Bromo's own kernels take their addresses as values. */
    if (declared && declared[i] == sizeof(uint64_t) && !launch->sizes[i])
        return CL(status, clSetKernelArg, code->kernel, i, sizeof(uint64_t), &launch->values[i]);
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return status_fail(status, STATUS_UNSUPPORTED, "parameter %u is local memory: declare that in the kernel", i);
    if ((space == CL_KERNEL_ARG_ADDRESS_PRIVATE) != (launch->sizes[i] != 0))
        return status_fail(status, STATUS_UNSUPPORTED, "argument %u must be %s", i,
                           launch->sizes[i] ? "an array" : "a number");
    if (!launch->sizes[i])
        return CL(status, clSetKernelArgSVMPointer, code->kernel, i, (void *)launch->values[i]);
    cl_int result = declared && declared[i] != launch->sizes[i]
                        ? CL_INVALID_ARG_SIZE
                        : opencl.clSetKernelArg(code->kernel, i, launch->sizes[i], &launch->values[i]);
    if (result == CL_INVALID_ARG_SIZE)
        return status_fail(status, STATUS_UNSUPPORTED, "argument %u has %u bytes, unlike its parameter", i,
                           launch->sizes[i]);
    return opencl_check(result, "clSetKernelArg", status);
}

void opencl_launch_foreign(Device *device, Arena *arena, const Code *code, const ForeignLaunch *launch) {
    OpenclDevice *it = (OpenclDevice *)device;
    Status status;
    cl_uint count;
    if (!CL(&status, clGetKernelInfo, code->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL))
        bail_with(arena, &status);
    if (count != launch->count)
        bail(arena, STATUS_UNSUPPORTED, "the kernel takes %u arguments, not %u", count, launch->count);
    Channel *channel = opencl_acquire_channel(it, 0, &status);
    if (!channel)
        bail_with(arena, &status);
    bool done = true;
    pthread_mutex_lock(&it->lock);
    for (uint32_t i = 0; done && i < count; i++)
        done = set_foreign_argument(code, launch, i, &status);
    done = done && enqueue(it, channel, code, 3, launch->groups, launch->group_size, &status);
    pthread_mutex_unlock(&it->lock);
    done = done && channel_wait(channel, &status);
    opencl_release_channel(channel);
    if (!done)
        bail_with(arena, &status);
}

/* This also deals with the driver's LLVM while a JVM that named the device has yet to start its threads. */
static bool create_context(void *context, Status *status) {
    OpenclDevice *device = context;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->unit->platform, 0};
    signals_save();
    bool made = CL_MAKE(status, device->context, clCreateContext, properties, 1, &device->unit->id, NULL, NULL);
    signals_restore();
    return made;
}

bool opencl_attach(OpenclDevice *device, const OpenclUnit *unit, Status *status) {
    device->unit = unit;
    pthread_mutex_init(&device->lock, NULL);
    opencl_set_up_channels(device);
    device->device.processors = MAX(unit->compute_units, 1);
    device->device.shares_memory = unit->shares_memory;
    device->device.machine.has_watchdog = grid_assumes_watchdog(unit->has_watchdog);
    return call_on_large_stack(create_context, device, status);
}
