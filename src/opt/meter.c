/* Gives fuel to the loops that must not run without limit. One that reads an atomic may be waiting for another
 * thread, which it cannot see from a copy, or for another lane, which cannot run. And on pinned arrays, any loop with
 * no known bound holds up the collector. */
#include "opt/passes.h"

static bool may_read_atomic(const Graph *graph, const Node *loop) {
    tree_each (node, loop)
        if (node->op == OP_CALL || (node_has(node, READS) && node_region(graph, node)->synchronizes))
            return true;
    return false;
}

bool meter_loops(Optimizer *o) {
    Graph *graph = o->graph;
    const Ranges *ranges = current_ranges(o);
    bool changed = false, has_atomics = false;
    vec_each (region, &graph->regions)
        has_atomics |= region->synchronizes && region->read;
    graph_each (node, graph) {
        if (node->op != OP_LOOP)
            continue;
        /* A loop that this launch does not reach shows one trip. */
        double trips = ranges->trips[node->id];
        bool may_wait = has_atomics && trips <= 1 && may_read_atomic(graph, node);
        if (may_wait || (trips == 0 && o->machine.runs_in_place && !o->is_nest)) {
            node->flags |= NODE_METERED;
            node->value =
                graph_reason(graph, REASON_FUEL, may_wait ? "it waits on an atomic variable" : "a loop runs for long");
            graph_arg(graph, TYPE_I64, ARG_FUEL, 0, 0);
            changed = true;
        }
    }
    return changed;
}
