/* Spares lanes a join on their way somewhere else. A jump to a scope that only another jump follows goes straight to
 * that one's target. An exit that tests a scope's one boolean is taken before each jump to the scope instead. */
#include "opt/uniformity.h"
#include "target/gen/prepare.h"

/* A loop's outs, or those of a uniform scope, would be the worse for more arrivals. */
static bool can_skip(const Lanes *lanes, const Node *scope) {
    const Node *next = scope->next;
    return scope->op == OP_SCOPE && next->op == OP_JUMP && next->target->op != OP_LOOP &&
           next->input_count <= MAX(scope->outs.count, 1) &&
           (lanes[next->target->id].blends || !lanes[scope->id].divergent || !next->input_count);
}

/* The `when` right after the scope, if it only leaves, with no values, on the scope's one boolean. */
static Node *exit_after(const Node *scope) {
    if (scope->op != OP_SCOPE || scope->outs.count != 1 || scope->outs.items[0]->type != TYPE_BOOL)
        return NULL;
    Node *tested = scope->outs.items[0], *when = scope->next;
    if (when->op == OP_NOT && when->inputs[0] == tested)
        when = (tested = when)->next;
    bool only_leaves = when->op == OP_WHEN && when->first->op == OP_JUMP && !when->first->input_count;
    return only_leaves && when->inputs[0] == tested && when->first->target->op != OP_LOOP ? when : NULL;
}

static void exit_earlier(Graph *graph) {
    NodeVec exits = {0};
    graph_each (node, graph) {
        Node *exit = node->op == OP_JUMP ? exit_after(node->target) : NULL;
        if (!exit)
            continue;
        Cloner cloner = {builder_before(graph, node)};
        clone_as(&cloner, node->target->outs.items[0], node->inputs[0]);
        for (const Node *step = node->target->next; step != exit->next; step = step->next)
            clone_node(&cloner, step);
        vec_push(graph->arena, &exits, exit);
    }
    vec_each (exit, &exits)
        (*exit)->inputs[0] = graph_const(graph, TYPE_BOOL, false);
}

void shorten_jumps(Graph *graph) {
    exit_earlier(graph);
    const Lanes *lanes = analyze_uniformity(graph);
    graph_each (node, graph) {
        while (node->op == OP_JUMP && can_skip(lanes, node->target)) {
            const Node *scope = node->target, *next = scope->next;
            Node **inputs = arena_array(graph->arena, Node *, next->input_count);
            for (uint32_t i = 0; i < next->input_count; i++) {
                Node *given = next->inputs[i];
                inputs[i] = given->op == OP_OUT && given->parent == scope ? node->inputs[given->value] : given;
            }
            node->inputs = inputs;
            node->input_count = next->input_count;
            node->target = next->target;
        }
    }
}
