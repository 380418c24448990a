#include "runtime/method_site.h"

#include <unistd.h>

#include "base/clock.h"
#include "runtime/placement.h"

/* A first call may be the only one. One with this many elements waits until the compiler has seen how much work it
 * is, and then for the kernels too, if the JVM would take several times as long as they do to compile. */
enum { LARGE_CALL = 1 << 16, POLL_MICROSECONDS = 200 };
static const double long_call_work = 1e10, long_call_ns = 500.0 * MILLISECOND;
/* Typical of compiled loops, in the operations of Ranges.work, which include the checks. */
static const double jvm_ns_per_work = 0.025;

Placement method_choose(Site *site, int64_t size) {
    Placement place = site_choose(site, size, size >= LARGE_CALL, NULL).place;
    bool is_free = placement_adapts() && place != PLACE_JVM;
    return is_free && site_jvm_deserves_call(site, place, size) ? PLACE_JVM : place;
}

bool method_open_device(Site *site, Placement place) {
    Status status;
    if (place_open(place, &status))
        return true;
    site_refuse(site, place, NULL);
    return false;
}

static bool is_worth_waiting(const Site *site, Placement place, double jvm_ns) {
    if (jvm_ns == 0)
        return site->method_work == 0 || site->method_work > long_call_work;
    return jvm_ns > long_call_ns && place == PLACE_CPU;
}

/* Returns whether the kernels are ready. */
static bool wait_if_long(Site *site, Placement place, Job *job) {
    double ns = site_jvm_ns_per_element(site, job->elements) * (double)job->elements;
    while (is_worth_waiting(site, place, ns) && !job->compiler_is_blocked(job)) {
        if (!site_is_compiling(site, place))
            return true;
        usleep(POLL_MICROSECONDS);
    }
    return false;
}

bool method_run(Site *site, Placement place, Job *job, Execution *execution) {
    int64_t start = clock_ns();
    execute(site, place, job, execution);
    bool is_first = placement_adapts() && site_jvm_ns_per_element(site, job->elements) == 0;
    if (execution->outcome == OUTCOME_AWAITS_KERNEL && wait_if_long(site, place, job)) {
        arena_release(&execution->arena);
        start = clock_ns();
        execute(site, place, job, execution);
    }
    bool ran = execution->outcome == OUTCOME_RAN && !execution->left;
    if (execution->outcome == OUTCOME_RAN && !ran) {
        site->record->handed_back++;
        site_note_refusal(site, place, job->elements);
    }
    /* The estimate stands for the JVM's time, which may never be measured. As half a call, it is no whole run. */
    if (ran && is_first)
        site_note_time(site, PLACE_JVM, job->elements, (double)job->elements / 2,
                       (int64_t)(site->method_work * jvm_ns_per_work / 2));
    if (ran) {
        site->record->runs[place]++;
        site_note_time(site, place, job->elements, (double)job->elements, clock_ns() - start);
    }
    return ran;
}
