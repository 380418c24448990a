/* Fresh memory is slow to get on any device, so the last few blocks are kept. */
#include "base/clock.h"
#include "device/device.h"

/* Beyond the block that was released last, the pool keeps no more than this. */
static const size_t spare_bytes = (size_t)1 << 30;
/* A small request may not take a block that is this many times larger, which would then never fall idle. */
enum { MOST_WASTE = 4, SMALLEST_BLOCK = 1 << 16, SMALL_BLOCK = 4 << 20 };
/* Indices into a lane's scratch memory, multiplied by the lanes of a vector, must fit in an int. */
static const size_t max_scratch_elements = (size_t)1 << 24;

static DeviceMemory take(Pool *pool, size_t least, size_t most) {
    DeviceMemory found = {0}, *best = NULL;
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < POOLED_BLOCKS; i++) {
        DeviceMemory *block = &pool->blocks[i].memory;
        if (block->size >= least && block->size <= most && (!best || block->size < best->size))
            best = block;
    }
    if (best) {
        found = *best;
        *best = (DeviceMemory){0};
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

static bool allocate(Device *device, DeviceMemory *memory, Status *status) {
    if (device->shares_memory && !budget_reserve(memory->size))
        return status_fail(status, STATUS_NO_MEMORY, "it needs more memory than the %zu MB that bromo.memory allows",
                           budget_limit() >> 20);
    bool allocated = device->backend->allocate(device, memory, status);
    if (device->shares_memory && !allocated)
        budget_return(memory->size);
    return allocated;
}

static void free_block(Device *device, DeviceMemory memory) {
    if (!memory.size)
        return;
    device->backend->free(device, memory);
    if (device->shares_memory)
        budget_return(memory.size);
}

DeviceMemory device_acquire(Device *device, Arena *arena, size_t size) {
    size = align_up(MAX(size, 1), SMALLEST_BLOCK);
    DeviceMemory memory = take(&device->pool, size, MAX(size * MOST_WASTE, SMALL_BLOCK));
    if (memory.size)
        return memory;
    Status status;
    memory.size = size + size / 8; /* sizes often creep */
    while (!allocate(device, &memory, &status)) {
        DeviceMemory spare = take(&device->pool, 1, SIZE_MAX);
        if (!spare.size && memory.size == size)
            bail_with(arena, &status);
        free_block(device, spare);
        memory.size = size;
    }
    return memory;
}

/* Puts `memory` first, unless it is empty, and drops what was released before `time` or does not fit. Returns whether
 * any block is left. */
static bool renew(Device *device, DeviceMemory memory, int64_t time) {
    Pool *pool = &device->pool;
    __typeof__(pool->blocks) old;
    size_t kept = memory.size != 0, total = 0;
    int64_t now = clock_ns();
    pthread_mutex_lock(&pool->lock);
    memcpy(old, pool->blocks, sizeof old);
    memset(pool->blocks, 0, sizeof old);
    pool->blocks[0].memory = memory;
    pool->blocks[0].released = now;
    for (size_t i = 0; i < POOLED_BLOCKS && kept < POOLED_BLOCKS; i++) {
        size_t size = old[i].memory.size;
        if (size && old[i].released >= time && (!kept || total + size <= spare_bytes)) {
            total += kept ? size : 0;
            pool->blocks[kept++] = old[i];
            old[i].memory.size = 0;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < POOLED_BLOCKS; i++)
        free_block(device, old[i].memory);
    return kept > 0;
}

bool pool_trim(Spares *spares, int64_t time) {
    Device *device = (Device *)((char *)spares - offsetof(Device, pool.spares));
    bool frees_nothing_wanted = time == INT64_MAX && !device->shares_memory;
    return frees_nothing_wanted || renew(device, (DeviceMemory){0}, time);
}

void device_release(Device *device, DeviceMemory memory) {
    if (memory.size && renew(device, memory, INT64_MIN))
        budget_watch(&device->pool.spares);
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
