#include "memory/layout.h"

#include "memory/tracking/buffers.h"

enum { LARGEST_PRIVATE_COUNTERS = 1 << 20 };
/* In the operations of Ranges.work: an item that takes longer would hold up the collector. */
static const double longest_pinned_item = 2e7;

/* What is needed only while a layout is built. */
typedef struct {
    Layout *layout;
    Arena *arena;
    const Graph *graph;
    bool *copied; /* by object */
    bool *shared; /* by group: one of its arrays is in another group too */
    bool moves_references;
    int64_t *tables; /* by region: where it lies in the block, if it is a table that only kernels use */
} Draft;

int64_t layout_reserve(Layout *layout, int64_t size) {
    int64_t start = (int64_t)align_up((uint64_t)layout->size, TRANSFER_ALIGNMENT);
    layout->size = start + size;
    return start;
}

Buffer *layout_add_buffer(Layout *layout, uint32_t region) {
    Buffer *buffer = layout->buffers[region] = arena_new(layout->launch->arena, Buffer);
    vec_push(layout->launch->arena, &layout->own_buffers, buffer);
    buffer->kind = BUFFER_TRANSIENT;
    buffer->shift = cell_shift(layout_region(layout, region)->cell);
    return buffer;
}

/* The arrays of a group. Rows that are found only in one array are listed as it lists them. */
static PinList arrays_of(const Draft *l, uint32_t group) {
    const Layout *layout = l->layout;
    const Shape *shape = layout->shape;
    const RefVec *members = &layout->binding->groups.items[group].members;
    PinList all = {members->items, members->count, NO_INDEX, NO_INDEX};
    uint32_t place = shape->groups.items[group].place;
    if (shape->groups.items[group].single || shape->places.items[place].groups.count != 1 || l->moves_references)
        return all;
    const Edge *source = NULL;
    vec_each (edge, &shape->edges) {
        if (edge->place == place && !edge->skipped && source)
            return all;
        source = edge->place == place && !edge->skipped ? edge : source;
    }
    if (!source || source->kind != EDGE_ELEMENTS || !shape->groups.items[source->group].single || !members->count)
        return all;
    const BoundGroup *holder = &layout->binding->groups.items[source->group];
    return (PinList){binding_elements(layout->binding, holder->members.items[0]), (uint32_t)holder->min_length,
                     shape->groups.items[source->group].region, NO_INDEX};
}

static bool worth_pinning(const Draft *l, uint32_t index, const Ranges *first_item, int64_t *pin_count) {
    const Layout *layout = l->layout;
    const Region *region = layout_region(layout, index);
    if (region->cell == CELL_REF || region->synchronizes || (region->written_shared && layout->may_be_discarded))
        return false;
    int64_t count = 0;
    for (uint32_t group = 0; group < layout->shape->groups.count; group++) {
        if (!layout_needs_arrays(layout, group, index))
            continue;
        const BoundGroup *bound = &layout->binding->groups.items[group];
        PinList list = arrays_of(l, group);
        Range used = pin_list_reach(&list, first_item);
        if (layout->needs_copy[group] || !suits_pinning(bound, region->cell))
            return false;
        count += range_is_empty(used) ? 0 : used.high - used.low + 1;
    }
    if (*pin_count + count > MAX_PINNED_ARRAYS / 2)
        return false;
    *pin_count += count;
    return true;
}

static void choose_pinned(const Draft *l) {
    Layout *layout = l->layout;
    Launch *launch = layout->launch;
    if (!layout->device->machine.runs_in_place || layout->needs.runs_long || launch->ranges->unbounded ||
        launch->ranges->work > longest_pinned_item || !launch->heap->can_pin(launch->heap))
        return;
    const Ranges *first_item = launch->ranges;
    if (layout->object_count > MAX_PINNED_ARRAYS / 2) {
        Ranges *ranges = ranges_new(l->arena, l->graph);
        ranges_analyze(ranges, launch->args, (Range){launch->first, launch->first});
        first_item = ranges;
    }
    int64_t pin_count = 0;
    for (uint32_t i = 0; i < l->graph->regions.count; i++)
        if (layout_region(layout, i)->kind == REGION_ARRAYS && layout_uses(layout, i) &&
            worth_pinning(l, i, first_item, &pin_count))
            layout_add_buffer(layout, i)->kind = BUFFER_IN_PLACE;
}

/* Those of a group's arrays that the launch can reach, and that have no copy yet. */
static RefVec arrays_to_copy(const Draft *l, uint32_t group, bool is_whole) {
    RefVec members = l->layout->binding->groups.items[group].members, chosen = {0};
    PinList list = arrays_of(l, group);
    Range indices = is_whole ? (Range){0, (int64_t)list.count - 1} : pin_list_reach(&list, l->layout->launch->ranges);
    if (!l->shared[group] && indices.low == 0 && indices.high + 1 == list.count && members.count > FEW_ARRAYS)
        return members;
    for (int64_t i = indices.low; i <= indices.high; i++) {
        if (list.arrays[i] != NULL_REF && !l->copied[list.arrays[i]]) {
            l->copied[list.arrays[i]] = true;
            vec_push(l->arena, &chosen, list.arrays[i]);
        }
    }
    return chosen;
}

/* Arrays of references hold numbers, and atomics are compared afterwards with what they were. */
static void fill_table(const Draft *l, const Region *region, Buffer *buffer) {
    Heap *heap = l->layout->launch->heap;
    buffer->filled = buffer->size;
    buffer->table = (region->synchronizes ? arena_alloc : arena_alloc_dirty)(l->arena, (size_t)buffer->size);
    if (region->synchronizes && !region->only_added_to)
        heap->copy_out(heap, buffer->slices.items, buffer->slices.count,
                       &(Window){buffer->start, buffer_end(buffer), buffer->table, NULL});
    if (region->cell == CELL_REF)
        vec_each (slice, &buffer->slices)
            copy_elements(l->layout->binding, slice, (char *)buffer->table + (slice->offset - buffer->start));
}

static void use_tracked_walk(const Draft *l) {
    Layout *layout = l->layout;
    const TrackedWalk *walk = layout->walk;
    memcpy(layout->is_tracked, walk->copies_group, layout->shape->groups.count * sizeof(bool));
    for (uint32_t i = 0; i < walk->anchors.count; i++) {
        Ref anchor = layout->binding->groups.items[walk->anchors.items[i]].members.items[0];
        if (layout->is_tracked[walk->anchors.items[i]])
            vec_push(l->arena, &layout->cached_arrays, (CachedArray){anchor, walk_address(walk, walk->first + (Ref)i)});
    }
}

/* Data that only the host changes is better tracked than left to a residency scope, which ends. */
static void use_tracked_buffers(const Draft *l) {
    Layout *layout = l->layout;
    Tracker tracker = layout_tracker(layout, layout->launch->threads);
    for (uint32_t i = 0; i < layout->shape->groups.count; i++) {
        const Group *group = &layout->shape->groups.items[i];
        const RefVec *members = &layout->binding->groups.items[i].members;
        if (!group->single || !members->count || !layout_uses(layout, group->region) ||
            !layout_needs_arrays(layout, i, group->region) || l->shared[i] || group->cell == CELL_REF)
            continue;
        const Region *region = layout_region(layout, group->region);
        bool copies = !layout->buffers[group->region];
        if (region->written_shared || region->synchronizes || !(copies || layout->wants_evidence))
            continue;
        if (layout->cache && layout_caches(layout, members->items[0]))
            continue;
        /* So that nothing can bail out between taking a buffer and listing it. */
        vec_reserve(l->arena, &layout->tracked_buffers, layout->shape->groups.count);
        TrackedArray found = track_array(&tracker, i, layout->launch->ranges->footprints[group->region].read, copies);
        layout->constant_bytes += found.constant_bytes;
        layout->is_tracked[i] = found.buffer != NULL;
        if (found.buffer) {
            vec_push(l->arena, &layout->tracked_buffers, found.buffer);
            vec_push(l->arena, &layout->cached_arrays, (CachedArray){members->items[0], found.address});
        }
    }
}

static void lay_out_arrays(const Draft *l, uint32_t index) {
    Layout *layout = l->layout;
    const Region *region = layout_region(layout, index);
    Buffer *buffer = layout_add_buffer(layout, index);
    Footprint footprint = layout->launch->ranges->footprints[index];
    /* A launch that repeats keeps its tables, and may then reach any row. */
    bool is_whole = region->cell == CELL_REF && layout->may_repeat && layout->uses.count;
    buffer->start = layout_reserve(layout, 0);
    for (uint32_t group = 0; group < layout->shape->groups.count; group++) {
        if (!layout_needs_arrays(layout, group, index))
            continue;
        /* Another region may read other parts of the same copy. */
        Range used = is_whole || (l->shared[group] && !region->written_shared)
                         ? range_of_type(TYPE_I32)
                         : range_union(footprint.read, footprint.written);
        layout->shares_arrays[index] |= l->shared[group];
        RefVec arrays = arrays_to_copy(l, group, is_whole);
        PinList rows = arrays_of(l, group);
        if (arrays.count)
            buffer->rows = buffer->slices.count || rows.index_region == NO_INDEX ? (PinList){0} : rows;
        place_arrays(l->arena, layout->binding, arrays.items, arrays.count, used, buffer->shift, &buffer->slices,
                     &layout->size);
    }
    buffer->size = (int64_t)align_up((uint64_t)(layout->size - buffer->start), 8);
    if (region->cell == CELL_REF || region->synchronizes)
        fill_table(l, region, buffer);
}

static void list_pins(const Draft *l, uint32_t group) {
    Launch *launch = l->layout->launch;
    PinList list = arrays_of(l, group);
    if (l->shared[group]) {
        Ref *arrays = arena_array(l->arena, Ref, list.count);
        for (uint32_t i = 0; i < list.count; i++)
            arrays[i] = l->copied[list.arrays[i]] ? NULL_REF : list.arrays[i];
        list.arrays = arrays;
    }
    vec_each (arg, &l->graph->args)
        if (arg->kind == ARG_DATA && arg->subject == group)
            list.slot = (uint32_t)arg->node->value;
    vec_push(l->arena, &launch->pins, list);
}

static int64_t slice_address(const Buffer *buffer, const Slice *slice) {
    return (int64_t)buffer->base + slice->offset - ((int64_t)slice->start << slice->shift);
}

static int64_t single_address(const Draft *l, uint32_t group) {
    const Layout *layout = l->layout;
    const RefVec *members = &layout->binding->groups.items[group].members;
    if (!members->count || !l->copied[members->items[0]])
        return 0;
    vec_each (cached, &layout->cached_arrays)
        if (cached->array == members->items[0])
            return cached->address;
    for (uint32_t i = 0; i < l->graph->regions.count; i++) {
        const Buffer *buffer = layout_buffer(layout, i, BUFFER_TRANSIENT);
        if (buffer && (l->shared[group] || i == layout->shape->groups.items[group].region))
            vec_each (slice, &buffer->slices)
                if (slice->array == members->items[0])
                    return slice_address(buffer, slice);
    }
    return 0;
}

static int64_t argument(const Draft *l, const Arg *arg, int64_t bound) {
    const Layout *layout = l->layout;
    const Buffer *buffer = arg->kind == ARG_BASE || arg->kind == ARG_DIRTY_BIAS ? layout->buffers[arg->subject] : NULL;
    int64_t base = (int64_t)(buffer ? buffer->base : layout->memory.address);
    switch (arg->kind) {
    case ARG_BASE:
        return buffer ? base + buffer->start - ((int64_t)buffer->first << buffer->shift)
                      : base + l->tables[arg->subject];
    case ARG_DIRTY_BIAS:
        return buffer && buffer->mask ? base + buffer->mask - ((base + buffer->start) >> buffer->shift) : 0;
    case ARG_DATA: return single_address(l, arg->subject);
    case ARG_OBJECT_LIMIT: return layout->object_limit;
    case ARG_POOL: return base + layout->pool;
    case ARG_POOL_SIZE: return layout->pool_size;
    default: return bound;
    }
}

static void lay_out(const Draft *l) {
    Layout *layout = l->layout;
    layout_allocator(layout);
    for (uint32_t i = 0; i < l->graph->regions.count; i++)
        if (layout_region(layout, i)->kind == REGION_ARRAYS && layout_uses(layout, i) && !layout->buffers[i])
            lay_out_arrays(l, i);
    layout_columns(layout);
    for (uint32_t i = 0; i < l->graph->regions.count; i++) {
        const Region *region = layout_region(layout, i);
        Buffer *buffer = layout_buffer(layout, i, BUFFER_TRANSIENT);
        if (buffer && region->written_shared && !region->dense && !region->synchronizes)
            buffer->mask = layout_reserve(layout, buffer->size >> buffer->shift);
    }
    for (uint32_t i = 0; i < l->graph->regions.count; i++) {
        const Region *region = layout_region(layout, i);
        if (region->kind == REGION_RUNTIME && region->fixed)
            l->tables[i] = layout_reserve(layout, (int64_t)region->fixed << cell_shift(region->cell));
    }
    layout->pool = layout_reserve(layout, layout->pool_limit);
}

static void list_counters(const Draft *l, const Arg *arg) {
    const Layout *layout = l->layout;
    uint32_t index = arg->kind == ARG_DATA ? layout->shape->groups.items[arg->subject].region : arg->subject;
    const Region *region = layout_region(layout, index);
    const Buffer *buffer = layout->buffers[index];
    if (!buffer || !region->synchronizes || !region->only_added_to || buffer->size > LARGEST_PRIVATE_COUNTERS)
        return;
    graph_each (node, l->graph)
        if (node_has(node, WRITES) && node->value == index && node->inputs[0] != arg->node)
            return;
    if (buffer->size == buffer->filled)
        vec_push(l->arena, &layout->launch->counters,
                 (Counters){(uint32_t)arg->node->value, region->cell, buffer->base + (uint64_t)buffer->start,
                            (size_t)buffer->size});
}

typedef struct {
    const Buffer *buffer;
    int64_t *addresses;
} Addressing;

static void fill_addresses(void *context, uint32_t from, uint32_t end) {
    const Addressing *a = context;
    for (const Slice *slices = a->buffer->slices.items, *slice = slices + from; slice < slices + end; slice++)
        a->addresses[slice->array] = slice_address(a->buffer, slice);
}

/* Once the block has an address, so do its buffers and their arrays. */
static void assign_addresses(const Draft *l) {
    Layout *layout = l->layout;
    uint32_t data = layout->shape->data_region;
    const Buffer *column =
        layout_uses(layout, data) && layout_region(layout, data)->read ? layout->buffers[data] : NULL;
    for (uint32_t i = 0; i < l->graph->regions.count; i++) {
        Buffer *buffer = layout_buffer(layout, i, BUFFER_TRANSIENT);
        if (buffer)
            buffer->base = layout->memory.address;
        if (buffer && column)
            heap_loop(layout->launch->heap, buffer->slices.count, fill_addresses, &(Addressing){buffer, column->table});
    }
    const TrackedWalk *walk = layout->walk;
    for (Ref array = walk ? walk->first : 0; walk && column && !column->tracked && array < walk->end; array++)
        if (walk_address(walk, array))
            ((int64_t *)column->table)[array] = walk_address(walk, array);
    vec_each (cached, &layout->cached_arrays) {
        l->copied[cached->array] = true;
        if (column)
            ((int64_t *)column->table)[cached->array] = cached->address;
    }
    layout->launch->addresses = column ? (int64_t *)(column->base + (uint64_t)column->start) : NULL;
}

/* Whether running the launch a second time might store to other elements than the first time did. */
static bool is_unrepeatable(const Graph *graph) {
    vec_each (region, &graph->regions)
        if (region->synchronizes && is_used(region) && !region->only_added_to)
            return true;
    return graph_has_arg(graph, ARG_SEED);
}

/* An array that is only written needs no undo log, since a second run overwrites what the first brought home. */
static void plan_downloads(const Draft *l) {
    Layout *layout = l->layout;
    for (uint32_t i = 0; i < l->graph->regions.count; i++) {
        const Region *region = layout_region(layout, i);
        Buffer *buffer = layout_buffer(layout, i, BUFFER_TRANSIENT);
        if (!buffer || buffer->table || !buffer->slices.count || !region->written_shared)
            continue;
        const Slice *only = buffer->slices.count == 1 ? buffer->slices.items : NULL;
        buffer_note_write(buffer, buffer_offsets(buffer, only, layout->launch->ranges->footprints[i].written),
                          region->dense);
        if (device_may_fail_to_move(layout->device) && (region->read || is_unrepeatable(l->graph)))
            buffer_guard(buffer, l->arena);
    }
}

void layout_build(Layout *layout) {
    Launch *launch = layout->launch;
    Draft l = {.layout = layout, .arena = launch->arena, .graph = launch->graph};
    layout->object_count = (Ref)launch->heap->count;
    layout->size = TRANSFER_ALIGNMENT; /* so that no offset is 0 */
    layout->buffers = arena_array(l.arena, Buffer *, l.graph->regions.count);
    layout->shares_arrays = arena_array(l.arena, bool, l.graph->regions.count);
    layout->results = (Results){arena_array(l.arena, void *, l.graph->regions.count),
                                arena_array(l.arena, uint8_t *, l.graph->regions.count)};
    l.tables = arena_array(l.arena, int64_t, l.graph->regions.count);
    l.copied = arena_array(l.arena, bool, layout->object_count);
    l.shared = arena_array(l.arena, bool, layout->shape->groups.count);
    layout->is_tracked = arena_array(l.arena, bool, layout->shape->groups.count);
    vec_each (pair, &layout->binding->sharing)
        l.shared[pair->first] = l.shared[pair->second] = true;
    vec_each (region, &l.graph->regions) {
        bool stores_references = region->cell == CELL_REF && region->written_shared;
        l.moves_references |= stores_references && region->read;
        layout->may_be_discarded |= stores_references && !l.graph->moves_only_old_references;
        layout->may_be_discarded |= region->synchronizes && is_used(region) && !region->only_added_to;
    }
    layout->may_be_discarded |= l.graph->faults_late;
    layout_hold_native(layout);
    bool uses_cache = layout->cache && layout_opens_cache(layout);
    if (layout->walk)
        use_tracked_walk(&l);
    if (!uses_cache)
        choose_pinned(&l);
    if (tracking_is_on(launch->heap))
        use_tracked_buffers(&l);
    if (uses_cache)
        layout_find_uses(layout);
    lay_out(&l);
    heap_check(launch->heap, l.arena);
    layout->memory = device_acquire(layout->device, l.arena, (size_t)layout->size);
    assign_addresses(&l);
    layout_temporaries(layout);
    layout_copy_tracked_columns(layout);
    plan_downloads(&l);
    for (uint32_t group = 0; group < layout->shape->groups.count; group++) {
        uint32_t region = layout->shape->groups.items[group].region;
        if (region != NO_INDEX && layout_buffer(layout, region, BUFFER_IN_PLACE) &&
            layout_needs_arrays(layout, group, region))
            list_pins(&l, group);
    }
    vec_each (arg, &l.graph->args) {
        launch->args[arg->node->value] = argument(&l, arg, launch->args[arg->node->value]);
        if (arg->kind == ARG_DATA || arg->kind == ARG_BASE)
            list_counters(&l, arg);
    }
}

void layout_release(Layout *layout) {
    vec_each (buffer, &layout->own_buffers)
        buffer_unguard(*buffer);
    vec_each (tracked, &layout->tracked_buffers)
        tracked_release(*tracked, false);
    walk_release(layout->walk);
    device_release(layout->device, layout->memory);
}
