/* A residency is a device cache with the launches that use it. A stream's thread has one for its residency scopes, each
 * of which lasts from a launch until the host releases the arrays. An accelerator has one too. It is for one thread at
 * a time. */
#pragma once

#include "runtime/bound_launch.h"

/* A site's launches since they were last timed. */
typedef struct {
    Site *site;
    int64_t elements;
    uint32_t launches;
} Visit;

enum { MOST_VISITS = 16 };

struct Residency {
    DeviceCache cache;     /* first, as its callback gets this */
    BoundLaunch *launches; /* the launch cache, the most recently used first */
    Visit visits[MOST_VISITS];
    uint32_t visit_count, untimed_launches, scope_launches;
    int64_t untimed_ns;
};

/* Null if there is no memory. */
Residency *residency_new(bool is_recoverable);
/* Drops its arrays without bringing them home. */
void residency_free(Residency *residency);

typedef struct {
    uint32_t replays; /* the entries of its log that the host must now run, since the device has lost their results */
    bool is_lost;     /* results are gone, and there is no way to make them again */
    Status why;
} Released;

/* Waits for the device, and brings its results home. After a failure, the cache is empty and can be used again. */
void residency_release(Residency *residency, Heap *heap, Release what, Ref buffer, Released *released);
/* Launches in a scope share their copies, so they are timed together. */
void residency_note_launch(Residency *residency, Site *site, int64_t elements, int64_t ns);

/* launch_cache.c: a launch that differs from an earlier one only in its scalars and items needs no binding and no
 * layout. */
bool launch_cache_admits(const Kernel *kernel);
/* Takes over a launch that has finished, and frees it unless it can be repeated. */
void launch_cache_put(Residency *residency, BoundLaunch *bound, Job *job);
/* Removes a launch that fits the job, and gives it the job's scalars and items. Null if there is none. */
BoundLaunch *launch_cache_take(Residency *residency, const Site *site, Placement place, Job *job);
/* Nothing may be queued. Launches that use only an accelerator's buffers stay, unless `owned_too`. */
void launch_cache_drop(Residency *residency, bool owned_too);
