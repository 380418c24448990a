/* Tells which pages of the process's memory have been written, by any code or thread, or by the kernel.
 *
 * Linux 6.7 and later can write-protect pages through a userfaultfd in such a way that it handles the faults itself.
 * One scan then lists the pages that were written, and protects them again. A clean page costs that scan about 2 ns,
 * and the first write to a protected page costs the writer over 1 us. Watches may overlap. Any thread may call these.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PAGE_BYTES = 4096 };
/* Each extent may split a mapping in three, and a process may have only 65,530 mappings. */
enum { MOST_WATCHED_EXTENTS = 4096 };

/* Addresses from `start` up to but not including `end`. */
typedef struct {
    uint64_t start, end;
} Extent;

static inline Extent whole_pages(Extent bytes) {
    return (Extent){bytes.start / PAGE_BYTES * PAGE_BYTES, (bytes.end + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES};
}

static inline uint64_t page_count(Extent pages) {
    return (pages.end - pages.start) / PAGE_BYTES;
}

#define EVERYWHERE ((Extent){0, UINT64_MAX})

typedef struct Watch Watch;

/* Null if watches work here. Otherwise why they do not, and how to allow them. */
const char *watch_obstacle(void);
/* The extents are whole pages of private memory, in order and apart. Every page starts as written. Null if they cannot
 * be watched. */
Watch *watch_open(const Extent *extents, uint32_t count);
/* Likewise, for pages of any kind. If they map a file, it ends the watch's use when that may have changed. */
Watch *watch_open_any(Extent pages);
/* Takes null too. */
void watch_close(Watch *watch);
/* Brings what is known of these pages up to date. False if some have been mapped anew, which ends the watch's use. */
bool watch_poll(Watch *watch, Extent pages);
/* Finds the first run of written pages in `*rest`, moves the start of that past it, and counts the run as clean. False
 * if there is none. */
bool watch_take_written(Watch *watch, Extent *rest, Extent *written);
/* How many clean pages have been written since the count was last `reset`. */
uint64_t watch_fault_count(Watch *watch, bool reset);
