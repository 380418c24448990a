/* Removes the values, outs and functions that no effect depends on. Loops stay, since they may not end. */
#include "opt/passes.h"

typedef struct {
    Graph *graph;
    bool *live;     /* by id */
    NodeVec *jumps; /* by the id of their target */
    NodeVec pending;
    bool changed;
} Sweeper;

static void mark(Sweeper *s, Node *node) {
    if (!s->live[node->id]) {
        s->live[node->id] = true;
        vec_push(s->graph->arena, &s->pending, node);
    }
}

static bool has_prunable_outs(const Node *node) {
    return node->op == OP_SCOPE || node->op == OP_LOOP;
}

static void mark_function(Sweeper *s, Node *function) {
    tree_each (node, function) {
        if (node->op == OP_JUMP)
            vec_push(s->graph->arena, &s->jumps[node->target->id], node);
        if (!node_has(node, PURE) && node->op != OP_LOAD)
            mark(s, node);
    }
}

static void mark_dependencies(Sweeper *s, Node *node) {
    if (node->op == OP_FUNCTION) {
        mark_function(s, node);
    } else if (node->op == OP_OUT && has_prunable_outs(node->parent)) {
        if (node->parent->op == OP_LOOP)
            mark(s, node->parent->inputs[node->value]);
        vec_each (jump, &s->jumps[node->parent->id])
            mark(s, (*jump)->inputs[node->value]);
    } else if (!has_prunable_outs(node->op == OP_JUMP ? node->target : node)) {
        for (uint32_t i = 0; i < node->input_count; i++)
            mark(s, node->inputs[i]);
    }
    if (node->op == OP_CALL)
        mark(s, node->target);
}

static void keep_live_positions(const Sweeper *s, const Node *owner, Node **list, uint32_t *count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++)
        if (s->live[owner->outs.items[i]->id])
            list[kept++] = list[i];
    *count = kept;
}

static void sweep(Sweeper *s, Node *owner) {
    body_each (node, owner) {
        if (!s->live[node->id]) {
            node_remove(node);
            s->changed = true;
        }
        sweep(s, node);
    }
    if (!has_prunable_outs(owner))
        return;
    vec_each (jump, &s->jumps[owner->id])
        keep_live_positions(s, owner, (*jump)->inputs, &(*jump)->input_count);
    keep_live_positions(s, owner, owner->inputs, &owner->input_count);
    keep_live_positions(s, owner, owner->outs.items, &owner->outs.count);
    for (uint32_t i = 0; i < owner->outs.count; i++)
        owner->outs.items[i]->value = i;
}

bool remove_dead_code(Optimizer *o) {
    Graph *graph = o->graph;
    Sweeper s = {.graph = graph, .live = arena_array(graph->arena, bool, graph->node_count)};
    s.jumps = arena_array(graph->arena, NodeVec, graph->node_count);
    mark(&s, graph->functions.items[0]);
    while (s.pending.count)
        mark_dependencies(&s, s.pending.items[--s.pending.count]);
    uint32_t kept = 0;
    vec_each (function, &graph->functions) {
        if (s.live[(*function)->id]) {
            sweep(&s, *function);
            graph->functions.items[kept++] = *function;
        }
    }
    graph->functions.count = kept;
    return s.changed;
}
