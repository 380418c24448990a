/* What the process has mapped at an address. This needs Linux 6.11; on earlier ones nothing is ever found. */
#pragma once

#include <stddef.h>

#include "base/watch.h"

typedef struct {
    Extent pages;
    bool is_readable, is_writable, is_shared;
    uint64_t inode, device; /* 0 for anonymous memory */
    uint64_t origin;        /* the address that the file's first byte would have */
} Mapping;

/* Unless `path` is null, it takes the file's name. */
bool mapping_at(uint64_t address, Mapping *mapping, char *path, size_t path_size);
/* Whether only this process's own stores can change these pages. */
bool is_private_memory(Extent pages);
