/* Puts functions back in place of their calls, where that adds little code. The front end makes functions to save
 * parsing, and many of them come to a few operations. In place, their checks can be proven and their constants folded.
 *
 * A function comes after those that it calls, unless it is recursive, so its size is final when its turn comes. */
#include "opt/passes.h"

/* In nodes. A call costs about as much as a small function does. Past the second, LLVM's time grows too fast. */
enum { SMALL_FUNCTION = 40, MOST_GROWTH = 600, LARGEST_CALLER = 6000 };

static uint32_t size_of(const Node *function) {
    uint32_t size = 0;
    tree_each (node, function)
        size++;
    return size;
}

/* Whether it calls itself, or one whose turn is yet to come. */
static bool may_recurse(const Node *function, const bool *is_done) {
    tree_each (node, function)
        if (node->op == OP_CALL && !is_done[node->target->id])
            return true;
    return false;
}

static void inline_call(Graph *graph, Node *call) {
    Builder b = builder_before(graph, call);
    Cloner cloner = {build_scope(&b)};
    Node *scope = cloner.b.parent;
    const Node *function = call->target;
    clone_as(&cloner, function, scope);
    for (uint32_t i = 0; i < call->input_count; i++)
        clone_as(&cloner, function->outs.items[i], call->inputs[i]);
    body_each (node, function)
        clone_node(&cloner, node);
    vec_each (result, &call->outs)
        (*result)->replacement = node_add_out(graph, scope, (*result)->type);
    node_remove(call);
}

static const Node *function_of(const Node *node) {
    while (node->parent)
        node = node->parent;
    return node;
}

bool inline_functions(Optimizer *o) {
    Graph *graph = o->graph;
    bool *is_done = arena_array(graph->arena, bool, graph->node_count), changed = false;
    for (uint32_t i = 1; i < graph->functions.count; i++) {
        const Node *function = graph->functions.items[i];
        NodeVec calls = {0};
        graph_each (node, graph) {
            node_resolve_inputs(node);
            if (node->op == OP_CALL && node->target == function)
                vec_push(graph->arena, &calls, node);
        }
        uint32_t size = size_of(function);
        bool pays = size <= SMALL_FUNCTION || size * (calls.count - 1) <= MOST_GROWTH;
        pays = pays && find_return(function) && !may_recurse(function, is_done);
        is_done[function->id] = true;
        vec_each (call, &calls) {
            if (pays && (size <= SMALL_FUNCTION || size_of(function_of(*call)) + size <= LARGEST_CALLER)) {
                inline_call(graph, *call);
                changed = true;
            }
        }
    }
    graph_each (node, graph)
        node_resolve_inputs(node);
    return changed;
}
