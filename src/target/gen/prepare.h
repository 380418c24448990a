/* Rewrites a graph from lower_to_threads() until each of its operations is a few Gen instructions. */
#pragma once

#include "ir/builder.h"

typedef struct {
    Graph *graph;
    uint32_t parameter_count;
    Node *scratch_base; /* an i32 argument after the parameters: where the thread's scratch memory is */
    uint32_t shared_bytes, scratch_bytes;
} Prepared;

/* Replaces each node of the graph by what `rewrite` gives for it, which may be the node. */
void rewrite_nodes(Graph *graph, Node *(*rewrite)(Builder *b, Node *node, void *context), void *context);

/* expand.c. Afterwards there is no mul_high; no long division, bit count or shared atomic; no rounding of doubles; and
 * no division by a constant int. */
void expand_operations(Graph *graph);

/* addresses.c. Afterwards an access to shared or scratch memory has its offset in bytes as its index, and any other has
 * its address as its base. Scratch arrays follow the `scratch_bytes` that are in use already. */
void compute_addresses(Prepared *prepared, uint32_t lanes);

/* forward.c */
void forward_stores(Graph *graph);
/* Splits off any constant term. Null if there is nothing else. */
Node *without_constant(Node *sum, int64_t *constant);
/* shortcut.c: leaves scopes that nothing jumps to, for `simplify` to remove. */
void shorten_jumps(Graph *graph);
/* sink.c */
/* Tests a loop that is spread over lanes before it starts, so that a thread with no share skips what sinks there. */
void guard_spread_loops(Graph *graph);
void sink_values(Graph *graph);
