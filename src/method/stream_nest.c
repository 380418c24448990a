#include "method/stream_nest.h"

#include "method/steps.h"

/* A sum that is shorter than this loads too little for sharing to matter. */
enum { LONG_SUM = 16, MOST_NODES = 4000, LEAST_GROWTH = 8 };

static uint32_t loop_depth(const Node *owner) {
    uint32_t depth = 0;
    body_each (node, owner)
        depth = MAX(depth, loop_depth(node) + (node->op == OP_LOOP));
    return depth;
}

/* The planner keeps none of these in order, or apart for each item. */
static bool needs_items(const Graph *graph) {
    vec_each (region, &graph->regions) {
        bool is_table = region->cell == CELL_REF || region->kind == REGION_HEADER || region->kind == REGION_RUNTIME;
        if ((region->written && (is_table || region->kind == REGION_SCRATCH)) ||
            (region->synchronizes && (region->read || region->written)))
            return true;
    }
    return graph->functions.count > 1 || graph->reads_volatile || graph->prefers_scalar;
}

static void wrap_in_loop(Graph *graph) {
    Node *item = graph->functions.items[0],
         *root = graph->functions.items[0] = node_new(graph, OP_FUNCTION, TYPE_VOID, 0, NULL);
    Builder b = builder_in(graph, root), scope = build_scope(&b);
    build_jump(&b, root, 0, NULL);
    Node *first = graph_arg(graph, TYPE_I32, ARG_FIRST_ITEM, 0, 0),
         *limit = graph_arg(graph, TYPE_I32, ARG_ITEM_LIMIT, 0, 0);
    Node *loop = build_node(&scope, OP_LOOP, TYPE_VOID, 1, &first), *counter = node_add_out(graph, loop, TYPE_I32);
    Builder body = builder_in(graph, loop),
            exit = build_when(&body, build_not(&body, build_binary(&body, OP_LT, counter, limit)));
    build_jump(&exit, scope.parent, 0, NULL);
    Cloner cloner = {build_scope(&body)};
    build_jump(&body, loop, 1, (Node *[]){build_with_const(&body, OP_ADD, counter, 1)});
    clone_as(&cloner, item, cloner.b.parent);
    clone_as(&cloner, graph_index(graph, OP_ITEM), counter);
    body_each (node, item)
        clone_node(&cloner, node);
}

static bool has_item_loop(const Graph *graph) {
    tree_each (node, graph->functions.items[0])
        for (uint32_t i = 0; node->op == OP_LOOP && i < node->input_count; i++)
            if (node->inputs[i]->op == OP_ARG && graph->args.items[node->inputs[i]->value].kind == ARG_FIRST_ITEM)
                return true;
    return false;
}

bool nest_from_items(const Optimizer *items, uint32_t processors, Optimizer *nest, bool *has_few_items) {
    const Graph *graph = items->graph;
    uint32_t depth = loop_depth(graph->functions.items[0]), size = 0;
    graph_each (node, graph)
        size++;
    int64_t count = range_size(items->items);
    bool may_be_shares = count <= (int64_t)processors * 256;
    if (items->is_explicit || graph->schedule.group_size || items->skips_items || items->items.high == INT32_MAX ||
        size > MOST_NODES || depth < (may_be_shares ? 1 : 2) || needs_items(graph))
        return false;
    *nest = *items;
    nest->graph = graph_copy(graph->arena, graph);
    nest->claims.capacity = nest->claims.count;
    wrap_in_loop(nest->graph);
    nest->args = arena_array(graph->arena, int64_t, nest->graph->args.count);
    memcpy(nest->args, items->args, graph->args.count * sizeof *nest->args);
    nest->args[graph->args.count] = items->items.low;
    nest->args[graph->args.count + 1] = items->items.high + 1;
    prepare_method(nest);
    *has_few_items = count < 2 * (int64_t)processors || !has_item_loop(nest->graph);
    return *has_few_items || !nest->graph->may_fault;
}

static bool has_long_sum(const Ranges *ranges, const Piece *piece) {
    tree_each (loop, piece->first)
        if (loop->op == OP_LOOP && piece->kept[loop->id] && !piece_dimension(piece, loop) &&
            ranges->trips[loop->id] >= (double)LONG_SUM)
            return true;
    return false;
}

bool nest_pays(const PlanRequest *r, int64_t items, bool has_few_items) {
    Cut cut = cut_method(cutter_new(r->arena, &(MethodPlan){r->graph, r->device, r->relaxed}, &r->call));
    bool gains = false;
    vec_each (piece, &cut.pieces) {
        double count = 1;
        for (uint32_t i = 0; i < piece->dimension_count; i++)
            count *= (double)range_size(piece->dimensions[i].box);
        /* A loop that stays sequential would take away the parallelism that the stream has. */
        bool has_loop = piece->kept != NULL;
        for (const Node *node = piece->first; !piece->kept && node != piece->last->next; node = node->next)
            has_loop |= node->op == OP_LOOP || loop_depth(node) > 0;
        if (enclosing_loop(piece->first) || piece->additions.count || (has_loop && count < (double)items))
            return false;
        gains |= count >= (double)(LEAST_GROWTH * items) &&
                 (has_few_items || (piece->kept && piece->dimension_count > 1 && has_long_sum(r->call.ranges, piece)));
    }
    return gains;
}
