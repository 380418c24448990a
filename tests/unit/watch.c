#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file_watch.h"
#include "unit.h"

enum { PAGES = 600, BYTES = PAGES * PAGE_BYTES };

static char *map_memory(char *at) {
    char *memory = mmap(at, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memset(memory, 1, BYTES);
}

static Extent pages_of(const char *memory, uint64_t first, uint64_t end) {
    return (Extent){(uintptr_t)memory + first * PAGE_BYTES, (uintptr_t)memory + end * PAGE_BYTES};
}

/* The sum of the written pages' numbers, counted from 1. */
static uint64_t take_sum(Watch *watch, const char *memory) {
    Extent rest = pages_of(memory, 0, PAGES), written;
    assert_true(watch_poll(watch, rest));
    uint64_t sum = 0;
    while (watch_take_written(watch, &rest, &written))
        for (; written.start < written.end; written.start += PAGE_BYTES)
            sum += (written.start - (uintptr_t)memory) / PAGE_BYTES + 1;
    return sum;
}

static Watch *open_clean(const char *memory, uint64_t first, uint64_t end) {
    Extent pages = pages_of(memory, first, end);
    Watch *watch = watch_open(&pages, 1);
    assert_non_null(watch);
    assert_int_equal(take_sum(watch, memory), (first + 1 + end) * (end - first) / 2);
    return watch;
}

static void need_watches(void) {
    if (watch_obstacle())
        skip();
}

TEST(a_watch_finds_stores_and_system_calls) {
    need_watches();
    char *memory = map_memory(NULL);
    Watch *watch = open_clean(memory, 0, PAGES);
    assert_int_equal(take_sum(watch, memory), 0);
    int zeroes = open("/dev/zero", O_RDONLY);
    assert_int_equal(read(zeroes, memory + 8 * (size_t)PAGE_BYTES - 1, 2), 2);
    close(zeroes);
    assert_int_equal(take_sum(watch, memory), 8 + 9);
    /* These are more runs than one scan lists. */
    for (size_t page = 0; page < PAGES; page += 2)
        memory[page * PAGE_BYTES] = 2;
    assert_int_equal(take_sum(watch, memory), PAGES / 2 * (PAGES / 2));
    assert_int_equal(watch_fault_count(watch, true), 2 + PAGES / 2);
    watch_close(watch);
    munmap(memory, BYTES);
}

TEST(watches_that_overlap_each_see_a_write) {
    need_watches();
    char *memory = map_memory(NULL);
    Watch *low = open_clean(memory, 0, 20);
    memory[15 * (size_t)PAGE_BYTES] = 2;
    Watch *high = open_clean(memory, 10, 30);
    memory[12 * (size_t)PAGE_BYTES] = 2;
    assert_int_equal(take_sum(high, memory), 13);
    watch_close(high);
    assert_int_equal(take_sum(low, memory), 13 + 16);
    map_memory(memory);
    assert_false(watch_poll(low, pages_of(memory, 0, PAGES)));
    watch_close(low);
    munmap(memory, BYTES);
}

TEST(a_file_holds_until_it_has_a_writer) {
    char path[] = "/dev/shm/bromo-XXXXXX";
    if (!mapping_at((uintptr_t)path, &(Mapping){0}, NULL, 0))
        skip();
    int writer = mkstemp(path), reader = open(path, O_RDONLY);
    assert_int_equal(ftruncate(writer, BYTES), 0);
    char *bytes = mmap(NULL, BYTES, PROT_READ, MAP_SHARED, reader, 0);
    Extent pages = pages_of(bytes, 1, 9);
    FileWatch watch;
    assert_false(is_private_memory(pages));
    assert_false(file_watch_open(&watch, pages));
    close(writer);
    assert_true(file_watch_open(&watch, pages));
    close(open(path, O_RDONLY));
    assert_true(file_watch_holds(&watch));

    writer = open(path, O_RDWR);
    char *written = mmap(NULL, BYTES, PROT_WRITE, MAP_SHARED, writer, 0);
    close(writer);
    written[PAGE_BYTES] = 1;
    munmap(written, BYTES);
    assert_false(file_watch_holds(&watch));
    file_watch_close(&watch);

    assert_true(file_watch_open(&watch, pages));
    assert_ptr_equal(mmap(bytes, BYTES, PROT_READ, MAP_SHARED | MAP_FIXED, reader, PAGE_BYTES), bytes);
    assert_false(file_watch_holds(&watch));
    file_watch_close(&watch);
    munmap(bytes, BYTES);
    close(reader);
    unlink(path);
}
