/* Cuts spans into batches that fit a staging buffer and the cache, and moves them on several threads: one thread
 * cannot read the Java heap as fast as a device can take it. */
#include <stdatomic.h>

#include "device/device.h"

/* Each batch costs a wait for the device, but smaller ones go round more threads. */
enum { SMALLEST_BATCH = 256 << 10, LARGEST_BATCH = 4 << 20, MOST_THREADS = 12 };

typedef struct {
    Device *device;
    Heap *heap;
    uint64_t base;
    bool upload;
    SpanVec slices;
    IndexVec batch_starts; /* with the end of the last batch too */
    atomic_uint next_batch;
    atomic_bool failed;
    Status status;
} Transfer;

void span_exchange(Heap *heap, const Span *span, void *data, const uint8_t *marks, bool upload) {
    if (span->host)
        memcpy(upload ? data : span->host, upload ? span->host : data, span_size(span));
    else
        (upload ? heap->copy_out : heap->copy_in)(heap, span->pieces, span->piece_count,
                                                  &(Window){span->start, span->end, data, span->marks ? marks : NULL});
}

static int64_t piece_end(const ArrayPiece *piece) {
    return piece->offset + ((int64_t)piece->count << piece->shift);
}

/* Takes the first `size` bytes off `rest`. */
static Span cut(Span *rest, int64_t size) {
    Span slice = *rest;
    rest->start = slice.end = MIN(rest->end, rest->start + size);
    if (rest->host)
        rest->host = (char *)rest->host + size;
    if (!rest->pieces)
        return slice;
    rest->marks += rest->marks ? size >> slice.pieces->shift : 0;
    for (slice.piece_count = 1;
         slice.piece_count < rest->piece_count && slice.pieces[slice.piece_count].offset < slice.end;)
        slice.piece_count++;
    for (; rest->piece_count > 1 && piece_end(rest->pieces) <= rest->start; rest->piece_count--)
        rest->pieces++;
    return slice;
}

static void move_batches(void *context) {
    Transfer *t = context;
    Status status;
    for (uint32_t batch; !t->failed && (batch = t->next_batch++) + 1 < t->batch_starts.count;) {
        const uint32_t *starts = &t->batch_starts.items[batch];
        if (!t->device->move(t->device, t->heap, t->base, t->slices.items + starts[0], starts[1] - starts[0], t->upload,
                             &status) &&
            !atomic_exchange(&t->failed, true))
            t->status = status;
    }
}

uint32_t transfer_threads(size_t bytes) {
    return (uint32_t)MIN(MOST_THREADS, bytes / (2 * (size_t)SMALLEST_BATCH) + 1);
}

int64_t device_transfer(Device *device, Arena *arena, Heap *heap, uint64_t base, const SpanVec *spans, bool upload,
                        uint32_t threads) {
    Transfer t = {.device = device, .heap = heap, .base = base, .upload = upload};
    size_t total = 0;
    vec_each (span, spans)
        total += span_is_zeroes(span) ? 0 : span_size(span) + span_mark_count(span);
    threads = MIN(threads, transfer_threads(total));
    size_t slice_bytes = MIN(MAX(align_up(total / threads / 2, SMALLEST_BATCH), SMALLEST_BATCH), LARGEST_BATCH);
    size_t batch_size = SIZE_MAX / 2;
    vec_each (span, spans) {
        for (Span rest = *span; rest.start < rest.end;) {
            Span slice = cut(&rest, span_is_zeroes(span) ? rest.end : (int64_t)slice_bytes);
            size_t size = span_staged_size(&slice);
            if (batch_size + size > slice_bytes) {
                vec_push(arena, &t.batch_starts, t.slices.count);
                batch_size = 0;
            }
            batch_size += size;
            vec_push(arena, &t.slices, slice);
        }
    }
    vec_push(arena, &t.batch_starts, t.slices.count);
    heap->parallel(heap, threads, move_batches, &t);
    if (t.failed)
        bail_with(arena, &t.status);
    return (int64_t)total;
}
