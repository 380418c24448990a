/* Spells out in the IR all that a kernel for very many threads does around its items, so that a target for such a
 * device only translates. Every thread runs the result's first function once:
 *
 * - Its arguments are the kernel's parameters, as device/grid.h orders them.
 * - `item` and `last_item` number blocks of threads from 0, and `lane` and `lane_count` the threads of a block.
 * - It has no guard, fault, meter, hint or scratch region, and no integer is divided by 0 or -1.
 * - Unless the target says otherwise, it has no call or shuffle, its atomics are on i32 and i64 cells, and every thread
 *   of a block reaches the same barriers. */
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

/* What a target can do itself. The lowering spells out the rest. */
typedef struct {
    uint32_t warp;        /* so many threads interleave their scratch memory; a power of two */
    uint32_t stack_bytes; /* that calls may use; 0 if it has no calls */
    bool has_shuffles;
    bool has_all_atomics;
    bool barriers_skip_ended_threads;
} ThreadTarget;

/* Gives a new graph. */
Graph *lower_to_threads(const Graph *graph, const ThreadTarget *target);

/* For a graph that is yet to be lowered. */
Type thread_parameter_type(const Graph *graph, uint32_t slot);
/* What a parameter of a lowered graph holds, as an identifier. */
const char *thread_parameter_name(const Graph *lowered, uint32_t slot);
/* Declines the kernel because a target has nothing for `node`. */
noreturn void bail_untranslatable(const Graph *graph, const Node *node);
