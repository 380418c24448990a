/* Marks the loops that store, carry nothing but their counter, and whose iterations never meet in memory. Those are the
 * ones that may be spread over lanes, or run several at a time. */
#include "opt/passes.h"

static bool stores(const Node *loop) {
    tree_each (node, loop)
        if (node->op == OP_STORE)
            return true;
    return false;
}

bool find_independent_loops(Optimizer *o) {
    Graph *graph = o->graph;
    Prover prover = {graph};
    bool changed = false;
    tree_each (loop, graph->functions.items[0]) {
        CountedLoop counted;
        if (loop->op != OP_LOOP || loop->outs.count != 1 || !match_counted_loop(loop, &counted) || !stores(loop))
            continue;
        prover.ranges = prover.ranges ? prover.ranges : current_ranges(o);
        bool is_independent = prover_settle(&prover, prove_independent(&prover, loop));
        loop->flags |= is_independent ? NODE_INDEPENDENT : 0;
        changed |= is_independent;
    }
    prover_finish(&prover, &o->claims);
    return changed;
}
