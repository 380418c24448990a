/* A stream with a pinned buffer, for one thread at a time. It holds the context for as long as it exists. */
#pragma once

#include "device/channels.h"
#include "device/cuda/context.h"

typedef struct {
    Commands commands;
    CuHandle stream, started, finished;
} Channel;

/* As channels_acquire(), and needs the context. */
Channel *channel_acquire(size_t buffer_size, Status *status);
void channel_release(Channel *channel);

/* Runs `work` with the context and a channel. It must wait for what it queues, unless it fails. */
bool with_channel(bool (*work)(Channel *channel, void *context, Status *status), void *context, size_t buffer_size,
                  Status *status);
