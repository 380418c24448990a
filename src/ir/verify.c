/* Checks the rules of ir.h and the signatures of ops.def. */
#include "ir/ir.h"

typedef struct {
    const Graph *graph;
    const char *after;
    bool *visible;  /* by node id: values, and constructs that may be jumped to */
    Node **returns; /* by function id: a jump that returns from it */
} Verifier;

static void require(const Verifier *v, bool holds, const Node *node, const char *complaint) {
    if (!holds)
        bail(v->graph->arena, STATUS_BUG, "invalid IR after %s: %s (node %u) %s", v->after, op_info[node->op].text,
             node->id, complaint);
}

/* `*generic` is the type that the signature's lower-case letter has been given so far. */
static bool fits(const Verifier *v, const Node *node, char letter, Type type, Type *generic) {
    switch (letter) {
    case 'B': return type == TYPE_BOOL;
    case 'I': return type == TYPE_I32;
    case 'L': return type == TYPE_I64;
    case 'D': return type == TYPE_F64;
    case 'V': return type == TYPE_VOID;
    case 'R': return type == cell_type(node_region(v->graph, node)->cell);
    case '?': return type_is_integer(type) || type_is_real(type);
    default: break;
    }
    if (*generic == TYPE_VOID)
        *generic = type;
    bool allowed = type_is_integer(type) ? letter != 'f'
                   : type_is_real(type)  ? strchr("nfa", letter) != NULL
                                         : type == TYPE_BOOL && strchr("la", letter);
    return allowed && type == *generic;
}

static void check_signature(const Verifier *v, const Node *node) {
    const char *signature = op_info[node->op].signature;
    Type generic = TYPE_VOID;
    if (node_has(node, READS | WRITES))
        require(v, (uint64_t)node->value < v->graph->regions.count, node, "has no region");
    if (node_has(node, FAULTS) || (node->flags & NODE_METERED))
        require(v, (uint64_t)node->value < v->graph->reasons.count, node, "has no reason");
    require(v, fits(v, node, signature[0], node->type, &generic), node, "has the wrong result type");
    if (signature[2] == '*')
        return;
    require(v, node->input_count == strlen(signature + 2), node, "has the wrong number of inputs");
    for (uint32_t i = 0; i < node->input_count; i++)
        require(v, fits(v, node, signature[2 + i], node->inputs[i]->type, &generic), node, "has a mistyped input");
    if (node->op == OP_BITCAST)
        require(v, type_bits(node->type) == type_bits(generic), node, "changes the width");
}

static void check_list(const Verifier *v, const Node *node, Node *const *given, uint32_t given_count,
                       Node *const *expected, uint32_t expected_count) {
    require(v, given_count == expected_count, node, "passes the wrong number of values");
    for (uint32_t i = 0; i < given_count; i++)
        require(v, given[i]->type == expected[i]->type && given[i]->type != TYPE_VOID, node, "passes a mistyped value");
}

static void check_transfer(const Verifier *v, const Node *node) {
    const Node *target = node->op == OP_LOOP ? node : node->target;
    if (node->op == OP_JUMP)
        require(v, target && node_has(target, HAS_BODY) && v->visible[target->id], node, "leaves for a foreign label");
    if (node->op == OP_CALL) {
        require(v, target && target->op == OP_FUNCTION && target != v->graph->functions.items[0], node,
                "calls no function");
        const Node *exit = v->returns[target->id]; /* NOLINT(clang-analyzer-core.NullDereference): as required */
        if (exit)
            check_list(v, node, node->outs.items, node->outs.count, exit->inputs, exit->input_count);
    }
    if (node->op == OP_JUMP && target->op == OP_FUNCTION) {
        const Node *exit = v->returns[target->id];
        uint32_t count = target == v->graph->functions.items[0] ? 0 : exit->input_count;
        check_list(v, node, node->inputs, node->input_count, exit->inputs, count);
    } else {
        check_list(v, node, node->inputs, node->input_count, target->outs.items, target->outs.count);
    }
}

static void check_skim(const Verifier *v, const Node *skim) {
    const Node *loop = skim->parent;
    require(v, loop->op == OP_LOOP && loop->first == skim && skim->input_count == loop->outs.count, skim,
            "does not fit its loop");
    for (uint32_t i = 0; i < skim->input_count; i++) {
        const Node *step = skim->inputs[i];
        require(v, step->op == OP_CONST && (!step->value || type_is_integer(loop->outs.items[i]->type)), skim,
                "has a bad step");
    }
}

static void show_outs(const Verifier *v, const Node *owner, bool visible) {
    vec_each (out, &owner->outs)
        v->visible[(*out)->id] = visible;
}

static void check_body(const Verifier *v, const Node *owner, unsigned depth) {
    if (depth > MAX_NESTING)
        bail(v->graph->arena, STATUS_UNSUPPORTED, "its control flow nests more than %d deep", MAX_NESTING);
    require(v, owner->last && node_has(owner->last, ENDS), owner, "has a body that does not end");
    v->visible[owner->id] = true;
    show_outs(v, owner, owner->op != OP_SCOPE);
    body_each (node, owner) {
        require(v, node->parent == owner && !node->replacement && node->op > OP_OUT, node, "is misplaced");
        require(v, node == owner->last || !node_has(node, ENDS), node, "ends its body early");
        require(v, !node->outs.count || node->op == OP_SCOPE || node->op == OP_LOOP || node->op == OP_CALL, node,
                "cannot have outs");
        for (uint32_t i = 0; i < node->input_count; i++)
            require(v, node_has(node->inputs[i], FLOATS) || v->visible[node->inputs[i]->id], node,
                    "uses a value that is not visible");
        check_signature(v, node);
        if (node->op == OP_SKIM)
            check_skim(v, node);
        if (node->op == OP_JUMP || node->op == OP_LOOP || node->op == OP_CALL)
            check_transfer(v, node);
        if (node_has(node, HAS_BODY))
            check_body(v, node, depth + 1);
        v->visible[node->id] = node->type != TYPE_VOID;
        show_outs(v, node, node->op != OP_LOOP);
    }
    body_each (node, owner) {
        v->visible[node->id] = false;
        show_outs(v, node, false);
    }
    v->visible[owner->id] = false;
    show_outs(v, owner, false);
}

void graph_verify(const Graph *graph, const char *after) {
    Verifier v = {graph, after, arena_array(graph->arena, bool, graph->node_count),
                  arena_array(graph->arena, Node *, graph->node_count)};
    if (!graph->functions.count || graph->functions.items[0]->outs.count)
        bail(graph->arena, STATUS_BUG, "invalid IR after %s: no function without parameters comes first", after);
    graph_each (node, graph)
        if (node->op == OP_JUMP && node->target && node->target->op == OP_FUNCTION)
            v.returns[node->target->id] = node;
    vec_each (function, &graph->functions)
        check_body(&v, *function, 0);
}
