/* The memory limit that the process's control groups set, in either version of their interface. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t limit;        /* the tightest one, of the process's group and those above it; UINT64_MAX if none */
    char folder[PATH_MAX]; /* of the group that sets it */
    bool unified;          /* version 2 */
} Cgroup;

/* `root` goes before /proc and /sys: it is empty, except in tests. */
void cgroup_find(Cgroup *cgroup, const char *root);
/* The bytes that the group can still take, counting the file pages that the kernel would drop first. */
uint64_t cgroup_headroom(const Cgroup *cgroup);
