/* Drops the arguments and reasons that the finished graph does not mention, so that a launch need not provide them. */
#include "opt/loops.h"
#include "opt/passes.h"

bool compact_tables(Optimizer *o) {
    Graph *graph = o->graph;
    const uint32_t *uses = count_uses(graph);
    uint32_t kept = 0;
    vec_each (arg, &graph->args) {
        /* Targets read the fuel themselves. */
        if (uses[arg->node->id] || arg->node == graph->schedule.row_length || arg->kind == ARG_FUEL) {
            if (arg->kind <= ARG_MAX_LENGTH || is_known_early(arg->kind))
                o->args[kept] = o->args[arg->node->value];
            arg->node->value = kept;
            graph->args.items[kept++] = *arg;
        }
    }
    graph->args.count = kept;
    const Reason *reasons = graph->reasons.items;
    memset(&graph->reasons, 0, sizeof graph->reasons);
    graph_reason(graph, REASON_JAVA, "a launch-time assumption fails");
    graph_each (node, graph) {
        if (node->flags & NODE_PROVEN)
            node->value = 0;
        else if (node_has(node, FAULTS) || (node->flags & NODE_METERED))
            node->value = graph_add_reason(graph, reasons[node->value]);
    }
    for (uint32_t i = 1; i < graph->functions.count; i++)
        graph->functions.items[i]->value = graph_reason(graph, REASON_JAVA, "its recursion is too deep");
    return true;
}
