/* A method's basic blocks, and the plan for nesting them as scopes and loops.
 *
 * Exception handlers are left out, and so are cold blocks, from which no return can be reached: the JVM runs any item
 * that gets there. A block with one way in is nested where that branch is. Any other follows a scope that its
 * predecessors jump out of: a scope around the branch of its dominator, or around the outermost loop that it leaves. */
#pragma once

#include "classfile/bytecode.h"
#include "front/classes.h"

typedef struct Block Block;
typedef Vec(Block *) BlockVec;

struct Block {
    InstructionVec code;
    BlockVec successors, predecessors; /* warm ones only */
    bool warm;
    uint32_t order; /* reverse post-order */
    Block *dominator;
    uint32_t dominated; /* instructions in the blocks that it dominates */
    Block *loop;        /* the header of the innermost loop that holds it; itself, for a header */
    Block *outer_loop;  /* of a header */
    bool labelled;      /* it follows a scope */
    BlockVec merges;    /* blocks that follow scopes around its branch, earliest first */
    BlockVec exits;     /* likewise around the loop that it heads */
    bool *live;         /* by local: read before it is written */
    bool *assigned;     /* of a header, by local: written in the loop */
};

typedef struct Flow {
    Block **at;      /* by pc, where a block starts */
    BlockVec blocks; /* the warm ones, in order; none if the method cannot return */
    bool irreducible;
} Flow;

Flow *flow_analyze(Arena *arena, const Method *method);
/* Likewise for instructions that stand in for the method's own, and start at `entry`. */
Flow *flow_analyze_code(Arena *arena, const Method *method, const InstructionVec *code, uint32_t entry);
bool block_in_loop(const Block *block, const Block *header);
