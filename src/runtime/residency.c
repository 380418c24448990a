#include "runtime/residency.h"

#include <stdlib.h>

#include "base/clock.h"
#include "runtime/placement.h"

/* After these, `auto` may choose again. */
enum { LAUNCHES_TIMED_TOGETHER = 64 };
static const int64_t longest_untimed_ns = 200 * MILLISECOND;

static void drop_launches(DeviceCache *cache, bool owned_too) {
    launch_cache_drop((Residency *)cache, owned_too);
}

Residency *residency_new(bool is_recoverable) {
    Residency *residency = calloc(1, sizeof *residency);
    if (residency)
        residency->cache = (DeviceCache){is_recoverable, drop_launches};
    return residency;
}

void residency_free(Residency *residency) {
    cache_clear(&residency->cache, NULL);
    for (uint32_t i = 0; i < residency->visit_count; i++)
        site_release(residency->visits[i].site);
    arena_release(&residency->cache.arena);
    free(residency);
}

/* Each site's share of the time is that which it would have had on the JVM. */
static void note_times(Residency *residency) {
    double weights[MOST_VISITS], total = 0;
    for (uint32_t i = 0; i < residency->visit_count; i++) {
        const Visit *visit = &residency->visits[i];
        weights[i] = 1 + policy_jvm_ns(&visit->site->policy, visit->elements);
        total += weights[i] * visit->launches;
    }
    for (uint32_t i = 0; i < residency->visit_count; i++) {
        const Visit *visit = &residency->visits[i];
        policy_note_run(&visit->site->policy, residency->cache.place, visit->elements,
                        (double)visit->elements * visit->launches,
                        (int64_t)((double)residency->untimed_ns * weights[i] * visit->launches / total));
        site_release(visit->site);
    }
    residency->visit_count = residency->untimed_launches = 0;
    residency->untimed_ns = 0;
}

typedef struct {
    DeviceCache *cache;
    Heap *heap;
    Release what;
    Ref buffer;
    Arena arena;
} Releasing;

static void wait_for_device(void *context) {
    Releasing *r = context;
    cache_wait(r->cache, &r->arena);
}

void residency_note_launch(Residency *residency, Site *site, int64_t elements, int64_t ns) {
    Visit *visit = residency->visits;
    while (visit < residency->visits + residency->visit_count && visit->site != site)
        visit++;
    if (visit == residency->visits + residency->visit_count) {
        site->references++;
        residency->visits[residency->visit_count++] = (Visit){site, elements};
    }
    visit->launches++;
    residency->scope_launches++;
    residency->untimed_ns += ns;
    bool is_due = placement_adapts() && (++residency->untimed_launches == LAUNCHES_TIMED_TOGETHER ||
                                         residency->untimed_ns > longest_untimed_ns);
    if (is_due || residency->visit_count == MOST_VISITS) {
        int64_t start = clock_ns();
        Releasing r = {&residency->cache};
        arena_try(&r.arena, wait_for_device, &r); /* the cache remembers a failure */
        residency->untimed_ns += clock_ns() - start;
        note_times(residency);
    }
}

static void end_scope(Residency *residency) {
    for (const Visit *visit = residency->visits; visit < residency->visits + residency->visit_count; visit++)
        policy_note_scope(&visit->site->policy, residency->scope_launches);
    residency->scope_launches = 0;
    note_times(residency);
}

static void release(void *context) {
    Releasing *r = context;
    cache_release(r->cache, &r->arena, r->heap, r->what, r->buffer);
    if (r->what == RELEASE_TO_CLOSE) /* its number may go to another buffer */
        drop_launches(r->cache, true);
}

static void recover(DeviceCache *cache, Heap *heap, const Status *why, Released *released) {
    cache_fail(cache, heap, why);
    *released = (Released){cache->logged, cache->is_torn, cache->failure};
    heap->failed = false;
    released->is_lost |= cache_clear(cache, heap) && !cache->is_recoverable;
    event_note(EVENT_LOST, NULL, cache->place, released->why.message);
}

void residency_release(Residency *residency, Heap *heap, Release what, Ref buffer, Released *released) {
    DeviceCache *cache = &residency->cache;
    int64_t start = clock_ns();
    Releasing r = {cache, heap, what, buffer, {.overdraws = true}};
    released->replays = 0;
    released->is_lost = false;
    if (!arena_try(&r.arena, release, &r))
        recover(cache, heap, &r.arena.status, released);
    arena_release(&r.arena);
    /* The bytes have been counted for the sites that wrote them. */
    if (cache->settling.kernel_ns || cache->settling.bytes_down)
        event_emit(&(Event){EVENT_SETTLED, NULL, cache->place, .costs = &cache->settling});
    cache->settling = (Costs){0};
    residency->untimed_ns += residency->visit_count ? clock_ns() - start : 0;
    if (what < RELEASE_TO_READ)
        end_scope(residency);
}
