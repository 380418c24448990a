/* Fields, types and identity, for every kind of value. */
#include "front/method.h"
#include "front/vectors.h"

/* Reflection can change other final fields, and System changes its own. */
static bool never_changes(const Field *field) {
    const Class *owner = field->owner;
    if (class_is(owner, VECTOR_PACKAGE "LaneType"))
        return true; /* its initialiser sets those that are not final */
    if (is_segment_address(field))
        return false; /* as a constant, it would not show whose it is */
    if (!(field->modifiers & ACC_FINAL) || class_is(owner, "java/lang/System"))
        return false;
    return (field->modifiers & ACC_STATIC) || owner->loader == 0 || owner->hidden ||
           class_is(owner->super, "java/lang/Record");
}

static bool is_of_atomic(const Field *field) {
    return field->owner->loader == 0 && starts_with(field->owner->name, "java/util/concurrent/atomic/Atomic") &&
           !descriptor_is_reference(field->descriptor);
}

/* Nothing waits for a logger's level to change, so all items may as well have read it when the launch began. */
static bool holds_log_level(const Field *field) {
    return (class_is(field->owner, "java/util/logging/Logger") && same_text(field->name, "config")) ||
           (class_is(field->owner, "java/util/logging/Logger$ConfigurationData") &&
            same_text(field->name, "levelValue"));
}

static bool refuse_volatile(Compiler *c, const Field *field, const char *verb) {
    return unsupported(c, "it %s the volatile field %s.%s", verb, class_display_name(c->arena, field->owner),
                       field->name);
}

/* These fields describe a pixel format, or a vector's species or operator. Without their values, each use would need
 * the code for all. */
static bool selects_code(const Field *field) {
    const Class *owner = field->owner;
    if (is_vector_class(owner))
        return !same_text(owner->name, VECTOR_PACKAGE "Float16");
    return owner->loader == 0 && starts_with(owner->name, "java/awt/image/") && strchr("IZ", *field->descriptor) &&
           (strstr(owner->name, "ColorModel") || same_text(field->name, "numDataElements"));
}

Value read_constant(Compiler *c, uint32_t group, int64_t offset, Cell cell) {
    Heap *heap = c->binding.heap;
    int64_t bits = heap->read(heap, c->binding.groups.items[group].members.items[0], offset, cell_shift(cell));
    return primitive(build_narrow(&c->b, cell, graph_const(c->graph, cell_type(cell), bits)));
}

static Value read_unwritten_single(Compiler *c, uint32_t group, Field *field) {
    bool constant = group_at(c, group)->constant && never_changes(field);
    ShapeField where = c->shape->fields.items[field->facts->index];
    if (where.cell == CELL_REF)
        return single_reference(c, group, field, constant);
    Node *arg = constant ? NULL : graph_arg(c->graph, cell_type(where.cell), ARG_FIELD, group, field->facts->index);
    if (arg && !selects_code(field))
        return primitive(arg);
    Node *value = read_constant(c, group, where.offset, where.cell).node;
    /* The guard is proven for each launch, so another value gets another kernel. */
    if (arg)
        require(c, build_binary(&c->b, OP_EQ, arg, value), "a pixel format, species or operator changes");
    return primitive(value);
}

static bool has_host_group(Compiler *c, const Set *groups) {
    set_each (group, groups)
        if (group_at(c, *group)->place != NO_INDEX)
            return true;
    return false;
}

/* All items read the field as the launch begins, which is an order that the memory model allows (runtime/ordering.h).
 * A sequential loop that reads a flag is there to notice it change, so that stays on the JVM. */
static bool read_volatile(Compiler *c, Value holder, Field *field, Value *result) {
    if (!single_group(c, holder) || field_facts(c, field)->host.written ||
        (c->root && !descriptor_is_reference(field->descriptor)))
        return refuse_volatile(c, field, "reads");
    field->facts->host.loaded = true;
    use(c, USE_VOLATILE, 0, 0);
    *result = read_unwritten_single(c, holder.set->items[0], field);
    return result->kind != VALUE_NONE || refuse_volatile(c, field, "reads");
}

bool get_virtual(Compiler *c, Value holder, uint32_t position, Value *result) {
    *result = object_of(c, holder)->fields[position];
    Node *is_own = result->is_own;
    result->is_own = NULL;
    return !is_own || require_overwritten(c, is_own);
}

bool get_field(Compiler *c, Value holder, Field *field, Value *result) {
    if (!require_non_null(c, &holder))
        return false;
    if (holder.kind == VALUE_VIRTUAL)
        return get_virtual(c, holder, field->position, result);
    bool is_volatile = (field->modifiers & ACC_VOLATILE) && !holds_log_level(field);
    if (is_volatile && !is_of_atomic(field))
        return read_volatile(c, holder, field, result);
    FieldFacts *facts = field_facts(c, field);
    facts->host.loaded |= has_host_group(c, holder.set);
    Value stored = {.kind = VALUE_NONE};
    if (single_group(c, holder) && !is_volatile &&
        (!facts->host.written || (c->root && follow_field_stores(c, holder.set->items[0], field, &stored)))) {
        *result = stored.kind != VALUE_NONE ? stored : read_unwritten_single(c, holder.set->items[0], field);
        if (result->kind != VALUE_NONE)
            return true;
    }
    uint32_t region = column_region(c, holder.set, facts->index);
    c->graph->regions.items[region].synchronizes |= is_volatile;
    Node *load = build_access(&c->b, is_volatile ? OP_ATOMIC_LOAD : OP_LOAD, region, build_region_base(&c->b, region),
                              holder.node, NULL, NULL);
    *result =
        descriptor_is_reference(field->descriptor) ? loaded_reference(c, load, holder.set, field) : primitive(load);
    return true;
}

bool get_static(Compiler *c, Field *field, Value *result) {
    return require_initialized(c, field->owner) && get_field(c, mirror_of(c, field->owner), field, result);
}

void set_virtual(Compiler *c, Value holder, uint32_t position, Value value) {
    note_changed_object(c, holder.object);
    if (may_be_copy(object_of(c, holder)))
        escalate(c, object_of(c, holder)->sites);
    if (value.kind != VALUE_PRIMITIVE)
        give_up_thread_state(c, object_of(c, holder)->sites, "gets new parts, which later items would find");
    Object *changed = object_copy(c, object_of(c, holder));
    changed->fields[position] = value;
    c->heap.items[holder.object] = changed;
}

bool put_field(Compiler *c, Value holder, Field *field, Value value) {
    if (!require_non_null(c, &holder))
        return false;
    if (holder.kind == VALUE_VIRTUAL) {
        if (value.kind == VALUE_PRIMITIVE)
            value.node = build_narrow(&c->b, descriptor_cell(field->descriptor), value.node);
        set_virtual(c, holder, field->position, value);
        return true;
    }
    if ((field->modifiers & ACC_VOLATILE) && !is_of_atomic(field))
        return refuse_volatile(c, field, "writes");
    value = materialize(c, value);
    bool shared = note_store(c, holder.set, field, value), is_volatile = field->modifiers & ACC_VOLATILE;
    uint32_t region = column_region(c, holder.set, field_facts(c, field)->index);
    c->graph->regions.items[region].synchronizes |= is_volatile;
    Node *store = build_access(&c->b, is_volatile ? OP_ATOMIC_SWAP : OP_STORE, region, build_region_base(&c->b, region),
                               holder.node, value.kind == VALUE_NULL ? build_int(&c->b, NULL_REF) : value.node, NULL);
    store->flags |= shared ? 0 : NODE_FRESH;
    if (shared && c->root)
        note_field_store(c, holder, field, store, value);
    return true;
}

Class *exact_class(Compiler *c, Value value) {
    if (value.kind == VALUE_VIRTUAL)
        return object_of(c, value)->class;
    if (value.kind != VALUE_REFERENCE)
        return value.class;
    set_each (group, value.set)
        if (group_at(c, *group)->class_id != group_at(c, value.set->items[0])->class_id)
            return NULL;
    return group_class(c, value.set->items[0]);
}

Node *is_in_groups(Compiler *c, Value value, const Set *groups) {
    Builder *b = &c->b;
    if (groups == value.set)
        return build_not(b, value_is_null(c, value));
    Node *matches = build_bool(b, false);
    if (!groups->count)
        return matches;
    /* The class of null reads as 0. */
    Node *class_id = load_header(c, &c->shape->class_region, CELL_I32, value.node);
    set_each (group, groups)
        matches = build_binary(b, OP_OR, matches, build_with_const(b, OP_EQ, class_id, group_at(c, *group)->class_id));
    return matches;
}

static const Set *instances_among(Compiler *c, const Set *groups, const Class *class) {
    uint32_t *items = arena_array(c->arena, uint32_t, groups->count), count = 0;
    set_each (group, groups)
        if (class_is_subtype(group_class(c, *group), class))
            items[count++] = *group;
    return set_of(c, count, items);
}

Node *is_instance(Compiler *c, Value value, Class *class) {
    if (value.kind == VALUE_REFERENCE)
        return is_in_groups(c, value, instances_among(c, value.set, class));
    if (value.kind == VALUE_NULL || !class_is_subtype(exact_class(c, value), class))
        return build_bool(&c->b, false);
    return value.present;
}

bool check_cast(Compiler *c, Value *value, Class *class) {
    const Set *fitting = value->kind == VALUE_REFERENCE ? instances_among(c, value->set, class) : NULL;
    if (value->kind == VALUE_NULL ||
        (fitting ? fitting == value->set : class_is_subtype(exact_class(c, *value), class)))
        return true;
    if (!require(c, build_binary(&c->b, OP_OR, value_is_null(c, *value), is_instance(c, *value, class)),
                 "a cast fails"))
        return false;
    *value = narrow_reference(c, *value, fitting, value->nullable);
    return true;
}

/* Whether it may be an object that the kernel made, of such a class. */
static bool may_be(Compiler *c, Value value, bool (*test)(const Class *class)) {
    if (value.kind == VALUE_VIRTUAL)
        return test(exact_class(c, value));
    if (value.kind == VALUE_REFERENCE)
        set_each (group, value.set)
            if (group_at(c, *group)->place == NO_INDEX && test(group_class(c, *group)))
                return true;
    return false;
}

static bool is_lambda(const Class *class) {
    return class->lambda != NULL;
}

bool lacks_identity(const Compiler *c, const Class *class) {
    return class_is_box(class) && !c->boxes_have_identity;
}

/* These compare identity only to save a call of equals(), so "different" is always a safe answer for a box. */
static bool falls_back_on_equals(const Method *method) {
    return (class_is(method->owner, "java/util/Objects") && same_text(method->name, "equals")) ||
           class_is(method->owner, "java/util/HashMap") || class_is(method->owner, "java/util/HashMap$TreeNode");
}

static bool may_share_class(Compiler *c, Value x, Value y) {
    Class *left = exact_class(c, x), *right = exact_class(c, y);
    return !left || !right || left == right;
}

static Node *same_reference(Compiler *c, Value x, Value y) {
    const Group *left = single_group(c, x), *right = single_group(c, y);
    if (left && right && left != right && left->constant && right->constant)
        return build_binary(&c->b, OP_AND, value_is_null(c, x), value_is_null(c, y));
    use_groups(c, USE_IDENTITY, x.set, 0);
    use_groups(c, USE_IDENTITY, y.set, 0);
    Node *same = build_binary(&c->b, OP_EQ, x.node, y.node);
    if (!left || !right || left == right || x.nullable || y.nullable || !in_vector_api(c->frame))
        return same;
    /* Which species, types and operators are the same selects code too. */
    require(c, build_not(&c->b, same), "a species or operator changes");
    return build_bool(&c->b, false);
}

bool same_object(Compiler *c, Value x, Value y, Node **result) {
    Builder *b = &c->b;
    x = value_resolve(c, &c->heap, x, b);
    y = value_resolve(c, &c->heap, y, b);
    *result = build_binary(b, OP_AND, value_is_null(c, x), value_is_null(c, y));
    if (x.kind == VALUE_NULL || y.kind == VALUE_NULL || !may_share_class(c, x, y))
        return true;
    bool same_virtual = x.kind == VALUE_VIRTUAL && y.kind == VALUE_VIRTUAL && x.object == y.object;
    if (!same_virtual && !falls_back_on_equals(c->frame->method)) {
        if (may_be(c, x, is_lambda) || may_be(c, y, is_lambda))
            return unsupported(c, "it compares the identity of a lambda that it made");
        if (!c->boxes_have_identity && (may_be(c, x, class_is_box) || may_be(c, y, class_is_box))) {
            c->boxes_have_identity = true;
            restart(c);
        }
    }
    for (int side = 0; side < 2 && !same_virtual; side++) {
        Value value = side ? y : x;
        if (value.kind == VALUE_VIRTUAL && may_be_copy(object_of(c, value)) &&
            !lacks_identity(c, exact_class(c, value)))
            escalate(c, object_of(c, value)->sites);
    }
    if (x.kind == VALUE_REFERENCE && y.kind == VALUE_REFERENCE) {
        *result = same_reference(c, x, y);
    } else if (same_virtual || (x.kind == VALUE_SCRATCH && y.kind == VALUE_SCRATCH)) {
        Node *same = same_virtual ? build_bool(b, true) : build_binary(b, OP_EQ, x.node, y.node);
        *result = build_binary(b, OP_OR, *result,
                               build_binary(b, OP_AND, same, build_binary(b, OP_AND, x.present, y.present)));
    }
    return true;
}

bool is_private(Compiler *c, Value value) {
    value = value_resolve(c, &c->heap, value, &c->b);
    if (may_be(c, value, is_lambda) || may_be(c, value, class_is_box))
        return false;
    if (value.kind == VALUE_REFERENCE)
        return !c->publishes && !has_host_group(c, value.set);
    /* A copy may stand for one of the host's objects. In memory, it shows which. */
    if (value.kind == VALUE_VIRTUAL && may_be_copy(object_of(c, value)))
        escalate(c, object_of(c, value)->sites);
    return true;
}

bool lock(Compiler *c, Value value) {
    return require_non_null(c, &value) && (is_private(c, value) || unsupported(c, "it takes a lock"));
}
