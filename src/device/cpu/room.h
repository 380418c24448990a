/* A thread's room for temporaries. It is emptied between calls of the kernel, which run so few items that the room
 * stays in the cache. */
#pragma once

#include "device/device.h"

typedef struct {
    const Temporaries *all;
    int64_t first[ALLOCATOR_COUNTERS], next[ALLOCATOR_COUNTERS];
    int32_t groups; /* of lanes, for the next call */
} Room;

/* Takes the launch's `index`th room, and points `args` at it. */
void room_open(Room *room, const Launch *launch, uint32_t index, int64_t *args);
void room_empty(Room *room);
