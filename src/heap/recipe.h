/* How the host makes an array before a launch: its lengths, as expressions of the launch's arguments. */
#pragma once

#include "heap/binding.h"

enum { MAX_RECIPE_DIMENSIONS = 4 };

/* An int: a constant, an argument, or an operation on two others. */
typedef struct Size {
    Op op;
    int32_t value;
    Arg arg;
    const struct Size *x, *y;
} Size;

typedef struct Recipe {
    uint32_t dimensions;
    const Size *lengths[MAX_RECIPE_DIMENSIONS];
} Recipe;

bool size_supports(Op op);
const Recipe *recipe_copy(Arena *arena, const Recipe *recipe);
/* Makes the array of an EDGE_NEW. A negative length gives an empty one, which the kernel does not get as far as. */
void recipe_follow(Binding *binding, const Edge *edge, Ref *to, ObjectHeader *headers);
