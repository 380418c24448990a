/* Fresh memory is slow to get on any device, so the last few blocks are kept. */
#include "device/device.h"

/* Beyond the block that was released last, the pool keeps no more than this. */
static const size_t spare_bytes = (size_t)1 << 30;
/* Indices into a lane's scratch memory, multiplied by the lanes of a vector, must fit in an int. */
static const size_t max_scratch_elements = (size_t)1 << 24;

static DeviceMemory take(Device *device, size_t least, size_t most) {
    DeviceMemory found = {0};
    pthread_mutex_lock(&device->pool_lock);
    DeviceMemory *best = NULL;
    for (DeviceMemory *block = device->pool; block < device->pool + POOLED_BLOCKS; block++)
        if (block->size >= least && block->size <= most && (!best || block->size < best->size))
            best = block;
    if (best) {
        found = *best;
        *best = (DeviceMemory){0};
    }
    pthread_mutex_unlock(&device->pool_lock);
    return found;
}

DeviceMemory device_acquire(Device *device, Arena *arena, size_t size) {
    size = align_up(MAX(size, 1), 1 << 16);
    DeviceMemory memory = take(device, size, SIZE_MAX);
    if (memory.size)
        return memory;
    Status status;
    memory.size = size + size / 8; /* sizes often creep */
    while (!device->allocate(device, &memory, &status)) {
        DeviceMemory spare = take(device, 1, SIZE_MAX);
        if (!spare.size && memory.size == size)
            bail_with(arena, &status);
        if (spare.size)
            device->free(device, spare);
        memory.size = size;
    }
    return memory;
}

void device_release(Device *device, DeviceMemory memory) {
    if (!memory.size)
        return;
    DeviceMemory old[POOLED_BLOCKS];
    pthread_mutex_lock(&device->pool_lock);
    memcpy(old, device->pool, sizeof old);
    memset(device->pool, 0, sizeof old);
    device->pool[0] = memory;
    for (size_t i = 0, kept = 1, total = 0; i < POOLED_BLOCKS && kept < POOLED_BLOCKS; i++) {
        if (old[i].size && total + old[i].size <= spare_bytes) {
            total += old[i].size;
            device->pool[kept++] = old[i];
            old[i].size = 0;
        }
    }
    pthread_mutex_unlock(&device->pool_lock);
    for (size_t i = 0; i < POOLED_BLOCKS; i++)
        if (old[i].size)
            device->free(device, old[i]);
}

size_t layout_scratch(const Launch *launch, int64_t *args, uint64_t base, size_t lanes) {
    const Graph *graph = launch->graph;
    size_t size = 0;
    vec_each (arg, &graph->args) {
        const Region *region = arg->kind == ARG_BASE ? &graph->regions.items[arg->subject] : NULL;
        if (!region || region->kind != REGION_SCRATCH)
            continue;
        size_t elements = region->fixed + (size_t)region->scaled * launch->scratch_limit;
        if (elements > max_scratch_elements)
            bail(launch->arena, STATUS_UNSUPPORTED, "an item makes arrays of more than %zu elements",
                 max_scratch_elements);
        if (base)
            args[arg->node->value] = (int64_t)(base + size * lanes);
        size += align_up(elements << cell_shift(region->cell), 8);
    }
    return size;
}
