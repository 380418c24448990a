/* One budget for all the host memory that Bromo holds: arenas, copies of arrays, scratch memory and staging buffers.
 * Whoever is refused must do the work in smaller pieces, or leave it to the JVM.
 *
 * Memory that is kept only in case it is wanted again is a spare. Spares count against the budget, are freed before a
 * request is refused, and are freed by a background thread once they have been idle for a while. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Until one of these is called there is no limit. The second derives one from the Java heap's size and the cgroup. */
void budget_set(size_t bytes);
void budget_follow_heap(size_t heap_size);
size_t budget_limit(void);
size_t budget_peak(void);
size_t budget_room(void);
/* What the cgroup can still take, whatever the budget holds. */
size_t budget_headroom(void);

/* Whether Bromo may make this many bytes of Java objects. Even garbage makes the collector touch more of the heap,
 * which matters where the whole heap would not fit the cgroup. */
bool budget_allows_objects(size_t bytes);

/* False if the budget, or the cgroup, has no room. It may free spares, so hold none of their locks. */
bool budget_reserve(size_t bytes);
/* Cannot be refused: for small amounts, and for work that can no longer be given up. */
void budget_charge(size_t bytes);
void budget_return(size_t bytes);

typedef struct Spares Spares;
struct Spares {
    /* Frees what was last used before `time`, by clock_ns(). Returns whether anything is left. Any thread may call it,
     * and it must not wait for the JVM. */
    bool (*trim)(Spares *spares, int64_t time);
    Spares *next;
    atomic_bool listed;
};

/* Says that `spares`, which must last for the life of the process, has just been given something to keep. */
void budget_watch(Spares *spares);
/* Ends the background trimming, so that it does not call a driver while the process exits. */
void budget_stop(void);
