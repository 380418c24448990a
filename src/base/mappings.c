#include "base/mappings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"

/* The start of struct procmap_query, of Linux 6.11, whose whole size is part of the request's number. */
typedef struct {
    uint64_t size, flags, address;
    uint64_t start, end, permissions, page_size, file_offset, inode;
} Query;

#define QUERY_REQUEST _IOC(_IOC_READ | _IOC_WRITE, 'f', 17, 104)
enum { QUERY_READABLE = 1, QUERY_WRITABLE = 2, QUERY_SHARED = 8, QUERY_OR_NEXT = 0x10 };
enum { READ_BYTES = 16 << 10 };

typedef struct {
    Mappings *mappings;
    int file;
    uint64_t address;
} Lookup;

static void add(Mappings *m, Extent extent, bool is_readable, bool is_anonymous) {
    MappingKind kind = !is_readable ? MAPPING_UNREADABLE : is_anonymous ? MAPPING_ANONYMOUS : MAPPING_READABLE;
    vec_push(m->arena, &m->known, (Mapping){extent, kind});
}

/* A line is: start-end permissions offset device inode path */
static void list_all(Mappings *m, int file) {
    Vec(char) text = {0};
    for (ssize_t got = 1; got > 0; text.count += (uint32_t)MAX(got, 0))
        got = read(file, vec_reserve(m->arena, &text, text.count + READ_BYTES + 1UL) + text.count, READ_BYTES);
    for (char *line = text.items, *end; (end = strchr(line, '\n')); line = end + 1) {
        Extent extent = {strtoull(line, &line, 16)};
        extent.end = strtoull(line + 1, &line, 16);
        add(m, extent, starts_with(line, " r"), starts_with(line, " rw-p 00000000 00:00 0 "));
    }
    m->is_complete = true;
}

/* Asking about one address takes microseconds, and the whole list a hundred times as long. */
static void look_up(void *context) {
    const Lookup *l = context;
    Query query = {sizeof query, QUERY_OR_NEXT, l->address};
    if (ioctl(l->file, QUERY_REQUEST, &query) != 0) {
        list_all(l->mappings, l->file);
        return;
    }
    add(l->mappings, (Extent){query.start, query.end}, query.permissions & QUERY_READABLE,
        (query.permissions & (QUERY_WRITABLE | QUERY_SHARED)) == QUERY_WRITABLE && !query.inode);
}

static const Mapping *find_known(const Mappings *m, uint64_t address) {
    vec_each (mapping, &m->known)
        if (mapping->extent.start <= address && address < mapping->extent.end)
            return mapping;
    return NULL;
}

static const Mapping *find(Mappings *m, uint64_t address) {
    const Mapping *known = find_known(m, address);
    Lookup lookup = {m, known || m->is_complete ? -1 : open("/proc/self/maps", O_RDONLY | O_CLOEXEC), address};
    if (lookup.file < 0)
        return known;
    bool works = arena_try(m->arena, look_up, &lookup);
    close(lookup.file);
    if (!works)
        bail_with(m->arena, &m->arena->status);
    return find_known(m, address);
}

MappingKind mappings_kind(Mappings *mappings, Extent bytes) {
    MappingKind kind = bytes.start < bytes.end ? MAPPING_ANONYMOUS : MAPPING_UNREADABLE;
    for (uint64_t at = bytes.start; at < bytes.end && kind != MAPPING_UNREADABLE;) {
        const Mapping *mapping = find(mappings, at);
        if (!mapping)
            return MAPPING_UNREADABLE;
        kind = MIN(kind, mapping->kind);
        at = mapping->extent.end;
    }
    return kind;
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
