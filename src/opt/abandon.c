/* Lets a trial on `cpu` be abandoned in the middle of a long item (device/trial.h). In each nest, the innermost loops
 * that run for long enough look at the trial's flag, so that looking costs next to nothing and still happens often. */
#include "opt/loops.h"
#include "opt/passes.h"

/* Iterations, counting those of inner loops: about a millisecond's worth. */
static const double long_nest = 1 << 17;

/* Gives the iterations in a body since the last look. */
static double mark_long_loops(const Ranges *ranges, Node *owner, bool *changed) {
    double total = 0;
    body_each (node, owner) {
        double inner = node->op == OP_CALL ? long_nest : mark_long_loops(ranges, node, changed);
        if (node->op != OP_LOOP) {
            total += inner;
            continue;
        }
        /* An outermost loop with no known bound may be all of the item. */
        double trips = ranges->trips[node->id];
        double iterations = (trips > 0 ? trips : enclosing_loop(node) ? GUESSED_TRIPS : long_nest) * (1 + inner);
        bool looks = iterations >= long_nest && (inner > 0 || trips == 0 || trips >= 16 * long_nest);
        node->flags |= looks ? NODE_ABANDONS : 0;
        *changed |= looks;
        total += looks ? 0 : iterations;
    }
    return total;
}

bool allow_abandoning(Optimizer *o) {
    bool changed = false;
    if (o->machine.runs_in_place && !o->is_explicit)
        mark_long_loops(current_ranges(o), o->graph->functions.items[0], &changed);
    return changed;
}
