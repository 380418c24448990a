/* Java's atomics are sequentially consistent, and order the plain accesses around them. The IR's are relaxed, as a
 * GPU's are. So this puts a fence on each side of every atomic through which one item could learn of another:
 *
 *     parts[i] = x; if (done.incrementAndGet() == n) read(parts)  ->  store; fence; atomic_add; fence; load
 *
 * No later pass moves an access across a fence. A counter that is only added to, or a flag that no item sets, tells an
 * item nothing, and stays unfenced. It must run before the passes that make atomics of their own. */
#include "opt/loops.h"
#include "opt/passes.h"

static bool is_programs_atomic(const Graph *graph, const Node *node) {
    return node_has(node, ATOMIC) && node_region(graph, node)->kind <= REGION_COLUMN;
}

static bool follows_fence(const Node *node) {
    const Node *before = node->previous;
    while (before && (node_has(before, PURE) || before->op == OP_GUARD))
        before = before->previous;
    return before && before->op == OP_FENCE;
}

static void put_fence_before(Graph *graph, Node *node) {
    Builder b = builder_before(graph, node);
    if (!follows_fence(node))
        build_node(&b, OP_FENCE, TYPE_VOID, 0, NULL);
}

bool fence_atomics(Optimizer *o) {
    Graph *graph = o->graph;
    const uint32_t *uses = count_uses(graph);
    bool *is_more_than_counted = arena_array(graph->arena, bool, graph->regions.count), changed = false;
    graph_each (node, graph)
        if (is_programs_atomic(graph, node) && (node->op != OP_ATOMIC_ADD || uses[node->id]))
            is_more_than_counted[node->value] = true;
    graph_each (node, graph) {
        if (is_programs_atomic(graph, node) && is_more_than_counted[node->value] &&
            node_region(graph, node)->written_shared) {
            put_fence_before(graph, node);
            put_fence_before(graph, node->next);
            changed = true;
        }
    }
    return changed;
}
