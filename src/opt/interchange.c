/* In `for k: for j: out[j] += f(k, j)`, each element goes through memory once for every k. With the loops exchanged it
 * stays in a register, and the j loop is the one to spread or tile. Each element still sees the ks in order. */
#include "opt/loops.h"
#include "opt/passes.h"

typedef struct {
    Graph *graph;
    CountedLoop outer, inner;
    Node *scope; /* around the inner loop */
    Node *store;
} Nest;

static bool is_plain_counter(Node *loop, CountedLoop *counted) {
    return loop->op == OP_LOOP && loop->outs.count == 1 && match_counted_loop(loop, counted) &&
           !counted->exit->input_count;
}

static bool match_shape(Nest *n) {
    const Node *outer = n->outer.loop;
    body_each (node, outer) {
        if (node->op == OP_SCOPE && !n->scope)
            n->scope = node;
        else if (!is_effect_free(node) && node != n->outer.exit->parent && node != outer->last)
            return false;
    }
    if (!n->scope || !is_plain_counter(n->scope->last, &n->inner) || n->inner.exit->target != n->scope)
        return false;
    body_each (node, n->scope)
        if (node != n->inner.loop && !is_effect_free(node))
            return false;
    tree_each (node, n->inner.loop) {
        if (node->op == OP_STORE && !n->store && node->parent == n->inner.loop)
            n->store = node;
        else if (!is_effect_free(node) && node->op != OP_WHEN && node->op != OP_JUMP && node->op != OP_SCOPE)
            return false;
    }
    return n->store != NULL;
}

/* The one location that an inner iteration touches in the written region is its own, whatever k is. */
static bool is_legal(const Nest *n, Optimizer *o) {
    Node *outer = n->outer.loop;
    const Node *base = n->store->inputs[0], *index = n->store->inputs[1];
    if (node_region(n->graph, n->store)->kind != REGION_ARRAYS || varies_in(n->graph, base, outer) ||
        varies_in(n->graph, n->inner.first, outer) || varies_in(n->graph, n->inner.limit, outer) ||
        !is_function_of(n->graph, index, n->inner.counter, outer))
        return false;
    bool accumulates = false;
    tree_each (node, outer) {
        if (node->op != OP_LOAD || node->value != n->store->value)
            continue;
        if (node->inputs[0] != base || node->inputs[1] != index || !node_within(node, n->inner.loop))
            return false;
        accumulates = true;
    }
    if (!accumulates)
        return false;
    Prover prover = {n->graph, current_ranges(o)};
    bool is_apart =
        prover_settle(&prover, prove_all_apart(&prover, (Question){.root = outer, .carrier = n->inner.loop}));
    prover_finish(&prover, &o->claims);
    return is_apart;
}

static void build_exit_test(Builder *b, const CountedLoop *like, Node *counter, Node *limit, Node *target,
                            Node *result) {
    Node *done =
        like->inclusive ? build_binary(b, OP_LT, limit, counter) : build_not(b, build_binary(b, OP_LT, counter, limit));
    Builder exit = build_when(b, done);
    build_jump(&exit, target, result != NULL, &result);
}

/* Copies the effect-free part of a body, with the stored element held in `*element`. */
static void copy_work(const Nest *n, Cloner *cloner, const Node *owner, Node **element) {
    body_each (node, owner) {
        if (node == n->scope || node == n->inner.loop) {
            copy_work(n, cloner, node, element);
        } else if (node == n->store) {
            *element = build_narrow(&cloner->b, node_region(n->graph, node)->cell, clone_of(cloner, node->inputs[2]));
        } else if (node->op != OP_WHEN && node->op != OP_JUMP) {
            Node *copy = clone_node(cloner, node);
            if (copy->op == OP_LOAD && copy->value == n->store->value) {
                node_remove(copy);
                clone_as(cloner, node, *element);
            }
        }
    }
}

static bool loads_element_conditionally(const Nest *n) {
    tree_each (node, n->inner.loop)
        if (node->op == OP_LOAD && node->value == n->store->value && node->parent != n->inner.loop)
            return true;
    return false;
}

static void exchange(const Nest *n) {
    Graph *graph = n->graph;
    Node *end = n->outer.exit->target;
    Cloner cloner = {builder_before(graph, n->outer.loop)};
    Builder *b = &cloner.b;
    build_exit_test(b, &n->outer, n->outer.first, n->outer.limit, end, NULL);
    Node *limit = clone_expression(&cloner, n->inner.limit, n->outer.loop),
         *first = clone_expression(&cloner, n->inner.first, n->outer.loop);
    Node *columns = build_node(b, OP_LOOP, TYPE_VOID, 1, &first), *j = node_add_out(graph, columns, TYPE_I32);
    *b = builder_in(graph, columns);
    build_exit_test(b, &n->inner, j, limit, end, NULL);
    clone_as(&cloner, n->inner.counter, j);
    Node *base = clone_expression(&cloner, n->store->inputs[0], n->outer.loop),
         *index = clone_expression(&cloner, n->store->inputs[1], n->outer.loop);
    Builder after = *b;
    Node *element = build_load(b, (uint32_t)n->store->value, base, index);
    Builder scope = build_scope(b);
    Node *steps = build_node(&scope, OP_LOOP, TYPE_VOID, 2, (Node *[]){n->outer.first, element});
    Node *k = node_add_out(graph, steps, TYPE_I32);
    element = node_add_out(graph, steps, element->type);
    *b = builder_in(graph, steps);
    build_exit_test(b, &n->outer, k, n->outer.limit, scope.parent, element);
    clone_as(&cloner, n->outer.counter, k);
    copy_work(n, &cloner, n->outer.loop, &element);
    build_jump(b, steps, 2, (Node *[]){build_with_const(b, OP_ADD, k, 1), element});
    build_store(&after, (uint32_t)n->store->value, base, index, node_add_out(graph, scope.parent, element->type))
        ->flags = n->store->flags;
    build_jump(&after, columns, 1, (Node *[]){build_with_const(&after, OP_ADD, j, 1)});
    node_remove(n->outer.loop);
}

static bool interchange_within(Optimizer *o, Node *owner) {
    Nest n = {.graph = o->graph};
    if (is_plain_counter(owner, &n.outer) && match_shape(&n) && !loads_element_conditionally(&n) && is_legal(&n, o)) {
        exchange(&n);
        return true;
    }
    bool changed = false;
    body_each (node, owner)
        changed |= interchange_within(o, node);
    return changed;
}

bool interchange_loops(Optimizer *o) {
    return interchange_within(o, o->graph->functions.items[0]);
}
