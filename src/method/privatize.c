/* Finds the arrays that a nest uses as work space: each iteration of some loop writes every element before it reads it.
 *
 *     for x { for k { tally[k] = 0; }  ...  tally[bin]++;  ...  out[x] = tally[best]; }
 *
 * Iterations pass nothing to each other through such an array, so each item may have its own in scratch memory. If
 * anyone can see the array afterwards, the item with the last iteration copies its own out. For that, every iteration
 * must run, and write the same elements.
 *
 * What an iteration has surely written is tracked as one interval, with the call's sizes as plain numbers. */
#include <stdlib.h>

#include "method/pieces.h"

enum { MAX_DEPTH = 10, MAX_FILL_LOOPS = 3, SHORTEST = 16, LONGEST = 1 << 16 };

/* An index, as an offset and a multiple of each loop's counter. */
typedef struct {
    const CountedLoop *loops[MAX_FILL_LOOPS];
    uint32_t count;
    int64_t factors[MAX_FILL_LOOPS], offset;
} Line;

typedef struct {
    Dependences *d;
    const Node *loop, *access; /* any one of the array's */
    Range all;                 /* of its indices */
    Range written;             /* what an iteration may write */
    Range at_end;              /* what it surely has */
    Map at_exits;              /* likewise, by the id of a scope */
    bool reads_older;          /* than the iteration */
} Cover;

static bool is_access_like(const Node *node, const Node *access) {
    return node_has(node, READS | WRITES) && node->value == access->value;
}

static bool is_never_taken(const Dependences *d, const Node *node) {
    return node->op == OP_WHEN && node->inputs[0]->op != OP_CONST && d->ranges->values[node->inputs[0]->id].high == 0;
}

static bool includes(Range outer, Range inner) {
    return range_is_empty(inner) || (outer.low <= inner.low && inner.high <= outer.high);
}

/* Both, or the longer if there is a gap between them. */
static Range join(Range x, Range y) {
    if (range_is_empty(x) || range_is_empty(y))
        return range_is_empty(x) ? y : x;
    return x.low <= y.high + 1 && y.low <= x.high + 1 ? range_union(x, y) : range_size(x) < range_size(y) ? y : x;
}

/* Of the counter, if every run of the loop has the same; otherwise empty. */
static Range fixed_values(Dependences *d, const CountedLoop *counted) {
    if (!counted)
        return EMPTY_RANGE;
    Range first = value_bounds(d, counted->first), limit = value_bounds(d, counted->limit);
    return first.low == first.high && limit.low == limit.high ? (Range){first.low, limit.low - 1} : EMPTY_RANGE;
}

static bool may_leave(const Dependences *d, const Node *node, const Node *construct) {
    bool leaves = node->op == OP_JUMP && node->target != construct && !node_within(node->target, construct);
    body_each (inner, node)
        leaves = leaves || may_leave(d, inner, construct);
    return leaves && !is_never_taken(d, node);
}

/* Whether each iteration of the counted loop `root` reaches the node, in the same iterations of the loops between. */
static bool always_runs(Dependences *d, const Node *root, Node *node) {
    for (; node != root; node = node->parent) {
        if (node->op == OP_WHEN || (node->op == OP_LOOP && range_is_empty(fixed_values(d, counted_loop(d, node)))))
            return false;
        for (const Node *earlier = node->previous; earlier && node->parent->op != OP_LOOP; earlier = earlier->previous)
            if (may_leave(d, earlier, earlier))
                return false;
    }
    return true;
}

/* Adds factor * value to the line. Ints wrap, so that holds modulo 2^32. */
static bool add_term(Dependences *d, Line *line, int64_t factor, Node *value, int depth) {
    Range bounds = value_bounds(d, value);
    for (uint32_t i = 0; i < line->count; i++) {
        if (line->loops[i]->counter == value) {
            line->factors[i] += factor;
            return true;
        }
    }
    if (bounds.low == bounds.high) {
        line->offset += factor * bounds.low;
        return true;
    }
    if (depth == 0 || value->input_count < 2)
        return false;
    Node *x = value->inputs[0], *y = value->inputs[1];
    if (value->op == OP_BOUNDED)
        return add_term(d, line, factor, x, depth - 1);
    if (value->op == OP_ADD || value->op == OP_SUB)
        return add_term(d, line, factor, x, depth - 1) &&
               add_term(d, line, value->op == OP_ADD ? factor : -factor, y, depth - 1);
    if (value->op != OP_MUL && value->op != OP_SHL)
        return false;
    bool scale_first = value->op == OP_MUL && range_size(value_bounds(d, x)) == 1;
    Range scale = value_bounds(d, scale_first ? x : y);
    factor *= value->op == OP_MUL ? scale.low : INT64_C(1) << (scale.low & 31);
    return scale.low == scale.high && llabs(factor) <= LONGEST &&
           add_term(d, line, factor, scale_first ? y : x, depth - 1);
}

/* Whether the line takes every value between its ends, as the digits of a number do. */
static bool is_dense(Dependences *d, const Line *line) {
    bool taken[MAX_FILL_LOOPS] = {0};
    int64_t size = 1;
    for (uint32_t round = 0; round < line->count; round++) {
        for (uint32_t i = 0; i < line->count; i++) {
            int64_t step = llabs(line->factors[i]), steps = range_size(fixed_values(d, line->loops[i])) - 1;
            if (!taken[i] && (step <= size || steps == 0)) {
                taken[i] = true;
                size += step * steps;
            }
        }
    }
    for (uint32_t i = 0; i < line->count; i++)
        if (!taken[i])
            return false;
    return true;
}

/* The elements that a node stores to in each run of a loop around it, if they are the same ones and have no gaps. */
static Range filled_by(const Cover *c, Node *store, Node *loop, Line *line) {
    *line = (Line){0};
    if (store->op != OP_STORE || !is_access_like(store, c->access) ||
        range_is_empty(fixed_values(c->d, counted_loop(c->d, loop))) || !always_runs(c->d, loop, store))
        return EMPTY_RANGE;
    for (Node *inner = store; inner != loop && line->count < MAX_FILL_LOOPS;)
        line->loops[line->count++] = counted_loop(c->d, inner = enclosing_loop(inner));
    if (!add_term(c->d, line, 1, store->inputs[1], MAX_DEPTH) || !is_dense(c->d, line))
        return EMPTY_RANGE;
    Range filled = {line->offset, line->offset};
    for (uint32_t i = 0; i < line->count; i++) {
        Range values = fixed_values(c->d, line->loops[i]);
        filled.low += line->factors[i] * (line->factors[i] > 0 ? values.low : values.high);
        filled.high += line->factors[i] * (line->factors[i] > 0 ? values.high : values.low);
    }
    return includes(c->all, filled) ? filled : EMPTY_RANGE;
}

/* An index outside the array fails its check. */
static Range reach_of(const Cover *c, const Node *access) {
    return range_intersection(c->all, value_bounds(c->d, access->inputs[1]));
}

/* Whether a loop around the load fills the array, and has got as far as the element. */
static bool trails_a_fill(const Cover *c, Node *load, Range covered) {
    for (Node *loop = enclosing_loop(load); loop != c->loop; loop = enclosing_loop(loop)) {
        bool is_before_load = true;
        body_each (store, loop) {
            is_before_load &= store != load && !node_within(load, store);
            Line fill;
            Range filled = filled_by(c, store, loop, &fill);
            Line read = {{fill.loops[0]}, 1};
            if (range_is_empty(filled) || llabs(fill.factors[0]) != 1 ||
                !add_term(c->d, &read, 1, load->inputs[1], MAX_DEPTH))
                continue;
            int64_t lag = (fill.offset - read.offset) * fill.factors[0];
            if (read.factors[0] == fill.factors[0] && lag >= !is_before_load && lag <= c->all.high &&
                includes(join(covered, filled), reach_of(c, load)))
                return true;
        }
    }
    return false;
}

static void note_jump(Cover *c, const Node *jump, Range covered) {
    Node *loop = enclosing_loop(jump);
    const CountedLoop *counted = counted_loop(c->d, loop);
    if (jump->target == c->loop)
        c->at_end = covered;
    for (Node *node = loop->first; node && counted && jump == counted->exit; node = node_following(loop, node))
        covered = join(covered, filled_by(c, node, loop, &(Line){0}));
    Range *known = map_get(&c->at_exits, jump->target->id, 0);
    if (known)
        *known = range_intersection(*known, covered);
    else
        map_put(c->d->arena, &c->at_exits, jump->target->id, 0, arena_copy(c->d->arena, &covered, sizeof covered));
}

static void walk(Cover *c, const Node *owner, Range covered) {
    body_each (node, owner) {
        if (is_never_taken(c->d, node))
            continue;
        walk(c, node, covered);
        const Range *after = node->op == OP_SCOPE ? map_get(&c->at_exits, node->id, 0) : NULL;
        if (after) {
            covered = *after;
        } else if (node->op == OP_JUMP) {
            note_jump(c, node, covered);
        } else if (is_access_like(node, c->access) && node->op == OP_STORE) {
            c->written = range_union(c->written, reach_of(c, node));
            Range index = value_bounds(c->d, node->inputs[1]);
            covered = index.low == index.high ? join(covered, index) : covered;
        } else if (is_access_like(node, c->access)) {
            c->reads_older |= !includes(covered, reach_of(c, node)) && !trails_a_fill(c, node, covered);
        }
    }
}

/* Unless the method made the array, keeps it to itself, and reads it only in this nest. */
static bool may_be_seen(const Cutter *cutter, const Node *root, const Node *access, uint32_t group) {
    const Shape *shape = cutter->binding->shape;
    bool is_made = false;
    vec_each (edge, &shape->edges)
        is_made |= edge->kind == EDGE_NEW && edge->place == shape->groups.items[group].place;
    vec_each (arg, &cutter->graph->args)
        if (arg->kind == ARG_REFERENCE && arg->subject == group && cutter->uses[arg->node->id])
            return true;
    graph_each (node, cutter->graph)
        if (is_access_like(node, access) && node_has(node, READS) && !node_within(node, root))
            return true;
    return !is_made;
}

/* The innermost loop around all of the nest's accesses to the region; null unless they are plain, and to one array. */
static Node *loop_around_accesses(Node *root, const Node *access) {
    Node *loop = enclosing_loop(access);
    bool is_written = false;
    tree_each (node, root) {
        if (!is_access_like(node, access))
            continue;
        if (node->inputs[0] != access->inputs[0] || node_has(node, ATOMIC))
            return NULL;
        while (!node_within(node, loop))
            loop = enclosing_loop(loop);
        is_written |= node->op == OP_STORE;
    }
    return is_written ? loop : NULL;
}

static bool match_private_array(const Cutter *cutter, Node *root, const Node *load, PrivateArray *array) {
    Dependences *d = cutter->dependences;
    uint32_t group = cutter->graph->args.items[load->inputs[0]->value].subject;
    Range all = {0, binding_argument(cutter->binding, &(Arg){ARG_MIN_LENGTH, group}) - 1};
    for (Node *loop = loop_around_accesses(root, load); loop; loop = loop == root ? NULL : enclosing_loop(loop)) {
        Cover c = {d, loop, load, all, EMPTY_RANGE, EMPTY_RANGE};
        walk(&c, loop, EMPTY_RANGE);
        if (c.reads_older || !counted_loop(d, loop) || range_is_empty(c.written) || c.written.high >= LONGEST)
            continue;
        *array = (PrivateArray){
            (uint32_t)load->value, load->inputs[0], loop, c.written, SHORTEST, may_be_seen(cutter, root, load, group)};
        while (array->length <= c.written.high)
            array->length *= 2;
        if (!array->is_seen || (includes(c.at_end, c.written) && always_runs(d, root, loop)))
            return true;
    }
    return false;
}

PrivateVec find_private_arrays(const Cutter *cutter, Node *root) {
    PrivateVec arrays = {0};
    bool *is_tried = arena_array(cutter->arena, bool, cutter->graph->regions.count);
    tree_each (load, root) {
        if (load->op != OP_LOAD || is_tried[load->value] || arrays.count == MAX_PRIVATE_ARRAYS)
            continue;
        is_tried[load->value] = true;
        const Region *region = node_region(cutter->graph, load);
        PrivateArray array;
        if (region->kind == REGION_ARRAYS && region->cell != CELL_REF && load->inputs[0]->op == OP_ARG &&
            cutter->graph->args.items[load->inputs[0]->value].kind == ARG_DATA &&
            match_private_array(cutter, root, load, &array))
            vec_push(cutter->arena, &arrays, array);
    }
    return arrays;
}
