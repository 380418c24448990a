#include "base/budget.h"

#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "unit.h"

/* Small enough that no cgroup is asked about it. */
enum { LIMIT = 1 << 20, MEGABYTE = 1 << 20, THREADS = 4 };

/* Whether exactly this much is left. */
static bool has_room_for_just(size_t bytes) {
    if (!budget_reserve(bytes))
        return false;
    bool is_full = !budget_reserve(1);
    budget_return(bytes + !is_full);
    return is_full;
}

TEST(budget_refuses_the_first_byte_over_its_limit) {
    budget_set(LIMIT);
    assert_false(budget_reserve(LIMIT + 1));
    assert_true(budget_reserve(100));
    assert_false(budget_reserve(SIZE_MAX - 50));
    assert_true(has_room_for_just(LIMIT - 100));
    budget_return(100);
    assert_true(has_room_for_just(LIMIT));
    budget_set(SIZE_MAX);
}

TEST(budget_charges_may_pass_the_limit_and_set_the_peak) {
    size_t much = budget_peak() + (size_t)2 * LIMIT;
    budget_set(LIMIT);
    assert_true(has_room_for_just(LIMIT));
    budget_charge(much);
    assert_false(budget_reserve(1));
    budget_return(much);
    assert_true(has_room_for_just(LIMIT));
    assert_int_equal(budget_peak(), much);
    budget_set(SIZE_MAX);
}

static atomic_int holders, most_holders;

static void *contend(void *unused) {
    for (int i = 0; i < 100000; i++) {
        if (!budget_reserve(LIMIT))
            continue;
        int now = ++holders;
        if (now > most_holders)
            most_holders = now;
        holders--;
        budget_return(LIMIT);
    }
    return unused;
}

TEST(budget_gives_no_byte_to_two_threads) {
    budget_set(LIMIT);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, contend, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(most_holders, 1);
    assert_true(has_room_for_just(LIMIT));
    budget_set(SIZE_MAX);
}

typedef struct {
    Spares spares;
    _Atomic size_t bytes;
    _Atomic int64_t used;
} Kept;

static bool trim_kept(Spares *spares, int64_t time) {
    Kept *kept = (Kept *)spares;
    if (kept->used < time)
        budget_return(atomic_exchange(&kept->bytes, 0));
    return kept->bytes > 0;
}

static void keep(Kept *kept, size_t bytes, int64_t used) {
    budget_charge(bytes);
    kept->used = used;
    kept->bytes += bytes;
    budget_watch(&kept->spares);
}

static bool is_freed_within(const Kept *kept, int seconds) {
    for (int i = 0; kept->bytes && i < seconds * 100; i++)
        nanosleep(&(struct timespec){.tv_nsec = 10 * MILLISECOND}, NULL);
    return !kept->bytes;
}

/* No time that the trimmer passes is later. */
static const int64_t still_in_use = INT64_MAX - 1;

TEST(budget_frees_spares_only_for_a_request_that_needs_them) {
    static Kept first = {{trim_kept}}, second = {{trim_kept}};
    budget_set(LIMIT);
    assert_true(has_room_for_just(LIMIT));
    keep(&first, 100, still_in_use);
    keep(&second, 200, still_in_use);
    keep(&first, 100, still_in_use);
    assert_true(budget_reserve(LIMIT - 400));
    assert_false(budget_reserve(LIMIT + 1));
    assert_int_equal(first.bytes + second.bytes, 400);
    assert_true(has_room_for_just(400));
    budget_return(LIMIT - 400);
    budget_set(SIZE_MAX);
}

TEST(budget_frees_idle_spares_until_it_is_stopped) {
    static Kept idle = {{trim_kept}}, busy = {{trim_kept}};
    keep(&busy, 100, still_in_use);
    keep(&idle, 100, INT64_MIN);
    assert_true(is_freed_within(&idle, 30));
    assert_int_equal(busy.bytes, 100);
    busy.used = INT64_MIN;
    assert_true(is_freed_within(&busy, 30));
    /* The trimmer had nothing left to watch, so this needs a new one. */
    keep(&idle, 100, INT64_MIN);
    assert_true(is_freed_within(&idle, 30));
    budget_stop();
    keep(&idle, 100, INT64_MIN);
    assert_false(is_freed_within(&idle, 2));
}

TEST(budget_follows_the_heap_above_a_floor) {
    Cgroup own;
    cgroup_find(&own, "");
    budget_follow_heap((size_t)400 * MEGABYTE);
    assert_int_equal(budget_limit(), MIN((size_t)200 * MEGABYTE, own.limit / 12));
    budget_follow_heap(MEGABYTE);
    assert_int_equal(budget_limit(), MIN((size_t)64 * MEGABYTE, own.limit / 12));
    budget_set(SIZE_MAX);
}

typedef struct {
    const char *path, *text;
} File;

static void write_under(const char *root, File file) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, file.path);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *stream = fopen(path, "we");
    if (!stream)
        abort();
    fputs(file.text, stream);
    fclose(stream);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* On a machine that has only these files. The list ends with an empty entry. */
static void assert_cgroup(uint64_t limit, uint64_t headroom, const File *files) {
    char root[] = "/tmp/bromo-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (const File *file = files; file->path; file++)
        write_under(root, *file);
    Cgroup cgroup;
    cgroup_find(&cgroup, root);
    uint64_t found_headroom = cgroup_headroom(&cgroup);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(cgroup.limit, limit);
    assert_int_equal(found_headroom, headroom);
}

#define ASSERT_CGROUP(limit, headroom, ...) assert_cgroup(limit, headroom, (File[]){__VA_ARGS__, {0}})
#define GROUPS "proc/self/cgroup"
#define V1 "sys/fs/cgroup/memory/"
#define V2 "sys/fs/cgroup/"

TEST(cgroup_takes_the_tightest_limit_and_that_groups_usage) {
    ASSERT_CGROUP(1000, 700, {GROUPS, "0::/a/b/c\n"}, {V2 "a/b/c/memory.max", "max\n"}, {V2 "a/b/memory.max", "1000\n"},
                  {V2 "a/memory.max", "2000\n"}, {V2 "a/other/memory.max", "10\n"},
                  {V2 "a/b/c/memory.current", "100\n"}, {V2 "a/b/memory.current", "300\n"});
    ASSERT_CGROUP(500, 500, {GROUPS, "0::/a/b\n"}, {V2 "a/b/memory.max", "1000\n"}, {V2 "a/memory.max", "500\n"});
}

TEST(cgroup_of_a_container_is_at_the_mount_point) {
    ASSERT_CGROUP(1000, 1000, {GROUPS, "0::/\n"}, {V2 "memory.max", "1000\n"});
    ASSERT_CGROUP(1000, 1000, {GROUPS, "4:memory:/docker/a:b"}, {V1 "memory.limit_in_bytes", "1000\n"});
}

TEST(cgroup_version_1_is_found_among_other_controllers) {
    ASSERT_CGROUP(1000, 600, {GROUPS, "9:name=systemd:/b\n5:cpu:/b\n4:blkio,memory:/a\n0::/\n"},
                  {V1 "a/memory.limit_in_bytes", "1000\n"}, {V1 "a/memory.usage_in_bytes", "400\n"},
                  {V1 "b/memory.limit_in_bytes", "10\n"});
}

TEST(cgroup_counts_file_pages_as_room) {
    ASSERT_CGROUP(1000, 330, {GROUPS, "0::/\n"}, {V2 "memory.max", "1000\n"}, {V2 "memory.current", "900\n"},
                  {V2 "memory.stat", "anon 600\nfile 300\ninactive_file 200\nactive_file 30\n"});
    ASSERT_CGROUP(
        1000, 330, {GROUPS, "4:memory:/\n"}, {V1 "memory.limit_in_bytes", "1000\n"},
        {V1 "memory.usage_in_bytes", "900\n"},
        {V1 "memory.stat", "inactive_file 1\nactive_file 2\ntotal_inactive_file 200\ntotal_active_file 30\n"});
}

TEST(cgroup_headroom_stays_between_nothing_and_the_limit) {
    ASSERT_CGROUP(1000, 0, {GROUPS, "0::/\n"}, {V2 "memory.max", "1000\n"}, {V2 "memory.current", "1200\n"});
    ASSERT_CGROUP(1000, 1000, {GROUPS, "0::/\n"}, {V2 "memory.max", "1000\n"}, {V2 "memory.current", "100\n"},
                  {V2 "memory.stat", "inactive_file 200\n"});
}

TEST(cgroup_without_a_readable_limit_has_none) {
    ASSERT_CGROUP(UINT64_MAX, UINT64_MAX, {V2 "memory.max", "1000\n"});
    ASSERT_CGROUP(UINT64_MAX, UINT64_MAX, {GROUPS, "\nnonsense\n0:\n"}, {V2 "memory.max", "1000\n"});
    ASSERT_CGROUP(UINT64_MAX, UINT64_MAX, {GROUPS, "0::/a\n"}, {V2 "a/memory.max", ""}, {V2 "memory.max", "max\n"});
    ASSERT_CGROUP(UINT64_MAX, UINT64_MAX, {GROUPS, "4:memory:/\n"},
                  {V1 "memory.limit_in_bytes", "9223372036854771712\n"});
}
