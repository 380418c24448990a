/* Sets of items, as bits in 32-bit words. A null bitmap holds every item. */
#pragma once

#include "base/arena.h"

static inline size_t bitmap_words(uint32_t count) {
    return ((size_t)count + 31) / 32;
}

/* The first position in [from, end) whose bit is `value`; `end` if there is none. */
uint32_t bitmap_find(const uint32_t *bitmap, uint32_t from, uint32_t end, bool value);
/* Several threads may set bits at once. */
void bitmap_set(uint32_t *bitmap, uint32_t from, uint32_t end);
/* Gives the `count` bits of `to` from position `at` on the values of those of `source` from position `from` on. */
void bitmap_copy(uint32_t *to, uint32_t at, const uint32_t *source, uint32_t from, uint32_t count);
uint32_t bitmap_count(const uint32_t *bitmap, uint32_t count);
