/* Moves a value that has no effect past the constructs before its first use, and into one that has all its uses, unless
 * that is a loop. It then holds no register meanwhile, and lanes that never get there do not compute it. */
#include "opt/uniformity.h"
#include "target/gen/prepare.h"

typedef struct {
    NodeVec users;
    uint32_t position;   /* in the text, before anything moved */
    uint32_t constructs; /* that begin before it */
    Node *anchor;        /* if it has moved: what it went in front of */
    Node *front;         /* the first of those that went in front of it */
} Place;

typedef struct {
    Place *places; /* by id */
    const Lanes *lanes;
} Sinker;

/* Its inputs must not take more room, on the way down, than it would. */
static bool is_worth_sinking(const Sinker *s, const Node *node) {
    unsigned bits = 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Node *input = node->inputs[i];
        if (!lanes_uniform(s->lanes[input->id]) && s->places[input->id].users.count == 1)
            bits += MAX(type_bits(input->type), 32);
    }
    return bits <= MAX(type_bits(node->type), 32);
}

/* The first node of `body` that holds a use. Sets `holds_all` if they are all inside that. */
static Node *first_use_in(const Sinker *s, const Node *node, const Node *body, bool *holds_all) {
    Node *first = NULL;
    *holds_all = true;
    vec_each (user, &s->places[node->id].users) {
        Node *start = s->places[(*user)->id].anchor ? s->places[(*user)->id].anchor : *user, *holder = start;
        while (holder->parent != body)
            holder = holder->parent;
        *holds_all &= holder != start && (!first || first == holder);
        first = !first || s->places[holder->id].position < s->places[first->id].position ? holder : first;
    }
    return first;
}

static void sink(Sinker *s, Node *node) {
    bool holds_all;
    Node *target = first_use_in(s, node, node->parent, &holds_all);
    while (target && holds_all && target->op != OP_LOOP)
        target = first_use_in(s, node, target, &holds_all);
    if (!target || s->places[target->id].constructs == s->places[node->id].constructs)
        return;
    Place *place = &s->places[target->id];
    node_remove(node);
    node_insert(target->parent, place->front ? place->front : target, node);
    place->front = node;
    s->places[node->id].anchor = target;
}

static bool can_move(const Graph *graph, const Node *node) {
    return node_has(node, PURE) || (node->op == OP_LOAD && !node_region(graph, node)->written);
}

void guard_spread_loops(Graph *graph) {
    graph_each (loop, graph) {
        const Node *test = skip_pure(loop->flags & NODE_SPREAD ? loop->first : NULL);
        if (!test || test->op != OP_WHEN || test->first->op != OP_JUMP || test->first->target != loop->parent)
            continue;
        Cloner cloner = {builder_before(graph, loop)};
        for (uint32_t i = 0; i < loop->outs.count; i++)
            clone_as(&cloner, loop->outs.items[i], loop->inputs[i]);
        for (const Node *node = loop->first; node != test->next; node = node->next)
            clone_node(&cloner, node);
    }
}

void sink_values(Graph *graph) {
    Sinker s = {arena_array(graph->arena, Place, graph->node_count), analyze_uniformity(graph)};
    NodeVec order = {0};
    uint32_t constructs = 0;
    graph_each (node, graph) {
        s.places[node->id].position = order.count;
        s.places[node->id].constructs = constructs;
        constructs += node_has(node, HAS_BODY);
        vec_push(graph->arena, &order, node);
        for (uint32_t i = 0; i < node->input_count; i++)
            vec_push(graph->arena, &s.places[node->inputs[i]->id].users, node);
    }
    for (uint32_t i = order.count; i-- > 0;)
        if (can_move(graph, order.items[i]) && is_worth_sinking(&s, order.items[i]))
            sink(&s, order.items[i]);
}
