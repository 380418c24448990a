/* Unseeded random numbers. Each draw scrambles a *count* that no other draw has, and that is a pure function of where
 * it is. So draws depend on no memory, and the iterations of a loop that makes them may still run in any order.
 *
 * The item, each entry to a loop and each call get a random start. Their draws count up from there:
 *
 *     loop { draw; draw }  ->  start = scramble(outer count); loop n { start + 2n; start + 2n + 1 } */
#include "front/compiler.h"

typedef struct {
    Graph *graph;
    Node *seed;
    bool *draws;    /* by id: a construct has a draw within it, or in a function that it calls */
    bool *is_keyed; /* by id: a function has its start as a parameter */
} Numbering;

/* Until number_draws() has run, a draw is an addition to the seed. */
Node *build_draw(Compiler *c) {
    Node *seed = graph_arg(c->graph, TYPE_I64, ARG_SEED, 0, 0);
    return build_node(&c->b, OP_ADD, TYPE_I64, 2, (Node *[]){seed, seed});
}

static bool is_draw(const Numbering *n, const Node *node) {
    return node->op == OP_ADD && node->inputs[0] == n->seed && node->inputs[1] == n->seed;
}

static bool takes_count(const Numbering *n, const Node *node) {
    return is_draw(n, node) || (node->op == OP_CALL && node->target && n->draws[node->target->id]) ||
           (node->op == OP_LOOP && n->draws[node->id]);
}

static void find_draws(Numbering *n) {
    for (bool changed = true; changed;) {
        changed = false;
        graph_each (node, n->graph) {
            for (Node *outer = takes_count(n, node) ? node->parent : NULL; outer; outer = outer->parent) {
                changed |= !n->draws[outer->id];
                n->draws[outer->id] = true;
            }
        }
    }
}

/* Two rounds of multiplying and folding, as SplittableRandom has. Neighbouring counts give distant starts. */
static Node *scramble(Builder *b, Node *x) {
    static const int64_t odd_multiplier = (int64_t)UINT64_C(0xDABA0B6EB09322E3);
    for (int round = 0; round < 2; round++)
        x = build_with_const(b, OP_MUL, build_binary(b, OP_XOR, x, build_with_const(b, OP_USHR, x, 32)),
                             odd_multiplier);
    return build_binary(b, OP_XOR, x, build_with_const(b, OP_USHR, x, 32));
}

/* Those that count from the same start: they are in `owner`, but in none of its loops. */
static void list_takers(const Numbering *n, const Node *owner, NodeVec *takers) {
    body_each (node, owner) {
        if (takes_count(n, node))
            vec_push(n->graph->arena, takers, node);
        else if (node->op != OP_LOOP)
            list_takers(n, node, takers);
    }
}

/* Adds a variable that grows by `step` in each iteration. */
static Node *count_iterations(Graph *graph, Node *loop, int64_t step) {
    Node *counter = node_add_out(graph, loop, TYPE_I64);
    node_add_input(graph, loop, graph_const(graph, TYPE_I64, 0));
    tree_each (jump, loop) {
        Builder b = builder_before(graph, jump);
        if (jump->op == OP_JUMP && jump->target == loop)
            node_add_input(graph, jump, build_with_const(&b, OP_ADD, counter, step));
    }
    return counter;
}

static void number_from(Numbering *n, Node *owner, Node *start) {
    NodeVec takers = {0};
    list_takers(n, owner, &takers);
    Node *done = owner->op == OP_LOOP ? count_iterations(n->graph, owner, takers.count) : NULL;
    for (uint32_t i = 0; i < takers.count; i++) {
        Node *node = takers.items[i];
        Builder b = builder_before(n->graph, node);
        Node *first = done ? build_binary(&b, OP_ADD, start, done) : start;
        if (node->op == OP_ADD) {
            node->inputs[0] = first;
            node->inputs[1] = graph_const(n->graph, TYPE_I64, i);
            continue;
        }
        Node *inner = scramble(&b, build_with_const(&b, OP_ADD, first, i));
        if (node->op == OP_LOOP) {
            number_from(n, node, inner);
            continue;
        }
        node_add_input(n->graph, node, inner);
        if (!n->is_keyed[node->target->id]) {
            n->is_keyed[node->target->id] = true;
            number_from(n, node->target, node_add_out(n->graph, node->target, TYPE_I64));
        }
    }
}

void number_draws(Graph *graph) {
    if (!graph_has_arg(graph, ARG_SEED))
        return;
    /* Nodes are added meanwhile, but none of those is a construct. */
    Numbering n = {graph, graph_arg(graph, TYPE_I64, ARG_SEED, 0, 0),
                   arena_array(graph->arena, bool, graph->node_count),
                   arena_array(graph->arena, bool, graph->node_count)};
    find_draws(&n);
    Node *root = graph->functions.items[0];
    Builder b = builder_before(graph, root->first);
    Node *owner = build_convert(&b, TYPE_I64, graph_index(graph, OP_ITEM));
    if (graph->schedule.group_size)
        owner = build_binary(&b, OP_ADD, build_with_const(&b, OP_MUL, owner, graph->schedule.group_size),
                             build_convert(&b, TYPE_I64, graph_index(graph, OP_LANE)));
    /* The root has fewer takers than this leaves room for. */
    number_from(&n, root, build_binary(&b, OP_ADD, n.seed, build_with_const(&b, OP_SHL, owner, 20)));
}
