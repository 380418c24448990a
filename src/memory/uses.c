/* How a launch uses the device cache. The arrays of one region are an array set, and stay or go together. */
#include "memory/layout.h"

typedef struct {
    uint32_t region;
    RefVec arrays;
    Kept *kept;
} ArraySet;

typedef enum {
    SET_STAYS,
    SET_PASSES,   /* it is copied for this launch alone */
    SET_CONFLICTS /* it cannot stay, but the cache relies on some of its arrays */
} Verdict;

/* Arrays of references are tables, which the host builds. They never stay, but cached and logged launches assume that
 * those which they read are unchanged. */
static Verdict judge(const Layout *layout, ArraySet *set) {
    Arena *arena = layout->launch->arena;
    Heap *heap = layout->launch->heap;
    const Region *region = layout_region(layout, set->region);
    bool is_table = region->cell == CELL_REF;
    if (region->kind != REGION_ARRAYS || !is_used(region) || (is_table && !region->written_shared))
        return SET_PASSES;
    for (uint32_t group = 0; group < layout->shape->groups.count; group++)
        if (layout_needs_arrays(layout, group, set->region))
            vec_each (member, &layout->binding->groups.items[group].members)
                vec_push(arena, &set->arrays, *member);
    bool stays = set->arrays.count && !is_table && !region->has_fresh && !region->synchronizes, is_known = false;
    set->kept = arena_array(arena, Kept, set->arrays.count);
    heap->keep(heap, set->arrays.items, set->arrays.count, stays, set->kept);
    heap_check(heap, arena);
    for (const Kept *kept = set->kept; kept < set->kept + set->arrays.count; kept++) {
        stays &= kept->number && kept->is_owned == set->kept->is_owned;
        is_known |= is_table ? kept->number != 0 : cache_find(layout->cache, kept->number).buffer != NULL;
        if (region->written_shared && cache_find(layout->cache, kept->number).is_tracked) {
            layout->cache->before_eviction(layout->cache, false);
            layout->cache->entries.items[-kept->number].is_tracked = false;
        }
    }
    return stays ? SET_STAYS : is_known ? SET_CONFLICTS : SET_PASSES;
}

/* Gives each array a buffer. A kernel finds an element's place in the dirty mask from its address, so the arrays of a
 * written set must share one. Returns whether it changed anything. */
static bool allocate_missing(Layout *layout, const ArraySet *set) {
    DeviceCache *cache = layout->cache;
    Arena *arena = layout->launch->arena;
    const Region *region = layout_region(layout, set->region);
    const Buffer *first = cache_find(cache, set->kept->number).buffer;
    bool is_missing = false, is_scattered = false;
    for (uint32_t i = 0; i < set->arrays.count; i++) {
        const Buffer *buffer = cache_find(cache, set->kept[i].number).buffer;
        is_missing |= !buffer;
        is_scattered |= region->written && buffer != first;
    }
    for (uint32_t i = 0; is_scattered && i < set->arrays.count; i++) {
        Buffer *buffer = cache_find(cache, set->kept[i].number).buffer;
        if (buffer)
            cache_evict(cache, arena, layout->launch->heap, buffer);
    }
    if (is_missing || is_scattered)
        cache_add(cache, arena, layout->binding, set->arrays.items, set->kept, set->arrays.count,
                  cell_shift(region->cell));
    return is_missing || is_scattered;
}

static void add_uses(Layout *layout, const ArraySet *set) {
    for (uint32_t i = 0; i < set->arrays.count; i++) {
        CacheEntry entry = cache_find(layout->cache, set->kept[i].number);
        if (!entry.buffer)
            bail(layout->launch->arena, STATUS_BUG, "an array that is to stay has no buffer");
        const Slice *slice = &entry.buffer->slices.items[entry.slice];
        vec_push(layout->launch->arena, &layout->cached_arrays,
                 (CachedArray){set->arrays.items[i], (int64_t)entry.buffer->base + slice->offset});
        if (entry.buffer != layout->buffers[set->region])
            vec_push(layout->launch->arena, &layout->uses,
                     (Use){set->region, entry.buffer, set->arrays.count == 1 ? slice : NULL});
        layout->buffers[set->region] = entry.buffer;
    }
}

/* Each may add a range to what one buffer has to bring home. */
static uint32_t count_dense_regions(const Layout *layout) {
    uint32_t count = 0;
    vec_each (region, &layout->launch->graph->regions)
        count += region->dense;
    return count;
}

bool layout_opens_cache(Layout *layout) {
    DeviceCache *cache = layout->cache;
    Arena *arena = layout->launch->arena;
    Heap *heap = layout->launch->heap;
    bool bypasses = layout->walk || (layout->device->machine.runs_in_place && heap->can_pin(heap)) ||
                    count_dense_regions(layout) > MOST_WRITTEN_RANGES;
    cache_wait(cache, arena);
    if (cache->buffers && (bypasses || layout->device != cache->device))
        cache_release(cache, arena, heap, RELEASE_MEMORY, NULL_REF);
    return !bypasses;
}

bool layout_caches(const Layout *layout, Ref array) {
    Kept kept = {0};
    layout->launch->heap->keep(layout->launch->heap, &array, 1, false, &kept);
    return kept.is_owned || cache_find(layout->cache, kept.number).buffer;
}

void layout_find_uses(Layout *layout) {
    DeviceCache *cache = layout->cache;
    Arena *arena = layout->launch->arena;
    Heap *heap = layout->launch->heap;
    cache->place = layout->place;
    cache->device = layout->device;
    Vec(ArraySet) sets = {0};
    for (uint32_t i = 0; i < layout_region_count(layout); i++) {
        ArraySet set = {.region = i};
        Verdict verdict = judge(layout, &set);
        if (verdict == SET_CONFLICTS) {
            cache_release(cache, arena, heap, RELEASE_MEMORY, NULL_REF);
            return;
        }
        if (verdict == SET_STAYS)
            vec_push(arena, &sets, set);
    }
    /* A written array is in one set only, so this ends. */
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (set, &sets)
            changed |= allocate_missing(layout, set);
    }
    vec_each (set, &sets)
        add_uses(layout, set);
}

static bool writes(const Layout *layout, const Use *use) {
    return layout_region(layout, use->region)->written_shared;
}

bool layout_writes_cache(const Layout *layout) {
    vec_each (use, &layout->uses)
        if (writes(layout, use))
            return true;
    return false;
}

static Range written_elements(const Layout *layout, const Use *use) {
    return layout->launch->ranges->footprints[use->region].written;
}

static bool overwrites_all(const Layout *layout, const Use *use) {
    const Region *region = layout_region(layout, use->region);
    Range written = written_elements(layout, use);
    return region->dense && !region->read && !layout->may_be_discarded && use->buffer->slices.count == 1 &&
           written.low <= 0 && written.high + 1 >= use->buffer->slices.items->count;
}

static size_t size_with_mask(const Buffer *buffer) {
    return (size_t)(buffer->size + (buffer->mask >> buffer->shift));
}

static void take_snapshot(const Layout *layout, Buffer *buffer) {
    Device *device = layout->device;
    DeviceMemory snapshot = device_acquire(device, layout->launch->arena, size_with_mask(buffer));
    Status status;
    if (!device->backend->copy(device, snapshot.address, buffer->base, size_with_mask(buffer), &status)) {
        device_release(device, snapshot);
        bail_with(layout->launch->arena, &status);
    }
    buffer->snapshot = snapshot;
}

void layout_prepare_uses(Layout *layout) {
    DeviceCache *cache = layout->cache;
    Arena *arena = layout->launch->arena;
    Heap *heap = layout->launch->heap;
    vec_each (use, &layout->uses) {
        Buffer *buffer = use->buffer;
        if (buffer->current == CURRENT_ON_HOST && !overwrites_all(layout, use))
            cache_upload(cache, arena, heap, buffer, layout->costs);
        if (!writes(layout, use))
            continue;
        if (!buffer_can_note_write(buffer, count_dense_regions(layout)))
            cache_checkpoint(cache, arena, heap);
        if (cache->is_recoverable && device_may_fail_to_move(layout->device))
            buffer_guard(buffer, arena);
        if (layout->may_be_discarded && !buffer->snapshot.size)
            take_snapshot(layout, buffer);
    }
}

void layout_note_uses_written(const Layout *layout) {
    vec_each (use, &layout->uses) {
        if (writes(layout, use))
            cache_note_write(use->buffer, layout->launch->heap,
                             buffer_offsets(use->buffer, use->slice, written_elements(layout, use)),
                             layout_region(layout, use->region)->dense, layout->site);
    }
}

bool layout_end_snapshots(const Layout *layout, bool restore, Status *status) {
    Device *device = layout->device;
    bool restored = true;
    vec_each (use, &layout->uses) {
        Buffer *buffer = use->buffer;
        if (buffer->snapshot.size && restore && restored)
            restored =
                device->backend->copy(device, buffer->base, buffer->snapshot.address, size_with_mask(buffer), status);
        device_release(device, buffer->snapshot);
        buffer->snapshot = (DeviceMemory){0};
    }
    return restored;
}
