/* Bounds the stride of a transform whose stages are counted, so that no test limits the stride itself:
 *
 *     for (level = 0, span = 1; level < levels; level++, span *= 2) for (i = 0; i < n; i += 2 * span) ...
 *
 * Such a power of two might wrap, which keeps the inner loop from being counted. A guard at the start of each stage
 * says that it lies between 1 and the inner loop's limit. If it ever does not, the JVM runs the method. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { LONGEST_STEP = 1 << 28 };

static bool is_doubled(const Node *value) {
    return (value->op == OP_MUL && node_is_const(value->inputs[1], 2)) ||
           (value->op == OP_SHL && node_is_const(value->inputs[1], 1));
}

static bool is_power_of_two(const Node *value) {
    if (value->op == OP_SHL)
        return node_is_const(value->inputs[0], 1) || node_is_const(value->inputs[0], 2);
    const Node *loop = value->parent;
    if (value->op != OP_OUT || loop->op != OP_LOOP || !only_exit_test(value->parent))
        return false;
    const Node *first = loop->inputs[value->value], *next = loop->last->inputs[value->value];
    return (node_is_const(first, 1) || node_is_const(first, 2)) && is_doubled(next) && next->inputs[0] == value;
}

/* Of `for (i = ...; i < *limit; i += step)`; otherwise null. */
static Node *match_step(Node *loop, Node **limit) {
    const Node *test = loop->op == OP_LOOP ? only_exit_test(loop) : NULL;
    const Node *less = test && test->inputs[0]->op == OP_NOT ? test->inputs[0]->inputs[0] : NULL;
    if (!less || less->op != OP_LT)
        return NULL;
    const Node *counter = less->inputs[0];
    if (counter->op != OP_OUT || counter->parent != loop || counter->type != TYPE_I32)
        return NULL;
    const Node *next = loop->last->inputs[counter->value];
    *limit = less->inputs[1];
    return next->op == OP_ADD && next->inputs[0] == counter ? next->inputs[1] : NULL;
}

/* The first node of a stage that comes after both its test and the stride. */
static Node *start_of_stage(Node *stride) {
    Node *test = stride->parent->op == OP_LOOP ? only_exit_test(stride->parent) : NULL;
    Node *start = stride->op == OP_OUT ? stride->parent->first : stride->next;
    for (const Node *node = start; node && test; node = node->next)
        if (node == test)
            return test->next;
    return start;
}

static void bound_stride(Graph *graph, Node *stride, Node *limit) {
    Builder b = builder_before(graph, start_of_stage(stride));
    Node *longest = build_with_const(&b, OP_MAX, limit, 1);
    build_guard(&b, build_binary(&b, OP_ULT, build_with_const(&b, OP_ADD, stride, -1), longest),
                graph_reason(graph, REASON_OBSTACLE, "a stride grows beyond the loop that takes it"));
    Node *bounded = build_pure(&b, OP_BOUNDED, TYPE_I32, 3, (Node *[]){stride, build_int(&b, 1), longest});
    replace_uses(stride->parent, b.before, stride, bounded);
}

bool bound_doubling_strides(Optimizer *o) {
    tree_each (loop, o->graph->functions.items[0]) {
        Node *limit, *step = o->is_nest ? match_step(loop, &limit) : NULL;
        Node *stride = step && is_doubled(step) && !is_power_of_two(step) ? step->inputs[0] : step;
        if (!stride || !is_power_of_two(stride) || node_within(stride, loop) || !enclosing_loop(stride) ||
            node_within(limit, enclosing_loop(stride)))
            continue;
        const Ranges *ranges = current_ranges(o);
        Range steps = ranges->values[step->id];
        if ((steps.low < 1 || steps.high > LONGEST_STEP) && ranges->values[limit->id].high <= LONGEST_STEP) {
            bound_stride(o->graph, stride, limit);
            return true;
        }
    }
    return false;
}
