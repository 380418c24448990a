#include "opt/spread.h"

enum { MIN_TRIPS = 16 };

static void find_candidates(const Graph *graph, Node *owner, bool innermost, CountedLoopVec *found) {
    body_each (node, owner) {
        CountedLoop counted;
        bool fits = match_counted_loop(node, &counted) && node->outs.count == 1 && counted.exit->target == owner &&
                    owner->op == OP_SCOPE && !owner->outs.count && (node->flags & NODE_INDEPENDENT);
        uint32_t known = found->count;
        if (!fits || innermost)
            find_candidates(graph, node, innermost, found);
        if (fits && found->count == known)
            vec_push(graph->arena, found, counted);
    }
}

static bool is_in_any(const Node *node, const CountedLoopVec *loops) {
    vec_each (counted, loops)
        if (node_within(node, counted->loop))
            return true;
    return false;
}

static bool stores_in_a_loop(const Graph *graph) {
    tree_each (node, graph->functions.items[0])
        if (node->op == OP_STORE && enclosing_loop(node))
            return true;
    return false;
}

/* Every lane would repeat these. */
static bool has_lane_effects(const Graph *graph) {
    graph_each (node, graph)
        if (node->op == OP_CALL || node_has(node, ATOMIC) || (node->flags & NODE_FRESH))
            return true;
    return false;
}

/* Threads, unlike lanes in lockstep, would each repeat such an access at their own pace. */
static bool writes_outside_loops(const Graph *graph, const CountedLoopVec *loops) {
    graph_each (node, graph)
        if (node_has(node, READS | WRITES) && node_region(graph, node)->written && !is_in_any(node, loops))
            return true;
    return false;
}

void toggle_spreading(Graph *graph, const CountedLoopVec *loops) {
    graph->schedule.spread = !graph->schedule.spread;
    vec_each (counted, loops) {
        Node *loop = counted->loop;
        loop->flags ^= NODE_SPREAD;
        Builder before = builder_before(graph, loop), end = builder_before(graph, loop->last);
        loop->inputs[0] = graph->schedule.spread
                              ? build_binary(&before, OP_ADD, counted->first, graph_index(graph, OP_LANE))
                              : counted->first;
        loop->last->inputs[0] =
            build_binary(&end, OP_ADD, counted->counter,
                         graph->schedule.spread ? graph_index(graph, OP_LANE_COUNT) : build_int(&end, 1));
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
        if (confirm_assumption(ranges, guards[2 * i + 1]) && !is_short)
            loops->items[kept++] = loops->items[i];
    }
    loops->count = kept;
}

static const char *find_obstacle(Optimizer *o, bool innermost, CountedLoopVec *loops) {
    Graph *graph = o->graph;
    if (has_lane_effects(graph))
        return "the item allocates, recurses or uses an atomic";
    find_candidates(graph, graph->functions.items[0], innermost, loops);
    if (!loops->count)
        return "the iterations of its loops may depend on each other";
    choose_loops(o, loops);
    if (!loops->count)
        return "its loops are short";
    return !o->machine.is_vector && writes_outside_loops(graph, loops) ? "it also writes outside its loops" : NULL;
}

CountedLoopVec find_spreadable(Optimizer *o, bool innermost, const char **why) {
    CountedLoopVec loops = {0};
    *why = !o->graph->schedule.row_length && stores_in_a_loop(o->graph) ? find_obstacle(o, innermost, &loops) : NULL;
    return *why ? (CountedLoopVec){0} : loops;
}

void add_barriers(Graph *graph, const CountedLoopVec *loops) {
    vec_each (counted, loops) {
        Builder after = builder_before(graph, counted->loop->parent->next);
        build_node(&after, OP_BARRIER, TYPE_VOID, 0, NULL);
    }
}
