/* One walk that folds, numbers values, applies the conditions that hold at each point, and removes control flow that
 * decides nothing. A fact lasts until the end of the body that established it. */
#include "opt/loops.h"
#include "opt/passes.h"

typedef struct {
    uint64_t first, second;
} Key;

typedef struct {
    Graph *graph;
    Map facts; /* an operation's key gives the node that computes it; a condition's id gives its value */
    Vec(Key) learnt;
    Map jumps; /* by the id of their target */
    bool changed;
} Simplifier;

static void simplify_body(Simplifier *s, Node *owner);

static void learn(Simplifier *s, Key key, Node *value) {
    if (!map_get(&s->facts, key.first, key.second)) {
        map_put(s->graph->arena, &s->facts, key.first, key.second, value);
        vec_push(s->graph->arena, &s->learnt, key);
    }
}

static void forget_since(Simplifier *s, uint32_t count) {
    for (; s->learnt.count > count; s->learnt.count--) {
        Key key = s->learnt.items[s->learnt.count - 1];
        map_put(s->graph->arena, &s->facts, key.first, key.second, NULL);
    }
}

static void assume(Simplifier *s, const Node *condition, bool value) {
    if (map_get(&s->facts, OP_COUNT, condition->id))
        return;
    learn(s, (Key){OP_COUNT, condition->id}, graph_const(s->graph, TYPE_BOOL, value));
    if (condition->op == OP_NOT)
        assume(s, condition->inputs[0], !value);
    for (int i = 0; i < 2 && condition->op == (value ? OP_AND : OP_OR); i++)
        assume(s, condition->inputs[i], value);
}

static Key key_of(const Node *node) {
    uint64_t ids[3] = {0};
    for (uint32_t i = 0; i < node->input_count; i++)
        ids[i] = node->inputs[i]->id;
    bool swap = node_has(node, COMMUTES) && ids[0] > ids[1];
    uint64_t detail = node->op == OP_LOAD ? (uint64_t)node->value : ids[2];
    return (Key){detail << 16 | (uint64_t)(node->type | (node->flags & NODE_RELAXED)) << 8 | node->op,
                 ids[swap] << 32 | ids[!swap]};
}

static void simplify_value(Simplifier *s, Node *node) {
    Builder b = builder_before(s->graph, node);
    Node *same = node_has(node, PURE) ? fold(&b, node->op, node->type, node->inputs) : NULL;
    Key key = key_of(node);
    same = same ? same : map_get(&s->facts, key.first, key.second);
    if (same) {
        node_replace(node, same);
        s->changed = true;
    } else {
        learn(s, key, node);
    }
}

static void cut_after(Node *node) {
    while (node->next)
        node_remove(node->next);
}

static Node *become_fault(Simplifier *s, Node *guard) {
    guard->op = OP_FAULT;
    guard->input_count = guard->flags = 0;
    cut_after(guard);
    s->changed = true;
    return guard;
}

/* A faulting item leaves no trace, so whatever must end in a fault can go. */
static void simplify_fault(Simplifier *s, Node *fault) {
    while (fault->previous && !node_has(fault->previous, HAS_BODY)) {
        node_remove(fault->previous);
        s->changed = true;
    }
    Node *when = fault->previous;
    if (when && when->op == OP_WHEN) {
        Builder b = builder_before(s->graph, when);
        build_guard(&b, when->inputs[0], (uint32_t)fault->value);
        node_remove(fault);
        node_unwrap(when);
        s->changed = true;
    }
}

static Node *simplify_when(Simplifier *s, Node *when) {
    Node *condition = when->inputs[0], *next = when->next;
    if (condition->op == OP_CONST) {
        next = condition->value ? when->first : next;
        if (condition->value)
            cut_after(when);
        (condition->value ? node_unwrap : node_remove)(when);
        s->changed = true;
        return next;
    }
    uint32_t count = s->learnt.count;
    assume(s, condition, true);
    simplify_body(s, when);
    forget_since(s, count);
    if (when->first->op == OP_FAULT) {
        Builder b = builder_before(s->graph, when);
        build_guard(&b, build_not(&b, condition), (uint32_t)when->first->value);
        node_remove(when);
        s->changed = true;
    }
    assume(s, condition, false);
    return next;
}

/* The one value, other than itself, that an out is ever given; null if there are several. */
static Node *only_source(const Node *owner, const NodeVec *jumps, uint32_t position) {
    const Node *out = owner->outs.items[position];
    Node *source = owner->op == OP_LOOP ? owner->inputs[position] : NULL;
    vec_each (jump, jumps) {
        Node *given = (*jump)->inputs[position];
        if (given != out && source && given != source)
            return NULL;
        source = given != out ? given : source;
    }
    return source;
}

static bool always_equal(const Node *owner, const NodeVec *jumps, uint32_t x, uint32_t y) {
    bool equal = owner->op != OP_LOOP || owner->inputs[x] == owner->inputs[y];
    vec_each (jump, jumps)
        equal &= (*jump)->inputs[x] == (*jump)->inputs[y];
    return equal;
}

static Node *simplify_label(Simplifier *s, Node *owner) {
    NodeVec *jumps = arena_new(s->graph->arena, NodeVec);
    map_put(s->graph->arena, &s->jumps, owner->id, 0, jumps);
    simplify_body(s, owner);
    bool falls_out = owner->op == OP_SCOPE && jumps->count == 1 && jumps->items[0] == owner->last;
    for (uint32_t i = 0; i < owner->outs.count; i++) {
        Node *same = only_source(owner, jumps, i);
        if (same && !falls_out && node_within(same, owner))
            same = NULL;
        for (uint32_t earlier = 0; !same && jumps->count && earlier < i; earlier++)
            same = always_equal(owner, jumps, earlier, i) ? owner->outs.items[earlier] : NULL;
        if (same && !owner->outs.items[i]->replacement) {
            node_replace(owner->outs.items[i], same);
            s->changed = true;
        }
    }
    if (falls_out)
        node_remove(owner->last);
    else if (!jumps->count)
        cut_after(owner);
    Node *next = owner->next;
    if (falls_out || !jumps->count) {
        node_unwrap(owner);
        s->changed = true;
    }
    return next;
}

/* Returns the node to look at next. */
static Node *simplify_node(Simplifier *s, Node *node) {
    node_resolve_inputs(node);
    for (uint32_t i = 0; i < node->input_count; i++) {
        Node *known = node->inputs[i]->type == TYPE_BOOL ? map_get(&s->facts, OP_COUNT, node->inputs[i]->id) : NULL;
        node->inputs[i] = known ? known : node->inputs[i];
    }
    Node *next = node->next;
    if (node_has(node, PURE) || reads_fixed_memory(s->graph, node)) {
        simplify_value(s, node);
    } else if (node->op == OP_STORE && node_region(s->graph, node)->kind == REGION_HEADER) {
        Node load = {.op = OP_LOAD,
                     .type = node->inputs[2]->type,
                     .input_count = 2,
                     .inputs = node->inputs,
                     .value = node->value};
        learn(s, key_of(&load), node->inputs[2]);
    } else if (node->op == OP_GUARD) {
        if (node_is_const(node->inputs[0], false))
            return become_fault(s, node);
        if (node->inputs[0]->op == OP_CONST)
            node_remove(node);
        else
            assume(s, node->inputs[0], true);
    } else if (node->op == OP_FAULT) {
        simplify_fault(s, node);
    } else if (node->op == OP_WHEN) {
        return simplify_when(s, node);
    } else if (node->op == OP_SCOPE || node->op == OP_LOOP) {
        return simplify_label(s, node);
    } else if (node->op == OP_JUMP && node->target->op != OP_FUNCTION) {
        vec_push(s->graph->arena, (NodeVec *)map_get(&s->jumps, node->target->id, 0), node);
    }
    return next;
}

static void simplify_body(Simplifier *s, Node *owner) {
    uint32_t count = s->learnt.count;
    for (Node *node = owner->first; node;)
        node = simplify_node(s, node);
    forget_since(s, count);
}

bool simplify(Optimizer *o) {
    Simplifier s = {.graph = o->graph};
    vec_each (function, &o->graph->functions)
        simplify_body(&s, *function);
    /* A loop's outs are replaced after their uses were seen. */
    graph_each (node, o->graph)
        node_resolve_inputs(node);
    return s.changed;
}
