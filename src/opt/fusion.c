/* Kernels that were dispatched one after another may run as one if no item can see another's writes: each region that
 * is written has one index, which is the item's own. Nor may an item fault, since the JVM would then run the later
 * kernels before the earlier had finished. */
#include "opt/loops.h"
#include "opt/passes.h"

bool check_fusion(Optimizer *o) {
    Graph *graph = o->graph;
    if (!o->is_fused)
        return false;
    analyze_accesses(o);
    const Node **indices = arena_array(graph->arena, const Node *, graph->regions.count);
    bool fuses = !graph->may_fault;
    graph_each (node, graph) {
        if (!node_has(node, READS | WRITES) || !node_region(graph, node)->written_shared)
            continue;
        const Node *index = node->inputs[1];
        fuses &= follows_counter(graph, index, graph_index(graph, OP_ITEM), NULL) &&
                 (!indices[node->value] || indices[node->value] == index);
        indices[node->value] = index;
    }
    if (!fuses)
        bail(graph->arena, STATUS_UNSUPPORTED, "its kernels cannot be fused");
    return false;
}
