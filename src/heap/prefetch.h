/* A call into Java costs more than a small kernel does. So a launch finds a shape's single objects, and reads the
 * fields that are arguments, with one trace. The walk then takes those findings in place of calls of its own. */
#pragma once

#include "heap/shape.h"

typedef struct {
    uint32_t group, field;
    uint32_t step;
} PrefetchedField;

typedef struct {
    Vec(TraceStep) steps;
    uint32_t *edge_steps; /* by edge: the step that numbers its object, or NO_INDEX */
    Vec(PrefetchedField) fields;
    bool reads_twice; /* for the sake of volatile fields */
} Prefetch;

Prefetch prefetch_plan(Arena *arena, const Shape *shape, const Graph *graph);
/* The step that finds what an edge leads to, given the step that found its holder. False if no step can. */
bool edge_step(const Shape *shape, const Edge *edge, int32_t holder, TraceStep *step);
