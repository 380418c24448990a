/* Rough times for one item, in scalar operations, for choosing how to map it onto lanes. */
#pragma once

#include "opt/passes.h"

/* With the graph's present mapping. */
double vector_cost(const Optimizer *o, const Ranges *ranges);
double scalar_cost(const Optimizer *o, const Ranges *ranges);
/* Of a node that has no body, and does not wait for memory. */
double operation_cost(const Node *node);

/* One iteration of a loop that a team of a GPU's threads could share (teams.c). */
typedef struct {
    double items, trips;
    double free_cost;      /* each thread does this for its own iteration, */
    double ordered_cost;   /* and this for every iteration of the team's */
    unsigned row_loads;    /* of the next element in each iteration, far from other items' */
    unsigned column_loads; /* of an element beside other items', far from the last iteration's */
} TeamLoop;

/* The time that all items take, in some unit, with `size` threads for each. */
double team_cost(const TeamLoop *loop, uint32_t size);
