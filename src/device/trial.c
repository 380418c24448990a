#include "device/trial.h"

#include "base/clock.h"

static const int64_t between_checks_ns = 2 * MILLISECOND;

void trial_begin(Trial *trial, Rival rival) {
    *trial = (Trial){rival, clock_ns(), .lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};
}

void trial_advance(Trial *trial, double share) {
    for (double done = trial->done; !atomic_compare_exchange_weak(&trial->done, &done, done + share);) {
    }
}

void trial_watch(Trial *trial) {
    pthread_mutex_lock(&trial->lock);
    while (!trial->is_finished && !trial->is_abandoned) {
        int64_t now = clock_ns(), stake_left = trial->start + (int64_t)trial->rival.stake_ns - now;
        if (is_lost(&trial->rival, trial->done, (double)(now - trial->start)))
            trial->is_abandoned = true;
        else
            wait_until(&trial->finished, &trial->lock, now + (stake_left > 0 ? stake_left : between_checks_ns));
    }
    pthread_mutex_unlock(&trial->lock);
}

void trial_finish(Trial *trial) {
    pthread_mutex_lock(&trial->lock);
    trial->is_finished = true;
    pthread_cond_signal(&trial->finished);
    pthread_mutex_unlock(&trial->lock);
}
