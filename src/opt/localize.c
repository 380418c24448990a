/* Leaves small scratch memory to the target, which keeps it in registers if unrolling makes every index a constant. */
#include "opt/passes.h"

enum { MOST_LOCAL_BYTES = 2048 };

bool localize_scratch(Optimizer *o) {
    Graph *graph = o->graph;
    bool changed = false;
    for (uint32_t i = 0; o->machine.has_local_memory && graph->functions.count == 1 && i < graph->regions.count; i++) {
        Region *region = &graph->regions.items[i];
        if (region->kind == REGION_SCRATCH && !region->scaled && !region->persistent &&
            region->fixed << cell_shift(region->cell) <= MOST_LOCAL_BYTES) {
            o->checked->regions.items[i].kind = region->kind = REGION_LOCAL;
            changed = true;
        }
    }
    return changed;
}
