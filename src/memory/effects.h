/* The one record of whether a launch may still be run again, by another kernel or by the JVM. Each item's effects
 * must happen at most once, so everything that writes results reports here first.
 *
 *     NONE --run--> HELD --expose--> EXPOSED --complete--> COMPLETE
 *       ^            | |                                      ^
 *       +--discard---+ +----------------complete--------------+
 */
#pragma once

#include <stdbool.h>

typedef enum {
    EFFECTS_NONE,
    EFFECTS_HELD,     /* a kernel has written to copies. What has come home so far can be taken back, or repeated. */
    EFFECTS_EXPOSED,  /* some are in the heap for good, so the rest must follow */
    EFFECTS_COMPLETE, /* all are in the heap, or on a device with the means to recover them */
} Effects;

typedef enum { ON_RUN, ON_DISCARD, ON_EXPOSE, ON_COMPLETE } EffectsEvent;

/* An event that has no arrow from the present state changes nothing. */
static inline void effects_advance(Effects *effects, EffectsEvent event) {
    if (event == ON_RUN && *effects == EFFECTS_NONE)
        *effects = EFFECTS_HELD;
    else if (event == ON_DISCARD && *effects == EFFECTS_HELD)
        *effects = EFFECTS_NONE;
    else if (event == ON_EXPOSE && *effects <= EFFECTS_HELD)
        *effects = EFFECTS_EXPOSED;
    else if (event == ON_COMPLETE && *effects != EFFECTS_NONE)
        *effects = EFFECTS_COMPLETE;
}

static inline bool effects_allow_rerun(Effects effects) {
    return effects == EFFECTS_NONE;
}
