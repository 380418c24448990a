/* A bound launch is a kernel together with the objects and items of one job. Running it takes it through the steps of
 * memory/layout.h, whatever the device, and whether it is a stream's, a method's or an explicit kernel's. */
#pragma once

#include "runtime/site.h"

typedef struct BoundLaunch {
    atomic_uint references; /* a thread that waits for an abandoned trial has one */
    Arena arena;
    Site *site;
    Kernel *kernel;
    Binding binding;
    Launch launch;
    Layout layout;
    PlanRun *method;      /* or null */
    const char *misfit;   /* why the kernel is not for this job; null if it is */
    bool cuts_rows;       /* and that is because it needs whole rows */
    const char *obstacle; /* why the results of its run could not stand; or null */

    bool awaits_tracking;   /* its objects have not been seen to change, but are not tracked yet */
    bool has_constant_rows; /* so it seems, if the layout wants evidence; a GPU could then keep them */

    bool may_be_abandoned; /* the caller allows it, if this is a trial whose results are all on copies of its own */
    bool has_launched;
    Trial trial;

    /* For a launch whose arrays are all in a device cache. */
    bool is_loggable;
    bool uses_only_owned; /* they are all an accelerator's buffers */
    int64_t *found;       /* by the trace's steps; null unless it has been in the launch cache */
    struct BoundLaunch *next;
} BoundLaunch;

/* Takes over a reference to the kernel. Null, with the reason, if it cannot even tell whether that fits. */
BoundLaunch *bound_launch_new(Site *site, Placement place, Kernel *kernel, Needs needs, Job *job, Costs *costs,
                              Status *why);
void bound_launch_free(BoundLaunch *bound);
/* Runs the kernel, and commits the items that finished if that can be done without the others. The layout's `effects`
 * then say what has happened, and the launch says which items are unfinished. False, with the reason, if a step failed.
 */
bool bound_launch_run(BoundLaunch *bound, Job *job, Rival rival, Costs *costs, Status *why);
/* All but its times. Once it has run, this leaves out the data that tracking would keep on a device. */
Profile bound_launch_profile(const BoundLaunch *bound);
/* Fills in the arguments that follow from others. */
void set_division_constants(Launch *launch);
