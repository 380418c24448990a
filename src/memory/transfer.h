/* Spans, cut into batches that fit a staging buffer and the cache. Any number of threads may take them in turn. */
#pragma once

#include <stdatomic.h>

#include "device/device.h"

/* Each batch costs a wait for the device, but smaller ones go round more threads. */
enum { SMALLEST_BATCH = 256 << 10, LARGEST_BATCH = 4 << 20 };

typedef struct {
    Device *device;
    Heap *heap;
    uint64_t base;
    bool upload;
    SpanVec parts;
    IndexVec ends; /* of each batch, among the parts */
    atomic_uint next;
    atomic_bool failing, failed; /* the second once `status` says why */
    Status status;
} Batches;

uint32_t transfer_threads(size_t bytes);
/* Large transfers use `threads` threads. Returns the bytes moved. */
int64_t device_transfer(Device *device, Arena *arena, Heap *heap, uint64_t base, const SpanVec *spans, bool upload,
                        uint32_t threads);

size_t spans_size(const SpanVec *spans);
size_t transfer_batch_bytes(size_t total, uint32_t threads);
/* Starts a new batch. */
void batches_add(Batches *batches, Arena *arena, const SpanVec *spans, size_t batch_bytes);
/* Moves the next batch below `limit`, and gives its number; NO_INDEX if there is none. */
uint32_t batches_move_next(Batches *batches, uint32_t limit);
/* Moves all the rest, on several threads, and bails out if any batch has failed. */
void batches_finish(Batches *batches, Arena *arena, uint32_t threads);
