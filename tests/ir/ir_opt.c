/* Reads a graph's text form, runs passes over it, and prints it. A refusal goes to standard error, with status 1. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "opt/passes.h"
#include "target/llvm/emit.h"

static const char usage[] = "usage: ir-opt [options] FILE\n"
                            "  --passes=A,B      in this order; `all` is the whole pipeline\n"
                            "  --args=X,Y        the arguments' values, by slot (default: zeroes)\n"
                            "  --items=LOW,HIGH  inclusive (default: 0,999)\n"
                            "  --target=NAME     avx512 (default), avx2 or ptx\n"
                            "  --skips-items     launches may leave items out\n"
                            "  --watchdog        the device has one\n"
                            "  --facts           also print what the accesses pass found\n"
                            "  --checked         print the copy that the fork pass made instead\n"
                            "  --llvm            print LLVM's text form instead\n";

typedef struct {
    Arena arena;
    const char *path, *passes, *args, *items, *target;
    bool skips_items, watchdog, facts, checked, llvm;
} Request;

static const char *read_file(Arena *arena, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        bail(arena, STATUS_UNSUPPORTED, "cannot read %s", path);
    Text text = {arena};
    for (char line[256]; fgets(line, sizeof line, file);)
        text_printf(&text, "%s", line);
    fclose(file);
    return text_string(&text);
}

/* Takes the next item off a list that commas separate. */
static const char *take_item(Arena *arena, const char **list) {
    size_t length = strcspn(*list, ",");
    const char *item = arena_string(arena, *list, length);
    *list += length + ((*list)[length] == ',');
    return item;
}

static int64_t *parse_numbers(Arena *arena, const char *list, uint32_t count) {
    int64_t *numbers = arena_array(arena, int64_t, count);
    for (uint32_t i = 0; *list; i++) {
        const char *item = take_item(arena, &list);
        char *end;
        int64_t number = strtoll(item, &end, 0);
        if (i == count || end == item || *end)
            bail(arena, STATUS_UNSUPPORTED, "'%s' is not a number, or is one too many", item);
        numbers[i] = number;
    }
    return numbers;
}

static LlvmTarget target_named(Arena *arena, const char *name) {
    static const char *const names[] = {[TARGET_PTX] = "ptx", [TARGET_AVX2] = "avx2", [TARGET_AVX512] = "avx512"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_text(name, names[i]))
            return (LlvmTarget)i;
    bail(arena, STATUS_UNSUPPORTED, "there is no target '%s'", name);
}

static void run_passes(Arena *arena, Optimizer *optimizer, const char *list) {
    while (*list) {
        const char *name = take_item(arena, &list);
        if (same_text(name, "all"))
            optimize(optimizer);
        else if (pass_named(name))
            pass_run(optimizer, pass_named(name));
        else
            bail(arena, STATUS_UNSUPPORTED, "there is no pass '%s'", name);
    }
}

static const char *print(const Graph *graph) {
    Text text = {graph->arena};
    graph_print(graph, &text);
    return text_string(&text);
}

static void print_facts(const Graph *graph) {
    vec_each (region, &graph->regions)
        printf("; #%td:%s%s%s%s.\n", region - graph->regions.items, region->read ? " read" : "",
               region->written ? " written" : "", region->written_shared ? " shared" : "",
               region->written && region->only_added_to ? " only_added_to" : "");
    printf("; graph:%s%s%s.\n", graph->may_fault ? " may_fault" : "", graph->faults_late ? " faults_late" : "",
           graph->polls ? " polls" : "");
}

static void serve(void *context) {
    Request *r = context;
    Arena *arena = &r->arena;
    Graph *graph = graph_parse(arena, read_file(arena, r->path));
    graph_verify(graph, "parsing");
    LlvmTarget target = target_named(arena, r->target);
    const int64_t *items = parse_numbers(arena, r->items, 2);
    Optimizer optimizer = {.graph = graph,
                           .machine = {.is_vector = target != TARGET_PTX,
                                       .runs_in_place = target != TARGET_PTX,
                                       .has_shuffles = target == TARGET_PTX,
                                       .has_watchdog = r->watchdog},
                           .args = parse_numbers(arena, r->args, graph->args.count),
                           .items = {items[0], items[1]},
                           .skips_items = r->skips_items};
    /* In the pipeline, every pass finds this done. */
    analyze_accesses(&optimizer);
    optimizer.checked = graph_copy(arena, graph);
    run_passes(arena, &optimizer, r->passes);
    if (r->checked)
        graph = optimizer.checked;
    const char *text = print(graph);
    if (!same_text(text, print(graph_parse(arena, text))))
        bail(arena, STATUS_BUG, "the text form does not read back the same");
    if (r->llvm)
        text = llvm_emit(graph, target, target == TARGET_PTX ? 1 : llvm_choose_lanes(graph, target));
    fputs(text, stdout);
    if (r->facts)
        print_facts(graph);
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"passes", required_argument, NULL, 'p'}, {"args", required_argument, NULL, 'a'},
        {"items", required_argument, NULL, 'i'},  {"target", required_argument, NULL, 't'},
        {"skips-items", no_argument, NULL, 's'},  {"watchdog", no_argument, NULL, 'w'},
        {"facts", no_argument, NULL, 'f'},        {"checked", no_argument, NULL, 'c'},
        {"llvm", no_argument, NULL, 'l'},         {0},
    };
    Request request = {.passes = "", .args = "", .items = "0,999", .target = "avx512"};
    bool valid = true;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'p': request.passes = optarg; break;
        case 'a': request.args = optarg; break;
        case 'i': request.items = optarg; break;
        case 't': request.target = optarg; break;
        case 's': request.skips_items = true; break;
        case 'w': request.watchdog = true; break;
        case 'f': request.facts = true; break;
        case 'c': request.checked = true; break;
        case 'l': request.llvm = true; break;
        default: valid = false;
        }
    }
    if (!valid || optind != argc - 1) {
        fputs(usage, stderr);
        return 2;
    }
    request.path = argv[optind];
    bool served = arena_try(&request.arena, serve, &request);
    if (!served)
        fprintf(stderr, "ir-opt: %s\n", request.arena.status.message);
    arena_release(&request.arena);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
