/* Writes a launch's results to the heap. Whatever can fail comes first: reading back, making new objects, and checking
 * that no other thread has changed an atomic whose value the kernel used. Additions to atomics come last, so that a
 * thread that sees one also sees the stores before it. */
#include "runtime/image.h"

typedef struct {
    Image *image;
    Heap *heap;
    void **results;  /* by region: its segment, as the launch left it */
    uint8_t **marks; /* likewise */
} Commit;

typedef struct {
    Ref object;
    int64_t offset;
    int32_t index;
    Cell cell;
    int64_t before, after;
} AtomicChange;

typedef Vec(AtomicChange) ChangeVec;

static void read_back_host_segments(Commit *c) {
    Image *image = c->image;
    Arena *arena = image->launch->arena;
    SpanVec spans = {0};
    for (uint32_t i = 0; i < image->launch->graph->regions.count; i++) {
        const Segment *segment = &image->segments[i];
        if (!segment->host || !image_region(image, i)->written_shared)
            continue;
        int64_t mark_count = segment->marks ? segment->filled >> cell_shift(image_region(image, i)->cell) : 0;
        c->results[i] =
            image_region(image, i)->synchronizes ? arena_alloc(arena, (size_t)segment->filled) : segment->host;
        c->marks[i] = arena_alloc(arena, (size_t)mark_count);
        vec_push(arena, &spans, (Span){segment->start, segment->start + segment->filled, .host = c->results[i]});
        vec_push(arena, &spans, (Span){segment->marks, segment->marks + mark_count, .host = c->marks[i]});
    }
    image_download(image, &spans);
}

static void list_change(const Commit *c, uint32_t region, int64_t position, AtomicChange change, ChangeVec *changes) {
    const void *before = c->image->segments[region].host, *after = c->results[region] ? c->results[region] : before;
    change.cell = image_region(c->image, region)->cell;
    change.before = change.cell == CELL_I32 ? ((const int32_t *)before)[position] : ((const int64_t *)before)[position];
    change.after = change.cell == CELL_I32 ? ((const int32_t *)after)[position] : ((const int64_t *)after)[position];
    if (change.after || !image_region(c->image, region)->only_added_to)
        vec_push(c->image->launch->arena, changes, change);
}

/* Either the amounts that were only added, or every other atomic that the kernel could reach. */
static ChangeVec list_changes(const Commit *c, bool additions) {
    const Image *image = c->image;
    ChangeVec changes = {0};
    for (uint32_t i = 0; i < image->launch->graph->regions.count; i++) {
        const Region *region = image_region(image, i);
        if (!region->synchronizes || !is_used(region) || region->only_added_to != additions)
            continue;
        vec_each (slice, &image->segments[i].slices)
            for (int32_t k = 0; k < slice->count; k++)
                list_change(c, i, ((slice->offset - image->segments[i].start) >> slice->shift) + k,
                            (AtomicChange){.object = slice->array, .index = slice->start + k}, &changes);
        bool *listed = arena_array(image->launch->arena, bool, image->object_count);
        vec_each (group, &image->shape->groups) {
            vec_each (column, &group->columns) {
                const ShapeField *field = &image->shape->fields.items[*column];
                vec_each (member, &image->binding->groups.items[group - image->shape->groups.items].members) {
                    if (field->region == i && !listed[*member])
                        list_change(c, i, *member - image->segments[i].first,
                                    (AtomicChange){.object = *member, .offset = field->offset, .index = -1}, &changes);
                    listed[*member] |= field->region == i;
                }
            }
        }
    }
    return changes;
}

static bool apply(Heap *heap, const AtomicChange *change, CommitMode mode, int64_t expected, int64_t value) {
    return heap->update(heap, change->object, change->offset, change->index, change->cell, mode, expected, value);
}

static bool swap_atomics(Heap *heap, const ChangeVec *changes) {
    vec_each (change, changes)
        if (!apply(heap, change, COMMIT_COMPARE, change->before, 0))
            return false;
    vec_each (change, changes) {
        if (change->before != change->after && !apply(heap, change, COMMIT_SWAP, change->before, change->after)) {
            /* Another thread came between the two passes. Subtracting keeps whatever it has added since. */
            while (change-- != changes->items)
                apply(heap, change, COMMIT_ADD, 0, (int64_t)((uint64_t)change->before - (uint64_t)change->after));
            return false;
        }
    }
    return true;
}

static void scatter_references_and_fields(const Commit *c) {
    const Image *image = c->image;
    vec_each (field, &image->shape->fields) {
        if (field->region == NO_INDEX || !c->results[field->region] || image_region(image, field->region)->synchronizes)
            continue;
        const Segment *segment = &image->segments[field->region];
        c->heap->scatter(c->heap, segment->first, segment->first + (Ref)(segment->filled >> cell_shift(field->cell)),
                         field->offset, field->cell, c->results[field->region], c->marks[field->region]);
    }
    for (uint32_t i = 0; i < image->launch->graph->regions.count; i++) {
        if (!c->results[i] || image_region(image, i)->cell != CELL_REF)
            continue;
        vec_each (slice, &image->segments[i].slices) {
            int64_t position = (slice->offset - image->segments[i].start) >> slice->shift;
            c->heap->scatter_elements(c->heap, slice->array, slice->start, slice->count,
                                      (const Ref *)c->results[i] + position, c->marks[i] + position);
        }
    }
}

SpanVec image_written_arrays(const Image *image) {
    SpanVec spans = {0};
    for (uint32_t i = 0; i < image->launch->graph->regions.count; i++) {
        const Segment *segment = &image->segments[i];
        if (segment->host || segment->resident || !segment->slices.count || !image_region(image, i)->written_shared)
            continue;
        Span span = {segment->start, segment->start + segment->size, .slices = segment->slices.items,
                     .slice_count = segment->slices.count};
        if (span.slice_count == 1) {
            const Slice *slice = span.slices;
            Range written = range_intersection(image->launch->ranges->footprints[i].written,
                                               (Range){slice->start, (int64_t)slice->start + slice->count - 1});
            if (range_is_empty(written))
                continue;
            span.start = slice->offset + ((written.low - slice->start) << slice->shift);
            span.end = slice->offset + ((written.high + 1 - slice->start) << slice->shift);
        }
        span.marks = segment->marks ? segment->marks + ((span.start - segment->start) >> span.slices->shift) : 0;
        vec_push(image->launch->arena, &spans, span);
    }
    return spans;
}

const char *image_commit(Image *image) {
    Arena *arena = image->launch->arena;
    uint32_t regions = image->launch->graph->regions.count;
    Commit c = {image, image->launch->heap, arena_array(arena, void *, regions),
                arena_array(arena, uint8_t *, regions)};
    read_back_host_segments(&c);
    const char *obstacle = create_fresh_objects(image, c.results, c.marks);
    if (obstacle)
        return obstacle;
    ChangeVec checked = list_changes(&c, false), added = list_changes(&c, true);
    SpanVec arrays = image->arrays_are_home ? (SpanVec){0} : image_written_arrays(image);
    if (!swap_atomics(c.heap, &checked))
        return "another thread changes an atomic variable that it reads";
    image->touched_heap = true;
    scatter_references_and_fields(&c);
    image_download(image, &arrays);
    vec_each (change, &added)
        apply(c.heap, change, COMMIT_ADD, 0, change->after);
    binding_check_heap(image->binding);
    return NULL;
}
