/* The operations that Gen has no instruction for, in terms of those that it has. */
#include "opt/passes.h"
#include "target/gen/prepare.h"

typedef struct {
    bool has_lock;
    uint32_t lock; /* a region of shared memory */
} Expansion;

static Node *high_half(Builder *b, Node *x) {
    return build_convert(b, TYPE_I32, build_with_const(b, OP_SHR, x, 32));
}

static Node *low_bits(Builder *b, Node *x) {
    return build_with_const(b, OP_AND, x, UINT32_MAX);
}

static Node *multiply_high(Builder *b, Node *x, Node *y) {
    Node *x_low = low_bits(b, x), *x_high = build_with_const(b, OP_USHR, x, 32);
    Node *y_low = low_bits(b, y), *y_high = build_with_const(b, OP_USHR, y, 32);
    Node *carry = build_with_const(b, OP_USHR, build_binary(b, OP_MUL, x_low, y_low), 32);
    Node *first = build_binary(b, OP_ADD, build_binary(b, OP_MUL, x_high, y_low), carry);
    Node *second = build_binary(b, OP_ADD, build_binary(b, OP_MUL, x_low, y_high), low_bits(b, first));
    Node *top = build_binary(b, OP_MUL, x_high, y_high);
    top = build_binary(b, OP_ADD, top, build_with_const(b, OP_USHR, first, 32));
    top = build_binary(b, OP_ADD, top, build_with_const(b, OP_USHR, second, 32));
    /* That took a negative factor for 2^64 more than it is. */
    top = build_binary(b, OP_SUB, top, build_binary(b, OP_AND, build_with_const(b, OP_SHR, x, 63), y));
    return build_binary(b, OP_SUB, top, build_binary(b, OP_AND, build_with_const(b, OP_SHR, y, 63), x));
}

static Node *count_long_bits(Builder *b, Op op, Node *x) {
    Node *low = build_unary(b, op, build_convert(b, TYPE_I32, x)), *high = build_unary(b, op, high_half(b, x));
    Node *count = build_binary(b, OP_ADD, low, high), *near = op == OP_LEADING_ZEROS ? high : low;
    if (op != OP_BIT_COUNT)
        count = build_select(b, build_with_const(b, OP_EQ, near, 32), count, near);
    return build_convert(b, TYPE_I64, count);
}

/* Adding 2^52 leaves no room for a fraction. */
static Node *round_to_even(Builder *b, Node *x) {
    Node *edge = graph_real(b->graph, TYPE_F64, 0x1p52), *size = build_unary(b, OP_ABS, x);
    Node *rounded = build_binary(b, OP_SUB, build_binary(b, OP_ADD, size, edge), edge);
    Node *sign = build_with_const(b, OP_AND, build_bitcast(b, x), INT64_MIN);
    rounded = build_bitcast(b, build_binary(b, OP_OR, build_bitcast(b, rounded), sign));
    return build_select(b, build_binary(b, OP_LT, size, edge), rounded, x);
}

static Node *round_down(Builder *b, Node *x) {
    Node *nearest = round_to_even(b, x);
    Node *lower = build_binary(b, OP_ADD, nearest, graph_real(b->graph, TYPE_F64, -1));
    return build_select(b, build_binary(b, OP_LT, x, nearest), lower, nearest);
}

/* `sign` is 0 or -1. */
static Node *negate_by(Builder *b, Node *x, Node *sign) {
    return build_binary(b, OP_SUB, build_binary(b, OP_XOR, x, sign), sign);
}

static Node *size_as_double(Builder *b, Node *x) {
    return build_unary(b, OP_ABS, build_convert(b, TYPE_F64, x));
}

/* The reciprocal is a little low, so each estimate falls short: the first by at most 2^15, and the second by 1. */
static Node *divide_longs(Builder *b, const Node *node) {
    Node *x = node->inputs[0], *y = node->inputs[1], *zero = graph_const(b->graph, TYPE_I64, 0);
    bool natural = node->flags & NODE_PROVEN;
    Node *x_sign = natural ? zero : build_with_const(b, OP_SHR, x, 63);
    Node *y_sign = natural ? zero : build_with_const(b, OP_SHR, y, 63);
    Node *rest = negate_by(b, x, x_sign), *divisor = negate_by(b, y, y_sign), *quotient = zero;
    Node *reciprocal = build_binary(b, OP_DIV, graph_real(b->graph, TYPE_F64, 1 - 0x1p-50), size_as_double(b, y));
    for (int round = 0; round < 2; round++) {
        Node *estimate = build_convert(b, TYPE_I64, build_binary(b, OP_MUL, size_as_double(b, rest), reciprocal));
        quotient = build_binary(b, OP_ADD, quotient, estimate);
        rest = build_binary(b, OP_SUB, rest, build_binary(b, OP_MUL, estimate, divisor));
    }
    Node *is_exact = build_binary(b, OP_ULT, rest, divisor);
    if (node->op == OP_REM)
        return negate_by(b, build_select(b, is_exact, rest, build_binary(b, OP_SUB, rest, divisor)), x_sign);
    return negate_by(b, build_select(b, is_exact, quotient, build_with_const(b, OP_ADD, quotient, 1)),
                     build_binary(b, OP_XOR, x_sign, y_sign));
}

static Node *divide_by_power(Builder *b, Node *x, int64_t power, bool natural) {
    int bits = (int)type_bits(x->type), shift = __builtin_ctzll((uint64_t)power);
    if (!natural && shift)
        x = build_binary(
            b, OP_ADD, x,
            build_with_const(b, OP_USHR, shift > 1 ? build_with_const(b, OP_SHR, x, bits - 1) : x, bits - shift));
    return build_with_const(b, OP_SHR, x, shift);
}

static Node *divide_by_multiplying(Builder *b, Node *x, int64_t divisor, bool natural) {
    Node *product =
        build_with_const(b, OP_MUL, build_convert(b, TYPE_I64, x), division_constant(ARG_MULTIPLIER, divisor));
    Node *floor = build_with_const(b, OP_SHR, high_half(b, product), division_constant(ARG_SHIFT, divisor) - 32);
    return natural ? floor : build_binary(b, OP_ADD, floor, build_with_const(b, OP_USHR, x, 31));
}

static Node *divide_integers(Builder *b, Node *node) {
    Node *x = node->inputs[0], *y = node->inputs[1];
    bool is_positive = y->op == OP_CONST && y->value > 0, natural = node->flags & NODE_PROVEN;
    bool is_power = is_positive && !(y->value & (y->value - 1));
    if (!is_power && node->type == TYPE_I64)
        return divide_longs(b, node);
    if (!is_positive)
        return node;
    if (is_power && natural && node->op == OP_REM)
        return build_with_const(b, OP_AND, x, y->value - 1);
    Node *quotient = (is_power ? divide_by_power : divide_by_multiplying)(b, x, y->value, natural);
    return node->op == OP_DIV ? quotient : build_binary(b, OP_SUB, x, build_binary(b, OP_MUL, quotient, y));
}

/* Shared memory has no long atomics. The lane that gets the lock frees it before the others of its thread try again. */
static Node *update_under_lock(Builder *b, const Node *access, Expansion *e) {
    if (!e->has_lock)
        *e = (Expansion){true, graph_region(b->graph, REGION_SHARED, CELL_I32)};
    uint32_t region = (uint32_t)access->value;
    Node *base = access->inputs[0], *index = access->inputs[1], *zero = build_int(b, 0);
    Builder scope = build_scope(b), loop = builder_in(b->graph, build_node(&scope, OP_LOOP, TYPE_VOID, 0, NULL));
    Node *holder = build_access(&loop, OP_ATOMIC_SWAP, e->lock, base, zero, build_int(b, 1), NULL);
    Builder held = build_when(&loop, build_binary(&loop, OP_EQ, holder, zero));
    Node *old = build_load(&held, region, base, index), *new = access->op == OP_ATOMIC_LOAD ? old : access->inputs[2];
    if (access->op == OP_ATOMIC_ADD)
        new = build_binary(&held, OP_ADD, old, new);
    if (access->op == OP_ATOMIC_CAS)
        new = build_select(&held, build_binary(&held, OP_EQ, old, access->inputs[3]), new, old);
    build_store(&held, region, base, index, new);
    build_access(&held, OP_ATOMIC_SWAP, e->lock, base, zero, zero, NULL);
    build_jump(&held, scope.parent, 1, &old);
    build_jump(&loop, loop.parent, 0, NULL);
    return node_add_out(b->graph, scope.parent, TYPE_I64);
}

/* Java's three-way comparison leaves `x < y || x == y`. */
static Node *less_or_equal(Builder *b, Node *either) {
    bool less_first = either->inputs[0]->op == OP_LT;
    const Node *less = either->inputs[!less_first], *equal = either->inputs[less_first];
    if (less->op != OP_LT || equal->op != OP_EQ || !type_is_real(less->inputs[0]->type))
        return either;
    bool swapped = equal->inputs[0] != less->inputs[0];
    bool same = equal->inputs[swapped] == less->inputs[0] && equal->inputs[!swapped] == less->inputs[1];
    return same ? build_binary(b, OP_LE, less->inputs[0], less->inputs[1]) : either;
}

static Node *expand(Builder *b, Node *node, void *context) {
    if (node_has(node, ATOMIC) && node->type == TYPE_I64 && node_region(b->graph, node)->kind == REGION_SHARED)
        return update_under_lock(b, node, context);
    if ((node->op == OP_DIV || node->op == OP_REM) && type_is_integer(node->type))
        return divide_integers(b, node);
    if (node->op == OP_OR)
        return less_or_equal(b, node);
    if (type_bits(node->type) != 64)
        return node;
    bool rounds = node->op == OP_RINT || node->op == OP_FLOOR || node->op == OP_CEIL;
    if (rounds && node->inputs[0]->op == OP_CONVERT && node->inputs[0]->inputs[0]->type == TYPE_F32)
        return build_convert(b, TYPE_F64, build_unary(b, node->op, node->inputs[0]->inputs[0]));
    switch (node->op) {
    case OP_MUL_HIGH: return multiply_high(b, node->inputs[0], node->inputs[1]);
    case OP_BIT_COUNT:
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS: return count_long_bits(b, node->op, node->inputs[0]);
    case OP_RINT: return round_to_even(b, node->inputs[0]);
    case OP_FLOOR: return round_down(b, node->inputs[0]);
    case OP_CEIL: return build_unary(b, OP_NEG, round_down(b, build_unary(b, OP_NEG, node->inputs[0])));
    default: return node;
    }
}

static void rewrite_body(Graph *graph, Node *owner, Node *(*rewrite)(Builder *b, Node *node, void *context),
                         void *context) {
    body_each (node, owner) {
        node_resolve_inputs(node);
        Builder b = builder_before(graph, node);
        Node *replacement = rewrite(&b, node, context);
        if (replacement != node)
            node_replace(node, replacement);
        rewrite_body(graph, node, rewrite, context);
    }
}

void rewrite_nodes(Graph *graph, Node *(*rewrite)(Builder *b, Node *node, void *context), void *context) {
    rewrite_body(graph, graph->functions.items[0], rewrite, context);
}

void expand_operations(Graph *graph) {
    Expansion expansion = {0};
    rewrite_nodes(graph, expand, &expansion);
    if (!expansion.has_lock)
        return;
    Builder start = builder_before(graph, graph->functions.items[0]->first);
    Node *zero = build_int(&start, 0);
    graph->regions.items[expansion.lock].fixed = 1;
    build_store(&start, expansion.lock, graph_const(graph, TYPE_I64, 0), zero, zero);
    build_node(&start, OP_BARRIER, TYPE_VOID, 0, NULL);
}
