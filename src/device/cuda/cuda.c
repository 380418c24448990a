/* An NVIDIA GPU: PTX through the driver API, with copies staged in pinned buffers. */
#include <stdlib.h>

#include "base/bitmap.h"
#include "base/clock.h"
#include "device/cuda/driver.h"
#include "device/device.h"
#include "target/llvm/compile.h"

enum { LARGEST_BLOCK = 256, SPREAD_BLOCK = 128, FIXED_PARAMETERS = 8, MAX_PARAMETERS = 500 };
/* Room for the budget, and past it for the frames of the kernel and of the call that finds the budget spent. */
enum { RECURSION_STACK = 3 * PTX_STACK_BUDGET, MAX_RECURSIVE_NODES = 8000 };

/* In the operations of Ranges.work, for each multiprocessor: some tens of milliseconds. */
static const double work_per_part = 8e9;
static const size_t scratch_budget = (size_t)1 << 30;

struct Code {
    CuHandle module, function;
    uint32_t threads_per_item;
};

static bool open_cuda(Device *device, Status *status) {
    bool opened = driver_open(status);
    device->processors = (uint32_t)driver.multiprocessors;
    return opened;
}

static void unload(Device *device, Code *code) {
    (void)device;
    Status ignored;
    if (code->module && driver_enter(&ignored)) {
        driver.cuModuleUnload(code->module);
        driver_leave();
    }
    free(code);
}

static bool load_module(Code *code, const char *ptx, bool recursive, Status *status) {
    char log[300] = "";
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE};
    void *values[] = {log, (void *)(sizeof log - 1)};
    size_t stack = RECURSION_STACK;
    if (!CU(status, cuModuleLoadDataEx, &code->module, ptx, COUNT_OF(options), options, values))
        return *log ? status_fail(status, STATUS_BUG, "the driver rejected the PTX: %s", log) : false;
    return CU(status, cuModuleGetFunction, &code->function, code->module, "run") &&
           (!recursive || CU(status, cuCtxGetLimit, &stack, CU_LIMIT_STACK_SIZE)) &&
           (stack >= RECURSION_STACK || CU(status, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, RECURSION_STACK));
}

static Code *load(Device *device, Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper) {
    uint32_t nodes = 0;
    graph_each (node, graph)
        nodes++;
    if (graph->args.count + FIXED_PARAMETERS > MAX_PARAMETERS ||
        (graph->functions.count > 1 && nodes > MAX_RECURSIVE_NODES))
        bail(arena, STATUS_UNSUPPORTED, "it is too large for a GPU kernel");
    const char *module = llvm_emit(graph, TARGET_PTX, 1);
    dumper->write(dumper->context, "ll", module, strlen(module));
    LlvmOutput ptx = llvm_compile(arena, helper_path, module, TARGET_PTX, driver.architecture);
    dumper->write(dumper->context, "ptx", ptx.bytes, ptx.size);
    Code *code = calloc(1, sizeof *code);
    if (!code)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    code->threads_per_item = MAX(graph->team_size, 1);
    Status status;
    bool loaded = driver_enter(&status);
    if (loaded) {
        loaded = load_module(code, ptx.bytes, graph->functions.count > 1, &status);
        driver_leave();
    }
    if (!loaded) {
        unload(device, code);
        bail_with(arena, &status);
    }
    return code;
}

static bool allocate(Device *device, DeviceMemory *memory, Status *status) {
    (void)device;
    if (!driver_enter(status))
        return false;
    bool allocated = CU(status, cuMemAlloc, &memory->address, memory->size);
    driver_leave();
    return allocated;
}

static void free_memory(Device *device, DeviceMemory memory) {
    (void)device;
    Status ignored;
    if (driver_enter(&ignored)) {
        driver.cuMemFree(memory.address);
        driver_leave();
    }
}

/* Runs `work` with the context and a channel, and waits for what it queued. */
static bool with_channel(bool (*work)(Channel *channel, void *context, Status *status), void *context,
                         size_t buffer_size, Status *status) {
    if (!driver_enter(status))
        return false;
    Channel *channel = channel_acquire(buffer_size, status);
    bool done = channel && work(channel, context, status);
    if (channel && !done)
        driver.cuStreamSynchronize(channel->stream);
    if (channel)
        channel_release(channel);
    driver_leave();
    return done;
}

typedef struct {
    Heap *heap;
    uint64_t base;
    const Span *spans, *end;
} Batch;

static uint8_t *marks_after(uint8_t *data, const Span *span) {
    return data + align_up(span_size(span), TRANSFER_ALIGNMENT);
}

static bool upload_batch(Channel *channel, void *context, Status *status) {
    const Batch *batch = context;
    uint8_t *data = channel->buffer;
    for (const Span *span = batch->spans; span < batch->end; data += span_staged_size(span++)) {
        CuPointer to = batch->base + (uint64_t)span->start;
        if (!span_is_zeroes(span))
            span_exchange(batch->heap, span, data, NULL, true);
        if (span_is_zeroes(span) ? !CU(status, cuMemsetD8Async, to, 0, span_size(span), channel->stream)
                                 : !CU(status, cuMemcpyHtoDAsync, to, data, span_size(span), channel->stream))
            return false;
    }
    return CU(status, cuStreamSynchronize, channel->stream);
}

static bool download_batch(Channel *channel, void *context, Status *status) {
    const Batch *batch = context;
    uint8_t *data = channel->buffer;
    for (const Span *span = batch->spans; span < batch->end; data += span_staged_size(span++))
        if (!CU(status, cuMemcpyDtoHAsync, data, batch->base + (uint64_t)span->start, span_size(span),
                channel->stream) ||
            (span->marks && !CU(status, cuMemcpyDtoHAsync, marks_after(data, span), batch->base + (uint64_t)span->marks,
                                span_mark_count(span), channel->stream)))
            return false;
    if (!CU(status, cuStreamSynchronize, channel->stream))
        return false;
    data = channel->buffer;
    for (const Span *span = batch->spans; span < batch->end; data += span_staged_size(span++))
        span_exchange(batch->heap, span, data, marks_after(data, span), false);
    return true;
}

static bool move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                 Status *status) {
    (void)device;
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++)
        size += span_staged_size(&spans[i]);
    return with_channel(upload ? upload_batch : download_batch, &(Batch){heap, base, spans, spans + count},
                        MAX(size, 1), status);
}

typedef struct {
    const Code *code;
    Launch *launch;
    uint32_t blocks, block_size;
    uint32_t units, start, end; /* items or tiles: in all, and of the part that is being queued */
    size_t bitmap_bytes;
    CuPointer first_fault, faulted, todo;
    uint32_t *unfinished;
    void **parameters;
} Run;

/* A display that shares the GPU gets its turn between launches, so a long one goes in parts. */
static bool queue_parts(Run *run, CuHandle stream, Status *status) {
    const Launch *launch = run->launch;
    double parts = launch->ranges->work * launch->count / (work_per_part * driver.multiprocessors);
    double threads_per_unit =
        launch->graph->spread || launch->graph->tiling.size ? run->block_size : run->code->threads_per_item;
    double part = MAX(run->units / MAX(parts, 1), driver.resident_threads / threads_per_unit);
    for (run->start = 0; run->start < run->units; run->start = run->end) {
        run->end = (uint32_t)MIN(run->units, run->start + part + 1);
        uint32_t blocks =
            (uint32_t)MIN(run->blocks, ((run->end - run->start) * threads_per_unit - 1) / run->block_size + 1);
        if (!CU(status, cuLaunchKernel, run->code->function, blocks, 1, 1, run->block_size, 1, 1, 0, stream,
                run->parameters, NULL))
            return false;
    }
    return true;
}

static bool run_kernel(Channel *channel, void *context, Status *status) {
    Run *run = context;
    Launch *launch = run->launch;
    CuHandle stream = channel->stream;
    int64_t *first_fault = channel->buffer;
    float milliseconds;
    *first_fault = -1;
    if ((run->todo && !CU(status, cuMemcpyHtoDAsync, run->todo, launch->todo, run->bitmap_bytes, stream)) ||
        (run->faulted && !(CU(status, cuMemsetD8Async, run->first_fault, 0xFF, sizeof *first_fault, stream) &&
                           CU(status, cuMemsetD8Async, run->faulted, 0, run->bitmap_bytes, stream))) ||
        !CU(status, cuEventRecord, channel->started, stream) || !queue_parts(run, stream, status) ||
        !CU(status, cuEventRecord, channel->finished, stream) ||
        (run->faulted && !CU(status, cuMemcpyDtoHAsync, first_fault, run->first_fault, sizeof *first_fault, stream)) ||
        !CU(status, cuStreamSynchronize, stream) ||
        !CU(status, cuEventElapsedTime, &milliseconds, channel->started, channel->finished))
        return false;
    launch->kernel_ns = (int64_t)((double)milliseconds * MILLISECOND);
    if (*first_fault == -1)
        return true;
    launch->first_fault = *first_fault;
    launch->unfinished = run->unfinished;
    return CU(status, cuMemcpyDtoHAsync, run->unfinished, run->faulted, run->bitmap_bytes, stream) &&
           CU(status, cuStreamSynchronize, stream);
}

/* Small blocks let a small launch reach every multiprocessor. */
static void plan_grid(Run *run, size_t scratch_per_thread) {
    const Launch *launch = run->launch;
    run->units = launch->count;
    size_t threads = (size_t)launch->count * run->code->threads_per_item;
    if (uses_scratch(launch->graph))
        threads = MIN(MIN(threads, (size_t)driver.resident_threads),
                      MAX(scratch_budget / MAX(scratch_per_thread, 1), PTX_WARP));
    run->block_size = launch->graph->spread ? SPREAD_BLOCK : LARGEST_BLOCK;
    while (!launch->graph->spread && run->block_size > PTX_WARP &&
           threads < (size_t)run->block_size * 4 * (size_t)driver.multiprocessors)
        run->block_size /= 2;
    run->blocks = (uint32_t)(launch->graph->spread ? threads : (threads + run->block_size - 1) / run->block_size);
}

static void plan_tiles(Run *run, const Tiling *tiling) {
    const Launch *launch = run->launch;
    uint32_t columns = (uint32_t)launch_value(tiling->width, launch->args),
             rows = launch->count / (tiling->flat ? columns : 1);
    run->block_size = tiling->threads;
    run->units = run->blocks = ((rows - 1) / tiling->size + 1) * ((columns - 1) / tiling->size + 1);
}

static void launch_cuda(Device *device, const Code *code, Launch *launch) {
    const Graph *graph = launch->graph;
    Run run = {.code = code, .launch = launch, .bitmap_bytes = bitmap_words(launch->count) * sizeof(uint32_t)};
    size_t scratch_per_thread = layout_scratch(launch, NULL, 0, 0);
    if (graph->tiling.size)
        plan_tiles(&run, &graph->tiling);
    else
        plan_grid(&run, scratch_per_thread);
    void *fixed[FIXED_PARAMETERS] = {&launch->first,   &launch->count,      &run.todo,  &run.faulted,
                                     &run.first_fault, &scratch_per_thread, &run.start, &run.end};
    run.parameters = arena_array(launch->arena, void *, FIXED_PARAMETERS + graph->args.count);
    for (uint32_t i = 0; i < FIXED_PARAMETERS + graph->args.count; i++)
        run.parameters[i] = i < FIXED_PARAMETERS ? fixed[i] : &launch->args[i - FIXED_PARAMETERS];
    if (graph->may_fault)
        run.unfinished = arena_alloc(launch->arena, run.bitmap_bytes);
    size_t threads = (size_t)run.blocks * run.block_size, bitmap = align_up(run.bitmap_bytes, TRANSFER_ALIGNMENT);
    size_t bookkeeping = graph->may_fault || launch->todo ? TRANSFER_ALIGNMENT + 2 * bitmap : 0;
    size_t size = bookkeeping + threads * scratch_per_thread;
    DeviceMemory memory = size ? device_acquire(device, launch->arena, size) : (DeviceMemory){0};
    run.first_fault = memory.address;
    run.faulted = graph->may_fault ? memory.address + TRANSFER_ALIGNMENT : 0;
    run.todo = launch->todo ? memory.address + TRANSFER_ALIGNMENT + bitmap : 0;
    layout_scratch(launch, launch->args, memory.address + bookkeeping, PTX_WARP);
    launch->first_fault = NO_FAULT;
    Status status;
    bool done = with_channel(run_kernel, &run, sizeof(int64_t), &status);
    device_release(device, memory);
    if (!done)
        bail_with(launch->arena, &status);
}

Device *cuda_device(void) {
    static Device device = {
        .name = "cuda",
        .open = open_cuda,
        .load = load,
        .unload = unload,
        .launch = launch_cuda,
        .allocate = allocate,
        .free = free_memory,
        .move = move,
        .pool_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return &device;
}
