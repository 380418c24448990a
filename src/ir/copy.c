#include "ir/ir.h"

typedef struct {
    Graph *graph;
    const Arg *args; /* the original's */
    Node **copies;   /* by the original's id */
} Copier;

/* Makes the copy on first mention; copy_body() then links it. */
static Node *copy_of(Copier *c, const Node *node) {
    if (!c->copies[node->id] && node_has(node, FLOATS)) {
        const Arg *arg = node->op == OP_ARG ? &c->args[node->value] : NULL;
        c->copies[node->id] = arg ? graph_arg(c->graph, node->type, arg->kind, arg->subject, arg->detail)
                              : node->op == OP_CONST ? graph_const(c->graph, node->type, node->value)
                                                     : graph_index(c->graph, node->op);
    } else if (!c->copies[node->id]) {
        Node *copy = c->copies[node->id] = node_new(c->graph, node->op, node->type, node->input_count, node->inputs);
        copy->flags = node->flags;
        copy->value = node->value;
        vec_each (out, &node->outs)
            c->copies[(*out)->id] = node_add_out(c->graph, copy, (*out)->type);
    }
    return c->copies[node->id];
}

static Node *copy_body(Copier *c, const Node *owner) {
    Node *copy = copy_of(c, owner);
    for (uint32_t i = 0; i < owner->input_count; i++)
        copy->inputs[i] = copy_of(c, owner->inputs[i]);
    copy->target = owner->target ? copy_of(c, owner->target) : NULL;
    body_each (node, owner)
        node_insert(copy, NULL, copy_body(c, node));
    return copy;
}

Graph *graph_copy(Arena *arena, const Graph *graph) {
    return graph_copy_noting(arena, graph, arena_array(arena, Node *, graph->node_count));
}

Graph *graph_copy_noting(Arena *arena, const Graph *graph, Node **copies) {
    Graph *copy = arena_copy(arena, graph, sizeof *graph);
    Copier c = {copy, graph->args.items, copies};
    copy->arena = arena;
    copy->node_count = 0;
    copy->floating = (Map){0};
    memset(&copy->lines, 0, sizeof copy->lines);
    vec_detach(arena, &copy->functions);
    vec_detach(arena, &copy->regions);
    memset(&copy->args, 0, sizeof copy->args);
    vec_detach(arena, &copy->reasons);
    vec_each (arg, &graph->args)
        copy_of(&c, arg->node);
    vec_each (function, &copy->functions)
        *function = copy_body(&c, *function);
    vec_each (reason, &copy->reasons)
        reason->text = arena_string(arena, reason->text, strlen(reason->text));
    copy->schedule.tiling.width = graph->schedule.tiling.width ? copy_of(&c, graph->schedule.tiling.width) : NULL;
    copy->schedule.blocked_limit = graph->schedule.blocked_limit ? copy_of(&c, graph->schedule.blocked_limit) : NULL;
    copy->schedule.row_length = graph->schedule.row_length ? copy_of(&c, graph->schedule.row_length) : NULL;
    return copy;
}
