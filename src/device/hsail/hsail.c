/* The `hsail` device: HSAIL that other people's tools assemble, finalise and run, one work-item at a time on the
 * calling thread. It proves the code; it is not for speed. */
#include <dlfcn.h>
#include <stdlib.h>

#include "device/host_grid.h"
#include "device/hsail/finalize.h"
#include "device/text_code.h"
#include "target/hsail/emit.h"

enum { LARGEST_GROUP = 1024, SEGMENT_ALIGNMENT = 256, KERNARG_ALIGNMENT = 16 };

static const GridLimits limits = {HSAIL_WARP, HSAIL_WARP, HSAIL_WARP, HSAIL_WARP};

static bool open_hsail(Device *device, Status *status) {
    (void)device;
    return hsail_find_tools(status);
}

static Listing translate(Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper) {
    (void)arena, (void)helper_path;
    return translate_to_text(graph, hsail_emit, "hsail", dumper);
}

static void unload(Device *device, Code *code) {
    (void)device;
    if (code->library)
        dlclose(code->library);
    free(code);
}

static Code *finalize(Device *device, Arena *arena, Listing listing, const char *name, StatusCode rejection) {
    Code *code = calloc(1, sizeof *code);
    if (!code)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    Status status;
    if (!hsail_finalize(code, listing, name, rejection, &status)) {
        unload(device, code);
        bail_with(arena, &status);
    }
    return code;
}

static Code *load(Device *device, Arena *arena, const Graph *graph, Listing listing) {
    (void)graph;
    return finalize(device, arena, listing, "run", STATUS_BUG);
}

static Code *load_foreign(Device *device, Arena *arena, Listing listing, const char *name) {
    return finalize(device, arena, listing, name + (*name == '&'), STATUS_UNSUPPORTED);
}

/* Adds a value to the kernarg segment, at its natural alignment. */
static size_t append_argument(uint8_t *segment, size_t offset, const void *value, size_t size) {
    offset = align_up(offset, size);
    memcpy(segment + offset, value, size);
    return offset + size;
}

static bool dispatch(const Code *code, void *arguments, const uint32_t *groups, const uint32_t *group_size,
                     Status *status) {
    /* The runtime keeps its fibres in globals. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    DispatchPacket packet = {.dimensions = 3,
                             .private_bytes = code->private_bytes,
                             .group_bytes = code->group_bytes,
                             .arguments = arguments};
    uint64_t lanes = 1;
    for (int i = 0; i < 3; i++) {
        uint64_t extent = (uint64_t)groups[i] * group_size[i];
        if ((lanes *= group_size[i]) > LARGEST_GROUP || extent > INT32_MAX)
            return status_fail(status, STATUS_UNSUPPORTED,
                               "hsail runs at most %d work-items in a group, and 2^31 - 1 along a dimension",
                               LARGEST_GROUP);
        packet.group_size[i] = (uint16_t)group_size[i];
        packet.grid_size[i] = (uint32_t)extent;
    }
    void *group_memory = aligned_alloc(SEGMENT_ALIGNMENT, align_up(code->group_bytes + 1UL, SEGMENT_ALIGNMENT));
    if (!group_memory)
        return status_fail(status, STATUS_NO_MEMORY, "out of native memory");
    pthread_mutex_lock(&lock);
    code->run(&(DispatchData){.packet = &packet, .arguments = arguments}, group_memory);
    pthread_mutex_unlock(&lock);
    free(group_memory);
    return true;
}

static bool run(const Code *code, const ForeignLaunch *launch, Status *status) {
    uint8_t *arguments = calloc(align_up(launch->count * sizeof(int64_t) + 1, KERNARG_ALIGNMENT), 1);
    if (!arguments)
        return status_fail(status, STATUS_NO_MEMORY, "out of native memory");
    size_t size = 0;
    for (uint32_t i = 0; i < launch->count; i++)
        size = append_argument(arguments, size, &launch->values[i], launch->sizes[i] ? launch->sizes[i] : 8);
    /* The finaliser tells no more of the parameters than their padded size. */
    size = align_up(size, KERNARG_ALIGNMENT);
    bool done = size == code->argument_bytes
                    ? dispatch(code, arguments, launch->groups, launch->group_size, status)
                    : status_fail(status, STATUS_UNSUPPORTED, "the kernel takes %u bytes of arguments, not %zu",
                                  code->argument_bytes, size);
    free(arguments);
    return done;
}

static void launch_foreign(Device *device, Arena *arena, const Code *code, const ForeignLaunch *launch) {
    (void)device;
    Status status;
    if (!run(code, launch, &status))
        bail_with(arena, &status);
}

static void launch_hsail(Device *device, const Code *code, Launch *launch) {
    launch_grid_on_host(device, code, launch, &limits, run);
}

static const Backend backend = {
    .target = "hsail",
    .open = open_hsail,
    .translate = translate,
    .load = load,
    .load_foreign = load_foreign,
    .launch_foreign = launch_foreign,
    .unload = unload,
    .launch = launch_hsail,
    .allocate = host_allocate,
    .free = host_free,
    .move = host_move,
    .copy = host_copy,
};

Device *hsail_device(void) {
    static Device device = {
        .backend = &backend,
        .name = "hsail",
        .machine = {.has_local_memory = true},
        .processors = 1,
        .shares_memory = true,
        .pool = POOL_INITIALIZER,
    };
    return &device;
}
