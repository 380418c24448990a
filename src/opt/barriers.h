#pragma once

#include "opt/passes.h"

enum { SUBGROUP_SIZE = 32 };

/* Whether the whole group must reach the node together. */
static inline bool is_barrier(const Node *node) {
    return node->op == OP_BARRIER || node->op == OP_SHUFFLE || node->op == OP_TILE_PRODUCT;
}

bool holds_barrier(const Node *root);
