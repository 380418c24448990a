/* Abstract values, and the sets and states that they are made of. */
#include "front/compiler.h"

const Set *set_of(Compiler *c, uint32_t count, const uint32_t *sorted_items) {
    uint64_t forward = count, backward = ~(uint64_t)count;
    for (uint32_t i = 0; i < count; i++) {
        forward = hash_combine(forward, sorted_items[i]);
        backward = hash_combine(backward, sorted_items[count - 1 - i]);
    }
    Set *set = map_get(&c->sets, forward, backward);
    if (!set) {
        set = arena_alloc(c->arena, sizeof *set + count * sizeof *sorted_items);
        for (; set->count < count; set->count++)
            set->items[set->count] = sorted_items[set->count];
        map_put(c->arena, &c->sets, forward, backward, set);
    }
    return set;
}

/* Null counts as empty. */
const Set *set_union(Compiler *c, const Set *x, const Set *y) {
    if (!x || !y || x == y)
        return x ? x : y;
    uint32_t *items = arena_array(c->arena, uint32_t, x->count + y->count), count = 0;
    for (uint32_t i = 0, k = 0; i < x->count || k < y->count;) {
        uint32_t left = i < x->count ? x->items[i] : NO_INDEX, right = k < y->count ? y->items[k] : NO_INDEX;
        items[count++] = MIN(left, right);
        i += left <= right;
        k += right <= left;
    }
    return set_of(c, count, items);
}

Value primitive(Node *node) {
    return (Value){.kind = VALUE_PRIMITIVE, .node = node};
}

Value truth_value(Compiler *c, Node *condition) {
    return primitive(build_select(&c->b, condition, build_int(&c->b, 1), build_int(&c->b, 0)));
}

Node *allow_relaxing(Compiler *c, Node *node) {
    bool can_relax =
        node->op == OP_ADD || node->op == OP_SUB || node->op == OP_MUL || node->op == OP_DIV || node->op == OP_SQRT;
    if (c->relaxed && can_relax && type_is_real(node->type) && node == c->b.parent->last && is_users(c->frame))
        node->flags |= NODE_RELAXED;
    return node;
}

Value reference(Compiler *c, Node *node, const Set *groups, bool nullable) {
    if (!groups || !groups->count)
        return (Value){.kind = VALUE_NULL};
    Value value = {.kind = VALUE_REFERENCE, .node = node, .set = groups, .nullable = nullable};
    if (!nullable && single_group(c, value))
        value.node = graph_arg(c->graph, TYPE_I32, ARG_REFERENCE, groups->items[0], 0);
    return value;
}

Value narrow_reference(Compiler *c, Value value, const Set *groups, bool nullable) {
    Value narrowed = reference(c, value.node, groups, nullable);
    narrowed.length = narrowed.kind == VALUE_REFERENCE ? value.length : NULL;
    return narrowed;
}

Value value_resolve(Compiler *c, const ObjectVec *heap, Value value, Builder *b) {
    if (value.kind != VALUE_VIRTUAL || heap->items[value.object]->real.kind == VALUE_NONE)
        return value;
    Value real = heap->items[value.object]->real;
    real.node = build_select(b, value.present, real.node, build_int(b, NULL_REF));
    return narrow_reference(c, real, real.set, !node_is_const(value.present, true));
}

Node *value_is_null(Compiler *c, Value value) {
    if (value.kind == VALUE_VIRTUAL || value.kind == VALUE_SCRATCH)
        return build_not(&c->b, value.present);
    if (value.kind == VALUE_REFERENCE && value.nullable)
        return build_with_const(&c->b, OP_EQ, value.node, NULL_REF);
    return build_bool(&c->b, value.kind != VALUE_REFERENCE);
}

Value zero_value(Compiler *c, Cell cell) {
    return cell == CELL_REF ? (Value){.kind = VALUE_NULL} : primitive(graph_const(c->graph, cell_type(cell), 0));
}

Group *single_group(Compiler *c, Value value) {
    if (value.kind != VALUE_REFERENCE || value.set->count != 1 || !group_at(c, value.set->items[0])->single)
        return NULL;
    return group_at(c, value.set->items[0]);
}

Class *group_class(Compiler *c, uint32_t group) {
    int32_t id = group_at(c, group)->class_id;
    return id < 0 ? c->lambda_classes.items[-id - 1] : c->classes->by_id(c->classes, id);
}

State snapshot(Compiler *c, const ValueVec *slots) {
    return (State){
        {arena_copy(c->arena, slots->items, slots->count * sizeof(Value)), slots->count, slots->count},
        {(Object **)arena_copy(c->arena, (void *)c->heap.items, c->heap.count * sizeof(Object *)), c->heap.count,
         c->heap.count},
    };
}

void use(Compiler *c, UseKind kind, uint32_t subject, uint32_t field) {
    vec_push(c->arena, &c->uses, (Use){kind, subject, field});
}

void use_groups(Compiler *c, UseKind kind, const Set *groups, uint32_t field) {
    set_each (group, groups)
        use(c, kind, *group, field);
}
