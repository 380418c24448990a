/* Fresh memory is slow to get on any device, so the last few blocks are kept. */
#include "base/clock.h"
#include "device/device.h"

/* Beyond the block that was released last, the pool keeps no more than this. */
static const size_t spare_bytes = (size_t)1 << 30;
/* A small request may not take a block that is this many times larger, which would then never fall idle. */
enum { MOST_WASTE = 4, SMALLEST_BLOCK = 1 << 16, SMALL_BLOCK = 4 << 20 };
/* Of the budget, what a request that could make do with less may take. */
enum { FLEXIBLE_SHARE = 2 };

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

bool device_allocate(Device *device, DeviceMemory *memory, bool overdraws, Status *status) {
    if (device->shares_memory && overdraws)
        budget_charge(memory->size);
    else if (device->shares_memory && !budget_reserve(memory->size))
        return status_fail(status, STATUS_NO_MEMORY, "it needs more memory than the %zu MB that bromo.memory allows",
                           budget_limit() >> 20);
    bool allocated = device->backend->allocate(device, memory, status);
    if (device->shares_memory && !allocated)
        budget_return(memory->size);
    return allocated;
}

void device_free(Device *device, DeviceMemory memory) {
    if (!memory.size)
        return;
    device->backend->free(device, memory);
    if (device->shares_memory)
        budget_return(memory.size);
}

static bool try_acquire(Device *device, size_t size, DeviceMemory *memory, bool overdraws, Status *status) {
    if (!device_is_usable(device, status))
        return false;
    size = align_up(MAX(size, 1), SMALLEST_BLOCK);
    *memory = take(&device->pool, size, MAX(size * MOST_WASTE, SMALL_BLOCK));
    if (memory->size)
        return true;
    memory->size = size + size / 8; /* sizes often creep */
    while (!device_allocate(device, memory, overdraws, status)) {
        DeviceMemory spare = take(&device->pool, 1, SIZE_MAX);
        if (!spare.size && memory->size == size)
            return false;
        device_free(device, spare);
        memory->size = size;
    }
    return true;
}

DeviceMemory device_acquire(Device *device, Arena *arena, size_t size) {
    return device_acquire_up_to(device, arena, size, 0, &(uint32_t){1});
}

DeviceMemory device_acquire_up_to(Device *device, Arena *arena, size_t fixed, size_t each, uint32_t *count) {
    if (each && device->shares_memory)
        *count = (uint32_t)MIN(*count, MAX(budget_limit() / FLEXIBLE_SHARE / each, 1));
    DeviceMemory memory;
    Status status;
    while (!try_acquire(device, fixed + each * *count, &memory, *count == 1 && arena->overdraws, &status)) {
        if (*count == 1 || !each || status.code != STATUS_NO_MEMORY)
            bail_with(arena, &status);
        *count /= 2;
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
        device_free(device, old[i].memory);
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
