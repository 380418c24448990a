/* The `opencl` device: which of OpenCL's it stands for, and what that one can compile. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "device/opencl/runtime.h"
#include "device/text_code.h"
#include "target/opencl/emit.h"

static const char exact_option[] = "-cl-fp32-correctly-rounded-divide-sqrt";

static Status open_status;

/* GPUs come first: those that `cuda` cannot serve, and among them those with memory of their own. */
static int rank(const OpenclUnit *unit) {
    if (unit->defect || !(unit->type & CL_DEVICE_TYPE_GPU))
        return !unit->defect;
    return unit->vendor == VENDOR_NVIDIA ? 2 : unit->shares_memory ? 3 : 4;
}

/* A choice is a position in the list, or part of a name. */
static bool is_chosen(const char *choice, const OpenclUnit *unit, uint32_t position) {
    char *end;
    unsigned long number = strtoul(choice, &end, 10);
    return end != choice && !*end ? number == position : strcasestr(unit->name, choice) != NULL;
}

static const OpenclUnit *choose_unit(const Device *device, Status *status) {
    uint32_t count;
    const OpenclUnit *units = opencl_units(&count, status), *best = NULL;
    if (!units)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        if ((!device->choice || is_chosen(device->choice, &units[i], i)) && (!best || rank(&units[i]) > rank(best)))
            best = &units[i];
    if (!best)
        status_fail(status, STATUS_UNSUPPORTED, "no OpenCL device matches '%s': `bromo devices` lists them",
                    device->choice);
    else if (best->defect)
        status_fail(status, STATUS_UNSUPPORTED, "%s %s: install a driver for OpenCL 2.0 or later", best->name,
                    best->defect);
    return best && !best->defect ? best : NULL;
}

static void open_once(void) {
    const OpenclUnit *unit = choose_unit(opencl_device(), &open_status);
    if (unit && (unit->type & CL_DEVICE_TYPE_CPU))
        opencl_device()->machine = (Machine){0}; /* it has few threads, and keeps private memory on their stacks */
    if (unit)
        opencl_attach((OpenclDevice *)opencl_device(), unit, &open_status);
}

static bool open_opencl(Device *device, Status *status) {
    (void)device;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    return open_status.code == STATUS_OK || status_fail(status, STATUS_UNSUPPORTED, "%s", open_status.message);
}

/* Drivers cost a process time and memory, so `auto` loads none on a machine that shows no GPU for them. */
static bool may_have_other_gpu(void) {
    glob_t vendors;
    /* WSL has a device of its own, and a container may name its drivers. */
    bool found = access("/dev/dxg", F_OK) == 0 || getenv("OCL_ICD_VENDORS") || getenv("OCL_ICD_FILENAMES");
    if (glob("/sys/class/drm/renderD*/device/vendor", 0, NULL, &vendors) != 0)
        return found;
    for (size_t i = 0; i < vendors.gl_pathc; i++) {
        char text[16] = "";
        FILE *file = fopen(vendors.gl_pathv[i], "re");
        found |= file && fgets(text, sizeof text, file) && strtol(text, NULL, 16) != VENDOR_NVIDIA;
        if (file)
            fclose(file);
    }
    globfree(&vendors);
    return found;
}

static bool suits_auto(Device *device, Status *status) {
    if (!may_have_other_gpu())
        return status_fail(status, STATUS_UNSUPPORTED, "there is no GPU for it");
    const OpenclUnit *unit = choose_unit(device, status);
    if (!unit)
        return false;
    return ((unit->type & CL_DEVICE_TYPE_GPU) && unit->vendor != VENDOR_NVIDIA) ||
           status_fail(status, STATUS_UNSUPPORTED, "%s is better served by %s", unit->name,
                       unit->type & CL_DEVICE_TYPE_GPU ? "cuda" : "cpu");
}

static const char *feature_name(unsigned features) {
    static const char *const names[OPENCL_FEATURE_COUNT] = {"double precision", "denormal floats",
                                                            "exact float division and square root", "64-bit atomics",
                                                            "device-wide memory fences"};
    return names[__builtin_ctz(features)];
}

static void list_choices(Device *device, Text *lines) {
    Status ignored;
    uint32_t count;
    const OpenclUnit *units = opencl_units(&count, &ignored);
    for (uint32_t i = 0; i < count; i++) {
        const OpenclUnit *unit = &units[i];
        text_printf(lines, "%s:%u  %s (%s", device->name, i, unit->name,
                    unit->type & CL_DEVICE_TYPE_GPU   ? "GPU"
                    : unit->type & CL_DEVICE_TYPE_CPU ? "CPU"
                                                      : "accelerator");
        text_printf(lines, "%s", unit == ((OpenclDevice *)device)->unit ? ", the default" : "");
        if (unit->defect)
            text_printf(lines, ", unusable: it %s", unit->defect);
        for (unsigned lacks = ~unit->features & ((1U << OPENCL_FEATURE_COUNT) - 1); lacks && !unit->defect;
             lacks &= lacks - 1)
            text_printf(lines, ", no %s", feature_name(lacks));
        text_printf(lines, ")\n");
    }
}

static Listing translate(Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper) {
    (void)arena, (void)helper_path;
    return translate_to_text(graph, opencl_emit, "cl", dumper);
}

/* A CPU's driver puts the private memory of a whole group on one thread's stack, and does not check that it fits. Gives
 * the most items that do. Its threads have the default size, of which half is left for the driver and for error. */
static size_t most_items_on_a_stack(const Graph *graph) {
    pthread_attr_t defaults;
    size_t stack = 2 << 20;
    if (pthread_getattr_default_np(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &stack);
        pthread_attr_destroy(&defaults);
    }
    return stack / 2 / (opencl_private_bytes(graph) + 1);
}

static Code *load(Device *device, Arena *arena, const Graph *graph, Listing source) {
    const OpenclUnit *unit = ((OpenclDevice *)device)->unit;
    unsigned needed = opencl_features_needed(graph);
    if (needed & ~unit->features)
        bail(arena, STATUS_UNSUPPORTED, "it needs %s, which %s lacks", feature_name(needed & ~unit->features),
             unit->name);
    size_t most_items = unit->type & CL_DEVICE_TYPE_CPU ? most_items_on_a_stack(graph) : SIZE_MAX;
    if (most_items < MAX(MAX(graph->schedule.group_size, graph->schedule.tiling.threads), 1))
        bail(arena, STATUS_UNSUPPORTED, "the variables and recursion of a group are too large for the stack of %s",
             unit->name);
    bool needs_version = (needed & OPENCL_DEVICE_FENCE) && unit->vendor != VENDOR_NVIDIA;
    const char *options = arena_format(arena, "-w %s %s", needed & OPENCL_EXACT_DIVISION ? exact_option : "",
                                       needs_version ? arena_format(arena, "-cl-std=CL%d.0", unit->version) : "");
    Code *code = opencl_build((OpenclDevice *)device, arena, source, false, options, "run", STATUS_BUG);
    while (code->largest_group > most_items)
        code->largest_group /= 2;
    if (code->largest_group < graph->schedule.team_size) {
        opencl_unload(device, code);
        bail(arena, STATUS_UNSUPPORTED, "%s cannot run enough of its threads together", unit->name);
    }
    code->takes_table = graph->args.count > OPENCL_MOST_ARGUMENTS;
    return code;
}

static Code *load_foreign(Device *device, Arena *arena, Listing source, const char *name) {
    OpenclDevice *it = (OpenclDevice *)device;
    const char *options = arena_format(arena, "-w -cl-kernel-arg-info %s",
                                       it->unit->features & OPENCL_EXACT_DIVISION ? exact_option : "");
    return opencl_build(it, arena, source, false, options, name, STATUS_UNSUPPORTED);
}

static const Backend backend = {
    .target = "opencl",
    .may_exist = may_have_other_gpu,
    .suits_auto = suits_auto,
    .list_choices = list_choices,
    .open = open_opencl,
    .translate = translate,
    .load = load,
    .load_foreign = load_foreign,
    OPENCL_RUNTIME,
};

Device *opencl_device(void) {
    static OpenclDevice device = {
        .device = {.backend = &backend,
                   .name = "opencl",
                   .machine = {.has_teams = true, .has_local_memory = true},
                   .pool = POOL_INITIALIZER},
        .warp = OPENCL_WARP,
    };
    return &device.device;
}
