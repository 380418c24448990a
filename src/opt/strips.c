/* Undoes a program's own blocking, and its shares for each thread, so that the schedule can choose its own.
 *
 *     for (b = 0; b < n; b += size)                        for (i ...)
 *         for (i ...)                                ->        for (j = 0; j < n; j++)
 *             for (j = b; j < min(n, b + size); j++)
 *
 * The outer loop goes, and the inner one takes all its strips. That needs three things. The outer counter only says
 * where a strip lies. Each strip starts where the last one ended, and never further back. And no dependence runs
 * against the new order, in which the loops between the two come before the strips. */
#include "opt/passes.h"
#include "opt/polynomial.h"

enum { MAX_DEPTH = 10, MOST_LOOPS_BETWEEN = 6, FAR = 1 << 30 };

typedef struct {
    Optimizer *o;
    Graph *graph;
    Node *outer, *counter, *first, *limit, *step; /* for (counter = first; counter < limit; counter += step) */
    CountedLoop inner;
    NodeVec between; /* the loops around the inner one, outermost first */
    NodeVec tests;   /* of whether a strip is empty, which hoisting has put before it */
    Node *last_test; /* a condition that gives the last strip an end of its own; or null */
    bool *follows;   /* by node id: it depends on the counter */
    uint32_t known;  /* the ids that has */
} Strips;

static bool follows(const Strips *s, const Node *node) {
    return node->id < s->known && s->follows[node->id];
}

static bool match_outer(Strips *s, Node *loop) {
    const Node *test = loop->op == OP_LOOP && loop->outs.count == 1 ? only_exit_test(loop) : NULL;
    const Node *less = test && test->inputs[0]->op == OP_NOT ? test->inputs[0]->inputs[0] : NULL;
    if (!less || less->op != OP_LT || less->inputs[0] != loop->outs.items[0] || test->first->input_count)
        return false;
    s->outer = loop;
    s->counter = less->inputs[0];
    s->first = loop->inputs[0];
    s->limit = less->inputs[1];
    const Node *next = loop->last->inputs[0];
    s->step = next->op != OP_ADD ? NULL : next->inputs[0] == s->counter ? next->inputs[1] : next->inputs[0];
    return s->step && s->counter->type == TYPE_I32 &&
           (next->inputs[0] == s->counter || next->inputs[1] == s->counter) && !node_within(s->step, loop) &&
           !node_within(s->limit, loop);
}

static bool compares_ends(const Strips *s, const Node *leaves) {
    const Node *less = leaves->op == OP_NOT ? leaves->inputs[0] : NULL;
    return less && less->op == OP_LT && less->inputs[0] == s->inner.first && less->inputs[1] == s->inner.limit;
}

/* Finds the one loop whose bounds follow the counter. Nothing else with an effect may. */
static bool find_inner(Strips *s) {
    s->known = s->graph->node_count;
    s->follows = arena_array(s->graph->arena, bool, s->known);
    s->follows[s->counter->id] = true;
    NodeVec users = {0};
    tree_each (node, s->outer) {
        bool uses = false;
        for (uint32_t i = 0; i < node->input_count; i++)
            uses |= s->follows[node->inputs[i]->id];
        if (uses && node_has(node, PURE))
            s->follows[node->id] = true;
        else if (uses && node != s->outer->last && node != only_exit_test(s->outer))
            vec_push(s->graph->arena, &users, node);
    }
    vec_each (user, &users)
        if ((*user)->op == OP_LOOP && (s->inner.loop || !match_counted_loop(*user, &s->inner)))
            return false;
    Node *inner = s->inner.loop;
    if (!inner || s->inner.inclusive || !follows(s, s->inner.first) || !follows(s, s->inner.limit))
        return false;
    for (uint32_t i = 0; i < inner->input_count; i++)
        if (inner->outs.items[i] != s->inner.counter && follows(s, inner->inputs[i]))
            return false;
    vec_each (user, &users) {
        if (*user == inner || *user == s->inner.exit->parent)
            continue;
        if ((*user)->op != OP_WHEN || (*user)->parent != inner->parent || !compares_ends(s, (*user)->inputs[0]) ||
            (*user)->first->op != OP_JUMP || (*user)->first->target != s->inner.exit->target)
            return false;
        vec_push(s->graph->arena, &s->tests, *user);
    }
    return is_pure_function_of(s->inner.first, s->counter, s->outer) &&
           is_pure_function_of(s->inner.limit, s->counter, s->outer);
}

/* `x = a[i]; for (strip) x += ...; a[i] = x`, where no one else uses the region: the strips pass the value on. */
static bool passes_value_on(const Strips *s, const Node *store) {
    const Node *scope = s->inner.loop->parent, *result = store->inputs[2];
    if (result->op != OP_OUT || result->parent != scope || store->parent != scope->parent ||
        node_region(s->graph, store)->cell < CELL_I32)
        return false;
    const Node *out = s->inner.exit->inputs[result->value];
    const Node *load = out->op == OP_OUT && out->parent == s->inner.loop ? s->inner.loop->inputs[out->value] : NULL;
    if (!load || load->op != OP_LOAD || load->inputs[0] != store->inputs[0] || load->inputs[1] != store->inputs[1] ||
        enclosing_loop(load) != enclosing_loop(store))
        return false;
    vec_each (test, &s->tests)
        if ((*test)->first->inputs[result->value] != load)
            return false;
    tree_each (node, s->outer) {
        if (node_has(node, READS | WRITES) && node->value == store->value && node != load && node != store)
            return false;
        for (uint32_t i = 0; i < node->input_count; i++)
            if ((node->inputs[i] == load && node != s->inner.loop && node->target != scope) ||
                (node->inputs[i] == result && node != store))
                return false;
    }
    return true;
}

/* What lies around the inner loop runs once for each strip, so it must not matter how often it does. */
static bool has_idle_surroundings(Strips *s) {
    Node *inner = s->inner.loop, *scope = inner->parent;
    const Node *carrier = NULL;
    tree_each (node, s->outer) {
        CountedLoop counted;
        if (node == inner || node_within(node, inner))
            continue;
        if (node->op == OP_STORE && !carrier && passes_value_on(s, node))
            carrier = node;
        else if (node_has(node, WRITES | ATOMIC) || node->op == OP_CALL || node->op == OP_FENCE ||
                 node->op == OP_BARRIER)
            return false;
        if (node->op != OP_LOOP)
            continue;
        if (!node_within(s->inner.loop, node) || node->outs.count != 1 || !match_counted_loop(node, &counted) ||
            counted.inclusive || counted.exit->input_count || s->between.count == MOST_LOOPS_BETWEEN)
            return false;
        vec_push(s->graph->arena, &s->between, node);
    }
    tree_each (node, s->outer)
        if (node->op == OP_LOAD && !node_within(node, inner) && may_touch(s->outer, node, WRITES) &&
            !(carrier && carrier->value == node->value))
            return false;
    return scope == s->inner.exit->target && inner->outs.count == 1 + (carrier != NULL) &&
           scope->outs.count == (carrier != NULL);
}

/* Builds the value before the outer loop, as it would be for this counter. */
static Node *build_at(const Strips *s, Node *value, Node *counter) {
    Cloner cloner = {builder_before(s->graph, s->outer)};
    clone_as(&cloner, s->counter, counter);
    return clone_expression(&cloner, value, s->outer);
}

/* Takes off `min(n, end)` or `counter == last ? n : end`. */
static Node *usual_end(Strips *s, Node *start_of_next) {
    Node *limit = s->inner.limit;
    if (always_same_value(limit, start_of_next))
        return limit;
    for (int side = 0; side < 2 && limit->op == OP_MIN; side++)
        if (!follows(s, limit->inputs[side]))
            return limit->inputs[!side];
    Node *test = limit->op == OP_SELECT && !follows(s, limit->inputs[1]) ? limit->inputs[0] : NULL;
    if (!test || test->op != OP_EQ || test->inputs[0] != s->counter || follows(s, test->inputs[1]))
        return limit;
    s->last_test = test;
    return limit->inputs[2];
}

static bool strips_abut(Strips *s) {
    Builder b = builder_before(s->graph, s->inner.loop);
    Cloner next = {b};
    clone_as(&next, s->counter, build_binary(&b, OP_ADD, s->counter, s->step));
    Node *start_of_next = clone_expression(&next, s->inner.first, s->outer);
    Node *end = usual_end(s, start_of_next);
    if (always_same_value(end, start_of_next))
        return true;
    /* Two lambdas may each have captured the strips' size. */
    Node *gap = build_difference(&b, end, start_of_next);
    return !varies_in(s->graph, gap, NULL) && assume_between(s->o, &b, gap, 0, 0);
}

static bool assume_at(Strips *s, Node *value, Node *counter, int64_t low, int64_t high) {
    Builder b = builder_before(s->graph, s->outer);
    return assume_between(s->o, &b, build_at(s, value, counter), low, high);
}

/* Whether the value never falls as the counter goes from its first value to `end`. It does not if each of its steps
 * is monotonic, and none wraps at either end. */
static bool assume_rising(Strips *s, Node *value, Node *end, int depth) {
    if (!follows(s, value) || value == s->counter)
        return true;
    Node *x = value->inputs[0], *y = value->inputs[value->input_count - 1];
    Node *factor = follows(s, x) ? y : x;
    bool rises = value->op == OP_ADD || value->op == OP_MIN || value->op == OP_MAX ||
                 (value->op == OP_CONVERT && type_is_integer(x->type)) || (value->op == OP_SUB && !follows(s, y)) ||
                 ((value->op == OP_SHL || value->op == OP_SHR) && !follows(s, y)) ||
                 (value->op == OP_MUL && !follows(s, factor) && assume_at(s, factor, end, 0, FAR)) ||
                 (value->op == OP_DIV && !follows(s, y) && assume_at(s, y, end, 1, FAR));
    if (depth == 0 || !rises || !type_is_integer(value->type))
        return false;
    int64_t most = value->type == TYPE_I32 ? INT32_MAX - 1 : INT64_MAX - 1;
    return assume_rising(s, x, end, depth - 1) && (x == y || assume_rising(s, y, end, depth - 1)) &&
           assume_at(s, value, s->first, -most, most) && assume_at(s, value, end, -most, most);
}

static bool keeps_dependences(Strips *s) {
    if (!s->between.count)
        return true;
    Prover prover = {s->graph, current_ranges(s->o)};
    bool keeps = true;
    for (uint32_t i = 0; keeps && i < s->between.count; i++) {
        /* A value that the strips pass on lies outside the inner loop. */
        Question q = {.root = s->outer, .equal = s->between.items, .equal_count = i, .carrier = s->between.items[i]};
        q.reversed = s->inner.loop->outs.count == 1 ? s->inner.loop : NULL;
        keeps = prove_all_apart(&prover, q);
    }
    prover_settle(&prover, keeps);
    prover_finish(&prover, &s->o->claims);
    return keeps;
}

/* The counter's value in the last strip; null unless there surely is one, and nothing wraps. */
static Node *build_last(Strips *s) {
    Builder b = builder_before(s->graph, s->outer);
    if (!assume_between(s->o, &b, s->first, -FAR / 2, FAR / 2) || !assume_between(s->o, &b, s->step, 1, FAR / 2))
        return NULL;
    Node *span = build_with_const(&b, OP_ADD, build_binary(&b, OP_SUB, s->limit, s->first), -1);
    if (!assume_between(s->o, &b, s->limit, -FAR / 2, FAR / 2) || !assume_between(s->o, &b, span, 0, FAR))
        return NULL;
    return build_binary(&b, OP_ADD, s->first,
                        build_binary(&b, OP_MUL, build_binary(&b, OP_DIV, span, s->step), s->step));
}

static void merge(const Strips *s, Node *last) {
    Graph *graph = s->graph;
    Builder b = builder_before(graph, s->outer);
    Node *first = build_at(s, s->inner.first, s->first), *limit = build_at(s, s->inner.limit, last);
    if (s->last_test)
        limit = build_binary(&b, OP_MAX, limit, build_at(s, s->inner.first, last));
    s->inner.loop->inputs[s->inner.counter->value] = first;
    Node *test = s->inner.exit->parent;
    Builder at_test = builder_before(graph, test);
    test->inputs[0] = build_not(&at_test, build_binary(&at_test, OP_LT, s->inner.counter, limit));
    vec_each (skip, &s->tests)
        (*skip)->inputs[0] = build_not(&b, build_binary(&b, OP_LT, first, limit));
    Node *own_test = only_exit_test(s->outer), *back = s->outer->last;
    back->target = own_test->first->target;
    back->input_count = 0;
    node_remove(own_test);
    replace_uses(s->outer, s->outer->first, s->counter, s->first);
    node_unwrap(s->outer);
}

static bool try_to_merge(Optimizer *o, Node *loop) {
    Strips s = {o, o->graph};
    if (!match_outer(&s, loop) || !find_inner(&s) || !has_idle_surroundings(&s) || !strips_abut(&s))
        return false;
    Node *last = build_last(&s);
    Builder b = builder_before(s.graph, loop);
    if (!last || !assume_rising(&s, s.inner.first, build_binary(&b, OP_ADD, last, s.step), MAX_DEPTH))
        return false;
    Node *later = s.last_test ? build_binary(&b, OP_SUB, build_at(&s, s.last_test->inputs[1], last), last) : NULL;
    if ((later && !assume_between(o, &b, later, 0, FAR)) || !keeps_dependences(&s))
        return false;
    merge(&s, last);
    return true;
}

/* Inner strips go first, since a loop between two others must count by one. */
static bool merge_within(Optimizer *o, Node *owner) {
    body_each (node, owner)
        if (merge_within(o, node))
            return true;
    return try_to_merge(o, owner);
}

bool merge_strips(Optimizer *o) {
    return merge_within(o, o->graph->functions.items[0]);
}
