/* Kernels that are not waited for one by one. */
#pragma once

#include "device/grid.h"

/* Adds every part of a grid that has no memory of its own. Makes the queue if `*queue` is null. */
bool queue_add(Queue **queue, void *function, uint32_t shared_bytes, Grid *grid, Status *status);
/* As Device.finish. */
bool queue_finish(Queue *queue, int64_t *kernel_ns, Status *status);
/* Forgets the recorded sequences, since a module is going. Needs the context. */
void queue_forget_graphs(void);
