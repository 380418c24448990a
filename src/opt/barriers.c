/* Checks that a group's lanes reach each barrier together, and does shuffles through shared memory where the machine
 * has none. */
#include "opt/barriers.h"

#include "opt/loops.h"
#include "opt/uniformity.h"

bool holds_barrier(const Node *root) {
    tree_each (node, root)
        if (is_barrier(node))
            return true;
    return is_barrier(root);
}

/* The one construct outside them that the nodes from `first` on jump to; null if there are several. */
static Node *only_exit(const Node *owner, const Node *first, uint32_t *jumps) {
    Node *exit = NULL;
    for (const Node *node = first; node; node = node_following(owner, node)) {
        if (node->op != OP_JUMP || node_within(node->target, owner))
            continue;
        if (exit && exit != node->target)
            return NULL;
        exit = node->target;
        ++*jumps;
    }
    return exit;
}

/* Lanes may part ways after a body's last barrier, so long as they all go on to one place. They now meet first. */
static void close_tail(Graph *graph, Node *owner) {
    Node *first = owner->first;
    body_each (node, owner) {
        if (!holds_barrier(node))
            continue;
        first = node->next;
        if (node->first)
            close_tail(graph, node);
    }
    uint32_t jumps = 0;
    Node *exit = first ? only_exit(owner, first, &jumps) : NULL;
    if (exit && !(jumps == 1 && owner->last->op == OP_JUMP))
        enclose_rest(graph, first, exit);
}

static void require_uniform(const Graph *graph) {
    const Lanes *lanes = analyze_uniformity(graph);
    graph_each (node, graph) {
        if (!is_barrier(node))
            continue;
        for (const Node *outer = node->parent; outer; outer = outer->parent)
            if (lanes[outer->id].divergent || (outer->op == OP_FUNCTION && outer != graph->functions.items[0]))
                bail(graph->arena, STATUS_UNSUPPORTED, "%s", graph->reasons.items[node->value].text);
    }
}

static void shuffle_through_memory(Graph *graph) {
    uint32_t region = UINT32_MAX;
    Node *lane = graph_index(graph, OP_LANE), *base = graph_const(graph, TYPE_I64, 0);
    graph_each (node, graph) {
        if (node->op != OP_SHUFFLE)
            continue;
        if (region == UINT32_MAX)
            region = graph_region(graph, REGION_SHARED, CELL_I32);
        graph->regions.items[region].fixed = graph->schedule.group_size;
        Builder b = builder_before(graph, node);
        build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);
        build_store(&b, region, base, lane, node->inputs[0])->flags |= NODE_FRESH;
        build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);
        node->inputs[1] = build_binary(&b, OP_ADD, build_with_const(&b, OP_AND, lane, -SUBGROUP_SIZE), node->inputs[1]);
        node->inputs[0] = base;
        node->op = OP_LOAD;
        node->value = region;
    }
}

bool check_barriers(Optimizer *o) {
    Graph *graph = o->graph;
    if (!graph->schedule.group_size)
        return false;
    close_tail(graph, graph->functions.items[0]);
    require_uniform(graph);
    if (!o->machine.has_shuffles)
        shuffle_through_memory(graph);
    return true;
}
