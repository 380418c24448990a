#include "fakes.h"

#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"
#include "runtime/trace.h"
#include "unit.h"

enum { FIELD_IN = 16, FIELD_OUT = 24, FIELD_COUNTER = 32, FIELD_FACTOR = 40, JOB_CLASS = 7, ARRAY_CLASS };
enum { SLOT_IN, SLOT_OUT, SLOT_COUNTER, SLOT_FACTOR, SLOT_BIAS };

static Fakes *the;

static bool is_due(bool of_heap) {
    if ((the->failure == FAIL_HEAP) != of_heap || !the->calls_to_failure)
        return false;
    return --the->calls_to_failure == 0;
}

static bool heap_works(Heap *heap) {
    heap->failed = heap->failed || is_due(true);
    return !heap->failed;
}

static Ref field_of(int64_t offset) {
    return offset == FIELD_IN ? the->fields.in : offset == FIELD_OUT ? the->fields.out : COUNTER;
}

static void meet(Heap *heap, Ref object, Ref *to, ObjectHeader *headers) {
    *to = object;
    headers[object] = object == THE_JOB ? (ObjectHeader){JOB_CLASS, -1} : (ObjectHeader){ARRAY_CLASS, LENGTH};
    heap->count = MAX(heap->count, (uint32_t)object + 1);
}

static void add_job(Heap *heap, Ref *to, ObjectHeader *headers) {
    if (heap_works(heap))
        meet(heap, THE_JOB, to, headers);
}

static void follow(Heap *heap, const Ref *from, uint32_t count, int64_t offset, bool unique, Ref *to,
                   ObjectHeader *headers) {
    (void)unique;
    assert_true(count == 1 && *from == THE_JOB);
    if (heap_works(heap))
        meet(heap, field_of(offset), to, headers);
}

static int64_t read_field(Heap *heap, Ref object, int64_t offset, unsigned shift) {
    assert_true(object == THE_JOB && offset == FIELD_FACTOR && shift == 2);
    return heap_works(heap) ? the->fields.factor : 0;
}

static void copy(Heap *heap, const Slice *slices, uint32_t count, const Window *window, bool out) {
    for (const Slice *slice = slices; slice < slices + count && heap_works(heap); slice++) {
        int64_t end = MIN(window->end, slice->offset + 4L * slice->count);
        for (int64_t at = MAX(window->start, slice->offset); at < end; at += 4) {
            int32_t *java = &the->arrays[abs(slice->array)][slice->start + (at - slice->offset) / 4];
            int32_t *image = (int32_t *)window->data + (at - window->start) / 4;
            if (out)
                *image = *java;
            else if (!window->marks || window->marks[(at - window->start) / 4])
                *java = *image;
        }
    }
}

static void copy_out(Heap *heap, const Slice *slices, uint32_t count, const Window *window) {
    copy(heap, slices, count, window, true);
}

static void copy_in(Heap *heap, const Slice *slices, uint32_t count, const Window *window) {
    copy(heap, slices, count, window, false);
}

static void add_atomic(Heap *heap, const AtomicVariable *variable, int64_t amount) {
    const Residency *residency = the->job.residency;
    for (const Buffer *buffer = residency ? residency->cache.buffers : NULL; buffer; buffer = buffer->next)
        the->counted_early |= buffer->current == CURRENT_ON_DEVICE;
    if (heap_works(heap))
        the->arrays[variable->object][variable->index] += (int32_t)amount;
}

static void keep(Heap *heap, const Ref *arrays, uint32_t count, bool adds, Kept *kept) {
    (void)adds;
    for (uint32_t i = 0; i < count && heap_works(heap); i++)
        kept[i] = (Kept){-arrays[i]};
}

static bool trace(Heap *heap, const TraceStep *steps, uint32_t count, int64_t *results, ObjectHeader *headers) {
    for (uint32_t i = 0; i < count; i++) {
        const TraceStep *subject = &steps[steps[i].subject];
        Ref object = subject->kind == TRACE_FIELD ? field_of(subject->detail) : THE_JOB;
        if (steps[i].kind == TRACE_ADD)
            meet(heap, object, &object, headers);
        results[i] = steps[i].kind == TRACE_NUMBER ? -object
                     : steps[i].kind == TRACE_ADD  ? object
                     : steps[i].kind == TRACE_INT  ? the->fields.factor
                                                   : 1;
    }
    return heap_works(heap);
}

static bool log_launch(Heap *heap, uint32_t position, const TraceStep *steps, uint32_t step_count, int32_t first,
                       uint32_t count) {
    (void)steps, (void)step_count;
    assert_true(position < MOST_ENTRIES);
    the->log[position] = (Fields){the->fields.in, the->fields.out, the->fields.factor, first, count};
    return heap_works(heap);
}

static void parallel(Heap *heap, uint32_t threads, void (*work)(void *context), void *context) {
    (void)heap, (void)threads;
    work(context);
}

static void reset(Job *job) {
    job->heap->failed = false;
    job->heap->count = OBJECTS - 2; /* its numbers are fixed, so the binding must have room for any from the start */
}

static int64_t no_redefinitions(Job *job, const int32_t *class_ids, uint32_t count) {
    (void)job, (void)class_ids, (void)count;
    return 0;
}

static bool is_alone(Job *job) {
    (void)job;
    return the->is_alone;
}

static void find_no_scopes(Job *job, const char *source) {
    (void)job, (void)source;
}

/* `has_effects` is false for a call that does nothing when it fails. */
static bool device_works(Device *device, bool has_effects, Status *status) {
    if (!device_is_usable(device, status))
        return false;
    if ((has_effects && the->failure == FAIL_MEMORY) || !is_due(false))
        return true;
    status_fail(status, the->failure == FAIL_MEMORY ? STATUS_NO_MEMORY : STATUS_TRANSIENT, "an injected failure");
    return the->failure == FAIL_LOST && device_lose(device, status);
}

static bool allocate(Device *device, DeviceMemory *memory, Status *status) {
    if (!device_works(device, false, status))
        return false;
    memory->address = (uintptr_t)memset(aligned_alloc(TRANSFER_ALIGNMENT, align_up(memory->size, TRANSFER_ALIGNMENT)),
                                        0x5A, memory->size);
    the->blocks++;
    return true;
}

static void free_block(Device *device, DeviceMemory memory) {
    (void)device;
    free((void *)memory.address);
    the->blocks--;
}

static bool copy_block(Device *device, uint64_t to, uint64_t from, size_t size, Status *status) {
    bool works = device_works(device, true, status);
    memcpy((void *)to, (void *)from, works ? size : size / 2);
    return works;
}

static bool move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                 Status *status) {
    if (device->lost)
        return device_is_usable(device, status);
    if (device_works(device, true, status))
        return host_move(device, heap, base, spans, count, upload, status);
    Span rest = *spans, half = span_cut(&rest, (int64_t)span_size(spans) / 8 * 4);
    host_move(device, heap, base, &half, 1, upload, status);
    return false;
}

static void run_lane(Launch *launch, uint32_t offset) {
    const int64_t *args = launch->args;
    int32_t item = launch->first + (int32_t)offset, value = ((const int32_t *)args[SLOT_IN])[item];
    bool faults = value == POISON && launch->graph->may_fault;
    if (!faults || the->kind == KERNEL_FAULTS_LATE) {
        uint32_t *element = (uint32_t *)args[SLOT_OUT] + item;
        *element += (uint32_t)value * (uint32_t)args[SLOT_FACTOR];
        if (args[SLOT_BIAS])
            *(uint8_t *)(args[SLOT_BIAS] + (int64_t)element / 4) = 1;
    }
    if (the->kind == KERNEL_COUNTS)
        ++*(int32_t *)args[SLOT_COUNTER];
    if (faults) {
        launch->unfinished =
            launch->unfinished ? launch->unfinished : arena_array(launch->arena, uint32_t, LENGTH / 32 + 1);
        launch->unfinished[offset / 32] |= 1U << offset % 32;
        launch->first_fault = MIN(launch->first_fault, (int64_t)offset << 32);
    }
}

static void launch_kernel(Device *device, const Code *code, Launch *launch) {
    (void)code;
    Status status;
    if (the->most_items && launch->count > the->most_items)
        bail(launch->arena, STATUS_NO_MEMORY, "there are too many items");
    while (the->hangs)
        sched_yield();
    bool works = device_works(device, false, &status);
    uint32_t count = works ? launch->count : status.code == STATUS_NO_MEMORY ? 0 : launch->count / 2;
    launch->unfinished = NULL;
    launch->first_fault = NO_FAULT;
    for (uint32_t offset = 0; offset < count; offset++)
        if (!launch->todo || launch->todo[offset / 32] >> offset % 32 & 1)
            run_lane(launch, offset);
    if (!works)
        bail_with(launch->arena, &status);
    the->launches++;
    if (launch->queue)
        *launch->queue = (Queue *)device;
}

static bool finish(Queue *queue, int64_t *kernel_ns, Status *status) {
    ++*kernel_ns;
    return device_works((Device *)queue, true, status) || device_lose((Device *)queue, status);
}

static void unload(Device *device, Code *code) {
    (void)device, (void)code;
}

static const Backend backend = {.unload = unload,
                                .launch = launch_kernel,
                                .finish = finish,
                                .copy = copy_block,
                                .allocate = allocate,
                                .free = free_block,
                                .move = move};
static Device fake_device = {&backend, "fake", .pool = POOL_INITIALIZER};

Fakes *fakes_new(Arena *arena, KernelKind kind) {
    the = arena_new(arena, Fakes);
    the->kind = kind;
    the->heap = (Heap){.job = add_job,
                       .follow = follow,
                       .read = read_field,
                       .add_atomic = add_atomic,
                       .keep = keep,
                       .trace = trace,
                       .log = log_launch,
                       .parallel = parallel,
                       .copy_out = copy_out,
                       .copy_in = copy_in};
    the->job = (Job){.threads = 1,
                     .heap = &the->heap,
                     .reset = reset,
                     .redefinitions = no_redefinitions,
                     .is_alone = is_alone,
                     .find_scopes = find_no_scopes};
    the->is_alone = true;
    fake_device.lost = false;
    return the;
}

static Graph *build_graph(Arena *arena, KernelKind kind) {
    const char *guard = "  %ok:bool = lt i32:-1 %x\n  guard %ok\n";
    Graph *graph = graph_parse(
        arena, arena_format(arena,
                            "region #0 arrays i32\nregion #1 arrays i32\nregion #2 arrays i32\n"
                            "arg $0 i64 data 1 0\narg $1 i64 data 2 0\narg $2 i64 data 3 0\narg $3 i32 field 0 3\n"
                            "arg $4 i64 dirty_bias 1 0\n"
                            "function @item {\n"
                            "  %%x:i32 = load #0 $0 item\n%s"
                            "  %%y:i32 = load #1 $1 item\n  %%p:i32 = mul %%x $3\n  %%s:i32 = add %%y %%p\n"
                            "  store #1 $1 item %%s\n%s%s"
                            "  jump @item\n}\n",
                            kind == KERNEL_FAULTS_EARLY ? guard : "", kind == KERNEL_FAULTS_LATE ? guard : "",
                            kind == KERNEL_COUNTS ? "  %old:i32 = atomic_add #2 $2 i32:0 i32:1\n" : ""));
    graph->regions.items[1].dense = kind == KERNEL_DENSE;
    graph->regions.items[2].synchronizes = true;
    graph->reasons.count = 0;
    graph_reason(graph, REASON_JAVA, "it throws");
    analyze_accesses(&(Optimizer){graph});
    return graph;
}

/* Group 0 is the job, and each of the others is the array in one of its fields. */
static Shape *build_shape(Arena *arena, KernelKind kind) {
    Shape *shape = arena_new(arena, Shape);
    *shape = (Shape){.class_region = NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX};
    for (uint32_t i = 0; i < 4; i++) {
        vec_push(arena, &shape->fields, (ShapeField){FIELD_IN + 8 * i, i < 3 ? CELL_REF : CELL_I32, NO_INDEX});
        vec_push(arena, &shape->groups,
                 (Group){i ? ARRAY_CLASS : JOB_CLASS, i, true, .is_array = i > 0, .cell = CELL_I32,
                         .region = i ? i - 1 : NO_INDEX});
        vec_push(arena, &shape->places, (Place){.single = true});
        vec_push(arena, &shape->places.items[i].groups, i);
        vec_push(arena, &shape->edges,
                 (Edge){i ? EDGE_FIELD : EDGE_JOB, 0, i - 1, .place = i, .skipped = i == 3 && kind != KERNEL_COUNTS});
    }
    return shape;
}

static void build_kernel(void *context) {
    Kernel *kernel = context;
    kernel->graph = build_graph(&kernel->arena, the->kind);
    kernel->shape = build_shape(&kernel->arena, the->kind);
    kernel->ordering = graph_ordering(kernel->graph);
    kernel_build_trace(kernel);
    kernel->prefetch = prefetch_plan(&kernel->arena, kernel->shape, kernel->graph);
    proofs_keep(&kernel->proofs, &kernel->arena, kernel->graph, &(ClaimVec){0});
}

Site *fakes_site(Fakes *fakes) {
    Kernel *kernel = malloc(sizeof *kernel);
    assert_non_null(kernel);
    *kernel = (Kernel){.references = 1, .device = &fake_device, .code = (Code *)fakes};
    if (!arena_try(&kernel->arena, build_kernel, kernel))
        fail_msg("%s", kernel->arena.status.message);
    assert_true(options_set(&(Properties){"cpu"}, &(Status){0}));
    Site *site = site_new("Fake.java:1", &(SiteName){"Fake.java:1", "Fake", "main"});
    site_prefer(site, PLACE_CPU, kernel);
    kernel_release(kernel);
    return site;
}

void fakes_drain(void) {
    pool_trim(&fake_device.pool.spares, clock_ns() + 1);
}

void fakes_run_item(Fakes *fakes, const Fields *fields, int32_t item) {
    int32_t value = fakes->arrays[fields->in][item], *element = &fakes->arrays[fields->out][item];
    if (value != POISON || fakes->kind != KERNEL_FAULTS_EARLY)
        *element = (int32_t)((uint32_t)*element + (uint32_t)value * (uint32_t)fields->factor);
    fakes->arrays[COUNTER][0] += fakes->kind == KERNEL_COUNTS;
}
