/* When each lane walks its own run of an array, every step is a gather. If a loop gathers the same values each time
 * that it runs (in every pass of an outer loop, or for every row of items), this computes them once into a panel:
 * scratch memory, where lanes lie side by side. A tag in each lane says whether its panel is current. */
#include "opt/panels.h"

#include "opt/blocks.h"

/* A panel has room for loops that are somewhat longer than this launch's. */
enum { SHORTEST_PANEL = 8192, LONGEST_PANEL = 1 << 19, MAX_PANELS = 12, MAX_DEPTH = 10, FEWEST_WALKED_ROWS = 32 };

typedef enum {
    PART_VARIES,  /* from one run of the loop to the next */
    PART_REPEATS, /* it does not, but it is cheap */
    PART_PACKED,  /* it repeats, and comes from a gather */
} Part;

typedef struct {
    const Graph *graph;
    const Lanes *lanes;
    CountedLoop counted;
    Node *outer;        /* the loop that repeats it; null if rows do */
    Part *parts;        /* by the id of a node in the loop */
    uint32_t length;    /* of each panel */
    bool packs_columns; /* adjacent elements are packed too, since each step finds them in another row */
} Panels;

static bool depends_on_row(const Graph *graph, const Node *value, int depth) {
    if (!value->input_count)
        return value->op != OP_CONST && value->op != OP_ARG && value->op != OP_COLUMN;
    bool fixed = node_has(value, PURE) || reads_fixed_memory(graph, value);
    for (uint32_t i = 0; fixed && depth > 0 && i < value->input_count; i++)
        fixed = !depends_on_row(graph, value->inputs[i], depth - 1);
    return !fixed || depth == 0;
}

static Part part_of(const Panels *p, const Node *value) {
    if (value == p->counted.counter)
        return PART_REPEATS;
    if (node_within(value, p->counted.loop))
        return p->parts[value->id];
    bool varies = p->outer ? varies_in(p->graph, value, p->outer) : depends_on_row(p->graph, value, MAX_DEPTH);
    return varies ? PART_VARIES : PART_REPEATS;
}

/* Adds one node of `whole`, which is that node or a scope around it. */
static Part include(const Panels *p, Part part, const Node *node, const Node *whole) {
    bool fixed_load = reads_fixed_memory(p->graph, node);
    bool stays_inside =
        node != whole && (node->op == OP_WHEN || (node->op == OP_JUMP && node_within(node->target, p->counted.loop)));
    if (!node_has(node, PURE) && !fixed_load && node->op != OP_GUARD && node->op != OP_SCOPE && !stays_inside)
        return PART_VARIES;
    for (uint32_t i = 0; i < node->input_count && part != PART_VARIES; i++) {
        Part input = node_within(node->inputs[i], whole) ? PART_REPEATS : part_of(p, node->inputs[i]);
        part = input == PART_VARIES ? input : MAX(part, input);
    }
    if (part == PART_VARIES || !fixed_load)
        return part;
    bool walks_column = p->packs_columns && !p->outer && !lanes_uniform(p->lanes[node->id]) &&
                        (varies_in(p->graph, node->inputs[0], p->counted.loop) ||
                         !follows_counter(p->graph, node->inputs[1], p->counted.counter, p->counted.loop));
    return walks_column || is_scattered(p->graph, p->lanes, node) ? PART_PACKED : part;
}

/* Returns whether there is anything to pack. */
static bool sort_parts(Panels *p) {
    bool packs = false;
    if (part_of(p, p->counted.first) == PART_VARIES || part_of(p, p->counted.limit) == PART_VARIES)
        return false;
    body_each (whole, p->counted.loop) {
        Part part = include(p, PART_REPEATS, whole, whole);
        tree_each (node, whole)
            part = include(p, part, node, whole);
        if (part == PART_VARIES && guards_several_facts(whole))
            return false;
        p->parts[whole->id] = part;
        tree_each (node, whole)
            p->parts[node->id] = part;
        vec_each (out, &whole->outs)
            p->parts[(*out)->id] = part;
        packs |= part == PART_PACKED;
    }
    return packs;
}

static bool plan(Panels *p, Node *loop) {
    if (loop->op != OP_LOOP || !match_counted_loop(loop, &p->counted) ||
        !lanes_uniform(p->lanes[p->counted.counter->id]))
        return false;
    p->parts = arena_array(p->graph->arena, Part, p->graph->node_count);
    p->outer = NULL;
    if (p->graph->schedule.row_length && sort_parts(p))
        return true;
    p->outer = enclosing_loop(loop);
    return p->outer && sort_parts(p);
}

bool *find_packable(const Graph *graph, const Lanes *lanes) {
    bool *packable = arena_array(graph->arena, bool, graph->node_count);
    Panels p = {.graph = graph, .lanes = lanes};
    tree_each (loop, graph->functions.items[0])
        if (!graph->schedule.spread && plan(&p, loop))
            tree_each (node, loop)
                packable[node->id] |= p.parts[node->id] == PART_PACKED;
    return packable;
}

static uint32_t new_scratch(Graph *graph, Type type, uint32_t length) {
    uint32_t index = graph_region(graph, REGION_SCRATCH, type_cell(type));
    graph->regions.items[index].fixed = length;
    graph->regions.items[index].written = graph->regions.items[index].is_panel = true;
    return index;
}

static void store_scratch(Builder *b, uint32_t region, Node *index, Node *value) {
    if (value->type == TYPE_BOOL)
        value = build_select(b, value, build_int(b, 1), build_int(b, 0));
    build_store(b, region, build_region_base(b, region), index, value)->flags |= NODE_FRESH;
}

/* The packed values that the rest of the loop uses. */
static NodeVec find_frontier(const Panels *p) {
    NodeVec frontier = {0};
    bool *listed = arena_array(p->graph->arena, bool, p->graph->node_count);
    tree_each (node, p->counted.loop) {
        for (uint32_t i = 0; i < node->input_count && p->parts[node->id] != PART_PACKED; i++) {
            Node *input = node->inputs[i];
            if (p->parts[input->id] == PART_PACKED && !listed[input->id])
                vec_push(p->graph->arena, &frontier, input);
            listed[input->id] = true;
        }
    }
    return frontier;
}

/* Gives a builder for the code that runs when a lane's panels are out of date. */
static Builder build_refill(Graph *graph, const Panels *p) {
    Builder b = builder_before(graph, p->counted.loop);
    uint32_t tags = new_scratch(graph, TYPE_I32, 1);
    Node *zero = build_int(&b, 0),
         *tag = p->outer ? build_int(&b, 1) : build_with_const(&b, OP_ADD, graph_index(graph, OP_COLUMN), 1);
    if (p->outer) {
        Builder before_outer = builder_before(graph, p->outer);
        store_scratch(&before_outer, tags, zero, zero);
    } else {
        graph->regions.items[tags].persistent = graph->schedule.by_columns = true;
    }
    Builder refill = build_if(
        &b, build_not(&b, build_binary(&b, OP_EQ, build_load(&b, tags, build_region_base(&b, tags), zero), tag)));
    /* The tag comes last, since a fault may leave a panel half filled. */
    store_scratch(&refill, tags, zero, zero);
    store_scratch(&refill, tags, zero, tag);
    return builder_before(graph, refill.before->previous);
}

static void pack(Graph *graph, const Panels *p, const NodeVec *frontier) {
    Node *loop = p->counted.loop, *counter;
    Builder refill = build_refill(graph, p);
    /* With the loop's own bounds, its proofs hold here too. */
    Cloner cloner = {
        build_repeat(&refill, build_with_const(&refill, OP_ADD, p->counted.limit, p->counted.inclusive), &counter)};
    counter->parent->inputs[0] = p->counted.first;
    Node *position = build_binary(&cloner.b, OP_SUB, counter, p->counted.first);
    clone_as(&cloner, p->counted.counter, counter);
    body_each (node, loop)
        if (p->parts[node->id] != PART_VARIES)
            clone_node(&cloner, node);
    Builder body = builder_before(graph, p->counted.exit->parent->next);
    Node *index = build_binary(&body, OP_SUB, p->counted.counter, p->counted.first);
    vec_each (value, frontier) {
        uint32_t panel = new_scratch(graph, (*value)->type, p->length);
        store_scratch(&cloner.b, panel, position, clone_of(&cloner, *value));
        Node *copy = build_load(&body, panel, build_region_base(&body, panel), index);
        (*value)->replacement = (*value)->type == TYPE_BOOL ? build_with_const(&body, OP_EQ, copy, 1) : copy;
    }
    for (Node *node = body.before; node; node = node->next)
        if (p->parts[node->id] == PART_PACKED)
            node_remove(node);
    tree_each (node, loop)
        node_resolve_inputs(node);
}

/* Packs one loop, since that outdates the analyses. */
static bool pack_a_loop(Optimizer *o, uint32_t *panel_count, Map *tried) {
    Graph *graph = o->graph;
    Panels p = {.graph = graph, .lanes = analyze_uniformity(graph)};
    uint32_t analyzed = graph->node_count;
    const Ranges *ranges = NULL;
    tree_each (loop, graph->functions.items[0]) {
        if (loop->op != OP_LOOP || map_get(tried, loop->id, 0))
            continue;
        ranges = ranges ? ranges : current_ranges(o);
        double trips = ranges->trips[loop->id];
        p.packs_columns = (graph->schedule.row_length || o->is_nest) && trips >= (double)FEWEST_WALKED_ROWS;
        if (!plan(&p, loop))
            continue;
        if (!p.outer && trips > (double)SHORTEST_PANEL && cut_into_blocks(o, &p.counted))
            return true;
        p.length = SHORTEST_PANEL;
        while (p.length < trips && p.length < LONGEST_PANEL)
            p.length *= 2;
        NodeVec frontier = find_frontier(&p);
        Builder b = builder_before(graph, loop);
        /* Intervals cannot show the length of a block. */
        Node *length =
            is_cut_into_blocks(graph, &p.counted) ? build_int(&b, SUM_BLOCK) : build_trip_count(&b, &p.counted);
        Node *fits = build_assumption(
            &b, build_with_const(&b, OP_LT, build_binary(&b, OP_MAX, length, build_int(&b, 0)), p.length + 1));
        if (confirm_assumption(current_ranges(o), fits) && (*panel_count += frontier.count) <= MAX_PANELS)
            pack(graph, &p, &frontier);
        map_put(graph->arena, tried, loop->id, 0, loop);
        for (uint32_t id = analyzed; id < graph->node_count; id++)
            map_put(graph->arena, tried, id, 0, loop);
        return true;
    }
    return false;
}

bool pack_panels(Optimizer *o) {
    uint32_t panel_count = 0;
    Map tried = {0};
    if (!o->machine.is_vector || o->graph->schedule.spread || o->graph->schedule.scalar)
        return false;
    while (panel_count < MAX_PANELS && pack_a_loop(o, &panel_count, &tried)) {
    }
    return tried.count > 0;
}
