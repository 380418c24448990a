/* Runs a large launch in parts, so that later parts' data goes up and earlier parts' comes down while a kernel runs.
 * Each array goes up in order as far as the next part can reach, and comes down below all that later parts write. */
#include "base/clock.h"
#include "memory/layout.h"
#include "memory/transfer.h"

enum { MOST_PARTS = 16, FEWEST_PARTS = 3, PART_BYTES = 24 << 20, PART_ITEMS = 1 << 17, BATCHES_IN_TURN = 2 };
static const int64_t longest_idle_ns = 2 * MILLISECOND;

typedef struct {
    Launch launch;
    Footprint *footprints;
    uint32_t uploads, downloads; /* the batches up to and including its own */
    atomic_uint uploading;       /* how many of its own are not yet there */
} Part;

typedef struct {
    Layout *layout;
    const Code *code;
    Part parts[MOST_PARTS];
    uint32_t count;
    Batches up, down;
    pthread_t leader;
    atomic_uint launched;
    atomic_bool stopped;
} Pipeline;

static bool is_streamed(const Layout *layout, uint32_t region) {
    const Buffer *buffer = layout_buffer(layout, region, BUFFER_TRANSIENT);
    return buffer && buffer->slices.count == 1 && !buffer->table && !layout->shares_arrays[region];
}

uint32_t overlap_part_count(const Layout *layout) {
    const Launch *launch = layout->launch;
    if (layout->device->machine.runs_in_place || launch->graph->may_fault || launch->todo || layout->may_be_discarded ||
        !device_may_fail_to_move(layout->device) || launch->graph->schedule.tiling.size)
        return 1;
    int64_t bytes = 0;
    for (uint32_t i = 0; i < launch->graph->regions.count; i++)
        bytes += is_streamed(layout, i) ? layout->buffers[i]->size : 0;
    uint32_t parts = (uint32_t)MIN(MIN(bytes / PART_BYTES, launch->count / PART_ITEMS), MOST_PARTS);
    return parts >= FEWEST_PARTS ? parts : 1;
}

/* Splits off, from the front of `rest`, what lies below element `end`. */
static void take_below(const Pipeline *p, Span *rest, int64_t end, SpanVec *spans) {
    const Slice *slice = rest->slices;
    Span taken = *rest;
    end = MIN(MAX(end, slice->start), (int64_t)slice->start + slice->count);
    rest->start = taken.end = MAX(MIN(rest->end, slice->offset + ((end - slice->start) << slice->shift)), rest->start);
    rest->marks += rest->marks ? (taken.end - taken.start) >> slice->shift : 0;
    vec_push(p->layout->launch->arena, spans, taken);
}

/* Gives each part its batches. What is not streamed goes with the first part, or with the last. */
static void share_spans(Pipeline *p, SpanVec spans, bool upload) {
    const Layout *layout = p->layout;
    Arena *arena = layout->launch->arena;
    size_t batch_bytes = transfer_batch_bytes(spans_size(&spans) / BATCHES_IN_TURN, layout->launch->threads);
    Batches *batches = upload ? &p->up : &p->down;
    for (uint32_t k = 0; k < p->count; k++) {
        SpanVec own = {0};
        vec_each (span, &spans) {
            uint32_t region = 0;
            while (region < layout->launch->graph->regions.count &&
                   !(is_streamed(layout, region) && layout->buffers[region]->slices.items == span->slices))
                region++;
            if (region == layout->launch->graph->regions.count) {
                if (k == (upload ? 0 : p->count - 1))
                    vec_push(arena, &own, *span);
                continue;
            }
            const Footprint *touched = &p->parts[k].footprints[region];
            int64_t end = upload ? range_union(touched->read, touched->written).high + 1 : INT64_MAX;
            for (uint32_t later = k + 1; !upload && later < p->count; later++)
                end = MIN(end, p->parts[later].footprints[region].written.low);
            take_below(p, span, end, &own);
        }
        uint32_t before = batches->ends.count;
        batches_add(batches, arena, &own, batch_bytes);
        *(upload ? &p->parts[k].uploads : &p->parts[k].downloads) = batches->ends.count;
        p->parts[k].uploading += upload ? batches->ends.count - before : 0;
    }
}

static bool move_one(Pipeline *p) {
    uint32_t launched = p->launched;
    if (launched && batches_move_next(&p->down, p->parts[launched - 1].downloads) != NO_INDEX)
        return true;
    uint32_t batch = batches_move_next(&p->up, p->up.ends.count);
    Part *part = p->parts;
    while (batch != NO_INDEX && batch >= part->uploads)
        part++;
    part->uploading -= batch != NO_INDEX;
    return batch != NO_INDEX;
}

static void launch_parts(void *context) {
    Pipeline *p = context;
    Device *device = p->layout->device;
    while (p->launched < p->count) {
        Part *part = &p->parts[p->launched];
        bool is_ready = !part->uploading;
        if (p->up.failed || p->down.failed)
            bail_with(part->launch.arena, p->up.failed ? &p->up.status : &p->down.status);
        heap_check(part->launch.heap, part->launch.arena);
        if (is_ready) {
            device->backend->launch(device, p->code, &part->launch);
            p->layout->launch->kernel_ns += part->launch.kernel_ns;
            p->launched++;
        } else if (p->up.next >= part->uploads || !move_one(p)) {
            __builtin_ia32_pause();
        }
    }
}

static void work(void *context) {
    Pipeline *p = context;
    if (pthread_equal(pthread_self(), p->leader)) {
        arena_try(p->layout->launch->arena, launch_parts, p);
        p->stopped = true;
        return;
    }
    for (int64_t busy_at = clock_ns(); !p->stopped && clock_ns() - busy_at < longest_idle_ns; __builtin_ia32_pause())
        busy_at = move_one(p) ? clock_ns() : busy_at;
}

void overlap_launch(Layout *layout, const Code *code, uint32_t part_count) {
    Launch *launch = layout->launch;
    Pipeline *p = arena_new(launch->arena, Pipeline);
    *p = (Pipeline){layout, code, .count = part_count, .leader = pthread_self()};
    p->up = p->down = (Batches){layout->device, launch->heap, layout->memory.address};
    p->up.upload = true;
    Ranges *ranges = ranges_new(launch->arena, launch->graph);
    for (uint32_t k = 0; k < part_count; k++) {
        Part *part = &p->parts[k];
        uint64_t start = (uint64_t)launch->count * k / part_count, end = (uint64_t)launch->count * (k + 1) / part_count;
        part->launch = *launch;
        part->launch.first = (int32_t)(launch->first + (int64_t)start);
        part->launch.count = (uint32_t)(end - start);
        ranges_analyze(ranges, launch->args, (Range){part->launch.first, launch->first + (int64_t)end - 1});
        part->footprints =
            arena_copy(launch->arena, ranges->footprints, launch->graph->regions.count * sizeof(Footprint));
    }
    SpanVec up = layout_upload_spans(layout), down = layout_download_spans(layout);
    layout->costs->bytes_up += (int64_t)spans_size(&up);
    layout->costs->bytes_down += (int64_t)spans_size(&down);
    share_spans(p, up, true);
    share_spans(p, down, false);
    uint32_t threads = MIN(launch->threads, transfer_threads((size_t)layout->size) + 1);
    launch->kernel_ns = 0;
    launch->first_fault = NO_FAULT;
    layout_note_run(layout);
    launch->heap->parallel(launch->heap, threads, work, p);
    if (p->launched < p->count)
        bail_with(launch->arena, &launch->arena->status);
    batches_finish(&p->down, launch->arena, threads);
    layout->arrays_are_home = true;
}
