/* Makes objects in the cheapest way that their site allows: virtual, in the lane's scratch memory, or in the
 * launch's heap, where a reference is taken from a counter and memory starts zeroed. */
#include "front/method.h"

enum { MAX_VIRTUAL_ELEMENTS = 64, MAX_VIRTUAL_ROWS = 8, MAX_FIXED_SCRATCH = 1 << 16 };

uint32_t site_at(Compiler *c, uint64_t context, uint32_t position, const Class *class) {
    uint64_t key = (uint64_t)position << 32 | (uint32_t)class->id;
    const uint32_t *index = map_get(&c->site_indices, context, key);
    if (!index) {
        index = arena_copy(c->arena, &c->sites.count, sizeof *index);
        map_put(c->arena, &c->site_indices, context, key, (void *)index);
        vec_push(c->arena, &c->sites, (AllocationSite){.fits_scratch = class_is_array(class) && !class->component});
    }
    return *index;
}

uint32_t site_here(Compiler *c, const Class *class) {
    uint32_t index = site_at(c, c->frame->context, c->frame->pc, class);
    c->sites.items[index].allocated_at = c->graph->node_count;
    return index;
}

/* Returns whether any site changed. No function can be passed a scratch array. */
static bool raise_levels(Compiler *c, const Set *sites, bool is_passed) {
    bool changed = false;
    set_each (index, sites) {
        AllocationSite *site = &c->sites.items[*index];
        if (site->is_shared)
            decline(c, "a shared array is stored, passed to a recursive method, or used in a later iteration of the "
                       "loop that asked for it");
        const Set *passed = site->stands_for;
        site->stands_for = NULL;
        if (passed) {
            changed |= raise_levels(c, passed, true);
            continue;
        }
        changed |= site->level != LEVEL_HEAP;
        site->level = site->fits_scratch && site->level == LEVEL_VIRTUAL && !is_passed ? LEVEL_SCRATCH : LEVEL_HEAP;
    }
    return changed;
}

void escalate(Compiler *c, const Set *sites) {
    if (!raise_levels(c, sites, false))
        bail(c->arena, STATUS_BUG, "an object on the heap was taken for a virtual one");
    restart(c);
}

Object *object_copy(Compiler *c, const Object *object) {
    return arena_copy(c->arena, object, sizeof *object + object->count * sizeof(Value));
}

static Value new_virtual(Compiler *c, Class *class, uint32_t site, uint32_t count) {
    Object *object = arena_alloc(c->arena, sizeof *object + count * sizeof(Value));
    *object = (Object){.class = class, .sites = set_of(c, 1, &site), .origin.kind = VALUE_NULL, .count = count};
    for (uint32_t i = 0; i < count; i++)
        object->fields[i] = zero_value(
            c, descriptor_cell(class_is_array(class) ? class->name + 1 : class->instance_fields.items[i]->descriptor));
    vec_push(c->arena, &c->heap, object);
    return (Value){.kind = VALUE_VIRTUAL, .object = c->heap.count - 1, .present = build_bool(&c->b, true)};
}

/* Takes `amount` from one of the allocator's counters, and gives where that starts. */
static Node *claim(Compiler *c, uint32_t group, int counter, Node *amount, ArgKind limit) {
    Builder *b = &c->b;
    if (c->shape->allocator_region == NO_INDEX)
        c->shape->allocator_region = graph_region(c->graph, REGION_RUNTIME, CELL_I64);
    uint32_t region = c->shape->allocator_region;
    Node *start =
        build_access(b, OP_ATOMIC_ADD, region, build_region_base(b, region), build_int(b, counter), amount, NULL);
    start->flags |= NODE_FRESH;
    Node *full =
        build_binary(b, OP_LT, graph_arg(c->graph, TYPE_I64, limit, 0, 0), build_binary(b, OP_ADD, start, amount));
    Node *guard = build_guard(b, build_not(b, full), reason_here(c, REASON_HEAP, "it allocates more than fits"));
    vec_push(c->arena, &c->claims, (RoomClaim){group, start, full, guard});
    return start;
}

static void store_header(Compiler *c, uint32_t *region, Cell cell, Node *object, Node *value) {
    uint32_t index = header_region(c, region, cell);
    build_store(&c->b, index, build_region_base(&c->b, index), object, value)->flags |= NODE_FRESH;
}

/* `length` is null unless it is an array. */
static Value new_in_heap(Compiler *c, Class *class, Node *length) {
    Builder *b = &c->b;
    uint32_t group = fresh_group(c, class);
    Node *object = build_convert(
        b, TYPE_I32, claim(c, group, ALLOCATED_OBJECTS, graph_const(c->graph, TYPE_I64, 1), ARG_OBJECT_LIMIT));
    store_header(c, &c->shape->class_region, CELL_I32, object, build_int(b, class->id));
    const Set *groups = set_of(c, 1, &group);
    if (length) {
        Node *bytes = build_with_const(b, OP_SHL, build_convert(b, TYPE_I64, length),
                                       cell_shift(descriptor_cell(class->name + 1)));
        bytes = build_with_const(b, OP_AND, build_with_const(b, OP_ADD, bytes, 7), ~7);
        Node *offset = claim(c, group, ALLOCATED_BYTES, bytes, ARG_POOL_SIZE);
        store_header(c, &c->shape->data_region, CELL_I64, object,
                     build_binary(b, OP_ADD, graph_arg(c->graph, TYPE_I64, ARG_POOL, 0, 0), offset));
        store_header(c, &c->shape->length_region, CELL_I32, object, length);
        array_region(c, groups);
    }
    /* Another item that finds the object through a race must see its header. */
    if (c->publishes)
        build_node(b, OP_FENCE, TYPE_VOID, 0, NULL);
    Value made = reference(c, object, groups, false);
    made.length = length && length->op == OP_CONST ? length : NULL;
    return made;
}

static bool needs_collector(Class *class) {
    for (; class->super; class = class->super)
        if (class_is(class, "java/lang/ref/Reference") ||
            (class->loader != 0 && class_declared_method(class, "finalize", "()V")))
            return true;
    return false;
}

bool new_object(Compiler *c, Class *class, Value *result) {
    if (class->super && class_is(class->super, "java/lang/AbstractStringBuilder") && !may_build_text(c))
        return false;
    /* `new Integer(1)` is not the box that valueOf() would give. */
    if (lacks_identity(c, class)) {
        c->boxes_have_identity = true;
        restart(c);
    }
    return new_instance(c, class, result);
}

bool new_instance(Compiler *c, Class *class, Value *result) {
    if (!require_initialized(c, class))
        return false;
    if ((class->modifiers & (ACC_ABSTRACT | ACC_INTERFACE)) || needs_collector(class))
        return unsupported(c, "it makes a %s", class_display_name(c->arena, class));
    uint32_t site = site_here(c, class), count = class_instance_fields(c->arena, class);
    *result =
        c->sites.items[site].level == LEVEL_HEAP ? new_in_heap(c, class, NULL) : new_virtual(c, class, site, count);
    return true;
}

uint32_t scratch_region(Compiler *c, Cell cell) {
    if (!c->scratch_regions[cell])
        c->scratch_regions[cell] = graph_region(c->graph, REGION_SCRATCH, cell) + 1;
    return c->scratch_regions[cell] - 1;
}

/* Even empty rows differ in their offsets. */
static Node *row_stride(Builder *b, Node *row_length) {
    return build_with_const(b, OP_MAX, row_length, 1);
}

static Node *table_size(Builder *b, Node *rows, Node *row_length) {
    Node *size = build_binary(b, OP_MUL, build_convert(b, TYPE_I64, rows),
                              build_convert(b, TYPE_I64, row_stride(b, row_length)));
    return build_convert(b, TYPE_I32, build_with_const(b, OP_MIN, size, INT32_MAX));
}

Value scratch_row(Compiler *c, Value table, Node *index) {
    Builder *b = &c->b;
    Value row = table;
    row.node = build_binary(b, OP_ADD, table.node, build_binary(b, OP_MUL, index, row_stride(b, table.row_length)));
    row.length = table.row_length;
    row.row_length = NULL;
    row.class = table.class->component;
    return row;
}

/* Each allocation that is parsed has room of its own. A merge sees to it that a loop does not need two at once. */
static Value new_scratch(Compiler *c, Class *class, uint32_t site, Node *length, Node *row_length) {
    Builder *b = &c->b;
    Cell cell = descriptor_cell(class->name + (row_length ? 2 : 1));
    Node *size = row_length ? table_size(b, length, row_length) : length;
    uint32_t index = scratch_region(c, cell);
    Region *region = &c->graph->regions.items[index];
    Node *limit = graph_arg(c->graph, TYPE_I32, ARG_SCRATCH_LIMIT, 0, 0);
    Node *offset = build_with_const(b, OP_ADD, build_with_const(b, OP_MUL, limit, region->scaled), region->fixed);
    if (size->op == OP_CONST && size->value <= MAX_FIXED_SCRATCH) {
        region->fixed += (uint32_t)size->value + 1; /* even empty arrays differ in their offsets */
    } else {
        region->scaled++;
        build_guard(b, build_binary(b, OP_LT, size, limit), reason_here(c, REASON_SCRATCH, "an array is too long"));
    }
    Node *element;
    Builder each = build_repeat(b, size, &element);
    build_store(&each, index, build_region_base(b, index), build_binary(&each, OP_ADD, offset, element),
                zero_value(c, cell).node)
        ->flags |= NODE_FRESH;
    return (Value){.kind = VALUE_SCRATCH,
                   .node = offset,
                   .length = length,
                   .row_length = row_length,
                   .present = build_bool(b, true),
                   .set = set_of(c, 1, &site),
                   .class = class};
}

static bool require_length(Compiler *c, Node *length) {
    return require(c, build_not(&c->b, build_with_const(&c->b, OP_LT, length, 0)), "an array's size is negative");
}

bool new_array(Compiler *c, Class *class, Node *length, Value *result) {
    if (!require_length(c, length))
        return false;
    uint32_t known_sites = c->sites.count, index = site_here(c, class);
    AllocationSite *site = &c->sites.items[index];
    if (site->level == LEVEL_VIRTUAL && length->op == OP_CONST && length->value <= MAX_VIRTUAL_ELEMENTS) {
        *result = new_virtual(c, class, index, (uint32_t)length->value);
        return true;
    }
    if (make_on_host(c, index, class, (Value[]){primitive(length)}, 1, result))
        return true;
    if (site->level == LEVEL_VIRTUAL) {
        try_fixing_lengths(c, length);
        raise_levels(c, set_of(c, 1, &index), false);
        /* It may have made a virtual array already, and in a method the host may now make it. */
        if (index < known_sites || c->root)
            restart(c);
    }
    *result = site->level == LEVEL_SCRATCH && !is_in_function(c) ? new_scratch(c, class, index, length, NULL)
                                                                 : new_in_heap(c, class, length);
    return true;
}

static Value nested_in_heap(Compiler *c, Class *class, const Value *lengths, uint32_t dimensions) {
    Value array = new_in_heap(c, class, lengths->node);
    if (dimensions == 1)
        return array;
    Node *data = load_header(c, &c->shape->data_region, CELL_I64, array.node), *index;
    Builder outer = c->b;
    c->b = build_repeat(&outer, lengths->node, &index);
    Value row = nested_in_heap(c, class->component, lengths + 1, dimensions - 1);
    note_store(c, array.set, NULL, row);
    build_store(&c->b, array_region(c, array.set), data, index, row.node)->flags |= NODE_FRESH;
    c->b = outer;
    return array;
}

static bool new_virtual_table(Compiler *c, Class *class, uint32_t site, const Value *lengths, Value *result) {
    *result = new_virtual(c, class, site, (uint32_t)lengths->node->value);
    for (uint32_t i = 0; i < lengths->node->value; i++) {
        Value row;
        if (!new_array(c, class->component, lengths[1].node, &row))
            return false;
        set_virtual(c, *result, i, row);
    }
    return true;
}

bool new_nested_array(Compiler *c, Class *class, const Value *lengths, uint32_t dimensions, Value *result) {
    for (uint32_t i = 0; i < dimensions; i++)
        if (!require_length(c, lengths[i].node))
            return false;
    uint32_t index = site_here(c, class);
    AllocationSite *site = &c->sites.items[index];
    site->fits_scratch = dimensions == 2 && !class->component->component;
    if (site->fits_scratch && site->level == LEVEL_VIRTUAL && lengths->node->op == OP_CONST &&
        lengths->node->value <= MAX_VIRTUAL_ROWS)
        return new_virtual_table(c, class, index, lengths, result);
    if (make_on_host(c, index, class, lengths, dimensions, result))
        return true;
    if (site->fits_scratch && site->level == LEVEL_VIRTUAL)
        escalate(c, set_of(c, 1, &index));
    *result = site->level == LEVEL_SCRATCH && !is_in_function(c)
                  ? new_scratch(c, class, index, lengths[0].node, lengths[1].node)
                  : nested_in_heap(c, class, lengths, dimensions);
    return true;
}

/* Where it is a copy, the original is used instead, and the new object is garbage. */
static Value origin_or(Compiler *c, Value origin, Value made) {
    if (origin.kind != VALUE_REFERENCE)
        return made;
    made.node = build_select(&c->b, value_is_null(c, origin), made.node, origin.node);
    return narrow_reference(c, made, set_union(c, origin.set, made.set), false);
}

Value materialize(Compiler *c, Value value) {
    value = value_resolve(c, &c->heap, value, &c->b);
    if (value.kind == VALUE_SCRATCH)
        escalate(c, value.set);
    if (value.kind != VALUE_VIRTUAL)
        return value;
    Object *object = object_copy(c, object_of(c, value));
    give_up_thread_state(c, object->sites, "is stored in another object");
    if (object->frozen && !lacks_identity(c, object->class))
        escalate(c, object->sites);
    bool is_array = class_is_array(object->class);
    Value made = new_in_heap(c, object->class, is_array ? build_int(&c->b, (int32_t)object->count) : NULL);
    object->real = origin_or(c, object->origin, made);
    c->heap.items[value.object] = object;
    Node *data = is_array ? load_header(c, &c->shape->data_region, CELL_I64, made.node) : NULL;
    for (uint32_t i = 0; i < object->count; i++) {
        Value part = materialize(c, object->fields[i]);
        if (part.kind <= VALUE_NONE || part.kind == VALUE_NULL || node_is_const(part.node, 0))
            continue;
        const Set *holder = made.set;
        Field *field = is_array ? NULL : object->class->instance_fields.items[i];
        note_store(c, holder, field, part);
        uint32_t region = field ? column_region(c, holder, field_facts(c, field)->index) : array_region(c, holder);
        build_store(&c->b, region, field ? build_region_base(&c->b, region) : data,
                    field ? made.node : build_int(&c->b, (int32_t)i), part.node)
            ->flags |= NODE_FRESH;
    }
    return value_resolve(c, &c->heap, value, &c->b);
}
