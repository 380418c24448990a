#include "base/budget.h"

#include <pthread.h>
#include <time.h>

#include "base/arena.h"
#include "base/cgroup.h"
#include "base/clock.h"
#include "base/thread.h"

enum {
    SMALLEST_DEFAULT = 64 << 20,
    HEAP_SHARE = 2,
    /* A program is commonly given a quarter more than it needs, and the LLVM helper must fit in that too. */
    CGROUP_SHARE = 12,
    CHECKED_REQUEST = 8 << 20, /* reading the cgroup's files takes about 50 us: too long for smaller requests */
    CHECKED_OBJECTS = 1 << 20, /* likewise, for each of these bytes of Java objects */
    CGROUP_RESERVE_SHARE = 8,
    BESIDE_HEAP = 64 << 20, /* the least that a JVM holds */
    IDLE_SECONDS = 2,
};

static _Atomic size_t limit = SIZE_MAX, held, peak;
static bool heap_may_overflow; /* the cgroup */
static Cgroup cgroup = {.limit = UINT64_MAX};

static _Atomic(Spares *) all_spares;
static atomic_bool watching, added; /* the trimmer runs; a spare is newer than its last round */
static pthread_mutex_t round_lock = PTHREAD_MUTEX_INITIALIZER; /* held for each of its rounds */
static bool stopped;

void budget_set(size_t bytes) {
    limit = bytes;
}

void budget_follow_heap(size_t heap_size) {
    cgroup_find(&cgroup, "");
    heap_may_overflow = heap_size > cgroup.limit - MIN(cgroup.limit, BESIDE_HEAP);
    limit = MIN(MAX(heap_size / HEAP_SHARE, SMALLEST_DEFAULT), cgroup.limit / CGROUP_SHARE);
}

size_t budget_limit(void) {
    return limit;
}

size_t budget_peak(void) {
    return peak;
}

size_t budget_room(void) {
    size_t now = held;
    return limit - MIN(limit, now);
}

size_t budget_headroom(void) {
    return cgroup_headroom(&cgroup);
}

bool budget_allows_objects(size_t bytes) {
    static _Atomic size_t unchecked = CHECKED_OBJECTS;
    static atomic_bool is_short;
    if (heap_may_overflow && (unchecked += bytes) >= CHECKED_OBJECTS) {
        unchecked = 0;
        is_short = cgroup_headroom(&cgroup) < cgroup.limit / CGROUP_RESERVE_SHARE + bytes;
    }
    return !is_short;
}

static void note_peak(size_t now) {
    for (size_t seen = peak; seen < now && !atomic_compare_exchange_weak(&peak, &seen, now);) {
    }
}

void budget_charge(size_t bytes) {
    note_peak(held += bytes);
}

void budget_return(size_t bytes) {
    held -= bytes;
}

static bool trim_all(int64_t time) {
    bool left = false;
    for (Spares *spares = all_spares; spares; spares = spares->next)
        left |= spares->trim(spares, time);
    return left;
}

/* Half of the cgroup's headroom is left for the heap to grow into. */
static bool try_reserve(size_t bytes) {
    if (bytes >= CHECKED_REQUEST && bytes > cgroup_headroom(&cgroup) / 2)
        return false;
    for (size_t now = held; now <= limit - bytes;) {
        if (atomic_compare_exchange_weak(&held, &now, now + bytes)) {
            note_peak(now + bytes);
            return true;
        }
    }
    return false;
}

bool budget_reserve(size_t bytes) {
    if (bytes > limit)
        return false;
    if (try_reserve(bytes))
        return true;
    trim_all(INT64_MAX);
    return try_reserve(bytes);
}

/* The thread lasts only while there are spares. */
static void *trim_idle_spares(void *unused) {
    pthread_setname_np(pthread_self(), "bromo-trimmer");
    for (bool goes_on = true; goes_on;) {
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
        added = false;
        pthread_mutex_lock(&round_lock);
        goes_on = !stopped && trim_all(clock_ns() - (int64_t)IDLE_SECONDS * 1000 * MILLISECOND);
        pthread_mutex_unlock(&round_lock);
        if (!goes_on) {
            watching = false;
            goes_on = added && !atomic_exchange(&watching, true);
        }
    }
    return unused;
}

void budget_watch(Spares *spares) {
    if (!spares->listed && !atomic_exchange(&spares->listed, true)) {
        spares->next = all_spares;
        while (!atomic_compare_exchange_weak(&all_spares, &spares->next, spares)) {
        }
    }
    if (!added)
        added = true;
    if (!watching && !atomic_exchange(&watching, true) && !thread_start(NULL, trim_idle_spares, NULL))
        watching = false;
}

void budget_stop(void) {
    pthread_mutex_lock(&round_lock);
    stopped = true;
    pthread_mutex_unlock(&round_lock);
}
