#include "base/cgroup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

/* Version 1 spells "no limit" as a number just under 2^63. */
static const uint64_t unlimited = UINT64_C(1) << 62;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The number after `key` at the start of a line, or `otherwise`. */
static uint64_t read_number(const char *folder, const char *name, const char *key, uint64_t otherwise) {
    FILE *file = open_in(folder, name);
    char line[200];
    while (file && fgets(line, sizeof line, file)) {
        char *start = line + strlen(key), *end;
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        uint64_t number = strtoull(start, &end, 10);
        otherwise = end == start ? otherwise : number;
        break;
    }
    if (file)
        fclose(file);
    return otherwise;
}

/* A container sees its own group at the mount point, and the host's path below that does not exist. So every folder
 * from the full path up to the mount point is tried. */
static void find_tightest(Cgroup *cgroup, const char *root, const char *path, bool unified) {
    char folder[PATH_MAX];
    size_t mount = (size_t)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, unified ? "" : "/memory");
    if (mount >= sizeof folder)
        return;
    snprintf(folder + mount, sizeof folder - mount, "%s", path);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder + mount, '/')) {
        *end = '\0';
        uint64_t limit = read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", "", UINT64_MAX);
        if (limit < unlimited && limit < cgroup->limit) {
            cgroup->limit = limit;
            cgroup->unified = unified;
            memcpy(cgroup->folder, folder, sizeof folder);
        }
    }
}

void cgroup_find(Cgroup *cgroup, const char *root) {
    cgroup->limit = UINT64_MAX;
    FILE *groups = open_in(root, "proc/self/cgroup");
    char line[PATH_MAX];
    /* Each line is id:controllers:path, and version 2 names no controllers. */
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (path && (!*controllers || strstr(controllers, "memory")))
            find_tightest(cgroup, root, path, !*controllers);
    }
    if (groups)
        fclose(groups);
}

uint64_t cgroup_headroom(const Cgroup *cgroup) {
    if (cgroup->limit == UINT64_MAX)
        return UINT64_MAX;
    const char *folder = cgroup->folder;
    bool unified = cgroup->unified;
    uint64_t used = read_number(folder, unified ? "memory.current" : "memory.usage_in_bytes", "", 0);
    uint64_t cached = read_number(folder, "memory.stat", unified ? "inactive_file " : "total_inactive_file ", 0) +
                      read_number(folder, "memory.stat", unified ? "active_file " : "total_active_file ", 0);
    used -= MIN(used, cached);
    return cgroup->limit - MIN(cgroup->limit, used);
}
