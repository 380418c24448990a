/* The values that a download has overwritten, in a block of host memory that mirrors the buffer.
 *
 * Putting them back is sound because only plain stores are undone, which no thread without a race can have seen: the
 * launch's atomics are published later. The same work then stores to the same elements again. */
#include "memory/buffer.h"
#include "memory/transfer.h"

/* Spans are cut at each written range and at each part of an overlapped launch, as well as into batches. */
enum { EXTRA_ARRIVALS = 4 * MOST_WRITTEN_RANGES };

typedef struct {
    const Slice *slices;
    uint32_t slice_count;
    Window old;
} Arrival;

typedef struct UndoLog {
    Undo undo; /* first, as spans point at it */
    const Buffer *buffer;
    DeviceMemory memory; /* which all this lies in */
    uint8_t *data, *mask;
    atomic_uint count;
    Arrival arrivals[];
} UndoLog;

static void save(Undo *undo, Heap *heap, const Span *span, const Window *coming) {
    UndoLog *log = (UndoLog *)undo;
    int64_t position = span->start - log->buffer->start;
    Window old = {span->start, span->end, log->data + position};
    if (coming->marks)
        old.marks = memcpy(log->mask + (position >> log->buffer->shift), coming->marks, span_mark_count(span));
    heap->copy_out(heap, span->slices, span->slice_count, &old);
    if (!__atomic_load_n(&heap->failed, __ATOMIC_RELAXED))
        log->arrivals[log->count++] = (Arrival){span->slices, span->slice_count, old};
}

void buffer_guard(Buffer *buffer, Arena *arena) {
    if (buffer->undo)
        return;
    size_t size = (size_t)buffer->size, arrivals = size / SMALLEST_BATCH + EXTRA_ARRIVALS;
    size_t header = align_up(sizeof(UndoLog) + arrivals * sizeof(Arrival), TRANSFER_ALIGNMENT);
    DeviceMemory memory =
        device_acquire(cpu_device(), arena, header + size + (buffer->mask ? size >> buffer->shift : 0));
    uint8_t *block = (uint8_t *)memory.address;
    buffer->undo = (UndoLog *)memory.address;
    *buffer->undo = (UndoLog){{save}, buffer, memory, block + header, block + header + size};
}

void buffer_undo(Buffer *buffer, Heap *heap) {
    for (UndoLog *log = buffer->undo; log && log->count; log->count--) {
        const Arrival *arrival = &log->arrivals[log->count - 1];
        heap->copy_in(heap, arrival->slices, arrival->slice_count, &arrival->old);
    }
}

void buffer_forget_undo(Buffer *buffer) {
    if (buffer->undo)
        buffer->undo->count = 0;
}

void buffer_unguard(Buffer *buffer) {
    if (buffer->undo)
        device_release(cpu_device(), buffer->undo->memory);
    buffer->undo = NULL;
}
