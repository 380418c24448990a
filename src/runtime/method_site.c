#include "runtime/method_site.h"

#include "base/clock.h"

bool method_open_device(Site *site, Placement place) {
    Status status;
    if (place_open(place, &status))
        return true;
    site_refuse(site, place, NULL);
    return false;
}

bool method_run(Site *site, Placement place, Job *job, Execution *execution) {
    int64_t start = clock_ns();
    execute(site, place, job, execution);
    int64_t ns = clock_ns() - start;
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
