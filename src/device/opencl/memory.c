/* A device with memory of its own gets copies through pinned buffers. One that shares the host's is written directly.
 */
#include <stdlib.h>

#include "device/opencl/channel.h"

static bool is_fine_grained(const OpenclUnit *unit) {
    return unit->shares_memory && (unit->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
}

bool opencl_allocate(Device *device, DeviceMemory *memory, Status *status) {
    OpenclDevice *it = (OpenclDevice *)device;
    if (!device_is_usable(device, status))
        return false;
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

bool opencl_copy(Device *device, uint64_t to, uint64_t from, size_t size, Status *status) {
    Channel *channel = opencl_acquire_channel((OpenclDevice *)device, 0, status);
    if (!channel)
        return false;
    bool copied = channel->commands.copy(&channel->commands, to, (void *)from, size, true, status) &&
                  channel_wait(channel, status);
    opencl_release_channel(channel);
    return copied;
}

static bool map(Channel *channel, uint64_t address, size_t size, bool writes, Status *status) {
    return ENQUEUE(channel, status, clEnqueueSVMMap, CL_FALSE, writes ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ,
                   (void *)address, size);
}

static bool unmap(Channel *channel, uint64_t address, Status *status) {
    return ENQUEUE(channel, status, clEnqueueSVMUnmap, (void *)address);
}

static bool move_mapped(Channel *channel, Heap *heap, uint64_t base, const Span *span, bool upload, Status *status) {
    uint64_t data = base + (uint64_t)span->start, marks = base + (uint64_t)span->marks;
    bool has_marks = !upload && span->marks;
    if (!map(channel, data, span_size(span), upload, status))
        return false;
    bool maps_marks = has_marks && map(channel, marks, span_mark_count(span), false, status);
    bool moved = maps_marks == has_marks && channel_wait(channel, status) &&
                 host_move(NULL, heap, base, span, 1, upload, status);
    moved &= !maps_marks || unmap(channel, marks, status);
    return unmap(channel, data, status) && moved;
}

bool opencl_move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                 Status *status) {
    OpenclDevice *it = (OpenclDevice *)device;
    if (is_fine_grained(it->unit))
        return device_is_usable(device, status) && host_move(device, heap, base, spans, count, upload, status);
    Channel *channel = opencl_acquire_channel(it, it->unit->shares_memory ? 0 : staged_size(spans, count), status);
    if (!channel)
        return false;
    bool moved = true;
    if (it->unit->shares_memory) {
        for (uint32_t i = 0; moved && i < count; i++)
            moved = move_mapped(channel, heap, base, &spans[i], upload, status);
        moved = moved && channel_wait(channel, status);
    } else {
        moved = commands_move(&channel->commands, heap, base, spans, count, upload, status);
    }
    opencl_release_channel(channel);
    return moved;
}
