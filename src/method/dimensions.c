/* Chooses the loops of a part that become its items. Any loop around all of the part's effects will do, however deep,
 * if no two of its iterations meet in memory during the whole nest. An item then runs the nest with each such loop cut
 * down to one iteration, which interchanges and collapses them at once. */
#include "method/pieces.h"

enum { SHORTEST_VECTOR_ROW = 32, MOST_ITEMS = 1 << 30, MOST_WASTE = 4, SHORT_ARRAY = 1024 };

typedef struct {
    Cutter *cutter;
    Piece *part;
    NodeVec accesses;
    NodeVec additions; /* the loads and stores of updates that commute */
    Node *chosen[MAX_DIMENSIONS];
} Chooser;

NodeVec kept_accesses(const Cutter *cutter, const Node *loop, const bool *kept) {
    NodeVec accesses = {0};
    tree_each (node, loop)
        if (kept[node->id] && node_has(node, READS | WRITES) && node_region(cutter->graph, node)->written &&
            !is_own_access(cutter, node))
            vec_push(cutter->arena, &accesses, node);
    return accesses;
}

/* The load in `a[i] += x` on integers, if the sum is all that it is for. */
static Node *added_to(const Cutter *cutter, const Node *store) {
    Cell cell = node_region(cutter->graph, store)->cell;
    const Node *sum = store->op == OP_STORE ? store->inputs[2] : NULL;
    if (!sum || (cell != CELL_I32 && cell != CELL_I64) || (sum->op != OP_ADD && sum->op != OP_SUB) ||
        cutter->uses[sum->id] != 1)
        return NULL;
    for (Node *node = store->previous; node && !node_has(node, WRITES | HAS_BODY); node = node->previous)
        if (node->op == OP_LOAD && node->value == store->value && node->inputs[0] == store->inputs[0] &&
            node->inputs[1] == store->inputs[1] && cutter->uses[node->id] == 1 &&
            (sum->inputs[0] == node || (sum->op == OP_ADD && sum->inputs[1] == node)))
            return node;
    return NULL;
}

/* An access outside the loop is made by every item, so it must meet no iteration at all. */
static bool iterations_meet(const Chooser *c, Node *loop) {
    Question q = {.root = c->part->first, .equal = c->chosen, .equal_count = c->part->dimension_count};
    vec_each (first, &c->accesses) {
        vec_each (second, &c->accesses) {
            q.first = *first;
            q.second = *second;
            q.carrier = node_within(*first, loop) && node_within(*second, loop) ? loop : NULL;
            if (!(nodes_include(&c->additions, *first) && nodes_include(&c->additions, *second)) &&
                accesses_meet(c->cutter, &q))
                return true;
        }
    }
    return false;
}

static bool carries_only_reductions(const Piece *part, const CountedLoop *counted, const bool *carried) {
    const Node *loop = counted->loop, *exit = counted->exit;
    vec_each (out, &loop->outs)
        if (part->kept[(*out)->id] && *out != counted->counter && !carried[(*out)->id])
            return false;
    for (uint32_t i = 0; i < exit->input_count && loop != part->first; i++) {
        const Node *value = exit->inputs[i];
        if (part->kept[exit->target->outs.items[i]->id] && node_within(value, loop) &&
            (value->op != OP_OUT || value == counted->counter))
            return false;
    }
    return true;
}

/* Every item would run such a loop again. */
static bool has_loop_beside(const Piece *part, const Node *loop) {
    tree_each (other, part->first)
        if (part->kept[other->id] && other->op == OP_LOOP && other != loop && !node_within(other, loop) &&
            !node_within(loop, other))
            return true;
    return false;
}

static bool is_fixed(Dependences *d, Node *value) {
    return range_size(value_bounds(d, value)) == 1;
}

static bool measure(const Chooser *c, Dimension *dimension) {
    Dependences *d = c->cutter->dependences;
    const CountedLoop *counted = dimension->counted;
    Range box = {value_bounds(d, counted->first).low, value_bounds(d, counted->limit).high - 1};
    dimension->masked = range_is_empty(box) || !is_fixed(d, counted->first) || !is_fixed(d, counted->limit);
    dimension->box = (Range){box.low, MAX(box.low, box.high)};
    /* Where a guard stops the loop early, nothing was proven of the later iterations. */
    if (d->ranges->values[counted->counter->id].high < box.high)
        return false;
    if (counted->loop == c->part->first && !c->part->reductions.count)
        return true;
    return box.low > -MOST_ITEMS && box.high < MOST_ITEMS &&
           (!dimension->masked || may_iterate(d, counted, range_size(box) / MOST_WASTE));
}

static bool picks(const Piece *part) {
    vec_each (reduction, &part->reductions)
        if (reduction->picks)
            return true;
    return false;
}

/* The iterations of a loop further in hand each other elements of the array. */
static bool splits_private_array(const Piece *part, const Node *loop) {
    vec_each (array, &part->privates)
        if (loop != array->loop && !node_within(array->loop, loop))
            return true;
    return false;
}

static bool has_unknown_stride(Dependences *d, const Dimension *dimension) {
    Node *limit = dimension->counted->limit;
    limit = limit->op == OP_CONVERT ? limit->inputs[0] : limit;
    return limit->op == OP_DIV && !is_fixed(d, limit->inputs[1]);
}

/* In the stages of a transform, one loop shortens as the other lengthens. A box for both would be nearly empty. */
static bool leaves_box_empty(const Chooser *c, const Dimension *dimension) {
    Dependences *d = c->cutter->dependences;
    for (const Dimension *it = c->part->dimensions; it < c->part->dimensions + c->part->dimension_count; it++)
        if (it->masked && dimension->masked && (has_unknown_stride(d, it) || has_unknown_stride(d, dimension)))
            return true;
    return false;
}

static void consider(Chooser *c, Node *loop, const NodeVec *places, const bool *carried) {
    Piece *part = c->part;
    if (loop != part->first)
        consider(c, enclosing_loop(loop), places, carried);
    vec_each (place, places)
        if (!node_within(*place, loop))
            return;
    Dimension dimension = {counted_loop(c->cutter->dependences, loop)};
    if (!dimension.counted || part->dimension_count == MAX_DIMENSIONS || (picks(part) && loop != part->first) ||
        !carries_only_reductions(part, dimension.counted, carried) || has_loop_beside(part, loop) ||
        splits_private_array(part, loop) || !measure(c, &dimension) || leaves_box_empty(c, &dimension) ||
        iterations_meet(c, loop))
        return;
    c->chosen[part->dimension_count] = loop;
    part->dimensions[part->dimension_count++] = dimension;
}

static Dimension take_dimension(Piece *part, uint32_t index) {
    Dimension taken = part->dimensions[index];
    memmove(&part->dimensions[index], &part->dimensions[index + 1], (--part->dimension_count - index) * sizeof taken);
    return taken;
}

static double item_count(const Piece *part) {
    double count = 1;
    for (uint32_t i = 0; i < part->dimension_count; i++)
        count *= (double)range_size(part->dimensions[i].box);
    return count;
}

/* What it costs for adjacent items to differ in this dimension. Deeper accesses count for much more. */
static double scatter_of(const Chooser *c, const Dimension *dimension) {
    double scatter = 0;
    tree_each (node, dimension->counted->loop) {
        if (!c->part->kept[node->id] || !node_has(node, READS | WRITES) || is_own_access(c->cutter, node) ||
            access_stride(c->cutter->dependences, node, dimension->counted) != STRIDE_OTHER)
            continue;
        double weight = node_has(node, WRITES) ? 2 : 1;
        for (const Node *loop = enclosing_loop(node); loop != c->part->first; loop = enclosing_loop(loop))
            weight *= 100;
        scatter += weight;
    }
    return scatter;
}

/* An innermost loop along a row, whose ends vary. As items, every vector of it would find its row again and test its
 * ends, and many would be idle. Left in the item, it is spread over the lanes just as far as it goes. */
static bool is_better_spread(const Chooser *c, const Dimension *column) {
    const Piece *part = c->part;
    if (!c->cutter->machine.is_vector || !column->masked || !part->dimension_count || part->reductions.count ||
        part->privates.count || part->additions.count || scatter_of(c, column) > 0)
        return false;
    const Node *index = NULL;
    tree_each (node, part->first) {
        if (!part->kept[node->id])
            continue;
        if (is_own_access(c->cutter, node) || is_allocation(c->cutter->graph, node) ||
            (node->op == OP_LOOP && node_within(node, column->counted->loop)))
            return false;
        if (!nodes_include(&c->accesses, node) || !node_within(node, column->counted->loop))
            continue;
        if (index && index != node->inputs[1])
            return false;
        index = node->inputs[1];
    }
    return true;
}

static void arrange(const Chooser *c) {
    Piece *part = c->part;
    for (uint32_t i = part->dimension_count; i-- > 0 && part->dimension_count > 1;)
        if (item_count(part) > (double)MOST_ITEMS ||
            (c->cutter->machine.is_vector && range_size(part->dimensions[i].box) < SHORTEST_VECTOR_ROW))
            take_dimension(part, i);
    uint32_t column = 0;
    for (uint32_t i = 1; i < part->dimension_count; i++)
        column = scatter_of(c, &part->dimensions[i]) <= scatter_of(c, &part->dimensions[column]) ? i : column;
    Dimension last = take_dimension(part, column);
    if (!is_better_spread(c, &last))
        part->dimensions[part->dimension_count++] = last;
}

static PrivateVec kept_private_arrays(const Cutter *cutter, const Piece *part) {
    PrivateVec kept = {0};
    tree_each (node, part->first) {
        const PrivateArray *array = part->kept[node->id] ? private_array(&cutter->privates, node) : NULL;
        if (array && !private_array(&kept, node))
            vec_push(cutter->arena, &kept, *array);
    }
    return kept;
}

/* With few items and long arrays, the loops over those arrays have more to share out. */
static bool private_arrays_pay(const Cutter *cutter, const Piece *part) {
    int64_t items = (int64_t)item_count(part);
    vec_each (array, &part->privates)
        if (array->length > MAX(items, SHORT_ARRAY) && !(cutter->machine.is_vector && items >= SHORTEST_VECTOR_ROW))
            return false;
    return true;
}

void choose_dimensions(Cutter *cutter, Piece *part, const NodeVec *places, const bool *carried) {
    Chooser c = {cutter, part, kept_accesses(cutter, part->first, part->kept)};
    part->dimension_count = part->additions.count = 0;
    vec_each (access, &c.accesses)
        if (node_has(*access, ATOMIC) && !is_allocation(cutter->graph, *access))
            return;
    part->privates = kept_private_arrays(cutter, part);
    Node *innermost = enclosing_loop(places->items[0]);
    consider(&c, innermost, places, carried);
    if (!part->dimension_count) {
        vec_each (access, &c.accesses) {
            Node *load = added_to(cutter, *access);
            if (load) {
                vec_push(cutter->arena, &c.additions, load);
                vec_push(cutter->arena, &c.additions, *access);
                vec_push(cutter->arena, &part->additions, *access);
            }
        }
        if (c.additions.count)
            consider(&c, innermost, places, carried);
        part->additions.count = part->dimension_count ? part->additions.count : 0;
    }
    if (part->dimension_count)
        arrange(&c);
    /* One item that runs the whole nest uses the arrays themselves. */
    if (!part->dimension_count || !private_arrays_pay(cutter, part))
        part->dimension_count = part->additions.count = part->privates.count = 0;
}

static bool is_exclusive(Cutter *cutter, const Piece *part, const NodeVec *accesses, Node *store) {
    Node *inner[MAX_DIMENSIONS];
    Question q = {.first = store, .root = enclosing_loop(store), .equal = inner};
    for (; piece_dimension(part, q.root); q.root = enclosing_loop(q.root)) {
        if (q.root == part->first)
            return false;
        inner[q.equal_count++] = q.root;
    }
    vec_each (other, accesses) {
        q.second = *other;
        bool same = (*other)->inputs[0] == store->inputs[0] && (*other)->inputs[1] == store->inputs[1];
        if (!same && node_within(*other, q.root) && accesses_meet(cutter, &q))
            return false;
    }
    return true;
}

void find_exclusive_stores(Cutter *cutter, Piece *part) {
    NodeVec accesses = kept_accesses(cutter, part->first, part->kept);
    vec_each (access, &accesses)
        if ((*access)->op == OP_STORE && is_exclusive(cutter, part, &accesses, *access))
            vec_push(cutter->arena, &part->exclusive, *access);
}
