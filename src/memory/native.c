/* Checks a launch's native memory. The kernel takes its parts for arrays, but unlike arrays they may overlap, be freed
 * by another thread, or lie in a file that is truncated. Memory at a raw address has no length, so it gets the one that
 * the launch's footprint gives. */
#include <stdlib.h>

#include "base/bus_errors.h"
#include "base/foreign_memory.h"
#include "memory/layout.h"

/* What the launch can touch of one array. */
typedef struct {
    Extent bytes;
    Ref array;
    uint32_t group, flags;
    bool is_written;
} Part;

typedef Vec(Part) Parts;

static Range touched(const Layout *layout, uint32_t group, int32_t length) {
    uint32_t region = layout->shape->groups.items[group].region;
    if (!layout_uses(layout, region))
        return EMPTY_RANGE;
    const Footprint *footprint = &layout->launch->ranges->footprints[region];
    return range_intersection(range_union(footprint->read, footprint->written), (Range){0, length - 1});
}

static bool is_written(const Layout *layout, const Group *group) {
    return layout_uses(layout, group->region) && layout_region(layout, group->region)->written_shared;
}

static void bound_raw_array(Layout *layout, uint32_t group, Ref array, Range used) {
    int32_t *length = &layout->binding->headers.items[array].length;
    if (used.high == *length - 1)
        bail(layout->launch->arena, STATUS_UNSUPPORTED, "it reads raw memory at addresses that have no known bound");
    BoundGroup *bound = &layout->binding->groups.items[group];
    bound->min_length = bound->max_length = *length = range_is_empty(used) ? 0 : (int32_t)used.high + 1;
}

static void add_parts(Layout *layout, uint32_t index, Parts *parts) {
    Arena *arena = layout->launch->arena;
    Heap *heap = layout->launch->heap;
    const Group *group = &layout->shape->groups.items[index];
    const RefVec *members = &layout->binding->groups.items[index].members;
    NativeArray *found = arena_array(arena, NativeArray, members->count);
    layout->holds_native = true;
    heap->hold_native(heap, members->items, members->count, found);
    heap_check(heap, arena);
    for (uint32_t i = 0; i < members->count; i++) {
        Ref array = members->items[i];
        uint32_t flags = found[i].flags;
        if (flags & NATIVE_INACCESSIBLE)
            bail(arena, STATUS_UNSUPPORTED, "a segment's arena is closed, or confined to another thread");
        if ((flags & NATIVE_CONFINED) && !layout->is_method)
            bail(arena, STATUS_UNSUPPORTED, "a segment's arena is confined to one thread");
        Range used = touched(layout, index, layout->binding->headers.items[array].length);
        if (flags & NATIVE_RAW)
            bound_raw_array(layout, index, array, used);
        if (range_is_empty(used))
            continue;
        uint64_t size = 1U << cell_shift(group->cell), start = found[i].address;
        Extent bytes = {start + (uint64_t)used.low * size, start + (uint64_t)(used.high + 1) * size};
        vec_push(arena, parts, (Part){bytes, array, index, flags, is_written(layout, group)});
        layout->needs_copy[index] |= start % size != 0;
    }
}

static int by_start(const void *x, const void *y) {
    uint64_t left = ((const Part *)x)->bytes.start, right = ((const Part *)y)->bytes.start;
    return (left > right) - (left < right);
}

/* The binding has seen to it that a written array is in one region, so all its parts are written ones. */
static bool has_written_overlap(Parts *parts) {
    qsort(parts->items, parts->count, sizeof(Part), by_start);
    const Part *furthest[2] = {0}; /* among those so far that are only read, and that are written */
    vec_each (part, parts) {
        for (int written = !part->is_written; written < 2; written++)
            if (furthest[written] && furthest[written]->array != part->array &&
                furthest[written]->bytes.end > part->bytes.start)
                return true;
        if (!furthest[part->is_written] || furthest[part->is_written]->bytes.end < part->bytes.end)
            furthest[part->is_written] = part;
    }
    return false;
}

/* A stream may read a file in place if its results are held until it ends. The threads of a plan wait for each other,
 * so none of them may be cut short. */
static void check_foreign(Layout *layout, const Part *part, MemoryMap *map) {
    Arena *arena = layout->launch->arena;
    bool may_pin = layout->device->machine.runs_in_place && layout->launch->heap->can_pin(layout->launch->heap);
    /* A copy is safe whatever is there. */
    bool asks = may_pin || part->is_written || (part->flags & NATIVE_RAW);
    MemoryKind kind = asks ? memory_kind(map, part->bytes) : MEMORY_UNREADABLE;
    if (kind == MEMORY_ANONYMOUS)
        return;
    if (part->is_written)
        bail(arena, STATUS_UNSUPPORTED, "it writes to a mapped file");
    if (kind == MEMORY_UNREADABLE && (part->flags & NATIVE_RAW))
        bail(arena, STATUS_UNSUPPORTED, "it reads raw memory within bounds that include unreadable addresses");
    bool stays = may_pin && kind == MEMORY_READABLE && !layout->is_plan && bus_errors_are_caught();
    layout->needs_copy[part->group] |= !stays;
    layout->may_be_discarded |= stays;
}

void layout_hold_native(Layout *layout) {
    Arena *arena = layout->launch->arena;
    layout->needs_copy = arena_array(arena, bool, layout->shape->groups.count);
    Parts parts = {0};
    for (uint32_t i = 0; i < layout->shape->groups.count; i++)
        if (layout->shape->groups.items[i].is_native && layout->binding->groups.items[i].members.count)
            add_parts(layout, i, &parts);
    if (parts.count && has_written_overlap(&parts))
        bail(arena, STATUS_UNSUPPORTED, "it writes native memory that it also reaches through another view");
    MemoryMap map = {arena};
    vec_each (part, &parts)
        if (part->flags & NATIVE_FOREIGN)
            check_foreign(layout, part, &map);
}

void layout_release_native(Layout *layout, Heap *heap) {
    if (layout->holds_native)
        heap->release_native(heap);
    layout->holds_native = false;
}
