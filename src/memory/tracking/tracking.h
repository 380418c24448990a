/* Tracking keeps data that a program does not change on a device, for any launch on any thread, and with any code in
 * between. It finds changes by watching the pages that hold the data (base/watch.h).
 *
 *  - A tracked buffer (buffers.h) is the copy of one large array.
 *  - A tracked walk (walks.h) is many objects, already numbered, with their columns and rows.
 *
 * Both are read-only for kernels, so the heap is always current, and either may be dropped at any time. A write to a
 * watched page costs as much as copying a dozen pages, so nothing is tracked until samples have shown it to stay the
 * same (evidence.h). */
#pragma once

#include "base/watch.h"
#include "diag/events.h"
#include "heap/binding.h"

/* What one launch brings to it. */
typedef struct {
    Device *device;
    Placement place;
    SiteRecord *record;
    uint64_t site; /* a key for that */
    Binding *binding;
    uint32_t threads;
    Costs *costs;
} Tracker;

/* Logs why some data is not kept, or no longer is. Returns false. */
static inline bool tracking_stops(const Tracker *tracker, const char *why) {
    event_note(EVENT_TRACKING, tracker->record, tracker->place, why);
    return false;
}

static inline bool tracking_is_on(const Heap *heap) {
    return heap->tracking && options_tracking() != TRACKING_OFF;
}

/* Where an object is, if pages can be watched there; otherwise 0, and the report says what is lost. */
uint64_t tracking_locate(Heap *heap, Ref object);

/* Tests ask for everything to be tracked, however small it is and however often it changes. */
static inline bool tracking_is_eager(void) {
    return options_tracking() == TRACKING_EAGER;
}

/* Whether the program writes so many of the pages that copying them all would cost it less. */
static inline bool is_rewritten(uint64_t faults, uint64_t pages) {
    enum { PAGES_FOR_A_FAULT = 16, FEW_FAULTS = 4 };
    return !tracking_is_eager() && faults > pages / PAGES_FOR_A_FAULT + FEW_FAULTS;
}

/* registry.c: the list of all that is tracked. What no launch has used for a while goes, as do spares (base/budget.h).
 */
typedef struct Tracked Tracked;
struct Tracked {
    void (*free)(Tracked *tracked);
    Device *device;
    uint64_t key;            /* what tracked_next() looks for */
    uint64_t site, evidence; /* the keys of the evidence that led to it */
    /* The registry frees these two. */
    Watch *watch;
    DeviceMemory memory;
    uint64_t page_count; /* of those that matter */
    /* The registry's lock guards the rest. */
    Tracked *next;
    uint32_t users, launches;
    uint32_t reviewed; /* by HeapTracking.collections */
    bool is_locked, is_dropped;
    int64_t last_used;
};

/* Lists it, locked and with one user. */
void tracked_add(Tracked *tracked, Heap *heap);
/* Locks and uses the first with this key that comes after `previous`, which may be null and is released. `*is_busy` is
 * set if one was passed over because another thread has it locked. */
Tracked *tracked_next(Tracked *previous, const Device *device, uint64_t key, bool *is_busy);
/* Counts a launch that uses it. With `shares`, others may lock it meanwhile. */
void tracked_serve(Tracked *tracked, bool shares);
/* Ends a use. `is_locked` says whether the caller still has it locked. */
void tracked_release(Tracked *tracked, bool is_locked);
/* The caller has it locked. It is freed after its last use. If it was `futile`, or has served few launches, more
 * evidence is needed for the next. */
void tracked_drop(Tracked *tracked, bool futile);
/* For a device that is full. Returns whether there was anything to free. */
bool tracked_evict_all(const Device *device);
/* Memory for something that is to be tracked; none if there is no room to spare. */
DeviceMemory tracked_allocate(Device *device, size_t size);
