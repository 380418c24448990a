/* Loop distribution. A statement is a write, a check or a result of the loop, with all in the loop that it needs.
 * Statements that depend on each other both ways stay together. The groups run in an order that keeps every
 * dependence, and neighbours with the same dimensions are joined again. */
#include "method/pieces.h"

enum { MAX_STATEMENTS = 64, MAX_ACCESSES = 600 };

typedef struct {
    Piece part;
    NodeVec places; /* what must happen exactly once */
    bool *carried;  /* by node id: its reductions flow through it */
    bool in_order;  /* it has a result that is no reduction */
} StatementGroup;

typedef struct {
    Cutter *cutter;
    const CountedLoop *counted;
    Vec(StatementGroup) groups;
} Distributor;

static void keep(const Node *root, bool *kept, const Node *node);

static void keep_sources(const Node *root, bool *kept, const Node *out) {
    const Node *owner = out->parent;
    if (owner->op == OP_LOOP)
        keep(root, kept, owner->inputs[out->value]);
    tree_each (jump, owner)
        if (jump->target == owner)
            keep(root, kept, jump->inputs[out->value]);
}

/* The ways out of a construct and round it, and the checks that its other nodes may rely on. */
static void keep_skeleton(const Node *root, bool *kept, const Node *construct) {
    tree_each (node, construct)
        if (node->op == OP_JUMP ? !node_within(node->target, construct) : node->parent == construct && is_check(node))
            keep(root, kept, node);
}

static void keep(const Node *root, bool *kept, const Node *node) {
    if (kept[node->id] || (node != root && !node_within(node, root)))
        return;
    kept[node->id] = true;
    if (node != root)
        keep(root, kept, node->parent);
    if (node->op == OP_OUT)
        keep_sources(root, kept, node);
    for (uint32_t i = 0; node->op == OP_CALL && i < node->outs.count; i++)
        kept[node->outs.items[i]->id] = true;
    if (node_has(node, HAS_BODY))
        keep_skeleton(root, kept, node);
    for (uint32_t i = 0; i < node->input_count && node->op != OP_JUMP && node->op != OP_LOOP; i++)
        keep(root, kept, node->inputs[i]);
}

static StatementGroup new_group(const Distributor *d) {
    Arena *arena = d->cutter->arena;
    Node *loop = d->counted->loop;
    uint32_t count = d->cutter->graph->node_count;
    StatementGroup group = {{loop, loop, arena_array(arena, bool, count)}, .carried = arena_array(arena, bool, count)};
    /* Nothing is proven of the code after one that never ends. */
    tree_each (node, loop)
        if (node->op == OP_FAULT || (node->op == OP_LOOP && !only_exit_test(node)))
            keep(loop, group.part.kept, node);
    return group;
}

static void add_statement(const Distributor *d, StatementGroup *group, Node *node) {
    vec_push(d->cutter->arena, &group->part.statements, node);
    vec_push(d->cutter->arena, node->op == OP_OUT ? &group->part.results : &group->places, node);
    keep(d->counted->loop, group->part.kept, node);
}

static bool is_used_after(const CountedLoop *counted, const Node *out, const Node *value) {
    bool used = value == out;
    for (uint32_t i = 0; !used && i < value->input_count; i++)
        used = (value == counted->exit || node_within(value, counted->loop)) &&
               is_used_after(counted, out, value->inputs[i]);
    return used;
}

static bool has_result(const Distributor *d, const Node *out) {
    vec_each (group, &d->groups)
        if (nodes_include(&group->part.results, out))
            return true;
    return false;
}

/* Reductions come first, since they bring the outs that follow them. */
static void find_results(Distributor *d, bool reductions) {
    const CountedLoop *counted = d->counted;
    vec_each (out, &counted->loop->outs) {
        if (*out == counted->counter || has_result(d, *out) ||
            (!reductions && !is_used_after(counted, *out, counted->exit)))
            continue;
        StatementGroup group = new_group(d);
        group.in_order = !reductions;
        if (reductions &&
            !match_reduction(d->cutter, counted, *out, &group.part.reductions, &group.places, group.carried))
            continue;
        vec_each (reduction, &group.part.reductions)
            add_statement(d, &group, reduction->out);
        if (!reductions)
            add_statement(d, &group, *out);
        vec_push(d->cutter->arena, &d->groups, group);
    }
}

/* Whether some statement runs the check in every iteration that reaches it, whatever its dimensions are. */
static bool is_checked(const Distributor *d, const Node *check) {
    vec_each (group, &d->groups)
        if (group->part.kept[check->id] &&
            (group->in_order || node_within(check, enclosing_loop(group->places.items[0]))))
            return true;
    return false;
}

static void find_statements(Distributor *d, bool checks) {
    tree_each (node, d->counted->loop) {
        if (checks ? !is_check(node) || is_checked(d, node) : !node_has(node, WRITES))
            continue;
        StatementGroup group = new_group(d);
        add_statement(d, &group, node);
        vec_push(d->cutter->arena, &d->groups, group);
    }
}

static bool uses_scratch_memory(const Distributor *d, const StatementGroup *group) {
    tree_each (node, d->counted->loop)
        if (group->part.kept[node->id] && is_own_access(d->cutter, node))
            return true;
    return false;
}

static bool must_precede(const Distributor *d, const NodeVec *earlier, const NodeVec *later) {
    vec_each (first, earlier)
        vec_each (second, later)
            if ((*first == *second && node_has(*first, WRITES)) ||
                may_precede(d->cutter, d->counted->loop, *first, *second))
                return true;
    return false;
}

/* For each statement, those that must come before it, directly or not, and itself. */
static uint64_t *find_ancestors(const Distributor *d) {
    uint32_t count = d->groups.count;
    Arena *arena = d->cutter->arena;
    uint64_t *ancestors = arena_array(arena, uint64_t, count), with_scratch = 0;
    NodeVec *accesses = arena_array(arena, NodeVec, count);
    for (uint32_t i = 0; i < count; i++) {
        accesses[i] = kept_accesses(d->cutter, d->counted->loop, d->groups.items[i].part.kept);
        with_scratch |= (uint64_t)uses_scratch_memory(d, &d->groups.items[i]) << i;
    }
    for (uint32_t i = 0; i < count; i++) {
        ancestors[i] = with_scratch >> i & 1 ? with_scratch : 0;
        for (uint32_t k = 0; k < count; k++)
            ancestors[i] |= (uint64_t)(k == i || must_precede(d, &accesses[k], &accesses[i])) << k;
    }
    for (uint32_t k = 0; k < count; k++)
        for (uint32_t i = 0; i < count; i++)
            ancestors[i] |= ancestors[i] >> k & 1 ? ancestors[k] : 0;
    return ancestors;
}

static StatementGroup join(const Distributor *d, uint64_t members) {
    Arena *arena = d->cutter->arena;
    StatementGroup joined = new_group(d);
    for (uint32_t i = 0; i < d->groups.count; i++) {
        const StatementGroup *group = &d->groups.items[i];
        if (d->groups.count <= MAX_STATEMENTS && !(members >> i & 1))
            continue;
        vec_each (statement, &group->part.statements)
            add_statement(d, &joined, *statement);
        vec_each (reduction, &group->part.reductions)
            vec_push(arena, &joined.part.reductions, *reduction);
        vec_each (place, &group->places)
            vec_push(arena, &joined.places, *place);
        for (uint32_t id = 0; id < d->cutter->graph->node_count; id++)
            joined.carried[id] |= group->carried[id];
        joined.in_order |= group->in_order;
    }
    if (!joined.in_order)
        choose_dimensions(d->cutter, &joined.part, &joined.places, joined.carried);
    if (!joined.part.dimension_count)
        joined.part.reductions.count = 0;
    return joined;
}

static bool have_same_dimensions(const Piece *x, const Piece *y) {
    for (uint32_t i = 0; i < x->dimension_count; i++)
        if (!piece_dimension(y, x->dimensions[i].counted->loop))
            return false;
    return x->dimension_count == y->dimension_count;
}

/* The first statement that waits only for those that are done, and those of its own cycle. */
static uint64_t next_cycle(const uint64_t *ancestors, uint32_t count, uint64_t done) {
    for (uint32_t i = 0; i < count; i++) {
        bool ready = !(done >> i & 1);
        for (uint32_t k = 0; ready && k < count; k++)
            ready = !((ancestors[i] & ~done) >> k & 1) || ancestors[k] >> i & 1;
        if (ready)
            return ancestors[i] & ~done;
    }
    return 0;
}

static PieceList order_parts(const Distributor *d) {
    PieceList parts = {0};
    const uint64_t *ancestors = find_ancestors(d);
    uint64_t done = 0, previous = 0;
    for (uint64_t cycle; (cycle = next_cycle(ancestors, d->groups.count, done)); done |= cycle) {
        Piece part = join(d, cycle).part, *last = parts.count ? &parts.items[parts.count - 1] : NULL;
        Piece both = last && have_same_dimensions(last, &part) ? join(d, previous | cycle).part : (Piece){0};
        bool joins = both.first && have_same_dimensions(&both, &part) &&
                     both.additions.count == last->additions.count + part.additions.count;
        if (joins)
            *last = both;
        else
            vec_push(d->cutter->arena, &parts, part);
        previous = joins ? previous | cycle : cycle;
    }
    return parts;
}

PieceList distribute_loop(Cutter *cutter, const CountedLoop *counted) {
    Distributor d = {cutter, counted};
    PieceList parts = {0};
    uint32_t accesses = 0;
    bool has_calls = false;
    tree_each (node, counted->loop) {
        accesses += node_has(node, READS | WRITES) && node_region(cutter->graph, node)->written;
        has_calls |= node->op == OP_CALL;
    }
    CallEffects effects = has_calls ? call_effects(cutter, counted->loop) : CALLS_ONLY_READ;
    if (accesses > MAX_ACCESSES || effects == CALLS_MAY_CONFLICT)
        return parts;
    find_statements(&d, false);
    find_results(&d, true);
    find_results(&d, false);
    find_statements(&d, true);
    /* Two parts might each make the same call, and so its objects twice. */
    if (d.groups.count <= MAX_STATEMENTS && effects != CALLS_ALLOCATE)
        parts = order_parts(&d);
    else
        vec_push(cutter->arena, &parts, join(&d, UINT64_MAX).part);
    vec_each (part, &parts)
        find_exclusive_stores(cutter, part);
    return parts;
}
