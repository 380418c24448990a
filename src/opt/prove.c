/* Marks the guards that hold for the whole launch. They stay in the graph, for later launches to check. */
#include "opt/passes.h"

Ranges *current_ranges(const Optimizer *o) {
    Ranges *ranges = ranges_new(o->graph->arena, o->graph);
    ranges_analyze(ranges, o->for_any_args ? NULL : o->args, o->items);
    return ranges;
}

Node *build_assumption(Builder *b, Node *condition) {
    Node *guard = build_guard(b, condition, graph_reason(b->graph, REASON_JAVA, "a launch-time assumption fails"));
    guard->flags = NODE_TENTATIVE;
    return guard;
}

bool confirm_assumption(const Ranges *ranges, Node *guard) {
    guard->flags = NODE_PROVEN;
    if (ranges->may_fail[guard->id])
        node_remove(guard);
    return !ranges->may_fail[guard->id];
}

bool assume_between(Optimizer *o, Builder *b, Node *value, int64_t low, int64_t high) {
    Node *above = build_assumption(b, build_binary(b, OP_LT, graph_const(o->graph, value->type, low - 1), value));
    Node *below = build_assumption(b, build_with_const(b, OP_LT, value, high + 1));
    const Ranges *ranges = current_ranges(o);
    bool is_above = confirm_assumption(ranges, above);
    return confirm_assumption(ranges, below) && is_above;
}

/* A `when` that only skips the loop that ends its body. */
static bool skips_loop(const Node *when) {
    const Node *loop = when->parent->last;
    if (when->op != OP_WHEN || when->first->op != OP_JUMP || loop->op != OP_LOOP)
        return false;
    const Node *test = skip_pure(loop->first);
    return test->op == OP_WHEN && test->first->target == when->first->target &&
           test->inputs[0]->op == when->inputs[0]->op;
}

/* Taking it that a loop runs at least once leaves straight code in front of it. */
static bool assume_loops_run(Optimizer *o) {
    NodeVec skips = {0};
    graph_each (node, o->graph)
        if (skips_loop(node))
            vec_push(o->graph->arena, &skips, node);
    if (!skips.count)
        return false;
    vec_each (when, &skips) {
        Builder b = builder_before(o->graph, *when);
        build_assumption(&b, build_not(&b, (*when)->inputs[0]));
    }
    const Ranges *ranges = current_ranges(o);
    vec_each (when, &skips)
        if (confirm_assumption(ranges, (*when)->previous))
            node_remove(*when);
    return true;
}

bool prove_guards(Optimizer *o) {
    bool changed = assume_loops_run(o);
    const Ranges *ranges = current_ranges(o);
    graph_each (node, o->graph) {
        if (node->op == OP_GUARD && ranges->may_fail[node->id] == ((node->flags & NODE_PROVEN) != 0)) {
            node->flags ^= NODE_PROVEN;
            changed = true;
        }
    }
    return changed;
}

/* A kernel that its own launch does not fit would be compiled again and again. */
bool recheck_proofs(Optimizer *o) {
    if (!current_ranges(o)->proofs_hold)
        bail(o->graph->arena, STATUS_BUG, "a guard that was proven no longer holds");
    return false;
}

static void prove_index(const Ranges *ranges, Node *node, int depth) {
    if (depth == 0 || (node->flags & NODE_PROVEN))
        return;
    if (node->op == OP_OUT && node->parent->op == OP_LOOP && node->parent->last->target == node->parent)
        prove_index(ranges, node->parent->last->inputs[node->value], depth - 1);
    if (node->op != OP_ADD && node->op != OP_SUB && node->op != OP_MUL)
        return;
    node->flags |= ranges->may_fail[node->id] ? 0 : NODE_PROVEN;
    prove_index(ranges, node->inputs[0], depth - 1);
    prove_index(ranges, node->inputs[1], depth - 1);
}

/* An index that cannot wrap can be stepped as an address, and naturals divide faster. */
bool prove_arithmetic(Optimizer *o) {
    const Ranges *ranges = current_ranges(o);
    graph_each (node, o->graph) {
        if (node_has(node, READS | WRITES))
            prove_index(ranges, node->inputs[1], 6);
        if ((node->op == OP_DIV || node->op == OP_REM) && type_is_integer(node->type) && !ranges->may_fail[node->id])
            node->flags |= NODE_PROVEN;
    }
    return true;
}

void assume_less(Optimizer *o, Node *x, Node *y, bool holds) {
    Builder start = builder_before(o->checked, o->checked->functions.items[0]->first);
    Node *less = build_binary(&start, OP_LT, x, y);
    build_assumption(&start, holds ? less : build_not(&start, less))->flags = NODE_PROVEN;
}
