/* Cuts spans into batches that fit a staging buffer and the cache, and moves them on several threads: one thread
 * cannot read the Java heap as fast as a device can take it. */
#include "memory/transfer.h"

enum { MOST_THREADS = 12 };

size_t spans_size(const SpanVec *spans) {
    size_t total = 0;
    vec_each (span, spans)
        total += span_is_zeroes(span) ? 0 : span_size(span);
    return total;
}

void batches_add(Batches *batches, Arena *arena, const SpanVec *spans, size_t batch_bytes) {
    size_t filled = SIZE_MAX / 2;
    vec_each (span, spans) {
        for (Span rest = *span; rest.start < rest.end;) {
            Span part = span_cut(&rest, span_is_zeroes(span) ? rest.end : (int64_t)batch_bytes);
            size_t size = span_staged_size(&part);
            if (filled + size > batch_bytes) {
                vec_push(arena, &batches->ends, 0);
                filled = 0;
            }
            filled += size;
            vec_push(arena, &batches->parts, part);
            batches->ends.items[batches->ends.count - 1] = batches->parts.count;
        }
    }
}

uint32_t batches_move_next(Batches *b, uint32_t limit) {
    uint32_t batch = b->next;
    while (batch < limit && !atomic_compare_exchange_weak(&b->next, &batch, batch + 1)) {
    }
    if (batch >= limit || b->failed)
        return NO_INDEX;
    uint32_t start = batch ? b->ends.items[batch - 1] : 0;
    Status status;
    if (!b->device->backend->move(b->device, b->heap, b->base, b->parts.items + start, b->ends.items[batch] - start,
                                  b->upload, &status)) {
        if (!atomic_exchange(&b->failing, true)) {
            b->status = status;
            b->failed = true;
        }
        return NO_INDEX;
    }
    return batch;
}

static void move_batches(void *context) {
    Batches *batches = context;
    while (batches_move_next(batches, batches->ends.count) != NO_INDEX) {
    }
}

void batches_finish(Batches *batches, Arena *arena, uint32_t threads) {
    batches->heap->parallel(batches->heap, threads, move_batches, batches);
    if (batches->failed)
        bail_with(arena, &batches->status);
}

uint32_t transfer_threads(size_t bytes) {
    return (uint32_t)MIN(MOST_THREADS, bytes / (2 * (size_t)SMALLEST_BATCH) + 1);
}

size_t transfer_batch_bytes(size_t total, uint32_t threads) {
    threads = MIN(threads, transfer_threads(total));
    return MIN(MAX(align_up(total / threads / 2, SMALLEST_BATCH), SMALLEST_BATCH), LARGEST_BATCH);
}

int64_t device_transfer(Device *device, Arena *arena, Heap *heap, uint64_t base, const SpanVec *spans, bool upload,
                        uint32_t threads) {
    if (!spans->count)
        return 0;
    Batches batches = {device, heap, base, upload};
    size_t total = spans_size(spans);
    batches_add(&batches, arena, spans, transfer_batch_bytes(total, threads));
    batches_finish(&batches, arena, MIN(threads, transfer_threads(total)));
    return (int64_t)total;
}
