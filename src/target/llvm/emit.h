/* Translates a graph into LLVM's text form, for x86-64 vectors or for PTX threads. Both define `run`.
 *
 * On x86-64 it is a VectorKernel. On PTX it is a kernel as device/grid.h describes. */
#pragma once

#include <stdatomic.h>

#include "ir/ir.h"

enum { CACHE_LINE = 64 };

typedef enum { TARGET_PTX, TARGET_AVX2, TARGET_AVX512 } LlvmTarget;

typedef struct {
    int32_t reason, lane;
    const atomic_bool *is_abandoned; /* the caller sets this */
} VectorFault;

/* In place of a reason. */
enum {
    VECTOR_PAUSED = -1,   /* the call has used its share of fuel, and the group at the offset has not been tried */
    VECTOR_ABANDONED = -2 /* and its group may be half done */
};

/* Runs items [first, first + count) in groups, each of `lanes` items or of one spread item. If the graph has rows,
 * they lie in `row`, from `column` on. Returns `count` or more; or else the offset of the group that faulted. */
typedef int32_t (*VectorKernel)(const int64_t *args, int32_t first, int32_t count, int32_t row, int32_t column,
                                VectorFault *fault);

enum { PTX_WARP = 32 };
/* Of OP_TILE_PRODUCT: the tile, the cells that each lane gets, and the shared memory that its launch must give. */
enum { TILE_ROWS = 128, TILE_COLUMNS = 256, TILE_CELLS = 128, TILE_SHARED_BYTES = 96 << 10 };

/* The stack that recursion may use before it faults. */
enum { VECTOR_STACK_BUDGET = 2 << 20, PTX_STACK_BUDGET = 4 << 10 };

uint32_t llvm_choose_lanes(const Graph *graph, LlvmTarget target);
const char *llvm_emit(const Graph *graph, LlvmTarget target, uint32_t lanes);
