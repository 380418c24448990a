#include <stdlib.h>

#include "ir/ir.h"
#include "unit.h"

static const char sample[] = "region #0 arrays i32\n"
                             "arg $0 i64 data 0 0\n"
                             "arg $1 i32 field 1 2\n"
                             "row_length $1\n"
                             "function @1 {\n"
                             "  scope @2 -> %3:i32 {\n"
                             "    loop +metered @4 row !fuel \"slow\" -> %5:i32 {\n"
                             "      call @6 %5 -> %7:i32\n"
                             "      %8:bool = lt %7 $1\n"
                             "      when %8 {\n"
                             "        jump @4 %7\n"
                             "      }\n"
                             "      jump @2 %7\n"
                             "    }\n"
                             "  }\n"
                             "  store #0 $0 item %3\n"
                             "  jump @1\n"
                             "}\n"
                             "function @6 -> %9:i32 {\n"
                             "  %10:i32 = add %9 i32:1\n"
                             "  jump @6 %10\n"
                             "}\n";

typedef struct {
    Arena arena;
    const char *text;
    Graph *graph;
} Parse;

static void parse(void *context) {
    Parse *p = context;
    p->graph = graph_parse(&p->arena, p->text);
    graph_verify(p->graph, "parsing");
}

TEST(graph_copy_outlives_the_original_and_has_dense_ids) {
    Parse original = {.text = sample};
    assert_true(arena_try(&original.arena, parse, &original));
    uint32_t used = original.graph->node_count;
    graph_const(original.graph, TYPE_I64, 12345);
    Graph *copy = graph_copy(arena, original.graph);
    arena_release(&original.arena);
    graph_verify(copy, "copying");
    Text text = {arena};
    graph_print(copy, &text);
    assert_string_equal(text_string(&text), sample);
    assert_int_equal(copy->node_count, used);
}

TEST(truncated_ir_text_is_refused) {
    for (size_t length = 0; length < strlen(sample) - 1; length++) {
        char *text = (char *)exact_copy(sample, length + 1);
        text[length] = '\0';
        Parse p = {.text = text};
        assert_false(arena_try(&p.arena, parse, &p));
        arena_release(&p.arena);
        free(text);
    }
}
