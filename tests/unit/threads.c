/* What lower_to_threads() promises, and the diagnostics of the targets that use it. */
#include "target/threads/threads.h"
#include "device/device.h"
#include "unit.h"

static const char declarations[] = "region #0 arrays i32\n"
                                   "arg $0 i64 data 0 0\n"
                                   "arg $1 i32 field 1 0\n";

static Graph *spread_graph(Arena *arena, const char *body) {
    Graph *graph = graph_parse(arena, arena_format(arena, "%sfunction @item {\n%s}\n", declarations, body));
    graph->schedule.spread = true;
    analyze_accesses(&(Optimizer){.graph = graph});
    return graph;
}

/* Only the loop of phases needs private memory. */
static bool gets_phases(Arena *arena, const char *body) {
    Graph *lowered = lower_to_threads(spread_graph(arena, body), &(ThreadTarget){32});
    vec_each (region, &lowered->regions)
        if (region->kind == REGION_LOCAL)
            return true;
    return false;
}

#define LANE_GUARD "%low:bool = lt lane $1\n guard %low !java \"lane\"\n"
#define ITEM_GUARD "%low:bool = lt item $1\n guard %low !java \"item\"\n"
#define STORE_AND_END "store #0 $0 lane item\n jump @item\n"
#define LOOP(body) \
    "loop @again i32:0 -> %k:i32 {\n %done:bool = eq %k $1\n when %done {\n jump @item\n }\n" body \
    "%next:i32 = add %k i32:1\n jump @again %next\n }\n"

TEST(barriers_that_a_faulting_lane_would_miss_become_one) {
    assert_true(gets_phases(arena, LANE_GUARD "barrier\n" STORE_AND_END));
    assert_true(gets_phases(arena, LOOP("barrier\n" LANE_GUARD)));
    assert_true(
        gets_phases(arena, "%low:bool = lt lane $1\n when %low {\n barrier\n" STORE_AND_END "}\n jump @item\n"));
}

TEST(barriers_that_all_lanes_reach_stay) {
    assert_false(gets_phases(arena, "barrier\n" LANE_GUARD STORE_AND_END));
    assert_false(gets_phases(arena, ITEM_GUARD "barrier\n" STORE_AND_END));
    assert_false(gets_phases(arena, LOOP("barrier\n" ITEM_GUARD)));
    assert_false(gets_phases(arena, LANE_GUARD "barrier\n jump @item\n"));
}

typedef struct {
    Device *device;
    Graph *graph;
    const char *dumped;
} Translation;

static void keep_dump(void *context, const char *extension, const void *bytes, size_t size) {
    (void)extension;
    Translation *t = context;
    t->dumped = arena_string(t->graph->arena, bytes, size);
}

static void translate(void *context) {
    Translation *t = context;
    t->device->backend->translate(t->graph->arena, t->graph, NULL, &(Dumper){keep_dump, t});
}

TEST(a_failed_translation_dumps_the_code_so_far) {
    Graph *graph = spread_graph(arena, "%x:i32 = xor lane i32:12345\n %y:i32 = shuffle %x i32:0\n"
                                       "store #0 $0 lane %y\n jump @item\n");
    Device *devices[] = {opencl_device(), hsail_device()};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        Translation t = {devices[i], graph, ""};
        assert_false(arena_try(arena, translate, &t));
        assert_contains(arena->status.message, "no 'shuffle' operation");
        assert_contains(t.dumped, "12345");
    }
}
