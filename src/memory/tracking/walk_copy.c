/* A tracked walk's memory on its device: the arrays that the kernel only reads, and then a column for each field and
 * header that it reads. */
#include "memory/layout.h"
#include "memory/transfer.h"

static const Region *region_at(const TrackedWalk *walk, uint32_t index) {
    return index == NO_INDEX ? NULL : &walk->plan->graph->regions.items[index];
}

static bool is_read(const TrackedWalk *walk, uint32_t region) {
    return region != NO_INDEX && region_at(walk, region)->read;
}

typedef struct {
    TrackedWalk *walk;
    const Tracker *tracker;
    Arena arena; /* for what is needed only until the upload ends */
    SpanVec spans;
    int64_t size;
    bool has_memory;
} Upload;

static void place_group(Upload *u, uint32_t index) {
    TrackedWalk *walk = u->walk;
    const Binding *b = &walk->binding;
    Cell cell = b->shape->groups.items[index].cell;
    RefVec arrays = {0};
    vec_each (array, &b->groups.items[index].members)
        if (!walk->offsets[*array - walk->first])
            vec_push(&u->arena, &arrays, *array);
    SliceVec slices = {0};
    int64_t start = u->size = (int64_t)align_up((uint64_t)u->size, TRANSFER_ALIGNMENT);
    place_arrays(&u->arena, b, arrays.items, arrays.count, range_of_type(TYPE_I32), cell_shift(cell), &slices,
                 &u->size);
    char *table = cell == CELL_REF ? arena_alloc(&u->arena, (size_t)(u->size - start)) : NULL;
    vec_each (slice, &slices) {
        walk->offsets[slice->array - walk->first] = slice->offset;
        if (table)
            copy_elements(b, slice, table + (slice->offset - start));
    }
    if (table)
        vec_push(&u->arena, &u->spans, (Span){start, u->size, .host = table});
    else if (slices.count)
        vec_push(&u->arena, &u->spans, (Span){start, u->size, .slices = slices.items, .slice_count = slices.count});
}

/* Gives the host's table, indexed by object. */
static void *place_column(Upload *u, uint32_t region, Range objects) {
    unsigned shift = cell_shift(region_at(u->walk, region)->cell);
    int64_t start = (int64_t)align_up((uint64_t)u->size, TRANSFER_ALIGNMENT);
    u->size = start + ((objects.high + 1 - objects.low) << shift);
    u->walk->columns[region] = (WalkColumn){objects, start};
    void *table = arena_alloc(&u->arena, (size_t)(u->size - start));
    vec_push(&u->arena, &u->spans, (Span){start, u->size, .host = table});
    return (void *)((uintptr_t)table - ((size_t)objects.low << shift));
}

static void upload_all(void *context) {
    Upload *u = context;
    TrackedWalk *walk = u->walk;
    const Tracker *t = u->tracker;
    const Binding *b = &walk->binding;
    const Shape *shape = b->shape;
    for (uint32_t i = 0; i < shape->groups.count; i++)
        if (walk->copies_group[i])
            place_group(u, i);
    for (uint32_t i = 0; i < shape->fields.count; i++) {
        Range objects = field_holders(b, i, walk->has_group, true);
        if (is_read(walk, shape->fields.items[i].region) && !range_is_empty(objects))
            fill_field(b, i, walk->has_group, true, objects, place_column(u, shape->fields.items[i].region, objects));
    }
    Range all = {walk->first, walk->end - 1};
    if (is_read(walk, shape->class_region))
        fill_header(b, &b->headers.items->class_id, all, place_column(u, shape->class_region, all));
    if (is_read(walk, shape->length_region))
        fill_header(b, &b->headers.items->length, all, place_column(u, shape->length_region, all));
    int64_t *addresses = is_read(walk, shape->data_region) ? place_column(u, shape->data_region, all) : NULL;
    walk->tracked.memory = tracked_allocate(t->device, (size_t)u->size + TRANSFER_ALIGNMENT);
    if (!walk->tracked.memory.size)
        return;
    for (Ref array = walk->first; addresses && array < walk->end; array++)
        addresses[array] = walk_address(walk, array);
    t->costs->bytes_up +=
        device_transfer(t->device, &u->arena, b->heap, walk->tracked.memory.address, &u->spans, true, t->threads);
    u->has_memory = !b->heap->failed;
}

bool walk_upload(TrackedWalk *walk, const Tracker *t) {
    walk->offsets = arena_array(&walk->arena, int64_t, walk->end - walk->first);
    walk->columns = arena_array(&walk->arena, WalkColumn, walk->plan->graph->regions.count);
    Upload upload = {walk, t, .size = TRANSFER_ALIGNMENT}; /* so that no offset is 0 */
    bool works = arena_try(&upload.arena, upload_all, &upload) && upload.has_memory;
    arena_release(&upload.arena);
    return works;
}

static void add_fields(const TrackedWalk *walk, Arena *arena, Range objects, SpanVec *spans) {
    const Binding *b = &walk->binding;
    int32_t class_id = b->headers.items[objects.low].class_id;
    for (uint32_t i = 0; i < b->shape->fields.count; i++) {
        const ShapeField *field = &b->shape->fields.items[i];
        bool has_field = false;
        for (uint32_t group = 0; group < b->shape->groups.count; group++)
            has_field |= walk->has_group[group] && b->shape->groups.items[group].class_id == class_id &&
                         has_column(&b->shape->groups.items[group], i);
        if (!has_field || field->cell == CELL_REF || !is_read(walk, field->region) ||
            !walk->columns[field->region].start)
            continue;
        const WalkColumn *column = &walk->columns[field->region];
        Range part = range_intersection(objects, column->objects);
        if (range_is_empty(part))
            continue;
        unsigned shift = cell_shift(field->cell);
        uint32_t count = (uint32_t)(part.high + 1 - part.low);
        Ref *holders = arena_array(arena, Ref, count);
        for (uint32_t k = 0; k < count; k++)
            holders[k] = (Ref)part.low + (Ref)k;
        void *values = arena_alloc(arena, (size_t)count << shift);
        b->heap->gather(b->heap, holders, count, field->offset, shift,
                        (void *)((uintptr_t)values - ((size_t)part.low << shift)));
        int64_t start = column->start + ((part.low - column->objects.low) << shift);
        vec_push(arena, spans, (Span){start, start + ((int64_t)count << shift), .host = values});
    }
}

/* Arrays that were placed one after another go in one span, which may then overwrite only the padding between them. */
static void add_elements(const TrackedWalk *walk, Arena *arena, const WalkChange *change, SpanVec *spans) {
    unsigned shift = (unsigned)__builtin_ctz(walk->sizes[walk_group_of(walk, (Ref)change->objects.low)]);
    Slice *slice = arena_array(arena, Slice, change->objects.high + 1 - change->objects.low);
    Span *span = NULL;
    for (Ref array = (Ref)change->objects.low; array <= change->objects.high; array++) {
        int64_t offset = walk->offsets[array - walk->first];
        int32_t length = walk->binding.headers.items[array].length;
        if (!offset || binding_elements(&walk->binding, array)) /* references are checked, not copied again */
            continue;
        *slice = (Slice){offset, array, 0, length, (int32_t)shift};
        int64_t start = offset + (change->elements.low << shift);
        if (!span || start != (int64_t)align_up((uint64_t)span->end, SLICE_ALIGNMENT)) {
            vec_push(arena, spans, (Span){start, .slices = slice});
            span = &spans->items[spans->count - 1];
        }
        span->end = offset + (MIN(change->elements.high + 1, length) << shift);
        span->slice_count++;
        slice++;
    }
}

void walk_upload_changes(const TrackedWalk *walk, const Tracker *t, const WalkChanges *changes) {
    Arena *arena = t->binding->arena;
    SpanVec spans = {0};
    vec_each (change, changes) {
        if (walk->binding.headers.items[change->objects.low].length < 0)
            add_fields(walk, arena, change->objects, &spans);
        else
            add_elements(walk, arena, change, &spans);
    }
    t->costs->bytes_up +=
        device_transfer(t->device, arena, t->binding->heap, walk->tracked.memory.address, &spans, true, t->threads);
    binding_check_heap(t->binding);
}
