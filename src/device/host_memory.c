/* Memory for devices that run on the host's own processors. */
#include <sys/mman.h>

#include "device/device.h"

bool host_allocate(Device *device, DeviceMemory *memory, Status *status) {
    (void)device;
    void *pages = mmap(NULL, memory->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return status_fail(status, STATUS_NO_MEMORY, "cannot get %zu MB of native memory", memory->size >> 20);
    madvise(pages, memory->size, MADV_HUGEPAGE);
    memory->address = (uintptr_t)pages;
    return true;
}

void host_free(Device *device, DeviceMemory memory) {
    (void)device;
    munmap((void *)memory.address, memory.size);
}

bool host_move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
               Status *status) {
    (void)device;
    (void)status;
    uint8_t *memory = (uint8_t *)base;
    for (const Span *span = spans; span < spans + count; span++) {
        if (span_is_zeroes(span))
            memset(memory + span->start, 0, span_size(span));
        else
            span_exchange(heap, span, memory + span->start, memory + span->marks, upload);
    }
    return true;
}

bool host_copy(Device *device, uint64_t to, uint64_t from, size_t size, Status *status) {
    (void)device, (void)status;
    memcpy((void *)to, (const void *)from, size);
    return true;
}
