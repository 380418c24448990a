/* Native memory that is the program's, and that may be unmapped or backed by a shrinking file. */
#pragma once

#include "base/arena.h"
#include "base/mapping.h"

/* Each kind can do all that those before it can. */
typedef enum {
    MEMORY_UNREADABLE, /* or the system does not say */
    MEMORY_READABLE,   /* though reading past the end of a file raises SIGBUS */
    MEMORY_ANONYMOUS,  /* private, writable, and with no file behind it */
} MemoryKind;

/* The process's mappings, as far as they have been asked about. Only `arena` need be set at first. */
typedef struct {
    Arena *arena;
    Vec(Mapping) known;
    bool is_complete;
} MemoryMap;

/* Lists them all, which any Linux can, in a hundred times as long as mapping_at() takes. */
void memory_map_complete(MemoryMap *map);
/* The least kind among those of the bytes. */
MemoryKind memory_kind(MemoryMap *map, Extent bytes);
/* As memcpy, but false where that would raise a signal. */
bool copy_foreign_memory(void *to, uint64_t from, size_t size);
