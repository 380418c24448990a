/* Asks the kernel about native memory that is the program's, and that may be unmapped or backed by a shrinking file. */
#pragma once

#include "base/arena.h"
#include "base/watch.h"

typedef Vec(Extent) ExtentVec;

/* The process's private, writable memory that no file backs, in order. None if the system does not say. */
ExtentVec mappings_anonymous(Arena *arena);
bool mappings_cover(const ExtentVec *mappings, Extent bytes);
/* Whether all of it can be read now. False if the system cannot tell. */
bool mappings_are_readable(Extent bytes);
/* As memcpy, but false where that would raise a signal. */
bool mappings_copy(void *to, uint64_t from, size_t size);
