/* Interval analysis of a graph, given one launch's arguments and items. The compiler runs it to find the guards that
 * hold. Each launch runs it again, to check that they still do and to learn which elements it touches. */
#pragma once

#include "ir/ir.h"

/* Inclusive; empty if low > high. */
typedef struct {
    int64_t low, high;
} Range;

#define EMPTY_RANGE ((Range){INT64_MAX, INT64_MIN})

static inline Range range_union(Range x, Range y) {
    return (Range){MIN(x.low, y.low), MAX(x.high, y.high)};
}

static inline Range range_intersection(Range x, Range y) {
    return (Range){MAX(x.low, y.low), MIN(x.high, y.high)};
}

static inline bool range_is_empty(Range range) {
    return range.low > range.high;
}

/* The indices that a region is accessed at. */
typedef struct {
    Range read, written;
    Range read_parts[2]; /* by accesses that reach several indices, and by the rest: a pivot may lie far away */
} Footprint;

/* What is assumed of a loop with no known bound. */
#define GUESSED_TRIPS 16.0

typedef struct {
    const Graph *graph;
    Range *values;         /* by node id */
    bool *may_fail;        /* by node id: what NODE_PROVEN would claim is not certain */
    double *trips;         /* by the id of a loop: the most iterations; 0 if there is no known bound */
    Footprint *footprints; /* by region */
    double work;           /* operations in the longest item, roughly */
    double work_per_fuel;  /* the most operations that one unit of fuel pays for */
    bool unbounded;        /* nothing, not even fuel, limits the time of an item */
    bool proofs_hold;
    /* The analysis's own. */
    const int64_t *args;
    Range items;
    Range *carried; /* by the id of a loop's out */
    bool widened;
    double fueled; /* of the work in the body being walked, the part that has fuel of its own */
    struct Refinement *refinements;
    uint32_t refinement_count, refinement_capacity;
} Ranges;

Ranges *ranges_new(Arena *arena, const Graph *graph);
/* Allocates nothing, so any thread may call it. `args` holds the bits of each argument by slot, or is null. */
void ranges_analyze(Ranges *ranges, const int64_t *args, Range items);
/* Whether `work` is a bound, and not a guess. */
static inline bool is_work_known(const Ranges *ranges, const Graph *graph) {
    return !ranges->unbounded && !graph_has_arg(graph, ARG_FUEL);
}

/* Takes over the results of an analysis of the same graph, whose integer arguments were as in `args`. */
void ranges_assign(Ranges *ranges, const Ranges *from, const int64_t *args);

/* The range of a pure integer operation on inputs in these ranges (intervals.c). */
Range range_of_type(Type type);
Range range_of_operation(const Node *node, const Range *inputs);
