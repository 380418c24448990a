/* A barrier is safe unless lanes can part ways before it: at a `when` around it, or by a jump past it. */
#include "opt/loops.h"
#include "opt/uniformity.h"
#include "target/threads/steps.h"

/* Whether only some of the lanes that entered `outer` may reach `node`, going by the `when`s between. */
static bool is_conditional(const Lanes *lanes, const Node *node, const Node *outer) {
    for (; node != outer; node = node->parent)
        if (node->op == OP_WHEN && lanes[node->id].divergent)
            return true;
    return false;
}

bool has_divergent_barrier(const Graph *graph) {
    const Node *function = graph->functions.items[0];
    const Lanes *lanes = analyze_uniformity(graph);
    /* By construct: whether some lanes have left it, and whether a barrier in it has been passed. */
    bool *left = arena_array(graph->arena, bool, graph->node_count);
    bool *waited = arena_array(graph->arena, bool, graph->node_count);
    tree_each (node, function) {
        if (node->op == OP_BARRIER) {
            if (is_conditional(lanes, node, function))
                return true;
            for (const Node *outer = node->parent; outer; outer = outer->parent) {
                if (left[outer->id])
                    return true;
                waited[outer->id] = true;
            }
        }
        if (node->op != OP_JUMP)
            continue;
        bool partial = left[node->target->id], repeats = false;
        for (const Node *outer = node->parent; outer != node->target; outer = outer->parent) {
            /* In a loop, jumps that come later in the text may have been taken too. */
            repeats |= outer->op == OP_LOOP;
            partial |= left[outer->id] || (lanes[outer->id].divergent && (repeats || outer->op == OP_WHEN));
        }
        left[node->target->id] = partial;
        /* The lanes that stay come round to that barrier again. */
        for (const Node *outer = node->parent; partial && outer != node->target; outer = outer->parent)
            if (outer->op == OP_LOOP && waited[outer->id])
                return true;
    }
    return false;
}
