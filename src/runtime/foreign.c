#include "runtime/foreign.h"

#include "memory/transfer.h"

typedef struct {
    Arena arena;
    Device *device;
    const Code *code;
    Heap *heap;
    ForeignLaunch *launch;
    DeviceMemory memory;
} Foreign;

static void run(void *context) {
    Foreign *f = context;
    ForeignLaunch *launch = f->launch;
    ObjectHeader *headers = arena_array(&f->arena, ObjectHeader, launch->count + 2);
    int64_t *offsets = arena_array(&f->arena, int64_t, launch->count + 2), size = TRANSFER_ALIGNMENT;
    Ref list = NULL_REF, *arrays = arena_array(&f->arena, Ref, launch->count);
    f->heap->job(f->heap, &list, headers);
    f->heap->elements(f->heap, &list, 1, true, arrays, headers);
    SpanVec spans = {0};
    for (uint32_t i = 0; i < launch->count; i++) {
        if (launch->sizes[i] || !arrays[i] || offsets[arrays[i]])
            continue;
        Slice slice = {offsets[arrays[i]] = size, arrays[i], 0, headers[arrays[i]].length, (int32_t)launch->values[i]};
        int64_t end = size + ((int64_t)slice.count << slice.shift);
        vec_push(&f->arena, &spans,
                 (Span){size, end, .slices = arena_copy(&f->arena, &slice, sizeof slice), .slice_count = 1});
        size = (int64_t)align_up((uint64_t)end + 1, TRANSFER_ALIGNMENT);
    }
    f->memory = device_acquire(f->device, &f->arena, (size_t)size);
    for (uint32_t i = 0; i < launch->count; i++)
        if (!launch->sizes[i])
            launch->values[i] = arrays[i] ? (int64_t)f->memory.address + offsets[arrays[i]] : 0;
    device_transfer(f->device, &f->arena, f->heap, f->memory.address, &spans, true, UINT32_MAX);
    if (!f->heap->failed)
        f->device->backend->launch_foreign(f->device, &f->arena, f->code, launch);
    device_transfer(f->device, &f->arena, f->heap, f->memory.address, &spans, false, UINT32_MAX);
    if (f->heap->failed)
        bail(&f->arena, STATUS_NO_MEMORY, "the Java heap has no room to copy arrays");
}

bool foreign_launch(Device *device, const Code *code, Heap *heap, ForeignLaunch *launch, Status *status) {
    Foreign f = {.device = device, .code = code, .heap = heap, .launch = launch};
    bool ran = arena_try(&f.arena, run, &f);
    *status = f.arena.status;
    device_release(device, f.memory);
    arena_release(&f.arena);
    return ran;
}
