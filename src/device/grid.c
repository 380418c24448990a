#include "device/grid.h"

#include <stdlib.h>

#include "base/bitmap.h"
#include "base/clock.h"

/* In the operations of Ranges.work, for each processor: some tens of milliseconds. */
static const double work_per_part = 8e9;
static const size_t scratch_budget = (size_t)1 << 30;

/* A watchdog allows a kernel from about half a second. These are operations for each lane that the device runs at
 * once: a few milliseconds' worth for the first part, which leaves room for a hundredfold error, and for any later one
 * what is safe even if all its items turn out as long as they can be. */
static const double work_per_first_part = 4e6, most_work_per_part = 2e8;
enum { USUAL_PART_MS = 40, LONGEST_PART_MS = 300, MOST_GROWTH = 4, TRIAL_PARTS = 8 };

bool grid_assumes_watchdog(bool reported) {
    const char *setting = getenv("BROMO_WATCHDOG");
    return setting && (same_text(setting, "0") || same_text(setting, "1")) ? *setting == '1' : reported;
}

/* Whether a unit is a whole block. */
static bool has_fixed_blocks(const Graph *graph) {
    return graph->schedule.spread || graph->schedule.tiling.size;
}

/* A team must lie within one block. */
static uint32_t smallest_block(const Graph *graph, const GridLimits *limits) {
    return MAX(limits->warp, graph->schedule.team_size);
}

/* Small blocks let a small launch reach every processor. */
static void plan_items(Grid *grid, const Device *device, const GridLimits *limits) {
    const Graph *graph = grid->launch->graph;
    uint32_t team = MAX(graph->schedule.team_size, 1);
    size_t threads = (size_t)grid->units * team;
    if (uses_scratch(graph))
        threads = MIN(MIN(threads, limits->resident_threads),
                      MAX(scratch_budget / MAX(grid->scratch_bytes, 1), limits->warp));
    grid->threads_per_unit = team;
    grid->block_size = limits->largest_block;
    while (grid->block_size > smallest_block(graph, limits) &&
           threads < (size_t)grid->block_size * 4 * device->processors)
        grid->block_size /= 2;
    grid->most_blocks = (uint32_t)((threads + grid->block_size - 1) / grid->block_size);
}

static void plan_blocks(Grid *grid, const GridLimits *limits) {
    const Launch *launch = grid->launch;
    const Tiling *tiling = &launch->graph->schedule.tiling;
    grid->block_size = launch->graph->schedule.group_size ? launch->graph->schedule.group_size : limits->spread_block;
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
    /* With less memory there are fewer threads, in the smallest blocks that the kernel allows. */
    uint32_t step = has_fixed_blocks(launch->graph) ? grid->block_size
                                                    : MIN(grid->block_size, smallest_block(launch->graph, limits));
    uint32_t steps = grid->scratch_bytes ? grid->most_blocks * (grid->block_size / step) : 1;
    size_t padding = step % limits->warp ? limits->warp * grid->scratch_bytes : 0;
    if (bookkeeping || grid->scratch_bytes)
        grid->memory =
            device_acquire_up_to(device, launch->arena, bookkeeping + padding, step * grid->scratch_bytes, &steps);
    if (grid->scratch_bytes) {
        grid->block_size = steps * step < grid->block_size ? step : grid->block_size;
        grid->most_blocks = steps / (grid->block_size / step);
    }
    grid->first_fault = grid->memory.address;
    grid->faulted = may_fault ? grid->memory.address + TRANSFER_ALIGNMENT : 0;
    grid->todo = launch->todo ? grid->memory.address + TRANSFER_ALIGNMENT + bitmap : 0;
    layout_scratch(launch, launch->args, grid->memory.address + bookkeeping, limits->warp);
}

/* The most operations that one thread can do for a unit, once its fuel has been rationed. */
static double bound_thread_work(const Grid *grid) {
    Launch *launch = grid->launch;
    const Graph *graph = launch->graph;
    double sharers = has_fixed_blocks(graph) ? grid->threads_per_unit : 1;
    double work = launch->ranges->work * launch->count / grid->units / sharers;
    if (launch->ranges->unbounded || work > WATCHDOG_WORK)
        bail(launch->arena, STATUS_UNSUPPORTED, "one item might run for longer than the display's watchdog allows");
    return work + 1 + ration_fuel(launch, launch->args, WATCHDOG_WORK);
}

static uint32_t units_for_threads(const Grid *grid, double threads) {
    uint32_t most = has_fixed_blocks(grid->launch->graph) ? MIN(grid->units, grid->most_blocks) : grid->units;
    return (uint32_t)MIN(threads / grid->threads_per_unit + 1, most);
}

static void plan_parts(Grid *grid, const Device *device, const GridLimits *limits) {
    const Launch *launch = grid->launch;
    double parts = launch->ranges->work * launch->count / (work_per_part * device->processors);
    double threads = (double)grid->units * grid->threads_per_unit;
    grid->units_per_part = units_for_threads(grid, MAX(threads / MAX(parts, 1), limits->resident_threads));
}

static void plan_short_parts(Grid *grid, const Device *device, const GridLimits *limits, double thread_work) {
    double lanes = MIN((double)limits->lanes * device->processors, (double)grid->most_blocks * grid->block_size);
    double fewest = MIN(lanes, (double)limits->warp * device->processors);
    grid->units_per_part = units_for_threads(grid, MAX(lanes * work_per_first_part / thread_work, fewest));
    grid->most_units_per_part = units_for_threads(grid, lanes * most_work_per_part / thread_work);
    grid->is_paced = grid->units_per_part < grid->units;
    grid->fastest_part_ns = INT64_MAX;
}

/* Equal parts show how far a trial has got, and let it be abandoned without leaving the device much to do. */
static void plan_trial_parts(Grid *grid, const GridLimits *limits) {
    double threads = (double)grid->units * grid->threads_per_unit;
    uint32_t units = units_for_threads(grid, MAX(threads / (double)TRIAL_PARTS, limits->resident_threads));
    grid->most_units_per_part = grid->is_paced ? MIN(grid->most_units_per_part, units) : units;
    grid->units_per_part = MIN(grid->units_per_part, units);
    grid->is_paced = grid->units_per_part < grid->units;
    grid->fastest_part_ns = INT64_MAX;
}

void grid_plan(Grid *grid, Device *device, Launch *launch, const GridLimits *limits) {
    const Graph *graph = launch->graph;
    *grid = (Grid){.launch = launch, .units = launch->count, .scratch_bytes = layout_scratch(launch, NULL, 0, 0)};
    if (has_fixed_blocks(graph))
        plan_blocks(grid, limits);
    else
        plan_items(grid, device, limits);
    double thread_work = device->machine.has_watchdog ? bound_thread_work(grid) : 0;
    void *fixed[GRID_FIXED_PARAMETERS] = {&launch->first,     &launch->count,       &grid->todo,  &grid->faulted,
                                          &grid->first_fault, &grid->scratch_bytes, &grid->start, &grid->end};
    grid->parameters = arena_array(launch->arena, void *, GRID_FIXED_PARAMETERS + graph->args.count);
    for (uint32_t i = 0; i < GRID_FIXED_PARAMETERS + graph->args.count; i++)
        grid->parameters[i] = i < GRID_FIXED_PARAMETERS ? fixed[i] : &launch->args[i - GRID_FIXED_PARAMETERS];
    launch->first_fault = NO_FAULT;
    plan_memory(grid, device, limits);
    if (device->machine.has_watchdog)
        plan_short_parts(grid, device, limits, thread_work);
    else
        plan_parts(grid, device, limits);
    if (launch->trial)
        plan_trial_parts(grid, limits);
}

/* No part is faster than one item. Where that is slow, parts still grow for as long as they take little longer. */
static void pace(Grid *grid) {
    int64_t now = clock_ns(), took = now - grid->part_began + 1;
    grid->part_began = now;
    if (!grid->end)
        return;
    grid->fastest_part_ns = MIN(grid->fastest_part_ns, took);
    int64_t aim = MIN(MAX(2 * grid->fastest_part_ns, USUAL_PART_MS * MILLISECOND), LONGEST_PART_MS * MILLISECOND);
    double growth = MIN((double)MAX(aim, grid->fastest_part_ns) / (double)took, (double)MOST_GROWTH);
    grid->units_per_part = (uint32_t)MIN(grid->units_per_part * growth + 1, grid->most_units_per_part);
}

bool grid_next_part(Grid *grid) {
    const Launch *launch = grid->launch;
    if (launch->trial && launch->trial->is_abandoned)
        return false;
    if (launch->trial && grid->is_paced)
        trial_advance(launch->trial, launch->trial_share * (grid->end - grid->start) / grid->units);
    if (grid->is_paced)
        pace(grid);
    grid->start = grid->end;
    grid->end += MIN(grid->units - grid->start, grid->units_per_part);
    uint64_t threads = (uint64_t)(grid->end - grid->start) * grid->threads_per_unit;
    grid->blocks = (uint32_t)MIN(grid->most_blocks, (threads + grid->block_size - 1) / grid->block_size);
    return threads > 0;
}
