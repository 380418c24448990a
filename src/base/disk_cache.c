#include "base/disk_cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#define XXH_DEBUGLEVEL 0
#include <xxhash.h>

enum { FILES = 2048, LARGEST_ENTRY = 256 << 10 };

typedef struct {
    CacheKey key;
    uint64_t checksum;
} EntryHeader;

CacheKey cache_key(const char *const *parts, size_t count) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    for (size_t i = 0; i < count; i++)
        XXH3_128bits_update(&state, parts[i], strlen(parts[i]) + 1);
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return (CacheKey){hash.low64, hash.high64};
}

uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

static void name_entry(char *path, const char *folder, CacheKey key, const char *suffix) {
    snprintf(path, PATH_MAX, "%s/%03x%s", folder, (unsigned)(key.low % FILES), suffix);
}

void *cache_read(const char *folder, CacheKey key, uint64_t *size) {
    char path[PATH_MAX];
    name_entry(path, folder, key, "");
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat status;
    EntryHeader header;
    /* It is going to be executed, so no one else may have written it. */
    bool trusted = fstat(file, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
                   status.st_size > (off_t)sizeof header && status.st_size <= (off_t)sizeof header + LARGEST_ENTRY;
    *size = trusted ? (uint64_t)status.st_size - sizeof header : 0;
    void *bytes = trusted ? calloc(*size + 1, 1) : NULL;
    bool valid =
        bytes && readv(file, (struct iovec[]){{&header, sizeof header}, {bytes, *size}}, 2) == status.st_size &&
        header.key.low == key.low && header.key.high == key.high && header.checksum == XXH3_64bits(bytes, *size);
    close(file);
    if (valid)
        return bytes;
    free(bytes);
    return NULL;
}

void cache_write(const char *folder, CacheKey key, const void *bytes, uint64_t size) {
    char path[PATH_MAX], partial[PATH_MAX];
    name_entry(path, folder, key, "");
    name_entry(partial, folder, key, ".XXXXXX");
    mkdir(folder, S_IRWXU);
    int file = size <= LARGEST_ENTRY ? mkostemp(partial, O_CLOEXEC) : -1;
    if (file < 0)
        return;
    EntryHeader header = {key, XXH3_64bits(bytes, size)};
    bool written = writev(file, (struct iovec[]){{&header, sizeof header}, {(void *)bytes, size}}, 2) ==
                   (ssize_t)(sizeof header + size);
    if (close(file) != 0 || !written || rename(partial, path) != 0)
        unlink(partial);
}
