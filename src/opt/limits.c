/* Gives a loop with two limits one: `i < a && i < b` becomes `i < min(a, b)`. */
#include "opt/passes.h"

/* The comparison of a `when (!(out < limit)) jump`, whose limit is known before the loop; or null. */
static Node *limit_test(const Node *when, const Node *loop) {
    if (when->op != OP_WHEN || when->first->op != OP_JUMP || when->inputs[0]->op != OP_NOT)
        return NULL;
    Node *less = when->inputs[0]->inputs[0];
    bool fits = less->op == OP_LT && type_is_integer(less->inputs[0]->type) && less->inputs[0]->op == OP_OUT &&
                less->inputs[0]->parent == loop && !node_within(less->inputs[1], loop);
    return fits ? less : NULL;
}

static bool merge(Graph *graph, Node *loop) {
    Node *first = skip_pure(loop->first), *less = limit_test(first, loop);
    Node *second = less ? skip_pure(first->next) : NULL, *other = less ? limit_test(second, loop) : NULL;
    if (!other || other->inputs[0] != less->inputs[0] || first->first->target != second->first->target)
        return false;
    for (uint32_t i = 0; i < first->first->input_count; i++)
        if (first->first->inputs[i] != second->first->inputs[i])
            return false;
    Builder before = builder_before(graph, loop), b = builder_before(graph, first);
    Node *limit = build_binary(&before, OP_MIN, less->inputs[1], other->inputs[1]);
    first->inputs[0] = build_not(&b, build_binary(&b, OP_LT, less->inputs[0], limit));
    node_remove(second);
    return true;
}

bool merge_limits(Optimizer *o) {
    bool changed = false;
    tree_each (loop, o->graph->functions.items[0])
        changed |= loop->op == OP_LOOP && merge(o->graph, loop);
    return changed;
}
