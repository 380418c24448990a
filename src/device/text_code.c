#include "device/text_code.h"

typedef struct {
    const Graph *graph;
    void (*emit)(const Graph *graph, Text *out);
    Text text;
} Translation;

static void run_emitter(void *context) {
    Translation *t = context;
    t->emit(t->graph, &t->text);
}

Listing translate_to_text(const Graph *graph, void (*emit)(const Graph *graph, Text *out), const char *extension,
                          const Dumper *dumper) {
    Translation t = {graph, emit, {graph->arena}};
    bool emitted = arena_try(graph->arena, run_emitter, &t);
    Listing listing = {text_string(&t.text), t.text.chars.count};
    dumper->write(dumper->context, extension, listing.bytes, listing.size);
    if (!emitted)
        bail_with(graph->arena, &graph->arena->status);
    return listing;
}
