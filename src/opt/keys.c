/* A search that keeps only the index of the best element reads that element again in every iteration:
 *
 *     for i { if (abs(a[i]) > abs(a[best])) best = i; }
 *  -> key = abs(a[best]); for i { x = abs(a[i]); if (x > key) { best = i; key = x; } }
 *
 * This carries the key beside the index. The loop then waits for no load, and has the form of a reduction. The key must
 * be worked out from the index in the same way as from the candidate, out of memory that the loop does not write. A
 * check on the index moves in front of the loop, since each candidate passes the same one.
 *
 * The index that a search gives is also marked as lying among its candidates, so that later checks can be proven. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { MAX_DEPTH = 10 };

typedef struct {
    CountedLoop counted;
    Node *best, *candidate;
    Node *choice;  /* the select between those two */
    bool *is_made; /* by node id: it is made from `best` and what the loop does not change */
} Search;

static bool is_repeatable(const Search *s, const Node *node) {
    return node->parent == s->counted.loop &&
           (node_has(node, PURE) || (node->op == OP_LOAD && !may_touch(s->counted.loop, node, WRITES)));
}

/* False if a check that a load may rely on could not move with it. */
static bool mark_made(Graph *graph, Search *s) {
    bool *depends = arena_array(graph->arena, bool, graph->node_count);
    depends[s->best->id] = s->is_made[s->best->id] = true;
    body_each (node, s->counted.loop) {
        bool uses_others = false;
        for (uint32_t i = 0; i < node->input_count; i++) {
            depends[node->id] |= depends[node->inputs[i]->id];
            uses_others |= !s->is_made[node->inputs[i]->id] && node_within(node->inputs[i], s->counted.loop);
        }
        s->is_made[node->id] = depends[node->id] && !uses_others && (node->op == OP_GUARD || is_repeatable(s, node));
        if (node->op == OP_GUARD && depends[node->id] && uses_others)
            return false;
    }
    return true;
}

/* Whether `twin` is to the candidate what `node` is to the best. */
static bool mirrors(const Search *s, const Node *node, const Node *twin, int depth) {
    if (node == s->best || !s->is_made[node->id])
        return twin == (node == s->best ? s->candidate : node);
    bool same = depth > 0 && twin->op == node->op && twin->type == node->type && twin->parent == node->parent &&
                (node->op != OP_LOAD || twin->value == node->value) && !((node->flags | twin->flags) & NODE_RELAXED);
    for (uint32_t i = 0; same && i < node->input_count; i++)
        same = mirrors(s, node->inputs[i], twin->inputs[i], depth - 1);
    return same;
}

static bool checks_are_mirrored(const Search *s) {
    body_each (guard, s->counted.loop) {
        bool found = guard->op != OP_GUARD || !s->is_made[guard->id];
        body_each (twin, s->counted.loop)
            found = found || mirrors(s, guard, twin, MAX_DEPTH);
        if (!found)
            return false;
    }
    return true;
}

static bool loads_from_best(const Search *s) {
    body_each (node, s->counted.loop)
        if (node->op == OP_LOAD && s->is_made[node->id])
            return true;
    return false;
}

/* Builds the first key, after a copy of the loop's test. */
static Node *build_first_key(Graph *graph, const Search *s, Node *key) {
    Node *loop = s->counted.loop;
    Cloner cloner = {builder_before(graph, loop)};
    for (uint32_t i = 0; i < loop->outs.count; i++)
        clone_as(&cloner, loop->outs.items[i], loop->inputs[i]);
    bool is_past_test = false;
    body_each (node, loop) {
        if (!is_past_test || s->is_made[node->id] || (node->op == OP_GUARD && !node_within(node->inputs[0], loop)))
            clone_node(&cloner, node);
        is_past_test |= node == s->counted.exit->parent;
    }
    return clone_of(&cloner, key);
}

static void carry_key(Graph *graph, const Search *s, Node *key, Node *twin) {
    Node *loop = s->counted.loop, *first = build_first_key(graph, s, key);
    Node *carried = node_add_out(graph, loop, key->type);
    body_each (node, loop)
        if (node->op == OP_GUARD && s->is_made[node->id])
            node_remove(node);
    Builder end = builder_before(graph, loop->last);
    bool stays_if = s->choice->inputs[1] == s->best;
    node_add_input(graph, loop, first);
    node_add_input(graph, loop->last,
                   build_select(&end, s->choice->inputs[0], stays_if ? carried : twin, stays_if ? twin : carried));
    replace_uses(loop, loop->first, key, carried);
}

static bool rewrite_search(Graph *graph, const CountedLoop *counted, Node *best) {
    Node *choice = counted->loop->last->inputs[best->value];
    if (choice->op != OP_SELECT || (choice->inputs[1] != best && choice->inputs[2] != best))
        return false;
    Node *test = choice->inputs[0];
    if (test->op != OP_LT && test->op != OP_LE)
        return false;
    Search s = {*counted, best, choice->inputs[choice->inputs[1] == best ? 2 : 1], choice,
                arena_array(graph->arena, bool, graph->node_count)};
    if (!mark_made(graph, &s))
        return false;
    Node *key = test->inputs[s.is_made[test->inputs[1]->id]], *twin = test->inputs[!s.is_made[test->inputs[1]->id]];
    if (key == best || !s.is_made[key->id] || s.is_made[twin->id] || !loads_from_best(&s) ||
        !mirrors(&s, key, twin, MAX_DEPTH) || !checks_are_mirrored(&s))
        return false;
    carry_key(graph, &s, key, twin);
    return true;
}

/* Range analysis would let such an index grow without limit. */
static bool bound_result(Graph *graph, const CountedLoop *counted, Node **result) {
    Node *loop = counted->loop, *best = *result;
    const Node *choice = best->op == OP_OUT && best->parent == loop ? loop->last->inputs[best->value] : NULL;
    if (!choice || choice->op != OP_SELECT || counted->inclusive)
        return false;
    bool stays_if = choice->inputs[1] == best;
    if (choice->inputs[stays_if ? 1 : 2] != best || choice->inputs[stays_if ? 2 : 1] != counted->counter)
        return false;
    Builder before = builder_before(graph, loop), start = builder_before(graph, loop->first);
    Node *first = loop->inputs[best->value];
    Node *inputs[] = {best, build_binary(&before, OP_MIN, first, counted->first),
                      build_binary(&before, OP_MAX, first, build_with_const(&before, OP_ADD, counted->limit, -1))};
    *result = build_pure(&start, OP_BOUNDED, TYPE_I32, 3, inputs);
    return true;
}

bool carry_best_keys(Optimizer *o) {
    bool changed = false;
    tree_each (loop, o->graph->functions.items[0]) {
        CountedLoop counted;
        if (!o->is_nest || loop->op != OP_LOOP || !match_counted_loop(loop, &counted))
            continue;
        bool rewritten = false;
        for (uint32_t i = 0; i < loop->outs.count && !rewritten; i++)
            rewritten = rewrite_search(o->graph, &counted, loop->outs.items[i]);
        for (uint32_t i = 0; i < counted.exit->input_count; i++)
            rewritten |= bound_result(o->graph, &counted, &counted.exit->inputs[i]);
        changed |= rewritten;
    }
    return changed;
}
