/* A jump to a scope that only another jump follows goes straight to that one's target, which spares a join. */
#include "opt/uniformity.h"
#include "target/gen/prepare.h"

/* A loop's outs, or those of a uniform scope, would be the worse for more arrivals. */
static bool can_skip(const Lanes *lanes, const Node *scope) {
    const Node *next = scope->next;
    return scope->op == OP_SCOPE && next->op == OP_JUMP && next->target->op != OP_LOOP &&
           next->input_count <= MAX(scope->outs.count, 1) &&
           (lanes[next->target->id].blends || !lanes[scope->id].divergent || !next->input_count);
}

void shorten_jumps(Graph *graph) {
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
