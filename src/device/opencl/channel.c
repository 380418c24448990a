#include "device/opencl/channel.h"

#include <stdlib.h>

/* Checks and releases the oldest `count` events, after a wait for them that `succeeded` or not. */
static bool retire(Channel *channel, uint32_t count, bool succeeded, Status *status) {
    for (uint32_t i = 0; i < count; i++) {
        cl_int outcome = CL_COMPLETE;
        succeeded = succeeded &&
                    CL(status, clGetEventInfo, channel->events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome,
                       &outcome, NULL) &&
                    opencl_check(MIN(outcome, CL_SUCCESS), "a kernel or copy", status);
        opencl.clReleaseEvent(channel->events[i]);
    }
    channel->event_count -= count;
    memmove((void *)channel->events, (void *)(channel->events + count), channel->event_count * sizeof(cl_event));
    if (succeeded)
        return true;
    status->code = STATUS_TRANSIENT; /* smaller pieces would not help */
    return device_lose(&channel->device->device, status);
}

/* The newer half keeps the device busy meanwhile. */
bool channel_make_room(Channel *channel, Status *status) {
    return device_is_usable(&channel->device->device, status) &&
           (channel->event_count < MOST_EVENTS ||
            retire(channel, MOST_EVENTS / 2, CL(status, clWaitForEvents, MOST_EVENTS / 2, channel->events), status));
}

bool channel_wait(Channel *channel, Status *status) {
    return retire(channel, channel->event_count, CL(status, clFinish, channel->queue), status) &&
           device_is_usable(&channel->device->device, status);
}

static bool copy(Commands *commands, uint64_t address, void *host, size_t size, bool upload, Status *status) {
    return ENQUEUE((Channel *)commands, status, clEnqueueSVMMemcpy, CL_FALSE, upload ? (void *)address : host,
                   upload ? host : (void *)address, size);
}

static bool fill(Commands *commands, uint64_t address, uint8_t byte, size_t size, Status *status) {
    return ENQUEUE((Channel *)commands, status, clEnqueueSVMMemFill, (void *)address, &byte, 1, size);
}

static bool finish(Commands *commands, Status *status) {
    return channel_wait((Channel *)commands, status);
}

static Commands *make(Channels *channels, Status *status) {
    OpenclDevice *device = (OpenclDevice *)((char *)channels - offsetof(OpenclDevice, channels));
    Channel *channel = malloc(sizeof *channel);
    if (!channel) {
        status_fail(status, STATUS_NO_MEMORY, "out of native memory");
        return NULL;
    }
    *channel = (Channel){{copy, fill, finish}, device};
    if (CL_MAKE(status, channel->queue, clCreateCommandQueueWithProperties, device->context, device->unit->id, NULL))
        return &channel->commands;
    free(channel);
    return NULL;
}

static void destroy(Commands *commands) {
    opencl.clReleaseCommandQueue(((Channel *)commands)->queue);
    free(commands);
}

static bool add_buffer(Commands *commands, size_t size, Status *status) {
    Channel *channel = (Channel *)commands;
    if (!CL_MAKE(status, channel->pinned, clCreateBuffer, channel->device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL))
        return false;
    if (CL_MAKE(status, commands->buffer, clEnqueueMapBuffer, channel->queue, channel->pinned, CL_TRUE,
                CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL))
        return true;
    opencl.clReleaseMemObject(channel->pinned);
    return false;
}

static void free_buffer(Commands *commands) {
    const Channel *channel = (Channel *)commands;
    opencl.clEnqueueUnmapMemObject(channel->queue, channel->pinned, commands->buffer, 0, NULL, NULL);
    opencl.clFinish(channel->queue);
    opencl.clReleaseMemObject(channel->pinned);
}

void opencl_set_up_channels(OpenclDevice *device) {
    device->channels = (Channels)CHANNELS_INITIALIZER(make, add_buffer, free_buffer, destroy);
}

Channel *opencl_acquire_channel(OpenclDevice *device, size_t buffer_size, Status *status) {
    return device_is_usable(&device->device, status)
               ? (Channel *)channels_acquire(&device->channels, buffer_size, status)
               : NULL;
}

void opencl_release_channel(Channel *channel) {
    if (channel->event_count)
        channel_wait(channel, &(Status){0});
    channels_release(&channel->device->channels, &channel->commands);
}
