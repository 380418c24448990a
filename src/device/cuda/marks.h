/* Most launches that keep dirty marks turn out to have written every element, and then the marks need not come down. */
#pragma once

#include "device/cuda/driver.h"
#include "device/device.h"

/* Fewer marks than this come down faster than they are counted. */
enum { FEWEST_COUNTED_MARKS = 32 << 10 };

/* Queues a count of the span's marks, into the host's pinned memory at `counts`, which has room for the marks. False if
 * they are not being counted. */
bool marks_count(CuHandle stream, uint64_t base, const Span *span, void *counts);
/* Once the stream has been waited for: whether every element of the span's pieces is marked. */
bool marks_are_all_set(const Span *span, const void *counts);
