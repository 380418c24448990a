/* Rewrites the operations that many-thread targets lack, or leave undefined for some inputs. */
#include "target/threads/steps.h"

Retry begin_retry(Builder *b, uint32_t region, Node *base, Node *index) {
    Builder scope = build_scope(b);
    Node *load = build_access(&scope, OP_ATOMIC_LOAD, region, base, index, NULL, NULL);
    Node *loop = build_node(&scope, OP_LOOP, TYPE_VOID, 1, &load);
    return (Retry){builder_in(b->graph, loop), node_add_out(b->graph, loop, load->type), load};
}

static void finish_if_unchanged(Retry *retry, Node *value) {
    Builder done = build_when(&retry->b, build_binary(&retry->b, OP_EQ, value, retry->old));
    build_jump(&done, retry->load->parent, 1, &retry->old);
}

Node *end_retry(Retry *retry, Node *wanted) {
    const Node *load = retry->load;
    finish_if_unchanged(retry, wanted);
    Node *found = build_access(&retry->b, OP_ATOMIC_CAS, (uint32_t)load->value, load->inputs[0], load->inputs[1],
                               wanted, retry->old);
    finish_if_unchanged(retry, found);
    build_jump(&retry->b, retry->b.parent, 1, &found);
    return node_add_out(retry->b.graph, load->parent, load->type);
}

/* What an atomic leaves in a cell of less than a word, which held `old`. */
static Node *updated(Builder *b, const Node *access, Cell cell, Node *old) {
    switch (access->op) {
    case OP_ATOMIC_ADD: return build_binary(b, OP_ADD, old, access->inputs[2]);
    case OP_ATOMIC_SWAP: return access->inputs[2];
    case OP_ATOMIC_CAS:
        return build_select(b, build_binary(b, OP_EQ, old, build_narrow(b, cell, access->inputs[3])), access->inputs[2],
                            old);
    default: return old;
    }
}

static Node *update_within_word(Builder *b, const Node *access) {
    Region region = *node_region(b->graph, access);
    if (region.kind == REGION_SHARED)
        bail(b->graph->arena, STATUS_UNSUPPORTED, "it has an atomic on a shared byte or short");
    unsigned size = cell_shift(region.cell);
    Node *offset = build_with_const(b, OP_SHL, build_convert(b, TYPE_I64, access->inputs[1]), size);
    Node *address = build_binary(b, OP_ADD, access->inputs[0], offset);
    Node *shift = build_with_const(b, OP_SHL, build_convert(b, TYPE_I32, build_with_const(b, OP_AND, address, 3)), 3);
    Retry retry = begin_retry(b, graph_region(b->graph, REGION_RUNTIME, CELL_I32),
                              build_with_const(b, OP_AND, address, ~3), build_int(b, 0));
    Builder *in = &retry.b;
    Node *old = build_narrow(in, region.cell, build_binary(in, OP_USHR, retry.old, shift));
    Node *change = build_binary(in, OP_XOR, old, updated(in, access, region.cell, old));
    change = build_binary(in, OP_SHL, build_with_const(in, OP_AND, change, (1 << (8 << size)) - 1), shift);
    Node *word = end_retry(&retry, build_binary(in, OP_XOR, retry.old, change));
    return build_narrow(b, region.cell, build_binary(b, OP_USHR, word, shift));
}

/* For an access to floats, in a region that now holds their bits. */
static Node *access_as_bits(Builder *b, const Node *access) {
    uint32_t region = (uint32_t)access->value;
    Node *inputs[4] = {access->inputs[0], access->inputs[1]};
    if (access->op == OP_ATOMIC_ADD) {
        Retry retry = begin_retry(b, region, inputs[0], inputs[1]);
        Node *sum = build_binary(&retry.b, OP_ADD, build_bitcast(&retry.b, retry.old), access->inputs[2]);
        return build_bitcast(b, end_retry(&retry, build_bitcast(&retry.b, sum)));
    }
    for (uint32_t i = 2; i < access->input_count; i++)
        inputs[i] = build_bitcast(b, access->inputs[i]);
    Node *bits = build_access(b, access->op, region, inputs[0], inputs[1], inputs[2], inputs[3]);
    return access->op == OP_STORE ? bits : build_bitcast(b, bits);
}

static Node *divide_safely(Builder *b, Node *node) {
    Node *x = node->inputs[0], *y = node->inputs[1];
    if (type_is_real(node->type) || (node->flags & NODE_PROVEN) || (y->op == OP_CONST && (uint64_t)y->value + 1 > 1))
        return node;
    /* Dividing by 1 instead leaves the right remainder. */
    Node *awkward = build_with_const(b, OP_ULT, build_with_const(b, OP_ADD, y, 1), 2);
    Node *result = build_binary(b, node->op, x, build_select(b, awkward, graph_const(b->graph, y->type, 1), y));
    if (node->op == OP_REM)
        return result;
    return build_select(b, awkward, build_binary(b, OP_SUB, graph_const(b->graph, x->type, 0), x), result);
}

static Node *restricted(Graph *graph, Node *node, bool has_all_atomics) {
    Builder b = builder_before(graph, node);
    if (node->op == OP_BOUNDED || node->op == OP_DISTINCT || node->op == OP_RARE)
        return node->inputs[0];
    if (node->op == OP_DIV || node->op == OP_REM)
        return divide_safely(&b, node);
    if (has_all_atomics || !node_has(node, READS | WRITES))
        return node;
    Cell cell = node_region(graph, node)->cell;
    if (node_has(node, ATOMIC) && cell_shift(cell) < 2)
        return update_within_word(&b, node);
    return (node->op == OP_STORE ? node->inputs[2] : node)->type == cell_type(cell) ? node : access_as_bits(&b, node);
}

static void restrict_body(Graph *graph, Node *owner, bool has_all_atomics) {
    body_each (node, owner) {
        node_resolve_inputs(node);
        Node *replacement = restricted(graph, node, has_all_atomics);
        if (replacement != node)
            node_replace(node, replacement);
        restrict_body(graph, node, has_all_atomics);
    }
}

void restrict_operations(Graph *graph, bool has_all_atomics) {
    graph_each (node, graph)
        if (!has_all_atomics && node_has(node, ATOMIC) && type_is_real(node->type))
            node_region(graph, node)->cell = node->type == TYPE_F32 ? CELL_I32 : CELL_I64;
    vec_each (function, &graph->functions)
        restrict_body(graph, *function, has_all_atomics);
}
