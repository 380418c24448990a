/* An NVIDIA GPU: PTX through the driver API, with copies staged in pinned buffers. */
#include <elf.h>
#include <stdlib.h>

#include "base/clock.h"
#include "device/cuda/channel.h"
#include "device/cuda/queue.h"
#include "device/cuda/tensor.h"
#include "target/llvm/compile.h"

enum { LARGEST_BLOCK = 256, CORES_PER_MULTIPROCESSOR = 64, MAX_RECURSIVE_NODES = 8000 };

static Status open_status;

/* A GPU that cannot give a context, being full or another process's, is as good as absent. */
static void open_once(void) {
    if (!driver_open(&open_status) || !context_enter(&open_status))
        return;
    context_leave();
    cuda_device()->processors = (uint32_t)driver.multiprocessors;
    cuda_device()->machine.has_watchdog = grid_assumes_watchdog(driver.has_watchdog);
}

static bool open_cuda(Device *device, Status *status) {
    (void)device;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    return open_status.code == STATUS_OK || status_fail(status, STATUS_UNSUPPORTED, "%s", open_status.message);
}

static void list_choices(Device *device, Text *lines) {
    (void)device;
    driver_list_gpus(lines);
}

static void unload(Device *device, Code *code) {
    (void)device;
    module_unload(code);
    free(code);
}

static Listing translate(Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper) {
    uint32_t nodes = 0;
    graph_each (node, graph)
        nodes++;
    if (graph->args.count + GRID_FIXED_PARAMETERS > CU_MOST_PARAMETERS ||
        (graph->functions.count > 1 && nodes > MAX_RECURSIVE_NODES))
        bail(arena, STATUS_UNSUPPORTED, "it is too large for a GPU kernel");
    const char *module = llvm_emit(graph, TARGET_PTX, 1);
    dumper->write(dumper->context, "ll", module, strlen(module));
    LlvmOutput ptx = llvm_compile(arena, helper_path, module, TARGET_PTX, driver.architecture, graph);
    dumper->write(dumper->context, "ptx", ptx.bytes, ptx.size);
    return (Listing){ptx.bytes, ptx.size};
}

static Code *load_named(Device *device, Arena *arena, Listing ptx, const char *name, bool recursive,
                        uint32_t shared_bytes) {
    size_t name_size = strlen(name) + 1;
    Code *code = malloc(sizeof *code + ptx.size + 1 + name_size);
    if (!code)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    char *image = memcpy(code + 1, ptx.bytes, ptx.size + 1);
    *code = (Code){image, memcpy(image + ptx.size + 1, name, name_size), recursive, shared_bytes};
    Status status;
    bool loaded = context_enter(&status);
    if (loaded) {
        loaded = module_function(code, &status) != NULL;
        context_leave();
    }
    if (!loaded) {
        unload(device, code);
        bail_with(arena, &status);
    }
    return code;
}

static Code *load(Device *device, Arena *arena, const Graph *graph, Listing ptx) {
    uint32_t shared_bytes = 0;
    graph_each (node, graph)
        shared_bytes = node->op == OP_TILE_PRODUCT ? TILE_SHARED_BYTES : shared_bytes;
    return load_named(device, arena, ptx, "run", graph->functions.count > 1, shared_bytes);
}

/* The driver is given no size, and reads as far as a cubin's tables say. */
static bool is_whole_cubin(Listing code) {
    Elf64_Ehdr header;
    if (code.size < sizeof header)
        return false;
    memcpy(&header, code.bytes, sizeof header);
    bool whole = header.e_shoff <= code.size && header.e_shnum <= (code.size - header.e_shoff) / sizeof(Elf64_Shdr) &&
                 header.e_phoff <= code.size && header.e_phnum <= (code.size - header.e_phoff) / sizeof(Elf64_Phdr);
    for (size_t i = 0; whole && i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, code.bytes + header.e_shoff + i * sizeof section, sizeof section);
        whole = section.sh_type == SHT_NOBITS || section.sh_type >= SHT_LOPROC ||
                (section.sh_offset <= code.size && section.sh_size <= code.size - section.sh_offset);
    }
    return whole;
}

static Code *load_foreign(Device *device, Arena *arena, Listing code, const char *name) {
    if (starts_with(code.bytes, ELFMAG) ? !is_whole_cubin(code) : strlen(code.bytes) + 1 < code.size)
        bail(arena, STATUS_UNSUPPORTED, "the code is neither PTX text nor a whole cubin");
    return load_named(device, arena, code, name, false, 0);
}

static bool allocate(Device *device, DeviceMemory *memory, Status *status) {
    (void)device;
    if (!context_enter(status))
        return false;
    bool allocated = CU(status, cuMemAlloc, &memory->address, memory->size);
    if (allocated)
        context_hold();
    context_leave();
    return allocated;
}

static void free_memory(Device *device, DeviceMemory memory) {
    (void)device;
    if (context_enter_to_free()) {
        driver.cuMemFree(memory.address);
        context_leave();
    }
    context_drop();
}

typedef struct {
    Heap *heap;
    uint64_t base;
    const Span *spans;
    uint32_t count;
    bool upload;
} Batch;

static bool move_batch(Channel *channel, void *context, Status *status) {
    const Batch *b = context;
    return commands_move(&channel->commands, b->heap, b->base, b->spans, b->count, b->upload, status);
}

static bool move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                 Status *status) {
    (void)device;
    return with_channel(move_batch, &(Batch){heap, base, spans, count, upload}, staged_size(spans, count), status);
}

typedef struct {
    CuPointer to, from;
    size_t size;
} Copy;

static bool copy_within(Channel *channel, void *context, Status *status) {
    const Copy *c = context;
    return CU(status, cuMemcpyDtoDAsync, c->to, c->from, c->size, channel->stream) &&
           CU(status, cuStreamSynchronize, channel->stream);
}

static bool copy(Device *device, uint64_t to, uint64_t from, size_t size, Status *status) {
    (void)device;
    return with_channel(copy_within, &(Copy){to, from, size}, 0, status);
}

typedef struct {
    const Code *code;
    Grid grid;
} Run;

static bool queue_parts(Run *run, CuHandle stream, Status *status) {
    Grid *grid = &run->grid;
    CuHandle function = module_function(run->code, status);
    bool queued = function != NULL;
    while (queued && grid_next_part(grid))
        queued = CU(status, cuLaunchKernel, function, grid->blocks, 1, 1, grid->block_size, 1, 1,
                    run->code->shared_bytes, stream, grid->parameters, NULL) &&
                 (!grid->is_paced || CU(status, cuStreamSynchronize, stream));
    return queued;
}

static bool run_kernel(Channel *channel, void *context, Status *status) {
    Run *run = context;
    const Grid *grid = &run->grid;
    Launch *launch = grid->launch;
    CuHandle stream = channel->stream;
    float milliseconds = 0;
    bool done = commands_begin_grid(&channel->commands, grid, status) &&
                (!launch->timed || CU(status, cuEventRecord, channel->started, stream)) &&
                queue_parts(run, stream, status) &&
                (!launch->timed || CU(status, cuEventRecord, channel->finished, stream)) &&
                commands_end_grid(&channel->commands, grid, status) &&
                (!launch->timed || CU(status, cuEventElapsedTime, &milliseconds, channel->started, channel->finished));
    launch->kernel_ns += (int64_t)((double)milliseconds * MILLISECOND);
    return done;
}

static void launch_cuda(Device *device, const Code *code, Launch *launch) {
    Run run = {.code = code};
    grid_plan(&run.grid, device, launch,
              &(GridLimits){PTX_WARP, LARGEST_BLOCK, THREADS_FOR_A_SPREAD_ITEM, (uint32_t)driver.resident_threads,
                            CORES_PER_MULTIPROCESSOR});
    Status status;
    bool done, queues = launch->queue && !run.grid.memory.size && !run.grid.is_paced;
    launch->kernel_ns = 0;
    if (queues) {
        done = queue_add(launch->queue, code, &run.grid, &status);
    } else {
        Queue *earlier = launch->queue ? *launch->queue : NULL;
        if (earlier)
            *launch->queue = NULL;
        done = (!earlier || queue_finish(earlier, &launch->kernel_ns, &status)) &&
               with_channel(run_kernel, &run, SMALLEST_STAGING, &status);
    }
    device_release(device, run.grid.memory);
    if (!done)
        bail_with(launch->arena, &status);
}

typedef struct {
    const Code *code;
    const ForeignLaunch *launch;
    void **extra;
} ForeignRun;

static bool run_foreign(Channel *channel, void *context, Status *status) {
    const ForeignRun *run = context;
    const uint32_t *groups = run->launch->groups, *size = run->launch->group_size;
    CuHandle function = module_function(run->code, status);
    return function &&
           CU(status, cuLaunchKernel, function, groups[0], groups[1], groups[2], size[0], size[1], size[2], 0,
              channel->stream, NULL, run->extra) &&
           CU(status, cuStreamSynchronize, channel->stream);
}

/* As one block with a size, the arguments are checked against what the kernel takes. */
static void launch_foreign(Device *device, Arena *arena, const Code *code, const ForeignLaunch *launch) {
    (void)device;
    char *block = arena_alloc(arena, (launch->count + CU_MOST_PARAMETERS) * sizeof(int64_t));
    size_t size = 0;
    for (uint32_t i = 0; i < launch->count; i++) {
        size_t width = launch->sizes[i] ? launch->sizes[i] : sizeof(CuPointer);
        size = align_up(size, width);
        memcpy(block + size, &launch->values[i], width);
        size += width;
    }
    void *extra[] = {(void *)CU_PARAMETER_BLOCK, block, (void *)CU_PARAMETER_BLOCK_SIZE, &size, NULL};
    Status status;
    if (!with_channel(run_foreign, &(ForeignRun){code, launch, extra}, 0, &status))
        bail_with(arena, &status);
}

static const Backend backend = {
    .target = "ptx",
    .producer = produce_tensor_operation,
    .may_exist = driver_is_installed,
    .open = open_cuda,
    .list_choices = list_choices,
    .uses_helper = true,
    .takes_parcels = true,
    .translate = translate,
    .load = load,
    .load_foreign = load_foreign,
    .launch_foreign = launch_foreign,
    .unload = unload,
    .launch = launch_cuda,
    .allocate = allocate,
    .free = free_memory,
    .finish = queue_finish,
    .copy = copy,
    .move = move,
};

Device *cuda_device(void) {
    static Device device = {
        .backend = &backend,
        .name = "cuda",
        .machine = {.has_shuffles = true, .has_local_memory = true},
        .pool = POOL_INITIALIZER,
    };
    return &device;
}
