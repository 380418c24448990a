#include "device/channels.h"

#include "base/clock.h"

/* A dozen threads may each want a buffer, and the data that they move needs its share of the budget too. */
enum { BUFFER_STEP = 2 << 20, BUDGET_SHARE = 32 };

static void drop_buffer(const Channels *channels, Commands *channel) {
    if (channel->buffer_size)
        channels->free_buffer(channel);
    budget_return(channel->buffer_size);
    channel->buffer = NULL;
    channel->buffer_size = 0;
}

/* The smallest buffer is never refused, since results may have no other way home. */
static bool enlarge(const Channels *channels, Commands *channel, size_t wanted, Status *status) {
    size_t most = budget_limit() / BUDGET_SHARE / SMALLEST_STAGING * SMALLEST_STAGING;
    size_t size = wanted > SMALLEST_STAGING ? MIN(align_up(wanted, BUFFER_STEP), most) : 0;
    if (size > channel->buffer_size && budget_reserve(size)) {
        drop_buffer(channels, channel);
        if (channels->add_buffer(channel, size, status)) {
            channel->buffer_size = size;
            return true;
        }
        budget_return(size);
    }
    if (!channel->buffer_size && channels->add_buffer(channel, SMALLEST_STAGING, status))
        budget_charge(channel->buffer_size = SMALLEST_STAGING);
    return channel->buffer_size != 0;
}

Commands *channels_acquire(Channels *channels, size_t buffer_size, Status *status) {
    pthread_mutex_lock(&channels->lock);
    Commands *channel = channels->idle;
    channels->idle = channel ? channel->next : NULL;
    pthread_mutex_unlock(&channels->lock);
    channel = channel ? channel : channels->make(channels, status);
    if (!channel || buffer_size <= channel->buffer_size || enlarge(channels, channel, buffer_size, status))
        return channel;
    channels_release(channels, channel);
    return NULL;
}

void channels_release(Channels *channels, Commands *channel) {
    channel->released = clock_ns();
    pthread_mutex_lock(&channels->lock);
    channel->next = channels->idle;
    channels->idle = channel;
    pthread_mutex_unlock(&channels->lock);
    budget_watch(&channels->spares);
}

bool channels_trim(Spares *spares, int64_t time) {
    Channels *channels = (Channels *)spares;
    Commands *dropped = NULL;
    pthread_mutex_lock(&channels->lock);
    for (Commands **link = &channels->idle, *channel; (channel = *link);) {
        /* A full budget would gain little from a small one, and would have it made again at once. */
        if (channel->released >= time || (time == INT64_MAX && channel->buffer_size <= SMALLEST_STAGING)) {
            link = &channel->next;
        } else {
            *link = channel->next;
            channel->next = dropped;
            dropped = channel;
        }
    }
    bool left = channels->idle != NULL;
    pthread_mutex_unlock(&channels->lock);
    for (Commands *next; dropped; dropped = next) {
        next = dropped->next;
        drop_buffer(channels, dropped);
        channels->destroy(dropped);
    }
    return left;
}
