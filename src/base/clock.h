#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)

static inline int64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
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

/* Waits on a condition until `deadline`, by clock_ns(). False if that came first. */
static inline bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    const int64_t second = 1000 * MILLISECOND;
    return !pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                                   &(struct timespec){deadline / second, deadline % second});
}
