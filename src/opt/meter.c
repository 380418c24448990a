/* Gives fuel to the loops that must not run without limit. One that reads an atomic or a volatile may be waiting for
 * another thread, which it cannot see from a copy, or for another lane, which cannot run. On pinned arrays, any loop
 * with no known bound holds up the collector. And under a display's watchdog, such a loop or a recursion could get the
 * GPU reset. A launch turns the time that it can allow into fuel, by Ranges.work_per_fuel. */
#include "opt/passes.h"

/* In the operations of Ranges.work: about a second. A longer item may count on being told to stop. */
static const double longest_unwatched_work = 1e9;

static bool may_read_atomic(const Graph *graph, const Node *loop) {
    tree_each (node, loop)
        if (node->op == OP_CALL || (node_has(node, READS) && node_region(graph, node)->synchronizes))
            return true;
    return false;
}

/* Null if the node needs no fuel. */
static const char *reason_to_meter(const Optimizer *o, const Ranges *ranges, const Node *node, bool has_atomics) {
    if (node->op == OP_CALL)
        return o->machine.has_watchdog && !o->is_nest ? "a recursion runs for long" : NULL;
    if (node->op != OP_LOOP)
        return NULL;
    /* A loop that this launch does not reach shows one trip. */
    double trips = ranges->trips[node->id];
    if (has_atomics && trips <= 1 && may_read_atomic(o->graph, node))
        return "it waits on an atomic variable";
    if (o->graph->reads_volatile && (trips <= 1 || ranges->work > longest_unwatched_work))
        return "it may be waiting for a volatile field to change";
    bool must_be_brief = o->machine.runs_in_place || o->machine.has_watchdog;
    return trips == 0 && must_be_brief && !o->is_nest ? "a loop runs for long" : NULL;
}

bool meter_loops(Optimizer *o) {
    Graph *graph = o->graph;
    const Ranges *ranges = current_ranges(o);
    bool changed = false, has_atomics = false;
    vec_each (region, &graph->regions)
        has_atomics |= region->synchronizes && region->read;
    graph_each (node, graph) {
        const char *reason = reason_to_meter(o, ranges, node, has_atomics);
        if (reason) {
            node->flags |= NODE_METERED;
            node->value = graph_reason(graph, REASON_FUEL, reason);
            graph_arg(graph, TYPE_I64, ARG_FUEL, 0, 0);
            changed = true;
        }
    }
    return changed;
}
