#include "device/cuda/channel.h"

#include <stdlib.h>

#include "device/cuda/marks.h"

enum { BUFFER_STEP = 2 << 20 };

static pthread_mutex_t channel_lock = PTHREAD_MUTEX_INITIALIZER;
static Channel *idle_channels;

static CuHandle stream_of(const Commands *commands) {
    return ((const Channel *)commands)->stream;
}

static bool copy(Commands *commands, uint64_t address, void *host, size_t size, bool upload, Status *status) {
    return upload ? CU(status, cuMemcpyHtoDAsync, address, host, size, stream_of(commands))
                  : CU(status, cuMemcpyDtoHAsync, host, address, size, stream_of(commands));
}

static bool fill(Commands *commands, uint64_t address, uint8_t byte, size_t size, Status *status) {
    return CU(status, cuMemsetD8Async, address, byte, size, stream_of(commands));
}

static bool finish(Commands *commands, Status *status) {
    return CU(status, cuStreamSynchronize, stream_of(commands));
}

static bool count_marks(Commands *commands, uint64_t base, const Span *span, void *counts) {
    return marks_count(stream_of(commands), base, span, counts);
}

static Channel *new_channel(void) {
    Channel *channel = calloc(1, sizeof *channel);
    if (channel)
        channel->commands = (Commands){copy, fill, finish, count_marks, marks_are_all_set};
    return channel;
}

Channel *channel_acquire(size_t buffer_size, Status *status) {
    pthread_mutex_lock(&channel_lock);
    Channel *channel = idle_channels;
    idle_channels = channel ? channel->next : NULL;
    pthread_mutex_unlock(&channel_lock);
    channel = channel ? channel : new_channel();
    if (!channel) {
        status_fail(status, STATUS_NO_MEMORY, "out of native memory");
        return NULL;
    }
    if (channel->size < buffer_size) {
        if (channel->commands.buffer)
            driver.cuMemFreeHost(channel->commands.buffer);
        channel->commands.buffer = NULL;
        channel->size = align_up(buffer_size, BUFFER_STEP);
    }
    /* One that is left half made is finished by its next user. */
    if ((channel->stream || CU(status, cuStreamCreate, &channel->stream, CU_STREAM_NON_BLOCKING)) &&
        (channel->started || CU(status, cuEventCreate, &channel->started, 0)) &&
        (channel->finished || CU(status, cuEventCreate, &channel->finished, 0)) &&
        (channel->commands.buffer || CU(status, cuMemHostAlloc, &channel->commands.buffer, channel->size, 0)))
        return channel;
    channel_release(channel);
    return NULL;
}

void channel_release(Channel *channel) {
    pthread_mutex_lock(&channel_lock);
    channel->next = idle_channels;
    idle_channels = channel;
    pthread_mutex_unlock(&channel_lock);
}

bool with_channel(bool (*work)(Channel *channel, void *context, Status *status), void *context, size_t buffer_size,
                  Status *status) {
    if (!driver_enter(status))
        return false;
    Channel *channel = channel_acquire(buffer_size, status);
    bool done = channel && work(channel, context, status);
    if (channel && !done)
        driver.cuStreamSynchronize(channel->stream);
    if (channel)
        channel_release(channel);
    driver_leave();
    return done;
}
