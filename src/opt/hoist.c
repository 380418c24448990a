/* Moves what a loop does not change to just before it, so that later passes see its bounds and bases from outside.
 * Pure values move from anywhere but conditional code. Guards and loads move only if every entry to the loop
 * reaches them first. */
#include "opt/passes.h"

static bool has_outside_inputs(const Node *node, const Node *loop) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node_within(node->inputs[i], loop))
            return false;
    return true;
}

static bool hoist_from(const Graph *graph, Node *loop, Node *body, bool *always_reached) {
    bool changed = false;
    body_each (node, body) {
        bool fixed_load = node->op == OP_LOAD && !node_region(graph, node)->written;
        bool movable = (node_has(node, PURE) && node->op != OP_NATIVE) ||
                       (*always_reached && (fixed_load || node->op == OP_GUARD));
        if (movable && has_outside_inputs(node, loop)) {
            node_remove(node);
            node_insert(loop->parent, loop, node);
            changed = true;
        } else if (node->op == OP_SCOPE) {
            changed |= hoist_from(graph, loop, node, always_reached);
        } else if (!node_has(node, PURE) && node->op != OP_LOAD) {
            *always_reached = false;
        }
    }
    return changed;
}

static bool hoist_within(const Graph *graph, Node *owner) {
    bool changed = false, always_reached = true;
    body_each (node, owner)
        changed |= hoist_within(graph, node);
    return (owner->op == OP_LOOP && hoist_from(graph, owner, owner, &always_reached)) || changed;
}

bool hoist_invariants(Optimizer *o) {
    bool changed = false;
    vec_each (function, &o->graph->functions)
        changed |= hoist_within(o->graph, *function);
    return changed;
}
