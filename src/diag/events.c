#include "diag/events.h"

#include "base/clock.h"
#include "diag/timeline.h"

static double milliseconds(int64_t ns) {
    return (double)ns / MILLISECOND;
}

static void log_event(const Event *event) {
    const char *place = place_name(event->place), *source = event->site ? event->site->source : place;
    const char *text = event->text;
    const Costs *c = event->costs;
    switch (event->kind) {
    case EVENT_STEP:
    case EVENT_STAGES: break;
    case EVENT_COMPILED:
        log_line(source, "compiled for %s in %.3f ms", place, milliseconds(clock_ns() - event->start));
        break;
    case EVENT_NOT_COMPILED: log_line(source, "not compiled for %s: %s", place, text); break;
    case EVENT_SEQUENTIAL:
        for (const char *line = text; *line; line = strchr(line, '\n') + 1)
            log_line(source, "%.*s", (int)strcspn(line, "\n"), line);
        break;
    case EVENT_MISFIT: log_line(source, "needs another kernel: %s", text); break;
    case EVENT_DECLINED: log_line(source, "stays on the JVM: %s", text); break;
    case EVENT_THROWS:
    case EVENT_HANDED_BACK: log_line(source, "hands items back: %s", text); break;
    case EVENT_STOPPED: log_line(source, "gave up a trial: %s", text); break;
    case EVENT_TRACKING: log_line(source, "tracking on %s: %s", place, text); break;
    case EVENT_RAN:
        log_line(source,
                 "ran %ld items on %s in %.3f ms: marshal %.3f, upload %.3f, kernel %.3f, download %.3f; "
                 "%ld bytes up, %ld down",
                 c->items, place, milliseconds(clock_ns() - event->start), milliseconds(c->marshal_ns),
                 milliseconds(c->upload_ns), milliseconds(c->kernel_ns), milliseconds(c->download_ns), c->bytes_up,
                 c->bytes_down);
        break;
    case EVENT_SETTLED:
        log_line(source, "waited for queued work: kernel %.3f, download %.3f; %ld bytes down",
                 milliseconds(c->kernel_ns), milliseconds(c->download_ns), c->bytes_down);
        break;
    case EVENT_LOST: log_line(source, "lost the results that it held: %s", text); break;
    }
}

/* A launch that began after the last decline has run without meeting its cause. */
static void clear_decline(SiteRecord *site, int64_t launch_start) {
    int64_t at = site->declined_at;
    if (at && at < launch_start)
        atomic_compare_exchange_strong(&site->declined_at, &at, 0);
}

/* Returns whether it is news: a site may be declined at every launch. */
static bool record_event(const Event *event) {
    SiteRecord *site = event->site;
    switch (event->kind) {
    case EVENT_COMPILED:
        site->compile_ns += clock_ns() - event->start;
        report_set_text(site, NOTE_SCHEDULE, event->text ? event->text : "");
        break;
    case EVENT_SEQUENTIAL: report_set_text(site, NOTE_SEQUENTIAL, event->text); break;
    case EVENT_STAGES: report_set_text(site, NOTE_STAGES, event->text); break;
    case EVENT_DECLINED: {
        bool is_news = report_set_text(site, NOTE_DECLINED, event->text);
        return !atomic_exchange(&site->declined_at, clock_ns()) || is_news;
    }
    case EVENT_THROWS:
    case EVENT_HANDED_BACK:
        site->items_throw = event->kind == EVENT_THROWS;
        report_set_text(site, NOTE_HANDED_BACK, event->text);
        break;
    case EVENT_STOPPED: report_set_text(site, NOTE_STOPPED, event->text); break;
    case EVENT_RAN:
        clear_decline(site, event->start);
        report_add_costs(site, event->costs);
        break;
    case EVENT_SETTLED: report_add_costs(site, event->costs); break;
    default: break;
    }
    return true;
}

void event_emit(const Event *event) {
    if (event->kind == EVENT_STEP)
        timeline_add(event->text, event->site ? event->site->source : "", place_name(event->place), event->start);
    else if (record_event(event) && log_enabled())
        log_event(event);
}

int64_t event_step(SiteRecord *site, Placement place, const char *step, int64_t *clock) {
    int64_t start = *clock;
    *clock = clock_ns();
    event_emit(&(Event){EVENT_STEP, site, place, step, start});
    return *clock - start;
}

bool events_show_times(void) {
    return log_enabled() || options_report();
}
