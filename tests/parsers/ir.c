/* libFuzzer's entry: any text is refused, or is a graph whose printed form reads back as the same. */
#include <stdlib.h>

#include "ir/ir.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    Arena arena;
    const uint8_t *data;
    size_t size;
    Text printed;
} Input;

static void read_and_print(void *context) {
    Input *in = context;
    Graph *graph = graph_parse(&in->arena, arena_string(&in->arena, (const char *)in->data, in->size));
    graph_verify(graph, "parsing");
    in->printed.arena = &in->arena;
    graph_print(graph, &in->printed);
}

static void read_back(void *context) {
    Input *in = context;
    Text again = {.arena = &in->arena};
    graph_print(graph_parse(&in->arena, text_string(&in->printed)), &again);
    if (!same_text(text_string(&in->printed), text_string(&again)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Input in = {.arena.limit = 64 << 20, .data = data, .size = size};
    if (arena_try(&in.arena, read_and_print, &in) && !arena_try(&in.arena, read_back, &in))
        abort();
    arena_release(&in.arena);
    return 0;
}
