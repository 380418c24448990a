#include "opt/schedule_text.h"

#include "opt/loops.h"
#include "opt/uniformity.h"

static bool has_panels(const Graph *graph) {
    vec_each (region, &graph->regions)
        if (region->is_panel)
            return true;
    return false;
}

static bool scatters_in_a_loop(const Graph *graph) {
    const Lanes *lanes = analyze_uniformity(graph);
    tree_each (node, graph->functions.items[0])
        if (node->op == OP_STORE && node_region(graph, node)->kind == REGION_ARRAYS && enclosing_loop(node) &&
            is_scattered(graph, lanes, node) && !walks_a_run(graph, node))
            return true;
    return false;
}

static void print_mapping(const Schedule *s, const char *units, Text *out) {
    if (s->scalar)
        text_printf(out, "one item at a time, because %s", s->why_scalar);
    else if (s->tiling.size)
        text_printf(out, "tiles of %u by %u cells in shared memory", s->tiling.size, s->tiling.size);
    else if (s->group_size)
        text_printf(out, "each item is a group of %u", s->group_size);
    else if (s->team_size)
        text_printf(out, "%u threads share each item's sum", s->team_size);
    else
        text_printf(out, "%s take %s", units,
                    s->spread       ? "the iterations of an item's loop"
                    : s->row_length ? "adjacent columns"
                                    : "items");
}

void schedule_print(const Graph *graph, const Machine *machine, Text *out) {
    const Schedule *s = &graph->schedule;
    const char *units = machine->is_vector ? "lanes" : "threads";
    print_mapping(s, units, out);
    if (has_panels(graph))
        text_printf(out, "; reused values are packed");
    if (s->blocked_limit)
        text_printf(out, "; its sum goes in blocks that fit the cache");
    if (s->copies)
        text_printf(out, "; %u %s run in step", s->copies, s->by_columns ? "rows" : "iterations");
    if (s->why_not_spread && (s->scalar || scatters_in_a_loop(graph)))
        text_printf(out, "; %s cannot share an item's loop, because %s", units, s->why_not_spread);
    if (s->defers_stores)
        text_printf(out, "; stores wait until their item has passed its checks");
    if (machine->runs_in_place && graph->faults_late)
        text_printf(out, "; it writes to copies, because a check may fail after a write");
    text_printf(out, "\n");
}
