#include "base/mappings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"

enum { READ_BYTES = 16 << 10, POPULATE_READ = 22 /* MADV_POPULATE_READ, of Linux 5.14 */ };

typedef struct {
    Arena *arena;
    int file;
    Vec(char) text;
} Listing;

static void read_listing(void *context) {
    Listing *l = context;
    for (ssize_t got = 1; got > 0; l->text.count += (uint32_t)MAX(got, 0))
        got =
            read(l->file, vec_reserve(l->arena, &l->text, l->text.count + READ_BYTES + 1UL) + l->text.count, READ_BYTES);
}

ExtentVec mappings_anonymous(Arena *arena) {
    Listing listing = {arena, open("/proc/self/maps", O_RDONLY | O_CLOEXEC)};
    ExtentVec found = {0};
    if (listing.file < 0)
        return found;
    bool works = arena_try(arena, read_listing, &listing);
    close(listing.file);
    if (!works)
        bail_with(arena, &arena->status);
    /* A line is: start-end permissions offset device inode path */
    for (char *line = listing.text.items, *end; (end = strchr(line, '\n')); line = end + 1) {
        Extent extent = {strtoull(line, &line, 16)};
        extent.end = strtoull(line + 1, &line, 16);
        if (!starts_with(line, " rw-p 00000000 00:00 0 "))
            continue;
        if (found.count && found.items[found.count - 1].end == extent.start)
            found.items[found.count - 1].end = extent.end;
        else
            vec_push(arena, &found, extent);
    }
    return found;
}

bool mappings_cover(const ExtentVec *mappings, Extent bytes) {
    vec_each (mapping, mappings)
        if (mapping->start <= bytes.start && bytes.end <= mapping->end)
            return true;
    return false;
}

bool mappings_are_readable(Extent bytes) {
    Extent pages = whole_pages(bytes);
    return madvise((void *)pages.start, pages.end - pages.start, POPULATE_READ) == 0;
}

bool mappings_copy(void *to, uint64_t from, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = process_vm_readv(getpid(), &(struct iovec){(char *)to + done, size - done}, 1,
                                       &(struct iovec){(void *)(from + done), size - done}, 1, 0);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}
