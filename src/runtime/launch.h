#pragma once

#include "runtime/site.h"

/* What the launches of one job have come to, in all. */
typedef struct {
    bool on_device; /* a kernel's work stood */
    bool threw;     /* the stream has ended in an exception */
    bool stayed;    /* arrays were left on the device */
    int64_t handed_back;
    int64_t marshal_ns, upload_ns, kernel_ns, download_ns, bytes_up, bytes_down;
} Totals;

typedef enum {
    LAUNCH_FINISHED, /* every item ran, somewhere, or one threw. In the other outcomes none did. */
    LAUNCH_DECLINED,
    LAUNCH_AWAITS_KERNEL,
    LAUNCH_TOO_LARGE, /* for the device's memory */
} LaunchOutcome;

/* schedule.c: adds launches that took `ns` to the site's record and to the log. */
void site_account(Site *site, Placement place, const Totals *totals, uint32_t items, double elements_per_item,
                  int64_t ns);

/* Runs the job's items [first, first + count). */
LaunchOutcome launch_items(Site *site, Placement place, Job *job, Totals *totals, Status *why);
void set_division_constants(Launch *launch);
