/* The `gen` device: Bromo's own machine code, on an Intel GPU if there is one of that generation, or else simulated. */
#include "device/gen/gen.h"

#include <stdlib.h>
#include <unistd.h>

#include "device/opencl/runtime.h"
#include "target/gen/compile.h"

enum { CL_DEVICE_ID_INTEL_KEY = 0x4251 };

static Status open_status;

/* By the top byte of its PCI id: Skylake, Kaby, Coffee, Amber or Comet Lake. The Atom parts have stricter rules. */
static bool is_gen9(const OpenclUnit *unit) {
    static const uint8_t families[] = {0x19, 0x59, 0x3E, 0x87, 0x9B};
    cl_uint id = 0;
    return unit->vendor == VENDOR_INTEL && (unit->type & CL_DEVICE_TYPE_GPU) && !unit->defect &&
           opencl.clGetDeviceInfo(unit->id, CL_DEVICE_ID_INTEL_KEY, sizeof id, &id, NULL) == CL_SUCCESS &&
           memchr(families, (int)(id >> 8), sizeof families);
}

static const OpenclUnit *find_gpu(void) {
    Status ignored;
    uint32_t count;
    const OpenclUnit *units = opencl_units(&count, &ignored);
    for (uint32_t i = 0; i < count; i++)
        if (is_gen9(&units[i]))
            return &units[i];
    return NULL;
}

static Code *load_on_gpu(Device *device, Arena *arena, const Graph *graph, Listing zebin) {
    (void)graph;
    return opencl_build((OpenclDevice *)device, arena, zebin, true, "", "run", STATUS_BUG);
}

static Code *load_foreign_on_gpu(Device *device, Arena *arena, Listing zebin, const char *name) {
    GenKernel kernel = zebin_read(arena, &gen9, (Zebin){zebin.bytes, zebin.size}, name);
    Code *code = opencl_build((OpenclDevice *)device, arena, zebin, true, "", name, STATUS_UNSUPPORTED);
    if (!(code->parameter_sizes = calloc(ZEBIN_MAX_ARGUMENTS + 1, 1))) {
        opencl_unload(device, code);
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    }
    vec_each (field, &kernel.payload)
        if (field->kind == PAYLOAD_VALUE)
            code->parameter_sizes[field->argument] = (uint8_t)field->size;
    return code;
}

static const Backend gpu_backend = {GEN_TARGET, .load = load_on_gpu, .load_foreign = load_foreign_on_gpu,
                                    OPENCL_RUNTIME};

static void open_once(void) {
    Device *device = gen_device();
    const char *choice = device->choice ? device->choice : "";
    bool needs_gpu = same_text(choice, "gpu");
    /* Drivers cost a process time and memory, so none is loaded on a machine that shows no GPU. */
    bool may_have_gpu = !*choice && (access("/dev/dri", F_OK) == 0 || access("/dev/dxg", F_OK) == 0);
    const OpenclUnit *gpu = needs_gpu || may_have_gpu ? find_gpu() : NULL;
    if (gpu) {
        device->backend = &gpu_backend;
        opencl_attach((OpenclDevice *)device, gpu, &open_status);
    } else if (needs_gpu) {
        status_fail(&open_status, STATUS_UNSUPPORTED,
                    "OpenCL shows no Intel GPU from Skylake to Comet Lake (its driver is intel-opencl-icd)");
    } else if (*choice && !same_text(choice, "simulator")) {
        status_fail(&open_status, STATUS_UNSUPPORTED, "its choices are gpu and simulator, not '%s'", choice);
    } else {
        device->processors = 1;
        device->shares_memory = true;
    }
}

bool gen_open(Device *device, Status *status) {
    (void)device;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    return open_status.code == STATUS_OK || status_fail(status, STATUS_UNSUPPORTED, "%s", open_status.message);
}

void gen_list_choices(Device *device, Text *lines) {
    const OpenclUnit *gpu = find_gpu();
    if (gpu)
        text_printf(lines, "%s:gpu  %s (the default)\n", device->name, gpu->name);
    text_printf(lines, "%s:simulator  Bromo's simulator of Gen9%s\n", device->name, gpu ? "" : " (the default)");
}

static uint32_t usable_registers(Arena *arena) {
    const char *text = getenv("BROMO_GEN_REGISTERS");
    char *end = "";
    unsigned long count = text ? strtoul(text, &end, 10) : REGISTER_COUNT;
    if (*end || count < FEWEST_REGISTERS || count > REGISTER_COUNT)
        bail(arena, STATUS_UNSUPPORTED, "BROMO_GEN_REGISTERS must be from %d to %d", FEWEST_REGISTERS, REGISTER_COUNT);
    return (uint32_t)count;
}

Listing gen_translate(Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper) {
    (void)helper_path;
    GenProgram program = gen_compile(&gen9, graph, usable_registers(arena));
    Zebin zebin = zebin_write(arena, &gen9, &program.kernel);
    const char *listing = gen_listing(arena, &program);
    dumper->write(dumper->context, "asm", listing, strlen(listing));
    dumper->write(dumper->context, "zebin", zebin.bytes, zebin.size);
    return (Listing){zebin.bytes, zebin.size};
}

Device *gen_device(void) {
    static OpenclDevice device = {
        .device = {.backend = &gen_simulator_backend,
                   .name = "gen",
                   .machine = {.has_teams = true, .has_local_memory = true},
                   .pool = POOL_INITIALIZER},
        .warp = GEN_WARP,
    };
    return &device.device;
}
