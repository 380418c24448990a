/* Scalar expansion. Many loops do much work on each element, and then a little that must keep its order. The costly
 * values go through a table, so that loop distribution can compute them all in parallel first:
 *
 *     for i { sum += f(i) }      ->      for i { table[i] = f(i); sum += table[i] }
 *
 * The rewritten loop does just what it did, so this needs no proof. It is kept only if the plan then costs much less.
 */
#include "method/steps.h"

enum { MOST_TABLES = 6, MOST_TRIES = 3, SHORTEST_TABLE = 1 << 12, LONGEST_TABLE = 1 << 24 };
/* In operations. A cheaper value is computed again. */
static const double least_work = 24, least_gain = 1.5;

typedef struct {
    Graph *graph;
    const CountedLoop *counted;
    /* By node id. A node is *ordered* if it writes, or may need something from an earlier iteration. */
    bool *is_ordered;
    double *work;         /* of all in the loop that it needs, where what is shared counts several times */
    bool *region_ordered; /* by region: so are its loads */
    bool has_changed;
} Search;

static void mark(Search *s, bool *flag) {
    s->has_changed |= !*flag;
    *flag = true;
}

static bool needs_ordered(const Search *s, const Node *node) {
    bool needs = node->parent != s->counted->loop && s->is_ordered[node->parent->id];
    for (uint32_t i = 0; i < node->input_count; i++)
        needs |= s->is_ordered[node->inputs[i]->id];
    return needs || (node_has(node, READS | WRITES) && s->region_ordered[node->value]);
}

/* An array in scratch memory belongs to one iteration if nothing outside the loop touches it. */
static void find_ordered(Search *s) {
    Node *loop = s->counted->loop;
    vec_each (out, &loop->outs)
        s->is_ordered[(*out)->id] = *out != s->counted->counter;
    graph_each (node, s->graph)
        if (node_has(node, WRITES) && is_scratch_access(s->graph, node) != node_within(node, loop))
            s->region_ordered[node->value] = true;
    for (s->has_changed = true; s->has_changed;) {
        s->has_changed = false;
        tree_each (node, loop) {
            if (!s->is_ordered[node->id] && !needs_ordered(s, node))
                continue;
            mark(s, &s->is_ordered[node->id]);
            vec_each (out, &node->outs)
                mark(s, &s->is_ordered[(*out)->id]);
            if (node_has(node, WRITES))
                mark(s, &s->region_ordered[node->value]);
            if (node->op == OP_JUMP && node_within(node->target, loop))
                mark(s, &s->is_ordered[node->target->id]);
        }
    }
}

static void weigh(Search *s) {
    tree_each (node, s->counted->loop) {
        double work = node->op == OP_LOOP || node->op == OP_CALL ? least_work : node_work(node);
        for (uint32_t i = 0; i < node->input_count; i++)
            work += s->work[node->inputs[i]->id];
        /* What an inner loop left in scratch memory is as costly as that loop. */
        s->work[node->id] = MIN(is_scratch_access(s->graph, node) ? least_work : work, least_work);
        for (Node *owner = node; owner != s->counted->loop; owner = owner->parent)
            vec_each (out, &owner->outs)
                s->work[(*out)->id] = MAX(s->work[(*out)->id], s->work[node->id]);
    }
}

static Node *producer_of(Node *value) {
    return value->op == OP_OUT ? value->parent : value;
}

/* Every part of a distributed loop repeats the checks. */
static bool is_consumer(const Search *s, const Node *node) {
    return s->is_ordered[node->id] || is_check(node) || (node->op == OP_WHEN && node->last->op == OP_FAULT);
}

/* The costly values that pass from the unordered part of a loop to the rest. */
static NodeVec find_terms(Graph *graph, const CountedLoop *counted) {
    Arena *arena = graph->arena;
    Search s = {graph, counted, arena_array(arena, bool, graph->node_count),
                arena_array(arena, double, graph->node_count), arena_array(arena, bool, graph->regions.count)};
    find_ordered(&s);
    weigh(&s);
    NodeVec terms = {0};
    tree_each (node, counted->loop) {
        for (uint32_t i = 0; i < node->input_count && is_consumer(&s, node); i++) {
            Node *value = node->inputs[i];
            if (!s.is_ordered[value->id] && s.work[value->id] >= least_work && producer_of(value)->op != OP_LOOP &&
                enclosing_loop(producer_of(value)) == counted->loop && !nodes_include(&terms, value))
                vec_push(arena, &terms, value);
        }
    }
    return terms;
}

/* Where the first iteration differs from run to run, the counter itself has the tighter bounds. */
static Node *table_index(Builder *b, const CountedLoop *counted, bool starts_alike) {
    return starts_alike ? build_binary(b, OP_SUB, counted->counter, counted->first) : counted->counter;
}

static void pass_through_table(Graph *graph, const CountedLoop *counted, Node *value, bool starts_alike,
                               uint32_t length) {
    bool is_flag = value->type == TYPE_BOOL;
    uint32_t region = graph_region(graph, REGION_RUNTIME, type_cell(value->type));
    graph->regions.items[region].fixed = length;
    Node *next = producer_of(value)->next;
    Builder b = builder_before(graph, next);
    Node *base = build_region_base(&b, region), *index = table_index(&b, counted, starts_alike);
    /* The last reason is that of assumptions. */
    build_guard(&b, build_with_const(&b, OP_ULT, index, length), graph->reasons.count - 1);
    Node *stored = is_flag ? build_select(&b, value, build_int(&b, 1), build_int(&b, 0)) : value;
    build_store(&b, region, base, index, stored)->flags |= NODE_FRESH;
    Node *loaded = build_load(&b, region, base, index);
    replace_uses(counted->loop, next, value, is_flag ? build_with_const(&b, OP_EQ, loaded, 1) : loaded);
}

/* Memory that is never touched costs little, and a longer run of the loop would need another kernel. */
static void expand(Optimizer *o, Node *loop, bool starts_alike, int64_t trips) {
    Graph *graph = o->graph;
    CountedLoop counted;
    match_counted_loop(loop, &counted);
    uint32_t length = SHORTEST_TABLE, arg_count = graph->args.count;
    while (length < MIN(16 * trips, LONGEST_TABLE / 16) || length < trips)
        length *= 2;
    NodeVec terms = find_terms(graph, &counted);
    vec_each (term, &terms)
        pass_through_table(graph, &counted, *term, starts_alike, length);
    o->args = memcpy(arena_array(graph->arena, int64_t, graph->args.count), o->args, arg_count * sizeof *o->args);
    analyze_accesses(o);
    prove_guards(o);
}

static Cutter *cutter_for(const Optimizer *o, const PlanRequest *r) {
    Ranges *ranges = ranges_new(r->arena, o->graph);
    ranges_analyze(ranges, o->args, o->items);
    return cutter_new(r->arena, &(MethodPlan){o->graph, r->device, r->relaxed},
                      &(PlanCall){r->call.binding, o->args, ranges});
}

static bool is_in_parallel_piece(const Cut *cut, const Node *loop, const Node *value) {
    vec_each (piece, &cut->pieces)
        if (piece->dimension_count && piece->kept[value->id] &&
            (piece_dimension(piece, loop) || node_within(loop, piece->first)))
            return true;
    return false;
}

static bool pays(const Optimizer *o, const PlanRequest *r, const Node *loop, bool starts_alike, int64_t trips,
                 const Cut *before) {
    Optimizer trial = *o;
    Node **copies = arena_array(r->arena, Node *, o->graph->node_count);
    trial.graph = graph_copy_noting(r->arena, o->graph, copies);
    trial.claims.capacity = trial.claims.count;
    expand(&trial, copies[loop->id], starts_alike, trips);
    Cut cut = cut_method(cutter_for(&trial, r));
    return (least_gain * cut.cost < before->cost || least_gain * cut.real_cost < before->real_cost) &&
           !pieces_share_scratch(trial.graph, &cut.pieces);
}

/* Outer loops come first, since they give the most. */
void expand_scalars(Optimizer *o, const PlanRequest *r) {
    Cutter *cutter = NULL;
    Cut cut = {0};
    uint32_t tries = 0;
    tree_each (loop, o->graph->functions.items[0]) {
        CountedLoop counted;
        if (loop->op != OP_LOOP || !match_counted_loop(loop, &counted) || counted.inclusive ||
            counted.counter->type != TYPE_I32)
            continue;
        NodeVec terms = find_terms(o->graph, &counted);
        if (!terms.count || terms.count > MOST_TABLES)
            continue;
        if (!cutter)
            cut = cut_method(cutter = cutter_for(o, r));
        Range first = value_bounds(cutter->dependences, counted.first);
        bool starts_alike = range_size(first) == 1;
        int64_t trips = value_bounds(cutter->dependences, counted.limit).high - (starts_alike ? first.low : 0);
        if (is_in_parallel_piece(&cut, loop, terms.items[0]) || (!starts_alike && first.low < 0) ||
            trips > LONGEST_TABLE)
            continue;
        if (pays(o, r, loop, starts_alike, trips, &cut)) {
            expand(o, loop, starts_alike, trips);
            cutter = NULL;
        }
        if (++tries == MOST_TRIES)
            return;
    }
}
