/* Splits a loop over numbered tiles into one over their rows and one over their columns, in the same order, so that
 * merge_strips() can undo each.
 *
 *     for (t = 0; t < n; t++) ... t / across ... t % across   ->   for (r ...) for (c = 0; c < across; c++)
 */
#include "opt/loops.h"
#include "opt/passes.h"

enum { MAX_DEPTH = 4, FAR = 1 << 30 };

/* The division or remainder of the counter that the value comes from, or null. */
static Node *find_part(Node *value, Op op, const CountedLoop *counted, int depth) {
    if (value->op == op && value->inputs[0] == counted->counter && !node_within(value->inputs[1], counted->loop))
        return value;
    for (uint32_t i = 0; depth > 0 && node_has(value, PURE) && i < value->input_count; i++) {
        Node *part = find_part(value->inputs[i], op, counted, depth - 1);
        if (part)
            return part;
    }
    return NULL;
}

/* The divisor, if a loop starts at a multiple of the quotient and another at one of the remainder. */
static Node *tiles_across(const CountedLoop *counted) {
    Node *row = NULL, *column = NULL;
    tree_each (node, counted->loop) {
        CountedLoop inner;
        if (node->op == OP_LOOP && match_counted_loop(node, &inner)) {
            row = row ? row : find_part(inner.first, OP_DIV, counted, MAX_DEPTH);
            column = column ? column : find_part(inner.first, OP_REM, counted, MAX_DEPTH);
        }
    }
    return row && column && row->inputs[1] == column->inputs[1] ? row->inputs[1] : NULL;
}

static bool unflatten(Optimizer *o, Node *loop) {
    CountedLoop counted;
    if (loop->op != OP_LOOP || loop->outs.count != 1 || !match_counted_loop(loop, &counted) || counted.inclusive ||
        counted.exit->input_count)
        return false;
    Node *across = tiles_across(&counted), *row, *column;
    Builder b = builder_before(o->graph, loop);
    if (!across || !assume_between(o, &b, counted.first, 0, 0) || !assume_between(o, &b, counted.limit, 0, FAR) ||
        !assume_between(o, &b, across, 1, FAR) ||
        !assume_between(o, &b, build_binary(&b, OP_REM, counted.limit, across), 0, 0))
        return false;
    Builder rows = build_repeat(&b, build_binary(&b, OP_DIV, counted.limit, across), &row);
    Cloner cloner = {build_repeat(&rows, across, &column)};
    clone_as(&cloner, counted.counter,
             build_binary(&cloner.b, OP_ADD, build_binary(&cloner.b, OP_MUL, row, across), column));
    tree_each (node, loop) {
        if ((node->op != OP_DIV && node->op != OP_REM) || node->inputs[0] != counted.counter ||
            node->inputs[1] != across)
            continue;
        node->inputs[0] = node->op == OP_DIV ? row : column;
        node->inputs[1] = build_int(&b, 0);
        node->op = OP_ADD;
    }
    body_each (node, loop)
        if (node != counted.exit->parent && node != loop->last)
            clone_node(&cloner, node);
    build_jump(&b, counted.exit->target, 0, NULL);
    node_remove(loop);
    return true;
}

bool unflatten_tiles(Optimizer *o) {
    tree_each (node, o->graph->functions.items[0])
        if (unflatten(o, node))
            return true;
    return false;
}
