/* What is believed about one place's speed, for one size of a site's launches. Times are for one element.
 *
 * Early times mislead in both directions. The JVM's are those of code that its JIT has yet to optimise, so each has a
 * *floor*: the least that the JVM may need once it is warm. A device's include page faults and cold glue, so each has a
 * *hope*: the least that later launches may take. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double ns;        /* 0 if nothing is known */
    double last_ns;   /* the latest sample */
    double kernel_ns; /* a device's: the part of that which was the kernel's; 0 if that is not known */
    double warmth;    /* the JVM's: the floor, over `ns` */
    double recalled;  /* what an earlier process found, until this one knows better; or 0 */
    uint32_t samples, whole_runs;
    bool awaits_tracking;              /* see Profile */
    double cold_glue_ns, warm_glue_ns; /* unless 0: how much of its time may yet go, and how much cannot */
} Timing;

enum { COLD_LAUNCHES = 2 };

/* A sample is whole if it is of all of a launch. */
void timing_add(Timing *timing, double ns, bool is_whole);
/* Says that its samples so far were of a slower way to work, so the next ones are to replace them. */
void timing_restart(Timing *timing);

/* The least speed, against warm code, at which the JVM can have run while its time in a site went from `from_ns` to
 * `to_ns`, after so many launches there. */
double jvm_warmth(double from_ns, double to_ns, uint32_t launches, uint32_t threads);
double timing_floor(const Timing *jvm);
/* Between the floor and the measured time, for judging a loss. */
double timing_likely(const Timing *jvm);

/* With `may_stay`, its samples so far had copies that a residency scope would spare it. */
double timing_hope(const Timing *device, bool may_stay);
/* What it is taken to need. */
double timing_expected(const Timing *device);
/* For a device whose launches of this size may be short beside that. */
void timing_allow_for_cold_glue(Timing *device, double elements);
