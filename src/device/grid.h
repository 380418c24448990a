/* How a launch covers a device that runs very many threads, in blocks.
 *
 * A kernel for such a device takes (i32 first, i32 count, i64 todo, i64 faulted, i64 first_fault, i64 scratch_bytes,
 * i32 start, i32 end) and then each argument. It runs the units at offsets [start, end): a unit is an item, or a tile.
 * `todo` (which may be 0) and `faulted` are bitmaps of the items, and `first_fault` gets the least of
 * item offset << 32 | reason. Each warp has `scratch_bytes` of scratch memory for each thread, laid out as for a
 * vector; a kernel that uses any may get fewer threads than items, and then strides. */
#pragma once

#include "device/device.h"

enum { GRID_FIXED_PARAMETERS = 8 };

typedef struct {
    uint32_t warp; /* threads whose scratch memory is interleaved */
    uint32_t largest_block, spread_block;
    uint32_t resident_threads;
    uint32_t lanes; /* that each processor runs at once; needed only under a watchdog */
} GridLimits;

typedef struct {
    Launch *launch;
    uint32_t threads_per_unit, units, units_per_part;
    uint32_t block_size, most_blocks;
    uint32_t start, end, blocks; /* of the current part */
    /* The device must wait for each part before it asks for the next, which is sized by how long that took. */
    bool is_paced;
    uint32_t most_units_per_part;
    int64_t part_began, fastest_part_ns;
    /* In `memory`, or 0. Before the first part, the device copies launch->todo to `todo`, clears `faulted` and sets
     * every bit of `first_fault`. If that has changed after the last, it copies `faulted` to `unfinished`. */
    uint64_t todo, faulted, first_fault;
    size_t bitmap_bytes;
    uint32_t *unfinished;
    uint64_t scratch_bytes;
    void **parameters; /* points at each of the kernel's */
    DeviceMemory memory;
} Grid;

/* Whether to keep under a watchdog: what the driver says, unless BROMO_WATCHDOG is 0 or 1. */
bool grid_assumes_watchdog(bool reported);
/* The caller releases `memory`. Sets the launch's outcome to no fault. Declines items that could trip a watchdog. */
void grid_plan(Grid *grid, Device *device, Launch *launch, const GridLimits *limits);
/* A display that shares the GPU gets its turn between kernels, so a long launch goes in parts. False after the last. */
bool grid_next_part(Grid *grid);
