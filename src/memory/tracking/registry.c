#include "base/clock.h"
#include "memory/tracking/evidence.h"

/* Setting up costs about as much as this many launches would have saved. */
enum { LAUNCHES_THAT_PAY = 8 };
/* Of the budget's room, what one may take, so that the launch itself still fits. */
enum { ROOM_SHARE = 2 };

static bool trim(Spares *spares, int64_t time);

static Spares registry = {trim};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Tracked *all;

/* Frees those that are unused, and either dropped or last used before `time`. `device` may be null, for all. */
static bool sweep(const Device *device, int64_t time, bool *is_any_left) {
    Tracked *freed = NULL;
    pthread_mutex_lock(&lock);
    for (Tracked **link = &all, *each; (each = *link);) {
        if (each->users || !(each->is_dropped || (each->last_used < time && (!device || each->device == device)))) {
            link = &each->next;
        } else {
            *link = each->next;
            each->next = freed;
            freed = each;
        }
    }
    *is_any_left = all != NULL;
    pthread_mutex_unlock(&lock);
    bool frees = freed != NULL;
    for (Tracked *next; freed; freed = next) {
        next = freed->next;
        if (freed->launches < LAUNCHES_THAT_PAY)
            evidence_refute(freed->site, freed->evidence);
        watch_close(freed->watch);
        device_free(freed->device, freed->memory);
        freed->free(freed);
    }
    return frees;
}

static bool trim(Spares *spares, int64_t time) {
    (void)spares;
    bool is_any_left = false;
    if (time != INT64_MAX)
        sweep(NULL, time, &is_any_left);
    /* A full budget gains little from a device that has its own memory. */
    for (Placement place = PLACE_CPU; time == INT64_MAX && place < PLACE_COUNT; place++)
        sweep(place_device(place), place_device(place)->shares_memory ? time : INT64_MIN, &is_any_left);
    return is_any_left;
}

bool tracked_evict_all(const Device *device) {
    return sweep(device, INT64_MAX, &(bool){0});
}

/* After a collection, the pages of data that the program has dropped take other objects, which then fault. */
static void review(Tracked *tracked, uint32_t collections) {
    if (tracked->users || tracked->is_dropped || tracked->launches == LAUNCHES_THAT_PAY ||
        tracked->reviewed == collections)
        return;
    tracked->reviewed = collections;
    tracked->is_dropped = !watch_poll(tracked->watch, EVERYWHERE) ||
                          is_rewritten(watch_fault_count(tracked->watch, false), tracked->page_count);
}

void tracked_add(Tracked *tracked, Heap *heap) {
    tracked->users = 1;
    tracked->is_locked = true;
    tracked->reviewed = heap->tracking->collections(heap);
    pthread_mutex_lock(&lock);
    for (Tracked *each = all; each; each = each->next)
        review(each, tracked->reviewed);
    tracked->next = all;
    all = tracked;
    pthread_mutex_unlock(&lock);
    sweep(NULL, INT64_MIN, &(bool){0});
    budget_watch(&registry);
}

Tracked *tracked_next(Tracked *previous, const Device *device, uint64_t key, bool *is_busy) {
    pthread_mutex_lock(&lock);
    Tracked *each = previous ? previous->next : all;
    for (; each; each = each->next) {
        if (each->key != key || each->device != device || each->is_dropped)
            continue;
        if (!each->is_locked)
            break;
        *is_busy = true;
    }
    if (each) {
        each->is_locked = true;
        each->users++;
    }
    pthread_mutex_unlock(&lock);
    if (previous)
        tracked_release(previous, true);
    return each;
}

void tracked_serve(Tracked *tracked, bool shares) {
    int64_t now = clock_ns();
    pthread_mutex_lock(&lock);
    tracked->launches += tracked->launches < LAUNCHES_THAT_PAY;
    tracked->last_used = now;
    tracked->is_locked = !shares;
    pthread_mutex_unlock(&lock);
}

void tracked_release(Tracked *tracked, bool is_locked) {
    pthread_mutex_lock(&lock);
    tracked->is_locked &= !is_locked;
    tracked->users--;
    bool is_dropped = tracked->is_dropped;
    pthread_mutex_unlock(&lock);
    if (is_dropped)
        sweep(NULL, INT64_MIN, &(bool){0});
}

void tracked_drop(Tracked *tracked, bool futile) {
    pthread_mutex_lock(&lock);
    tracked->is_dropped = true;
    tracked->launches = futile ? 0 : tracked->launches;
    pthread_mutex_unlock(&lock);
}

DeviceMemory tracked_allocate(Device *device, size_t size) {
    DeviceMemory memory = {.size = size};
    bool fits = !device->shares_memory || size <= budget_room() / ROOM_SHARE;
    return fits && device_allocate(device, &memory, false, &(Status){0}) ? memory : (DeviceMemory){0};
}
