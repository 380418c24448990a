#include "device/cuda/channel.h"

#include <stdlib.h>

#include "device/cuda/marks.h"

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

static void destroy(Commands *commands) {
    Channel *channel = (Channel *)commands;
    if (context_enter_to_free()) {
        if (channel->finished)
            driver.cuEventDestroy(channel->finished);
        if (channel->started)
            driver.cuEventDestroy(channel->started);
        if (channel->stream)
            driver.cuStreamDestroy(channel->stream);
        context_leave();
    }
    context_drop();
    free(channel);
}

static Commands *make(Channels *channels, Status *status) {
    (void)channels;
    Channel *channel = malloc(sizeof *channel);
    if (!channel) {
        status_fail(status, STATUS_NO_MEMORY, "out of native memory");
        return NULL;
    }
    *channel = (Channel){{copy, fill, finish, count_marks, marks_are_all_set}};
    context_hold();
    if (CU(status, cuStreamCreate, &channel->stream, CU_STREAM_NON_BLOCKING) &&
        CU(status, cuEventCreate, &channel->started, 0) && CU(status, cuEventCreate, &channel->finished, 0))
        return &channel->commands;
    destroy(&channel->commands);
    return NULL;
}

static bool add_buffer(Commands *commands, size_t size, Status *status) {
    return CU(status, cuMemHostAlloc, &commands->buffer, size, 0);
}

static void free_buffer(Commands *commands) {
    if (context_enter_to_free()) {
        driver.cuMemFreeHost(commands->buffer);
        context_leave();
    }
}

static Channels channels = CHANNELS_INITIALIZER(make, add_buffer, free_buffer, destroy);

Channel *channel_acquire(size_t buffer_size, Status *status) {
    return (Channel *)channels_acquire(&channels, buffer_size, status);
}

void channel_release(Channel *channel) {
    channels_release(&channels, &channel->commands);
}

bool with_channel(bool (*work)(Channel *channel, void *context, Status *status), void *context, size_t buffer_size,
                  Status *status) {
    if (!context_enter(status))
        return false;
    Channel *channel = channel_acquire(buffer_size, status);
    bool done = channel && work(channel, context, status);
    if (channel && !done)
        finish(&channel->commands, &(Status){0});
    if (channel)
        channel_release(channel);
    context_leave();
    return done;
}
