#include "device/cuda/driver.h"

#include "device/device.h"
#include "device/stack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

/* Earlier GPUs run the threads of a warp in lockstep, where a barrier or a retry loop could hang. */
enum { OLDEST_ARCHITECTURE = 70 };

Driver driver;
static Status open_status;
static void *library;
static int gpu_count;

/* After one of these, every call fails until the process ends. */
static bool is_sticky(CuResult result) {
    static const CuResult sticky[] = {
        4,                       /* the driver is shutting down */
        214, 220, 226,           /* uncorrectable errors of memory or links */
        700, 702, 710,           /* a kernel's illegal address, timeout or assertion */
        714, 715, 716, 717, 718, /* its stack, instruction, alignment, address space or program counter */
        719, 721,                /* any other exception in a kernel */
        709, 810, 911,           /* the context was destroyed, ended by MPS, or failed by another device */
        999,                     /* unknown: what a GPU gives after a suspension, or when it leaves the bus */
    };
    for (size_t i = 0; i < COUNT_OF(sticky); i++)
        if (result == sticky[i])
            return true;
    return false;
}

bool driver_check(CuResult result, const char *call, Status *status) {
    const char *text = NULL;
    if (result == CU_SUCCESS)
        return true;
    driver.cuGetErrorString(result, &text);
    status_fail(status, result == CU_ERROR_OUT_OF_MEMORY ? STATUS_NO_MEMORY : STATUS_TRANSIENT,
                "%s failed: %s (error %d)", call, text ? text : "unknown error", result);
    return is_sticky(result) && device_lose(cuda_device(), status);
}

static void load_library(void) {
    library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

bool driver_is_installed(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return library != NULL;
}

static bool bind_functions(Status *status) {
    if (!driver_is_installed())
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

static bool read_attribute(int *value, int attribute, Status *status) {
    return CU(status, cuDeviceGetAttribute, value, attribute, driver.gpu);
}

static bool start_driver(void *unused, Status *status) {
    (void)unused;
    int major, minor, threads;
    if (!bind_functions(status) || !CU(status, cuInit, 0) || !CU(status, cuDeviceGetCount, &gpu_count) ||
        !find_gpu(&driver.gpu, status) || !read_attribute(&major, CU_ATTRIBUTE_CAPABILITY_MAJOR, status) ||
        !read_attribute(&minor, CU_ATTRIBUTE_CAPABILITY_MINOR, status) ||
        !read_attribute(&driver.multiprocessors, CU_ATTRIBUTE_MULTIPROCESSORS, status) ||
        !read_attribute(&threads, CU_ATTRIBUTE_THREADS_PER_MULTIPROCESSOR, status) ||
        !read_attribute(&driver.has_watchdog, CU_ATTRIBUTE_HAS_WATCHDOG, status))
        return false;
    driver.architecture = 10 * major + minor;
    driver.resident_threads = threads * driver.multiprocessors;
    return driver.architecture >= OLDEST_ARCHITECTURE ||
           status_fail(status, STATUS_UNSUPPORTED, "the GPU has compute capability %d.%d, and Bromo needs 7.0", major,
                       minor);
}

static void open_once(void) {
    call_on_large_stack(start_driver, NULL, &open_status);
}

bool driver_open(Status *status) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    return open_status.code == STATUS_OK || status_fail(status, STATUS_UNSUPPORTED, "%s", open_status.message);
}
