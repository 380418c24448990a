/* Rewrites loops to count up by one to an exclusive limit, and whatever else they step as a function of that counter.
 * Iterations then no longer hang on each other through such values. A counter that might wrap is left alone. */
#include "opt/loops.h"
#include "opt/passes.h"
#include "opt/polynomial.h"

enum { FAR = 1 << 30, MOST_TERMS = 4 };

typedef struct {
    Node *loop, *test;
    Node *counter, *first, *limit, *step;
    Node *closing; /* how much nearer each iteration brings the counter to a limit that may move too */
    bool descends, inclusive, must_meet;
    Node *length;   /* unless null, the limit is this far from a start that an outer loop carries */
    bool from_zero; /* it is to count the steps taken */
} Stepping;

/* How much more the value is than a loop's out, if the loop does not change that. */
static Node *excess_of(Builder *before, const Node *value, const Node *out, int depth) {
    if (value == out)
        return graph_const(before->graph, out->type, 0);
    if (depth == 0 || (value->op != OP_ADD && value->op != OP_SUB))
        return NULL;
    bool is_left = value->op == OP_ADD && !node_within(value->inputs[0], out->parent);
    Node *term = value->inputs[!is_left];
    Node *rest = node_within(term, out->parent) ? NULL : excess_of(before, value->inputs[is_left], out, depth - 1);
    return rest ? build_binary(before, value->op, rest, term) : NULL;
}

/* What each iteration adds to a loop's out, or null. */
static Node *step_of(Builder *before, const Node *loop, const Node *out) {
    const Node *next = loop->last->inputs[out->value];
    return type_is_integer(out->type) && next != out ? excess_of(before, next, out, MOST_TERMS) : NULL;
}

static bool is_out_of(const Node *value, const Node *loop) {
    return value->op == OP_OUT && value->parent == loop;
}

/* `i != n` says which way the counter goes only through its step. */
static bool match_test(Stepping *s, Builder *before) {
    const Node *leaves = s->test->inputs[0], *compare = leaves->op == OP_NOT ? leaves->inputs[0] : leaves;
    s->must_meet = leaves->op == OP_EQ;
    if ((compare->op != OP_LT && !s->must_meet) || !type_is_integer(compare->inputs[0]->type))
        return false;
    bool on_right = !is_out_of(compare->inputs[0], s->loop);
    s->counter = compare->inputs[on_right];
    s->limit = compare->inputs[!on_right];
    s->step = is_out_of(s->counter, s->loop) ? step_of(before, s->loop, s->counter) : NULL;
    if (!s->step)
        return false;
    s->inclusive = compare == leaves && !s->must_meet;
    bool is_subtracted = s->step->op == OP_SUB && node_is_const(s->step->inputs[0], 0);
    s->descends =
        s->must_meet ? is_subtracted || (s->step->op == OP_CONST && s->step->value < 0) : on_right != s->inclusive;
    return true;
}

/* Whether it is an out of the loop whose next value is not simply a step on, so that its range is not known. */
static bool is_carried_by(const Node *value, const Node *loop) {
    if (!is_out_of(value, loop) || loop->last->target != loop)
        return false;
    const Node *next = loop->last->inputs[value->value];
    return next->op != OP_ADD || (next->inputs[0] != value && next->inputs[1] != value);
}

static bool steps_another(const Stepping *s, Builder *before) {
    vec_each (out, &s->loop->outs)
        if (*out != s->counter && step_of(before, s->loop, *out))
            return true;
    return false;
}

static bool match_stepping(Graph *graph, Node *loop, Stepping *s) {
    Builder before = builder_before(graph, loop);
    *s = (Stepping){.loop = loop, .test = only_exit_test(loop)};
    if (!s->test || !match_test(s, &before))
        return false;
    s->first = loop->inputs[s->counter->value];
    s->closing = s->step;
    Node *retreat = is_out_of(s->limit, loop) && !s->must_meet ? step_of(&before, loop, s->limit) : NULL;
    if (retreat) {
        s->closing = build_binary(&before, OP_SUB, s->step, retreat);
        s->limit = loop->inputs[s->limit->value];
    }
    const Node *outer = enclosing_loop(loop);
    if (outer && !retreat && s->step->type == TYPE_I32 && is_carried_by(s->first, outer) && s->limit->op == OP_ADD &&
        (s->limit->inputs[0] == s->first || s->limit->inputs[1] == s->first))
        s->length = s->limit->inputs[s->limit->inputs[0] == s->first];
    s->length = s->length && !node_within(s->length, outer) ? s->length : NULL;
    /* Another cursor is simplest in terms of the steps taken, unless that would skew a triangular nest. */
    s->from_zero = s->length || ((s->first->op != OP_CONST || s->descends) && !node_within(s->limit, loop) &&
                                 steps_another(s, &before) &&
                                 !varies_in(graph, build_difference(&before, s->limit, s->first), NULL));
    bool is_normal = !s->from_zero && node_is_const(s->step, 1) && s->step->type == TYPE_I32 && !retreat &&
                     !s->descends && !s->inclusive && !s->must_meet;
    return !is_normal && !node_within(s->limit, loop);
}

/* Gives the loop a new counter, which its test then uses. */
static Node *count_anew(Graph *graph, const Stepping *s, Node *first, Node *limit) {
    Node *loop = s->loop, *counter = node_add_out(graph, loop, TYPE_I32);
    Builder start = builder_before(graph, s->test), end = builder_before(graph, loop->last);
    node_add_input(graph, loop, first);
    node_add_input(graph, loop->last, build_with_const(&end, OP_ADD, counter, 1));
    s->test->inputs[0] = build_not(&start, build_binary(&start, OP_LT, counter, limit));
    return counter;
}

/* The old counter stays between its ends, which its new form may hide from range analysis. */
static void keep_bounds(Graph *graph, const Stepping *s, Node *value, Node *last) {
    Builder body = builder_before(graph, s->test->next);
    Node *bounded = build_pure(&body, OP_BOUNDED, TYPE_I32, 3,
                               (Node *[]){value, s->descends ? last : s->first, s->descends ? s->first : last});
    replace_uses(s->loop, body.before, s->counter, bounded);
}

static bool is_before(const Node *node, const Node *sibling) {
    while (node && node != sibling)
        node = node->next;
    return node != NULL;
}

/* A cursor that each run of the loop takes further has no known range until the outer loop is normal too, which needs
 * this one's result. So a guard says that it is far from wrapping, and is proven later. */
static bool bound_cursor(Optimizer *o, const Stepping *s) {
    Graph *graph = o->graph;
    Node *outer = s->first->parent;
    Builder outside = builder_before(graph, outer), start = builder_before(graph, outer->first);
    if (!assume_between(o, &outside, s->length, -FAR / 4, FAR / 4) ||
        !assume_between(o, &outside, outer->inputs[s->first->value], 0, FAR / 4))
        return false;
    Node *test = only_exit_test(outer);
    start = test ? builder_before(graph, test->next) : start;
    build_guard(&start, build_with_const(&start, OP_ULT, s->first, FAR / 2),
                graph_reason(graph, REASON_OBSTACLE, "a cursor is out of the range that was expected"));
    tree_each (node, outer) {
        if (node->op == OP_LT && node->inputs[0] == s->first && node->inputs[1] == s->limit &&
            !(test && is_before(node, test))) {
            node->inputs[0] = build_int(&start, 0);
            node->inputs[1] = s->length;
        }
    }
    return true;
}

/* A step of one keeps its coordinates, so that nests stay triangular rather than skewed. */
static bool normalize(Optimizer *o, const Stepping *s) {
    Graph *graph = o->graph;
    if (s->length && !bound_cursor(o, s))
        return false;
    Builder b = builder_before(graph, s->loop), start = builder_before(graph, s->loop->first);
    Node *zero = graph_const(graph, s->step->type, 0);
    Node *size = s->descends ? build_binary(&b, OP_SUB, zero, s->closing) : s->closing;
    if (!assume_between(o, &b, s->limit, -FAR + 2, FAR - 2) || !assume_between(o, &b, s->first, -FAR + 2, FAR - 2) ||
        !assume_between(o, &b, size, 1, FAR))
        return false;
    Node *first = s->descends ? build_binary(&b, OP_SUB, zero, s->first) : s->first;
    Node *limit = s->descends ? build_binary(&b, OP_SUB, zero, s->limit) : s->limit;
    limit = build_with_const(&b, OP_ADD, limit, s->inclusive);
    /* Where both move, neither may pass where the other starts by more than a step. */
    bool both_move = s->closing != s->step;
    Node *own = s->descends ? build_binary(&b, OP_SUB, zero, s->step) : s->step;
    Node *span = s->descends ? build_difference(&b, s->first, s->limit) : build_difference(&b, s->limit, s->first);
    if ((s->must_meet &&
         !(assume_between(o, &b, span, 0, INT32_MAX - 1) &&
           (node_is_const(size, 1) || assume_between(o, &b, build_binary(&b, OP_REM, span, size), 0, 0)))) ||
        (both_move &&
         !(assume_between(o, &b, own, 1, FAR) && assume_between(o, &b, build_binary(&b, OP_SUB, size, own), 0, FAR))))
        return false;
    if (node_is_const(size, 1) && !both_move && !s->from_zero) {
        Node *counter = count_anew(graph, s, build_convert(&b, TYPE_I32, first), build_convert(&b, TYPE_I32, limit));
        counter = build_convert(&start, zero->type, counter);
        s->counter->replacement = s->descends ? build_binary(&start, OP_SUB, zero, counter) : counter;
        return true;
    }
    Node *trips = build_with_const(&b, OP_MAX, build_with_const(&b, OP_ADD, span, s->inclusive), 0);
    if (!node_is_const(size, 1)) {
        size = build_convert(&b, TYPE_I64, size);
        trips = build_binary(&b, OP_ADD, build_convert(&b, TYPE_I64, trips), build_with_const(&b, OP_ADD, size, -1));
        trips = build_binary(&b, OP_DIV, trips, size);
    }
    trips = build_convert(&b, TYPE_I32, trips);
    Node *taken = build_convert(&start, zero->type, count_anew(graph, s, build_int(&b, 0), trips));
    Node *value = build_binary(&start, OP_ADD, s->first, build_binary(&start, OP_MUL, taken, s->step));
    if (value->type == TYPE_I32 && (s->length || both_move || !node_is_const(size, 1)))
        keep_bounds(graph, s, value, build_with_const(&b, OP_ADD, s->limit, s->inclusive ? 0 : s->descends ? 1 : -1));
    s->counter->replacement = value;
    return true;
}

static bool close_forms(Graph *graph, const CountedLoop *counted) {
    Node *loop = counted->loop;
    Builder before = builder_before(graph, loop), start = builder_before(graph, loop->first);
    bool changed = false;
    vec_each (out, &loop->outs) {
        Node *step = *out == counted->counter ? NULL : step_of(&before, loop, *out);
        if (!step)
            continue;
        Node *taken = build_binary(&start, OP_SUB, build_convert(&start, step->type, counted->counter),
                                   build_convert(&start, step->type, counted->first));
        (*out)->replacement =
            build_binary(&start, OP_ADD, loop->inputs[(*out)->value], build_binary(&start, OP_MUL, taken, step));
        changed = true;
    }
    return changed;
}

/* What leaves the loop as a function of its counter can be worked out without it. */
static bool close_results(Graph *graph, const CountedLoop *counted) {
    Node *scope = counted->exit->target;
    if (scope != counted->loop->parent || scope->op != OP_SCOPE || !is_pure_function_of(counted->first, NULL, scope) ||
        !is_pure_function_of(counted->limit, NULL, scope))
        return false;
    tree_each (node, scope)
        if (node->target == scope && node != counted->exit)
            return false;
    bool changed = false;
    vec_each (out, &scope->outs) {
        Node *value = counted->exit->inputs[(*out)->value];
        if (!is_pure_function_of(value, counted->counter, scope))
            continue;
        Cloner cloner = {builder_before(graph, scope->next)};
        Node *first = clone_expression(&cloner, counted->first, scope),
             *limit = clone_expression(&cloner, counted->limit, scope);
        clone_as(&cloner, counted->counter, build_binary(&cloner.b, OP_MAX, first, limit));
        (*out)->replacement = clone_expression(&cloner, value, scope);
        changed = true;
    }
    return changed;
}

bool normalize_loops(Optimizer *o) {
    Graph *graph = o->graph;
    Node *root = graph->functions.items[0];
    bool changed = false;
    tree_each (loop, root) {
        Stepping stepping;
        CountedLoop counted;
        if (loop->op != OP_LOOP)
            continue;
        bool rewritten = (match_stepping(graph, loop, &stepping) && normalize(o, &stepping)) ||
                         (match_counted_loop(loop, &counted) && !counted.inclusive &&
                          (close_forms(graph, &counted) || close_results(graph, &counted)));
        for (Node *node = root->first; node && rewritten; node = node_following(root, node))
            node_resolve_inputs(node);
        changed |= rewritten;
    }
    return changed;
}
