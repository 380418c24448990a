#include "base/bitmap.h"
#include "base/map.h"
#include "unit.h"

TEST(arena_gives_zeroed_aligned_and_separate_blocks) {
    uint8_t *blocks[200];
    size_t sizes[COUNT_OF(blocks)];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        sizes[i] = 1 + unit_random() % (i % 20 ? 300 : 100000);
        blocks[i] = arena_alloc(arena, sizes[i]);
        assert_int_equal((uintptr_t)blocks[i] % 16, 0);
        for (size_t at = 0; at < sizes[i]; at++)
            assert_int_equal(blocks[i][at], 0);
        memset(blocks[i], (int)i + 1, sizes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_true(blocks[i][0] == i + 1 && blocks[i][sizes[i] - 1] == i + 1);
    assert_ptr_not_equal(arena_alloc(arena, 0), arena_alloc(arena, 0));
}

static void allocate_forever(void *arena) {
    for (;;)
        arena_alloc(arena, 1000);
}

TEST(arena_bails_out_at_its_limit) {
    arena->limit = 3 << 20;
    assert_false(arena_try(arena, allocate_forever, arena));
    assert_int_equal(arena->status.code, STATUS_UNSUPPORTED);
    assert_contains(arena->status.message, "more than 3 MB");
    assert_in_range(arena->size, 2 << 20, 3 << 20);
    arena_release(arena);
    assert_int_equal(arena->size, 0);
    assert_string_equal(arena_format(arena, "usable %s", "again"), "usable again");
}

static void allocate_4_mb(void *arena) {
    arena_alloc(arena, 4 << 20);
}

TEST(exempt_work_passes_the_limit_and_leaves_it_standing) {
    arena->limit = 3 << 20;
    arena_exempt(arena, allocate_4_mb, arena);
    assert_int_equal(arena->size, 0);
    assert_false(arena_try(arena, allocate_4_mb, arena));
}

static void bail_at_once(void *arena) {
    bail(arena, STATUS_TRANSIENT, "inner %d", 1);
}

static void catch_and_return(void *arena) {
    assert_false(arena_try(arena, bail_at_once, arena));
}

static void catch_and_bail(void *context) {
    Arena *arena = context;
    catch_and_return(arena);
    bail(arena, STATUS_BUG, "outer, after %s", arena->status.message);
}

TEST(bailout_reaches_only_the_innermost_try) {
    assert_true(arena_try(arena, catch_and_return, arena));
    assert_int_equal(arena->status.code, STATUS_OK);
    assert_false(arena_try(arena, catch_and_bail, arena));
    assert_int_equal(arena->status.code, STATUS_BUG);
    assert_string_equal(arena->status.message, "outer, after inner 1");
}

TEST(status_cuts_a_long_message) {
    Status status;
    assert_false(status_fail(&status, STATUS_NO_MEMORY, "%2000s", "x"));
    assert_int_equal(status.code, STATUS_NO_MEMORY);
    assert_int_equal(strlen(status.message), sizeof status.message - 1);
}

TEST(vec_keeps_its_items_as_it_grows) {
    Vec(int) numbers = {0};
    vec_each (number, &numbers)
        fail_msg("an empty vector holds %d", *number);
    vec_push(arena, &numbers, 0);
    for (int i = 0; i < 999; i++)
        vec_push(arena, &numbers, numbers.items[i] + 1);
    int expected = 0;
    vec_each (number, &numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 1000);
    __typeof__(numbers) copy = numbers;
    vec_detach(arena, &copy);
    copy.items[5] = -1;
    assert_int_equal(numbers.items[5], 5);
    assert_int_equal(copy.items[999], 999);
}

static void reserve_too_much(void *arena) {
    Vec(char) bytes = {0};
    vec_reserve(arena, &bytes, (size_t)1 << 31);
}

TEST(vec_refuses_to_pass_an_int) {
    assert_false(arena_try(arena, reserve_too_much, arena));
    assert_contains(arena->status.message, "2^31");
}

TEST(map_agrees_with_a_table) {
    enum { SIDE = 40 };
    static char values[8];
    void *table[SIDE][SIDE] = {0};
    Map map = {0};
    assert_null(map_get(&map, 0, 0));
    for (int step = 0; step < 3000; step++) {
        uint64_t x = unit_random() % SIDE, y = unit_random() % SIDE;
        table[x][y] = step % 5 ? &values[step % 8] : NULL;
        map_put(arena, &map, x << 40, y, table[x][y]);
    }
    for (uint64_t x = 0; x < SIDE; x++)
        for (uint64_t y = 0; y < SIDE; y++)
            assert_ptr_equal(map_get(&map, x << 40, y), table[x][y]);
    assert_true(map.count <= SIDE * SIDE);
}

TEST(text_appends_pieces_of_every_length) {
    assert_string_equal(text_string(&(Text){arena}), "");
    for (int length = 1; length < 600; length++) {
        Text text = {arena};
        text_printf(&text, "<");
        text_printf(&text, "%*s", length, "x");
        text_printf(&text, ">");
        assert_int_equal(text.chars.count, length + 2);
        assert_string_equal(text_string(&text), arena_format(arena, "<%*s>", length, "x"));
    }
}

TEST(bitmap_sets_finds_and_counts_every_range) {
    enum { BITS = 100 };
    for (uint32_t from = 0; from < BITS; from++) {
        for (uint32_t end = from + 1; end <= BITS; end++) {
            uint32_t bitmap[4] = {0};
            bitmap_set(bitmap, from, end);
            for (uint32_t bit = 0; bit < 32 * COUNT_OF(bitmap); bit++)
                assert_int_equal(bitmap[bit / 32] >> bit % 32 & 1, bit >= from && bit < end);
            assert_int_equal(bitmap_count(bitmap, BITS), end - from);
            assert_int_equal(bitmap_find(bitmap, 0, BITS, true), from);
            assert_int_equal(bitmap_find(bitmap, 0, from / 2, true), from / 2);
            assert_int_equal(bitmap_find(bitmap, from, BITS, false), end);
            assert_int_equal(bitmap_find(bitmap, end, BITS, true), BITS);
        }
    }
}

TEST(null_bitmap_holds_every_item) {
    assert_int_equal(bitmap_count(NULL, 70), 70);
    assert_int_equal(bitmap_find(NULL, 3, 70, true), 3);
    assert_int_equal(bitmap_find(NULL, 3, 70, false), 70);
}
