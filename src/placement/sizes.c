#include "placement/sizes.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/map.h"

/* A site may spend half of what it saved the last time, up to this, before it has saved anything again. */
static const double most_advance_ns = 600.0 * MILLISECOND;
/* A time that differs from the recalled one by this factor is of other work. */
static const double contradiction = 3;
/* A site that takes less could not pay for a driver. */
static const double least_total_for_a_gpu_ns = 100.0 * MILLISECOND;
/* A forecast is rough, so it must be this much better than what the host does. */
static const double least_promise = 1.25;

void policy_init(Policy *policy, Placer *placer, Tally *tally, uint64_t key) {
    *policy = (Policy){placer, tally, key, .lock = PTHREAD_MUTEX_INITIALIZER, .account = {&placer->allowance}};
    policy->readiness[PLACE_JVM] = COMPILED;
}

void policy_make_nest(Policy *policy) {
    policy->is_nest = true;
    policy->account = (Account){&policy->placer->pool, .is_pooled = true};
}

void policy_release(Policy *policy) {
    for (int i = 0; i < SIZE_CLASSES; i++)
        free(policy->sizes[i]);
    pthread_mutex_destroy(&policy->lock);
}

static void recall(Policy *policy, SizeClass *size) {
    const Verdict *verdict = size->verdict;
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++) {
        size->places[place].timing.recalled = verdict->ns[place];
        size->places[place].retrial_ns = verdict->retrial[place];
        size->places[place].held_until_ns = verdict->hold_ns[place];
        size->places[place].was_slow = verdict->hold_ns[place] > 0;
        policy->devices[place].price_ns = MAX(policy->devices[place].price_ns, verdict->price_ns[place]);
        policy->tally->is_recalled |= verdict->ns[place] > 0;
    }
    policy->graph_ns = MAX(policy->graph_ns, 0.8 * verdict->graph_ns);
    double advance = MIN(verdict->saved_ns / 2, most_advance_ns - policy->advance_ns);
    policy->advance_ns += advance;
    policy->account.balance += advance;
}

SizeClass *size_of(Policy *policy, int64_t elements) {
    int index = size_class(elements);
    SizeClass *size = policy->sizes[index];
    if (!size && (size = policy->sizes[index] = calloc(1, sizeof *size))) {
        Verdicts *verdicts = policy->placer->verdicts;
        size->verdict = verdicts ? verdicts_claim(verdicts, hash_combine(policy->key, (uint64_t)index)) : NULL;
        if (size->verdict)
            recall(policy, size);
    }
    if (size)
        size->elements = MAX(elements, 1);
    return size;
}

/* A GPU's recalled time may be a forecast, so its being faster shows nothing. */
void size_check_verdict(SizeClass *size, Placement place) {
    Timing *timing = &size->places[place].timing;
    bool is_slower = timing_hope(timing, size->is_in_scope) > contradiction * timing->recalled;
    bool is_faster = contradiction * timing->ns < timing->recalled;
    if (timing->recalled == 0 || !(is_slower || is_faster))
        return;
    timing->recalled = 0;
    bool has_other_work = !is_gpu(place) && (place != PLACE_JVM || is_faster);
    for (Placement each = PLACE_JVM; each < PLACE_COUNT && has_other_work; each++)
        size->places[each].timing.recalled = 0;
}

/* A GPU that the process ended too soon to try goes by its forecast. */
static double verdict_ns(const Policy *policy, const SizeClass *size, Placement place) {
    const Standing *standing = &size->places[place];
    if (policy->readiness[place] == UNUSABLE)
        return 0;
    double ns = size_expected_ns(size, place);
    if (ns > 0 || !is_gpu(place) || standing->failures)
        return place == PLACE_JVM || !standing->timing.whole_runs ? ns : MIN(ns, timing_hope(&standing->timing, false));
    ns = size->total_ns >= least_total_for_a_gpu_ns ? size_promise_ns(policy, size, size->is_in_scope) : 0;
    return ns > 0 && place == gpu_for(policy) ? ns : 0;
}

void size_update_verdict(Policy *policy, SizeClass *size) {
    Verdict *verdict = size->verdict;
    if (!verdict)
        return;
    verdict->place = PLACE_JVM;
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++) {
        verdict->ns[place] = (float)verdict_ns(policy, size, place);
        verdict->retrial[place] = (float)size->places[place].retrial_ns;
        double hold_ns = size->places[place].was_slow ? size->places[place].held_until_ns - size->total_ns : 0;
        verdict->hold_ns[place] = (float)MAX(hold_ns, 0);
        /* It falls with each process, since the code may have changed. */
        verdict->price_ns[place] = (float)(0.8 * policy->devices[place].price_ns);
        if (verdict->ns[place] > 0 && verdict->ns[place] < verdict->ns[verdict->place])
            verdict->place = (uint8_t)place;
    }
    verdict->graph_ns = (float)policy->graph_ns;
    verdict->total_ns = (float)size->total_ns;
    /* What the fastest place would have saved, had it run every launch. */
    double jvm = timing_likely(&size->places[PLACE_JVM].timing);
    double gain = verdict->place == PLACE_JVM ? 0 : jvm - verdict->ns[verdict->place];
    verdict->saved_ns = (float)(gain * size->total_elements);
}

double size_expected_ns(const SizeClass *size, Placement place) {
    const Timing *timing = &size->places[place].timing;
    return place == PLACE_JVM ? timing_floor(timing) : timing_expected(timing);
}

bool size_is_held(const SizeClass *size, Placement place) {
    return size->total_ns < size->places[place].held_until_ns;
}

Placement size_fastest(const Policy *policy, const SizeClass *size, Placement except) {
    Placement best = PLACE_JVM;
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++) {
        double ns = size_expected_ns(size, place);
        if (place != except && ns > 0 && ns < size_expected_ns(size, best) && policy->readiness[place] == COMPILED &&
            !size_is_held(size, place))
            best = place;
    }
    return best;
}

Placement gpu_for(const Policy *policy) {
    for (Placement place = PLACE_CPU + 1; place < PLACE_COUNT; place++)
        if (policy->placer->may_exist(place) &&
            (policy->readiness[place] != UNUSABLE || policy->placer->is_open(place)))
            return policy->readiness[place] == UNUSABLE ? PLACE_JVM : place;
    return PLACE_JVM;
}

double size_promise_ns(const Policy *policy, const SizeClass *size, bool stays) {
    const Profile *each = &size->profile;
    double elements = (double)size->elements, jvm = size_expected_ns(size, PLACE_JVM);
    if (each->threads == 0 || jvm == 0)
        return 0;
    Profile launch = {each->marshal_ns * elements, 0, each->bytes * elements, each->threads * elements};
    double kernel = each->kernel_ns > 0 ? MIN(each->kernel_ns, jvm) : jvm;
    double ns = forecast_gpu(&launch, kernel * elements, policy->placer->cores, stays) / elements;
    double cpu = timing_hope(&size->places[PLACE_CPU].timing, false);
    return least_promise * ns < (cpu > 0 ? MIN(cpu, jvm) : jvm) ? ns : 0;
}
