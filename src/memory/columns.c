/* A kernel reads a field, or an object's class, length or address, from a column that is indexed by the object's
 * number. The host fills the part for its own objects. Objects that the kernel makes take the numbers after those. */
#include "memory/layout.h"

/* Gives the host's table, indexed by object. It has no room for a tracked walk's objects, unless it `is_whole`. */
static void *lay_out_column(Layout *layout, uint32_t region, Range objects, bool has_new, bool is_whole) {
    Buffer *buffer = layout_add_buffer(layout, region);
    const TrackedWalk *walk = is_whole ? NULL : layout->walk;
    if (walk && !has_new && walk->columns[region].start && objects.low >= walk->first) {
        *buffer = (Buffer){BUFFER_TRACKED, .shift = buffer->shift, walk->tracked.memory.address,
                           walk->columns[region].start, .first = (Ref)walk->columns[region].objects.low};
        return NULL;
    }
    objects = range_is_empty(objects) ? (Range){layout->object_count, layout->object_count - 1} : objects;
    buffer->first = (Ref)objects.low;
    buffer->filled = (objects.high + 1 - objects.low) << buffer->shift;
    buffer->tracked = walk ? MIN(MAX(objects.high + 1 - walk->first, 0) << buffer->shift, buffer->filled) : 0;
    buffer->size = has_new ? (layout->number_limit - objects.low) << buffer->shift : buffer->filled;
    buffer->start = layout_reserve(layout, buffer->size);
    buffer->table = arena_alloc(layout->launch->arena, (size_t)(buffer->filled - buffer->tracked));
    return (void *)((uintptr_t)buffer->table - ((size_t)objects.low << buffer->shift));
}

void layout_copy_tracked_columns(const Layout *layout) {
    for (uint32_t i = 0; layout->walk && i < layout_region_count(layout); i++) {
        const Buffer *buffer = layout_buffer(layout, i, BUFFER_TRANSIENT);
        const WalkColumn *column = &layout->walk->columns[i];
        if (!buffer || !buffer->tracked || !column->start)
            continue;
        int64_t start = buffer->start + ((column->objects.low - buffer->first) << buffer->shift);
        int64_t size = (column->objects.high + 1 - column->objects.low) << buffer->shift;
        Status status;
        if (!layout->device->backend->copy(layout->device, buffer->base + (uint64_t)start,
                                           layout->walk->tracked.memory.address + (uint64_t)column->start, (size_t)size,
                                           &status))
            bail_with(layout->launch->arena, &status);
    }
}

bool has_column(const Group *group, uint32_t field) {
    vec_each (column, &group->columns)
        if (*column == field)
            return true;
    return false;
}

static bool holds_field(const Binding *binding, uint32_t group, uint32_t field, const bool *is_tracked, bool tracked) {
    return has_column(&binding->shape->groups.items[group], field) && binding->groups.items[group].members.count &&
           (is_tracked && is_tracked[group]) == tracked;
}

Range field_holders(const Binding *binding, uint32_t field, const bool *is_tracked, bool tracked) {
    Range objects = EMPTY_RANGE;
    for (uint32_t group = 0; group < binding->shape->groups.count; group++) {
        const BoundGroup *bound = &binding->groups.items[group];
        if (holds_field(binding, group, field, is_tracked, tracked))
            objects = range_union(objects, (Range){bound->lowest, bound->highest});
    }
    return objects;
}

/* A column that the host fills, indexed by object. */
typedef struct {
    void *column;
    Ref first;
    const void *source;
} Filling;

static void fill_references(void *context, uint32_t from, uint32_t end) {
    const Filling *f = context;
    Ref *column = (Ref *)((uintptr_t)f->column + (size_t)f->first * sizeof(Ref));
    const Ref *targets = (const Ref *)f->source + f->first;
    for (uint32_t i = from; i < end; i++)
        column[i] = MAX(targets[i] - 1, NULL_REF);
}

void fill_field(const Binding *binding, uint32_t index, const bool *is_tracked, bool tracked, Range objects,
                void *column) {
    Heap *heap = binding->heap;
    const ShapeField *field = &binding->shape->fields.items[index];
    const RefVec *targets = &binding->targets.items[index];
    Range followed = range_intersection(objects, (Range){0, (int64_t)targets->count - 1});
    if (field->cell == CELL_REF && !range_is_empty(followed))
        heap_loop(heap, (uint32_t)(followed.high - followed.low + 1), fill_references,
                  &(Filling){column, (Ref)followed.low, targets->items});
    for (uint32_t group = 0; field->cell != CELL_REF && group < binding->shape->groups.count; group++) {
        const RefVec *members = &binding->groups.items[group].members;
        if (holds_field(binding, group, index, is_tracked, tracked))
            heap->gather(heap, members->items, members->count, field->offset, cell_shift(field->cell), column);
    }
}

static void fill_from_headers(void *context, uint32_t from, uint32_t end) {
    const Filling *f = context;
    int32_t *column = (int32_t *)((uintptr_t)f->column + (size_t)f->first * sizeof(int32_t));
    for (size_t i = from; i < end; i++)
        column[i] = ((const int32_t *)f->source)[((size_t)f->first + i) * (sizeof(ObjectHeader) / sizeof(int32_t))];
}

void fill_header(const Binding *binding, const int32_t *source, Range objects, void *column) {
    heap_loop(binding->heap, (uint32_t)(objects.high + 1 - objects.low), fill_from_headers,
              &(Filling){column, (Ref)objects.low, source});
}

static void lay_out_field(Layout *layout, uint32_t index) {
    const Shape *shape = layout->shape;
    const ShapeField *field = &shape->fields.items[index];
    const Region *region = layout_region(layout, field->region);
    const bool *is_tracked = layout->walk ? layout->walk->has_group : NULL;
    Range own = field_holders(layout->binding, index, is_tracked, false);
    Range objects = range_union(own, field_holders(layout->binding, index, is_tracked, true));
    bool has_new = false;
    vec_each (group, &shape->groups)
        has_new |= group->place == NO_INDEX && has_column(group, index);
    void *column = lay_out_column(layout, field->region, objects, has_new, false);
    if (region->read && !(region->synchronizes && region->only_added_to))
        fill_field(layout->binding, index, is_tracked, false, own, column);
}

/* `source` is null for the addresses, which are not known yet. */
static void lay_out_header(Layout *layout, uint32_t index, const int32_t *source, bool is_whole) {
    if (!layout_uses(layout, index))
        return;
    const Region *region = layout_region(layout, index);
    void *column = lay_out_column(layout, index, region->read ? (Range){0, layout->object_count - 1} : EMPTY_RANGE,
                                  region->written, is_whole);
    Ref own_count = layout->walk ? layout->walk->first : layout->object_count;
    if (region->read && source)
        fill_header(layout->binding, source, (Range){0, own_count - 1}, column);
}

/* Whether some of a tracked walk's arrays are copied for this launch alone, and so have new addresses. */
static bool copies_tracked_arrays(const Layout *layout) {
    for (uint32_t i = 0; layout->walk && i < layout->shape->groups.count; i++) {
        uint32_t region = layout->shape->groups.items[i].region;
        if (layout->walk->has_group[i] && !layout->walk->copies_group[i] && layout_uses(layout, region) &&
            layout_buffer(layout, region, BUFFER_TRANSIENT))
            return true;
    }
    return false;
}

void layout_columns(Layout *layout) {
    const Shape *shape = layout->shape;
    for (uint32_t i = 0; i < shape->fields.count; i++)
        if (layout_uses(layout, shape->fields.items[i].region))
            lay_out_field(layout, i);
    const ObjectHeader *headers = layout->binding->headers.items;
    lay_out_header(layout, shape->class_region, &headers->class_id, false);
    lay_out_header(layout, shape->length_region, &headers->length, false);
    lay_out_header(layout, shape->data_region, NULL, copies_tracked_arrays(layout));
}

static void lay_out_shared_allocator(Layout *layout, bool makes_arrays) {
    double items = layout->launch->count + 256.0;
    layout->object_limit += (Ref)MIN(items * layout->needs.objects_per_item, MAX_NEW_OBJECTS);
    if (makes_arrays)
        layout->pool_size = (int64_t)MIN(items * layout->needs.bytes_per_item, MAX_NEW_BYTES) & ~7;
    int64_t *counters =
        lay_out_column(layout, layout->shape->allocator_region, (Range){0, ALLOCATOR_COUNTERS - 1}, false, true);
    counters[ALLOCATED_OBJECTS] = layout->object_count;
}

void layout_allocator(Layout *layout) {
    /* A few fields' worth. Where arrays take more, both limits grow together. */
    enum { BYTES_FOR_A_TEMPORARY = 32 };
    const Shape *shape = layout->shape;
    Launch *launch = layout->launch;
    bool makes_arrays = layout_uses(layout, shape->data_region) && layout_region(layout, shape->data_region)->written;
    layout->object_limit = layout->object_count;
    if (layout_uses(layout, shape->allocator_region))
        lay_out_shared_allocator(layout, makes_arrays);
    Temporaries *t = &launch->temporaries;
    if (layout_uses(layout, shape->temporary_region))
        *t = (Temporaries){.region = shape->temporary_region,
                           .rooms = MIN(MIN(launch->threads, launch->count),
                                        (uint32_t)MAX(MAX_NEW_OBJECTS / layout->needs.temporaries, 1)),
                           .first = {layout->object_limit, layout->pool_size},
                           .each = {layout->needs.temporaries,
                                    makes_arrays ? (int64_t)layout->needs.temporaries * BYTES_FOR_A_TEMPORARY : 0}};
    layout->number_limit = layout->object_limit + (Ref)(t->rooms * t->each[ALLOCATED_OBJECTS]);
    layout->pool_limit = layout->pool_size + t->rooms * t->each[ALLOCATED_BYTES];
}

void layout_temporaries(Layout *layout) {
    Launch *launch = layout->launch;
    if (!launch->temporaries.rooms)
        return;
    vec_push(launch->arena, &launch->temporaries.tables,
             (Table){layout->memory.address + (uint64_t)layout->pool, 0, ALLOCATED_BYTES});
    for (uint32_t i = 0; i < layout_region_count(layout); i++) {
        const Buffer *buffer = layout->buffers[i];
        if (layout_region(layout, i)->kind == REGION_COLUMN && buffer && buffer->size > buffer->filled)
            vec_push(launch->arena, &launch->temporaries.tables,
                     (Table){buffer->base + (uint64_t)(buffer->start - ((int64_t)buffer->first << buffer->shift)),
                             buffer->shift, ALLOCATED_OBJECTS});
    }
}
