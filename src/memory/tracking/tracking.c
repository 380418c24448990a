#include "memory/tracking/tracking.h"

uint64_t tracking_locate(Heap *heap, Ref object) {
    uint64_t address = 0;
    if (!watch_obstacle())
        heap->tracking->locate(heap, object, 1, &address);
    if (!address && !heap->failed)
        report_tracking_obstacle(watch_obstacle() ? watch_obstacle()
                                                  : "it needs the G1, Parallel or Serial garbage collector");
    return address;
}
