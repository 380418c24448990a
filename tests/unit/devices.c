/* The memory that devices hold beside their arrays: staging buffers, scratch memory and the CUDA context. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "device/channels.h"
#include "unit.h"

enum { MEGABYTE = 1 << 20 };

static int live_channels;
static size_t largest_copy;

static bool copy(Commands *commands, uint64_t address, void *host, size_t size, bool upload, Status *status) {
    (void)commands, (void)status;
    largest_copy = MAX(largest_copy, size);
    memcpy(upload ? (void *)address : host, upload ? host : (void *)address, size);
    return true;
}

static bool finish(Commands *commands, Status *status) {
    (void)commands, (void)status;
    return true;
}

static Commands *make(Channels *channels, Status *status) {
    (void)channels, (void)status;
    live_channels++;
    return (Commands *)exact_copy(&(Commands){copy, NULL, finish}, sizeof(Commands));
}

static bool add_buffer(Commands *channel, size_t size, Status *status) {
    (void)status;
    return (channel->buffer = malloc(size)) != NULL;
}

static void free_buffer(Commands *channel) {
    free(channel->buffer);
}

static void destroy(Commands *channel) {
    live_channels--;
    free(channel);
}

static Channels channels = CHANNELS_INITIALIZER(make, add_buffer, free_buffer, destroy);

TEST(staging_counts_against_the_budget_until_it_is_idle) {
    budget_set((size_t)256 * MEGABYTE);
    size_t room = budget_room();
    Commands *channel = channels_acquire(&channels, (size_t)4 * MEGABYTE, &(Status){0});
    assert_int_equal(channel->buffer_size, 4 * MEGABYTE);
    channels_release(&channels, channel);
    assert_int_equal(budget_room(), room - (size_t)4 * MEGABYTE);
    assert_true(channels_trim(&channels.spares, channel->released));
    assert_false(channels_trim(&channels.spares, clock_ns() + 1));
    assert_int_equal(budget_room(), room);
    assert_int_equal(live_channels, 0);
}

TEST(idle_staging_gives_way_to_a_request) {
    budget_set((size_t)256 * MEGABYTE);
    size_t room = budget_room();
    channels_release(&channels, channels_acquire(&channels, (size_t)4 * MEGABYTE, &(Status){0}));
    assert_true(budget_reserve(room));
    budget_return(room);
    assert_int_equal(live_channels, 0);
}

TEST(data_still_moves_when_the_budget_is_full) {
    enum { SIZE = 3 * MEGABYTE + 5 };
    uint8_t *host = arena_alloc(arena, SIZE), *image = arena_alloc(arena, SIZE), *back = arena_alloc(arena, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        host[i] = (uint8_t)unit_random();
    budget_set(1);
    Status status;
    Commands *channel = channels_acquire(&channels, SIZE, &status);
    assert_int_equal(channel->buffer_size, SMALLEST_STAGING);
    assert_true(commands_move(channel, NULL, (uintptr_t)image, &(Span){0, SIZE, host}, 1, true, &status));
    assert_true(commands_move(channel, NULL, (uintptr_t)image, &(Span){0, SIZE, back}, 1, false, &status));
    assert_int_equal(memcmp(back, host, SIZE), 0);
    assert_true(largest_copy <= SMALLEST_STAGING);
    channels_release(&channels, channel);
    channels_trim(&channels.spares, clock_ns() + 1);
    budget_set(SIZE_MAX);
}

TEST(scratch_memory_goes_to_as_many_lanes_as_fit) {
    budget_set((size_t)64 * MEGABYTE);
    size_t taken = budget_room() - (size_t)10 * MEGABYTE;
    uint32_t lanes = 100;
    assert_true(budget_reserve(taken));
    DeviceMemory memory = device_acquire_up_to(cpu_device(), arena, 0, MEGABYTE, &lanes);
    assert_in_range(lanes, 5, 10);
    assert_true(memory.size >= (size_t)lanes * MEGABYTE);
    device_release(cpu_device(), memory);
    budget_return(taken);
    budget_set(SIZE_MAX);
}

static void await_log(const char *path, const char *expected) {
    char text[100] = "";
    for (int tries = 0; tries < 300 && !same_text(text, expected); tries++) {
        usleep(100000);
        FILE *log = fopen(path, "re");
        if (!log)
            break;
        text[fread(text, 1, sizeof text - 1, log)] = '\0';
        fclose(log);
    }
    assert_string_equal(text, expected);
}

typedef struct {
    Arena *arena;
    Code *code;
} Kernel;

static void launch_once(void *context) {
    const Kernel *kernel = context;
    cuda_device()->backend->launch_foreign(cuda_device(), kernel->arena, kernel->code,
                                           &(ForeignLaunch){{1, 1, 1}, {1, 1, 1}});
}

/* The stand-in for the driver checks that nothing outlives its context, and loses every kernel. */
TEST(cuda_context_goes_when_idle_or_lost_and_kernels_outlive_it) {
    char log[] = "/tmp/bromo-context-XXXXXX";
    close(mkstemp(log));
    setenv("CONTEXT_LOG", log, true);
    setenv("FAILING_CALL", "0", true);
    assert_non_null(dlopen("build/tests/full-gpu/libcuda.so.1", RTLD_NOW));
    Device *device = cuda_device();
    Status status;
    assert_true(device->backend->open(device, &status));
    Kernel kernel = {arena, device->backend->load_foreign(device, arena, (Listing){"text", 4}, "run")};
    device_release(device, device_acquire(device, arena, 1));
    assert_true(device->backend->copy(device, 0, 0, 1, &status));
    await_log(log, "taken\nreleased\n");
    assert_false(arena_try(arena, launch_once, &kernel));
    assert_false(device_is_usable(device, &status));
    assert_contains(status.message, "the device was lost: cuStreamSynchronize failed");
    await_log(log, "taken\nreleased\ntaken\nreleased\n");
    device->backend->unload(device, kernel.code);
    unlink(log);
}
