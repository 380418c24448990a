#include "heap/heap.h"

#include <stdatomic.h>

#include "base/arena.h"

typedef struct {
    void (*work)(void *context, uint32_t from, uint32_t end);
    void *context;
    uint32_t count;
    atomic_ulong next;
} Loop;

static void take_blocks(void *context) {
    Loop *loop = context;
    for (uint64_t from; (from = atomic_fetch_add(&loop->next, HEAP_BLOCK)) < loop->count;)
        loop->work(loop->context, (uint32_t)from, (uint32_t)MIN(from + HEAP_BLOCK, loop->count));
}

void heap_loop(Heap *heap, uint32_t count, void (*work)(void *context, uint32_t from, uint32_t end), void *context) {
    heap->parallel(heap, count / (2 * HEAP_BLOCK), take_blocks, &(Loop){work, context, count});
}
