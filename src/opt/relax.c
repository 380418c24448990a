/* What bromo.relaxed allows, on the operations of the user's own code: a product and a sum fuse, and a division by
 * something that the loop or the launch does not change becomes a multiplication. */
#include "opt/loops.h"
#include "opt/passes.h"

static bool is_relaxed(const Node *node, Op op) {
    return node->op == op && (node->flags & NODE_RELAXED);
}

static Node *fuse(Builder *b, const Node *sum) {
    int side = is_relaxed(sum->inputs[1], OP_MUL);
    const Node *product = sum->inputs[side];
    if (!is_relaxed(product, OP_MUL))
        return NULL;
    Node *inputs[] = {product->inputs[0], product->inputs[1], sum->inputs[!side]};
    if (sum->op == OP_SUB)
        inputs[side ? 0 : 2] = build_unary(b, OP_NEG, inputs[side ? 0 : 2]);
    return build_pure(b, OP_FMA, sum->type, 3, inputs);
}

static Node *multiply_by_reciprocal(Builder *b, const Node *quotient) {
    Node *divisor = quotient->inputs[1];
    if (quotient->inputs[0]->op == OP_CONST || varies_in(b->graph, divisor, enclosing_loop(quotient)))
        return NULL;
    Node *reciprocal = build_binary(b, OP_DIV, graph_real(b->graph, divisor->type, 1), divisor);
    Node *product = build_node(b, OP_MUL, quotient->type, 2, (Node *[]){quotient->inputs[0], reciprocal});
    product->flags = NODE_RELAXED;
    return product;
}

static bool relax_within(Graph *graph, Node *owner) {
    bool changed = false;
    body_each (node, owner) {
        node_resolve_inputs(node);
        changed |= relax_within(graph, node);
        Builder b = builder_before(graph, node);
        Node *faster = is_relaxed(node, OP_ADD) || is_relaxed(node, OP_SUB) ? fuse(&b, node)
                       : is_relaxed(node, OP_DIV)                           ? multiply_by_reciprocal(&b, node)
                                                                            : NULL;
        if (faster)
            node_replace(node, faster);
        changed |= faster != NULL;
    }
    return changed;
}

bool relax_arithmetic(Optimizer *o) {
    bool changed = false;
    vec_each (function, &o->graph->functions)
        changed |= relax_within(o->graph, *function);
    return changed;
}
