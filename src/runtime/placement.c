/* `auto`: a site starts on the JVM, earns each device by the time that it takes, tries it, and then goes where
 * launches of that size have been fastest. Its account (account.h) limits what all that may lose. */
#include "runtime/placement.h"

#include <float.h>

#include "base/clock.h"
#include "base/map.h"
#include "runtime/compile.h"
#include "runtime/residency.h"

enum { TRIALS = 4, PROBES = 6, FIRST_RETRIAL = 8, FEWEST_TO_MOVE = 256 };

/* A place that is this much slower than the best gets no more trials. */
static const double hopeless_ratio = 4;
/* One that is less slow than this has all its first trials at once. */
static const double rival_ratio = 1.5, launches_per_loss = 20;
/* Probes may take this share of the time that a size has spent on devices. */
static const double probe_share = 1.0 / 16, shortest_probe_ns = 4.0 * MILLISECOND;
static const double warming_share = 0.03, launches_to_warm = 10000, shortest_burst = 16,
                    longest_short_launch_ns = MILLISECOND;

/* A first stream is timed for this long. It does not move until the JIT has had the second, since any kernel looks
 * good beside the interpreter. */
static const int64_t first_lead_ns = 8 * MILLISECOND, first_move_ns = 80 * MILLISECOND;
/* A stream with less than this to go would end before a compiler could help. */
static const double long_stream_ns = 80.0 * MILLISECOND;
/* Walking an object takes longer than this, so a launch that passes the limit had no hope. */
static const double fewest_ns_per_object = 5, objects_always_walked = 1 << 16;

/* A trial may fall behind by this share of the JVM's time, or else by what cold code and sleeping threads can cost. */
static const double trial_slack_share = 0.1, least_trial_slack_ns = 15.0 * MILLISECOND;
/* Nearly all kernels are parsed and optimised in far less. */
static const double least_compile_limit_ns = 300.0 * MILLISECOND;
/* What a small kernel takes from two cores. */
static const double cheapest_compilation_ns = 15.0 * MILLISECOND;

static int size_class(int64_t elements) {
    return 63 - __builtin_clzll((uint64_t)elements | 1);
}

/* From the nearest size that has run on the JVM; 0 if none has. */
static double jvm_ns_per_element(const Site *site, int size) {
    for (int distance = 0; distance < SIZE_CLASSES; distance++)
        for (int near = size - distance; near <= size + distance; near += MAX(2 * distance, 1))
            if (near >= 0 && near < SIZE_CLASSES && site->sizes[near].places[PLACE_JVM].samples)
                return site->sizes[near].places[PLACE_JVM].ns_per_element;
    return 0;
}

static bool is_usable(const Site *site, Placement place) {
    return place == PLACE_JVM || (!site->devices[place].refused && !place_device(place)->lost);
}

bool site_can_afford_compiling(const Site *site, Placement place) {
    return !compile_queue_is_full() && account_credit(&site->account) >= site->devices[place].price_ns;
}

static bool is_available(const Site *site, Placement place) {
    const SiteDevice *device = &site->devices[place];
    return is_usable(site, place) && !device->compiling &&
           (place == PLACE_JVM || device->kernel_count || site_can_afford_compiling(site, place));
}

/* A launch that is a little too short may only look long because the JVM is cold, so it must wait longer. */
static bool is_earned(const Site *site, Placement place, double expected_ns) {
    static const double most_shortfall = 3, longer_wait = 16;
    const Device *device = place == PLACE_JVM ? NULL : place_device(place);
    if (!device)
        return true;
    double wait_ns =
        (double)device->backend->earned_ns * (expected_ns < (double)device->backend->worthwhile_ns ? longer_wait : 1);
    return wait_ns > 0 && most_shortfall * expected_ns >= (double)device->backend->worthwhile_ns &&
           site->total_ns + expected_ns >= wait_ns;
}

/* Times change as the JVM warms up, so a place is tried again, ever more rarely, and only once the launches so far
 * dwarf what it would lose. Tries come in pairs, since a site may alternate between light and heavy work. */
static bool is_retrial(uint32_t launch, Placement place, double slowdown) {
    uint32_t turn = launch / 2 - place;
    return launch >= (double)FIRST_RETRIAL + launches_per_loss * (slowdown - 1) && !(turn & (turn - 1));
}

static bool is_close(const Timing *timing, double least) {
    return timing->whole_runs && timing->ns_per_element < hopeless_ratio * least;
}

static bool deserves_try(const SizeClass *size, Placement place, double least) {
    const Timing *timing = &size->places[place];
    double slowdown = timing->ns_per_element / least;
    return (place != PLACE_JVM && timing->samples < 2) ||
           (is_close(timing, least) &&
            ((timing->whole_runs < TRIALS && slowdown < rival_ratio) || is_retrial(size->launches, place, slowdown)));
}

/* A stream, and the glue around a launch, are slow until the JVM has compiled them, which only use brings about. So the
 * loser of the JVM and `cpu` goes on getting tries, which lose a small and falling share of the time. They come in
 * bursts, since a lone one finds the pool's threads asleep. */
static bool takes_warming_try(SizeClass *size, Placement place, double least, int64_t elements) {
    Timing *timing = &size->places[place];
    double loss_ns = (timing->ns_per_element - least) * (double)elements;
    double price_ns = loss_ns * (1 + timing->samples / launches_to_warm);
    double reserve_ns = timing->in_burst ? 0 : MIN(shortest_burst * price_ns, longest_short_launch_ns);
    timing->in_burst = place <= PLACE_CPU && price_ns + reserve_ns <= size->warming_ns;
    size->warming_ns -= timing->in_burst ? price_ns : 0;
    return timing->in_burst;
}

static bool can_afford_try(const Site *site, Placement place) {
    const SiteDevice *device = &site->devices[place];
    return place == PLACE_JVM || device->is_untried ||
           account_credit(&site->account) >= (device->kernel_count ? 0 : cheapest_compilation_ns);
}

static Placement choose(Site *site, int64_t elements, bool cheap_to_start) {
    SizeClass *size = &site->sizes[size_class(elements)];
    Placement best = PLACE_JVM;
    double least = jvm_ns_per_element(site, size_class(elements));
    /* A first stream may be the only one. As a job, it can move to a kernel part-way. */
    if (least == 0)
        return cheap_to_start && elements >= FEWEST_TO_MOVE && is_available(site, PLACE_CPU) ? PLACE_CPU : PLACE_JVM;
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++) {
        const Timing *timing = &size->places[place];
        if (timing->samples && is_available(site, place) && timing->ns_per_element < least) {
            best = place;
            least = timing->ns_per_element;
        }
    }
    double expected_ns = least * (double)elements;
    size->launches++;
    size->warming_ns += warming_share * MIN(expected_ns, longest_short_launch_ns);
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        if (place != best && is_available(site, place) && is_earned(site, place, expected_ns) &&
            can_afford_try(site, place) &&
            (deserves_try(size, place, least) || takes_warming_try(size, place, least, elements)))
            return place;
    return best;
}

double site_jvm_ns_per_element(Site *site, int64_t elements) {
    pthread_mutex_lock(&site->lock);
    double ns = jvm_ns_per_element(site, size_class(elements));
    pthread_mutex_unlock(&site->lock);
    return ns;
}

bool site_jvm_deserves_call(Site *site, Placement place, int64_t elements) {
    enum { WARMING_CALLS = 8 };
    static const double longest_warming_ns = 200.0 * MILLISECOND, cold_ratio = 8, guessed_ratio = 3;
    pthread_mutex_lock(&site->lock);
    const Timing *places = site->sizes[size_class(elements)].places;
    uint32_t calls = places[PLACE_JVM].whole_runs;
    double jvm = jvm_ns_per_element(site, size_class(elements)), rival = places[place].ns_per_element;
    bool deserves =
        places[place].samples >= 2 && (calls == 0 ? jvm < guessed_ratio * rival
                                                  : jvm < cold_ratio * rival && calls < WARMING_CALLS &&
                                                        calls * jvm * (double)elements < longest_warming_ns);
    pthread_mutex_unlock(&site->lock);
    return deserves;
}

/* How long a stream should first run on the JVM, if at all. The JVM's early times are those of cold code, and may be a
 * hundred times too high; a probe warms it, and finishes only if it is a close rival. */
static int64_t take_lead(Site *site, Placement place, int64_t elements) {
    SizeClass *size = &site->sizes[size_class(elements)];
    if (jvm_ns_per_element(site, size_class(elements)) == 0)
        return first_lead_ns;
    double rival = size->places[place].ns_per_element;
    double ns = MAX(hopeless_ratio * rival * (double)elements, shortest_probe_ns);
    bool takes = !is_close(&size->places[PLACE_JVM], rival) && size->probes < PROBES &&
                 ns * (size->probes + 1) < probe_share * size->device_ns;
    size->probes += takes;
    return takes ? (int64_t)ns : 0;
}

/* What a GPU took while it had to copy for every launch says nothing about a stay. */
static void forget_copying_times(Site *site) {
    for (SizeClass *size = site->sizes; size < site->sizes + SIZE_CLASSES; size++)
        for (Placement place = PLACE_CPU + 1; place < PLACE_COUNT; place++)
            size->places[place] = (Timing){0};
    site->has_stayed = true;
}

uint32_t shuffle_next(uint32_t bound) {
    static _Atomic uint64_t draws;
    return (uint32_t)((hash_combine(hash_combine(0, options_shuffle()), ++draws) >> 32) % bound);
}

/* Most launches go to a device, so that several in a row often do. */
static Choice choose_at_random(const Site *site) {
    Placement places[PLACE_COUNT];
    uint32_t count = 0;
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        if (is_usable(site, place) &&
            (options_device() == PLACE_AUTO ? place_device(place)->backend->earned_ns > 0 : place == options_device()))
            places[count++] = place;
    if (!count || shuffle_next(6) == 0)
        return (Choice){PLACE_JVM};
    return (Choice){places[shuffle_next(count)], .lead_ns = shuffle_next(8) == 0};
}

static Choice choose_by_time(Site *site, int64_t elements, bool cheap_to_start, const Residency *residency) {
    if (residency && !site->has_stayed)
        forget_copying_times(site);
    if (residency && residency->visit_count && is_available(site, residency->cache.place))
        return (Choice){residency->cache.place};
    Placement place = choose(site, elements, cheap_to_start);
    site->devices[place].is_untried = false;
    bool may_lead = place == PLACE_CPU && !site->method.name && !(residency && residency->cache.buffers);
    return (Choice){place, may_lead ? take_lead(site, place, elements) : 0};
}

Choice site_choose(Site *site, int64_t elements, bool cheap_to_start, const Residency *residency) {
    Placement named = options_device();
    Status loss;
    if (named != PLACE_JVM && named != PLACE_AUTO && !device_is_usable(place_device(named), &loss))
        event_decline(site->record, loss.message);
    pthread_mutex_lock(&site->lock);
    Choice choice = named == PLACE_JVM    ? (Choice){PLACE_JVM}
                    : options_shuffle()   ? choose_at_random(site)
                    : named == PLACE_AUTO ? choose_by_time(site, elements, cheap_to_start, residency)
                                          : (Choice){is_usable(site, named) ? named : PLACE_JVM};
    pthread_mutex_unlock(&site->lock);
    return choice;
}

Move site_poll(Site *site, Placement place, int64_t elements, int64_t done, int64_t ns) {
    pthread_mutex_lock(&site->lock);
    bool is_long = (double)ns * (double)(elements - done) > long_stream_ns * (double)done;
    bool is_refused = site->sizes[size_class(elements)].places[place].ns_per_element >= DBL_MAX;
    bool is_cold = ns < first_move_ns && jvm_ns_per_element(site, size_class(elements)) == 0;
    Move move = !is_usable(site, place) || (is_refused && placement_adapts()) ? MOVE_NEVER
                : !is_available(site, place)                                  ? MOVE_WAIT
                : !placement_adapts()                                         ? MOVE_NOW
                : site->devices[place].kernel_count                           ? (is_cold ? MOVE_WAIT : MOVE_NOW)
                : is_long                                                     ? MOVE_COMPILE
                                                                              : MOVE_WAIT;
    pthread_mutex_unlock(&site->lock);
    return move;
}

bool site_outlasts_compiler(Site *site, Placement place, int64_t elements) {
    return place == PLACE_CPU && site_jvm_ns_per_element(site, elements) * (double)elements > long_stream_ns;
}

Rival site_rival(Site *site, Placement place, int64_t elements) {
    if (!placement_adapts())
        return (Rival){0};
    pthread_mutex_lock(&site->lock);
    int size = size_class(elements);
    double jvm = site->sizes[size].places[place].whole_runs < 2 ? jvm_ns_per_element(site, size) : 0;
    double slack = MIN(trial_slack_share * jvm * (double)elements, account_credit(&site->account));
    pthread_mutex_unlock(&site->lock);
    return (Rival){jvm, MAX(slack, least_trial_slack_ns)};
}

int64_t site_compile_limit_ns(Site *site, uint32_t threads) {
    pthread_mutex_lock(&site->lock);
    double ns = account_credit(&site->account) * threads;
    pthread_mutex_unlock(&site->lock);
    return (int64_t)MAX(ns, least_compile_limit_ns);
}

/* A background thread takes one core from the pool. Each attempt that is stopped at least doubles the next one's price,
 * so all of them together cost no more than the last does. */
void site_note_compilation(Site *site, Placement place, int64_t ns, uint32_t threads, bool was_stopped) {
    SiteDevice *device = &site->devices[place];
    double cost = (double)ns / threads;
    pthread_mutex_lock(&site->lock);
    account_spend(&site->account, cost);
    device->price_ns = was_stopped ? 2 * MAX(cost, device->price_ns) : 0;
    device->is_untried = !was_stopped;
    pthread_mutex_unlock(&site->lock);
}

void site_spend(Site *site, double ns) {
    pthread_mutex_lock(&site->lock);
    account_spend(&site->account, ns);
    pthread_mutex_unlock(&site->lock);
}

uint32_t site_most_objects(Site *site, int64_t elements) {
    double ns = placement_adapts() ? site_jvm_ns_per_element(site, elements) * (double)elements : 0;
    return ns > 0 ? (uint32_t)MIN(MAX(ns / fewest_ns_per_object, objects_always_walked), UINT32_MAX) : 0;
}

void site_note_time(Site *site, Placement place, int64_t elements, double timed, int64_t ns) {
    double sample = (double)MAX(ns, 1) / MAX(timed, 1);
    pthread_mutex_lock(&site->lock);
    Timing *timing = &site->sizes[size_class(elements)].places[place];
    double jvm_ns = place == PLACE_JVM ? 0 : jvm_ns_per_element(site, size_class(elements)) * MAX(timed, 1);
    account_note_run(&site->account, jvm_ns > 0 ? jvm_ns : (double)ns, (double)ns);
    bool is_whole = timed >= (double)elements;
    double previous = timing->last_sample;
    timing->last_sample = sample;
    /* The first run is of cold code, and the second may be the lighter of a pair. */
    sample = timing->whole_runs >= 2 ? (sample + previous) / 2 : sample;
    /* Noise only ever adds time. */
    bool believed = (is_whole && timing->whole_runs <= 2) || !timing->samples || sample < timing->ns_per_element;
    timing->samples++;
    timing->whole_runs += is_whole;
    timing->ns_per_element =
        believed ? sample : (7 * timing->ns_per_element + MIN(sample, 3 * timing->ns_per_element)) / 8;
    site->total_ns += (double)ns;
    site->sizes[size_class(elements)].device_ns += place == PLACE_JVM ? 0 : (double)ns;
    pthread_mutex_unlock(&site->lock);
}

/* Enough to keep every lane busy; each one is an object for the host to combine. */
uint32_t place_fold_items(Placement place, uint32_t threads) {
    return place == PLACE_CPU ? 512 * threads : 1 << 15;
}

void site_note_refusal(Site *site, Placement place, int64_t elements) {
    pthread_mutex_lock(&site->lock);
    Timing *timing = &site->sizes[size_class(elements)].places[place];
    /* One refusal among good runs only makes the place look slower. */
    timing->ns_per_element = timing->samples++ ? 2 * timing->ns_per_element : DBL_MAX;
    pthread_mutex_unlock(&site->lock);
}
