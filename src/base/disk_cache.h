/* Entries on disk, such as compiled kernels, by the hash of what they depend on. An entry's hash also picks its file,
 * so the cache is bounded without any sweeping. Anything unexpected is a miss. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} CacheKey;

CacheKey cache_key(const char *const *parts, size_t count);
uint64_t hash_bytes(const void *bytes, size_t size);
/* From malloc(), and followed by a zero; null for a miss. */
void *cache_read(const char *folder, CacheKey key, uint64_t *size);
void cache_write(const char *folder, CacheKey key, const void *bytes, uint64_t size);
