/* Divides by a positive int that is fixed for the launch with a multiplication and a shift, which the runtime works
 * out once (Granlund and Montgomery, "Division by invariant integers using multiplication"). */
#include "opt/passes.h"
#include "opt/uniformity.h"

static Node *derived_arg(Optimizer *o, ArgKind kind, const Node *divisor) {
    graph_arg(o->checked, TYPE_I64, kind, (uint32_t)divisor->value, 0);
    return graph_arg(o->graph, TYPE_I64, kind, (uint32_t)divisor->value, 0);
}

static Node *lower(Optimizer *o, Node *division) {
    Builder b = builder_before(o->graph, division);
    Node *x = division->inputs[0], *divisor = division->inputs[1];
    Node *product = build_binary(&b, OP_MUL, build_convert(&b, TYPE_I64, x), derived_arg(o, ARG_MULTIPLIER, divisor));
    Node *quotient = build_convert(&b, TYPE_I32, build_binary(&b, OP_SHR, product, derived_arg(o, ARG_SHIFT, divisor)));
    if (!(division->flags & NODE_PROVEN))
        quotient = build_binary(&b, OP_ADD, quotient, build_with_const(&b, OP_USHR, x, 31));
    assume_less(o, graph_const(o->checked, TYPE_I32, 0), o->checked->args.items[divisor->value].node, true);
    return division->op == OP_DIV ? quotient : build_binary(&b, OP_SUB, x, build_binary(&b, OP_MUL, quotient, divisor));
}

static bool is_positive_arg(const Optimizer *o, const Node *node) {
    if (node->op != OP_ARG || node->type != TYPE_I32)
        return false;
    ArgKind kind = o->graph->args.items[node->value].kind;
    return (kind == ARG_FIELD || kind == ARG_MIN_LENGTH) && o->args[node->value] > 0;
}

static bool lower_within(Optimizer *o, const Lanes *lanes, Node *owner) {
    bool changed = false;
    body_each (node, owner) {
        node_resolve_inputs(node);
        changed |= lower_within(o, lanes, node);
        /* An index that wraps round an array is mostly adjacent across lanes, which this would hide. */
        if ((node->op == OP_DIV || node->op == OP_REM) && is_positive_arg(o, node->inputs[1]) &&
            !(o->machine.is_vector && lanes[node->id].often_adjacent)) {
            node_replace(node, lower(o, node));
            changed = true;
        }
    }
    return changed;
}

bool multiply_to_divide(Optimizer *o) {
    const Lanes *lanes = analyze_uniformity(o->graph);
    bool changed = false;
    vec_each (function, &o->graph->functions)
        changed |= lower_within(o, lanes, *function);
    return changed;
}

int64_t division_constant(ArgKind kind, int64_t divisor) {
    int shift = 31 + (divisor > 1 ? 64 - __builtin_clzll((uint64_t)divisor - 1) : 0);
    return kind == ARG_SHIFT ? shift : (INT64_C(1) << shift) / MAX(divisor, 1) + 1;
}
