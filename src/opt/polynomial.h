/* Decides whether two integer expressions are always equal, by multiplying out their sums and products. That is exact
 * even where they wrap. Any other operation is equal only to itself on equal inputs. */
#pragma once

#include "ir/builder.h"

/* False may also mean that they are too large to tell. */
bool always_same_value(const Node *x, const Node *y);
/* x - y, without the terms that they have in common. */
Node *build_difference(Builder *b, Node *x, Node *y);
