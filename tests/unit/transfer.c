/* Transfers to and from the cpu device, with a heap whose arrays are plain memory. */
#include "memory/transfer.h"
#include "device/device.h"
#include "unit.h"

typedef struct {
    Heap heap;
    uint8_t *arrays[3];
    size_t bytes_read;
    uint32_t threads;
} FakeHeap;

static void exchange(FakeHeap *fake, const Slice *slices, uint32_t count, const Window *window, bool out) {
    for (const Slice *slice = slices; slice < slices + count; slice++) {
        int64_t end = MIN(window->end, slice->offset + ((int64_t)slice->count << slice->shift));
        for (int64_t at = MAX(window->start, slice->offset); at < end; at++) {
            uint8_t *java = fake->arrays[slice->array] + ((int64_t)slice->start << slice->shift) + at - slice->offset;
            uint8_t *image = (uint8_t *)window->data + at - window->start;
            fake->bytes_read += out;
            if (out)
                *image = *java;
            else if (!window->marks || window->marks[(at - window->start) >> slice->shift])
                *java = *image;
        }
    }
}

static void copy_out(Heap *heap, const Slice *slices, uint32_t count, const Window *window) {
    exchange((FakeHeap *)heap, slices, count, window, true);
}

static void copy_in(Heap *heap, const Slice *slices, uint32_t count, const Window *window) {
    exchange((FakeHeap *)heap, slices, count, window, false);
}

static void parallel(Heap *heap, uint32_t threads, void (*work)(void *context), void *context) {
    ((FakeHeap *)heap)->threads = threads;
    for (uint32_t i = 0; i < threads; i++)
        work(context);
}

/* The cpu device's move(), which must get these tests' spans in smaller batches. */
static bool checked_move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                         Status *status) {
    size_t size = 0;
    for (const Span *span = spans; span < spans + count; span++)
        size += span_staged_size(span);
    assert_true(size <= 4 << 20);
    return host_move(device, heap, base, spans, count, upload, status);
}

static uint8_t *random_bytes(Arena *arena, size_t size) {
    uint8_t *bytes = arena_alloc(arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)unit_random();
    return bytes;
}

/* Three int arrays side by side, so that slices end both inside an array and near the joins. */
enum { FIRST = 700001, SECOND = 3, THIRD = 500000, SKIPPED = 5, INTS = FIRST + SECOND + THIRD, SIZE = 4 * INTS };
static const Slice slices[] = {
    {0, 0, SKIPPED, FIRST, 2},
    {INT64_C(4) * FIRST, 1, SKIPPED, SECOND, 2},
    {INT64_C(4) * (FIRST + SECOND), 2, SKIPPED, THIRD, 2},
};

static FakeHeap new_heap(Arena *arena) {
    FakeHeap fake = {{.parallel = parallel, .copy_out = copy_out, .copy_in = copy_in}};
    for (size_t i = 0; i < COUNT_OF(slices); i++)
        fake.arrays[i] = random_bytes(arena, 4 * (size_t)(SKIPPED + slices[i].count));
    return fake;
}

static void assert_arrays_equal(const FakeHeap *fake, const uint8_t *image) {
    for (size_t i = 0; i < COUNT_OF(slices); i++)
        assert_int_equal(
            memcmp(fake->arrays[i] + (size_t)4 * SKIPPED, image + slices[i].offset, 4 * (size_t)slices[i].count), 0);
}

static int64_t transfer(Arena *arena, FakeHeap *fake, const uint8_t *image, Span span, bool upload, uint32_t threads) {
    Device device = {&(Backend){.move = checked_move}};
    return device_transfer(&device, arena, &fake->heap, (uintptr_t)image, &(SpanVec){&span, 1, 1}, upload, threads);
}

TEST(upload_reads_each_byte_once_however_it_is_sliced) {
    for (uint32_t threads = 1; threads <= 4; threads += 3) {
        FakeHeap fake = new_heap(arena);
        uint8_t *image = arena_alloc(arena, SIZE);
        assert_int_equal(transfer(arena, &fake, image, (Span){0, SIZE, NULL, slices, 3}, true, threads), SIZE);
        assert_arrays_equal(&fake, image);
        assert_int_equal(fake.bytes_read, SIZE);
        assert_int_equal(fake.threads, threads);
    }
}

TEST(download_writes_only_marked_elements) {
    for (uint32_t threads = 1; threads <= 4; threads += 3) {
        FakeHeap fake = new_heap(arena);
        uint8_t *image = random_bytes(arena, SIZE + INTS), *expected = arena_alloc(arena, SIZE);
        exchange(&fake, slices, 3, &(Window){0, SIZE, expected}, true);
        for (size_t i = 0; i < INTS; i++) {
            image[SIZE + i] &= 1;
            if (image[SIZE + i])
                memcpy(expected + 4 * i, image + 4 * i, 4);
        }
        Span span = {0, SIZE, NULL, slices, 3, .marks = SIZE};
        assert_int_equal(transfer(arena, &fake, image, span, false, threads), SIZE);
        assert_arrays_equal(&fake, expected);
    }
}

TEST(host_memory_and_zeroes_fill_only_their_spans) {
    FakeHeap fake = new_heap(arena);
    uint8_t *host = random_bytes(arena, SIZE), *back = arena_alloc(arena, SIZE);
    uint8_t *image = memset(arena_alloc(arena, SIZE + 4), 9, SIZE + 4);
    transfer(arena, &fake, image, (Span){1, SIZE + 1, host}, true, 2);
    assert_int_equal(transfer(arena, &fake, image, (Span){SIZE + 2, SIZE + 3}, true, 2), 0);
    transfer(arena, &fake, image, (Span){1, SIZE + 1, back}, false, 2);
    assert_true(image[0] == 9 && memcmp(image + 1, host, SIZE) == 0 && memcmp(back, host, SIZE) == 0);
    assert_memory_equal(image + SIZE + 1, ((uint8_t[]){9, 0, 9}), 3);
}

static bool failing_move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                         Status *status) {
    (void)device, (void)heap, (void)base, (void)spans, (void)count, (void)upload;
    return status_fail(status, STATUS_TRANSIENT, "the device is lost");
}

static void transfer_to_lost_device(void *arena) {
    FakeHeap fake = new_heap(arena);
    Span span = {0, SIZE, NULL, slices, 3};
    device_transfer(&(Device){&(Backend){.move = failing_move}}, arena, &fake.heap, 0, &(SpanVec){&span, 1, 1}, true,
                    2);
}

TEST(failed_move_bails_out_with_its_reason) {
    assert_false(arena_try(arena, transfer_to_lost_device, arena));
    assert_string_equal(arena->status.message, "the device is lost");
}

TEST(released_device_memory_is_reused_if_it_is_large_enough) {
    DeviceMemory first = device_acquire(cpu_device(), arena, 100000);
    device_release(cpu_device(), first);
    DeviceMemory larger = device_acquire(cpu_device(), arena, first.size + 1);
    assert_true(larger.size > first.size && larger.address != first.address);
    assert_int_equal(device_acquire(cpu_device(), arena, 1000).address, first.address);
}
