#include "base/file_watch.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/thread.h"

enum { MOST_FILES = 64 };

typedef struct WatchedFile {
    uint64_t inode, device;
    int descriptor; /* inotify's */
    uint32_t users;
    uint64_t version; /* rises whenever it may have been written */
    bool is_quiet;    /* it had no writer after it was last opened */
} WatchedFile;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int events = -1;
static WatchedFile files[MOST_FILES];

static void note_event(const struct inotify_event *event) {
    for (WatchedFile *file = files; file < files + MOST_FILES; file++) {
        if (file->descriptor != event->wd && !(event->mask & IN_Q_OVERFLOW))
            continue;
        file->is_quiet = false;
        file->version += event->mask != IN_OPEN;
        if (event->mask & IN_IGNORED) /* it is gone, and another file may get its number */
            file->inode = 0;
    }
}

/* The events of a file have no name, so they are all of one size. */
static void read_events(void) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the descriptor does not block. */
    for (struct inotify_event event; read(events, &event, sizeof event) == sizeof event;)
        note_event(&event);
}

/* Another machine may write to any other kind. */
static bool is_local(int descriptor) {
    static const __fsword_t kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                       F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs system;
    for (size_t i = 0; i < COUNT_OF(kinds) && fstatfs(descriptor, &system) == 0; i++)
        if (system.f_type == kinds[i])
            return true;
    return false;
}

typedef struct {
    const char *path;
    uint64_t inode;
    pthread_barrier_t turn;
    bool has_no_writer;
} Probe;

/* Closing a file ends the locks that its table of descriptors has on it, so this thread takes a table of its own. A
 * writer that meets the lease raises a signal, which must be one that does nothing. */
static void *probe_writers(void *context) {
    Probe *probe = context;
    int descriptor = close_range(0, ~0U, CLOSE_RANGE_UNSHARE) == 0 ? open(probe->path, O_RDONLY | O_NONBLOCK) : -1;
    pthread_barrier_wait(&probe->turn); /* the caller discards the event of that */
    pthread_barrier_wait(&probe->turn);
    if (descriptor < 0)
        return NULL;
    struct stat status;
    probe->has_no_writer = fstat(descriptor, &status) == 0 && status.st_ino == probe->inode && is_local(descriptor) &&
                           fcntl(descriptor, F_SETSIG, SIGURG) == 0 && fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0;
    close(descriptor);
    return NULL;
}

/* Reads the events, and looks for writers if the file has been opened since that was last done. */
static void update(WatchedFile *file, uint64_t address) {
    char path[PATH_MAX];
    read_events();
    if (file->is_quiet || !mapping_at(address, &(Mapping){0}, path, sizeof path))
        return;
    Probe probe = {path, file->inode};
    pthread_t thread;
    pthread_barrier_init(&probe.turn, NULL, 2);
    if (thread_start(&thread, probe_writers, &probe)) {
        pthread_barrier_wait(&probe.turn);
        read_events();
        pthread_barrier_wait(&probe.turn);
        pthread_join(thread, NULL);
    }
    pthread_barrier_destroy(&probe.turn);
    file->is_quiet = probe.has_no_writer;
    file->version += !probe.has_no_writer;
    read_events(); /* a writer may have left just before the lease */
}

static WatchedFile *use_file(const Mapping *mapping, const char *path) {
    WatchedFile *found = NULL;
    for (WatchedFile *file = files; file < files + MOST_FILES; file++)
        if (file->users ? file->inode == mapping->inode && file->device == mapping->device : !found)
            found = file;
    if (found && !found->users) {
        int descriptor = inotify_add_watch(events, path, IN_OPEN | IN_MODIFY | IN_CLOSE_WRITE | IN_MASK_CREATE);
        if (descriptor < 0)
            return NULL;
        *found = (WatchedFile){mapping->inode, mapping->device, descriptor};
    }
    if (found)
        found->users++;
    return found;
}

bool file_watch_open(FileWatch *watch, Extent pages) {
    char path[PATH_MAX];
    *watch = (FileWatch){.pages = pages};
    const Mapping *mapping = &watch->mapping;
    if (!mapping_at(pages.start, &watch->mapping, path, sizeof path) || !mapping->inode || mapping->is_writable)
        return false;
    pthread_mutex_lock(&lock);
    events = events >= 0 ? events : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    WatchedFile *file = watch->file = events >= 0 ? use_file(mapping, path) : NULL;
    if (file) {
        update(file, pages.start);
        watch->version = file->version;
    }
    pthread_mutex_unlock(&lock);
    if (file && !file_watch_holds(watch))
        file_watch_close(watch);
    return watch->file != NULL;
}

bool file_watch_holds(const FileWatch *watch) {
    Mapping now;
    if (!mapping_at(watch->pages.start, &now, NULL, 0) || now.pages.end < watch->pages.end || now.is_writable ||
        now.inode != watch->mapping.inode || now.device != watch->mapping.device || now.origin != watch->mapping.origin)
        return false;
    pthread_mutex_lock(&lock);
    update(watch->file, watch->pages.start);
    bool holds = watch->file->is_quiet && watch->file->version == watch->version;
    pthread_mutex_unlock(&lock);
    return holds;
}

void file_watch_close(FileWatch *watch) {
    if (!watch->file)
        return;
    pthread_mutex_lock(&lock);
    if (!--watch->file->users)
        inotify_rm_watch(events, watch->file->descriptor);
    pthread_mutex_unlock(&lock);
    watch->file = NULL;
}
