/* The SIMD cores of the machine that the JVM runs on. */
#include "device/cpu/cpu.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/thread.h"
#include "target/llvm/compile.h"

enum { MOST_LANES = 64, MOST_LANE_SCRATCH = 256 << 10 };

static bool avoids_avx512;

void cpu_avoid_avx512(void) {
    avoids_avx512 = true;
}

static LlvmTarget target(void) {
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
    return has_avx512 && !avoids_avx512 ? TARGET_AVX512 : TARGET_AVX2;
}

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

static bool open_cpu(Device *device, Status *status) {
    device->processors = usable_cores();
    device->machine.lane_scratch = MIN(budget_limit() / 2 / device->processors / MOST_LANES + 1, MOST_LANE_SCRATCH);
    return has_avx2() || status_fail(status, STATUS_UNSUPPORTED, "this processor lacks AVX2");
}

static void unload(Device *device, Code *code) {
    (void)device;
    if (code->pages != MAP_FAILED)
        munmap(code->pages, code->size);
    free(code);
}

static Listing translate(Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper) {
    const char *module = llvm_emit(graph, target(), llvm_choose_lanes(graph, target()));
    dumper->write(dumper->context, "ll", module, strlen(module));
    LlvmOutput output = llvm_compile(arena, helper_path, module, target(), 0, graph);
    dumper->write(dumper->context, "bin", output.bytes, output.size);
    return (Listing){output.bytes, output.size, output.entry, output.frames};
}

static Code *load(Device *device, Arena *arena, const Graph *graph, Listing output) {
    uint32_t lanes = llvm_choose_lanes(graph, target());
    Code *code = malloc(sizeof *code);
    if (!code)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    /* Recursion is stopped only once a frame has passed the budget, and the one before it may have nearly done so. */
    size_t recursion = graph->functions.count > 1 ? VECTOR_STACK_BUDGET + (size_t)output.frames : 0;
    *code = (Code){.lanes = lanes, .size = output.size, .stack = output.frames + recursion};
    code->pages = mmap(NULL, output.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code->pages == MAP_FAILED ||
        mprotect(memcpy(code->pages, output.bytes, output.size), output.size, PROT_READ | PROT_EXEC) != 0) {
        int error = errno;
        unload(device, code);
        bail(arena, STATUS_NO_MEMORY, "cannot map code: %s", strerror(error));
    }
    code->run = (VectorKernel)(void *)((char *)code->pages + output.entry);
    return code;
}

static const Backend backend = {
    .target = "x86",
    .readable_form = "ll",
    .producer = produce_native_math,
    .may_exist = has_avx2,
    .open = open_cpu,
    .uses_helper = true,
    .translate = translate,
    .load = load,
    .unload = unload,
    .launch = cpu_launch,
    .allocate = host_allocate,
    .free = host_free,
    .copy = host_copy,
    .move = host_move,
};

Device *cpu_device(void) {
    static Device device = {
        .backend = &backend,
        .name = "cpu",
        .machine = {.is_vector = true, .runs_in_place = true},
        .shares_memory = true,
        .pool = POOL_INITIALIZER,
    };
    return &device;
}
