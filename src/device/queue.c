#include "device/queue.h"

#include "target/threads/threads.h"

size_t staged_size(const Span *spans, uint32_t count) {
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++)
        size += span_staged_size(&spans[i]);
    return size;
}

static uint8_t *marks_after(uint8_t *data, const Span *span) {
    return data + align_up(span_size(span), TRANSFER_ALIGNMENT);
}

bool queue_move(Queue *queue, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                Status *status) {
    uint8_t *data = queue->buffer;
    for (const Span *span = spans; span < spans + count; data += span_staged_size(span++)) {
        uint64_t address = base + (uint64_t)span->start;
        if (upload && !span_is_zeroes(span))
            span_exchange(heap, span, data, NULL, true);
        if (span_is_zeroes(span) ? !queue->fill(queue, address, 0, span_size(span), status)
                                 : !queue->copy(queue, address, data, span_size(span), upload, status))
            return false;
        if (!upload && span->marks &&
            !queue->copy(queue, base + (uint64_t)span->marks, marks_after(data, span), span_mark_count(span), false,
                         status))
            return false;
    }
    if (!queue->wait(queue, status))
        return false;
    data = queue->buffer;
    for (const Span *span = spans; !upload && span < spans + count; data += span_staged_size(span++))
        span_exchange(heap, span, data, marks_after(data, span), false);
    return true;
}

size_t grid_parameter_size(const Grid *grid, uint32_t slot) {
    _Static_assert((int)GRID_FIXED_PARAMETERS == THREAD_FIXED_PARAMETERS, "the targets follow grid.h");
    return type_bits(thread_parameter_type(grid->launch->graph, slot)) / 8;
}

bool queue_begin_grid(Queue *queue, const Grid *grid, Status *status) {
    return (!grid->todo ||
            queue->copy(queue, grid->todo, (void *)grid->launch->todo, grid->bitmap_bytes, true, status)) &&
           (!grid->faulted || (queue->fill(queue, grid->first_fault, 0xFF, sizeof(int64_t), status) &&
                               queue->fill(queue, grid->faulted, 0, grid->bitmap_bytes, status)));
}

bool queue_end_grid(Queue *queue, const Grid *grid, Status *status) {
    int64_t *first_fault = queue->buffer;
    *first_fault = -1;
    if ((grid->faulted && !queue->copy(queue, grid->first_fault, first_fault, sizeof *first_fault, false, status)) ||
        !queue->wait(queue, status))
        return false;
    if (*first_fault == -1)
        return true;
    grid->launch->first_fault = *first_fault;
    grid->launch->unfinished = grid->unfinished;
    return queue->copy(queue, grid->faulted, grid->unfinished, grid->bitmap_bytes, false, status) &&
           queue->wait(queue, status);
}
