/* Objects that a launch made become Java objects if the heap is about to refer to them. The rest were garbage. */
#include "memory/layout.h"

/* An object's header and padding. */
enum { OBJECT_OVERHEAD = 16 };

typedef struct {
    Layout *layout;
    Arena *arena;
    Ref first;
    uint32_t count;
    void **columns; /* by region: the part that belongs to new objects */
    uint8_t *pool;
    int64_t pool_used;
    const Group **groups; /* by new object; null unless it is reachable */
    RefVec reached;
    bool has_lambda;
} NewObjects;

static void read_back(NewObjects *f) {
    Layout *layout = f->layout;
    int64_t counters[ALLOCATOR_COUNTERS], start = layout->buffers[layout->shape->allocator_region]->start;
    layout_download(layout, &(SpanVec){&(Span){start, start + (int64_t)sizeof counters, .host = counters}, 1, 1});
    f->count = (uint32_t)(MIN(counters[ALLOCATED_OBJECTS], layout->object_limit) - f->first);
    f->pool_used = MIN(counters[ALLOCATED_BYTES], layout->pool_size);
    f->pool = arena_alloc(f->arena, (size_t)f->pool_used);
    f->groups = arena_array(f->arena, const Group *, f->count);
    f->columns = arena_array(f->arena, void *, layout->launch->graph->regions.count);
    SpanVec spans = {0};
    vec_push(f->arena, &spans, (Span){layout->pool, layout->pool + f->pool_used, .host = f->pool});
    for (uint32_t i = 0; i < layout->launch->graph->regions.count; i++) {
        const Region *region = layout_region(layout, i);
        const Buffer *buffer = layout->buffers[i];
        if ((region->kind != REGION_COLUMN && region->kind != REGION_HEADER) || !region->written || !buffer ||
            buffer->size == buffer->filled)
            continue;
        unsigned shift = cell_shift(region->cell);
        start = buffer->start + ((int64_t)(f->first - buffer->first) << shift);
        f->columns[i] = arena_alloc(f->arena, (size_t)f->count << shift);
        vec_push(f->arena, &spans, (Span){start, start + ((int64_t)f->count << shift), .host = f->columns[i]});
    }
    layout_download(layout, &spans);
}

static void reach(NewObjects *f, Ref object) {
    if (object < f->first || f->groups[object - f->first])
        return;
    int32_t class_id = ((const int32_t *)f->columns[f->layout->shape->class_region])[object - f->first];
    vec_each (group, &f->layout->shape->groups)
        if (group->place == NO_INDEX && group->class_id == class_id)
            f->groups[object - f->first] = group;
    f->has_lambda |= class_id < 0;
    vec_push(f->arena, &f->reached, object);
}

static Slice slice_of(const NewObjects *f, Ref array) {
    const Shape *shape = f->layout->shape;
    int64_t address = ((const int64_t *)f->columns[shape->data_region])[array - f->first];
    int32_t length = ((const int32_t *)f->columns[shape->length_region])[array - f->first];
    return (Slice){address - (int64_t)f->layout->memory.address - f->layout->pool, array, 0, length,
                   (int32_t)cell_shift(f->groups[array - f->first]->cell)};
}

static void reach_from(NewObjects *f, Ref object) {
    const Group *group = f->groups[object - f->first];
    vec_each (column, &group->columns) {
        const ShapeField *field = &f->layout->shape->fields.items[*column];
        if (field->cell == CELL_REF && f->columns[field->region])
            reach(f, ((const Ref *)f->columns[field->region])[object - f->first]);
    }
    if (group->is_array && group->cell == CELL_REF) {
        Slice slice = slice_of(f, object);
        for (int32_t i = 0; i < slice.count; i++)
            reach(f, ((const Ref *)(const void *)(f->pool + slice.offset))[i]);
    }
}

static void fill_fields(const NewObjects *f, bool references) {
    Heap *heap = f->layout->launch->heap;
    uint8_t *members = arena_alloc(f->arena, f->count);
    vec_each (group, &f->layout->shape->groups) {
        if (group->place != NO_INDEX || !group->columns.count)
            continue;
        for (uint32_t i = 0; i < f->count; i++)
            members[i] = f->groups[i] == group;
        vec_each (column, &group->columns) {
            const ShapeField *field = &f->layout->shape->fields.items[*column];
            if ((field->cell == CELL_REF) == references && f->columns[field->region])
                heap->scatter(heap, f->first, f->first + (Ref)f->count, field->offset, field->cell,
                              f->columns[field->region], members);
        }
    }
}

static void create(const NewObjects *f) {
    Heap *heap = f->layout->launch->heap;
    ObjectHeader *headers = arena_array(f->arena, ObjectHeader, f->reached.count);
    SliceVec primitive_arrays = {0}, reference_arrays = {0};
    int64_t bytes = 0;
    for (uint32_t i = 0; i < f->reached.count; i++) {
        const Group *group = f->groups[f->reached.items[i] - f->first];
        headers[i] = (ObjectHeader){group->class_id, -1};
        bytes += OBJECT_OVERHEAD + group->columns.count * (int64_t)sizeof(int64_t);
        if (group->is_array) {
            Slice slice = slice_of(f, f->reached.items[i]);
            headers[i].length = slice.count;
            bytes += (int64_t)slice.count << slice.shift;
            vec_push(f->arena, group->cell == CELL_REF ? &reference_arrays : &primitive_arrays, slice);
        }
    }
    if (!budget_allows_objects((size_t)bytes))
        bail(f->arena, STATUS_NO_MEMORY, "the Java heap has no room to grow within the cgroup's limit");
    if (!heap->has_room(heap, bytes))
        bail(f->arena, STATUS_NO_MEMORY, "the Java heap has no room for the objects that it makes");
    heap->create(heap, f->reached.items, headers, f->reached.count);
    fill_fields(f, false);
    heap->copy_in(heap, primitive_arrays.items, primitive_arrays.count, &(Window){0, f->pool_used, f->pool, NULL});
    if (f->layout->shape->interns_boxes)
        heap->intern_boxes(heap, f->reached.items, f->reached.count);
    fill_fields(f, true);
    vec_each (slice, &reference_arrays)
        heap->scatter_elements(heap, slice->array, 0, slice->count,
                               (const Ref *)(const void *)(f->pool + slice->offset), NULL);
    heap_check(heap, f->arena);
}

const char *create_new_objects(Layout *layout, const Results *results) {
    NewObjects f = {.layout = layout, .arena = layout->launch->arena, .first = layout->object_count};
    for (uint32_t i = 0; i < layout->launch->graph->regions.count && layout->object_limit > f.first; i++) {
        if (!results->values[i] || layout_region(layout, i)->cell != CELL_REF)
            continue;
        if (!f.columns)
            read_back(&f);
        for (size_t k = 0; k < (size_t)layout->buffers[i]->filled / sizeof(Ref); k++)
            if (results->masks[i][k])
                reach(&f, ((const Ref *)results->values[i])[k]);
    }
    for (uint32_t i = 0; i < f.reached.count; i++)
        reach_from(&f, f.reached.items[i]);
    if (f.has_lambda)
        return "a lambda that it makes outlives the stream";
    if (f.reached.count)
        create(&f);
    return NULL;
}
