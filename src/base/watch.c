#include "base/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bitmap.h"
#include "base/file_watch.h"

/* From PAGEMAP_SCAN(2const) and ioctl_userfaultfd(2). The headers of the oldest system that builds Bromo lack them. */
typedef struct {
    uint64_t size, flags, start, end, walk_end, runs, run_count, most_pages, inverted, required, any_of, returned;
} Scan;
typedef struct {
    Extent pages;
    uint64_t categories;
} ScannedRun;
#define SCAN_PAGEMAP _IOWR('f', 16, Scan)
enum { SCAN_PROTECTS = 1, SCAN_NEEDS_REGISTRATION = 2, CATEGORY_WRITTEN = 2 };
enum { FEATURE_UNPOPULATED = 1 << 13, FEATURE_ASYNC = 1 << 15 };

enum { RUNS_IN_A_SCAN = 128 };

typedef struct {
    Extent pages;
    uint32_t first_bit;
} Part;

struct Watch {
    Watch *next;
    uint32_t *written; /* a bit for each page */
    uint64_t faults;
    FileWatch file; /* in place of protection */
    uint32_t part_count;
    Part parts[];
};

static int faults_file = -1, pagemap_file = -1;
static const char *obstacle;
/* Guards all below. A scan hides its findings from later ones, so it holds this until every watch has them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Watch *watches;
static uint32_t extent_count;

static const char *open_files(void) {
    static const char *const too_old = "it needs Linux 6.7 or later, built with userfaultfd";
    faults_file = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
    if (faults_file < 0 && (errno == EPERM || errno == EACCES))
        return "the userfaultfd system call is forbidden; in a container, allow it in the seccomp profile";
    if (faults_file < 0 ||
        ioctl(faults_file, UFFDIO_API, &(struct uffdio_api){UFFD_API, FEATURE_ASYNC | FEATURE_UNPOPULATED}) != 0)
        return too_old;
    pagemap_file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap_file < 0)
        return "/proc/self/pagemap cannot be read; mount /proc, and run a java that is not setuid";
    return ioctl(pagemap_file, SCAN_PAGEMAP, &(Scan){sizeof(Scan)}) < 0 ? too_old : NULL;
}

static void set_up(void) {
    obstacle = open_files();
}

const char *watch_obstacle(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return obstacle;
}

static const Part *parts_end(const Watch *watch) {
    return watch->parts + watch->part_count;
}

/* The first that ends above the address. */
static const Part *part_from(const Watch *watch, uint64_t address) {
    const Part *low = watch->parts, *high = parts_end(watch);
    while (low < high) {
        const Part *middle = low + (high - low) / 2;
        if (middle->pages.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

#define parts_each(part, watch, within) \
    for (const Part *part = part_from(watch, (within).start); \
         part < parts_end(watch) && part->pages.start < (within).end; part++)

/* Of the page at this address, or of the part's nearest edge. */
static uint32_t bit_at(const Part *part, uint64_t address) {
    address = MIN(MAX(address, part->pages.start), part->pages.end);
    return part->first_bit + (uint32_t)((address - part->pages.start) / PAGE_BYTES);
}

static uint64_t address_at(const Part *part, uint32_t bit) {
    return part->pages.start + (uint64_t)(bit - part->first_bit) * PAGE_BYTES;
}

static void tell_all(Extent written) {
    for (Watch *watch = watches; watch; watch = watch->next) {
        parts_each (part, watch, written) {
            uint32_t end = bit_at(part, written.end);
            for (uint32_t bit = bit_at(part, written.start);
                 (bit = bitmap_find(watch->written, bit, end, false)) < end;) {
                uint32_t stop = bitmap_find(watch->written, bit, end, true);
                watch->faults += stop - bit;
                bitmap_set(watch->written, bit, stop);
            }
        }
    }
}

static bool scan(Extent pages) {
    ScannedRun runs[RUNS_IN_A_SCAN];
    for (int count = RUNS_IN_A_SCAN; count == RUNS_IN_A_SCAN && pages.start < pages.end;) {
        Scan request = {sizeof request,
                        SCAN_PROTECTS | SCAN_NEEDS_REGISTRATION,
                        pages.start,
                        pages.end,
                        .runs = (uintptr_t)runs,
                        .run_count = RUNS_IN_A_SCAN,
                        .required = CATEGORY_WRITTEN,
                        .returned = CATEGORY_WRITTEN};
        count = ioctl(pagemap_file, SCAN_PAGEMAP, &request);
        if (count < 0) {
            tell_all(pages); /* it may have protected some of them */
            return false;
        }
        for (int i = 0; i < count; i++)
            tell_all(runs[i].pages);
        pages.start = request.walk_end;
    }
    return true;
}

bool watch_poll(Watch *watch, Extent pages) {
    if (watch->file.file)
        return file_watch_holds(&watch->file);
    bool holds = true;
    pthread_mutex_lock(&lock);
    parts_each (part, watch, pages)
        holds = holds && scan((Extent){MAX(pages.start, part->pages.start), MIN(pages.end, part->pages.end)});
    pthread_mutex_unlock(&lock);
    return holds;
}

bool watch_take_written(Watch *watch, Extent *rest, Extent *written) {
    *written = (Extent){0};
    pthread_mutex_lock(&lock);
    parts_each (part, watch, *rest) {
        uint32_t end = bit_at(part, rest->end);
        uint32_t from = bitmap_find(watch->written, bit_at(part, rest->start), end, true);
        if (from == end)
            continue;
        end = bitmap_find(watch->written, from, end, false);
        for (uint32_t bit = from; bit < end; bit++)
            watch->written[bit / 32] &= ~(1U << bit % 32);
        *written = (Extent){address_at(part, from), address_at(part, end)};
        rest->start = written->end;
        break;
    }
    pthread_mutex_unlock(&lock);
    return written->end != 0;
}

uint64_t watch_fault_count(Watch *watch, bool reset) {
    pthread_mutex_lock(&lock);
    uint64_t faults = watch->faults;
    watch->faults = reset ? 0 : faults;
    pthread_mutex_unlock(&lock);
    return faults;
}

/* Ends the protection of those of the pages that no watch has. */
static void release_pages(Extent pages) {
    while (pages.start < pages.end) {
        Extent wanted = {pages.end, pages.end};
        for (const Watch *watch = watches; watch; watch = watch->next) {
            const Part *part = part_from(watch, pages.start);
            if (part < parts_end(watch) && part->pages.start < wanted.start)
                wanted = part->pages;
        }
        if (wanted.start > pages.start)
            ioctl(faults_file, UFFDIO_UNREGISTER, &(struct uffdio_range){pages.start, wanted.start - pages.start});
        pages.start = wanted.end;
    }
}

void watch_close(Watch *watch) {
    if (!watch)
        return;
    pthread_mutex_lock(&lock);
    Watch **link = &watches;
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
    extent_count -= watch->part_count;
    for (const Part *part = watch->parts; part < parts_end(watch) && !watch->file.file; part++)
        release_pages(part->pages);
    pthread_mutex_unlock(&lock);
    file_watch_close(&watch->file);
    free(watch);
}

static Watch *add_watch(const Extent *extents, uint32_t count, FileWatch file) {
    uint64_t pages = 0;
    for (uint32_t i = 0; i < count; i++)
        pages += page_count(extents[i]);
    size_t size = sizeof(Watch) + count * sizeof(Part) + bitmap_words((uint32_t)pages) * sizeof(uint32_t);
    Watch *watch = watch_obstacle() || pages > UINT32_MAX ? NULL : calloc(1, size);
    if (!watch) {
        file_watch_close(&file);
        return NULL;
    }
    watch->file = file;
    watch->part_count = count;
    watch->written = (uint32_t *)(void *)(watch->parts + count);
    bitmap_set(watch->written, 0, (uint32_t)pages);
    for (uint32_t i = 0, bit = 0; i < count; bit += (uint32_t)page_count(extents[i++]))
        watch->parts[i] = (Part){extents[i], bit};
    pthread_mutex_lock(&lock);
    watch->next = watches;
    watches = watch;
    extent_count += count;
    bool works = extent_count <= MOST_WATCHED_EXTENTS;
    for (uint32_t i = 0; i < count && works && !file.file; i++) {
        struct uffdio_register request = {{extents[i].start, extents[i].end - extents[i].start},
                                          UFFDIO_REGISTER_MODE_WP};
        works = ioctl(faults_file, UFFDIO_REGISTER, &request) == 0;
    }
    pthread_mutex_unlock(&lock);
    if (works)
        return watch;
    watch_close(watch);
    return NULL;
}

Watch *watch_open(const Extent *extents, uint32_t count) {
    return add_watch(extents, count, (FileWatch){0});
}

Watch *watch_open_any(Extent pages) {
    FileWatch file = {0};
    return is_private_memory(pages) || file_watch_open(&file, pages) ? add_watch(&pages, 1, file) : NULL;
}
