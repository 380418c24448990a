#include "ir/builder.h"

void clone_as(Cloner *cloner, const Node *original, Node *copy) {
    map_put(cloner->b.graph->arena, &cloner->copies, original->id, 0, copy);
}

Node *clone_of(const Cloner *cloner, Node *original) {
    Node *copy = map_get(&cloner->copies, original->id, 0);
    return copy ? copy : original;
}

Node *clone_node(Cloner *cloner, const Node *node) {
    Builder outer = cloner->b;
    Node *copy = build_node(&outer, node->op, node->type, node->input_count, node->inputs);
    copy->flags = node->flags;
    copy->value = node->value;
    copy->target = node->target ? clone_of(cloner, node->target) : NULL;
    for (uint32_t i = 0; i < node->input_count; i++)
        copy->inputs[i] = clone_of(cloner, node->inputs[i]);
    clone_as(cloner, node, copy);
    vec_each (out, &node->outs)
        clone_as(cloner, *out, node_add_out(outer.graph, copy, (*out)->type));
    cloner->b = builder_in(outer.graph, copy);
    body_each (inner, node)
        clone_node(cloner, inner);
    cloner->b = outer;
    return copy;
}

Node *clone_expression(Cloner *cloner, Node *value, const Node *construct) {
    if (clone_of(cloner, value) != value || !node_within(value, construct))
        return clone_of(cloner, value);
    for (uint32_t i = 0; i < value->input_count; i++)
        clone_expression(cloner, value->inputs[i], construct);
    return clone_node(cloner, value);
}
