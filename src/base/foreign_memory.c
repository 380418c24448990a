#include "base/foreign_memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { READ_BYTES = 16 << 10 };

typedef struct {
    MemoryMap *map;
    int file;
} Listing;

/* A line is: start-end rwxp offset major:minor inode path */
static Mapping parse_mapping(char *line) {
    Mapping mapping = {{strtoull(line, &line, 16)}};
    mapping.pages.end = strtoull(line + 1, &line, 16);
    mapping.is_readable = line[1] == 'r';
    mapping.is_writable = line[2] == 'w';
    mapping.is_shared = line[4] == 's';
    mapping.origin = mapping.pages.start - strtoull(line + 5, &line, 16);
    mapping.device = strtoull(line, &line, 16) << 32;
    mapping.device |= strtoull(line + 1, &line, 16);
    mapping.inode = strtoull(line, NULL, 10);
    return mapping;
}

static void read_listing(void *context) {
    const Listing *l = context;
    Arena *arena = l->map->arena;
    Vec(char) text = {0};
    for (ssize_t got = 1; got > 0; text.count += (uint32_t)MAX(got, 0))
        got = read(l->file, vec_reserve(arena, &text, text.count + READ_BYTES + 1UL) + text.count, READ_BYTES);
    for (char *line = text.items, *end; (end = strchr(line, '\n')); line = end + 1)
        vec_push(arena, &l->map->known, parse_mapping(line));
}

void memory_map_complete(MemoryMap *map) {
    Listing listing = {map, open("/proc/self/maps", O_RDONLY | O_CLOEXEC)};
    map->is_complete = true;
    if (listing.file < 0)
        return;
    bool works = arena_try(map->arena, read_listing, &listing);
    close(listing.file);
    if (!works)
        bail_with(map->arena, &map->arena->status);
}

static const Mapping *find_known(const MemoryMap *map, uint64_t address) {
    vec_each (mapping, &map->known)
        if (mapping->pages.start <= address && address < mapping->pages.end)
            return mapping;
    return NULL;
}

static const Mapping *find(MemoryMap *map, uint64_t address) {
    const Mapping *known = find_known(map, address);
    if (known || map->is_complete)
        return known;
    Mapping found;
    if (mapping_at(address, &found, NULL, 0))
        vec_push(map->arena, &map->known, found);
    else
        memory_map_complete(map);
    return find_known(map, address);
}

MemoryKind memory_kind(MemoryMap *map, Extent bytes) {
    MemoryKind kind = bytes.start < bytes.end ? MEMORY_ANONYMOUS : MEMORY_UNREADABLE;
    for (uint64_t at = bytes.start; at < bytes.end;) {
        const Mapping *mapping = find(map, at);
        if (!mapping || !mapping->is_readable)
            return MEMORY_UNREADABLE;
        if (!mapping->is_writable || mapping->is_shared || mapping->inode)
            kind = MEMORY_READABLE;
        at = mapping->pages.end;
    }
    return kind;
}

bool copy_foreign_memory(void *to, uint64_t from, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = process_vm_readv(getpid(), &(struct iovec){(char *)to + done, size - done}, 1,
                                       &(struct iovec){(void *)(from + done), size - done}, 1, 0);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}
