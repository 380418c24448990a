#include "memory/cache.h"

#include <stdlib.h>

#include "base/clock.h"
#include "diag/events.h"
#include "memory/transfer.h"

/* An accelerator's buffer checks each access of the host's, so it has to know. */
static void set_current(Buffer *buffer, Heap *heap, Coherence current) {
    for (uint32_t i = 0; heap && buffer->kind == BUFFER_OWNED && i < buffer->slices.count; i++)
        heap->set_current(heap, buffer->slices.items[i].array, current);
    buffer->current = current;
}

static void set_writer(Buffer *buffer, SiteRecord *writer) {
    if (writer == buffer->writer)
        return;
    record_release(buffer->writer);
    buffer->writer = record_retain(writer);
}

void cache_note_write(Buffer *buffer, Heap *heap, Range offsets, bool is_dense, SiteRecord *writer) {
    if (buffer->current != CURRENT_ON_DEVICE)
        set_current(buffer, heap, CURRENT_ON_DEVICE);
    set_writer(buffer, writer);
    buffer_note_write(buffer, offsets, is_dense);
}

static void check(const DeviceCache *cache, Arena *arena) {
    if (cache_has_failed(cache))
        bail_with(arena, &cache->failure);
}

void cache_fail(DeviceCache *cache, Heap *heap, const Status *why) {
    if (!cache_has_failed(cache))
        cache->failure = *why;
    if (!heap)
        return;
    bool had_failed = heap->failed;
    heap->failed = false;
    for (Buffer *buffer = cache->buffers; buffer; buffer = buffer->next)
        buffer_undo(buffer, heap);
    cache->is_torn |= heap->failed;
    heap->failed |= had_failed;
}

void cache_wait(DeviceCache *cache, Arena *arena) {
    Queue *queue = cache->queue;
    cache->queue = NULL;
    if (queue) {
        int64_t clock = clock_ns();
        Status status;
        if (!cache->device->backend->finish(queue, &cache->settling.kernel_ns, &status))
            cache_fail(cache, NULL, &status);
        event_step(NULL, cache->place, "wait for kernels", &clock);
    }
    check(cache, arena);
}

static int64_t transfer(const DeviceCache *cache, Arena *arena, Heap *heap, const Buffer *buffer, const SpanVec *spans,
                        bool upload) {
    int64_t bytes = device_transfer(cache->device, arena, heap, buffer->base, spans, upload, UINT32_MAX);
    heap_check(heap, arena);
    return bytes;
}

void cache_upload(DeviceCache *cache, Arena *arena, Heap *heap, Buffer *buffer, Costs *costs) {
    cache_wait(cache, arena);
    Span all = buffer_span(buffer, 0, buffer->size);
    int64_t clock = clock_ns();
    costs->bytes_up += transfer(cache, arena, heap, buffer, &(SpanVec){&all, 1, 1}, true);
    costs->upload_ns += event_step(NULL, cache->place, "upload", &clock);
    set_current(buffer, heap, CURRENT_ON_BOTH);
}

typedef struct {
    DeviceCache *cache;
    Heap *heap;
    const Buffer *only; /* or null */
    bool owned_too;
    Arena arena;
} Download;

static bool is_due(const Download *d, const Buffer *buffer) {
    return buffer->current == CURRENT_ON_DEVICE &&
           (d->only ? buffer == d->only : d->owned_too || buffer->kind != BUFFER_OWNED);
}

static void download_buffers(void *context) {
    Download *d = context;
    DeviceCache *cache = d->cache;
    cache_wait(cache, &d->arena);
    for (Buffer *buffer = cache->buffers; buffer; buffer = buffer->next) {
        if (!is_due(d, buffer))
            continue;
        SpanVec spans = {0};
        buffer_add_downloads(buffer, &d->arena, &spans);
        int64_t clock = clock_ns(), bytes = transfer(cache, &d->arena, d->heap, buffer, &spans, false);
        cache->settling.download_ns += event_step(buffer->writer, cache->place, "download", &clock);
        cache->settling.bytes_down += bytes;
        report_add_costs(buffer->writer, &(Costs){.bytes_down = bytes});
    }
}

static void download(Download *d, Arena *arena) {
    DeviceCache *cache = d->cache;
    d->arena.overdraws = true;
    if (!arena_try(&d->arena, download_buffers, d)) {
        /* Where a move cannot fail there is no undo log, and only the Java heap can have stopped it halfway. */
        cache->is_torn |= d->heap->failed && !device_may_fail_to_move(cache->device);
        cache_fail(cache, d->heap, &d->arena.status);
    }
    arena_release(&d->arena);
    check(cache, arena);
}

static void confirm(const Download *d) {
    for (Buffer *buffer = d->cache->buffers; buffer; buffer = buffer->next) {
        if (is_due(d, buffer)) {
            buffer_note_download(buffer);
            set_current(buffer, d->heap, CURRENT_ON_BOTH);
            set_writer(buffer, NULL);
        }
    }
    d->cache->logged = 0;
}

void cache_download(DeviceCache *cache, Arena *arena, Heap *heap) {
    download(&(Download){cache, heap, .owned_too = true}, arena);
}

void cache_confirm(DeviceCache *cache, Heap *heap) {
    confirm(&(Download){cache, heap, .owned_too = true});
}

void cache_checkpoint(DeviceCache *cache, Arena *arena, Heap *heap) {
    cache_download(cache, arena, heap);
    cache_confirm(cache, heap);
}

/* A recoverable cache cannot bring only some results home: the log would no longer start from what the host has. */
static void bring_home(DeviceCache *cache, Arena *arena, Heap *heap, const Buffer *only, bool owned_too) {
    Download d = {cache, heap, cache->is_recoverable ? NULL : only, owned_too};
    download(&d, arena);
    confirm(&d);
}

static void drop(DeviceCache *cache, Heap *heap, Buffer *buffer) {
    Buffer **link = &cache->buffers;
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    set_current(buffer, heap, CURRENT_ON_HOST);
    vec_each (slice, &buffer->slices)
        cache->entries.items[-slice->array].buffer = NULL;
    set_writer(buffer, NULL);
    buffer_unguard(buffer);
    device_release(cache->device, buffer->memory);
    arena_release(&buffer->arena);
    free(buffer);
}

void cache_evict(DeviceCache *cache, Arena *arena, Heap *heap, Buffer *buffer) {
    bring_home(cache, arena, heap, buffer, true);
    cache->before_eviction(cache, buffer->kind == BUFFER_OWNED);
    drop(cache, heap, buffer);
}

static void release_one(DeviceCache *cache, Arena *arena, Heap *heap, Release what, Buffer *buffer) {
    if (what == RELEASE_TO_DISCARD) {
        cache->before_eviction(cache, false);
        drop(cache, heap, buffer);
        return;
    }
    if (what == RELEASE_TO_CLOSE) {
        cache_evict(cache, arena, heap, buffer);
        return;
    }
    bring_home(cache, arena, heap, buffer, true);
    if (what == RELEASE_TO_WRITE && buffer->current != CURRENT_ON_HOST)
        set_current(buffer, heap, CURRENT_ON_HOST);
}

void cache_release(DeviceCache *cache, Arena *arena, Heap *heap, Release what, Ref buffer) {
    cache_wait(cache, arena);
    if (what >= RELEASE_TO_READ) {
        if (cache_find(cache, buffer).buffer)
            release_one(cache, arena, heap, what, cache_find(cache, buffer).buffer);
        return;
    }
    bring_home(cache, arena, heap, NULL, what != RELEASE_ARRAYS);
    cache->before_eviction(cache, what == RELEASE_MEMORY);
    for (Buffer *each = cache->buffers, *next; each; each = next) {
        next = each->next;
        if (each->kind != BUFFER_OWNED || what == RELEASE_MEMORY)
            drop(cache, heap, each);
        else if (what == RELEASE_ALL && each->current != CURRENT_ON_HOST)
            set_current(each, heap, CURRENT_ON_HOST);
    }
}

bool cache_clear(DeviceCache *cache, Heap *heap) {
    Status ignored;
    if (cache->queue)
        cache->device->backend->finish(cache->queue, &cache->settling.kernel_ns, &ignored);
    cache->queue = NULL;
    cache->before_eviction(cache, true);
    bool loses = false;
    while (cache->buffers) {
        loses |= cache->buffers->current == CURRENT_ON_DEVICE;
        drop(cache, heap, cache->buffers);
    }
    cache->logged = 0;
    cache->failure.code = STATUS_OK;
    cache->is_torn = false;
    return loses;
}

typedef struct {
    DeviceCache *cache;
    Buffer *buffer;
    const Binding *binding;
    const Ref *arrays;
    const Kept *kept;
    uint32_t count;
} Addition;

static void reserve_entries(void *context) {
    const Addition *a = context;
    uint32_t count = a->cache->entries.count;
    for (uint32_t i = 0; i < a->count; i++)
        count = MAX(count, (uint32_t)-a->kept[i].number + 1);
    vec_reserve(&a->cache->arena, &a->cache->entries, count);
    a->cache->entries.count = count;
}

static void allocate_buffer(void *context) {
    const Addition *a = context;
    Buffer *buffer = a->buffer;
    /* An array that is listed twice, or has a buffer already, leaves a gap. */
    SliceVec all = {0};
    place_arrays(&buffer->arena, a->binding, a->arrays, a->count, range_of_type(TYPE_I32), buffer->shift, &all,
                 &buffer->size);
    buffer->slices.items = all.items;
    for (uint32_t i = 0; i < a->count; i++) {
        CacheEntry *entry = &a->cache->entries.items[-a->kept[i].number];
        if (!entry->buffer) {
            *entry = (CacheEntry){buffer, buffer->slices.count++};
            all.items[entry->slice] = all.items[i];
            all.items[entry->slice].array = a->kept[i].number;
        }
    }
    buffer->size = (int64_t)align_up((uint64_t)buffer->size + 1, TRANSFER_ALIGNMENT);
    buffer->mask = buffer->kind == BUFFER_OWNED ? 0 : buffer->size;
    buffer->memory =
        device_acquire(a->cache->device, &buffer->arena, (size_t)(buffer->size + (buffer->mask >> buffer->shift)));
    buffer->base = buffer->memory.address;
    SpanVec spans = {0};
    buffer_add_uploads(buffer, false, false, &buffer->arena, &spans);
    transfer(a->cache, &buffer->arena, a->binding->heap, buffer, &spans, true);
}

void cache_add(DeviceCache *cache, Arena *arena, const Binding *binding, const Ref *arrays, const Kept *kept,
               uint32_t count, unsigned shift) {
    Addition addition = {cache, NULL, binding, arrays, kept, count};
    if (!arena_try(&cache->arena, reserve_entries, &addition))
        bail_with(arena, &cache->arena.status);
    Buffer *buffer = addition.buffer = malloc(sizeof *buffer);
    if (!buffer)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    *buffer = (Buffer){kept->is_owned ? BUFFER_OWNED : BUFFER_RESIDENT, CURRENT_ON_HOST, shift, .next = cache->buffers};
    cache->buffers = buffer;
    if (!arena_try(&buffer->arena, allocate_buffer, &addition)) {
        Status why = buffer->arena.status;
        drop(cache, NULL, buffer);
        bail_with(arena, &why);
    }
}

void cache_note_tracked(DeviceCache *cache, Arena *arena, Kept array) {
    if (!arena_try(&cache->arena, reserve_entries, &(Addition){cache, .kept = &array, .count = 1}))
        bail_with(arena, &cache->arena.status);
    cache->entries.items[-array.number].is_tracked = true;
}
