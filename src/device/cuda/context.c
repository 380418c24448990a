#include "device/cuda/context.h"

#include "base/clock.h"
#include "device/cuda/module.h"
#include "device/cuda/queue.h"

/* Taking the context again costs a third of a second, so a program that comes back is given longer each time. */
enum { FIRST_PATIENCE_MS = 4000, MOST_PATIENCE_MS = 600000, PATIENCE_GROWTH = 4 };

static bool release_if_idle(Spares *spares, int64_t time);

static struct {
    Spares spares;
    pthread_mutex_t lock;
    CuHandle handle; /* it does not change while anything holds it */
    size_t holds;
    int64_t last_held, patience_ms;
} context = {{release_if_idle}, PTHREAD_MUTEX_INITIALIZER, .patience_ms = FIRST_PATIENCE_MS};

/* The program may be using the same context, which then outlives our release. So our code is unloaded first. */
static void release(void) {
    CuHandle ours;
    bool entered = driver.cuCtxPushCurrent(context.handle) == CU_SUCCESS;
    queue_forget_graphs();
    modules_unload_all();
    if (entered)
        driver.cuCtxPopCurrent(&ours);
    driver.cuDevicePrimaryCtxRelease(driver.gpu);
    context.handle = NULL;
    context.patience_ms = MIN(context.patience_ms * PATIENCE_GROWTH, MOST_PATIENCE_MS);
}

static bool release_if_idle(Spares *spares, int64_t time) {
    (void)spares;
    /* A full budget gains nothing here, and should not wait for a thread that is taking the context. */
    if (time == INT64_MAX)
        return true;
    const Device *device = cuda_device();
    pthread_mutex_lock(&context.lock);
    bool may_go = context.handle && !context.holds && (device->lost || !device->is_named);
    bool goes = may_go && (device->lost || context.last_held < time - context.patience_ms * MILLISECOND);
    if (goes)
        release();
    pthread_mutex_unlock(&context.lock);
    return may_go && !goes;
}

void context_hold(void) {
    pthread_mutex_lock(&context.lock);
    context.holds++;
    pthread_mutex_unlock(&context.lock);
}

void context_drop(void) {
    pthread_mutex_lock(&context.lock);
    bool is_idle = --context.holds == 0;
    if (is_idle)
        context.last_held = clock_ns();
    pthread_mutex_unlock(&context.lock);
    if (is_idle)
        budget_watch(&context.spares);
}

static bool enter(bool retains, Status *status) {
    pthread_mutex_lock(&context.lock);
    if (retains && !context.handle && !CU(status, cuDevicePrimaryCtxRetain, &context.handle, driver.gpu))
        context.handle = NULL;
    bool held = context.handle != NULL;
    context.holds += held;
    pthread_mutex_unlock(&context.lock);
    bool entered = held && CU(status, cuCtxPushCurrent, context.handle);
    if (held && !entered)
        context_drop();
    return entered;
}

bool context_enter(Status *status) {
    return device_is_usable(cuda_device(), status) && enter(true, status);
}

bool context_enter_to_free(void) {
    Status ignored;
    return enter(false, &ignored);
}

void context_leave(void) {
    CuHandle ours;
    driver.cuCtxPopCurrent(&ours);
    context_drop();
}
