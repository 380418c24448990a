/* A trial is a launch on a device that is not yet known to be faster than its rival, the best other place. There are
 * two ways to end one early:
 *
 * - A device that can keep the items that it has finished *stops* between items, once it is behind.
 * - A launch whose results are all on copies is *abandoned* wherever it is, once it has used its stake and the rival
 *   could do the whole job in less time than it still needs. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double ns;       /* for the whole job; 0 if this is no trial */
    double slack_ns; /* how far behind the trial may fall */
    double stake_ns; /* how much work it may have to throw away */
    bool is_cold;    /* nothing like it has run, so its memory is new */
} Rival;

/* `done` is the share of the job that took `ns`. */
static inline bool is_behind(const Rival *rival, double done, double ns) {
    return rival->ns > 0 && ns > rival->slack_ns + rival->ns * done;
}

static inline bool is_lost(const Rival *rival, double done, double ns) {
    return ns > rival->stake_ns && ns * (1 - done) > rival->ns * done;
}

typedef struct {
    Rival rival;
    int64_t start; /* by clock_ns() */
    _Atomic double done;
    atomic_bool is_abandoned; /* kernels for `cpu` read this as a byte */
    pthread_mutex_t lock;
    pthread_cond_t finished;
    bool is_finished;
} Trial;

void trial_begin(Trial *trial, Rival rival);
/* Notes that this share more of the job is done. */
void trial_advance(Trial *trial, double share);
/* Waits until another thread calls trial_finish(), or else abandons the trial once it is lost. */
void trial_watch(Trial *trial);
void trial_finish(Trial *trial);
