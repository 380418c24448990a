/* The made-up fields through which a kernel finds native memory; BromoDirect answers for them. Each has a negative
 * offset, whose complement packs the kind of view, the log2 of its elements' size, and its origin in bytes. */
#pragma once

#include <stdint.h>

typedef enum {
    VIEW_OF_BUFFER,  /* gives a BromoDirect.View */
    VIEW_OF_SEGMENT, /* gives an array that starts `origin` bytes into the segment, and ends with it */
    VIEW_OF_ADDRESS, /* gives an array that starts at `origin`, and is as long as any can be */
} ViewKind;

enum { VIEW_KIND_AT = 2, VIEW_ORIGIN_AT = 4, VIEW_PART_MASK = 3 };

/* An origin that is out of range becomes one at which there is no memory. */
static inline int64_t view_moved(int64_t offset, int64_t origin) {
    const int64_t nowhere = INT64_C(1) << 57;
    return ~(~offset | (origin < 0 || origin > nowhere ? nowhere : origin) << VIEW_ORIGIN_AT);
}

static inline int64_t view_offset(ViewKind kind, unsigned shift, int64_t origin) {
    return view_moved(~(int64_t)(kind << VIEW_KIND_AT | shift), origin);
}
