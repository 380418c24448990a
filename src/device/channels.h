/* A channel is a driver's queue of commands with a pinned buffer, for one thread at a time. Both are slow to make, so
 * idle channels are kept as spares. Their buffers count against the budget. */
#pragma once

#include "device/commands.h"

typedef struct Channels Channels;

struct Channels {
    Spares spares;
    /* A channel with no buffer, or null. */
    Commands *(*make)(Channels *channels, Status *status);
    /* Sets `buffer`. */
    bool (*add_buffer)(Commands *channel, size_t size, Status *status);
    /* These two may be called on any thread, and after the device is lost. */
    void (*free_buffer)(Commands *channel);
    void (*destroy)(Commands *channel);
    pthread_mutex_t lock;
    Commands *idle; /* the most recently released first */
};

#define CHANNELS_INITIALIZER(make, add_buffer, free_buffer, destroy) \
    {{channels_trim}, make, add_buffer, free_buffer, destroy, PTHREAD_MUTEX_INITIALIZER}

/* Its buffer may be smaller than `buffer_size`, if the budget is short; but has at least SMALLEST_STAGING bytes unless
 * that is 0. Null on failure. */
Commands *channels_acquire(Channels *channels, size_t buffer_size, Status *status);
/* Nothing may still be queued on it. */
void channels_release(Channels *channels, Commands *channel);
bool channels_trim(Spares *spares, int64_t time);
