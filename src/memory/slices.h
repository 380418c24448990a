/* Places arrays one after another in a device's memory. */
#pragma once

#include "heap/binding.h"
#include "opt/ranges.h"

typedef Vec(Slice) SliceVec;

/* Adds a slice for the `used` part of each array, from offset `*end` on, and moves that past them. */
void place_arrays(Arena *arena, const Binding *binding, const Ref *arrays, uint32_t count, Range used, unsigned shift,
                  SliceVec *slices, int64_t *end);
