#include "device/cuda/driver.h"

#include "device/device.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

/* Earlier GPUs run the threads of a warp in lockstep, where a barrier or a retry loop could hang. */
enum { OLDEST_ARCHITECTURE = 70 };

Driver driver;
static Status open_status;
static int gpu_count;

bool driver_check(CuResult result, const char *call, Status *status) {
    const char *text = NULL;
    if (result == CU_SUCCESS)
        return true;
    driver.cuGetErrorString(result, &text);
    return status_fail(status, result == CU_ERROR_OUT_OF_MEMORY ? STATUS_NO_MEMORY : STATUS_TRANSIENT,
                       "%s failed: %s (error %d)", call, text ? text : "unknown error", result);
}

static bool bind_functions(Status *status) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return status_fail(status, STATUS_UNSUPPORTED, "NVIDIA's driver is not installed (libcuda.so.1 did not load)");
#define F(name, suffix, ...) {(void **)&driver.name, #name suffix},
    const struct {
        void **address;
        const char *symbol;
    } functions[] = {CUDA_FUNCTIONS(F)};
#undef F
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!(*functions[i].address = dlsym(library, functions[i].symbol)))
            return status_fail(status, STATUS_UNSUPPORTED, "NVIDIA's driver is too old: it lacks %s",
                               functions[i].symbol);
    return true;
}

/* The choice is a GPU's number, among those that CUDA_VISIBLE_DEVICES leaves. */
static bool find_gpu(int *device, Status *status) {
    char *end = NULL;
    const char *choice = cuda_device()->choice;
    long ordinal = choice ? strtol(choice, &end, 10) : 0;
    if (choice && (end == choice || end[strspn(end, " \t\r\n")] || ordinal < 0 || ordinal >= gpu_count))
        return status_fail(status, STATUS_UNSUPPORTED, "there is no GPU '%s': the driver shows %d, numbered from 0",
                           choice, gpu_count);
    return CU(status, cuDeviceGet, device, (int)ordinal);
}

void driver_list_gpus(Text *lines) {
    Status ignored;
    driver_open(&ignored);
    for (int ordinal = 0, device; ordinal < gpu_count; ordinal++) {
        char name[200] = "";
        if (driver.cuDeviceGet(&device, ordinal) == CU_SUCCESS &&
            driver.cuDeviceGetName(name, sizeof name - 1, device) == CU_SUCCESS)
            text_printf(lines, "cuda:%d %s\n", ordinal, name);
    }
}

static void open_once(void) {
    Status *status = &open_status;
    int device = 0, major, minor, threads;
    if (!bind_functions(status) || !CU(status, cuInit, 0) || !CU(status, cuDeviceGetCount, &gpu_count) ||
        !find_gpu(&device, status) ||
        !CU(status, cuDeviceGetAttribute, &major, CU_ATTRIBUTE_CAPABILITY_MAJOR, device) ||
        !CU(status, cuDeviceGetAttribute, &minor, CU_ATTRIBUTE_CAPABILITY_MINOR, device) ||
        !CU(status, cuDeviceGetAttribute, &driver.multiprocessors, CU_ATTRIBUTE_MULTIPROCESSORS, device) ||
        !CU(status, cuDeviceGetAttribute, &threads, CU_ATTRIBUTE_THREADS_PER_MULTIPROCESSOR, device))
        return;
    driver.architecture = 10 * major + minor;
    driver.resident_threads = threads * driver.multiprocessors;
    if (driver.architecture < OLDEST_ARCHITECTURE)
        status_fail(status, STATUS_UNSUPPORTED, "the GPU has compute capability %d.%d, and Bromo needs 7.0", major,
                    minor);
    else
        CU(status, cuDevicePrimaryCtxRetain, &driver.context, device);
}

bool driver_open(Status *status) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    return open_status.code == STATUS_OK || status_fail(status, STATUS_UNSUPPORTED, "%s", open_status.message);
}

bool driver_enter(Status *status) {
    return CU(status, cuCtxPushCurrent, driver.context);
}

void driver_leave(void) {
    CuHandle ours;
    driver.cuCtxPopCurrent(&ours);
}
