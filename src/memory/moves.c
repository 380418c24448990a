/* Moves a launch's own block of memory to its device and back: in batches, or as a parcel if it is small. */
#include "memory/layout.h"
#include "memory/transfer.h"

SpanVec layout_upload_spans(const Layout *layout) {
    Arena *arena = layout->launch->arena;
    SpanVec spans = {0};
    for (uint32_t i = 0; i < layout_region_count(layout); i++) {
        const Region *region = layout_region(layout, i);
        const Buffer *buffer = layout_buffer(layout, i, BUFFER_TRANSIENT);
        if (buffer)
            buffer_add_uploads(buffer, region->read, region->kind != REGION_HEADER, arena, &spans);
    }
    vec_push(arena, &spans, (Span){layout->pool, layout->pool + layout->pool_limit});
    return spans;
}

static int64_t move(Layout *layout, const SpanVec *spans, bool upload) {
    Launch *launch = layout->launch;
    char *parcel = launch->parcel.bytes;
    return device_transfer(parcel ? cpu_device() : layout->device, launch->arena, launch->heap,
                           parcel ? (uintptr_t)parcel : layout->memory.address, spans, upload, launch->threads);
}

static void widen(Range *offsets, int64_t start, int64_t end) {
    if (start < end)
        *offsets = offsets->high ? range_union(*offsets, (Range){start, end}) : (Range){start, end};
}

static void make_parcel(Layout *layout, const SpanVec *uploads) {
    Parcel parcel = {arena_alloc_dirty(layout->launch->arena, (size_t)layout->size), layout->memory.address};
    vec_each (span, uploads)
        widen(&parcel.up, span->start, span->end);
    for (uint32_t i = 0; i < layout_region_count(layout); i++) {
        const Buffer *buffer = layout_buffer(layout, i, BUFFER_TRANSIENT);
        if (buffer && layout_region(layout, i)->written)
            widen(&parcel.down, buffer->start,
                  buffer->mask ? buffer->mask + (buffer->size >> buffer->shift) : buffer_end(buffer));
    }
    widen(&parcel.down, layout->pool, layout->pool + layout->pool_size);
    layout->launch->parcel = parcel;
}

/* Memory that the host shares is written directly, so it needs no copies. */
static bool suits_parcel(const Layout *layout) {
    const Device *device = layout->device;
    return device->backend->takes_parcels && !device->shares_memory && layout->size <= LARGEST_PARCEL &&
           !layout->walk; /* a parcel would overwrite what a tracked walk has put in the block */
}

static void do_nothing(void *context) {
    (void)context;
}

void layout_upload(Layout *layout, bool is_one_kernel) {
    Launch *launch = layout->launch;
    SpanVec spans = layout_upload_spans(layout);
    if (is_one_kernel && suits_parcel(layout))
        make_parcel(layout, &spans);
    /* Threads that are woken now will be ready for the download. */
    launch->heap->parallel(launch->heap, transfer_threads((size_t)layout->size), do_nothing, NULL);
    layout->costs->bytes_up += move(layout, &spans, true);
    heap_check(launch->heap, launch->arena);
}

void layout_download(Layout *layout, const SpanVec *spans) {
    layout->costs->bytes_down += move(layout, spans, false);
}
