/* A command queue with a pinned buffer, for one thread at a time.
 *
 * clFinish() may succeed although a command did not run, so each command has an event, whose status a wait checks. A
 * failure there loses the device: nothing says what the commands after it have done. */
#pragma once

#include "device/opencl/runtime.h"

enum { MOST_EVENTS = 128 };

typedef struct {
    Commands commands;
    OpenclDevice *device;
    cl_command_queue queue;
    cl_mem pinned;
    cl_event events[MOST_EVENTS]; /* of the commands that are yet to be checked, in order */
    uint32_t event_count;
} Channel;

/* Queues a command whose last parameters are a wait list and an event. */
#define ENQUEUE(channel, status, name, ...) \
    (channel_make_room(channel, status) && \
     CL(status, name, (channel)->queue, __VA_ARGS__, 0, NULL, &(channel)->events[(channel)->event_count]) && \
     channel_keep_event(channel))

bool channel_make_room(Channel *channel, Status *status);
bool channel_wait(Channel *channel, Status *status);

static inline bool channel_keep_event(Channel *channel) {
    channel->event_count++;
    return true;
}

void opencl_set_up_channels(OpenclDevice *device);
/* As channels_acquire(). Fails at once if the device is lost. */
Channel *opencl_acquire_channel(OpenclDevice *device, size_t buffer_size, Status *status);
/* Waits for whatever is still queued. */
void opencl_release_channel(Channel *channel);
