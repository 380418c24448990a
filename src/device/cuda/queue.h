/* Kernels that are not waited for one by one. */
#pragma once

#include "device/cuda/module.h"
#include "device/grid.h"

/* Adds every part of a grid that has no memory of its own. Makes the queue if `*queue` is null. If a batch
 * cannot be submitted, the device is lost, since its launches were taken for done. */
bool queue_add(Queue **queue, const Code *code, Grid *grid, Status *status);
/* As Device.finish. */
bool queue_finish(Queue *queue, int64_t *kernel_ns, Status *status);
/* Forgets the recorded sequences, since a module is going. Needs the context. */
void queue_forget_graphs(void);
