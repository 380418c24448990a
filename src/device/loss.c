/* A driver that has failed for good is sent no more work, and every later request gets the first failure's reason. */
#include "device/device.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool device_lose(Device *device, const Status *why) {
    pthread_mutex_lock(&lock);
    if (!device->lost) {
        device->loss = *why;
        device->lost = true;
    }
    pthread_mutex_unlock(&lock);
    return false;
}

bool device_is_usable(const Device *device, Status *status) {
    return !device->lost ||
           status_fail(status, STATUS_UNSUPPORTED, "the device was lost: %.400s", device->loss.message);
}
