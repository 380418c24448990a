/* Gives a `while` that ends another loop's body the usual shape. javac makes its exit go straight round the outer
 * loop, so the parser sees the first form, and the other passes look for the second.
 *
 *     loop { when (more) { body; jump loop }; jump outer }
 *     scope { loop { when (!more) jump scope; body; jump loop } }; jump outer
 */
#include "opt/passes.h"

static Node *match_test(Node *loop) {
    Node *when = skip_pure(loop->first);
    bool fits = when->op == OP_WHEN && when->next == loop->last && loop->last->op == OP_JUMP &&
                loop->last->target != loop && loop->last->target->op == OP_LOOP;
    return fits && when->first->op != OP_JUMP ? when : NULL;
}

static void reshape(Graph *graph, Node *loop, Node *when) {
    Node *onward = loop->last, *parent = loop->parent;
    Builder before = builder_before(graph, loop);
    Node *scope = build_scope(&before).parent;
    node_remove(loop);
    node_insert(scope, NULL, loop);
    node_remove(onward);
    node_insert(parent, NULL, onward);
    Builder test = builder_before(graph, when), leave = build_when(&test, build_not(&test, when->inputs[0]));
    Node *exit = build_jump(&leave, scope, 0, NULL);
    for (uint32_t i = 0; i < onward->input_count; i++) {
        if (node_within(onward->inputs[i], loop)) {
            node_add_input(graph, exit, onward->inputs[i]);
            onward->inputs[i] = node_add_out(graph, scope, onward->inputs[i]->type);
        }
    }
    node_unwrap(when);
}

bool reshape_exits(Optimizer *o) {
    tree_each (loop, o->graph->functions.items[0]) {
        Node *when = loop->op == OP_LOOP ? match_test(loop) : NULL;
        if (when) {
            reshape(o->graph, loop, when);
            return true;
        }
    }
    return false;
}
