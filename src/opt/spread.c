/* When an item is a whole row, its inner loop is the dimension that lanes and threads want. This spreads the
 * iterations of such loops over the lanes of one item, if they are independent and it looks cheaper. The code outside
 * them is then the same in every lane. */
#include "opt/cost.h"
#include "opt/loops.h"

enum { MIN_TRIPS = 16 };

typedef Vec(CountedLoop) CountedLoopVec;

static void find_candidates(const Graph *graph, Node *owner, CountedLoopVec *found) {
    body_each (node, owner) {
        CountedLoop counted;
        if (match_counted_loop(node, &counted) && node->outs.count == 1 && counted.exit->target == owner &&
            owner->op == OP_SCOPE && !owner->outs.count && (node->flags & NODE_INDEPENDENT))
            vec_push(graph->arena, found, counted);
        else
            find_candidates(graph, node, found);
    }
}

static bool is_in_spread_loop(const Node *node) {
    while (node && !(node->flags & NODE_SPREAD))
        node = node->parent;
    return node != NULL;
}

/* Every lane would repeat these. */
static bool has_lane_effects(const Graph *graph) {
    graph_each (node, graph)
        if (node->op == OP_CALL || node_has(node, ATOMIC) || (node->flags & NODE_FRESH))
            return true;
    return false;
}

/* Threads, unlike lanes in lockstep, would each repeat such an access at their own pace. */
static bool writes_outside_loops(const Graph *graph) {
    graph_each (node, graph)
        if (node_has(node, READS | WRITES) && node_region(graph, node)->written && !is_in_spread_loop(node))
            return true;
    return false;
}

/* Called twice, it undoes itself. */
static void toggle_lanes(Graph *graph, const CountedLoopVec *loops) {
    graph->spread = !graph->spread;
    vec_each (counted, loops) {
        Node *loop = counted->loop;
        Builder before = builder_before(graph, loop), end = builder_before(graph, loop->last);
        loop->inputs[0] =
            graph->spread ? build_binary(&before, OP_ADD, counted->first, graph_index(graph, OP_LANE)) : counted->first;
        loop->last->inputs[0] = build_binary(&end, OP_ADD, counted->counter,
                                             graph->spread ? graph_index(graph, OP_LANE_COUNT) : build_int(&end, 1));
    }
}

/* Keeps the loops that are long enough, and whose counters cannot wrap when they take larger steps. */
static void choose_loops(Optimizer *o, CountedLoopVec *loops) {
    Node **guards = arena_array(o->graph->arena, Node *, (size_t)2 * loops->count);
    for (size_t i = 0; i < loops->count; i++) {
        const CountedLoop *counted = &loops->items[i];
        Builder b = builder_before(o->graph, counted->loop);
        guards[2 * i] = build_assumption(&b, build_with_const(&b, OP_LT, build_trip_count(&b, counted), MIN_TRIPS));
        Node *highest = build_binary(&b, OP_MAX, counted->first, counted->limit);
        guards[2 * i + 1] = build_assumption(&b, build_with_const(&b, OP_LT, highest, INT32_MAX / 2));
    }
    const Ranges *ranges = current_ranges(o);
    uint32_t kept = 0;
    for (size_t i = 0; i < loops->count; i++) {
        bool is_short = confirm_assumption(ranges, guards[2 * i]);
        if (confirm_assumption(ranges, guards[2 * i + 1]) && !is_short) {
            loops->items[i].loop->flags |= NODE_SPREAD;
            loops->items[kept++] = loops->items[i];
        }
    }
    loops->count = kept;
}

static bool spreading_pays(Optimizer *o, const CountedLoopVec *loops) {
    const Ranges *ranges = current_ranges(o);
    double by_items = vector_cost(o, ranges);
    toggle_lanes(o->graph, loops);
    bool pays = vector_cost(o, ranges) < by_items;
    if (!pays)
        toggle_lanes(o->graph, loops);
    return pays;
}

bool spread_loops(Optimizer *o) {
    Graph *graph = o->graph;
    CountedLoopVec loops = {0};
    if (!graph->row_length && !graph->spread && !has_lane_effects(graph))
        find_candidates(graph, graph->functions.items[0], &loops);
    if (!loops.count)
        return false;
    choose_loops(o, &loops);
    bool spreads = loops.count && (o->machine.is_vector || !writes_outside_loops(graph)) && spreading_pays(o, &loops);
    vec_each (counted, &loops) {
        Builder after = builder_before(graph, counted->loop->parent->next);
        if (!spreads)
            counted->loop->flags &= ~(unsigned)NODE_SPREAD;
        else if (!o->machine.is_vector)
            build_node(&after, OP_BARRIER, TYPE_VOID, 0, NULL);
    }
    return true;
}
