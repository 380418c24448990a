/* Recovers rows and columns from `item / n` and `item % n`. A vector then lies within one row, so the row is the same
 * in all lanes and the columns are adjacent. Threads gain nothing from this. */
#include "opt/passes.h"

/* Shorter rows would leave most lanes idle. */
enum { MIN_ROW_LENGTH = 32 };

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
        if (item_divisor(node) == graph->schedule.row_length)
            node_replace(node, graph_index(graph, node->op == OP_DIV ? OP_ROW : OP_COLUMN));
    }
}

bool split_rows(Optimizer *o) {
    Graph *graph = o->graph;
    Node *root = graph->functions.items[0], *length = NULL;
    tree_each (node, root) {
        Node *divisor = item_divisor(node);
        if (divisor && !length && (divisor->op == OP_ARG || divisor->value >= MIN_ROW_LENGTH))
            length = divisor;
    }
    if (!length || graph->schedule.spread || !o->machine.is_vector || o->items.low < 0)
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
        graph->schedule.row_length = length;
        replace_divisions(graph, root);
    }
    return true;
}
