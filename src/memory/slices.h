/* Places arrays one after another in a device's memory. */
#pragma once

#include "heap/binding.h"
#include "opt/ranges.h"

typedef Vec(Slice) SliceVec;

enum { SLICE_ALIGNMENT = 8, FEW_ARRAYS = 16 };

/* Adds a slice for the `used` part of each array, from offset `*end` on, and moves that past them. */
void place_arrays(Arena *arena, const Binding *binding, const Ref *arrays, uint32_t count, Range used, unsigned shift,
                  SliceVec *slices, int64_t *end);
/* Gives `to` the numbers of the objects in a slice of an array of references, if the walk has listed them. */
void copy_elements(const Binding *binding, const Slice *slice, void *to);
/* Whether a group's arrays are so few, or so long, that pinning them costs less than copying them. */
bool suits_pinning(const BoundGroup *arrays, Cell cell);
