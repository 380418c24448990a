/* The code around an item: finding it and its scratch memory, and reporting its fault. */
#include "target/threads/threads.h"

#include "opt/passes.h"
#include "target/threads/steps.h"

static const struct {
    const char *name;
    Type type;
} fixed_parameters[THREAD_FIXED_PARAMETERS] = {
    {"first", TYPE_I32},       {"count", TYPE_I32},         {"todo", TYPE_I64},  {"faulted", TYPE_I64},
    {"first_fault", TYPE_I64}, {"scratch_bytes", TYPE_I64}, {"start", TYPE_I32}, {"end", TYPE_I32},
};

typedef struct {
    Graph *graph;
    const Graph *original;
    const ThreadTarget *target;
    Node *faulted; /* a scope, whose out is the reason */
    Node *item, *last_item, *lane;
    Node *scratch_offsets[4]; /* of the thread's element in a row of its warp's, by the cell's shift */
} Lowering;

static Node *parameter(Graph *graph, uint32_t slot) {
    return graph->args.items[slot].node;
}

static void put_fixed_parameters_first(Graph *graph) {
    uint32_t count = graph->args.count;
    /* Each passes for a field that the graph does not have yet. */
    for (uint32_t field = 0; graph->args.count < count + THREAD_FIXED_PARAMETERS; field++)
        graph_arg(graph, fixed_parameters[graph->args.count - count].type, ARG_FIELD, 0, field);
    const Arg *args = arena_copy(graph->arena, graph->args.items, graph->args.count * sizeof *args);
    for (uint32_t slot = 0; slot < graph->args.count; slot++) {
        graph->args.items[slot] = args[(slot + count) % graph->args.count];
        graph->args.items[slot].node->value = slot;
    }
}

static void leave_unless(Builder *b, Node *condition, Node *target, uint32_t count, Node *const *values) {
    if (node_is_const(condition, true))
        return;
    Builder otherwise = build_when(b, build_not(b, condition));
    build_jump(&otherwise, target, count, values);
}

static void lower_node(const Lowering *l, Node *node) {
    Builder b = builder_before(l->graph, node);
    for (uint32_t i = 0; i < node->input_count; i++) {
        Op op = node->inputs[i]->op;
        node->inputs[i] = op == OP_ITEM         ? l->item
                          : op == OP_FIRST_ITEM ? parameter(l->graph, THREAD_FIRST)
                          : op == OP_LANE       ? l->lane
                          : op == OP_LAST_ITEM  ? l->last_item
                                                : node->inputs[i];
    }
    if (node_has(node, FAULTS)) {
        jump_on_fault(l->graph, node, l->faulted, 0, NULL);
    } else if (node_has(node, READS | WRITES) && node_region(l->graph, node)->kind == REGION_SCRATCH) {
        const Region *region = node_region(l->graph, node);
        node->inputs[0] = build_binary(&b, OP_ADD, node->inputs[0], l->scratch_offsets[cell_shift(region->cell)]);
        node->inputs[1] = build_with_const(&b, OP_MUL, node->inputs[1], l->target->warp);
    }
}

/* From `first` to the end of its body. */
static void lower_from(const Lowering *l, Node *first) {
    for (Node *node = first, *next; node; node = next) {
        next = node->next;
        lower_node(l, node);
        lower_from(l, node->first);
    }
}

static Node *thread_number(Builder *b) {
    Node *earlier = build_binary(b, OP_MUL, graph_index(b->graph, OP_ITEM), graph_index(b->graph, OP_LANE_COUNT));
    return build_binary(b, OP_ADD, earlier, graph_index(b->graph, OP_LANE));
}

static void place_scratch(Lowering *l, Builder *b, Node *thread) {
    Node *wide = build_convert(b, TYPE_I64, thread), *lane = build_with_const(b, OP_AND, wide, l->target->warp - 1);
    Node *warp_start =
        build_binary(b, OP_MUL, build_binary(b, OP_SUB, wide, lane), parameter(l->graph, THREAD_SCRATCH_BYTES));
    for (uint32_t shift = 0; shift < COUNT_OF(l->scratch_offsets); shift++)
        l->scratch_offsets[shift] = build_binary(b, OP_ADD, warp_start, build_with_const(b, OP_SHL, lane, shift));
}

static Node *bitmap_word(Builder *b, Node *offset) {
    return build_with_const(b, OP_USHR, offset, 5);
}

static Node *bitmap_bit(Builder *b, Node *offset) {
    return build_binary(b, OP_SHL, build_int(b, 1), offset);
}

static Node *is_wanted(Builder *b, Node *offset) {
    if (b->graph->schedule.runs_every_item)
        return build_bool(b, true);
    Node *todo = parameter(b->graph, THREAD_TODO), *all = build_bool(b, true);
    Builder filter = build_scope(b);
    leave_unless(&filter, build_not(&filter, build_with_const(&filter, OP_EQ, todo, 0)), filter.parent, 1, &all);
    Node *word =
        build_load(&filter, graph_region(b->graph, REGION_RUNTIME, CELL_I32), todo, bitmap_word(&filter, offset));
    Node *bit = build_binary(&filter, OP_AND, word, bitmap_bit(&filter, offset));
    Node *is_set = build_not(&filter, build_with_const(&filter, OP_EQ, bit, 0));
    build_jump(&filter, filter.parent, 1, &is_set);
    return node_add_out(b->graph, filter.parent, TYPE_BOOL);
}

/* Gives the offset of the item that the thread is to run, after leaving for `next` if there is none. Teams without
 * shuffles share barriers, so one with no item repeats another's if that cannot fault. It has no first thread, and so
 * no effect. */
static Node *claim_item(Lowering *l, Builder *b, Node *offset, Node *next) {
    Graph *graph = l->graph;
    Node *end = parameter(graph, THREAD_END), *in_range = build_binary(b, OP_ULT, offset, end);
    l->lane = graph_index(graph, OP_LANE);
    if (graph->schedule.team_size)
        l->lane = build_with_const(b, OP_AND, l->lane, graph->schedule.team_size - 1);
    if (graph->schedule.team_size && !l->target->has_shuffles && !l->original->may_fault) {
        offset = build_select(b, in_range, offset, build_with_const(b, OP_ADD, end, -1));
        Node *is_real = build_binary(b, OP_AND, in_range, is_wanted(b, offset));
        l->lane = build_select(b, is_real, l->lane, build_int(b, 1));
        return offset;
    }
    leave_unless(b, in_range, graph->functions.items[0], 0, NULL);
    leave_unless(b, is_wanted(b, offset), next, 0, NULL);
    return offset;
}

static void report_fault(Builder *b, Node *offset, Node *reason) {
    Graph *graph = b->graph;
    Retry mark = begin_retry(b, graph_region(graph, REGION_RUNTIME, CELL_I32), parameter(graph, THREAD_FAULTED),
                             bitmap_word(b, offset));
    end_retry(&mark, build_binary(&mark.b, OP_OR, mark.old, bitmap_bit(&mark.b, offset)));
    Node *high = build_with_const(b, OP_SHL, build_convert(b, TYPE_I64, offset), 32);
    Node *record = build_binary(b, OP_OR, high, build_convert(b, TYPE_I64, reason));
    Retry least = begin_retry(b, graph_region(graph, REGION_RUNTIME, CELL_I64), parameter(graph, THREAD_FIRST_FAULT),
                              build_int(b, 0));
    end_retry(&least, build_select(&least.b, build_binary(&least.b, OP_ULT, record, least.old), record, least.old));
}

/* Makes the item's function a scope at `b`. Gives the jump that follows a fault's report, or null. */
static const Node *build_item(Lowering *l, Builder *b, Node *item, Node *offset) {
    Graph *graph = l->graph;
    Builder next = build_scope(b);
    offset = claim_item(l, &next, offset, next.parent);
    Node *first = parameter(graph, THREAD_FIRST);
    l->item = build_binary(&next, OP_ADD, first, offset);
    l->last_item =
        build_binary(&next, OP_ADD, first, build_with_const(&next, OP_ADD, parameter(graph, THREAD_COUNT), -1));
    Builder attempt = l->original->may_fault ? build_scope(&next) : next;
    l->faulted = attempt.parent;
    item->op = OP_SCOPE;
    node_insert(attempt.parent, NULL, item);
    build_jump(&attempt, next.parent, 0, NULL);
    lower_from(l, item->first);
    if (!l->original->may_fault)
        return NULL;
    report_fault(&next, offset, node_add_out(graph, l->faulted, TYPE_I32));
    return build_jump(&next, l->original->schedule.spread ? graph->functions.items[0] : next.parent, 0, NULL);
}

static const Node *build_thread(Lowering *l) {
    Graph *graph = l->graph;
    Node *item = graph->functions.items[0];
    /* A block runs one item, so nothing comes after that for the lanes to wait for. */
    if (item->last->op == OP_JUMP && item->last->previous && item->last->previous->op == OP_BARRIER)
        node_remove(item->last->previous);
    Node *function = graph->functions.items[0] = node_new(graph, OP_FUNCTION, TYPE_VOID, 0, NULL);
    Node *block = graph_index(graph, OP_ITEM), *lanes = graph_index(graph, OP_LANE_COUNT);
    Builder b = builder_in(graph, function);
    Node *thread = thread_number(&b);
    place_scratch(l, &b, thread);
    Node *unit = graph->schedule.spread
                     ? block
                     : build_with_const(&b, OP_USHR, thread, __builtin_ctz(MAX(graph->schedule.team_size, 1)));
    Node *offset = build_binary(&b, OP_ADD, parameter(graph, THREAD_START), unit);
    bool strides = uses_scratch(l->original) && !graph->schedule.spread;
    if (strides) {
        b = builder_in(graph, build_node(&b, OP_LOOP, TYPE_VOID, 1, &offset));
        offset = node_add_out(graph, b.parent, TYPE_I32);
    }
    const Node *abandon = build_item(l, &b, item, offset);
    Node *blocks = build_with_const(&b, OP_ADD, graph_index(graph, OP_LAST_ITEM), 1);
    offset = build_binary(&b, OP_ADD, offset, build_binary(&b, OP_MUL, blocks, lanes));
    build_jump(&b, b.parent, strides, &offset);
    graph->schedule.spread = true;
    return abandon;
}

static void lower_callee(Lowering *l, const Node *function) {
    Node *first = function->first;
    Builder b = builder_before(l->graph, first);
    place_scratch(l, &b, thread_number(&b));
    lower_from(l, first);
}

/* A copy's ids follow the order of its text, so its lines are those of the original's nodes in that order. */
static Graph *copy_with_lines(const Graph *graph) {
    Node **copies = arena_array(graph->arena, Node *, graph->node_count);
    Graph *copy = graph_copy_noting(graph->arena, graph, copies);
    const SourceLine *last = NULL;
    tree_each (node, graph->functions.items[0]) {
        const SourceLine *line = source_line_of(graph, node);
        if (line && line != last)
            vec_push(graph->arena, &copy->lines, (SourceLine){copies[node->id]->id, line->line, line->file});
        last = line ? line : last;
    }
    copy->parsed_nodes = copy->node_count;
    return copy;
}

Graph *lower_to_threads(const Graph *graph, const ThreadTarget *target) {
    Lowering l = {.graph = copy_with_lines(graph), .original = graph, .target = target};
    put_fixed_parameters_first(l.graph);
    count_fuel(l.graph);
    if (graph->functions.count > 1)
        return_faults(l.graph, target->stack_bytes);
    if (graph->functions.count > 1 && !target->stack_bytes)
        remove_calls(l.graph);
    const Node *abandon = build_thread(&l);
    for (uint32_t i = 1; i < l.graph->functions.count; i++)
        lower_callee(&l, l.graph->functions.items[i]);
    vec_each (region, &l.graph->regions)
        region->kind = region->kind == REGION_SCRATCH ? REGION_RUNTIME : region->kind;
    if (graph->schedule.team_size && !target->has_shuffles)
        exchange_through_memory(l.graph);
    if (!target->barriers_skip_ended_threads && has_divergent_barrier(l.graph))
        unify_barriers(l.graph, abandon);
    restrict_operations(l.graph, target->has_all_atomics);
    l.graph->schedule.group_size =
        graph->schedule.tiling.size ? graph->schedule.tiling.threads : graph->schedule.group_size;
    l.graph->schedule.tiling = (Tiling){0};
    Optimizer optimizer = {.graph = l.graph};
    remove_dead_code(&optimizer);
    analyze_accesses(&optimizer);
    graph_verify(l.graph, "lowering to threads");
    return l.graph;
}

Type thread_parameter_type(const Graph *graph, uint32_t slot) {
    return slot < THREAD_FIXED_PARAMETERS ? fixed_parameters[slot].type
                                          : graph->args.items[slot - THREAD_FIXED_PARAMETERS].node->type;
}

const char *thread_parameter_name(const Graph *lowered, uint32_t slot) {
    if (slot < THREAD_FIXED_PARAMETERS)
        return fixed_parameters[slot].name;
    return arena_format(lowered->arena, "%s%u", arg_kind_names[lowered->args.items[slot].kind],
                        slot - THREAD_FIXED_PARAMETERS);
}

void bail_untranslatable(const Graph *graph, const Node *node) {
    bail(graph->arena, STATUS_UNSUPPORTED, "the target has no '%s' operation", op_info[node->op].text);
}
