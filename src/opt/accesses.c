/* Finds what is read and written, and whether a fault can come after a write. Lanes run in lockstep and fault
 * together, so "after" follows the order of the text, and goes round loops. */
#include "opt/loops.h"
#include "opt/passes.h"

static bool may_fault(const Node *node) {
    return (node_has(node, FAULTS) && !(node->flags & NODE_PROVEN)) || (node->flags & NODE_METERED) ||
           node->op == OP_CALL;
}

static bool contains(const Node *root, bool (*test)(const Node *node)) {
    tree_each (node, root)
        if (test(node))
            return true;
    return false;
}

static bool writes_at_once(const Node *node) {
    return is_shared_write(node) && !(node->flags & NODE_DEFERRED);
}

static bool faults_late(const Graph *graph) {
    bool wrote = false, functions_write = false;
    for (uint32_t i = 1; i < graph->functions.count; i++)
        functions_write |= contains(graph->functions.items[i], is_shared_write);
    tree_each (node, graph->functions.items[0]) {
        wrote = wrote || (node->op == OP_LOOP && contains(node, writes_at_once)) ||
                (node->op == OP_CALL && functions_write);
        if (wrote && may_fault(node))
            return true;
        wrote |= writes_at_once(node);
    }
    return false;
}

bool analyze_accesses(Optimizer *o) {
    Graph *graph = o->graph;
    const uint32_t *uses = count_uses(graph);
    vec_each (region, &graph->regions) {
        region->read = region->written = region->written_shared = false;
        region->only_added_to = true;
    }
    graph->polls = false;
    graph_each (node, graph) {
        graph->polls |= graph->reads_volatile && (node->flags & NODE_METERED);
        if (!node_has(node, READS | WRITES))
            continue;
        Region *region = node_region(graph, node);
        region->read |= node_has(node, READS);
        region->written |= node_has(node, WRITES);
        region->written_shared |= is_shared_write(node);
        region->only_added_to &= node->op == OP_ATOMIC_ADD && !uses[node->id];
        for (const Node *outer = node; outer && region->synchronizes && uses[node->id]; outer = outer->parent)
            graph->polls |= (outer->flags & NODE_METERED) != 0;
    }
    graph->may_fault = contains(graph->functions.items[0], may_fault);
    graph->faults_late = faults_late(graph);
    /* An item that has faulted in one block of its sum is still taken through the others. */
    graph->faults_late |= graph->schedule.blocked_limit && graph->may_fault;
    /* One lane of a group may write while another is yet to fault. */
    vec_each (region, &graph->regions)
        graph->faults_late |= graph->schedule.group_size && graph->may_fault && region->written_shared;
    return false;
}
