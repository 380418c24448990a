#include "device/cpu/room.h"

/* A call grows while it fills less than this share of the room, so that a heavier one is unlikely to overflow it. */
enum { USUAL_SHARE = 16, MOST_GROUPS = 1024 };

void room_open(Room *room, const Launch *launch, uint32_t index, int64_t *args) {
    const Temporaries *all = &launch->temporaries;
    *room = (Room){all, .groups = 1};
    for (int i = 0; i < ALLOCATOR_COUNTERS; i++)
        room->first[i] = room->next[i] = all->first[i] + index * all->each[i];
    vec_each (arg, &launch->graph->args) {
        int counter = arg->kind == ARG_OBJECT_LIMIT ? ALLOCATED_OBJECTS : ALLOCATED_BYTES;
        if (arg->kind == ARG_BASE && arg->subject == all->region)
            args[arg->node->value] = (intptr_t)room->next;
        if ((arg->kind == ARG_OBJECT_LIMIT || arg->kind == ARG_POOL_SIZE) && arg->subject == ALLOCATOR_TEMPORARY)
            args[arg->node->value] = room->first[counter] + all->each[counter];
    }
}

void room_empty(Room *room) {
    int64_t used[ALLOCATOR_COUNTERS], fullness = 0;
    for (int i = 0; i < ALLOCATOR_COUNTERS; i++) {
        /* An allocation that did not fit has counted too. */
        used[i] = MIN(room->next[i] - room->first[i], room->all->each[i]);
        room->next[i] = room->first[i];
        fullness = MAX(fullness, used[i] * USUAL_SHARE / MAX(room->all->each[i], 1));
    }
    vec_each (table, &room->all->tables)
        memset((char *)table->address + (room->first[table->counter] << table->shift), 0,
               (size_t)used[table->counter] << table->shift);
    room->groups = fullness == 0  ? MIN(2 * room->groups, MOST_GROUPS)
                   : fullness > 1 ? MAX(room->groups / 2, 1)
                                  : room->groups;
}
