/* Rewrites the shifts, masks and long arithmetic that programs index with as the int sums and divisions that the other
 * passes know. */
#include "opt/passes.h"

enum { LEAST_SHIFT = 5, MOST_SHIFT = 24 };

/* The constant that a value is in this launch, if that is small; otherwise -1. */
static int64_t small_constant(const Ranges *ranges, const Node *value) {
    Range range = value->op == OP_CONST ? (Range){value->value, value->value} : ranges->values[value->id];
    return range.low == range.high && range.low >= 0 && range.low < 1 << MOST_SHIFT ? range.low : -1;
}

static bool is_shift_of_item(const Node *node) {
    return (node->op == OP_SHR || node->op == OP_USHR) && node->inputs[0]->op == OP_ITEM;
}

/* `item >> k` and `item & mask` are a division and its remainder. There are few powers of two, so a kernel is for one.
 */
static bool undo_shifts(Optimizer *o) {
    Graph *graph = o->graph;
    Node *root = graph->functions.items[0], *item = graph_index(graph, OP_ITEM), *shift = root->first;
    while (shift && !is_shift_of_item(shift))
        shift = node_following(root, shift);
    const Ranges *ranges = shift ? current_ranges(o) : NULL;
    int64_t bits = ranges ? small_constant(ranges, shift->inputs[1]) : -1, length = INT64_C(1) << (bits & 31);
    if (bits < LEAST_SHIFT || bits >= MOST_SHIFT || o->items.low < 0)
        return false;
    NodeVec parts = {0};
    tree_each (node, root) {
        bool is_mask = node->op == OP_AND && (node->inputs[0] == item || node->inputs[1] == item);
        if ((is_mask || is_shift_of_item(node)) &&
            small_constant(ranges, node->inputs[node->inputs[0] == item]) == (is_mask ? length - 1 : bits))
            vec_push(graph->arena, &parts, node);
    }
    if (parts.count < 2)
        return false;
    vec_each (part, &parts) {
        Node *node = *part, *other = node->inputs[node->inputs[0] == item];
        Builder b = builder_before(graph, node);
        int64_t expected = node->op == OP_AND ? length - 1 : bits;
        if (!assume_between(o, &b, other, expected, expected) || !assume_between(o, &b, item, 0, INT32_MAX - 1))
            continue;
        node->op = node->op == OP_AND ? OP_REM : OP_DIV;
        node->inputs[0] = item;
        node->inputs[1] = build_int(&b, (int32_t)length);
    }
    return true;
}

/* A LongStream's element is its start plus the item. */
static bool narrow_division(Optimizer *o, Node *node) {
    Node *sum = (node->op == OP_DIV || node->op == OP_REM) && node->type == TYPE_I64 ? node->inputs[0] : NULL;
    if (!sum || sum->op != OP_ADD || sum->inputs[0]->op != OP_ARG || sum->inputs[1]->op != OP_CONVERT ||
        sum->inputs[1]->inputs[0]->op != OP_ITEM || node->inputs[1]->input_count || node->inputs[1]->op == OP_OUT)
        return false;
    Builder b = builder_before(o->graph, node);
    if (!assume_between(o, &b, sum->inputs[0], 0, 0) || !assume_between(o, &b, node->inputs[1], 1, INT32_MAX - 1))
        return false;
    Node *narrow = build_binary(&b, node->op, sum->inputs[1]->inputs[0], build_convert(&b, TYPE_I32, node->inputs[1]));
    node->op = OP_CONVERT;
    node->inputs[0] = narrow;
    node->input_count = 1;
    node->flags = 0;
    return true;
}

static bool is_index(const Node *value) {
    return value->op == OP_CONVERT ? is_index(value->inputs[0]) : value->op == OP_ITEM;
}

/* `row << k | item` is a sum, if the item has no more than k bits. */
static bool add_disjoint_bits(Optimizer *o, Node *node) {
    bool is_left = node->op == OP_OR && is_index(node->inputs[0]);
    if (node->op != OP_OR || node->inputs[is_left]->op != OP_SHL || !is_index(node->inputs[!is_left]))
        return false;
    Node *bits = node->inputs[is_left]->inputs[1];
    int64_t least = small_constant(current_ranges(o), bits);
    Builder b = builder_before(o->graph, node);
    if (least < LEAST_SHIFT || least >= MOST_SHIFT || !assume_between(o, &b, bits, least, least) ||
        !assume_between(o, &b, node->inputs[!is_left], 0, (INT64_C(1) << least) - 1))
        return false;
    node->op = OP_ADD;
    return true;
}

bool simplify_indices(Optimizer *o) {
    bool changed = false;
    tree_each (node, o->graph->functions.items[0])
        changed |= narrow_division(o, node) || add_disjoint_bits(o, node);
    return undo_shifts(o) || changed;
}
