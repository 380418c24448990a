#include "memory/slices.h"

#include <string.h>

enum { LARGE_SLICE = 4096, LINE = 128 };
/* Pinning an array costs about as much as copying this much of it. */
enum { SMALLEST_PINNED_ROW = 512 };

typedef struct {
    const ObjectHeader *headers;
    const Ref *arrays;
    Range used;
    unsigned shift;
    int64_t *blocks; /* the size of each, and then where it starts */
    Slice *slices;   /* null while blocks are measured */
} Placing;

static void place_block(void *context, uint32_t from, uint32_t end) {
    const Placing *p = context;
    int64_t *block = &p->blocks[from / HEAP_BLOCK], at = *block;
    for (uint32_t i = from; i < end; i++) {
        Range used = range_intersection(p->used, (Range){0, p->headers[p->arrays[i]].length - 1});
        used = range_is_empty(used) ? (Range){0, -1} : used;
        int64_t length = used.high - used.low + 1, size = length << p->shift;
        /* A large slice is aligned as its whole array would be. */
        at = size >= LARGE_SLICE ? (int64_t)align_up((uint64_t)at, LINE) + (used.low << p->shift) % LINE
                                 : (int64_t)align_up((uint64_t)at, SLICE_ALIGNMENT);
        if (p->slices)
            p->slices[i] = (Slice){at, p->arrays[i], (int32_t)used.low, (int32_t)length, (int32_t)p->shift};
        at += size;
    }
    *block = at;
}

void place_arrays(Arena *arena, const Binding *binding, const Ref *arrays, uint32_t count, Range used, unsigned shift,
                  SliceVec *slices, int64_t *end) {
    uint32_t blocks = (count + HEAP_BLOCK - 1) / HEAP_BLOCK;
    Placing p = {binding->headers.items, arrays, used, shift, arena_array(arena, int64_t, blocks)};
    heap_loop(binding->heap, count, place_block, &p);
    for (uint32_t i = 0; i < blocks; i++) {
        int64_t size = p.blocks[i];
        p.blocks[i] = (int64_t)align_up((uint64_t)*end, LINE);
        *end = p.blocks[i] + size;
    }
    p.slices = vec_reserve_dirty(arena, slices, (size_t)slices->count + count) + slices->count;
    slices->count += count;
    heap_loop(binding->heap, count, place_block, &p);
}

void copy_elements(const Binding *binding, const Slice *slice, void *to) {
    const Ref *elements = binding_elements(binding, slice->array);
    if (elements)
        memcpy(to, elements + slice->start, (size_t)slice->count * sizeof(Ref));
}

bool suits_pinning(const BoundGroup *arrays, Cell cell) {
    int64_t typical_bytes = ((int64_t)arrays->min_length + arrays->max_length) << cell_shift(cell) >> 1;
    return arrays->members.count <= FEW_ARRAYS || typical_bytes >= SMALLEST_PINNED_ROW;
}
