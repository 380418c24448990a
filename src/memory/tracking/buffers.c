#include "memory/tracking/buffers.h"

#include <stdlib.h>

#include "base/clock.h"
#include "memory/transfer.h"

/* Copying less takes no longer than asking about it. */
enum { SMALLEST_TRACKED = 256 << 10 };

typedef struct {
    Tracked tracked;
    Extent bytes;
    uint64_t samples;
    uint32_t collections; /* when its oldest present user began */
} TrackedBuffer;

/* One launch's use of one array. */
typedef struct {
    const Tracker *tracker;
    Slice whole;
    Extent bytes, pages; /* all of it; and what the launch reads */
    uint64_t samples;
    uint32_t collections; /* from before it was located */
    TrackedBuffer *buffer;
    int64_t first_bytes; /* that went up for the first time */
    bool is_current, is_futile;
} Request;

static void free_buffer(Tracked *tracked) {
    free(tracked);
}

static TrackedBuffer *add_buffer(const Request *r, uint64_t key) {
    const Tracker *t = r->tracker;
    Heap *heap = t->binding->heap;
    TrackedBuffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return NULL;
    Extent pages = whole_pages(r->bytes);
    bool is_in_heap = heap->tracking->elements_offset(heap, r->whole.array) != 0;
    Watch *watch = is_in_heap ? watch_open(&pages, 1) : watch_open_any(pages);
    DeviceMemory memory =
        watch ? tracked_allocate(t->device, r->bytes.end - r->bytes.start + TRANSFER_ALIGNMENT) : (DeviceMemory){0};
    *buffer = (TrackedBuffer){
        {free_buffer, t->device, key, t->site, key, watch, memory, page_count(pages)}, r->bytes, r->samples};
    tracked_add(&buffer->tracked, heap);
    if (memory.size) {
        event_note(EVENT_TRACKING, t->record, t->place, "an array now stays");
        return buffer;
    }
    tracking_stops(t, watch ? "there is no room for an array" : "an array's pages cannot be watched");
    tracked_drop(&buffer->tracked, true);
    tracked_release(&buffer->tracked, true);
    return NULL;
}

static uint64_t address_of_array(Heap *heap, Ref array) {
    uint64_t address = tracking_locate(heap, array);
    return address ? address + heap->tracking->elements_offset(heap, array) : 0;
}

/* A collection may have put another array at the address between the steps of update(). If the array is there now, and
 * has not been moved there since the poll, it was there throughout. */
static bool has_stayed(const Request *r) {
    Heap *heap = r->tracker->binding->heap;
    Watch *watch = r->buffer->tracked.watch;
    return heap->tracking->collections(heap) == r->collections ||
           (address_of_array(heap, r->whole.array) == r->bytes.start && watch_poll(watch, r->pages) &&
            watch_fault_count(watch, true) < page_count(r->pages));
}

static void update(void *context) {
    Request *r = context;
    const Tracker *t = r->tracker;
    TrackedBuffer *buffer = r->buffer;
    Arena *arena = t->binding->arena;
    if (!watch_poll(buffer->tracked.watch, r->pages))
        return;
    uint64_t faults = watch_fault_count(buffer->tracked.watch, true);
    /* Another device can write to memory that it has pinned, and that causes no fault. */
    bool has_hidden_writer = r->samples != buffer->samples && !faults;
    r->is_futile = is_rewritten(faults, buffer->tracked.page_count) || has_hidden_writer;
    if (r->is_futile)
        return;
    buffer->samples = r->samples;
    SpanVec spans = {0};
    for (Extent rest = r->pages, written; watch_take_written(buffer->tracked.watch, &rest, &written);) {
        uint64_t start = MAX(written.start, r->bytes.start), end = MIN(written.end, r->bytes.end);
        vec_push(arena, &spans,
                 (Span){(int64_t)(start - r->bytes.start), (int64_t)(end - r->bytes.start), .slices = &r->whole,
                        .slice_count = 1});
    }
    int64_t bytes =
        device_transfer(t->device, arena, t->binding->heap, buffer->tracked.memory.address, &spans, true, t->threads);
    binding_check_heap(t->binding);
    t->costs->bytes_up += bytes;
    r->first_bytes = bytes - (int64_t)faults * PAGE_BYTES;
    r->is_current = has_stayed(r);
}

/* Leaves the buffer to the launch if it is current, and otherwise releases it. */
static bool use_buffer(Request *r, int64_t start_ns) {
    const Tracker *t = r->tracker;
    Arena *arena = t->binding->arena;
    Tracked *tracked = &r->buffer->tracked;
    if (tracked->users == 1)
        r->buffer->collections = r->collections;
    /* Another launch may still be reading the copy of an array that has since left this address. */
    bool is_available = r->buffer->collections == r->collections && r->buffer->bytes.start == r->bytes.start &&
                        r->buffer->bytes.end == r->bytes.end;
    bool works = !is_available || arena_try(arena, update, r);
    int64_t ns = clock_ns() - start_ns;
    t->costs->invested_ns += r->first_bytes > 0 ? ns : 0;
    if (r->is_current) {
        tracked_serve(tracked, true);
        return true;
    }
    if (is_available) {
        tracking_stops(t, r->is_futile ? "much of an array is written"
                                       : "an array has moved, or its file may have changed");
        tracked_drop(tracked, r->is_futile);
    }
    tracked_release(tracked, true);
    if (!works)
        bail_with(arena, &arena->status);
    return false;
}

TrackedArray track_array(const Tracker *t, uint32_t group, Range elements, bool copies) {
    const Binding *binding = t->binding;
    Heap *heap = binding->heap;
    Ref array = binding->groups.items[group].members.items[0];
    int32_t length = binding->headers.items[array].length;
    unsigned shift = cell_shift(binding->shape->groups.items[group].cell);
    elements = range_intersection(elements, (Range){0, length - 1});
    int64_t size = (int64_t)length << shift, used = (elements.high + 1 - elements.low) << shift;
    if (range_is_empty(elements) || (used < SMALLEST_TRACKED && !tracking_is_eager()))
        return (TrackedArray){0};

    int64_t start_ns = clock_ns();
    Request r = {t, {0, array, 0, length, (int32_t)shift}, .collections = heap->tracking->collections(heap)};
    uint64_t address = address_of_array(heap, array), first = address + ((uint64_t)elements.low << shift);
    if (!address)
        return (TrackedArray){0};
    r.bytes = (Extent){address, address + (uint64_t)size};
    r.pages = whole_pages((Extent){first, first + (uint64_t)used});
    r.samples = sample_group(binding, group);
    uint64_t key = hash_combine(address, (uint64_t)size);
    bool is_busy = false;
    r.buffer = copies ? (TrackedBuffer *)tracked_next(NULL, t->device, key, &is_busy) : NULL;
    if (!r.buffer) {
        Finding finding = evidence_note(t->site, key, r.samples, (double)used / (double)size, (WalkSize){0});
        if (finding != DATA_IS_WORTH_TRACKING || !copies || is_busy || !(r.buffer = add_buffer(&r, key)))
            return (TrackedArray){.constant_bytes = finding < DATA_IS_CONSTANT ? 0 : used};
    }
    return use_buffer(&r, start_ns)
               ? (TrackedArray){&r.buffer->tracked, (int64_t)r.buffer->tracked.memory.address, used}
               : (TrackedArray){0};
}
