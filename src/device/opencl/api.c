#include "device/opencl/api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "device/opencl/signals.h"
#include "device/stack.h"
#include "target/opencl/emit.h"

enum { MAX_PLATFORMS = 16, MAX_UNITS = 64, KERNEL_EXEC_TIMEOUT_NV = 0x4005 };

OpenclApi opencl;
static OpenclUnit units[MAX_UNITS];
static uint32_t unit_count;
static Status absence;

bool opencl_check(cl_int result, const char *call, Status *status) {
    bool is_full = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY;
    return result == CL_SUCCESS ||
           status_fail(status, is_full ? STATUS_NO_MEMORY : STATUS_TRANSIENT, "%s failed: %sOpenCL error %d", call,
                       is_full ? "out of memory, " : "", result);
}

static bool bind_functions(Status *status) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return status_fail(status, STATUS_UNSUPPORTED,
                           "the OpenCL loader is missing: install libOpenCL.so.1 (Debian: ocl-icd-libopencl1)");
#define F(name) {(void **)&opencl.name, #name},
    const struct {
        void **address;
        const char *symbol;
    } functions[] = {OPENCL_FUNCTIONS(F)};
#undef F
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!(*functions[i].address = dlsym(library, functions[i].symbol)))
            return status_fail(status, STATUS_UNSUPPORTED, "libOpenCL.so.1 lacks %s: install a loader for OpenCL 2.0",
                               functions[i].symbol);
    return true;
}

/* A property that the device does not have stays 0. */
#define QUERY(unit, property, value) opencl.clGetDeviceInfo((unit)->id, property, sizeof(value), &(value), NULL)

static bool has_extension(const OpenclUnit *unit, const char *name) {
    char extensions[16384] = "";
    QUERY(unit, CL_DEVICE_EXTENSIONS, extensions);
    return strstr(extensions, name) != NULL;
}

static unsigned features_of(const OpenclUnit *unit) {
    cl_device_fp_config floats = 0, doubles = 0;
    cl_device_atomic_capabilities fences = 0,
                                  full_fence = CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
    QUERY(unit, CL_DEVICE_SINGLE_FP_CONFIG, floats);
    QUERY(unit, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    QUERY(unit, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, fences);
    bool has_fence = unit->vendor == VENDOR_NVIDIA || unit->version == 2 || (fences & full_fence) == full_fence;
    return (doubles & CL_FP_DENORM ? OPENCL_DOUBLES : 0) | (floats & CL_FP_DENORM ? OPENCL_FLOAT_DENORMALS : 0) |
           (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? OPENCL_EXACT_DIVISION : 0) |
           (has_extension(unit, "cl_khr_int64_base_atomics") ? OPENCL_LONG_ATOMICS : 0) |
           (has_fence ? OPENCL_DEVICE_FENCE : 0);
}

static const char *defect_of(const OpenclUnit *unit) {
    cl_bool available = CL_FALSE, compiles = CL_FALSE, little_endian = CL_FALSE;
    cl_uint address_bits = 0;
    char profile[64] = "";
    QUERY(unit, CL_DEVICE_AVAILABLE, available);
    QUERY(unit, CL_DEVICE_COMPILER_AVAILABLE, compiles);
    QUERY(unit, CL_DEVICE_ENDIAN_LITTLE, little_endian);
    QUERY(unit, CL_DEVICE_ADDRESS_BITS, address_bits);
    QUERY(unit, CL_DEVICE_PROFILE, profile);
    return !available                                         ? "is not available"
           : !compiles                                        ? "has no compiler"
           : !same_text(profile, "FULL_PROFILE")              ? "has only the embedded profile"
           : !little_endian || address_bits != 64             ? "is not little-endian with 64-bit addresses"
           : !(unit->svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) ? "has no shared virtual memory"
                                                              : NULL;
}

static void add_unit(cl_platform_id platform, cl_device_id id) {
    OpenclUnit *unit = &units[unit_count++];
    char platform_name[256] = "", name[256] = "", version[256] = "";
    *unit = (OpenclUnit){platform, id};
    opencl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
    QUERY(unit, CL_DEVICE_NAME, name);
    snprintf(unit->name, sizeof unit->name, "%.90s: %.100s", platform_name, name);
    QUERY(unit, CL_DEVICE_VERSION, version);
    unit->version = starts_with(version, "OpenCL ") ? version[strlen("OpenCL ")] - '0' : 0;
    QUERY(unit, CL_DEVICE_TYPE, unit->type);
    QUERY(unit, CL_DEVICE_VENDOR_ID, unit->vendor);
    QUERY(unit, CL_DEVICE_MAX_COMPUTE_UNITS, unit->compute_units);
    QUERY(unit, CL_DEVICE_HOST_UNIFIED_MEMORY, unit->shares_memory);
    QUERY(unit, CL_DEVICE_SVM_CAPABILITIES, unit->svm);
    QUERY(unit, CL_DEVICE_MAX_MEM_ALLOC_SIZE, unit->largest_allocation);
    /* Only NVIDIA's driver tells. Intel's and AMD's kernel drivers check for hangs by default, display or not. */
    cl_bool times_out = CL_TRUE;
    if (unit->vendor == VENDOR_NVIDIA)
        QUERY(unit, KERNEL_EXEC_TIMEOUT_NV, times_out);
    unit->has_watchdog = (unit->type & CL_DEVICE_TYPE_GPU) && times_out;
    unit->features = features_of(unit);
    unit->defect = defect_of(unit);
}

static bool ask_drivers(void *unused, Status *status) {
    (void)unused;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_device_id ids[MAX_UNITS];
    cl_uint platform_count, count;
    if (!bind_functions(status) || !signals_warn_drivers(status))
        return false;
    signals_save();
    if (opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint i = 0; i < MIN(platform_count, MAX_PLATFORMS); i++)
        if (opencl.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_UNITS, ids, &count) == CL_SUCCESS)
            for (cl_uint k = 0; k < count && unit_count < MAX_UNITS; k++)
                add_unit(platforms[i], ids[k]);
    signals_restore();
    return unit_count ||
           status_fail(
               status, STATUS_UNSUPPORTED,
               "OpenCL has no device: install your GPU's OpenCL driver (AMD: ROCm; Intel: intel-opencl-icd), or "
               "pocl-opencl-icd for the CPU");
}

static void list_units(void) {
    call_on_large_stack(ask_drivers, NULL, &absence);
}

const OpenclUnit *opencl_units(uint32_t *count, Status *status) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_units);
    *count = unit_count;
    if (unit_count)
        return units;
    *status = absence;
    return NULL;
}
