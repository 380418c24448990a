#include "runtime/method_site.h"

#include <unistd.h>

#include "base/clock.h"
#include "runtime/launch.h"

/* A first call may be the only one. One with this many elements waits until the compiler has seen how much work it
 * is, and then for the kernels too, if the JVM would take several times as long as they do to compile. */
enum { LARGE_CALL = 1 << 16, POLL_MICROSECONDS = 200 };
static const double long_call_work = 1e10, long_call_ns = 500.0 * MILLISECOND;
/* Typical of compiled loops, in the operations of Ranges.work, which include the checks. */
static const double jvm_ns_per_work = 0.025;

Placement method_choose(Site *site, int64_t size) {
    Placement place = site_choose(site, size, size >= LARGE_CALL, NULL);
    bool is_free = options_device() == PLACE_AUTO && place != PLACE_JVM;
    return is_free && site_jvm_deserves_call(site, place, size) ? PLACE_JVM : place;
}

bool method_open_device(Site *site, Placement place) {
    Status status;
    if (place_open(place, &status))
        return true;
    site_refuse(site, place, NULL);
    return false;
}

static int64_t leave_to_body(Job *job, int32_t first, uint32_t count, const uint32_t *bitmap, int64_t ns) {
    (void)job, (void)first, (void)bitmap, (void)ns;
    return count;
}

/* Returns whether the kernels are ready. */
static bool wait_if_long(Site *site, Placement place, const Job *job) {
    double ns = site_jvm_ns_per_element(site, job->elements) * (double)job->elements;
    for (; ns == 0 ? site->method_work == 0 || site->method_work > long_call_work
                   : ns > long_call_ns && place == PLACE_CPU;
         usleep(POLL_MICROSECONDS))
        if (!site_is_compiling(site, place))
            return true;
    return false;
}

bool method_run(Site *site, Placement place, Job *job) {
    Totals totals = {0};
    Status why;
    job->run_on_jvm = leave_to_body;
    int64_t start = clock_ns();
    LaunchOutcome outcome = launch_items(site, place, job, &totals, &why);
    bool is_first = options_device() == PLACE_AUTO && site_jvm_ns_per_element(site, job->elements) == 0;
    if (outcome == LAUNCH_AWAITS_KERNEL && wait_if_long(site, place, job)) {
        start = clock_ns();
        outcome = launch_items(site, place, job, &totals, &why);
    }
    if (outcome == LAUNCH_TOO_LARGE)
        report_decline(site->record, why.message);
    if (totals.on_device)
        site_account(site, place, &totals, 1, 1, clock_ns() - start);
    bool ran = outcome == LAUNCH_FINISHED && !totals.handed_back;
    if (!ran && outcome != LAUNCH_AWAITS_KERNEL)
        site_note_refusal(site, place, job->elements);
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

typedef struct {
    Image *image;
    PlanRun *run;
} Attempt;

static void launch_plan(void *context) {
    const Attempt *attempt = context;
    plan_launch(attempt->run, attempt->image->launch);
}

/* What it wrote in place cannot be taken back, so a call that can no longer pin commits and goes on with copies. */
void method_launch(Image *image, PlanRun *run) {
    Launch *launch = image->launch;
    if (!arena_try(launch->arena, launch_plan, &(Attempt){image, run})) {
        image->touched_heap = plan_has_begun(run) && image_writes_in_place(image);
        bail_with(launch->arena, &launch->arena->status);
    }
    if (!launch->interrupted || launch->graph->faults_late)
        return;
    if (plan_has_begun(run))
        image_commit(image);
    device_release(image->device, image->memory);
    image->memory = (DeviceMemory){0};
    image->needs.runs_long = true;
    launch->pins.count = 0;
    image_build(image);
    image_upload(image);
    plan_launch(run, launch);
}
