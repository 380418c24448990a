/* Chooses what the lanes of a vector, or the threads of a block, stand for: items, the iterations of an item's outer or
 * inner loops, or nothing. It takes the mapping that the cost model finds cheapest. */
#include <math.h>

#include "opt/cost.h"
#include "opt/spread.h"

/* The model does not count the barriers and the part-filled vectors that inner loops have more of. */
static const double inner_loop_handicap = 1.25;

/* Every lane has scratch memory of its own, where the JVM has one array for each thread. If the arrays may yet grow, a
 * launch checks that they have not grown too far. */
static bool scratch_fits_lanes(Optimizer *o) {
    Graph *graph = o->graph;
    size_t fixed = 0, scaled = 0, room = o->machine.lane_scratch;
    vec_each (region, &graph->regions) {
        if (region->kind == REGION_SCRATCH && (region->read || region->written)) {
            fixed += (size_t)region->fixed << cell_shift(region->cell);
            scaled += (size_t)region->scaled << cell_shift(region->cell);
        }
    }
    if (!room || fixed > room)
        return !room;
    vec_each (arg, &graph->args) {
        if (arg->kind == ARG_SCRATCH_LIMIT && scaled) {
            Builder b = builder_before(graph, graph->functions.items[0]->first);
            Node *fits =
                build_assumption(&b, build_with_const(&b, OP_LT, arg->node, (int64_t)((room - fixed) / scaled + 1)));
            return confirm_assumption(current_ranges(o), fits);
        }
    }
    return true;
}

static double spread_cost(Optimizer *o, const Ranges *ranges, const CountedLoopVec *loops) {
    if (!loops->count)
        return INFINITY;
    toggle_spreading(o->graph, loops);
    double cost = vector_cost(o, ranges);
    toggle_spreading(o->graph, loops);
    return cost;
}

static bool has_nested_candidates(const CountedLoopVec *loops) {
    vec_each (counted, loops)
        tree_each (node, counted->loop)
            if (node->flags & NODE_INDEPENDENT)
                return true;
    return false;
}

bool choose_mapping(Optimizer *o) {
    Graph *graph = o->graph;
    if (graph->schedule.spread)
        return false;
    if (graph->prefers_scalar && o->machine.is_vector) {
        graph->schedule.why_scalar = "each item has a table of its own";
        return graph->schedule.scalar = true;
    }
    const char *obstacle, *inner_obstacle;
    CountedLoopVec outer = find_spreadable(o, false, &obstacle), inner = {0};
    if (has_nested_candidates(&outer))
        inner = find_spreadable(o, true, &inner_obstacle);
    if (!outer.count && !o->machine.is_vector) {
        graph->schedule.why_not_spread = obstacle;
        return false;
    }
    const Ranges *ranges = current_ranges(o);
    double by_items = vector_cost(o, ranges), scalar = o->machine.is_vector ? scalar_cost(o, ranges) : INFINITY;
    double by_outer = spread_cost(o, ranges, &outer), by_inner = spread_cost(o, ranges, &inner) * inner_loop_handicap;
    if (MIN(by_outer, by_inner) < MIN(by_items, scalar)) {
        const CountedLoopVec *loops = by_inner < by_outer ? &inner : &outer;
        toggle_spreading(graph, loops);
        if (!o->machine.is_vector)
            synchronize_threads(graph, loops);
        analyze_accesses(o);
        return true;
    }
    graph->schedule.why_not_spread = obstacle;
    graph->schedule.why_scalar = scalar < by_items && graph->vector_length ? "it has vectors of its own"
                                 : scalar < by_items                       ? "lanes would gather or diverge too much"
                                 : o->machine.is_vector && !scratch_fits_lanes(o)
                                     ? "the arrays that it makes are too large for lanes"
                                     : NULL;
    graph->schedule.scalar = graph->schedule.why_scalar != NULL;
    return graph->schedule.scalar || outer.count;
}
