/* An iteration is quiet if it only reads, and goes round again with each out stepped as the loop's `skim` says. */
#pragma once

#include "ir/ir.h"

/* Whether a quiet iteration may run this node of `loop`. */
bool may_be_quiet(const Graph *graph, const Node *node, const Node *loop);
