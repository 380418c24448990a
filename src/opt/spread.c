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

/* Every lane would repeat these. Threads can leave allocation to the first of them. */
static bool has_lane_effects(const Optimizer *o) {
    graph_each (node, o->graph) {
        bool is_new = (node->flags & NODE_FRESH) != 0;
        if (!o->machine.is_vector && is_new && node_region(o->graph, node)->kind != REGION_SCRATCH &&
            (node->op == OP_STORE || (is_allocation(o->graph, node) && !enclosing_loop(node))))
            continue;
        if (node->op == OP_CALL || node_has(node, ATOMIC) || is_new)
            return true;
    }
    return false;
}

/* Whether it does not matter how many threads do it, or when: they all store the same value, and nothing else does. */
static bool is_repeatable(const Graph *graph, const Node *access) {
    const Region *region = node_region(graph, access);
    if (region->kind == REGION_HEADER || is_allocation(graph, access))
        return true;
    graph_each (node, graph)
        if (node_has(node, READS | WRITES) && node->value == access->value && node != access)
            return false;
    return !enclosing_loop(access);
}

/* Threads, unlike lanes in lockstep, would each repeat such an access at their own pace. */
static bool writes_outside_loops(const Graph *graph, const CountedLoopVec *loops) {
    graph_each (node, graph)
        if (node_has(node, READS | WRITES) && node_region(graph, node)->written && !is_in_any(node, loops) &&
            !is_repeatable(graph, node))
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
    bool has_long_loop = false;
    for (size_t i = 0; i < loops->count; i++) {
        bool is_short = confirm_assumption(ranges, guards[2 * i]);
        has_long_loop |= !is_short;
        /* One that hardly runs is no reason to leave the others. */
        bool is_idle = is_short && ranges->trips[loops->items[i].loop->id] <= 1;
        if (confirm_assumption(ranges, guards[2 * i + 1]) && (!is_short || is_idle))
            loops->items[kept++] = loops->items[i];
    }
    loops->count = has_long_loop ? kept : 0;
}

static const char *find_obstacle(Optimizer *o, bool innermost, CountedLoopVec *loops) {
    Graph *graph = o->graph;
    if (has_lane_effects(o))
        return "the item makes arrays or objects, recurses or uses an atomic";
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

/* The first thread allocates, and tells the others through shared memory. */
static void share_allocation(Graph *graph, Node *allocation) {
    uint32_t slot = graph_region(graph, REGION_SHARED, CELL_I64);
    graph->regions.items[slot].fixed = 1;
    Builder b = builder_before(graph, allocation);
    Node *base = graph_const(graph, TYPE_I64, 0), *zero = build_int(&b, 0);
    Cloner first = {build_if(&b, build_binary(&b, OP_EQ, graph_index(graph, OP_LANE), zero))};
    build_store(&first.b, slot, base, zero, clone_node(&first, allocation))->flags |= NODE_FRESH;
    build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);
    Node *start = build_load(&b, slot, base, zero);
    build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);
    node_replace(allocation, start);
}

void synchronize_threads(Graph *graph, const CountedLoopVec *loops) {
    NodeVec allocations = {0};
    graph_each (node, graph)
        if (is_allocation(graph, node))
            vec_push(graph->arena, &allocations, node);
    vec_each (allocation, &allocations)
        share_allocation(graph, *allocation);
    graph_each (node, graph)
        node_resolve_inputs(node);
    vec_each (counted, loops) {
        Builder after = builder_before(graph, counted->loop->parent->next);
        build_node(&after, OP_BARRIER, TYPE_VOID, 0, NULL);
    }
}
