#include "opt/loops.h"

/* Deeper expressions are taken to vary. */
enum { MAX_EXPRESSION_DEPTH = 10 };

static bool match_test(Node *loop, const Node *leaves, CountedLoop *counted) {
    counted->inclusive = leaves->op != OP_NOT;
    const Node *less = counted->inclusive ? leaves : leaves->inputs[0];
    if (less->op != OP_LT || less->inputs[0]->type != TYPE_I32)
        return false;
    counted->counter = less->inputs[counted->inclusive];
    counted->limit = less->inputs[!counted->inclusive];
    return counted->counter->op == OP_OUT && counted->counter->parent == loop && !node_within(counted->limit, loop);
}

Node *only_exit_test(Node *loop) {
    Node *test = skip_pure(loop->first), *back = loop->last;
    if (loop->op != OP_LOOP || !test || test->op != OP_WHEN || test->first->op != OP_JUMP || back->target != loop ||
        test->first->target == loop)
        return NULL;
    tree_each (node, loop)
        if (node->op == OP_JUMP && node != back && node != test->first && !node_within(node->target, loop))
            return NULL;
    return test;
}

bool match_counted_loop(Node *loop, CountedLoop *counted) {
    const Node *test = only_exit_test(loop);
    if (!test || !match_test(loop, test->inputs[0], counted))
        return false;
    counted->loop = loop;
    counted->exit = test->first;
    counted->first = loop->inputs[counted->counter->value];
    const Node *next = loop->last->inputs[counted->counter->value];
    return next->op == OP_ADD && next->inputs[0] == counted->counter && node_is_const(next->inputs[1], 1);
}

Node *build_trip_count(Builder *b, const CountedLoop *counted) {
    return build_with_const(b, OP_ADD, build_binary(b, OP_SUB, counted->limit, counted->first), counted->inclusive);
}

void enclose_rest(Graph *graph, Node *first, Node *exit) {
    Builder b = builder_before(graph, first);
    Node *scope = build_scope(&b).parent;
    while (scope->next) {
        Node *moved = scope->next;
        node_remove(moved);
        node_insert(scope, NULL, moved);
    }
    tree_each (node, scope)
        node->target = node->op == OP_JUMP && node->target == exit ? scope : node->target;
    for (uint32_t i = 0; exit->op != OP_FUNCTION && i < exit->outs.count; i++)
        node_add_out(graph, scope, exit->outs.items[i]->type);
    b = builder_in(graph, scope->parent);
    build_jump(&b, exit, scope->outs.count, scope->outs.items);
}

Node *enclosing_loop(const Node *node) {
    Node *outer = node->parent;
    while (outer && outer->op != OP_LOOP)
        outer = outer->parent;
    return outer;
}

static bool varies_to_depth(const Graph *graph, const Node *value, const Node *loop, const Node *except, int depth) {
    if (value == except)
        return false;
    if (loop ? !node_within(value, loop) : value->op == OP_CONST || value->op == OP_ARG)
        return false;
    if (depth == 0 || !value->input_count || !(node_has(value, PURE) || reads_fixed_memory(graph, value)))
        return true;
    for (uint32_t i = 0; i < value->input_count; i++)
        if (varies_to_depth(graph, value->inputs[i], loop, except, depth - 1))
            return true;
    return false;
}

bool varies_in(const Graph *graph, const Node *value, const Node *loop) {
    return varies_to_depth(graph, value, loop, NULL, MAX_EXPRESSION_DEPTH);
}

bool is_function_of(const Graph *graph, const Node *value, const Node *counter, const Node *loop) {
    return !varies_to_depth(graph, value, loop, counter, MAX_EXPRESSION_DEPTH);
}

static bool is_pure_to_depth(const Node *value, const Node *counter, const Node *construct, int depth) {
    if (value == counter || !node_within(value, construct))
        return true;
    bool is_pure = depth > 0 && node_has(value, PURE);
    for (uint32_t i = 0; is_pure && i < value->input_count; i++)
        is_pure = is_pure_to_depth(value->inputs[i], counter, construct, depth - 1);
    return is_pure;
}

bool is_pure_function_of(const Node *value, const Node *counter, const Node *construct) {
    return is_pure_to_depth(value, counter, construct, MAX_EXPRESSION_DEPTH);
}

Node *loop_that_repeats(const Graph *graph, const Node *value) {
    Node *found = NULL;
    for (Node *loop = enclosing_loop(value); loop && !varies_in(graph, value, loop); loop = enclosing_loop(loop))
        found = loop;
    return found;
}

bool follows_counter(const Graph *graph, const Node *value, const Node *counter, const Node *loop) {
    while (value != counter) {
        if (value->op != OP_ADD && value->op != OP_SUB)
            return false;
        if (!varies_in(graph, value->inputs[1], loop))
            value = value->inputs[0];
        else if (value->op == OP_ADD && !varies_in(graph, value->inputs[0], loop))
            value = value->inputs[1];
        else
            return false;
    }
    return true;
}

uint32_t *count_uses(const Graph *graph) {
    return count_uses_in(graph->arena, graph);
}

uint32_t *count_uses_in(Arena *arena, const Graph *graph) {
    uint32_t *uses = arena_array(arena, uint32_t, graph->node_count);
    graph_each (node, graph)
        for (uint32_t i = 0; i < node->input_count; i++)
            uses[node->inputs[i]->id]++;
    return uses;
}

bool jumps_out_of(const Node *construct) {
    tree_each (node, construct)
        if (node->op == OP_JUMP && node->target != construct && !node_within(node->target, construct))
            return true;
    return false;
}

bool guards_several_facts(const Node *node) {
    if (node->op != OP_GUARD)
        return false;
    const Node *condition = node->inputs[0];
    return condition->op == OP_AND || (condition->op == OP_NOT && condition->inputs[0]->op == OP_OR);
}

bool may_touch(const Node *node, const Node *access, unsigned how) {
    bool found = node->op == OP_CALL || node->op == OP_FENCE || node->op == OP_BARRIER ||
                 (node_has(node, how) && node->value == access->value);
    body_each (inner, node)
        found = found || may_touch(inner, access, how);
    return found;
}

bool walks_a_run(const Graph *graph, const Node *node) {
    Node *loop = node->parent;
    CountedLoop counted;
    bool is_plain = node->op == OP_LOAD ? !node_region(graph, node)->written
                                        : node->op == OP_STORE && node_region(graph, node)->kind == REGION_ARRAYS &&
                                              !(node->flags & NODE_DEFERRED);
    if (!is_plain || !match_counted_loop(loop, &counted) || varies_in(graph, node->inputs[0], loop) ||
        !follows_counter(graph, node->inputs[1], counted.counter, loop))
        return false;
    tree_each (inner, loop) {
        if (inner->op == OP_CALL || inner->op == OP_LOOP || (node_has(inner, FAULTS) && !is_effect_free(inner)))
            return false;
        /* A run's stores are made late. */
        bool may_see = inner->op == OP_FENCE || (node_has(inner, READS | WRITES) && inner->value == node->value);
        if (node->op == OP_STORE && inner != node && may_see)
            return false;
    }
    return true;
}

bool is_plain_reduction(const Graph *graph, Node *loop) {
    CountedLoop counted;
    bool is_plain = match_counted_loop(loop, &counted) && loop->outs.count == 2;
    body_each (node, loop)
        is_plain = is_plain &&
                   (node->op == OP_LOAD ? walks_a_run(graph, node)
                                        : is_effect_free(node) || node == counted.exit->parent || node == loop->last);
    if (!is_plain)
        return false;
    const Node *total = loop->outs.items[!counted.counter->value], *next = loop->last->inputs[total->value];
    return type_is_integer(total->type) && (node_has(next, COMMUTES) || next->op == OP_SELECT) &&
           (next->inputs[next->input_count - 1] == total || next->inputs[next->input_count - 2] == total);
}

int64_t most_runs(const Node *store, uint32_t lanes) {
    int64_t runs = 1;
    for (const Node *loop = enclosing_loop(store); loop; loop = enclosing_loop(loop))
        runs = MIN(runs * (loop->flags & NODE_SPREAD ? (loop->value + lanes - 1) / lanes : loop->value), INT32_MAX);
    return runs;
}
