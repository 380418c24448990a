#include "runtime/ordering.h"

static bool may_repeat(const Graph *graph, const Node *node) {
    for (; node->parent; node = node->parent)
        if (node->op == OP_LOOP)
            return true;
    return node != graph->functions.items[0];
}

static bool reads_shared(const Graph *graph, const Node *node) {
    const Region *region = node_has(node, READS) ? node_region(graph, node) : NULL;
    return node->op == OP_CALL || (region && (region->kind == REGION_ARRAYS || region->kind == REGION_COLUMN));
}

Ordering graph_ordering(const Graph *graph) {
    Ordering ordering = graph->reads_volatile ? ORDERING_READS : ORDERING_NONE;
    vec_each (function, &graph->functions) {
        bool has_added = false;
        tree_each (node, *function) {
            if (has_added && reads_shared(graph, node))
                return ORDERING_ORDERS;
            if (!node_has(node, READS | WRITES) || !node_region(graph, node)->synchronizes)
                continue;
            if (!node_region(graph, node)->only_added_to || may_repeat(graph, node) || graph->reads_volatile)
                return ORDERING_ORDERS;
            has_added = true;
            ordering = ORDERING_COUNTS;
        }
    }
    return ordering;
}
