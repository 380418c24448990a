/* Finds the loop nests of a method that could be offloaded by themselves, from its class file alone.
 *
 * A nest is a counted loop with all that is inside it. It is entered, and left again, only at its header:
 *
 *     for (int y = 0; y < height; y++) { ... }      a launch runs some or all of the iterations that remain, and
 *                                                   gives back y; the JVM then goes on from the test
 *
 * So its inputs are the locals that are live at the header and that it uses, and its outputs are those of them that it
 * assigns. Any other way out of the loop is left to the JVM, as an exception is. No result depends on the loop's really
 * having the form that is seen here: that only says where a launch should stop. */
#pragma once

#include "classfile/bytecode.h"
#include "classfile/class_file.h"

/* The instructions from the target of some backward branches to the last of those. */
typedef struct {
    uint32_t start, end;
} LoopRange;

typedef Vec(LoopRange) LoopRangeVec;

static inline bool range_has(LoopRange range, uint32_t pc) {
    return pc >= range.start && pc < range.end;
}

typedef struct {
    uint32_t local;
    const char *type; /* a descriptor */
    const char *name; /* of a reference, for the report */
} NestLocal;

enum { MOST_NEST_LOCALS = 64 };

typedef struct Nest {
    LoopRange range;
    uint32_t header, exit; /* where an iteration starts, and where the counter's test leaves to */
    /* That test lets the loop go on while `counter + offset` is below the bound, or above it if the loop descends. */
    LoopRange bound; /* the code that gives the bound; empty for zero */
    int32_t offset;
    int32_t step; /* what an iteration adds to the counter; 0 unless that is a constant */
    bool descends;
    bool shows_bound; /* running that code again at the header can change nothing */
    bool has_inner_loop, is_outermost;
    Vec(NestLocal) locals; /* the counter, the other outputs, and then the other inputs */
    uint32_t output_count;
    const char *obstacle; /* why a loop is no nest; only its range and header then mean anything */
} Nest;

typedef Vec(Nest) NestVec;

/* A method's loops. Each list has outer ones first. */
typedef struct {
    NestVec nests, others;
} MethodLoops;

/* By their starts, so outer loops come first. */
LoopRangeVec find_loop_ranges(Arena *arena, const InstructionVec *code);
/* A quick test that may err towards true. */
bool may_have_loop(const MethodBody *method);
/* A loop that is too slight to gain is no nest, nor is one whose every iteration calls a method that `is_hopeless`. */
MethodLoops find_nests(const ClassFile *file, const MethodBody *method,
                       bool (*is_hopeless)(const char *class, const char *method));
