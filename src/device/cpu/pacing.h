/* Keeps each spell on pinned arrays to a few milliseconds, since the collector may be waiting for it to end.
 *
 * A thread looks at the clock between short runs of items. That leaves the longest group of lanes, which cannot be cut
 * short: its fuel is rationed, and if its counted loops alone are too long, it does not run on pinned arrays. Both go
 * by an estimate, which is corrected for each kernel when a group turns out slow. */
#pragma once

#include "device/cpu/cpu.h"

typedef struct {
    Code *code;
    bool is_metered, is_too_long;
    double steps;                 /* of the longest group */
    int64_t items_between_clocks; /* whole groups */
} Pacing;

typedef struct {
    const Pacing *pacing;
    int64_t deadline, thread_ns;
    int64_t items; /* since the last look at the clock */
    bool overran;
} Spell;

/* For a launch that pins. Rations the fuel in `args`. */
Pacing pacing_plan(const Code *code, const Launch *launch, int64_t *args, uint32_t group);
Spell spell_begin(const Pacing *pacing);
/* After `items` more have run. If the spell `overran`, the rest of the launch should not pin. */
bool spell_goes_on(Spell *spell, int64_t items);
