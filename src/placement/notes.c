/* What the policy learns from launches and compilations. */
#include <math.h>

#include "base/clock.h"
#include "placement/sizes.h"

/* Of each launch's time, what every other place earns towards a retrial. */
static const double retrial_share = 0.01;
/* The JVM earns more until it has been seen warm, since a device may only seem to beat it. */
static const double confirming_share = 0.15;
/* A place that fails is left alone until the site has run this many times as long as the failure took, which doubles
 * with each further one. */
static const double hold_factor = 30, shortest_failure_ns = 20e3;
enum { MOST_DOUBLINGS = 16, TRIES_FOR_A_COMPILATION = 2 };
/* Tracking begins at the third launch that sees the same objects, so until then only the account holds a place back. */
enum { FAILURES_BEFORE_TRACKING = 3 };

static const double first_walk_ns_per_object = 40;

/* Compiled loops take from a quarter of this to all of it, for each operation of Ranges.work. */
static const double jvm_ns_per_work = 0.05, guessed_warmth = 0.25;

/* Once many calls in a row have been this short, more and more go unasked. */
static const int64_t short_call_ns = 20000;
enum { MANY_CALLS = 16, MOST_SKIPPED = 1 << 12 };

/* Shorter launches would notice the bookkeeping. */
static const double reported_launch_ns = 200e3;
enum { MOST_UNREPORTED = 32 };

/* A few iterations of a nest may be far heavier than the rest, so they vouch for only this many times their time. */
static const double most_extrapolation = 32;

/* A saving counts against the JVM's floor, and a loss against its likely time. */
static void settle(Policy *policy, const SizeClass *size, Placement place, double done, double ns) {
    const Timing *jvm = &size->places[PLACE_JVM].timing;
    double floor = timing_floor(jvm);
    bool has_rival = place != PLACE_JVM && floor > 0;
    if (policy->is_nest && !jvm->whole_runs && jvm->recalled == 0)
        floor = MIN(floor, most_extrapolation * size->longest_jvm_ns / (double)size->elements);
    double saved = has_rival ? MAX(floor * done - ns, 0) : 0;
    double lost = has_rival ? MAX(ns - timing_likely(jvm) * done, 0) : 0;
    account_earn(&policy->account, (policy->is_nest ? 0 : ACCOUNT_SHARE * (ns - lost)) + saved / 2);
    policy->tally->saved_ns += saved;
    if (lost > 0)
        spend(policy, lost);
}

/* The report shows the size that has taken the most time. */
static void update_tally(Policy *policy, const SizeClass *size) {
    Tally *tally = policy->tally;
    if (size_class(size->elements) != size_class(tally->elements) && size->total_ns < tally->size_ns)
        return;
    tally->size_ns = size->total_ns;
    tally->elements = size->elements;
    for (Placement each = PLACE_JVM; each < PLACE_COUNT; each++) {
        const Timing *timing = &size->places[each].timing;
        bool is_guess = each == PLACE_JVM && policy->jvm_ns == 0;
        tally->launch_ns[each] =
            (timing->samples && !is_guess ? timing->ns : timing->recalled) * (double)size->elements;
    }
    tally->jvm_floor_ns = size_expected_ns(size, PLACE_JVM) * (double)size->elements;
}

/* The JVM may need only this share of its time for a nest that is left alone. */
static const double unarmed_share = 0.85;

/* For the last `ns` that the JVM has run. */
static void time_jvm(Policy *policy, SizeClass *size, double done, double ns) {
    Timing *jvm = &size->places[PLACE_JVM].timing;
    bool is_whole = done >= (double)size->elements;
    timing_add(jvm, ns / done, is_whole);
    jvm->warmth = jvm_warmth(MAX(policy->jvm_ns - ns, 0), policy->jvm_ns, policy->jvm_launches,
                             policy->is_nest ? 1 : policy->placer->cores);
    jvm->warmth *= policy->is_nest ? unarmed_share : 1;
    policy->jvm_launches += policy->jvm_launches < COLD_LAUNCHES;
    if (is_whole && (size->least_jvm_ns == 0 || ns < size->least_jvm_ns))
        size->least_jvm_ns = ns;
}

/* The sample is the run itself, except for a nest on the JVM. It has no elements if it is not to be believed. */
static void note_run(Policy *policy, SizeClass *size, Placement place, double done, double ns, double sample_done,
                     double sample_ns) {
    Standing *standing = &size->places[place];
    settle(policy, size, place, done, ns);
    /* A retrial has paid only what it was expected to take. */
    if (standing->is_in_burst)
        standing->retrial_ns -= MAX(ns - size_expected_ns(size, place) * done, 0);
    policy->jvm_ns += place == PLACE_JVM ? ns : 0;
    if (place != PLACE_JVM)
        timing_add(&standing->timing, ns / done, done >= (double)size->elements);
    else if (sample_done > 0)
        time_jvm(policy, size, sample_done, sample_ns);
    if (place == PLACE_CPU && policy->is_nest)
        timing_allow_for_cold_glue(&standing->timing, (double)size->elements);
    size_check_verdict(size, place);
    standing->failures = 0;
    policy->devices[place].free_tries -= policy->devices[place].free_tries > 0;
    for (Placement other = PLACE_JVM; other < PLACE_COUNT; other++)
        if (other != place && size_expected_ns(size, other) > 0)
            size->places[other].retrial_ns +=
                (other == PLACE_JVM && is_unconfirmed(size) ? confirming_share : retrial_share) * ns;
    policy->total_ns += ns;
    size->total_ns += ns;
    size->total_elements += done;
    policy->tally->total_ns[place] += ns;
    if (ns < reported_launch_ns && standing->timing.samples > MOST_UNREPORTED && size->unreported++ < MOST_UNREPORTED)
        return;
    size->unreported = 0;
    update_tally(policy, size);
    size_update_verdict(policy, size);
}

void policy_note_run(Policy *policy, Placement place, int64_t elements, double done, int64_t ns) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = size_of(policy, elements);
    if (size && done > 0)
        note_run(policy, size, place, done, (double)MAX(ns, 1), done, (double)MAX(ns, 1));
    pthread_mutex_unlock(&policy->lock);
}

/* Iterations differ in weight, so once a whole call has been timed, part of one says nothing more. */
void policy_note_progress(Policy *policy, const Progress *progress) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = size_of(policy, progress->elements);
    if (size && progress->recent_done > 0) {
        bool is_sample = progress->done >= progress->elements || !size->places[PLACE_JVM].timing.whole_runs;
        size->longest_jvm_ns = MAX(size->longest_jvm_ns, (double)progress->ns);
        note_run(policy, size, PLACE_JVM, (double)progress->recent_done, (double)MAX(progress->recent_ns, 1),
                 is_sample ? (double)progress->done : 0, (double)MAX(progress->ns, 1));
    }
    pthread_mutex_unlock(&policy->lock);
}

void policy_note_untimed(Policy *policy, double ns) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = policy->sizes[size_class(policy->tally->elements)];
    for (Placement place = PLACE_CPU; size && place < PLACE_COUNT; place++)
        if (size_expected_ns(size, place) > 0)
            size->places[place].retrial_ns += retrial_share * ns;
    pthread_mutex_unlock(&policy->lock);
}

uint32_t policy_note_call(Policy *policy, int64_t elements, int64_t ns) {
    policy_note_run(policy, PLACE_JVM, elements, (double)elements, ns);
    pthread_mutex_lock(&policy->lock);
    policy->short_calls = ns > short_call_ns ? 0 : MIN(policy->short_calls + 1, MANY_CALLS);
    uint32_t skipped = policy->short_calls < MANY_CALLS ? 0 : MIN(2 * policy->skipped_calls + 1, MOST_SKIPPED);
    policy->skipped_calls = skipped;
    pthread_mutex_unlock(&policy->lock);
    return skipped;
}

void policy_note_work(Policy *policy, int64_t elements, double work) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = size_of(policy, elements);
    Timing *jvm = size ? &size->places[PLACE_JVM].timing : NULL;
    if (jvm && !policy->is_nest && !jvm->whole_runs && jvm->recalled == 0)
        *jvm =
            (Timing){MAX(work, 1) * jvm_ns_per_work / (double)size->elements, .warmth = guessed_warmth, .samples = 1};
    pthread_mutex_unlock(&policy->lock);
}

void policy_note_profile(Policy *policy, Placement place, int64_t elements, const Profile *launch) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = size_of(policy, elements);
    if (size) {
        double count = (double)size->elements;
        size->places[place].timing.kernel_ns = launch->kernel_ns / count;
        size->places[place].timing.awaits_tracking = launch->awaits_tracking;
        /* The first walk is of cold code. */
        double marshal_ns = launch->marshal_ns / count / (size->profile.threads > 0 ? 1 : 4);
        if (place == PLACE_CPU && launch->threads > 0)
            size->profile =
                (Profile){marshal_ns, launch->kernel_ns / count, launch->bytes / count, launch->threads / count};
    }
    pthread_mutex_unlock(&policy->lock);
}

void policy_note_failure(Policy *policy, Placement place, int64_t elements, int64_t ns, bool was_slow) {
    pthread_mutex_lock(&policy->lock);
    SizeClass *size = size_of(policy, elements);
    spend(policy, (double)ns);
    policy->devices[place].free_tries = 0;
    if (size) {
        Standing *standing = &size->places[place];
        bool may_pass = standing->timing.awaits_tracking && standing->failures < FAILURES_BEFORE_TRACKING;
        double hold_ns = may_pass ? 0 : hold_factor * MAX((double)ns, shortest_failure_ns);
        standing->held_until_ns = size->total_ns + ldexp(hold_ns, (int)MIN(standing->failures, MOST_DOUBLINGS));
        standing->failures++;
        standing->was_slow = was_slow;
        standing->timing.recalled = 0;
    }
    pthread_mutex_unlock(&policy->lock);
}

void policy_note_waste(Policy *policy, Placement place, int64_t ns, bool waited_in_vain) {
    pthread_mutex_lock(&policy->lock);
    spend(policy, (double)ns);
    policy->devices[place].has_waited |= waited_in_vain;
    pthread_mutex_unlock(&policy->lock);
}

void policy_note_investment(Policy *policy, Placement place, int64_t elements, int64_t ns) {
    pthread_mutex_lock(&policy->lock);
    spend(policy, (double)ns);
    SizeClass *size = size_of(policy, elements);
    if (size)
        timing_restart(&size->places[place].timing);
    pthread_mutex_unlock(&policy->lock);
}

/* A background thread takes one core from the pool. Each attempt that is stopped at least doubles the next one's price,
 * so all of them together cost no more than the last does. */
void policy_note_compilation(Policy *policy, Placement place, const CompilerCost *cost) {
    /* A nest's threads are the cores that were idle. Where there is one, the compiler delays only HotSpot's own. */
    uint32_t sharers = !policy->is_nest    ? cost->threads
                       : cost->threads > 1 ? 4 * cost->threads
                                           : MAX(policy->placer->cores, 2);
    double ns = (double)cost->ns / sharers + cost->objects * first_walk_ns_per_object;
    pthread_mutex_lock(&policy->lock);
    if (policy->is_nest)
        account_earn(&policy->account, COMPILATION_DEPOSIT);
    spend(policy, ns);
    policy->graph_ns = MAX(policy->graph_ns, (double)cost->graph_ns);
    policy->devices[place].price_ns = cost->was_stopped ? 2 * MAX(ns, policy->devices[place].price_ns) : 0;
    policy->devices[place].free_tries = cost->was_stopped ? 0 : TRIES_FOR_A_COMPILATION;
    pthread_mutex_unlock(&policy->lock);
}
