/* Turns a scope that only chooses among cheap pure values into selects, which cost lanes less than branches do. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { MAX_COST = 20, DIVISION_COST = 8, TOO_COSTLY = 1000 };

typedef struct {
    Node *jump, *taken;
} Exit;

typedef struct {
    Builder b; /* before the outermost scope */
    Vec(Exit) exits;
} Flattener;

/* Like the `default: throw` of a switch on a setting: the loop around changes neither its condition nor whether it is
 * reached. Once it is unconditional it can be hoisted, and so comes before the item's writes. */
static bool is_fixed_guard(const Graph *graph, const Node *guard, const Node *scope) {
    const Node *loop = enclosing_loop(scope);
    if (!loop || guard->parent != scope || guard->flags || guard->inputs[0]->op != OP_EQ ||
        varies_in(graph, guard->inputs[0], loop))
        return false;
    for (const Node *node = guard->previous; node; node = node->previous)
        if (node_has(node, HAS_BODY) && (node->op != OP_WHEN || varies_in(graph, node->inputs[0], loop)))
            return false;
    return true;
}

static unsigned cost_of(const Graph *graph, const Node *node, const Node *scope) {
    switch (node->op) {
    case OP_DIV:
    case OP_REM:
    case OP_SQRT:
    case OP_MUL_HIGH: return DIVISION_COST;
    case OP_RARE:
    case OP_NATIVE: return TOO_COSTLY;
    case OP_NOT:
    case OP_BITCAST:
    case OP_WHEN:
    case OP_SCOPE: return 0;
    case OP_GUARD: return is_fixed_guard(graph, node, scope) ? 0 : TOO_COSTLY;
    case OP_JUMP: return node->target == scope || node_within(node->target, scope) ? 0 : TOO_COSTLY;
    default: return node_has(node, PURE) ? 1 : TOO_COSTLY;
    }
}

static bool is_cheap(const Graph *graph, const Node *scope) {
    unsigned cost = 0, size = 0;
    tree_each (node, scope)
        if ((cost += cost_of(graph, node, scope)) > MAX_COST || ++size > 4 * MAX_COST)
            return false;
    return true;
}

/* Gives the condition under which the scope's end is reached. */
static Node *select_outs(Flattener *f, Node *scope) {
    Node *reached = NULL;
    for (uint32_t i = f->exits.count; i-- > 0;) {
        Exit exit = f->exits.items[i];
        if (exit.jump->target != scope)
            continue;
        for (uint32_t position = 0; position < scope->outs.count; position++) {
            Node *out = scope->outs.items[position], *value = exit.jump->inputs[position];
            out->replacement = reached ? build_select(&f->b, exit.taken, value, out->replacement) : value;
        }
        reached = reached ? build_binary(&f->b, OP_OR, exit.taken, reached) : exit.taken;
    }
    return reached;
}

static void flatten_body(Flattener *f, Node *owner, Node *reached) {
    body_each (node, owner) {
        node_resolve_inputs(node);
        if (node->op == OP_JUMP) {
            vec_push(f->b.graph->arena, &f->exits, (Exit){node, reached});
        } else if (node->op == OP_WHEN) {
            flatten_body(f, node, build_binary(&f->b, OP_AND, reached, node->inputs[0]));
            reached = build_binary(&f->b, OP_AND, reached, build_not(&f->b, node->inputs[0]));
        } else if (node->op == OP_SCOPE) {
            flatten_body(f, node, reached);
            reached = select_outs(f, node);
            if (!reached)
                return;
        } else {
            if (node->op == OP_GUARD)
                node->inputs[0] = build_binary(&f->b, OP_OR, build_not(&f->b, reached), node->inputs[0]);
            node_insert(f->b.parent, f->b.before, node);
        }
    }
}

static bool flatten_within(Graph *graph, Node *owner) {
    bool changed = false;
    body_each (node, owner) {
        node_resolve_inputs(node);
        changed |= flatten_within(graph, node);
        if (node->op == OP_SCOPE && is_cheap(graph, node)) {
            Flattener f = {.b = builder_before(graph, node)};
            flatten_body(&f, node, build_bool(&f.b, true));
            select_outs(&f, node);
            node_remove(node);
            changed = true;
        }
    }
    return changed;
}

bool flatten_branches(Optimizer *o) {
    bool changed = false;
    vec_each (function, &o->graph->functions)
        changed |= flatten_within(o->graph, *function);
    return changed;
}
