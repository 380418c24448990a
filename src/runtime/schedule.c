/* Takes a job through to its end, a range of items at a time. In `auto` a long job starts on the JVM, and moves to
 * its kernel when that is ready. Data that is too large for a device goes through it in pieces. */
#include <math.h>

#include "base/clock.h"
#include "runtime/resident.h"

enum { MOST_PIECES = 256, SMALLEST_STAY = 64, SMALLEST_CHOSEN_CPU_STAY = 64 << 10 };

static const int64_t slice_ns = 8 * MILLISECOND;
/* A job with less than this to go would end before a compiler could help it. */
static const double long_job_ns = 80.0 * MILLISECOND;

typedef struct {
    Site *site;
    Placement place;
    Job *job; /* its range shrinks to what is left */
    double elements_per_item;
    Totals totals;
    uint32_t device_items;
} Schedule;

static void advance(Job *job, uint32_t count) {
    job->first = (int32_t)((uint32_t)job->first + count);
    job->count -= count;
}

/* Part of a job may not be typical of it, so its time counts only where nothing better is to be had. */
static void run_slice(Schedule *s, int64_t ns, bool counts_in_part) {
    int64_t start = clock_ns();
    int64_t done = s->job->run_on_jvm(s->job, s->job->first, s->job->count, NULL, ns);
    s->totals.threw = done < 0;
    if (done < 0)
        return;
    advance(s->job, (uint32_t)done);
    double timed = (double)done * s->elements_per_item;
    if (counts_in_part || !s->job->count)
        site_note_time(s->site, PLACE_JVM, s->job->elements, round(timed), clock_ns() - start);
}

static bool is_over(const Schedule *s) {
    return s->totals.threw || !s->job->count;
}

static bool is_long(const Schedule *s) {
    return site_jvm_ns_per_element(s->site, s->job->elements) * s->elements_per_item * s->job->count > long_job_ns;
}

static void leave_residence(Schedule *s) {
    Job *job = s->job;
    if (!residence_release(job->residence, job->heap, RELEASE_MEMORY, NULL_REF)) {
        job->abandon(job, job->residence->failure.message);
        s->totals.threw = true;
    }
    job->residence = NULL;
}

static bool is_power_of_two(uint32_t count) {
    return !(count & (count - 1));
}

/* Whole arrays and their homes cost more than ranges do, so stays that never see a second launch become rare. */
static bool stays_in_vain(const Schedule *s) {
    Site *site = s->site;
    if ((s->job->flags & JOB_EXPLICIT) || s->job->residence->lodgings || site->lone_stays < 2)
        return false;
    return !is_power_of_two(++site->lone_stays);
}

static void note_copies(Schedule *s, int64_t ns) {
    Job *job = s->job;
    if (job->flags & JOB_EXPLICIT)
        return;
    /* Hooks cost the program its compiled code, and `cpu` copies a little in no time. */
    int64_t smallest =
        options_device() == PLACE_AUTO && s->place == PLACE_CPU ? SMALLEST_CHOSEN_CPU_STAY : SMALLEST_STAY;
    if (s->totals.stayed && job->residence) {
        stay_note_launch(job->residence, s->site, job, ns);
    } else if (place_device(s->place)->backend->copy && s->totals.bytes_down > smallest) {
        /* Callers may differ, so it looks again, ever more rarely. */
        uint32_t count = ++s->site->copying_launches;
        if (count > 1 && is_power_of_two(count) && __builtin_ctz(count) % 3 == 1)
            job->find_scopes(job, s->site->record->source);
    }
}

static void run_on_device(Schedule *s) {
    Job *job = s->job;
    uint32_t piece = job->count, smallest = job->count / MOST_PIECES + 1;
    for (bool waited = false; !is_over(s);) {
        uint32_t left = job->count;
        Status why;
        job->count = piece = MIN(piece, left);
        LaunchOutcome outcome = launch_items(s->site, s->place, job, &s->totals, &why);
        job->count = left;
        if (outcome == LAUNCH_FINISHED) {
            s->device_items += piece;
            advance(job, piece);
        } else if (outcome == LAUNCH_TOO_LARGE && job->residence) {
            leave_residence(s);
        } else if (outcome == LAUNCH_TOO_LARGE && piece / 2 >= smallest) {
            piece -= piece / 2;
        } else if (outcome == LAUNCH_AWAITS_KERNEL && s->place == PLACE_CPU && !waited && is_long(s)) {
            while (!is_over(s) && site_is_compiling(s->site, s->place))
                run_slice(s, slice_ns, true);
            waited = true;
        } else {
            if (outcome == LAUNCH_TOO_LARGE)
                report_decline(s->site->record, why.message);
            if (outcome != LAUNCH_AWAITS_KERNEL)
                site_note_refusal(s->site, s->place, job->elements);
            return;
        }
    }
}

void site_account(Site *site, Placement place, const Totals *totals, uint32_t items, double elements_per_item,
                  int64_t ns) {
    const Totals *t = totals;
    SiteRecord *record = site->record;
    int64_t elements = (int64_t)(items * elements_per_item + 0.5);
    record->items += elements;
    record->bytes_up += t->bytes_up;
    record->bytes_down += t->bytes_down;
    record->handed_back += (int64_t)((double)t->handed_back * elements_per_item);
    double ms = MILLISECOND;
    log_line(
        record->source,
        "ran %ld items on %s in %.3f ms: marshal %.3f, upload %.3f, kernel %.3f, download %.3f; %ld bytes up, %ld down",
        elements, place_name(place), (double)ns / ms, (double)t->marshal_ns / ms, (double)t->upload_ns / ms,
        (double)t->kernel_ns / ms, (double)t->download_ns / ms, t->bytes_up, t->bytes_down);
}

JobOutcome site_run(Site *site, Placement place, Job *job) {
    Schedule s = {site, place, job, (double)job->elements / job->count};
    uint32_t count = job->count;
    bool adapts =
        options_device() == PLACE_AUTO && !(job->flags & JOB_EXPLICIT) && !(job->residence && job->residence->lodgings);
    bool is_new = adapts && site_jvm_ns_per_element(site, job->elements) == 0;
    int64_t probe_ns = adapts && place == PLACE_CPU ? site_take_probe(site, place, job->elements) : 0;
    if (job->residence && stays_in_vain(&s))
        job->residence = NULL;
    if (is_new || probe_ns)
        run_slice(&s, is_new ? slice_ns : probe_ns, is_new);
    int64_t start = clock_ns();
    if (!is_over(&s) && (!is_new || is_long(&s)))
        run_on_device(&s);
    if (s.totals.on_device) {
        int64_t ns = clock_ns() - start;
        site_account(site, place, &s.totals, s.device_items, s.elements_per_item, ns);
        note_copies(&s, ns);
    }
    if (!s.totals.threw && job->count == count)
        return (JobOutcome){PLACE_JVM, .started = false};
    if (!is_over(&s))
        job->run_on_jvm(job, job->first, job->count, NULL, 0);
    return (JobOutcome){s.totals.on_device ? place : PLACE_JVM, .started = true,
                        .mixed = s.device_items != count || s.totals.stayed};
}
