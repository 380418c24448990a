/* Spells out in the IR all that a kernel for very many threads does around its items, so that a target for such a
 * device only translates. The result is one function, which every thread runs once:
 *
 * - Its arguments are the kernel's parameters, as device/grid.h orders them.
 * - `item` and `last_item` number blocks of threads from 0, and `lane` and `lane_count` the threads of a block.
 * - It has no guard, fault, call, meter, shuffle or hint, and every thread of a block reaches the same barriers.
 * - A scratch region is an array of `fixed` elements in the thread's private memory, with base 0.
 * - Atomics are on i32 and i64 cells, and no integer is divided by 0 or -1. */
#pragma once

#include "ir/ir.h"

enum {
    THREAD_FIRST,
    THREAD_COUNT,
    THREAD_TODO,
    THREAD_FAULTED,
    THREAD_FIRST_FAULT,
    THREAD_SCRATCH_BYTES,
    THREAD_START,
    THREAD_END,
    THREAD_FIXED_PARAMETERS
};

/* With teams, a block is whole ones, and no larger than this. */
enum { THREAD_LARGEST_TEAM_BLOCK = 256 };

/* Gives a new graph. `warp` threads interleave their scratch memory; it is a power of two. */
Graph *lower_to_threads(const Graph *graph, uint32_t warp);

/* For a graph that is yet to be lowered. */
Type thread_parameter_type(const Graph *graph, uint32_t slot);
/* What a parameter of a lowered graph holds, as an identifier. */
const char *thread_parameter_name(const Graph *lowered, uint32_t slot);
/* Declines the kernel because a target has nothing for `node`. */
noreturn void bail_untranslatable(const Graph *graph, const Node *node);
