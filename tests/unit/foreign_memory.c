#include "base/foreign_memory.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bus_errors.h"
#include "unit.h"

enum { ANONYMOUS, IN_FILE, PAST_FILE, FORBIDDEN, UNMAPPED, LAST, PAGES };

/* A page of each of those kinds. */
static char *map_pages(void) {
    char *pages = mmap(NULL, (size_t)PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int file = memfd_create("foreign", 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    assert_int_equal(ftruncate(file, PAGE_BYTES), 0);
    assert_ptr_not_equal(mmap(pages + PAGE_BYTES, 2UL * PAGE_BYTES, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0),
                         MAP_FAILED);
    close(file);
    assert_int_equal(mprotect(pages + (size_t)FORBIDDEN * PAGE_BYTES, PAGE_BYTES, PROT_NONE), 0);
    assert_int_equal(munmap(pages + (size_t)UNMAPPED * PAGE_BYTES, PAGE_BYTES), 0);
    return pages;
}

static Extent span(const char *pages, uint64_t first, uint64_t last) {
    return (Extent){(uintptr_t)pages + first * PAGE_BYTES + 1, (uintptr_t)pages + last * PAGE_BYTES + 2};
}

TEST(memory_has_the_least_kind_of_its_pages) {
    for (int lists = 0; lists < 2; lists++) {
        char *pages = map_pages();
        MemoryMap map = {arena};
        if (lists)
            memory_map_complete(&map);
        assert_int_equal(memory_kind(&map, span(pages, ANONYMOUS, ANONYMOUS)), MEMORY_ANONYMOUS);
        assert_int_equal(memory_kind(&map, span(pages, ANONYMOUS, PAST_FILE)), MEMORY_READABLE);
        assert_int_equal(memory_kind(&map, span(pages, IN_FILE, FORBIDDEN)), MEMORY_UNREADABLE);
        assert_int_equal(memory_kind(&map, span(pages, UNMAPPED, LAST)), MEMORY_UNREADABLE);
    }
}

TEST(copying_foreign_memory_fails_where_reading_would_crash) {
    char *pages = map_pages(), copy[PAGE_BYTES];
    assert_true(copy_foreign_memory(copy, span(pages, ANONYMOUS, ANONYMOUS).start, PAGE_BYTES));
    for (uint64_t page = IN_FILE; page <= UNMAPPED; page++)
        assert_false(copy_foreign_memory(copy, span(pages, page, page).start, PAGE_BYTES));
}

static void read_byte(void *address) {
    (void)*(volatile char *)address;
}

static void stand_in_for_the_jvm(int number, siginfo_t *info, void *context) {
    (void)info, (void)context;
    signal(number, SIG_DFL);
}

TEST(a_bus_error_cuts_the_work_short) {
    char *pages = map_pages();
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = stand_in_for_the_jvm, .sa_flags = SA_SIGINFO}, NULL);
    assert_true(bus_errors_are_caught());
    for (int round = 0; round < 2; round++) {
        assert_true(bus_errors_survive(read_byte, pages + (size_t)IN_FILE * PAGE_BYTES));
        assert_false(bus_errors_survive(read_byte, pages + (size_t)PAST_FILE * PAGE_BYTES));
    }
}
