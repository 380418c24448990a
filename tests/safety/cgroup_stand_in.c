/* Preloaded, this makes a process read its cgroup's files under the folder that STAND_IN_ROOT names. */
#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) FILE *fopen(const char *path, const char *mode) {
    FILE *(*real)(const char *, const char *) = (FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen");
    const char *root = getenv("STAND_IN_ROOT");
    bool is_moved = strcmp(path, "/proc/self/cgroup") == 0 || strstr(path, "/sys/fs/cgroup") == path;
    char moved[PATH_MAX];
    if (!root || !is_moved)
        return real(path, mode);
    snprintf(moved, sizeof moved, "%s%s", root, path);
    return real(moved, mode);
}
