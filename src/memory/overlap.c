/* Runs a large launch in parts, so that later parts' data goes up and earlier parts' comes down while a kernel runs.
 * Each buffer goes up in order as far as the next part can reach, and comes down below all that later parts write.
 * Results that may yet be discarded do not come down early. */
#include "base/bitmap.h"
#include "base/clock.h"
#include "memory/layout.h"
#include "memory/transfer.h"

enum { MOST_PARTS = 16, FEWEST_PARTS = 3, BATCHES_IN_TURN = 2 };
/* A part has a batch for each of several threads, and about this many threads keep a large GPU busy. */
static const double part_bytes = 8 << 20, filling_threads = 1 << 17;
/* The bus, a launch with its wait, and a GPU thread that has no others to hide its latency. */
static const double bytes_per_ns = 50, launch_ns = 20000, lone_thread_ns_per_operation = 2;
static const int64_t longest_idle_ns = 2 * MILLISECOND;

/* Where a part's accesses to a buffer lie, as offsets. */
typedef struct {
    int64_t touched_end, written_start;
} Reach;

typedef struct {
    Launch launch;
    Reach *reaches;              /* by region */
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
    return buffer && (buffer->slices.count == 1 || buffer->rows.count) && !buffer->table &&
           !layout->shares_arrays[region];
}

/* Parts are cut at multiples of this many items. */
static uint32_t granule(const Launch *launch) {
    const Tiling *tiling = &launch->graph->schedule.tiling;
    return tiling->size ? tiling->size * (tiling->flat ? (uint32_t)launch_value(tiling->width, launch->args) : 1) : 1;
}

static double threads_per_item(const Launch *launch) {
    const Schedule *schedule = &launch->graph->schedule;
    const Tiling *tiling = &schedule->tiling;
    if (tiling->size)
        return (double)tiling->threads * (double)launch_value(tiling->width, launch->args) / tiling->size /
               granule(launch);
    if (schedule->spread)
        return schedule->group_size ? schedule->group_size : THREADS_FOR_A_SPREAD_ITEM;
    return MAX(schedule->team_size, 1);
}

uint32_t overlap_most_parts(const Layout *layout) {
    const Launch *launch = layout->launch;
    if (layout->device->machine.runs_in_place || launch->todo || !device_may_fail_to_move(layout->device))
        return 1;
    return MAX(MIN(launch->count / granule(launch), MOST_PARTS), 1);
}

uint32_t overlap_part_count(const Layout *layout) {
    const Launch *launch = layout->launch;
    double bytes = 0;
    for (uint32_t i = 0; i < layout_region_count(layout); i++)
        bytes += is_streamed(layout, i) ? (double)layout->buffers[i]->size : 0;
    /* A part that does not fill the GPU still takes as long as one thread, which the copies must hide. */
    double sharers = threads_per_item(launch);
    double thread_ns = launch->ranges->work / sharers * lone_thread_ns_per_operation;
    double hidden =
        is_work_known(launch->ranges, launch->graph) ? bytes / bytes_per_ns / 2 / (launch_ns + thread_ns) : 0;
    double parts = MIN(MAX(launch->count * sharers / filling_threads, hidden), bytes / part_bytes);
    uint32_t count = (uint32_t)MIN(parts, overlap_most_parts(layout));
    return count >= FEWEST_PARTS ? count : 1;
}

static Reach reach_in_array(const Buffer *buffer, const Footprint *footprint) {
    const Slice *slice = buffer->slices.items;
    Range touched = buffer_offsets(buffer, slice, range_union(footprint->read, footprint->written));
    Range written = buffer_offsets(buffer, slice, footprint->written);
    return (Reach){touched.high, written.low < written.high ? written.low : INT64_MAX};
}

/* `slices` is by object. */
static Reach reach_in_rows(const Buffer *buffer, const Ranges *ranges, const Slice **slices) {
    Reach reach = {0, INT64_MAX};
    Range indices = pin_list_reach(&buffer->rows, ranges);
    for (int64_t i = indices.low; i <= indices.high; i++) {
        const Slice *slice = slices[buffer->rows.arrays[i]];
        Range offsets = slice ? buffer_offsets(buffer, slice, range_of_type(TYPE_I32)) : (Range){0, 0};
        if (offsets.low < offsets.high)
            reach = (Reach){MAX(reach.touched_end, offsets.high), MIN(reach.written_start, offsets.low)};
    }
    return reach;
}

static void cut_parts(Pipeline *p) {
    const Layout *layout = p->layout;
    const Launch *launch = layout->launch;
    uint32_t regions = layout_region_count(layout), step = granule(launch);
    const Slice **slices = arena_array(launch->arena, const Slice *, layout->object_count);
    for (uint32_t i = 0; i < regions; i++)
        if (is_streamed(layout, i))
            vec_each (slice, &layout->buffers[i]->slices)
                slices[slice->array] = slice;
    Ranges *ranges = ranges_new(launch->arena, launch->graph);
    for (uint32_t k = 0, start = 0, end; k < p->count; k++, start = end) {
        Part *part = &p->parts[k];
        end = k + 1 == p->count ? launch->count
                                : (uint32_t)((uint64_t)(launch->count / step) * (k + 1) / p->count) * step;
        part->launch = *launch;
        part->launch.first = (int32_t)(launch->first + (int64_t)start);
        part->launch.count = end - start;
        ranges_analyze(ranges, launch->args, (Range){part->launch.first, launch->first + (int64_t)end - 1});
        part->reaches = arena_array(launch->arena, Reach, regions);
        for (uint32_t i = 0; i < regions; i++) {
            const Buffer *buffer = layout->buffers[i];
            if (is_streamed(layout, i))
                part->reaches[i] = buffer->slices.count == 1 ? reach_in_array(buffer, &ranges->footprints[i])
                                                             : reach_in_rows(buffer, ranges, slices);
        }
    }
}

/* NO_INDEX if the span is not of a streamed buffer. */
static uint32_t streamed_region(const Layout *layout, const Span *span) {
    for (uint32_t i = 0; span->slices && i < layout_region_count(layout); i++)
        if (is_streamed(layout, i) && layout->buffers[i]->slices.items == span->slices)
            return i;
    return NO_INDEX;
}

/* The offset below which a buffer goes up before part `k`, or comes down after it. */
static int64_t limit_of_part(const Pipeline *p, uint32_t k, uint32_t region, bool upload) {
    if (region == NO_INDEX)
        return upload || k == p->count - 1 ? INT64_MAX : 0;
    int64_t limit = upload && k < p->count - 1 ? p->parts[k].reaches[region].touched_end : INT64_MAX;
    for (uint32_t later = k + 1; !upload && later < p->count; later++)
        limit = MIN(limit, p->parts[later].reaches[region].written_start);
    return limit;
}

/* Gives each part its batches. What is not streamed goes up with the first part, and comes down with the last. */
static void share_spans(Pipeline *p, SpanVec spans, bool upload) {
    const Layout *layout = p->layout;
    Arena *arena = layout->launch->arena;
    size_t batch_bytes = transfer_batch_bytes(spans_size(&spans) / BATCHES_IN_TURN, layout->launch->threads);
    Batches *batches = upload ? &p->up : &p->down;
    uint32_t *regions = arena_array(arena, uint32_t, spans.count);
    for (uint32_t i = 0; i < spans.count; i++)
        regions[i] = streamed_region(layout, &spans.items[i]);
    for (uint32_t k = 0; k < p->count; k++) {
        SpanVec own = {0};
        for (uint32_t i = 0; i < spans.count; i++) {
            Span *rest = &spans.items[i];
            int64_t end = MIN(limit_of_part(p, k, regions[i], upload), rest->end);
            if (end > rest->start)
                vec_push(arena, &own, span_cut(rest, end - rest->start));
        }
        uint32_t before = batches->ends.count;
        batches_add(batches, arena, &own, batch_bytes);
        *(upload ? &p->parts[k].uploads : &p->parts[k].downloads) = batches->ends.count;
        p->parts[k].uploading += upload ? batches->ends.count - before : 0;
    }
}

static void note_faults(Launch *whole, const Launch *part) {
    if (!part->unfinished)
        return;
    uint32_t offset = (uint32_t)part->first - (uint32_t)whole->first;
    if (!whole->unfinished) {
        whole->unfinished = arena_array(whole->arena, uint32_t, bitmap_words(whole->count));
        whole->first_fault = part->first_fault + ((int64_t)offset << 32);
    }
    bitmap_copy(whole->unfinished, offset, part->unfinished, 0, part->count);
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
            note_faults(p->layout->launch, &part->launch);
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
    cut_parts(p);
    SpanVec up = layout_upload_spans(layout);
    SpanVec down = layout->may_be_discarded ? (SpanVec){0} : layout_download_spans(layout);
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
    layout->arrays_are_home = !layout->may_be_discarded;
}
