#include "runtime/image.h"

/* Pinning an array costs about as much as copying this much of it. */
enum { SMALLEST_PINNED_ROW = 512, LARGE_PIECE = 4096, FEW_ARRAYS = 16, LARGEST_PRIVATE_COUNTERS = 1 << 20 };

/* In the operations of Ranges.work: an item that takes longer would hold up the collector. */
static const double longest_pinned_item = 2e7;

typedef struct {
    Image *image;
    Arena *arena;
    const Graph *graph;
    bool *copied; /* by object */
    bool *shared; /* by group: one of its arrays is in another group too */
    bool moves_references;
    bool may_be_discarded; /* and undoing a store is unsound once another thread may have seen it */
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

static Range reachable(const PinList *list, const Ranges *ranges) {
    Range all = {0, (int64_t)list->count - 1};
    return list->index_region == NO_INDEX ? all : range_intersection(all, ranges->footprints[list->index_region].read);
}

static bool is_host_array_group(const Image *image, uint32_t group, uint32_t region) {
    const Group *described = &image->shape->groups.items[group];
    return described->is_array && described->region == region && described->place != NO_INDEX;
}

static bool worth_pinning(const Layout *l, uint32_t index, const Ranges *first_item, int64_t *pin_count) {
    const Image *image = l->image;
    const Region *region = image_region(image, index);
    if (region->cell == CELL_REF || region->synchronizes || (region->written_shared && l->may_be_discarded))
        return false;
    int64_t count = 0;
    for (uint32_t group = 0; group < image->shape->groups.count; group++) {
        if (!is_host_array_group(image, group, index))
            continue;
        const BoundGroup *bound = &image->binding->groups.items[group];
        PinList list = arrays_of(l, group);
        Range used = reachable(&list, first_item);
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
    if (!image->device->machine.runs_in_place || image->needs.runs_long || launch->ranges->unbounded ||
        launch->ranges->work > longest_pinned_item || !launch->heap->can_pin(launch->heap))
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

static void add_piece(const Layout *l, Segment *segment, Ref array, Range used, unsigned shift) {
    Image *image = l->image;
    used = range_intersection(used, (Range){0, image->binding->headers.items[array].length - 1});
    used = range_is_empty(used) ? (Range){0, -1} : used;
    int64_t size = (used.high - used.low + 1) << shift;
    /* A large piece is aligned as its whole array would be. */
    int64_t skew = size >= LARGE_PIECE ? (used.low << shift) % 128 : 0;
    int64_t offset = reserve(image, size + skew, size >= LARGE_PIECE ? 128 : 8) + skew;
    vec_push(l->arena, &segment->pieces,
             (ArrayPiece){offset, array, (int32_t)used.low, (int32_t)(size >> shift), (int32_t)shift});
    l->copied[array] = true;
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
        PinList list = arrays_of(l, group);
        Range indices = reachable(&list, image->launch->ranges);
        vec_reserve(l->arena, &segment->pieces, segment->pieces.count + list.count);
        for (int64_t i = indices.low; i <= indices.high; i++)
            if (list.arrays[i] != NULL_REF && !l->copied[list.arrays[i]])
                add_piece(l, segment, list.arrays[i], used, cell_shift(region->cell));
    }
    segment->size = (int64_t)align_up((uint64_t)(image->size - segment->start), 8);
    if (region->cell != CELL_REF && !region->synchronizes)
        return;
    segment->host = arena_alloc(l->arena, (size_t)(segment->filled = segment->size));
    if (region->synchronizes && !region->only_added_to)
        image->launch->heap->copy_out(image->launch->heap, segment->pieces.items, segment->pieces.count,
                                      &(Window){segment->start, segment->start + segment->size, segment->host, NULL});
    vec_each (piece, &segment->pieces) {
        const Ref *elements = region->cell == CELL_REF ? binding_elements(image->binding, piece->array) : NULL;
        if (elements)
            memcpy((char *)segment->host + (piece->offset - segment->start), elements + piece->start,
                   (size_t)piece->count * sizeof(Ref));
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

static Range range_of_members(const RefVec *members) {
    Ref lowest = INT32_MAX, highest = 0;
    for (uint32_t i = 0; i < members->count; i++) {
        lowest = MIN(lowest, members->items[i]);
        highest = MAX(highest, members->items[i]);
    }
    return members->count ? (Range){lowest, highest} : EMPTY_RANGE;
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
            objects = range_union(objects, range_of_members(&image->binding->groups.items[group].members));
        }
    }
    void *column = lay_out_column(l, field->region, objects, has_fresh);
    if (!region->read || (region->synchronizes && region->only_added_to))
        return;
    const RefVec *targets = &image->binding->targets.items[index];
    for (int64_t object = objects.low;
         field->cell == CELL_REF && object <= MIN(objects.high, (int64_t)targets->count - 1); object++)
        *(Ref *)((uintptr_t)column + (size_t)object * sizeof(Ref)) = MAX(targets->items[object] - 1, NULL_REF);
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

static int64_t address_of_piece(const Image *image, const ArrayPiece *piece) {
    return (int64_t)image->memory.address + piece->offset - ((int64_t)piece->start << piece->shift);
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
            vec_each (piece, &image->segments[i].pieces)
                if (piece->array == members->items[0])
                    return address_of_piece(image, piece);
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
        if (image_region(image, i)->kind == REGION_ARRAYS && in_use(image, i) && !image->segments[i].pinned)
            lay_out_arrays(l, i);
    for (uint32_t i = 0; i < shape->fields.count; i++)
        if (in_use(image, shape->fields.items[i].region))
            lay_out_field(l, i);
    int32_t *classes = lay_out_header(l, shape->class_region), *lengths = lay_out_header(l, shape->length_region);
    for (Ref object = 1; classes && object < image->object_count; object++)
        classes[object] = image->binding->headers.items[object].class_id;
    for (Ref object = 1; lengths && object < image->object_count; object++)
        lengths[object] = image->binding->headers.items[object].length;
    image->launch->addresses = lay_out_header(l, shape->data_region);
    for (uint32_t i = 0; i < l->graph->regions.count; i++) {
        const Region *region = image_region(image, i);
        Segment *segment = &image->segments[i];
        if (region->written_shared && !segment->pinned && !region->dense && !region->synchronizes)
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
        l.may_be_discarded |= stores_references;
        l.may_be_discarded |= region->synchronizes && is_used(region) && !region->only_added_to;
    }
    l.may_be_discarded |= l.graph->faults_late;
    choose_pinned(&l);
    lay_out(&l);
    binding_check_heap(image->binding);
    image->memory = device_acquire(image->device, l.arena, (size_t)image->size);
    for (uint32_t i = 0; i < l.graph->regions.count && launch->addresses; i++)
        vec_each (piece, &image->segments[i].pieces)
            launch->addresses[piece->array] = address_of_piece(image, piece);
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

void image_upload(Image *image) {
    Launch *launch = image->launch;
    SpanVec spans = {0};
    for (uint32_t i = 0; i < launch->graph->regions.count; i++) {
        const Segment *segment = &image->segments[i];
        const Region *region = image_region(image, i);
        int64_t start = segment->start, end = start + segment->size;
        if (segment->host && region->read)
            vec_push(launch->arena, &spans, (Span){start, start + segment->filled, .host = segment->host});
        else if (segment->pieces.count && region->read)
            vec_push(launch->arena, &spans,
                     (Span){start, end, .pieces = segment->pieces.items, .piece_count = segment->pieces.count});
        if (segment->host && region->kind != REGION_HEADER)
            vec_push(launch->arena, &spans, (Span){.start = start + segment->filled, .end = end});
        if (segment->marks)
            vec_push(
                launch->arena, &spans,
                (Span){.start = segment->marks, .end = segment->marks + (segment->size >> cell_shift(region->cell))});
    }
    vec_push(launch->arena, &spans, (Span){.start = image->pool, .end = image->pool + image->pool_size});
    image->bytes_up += device_transfer(image->device, launch->arena, launch->heap, image->memory.address, &spans, true,
                                       launch->threads);
    binding_check_heap(image->binding);
}

void image_download(Image *image, const SpanVec *spans) {
    Launch *launch = image->launch;
    image->bytes_down += device_transfer(image->device, launch->arena, launch->heap, image->memory.address, spans,
                                         false, launch->threads);
}
