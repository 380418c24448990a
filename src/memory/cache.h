/* The device cache: buffers that stay on a device from one launch to the next.
 *
 * The host decides which arrays may stay (Heap.keep), and releases the cache before it touches one. A cache is for one
 * thread at a time. The heap that a call takes must be one whose job has this cache.
 *
 * The host's copy of the arrays is the checkpoint. If the cache is recoverable, each launch that leaves results on the
 * device is in the host's log, and all written buffers come home together, which empties the log. After a failure, the
 * host replays the log on the JVM. */
#pragma once

#include "memory/buffer.h"

/* Where a kept array is. */
typedef struct {
    Buffer *buffer; /* or null */
    uint32_t slice;
    bool is_tracked; /* a launch in the launch cache may read a tracked buffer of it */
} CacheEntry;

typedef struct DeviceCache DeviceCache;
struct DeviceCache {
    bool is_recoverable;
    /* Called before buffers go, with nothing queued. Unless `owned_too`, those of accelerators stay. */
    void (*before_eviction)(DeviceCache *cache, bool owned_too);

    Placement place; /* these two are of its buffers, if it has any */
    Device *device;
    Arena arena;
    Vec(CacheEntry) entries; /* by kept number */
    Buffer *buffers;
    Queue *queue;    /* kernels that may not have run yet */
    uint32_t logged; /* launches since the checkpoint */
    Status failure;  /* once this is set, nothing on the device can be trusted */
    bool is_torn;    /* and the checkpoint could not be restored either */
    Costs settling;  /* of work that no launch has counted */
};

typedef enum {
    RELEASE_ARRAYS, /* accelerators' buffers stay as they are */
    RELEASE_ALL,    /* those keep only their memory */
    RELEASE_MEMORY,
    RELEASE_TO_READ, /* these three are for one accelerator's buffer */
    RELEASE_TO_WRITE,
    RELEASE_TO_CLOSE,
    RELEASE_TO_DISCARD, /* a temporary array, which no later launch uses */
} Release;

/* These bail out if the cache has failed, or fails now. */
void cache_wait(DeviceCache *cache, Arena *arena);
/* Brings all results home, and keeps the buffers. */
void cache_checkpoint(DeviceCache *cache, Arena *arena, Heap *heap);
void cache_release(DeviceCache *cache, Arena *arena, Heap *heap, Release what, Ref buffer);
void cache_evict(DeviceCache *cache, Arena *arena, Heap *heap, Buffer *buffer);
/* Gives the device the current contents of a buffer. */
void cache_upload(DeviceCache *cache, Arena *arena, Heap *heap, Buffer *buffer, Costs *costs);

/* A checkpoint in two halves, for a commit that brings other results home with it. The first may bail out; the cache
 * has then failed, and the host has its last checkpoint again. */
void cache_download(DeviceCache *cache, Arena *arena, Heap *heap);
void cache_confirm(DeviceCache *cache, Heap *heap);

/* Gives up on the device's copies, and takes back any download that was not confirmed. */
void cache_fail(DeviceCache *cache, Heap *heap, const Status *why);
/* Drops every buffer without bringing it home, and forgets any failure. Returns whether results were lost. `heap` is
 * null if the host is no longer there to be told. */
bool cache_clear(DeviceCache *cache, Heap *heap);

static inline bool cache_has_failed(const DeviceCache *cache) {
    return cache->failure.code != STATUS_OK;
}

static inline CacheEntry cache_find(const DeviceCache *cache, Ref kept) {
    return (uint32_t)-kept < cache->entries.count ? cache->entries.items[-kept] : (CacheEntry){0};
}

/* Makes a buffer for those of these arrays that have none. They are all of one kind. */
void cache_add(DeviceCache *cache, Arena *arena, const Binding *binding, const Ref *arrays, const Kept *kept,
               uint32_t count, unsigned shift);
void cache_note_tracked(DeviceCache *cache, Arena *arena, Kept array);
/* As buffer_note_write(), and tells the host. */
void cache_note_write(Buffer *buffer, Heap *heap, Range offsets, bool is_dense, SiteRecord *writer);
