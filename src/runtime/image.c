#include "runtime/image.h"

#include "memory/transfer.h"

#include "runtime/resident.h"

/* Pinning an array costs about as much as copying this much of it. */
enum { SMALLEST_PINNED_ROW = 512, FEW_ARRAYS = 16, LARGEST_PRIVATE_COUNTERS = 1 << 20 };

/* In the operations of Ranges.work: an item that takes longer would hold up the collector. */
static const double longest_pinned_item = 2e7;

typedef struct {
    Image *image;
    Arena *arena;
    const Graph *graph;
    bool *copied; /* by object */
    bool *shared; /* by group: one of its arrays is in another group too */
    bool moves_references;
} Layout;

static int64_t reserve(Image *image, int64_t size, uint64_t alignment) {
    int64_t start = (int64_t)align_up((uint64_t)image->size, alignment);
    image->size = start + size;
    return start;
}

/* The arrays of a group. Rows that are found only in one array are listed as it lists them. */
static PinList arrays_of(const Layout *l, uint32_t group) {
    const Image *image = l->image;
    const Shape *shape = image->shape;
    const RefVec *members = &image->binding->groups.items[group].members;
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
    const BoundGroup *holder = &image->binding->groups.items[source->group];
    return (PinList){binding_elements(image->binding, holder->members.items[0]), (uint32_t)holder->min_length,
                     shape->groups.items[source->group].region, NO_INDEX};
}

static bool worth_pinning(const Layout *l, uint32_t index, const Ranges *first_item, int64_t *pin_count) {
    const Image *image = l->image;
    const Region *region = image_region(image, index);
    if (region->cell == CELL_REF || region->synchronizes || (region->written_shared && image->may_be_discarded))
        return false;
    int64_t count = 0;
    for (uint32_t group = 0; group < image->shape->groups.count; group++) {
        if (!is_host_array_group(image, group, index))
            continue;
        const BoundGroup *bound = &image->binding->groups.items[group];
        PinList list = arrays_of(l, group);
        Range used = pin_list_reach(&list, first_item);
        int64_t typical_bytes = ((int64_t)bound->min_length + bound->max_length) << cell_shift(region->cell) >> 1;
        if (bound->members.count > FEW_ARRAYS && typical_bytes < SMALLEST_PINNED_ROW)
            return false;
        count += range_is_empty(used) ? 0 : used.high - used.low + 1;
    }
    if (*pin_count + count > MAX_PINNED_ARRAYS / 2)
        return false;
    *pin_count += count;
    return true;
}

static void choose_pinned(const Layout *l) {
    Image *image = l->image;
    Launch *launch = image->launch;
    if (!image->device->machine.runs_in_place || image->guests.count || image->needs.runs_long ||
        launch->ranges->unbounded || launch->ranges->work > longest_pinned_item || !launch->heap->can_pin(launch->heap))
        return;
    const Ranges *first_item = launch->ranges;
    if (image->object_count > MAX_PINNED_ARRAYS / 2) {
        Ranges *ranges = ranges_new(l->arena, l->graph);
        ranges_analyze(ranges, launch->args, (Range){launch->first, launch->first});
        first_item = ranges;
    }
    int64_t pin_count = 0;
    for (uint32_t i = 0; i < l->graph->regions.count; i++)
        if (image_region(image, i)->kind == REGION_ARRAYS && is_used(image_region(image, i)))
            image->segments[i].pinned = worth_pinning(l, i, first_item, &pin_count);
}

/* Those of a group's arrays that the launch can reach, and that have no copy yet. */
static RefVec arrays_to_copy(const Layout *l, uint32_t group) {
    RefVec members = l->image->binding->groups.items[group].members, chosen = {0};
    PinList list = arrays_of(l, group);
    Range indices = pin_list_reach(&list, l->image->launch->ranges);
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

static void lay_out_arrays(const Layout *l, uint32_t index) {
    Image *image = l->image;
    const Region *region = image_region(image, index);
    Segment *segment = &image->segments[index];
    Footprint footprint = image->launch->ranges->footprints[index];
    segment->start = reserve(image, 0, TRANSFER_ALIGNMENT);
    for (uint32_t group = 0; group < image->shape->groups.count; group++) {
        if (!is_host_array_group(image, group, index))
            continue;
        /* Another region may read other parts of the same copy. */
        Range used = l->shared[group] && !region->written_shared ? range_of_type(TYPE_I32)
                                                                 : range_union(footprint.read, footprint.written);
        segment->is_shared |= l->shared[group];
        RefVec arrays = arrays_to_copy(l, group);
        place_arrays(l->arena, image->binding, arrays.items, arrays.count, used, cell_shift(region->cell),
                     &segment->slices, &image->size);
    }
    segment->size = (int64_t)align_up((uint64_t)(image->size - segment->start), 8);
    if (region->cell != CELL_REF && !region->synchronizes)
        return;
    segment->host =
        (region->synchronizes ? arena_alloc : arena_alloc_dirty)(l->arena, (size_t)(segment->filled = segment->size));
    if (region->synchronizes && !region->only_added_to)
        image->launch->heap->copy_out(image->launch->heap, segment->slices.items, segment->slices.count,
                                      &(Window){segment->start, segment->start + segment->size, segment->host, NULL});
    vec_each (slice, &segment->slices) {
        const Ref *elements = region->cell == CELL_REF ? binding_elements(image->binding, slice->array) : NULL;
        if (elements)
            memcpy((char *)segment->host + (slice->offset - segment->start), elements + slice->start,
                   (size_t)slice->count * sizeof(Ref));
    }
}

/* Gives the host's copy, indexed by object. */
static void *lay_out_column(const Layout *l, uint32_t index, Range objects, bool has_fresh) {
    Image *image = l->image;
    Segment *segment = &image->segments[index];
    unsigned shift = cell_shift(image_region(image, index)->cell);
    objects = range_is_empty(objects) ? (Range){image->object_count, image->object_count - 1} : objects;
    segment->first = (Ref)objects.low;
    segment->filled = (objects.high + 1 - objects.low) << shift;
    segment->size = has_fresh ? (image->object_limit - objects.low) << shift : segment->filled;
    segment->start = reserve(image, segment->size, TRANSFER_ALIGNMENT);
    segment->host = arena_alloc(l->arena, (size_t)segment->filled);
    return (void *)((uintptr_t)segment->host - ((size_t)objects.low << shift));
}

static bool has_column(const Group *group, uint32_t field) {
    vec_each (column, &group->columns)
        if (*column == field)
            return true;
    return false;
}

/* A column that the host fills, indexed by object. */
typedef struct {
    const Image *image;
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

/* `source` is a field of the first header. */
static void fill_from_headers(void *context, uint32_t from, uint32_t end) {
    const Filling *f = context;
    for (size_t i = from; i < end; i++)
        ((int32_t *)f->column)[i] = ((const int32_t *)f->source)[i * (sizeof(ObjectHeader) / sizeof(int32_t))];
}

static int64_t address_of_piece(const Image *image, const Slice *slice) {
    return (int64_t)image->memory.address + slice->offset - ((int64_t)slice->start << slice->shift);
}

static void fill_addresses(void *context, uint32_t from, uint32_t end) {
    const Filling *f = context;
    for (const Slice *slices = f->source, *slice = slices + from; slice < slices + end; slice++)
        ((int64_t *)f->column)[slice->array] = address_of_piece(f->image, slice);
}

static void lay_out_field(const Layout *l, uint32_t index) {
    const Image *image = l->image;
    const ShapeField *field = &image->shape->fields.items[index];
    const Region *region = image_region(image, field->region);
    Range objects = EMPTY_RANGE;
    bool has_fresh = false;
    for (uint32_t group = 0; group < image->shape->groups.count; group++) {
        if (has_column(&image->shape->groups.items[group], index)) {
            has_fresh |= image->shape->groups.items[group].place == NO_INDEX;
            const BoundGroup *bound = &image->binding->groups.items[group];
            objects = bound->members.count ? range_union(objects, (Range){bound->lowest, bound->highest}) : objects;
        }
    }
    void *column = lay_out_column(l, field->region, objects, has_fresh);
    if (!region->read || (region->synchronizes && region->only_added_to))
        return;
    const RefVec *targets = &image->binding->targets.items[index];
    Range followed = range_intersection(objects, (Range){0, (int64_t)targets->count - 1});
    if (field->cell == CELL_REF && !range_is_empty(followed))
        heap_loop(image->launch->heap, (uint32_t)(followed.high - followed.low + 1), fill_references,
                  &(Filling){image, column, (Ref)followed.low, targets->items});
    for (uint32_t group = 0; field->cell != CELL_REF && group < image->shape->groups.count; group++) {
        const RefVec *members = &image->binding->groups.items[group].members;
        if (has_column(&image->shape->groups.items[group], index) && members->count)
            image->launch->heap->gather(image->launch->heap, members->items, members->count, field->offset,
                                        cell_shift(field->cell), column);
    }
}

static bool in_use(const Image *image, uint32_t region) {
    return region != NO_INDEX && is_used(image_region(image, region));
}

static void *lay_out_header(const Layout *l, uint32_t region) {
    const Image *image = l->image;
    if (!in_use(image, region))
        return NULL;
    Range objects = image_region(image, region)->read ? (Range){0, image->object_count - 1} : EMPTY_RANGE;
    void *column = lay_out_column(l, region, objects, image_region(image, region)->written);
    return image_region(image, region)->read ? column : NULL;
}

static void lay_out_allocator(const Layout *l) {
    Image *image = l->image;
    double items = image->launch->count + 256.0;
    image->object_limit = image->object_count;
    if (!in_use(image, image->shape->allocator_region))
        return;
    image->object_limit += (Ref)MIN(items * image->needs.objects_per_item, MAX_FRESH_OBJECTS);
    if (in_use(image, image->shape->data_region) && image_region(image, image->shape->data_region)->written)
        image->pool_size = (int64_t)MIN(items * image->needs.bytes_per_item, MAX_FRESH_BYTES) & ~7;
    int64_t *counters = lay_out_column(l, image->shape->allocator_region, (Range){0, ALLOCATOR_COUNTERS - 1}, false);
    counters[ALLOCATED_OBJECTS] = image->object_count;
}

static void list_pins(const Layout *l, uint32_t group) {
    Launch *launch = l->image->launch;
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

static int64_t single_address(const Layout *l, uint32_t group) {
    const Image *image = l->image;
    const RefVec *members = &image->binding->groups.items[group].members;
    for (uint32_t i = 0; members->count && l->copied[members->items[0]] && i < l->graph->regions.count; i++)
        if (l->shared[group] || i == image->shape->groups.items[group].region)
            vec_each (slice, &image->segments[i].slices)
                if (slice->array == members->items[0])
                    return address_of_piece(image, slice);
    return 0;
}

static int64_t argument(const Layout *l, const Arg *arg, int64_t bound) {
    const Image *image = l->image;
    int64_t base = (int64_t)image->memory.address;
    if (arg->kind == ARG_BASE || arg->kind == ARG_DIRTY_BIAS) {
        const Segment *segment = &image->segments[arg->subject];
        unsigned shift = cell_shift(image_region(image, arg->subject)->cell);
        if (arg->kind == ARG_BASE)
            return base + segment->start - ((int64_t)segment->first << shift);
        return segment->marks ? base + segment->marks - ((base + segment->start) >> shift) : 0;
    }
    switch (arg->kind) {
    case ARG_DATA: return single_address(l, arg->subject);
    case ARG_OBJECT_LIMIT: return image->object_limit;
    case ARG_POOL: return base + image->pool;
    case ARG_POOL_SIZE: return image->pool_size;
    default: return bound;
    }
}

static void lay_out(Layout *l) {
    Image *image = l->image;
    const Shape *shape = image->shape;
    lay_out_allocator(l);
    for (uint32_t i = 0; i < l->graph->regions.count; i++)
        if (image_region(image, i)->kind == REGION_ARRAYS && in_use(image, i) && !image->segments[i].pinned &&
            !image->segments[i].resident)
            lay_out_arrays(l, i);
    for (uint32_t i = 0; i < shape->fields.count; i++)
        if (in_use(image, shape->fields.items[i].region))
            lay_out_field(l, i);
    int32_t *classes = lay_out_header(l, shape->class_region), *lengths = lay_out_header(l, shape->length_region);
    const ObjectHeader *headers = image->binding->headers.items;
    heap_loop(image->launch->heap, classes ? (uint32_t)image->object_count : 0, fill_from_headers,
              &(Filling){.column = classes, .source = &headers->class_id});
    heap_loop(image->launch->heap, lengths ? (uint32_t)image->object_count : 0, fill_from_headers,
              &(Filling){.column = lengths, .source = &headers->length});
    image->launch->addresses = lay_out_header(l, shape->data_region);
    for (uint32_t i = 0; i < l->graph->regions.count; i++) {
        const Region *region = image_region(image, i);
        Segment *segment = &image->segments[i];
        if (region->written_shared && !segment->pinned && !segment->resident && !region->dense && !region->synchronizes)
            segment->marks = reserve(image, segment->size >> cell_shift(region->cell), TRANSFER_ALIGNMENT);
    }
    image->pool = reserve(image, image->pool_size, TRANSFER_ALIGNMENT);
}

static void list_counters(const Layout *l, const Arg *arg) {
    const Image *image = l->image;
    uint32_t index = arg->kind == ARG_DATA ? image->shape->groups.items[arg->subject].region : arg->subject;
    const Region *region = image_region(image, index);
    const Segment *segment = &image->segments[index];
    if (!region->synchronizes || !region->only_added_to || segment->size > LARGEST_PRIVATE_COUNTERS)
        return;
    graph_each (node, l->graph)
        if (node_has(node, WRITES) && node->value == index && node->inputs[0] != arg->node)
            return;
    if (segment->size == segment->filled)
        vec_push(l->arena, &image->launch->counters,
                 (Counters){(uint32_t)arg->node->value, region->cell, image->memory.address + (uint64_t)segment->start,
                            (size_t)segment->size});
}

/* Turns the addresses that a residence gave into offsets. */
static void rebase(const Layout *l, Segment *segment) {
    int64_t base = (int64_t)l->image->memory.address;
    segment->start -= base;
    segment->marks -= segment->marks ? base : 0;
    vec_each (slice, &segment->slices) {
        slice->offset -= base;
        l->copied[slice->array] = true;
    }
}

void image_build(Image *image) {
    Launch *launch = image->launch;
    Layout l = {.image = image, .arena = launch->arena, .graph = launch->graph};
    image->object_count = (Ref)launch->heap->count;
    image->size = TRANSFER_ALIGNMENT; /* so that no offset is 0 */
    image->segments = arena_array(l.arena, Segment, l.graph->regions.count);
    l.copied = arena_array(l.arena, bool, image->object_count);
    l.shared = arena_array(l.arena, bool, image->shape->groups.count);
    vec_each (pair, &image->binding->sharing)
        l.shared[pair->first] = l.shared[pair->second] = true;
    vec_each (region, &l.graph->regions) {
        bool stores_references = region->cell == CELL_REF && region->written_shared;
        l.moves_references |= stores_references && region->read;
        image->may_be_discarded |= stores_references;
        image->may_be_discarded |= region->synchronizes && is_used(region) && !region->only_added_to;
    }
    image->may_be_discarded |= l.graph->faults_late;
    if (image->residence)
        residence_admit(image->residence, image);
    choose_pinned(&l);
    lay_out(&l);
    binding_check_heap(image->binding);
    image->memory = device_acquire(image->device, l.arena, (size_t)image->size);
    for (Segment *segment = image->segments; segment < image->segments + l.graph->regions.count; segment++) {
        if (segment->resident)
            rebase(&l, segment);
        heap_loop(launch->heap, launch->addresses ? segment->slices.count : 0, fill_addresses,
                  &(Filling){image, launch->addresses, .source = segment->slices.items});
    }
    if (launch->addresses)
        launch->addresses =
            (int64_t *)(image->memory.address + (uint64_t)image->segments[image->shape->data_region].start);
    for (uint32_t group = 0; group < image->shape->groups.count; group++) {
        uint32_t region = image->shape->groups.items[group].region;
        if (region != NO_INDEX && image->segments[region].pinned && is_host_array_group(image, group, region))
            list_pins(&l, group);
    }
    vec_each (arg, &l.graph->args) {
        launch->args[arg->node->value] = argument(&l, arg, launch->args[arg->node->value]);
        if (arg->kind == ARG_DATA || arg->kind == ARG_BASE)
            list_counters(&l, arg);
    }
}

SpanVec image_upload_spans(const Image *image) {
    const Launch *launch = image->launch;
    SpanVec spans = {0};
    for (uint32_t i = 0; i < launch->graph->regions.count; i++) {
        const Segment *segment = &image->segments[i];
        const Region *region = image_region(image, i);
        int64_t start = segment->start, end = start + segment->size;
        if (segment->resident)
            continue;
        if (segment->host && region->read)
            vec_push(launch->arena, &spans, (Span){start, start + segment->filled, .host = segment->host});
        else if (segment->slices.count && region->read)
            vec_push(launch->arena, &spans,
                     (Span){start, end, .slices = segment->slices.items, .slice_count = segment->slices.count});
        if (segment->host && region->kind != REGION_HEADER)
            vec_push(launch->arena, &spans, (Span){.start = start + segment->filled, .end = end});
        if (segment->marks)
            vec_push(
                launch->arena, &spans,
                (Span){.start = segment->marks, .end = segment->marks + (segment->size >> cell_shift(region->cell))});
    }
    vec_push(launch->arena, &spans, (Span){.start = image->pool, .end = image->pool + image->pool_size});
    return spans;
}

static void do_nothing(void *context) {
    (void)context;
}

void image_upload(Image *image) {
    Launch *launch = image->launch;
    SpanVec spans = image_upload_spans(image);
    /* Threads that are woken now will be ready for the download. */
    launch->heap->parallel(launch->heap, transfer_threads((size_t)image->size), do_nothing, NULL);
    image->bytes_up += device_transfer(image->device, launch->arena, launch->heap, image->memory.address, &spans, true,
                                       launch->threads);
    binding_check_heap(image->binding);
}

void image_download(Image *image, const SpanVec *spans) {
    Launch *launch = image->launch;
    image->bytes_down += device_transfer(image->device, launch->arena, launch->heap, image->memory.address, spans,
                                         false, launch->threads);
}
