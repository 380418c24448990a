#include "base/map.h"

typedef struct MapEntry {
    uint64_t first, second;
    void *value;
    bool used;
} MapEntry;

static MapEntry *find(const Map *map, uint64_t first, uint64_t second) {
    for (uint64_t at = hash_combine(hash_combine(0, first), second);; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->used || (entry->first == first && entry->second == second))
            return entry;
    }
}

void *map_get(const Map *map, uint64_t first, uint64_t second) {
    return map->capacity ? find(map, first, second)->value : NULL;
}

void map_put(Arena *arena, Map *map, uint64_t first, uint64_t second, void *value) {
    if (map->count * 2 >= map->capacity) {
        Map grown = {.count = map->count, .capacity = MAX(map->capacity * 2, 16)};
        grown.entries = arena_array(arena, MapEntry, grown.capacity);
        for (uint32_t i = 0; i < map->capacity; i++)
            if (map->entries[i].used)
                *find(&grown, map->entries[i].first, map->entries[i].second) = map->entries[i];
        *map = grown;
    }
    MapEntry *entry = find(map, first, second);
    map->count += !entry->used;
    *entry = (MapEntry){first, second, value, true};
}
