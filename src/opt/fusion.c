/* Kernels that were dispatched one after another may run as one if no item can see another's writes. Nor may an item
 * fault, since the JVM would then run the later kernels before the earlier had finished. */
#include "opt/passes.h"

bool check_fusion(Optimizer *o) {
    Graph *graph = o->graph;
    if (!o->is_fused)
        return false;
    analyze_accesses(o);
    Prover prover = {graph, current_ranges(o)};
    if (!prover_settle(&prover,
                       !graph->may_fault && prove_all_apart(&prover, (Question){.root = graph->functions.items[0]})))
        bail(graph->arena, STATUS_UNSUPPORTED, "its kernels cannot be fused");
    prover_finish(&prover, &o->claims);
    return false;
}
