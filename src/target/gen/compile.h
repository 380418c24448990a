/* Compiles a graph to Intel Gen machine code. The kernel is called `run`, and is as device/grid.h describes. */
#pragma once

#include "ir/ir.h"
#include "target/gen/zebin.h"

/* Threads that interleave their scratch memory, whether the kernel is SIMD16 or SIMD8. */
enum { GEN_WARP = 16 };
enum { FEWEST_REGISTERS = 24 };

typedef struct {
    GenKernel kernel;
    InstructionVec code; /* decoded from the kernel's bytes, and checked */
    uint32_t spills, fills;
} GenProgram;

/* Uses only the first `registers`: with few, small kernels take the paths that large ones do. */
GenProgram gen_compile(const Generation *generation, const Graph *graph, uint32_t registers);
/* The assembly, after a comment that sums it up. */
const char *gen_listing(Arena *arena, const GenProgram *program);
