/* What a launch allows each item: scratch memory and fuel. */
#include "device/device.h"

/* Indices into a lane's scratch memory, multiplied by the lanes of a vector, must fit in an int. */
static const size_t max_scratch_elements = (size_t)1 << 24;

size_t layout_scratch(const Launch *launch, int64_t *args, uint64_t base, size_t lanes) {
    const Graph *graph = launch->graph;
    size_t size = 0;
    vec_each (arg, &graph->args) {
        const Region *region = arg->kind == ARG_BASE ? &graph->regions.items[arg->subject] : NULL;
        if (!region || region->kind != REGION_SCRATCH)
            continue;
        size_t elements = region->fixed + (size_t)region->scaled * launch->scratch_limit;
        if (elements > max_scratch_elements)
            bail(launch->arena, STATUS_UNSUPPORTED, "an item makes arrays of more than %zu elements",
                 max_scratch_elements);
        if (base)
            args[arg->node->value] = (int64_t)(base + size * lanes);
        size += align_up(elements << cell_shift(region->cell), 8);
    }
    return size;
}

double ration_fuel(const Launch *launch, int64_t *args, double work) {
    double work_per_fuel = MAX(launch->ranges->work_per_fuel, 1);
    vec_each (arg, &launch->graph->args) {
        if (arg->kind != ARG_FUEL)
            continue;
        int64_t *fuel = &args[arg->node->value];
        *fuel = MIN(*fuel, (int64_t)(work / work_per_fuel) + 1);
        return (double)*fuel * work_per_fuel;
    }
    return 0;
}
