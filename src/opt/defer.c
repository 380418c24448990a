/* A launch can run in place only if no item faults after a write, since the JVM runs such an item again. Where a check
 * such as a table look-up comes after a store, the stores are deferred: the target logs them, and makes them when the
 * item has passed its last check.
 *
 *     for x: out[x] = table[in[x]]    ->    for x: log(out, x, table[in[x]]);  make the logged stores
 *
 * That is legal if the item never loads what it has stored. The log has room for the most iterations of each loop
 * around a store, which are kept as the loop's value, and which each launch checks. */
#include <math.h>

#include "opt/passes.h"

/* Past these the log would not stay in the cache, and copies are as good. Lanes that are items each fill their own. */
static const double most_for_a_spread_item = 1 << 17, most_for_a_lane = 512;
enum { MOST_PAIRS = 1024 };

static Node *common_owner(const Node *x, const Node *y) {
    Node *owner = x->parent;
    while (!node_within(y, owner))
        owner = owner->parent;
    return owner;
}

static int64_t take_constant(const Node **index) {
    const Node *sum = *index;
    if (sum->op != OP_ADD || sum->inputs[1]->op != OP_CONST)
        return 0;
    *index = sum->inputs[0];
    return sum->inputs[1]->value;
}

static bool are_a_constant_apart(const Node *first, const Node *second) {
    const Node *x = first->inputs[1], *y = second->inputs[1];
    return take_constant(&x) != take_constant(&y) && x == y;
}

static bool never_loads_stored(Prover *prover, Node *store, Node *load, bool store_is_first) {
    Node *owner = common_owner(store, load);
    for (Node *loop = owner; loop->op != OP_FUNCTION; loop = loop->parent)
        if (loop->op == OP_LOOP && !prove_apart(prover, &(Question){store, load, loop, .carrier = loop}))
            return false;
    if (!store_is_first || are_a_constant_apart(store, load))
        return true;
    return owner->op != OP_FUNCTION &&
           prove_apart(prover, &(Question){store, load, owner, &owner, owner->op == OP_LOOP});
}

static bool can_defer(Prover *prover, Node *store, uint32_t *pairs) {
    const Graph *graph = prover->graph;
    if (store->op != OP_STORE || node_region(graph, store)->synchronizes)
        return false;
    CountedLoop counted;
    for (Node *loop = enclosing_loop(store); loop; loop = enclosing_loop(loop))
        if (!match_counted_loop(loop, &counted) || prover->ranges->trips[loop->id] == 0)
            return false;
    bool store_is_first = false;
    tree_each (node, graph->functions.items[0]) {
        store_is_first |= node == store;
        if (node->op == OP_FENCE)
            return false;
        if (!node_has(node, READS | WRITES) || node->value != store->value)
            continue;
        /* A store to a new object is made at once, and so could overtake a deferred one. */
        if (node->op != OP_LOAD ? !is_shared_write(node)
                                : ++*pairs > MOST_PAIRS || !never_loads_stored(prover, store, node, store_is_first))
            return false;
    }
    return true;
}

static bool may_fault_late(const Graph *graph, const Ranges *ranges) {
    tree_each (node, graph->functions.items[0])
        if (node->op == OP_LOOP && ranges->trips[node->id] == 0)
            return true; /* it will get fuel */
    return graph->faults_late;
}

static bool writes_an_array(const Graph *graph) {
    vec_each (region, &graph->regions)
        if (region->kind == REGION_ARRAYS && region->cell != CELL_REF && region->written_shared)
            return true;
    return false;
}

/* Somewhat longer loops may use the same kernel. */
static bool bound_trips(Optimizer *o, Node *loop, double trips) {
    CountedLoop counted;
    match_counted_loop(loop, &counted);
    Builder b = builder_before(o->graph, loop);
    Node *count = build_trip_count(&b, &counted);
    int64_t most = count->op == OP_CONST ? MAX(count->value, 1) : (int64_t)exp2(ceil(log2(trips + 1)));
    if (most > (int64_t)most_for_a_spread_item || !assume_between(o, &b, counted.first, 0, INT32_MAX / 2) ||
        !assume_between(o, &b, count, INT32_MIN / 2, most))
        return false;
    loop->value = most;
    return true;
}

bool defer_stores(Optimizer *o) {
    Graph *graph = o->graph;
    analyze_accesses(o);
    if (!o->machine.runs_in_place || o->is_nest || graph->schedule.spread || graph->functions.count > 1 ||
        !writes_an_array(graph))
        return false;
    Prover prover = {graph, current_ranges(o)};
    if (!may_fault_late(graph, prover.ranges))
        return false;
    NodeVec stores = {0};
    uint32_t pairs = 0;
    bool can = true;
    tree_each (node, graph->functions.items[0]) {
        if (is_shared_write(node)) {
            vec_push(graph->arena, &stores, node);
            can = can && can_defer(&prover, node, &pairs);
        }
    }
    if (!prover_settle(&prover, can))
        return false;
    prover_finish(&prover, &o->claims);
    vec_each (store, &stores)
        for (Node *loop = enclosing_loop(*store); loop; loop = enclosing_loop(loop))
            if (!loop->value && !bound_trips(o, loop, prover.ranges->trips[loop->id]))
                return true;
    vec_each (store, &stores)
        (*store)->flags |= NODE_DEFERRED;
    graph->schedule.defers_stores = true;
    analyze_accesses(o);
    return true;
}

static void set_deferring(Optimizer *o, bool defers) {
    graph_each (node, o->graph)
        if (is_shared_write(node))
            node->flags = defers ? node->flags | NODE_DEFERRED : node->flags & ~(unsigned)NODE_DEFERRED;
    o->graph->schedule.defers_stores = defers;
    analyze_accesses(o);
}

bool review_deferred_stores(Optimizer *o) {
    Graph *graph = o->graph;
    if (!graph->schedule.defers_stores)
        return false;
    double stores = 0;
    graph_each (node, graph)
        stores += node->flags & NODE_DEFERRED ? (double)most_runs(node, 1) : 0;
    bool lanes_are_items = !graph->schedule.spread && !graph->schedule.scalar;
    set_deferring(o, false);
    if (graph->faults_late && stores <= (lanes_are_items ? most_for_a_lane : most_for_a_spread_item))
        set_deferring(o, true);
    return !graph->schedule.defers_stores;
}
