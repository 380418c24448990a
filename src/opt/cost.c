#include "opt/cost.h"

#include "opt/panels.h"

/* An operation on a vector of typical width counts 1. Gathers go about an element at a time, and lanes idle while the
 * longest of their loops runs. */
static const double typical_lanes = 12, scattered_cost = 20, streamed_cost = 8, run_cost = 5, uneven_trips = 2,
                    threads_to_fill_a_gpu = 65536;

/* A core does several scalar operations in the time of one on vectors. The wait is in those. */
static const double scalars_at_once = 2.5, wait_in_a_walk = 60;
static const double cached_elements = 1e5;

/* A warp's load takes a cycle for each cache line that it touches, in which its processor could issue four operations.
 * A short loop is over before more threads could matter. */
static const double warp = 32, line_cost = 4, threads_to_hide_waits = 1 << 17, trips_worth_more_threads = 256;
enum { MAX_DEPTH = 10 };

typedef struct {
    const Graph *graph;
    const Ranges *ranges;
    const Lanes *lanes; /* null for scalar code */
    const bool *kept;
    bool is_vector;
} Estimate;

static bool has_uneven_trips(const Estimate *e, const Node *loop) {
    body_each (node, loop)
        if (node->op == OP_WHEN && e->lanes[node->id].divergent && jumps_out_of(loop))
            return true;
    return false;
}

static double repeats_of(const Estimate *e, Node *construct) {
    if (construct->op != OP_LOOP)
        return 1;
    double trips = e->ranges->trips[construct->id] > 0 ? e->ranges->trips[construct->id] : GUESSED_TRIPS;
    if (e->graph->schedule.spread && (construct->flags & NODE_SPREAD))
        return trips / typical_lanes;
    if (!e->lanes && trips >= 4 * typical_lanes && is_plain_reduction(e->graph, construct))
        return trips / typical_lanes * scalars_at_once;
    return e->lanes && has_uneven_trips(e, construct) ? trips * uneven_trips : trips;
}

static bool depends_on_item(const Node *value, int depth) {
    bool depends = value->op == OP_ITEM || depth == 0;
    for (uint32_t i = 0; i < value->input_count && !depends; i++)
        depends = depends_on_item(value->inputs[i], depth - 1);
    return depends;
}

/* Each spread item reads the same data, too much for the cache. As lanes, items would share one pass over it. */
static bool is_streamed(const Estimate *e, const Node *access) {
    double elements = 1;
    for (const Node *loop = enclosing_loop(access); loop; loop = enclosing_loop(loop))
        elements *= e->ranges->trips[loop->id];
    return e->is_vector && e->graph->schedule.spread && elements > cached_elements &&
           !lanes_uniform(e->lanes[access->inputs[1]->id]) && !depends_on_item(access, MAX_DEPTH);
}

static bool is_made_from(const Node *value, const Node *out, int depth) {
    bool is = value == out;
    for (uint32_t i = 0; i < value->input_count && !is && depth > 0; i++)
        is = is_made_from(value->inputs[i], out, depth - 1);
    return is;
}

static bool steps_evenly(const Node *out, const Node *next) {
    return next->op == OP_ADD && next->inputs[0] == out && !node_within(next->inputs[1], out->parent);
}

static bool may_stay(const Node *out, const Node *next) {
    return next->op == OP_SELECT && (next->inputs[1] == out || next->inputs[2] == out);
}

static bool always(bool (*holds)(const Node *out, const Node *next), const Node *out) {
    tree_each (node, out->parent)
        if (node->target == out->parent && !holds(out, node->inputs[out->value]))
            return false;
    return true;
}

/* Whether each iteration finds out where the next one reads, as down a tree or in a binary search. An item on its own
 * then waits at every step. An index that a counter's loop only sometimes changes, as the best so far, is not waited
 * for. */
static bool is_walk(const Node *loop) {
    bool counts = false;
    vec_each (out, &loop->outs)
        counts = counts || always(steps_evenly, *out);
    vec_each (out, &loop->outs) {
        if (always(steps_evenly, *out) || (counts && always(may_stay, *out)))
            continue;
        tree_each (node, loop)
            if (node->op == OP_LOAD && enclosing_loop(node) == loop && is_made_from(node, *out, MAX_DEPTH))
                return true;
    }
    return false;
}

double operation_cost(const Node *node) {
    if (node->op == OP_DIV || node->op == OP_REM || node->op == OP_SQRT)
        return 8;
    return node->op != OP_NOT && node->op != OP_BOUNDED && !(node->op == OP_GUARD && (node->flags & NODE_PROVEN));
}

static double cost_of(const Estimate *e, const Node *owner) {
    double cost = !e->lanes && owner->op == OP_LOOP && is_walk(owner) ? wait_in_a_walk : 0;
    body_each (node, owner) {
        if (node_has(node, HAS_BODY))
            cost += repeats_of(e, node) * cost_of(e, node);
        else if (e->lanes && node_has(node, READS | WRITES))
            cost += is_streamed(e, node) ? streamed_cost
                    : !e->kept[node->id] && (is_scattered(e->graph, e->lanes, node) || node_has(node, ATOMIC))
                        ? (e->is_vector && walks_a_run(e->graph, node) ? run_cost : scattered_cost)
                        : 1;
        else
            cost += operation_cost(node);
    }
    return cost;
}

static double total_cost(const Estimate *e) {
    double cost = 0;
    vec_each (function, &e->graph->functions)
        cost += cost_of(e, *function);
    return cost;
}

/* By node id: the loads that vectors do once, and keep in a panel or a slot. */
static const bool *find_kept_loads(const Graph *graph, const Lanes *lanes) {
    bool *kept = find_packable(graph, lanes);
    graph_each (node, graph)
        kept[node->id] |= node->op == OP_LOAD && loop_that_repeats(graph, node);
    return kept;
}

double vector_cost(const Optimizer *o, const Ranges *ranges) {
    const Graph *graph = o->graph;
    Estimate e = {graph, ranges, .is_vector = o->machine.is_vector};
    e.lanes = e.is_vector ? analyze_uniformity_through_calls(graph) : analyze_uniformity(graph);
    e.kept = e.is_vector ? find_kept_loads(graph, e.lanes) : arena_array(graph->arena, bool, graph->node_count);
    if (graph->schedule.spread)
        return total_cost(&e);
    double items = (double)(o->items.high - o->items.low + 1);
    return total_cost(&e) / typical_lanes * (o->machine.is_vector ? 1 : MAX(1, threads_to_fill_a_gpu / items));
}

double scalar_cost(const Optimizer *o, const Ranges *ranges) {
    /* LLVM packs the lanes of the program's own vectors together again. */
    double at_once = MAX(scalars_at_once, MIN(typical_lanes, (double)o->graph->vector_length));
    return total_cost(&(Estimate){o->graph, ranges}) / at_once;
}

double team_cost(const TeamLoop *loop, uint32_t size) {
    double lines = loop->row_loads * warp / size + loop->column_loads * size;
    double step = loop->free_cost + size * loop->ordered_cost + line_cost * lines;
    double idleness = loop->trips >= trips_worth_more_threads ? threads_to_hide_waits / (loop->items * size) : 1;
    return step * MAX(idleness, 1);
}
