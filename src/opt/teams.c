/* A few thousand items cannot fill a GPU, however long each one's loop, and threads that each walk their own row read
 * memory slowly. But in `sum += f(k)` only the additions need their order. So a team of threads takes each item: each
 * works out f for one k, and then all of them add the results in order. After the loop only the first thread goes on.
 */
#include "opt/cost.h"
#include "opt/loops.h"
#include "opt/passes.h"
#include "opt/uniformity.h"

enum { LARGEST_TEAM = 32, SMALLEST_TEAM = 4, MOST_TERMS_IN_MEMORY = 8, MOST_TERMS = 8, MOST_UNROLLED = 128 };
static const double longest_repeated_term = 100;
/* A GPU has no instruction for an exact division. A nest launches again and again with few items, whose threads mostly
 * wait for memory. */
static const double division_factor = 4, waiting_cost = 30;

/* A team must go round a few times, since its threads all repeat the iterations that are left over. */
static const double fewest_rounds = 3;
/* A larger team must be this much faster, which covers what the model leaves out. */
static const double least_gain = 1.3;

typedef struct {
    Graph *graph;
    CountedLoop counted;
    bool *ordered;    /* by node id: it depends on an earlier iteration */
    NodeVec frontier; /* the other values that those use */
    TeamLoop costs;
    bool waits_for_loads, has_loads;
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
            t->costs.ordered_cost += type_bits(input->type) == 64 ? 4 : 2;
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
        double cost = node->parent == loop || node->parent->parent == loop ? operation_cost(node) : 0;
        if (node->op == OP_DIV || node->op == OP_SQRT)
            cost = division_factor * operation_cost(node);
        t->has_loads |= node->op == OP_LOAD;
        if (node->op == OP_LOAD && t->waits_for_loads)
            cost = waiting_cost;
        *(t->ordered[node->id] ? &t->costs.ordered_cost : &t->costs.free_cost) += cost;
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

/* Puts a loop before the original, which is left to do the rest. Each of `size` threads works out `terms` terms at a
 * time, so that it waits for all their loads together. */
static void build_team_loop(const Team *t, int32_t size, int32_t terms) {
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
    Builder exit = build_when(&body, build_with_const(&body, OP_LT, left, (int64_t)size * terms));
    build_jump(&exit, scope.parent, wide->outs.count, wide->outs.items);
    Cloner *own = arena_array(graph->arena, Cloner, terms);
    Node *first = build_binary(&body, OP_ADD, start, graph_index(graph, OP_LANE));
    for (int32_t term = 0; term < terms; term++) {
        own[term] = (Cloner){body};
        clone_as(&own[term], counter, build_with_const(&body, OP_ADD, first, (int64_t)term * size));
        body_each (node, loop)
            if (node != t->counted.exit->parent &&
                (!t->ordered[node->id] || node == loop->last->inputs[counter->value]))
                clone_node(&own[term], node);
    }
    for (int32_t taken = 0; taken < size * terms; taken++) {
        Cloner step = {body};
        for (uint32_t i = 0; i < loop->outs.count; i++)
            clone_as(&step, loop->outs.items[i], state[i]);
        vec_each (value, &t->frontier)
            clone_as(&step, *value, build_shuffle(&body, clone_of(&own[taken / size], *value), taken % size));
        body_each (node, loop)
            if (t->ordered[node->id] && node != loop->last)
                clone_node(&step, node);
        for (uint32_t i = 0; i < loop->outs.count; i++)
            state[i] = clone_of(&step, loop->last->inputs[i]);
    }
    build_jump(&body, wide, wide->outs.count, state);
}

static bool walks_a_row(const Graph *graph, const Node *node, const CountedLoop *counted) {
    return node->op == OP_LOAD && !varies_in(graph, node->inputs[0], counted->loop) &&
           follows_counter(graph, node->inputs[1], counted->counter, counted->loop);
}

static void count_loads(Team *t) {
    const Lanes *lanes = analyze_uniformity(t->graph);
    tree_each (node, t->counted.loop) {
        if (node->op != OP_LOAD || lanes_uniform(lanes[node->id]))
            continue;
        if (walks_a_row(t->graph, node, &t->counted))
            t->costs.row_loads++;
        else
            t->costs.column_loads += !is_scattered(t->graph, lanes, node);
    }
}

/* Where a loop's bounds come from memory, as in a sparse matrix, the items are taken to share the array that it walks.
 */
static double typical_trips(const Optimizer *o, const Ranges *ranges, Node *loop) {
    CountedLoop counted;
    double trips = ranges->trips[loop->id], items = (double)(o->items.high - o->items.low + 1);
    if (!match_counted_loop(loop, &counted) || (loop->flags & NODE_METERED))
        return 0;
    if (!o->machine.has_shuffles || counted.first->op != OP_LOAD)
        return trips;
    tree_each (node, loop) {
        Range read = node->op == OP_LOAD ? ranges->footprints[node->value].read : EMPTY_RANGE;
        if (!range_is_empty(read) && node->inputs[0]->op == OP_ARG && walks_a_row(o->graph, node, &counted))
            return (double)(read.high - read.low) / items;
    }
    return trips;
}

/* The longest loop that is in no other, and comes before anything that only one thread may do. */
static Node *find_loop(const Optimizer *o, Node **holder, double *trips) {
    const Ranges *ranges = current_ranges(o);
    Node *root = o->graph->functions.items[0], *longest = NULL;
    *trips = fewest_rounds * (double)SMALLEST_TEAM;
    body_each (top, root) {
        Node *candidate = NULL;
        double most = *trips;
        for (Node *node = top; node != top->next; node = node_following(root, node)) {
            if (node_has(node, WRITES | ATOMIC) || node->op == OP_CALL)
                return longest;
            if (node->op == OP_LOOP && !enclosing_loop(node) && typical_trips(o, ranges, node) >= most) {
                candidate = node;
                most = typical_trips(o, ranges, node);
            }
        }
        if (candidate) {
            *holder = top;
            *trips = most;
            longest = candidate;
        }
    }
    return longest;
}

/* 1 if a team would not pay. */
static uint32_t choose_size(const TeamLoop *loop) {
    uint32_t best = 1;
    for (uint32_t size = SMALLEST_TEAM; size <= LARGEST_TEAM; size *= 2)
        if (fewest_rounds * size <= loop->trips && loop->items * size < INT32_MAX / 4 &&
            least_gain * team_cost(loop, size) < team_cost(loop, best))
            best = size;
    return best;
}

/* Only short terms are repeated, since those are mostly waiting for memory. */
static int32_t choose_terms(const Team *t, uint32_t size, bool has_shuffles) {
    uint32_t most = has_shuffles ? MIN(MOST_TERMS, MOST_UNROLLED / size) : 2, terms = 1;
    while (t->has_loads && t->costs.free_cost <= longest_repeated_term && terms < most &&
           fewest_rounds * 2 * terms * size <= t->costs.trips)
        terms *= 2;
    return (int32_t)terms;
}

bool form_teams(Optimizer *o) {
    Graph *graph = o->graph;
    Node *root = graph->functions.items[0], *holder = NULL;
    bool has_teams = o->machine.has_shuffles || o->machine.has_teams;
    if (!has_teams || graph->schedule.spread || uses_scratch(graph) || o->items.low < 0)
        return false;
    Team t = {.graph = graph, .costs.items = (double)o->items.high + 1, .waits_for_loads = o->is_nest};
    Node *loop = find_loop(o, &holder, &t.costs.trips);
    if (!loop || !holder->next || !match_counted_loop(loop, &t.counted))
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
    /* Passing terms through memory costs more than coalescing saves. */
    if (o->machine.has_shuffles)
        count_loads(&t);
    uint32_t size = choose_size(&t.costs);
    if (size == 1)
        return false;
    int32_t terms = choose_terms(&t, size, o->machine.has_shuffles);
    if (terms > 1)
        build_team_loop(&t, (int32_t)size, terms);
    build_team_loop(&t, (int32_t)size, 1);
    Builder after = builder_before(graph, holder->next);
    Builder others =
        build_when(&after, build_not(&after, build_with_const(&after, OP_EQ, graph_index(graph, OP_LANE), 0)));
    build_jump(&others, root, 0, NULL);
    o->checked->schedule.team_size = graph->schedule.team_size = size;
    /* With many more items, a smaller team may be better. */
    do
        t.costs.items *= 2;
    while (choose_size(&t.costs) == size);
    assume_less(o, graph_index(o->checked, OP_ITEM), graph_const(o->checked, TYPE_I32, (int64_t)(2 * t.costs.items)),
                true);
    /* A thread that faults cannot stop the first from going on. */
    o->checked->faults_late |= graph->may_fault;
    return true;
}
