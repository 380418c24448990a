/* Writes a launch's results to the heap. Whatever can fail, or can show that the results must not stand, comes first:
 * reading tables back, making new objects, checking atomics, and then the downloads, which can be undone. Atomics come
 * last, so that a thread that sees one also sees the stores before it. */
#include "memory/layout.h"

/* From here on the launch cannot be given up, so the budget may not stop it either. */
static void expose(Layout *layout) {
    effects_advance(&layout->effects, ON_EXPOSE);
    layout->launch->arena->overdraws = true;
}

void layout_note_run(Layout *layout) {
    effects_advance(&layout->effects, ON_RUN);
    /* Without snapshots, giving the launch up would cost the cache its other results. */
    layout->launch->arena->overdraws |= !layout->may_be_discarded;
    for (uint32_t i = 0; i < layout_region_count(layout); i++)
        if (layout_buffer(layout, i, BUFFER_IN_PLACE) && layout_region(layout, i)->written_shared)
            expose(layout);
}

static Results read_back_tables(Layout *layout) {
    Arena *arena = layout->launch->arena;
    uint32_t regions = layout_region_count(layout);
    Results results = layout->results;
    SpanVec spans = {0};
    for (uint32_t i = 0; i < regions; i++) {
        const Buffer *buffer = layout->buffers[i];
        const Region *region = layout_region(layout, i);
        if (!buffer || !buffer->table || !region->written_shared)
            continue;
        int64_t mask_size = buffer->mask ? buffer->filled >> buffer->shift : 0;
        results.values[i] = region->synchronizes ? arena_alloc(arena, (size_t)buffer->filled) : buffer->table;
        results.masks[i] = arena_alloc(arena, (size_t)mask_size);
        vec_push(arena, &spans, (Span){buffer->start, buffer->start + buffer->filled, .host = results.values[i]});
        vec_push(arena, &spans, (Span){buffer->mask, buffer->mask + mask_size, .host = results.masks[i]});
    }
    layout_download(layout, &spans);
    return results;
}

static void scatter_tables(const Layout *layout, const Results *results) {
    Heap *heap = layout->launch->heap;
    vec_each (field, &layout->shape->fields) {
        uint32_t i = field->region;
        if (i == NO_INDEX || !results->values[i] || layout_region(layout, i)->synchronizes)
            continue;
        const Buffer *buffer = layout->buffers[i];
        heap->scatter(heap, buffer->first, buffer->first + (Ref)(buffer->filled >> buffer->shift), field->offset,
                      field->cell, results->values[i], results->masks[i]);
    }
    for (uint32_t i = 0; i < layout_region_count(layout); i++) {
        if (!results->values[i] || layout_region(layout, i)->cell != CELL_REF)
            continue;
        vec_each (slice, &layout->buffers[i]->slices) {
            int64_t position = (slice->offset - layout->buffers[i]->start) >> slice->shift;
            heap->scatter_elements(heap, slice->array, slice->start, slice->count,
                                   (const Ref *)results->values[i] + position, results->masks[i] + position);
        }
    }
}

SpanVec layout_download_spans(const Layout *layout) {
    SpanVec spans = {0};
    vec_each (buffer, &layout->own_buffers)
        buffer_add_downloads(*buffer, layout->launch->arena, &spans);
    return spans;
}

const char *layout_commit(Layout *layout, bool checkpoints) {
    Arena *arena = layout->launch->arena;
    Heap *heap = layout->launch->heap;
    Results results = read_back_tables(layout);
    const char *obstacle = create_new_objects(layout, &results);
    if (obstacle)
        return obstacle;
    AtomicChanges changes = {0};
    bool holds = list_atomic_changes(layout, &results, &changes);
    SpanVec arrays = layout->arrays_are_home ? (SpanVec){0} : layout_download_spans(layout);
    heap_check(heap, arena);
    if (!holds)
        return "another thread changes an atomic variable that it reads";

    if (!device_may_fail_to_move(layout->device))
        expose(layout);
    layout_download(layout, &arrays);
    heap_check(heap, arena);
    layout_note_uses_written(layout);
    if (checkpoints)
        cache_download(layout->cache, arena, heap);

    expose(layout);
    if (checkpoints)
        cache_confirm(layout->cache, heap);
    layout_end_snapshots(layout, false, NULL);
    scatter_tables(layout, &results);
    publish_atomic_changes(heap, &changes);
    heap_check(heap, arena);
    effects_advance(&layout->effects, ON_COMPLETE);
    return NULL;
}

static void undo_downloads(Layout *layout) {
    Heap *heap = layout->launch->heap;
    heap->failed = false;
    vec_each (buffer, &layout->own_buffers)
        buffer_undo(*buffer, heap);
    effects_advance(&layout->effects, heap->failed ? ON_EXPOSE : ON_DISCARD);
}

void layout_discard(Layout *layout, const Status *why) {
    bool wrote_cache = layout->effects != EFFECTS_NONE && layout_writes_cache(layout);
    bool can_restore = layout->effects == EFFECTS_HELD && layout->may_be_discarded;
    if (layout->effects == EFFECTS_HELD)
        undo_downloads(layout);
    Status status = *why;
    if (!layout_end_snapshots(layout, can_restore, &status) || (wrote_cache && !can_restore))
        cache_fail(layout->cache, layout->launch->heap, &status);
}
