/* A tracked buffer is a device's copy of a range of the host's addresses, and is current wherever no page has been
 * written. It refers to no object: if another array comes to lie there, it has been written there. */
#pragma once

#include "memory/tracking/evidence.h"

typedef struct {
    Tracked *buffer;        /* null if the launch is to copy the array itself; otherwise it must release this */
    int64_t address;        /* of the array's first element there */
    int64_t constant_bytes; /* of the elements, if they seem not to change */
} TrackedArray;

/* For the array of a single group, of which a launch only reads these elements. Unless it `copies` them, this only
 * gathers evidence. */
TrackedArray track_array(const Tracker *tracker, uint32_t group, Range elements, bool copies);
