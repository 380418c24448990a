/* A device with memory of its own gets copies through pinned buffers. One that shares the host's is written directly.
 */
#include <stdlib.h>

#include "device/opencl/runtime.h"

enum { BUFFER_STEP = 2 << 20 };

static bool is_fine_grained(const OpenclUnit *unit) {
    return unit->shares_memory && (unit->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
}

bool opencl_allocate(Device *device, DeviceMemory *memory, Status *status) {
    OpenclDevice *it = (OpenclDevice *)device;
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE | (is_fine_grained(it->unit) ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
    void *block =
        memory->size <= it->unit->largest_allocation ? opencl.clSVMAlloc(it->context, flags, memory->size, 0) : NULL;
    if (!block)
        return status_fail(status, STATUS_NO_MEMORY, "the OpenCL device is out of memory for %zu MB",
                           memory->size >> 20);
    pthread_mutex_lock(&it->lock);
    void **blocks = (void **)reallocarray((void *)it->blocks, it->block_count + 1, sizeof *blocks);
    if (blocks) {
        it->blocks = blocks;
        blocks[it->block_count++] = block;
    }
    pthread_mutex_unlock(&it->lock);
    memory->address = (uintptr_t)block;
    if (!blocks)
        opencl.clSVMFree(it->context, block);
    return blocks || status_fail(status, STATUS_NO_MEMORY, "out of native memory");
}

void opencl_free(Device *device, DeviceMemory memory) {
    OpenclDevice *it = (OpenclDevice *)device;
    pthread_mutex_lock(&it->lock);
    for (size_t i = 0; i < it->block_count; i++)
        if (it->blocks[i] == (void *)memory.address)
            it->blocks[i] = it->blocks[--it->block_count];
    pthread_mutex_unlock(&it->lock);
    opencl.clSVMFree(it->context, (void *)memory.address);
}

static bool copy(Commands *commands, uint64_t address, void *host, size_t size, bool upload, Status *status) {
    return CL(status, clEnqueueSVMMemcpy, ((Channel *)commands)->queue, CL_FALSE, upload ? (void *)address : host,
              upload ? host : (void *)address, size, 0, NULL, NULL);
}

static bool fill(Commands *commands, uint64_t address, uint8_t byte, size_t size, Status *status) {
    return CL(status, clEnqueueSVMMemFill, ((Channel *)commands)->queue, (void *)address, &byte, 1, size, 0, NULL,
              NULL);
}

static bool finish(Commands *commands, Status *status) {
    return CL(status, clFinish, ((Channel *)commands)->queue);
}

static bool enlarge_buffer(const OpenclDevice *device, Channel *channel, size_t size, Status *status) {
    if (channel->commands.buffer)
        opencl.clEnqueueUnmapMemObject(channel->queue, channel->pinned, channel->commands.buffer, 0, NULL, NULL);
    if (channel->pinned)
        opencl.clReleaseMemObject(channel->pinned);
    channel->commands.buffer = NULL;
    channel->size = align_up(size, BUFFER_STEP);
    return CL_MAKE(status, channel->pinned, clCreateBuffer, device->context, CL_MEM_ALLOC_HOST_PTR, channel->size,
                   NULL) &&
           CL_MAKE(status, channel->commands.buffer, clEnqueueMapBuffer, channel->queue, channel->pinned, CL_TRUE,
                   CL_MAP_READ | CL_MAP_WRITE, 0, channel->size, 0, NULL, NULL);
}

Channel *opencl_acquire_channel(OpenclDevice *device, size_t buffer_size, Status *status) {
    pthread_mutex_lock(&device->lock);
    Channel *channel = device->idle_channels;
    device->idle_channels = channel ? channel->next : NULL;
    pthread_mutex_unlock(&device->lock);
    if (!channel && (channel = malloc(sizeof *channel)))
        *channel = (Channel){.commands = {copy, fill, finish}, .device = device};
    if (!channel) {
        status_fail(status, STATUS_NO_MEMORY, "out of native memory");
        return NULL;
    }
    /* One that is left half made is finished by its next user. */
    if ((channel->queue || CL_MAKE(status, channel->queue, clCreateCommandQueueWithProperties, device->context,
                                   device->unit->id, NULL)) &&
        (buffer_size <= (channel->commands.buffer ? channel->size : 0) ||
         enlarge_buffer(device, channel, buffer_size, status)))
        return channel;
    opencl_release_channel(channel, false);
    return NULL;
}

void opencl_release_channel(Channel *channel, bool failed) {
    OpenclDevice *device = channel->device;
    if (failed)
        opencl.clFinish(channel->queue);
    pthread_mutex_lock(&device->lock);
    channel->next = device->idle_channels;
    device->idle_channels = channel;
    pthread_mutex_unlock(&device->lock);
}

bool opencl_copy(Device *device, uint64_t to, uint64_t from, size_t size, Status *status) {
    Channel *channel = opencl_acquire_channel((OpenclDevice *)device, 0, status);
    if (!channel)
        return false;
    bool copied = copy(&channel->commands, to, (void *)from, size, true, status) && finish(&channel->commands, status);
    opencl_release_channel(channel, !copied);
    return copied;
}

static bool map(const Channel *channel, uint64_t address, size_t size, bool writes, Status *status) {
    return CL(status, clEnqueueSVMMap, channel->queue, CL_TRUE, writes ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ,
              (void *)address, size, 0, NULL, NULL);
}

static bool unmap(const Channel *channel, uint64_t address, Status *status) {
    return CL(status, clEnqueueSVMUnmap, channel->queue, (void *)address, 0, NULL, NULL);
}

static bool move_mapped(Channel *channel, Heap *heap, uint64_t base, const Span *span, bool upload, Status *status) {
    uint64_t data = base + (uint64_t)span->start, marks = base + (uint64_t)span->marks;
    bool has_marks = !upload && span->marks;
    if (!map(channel, data, span_size(span), upload, status))
        return false;
    bool moved = (!has_marks || map(channel, marks, span_mark_count(span), false, status)) &&
                 host_move(NULL, heap, base, span, 1, upload, status) && (!has_marks || unmap(channel, marks, status));
    return unmap(channel, data, status) && moved;
}

bool opencl_move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                 Status *status) {
    OpenclDevice *it = (OpenclDevice *)device;
    if (is_fine_grained(it->unit))
        return host_move(device, heap, base, spans, count, upload, status);
    Channel *channel = opencl_acquire_channel(it, it->unit->shares_memory ? 0 : staged_size(spans, count), status);
    if (!channel)
        return false;
    bool moved = true;
    if (it->unit->shares_memory) {
        for (uint32_t i = 0; moved && i < count; i++)
            moved = move_mapped(channel, heap, base, &spans[i], upload, status);
        moved = moved && finish(&channel->commands, status);
    } else {
        moved = commands_move(&channel->commands, heap, base, spans, count, upload, status);
    }
    opencl_release_channel(channel, !moved);
    return moved;
}
