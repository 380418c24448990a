/* Tells whether a read-only mapping of a file can have changed. No page fault shows that, since any process may write
 * the file. But a writer must have it open: a lease shows that none does, and inotify says when to ask again.
 * This needs a local file that the user owns. Any thread may call these. */
#pragma once

#include "base/mapping.h"

typedef struct {
    struct WatchedFile *file; /* null if nothing is watched */
    uint64_t version;
    Extent pages;
    Mapping mapping;
} FileWatch;

/* False if the pages are not such a mapping. */
bool file_watch_open(FileWatch *watch, Extent pages);
/* False once the file has been open for writing, or the pages hold something else. */
bool file_watch_holds(const FileWatch *watch);
void file_watch_close(FileWatch *watch);
