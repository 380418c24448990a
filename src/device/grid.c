#include "device/grid.h"

#include "base/bitmap.h"

/* In the operations of Ranges.work, for each processor: some tens of milliseconds. */
static const double work_per_part = 8e9;
static const size_t scratch_budget = (size_t)1 << 30;

/* Small blocks let a small launch reach every processor. */
static void plan_items(Grid *grid, const Device *device, const GridLimits *limits) {
    const Graph *graph = grid->launch->graph;
    uint32_t team = MAX(graph->team_size, 1);
    size_t threads = (size_t)grid->units * team;
    if (uses_scratch(graph))
        threads = MIN(MIN(threads, limits->resident_threads),
                      MAX(scratch_budget / MAX(grid->scratch_bytes, 1), limits->warp));
    grid->threads_per_unit = team;
    grid->block_size = limits->largest_block;
    while (grid->block_size > limits->warp && threads < (size_t)grid->block_size * 4 * device->processors)
        grid->block_size /= 2;
    grid->most_blocks = (uint32_t)((threads + grid->block_size - 1) / grid->block_size);
}

static void plan_blocks(Grid *grid, const GridLimits *limits) {
    const Launch *launch = grid->launch;
    const Tiling *tiling = &launch->graph->tiling;
    grid->block_size = launch->graph->group_size ? launch->graph->group_size : limits->spread_block;
    if (tiling->size) {
        uint32_t columns = (uint32_t)launch_value(tiling->width, launch->args);
        uint32_t rows = launch->count / (tiling->flat ? columns : 1);
        grid->block_size = tiling->threads;
        grid->units = ((rows - 1) / tiling->size + 1) * ((columns - 1) / tiling->size + 1);
    }
    grid->threads_per_unit = grid->block_size;
    grid->most_blocks = grid->units;
    /* A group does not stride, so each part must have scratch memory for all its threads. */
    if (uses_scratch(launch->graph))
        grid->most_blocks =
            (uint32_t)MIN(grid->units, scratch_budget / MAX(grid->scratch_bytes, 1) / grid->block_size + 1);
}

static void plan_memory(Grid *grid, Device *device, const GridLimits *limits) {
    Launch *launch = grid->launch;
    bool may_fault = launch->graph->may_fault;
    grid->bitmap_bytes = bitmap_words(launch->count) * sizeof(uint32_t);
    grid->unfinished = may_fault ? arena_alloc(launch->arena, grid->bitmap_bytes) : NULL;
    size_t bitmap = align_up(grid->bitmap_bytes, TRANSFER_ALIGNMENT);
    size_t bookkeeping = may_fault || launch->todo ? TRANSFER_ALIGNMENT + 2 * bitmap : 0;
    size_t threads = align_up((size_t)grid->most_blocks * grid->block_size, limits->warp);
    size_t size = bookkeeping + threads * grid->scratch_bytes;
    if (size)
        grid->memory = device_acquire(device, launch->arena, size);
    grid->first_fault = grid->memory.address;
    grid->faulted = may_fault ? grid->memory.address + TRANSFER_ALIGNMENT : 0;
    grid->todo = launch->todo ? grid->memory.address + TRANSFER_ALIGNMENT + bitmap : 0;
    layout_scratch(launch, launch->args, grid->memory.address + bookkeeping, limits->warp);
}

void grid_plan(Grid *grid, Device *device, Launch *launch, const GridLimits *limits) {
    const Graph *graph = launch->graph;
    *grid = (Grid){.launch = launch, .units = launch->count, .scratch_bytes = layout_scratch(launch, NULL, 0, 0)};
    if (graph->spread || graph->tiling.size)
        plan_blocks(grid, limits);
    else
        plan_items(grid, device, limits);
    double parts = launch->ranges->work * launch->count / (work_per_part * device->processors);
    double part = MAX(grid->units / MAX(parts, 1), (double)limits->resident_threads / grid->threads_per_unit);
    grid->units_per_part = (uint32_t)MIN(part + 1, grid->units);
    grid->units_per_part = graph->spread ? MIN(grid->units_per_part, grid->most_blocks) : grid->units_per_part;
    void *fixed[GRID_FIXED_PARAMETERS] = {&launch->first,     &launch->count,       &grid->todo,  &grid->faulted,
                                          &grid->first_fault, &grid->scratch_bytes, &grid->start, &grid->end};
    grid->parameters = arena_array(launch->arena, void *, GRID_FIXED_PARAMETERS + graph->args.count);
    for (uint32_t i = 0; i < GRID_FIXED_PARAMETERS + graph->args.count; i++)
        grid->parameters[i] = i < GRID_FIXED_PARAMETERS ? fixed[i] : &launch->args[i - GRID_FIXED_PARAMETERS];
    launch->first_fault = NO_FAULT;
    plan_memory(grid, device, limits);
}

bool grid_next_part(Grid *grid) {
    grid->start = grid->end;
    grid->end += MIN(grid->units - grid->start, grid->units_per_part);
    uint64_t threads = (uint64_t)(grid->end - grid->start) * grid->threads_per_unit;
    grid->blocks = (uint32_t)MIN(grid->most_blocks, (threads + grid->block_size - 1) / grid->block_size);
    return threads > 0;
}
