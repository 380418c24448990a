/* Moves a loop's test from its end to its start, where the other passes look for it. `do { ... } while (i < n)` becomes
 * `while (i < n) { ... }` if the test can be shown to hold at first. */
#include "opt/passes.h"
#include "opt/polynomial.h"

enum { MAX_DEPTH = 6 };

typedef struct {
    Node *loop, *when;
    Node *back, *exit; /* one of these jumps is in the `when`, and the other follows it */
} Bottom;

static bool match_bottom(Node *loop, Bottom *b) {
    Node *when = loop->op == OP_LOOP ? loop->last->previous : NULL;
    while (when && node_has(when, PURE))
        when = when->previous;
    if (!when || when->op != OP_WHEN || when->first->op != OP_JUMP || loop->last->op != OP_JUMP || only_exit_test(loop))
        return false;
    bool when_repeats = when->first->target == loop;
    *b = (Bottom){loop, when, when_repeats ? when->first : loop->last, when_repeats ? loop->last : when->first};
    tree_each (node, loop)
        if (node->op == OP_JUMP && node != b->back && node != b->exit && !node_within(node->target, loop))
            return false;
    return b->back->target == loop && b->exit->target != loop;
}

/* Builds the value from what the next iteration starts with; null if it needs more than that. */
static Node *from_carried(const Bottom *b, Builder *at, Node *value, Node *const *carried, int depth) {
    for (uint32_t i = 0; i < b->back->input_count; i++)
        if (b->back->inputs[i] == value && node_within(value, b->loop))
            return carried[i];
    if (!node_within(value, b->loop))
        return value;
    Node *inputs[3];
    for (uint32_t i = 0; i < value->input_count && depth > 0 && node_has(value, PURE); i++)
        if (!(inputs[i] = from_carried(b, at, value->inputs[i], carried, depth - 1)))
            return NULL;
    return depth > 0 && node_has(value, PURE) ? build_pure(at, value->op, value->type, value->input_count, inputs)
                                              : NULL;
}

static Node *build_goes_on(const Bottom *b, Builder *at, Node *const *carried) {
    Node *condition = from_carried(b, at, b->when->inputs[0], carried, MAX_DEPTH);
    return condition && b->when->first != b->back ? build_not(at, condition) : condition;
}

/* Ranges cannot tell that `i * n` and `(i + 1) * n` differ, but they can that n is not zero. */
static Node *compare_with_zero(Builder *at, Node *condition) {
    Node *equal = condition->op == OP_NOT ? condition->inputs[0] : NULL;
    if (!equal || equal->op != OP_EQ || !type_is_integer(equal->inputs[0]->type))
        return condition;
    return build_not(at, build_with_const(at, OP_EQ, build_difference(at, equal->inputs[0], equal->inputs[1]), 0));
}

static bool rotate(Optimizer *o, const Bottom *b) {
    Graph *graph = o->graph;
    Builder before = builder_before(graph, b->loop), start = builder_before(graph, b->loop->first);
    Node *runs = build_goes_on(b, &before, b->loop->inputs);
    Node **results = arena_array(graph->arena, Node *, b->exit->input_count);
    for (uint32_t i = 0; runs && i < b->exit->input_count; i++)
        if (!(results[i] = from_carried(b, &start, b->exit->inputs[i], b->loop->outs.items, MAX_DEPTH)))
            return false;
    Node *assumption = runs ? build_assumption(&before, compare_with_zero(&before, runs)) : NULL;
    if (!assumption || !confirm_assumption(current_ranges(o), assumption))
        return false;
    Builder leave = build_when(&start, build_not(&start, build_goes_on(b, &start, b->loop->outs.items)));
    build_jump(&leave, b->exit->target, b->exit->input_count, results);
    Builder end = builder_in(graph, b->loop);
    node_remove(b->loop->last);
    node_remove(b->when);
    build_jump(&end, b->loop, b->back->input_count, b->back->inputs);
    return true;
}

bool rotate_loops(Optimizer *o) {
    bool changed = false;
    tree_each (loop, o->graph->functions.items[0]) {
        Bottom bottom;
        changed |= match_bottom(loop, &bottom) && rotate(o, &bottom);
    }
    return changed;
}
