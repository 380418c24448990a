/* A stream with a pinned buffer, for one thread at a time. */
#pragma once

#include "device/commands.h"
#include "device/cuda/driver.h"

typedef struct Channel {
    Commands commands;
    struct Channel *next;
    CuHandle stream, started, finished;
    size_t size;
} Channel;

/* Both need the context. */
Channel *channel_acquire(size_t buffer_size, Status *status);
void channel_release(Channel *channel);

/* Runs `work` with the context and a channel. It must wait for what it queues, unless it fails. */
bool with_channel(bool (*work)(Channel *channel, void *context, Status *status), void *context, size_t buffer_size,
                  Status *status);
