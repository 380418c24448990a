#include "runtime/method_site.h"

#include "base/clock.h"

/* A launch's threads spin for longer than this before they sleep. */
static const int64_t shortest_sleeping_launch_ns = MILLISECOND / 2;

bool method_open_device(Site *site, Placement place) {
    Status status;
    if (place_open(place, &status))
        return true;
    site_refuse(site, place, NULL);
    return false;
}

bool method_run(Site *site, Placement place, Job *job, Execution *execution) {
    bool is_nest_on_cpu = site->method.nest && place == PLACE_CPU;
    int64_t start = clock_ns(), own_start = is_nest_on_cpu ? thread_clock_ns() : 0;
    execute(site, place, job, execution);
    int64_t ns = clock_ns() - start, own_ns = is_nest_on_cpu ? thread_clock_ns() - own_start : ns;
    /* A nest's time on the JVM leaves out its waits for a core. A launch this short has waited for nothing else. */
    ns = own_ns < shortest_sleeping_launch_ns ? MIN(ns, own_ns) : ns;
    if (execution->outcome != OUTCOME_RAN)
        return false;
    if (execution->left) {
        site->record->handed_back++;
        policy_note_failure(&site->policy, place, job->whole, ns, false);
        return false;
    }
    site->record->runs[place]++;
    if (!execution->is_untimed)
        policy_note_run(&site->policy, place, job->whole, (double)job->elements, ns);
    return true;
}
