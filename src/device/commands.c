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

static bool upload_spans(Commands *commands, Heap *heap, uint64_t base, const Span *spans, const Span *end,
                         Status *status) {
    uint8_t *data = commands->buffer;
    for (const Span *span = spans; span < end; data += span_staged_size(span++)) {
        uint64_t address = base + (uint64_t)span->start;
        if (!span_is_zeroes(span))
            span_exchange(heap, span, data, NULL, true);
        if (span_is_zeroes(span) ? !commands->fill(commands, address, 0, span_size(span), status)
                                 : !commands->copy(commands, address, data, span_size(span), true, status))
            return false;
    }
    return commands->wait(commands, status);
}

static bool fetch_marks(Commands *commands, uint64_t base, const Span *span, uint8_t *marks, Status *status) {
    return !span->marks ||
           commands->copy(commands, base + (uint64_t)span->marks, marks, span_mark_count(span), false, status);
}

static bool download_spans(Commands *commands, Heap *heap, uint64_t base, const Span *spans, const Span *end,
                           Status *status) {
    uint8_t *data = commands->buffer;
    const Span *counted = NULL;
    for (const Span *span = spans; span < end; data += span_staged_size(span++)) {
        if (!counted && commands->count_marks && commands->count_marks(commands, base, span, marks_after(data, span)))
            counted = span;
        if (!commands->copy(commands, base + (uint64_t)span->start, data, span_size(span), false, status) ||
            (span != counted && !fetch_marks(commands, base, span, marks_after(data, span), status)))
            return false;
    }
    if (!commands->wait(commands, status))
        return false;
    data = commands->buffer;
    for (const Span *span = spans; span < end; data += span_staged_size(span++)) {
        uint8_t *marks = marks_after(data, span);
        if (span == counted && commands->counted_all(span, marks))
            marks = NULL;
        else if (span == counted &&
                 !(fetch_marks(commands, base, span, marks, status) && commands->wait(commands, status)))
            return false;
        span_exchange(heap, span, data, marks, false);
    }
    return true;
}

bool commands_move(Commands *commands, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                   Status *status) {
    __typeof__(upload_spans) *move = upload ? upload_spans : download_spans;
    if (staged_size(spans, count) <= commands->buffer_size)
        return move(commands, heap, base, spans, spans + count, status);
    for (uint32_t i = 0; i < count; i++) {
        for (Span rest = spans[i]; rest.start < rest.end;) {
            /* The marks may be as large as the data. */
            Span part = span_cut(&rest, span_is_zeroes(&rest) ? rest.end : (int64_t)commands->buffer_size / 2);
            if (!move(commands, heap, base, &part, &part + 1, status))
                return false;
        }
    }
    return true;
}

size_t grid_parameter_size(const Grid *grid, uint32_t slot) {
    _Static_assert(GRID_FIXED_PARAMETERS - THREAD_FIXED_PARAMETERS == 0, "the targets follow grid.h");
    return type_bits(thread_parameter_type(grid->launch->graph, slot)) / 8;
}

/* The buffer starts with the first fault. */
static char *staged_parcel(const Commands *commands) {
    _Static_assert(TRANSFER_ALIGNMENT + LARGEST_PARCEL <= SMALLEST_STAGING, "any buffer has room");
    return (char *)commands->buffer + TRANSFER_ALIGNMENT;
}

static bool move_parcel(Commands *commands, const Parcel *parcel, bool upload, Status *status) {
    Range part = upload ? parcel->up : parcel->down;
    if (part.low >= part.high)
        return true;
    char *staged = staged_parcel(commands) + part.low;
    if (upload)
        memcpy(staged, parcel->bytes + part.low, (size_t)(part.high - part.low));
    return commands->copy(commands, parcel->address + (uint64_t)part.low, staged, (size_t)(part.high - part.low),
                          upload, status);
}

bool commands_begin_grid(Commands *commands, const Grid *grid, Status *status) {
    return move_parcel(commands, &grid->launch->parcel, true, status) &&
           (!grid->todo ||
            commands->copy(commands, grid->todo, (void *)grid->launch->todo, grid->bitmap_bytes, true, status)) &&
           (!grid->faulted || (commands->fill(commands, grid->first_fault, 0xFF, sizeof(int64_t), status) &&
                               commands->fill(commands, grid->faulted, 0, grid->bitmap_bytes, status)));
}

bool commands_end_grid(Commands *commands, const Grid *grid, Status *status) {
    int64_t *first_fault = commands->buffer;
    *first_fault = -1;
    const Parcel *parcel = &grid->launch->parcel;
    if ((grid->faulted &&
         !commands->copy(commands, grid->first_fault, first_fault, sizeof *first_fault, false, status)) ||
        !move_parcel(commands, parcel, false, status) || !commands->wait(commands, status))
        return false;
    if (parcel->down.low < parcel->down.high)
        memcpy(parcel->bytes + parcel->down.low, staged_parcel(commands) + parcel->down.low,
               (size_t)(parcel->down.high - parcel->down.low));
    if (*first_fault == -1)
        return true;
    grid->launch->first_fault = *first_fault;
    grid->launch->unfinished = grid->unfinished;
    return commands->copy(commands, grid->faulted, grid->unfinished, grid->bitmap_bytes, false, status) &&
           commands->wait(commands, status);
}
