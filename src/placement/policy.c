/* The policy's decisions. */
#include <math.h>

#include "base/clock.h"
#include "placement/sizes.h"

/* A site is compiled once it has taken this long in all, if its launches are not shorter than a kernel's overhead. */
static const double earned_ns = 20.0 * MILLISECOND, shortest_launch_ns = 20e3;
/* Most nests that take less only set a program up, and would spend what its real work needs. */
static const double nest_earned_ns = 90.0 * MILLISECOND;
/* A size is tried after this long, even if others have lost by this ratio. */
static const double always_tried_ns = 1000.0 * MILLISECOND, hopeless_ratio = 3;
/* Where threads take turns at launches shorter than this, those mostly wait for cores. Their times then say little,
 * and a kernel's own threads would only lengthen the waits. */
static const double shortest_shared_launch_ns = 500e3, most_sharing = 0.5, launches_remembered = 16;
/* What a small kernel takes from two cores; and what a GPU's driver adds to a process, nearly all of it at exit. */
static const double compilation_price_ns = 15.0 * MILLISECOND, driver_price_ns = 110.0 * MILLISECOND;
/* How long a launch waits for those, if the cache has the code and the driver was started with the JVM. */
static const double cached_compilation_ns = 30.0 * MILLISECOND, driver_start_ns = 150.0 * MILLISECOND;
/* Nearly all kernels compile in far less. */
static const double least_compile_limit_ns = 400.0 * MILLISECOND;

/* A first stream is timed for this long before anything is decided. Fewer elements cannot be timed part-way. */
static const int64_t first_lead_ns = 8 * MILLISECOND;
enum { FEWEST_TO_MOVE = 256 };
/* A stream with less than this to go would end before a compiler could help. */
static const double long_stream_ns = 80.0 * MILLISECOND;
/* Beside a colder JVM, a trial would have to be so fast that it says nothing. */
static const double least_warmth_to_move = 0.25;
/* A first call may be the only one. With this many elements it waits for the compiler to say how much work it is, and
 * if that is this long, for the kernels too. */
enum { LARGE_CALL = 1 << 16 };
static const double long_call_ns = 500.0 * MILLISECOND;

/* A slice of a nest's call must be long beside a launch's fixed costs, and have iterations enough to share out. */
static const double shortest_slice_ns = 60.0 * MILLISECOND;
static const double most_slices = 12;

/* The second is the time until a call on the JVM is next sampled, and can move. */
static const double race_margin = 1.5, shortest_race_ns = 10.0 * MILLISECOND;

/* A trial may fall behind by this share of its rival's time, or else by what cold code and sleeping threads can cost.
 */
static const double trial_slack_share = 0.1, least_trial_slack_ns = 15.0 * MILLISECOND;
/* A trial whose items all end at once has nothing to show until then. One that is four times as fast may finish. */
static const double least_stake_share = 0.25;
enum { TRIAL_RUNS = 2 };
/* A lone retrial would find the pool asleep, or be the lighter of two launches that alternate. */
static const double shortest_burst = 2, longest_burst = 16, burst_ns = MILLISECOND;
/* Retrials come half as often once they have lost this much, a third as often after twice that, and so on. */
static const double retrial_patience_ns = 100.0 * MILLISECOND;

/* It takes some launches to see which data is constant. Looking takes microseconds, and a GPU cannot beat a launch that
 * is shorter than this. */
enum { MOST_PROFILED = 512 };
static const double shortest_profiled_ns = 100e3;

/* Walking and copying an object takes at least this long, on two cores and on sixteen. */
static const double ns_per_object = 12, objects_always_walked = 1 << 16, objects_before_timing = 1 << 21;
/* The compiler walks them several times, with cold code. */
static const double ns_per_new_object = 150;

static double credit(const Policy *policy) {
    return account_credit(&policy->account);
}

static bool needs_driver(const Policy *policy, Placement place) {
    return is_gpu(place) && !policy->placer->is_started[place];
}

static double compile_price_ns(const Policy *policy, Placement place) {
    /* The rest of a driver's price may be owed, since its forecast says that it will soon be earned. */
    return policy->devices[place].price_ns + (needs_driver(policy, place) ? driver_price_ns / 2 : 0);
}

static bool can_afford_try(const Policy *policy, Placement place) {
    if (policy->readiness[place] == UNCOMPILED)
        return credit(policy) >= compilation_price_ns + compile_price_ns(policy, place);
    return place == PLACE_JVM || policy->devices[place].free_tries || credit(policy) > 0;
}

/* A first launch may meet a class that is not yet initialised, and need a second kernel. */
static double expected_wait_ns(const Policy *policy, Placement place) {
    return MAX(cached_compilation_ns, 2 * policy->graph_ns) +
           (is_gpu(place) && policy->readiness[place] != COMPILED ? driver_start_ns : 0);
}

/* An earlier process's savings pay for waiting until the kernel that made them is back. */
static bool may_await(const Policy *policy, const SizeClass *size, Placement place) {
    return size->places[place].timing.recalled > 0 && !policy->devices[place].has_waited &&
           MIN(policy->advance_ns, credit(policy)) >= expected_wait_ns(policy, place);
}

static bool is_open(const Policy *policy, const SizeClass *size, Placement place) {
    Readiness readiness = policy->readiness[place];
    return (readiness == UNCOMPILED || readiness == COMPILED) && !size_is_held(size, place);
}

static Placement best_place(const Policy *policy, const SizeClass *size) {
    Placement best = size_fastest(policy, size, PLACE_JVM);
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        if (may_await(policy, size, place) && policy->readiness[place] != UNUSABLE && !size_is_held(size, place) &&
            size_expected_ns(size, place) < size_expected_ns(size, best))
            best = place;
    return best;
}

/* A kernel's overhead counts for less as launches grow, at best by half with each size class. */
static bool loses_at_other_sizes(const Policy *policy, int64_t elements) {
    for (int other = 0; other < SIZE_CLASSES; other++) {
        const SizeClass *size = policy->sizes[other];
        int growth = size_class(elements) - other;
        if (size && size->places[PLACE_CPU].timing.samples &&
            timing_hope(&size->places[PLACE_CPU].timing, false) >
                ldexp(hopeless_ratio, MAX(growth, 0)) * size->places[PLACE_JVM].timing.ns)
            return true;
    }
    return false;
}

/* A GPU's driver is started once the GPU would have saved its price by now. */
static bool deserves_first_try(const Policy *policy, const SizeClass *size, Placement place) {
    double launch_ns = timing_likely(&size->places[PLACE_JVM].timing) * (double)size->elements;
    if (!is_gpu(place))
        return launch_ns >= shortest_launch_ns &&
               policy->total_ns + launch_ns >= (policy->is_nest ? nest_earned_ns : earned_ns) &&
               (size->total_ns >= always_tried_ns || !loses_at_other_sizes(policy, size->elements));
    if (policy->devices[place].free_tries && size->profile.threads > 0)
        return true;
    double promise = size_promise_ns(policy, size, size->is_in_scope);
    return promise > 0 &&
           size->total_ns - promise * size->total_elements >=
               (needs_driver(policy, place) ? driver_price_ns : earned_ns) &&
           place == gpu_for(policy);
}

/* Glue is slow until the JVM has compiled it, and a site's work changes, so losers go on being tried. Each earns a
 * small share of the time that others take (notes.c), and pays what it is expected to lose. */
static bool takes_retrial(const Policy *policy, SizeClass *size, Placement place, double least, bool is_race) {
    Standing *standing = &size->places[place];
    double launch_ns = size_expected_ns(size, place) * (double)size->elements;
    double loss_ns = MAX(launch_ns - least * (double)size->elements, launch_ns / 20);
    loss_ns = is_race ? MIN(loss_ns, race_margin * least * (double)size->elements + shortest_race_ns) : loss_ns;
    double price_ns = loss_ns * (1 + standing->lost_ns / retrial_patience_ns);
    double burst = standing->is_in_burst || (place == PLACE_JVM && is_unconfirmed(size))
                       ? 1
                       : MIN(MAX(burst_ns / launch_ns, shortest_burst), longest_burst);
    double setup_ns =
        policy->readiness[place] == COMPILED ? 0 : 2 * compilation_price_ns + compile_price_ns(policy, place);
    standing->is_in_burst = burst * price_ns + setup_ns <= standing->retrial_ns;
    if (standing->is_in_burst && setup_ns == 0) {
        standing->retrial_ns -= price_ns;
        standing->lost_ns += loss_ns;
    }
    return standing->is_in_burst;
}

static bool deserves_try(const Policy *policy, SizeClass *size, Placement place, double least, bool can_move) {
    const Timing *timing = &size->places[place].timing;
    if (size_expected_ns(size, place) == 0)
        return deserves_first_try(policy, size, place);
    bool may_stay = is_gpu(place) && size->is_in_scope && !policy->devices[place].has_stayed;
    /* A GPU's first launch allocates all its buffers, and its forecast has vouched for the copies. */
    double hope = is_gpu(place) && timing->samples == 1 ? timing->kernel_ns / 2 : timing_hope(timing, may_stay);
    return (place != PLACE_JVM && hope < least) ||
           takes_retrial(policy, size, place, least, can_move && place == PLACE_JVM);
}

/* By the nearest size that the JVM has run; 0 if there is none. */
static double extrapolated_jvm_ns(const Policy *policy, int64_t elements) {
    int index = size_class(elements);
    for (int distance = 0; distance < SIZE_CLASSES; distance++) {
        for (int near = index - distance; near <= index + distance; near += MAX(2 * distance, 1)) {
            const SizeClass *size = near >= 0 && near < SIZE_CLASSES ? policy->sizes[near] : NULL;
            const Timing *jvm = size ? &size->places[PLACE_JVM].timing : NULL;
            if (jvm && timing_floor(jvm) > 0)
                return (jvm->samples ? jvm->ns : jvm->recalled) * (double)elements;
        }
    }
    return 0;
}

/* The first launch of a size may be the only one, so it should not have to run wholly on the JVM. */
static Decision choose_first(const Policy *policy, const SizeClass *size, const Request *request) {
    double guess_ns = extrapolated_jvm_ns(policy, request->elements);
    bool may_be_long = request->is_call ? request->elements >= LARGE_CALL
                                        : request->is_cheap_start && request->elements >= FEWEST_TO_MOVE &&
                                              (guess_ns == 0 || guess_ns >= long_stream_ns);
    if (!may_be_long || policy->is_nest || request->is_retry || policy->readiness[PLACE_CPU] == UNUSABLE ||
        size_is_held(size, PLACE_CPU))
        return (Decision){PLACE_JVM};
    return (Decision){PLACE_CPU, request->is_call ? 0 : first_lead_ns};
}

/* A *race* gives a nest's call to the JVM for a little longer than the best device would take, and then moves it. If
 * the JVM has never run a whole call, its time is only a guess from some iterations, and a race checks that at a
 * bounded cost.
 */
static bool is_racing(const SizeClass *size, Placement best, const Request *request) {
    const Timing *jvm = &size->places[PLACE_JVM].timing;
    double goal_ns = race_margin * size_expected_ns(size, best) * (double)size->elements;
    bool is_guess = !jvm->whole_runs && jvm->recalled == 0 && size->longest_jvm_ns < goal_ns;
    return best != PLACE_JVM && !request->has_moved && (request->jvm_ns > 0 || is_guess) &&
           (double)request->jvm_ns < goal_ns;
}

static Decision choose(Policy *policy, SizeClass *size, const Request *request) {
    size->is_in_scope |= request->is_in_scope;
    if (request->holder != PLACE_JVM && !request->is_retry && is_open(policy, size, request->holder))
        return (Decision){request->holder};
    if (size_expected_ns(size, PLACE_JVM) == 0)
        return choose_first(policy, size, request);
    size->sharing += ((request->thread != size->thread) - size->sharing) / launches_remembered;
    size->thread = request->thread;
    if (size->sharing > most_sharing && size->least_jvm_ns < shortest_shared_launch_ns && !request->is_call)
        return (Decision){PLACE_JVM};
    Placement best = best_place(policy, size);
    if (policy->is_nest && is_racing(size, best, request))
        return (Decision){PLACE_JVM};
    size->places[best].is_in_burst = false;
    double least = size_expected_ns(size, best);
    bool awaits = policy->readiness[best] != COMPILED;
    bool has_begun = request->has_moved || request->jvm_ns > 0;
    for (Placement place = has_begun ? PLACE_CPU : PLACE_JVM; place < PLACE_COUNT && !request->is_retry && !awaits;
         place++)
        if (place != best && is_open(policy, size, place) && can_afford_try(policy, place) &&
            deserves_try(policy, size, place, least, request->can_move))
            return (Decision){place};
    /* A stream that will outlast the compiler should be ready to move. */
    bool outlasts = best == PLACE_JVM && policy->readiness[PLACE_CPU] == COMPILING && request->is_cheap_start &&
                    request->elements >= FEWEST_TO_MOVE && least * (double)request->elements > 2 * long_stream_ns;
    return outlasts ? (Decision){PLACE_CPU, first_lead_ns} : (Decision){best};
}

Decision policy_choose(Policy *policy, const Request *request) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = size_of(policy, request->elements);
    Decision decision = size ? choose(policy, size, request) : (Decision){PLACE_JVM};
    pthread_mutex_unlock(&policy->lock);
    return decision;
}

static Move advise(Policy *policy, SizeClass *size, Placement place, const Progress *progress) {
    Timing *jvm = &size->places[PLACE_JVM].timing;
    if (policy->readiness[place] == UNUSABLE || size_is_held(size, place))
        return MOVE_NEVER;
    double pace = (double)progress->recent_ns / (double)MAX(progress->recent_done, 1);
    if (!jvm->whole_runs && progress->recent_done > 0) {
        double end_ns = policy->jvm_ns + (double)progress->ns;
        jvm->ns = pace;
        jvm->samples = MAX(jvm->samples, 1);
        jvm->warmth =
            jvm_warmth(end_ns - (double)progress->recent_ns, end_ns, policy->jvm_launches, policy->placer->cores);
    }
    if (policy->readiness[place] == UNCOMPILED) {
        bool is_long = pace * (double)(progress->elements - progress->done) > long_stream_ns;
        /* The stream has earned its share of the time so far, though it is noted only when it ends. */
        double shortfall_ns = compilation_price_ns + compile_price_ns(policy, place) - credit(policy);
        if (!is_long || shortfall_ns > ACCOUNT_SHARE * (double)progress->ns)
            return MOVE_WAIT;
        account_earn(&policy->account, MAX(shortfall_ns, 0));
        return MOVE_COMPILE;
    }
    double floor = timing_floor(jvm), ns = timing_hope(&size->places[place].timing, false);
    bool is_promising = ns > 0 ? ns < floor : floor > 0 && floor >= least_warmth_to_move * jvm->ns;
    return policy->readiness[place] == COMPILED && is_promising ? MOVE_NOW : MOVE_WAIT;
}

Move policy_poll(Policy *policy, Placement place, const Progress *progress) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = size_of(policy, progress->elements);
    Move move = size ? advise(policy, size, place, progress) : MOVE_NEVER;
    pthread_mutex_unlock(&policy->lock);
    return move;
}

static Terms terms_of(const Policy *policy, const SizeClass *size, Placement place, bool has_moved) {
    const Timing *jvm = &size->places[PLACE_JVM].timing, *own = &size->places[place].timing;
    Placement rival = size_fastest(policy, size, place);
    /* A stream that has moved may never give the JVM another turn, so it must beat the floor. */
    double each_ns = rival == PLACE_JVM && !has_moved ? timing_likely(jvm) : size_expected_ns(size, rival);
    double rival_ns = each_ns * (double)size->elements, slack_ns = MIN(trial_slack_share * rival_ns, credit(policy));
    double stake_ns = MAX(least_stake_share * rival_ns, MIN(credit(policy), rival_ns));
    double objects = rival_ns > 0 ? MAX(rival_ns / ns_per_object, objects_always_walked) : objects_before_timing;
    /* A nest's first walk is paid for in advance, since most lead nowhere. */
    if (policy->is_nest && !own->samples && policy->readiness[place] != COMPILED)
        objects = MIN(objects, MAX(credit(policy), 0) / ns_per_new_object + objects_always_walked);
    Terms terms = {.is_first = policy->is_nest ? !own->samples : !own->whole_runs,
                   .most_objects = (uint32_t)MIN(objects, UINT32_MAX)};
    Placement gpu = place == PLACE_CPU && own->whole_runs < MOST_PROFILED ? gpu_for(policy) : PLACE_JVM;
    terms.seeks_gpu = gpu != PLACE_JVM && !size->places[gpu].timing.samples && rival_ns > shortest_profiled_ns;
    if (own->whole_runs < TRIAL_RUNS || timing_expected(own) > each_ns)
        terms.rival =
            (Rival){rival_ns, MAX(slack_ns, least_trial_slack_ns), MAX(stake_ns, least_trial_slack_ns), !own->samples};
    return terms;
}

Terms policy_terms(Policy *policy, Placement place, int64_t elements, bool has_moved) {
    pthread_mutex_lock(&policy->lock);
    const SizeClass *size = size_of(policy, elements);
    Terms terms = size ? terms_of(policy, size, place, has_moved) : (Terms){0};
    pthread_mutex_unlock(&policy->lock);
    return terms;
}

static double patience_ns(const Policy *policy, const SizeClass *size, Placement place, bool is_call) {
    if (may_await(policy, size, place) && best_place(policy, size) == place)
        return MIN(credit(policy), 4 * expected_wait_ns(policy, place));
    if (!is_call || policy->is_nest || place != PLACE_CPU || policy->devices[place].has_waited)
        return 0;
    double call_ns = size->places[PLACE_JVM].timing.ns * (double)size->elements;
    return call_ns == 0 ? credit(policy) : call_ns > long_call_ns ? call_ns : 0;
}

int64_t policy_patience_ns(Policy *policy, Placement place, int64_t elements, bool is_call) {
    pthread_mutex_lock(&policy->lock);
    const SizeClass *size = size_of(policy, elements);
    double ns = size ? patience_ns(policy, size, place, is_call) : 0;
    pthread_mutex_unlock(&policy->lock);
    return (int64_t)ns;
}

double policy_jvm_ns(Policy *policy, int64_t elements) {
    pthread_mutex_lock(&policy->lock);
    double ns = extrapolated_jvm_ns(policy, elements);
    pthread_mutex_unlock(&policy->lock);
    return ns;
}

int64_t policy_slice(Policy *policy, Placement place, int64_t elements) {
    pthread_mutex_lock(&policy->lock);
    const SizeClass *size = size_of(policy, elements);
    double ns = size ? size_expected_ns(size, place) : 0;
    ns = ns > 0 || !size ? ns : timing_likely(&size->places[PLACE_JVM].timing);
    double affordable = ns > 0 ? MAX(credit(policy), shortest_slice_ns) / ns : (double)elements;
    pthread_mutex_unlock(&policy->lock);
    return (int64_t)MIN(MAX(affordable, (double)elements / most_slices + 1), (double)elements);
}

static Outlook outlook_of(const Policy *policy, const SizeClass *size) {
    if (policy->readiness[PLACE_CPU] == COMPILING)
        return OUTLOOK_COMPILING;
    if (policy->readiness[PLACE_CPU] == UNUSABLE || policy->devices[PLACE_CPU].price_ns > 0)
        return OUTLOOK_LOSES;
    if (!size)
        return OUTLOOK_OPEN;
    Outlook outlook = size->places[PLACE_CPU].failures ? OUTLOOK_LOSES : OUTLOOK_OPEN;
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++) {
        double ns = size_is_held(size, place) ? 0 : timing_hope(&size->places[place].timing, false);
        if (ns > 0 && ns < timing_likely(&size->places[PLACE_JVM].timing))
            return OUTLOOK_GAINS;
        outlook = ns > 0 ? OUTLOOK_LOSES : outlook;
    }
    return outlook;
}

Outlook policy_outlook(Policy *policy) {
    pthread_mutex_lock(&policy->lock);
    Outlook outlook = outlook_of(policy, policy->sizes[size_class(policy->tally->elements)]);
    pthread_mutex_unlock(&policy->lock);
    return outlook;
}

bool policy_can_compile(Policy *policy, Placement place) {
    pthread_mutex_lock(&policy->lock);
    bool can = credit(policy) >= compile_price_ns(policy, place);
    if (can && policy->is_nest)
        account_spend(&policy->account, COMPILATION_DEPOSIT);
    if (can && is_gpu(place) && !atomic_exchange(&policy->placer->is_started[place], true))
        spend(policy, driver_price_ns);
    pthread_mutex_unlock(&policy->lock);
    return can;
}

int64_t policy_compile_limit_ns(Policy *policy, uint32_t threads) {
    pthread_mutex_lock(&policy->lock);
    double ns = MAX(credit(policy) * threads, least_compile_limit_ns);
    pthread_mutex_unlock(&policy->lock);
    return (int64_t)ns;
}
