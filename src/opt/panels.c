/* When each lane walks its own run of an array, every step is a gather. If the same runs are walked again and again
 * (by an outer loop, or by each row of items), this copies them once into scratch memory, where lanes lie side by
 * side. Each lane tags its copy with the run's address and length, and copies again when they change. */
#include "opt/loops.h"
#include "opt/passes.h"
#include "opt/uniformity.h"

enum { MAX_PANEL_LENGTH = 8192, MAX_PANELS = 8, MAX_DEPTH = 10 };

typedef struct {
    CountedLoop counted;
    Node *load, *start, *count, *assumption;
    bool across_rows;
} Panel;

typedef Vec(Panel) PanelVec;

static bool depends_on_row(const Graph *graph, const Node *value, int depth) {
    if (!value->input_count)
        return value->op != OP_CONST && value->op != OP_ARG && value->op != OP_COLUMN;
    bool fixed = node_has(value, PURE) || (value->op == OP_LOAD && !node_region(graph, value)->written);
    for (uint32_t i = 0; fixed && depth > 0 && i < value->input_count; i++)
        fixed = !depends_on_row(graph, value->inputs[i], depth - 1);
    return !fixed || depth == 0;
}

/* The index in the first iteration; null unless the rest of it comes from outside the loop. */
static Node *build_start(Builder *b, Node *index, const CountedLoop *counted) {
    if (index == counted->counter || !node_within(index, counted->loop))
        return index == counted->counter ? counted->first : index;
    if (index->op != OP_ADD && index->op != OP_SUB)
        return NULL;
    Node *x = build_start(b, index->inputs[0], counted), *y = build_start(b, index->inputs[1], counted);
    return x && y ? build_binary(b, index->op, x, y) : NULL;
}

static bool is_reused(const Graph *graph, Panel *panel) {
    const Node *parts[] = {panel->load->inputs[0], panel->start, panel->count};
    const Node *outer = enclosing_loop(panel->counted.loop);
    bool by_loop = outer != NULL;
    panel->across_rows = graph->row_length != NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        by_loop = by_loop && !varies_in(graph, parts[i], outer);
        panel->across_rows = panel->across_rows && !depends_on_row(graph, parts[i], MAX_DEPTH);
    }
    return by_loop || panel->across_rows;
}

/* The copy reads ahead, so the loop must be sure to make every one of those loads. */
static bool cannot_fault(const Node *loop) {
    tree_each (node, loop)
        if ((node_has(node, FAULTS) && !(node->flags & NODE_PROVEN)) || node->op == OP_CALL)
            return false;
    return true;
}

static void find_panels(Graph *graph, const Lanes *lanes, Node *loop, PanelVec *panels) {
    Panel panel = {0};
    if (!match_counted_loop(loop, &panel.counted) || !lanes_uniform(lanes[panel.counted.counter->id]) ||
        !cannot_fault(loop))
        return;
    body_each (load, loop) {
        if (load->op != OP_LOAD || node_region(graph, load)->kind != REGION_ARRAYS ||
            node_region(graph, load)->written || !is_scattered(graph, lanes, load) ||
            node_within(load->inputs[0], loop) ||
            !follows_counter(graph, load->inputs[1], panel.counted.counter, loop) || panels->count == MAX_PANELS)
            continue;
        Builder b = builder_before(graph, loop);
        panel.load = load;
        panel.start = build_start(&b, load->inputs[1], &panel.counted);
        panel.count = build_trip_count(&b, &panel.counted);
        if (panel.start && is_reused(graph, &panel)) {
            panel.assumption = build_assumption(&b, build_with_const(&b, OP_ULT, panel.count, MAX_PANEL_LENGTH + 1));
            vec_push(graph->arena, panels, panel);
        }
    }
}

static uint32_t new_scratch(Graph *graph, Cell cell, uint32_t length, bool persistent) {
    uint32_t index = graph_region(graph, REGION_SCRATCH, cell);
    graph->regions.items[index].fixed = length;
    graph->regions.items[index].persistent = persistent;
    return index;
}

static void store_scratch(Builder *b, uint32_t region, Node *index, Node *value) {
    build_store(b, region, build_region_base(b, region), index, value)->flags |= NODE_FRESH;
}

static void pack(Graph *graph, const Panel *panel) {
    Node *load = panel->load;
    Cell cell = node_region(graph, load)->cell;
    uint32_t copy = new_scratch(graph, cell, MAX_PANEL_LENGTH, false), tags = new_scratch(graph, CELL_I64, 2, true);
    Builder b = builder_before(graph, panel->counted.loop);
    Node *offset = build_with_const(&b, OP_SHL, build_convert(&b, TYPE_I64, panel->start), cell_shift(cell));
    Node *tag[] = {build_binary(&b, OP_ADD, load->inputs[0], offset), build_convert(&b, TYPE_I64, panel->count)};
    Node *is_current = build_bool(&b, true), *position;
    for (int i = 0; i < 2; i++)
        is_current = build_binary(
            &b, OP_AND, is_current,
            build_binary(&b, OP_EQ, build_load(&b, tags, build_region_base(&b, tags), build_int(&b, i)), tag[i]));
    Builder refill = build_if(&b, build_not(&b, is_current));
    for (int i = 0; i < 2; i++)
        store_scratch(&refill, tags, build_int(&b, i), tag[i]);
    Builder each = build_repeat(&refill, panel->count, &position);
    store_scratch(
        &each, copy, position,
        build_load(&each, (uint32_t)load->value, load->inputs[0], build_binary(&each, OP_ADD, panel->start, position)));
    Builder at_load = builder_before(graph, load);
    load->inputs[1] = build_binary(&at_load, OP_SUB, panel->counted.counter, panel->counted.first);
    load->inputs[0] = build_region_base(&b, copy);
    load->value = copy;
    graph->by_columns |= panel->across_rows;
}

bool pack_panels(Optimizer *o) {
    Graph *graph = o->graph;
    if (!o->machine.is_vector || graph->spread)
        return false;
    const Lanes *lanes = analyze_uniformity(graph);
    PanelVec panels = {0};
    tree_each (node, graph->functions.items[0])
        if (node->op == OP_LOOP)
            find_panels(graph, lanes, node, &panels);
    if (!panels.count)
        return false;
    const Ranges *ranges = current_ranges(o);
    vec_each (panel, &panels)
        if (confirm_assumption(ranges, panel->assumption))
            pack(graph, panel);
    return true;
}
