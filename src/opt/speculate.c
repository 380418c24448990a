/* Prepares an update that a loop sometimes skips, so that promote_elements() can keep its element in a register.
 *
 *     for (k) if (f[k] != 0) c[j] += f[k] * b[k]   ->   for (k) { x = c[j] + f[k] * b[k]; if (f[k] != 0) c[j] = x; }
 *
 * The loads then run although the condition fails. That is safe if their guards are proven and the condition is only
 * about data, since no proof can have used it. */
#include "opt/passes.h"

enum { MOST_SPECULATED = 32 };

/* Range analysis knows nothing of it but what this one comparison says. */
static bool is_opaque_integer(const Graph *graph, const Node *value) {
    if (value->op != OP_LOAD || node_region(graph, value)->kind != REGION_ARRAYS ||
        (node_region(graph, value)->cell != CELL_I32 && node_region(graph, value)->cell != CELL_I64))
        return false;
    uint32_t comparisons = 0;
    graph_each (node, graph)
        for (uint32_t i = 0; i < node->input_count; i++)
            comparisons +=
                node->inputs[i] == value && (node->type == TYPE_BOOL || (i == 1 && node_has(node, READS | WRITES)));
    return comparisons == 1;
}

static bool is_about_data(const Graph *graph, const Node *condition) {
    if (!node_has(condition, PURE) || !condition->input_count)
        return false;
    const Node *x = condition->inputs[0], *y = condition->inputs[condition->input_count - 1];
    if (condition->op == OP_NOT || condition->op == OP_AND || condition->op == OP_OR)
        return is_about_data(graph, x) && is_about_data(graph, y);
    return type_is_real(x->type) || (condition->op == OP_EQ && node_is_const(y, 0) && is_opaque_integer(graph, x));
}

/* scope { ...; when (skips) jump; ...; store; jump }, with nothing else that has an effect. */
static Node *match_update(const Graph *graph, Node *scope) {
    Node *skip = NULL, *store = NULL;
    uint32_t size = 0;
    if (scope->op != OP_SCOPE || scope->outs.count || scope->last->target != scope || scope->parent->op != OP_LOOP)
        return NULL;
    body_each (node, scope) {
        size += node->op != OP_GUARD && node->type != TYPE_BOOL;
        if (node->op == OP_WHEN && !skip && node->first->target == scope && is_about_data(graph, node->inputs[0]))
            skip = node;
        else if (node->op == OP_STORE && skip && !store)
            store = node;
        else if (node != scope->last && (store || !is_effect_free(node) || node->op == OP_NATIVE))
            return NULL;
    }
    bool is_fixed = store && !varies_in(graph, store->inputs[0], scope->parent) &&
                    !varies_in(graph, store->inputs[1], scope->parent);
    return is_fixed && size <= MOST_SPECULATED && size > 3 ? store : NULL;
}

bool speculate_updates(Optimizer *o) {
    bool changed = false;
    tree_each (scope, o->graph->functions.items[0]) {
        if (!match_update(o->graph, scope))
            continue;
        body_each (node, scope) {
            if (is_effect_free(node)) {
                node_remove(node);
                node_insert(scope->parent, scope, node);
                changed = true;
            }
        }
    }
    return changed;
}
