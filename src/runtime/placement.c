#include "runtime/placement.h"

#include "base/map.h"
#include "base/thread.h"
#include "runtime/residency.h"

static bool may_exist(Placement place);

static bool is_open(Placement place) {
    return place_device(place)->processors > 0;
}

static Placer placer = {ACCOUNT_ALLOWANCE, 1, may_exist, is_open, .pool = POOL_ALLOWANCE};

static struct {
    Verdicts verdicts;
    const char *folder;
    CacheKey program;
} saved = {{PTHREAD_MUTEX_INITIALIZER}};

static bool may_exist(Placement place) {
    static _Atomic enum { UNASKED, NO, YES } answers[PLACE_COUNT];
    const Device *device = place_device(place);
    if (answers[place] == UNASKED)
        answers[place] = device->backend->may_exist && device->backend->may_exist() ? YES : NO;
    return answers[place] == YES;
}

Placer *process_placer(void) {
    return &placer;
}

static void *open_device(void *place) {
    place_open((Placement)(intptr_t)place, &(Status){0});
    return NULL;
}

bool place_start(Placement place, pthread_t *thread) {
    return thread_start(thread, open_device, (void *)(intptr_t)place);
}

void placement_start(const char *folder, CacheKey program) {
    placer.cores = usable_cores();
    if (!placement_adapts() || !(saved.folder = strdup(folder)))
        return;
    saved.program = (CacheKey){hash_combine(program.low, 2 * placer.cores + options_relaxed()), program.high};
    verdicts_load(&saved.verdicts, folder, saved.program);
    placer.verdicts = &saved.verdicts;
    Placement gpu = verdicts_gpu(&saved.verdicts);
    if (gpu != PLACE_JVM && may_exist(gpu))
        place_start(gpu, NULL);
}

void placement_stop(void) {
    if (placer.verdicts)
        verdicts_save(placer.verdicts, saved.folder, saved.program);
}

uint32_t shuffle_next(uint32_t bound) {
    static _Atomic uint64_t draws;
    return (uint32_t)((hash_combine(hash_combine(0, options_shuffle()), ++draws) >> 32) % bound);
}

static bool is_usable(const Site *site, Placement place) {
    return site->policy.readiness[place] != UNUSABLE && !place_device(place)->lost;
}

/* Most launches go to a device, so that several in a row often do. */
static Decision choose_at_random(const Site *site) {
    Placement places[PLACE_COUNT];
    uint32_t count = 0;
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        if (is_usable(site, place) && (options_device() == PLACE_AUTO ? place_device(place)->backend->may_exist != NULL
                                                                      : place == options_device()))
            places[count++] = place;
    if (!count || shuffle_next(6) == 0)
        return (Decision){PLACE_JVM};
    return (Decision){places[shuffle_next(count)], .lead_ns = shuffle_next(8) == 0};
}

Decision site_choose(Site *site, Request request, const Residency *residency) {
    Placement named = options_device();
    if (site->method.nest)
        named = site_adapts(site) ? PLACE_AUTO : named == PLACE_AUTO && !options_shuffle() ? PLACE_CPU : named;
    Status loss;
    if (named == PLACE_JVM || (named != PLACE_AUTO && request.is_retry))
        return (Decision){PLACE_JVM};
    if (named != PLACE_AUTO && !device_is_usable(place_device(named), &loss))
        event_decline(site->record, loss.message);
    if (options_shuffle() && !site_adapts(site))
        return choose_at_random(site);
    if (named != PLACE_AUTO)
        return (Decision){is_usable(site, named) ? named : PLACE_JVM};
    request.thread = (uintptr_t)pthread_self();
    request.is_in_scope = residency != NULL;
    request.holder = residency && residency->visit_count ? residency->cache.place : PLACE_JVM;
    Decision decision = policy_choose(&site->policy, &request);
    if (decision.place == PLACE_JVM || !place_device(decision.place)->lost)
        return decision;
    site_refuse(site, decision.place, NULL);
    return site_choose(site, request, residency);
}

Move site_poll(Site *site, Placement place, const Progress *progress) {
    if (!is_usable(site, place))
        return MOVE_NEVER;
    return placement_adapts() ? policy_poll(&site->policy, place, progress) : MOVE_NOW;
}

/* Enough to keep every lane busy; each one is an object for the host to combine. That costs little on a device
 * that shares the host's memory, where barriers are often slow. */
uint32_t site_fold_items(const Site *site, Placement place, uint32_t threads, uint32_t elements) {
    /* With fewer, a GPU gains more from sharing each element's loops among threads. */
    enum { FEWEST_FOR_GROUPS = 1 << 14, ITEMS_FOR_A_THREAD = 512, ITEMS_FOR_A_GPU = 1 << 15 };
    /* In the operations of Ranges.work: some times what it costs to make and combine a sink. */
    static const double least_item_work = 8000, fewest_items = 16;
    double worthwhile =
        site->element_work > 0 ? MAX(site->element_work * elements / least_item_work, fewest_items) : elements;
    if (place == PLACE_CPU)
        return (uint32_t)MIN(worthwhile, ITEMS_FOR_A_THREAD * threads);
    if (!placement_adapts())
        place_open(place, &(Status){0});
    bool has_own_memory = !place_device(place)->shares_memory || options_shuffle();
    return has_own_memory && elements >= FEWEST_FOR_GROUPS ? 0 : ITEMS_FOR_A_GPU;
}
