/* Adds nodes at one point of a graph, folding what it can. */
#pragma once

#include "ir/ir.h"

typedef struct {
    Graph *graph;
    Node *parent;
    Node *before; /* null to append */
} Builder;

static inline Builder builder_in(Graph *graph, Node *parent) {
    return (Builder){graph, parent, NULL};
}

static inline Builder builder_before(Graph *graph, Node *node) {
    return (Builder){graph, node->parent, node};
}

/* Inserts a node as it is. */
Node *build_node(Builder *b, Op op, Type type, uint32_t input_count, Node *const *inputs);
/* A pure operation, or a simpler value that equals it. */
Node *build_pure(Builder *b, Op op, Type type, uint32_t input_count, Node *const *inputs);
/* A simpler value that equals the pure operation, built at `b` if it needs new nodes; null if there is none. */
Node *fold(Builder *b, Op op, Type type, Node *const *inputs);
/* For inputs of an integer `type`; the upper half of an i32 result is unspecified. */
int64_t fold_integers(Op op, Type type, int64_t x, int64_t y);

Node *build_int(Builder *b, int32_t value);
Node *build_bool(Builder *b, bool value);
Node *build_unary(Builder *b, Op op, Node *x);
Node *build_binary(Builder *b, Op op, Node *x, Node *y);
Node *build_with_const(Builder *b, Op op, Node *x, int64_t y);
Node *build_not(Builder *b, Node *x);
Node *build_select(Builder *b, Node *condition, Node *x, Node *y);
Node *build_convert(Builder *b, Type type, Node *x);
Node *build_bitcast(Builder *b, Node *x);
/* What reading `x` back from a cell would give. */
Node *build_narrow(Builder *b, Cell cell, Node *x);

/* A memory operation. `value` and `expected` are null if it has none. */
Node *build_access(Builder *b, Op op, uint32_t region, Node *base, Node *index, Node *value, Node *expected);
Node *build_load(Builder *b, uint32_t region, Node *base, Node *index);
Node *build_store(Builder *b, uint32_t region, Node *base, Node *index, Node *value);
Node *build_region_base(Builder *b, uint32_t region);

Node *build_guard(Builder *b, Node *condition, uint32_t reason);
void build_fault(Builder *b, uint32_t reason);
Node *build_jump(Builder *b, Node *target, uint32_t value_count, Node *const *values);
/* These add a construct and return a builder for its body, whose `parent` is the construct. */
Builder build_scope(Builder *b);
Builder build_when(Builder *b, Node *condition);
/* A body that runs only if `condition` holds, and then goes on after itself. */
Builder build_if(Builder *b, Node *condition);
/* A body that runs for each *counter in [0, count). */
Builder build_repeat(Builder *b, Node *count, Node **counter);

/* Copies nodes within a graph. Whatever has no copy stands for itself. */
typedef struct {
    Builder b;
    Map copies;
} Cloner;

void clone_as(Cloner *cloner, const Node *original, Node *copy);
Node *clone_of(const Cloner *cloner, Node *original);
/* Copies what a value is made of within `construct`, which must all be free of effects. */
Node *clone_expression(Cloner *cloner, Node *value, const Node *construct);
/* With its body. */
Node *clone_node(Cloner *cloner, const Node *node);
