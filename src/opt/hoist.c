/* Moves what a loop does not change to just before it, so that later passes see its bounds and bases from outside.
 * Pure values move from anywhere but conditional code. Guards and loads move if the first iteration is sure to reach
 * them; past the loop's own test, that test is first repeated in front of the loop. Faulting early does no harm. */
#include "opt/loops.h"
#include "opt/passes.h"

typedef struct {
    Graph *graph;
    Node *loop;
    bool is_nest; /* no other thread of the launch writes what the loop reads */
    Node *test;   /* the exit that must be copied before anything else that can trap is moved */
    bool reached; /* the first iteration gets this far, if it passes the test */
    bool changed;
} Hoister;

static bool has_outside_inputs(const Node *node, const Node *loop) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node_within(node->inputs[i], loop))
            return false;
    return true;
}

/* Only pure nodes precede it, and it only jumps. */
static bool is_entry_test(const Node *node, const Node *loop) {
    const Node *before = node->previous;
    while (before && node_has(before, PURE))
        before = before->previous;
    return !before && node->parent == loop && node->op == OP_WHEN && node->first->op == OP_JUMP &&
           node->first->target != loop;
}

static void copy_entry_test(Hoister *h) {
    Cloner cloner = {builder_before(h->graph, h->loop)};
    for (uint32_t i = 0; i < h->loop->outs.count; i++)
        clone_as(&cloner, h->loop->outs.items[i], h->loop->inputs[i]);
    for (const Node *node = h->loop->first; node != h->test->next; node = node->next)
        clone_node(&cloner, node);
    h->test = NULL;
}

static void hoist_from(Hoister *h, Node *body) {
    body_each (node, body) {
        bool can_trap = node->op == OP_GUARD || reads_fixed_memory(h->graph, node) ||
                        (node->op == OP_LOAD && h->is_nest && !may_touch(h->loop, node, WRITES));
        if ((can_trap ? h->reached : node_has(node, PURE) && node->op != OP_NATIVE) &&
            has_outside_inputs(node, h->loop)) {
            if (can_trap && h->test)
                copy_entry_test(h);
            node_remove(node);
            node_insert(h->loop->parent, h->loop, node);
            h->changed = true;
        } else if (is_entry_test(node, h->loop)) {
            h->test = node;
        } else if (node->op == OP_SCOPE) {
            bool reached = h->reached;
            hoist_from(h, node);
            h->reached = reached && !jumps_out_of(node);
        } else if (node_has(node, HAS_BODY | ENDS) || guards_several_facts(node)) {
            h->reached = false;
        }
    }
}

static bool hoist_within(const Optimizer *o, Node *owner) {
    Hoister h = {.graph = o->graph, .loop = owner, .is_nest = o->is_nest, .reached = true};
    body_each (node, owner)
        h.changed |= hoist_within(o, node);
    if (owner->op == OP_LOOP)
        hoist_from(&h, owner);
    return h.changed;
}

bool hoist_invariants(Optimizer *o) {
    bool changed = false;
    vec_each (function, &o->graph->functions)
        changed |= hoist_within(o, *function);
    return changed;
}
