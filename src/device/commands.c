#include "device/commands.h"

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

bool commands_move(Commands *commands, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                   Status *status) {
    uint8_t *data = commands->buffer;
    for (const Span *span = spans; span < spans + count; data += span_staged_size(span++)) {
        uint64_t address = base + (uint64_t)span->start;
        if (upload && !span_is_zeroes(span))
            span_exchange(heap, span, data, NULL, true);
        if (span_is_zeroes(span) ? !commands->fill(commands, address, 0, span_size(span), status)
                                 : !commands->copy(commands, address, data, span_size(span), upload, status))
            return false;
        if (!upload && span->marks &&
            !commands->copy(commands, base + (uint64_t)span->marks, marks_after(data, span), span_mark_count(span),
                            false, status))
            return false;
    }
    if (!commands->wait(commands, status))
        return false;
    data = commands->buffer;
    for (const Span *span = spans; !upload && span < spans + count; data += span_staged_size(span++))
        span_exchange(heap, span, data, marks_after(data, span), false);
    return true;
}

size_t grid_parameter_size(const Grid *grid, uint32_t slot) {
    _Static_assert((int)GRID_FIXED_PARAMETERS == THREAD_FIXED_PARAMETERS, "the targets follow grid.h");
    return type_bits(thread_parameter_type(grid->launch->graph, slot)) / 8;
}

bool commands_begin_grid(Commands *commands, const Grid *grid, Status *status) {
    return (!grid->todo ||
            commands->copy(commands, grid->todo, (void *)grid->launch->todo, grid->bitmap_bytes, true, status)) &&
           (!grid->faulted || (commands->fill(commands, grid->first_fault, 0xFF, sizeof(int64_t), status) &&
                               commands->fill(commands, grid->faulted, 0, grid->bitmap_bytes, status)));
}

bool commands_end_grid(Commands *commands, const Grid *grid, Status *status) {
    int64_t *first_fault = commands->buffer;
    *first_fault = -1;
    if ((grid->faulted &&
         !commands->copy(commands, grid->first_fault, first_fault, sizeof *first_fault, false, status)) ||
        !commands->wait(commands, status))
        return false;
    if (*first_fault == -1)
        return true;
    grid->launch->first_fault = *first_fault;
    grid->launch->unfinished = grid->unfinished;
    return commands->copy(commands, grid->faulted, grid->unfinished, grid->bitmap_bytes, false, status) &&
           commands->wait(commands, status);
}
