#include "base/mapping.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>

/* The kernel's struct procmap_query, which the headers of the oldest system that builds Bromo lack. */
typedef struct {
    uint64_t size, query_flags, address, start, end, flags, page_size, offset, inode;
    uint32_t major, minor, path_size, build_id_size;
    uint64_t path, build_id;
} Query;
#define QUERY_MAPS _IOWR('f', 17, Query)
enum { FLAG_READABLE = 1, FLAG_WRITABLE = 2, FLAG_SHARED = 8 };

static int maps_file;

static void open_maps(void) {
    maps_file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
}

bool mapping_at(uint64_t address, Mapping *mapping, char *path, size_t path_size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_maps);
    if (path)
        *path = '\0';
    Query query = {sizeof query, .address = address, .path_size = (uint32_t)path_size, .path = (uintptr_t)path};
    if (ioctl(maps_file, QUERY_MAPS, &query) != 0)
        return false;
    *mapping = (Mapping){{query.start, query.end},
                         query.flags & FLAG_READABLE,
                         query.flags & FLAG_WRITABLE,
                         query.flags & FLAG_SHARED,
                         query.inode,
                         (uint64_t)query.major << 32 | query.minor,
                         query.start - query.offset};
    return true;
}

bool is_private_memory(Extent pages) {
    for (Mapping mapping; pages.start < pages.end; pages.start = mapping.pages.end)
        if (!mapping_at(pages.start, &mapping, NULL, 0) || mapping.inode || mapping.is_shared)
            return false;
    return true;
}
