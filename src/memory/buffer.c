#include "memory/buffer.h"

void buffer_add_uploads(const Buffer *buffer, bool is_read, bool zeroes_table, Arena *arena, SpanVec *spans) {
    int64_t start = buffer->start, end = buffer_end(buffer);
    if (is_read && buffer->table)
        vec_push(arena, spans, (Span){start, start + buffer->filled - buffer->tracked, .host = buffer->table});
    else if (is_read && buffer->slices.count)
        vec_push(arena, spans, buffer_span(buffer, start, end));
    if (buffer->table && zeroes_table)
        vec_push(arena, spans, (Span){start + buffer->filled, end});
    if (buffer->mask)
        vec_push(arena, spans, (Span){buffer->mask, buffer->mask + (buffer->size >> buffer->shift)});
}

Range buffer_offsets(const Buffer *buffer, const Slice *slice, Range elements) {
    if (slice)
        elements = range_intersection(elements, (Range){slice->start, (int64_t)slice->start + slice->count - 1});
    if (range_is_empty(elements))
        return (Range){0, 0};
    if (!slice)
        return (Range){buffer->start, buffer_end(buffer)};
    return (Range){slice->offset + ((elements.low - slice->start) << buffer->shift),
                   slice->offset + ((elements.high + 1 - slice->start) << buffer->shift)};
}

static bool has_bytes(Range offsets) {
    return offsets.low < offsets.high;
}

void buffer_note_write(Buffer *buffer, Range offsets, bool is_dense) {
    buffer->current = CURRENT_ON_DEVICE;
    if (!has_bytes(offsets))
        return;
    if (buffer->mask && !is_dense) {
        buffer->masked = has_bytes(buffer->masked) ? range_union(buffer->masked, offsets) : offsets;
        return;
    }
    /* Every element of an accelerator's buffer is the device's until the host asks, so one range will do. */
    bool joins_all = buffer->kind == BUFFER_OWNED;
    Range *written = buffer->written;
    uint32_t from = 0, count = buffer->written_count;
    while (from < count && !joins_all && written[from].high < offsets.low)
        from++;
    uint32_t end = from;
    for (; end < count && (joins_all || written[end].low <= offsets.high); end++)
        offsets = range_union(offsets, written[end]);
    memmove(written + from + 1, written + end, (count - end) * sizeof *written);
    written[from] = offsets;
    buffer->written_count = from + 1 + count - end;
}

static void add_download(const Buffer *buffer, Range offsets, bool by_mask, Arena *arena, SpanVec *spans) {
    if (!has_bytes(offsets))
        return;
    Span span = buffer_span(buffer, offsets.low, offsets.high);
    span.marks = by_mask ? buffer->mask + ((offsets.low - buffer->start) >> buffer->shift) : 0;
    span.undo = (Undo *)buffer->undo;
    vec_push(arena, spans, span);
}

void buffer_add_downloads(const Buffer *buffer, Arena *arena, SpanVec *spans) {
    Range gap = {0, INT64_MAX};
    for (const Range *written = buffer->written; written < buffer->written + buffer->written_count; written++) {
        add_download(buffer, range_intersection(buffer->masked, (Range){gap.low, written->low}), true, arena, spans);
        add_download(buffer, *written, false, arena, spans);
        gap.low = written->high;
    }
    add_download(buffer, range_intersection(buffer->masked, gap), true, arena, spans);
}

void buffer_note_download(Buffer *buffer) {
    buffer->current = CURRENT_ON_BOTH;
    buffer->written_count = 0;
    buffer->masked = (Range){0, 0};
    buffer_forget_undo(buffer);
}
