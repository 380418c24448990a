/* A hash map in an arena, from a pair of integers to a pointer. All zeroes is an empty one. */
#pragma once

#include "base/arena.h"

typedef struct {
    struct MapEntry *entries;
    uint32_t count, capacity;
} Map;

void *map_get(const Map *map, uint64_t first, uint64_t second);
void map_put(Arena *arena, Map *map, uint64_t first, uint64_t second, void *value);

static inline uint64_t hash_combine(uint64_t hash, uint64_t value) {
    hash = (hash + value + 1) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29;
    hash *= 0xBF58476D1CE4E5B9U;
    return hash ^ hash >> 32;
}
