/* What happens to a site, as events. The log, the report and the timeline each render the ones that concern them, so
 * nothing has to read another's text. */
#pragma once

#include "diag/report.h"

typedef enum {
    EVENT_STEP,         /* `text` names a step that began at `start` and has just ended */
    EVENT_COMPILED,     /* in a step that began at `start`; `text` has a line for each kernel's schedule */
    EVENT_NOT_COMPILED, /* this time, for the reason in `text` */
    EVENT_SEQUENTIAL,   /* `text` has a line for each of a method's loops that stays sequential */
    EVENT_STAGES,       /* `text` has a line for each of a stream's: + if a kernel covers it or else -, and its name */
    EVENT_MISFIT,       /* none of its kernels fits the objects; `text` says how */
    EVENT_DECLINED,     /* it stays on the JVM; `text` says why */
    EVENT_THROWS,       /* some items go to the JVM to throw there; `text` says what */
    EVENT_HANDED_BACK,  /* some do for any other cause; `text` says why */
    EVENT_STOPPED,      /* a trial was given up before any item was done; `text` says why */
    EVENT_TRACKING,     /* it starts or stops keeping some data on a device; `text` says which, or why */
    EVENT_RAN,          /* on a device, from `start` on, at `costs` */
    EVENT_SETTLED,      /* work that launches had left on a device has ended, at `costs`. It has no site. */
    EVENT_LOST,         /* a device failed while it held results; `text` says how. It has no site. */
} EventKind;

typedef struct {
    EventKind kind;
    SiteRecord *site; /* or null */
    Placement place;
    const char *text;
    int64_t start; /* by clock_ns() */
    const Costs *costs;
} Event;

void event_emit(const Event *event);

/* Emits EVENT_STEP, moves `*clock` to now, and returns how long the step took. */
int64_t event_step(SiteRecord *site, Placement place, const char *step, int64_t *clock);

static inline void event_note(EventKind kind, SiteRecord *site, Placement place, const char *text) {
    event_emit(&(Event){kind, site, place, text});
}

static inline void event_decline(SiteRecord *site, const char *why) {
    event_note(EVENT_DECLINED, site, PLACE_JVM, why);
}

/* Whether anything would show how long kernels take, which costs a GPU some microseconds to find out. */
bool events_show_times(void);
