/* Lengths and elements, for every kind of array. */
#include "front/compiler.h"

enum { MOST_SELECTED = 4 };

static Node *length_arg(Compiler *c, ArgKind kind, uint32_t group) {
    return graph_arg(c->graph, TYPE_I32, kind, group, 0);
}

static Node *length_in_memory(Compiler *c, Value array) {
    Builder *b = &c->b;
    uint32_t first = array.set->items[0];
    const Group *group = group_at(c, first);
    Node *fixed = array.length ? array.length : fixed_length(c, array.set);
    if (fixed)
        return fixed;
    if (array.set->count == 1 && group->constant)
        return build_int(b, c->binding.groups.items[first].min_length);
    if (array.set->count == 1 && group->place != NO_INDEX && !group->ragged) {
        use(c, USE_EVEN_LENGTHS, first, 0);
        return length_arg(c, ARG_MIN_LENGTH, first);
    }
    Node *least = build_int(b, INT32_MAX), *most = build_int(b, 0);
    set_each (index, array.set) {
        bool fresh = group_at(c, *index)->place == NO_INDEX;
        least = build_binary(b, OP_MIN, least, fresh ? build_int(b, 0) : length_arg(c, ARG_MIN_LENGTH, *index));
        most = build_binary(b, OP_MAX, most, fresh ? build_int(b, INT32_MAX) : length_arg(c, ARG_MAX_LENGTH, *index));
    }
    Node *length = load_header(c, &c->shape->length_region, CELL_I32, array.node);
    return build_pure(b, OP_BOUNDED, TYPE_I32, 3, (Node *[]){length, least, most});
}

bool array_length(Compiler *c, Value *array, Node **length) {
    if (!require_non_null(c, array))
        return false;
    *length = array->kind == VALUE_VIRTUAL   ? build_int(&c->b, (int32_t)object_of(c, *array)->count)
              : array->kind == VALUE_SCRATCH ? array->length
                                             : length_in_memory(c, *array);
    return true;
}

static bool check_index(Compiler *c, Value *array, Node *index) {
    Node *length;
    if (!array_length(c, array, &length))
        return false;
    if (array->kind == VALUE_VIRTUAL && index->op != OP_CONST)
        escalate(c, object_of(c, *array)->sites);
    return require(c, build_binary(&c->b, OP_ULT, index, length), "an index is out of bounds");
}

static bool is_shared(Compiler *c, Value array) {
    uint32_t count = 0;
    for (uint32_t i = 0; array.kind == VALUE_SCRATCH && i < array.set->count; i++)
        count += c->sites.items[array.set->items[i]].is_shared;
    if (count && count < array.set->count)
        decline(c, "a variable may hold either a shared array or another");
    return count > 0;
}

static Address address_of(Compiler *c, Value array, Node *index) {
    if (is_shared(c, array))
        return (Address){shared_region(c, descriptor_cell(array.class->name + 1)), graph_const(c->graph, TYPE_I64, 0),
                         build_binary(&c->b, OP_ADD, array.node, index)};
    if (array.kind == VALUE_SCRATCH) {
        uint32_t region = scratch_region(c, descriptor_cell(array.class->name + 1));
        return (Address){region, build_region_base(&c->b, region), build_binary(&c->b, OP_ADD, array.node, index)};
    }
    Node *base = single_group(c, array) ? graph_arg(c->graph, TYPE_I64, ARG_DATA, array.set->items[0], 0)
                                        : load_header(c, &c->shape->data_region, CELL_I64, array.node);
    return (Address){array_region(c, array.set), base, index};
}

bool element_address(Compiler *c, Value *array, Node *index, Address *address) {
    if (!check_index(c, array, index))
        return false;
    if (array->kind != VALUE_REFERENCE && !is_shared(c, *array))
        escalate(c, array->kind == VALUE_VIRTUAL ? object_of(c, *array)->sites : array->set);
    *address = address_of(c, *array, index);
    return true;
}

/* Choosing among a few elements costs less than putting the array in memory. */
static bool can_select_element(Compiler *c, Value array) {
    const Object *object = array.kind == VALUE_VIRTUAL ? object_of(c, array) : NULL;
    if (!object || object->real.kind != VALUE_NONE || !object->count || object->count > MOST_SELECTED)
        return false;
    for (uint32_t i = 0; i < object->count; i++)
        if (object->fields[i].kind != VALUE_PRIMITIVE || object->fields[i].is_own)
            return false;
    return true;
}

static bool select_element(Compiler *c, Value array, Node *index, Value *result) {
    const Object *object = object_of(c, array);
    if (!require_non_null(c, &array) ||
        !require(c, build_with_const(&c->b, OP_ULT, index, object->count), "an index is out of bounds"))
        return false;
    Node *element = object->fields[0].node;
    for (uint32_t i = 1; i < object->count; i++)
        element = build_select(&c->b, build_with_const(&c->b, OP_EQ, index, i), object->fields[i].node, element);
    *result = primitive(element);
    return true;
}

bool array_load(Compiler *c, Value array, Node *index, Value *result) {
    if (index->op != OP_CONST && can_select_element(c, array))
        return select_element(c, array, index, result);
    if (!check_index(c, &array, index))
        return false;
    if (array.kind == VALUE_VIRTUAL)
        return get_virtual(c, array, (uint32_t)index->value, result);
    if (array.row_length) {
        *result = scratch_row(c, array, index);
        return true;
    }
    Address address = address_of(c, array, index);
    if (array.kind == VALUE_SCRATCH && !check_thread_element(c, array, address.index, false))
        return false;
    Node *load = build_load(&c->b, address.region, address.base, address.index);
    *result =
        node_region(c->graph, load)->cell == CELL_REF ? loaded_reference(c, load, array.set, NULL) : primitive(load);
    return true;
}

/* Where the array may have several classes, the element must fit them all. */
static bool check_element_type(Compiler *c, Value array, Value *element) {
    if (array.kind == VALUE_VIRTUAL)
        return check_cast(c, element, exact_class(c, array)->component);
    set_each (group, array.set)
        if (!check_cast(c, element, group_class(c, *group)->component))
            return false;
    return true;
}

bool array_store(Compiler *c, Value array, Node *index, Value value) {
    if (array.row_length)
        escalate(c, array.set);
    if (!check_index(c, &array, index) || (value.kind != VALUE_PRIMITIVE && !check_element_type(c, array, &value)))
        return false;
    if (array.kind == VALUE_VIRTUAL) {
        if (value.kind == VALUE_PRIMITIVE)
            value.node = build_narrow(&c->b, descriptor_cell(exact_class(c, array)->name + 1), value.node);
        set_virtual(c, array, (uint32_t)index->value, value);
        return true;
    }
    value = materialize(c, value);
    bool shared = array.kind == VALUE_REFERENCE && note_store(c, array.set, NULL, value);
    Address address = address_of(c, array, index);
    if (array.kind == VALUE_SCRATCH && !check_thread_element(c, array, address.index, true))
        return false;
    build_store(&c->b, address.region, address.base, address.index,
                value.kind == VALUE_NULL ? build_int(&c->b, NULL_REF) : value.node)
        ->flags |= shared ? 0 : NODE_FRESH;
    return true;
}
