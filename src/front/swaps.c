/* Rows that were all different stay so if a method only ever exchanges two of them, as pivoting does:
 *
 *     pivot = rows[i]; rows[i] = rows[k]; rows[k] = pivot;
 *
 * Loads from such an array are marked permuted. That says which rows differ only between two exchanges, so code that
 * goes on to use `pivot` loads it again from where it now is. */
#include "front/method.h"

enum { MAX_DEPTH = 6 };

/* Two stores, each of what was loaded from the other's element. */
typedef struct {
    Node *first, *second;
} Swap;

static bool same_value(const Node *x, const Node *y, int depth) {
    if (x == y)
        return true;
    bool same = depth > 0 && x->op == y->op && x->type == y->type && node_has(x, PURE) && x->input_count;
    for (uint32_t i = 0; same && i < x->input_count; i++)
        same = same_value(x->inputs[i], y->inputs[i], depth - 1);
    return same;
}

static bool may_write(const Node *node, int64_t region) {
    bool writes = node->op == OP_CALL || (node_has(node, WRITES) && node->value == region);
    body_each (inner, node)
        writes = writes || may_write(inner, region);
    return writes;
}

/* Whether `load` gives what the element of `store` holds when `start` is reached. */
static bool is_current(const Node *load, const Node *store, const Node *start) {
    if (load->op != OP_LOAD || load->value != store->value || load->inputs[0] != store->inputs[0] ||
        !same_value(load->inputs[1], store->inputs[1], MAX_DEPTH))
        return false;
    for (const Node *at = start; at != load; at = at->previous ? at->previous : at->parent) {
        const Node *passed = at->previous ? at->previous : at->parent->op == OP_LOOP ? at->parent : NULL;
        if (passed && may_write(passed, store->value))
            return false;
    }
    return true;
}

/* Only a check that fails, which ends the call, can come between the two stores. */
static Node *partner_of(const Node *first) {
    Node *second = first->next;
    while (node_has(second, PURE) || second->op == OP_GUARD || (second->op == OP_LOAD && second->value != first->value))
        second = second->next;
    bool swaps = first->op == OP_STORE && second->op == OP_STORE && second->value == first->value &&
                 second->inputs[0] == first->inputs[0] && is_current(first->inputs[2], second, first) &&
                 is_current(second->inputs[2], first, first);
    return swaps ? second : NULL;
}

static void load_again(Graph *graph, const Node *store, Node *after) {
    Builder b = builder_before(graph, after->next);
    Node *old = store->inputs[2], *load = build_load(&b, (uint32_t)store->value, store->inputs[0], store->inputs[1]);
    load->flags = old->flags;
    replace_uses(after->parent, load, old, load);
}

static void keep_distinct(Compiler *c, uint32_t region) {
    Vec(Swap) swaps = {0};
    graph_each (node, c->graph) {
        if (!node_has(node, WRITES) || node->value != region ||
            (swaps.count && swaps.items[swaps.count - 1].second == node))
            continue;
        Node *partner = partner_of(node);
        if (!partner)
            return;
        vec_push(c->arena, &swaps, (Swap){node, partner});
    }
    vec_each (load, &c->root->distinct_loads)
        (*load)->flags |= swaps.count && (*load)->value == region ? NODE_PERMUTED : 0;
    vec_each (swap, &swaps) {
        load_again(c->graph, swap->first, swap->second);
        load_again(c->graph, swap->second, swap->second);
    }
}

void keep_swapped_rows_distinct(Compiler *c) {
    for (uint32_t i = 0; i < c->graph->regions.count; i++)
        if (c->graph->regions.items[i].kind == REGION_ARRAYS && c->graph->regions.items[i].cell == CELL_REF)
            keep_distinct(c, i);
}
