#include "device/device.h"

static int64_t slice_end(const Slice *slice) {
    return slice->offset + ((int64_t)slice->count << slice->shift);
}

Span span_cut(Span *rest, int64_t size) {
    for (; rest->slice_count > 1 && slice_end(rest->slices) <= rest->start; rest->slice_count--)
        rest->slices++;
    Span part = *rest;
    rest->start = part.end = MIN(rest->end, rest->start + size);
    if (rest->host)
        rest->host = (char *)rest->host + size;
    if (!rest->slices)
        return part;
    rest->marks += rest->marks ? size >> part.slices->shift : 0;
    for (part.slice_count = 1; part.slice_count < rest->slice_count && part.slices[part.slice_count].offset < part.end;)
        part.slice_count++;
    return part;
}
