/* Walks the graph in order, narrowing values by the conditions that hold at each point. A loop's outs start at their
 * initial range; a bound that a back edge passes moves to the end of the type, and the walk repeats until none does.
 * Where intervals cannot show a < b, one known comparison may: the two are subtracted as linear forms. */
#include "opt/ranges.h"

#include "opt/skim.h"

enum { REEVALUATION_DEPTH = 2, MAX_TERMS = 12, MAX_LINEAR_DEPTH = 4, MOST_LANES = 1024, MOST_SEARCHED_FACTS = 64 };

#define MAX_TRIPS 0x1p30
#define GUESSED_CALL 1000.0

/* Either a value's former range, or (if `greater` is set) the fact that value + gap <= greater. */
typedef struct Refinement {
    const Node *value, *greater;
    int gap;
    Range former;
} Refinement;

static double walk_body(Ranges *r, const Node *owner);

Ranges *ranges_new(Arena *arena, const Graph *graph) {
    Ranges *r = arena_new(arena, Ranges);
    r->graph = graph;
    r->values = arena_array(arena, Range, graph->node_count);
    r->carried = arena_dirty_array(arena, Range, graph->node_count);
    r->may_fail = arena_array(arena, bool, graph->node_count);
    r->trips = arena_array(arena, double, graph->node_count);
    r->footprints = arena_array(arena, Footprint, graph->regions.count);
    r->refinement_capacity = graph->node_count + 32;
    r->refinements = arena_dirty_array(arena, Refinement, r->refinement_capacity);
    return r;
}

void ranges_assign(Ranges *r, const Ranges *from, const int64_t *args) {
    uint32_t count = r->graph->node_count;
    memcpy(r->values, from->values, count * sizeof *r->values);
    memcpy(r->may_fail, from->may_fail, count * sizeof *r->may_fail);
    memcpy(r->trips, from->trips, count * sizeof *r->trips);
    memcpy(r->footprints, from->footprints, r->graph->regions.count * sizeof *r->footprints);
    r->work = from->work;
    r->work_per_fuel = from->work_per_fuel;
    r->unbounded = from->unbounded;
    r->proofs_hold = from->proofs_hold;
    r->args = args;
    r->items = from->items;
}

static Range exactly(int64_t value) {
    return (Range){value, value};
}

static Range range_of_floating(const Ranges *r, const Node *node) {
    if (node->op == OP_CONST)
        return exactly(node->value);
    if (node->op == OP_ARG) {
        bool known = is_known_early(r->graph->args.items[node->value].kind);
        return known && r->args ? exactly(r->args[node->value]) : range_of_type(node->type);
    }
    if (node->op == OP_LANE && r->graph->schedule.group_size)
        return (Range){0, r->graph->schedule.group_size - 1};
    if (node->op == OP_LANE || node->op == OP_LANE_COUNT)
        return node->op == OP_LANE ? (Range){0, MOST_LANES - 1} : (Range){1, MOST_LANES};
    if (node->op != OP_ROW && node->op != OP_COLUMN)
        return r->items;
    Range inputs[2] = {r->items, range_of_floating(r, r->graph->schedule.row_length)};
    return range_of_operation(&(Node){.op = node->op == OP_ROW ? OP_DIV : OP_REM, .type = TYPE_I32}, inputs);
}

static bool remember(Ranges *r, Refinement refinement) {
    bool room = r->refinement_count < r->refinement_capacity;
    if (room)
        r->refinements[r->refinement_count++] = refinement;
    return room;
}

static void forget_since(Ranges *r, uint32_t count) {
    while (r->refinement_count > count) {
        const Refinement *last = &r->refinements[--r->refinement_count];
        if (!last->greater)
            r->values[last->value->id] = last->former;
    }
}

static Range evaluate(Ranges *r, const Node *node, int depth);

/* Looks again at the operations behind a value, since their inputs may have been narrowed after they were walked. */
static Range range_at(Ranges *r, const Node *node, int depth) {
    Range known = r->values[node->id];
    if (depth == 0 || !node->input_count || !node_has(node, PURE) || known.low == known.high)
        return known;
    Range both = range_intersection(known, evaluate(r, node, depth - 1));
    return range_is_empty(both) ? known : both;
}

/* An empty result means that the code is unreachable, where any range is right. */
static void narrow(Ranges *r, const Node *node, Range allowed) {
    Range former = r->values[node->id], both = range_intersection(former, allowed);
    if (!range_is_empty(both) && (both.low != former.low || both.high != former.high) &&
        remember(r, (Refinement){.value = node, .former = former}))
        r->values[node->id] = both;
}

static void assume_at_most(Ranges *r, const Node *x, const Node *y, int gap) {
    Range left = r->values[x->id], right = r->values[y->id];
    if (right.high > INT64_MIN && left.low < INT64_MAX) {
        narrow(r, x, (Range){INT64_MIN, right.high - gap});
        narrow(r, y, (Range){left.low + gap, INT64_MAX});
    }
    remember(r, (Refinement){.value = x, .greater = y, .gap = gap});
    for (uint32_t i = 0; i < 2 && y->op == OP_MIN; i++)
        remember(r, (Refinement){.value = x, .greater = y->inputs[i], .gap = gap});
}

static void assume_unequal(Ranges *r, const Node *x, Range other) {
    Range range = r->values[x->id];
    if (other.low == other.high && range.low < range.high)
        narrow(r, x, (Range){range.low + (range.low == other.low), range.high - (range.high == other.low)});
}

static void assume(Ranges *r, const Node *condition, bool holds, int depth) {
    if (depth == 0 || !condition->input_count || type_is_real(condition->inputs[0]->type))
        return;
    const Node *x = condition->inputs[0], *y = condition->inputs[condition->input_count - 1];
    if (condition->op == OP_NOT) {
        assume(r, x, !holds, depth);
    } else if (condition->op == (holds ? OP_AND : OP_OR)) {
        assume(r, x, holds, depth - 1);
        assume(r, y, holds, depth - 1);
    } else if (condition->op == OP_LT) {
        assume_at_most(r, holds ? x : y, holds ? y : x, holds);
    } else if (condition->op == OP_ULT && holds && r->values[y->id].low >= 0) {
        narrow(r, x, (Range){0, INT64_MAX});
        assume_at_most(r, x, y, 1);
    } else if (condition->op == OP_EQ && holds) {
        narrow(r, x, r->values[y->id]);
        narrow(r, y, r->values[x->id]);
    } else if (condition->op == OP_EQ) {
        assume_unequal(r, x, r->values[y->id]);
        assume_unequal(r, y, r->values[x->id]);
    }
}

static void assume_condition(Ranges *r, const Node *condition, bool holds) {
    assume(r, condition, holds, 6);
}

static Range evaluate_select(Ranges *r, const Node *node, int depth) {
    Range condition = r->values[node->inputs[0]->id], result = EMPTY_RANGE;
    for (int holds = (int)condition.low; holds <= condition.high; holds++) {
        uint32_t count = r->refinement_count;
        assume_condition(r, node->inputs[0], holds);
        result = range_union(result, range_at(r, node->inputs[2 - holds], depth));
        forget_since(r, count);
    }
    return result;
}

static Range evaluate(Ranges *r, const Node *node, int depth) {
    if (type_is_real(node->type) || type_is_real(node->inputs[0]->type))
        return range_of_type(node->type);
    if (node->op == OP_SELECT)
        return evaluate_select(r, node, depth);
    Range inputs[3] = {0};
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = range_at(r, node->inputs[i], depth);
    return range_of_operation(node, inputs);
}

typedef struct {
    const Node *terms[MAX_TERMS];
    int64_t factors[MAX_TERMS];
    uint32_t count;
    bool overflowed;
} Linear;

static void add_linear(Ranges *r, Linear *sum, const Node *node, int factor, int depth) {
    if (depth > 0 && (node->op == OP_ADD || node->op == OP_SUB)) {
        Range exact = evaluate(r, node, 0);
        if (exact.low > INT32_MIN || exact.high < INT32_MAX) {
            add_linear(r, sum, node->inputs[0], factor, depth - 1);
            add_linear(r, sum, node->inputs[1], node->op == OP_ADD ? factor : -factor, depth - 1);
            return;
        }
    }
    uint32_t i = 0;
    while (i < sum->count && sum->terms[i] != node)
        i++;
    sum->overflowed |= i == MAX_TERMS;
    if (i == MAX_TERMS)
        return;
    sum->count = MAX(sum->count, i + 1);
    sum->terms[i] = node;
    sum->factors[i] += factor;
}

static int64_t highest_of(const Ranges *r, const Linear *sum) {
    int64_t highest = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        Range range = r->values[sum->terms[i]->id];
        highest += sum->factors[i] * (sum->factors[i] > 0 ? range.high : range.low);
    }
    return sum->overflowed ? INT64_MAX : highest;
}

/* Whether x + gap <= y. A null `x` is zero. */
static bool is_known_at_most(Ranges *r, const Node *x, const Node *y, int gap) {
    Linear difference = {0};
    if (x)
        add_linear(r, &difference, x, 1, MAX_LINEAR_DEPTH);
    add_linear(r, &difference, y, -1, MAX_LINEAR_DEPTH);
    if (highest_of(r, &difference) <= -gap)
        return true;
    for (uint32_t i = r->refinement_count, tried = 0; i-- > 0 && tried < 32;) {
        const Refinement *fact = &r->refinements[i];
        if (!fact->greater || fact->value->type != TYPE_I32)
            continue;
        tried++;
        Linear rest = difference;
        add_linear(r, &rest, fact->value, -1, MAX_LINEAR_DEPTH);
        add_linear(r, &rest, fact->greater, 1, MAX_LINEAR_DEPTH);
        if (highest_of(r, &rest) <= fact->gap - gap)
            return true;
    }
    return false;
}

static bool always_holds(Ranges *r, const Node *condition) {
    if (range_at(r, condition, REEVALUATION_DEPTH + 1).low == 1)
        return true;
    if (condition->op != OP_ULT || condition->inputs[0]->type != TYPE_I32)
        return false;
    const Node *index = condition->inputs[0];
    return is_known_at_most(r, index, condition->inputs[1], 1) &&
           (range_at(r, index, REEVALUATION_DEPTH).low >= 0 || is_known_at_most(r, NULL, index, 0));
}

static void note_outcome(Ranges *r, const Node *node, bool holds) {
    r->may_fail[node->id] = !holds;
    r->proofs_hold &= holds || !(node->flags & NODE_PROVEN);
}

static void note_value(Ranges *r, const Node *node) {
    Range range = r->values[node->id] = evaluate(r, node, REEVALUATION_DEPTH);
    if (node->op == OP_DIV || node->op == OP_REM)
        note_outcome(r, node, r->values[node->inputs[0]->id].low >= 0 && r->values[node->inputs[1]->id].low > 0);
    else
        note_outcome(r, node, range.low > INT32_MIN || range.high < INT32_MAX);
}

static void note_access(Ranges *r, const Node *node) {
    static const Range cell_ranges[CELL_COUNT] = {
        [CELL_I8] = {INT8_MIN, INT8_MAX}, [CELL_I16] = {INT16_MIN, INT16_MAX}, [CELL_U16] = {0, UINT16_MAX}};
    Footprint *footprint = &r->footprints[node->value];
    Range index = range_at(r, node->inputs[1], 1);
    if (node_has(node, READS)) {
        Range *part = &footprint->read_parts[index.low == index.high];
        *part = range_union(*part, index);
        footprint->read = range_union(footprint->read, index);
    }
    if (node_has(node, WRITES))
        footprint->written = range_union(footprint->written, index);
    Cell cell = node_region(r->graph, node)->cell;
    r->values[node->id] = cell < CELL_I32 ? cell_ranges[cell] : range_of_type(node->type);
}

/* As highest_of(), but a minimum that is added, or a maximum that is subtracted, may give way to either of its inputs.
 * That shows a window to be short when both its ends are clamped. */
static int64_t highest_unclamped(Ranges *r, const Linear *sum, int depth) {
    int64_t highest = highest_of(r, sum);
    for (uint32_t i = 0; i < sum->count && depth > 0; i++) {
        if (!sum->factors[i] || sum->terms[i]->op != (sum->factors[i] > 0 ? OP_MIN : OP_MAX))
            continue;
        for (int side = 0; side < 2; side++) {
            Linear other = *sum;
            other.factors[i] = 0;
            add_linear(r, &other, sum->terms[i]->inputs[side], (int)sum->factors[i], MAX_LINEAR_DEPTH);
            int64_t bound = highest_unclamped(r, &other, depth - 1);
            highest = MIN(highest, bound);
        }
        break;
    }
    return highest;
}

/* How far a rising counter can be from its start. A loop over one block of an array is shorter than its ranges say. */
static double longest_rise(Ranges *r, const Node *counter, const Node *first) {
    double rise = MAX_TRIPS;
    for (uint32_t age = 1; age <= MIN(r->refinement_count, MOST_SEARCHED_FACTS); age++) {
        const Refinement *fact = &r->refinements[r->refinement_count - age];
        if (!fact->greater || fact->value != counter)
            continue;
        Linear distance = {0};
        add_linear(r, &distance, fact->greater, 1, MAX_LINEAR_DEPTH);
        add_linear(r, &distance, first, -1, MAX_LINEAR_DEPTH);
        double longest = (double)highest_unclamped(r, &distance, 2) - fact->gap;
        rise = MIN(rise, MAX(longest, 0));
    }
    return rise;
}

static void note_back_edge(Ranges *r, const Node *jump) {
    const Node *loop = jump->target;
    double trips = 0;
    for (uint32_t i = 0; i < jump->input_count; i++) {
        const Node *out = loop->outs.items[i], *next = jump->inputs[i];
        Range given = range_at(r, next, 1), *carried = &r->carried[out->id], all = range_of_type(out->type);
        r->widened |= given.low < carried->low || given.high > carried->high;
        carried->low = given.low < carried->low ? all.low : carried->low;
        carried->high = given.high > carried->high ? all.high : carried->high;
        if (!type_is_integer(out->type) || next->op != OP_ADD || (next->inputs[0] != out && next->inputs[1] != out))
            continue;
        Range step = r->values[next->inputs[next->inputs[0] == out]->id];
        double least_step = step.low > 0 ? (double)step.low : step.high < 0 ? -(double)step.high : 0;
        double span = (double)given.high - (double)given.low;
        /* A counter that may start anywhere is bounded only by the array that it indexes, which says little. */
        Range first = r->values[loop->inputs[i]->id];
        span = (double)first.high - (double)first.low < MAX_TRIPS ? span : MAX_TRIPS;
        if (out->type == TYPE_I32 && step.low > 0 && given.low > INT32_MIN)
            span = MIN(span, longest_rise(r, out, loop->inputs[i]));
        if (least_step > 0 && span < MAX_TRIPS && (trips == 0 || span / least_step + 1 < trips))
            trips = span / least_step + 1;
    }
    /* Negative until a back edge is reached. Several may advance different counters, which bounds nothing. */
    double *known = &r->trips[loop->id];
    *known = *known < 0 ? trips : *known == 0 || trips == 0 ? 0 : MAX(*known, trips);
}

static double walk_loop(Ranges *r, const Node *loop) {
    for (uint32_t i = 0; i < loop->input_count; i++) {
        uint32_t id = loop->outs.items[i]->id;
        Range carried = range_union(r->carried[id], range_at(r, loop->inputs[i], 1));
        /* Skimming tries iterations past the last. */
        int64_t step = skim_step(loop->outs.items[i]);
        Range all = range_of_type(loop->inputs[i]->type);
        r->values[id] = r->carried[id] = (Range){step < 0 ? all.low : carried.low, step > 0 ? all.high : carried.high};
    }
    double *trips = &r->trips[loop->id];
    *trips = -1;
    double fueled_before = r->fueled;
    r->fueled = 0;
    double work = walk_body(r, loop);
    if (loop->flags & NODE_METERED) {
        r->work_per_fuel = MAX(r->work_per_fuel, work - r->fueled);
        r->fueled = work;
    }
    *trips = *trips < 0 ? 1 : *trips;
    r->unbounded |= *trips == 0 && !(loop->flags & NODE_METERED);
    double repeats = *trips == 0 ? GUESSED_TRIPS : *trips;
    r->fueled = fueled_before + r->fueled * repeats;
    return work * repeats;
}

static void set_outs(Ranges *r, const Node *owner, bool unknown) {
    vec_each (out, &owner->outs)
        r->values[(*out)->id] = unknown ? range_of_type((*out)->type) : EMPTY_RANGE;
}

static void note_jump(Ranges *r, const Node *jump) {
    if (jump->target->op == OP_LOOP)
        note_back_edge(r, jump);
    if (jump->target->op != OP_SCOPE)
        return;
    r->values[jump->target->id] = exactly(1); /* its end is reached */
    for (uint32_t i = 0; i < jump->input_count; i++) {
        Range *out = &r->values[jump->target->outs.items[i]->id];
        *out = range_union(*out, range_at(r, jump->inputs[i], 1));
    }
}

/* Returns whether the next node can be reached. */
static bool walk_node(Ranges *r, const Node *node, double *work) {
    switch (node->op) {
    case OP_GUARD:
        note_outcome(r, node, always_holds(r, node->inputs[0]));
        if (!(node->flags & NODE_TENTATIVE))
            assume_condition(r, node->inputs[0], true);
        return true;
    case OP_WHEN: {
        Range condition = range_at(r, node->inputs[0], REEVALUATION_DEPTH);
        uint32_t count = r->refinement_count;
        assume_condition(r, node->inputs[0], true);
        *work += condition.high ? walk_body(r, node) : 0;
        forget_since(r, count);
        assume_condition(r, node->inputs[0], false);
        return !condition.low;
    }
    case OP_SCOPE:
        set_outs(r, node, false);
        r->values[node->id] = exactly(0);
        *work += walk_body(r, node);
        return r->values[node->id].low;
    case OP_LOOP: *work += walk_loop(r, node); return false;
    case OP_JUMP: note_jump(r, node); return false;
    case OP_CALL:
        set_outs(r, node, true);
        r->unbounded |= !(node->flags & NODE_METERED);
        r->fueled += node->flags & NODE_METERED ? GUESSED_CALL : 0;
        *work += GUESSED_CALL;
        return true;
    default:
        if (node_has(node, READS | WRITES))
            note_access(r, node);
        else if (node_has(node, PURE))
            note_value(r, node);
        else
            r->values[node->id] = range_of_type(node->type);
        *work += node->op == OP_TILE_PRODUCT ? (double)r->values[node->inputs[10]->id].high : 0;
        *work += node->op == OP_DIV || node->op == OP_REM || node->op == OP_SQRT || node->op == OP_NATIVE ? 8 : 1;
        return true;
    }
}

static double walk_body(Ranges *r, const Node *owner) {
    uint32_t count = r->refinement_count;
    double work = 0;
    for (const Node *node = owner->first; node && walk_node(r, node, &work);)
        node = node->next;
    forget_since(r, count);
    return work;
}

static void start(Ranges *r) {
    graph_each (node, r->graph) {
        r->may_fail[node->id] = false;
        r->trips[node->id] = 1;
        vec_each (out, &node->outs)
            r->carried[(*out)->id] = EMPTY_RANGE;
        for (uint32_t i = 0; i < node->input_count; i++)
            if (node_has(node->inputs[i], FLOATS))
                r->values[node->inputs[i]->id] = range_of_floating(r, node->inputs[i]);
    }
}

void ranges_analyze(Ranges *r, const int64_t *args, Range items) {
    r->args = args;
    r->items = items;
    start(r);
    do {
        r->widened = r->unbounded = false;
        r->proofs_hold = true;
        r->work = r->work_per_fuel = 0;
        for (uint32_t i = 0; i < r->graph->regions.count; i++)
            r->footprints[i] = (Footprint){EMPTY_RANGE, EMPTY_RANGE, {EMPTY_RANGE, EMPTY_RANGE}};
        vec_each (function, &r->graph->functions) {
            set_outs(r, *function, true);
            r->fueled = 0;
            double work = walk_body(r, *function);
            r->work += work;
            if (function != r->graph->functions.items)
                r->work_per_fuel = MAX(r->work_per_fuel, work - r->fueled);
        }
    } while (r->widened);
    r->work *= MAX(r->graph->schedule.group_size, 1);
}
