#include "runtime/foreign.h"

#include "memory/buffer.h"
#include "memory/transfer.h"

typedef struct {
    Arena arena;
    Device *device;
    const Code *code;
    Heap *heap;
    ForeignLaunch *launch;
    DeviceMemory memory;
} Foreign;

/* Gives a buffer for each object, which has no slices unless the launch wants the object's address. */
static Buffer *lay_out(Foreign *f, const Ref *arrays, const ObjectHeader *headers, int64_t *size) {
    Buffer *buffers = arena_array(&f->arena, Buffer, f->heap->count);
    for (uint32_t i = 0; i < f->launch->count; i++) {
        Buffer *buffer = &buffers[arrays[i]];
        if (f->launch->sizes[i] || !arrays[i] || buffer->slices.count)
            continue;
        int32_t length = headers[arrays[i]].length, shift = (int32_t)f->launch->values[i];
        *buffer =
            (Buffer){BUFFER_TRANSIENT, .shift = (unsigned)shift, .start = *size, .size = (int64_t)length << shift};
        vec_push(&f->arena, &buffer->slices, (Slice){*size, arrays[i], 0, length, shift});
        buffer_note_write(buffer, (Range){buffer->start, buffer_end(buffer)}, true);
        *size = (int64_t)align_up((uint64_t)buffer_end(buffer) + 1, TRANSFER_ALIGNMENT);
    }
    return buffers;
}

static void run(void *context) {
    Foreign *f = context;
    ForeignLaunch *launch = f->launch;
    ObjectHeader *headers = arena_array(&f->arena, ObjectHeader, launch->count + 2);
    Ref list = NULL_REF, *arrays = arena_array(&f->arena, Ref, launch->count);
    f->heap->job(f->heap, &list, headers);
    f->heap->elements(f->heap, &list, 1, true, arrays, headers);
    heap_check(f->heap, &f->arena);
    int64_t size = TRANSFER_ALIGNMENT;
    const Buffer *buffers = lay_out(f, arrays, headers, &size);
    SpanVec up = {0}, down = {0};
    for (uint32_t i = 0; i < f->heap->count; i++) {
        buffer_add_uploads(&buffers[i], true, false, &f->arena, &up);
        buffer_add_downloads(&buffers[i], &f->arena, &down);
    }
    f->memory = device_acquire(f->device, &f->arena, (size_t)size);
    for (uint32_t i = 0; i < launch->count; i++)
        if (!launch->sizes[i])
            launch->values[i] = arrays[i] ? (int64_t)f->memory.address + buffers[arrays[i]].start : 0;
    device_transfer(f->device, &f->arena, f->heap, f->memory.address, &up, true, UINT32_MAX);
    heap_check(f->heap, &f->arena);
    f->device->backend->launch_foreign(f->device, &f->arena, f->code, launch);
    device_transfer(f->device, &f->arena, f->heap, f->memory.address, &down, false, UINT32_MAX);
    heap_check(f->heap, &f->arena);
}

bool foreign_launch(Device *device, const Code *code, Heap *heap, ForeignLaunch *launch, Status *status) {
    Foreign f = {.device = device, .code = code, .heap = heap, .launch = launch};
    bool ran = arena_try(&f.arena, run, &f);
    *status = f.arena.status;
    device_release(device, f.memory);
    arena_release(&f.arena);
    return ran;
}
