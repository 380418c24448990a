/* A few thousand items cannot fill a GPU, however long each one's loop. But in `sum += f(k)` only the additions need
 * their order. So a team of threads takes each item: each works out f for one k, and then all of them add the results
 * in order. After the loop only the first thread goes on. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { THREADS_WANTED = 1 << 17, LARGEST_TEAM = 32, SMALLEST_TEAM = 4, DIVISION_COST = 30, WAITING_COST = 30 };
enum { MOST_TERMS_IN_MEMORY = 8 };

static const double fewest_trips = 256;

typedef struct {
    Graph *graph;
    CountedLoop counted;
    bool *ordered;    /* by node id: it depends on an earlier iteration */
    NodeVec frontier; /* the other values that those use */
    unsigned ordered_cost, free_cost;
    unsigned load_cost; /* a nest launches again and again with few items, whose threads mostly wait for memory */
} Team;

static bool uses_ordered(const Team *t, const Node *node) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (t->ordered[node->inputs[i]->id])
            return true;
    return false;
}

static void add_to_frontier(Team *t, const Node *user) {
    for (uint32_t i = 0; i < user->input_count; i++) {
        Node *input = user->inputs[i];
        bool known = t->ordered[input->id] || input == t->counted.counter || !node_within(input, t->counted.loop);
        vec_each (listed, &t->frontier)
            known |= *listed == input;
        if (!known) {
            vec_push(t->graph->arena, &t->frontier, input);
            t->ordered_cost += type_bits(input->type) == 64 ? 4 : 2;
        }
    }
}

/* The value as it is after the scope, if the scope ran to its end. */
static Node *carry_out(Builder *after, Node *scope, Node *early_exit, const bool *ordered, Node *value) {
    if (!node_within(value, scope))
        return value;
    if (!ordered[value->id]) {
        node_add_input(after->graph, early_exit, graph_const(after->graph, value->type, 0));
        node_add_input(after->graph, scope->last, value);
        return node_add_out(after->graph, scope, value->type);
    }
    Node *inputs[3];
    for (uint32_t i = 0; i < value->input_count; i++)
        inputs[i] = carry_out(after, scope, early_exit, ordered, value->inputs[i]);
    return build_node(after, value->op, value->type, value->input_count, inputs);
}

/* `if (skip) continue; sum += f(k)` has the sum inside a scope. This moves it out, to be selected. */
static void sink_conditional_sum(Graph *graph, const Node *loop, const Node *counter, Node *scope) {
    enum { MAX_SUNK = 12 };
    bool *ordered = arena_array(graph->arena, bool, graph->node_count);
    vec_each (out, &loop->outs)
        ordered[(*out)->id] = *out != counter;
    Node *early_exit = NULL;
    unsigned sunk = 0;
    tree_each (node, scope) {
        if (node->op == OP_JUMP && node->target == scope) {
            if (node != scope->last && early_exit)
                return;
            early_exit = node == scope->last ? early_exit : node;
            continue;
        }
        for (uint32_t i = 0; i < node->input_count; i++)
            ordered[node->id] |= ordered[node->inputs[i]->id];
        if (ordered[node->id] && (node->parent != scope || !node_has(node, PURE) || ++sunk > MAX_SUNK))
            return;
    }
    uint32_t count = scope->outs.count;
    for (uint32_t i = 0; early_exit && i < count; i++)
        if (node_within(early_exit->inputs[i], scope))
            return;
    if (!early_exit || !sunk || scope->last->target != scope)
        return;
    Builder after = builder_before(graph, scope->next);
    node_add_input(graph, early_exit, build_bool(&after, false));
    node_add_input(graph, scope->last, build_bool(&after, true));
    Node *finished = node_add_out(graph, scope, TYPE_BOOL);
    for (uint32_t i = 0; i < count; i++)
        scope->outs.items[i]->replacement =
            build_select(&after, finished, carry_out(&after, scope, early_exit, ordered, scope->last->inputs[i]),
                         early_exit->inputs[i]);
    tree_each (node, loop)
        node_resolve_inputs(node);
}

/* False unless all that depends on earlier iterations is pure, and outside any inner construct. */
static bool split_body(Team *t) {
    Node *loop = t->counted.loop;
    const Node *back = loop->last, *step = back->inputs[t->counted.counter->value];
    vec_each (out, &loop->outs)
        t->ordered[(*out)->id] = *out != t->counted.counter;
    tree_each (node, loop) {
        if (node == t->counted.exit || node == step)
            continue;
        t->ordered[node->id] = node == back || uses_ordered(t, node);
        if (t->ordered[node->id] && node != back && (node->parent != loop || !node_has(node, PURE)))
            return false;
        unsigned cost = node->op == OP_DIV || node->op == OP_SQRT ? DIVISION_COST
                        : node->op == OP_LOAD && t->load_cost     ? t->load_cost
                                                              : node->parent == loop || node->parent->parent == loop;
        *(t->ordered[node->id] ? &t->ordered_cost : &t->free_cost) += cost;
    }
    t->ordered[step->id] = true;
    body_each (node, loop)
        if (t->ordered[node->id])
            add_to_frontier(t, node);
    return true;
}

static Node *build_shuffle(Builder *b, Node *value, int32_t lane) {
    if (value->type != TYPE_BOOL)
        return build_node(b, OP_SHUFFLE, value->type, 2, (Node *[]){value, build_int(b, lane)});
    return build_with_const(b, OP_EQ, build_shuffle(b, build_select(b, value, build_int(b, 1), build_int(b, 0)), lane),
                            1);
}

/* Puts a loop that takes `size` iterations at a time before the original, which is left to do the rest. */
static void build_team_loop(const Team *t, int32_t size) {
    Graph *graph = t->graph;
    Node *loop = t->counted.loop, *counter = t->counted.counter;
    Builder before = builder_before(graph, loop), scope = build_scope(&before);
    Node *wide = build_node(&scope, OP_LOOP, TYPE_VOID, loop->input_count, loop->inputs);
    Builder body = builder_in(graph, wide);
    for (uint32_t i = 0; i < loop->input_count; i++) {
        node_add_out(graph, wide, loop->inputs[i]->type);
        loop->inputs[i] = node_add_out(graph, scope.parent, loop->inputs[i]->type);
    }
    Node **state = (Node **)arena_copy(graph->arena, (void *)wide->outs.items, wide->outs.count * sizeof(Node *));
    Node *start = state[counter->value];
    Node *left = build_binary(&body, OP_SUB, build_convert(&body, TYPE_I64, t->counted.limit),
                              build_convert(&body, TYPE_I64, start));
    Builder exit = build_when(&body, build_with_const(&body, OP_LT, left, size));
    build_jump(&exit, scope.parent, wide->outs.count, wide->outs.items);
    Cloner own = {body};
    clone_as(&own, counter, build_binary(&body, OP_ADD, start, graph_index(graph, OP_LANE)));
    body_each (node, loop)
        if (node != t->counted.exit->parent && (!t->ordered[node->id] || node == loop->last->inputs[counter->value]))
            clone_node(&own, node);
    for (int32_t lane = 0; lane < size; lane++) {
        Cloner step = {body};
        for (uint32_t i = 0; i < loop->outs.count; i++)
            clone_as(&step, loop->outs.items[i], state[i]);
        vec_each (value, &t->frontier)
            clone_as(&step, *value, build_shuffle(&body, clone_of(&own, *value), lane));
        body_each (node, loop)
            if (t->ordered[node->id] && node != loop->last)
                clone_node(&step, node);
        for (uint32_t i = 0; i < loop->outs.count; i++)
            state[i] = clone_of(&step, loop->last->inputs[i]);
    }
    build_jump(&body, wide, wide->outs.count, state);
}

/* The longest loop that is in no other, and comes before anything that only one thread may do. */
static Node *find_loop(Node *root, const Ranges *ranges, Node **holder) {
    Node *longest = NULL;
    body_each (top, root) {
        Node *candidate = longest;
        for (Node *node = top; node != top->next; node = node_following(root, node)) {
            if (node_has(node, WRITES | ATOMIC) || node->op == OP_CALL)
                return longest;
            if (node->op == OP_LOOP && !enclosing_loop(node) &&
                ranges->trips[node->id] >= (candidate ? ranges->trips[candidate->id] : fewest_trips))
                candidate = node;
        }
        *holder = candidate != longest ? top : *holder;
        longest = candidate;
    }
    return longest;
}

bool form_teams(Optimizer *o) {
    Graph *graph = o->graph;
    Node *root = graph->functions.items[0], *holder = NULL;
    bool has_teams = o->machine.has_shuffles || o->machine.has_teams;
    if (!has_teams || graph->schedule.spread || uses_scratch(graph) || o->items.low < 0)
        return false;
    Node *loop = find_loop(root, current_ranges(o), &holder);
    Team t = {.graph = graph, .load_cost = o->is_nest ? WAITING_COST : 0};
    if (!loop || !holder->next || !match_counted_loop(loop, &t.counted) ||
        o->items.high > THREADS_WANTED / SMALLEST_TEAM)
        return false;
    body_each (node, loop)
        if (node->op == OP_SCOPE)
            sink_conditional_sum(graph, loop, t.counted.counter, node);
    remove_dead_code(o);
    t.ordered = arena_array(graph->arena, bool, graph->node_count);
    if (!match_counted_loop(loop, &t.counted) || !split_body(&t))
        return false;
    if (!o->machine.has_shuffles && t.frontier.count > MOST_TERMS_IN_MEMORY)
        return false;
    int32_t size = LARGEST_TEAM;
    while (size >= SMALLEST_TEAM &&
           (size * o->items.high > THREADS_WANTED || (unsigned)size * t.ordered_cost > 2 * t.free_cost))
        size /= 2;
    if (size < SMALLEST_TEAM)
        return false;
    build_team_loop(&t, size);
    Builder after = builder_before(graph, holder->next);
    Builder others =
        build_when(&after, build_not(&after, build_with_const(&after, OP_EQ, graph_index(graph, OP_LANE), 0)));
    build_jump(&others, root, 0, NULL);
    o->checked->schedule.team_size = graph->schedule.team_size = (uint32_t)size;
    /* With many more items, each is better off with one thread. */
    assume_less(o, graph_index(o->checked, OP_ITEM), graph_const(o->checked, TYPE_I32, 4 * THREADS_WANTED / size),
                true);
    /* A thread that faults cannot stop the first from going on. */
    o->checked->faults_late |= graph->may_fault;
    return true;
}
