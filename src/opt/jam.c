/* Register blocking for vectors. A loop over a panel is bound by the cache, since it uses each value once. Running
 * several rows of items, or several iterations of an independent outer loop, in step through the same code uses it
 * several times. Only the values that differ between the copies are repeated, and control flow must not be among
 * them. Past the end, copies repeat the last row or iteration, and so store the same values again. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { COPIES = 4, MAX_REPEATED_NODES = 120 };

typedef struct {
    Graph *graph;
    bool *differs; /* by node id */
    Cloner copies[COPIES];
} Jammer;

static bool mark(Jammer *j, const Node *node, bool differs) {
    bool is_news = differs && !j->differs[node->id];
    j->differs[node->id] |= differs;
    return is_news;
}

static void find_differences(Jammer *j, const Node *root) {
    for (bool changed = true; changed;) {
        changed = false;
        tree_each (node, root) {
            const Node *label = node->op == OP_JUMP ? node->target : node->op == OP_LOOP ? node : NULL;
            for (uint32_t i = 0; i < node->input_count; i++)
                changed |= mark(j, label ? label->outs.items[i] : node, j->differs[node->inputs[i]->id]);
        }
    }
}

/* A scope that only decides whether to store is repeated whole, so its conditions may differ. */
static bool is_repeated_whole(const Jammer *j, const Node *scope) {
    if (scope->op != OP_SCOPE || scope->outs.count || jumps_out_of(scope))
        return false;
    bool differs = false;
    tree_each (node, scope) {
        if (node->op == OP_LOOP || node_has(node, READS | FAULTS))
            return false;
        differs |= node->op == OP_WHEN && j->differs[node->id];
    }
    return differs;
}

static bool is_in_repeated_scope(const Jammer *j, const Node *node, const Node *root) {
    for (; node != root; node = node->parent)
        if (is_repeated_whole(j, node))
            return true;
    return false;
}

static bool can_jam(const Jammer *j, const Node *root) {
    unsigned repeated = 0;
    bool shares_panel = false;
    tree_each (node, root) {
        bool is_scratch = node_has(node, READS | WRITES) && node_region(j->graph, node)->kind == REGION_SCRATCH &&
                          !node_region(j->graph, node)->is_by_row;
        bool differs = j->differs[node->id];
        /* Each copy would do an atomic again, or share scratch memory with the others. */
        if (node_has(node, ATOMIC) || node->op == OP_CALL || node->op == OP_SKIM ||
            (differs && (is_scratch || (node->op == OP_WHEN && !is_in_repeated_scope(j, node, root)))) ||
            (!differs && is_shared_write(node)))
            return false;
        repeated += differs && node->op != OP_GUARD && node->type != TYPE_BOOL;
        shares_panel |= is_scratch && node->op == OP_LOAD && node->inputs[1]->op != OP_CONST;
    }
    return shares_panel && repeated <= MAX_REPEATED_NODES;
}

static uint32_t copies_of(const Jammer *j, const Node *node) {
    return j->differs[node->id] ? COPIES : 1;
}

static void record(Jammer *j, const Node *original, uint32_t copy, Node *value) {
    for (uint32_t i = copy; i < (j->differs[original->id] ? copy + 1 : COPIES); i++)
        clone_as(&j->copies[i], original, value);
}

static void jam_node(Jammer *j, Builder *b, const Node *node) {
    if (is_repeated_whole(j, node)) {
        for (Cloner *copy = j->copies; copy < j->copies + COPIES; copy++) {
            copy->b = *b;
            clone_node(copy, node);
        }
        return;
    }
    if (!node_has(node, HAS_BODY) && node->op != OP_JUMP) {
        for (uint32_t i = 0; i < copies_of(j, node); i++) {
            j->copies[i].b = *b;
            record(j, node, i, clone_node(&j->copies[i], node));
        }
        return;
    }
    Node *copy = build_node(b, node->op, TYPE_VOID, 0, NULL);
    const Node *label = node->op == OP_JUMP ? node->target : node;
    copy->flags = node->flags;
    copy->value = node->value;
    copy->target = node->op == OP_JUMP ? clone_of(j->copies, node->target) : NULL;
    record(j, node, 0, copy);
    for (uint32_t k = 0; k < node->input_count; k++)
        for (uint32_t i = 0; i < (node->op == OP_WHEN ? 1 : copies_of(j, label->outs.items[k])); i++)
            node_add_input(j->graph, copy, clone_of(&j->copies[i], node->inputs[k]));
    vec_each (out, &node->outs)
        for (uint32_t i = 0; i < copies_of(j, *out); i++)
            record(j, *out, i, node_add_out(j->graph, copy, (*out)->type));
    Builder body = builder_in(j->graph, copy);
    body_each (inner, node)
        jam_node(j, &body, inner);
}

/* Leaving the item to skip its last stores is leaving a scope around them. */
static void enclose_last_stores(Graph *graph, Node *root) {
    Node *first = NULL;
    for (Node *node = root->last; node && !node_has(node, READS) && node->op != OP_LOOP; node = node->previous) {
        if (node->op == OP_SCOPE && node->outs.count)
            break;
        first = node->op == OP_WHEN ? node : first;
    }
    if (first)
        enclose_rest(graph, first, root);
}

static bool jam_rows(Optimizer *o) {
    Graph *graph = o->graph;
    Node *root = graph->functions.items[0], *row = graph_index(graph, OP_ROW), *item = graph_index(graph, OP_ITEM);
    enclose_last_stores(graph, root);
    Jammer j = {graph, arena_array(graph->arena, bool, graph->node_count)};
    j.differs[row->id] = j.differs[item->id] = true;
    find_differences(&j, root);
    if (graph->may_fault || !can_jam(&j, root))
        return false;
    Node *function = graph->functions.items[0] = node_new(graph, OP_FUNCTION, TYPE_VOID, 0, NULL);
    Builder b = builder_in(graph, function);
    graph_arg(o->checked, TYPE_I32, ARG_EXTRA_ROWS, 0, 0);
    for (int32_t i = 0; i < COPIES; i++) {
        Node *offset = build_with_const(&b, OP_MIN, graph_arg(graph, TYPE_I32, ARG_EXTRA_ROWS, 0, 0), i);
        j.copies[i].b = b;
        clone_as(&j.copies[i], root, function);
        clone_as(&j.copies[i], row, build_binary(&b, OP_ADD, row, offset));
        clone_as(
            &j.copies[i], item,
            build_binary(&b, OP_ADD, item,
                         build_binary(&b, OP_MUL, offset, build_convert(&b, TYPE_I32, graph->schedule.row_length))));
    }
    body_each (node, root)
        jam_node(&j, &b, node);
    o->checked->schedule.copies = graph->schedule.copies = COPIES;
    return true;
}

static bool jam_iterations(Graph *graph, Node *loop) {
    CountedLoop counted;
    if (loop->op != OP_LOOP || loop->outs.count != 1 || !match_counted_loop(loop, &counted) || counted.inclusive ||
        counted.exit->input_count || !(loop->flags & NODE_INDEPENDENT))
        return false;
    Jammer j = {graph, arena_array(graph->arena, bool, graph->node_count)};
    j.differs[counted.counter->id] = true;
    find_differences(&j, loop);
    Node *test = counted.exit->parent;
    j.differs[test->id] = false;
    if (!can_jam(&j, loop))
        return false;
    Builder before = builder_before(graph, loop);
    Node *wide = build_node(&before, OP_LOOP, TYPE_VOID, 1, &counted.first),
         *counter = node_add_out(graph, wide, TYPE_I32);
    Builder b = builder_in(graph, wide),
            exit = build_when(&b, build_not(&b, build_binary(&b, OP_LT, counter, counted.limit)));
    build_jump(&exit, counted.exit->target, 0, NULL);
    /* As unsigned, the distance cannot wrap. */
    Node *left = build_with_const(&b, OP_ADD, build_binary(&b, OP_SUB, counted.limit, counter), -1), *own = counter;
    for (int32_t i = 0; i < COPIES; i++) {
        own = build_binary(&b, OP_ADD, counter,
                           build_select(&b, build_with_const(&b, OP_ULT, left, i), left, build_int(&b, i)));
        j.copies[i].b = b;
        clone_as(&j.copies[i], counted.counter, own);
    }
    body_each (node, loop)
        if (node != test && node != loop->last)
            jam_node(&j, &b, node);
    build_jump(&b, wide, 1, (Node *[]){build_with_const(&b, OP_ADD, own, 1)});
    node_remove(loop);
    graph->schedule.copies = COPIES;
    return true;
}

bool jam_copies(Optimizer *o) {
    Graph *graph = o->graph;
    if (!o->machine.is_vector || graph->schedule.scalar || graph->schedule.spread || graph->schedule.defers_stores)
        return false;
    if (graph->schedule.by_columns)
        return jam_rows(o);
    tree_each (node, graph->functions.items[0])
        if (jam_iterations(graph, node))
            return true;
    return false;
}
