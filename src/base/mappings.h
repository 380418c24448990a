/* Asks the kernel about native memory that is the program's, and that may be unmapped or backed by a shrinking file. */
#pragma once

#include "base/arena.h"
#include "base/watch.h"

/* Each kind can do all that those before it can. */
typedef enum {
    MAPPING_UNREADABLE, /* or the system does not say */
    MAPPING_READABLE,   /* though reading past the end of a file raises SIGBUS */
    MAPPING_ANONYMOUS,  /* private, writable, and with no file behind it */
} MappingKind;

typedef struct {
    Extent extent;
    MappingKind kind;
} Mapping;

/* What has been learnt so far. Only `arena` need be set at first. */
typedef struct {
    Arena *arena;
    Vec(Mapping) known;
    bool is_complete;
} Mappings;

/* The least kind among those of the bytes. */
MappingKind mappings_kind(Mappings *mappings, Extent bytes);
/* As memcpy, but false where that would raise a signal. */
bool mappings_copy(void *to, uint64_t from, size_t size);
