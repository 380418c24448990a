#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)

static inline int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

static inline int64_t clock_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

/* The processor time that this thread has used. */
static inline int64_t thread_clock_ns(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}
