/* An iteration is quiet if it only reads, and goes round again with each out stepped as the loop's `skim` says. */
#pragma once

#include "ir/ir.h"

/* Whether a quiet iteration may run this node of `loop`. */
bool may_be_quiet(const Graph *graph, const Node *node, const Node *loop);

/* How far a quiet iteration moves a loop's out; 0 if the loop has no `skim`. */
static inline int64_t skim_step(const Node *out) {
    const Node *first = out->parent->first;
    return first->op == OP_SKIM ? first->inputs[out->value]->value : 0;
}
