/* Questions about loops and the values in them. */
#pragma once

#include "ir/builder.h"

/* for (counter = first; counter < limit; counter++), with no other way out or round. */
typedef struct {
    Node *loop;
    Node *counter, *first;
    Node *limit;    /* from outside the loop */
    bool inclusive; /* the test is <= */
    Node *exit;     /* the jump that leaves */
} CountedLoop;

/* The `when` at the top of a loop that has no other way out, and only one way round; otherwise null. */
Node *only_exit_test(Node *loop);
bool match_counted_loop(Node *loop, CountedLoop *counted);
/* limit - first, plus one if inclusive */
Node *build_trip_count(Builder *b, const CountedLoop *counted);
/* Puts the rest of a body, from `first` on, in a scope. Its jumps to `exit` leave that instead, and one follows it. */
void enclose_rest(Graph *graph, Node *first, Node *exit);
/* Whether some jump in the construct leaves for one further out. */
bool jumps_out_of(const Node *construct);
/* Such a guard may have made others redundant, so a load that they protected must not move past it. */
bool guards_several_facts(const Node *node);
/* The innermost loop that holds a node, or null. */
Node *enclosing_loop(const Node *node);
/* Whether the value may differ between iterations of `loop`. If that is null, between items and within them. */
bool varies_in(const Graph *graph, const Node *value, const Node *loop);
/* Whether it varies in `loop` only as `counter` does. */
bool is_function_of(const Graph *graph, const Node *value, const Node *counter, const Node *loop);
/* Whether all that `construct` computes for it is arithmetic on `counter`, which may be null. */
bool is_pure_function_of(const Node *value, const Node *counter, const Node *construct);
/* The outermost loop around a value in which it does not vary, or null. */
Node *loop_that_repeats(const Graph *graph, const Node *value);
/* Whether `value` is `counter` plus terms that `loop` does not change. */
bool follows_counter(const Graph *graph, const Node *value, const Node *counter, const Node *loop);
/* Whether, in each iteration of a counted loop that cannot fault, the node loads the next element of unchanging memory,
 * or stores the next one of an array that the loop does not otherwise touch. */
bool walks_a_run(const Graph *graph, const Node *node);
/* Whether a counted loop only folds runs into one integer, which LLVM can vectorise. */
bool is_plain_reduction(const Graph *graph, Node *loop);
/* Whether the node, or one in its body, may reach the region of `access` in a way that has the flags `how`. */
bool may_touch(const Node *node, const Node *access, unsigned how);
/* How often one item may reach a deferred store, if `lanes` share its spread loops. It saturates at 2^31. */
int64_t most_runs(const Node *store, uint32_t lanes);
/* By node id. */
uint32_t *count_uses(const Graph *graph);
uint32_t *count_uses_in(Arena *arena, const Graph *graph);

/* Whether it is a load that gives the same value whenever it has the same inputs. */
static inline bool reads_fixed_memory(const Graph *graph, const Node *node) {
    return node->op == OP_LOAD &&
           (!node_region(graph, node)->written || node_region(graph, node)->kind == REGION_HEADER);
}

static inline bool is_effect_free(const Node *node) {
    return node_has(node, PURE) || node->op == OP_LOAD || (node->op == OP_GUARD && (node->flags & NODE_PROVEN));
}

/* A claim on one of the allocator's counters. */
static inline bool is_allocation(const Graph *graph, const Node *node) {
    return node->op == OP_ATOMIC_ADD && node_region(graph, node)->kind == REGION_RUNTIME;
}

/* A write that someone other than the item could see. */
static inline bool is_shared_write(const Node *node) {
    return node_has(node, WRITES) && !(node->flags & NODE_FRESH);
}
