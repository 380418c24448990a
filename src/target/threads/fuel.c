/* An item's metered loops and calls all draw on one count of fuel. It is a value, which goes into and comes out of each
 * construct that burns any, so that a target can keep it in a register:
 *
 *     loop +metered { ...; jump }  ->  loop %fuel -> %left { guard %left > 0; ...; jump %left - 1 } */
#include "target/threads/steps.h"

static Node *burn_before(Graph *graph, Node *position, Node *metered, Node *fuel) {
    if (!(metered->flags & NODE_METERED))
        return fuel;
    metered->flags &= ~(unsigned)NODE_METERED;
    Builder b = builder_before(graph, position);
    build_guard(&b, build_not(&b, build_with_const(&b, OP_LT, fuel, 1)), (uint32_t)metered->value);
    return build_with_const(&b, OP_ADD, fuel, -1);
}

/* `carries` tells, by id, the constructs whose jumps take the fuel along. */
static void pass_fuel(Graph *graph, const bool *carries, Node *owner, Node *fuel) {
    body_each (node, owner) {
        if (node->op == OP_JUMP && carries[node->target->id]) {
            node_add_input(graph, node, fuel);
        } else if (node->op == OP_CALL) {
            node_add_input(graph, node, burn_before(graph, node, node, fuel));
            fuel = node_add_out(graph, node, TYPE_I32);
        } else if (node->op == OP_LOOP && carries[node->id]) {
            node_add_input(graph, node, fuel);
            pass_fuel(graph, carries, node, burn_before(graph, node->first, node, node_add_out(graph, node, TYPE_I32)));
        } else {
            pass_fuel(graph, carries, node, fuel);
            fuel = node->op == OP_SCOPE && carries[node->id] ? node_add_out(graph, node, TYPE_I32) : fuel;
        }
    }
}

/* An int is cheaper to count than a long, and lasts for seconds. */
static Node *full_fuel(Graph *graph, Node *item) {
    Builder b = builder_before(graph, item->first);
    Node *fuel = graph_arg(graph, TYPE_I64, ARG_FUEL, 0, 0);
    return build_select(&b, build_with_const(&b, OP_LT, fuel, INT32_MAX), build_convert(&b, TYPE_I32, fuel),
                        build_int(&b, INT32_MAX));
}

void count_fuel(Graph *graph) {
    if (!graph_has_arg(graph, ARG_FUEL))
        return;
    Node *item = graph->functions.items[0];
    bool *carries = arena_array(graph->arena, bool, graph->node_count);
    graph_each (node, graph)
        if (node->op == OP_CALL || (node->flags & NODE_METERED))
            for (const Node *outer = node; outer; outer = outer->parent)
                carries[outer->id] = true;
    vec_each (function, &graph->functions)
        carries[(*function)->id] = *function != item;
    vec_each (function, &graph->functions)
        pass_fuel(graph, carries, *function,
                  *function == item ? full_fuel(graph, item) : node_add_out(graph, *function, TYPE_I32));
}
