#include "runtime/discovery.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "runtime/placement.h"

/* Arming a nest makes HotSpot compile its method again, so it must have been sampled for this long. A parallel stream
 * gets the time to move as a whole first. */
static const double hot_ns = 15.0 * MILLISECOND, hot_in_stream_ns = 250.0 * MILLISECOND;
/* An outer nest holds back the inner ones for this long after it was last heard from, and for this long in all, on each
 * busy thread. It is first heard from at its second offer, after HotSpot has dropped its compiled code. */
static const double patience_ns = 100.0 * MILLISECOND, longest_turn_ns = 400.0 * MILLISECOND;
/* Once a call has come to the hook part-way, HotSpot keeps the loop's variables in memory, which has made an innermost
 * loop 1.5 times as slow. So no offer is made to a call that is known to be shorter than this, and an innermost loop's
 * call must first have lasted as long. */
static const double offered_call_ns = 30.0 * MILLISECOND;
/* An iteration that is shorter than this holds no call that a launch could gain on. */
static const double shortest_inner_call_ns = 60e3, guessed_step = 64;
static const int64_t least_credit_ns = 20 * MILLISECOND, arming_price_ns = 5 * MILLISECOND;
static const double most_spoiled_share = 0.1, rearming_growth = 1.25;
/* Timing a call costs about a microsecond. */
static const int64_t shortest_idle_call_ns = MILLISECOND;
/* What the nests may spend of the program's time, and how much of that they may put by. */
static const double pool_share = 0.05;
static const int64_t most_saved_up_ns = 1000 * MILLISECOND;
enum { MOST_REPORTED = 12 };
static const double least_reported_share = 0.02;

static struct {
    pthread_mutex_t lock;
    Candidate *sampled;
    uint64_t samples;
    double ns;
    Interest interest;
    atomic_uint busy_threads;
} found = {PTHREAD_MUTEX_INITIALIZER};

bool discovery_recall(Candidate *candidate) {
    Verdicts *verdicts = process_placer()->verdicts;
    Verdict verdict = verdicts ? verdicts_find(verdicts, candidate->key) : (Verdict){0};
    candidate->due_ns = verdict.place == PLACE_JVM ? 2 * verdict.total_ns : 0;
    candidate->is_expected = verdict.place != PLACE_JVM || options_discovery() == DISCOVERY_EAGER;
    return candidate->is_expected;
}

static Outlook outlook(const Candidate *candidate) {
    return candidate->site ? policy_outlook(&candidate->site->policy) : OUTLOOK_OPEN;
}

static bool is_spoiled(const Candidate *candidate) {
    return candidate->spoiled_ns > most_spoiled_share * candidate->jvm_ns;
}

static void count_sample(const Sample *sample) {
    found.samples++;
    found.ns += sample->ns;
    for (uint32_t i = 0; i < sample->count; i++) {
        Candidate *candidate = sample->nests[i];
        if (candidate->last_sample == found.samples)
            continue;
        if (!candidate->last_sample) {
            candidate->next_sampled = found.sampled;
            found.sampled = candidate;
        }
        candidate->last_sample = found.samples;
        candidate->ns += sample->ns;
        candidate->jvm_ns += sample->is_in_launch ? 0 : sample->ns;
        candidate->spoiled_ns += sample->is_in_launch || i < sample->unspoiled ? 0 : sample->ns;
        candidate->holder = i + 1 < sample->count ? sample->nests[i + 1] : candidate->holder;
    }
}

static bool holds_back_inner_nests(const Candidate *candidate, Outlook outlook) {
    double threads = MAX(found.busy_threads, 1);
    if (outlook == OUTLOOK_OPEN && candidate->jvm_ns - candidate->armed_at_ns > threads * longest_turn_ns)
        return false;
    return outlook == OUTLOOK_COMPILING || outlook == OUTLOOK_GAINS ||
           (outlook == OUTLOOK_OPEN && candidate->jvm_ns - candidate->heard_at_ns < threads * patience_ns);
}

/* Each change to a hook's branch makes HotSpot compile the method again, so a nest is first armed only when there is
 * the credit to try it. */
static bool take_first_turn(Candidate *candidate) {
    Allowance *pool = &process_placer()->pool;
    if (*pool < least_credit_ns && !candidate->is_expected)
        return false;
    *pool -= arming_price_ns;
    candidate->armed_at_ns = candidate->heard_at_ns = candidate->jvm_ns;
    return true;
}

/* Calls that end between two samples need no offer, and their loops keep their simpler form. */
static bool arm(Candidate *candidate, Outlook outlook, double wait_ns, Arming *arming) {
    if (outlook == OUTLOOK_LOSES && candidate->site_count == 1) {
        if (candidate->jvm_ns < candidate->rearm_at_ns)
            return false;
        double last_ns = candidate->rearm_at_ns > 0 ? candidate->rearm_at_ns / rearming_growth : candidate->heard_at_ns;
        if (candidate->site)
            policy_note_untimed(&candidate->site->policy, candidate->jvm_ns - last_ns);
        candidate->rearm_at_ns = rearming_growth * candidate->jvm_ns;
    }
    if (!candidate->awaits_call)
        candidate->awaited_at_ns = candidate->jvm_ns;
    *arming = (Arming){candidate, candidate->awaits_call && candidate->jvm_ns - candidate->awaited_at_ns >= wait_ns};
    candidate->awaits_call = true;
    return true;
}

static void raise_interest(Interest interest) {
    if (interest > found.interest)
        found.interest = interest;
}

static uint32_t choose(const Sample *sample, Arming *chosen) {
    uint32_t count = 0;
    bool has_short_calls = false, is_held = false;
    for (uint32_t i = sample->unspoiled; i-- > 0;) {
        Candidate *candidate = sample->nests[i];
        if (candidate->id == NO_HOOKS || is_spoiled(candidate) || candidate->jvm_ns < candidate->due_ns)
            continue;
        if (candidate->jvm_ns < (sample->is_in_stream ? hot_in_stream_ns : hot_ns) && !candidate->is_expected) {
            raise_interest(sample->is_in_stream ? INTEREST_NONE : INTEREST_MILD);
            continue;
        }
        if (candidate->armed_at_ns == 0 && (is_held || !take_first_turn(candidate)))
            break;
        Outlook now = outlook(candidate);
        bool is_innermost = i == 0 && !candidate->nest.has_inner_loop;
        count += arm(candidate, now, has_short_calls ? INFINITY : is_innermost ? offered_call_ns : 0, &chosen[count]);
        has_short_calls |= candidate->iteration_ns > 0 && candidate->iteration_ns < offered_call_ns;
        if (holds_back_inner_nests(candidate, now)) {
            bool has_no_site = !candidate->record && candidate->iteration_ns > 0;
            raise_interest(has_no_site ? INTEREST_NONE : now == OUTLOOK_OPEN ? INTEREST_KEEN : INTEREST_MILD);
            is_held = true;
        }
        if (now == OUTLOOK_GAINS || (candidate->iteration_ns > 0 && candidate->iteration_ns < shortest_inner_call_ns))
            break;
    }
    return count;
}

uint32_t discovery_note_sample(const Sample *sample, Arming *chosen) {
    pthread_mutex_lock(&found.lock);
    count_sample(sample);
    uint32_t count = sample->is_in_launch ? 0 : choose(sample, chosen);
    pthread_mutex_unlock(&found.lock);
    return count;
}

Interest discovery_take_interest(void) {
    pthread_mutex_lock(&found.lock);
    Interest interest = found.interest;
    found.interest = INTEREST_NONE;
    pthread_mutex_unlock(&found.lock);
    return interest;
}

Site *discovery_new_site(Candidate *candidate, const SiteName *name, MethodRoot root) {
    pthread_mutex_lock(&found.lock);
    candidate->root_name = candidate->root_name ? candidate->root_name : strdup(root.name);
    candidate->root_descriptor = candidate->root_descriptor ? candidate->root_descriptor : strdup(root.descriptor);
    root = (MethodRoot){root.class_id, candidate->root_name, candidate->root_descriptor, .nest = &candidate->nest,
                        .fingerprint = candidate->fingerprint};
    pthread_mutex_unlock(&found.lock);
    char key[sizeof(uint64_t) * 2 + 1];
    snprintf(key, sizeof key, "%" PRIx64, candidate->key);
    Site *site =
        root.name && root.descriptor ? site_new(name->source, &(SiteName){key, name->class, name->method}) : NULL;
    if (!site)
        return NULL;
    site->method = root;
    site->record->is_nest = true;
    policy_make_nest(&site->policy);
    for (Placement place = PLACE_CPU + 1; place < PLACE_COUNT && options_device() != PLACE_AUTO; place++)
        if (place != options_device())
            site_refuse(site, place, NULL);
    pthread_mutex_lock(&found.lock);
    candidate->site = site;
    candidate->site_count++;
    candidate->record = candidate->record ? candidate->record : record_retain(site->record);
    pthread_mutex_unlock(&found.lock);
    return site;
}

void discovery_release_site(Candidate *candidate, Site *site) {
    pthread_mutex_lock(&found.lock);
    candidate->site = candidate->site == site ? NULL : candidate->site;
    pthread_mutex_unlock(&found.lock);
    site_release(site);
}

bool discovery_note_progress(Candidate *candidate, Site *site, const Progress *progress) {
    policy_note_progress(&site->policy, progress);
    pthread_mutex_lock(&found.lock);
    candidate->site = site;
    candidate->heard_at_ns = candidate->jvm_ns;
    if (site->record->tally.size_ns > candidate->record->tally.size_ns) {
        record_release(candidate->record);
        candidate->record = record_retain(site->record);
    }
    pthread_mutex_unlock(&found.lock);
    return progress->ns >= shortest_idle_call_ns || policy_outlook(&site->policy) != OUTLOOK_LOSES;
}

void discovery_note_pace(Candidate *candidate, double ns, bool is_short) {
    const Nest *nest = &candidate->nest;
    pthread_mutex_lock(&found.lock);
    candidate->iteration_ns = ns * (!nest->shows_bound ? 1 : nest->step ? abs(nest->step) : guessed_step);
    candidate->awaits_call &= !is_short;
    pthread_mutex_unlock(&found.lock);
}

void discovery_note_interval(int64_t ns, uint32_t busy_threads) {
    found.busy_threads = busy_threads;
    Allowance *pool = &process_placer()->pool;
    if (busy_threads && *pool < most_saved_up_ns)
        *pool += (int64_t)(pool_share * (double)ns);
}

uint32_t discovery_cores_for_caller(void) {
    uint32_t busy = found.busy_threads;
    return MAX(process_placer()->cores / MAX(busy, 1), 1);
}

/* Trials that it lost do not count. */
static bool was_offloaded(const Candidate *candidate) {
    return candidate->record && record_was_offloaded(candidate->record) &&
           (candidate->record->tally.saved_ns > 0 || outlook(candidate) != OUTLOOK_LOSES);
}

/* One that stays on the JVM is passed over for twice as long as it took, unless it serves several callers. */
static void leave_verdict(Verdicts *verdicts, const Candidate *candidate) {
    Outlook last = outlook(candidate);
    bool gains = last == OUTLOOK_GAINS || (was_offloaded(candidate) && candidate->record->tally.saved_ns > 0);
    bool loses = last == OUTLOOK_LOSES && candidate->site_count == 1;
    Verdict *verdict = gains || loses ? verdicts_claim(verdicts, candidate->key) : NULL;
    if (!verdict)
        return;
    verdict->place = gains ? PLACE_CPU : PLACE_JVM;
    verdict->total_ns = (float)MAX(candidate->ns, candidate->record->tally.size_ns);
}

static const char *why_on_jvm(const Candidate *candidate) {
    if (candidate->id == NO_HOOKS)
        return candidate->nest.obstacle;
    if (is_spoiled(candidate))
        return "much of its time is in calls that never compile, such as I/O, locks or text";
    uint32_t depth = 0;
    for (const Candidate *outer = candidate->holder; outer && depth++ < MOST_SAMPLED_NESTS; outer = outer->holder)
        if (was_offloaded(outer))
            return "a loop around it was offloaded";
    if (candidate->jvm_ns < candidate->due_ns)
        return "an earlier run found that it does not gain";
    if (candidate->armed_at_ns > 0 && !candidate->record)
        return "each of its calls is too short to offload, or none was seen to end";
    if (outlook(candidate) == OUTLOOK_LOSES)
        return "the JVM is faster";
    return process_placer()->pool < least_credit_ns ? "other loops used up the time that Bromo may spend on trying"
                                                    : "it took too little time to be worth compiling";
}

static int hotter_first(const void *x, const void *y) {
    double first = ((const HotLoop *)x)->share, second = ((const HotLoop *)y)->share;
    return (first < second) - (first > second);
}

void discovery_finish(void) {
    static HotLoop hottest[MOST_REPORTED + 1];
    Verdicts *verdicts = process_placer()->verdicts;
    uint32_t count = 0;
    pthread_mutex_lock(&found.lock);
    for (const Candidate *candidate = found.sampled; candidate; candidate = candidate->next_sampled) {
        if (verdicts && candidate->record)
            leave_verdict(verdicts, candidate);
        if (candidate->ns < MAX(least_reported_share * found.ns, hot_ns))
            continue;
        hottest[count] =
            (HotLoop){candidate->source, candidate->method, candidate->ns / found.ns, record_retain(candidate->record),
                      was_offloaded(candidate) ? NULL : why_on_jvm(candidate)};
        qsort(hottest, count + 1, sizeof *hottest, hotter_first);
        count = MIN(count + 1, MOST_REPORTED);
    }
    pthread_mutex_unlock(&found.lock);
    report_hot_loops(hottest, count);
}
