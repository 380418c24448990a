/* The steps of lower_to_threads(). */
#pragma once

#include "ir/builder.h"

/* fuel.c: turns the metering of loops and calls into guards. */
void count_fuel(Graph *graph);

/* calls.c */
/* Leaves no guard or fault in a recursive function. Unless `stack_bytes` is 0, one faults past that much stack. */
void return_faults(Graph *graph, uint32_t stack_bytes);
/* Replaces a guard or a fault with a jump whose values are the zeroes and then the reason. */
void jump_on_fault(Graph *graph, Node *node, Node *target, uint32_t zero_count, Node *const *zeroes);

/* states.c */
/* Turns recursive functions into states of the first, with a stack in private memory. */
void remove_calls(Graph *graph);
/* Makes all lanes wait at one barrier, which those that have ended attend too. Once a lane has taken the jump
 * `abandon`, the others end at their next barrier. */
void unify_barriers(Graph *graph, const Node *abandon);

/* divergence.c: whether some lanes of a block might miss a barrier that others wait at. */
bool has_divergent_barrier(const Graph *graph);

/* teams.c: removes the shuffles of a graph that has teams. */
void exchange_through_memory(Graph *graph);

/* operations.c */
/* Leaves only the operations that threads.h promises. */
void restrict_operations(Graph *graph, bool has_all_atomics);

/* An atomic update of an integer cell, as a loop around a compare-and-swap. */
typedef struct {
    Builder b; /* where to work out the new value */
    Node *old;
    const Node *load;
} Retry;

Retry begin_retry(Builder *b, uint32_t region, Node *base, Node *index);
/* Gives the value that was replaced. */
Node *end_retry(Retry *retry, Node *wanted);
