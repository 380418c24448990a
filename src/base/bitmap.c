#include "base/bitmap.h"

uint32_t bitmap_find(const uint32_t *bitmap, uint32_t from, uint32_t end, bool value) {
    if (!bitmap)
        return value ? MIN(from, end) : end;
    for (; from < end; from = (from | 31) + 1) {
        uint32_t matches = (value ? bitmap[from / 32] : ~bitmap[from / 32]) >> from % 32;
        if (matches)
            return MIN(end, from + (uint32_t)__builtin_ctz(matches));
    }
    return end;
}

void bitmap_set(uint32_t *bitmap, uint32_t from, uint32_t end) {
    for (; from < end; from = (from | 31) + 1) {
        uint32_t bits = end - from < 32 ? (1U << (end - from)) - 1 : UINT32_MAX;
        uint32_t *word = &bitmap[from / 32];
        __atomic_fetch_or(word, bits << from % 32, __ATOMIC_RELAXED);
    }
}

void bitmap_copy(uint32_t *to, uint32_t at, const uint32_t *source, uint32_t from, uint32_t count) {
    for (uint32_t step; count; at += step, from += step, count -= step) {
        step = MIN(count, 32 - MAX(at % 32, from % 32));
        uint32_t mask = UINT32_MAX >> (32 - step), bits = source ? source[from / 32] >> from % 32 & mask : mask;
        to[at / 32] = (to[at / 32] & ~(mask << at % 32)) | bits << at % 32;
    }
}

uint32_t bitmap_count(const uint32_t *bitmap, uint32_t count) {
    uint32_t total = bitmap ? 0 : count;
    for (size_t i = 0; bitmap && i < bitmap_words(count); i++)
        total += (uint32_t)__builtin_popcount(bitmap[i]);
    return total;
}
