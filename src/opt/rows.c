/* Recovers rows and columns from `item / n` and `item % n`. A vector then lies within one row, so the row is the same
 * in all lanes and the columns are adjacent. Threads gain nothing from this. */
#include "opt/passes.h"

/* Shorter rows would leave most lanes idle. */
enum { MIN_ROW_LENGTH = 32, MOST_SHIFT = 24 };

static Node *item_divisor(const Node *node) {
    bool splits = (node->op == OP_DIV || node->op == OP_REM) && node->inputs[0]->op == OP_ITEM;
    Node *divisor = splits ? node->inputs[1] : NULL;
    if (divisor && divisor->op == OP_CONVERT && divisor->inputs[0]->type == TYPE_I64)
        divisor = divisor->inputs[0];
    return divisor && (divisor->op == OP_CONST || divisor->op == OP_ARG) ? divisor : NULL;
}

static void replace_divisions(Graph *graph, Node *owner) {
    body_each (node, owner) {
        node_resolve_inputs(node);
        replace_divisions(graph, node);
        if (item_divisor(node) == graph->row_length)
            node_replace(node, graph_index(graph, node->op == OP_DIV ? OP_ROW : OP_COLUMN));
    }
}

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
    if (bits < 0 || bits >= MOST_SHIFT || length < MIN_ROW_LENGTH || o->items.low < 0)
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

bool find_divisions(Optimizer *o) {
    bool changed = false;
    tree_each (node, o->graph->functions.items[0])
        changed |= narrow_division(o, node);
    return undo_shifts(o) || changed;
}

bool split_rows(Optimizer *o) {
    Graph *graph = o->graph;
    Node *root = graph->functions.items[0], *length = NULL;
    tree_each (node, root) {
        Node *divisor = item_divisor(node);
        if (divisor && !length && (divisor->op == OP_ARG || divisor->value >= MIN_ROW_LENGTH))
            length = divisor;
    }
    if (!length || graph->spread || !o->machine.is_vector || o->items.low < 0)
        return false;
    /* Either way, the choice is made again when the length crosses the line. */
    Builder b = builder_before(graph, root->first);
    Node *is_short = build_with_const(&b, OP_LT, length, MIN_ROW_LENGTH);
    bool splits = launch_value(length, o->args) >= MIN_ROW_LENGTH;
    build_assumption(&b, splits ? build_not(&b, is_short) : is_short)->flags = NODE_PROVEN;
    if (splits && length->type == TYPE_I64 && !assume_between(o, &b, length, 0, INT32_MAX - 1))
        return true;
    if (splits) {
        build_assumption(&b, build_not(&b, build_with_const(&b, OP_LT, graph_index(graph, OP_ITEM), 0)))->flags =
            NODE_PROVEN;
        graph->row_length = length;
        replace_divisions(graph, root);
    }
    return true;
}
