#include "opt/blocks.h"

enum { LONGEST_SUM = 1 << 30 };

/* Whether all that the item does up to the loop's end may be done again for each block. */
static bool can_repeat_start(const Graph *graph, const CountedLoop *counted) {
    const Node *root = graph->functions.items[0], *scope = counted->loop->parent;
    if (scope->parent != root || counted->exit->target != scope)
        return false;
    for (const Node *node = root->first; node != scope->next; node = node_following(root, node))
        if (node_has(node, WRITES | ATOMIC) || node->op == OP_CALL || (node->op == OP_LOOP && node != counted->loop) ||
            (node->op == OP_JUMP && node->target == scope && node != counted->exit))
            return false;
    return true;
}

static void carry_between_blocks(Graph *graph, const CountedLoop *counted, Node *out, Node *is_first, Builder *pause) {
    Node *loop = counted->loop, **initial = &loop->inputs[out->value];
    uint32_t waiting = graph_region(graph, REGION_SCRATCH, type_cell(out->type));
    graph->regions.items[waiting].fixed = BLOCKED_ROWS;
    graph->regions.items[waiting].is_by_row = true;
    Builder before = builder_before(graph, loop->parent);
    Node *base = build_region_base(&before, waiting);
    Node *row = build_with_const(&before, OP_AND, graph_index(graph, OP_ROW), BLOCKED_ROWS - 1);
    Builder entry = builder_before(graph, loop);
    *initial = build_select(&entry, is_first, *initial, build_load(&before, waiting, base, row));
    node_add_input(graph, counted->exit, out);
    build_store(pause, waiting, base, row, node_add_out(graph, loop->parent, out->type))->flags |= NODE_FRESH;
}

bool cut_into_blocks(Optimizer *o, const CountedLoop *counted) {
    Graph *graph = o->graph;
    Node *loop = counted->loop, *limit = counted->limit;
    analyze_accesses(o);
    bool can = !graph->schedule.blocked_limit && !graph->may_fault && !o->skips_items && !counted->inclusive &&
               node_is_const(counted->first, 0) && limit->type == TYPE_I32 &&
               (limit->op == OP_CONST || limit->op == OP_ARG) && can_repeat_start(graph, counted);
    vec_each (out, &loop->outs)
        can &= (*out)->type != TYPE_BOOL;
    Builder b = builder_before(graph, loop->parent);
    if (!can || !assume_between(o, &b, limit, 1, LONGEST_SUM))
        return false;
    Node *bounds[] = {graph_arg(graph, TYPE_I32, ARG_BLOCK_START, 0, 0), build_int(&b, 0), build_int(&b, LONGEST_SUM)};
    Node *start = build_node(&b, OP_BOUNDED, TYPE_I32, COUNT_OF(bounds), bounds);
    Node *end = build_with_const(&b, OP_ADD, start, SUM_BLOCK), *is_first = build_with_const(&b, OP_EQ, start, 0);
    Builder after = builder_before(graph, loop->parent->next);
    Builder pause = build_when(&after, build_binary(&after, OP_LT, end, limit));
    vec_each (out, &loop->outs)
        if (*out != counted->counter)
            carry_between_blocks(graph, counted, *out, is_first, &pause);
    build_jump(&pause, graph->functions.items[0], 0, NULL);
    loop->inputs[counted->counter->value] = start;
    Node *test = counted->exit->parent;
    Builder top = builder_before(graph, test);
    test->inputs[0] =
        build_not(&top, build_binary(&top, OP_LT, counted->counter, build_binary(&b, OP_MIN, limit, end)));
    graph->schedule.blocked_limit = limit;
    remove_dead_code(o);
    analyze_accesses(o);
    return true;
}

bool is_cut_into_blocks(const Graph *graph, const CountedLoop *counted) {
    const Node *start = counted->first->op == OP_BOUNDED ? counted->first->inputs[0] : NULL;
    return start && start->op == OP_ARG && graph->args.items[start->value].kind == ARG_BLOCK_START;
}
