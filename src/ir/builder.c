#include "ir/builder.h"

Node *build_node(Builder *b, Op op, Type type, uint32_t input_count, Node *const *inputs) {
    Node *node = node_new(b->graph, op, type, input_count, inputs);
    node_insert(b->parent, b->before, node);
    return node;
}

Node *build_pure(Builder *b, Op op, Type type, uint32_t input_count, Node *const *inputs) {
    Node *folded = fold(b, op, type, inputs);
    return folded ? folded : build_node(b, op, type, input_count, inputs);
}

Node *build_int(Builder *b, int32_t value) {
    return graph_const(b->graph, TYPE_I32, value);
}

Node *build_bool(Builder *b, bool value) {
    return graph_const(b->graph, TYPE_BOOL, value);
}

Node *build_unary(Builder *b, Op op, Node *x) {
    return build_pure(b, op, x->type, 1, &x);
}

Node *build_binary(Builder *b, Op op, Node *x, Node *y) {
    return build_pure(b, op, op_info[op].signature[0] == 'B' ? TYPE_BOOL : x->type, 2, (Node *[]){x, y});
}

Node *build_with_const(Builder *b, Op op, Node *x, int64_t y) {
    return build_binary(b, op, x, graph_const(b->graph, x->type, y));
}

Node *build_not(Builder *b, Node *x) {
    return build_unary(b, OP_NOT, x);
}

Node *build_select(Builder *b, Node *condition, Node *x, Node *y) {
    return build_pure(b, OP_SELECT, x->type, 3, (Node *[]){condition, x, y});
}

Node *build_convert(Builder *b, Type type, Node *x) {
    return build_pure(b, OP_CONVERT, type, 1, &x);
}

Node *build_bitcast(Builder *b, Node *x) {
    static const Type twins[TYPE_COUNT] = {
        [TYPE_I32] = TYPE_F32, [TYPE_F32] = TYPE_I32, [TYPE_I64] = TYPE_F64, [TYPE_F64] = TYPE_I64};
    return build_pure(b, OP_BITCAST, twins[x->type], 1, &x);
}

Node *build_narrow(Builder *b, Cell cell, Node *x) {
    if (cell == CELL_U16)
        return build_with_const(b, OP_AND, x, 0xFFFF);
    if (cell != CELL_I8 && cell != CELL_I16)
        return x;
    int spare_bits = cell == CELL_I8 ? 24 : 16;
    bool is_truth = x->op == OP_SELECT && node_is_const(x->inputs[1], 1) && node_is_const(x->inputs[2], 0);
    if (is_truth || (x->op == OP_SHR && node_is_const(x->inputs[1], spare_bits)))
        return x;
    return build_with_const(b, OP_SHR, build_with_const(b, OP_SHL, x, spare_bits), spare_bits);
}

Node *build_access(Builder *b, Op op, uint32_t region, Node *base, Node *index, Node *value, Node *expected) {
    Type type = op == OP_STORE ? TYPE_VOID : cell_type(b->graph->regions.items[region].cell);
    Node *node = build_node(b, op, type, expected ? 4 : value ? 3 : 2, (Node *[]){base, index, value, expected});
    node->value = region;
    return node;
}

Node *build_load(Builder *b, uint32_t region, Node *base, Node *index) {
    return build_access(b, OP_LOAD, region, base, index, NULL, NULL);
}

Node *build_store(Builder *b, uint32_t region, Node *base, Node *index, Node *value) {
    return build_access(b, OP_STORE, region, base, index, value, NULL);
}

Node *build_region_base(Builder *b, uint32_t region) {
    return graph_arg(b->graph, TYPE_I64, ARG_BASE, region, 0);
}

Node *build_guard(Builder *b, Node *condition, uint32_t reason) {
    Node *guard = build_node(b, OP_GUARD, TYPE_VOID, 1, &condition);
    guard->value = reason;
    return guard;
}

void build_fault(Builder *b, uint32_t reason) {
    build_node(b, OP_FAULT, TYPE_VOID, 0, NULL)->value = reason;
}

Node *build_jump(Builder *b, Node *target, uint32_t value_count, Node *const *values) {
    Node *jump = build_node(b, OP_JUMP, TYPE_VOID, value_count, values);
    jump->target = target;
    return jump;
}

Builder build_scope(Builder *b) {
    return builder_in(b->graph, build_node(b, OP_SCOPE, TYPE_VOID, 0, NULL));
}

Builder build_when(Builder *b, Node *condition) {
    return builder_in(b->graph, build_node(b, OP_WHEN, TYPE_VOID, 1, &condition));
}

static void build_exit_unless(Builder *b, Node *condition, Node *scope) {
    Builder exit = build_when(b, build_not(b, condition));
    build_jump(&exit, scope, 0, NULL);
}

Builder build_if(Builder *b, Node *condition) {
    Builder body = build_scope(b);
    build_exit_unless(&body, condition, body.parent);
    return builder_before(b->graph, build_jump(&body, body.parent, 0, NULL));
}

Builder build_repeat(Builder *b, Node *count, Node **counter) {
    Builder scope = build_scope(b);
    Node *loop = build_node(&scope, OP_LOOP, TYPE_VOID, 1, (Node *[]){build_int(b, 0)});
    *counter = node_add_out(b->graph, loop, TYPE_I32);
    Builder body = builder_in(b->graph, loop);
    build_exit_unless(&body, build_binary(&body, OP_LT, *counter, count), scope.parent);
    Node *next = build_with_const(&body, OP_ADD, *counter, 1);
    build_jump(&body, loop, 1, &next);
    return builder_before(b->graph, next);
}
