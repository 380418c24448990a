/* Keeps in registers what would go through memory: an element that every iteration of a loop stores to, and one that
 * was just loaded. Nothing is written that the original would not write.
 *
 * A store is marked unique if no other address in its innermost loop reaches its element. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { MAX_LOOKBACK = 200 };

static bool same_address(const Node *x, const Node *y) {
    return node_has(x, READS | WRITES) && x->value == y->value && x->inputs[0] == y->inputs[0] &&
           x->inputs[1] == y->inputs[1];
}

static Node *stored_value(Builder *b, const Node *store) {
    return build_narrow(b, node_region(b->graph, store)->cell, store->inputs[2]);
}

/* The load that has just had the same element, on every path. A store's value is not taken, since going through
 * memory is what lets the loop that makes it be distributed from the loop that uses it. */
static Node *earlier_load(const Node *load) {
    const Node *at = load;
    for (int steps = 0; steps < MAX_LOOKBACK && (at->previous || (at->parent->parent && at->parent->op != OP_LOOP));
         steps++) {
        Node *earlier = at->previous;
        if (earlier && earlier->op == OP_LOAD && same_address(earlier, load))
            return earlier;
        if (earlier && may_touch(earlier, load, WRITES))
            return NULL;
        at = earlier ? earlier : at->parent;
    }
    return NULL;
}

static bool forward_loads(Graph *graph, Node *owner) {
    bool changed = false;
    body_each (node, owner) {
        node_resolve_inputs(node);
        changed |= forward_loads(graph, node);
        Node *earlier = node->op == OP_LOAD && node_region(graph, node)->written ? earlier_load(node) : NULL;
        if (earlier)
            node_replace(node, earlier);
        changed |= earlier != NULL;
    }
    return changed;
}

static bool is_fixed_store(const Graph *graph, const Node *store, const Node *loop) {
    return store->op == OP_STORE && node_region(graph, store)->kind <= REGION_COLUMN &&
           !node_within(store->inputs[0], loop) && !node_within(store->inputs[1], loop);
}

/* Gives the load that starts each iteration's update of the element, if the element can leave memory. */
static Node *promotable_load(const Node *loop, const Node *store) {
    Node *load = NULL;
    bool stored = false, guarded = false;
    tree_each (node, loop) {
        bool same = same_address(node, store);
        if (same && node != store && (load || stored || guarded || node->op != OP_LOAD || node->parent != loop))
            return NULL;
        if (!same && !node->first && may_touch(node, store, READS | WRITES) && !(store->flags & NODE_UNIQUE))
            return NULL;
        load = same && node != store ? node : load;
        stored |= node == store;
        guarded |= node_has(node, FAULTS) && !(node->flags & NODE_PROVEN);
    }
    return load;
}

/* A store to the element just before the loop, which nothing could have seen. */
static Node *initial_store(const Node *loop, const Node *store) {
    for (const Node *at = loop; at->previous || at->parent->op == OP_SCOPE;) {
        Node *earlier = at->previous;
        if (earlier && earlier->op == OP_STORE && same_address(earlier, store))
            return earlier;
        if (earlier && (!is_effect_free(earlier) || may_touch(earlier, store, READS)))
            return NULL;
        at = earlier ? earlier : at->parent;
    }
    return NULL;
}

static void move_before(Node *node, Node *place) {
    node_remove(node);
    node_insert(place->parent, place, node);
}

/* Leaves the loop before it starts, unless that can be shown not to happen. */
static void skip_if_empty(Optimizer *o, const CountedLoop *counted) {
    Node *loop = counted->loop;
    Cloner cloner = {builder_before(o->graph, loop)};
    Node *runs = build_assumption(&cloner.b, build_binary(&cloner.b, OP_LT, counted->first, counted->limit));
    if (confirm_assumption(current_ranges(o), runs))
        return;
    for (uint32_t i = 0; i < loop->outs.count; i++)
        clone_as(&cloner, loop->outs.items[i], loop->inputs[i]);
    for (const Node *node = loop->first; node != counted->exit->parent->next; node = node->next)
        clone_node(&cloner, node);
}

/* The condition under which the loop skips a store that speculate_updates() has left; or null. */
static Node *skipping_condition(const Node *store) {
    const Node *scope = store->parent, *when = store->previous;
    bool is_alone = scope->op == OP_SCOPE && !scope->outs.count && when == scope->first && store->next == scope->last;
    return is_alone && when->op == OP_WHEN && when->first->target == scope && scope->last->target == scope
               ? when->inputs[0]
               : NULL;
}

/* The loop gets a scope of its own, which the store follows. */
static void promote(Optimizer *o, const CountedLoop *counted, Node *load, Node *store) {
    Graph *graph = o->graph;
    Node *loop = counted->loop, *exit = counted->exit, *initial = initial_store(loop, store);
    if (!initial)
        skip_if_empty(o, counted);
    Node *skips = store->parent != loop ? skipping_condition(store) : NULL;
    Builder before = builder_before(graph, loop), at_store = builder_before(graph, skips ? store->parent : store);
    Node *element = node_add_out(graph, loop, load->type);
    replace_uses(loop, loop->first, load, element);
    move_before(load, loop);
    node_add_input(graph, loop, initial ? stored_value(&before, initial) : load);
    Node *next = stored_value(&at_store, store);
    node_add_input(graph, loop->last, skips ? build_select(&at_store, skips, element, next) : next);
    Node *is_unwritten = skips && !initial ? node_add_out(graph, loop, TYPE_BOOL) : NULL;
    if (is_unwritten) {
        node_add_input(graph, loop, build_bool(&before, true));
        node_add_input(graph, loop->last, build_binary(&at_store, OP_AND, is_unwritten, skips));
    }
    if (initial)
        node_remove(initial);
    Builder inside = build_scope(&before), after = builder_in(graph, loop->parent);
    Node *scope = inside.parent;
    node_remove(loop);
    node_insert(scope, NULL, loop);
    Node *onward = build_jump(&after, exit->target, exit->input_count, exit->inputs);
    for (uint32_t i = 0; i < exit->input_count; i++)
        onward->inputs[i] = node_add_out(graph, scope, exit->inputs[i]->type);
    exit->target = scope;
    node_add_input(graph, exit, element);
    store->inputs[2] = node_add_out(graph, scope, element->type);
    store->flags &= ~(unsigned)NODE_UNIQUE;
    after = builder_before(graph, onward);
    if (is_unwritten) {
        node_add_input(graph, exit, is_unwritten);
        after = build_if(&after, build_not(&after, node_add_out(graph, scope, TYPE_BOOL)));
    }
    move_before(store, after.before);
}

static bool promote_one(Optimizer *o, Node *loop) {
    CountedLoop counted;
    if (loop->op != OP_LOOP || !match_counted_loop(loop, &counted) || counted.inclusive)
        return false;
    body_each (node, loop) {
        Node *store = node->op == OP_SCOPE && node->first->next && skipping_condition(node->first->next)
                          ? node->first->next
                          : node;
        Node *load = is_fixed_store(o->graph, store, loop) ? promotable_load(loop, store) : NULL;
        if (load) {
            promote(o, &counted, load, store);
            return true;
        }
    }
    return false;
}

static bool promote_within(Optimizer *o, Node *owner) {
    bool changed = false;
    body_each (node, owner)
        changed |= promote_within(o, node);
    while (promote_one(o, owner))
        changed = true;
    return changed;
}

bool promote_elements(Optimizer *o) {
    Node *root = o->graph->functions.items[0];
    bool forwarded = forward_loads(o->graph, root);
    return promote_within(o, root) || forwarded;
}
