/* The executor runs a job on a device: all of it, some of its items, or none. It never runs an item on the JVM. It says
 * which are left, and the host runs those once no native frame is under them. */
#pragma once

#include "runtime/site.h"

typedef enum {
    OUTCOME_DECLINED,      /* no item has run */
    OUTCOME_AWAITS_KERNEL, /* likewise, but one is being compiled */
    OUTCOME_RAN,           /* all have but those in `left` */
    OUTCOME_PROBE,         /* likewise. If the JVM now runs item `probe`, a class may arrive that lets others follow. */
    OUTCOME_TORN,          /* the JVM ran out of memory halfway through taking the results, as `why` says */
} Outcome;

typedef struct {
    Outcome outcome;
    uint32_t *left;         /* a bitmap; here, null means none */
    uint32_t probe;         /* counted from the first item */
    bool on_device;         /* a kernel ran, and its work stands */
    bool is_untimed;        /* the policy hears of its time in another way, so the host must not note it */
    bool has_kernel;        /* for JOB_COMPILE_ONLY */
    uint8_t obstacle_stage; /* as a Reason has it, if that stops nearly every item; or 0 */
    Status why;
    Arena arena; /* of the bitmap; the caller releases it */
} Execution;

/* Unless every item has run, the host must release the job's residency before it runs any. */
void execute(Site *site, Placement place, Job *job, Execution *result);
