/* Each question becomes a system of linear constraints: the subscripts are equal, and the conditions on the way to
 * both accesses hold. An int that is not linear, or that may wrap, is a variable of its own. One that can differ
 * between the two accesses has a variable for each.
 *
 * Where both subscripts have a multiple of one unknown stride, as in `group * stride + offset`, the two multiples are
 * either equal or at least a stride apart. Each of those cases is linear. */
#include "opt/dependence.h"

#include <stdlib.h>

#include "opt/constraints.h"

enum { MAX_DEPTH = 16, MAX_INEQUATIONS = 4, MAX_ASSUMED_PAIRS = 24 };
enum { FIRST, SECOND, BOTH };

typedef struct {
    const Node *node;
    int side;
    bool is_quotient; /* of the division that `node` is, or is the remainder of */
} Variable;

/* value = factor * stride, exactly */
typedef struct {
    Form value, factor, stride;
    bool exists;
} Product;

typedef struct Test {
    Dependences *d;
    const Question *question;
    System system;
    System trials[MAX_INEQUATIONS];
    Form nonzero[MAX_INEQUATIONS];
    uint32_t nonzero_count;
    Variable variables[MAX_VARIABLES];
    uint32_t variable_count;
    Product products[2]; /* the first that each side has */
    System product_case;
    bool gave_up;
    NodePair unknown; /* what would settle it, if they differed */
} Test;

Dependences *dependences_new(Arena *arena, const Ranges *ranges, const int64_t *objects) {
    uint32_t count = ranges->graph->node_count;
    Dependences *d = arena_new(arena, Dependences);
    *d = (Dependences){arena, ranges->graph, ranges, objects};
    d->bounds = arena_array(arena, Range, count);
    d->has_bounds = arena_array(arena, bool, count);
    d->counted = arena_array(arena, CountedLoop *, count);
    d->test = arena_dirty_array(arena, Test, 1);
    return d;
}

const CountedLoop *counted_loop(Dependences *d, Node *loop) {
    CountedLoop **known = &d->counted[loop->id];
    if (!*known && !(match_counted_loop(loop, *known = arena_new(d->arena, CountedLoop)) && !(*known)->inclusive))
        (*known)->loop = NULL;
    return (*known)->loop ? *known : NULL;
}

static const CountedLoop *loop_of_counter(Dependences *d, const Node *value) {
    const CountedLoop *counted =
        value->op == OP_OUT && value->parent->op == OP_LOOP ? counted_loop(d, value->parent) : NULL;
    return counted && counted->counter == value ? counted : NULL;
}

/* Takes the positive constants out of a product that does not wrap, and multiplies *factor by them. */
static Node *without_constants(Dependences *d, Node *value, int64_t *factor) {
    enum { LARGEST = 1 << 8 };
    while (true) {
        const Node *y = value->input_count == 2 ? value->inputs[1] : NULL;
        int64_t constant = !y || y->op != OP_CONST || d->ranges->may_fail[value->id] ? 0
                           : value->op == OP_MUL                                     ? y->value
                           : value->op == OP_SHL                                     ? INT64_C(1) << (y->value & 31)
                                                                                     : 0;
        if (value->op == OP_CONVERT && value->type == TYPE_I64 && value->inputs[0]->type == TYPE_I32)
            constant = 1;
        if (constant < 1 || constant > LARGEST || *factor > LARGEST)
            return value;
        *factor *= constant;
        value = value->inputs[0];
    }
}

/* A counter that stays below n / stride, times that stride, stays below n. Intervals lose that. */
static Range stepped_bounds(Dependences *d, Node *steps, Node *stride) {
    int64_t scale = 1, divisor_scale = 1;
    const CountedLoop *counted = loop_of_counter(d, without_constants(d, steps, &scale));
    const Node *limit = counted && counted->limit->op == OP_CONVERT ? counted->limit->inputs[0]
                        : counted                                   ? counted->limit
                                                                    : NULL;
    /* A division that cannot fail is of naturals. */
    if (!limit || limit->op != OP_DIV || !type_is_integer(limit->type) || d->ranges->may_fail[limit->id] ||
        value_bounds(d, counted->first).low < 0 ||
        without_constants(d, stride, &scale) != without_constants(d, limit->inputs[1], &divisor_scale))
        return range_of_type(TYPE_I32);
    const Node *dividend = limit->inputs[0];
    int64_t most = dividend->op == OP_CONST ? dividend->value : d->ranges->values[dividend->id].high;
    return most < INT32_MAX && most * scale / divisor_scale < INT32_MAX ? (Range){0, most * scale / divisor_scale}
                                                                        : range_of_type(TYPE_I32);
}

static Range operation_bounds(Dependences *d, Node *node) {
    Range inputs[3] = {0};
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] =
            node->inputs[i]->type == TYPE_I32 ? value_bounds(d, node->inputs[i]) : range_of_type(node->inputs[i]->type);
    Range range = range_of_operation(node, inputs);
    for (int i = 0; i < 2 && node->op == OP_MUL && node->type == TYPE_I32; i++)
        range = range_intersection(range, stepped_bounds(d, node->inputs[i], node->inputs[!i]));
    return range;
}

/* What the test at the top of a loop says of one of its outs, as of a stride that doubles or halves. */
static Range tested_bounds(Dependences *d, const Node *out) {
    const Node *test = out->parent->op == OP_LOOP ? only_exit_test(out->parent) : NULL;
    bool holds = test && test->inputs[0]->op == OP_NOT;
    const Node *less = !test ? NULL : holds ? test->inputs[0]->inputs[0] : test->inputs[0];
    Range all = range_of_type(out->type);
    if (!less || less->op != OP_LT || out->type != TYPE_I32)
        return all;
    Node *lower = less->inputs[!holds], *higher = less->inputs[holds];
    if (lower == out && !node_within(higher, out->parent))
        return (Range){all.low, value_bounds(d, higher).high - holds};
    if (higher == out && !node_within(lower, out->parent))
        return (Range){value_bounds(d, lower).low + holds, all.high};
    return all;
}

Range value_bounds(Dependences *d, Node *value) {
    if (d->has_bounds[value->id])
        return d->bounds[value->id];
    const CountedLoop *counted = loop_of_counter(d, value);
    Range range = value->op == OP_CONST ? (Range){value->value, value->value} : d->ranges->values[value->id];
    if (counted)
        range = (Range){value_bounds(d, counted->first).low, value_bounds(d, counted->limit).high - 1};
    else if (value->op == OP_OUT)
        range = range_intersection(range, tested_bounds(d, value));
    else if (node_has(value, PURE) && value->input_count)
        range = range_intersection(range, operation_bounds(d, value));
    d->has_bounds[value->id] = true;
    /* An empty range is that of code that never runs. */
    return d->bounds[value->id] = range_is_empty(range) ? (Range){0, 0} : range;
}

static bool is_written_in(Dependences *d, const Node *root, const Node *access) {
    bool *written = map_get(&d->written, root->id, 0);
    if (!written) {
        written = arena_array(d->arena, bool, d->graph->regions.count);
        map_put(d->arena, &d->written, root->id, 0, written);
        tree_each (node, root)
            if (node_has(node, WRITES))
                written[node->value] = true;
    }
    return written[access->value];
}

static bool is_same_for_both(const Test *t, const Node *value, int depth) {
    const Question *q = t->question;
    if (!node_within(value, q->root))
        return !is_across_items(q) || value->op == OP_CONST || value->op == OP_ARG;
    const CountedLoop *counted = loop_of_counter(t->d, value);
    for (uint32_t i = 0; counted && i < q->equal_count; i++)
        if (q->equal[i] == counted->loop)
            return true;
    bool same = depth > 0 && (node_has(value, PURE) || (value->op == OP_LOAD && !is_written_in(t->d, q->root, value)));
    for (uint32_t i = 0; same && i < value->input_count; i++)
        same = is_same_for_both(t, value->inputs[i], depth - 1);
    return same;
}

static Form form_of(Test *t, int side, Node *value, int depth);

static Form plus(Test *t, Form sum, int64_t factor, Form term) {
    if (form_add(&sum, factor, &term))
        return sum;
    t->gave_up = true;
    return (Form){0};
}

static Form constant(int64_t value) {
    return (Form){.constant = value};
}

/* x + gap <= y */
static void require_at_most(Test *t, Form x, int64_t gap, Form y) {
    Form slack = plus(t, plus(t, y, -1, x), -gap, constant(1));
    system_add(&t->system, &slack, false);
}

static void require_equal(Test *t, Form x, Form y) {
    Form difference = plus(t, x, -1, y);
    system_add(&t->system, &difference, true);
}

/* Sets *is_new if it had no variable yet. */
static Form variable_for(Test *t, int side, const Node *node, bool is_quotient, bool *is_new) {
    Variable wanted = {node, is_same_for_both(t, node, MAX_DEPTH / 2) ? BOTH : side, is_quotient};
    uint32_t i = 0;
    while (i < t->variable_count && (t->variables[i].node != node || t->variables[i].side != wanted.side ||
                                     t->variables[i].is_quotient != is_quotient))
        i++;
    Form form = {0};
    t->gave_up |= i == MAX_VARIABLES;
    *is_new = i == t->variable_count && !t->gave_up;
    if (*is_new)
        t->variables[t->variable_count++] = wanted;
    if (!t->gave_up)
        form.factors[i] = 1;
    return form;
}

static Form opaque(Test *t, int side, Node *value, int depth) {
    bool is_new;
    Form form = variable_for(t, side, value, false, &is_new);
    if (!is_new)
        return form;
    Range bounds = value_bounds(t->d, value);
    if (bounds.low > INT32_MIN)
        require_at_most(t, constant(bounds.low), 0, form);
    if (bounds.high < INT32_MAX)
        require_at_most(t, form, 0, constant(bounds.high));
    for (int i = 0; i < 2 && depth > 0 && (value->op == OP_MIN || value->op == OP_MAX); i++) {
        Form input = form_of(t, side, value->inputs[i], depth - 1);
        require_at_most(t, value->op == OP_MIN ? form : input, 0, value->op == OP_MIN ? input : form);
    }
    return form;
}

/* What a division, a remainder, a shift or a mask divides by, rounding down; 0 if it does not. */
static int64_t divisor_of(Dependences *d, Node *node) {
    bool divides = node->op == OP_DIV || node->op == OP_REM, shifts = node->op == OP_SHR || node->op == OP_USHR;
    if (!divides && !shifts && node->op != OP_AND)
        return 0;
    Range right = value_bounds(d, node->inputs[1]);
    if (right.low != right.high || right.low <= 0 ||
        (node->op != OP_SHR && node->op != OP_AND && value_bounds(d, node->inputs[0]).low < 0))
        return 0;
    return divides                       ? right.low
           : shifts                      ? INT64_C(1) << (right.low & 31)
           : right.low & (right.low + 1) ? 0
                                         : right.low + 1;
}

static Form divide(Test *t, int side, Node *node, int64_t divisor, int depth) {
    bool is_new;
    Form quotient = variable_for(t, side, node, true, &is_new);
    Form rest = plus(t, form_of(t, side, node->inputs[0], depth - 1), -divisor, quotient);
    if (is_new) {
        require_at_most(t, constant(0), 0, rest);
        require_at_most(t, rest, 1, constant(divisor));
    }
    return node->op == OP_REM || node->op == OP_AND ? rest : quotient;
}

/* Of a multiplication that does not wrap. */
static Form multiply(Test *t, int side, Node *node, int depth) {
    Form value = opaque(t, side, node, depth);
    for (int i = 0; i < 2 && !t->products[side].exists && t->variable_count < MAX_VARIABLES - 8; i++) {
        Node *stride = node->inputs[i], *factor = node->inputs[!i];
        if (value_bounds(t->d, stride).low >= 0 && is_same_for_both(t, stride, MAX_DEPTH / 2) &&
            !is_same_for_both(t, factor, MAX_DEPTH / 2))
            t->products[side] =
                (Product){value, form_of(t, side, factor, depth - 1), form_of(t, side, stride, depth - 1), true};
    }
    return value;
}

static Form form_of(Test *t, int side, Node *value, int depth) {
    Dependences *d = t->d;
    Range bounds = value_bounds(d, value);
    if (bounds.low == bounds.high)
        return constant(bounds.low);
    if (depth == 0 || !node_has(value, PURE) || !value->input_count || value->inputs[0]->type != TYPE_I32)
        return opaque(t, side, value, depth);
    if (divisor_of(d, value))
        return divide(t, side, value, divisor_of(d, value), depth);
    Node *x = value->inputs[0], *y = value->inputs[value->input_count - 1];
    if (value->op == OP_BOUNDED)
        require_equal(t, opaque(t, side, value, depth), form_of(t, side, x, depth - 1));
    Range exact = operation_bounds(d, value), left = value_bounds(d, x), right = value_bounds(d, y);
    if (exact.low == INT32_MIN && exact.high == INT32_MAX && d->ranges->may_fail[value->id])
        return opaque(t, side, value, depth);
    if (value->op == OP_ADD || value->op == OP_SUB)
        return plus(t, form_of(t, side, x, depth - 1), value->op == OP_ADD ? 1 : -1, form_of(t, side, y, depth - 1));
    if ((value->op == OP_MUL || value->op == OP_SHL) && right.low == right.high)
        return plus(t, constant(0), value->op == OP_MUL ? right.low : INT64_C(1) << (right.low & 31),
                    form_of(t, side, x, depth - 1));
    if (value->op == OP_MUL && left.low == left.high)
        return plus(t, constant(0), left.low, form_of(t, side, y, depth - 1));
    return value->op == OP_MUL ? multiply(t, side, value, depth) : opaque(t, side, value, depth);
}

static void assume(Test *t, int side, const Node *condition, bool holds, int depth) {
    if (depth == 0 || !condition->input_count || !node_has(condition, PURE))
        return;
    Node *x = condition->inputs[0], *y = condition->inputs[condition->input_count - 1];
    if (condition->op == OP_NOT) {
        assume(t, side, x, !holds, depth);
    } else if (condition->op == (holds ? OP_AND : OP_OR)) {
        assume(t, side, x, holds, depth - 1);
        assume(t, side, y, holds, depth - 1);
    } else if (x->type == TYPE_I32 && (condition->op == OP_LT || condition->op == OP_EQ) &&
               t->variable_count < MAX_VARIABLES - 4) {
        Form left = form_of(t, side, x, MAX_DEPTH), right = form_of(t, side, y, MAX_DEPTH);
        if (condition->op == OP_LT)
            require_at_most(t, holds ? left : right, holds, holds ? right : left);
        else if (holds)
            require_equal(t, left, right);
        else if (t->nonzero_count < MAX_INEQUATIONS)
            t->nonzero[t->nonzero_count++] = plus(t, left, -1, right);
    }
}

/* A `when` never goes on after its body, so being past one says that its condition was false. */
static void assume_reached(Test *t, int side, const Node *node) {
    for (; node->parent; node = node->parent) {
        Node *owner = node->parent;
        for (const Node *earlier = node->previous; earlier; earlier = earlier->previous)
            if (earlier->op == OP_WHEN)
                assume(t, side, earlier->inputs[0], false, 4);
        if (owner->op == OP_WHEN)
            assume(t, side, owner->inputs[0], true, 4);
        const CountedLoop *counted = owner->op == OP_LOOP ? counted_loop(t->d, owner) : NULL;
        if (counted)
            require_at_most(t, form_of(t, side, counted->first, MAX_DEPTH), 0,
                            form_of(t, side, counted->counter, MAX_DEPTH));
    }
}

/* The reference, or the data argument, of the object that is accessed; null if the region is one block. */
static Node *object_of(const Graph *graph, const Node *access) {
    RegionKind kind = node_region(graph, access)->kind;
    Node *base = access->inputs[0];
    if (kind != REGION_ARRAYS)
        return kind == REGION_COLUMN || kind == REGION_HEADER ? access->inputs[1] : NULL;
    return base->op == OP_LOAD && node_region(graph, base)->kind == REGION_HEADER ? base->inputs[1] : base;
}

static int64_t known_object(const Dependences *d, const Node *object) {
    return object->op == OP_ARG ? d->objects[object->value] : 0;
}

/* By induction over the iterations of a loop that exchanges them. `assumed` holds the pairs that are being shown. */
static bool always_differ(Dependences *d, Node *x, Node *y, PairVec *assumed) {
    if (known_object(d, x) && known_object(d, y))
        return known_object(d, x) != known_object(d, y);
    vec_each (pair, assumed)
        if (pair->first == x && pair->second == y)
            return true;
    if (x == y || x->op != y->op || assumed->count == MAX_ASSUMED_PAIRS)
        return false;
    vec_push(d->arena, assumed, (NodePair){x, y});
    if (x->op == OP_SELECT)
        return x->inputs[0] == y->inputs[0] && always_differ(d, x->inputs[1], y->inputs[1], assumed) &&
               always_differ(d, x->inputs[2], y->inputs[2], assumed);
    const Node *owner = x->parent;
    if (x->op != OP_OUT || owner != y->parent || (owner->op != OP_LOOP && owner->op != OP_SCOPE))
        return false;
    tree_each (jump, owner)
        if (jump->target == owner && !always_differ(d, jump->inputs[x->value], jump->inputs[y->value], assumed))
            return false;
    return owner->op == OP_SCOPE || always_differ(d, owner->inputs[x->value], owner->inputs[y->value], assumed);
}

static void note_unknown(Test *t, Node *x, Node *y) {
    if (x != y && x->type == y->type && !node_within(x, t->question->root) && !node_within(y, t->question->root))
        t->unknown = (NodePair){x, y};
}

/* Whether its region stays as the load found it until the end of `root`. */
static bool is_current(Dependences *d, const Node *root, const Node *load) {
    for (const Node *at = root; !node_within(load, root) && at != load; at = at->previous ? at->previous : at->parent)
        if (at->previous ? may_touch(at->previous, load, WRITES)
                         : at->parent->op == OP_LOOP && is_written_in(d, at->parent, load))
            return false;
    return !is_written_in(d, root, load);
}

static bool is_unique_load(const Test *t, const Node *node) {
    return node->op == OP_LOAD && ((node->flags & NODE_UNIQUE) ||
                                   ((node->flags & NODE_PERMUTED) && is_current(t->d, t->question->root, node)));
}

/* Requires the two accesses to have one location. False if they cannot. */
static bool require_same_location(Test *t, const Node *first, const Node *second, bool is_row) {
    Dependences *d = t->d;
    Node *x = object_of(d->graph, first), *y = object_of(d->graph, second);
    RegionKind kind = node_region(d->graph, first)->kind;
    if (kind != node_region(d->graph, second)->kind || (kind != REGION_ARRAYS && first->value != second->value))
        return false;
    if (kind != REGION_COLUMN && kind != REGION_HEADER) {
        require_equal(t, form_of(t, FIRST, first->inputs[1], MAX_DEPTH),
                      form_of(t, SECOND, second->inputs[1], MAX_DEPTH));
        if (is_row && !loop_of_counter(d, first->inputs[1]) && !loop_of_counter(d, second->inputs[1]))
            note_unknown(t, first->inputs[1], second->inputs[1]);
    }
    if (!x || !y)
        return true;
    if (is_unique_load(t, x) && is_unique_load(t, y))
        return require_same_location(t, x, y, true);
    if (!is_same_for_both(t, x, MAX_DEPTH / 2) || !is_same_for_both(t, y, MAX_DEPTH / 2))
        return true;
    /* An array that the launch made may have only an address. */
    if (x->type != TYPE_I32 || y->type != TYPE_I32)
        x = first->inputs[0], y = second->inputs[0];
    if (!known_object(d, x) || !known_object(d, y))
        note_unknown(t, x, y);
    return !always_differ(d, x, y, &(PairVec){0});
}

static void copy_system(System *to, const System *from) {
    to->count = from->count;
    memcpy(to->forms, from->forms, from->count * sizeof *from->forms);
    memcpy(to->exact, from->exact, from->count * sizeof *from->exact);
}

/* Tries each form that is not zero on either side of it. */
static bool may_hold(Test *t, System *system, uint32_t splits) {
    if (splits == t->nonzero_count)
        return system_may_hold(system);
    for (int sign = -1; sign <= 1; sign += 2) {
        Form beyond = plus(t, constant(-1), sign, t->nonzero[splits]);
        copy_system(&t->trials[splits], system);
        system_add(&t->trials[splits], &beyond, false);
        if (may_hold(t, &t->trials[splits], splits + 1))
            return true;
    }
    return false;
}

/* The least that a form can be if it is positive. */
static int64_t least_positive(const Form *form) {
    int64_t divisor = llabs(form->constant);
    for (int i = 0; i < MAX_VARIABLES; i++) {
        for (int64_t other = llabs(form->factors[i]); other;) {
            int64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    return MAX(divisor, 1);
}

/* Tries the first side's factor below, at and above the second's. */
static bool may_hold_with_products(Test *t) {
    const Product *x = &t->products[FIRST], *y = &t->products[SECOND];
    if (!x->exists || !y->exists || memcmp(&x->stride, &y->stride, sizeof x->stride) != 0)
        return may_hold(t, &t->system, 0);
    Form factors = plus(t, x->factor, -1, y->factor), values = plus(t, x->value, -1, y->value);
    for (int sign = -1; sign <= 1; sign++) {
        Form order = sign ? plus(t, constant(-1), sign, factors) : factors;
        Form gap = sign ? plus(t, plus(t, constant(0), sign, values), -least_positive(&factors), x->stride) : values;
        copy_system(&t->product_case, &t->system);
        system_add(&t->product_case, &order, sign == 0);
        system_add(&t->product_case, &gap, sign == 0);
        if (t->gave_up || may_hold(t, &t->product_case, 0))
            return true;
    }
    return false;
}

static Test *start_test(Dependences *d, const Question *question) {
    Test *t = d->test;
    t->d = d;
    t->question = question;
    t->system.count = t->nonzero_count = t->variable_count = 0;
    t->gave_up = t->products[FIRST].exists = t->products[SECOND].exists = false;
    t->unknown = (NodePair){0};
    return t;
}

static void assume_apart(Dependences *d, NodePair pair) {
    vec_each (known, d->assumed_apart)
        if (known->first == pair.first && known->second == pair.second)
            return;
    vec_push(d->arena, d->assumed_apart, pair);
}

static void require_order(Test *t, Node *loop, int lower, int higher) {
    const CountedLoop *counted = loop ? counted_loop(t->d, loop) : NULL;
    if (counted)
        require_at_most(t, form_of(t, lower, counted->counter, 0), 1, form_of(t, higher, counted->counter, 0));
}

/* Only what the subscripts and conditions mention can matter. */
static void require_two_items(Test *t) {
    for (uint32_t i = 0, count = t->variable_count; i < count; i++) {
        Node *node = (Node *)t->variables[i].node;
        if (t->variables[i].side != FIRST || (node->op != OP_ITEM && node->op != OP_DISTINCT))
            continue;
        Form first = form_of(t, FIRST, node, 0), second = form_of(t, SECOND, node, 0);
        if (node->op == OP_ITEM)
            require_at_most(t, first, 1, second);
        else if (t->nonzero_count < MAX_INEQUATIONS)
            t->nonzero[t->nonzero_count++] = plus(t, first, -1, second);
    }
}

bool may_conflict(Dependences *d, const Question *q) {
    if (is_apart_for_any_numbers(d->graph, q))
        return false;
    Test *t = start_test(d, q);
    if (!require_same_location(t, q->first, q->second, false))
        return false;
    require_order(t, q->carrier, FIRST, SECOND);
    require_order(t, q->reversed, SECOND, FIRST);
    assume_reached(t, FIRST, q->first);
    assume_reached(t, SECOND, q->second);
    if (is_across_items(q) && d->ranges->items.low == d->ranges->items.high && !d->graph->schedule.group_size)
        return false;
    if (is_across_items(q))
        require_two_items(t);
    if (!t->gave_up && !may_hold_with_products(t))
        return false;
    d->could_assume |= t->unknown.first != NULL;
    if (t->unknown.first && d->assumed_apart)
        assume_apart(d, t->unknown);
    return !t->unknown.first || !d->assumed_apart;
}

bool may_iterate(Dependences *d, const CountedLoop *counted, int64_t trips) {
    Test *t = start_test(d, &(Question){.root = counted->loop});
    require_at_most(t, form_of(t, FIRST, counted->first, MAX_DEPTH), trips,
                    form_of(t, FIRST, counted->limit, MAX_DEPTH));
    return t->gave_up || may_hold(t, &t->system, 0);
}

static bool depends_on(const Node *value, const CountedLoop *counted, int depth) {
    bool depends = value == counted->counter;
    for (uint32_t i = 0; depth > 0 && !depends && i < value->input_count; i++)
        depends = node_within(value->inputs[i], counted->loop) && depends_on(value->inputs[i], counted, depth - 1);
    return depends;
}

Stride access_stride(Dependences *d, Node *access, const CountedLoop *counted) {
    if (depends_on(access->inputs[0], counted, MAX_DEPTH / 2))
        return STRIDE_OTHER;
    if (!depends_on(access->inputs[1], counted, MAX_DEPTH / 2))
        return STRIDE_NONE;
    Test *t = start_test(d, &(Question){.root = counted->loop});
    form_of(t, FIRST, counted->counter, 0);
    return form_of(t, FIRST, access->inputs[1], MAX_DEPTH).factors[0] == 1 ? STRIDE_UNIT : STRIDE_OTHER;
}
