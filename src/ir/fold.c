/* Constant folding and algebraic identities. Every rule keeps the exact bits, NaN payloads aside.
 * Rewriting ends because a rule gives an input or a constant, moves a constant to the right, or builds operations on
 * values nearer the leaves. */
#include <math.h>

#include "ir/builder.h"

static bool is_const(const Node *node) {
    return node->op == OP_CONST;
}

int64_t fold_integers(Op op, Type type, int64_t x, int64_t y) {
    unsigned bits = type_bits(type);
    uint64_t mask = UINT64_MAX >> (64 - bits);
    uint64_t ux = (uint64_t)x, uy = (uint64_t)y;
    unsigned distance = (unsigned)uy & (bits - 1);
    switch (op) {
    case OP_ADD: return (int64_t)(ux + uy);
    case OP_SUB: return (int64_t)(ux - uy);
    case OP_MUL: return (int64_t)(ux * uy);
    case OP_DIV: return y == 0 || y == -1 ? (int64_t)(0 - ux) : x / y;
    case OP_REM: return y == 0 || y == -1 ? 0 : x % y;
    case OP_MUL_HIGH: return (int64_t)((__int128)x * y >> 64);
    case OP_AND: return x & y;
    case OP_OR: return x | y;
    case OP_XOR: return x ^ y;
    case OP_SHL: return (int64_t)(ux << distance);
    case OP_SHR: return x >> distance;
    case OP_USHR: return (int64_t)((ux & mask) >> distance);
    case OP_MIN: return MIN(x, y);
    case OP_MAX: return MAX(x, y);
    case OP_BIT_COUNT: return __builtin_popcountll(ux & mask);
    case OP_LEADING_ZEROS: return x ? __builtin_clzll(ux << (64 - bits)) : (int)bits;
    case OP_TRAILING_ZEROS: return x ? __builtin_ctzll(ux) : (int)bits;
    case OP_EQ: return x == y;
    case OP_LT: return x < y;
    case OP_ULT: return ux < uy;
    default: return !x; /* OP_NOT */
    }
}

/* Doubles have over twice the precision of floats, so these round to the right float too. */
static Node *fold_reals(Builder *b, Op op, const Node *left, const Node *right) {
    double x = node_real(left), y = node_real(right);
    Type type = left->type;
    int64_t sign = type == TYPE_F32 ? INT32_MIN : INT64_MIN;
    switch (op) {
    case OP_ADD: return graph_real(b->graph, type, x + y);
    case OP_SUB: return graph_real(b->graph, type, x - y);
    case OP_MUL: return graph_real(b->graph, type, x * y);
    case OP_DIV: return graph_real(b->graph, type, x / y);
    case OP_SQRT: return graph_real(b->graph, type, sqrt(x));
    case OP_FLOOR: return graph_real(b->graph, type, floor(x));
    case OP_CEIL: return graph_real(b->graph, type, ceil(x));
    case OP_RINT: return graph_real(b->graph, type, rint(x));
    case OP_NEG: return graph_const(b->graph, type, left->value ^ sign);
    case OP_ABS: return graph_const(b->graph, type, left->value & ~sign);
    case OP_EQ: return build_bool(b, x == y);
    case OP_LT: return build_bool(b, x < y);
    case OP_LE: return build_bool(b, x <= y);
    default: return NULL;
    }
}

static Node *convert_constant(Graph *graph, Type type, const Node *x) {
    if (type_is_integer(x->type)) {
        if (type_is_integer(type))
            return graph_const(graph, type, x->value);
        return graph_real(graph, type, type == TYPE_F32 ? (double)(float)x->value : (double)x->value);
    }
    double real = node_real(x);
    if (type_is_real(type))
        return graph_real(graph, type, real);
    int64_t largest = type == TYPE_I32 ? INT32_MAX : INT64_MAX;
    if (isnan(real))
        return graph_const(graph, type, 0);
    if (fabs(real) >= (double)largest + 1)
        return graph_const(graph, type, real > 0 ? largest : -largest - 1);
    return graph_const(graph, type, (int64_t)real);
}

static bool is_conversion_from(const Node *node, Type type) {
    return node->op == OP_CONVERT && node->inputs[0]->type == type;
}

static Node *narrow_root(Builder *b, const Node *root) {
    Node *narrow = build_unary(b, OP_SQRT, root->inputs[0]->inputs[0]);
    narrow->flags = root->flags;
    return narrow;
}

static bool is_ring_operation(const Node *node) {
    return node->op == OP_ADD || node->op == OP_SUB || node->op == OP_MUL;
}

static bool has_widened_int(const Node *node, int depth) {
    return is_conversion_from(node, TYPE_I32) ||
           (depth > 0 && is_ring_operation(node) &&
            (has_widened_int(node->inputs[0], depth - 1) || has_widened_int(node->inputs[1], depth - 1)));
}

static Node *fold_convert(Builder *b, Type type, Node *x) {
    if (x->type == type)
        return x;
    if (is_const(x))
        return convert_constant(b->graph, type, x);
    bool widened_int = is_conversion_from(x, TYPE_I32) && type_bits(x->type) == 64;
    if (widened_int || (is_conversion_from(x, TYPE_F32) && x->type == TYPE_F64))
        return build_convert(b, type, x->inputs[0]);
    if (type == TYPE_F32 && x->op == OP_SQRT && is_conversion_from(x->inputs[0], TYPE_F32))
        return narrow_root(b, x);
    /* Narrowing arithmetic on a widened int exposes that int's stride across lanes. */
    if (type == TYPE_I32 && x->type == TYPE_I64 && is_ring_operation(x) && has_widened_int(x, 4))
        return build_binary(b, x->op, build_convert(b, type, x->inputs[0]), build_convert(b, type, x->inputs[1]));
    return NULL;
}

static Node *fold_select(Builder *b, Node *condition, Node *x, Node *y) {
    if (is_const(condition))
        return condition->value ? x : y;
    if (x == y)
        return x;
    if (condition->op == OP_NOT)
        return build_select(b, condition->inputs[0], y, x);
    if (x->type == TYPE_BOOL && is_const(x))
        return x->value ? build_binary(b, OP_OR, condition, y) : build_binary(b, OP_AND, build_not(b, condition), y);
    if (x->type == TYPE_BOOL && is_const(y))
        return y->value ? build_binary(b, OP_OR, build_not(b, condition), x) : build_binary(b, OP_AND, condition, x);
    if (condition->op == OP_LT && type_is_integer(x->type)) {
        if (condition->inputs[0] == x && condition->inputs[1] == y)
            return build_binary(b, OP_MIN, x, y);
        if (condition->inputs[0] == y && condition->inputs[1] == x)
            return build_binary(b, OP_MAX, x, y);
    }
    return NULL;
}

static bool selects_constants(const Node *node, int depth) {
    return is_const(node) || (depth > 0 && node->op == OP_SELECT && selects_constants(node->inputs[1], depth - 1) &&
                              selects_constants(node->inputs[2], depth - 1));
}

static Node *fold_comparison(Builder *b, Op op, Node *x, Node *y) {
    if (type_is_real(x->type))
        return NULL;
    if (x == y)
        return build_bool(b, op == OP_EQ);
    /* Java's booleans are ints; this turns them back into conditions. */
    if (is_const(y) && selects_constants(x, 2))
        return build_select(b, x->inputs[0], build_binary(b, op, x->inputs[1], y),
                            build_binary(b, op, x->inputs[2], y));
    if (is_const(x) && selects_constants(y, 2))
        return build_select(b, y->inputs[0], build_binary(b, op, x, y->inputs[1]),
                            build_binary(b, op, x, y->inputs[2]));
    if (is_conversion_from(x, TYPE_I32) && is_conversion_from(y, TYPE_I32) && x->inputs[0]->type == TYPE_I32 &&
        op != OP_ULT)
        return build_binary(b, op, x->inputs[0], y->inputs[0]);
    if (op != OP_LT)
        return NULL;
    /* A long that is known to be an int, compared with a constant. */
    if (is_conversion_from(x, TYPE_I32) && x->type == TYPE_I64 && is_const(y) && y->value == (int32_t)y->value)
        return build_with_const(b, op, x->inputs[0], y->value);
    if (x->op == OP_BOUNDED && is_const(y) && is_const(x->inputs[1]) && is_const(x->inputs[2]) &&
        (y->value <= x->inputs[1]->value || y->value > x->inputs[2]->value))
        return build_bool(b, y->value > x->inputs[2]->value);
    return NULL;
}

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, ANY_ORDER = 15 };

static const Node *comparison_in(const Node *condition) {
    const Node *test = condition->op == OP_NOT ? condition->inputs[0] : condition;
    return test->op == OP_LT || test->op == OP_EQ ? test : NULL;
}

/* The orders of `left` and the other operand for which the condition holds. */
static unsigned orders_of(const Node *condition, const Node *left) {
    const Node *test = comparison_in(condition);
    unsigned orders = test->op == OP_EQ ? EQUAL : test->inputs[0] == left ? LESS : GREATER;
    return test == condition ? orders : ANY_ORDER ^ orders;
}

/* lcmp, fcmp and dcmp leave two comparisons of the same operands where the source had one. */
static Node *fold_two_comparisons(Builder *b, Op op, const Node *first, const Node *second) {
    const Node *test = comparison_in(first), *other = comparison_in(second);
    if (!test || !other || (op != OP_AND && op != OP_OR))
        return NULL;
    Node *x = test->inputs[0], *y = test->inputs[1];
    if (x == y ||
        !((other->inputs[0] == x && other->inputs[1] == y) || (other->inputs[0] == y && other->inputs[1] == x)))
        return NULL;
    unsigned possible = type_is_real(x->type) ? ANY_ORDER : ANY_ORDER ^ UNORDERED;
    unsigned orders = possible & (op == OP_AND ? orders_of(first, x) & orders_of(second, x)
                                               : orders_of(first, x) | orders_of(second, x));
    for (unsigned order = LESS; order <= GREATER; order *= 2) {
        if (orders != order && orders != (possible ^ order))
            continue;
        Node *single =
            order == GREATER ? build_binary(b, OP_LT, y, x) : build_binary(b, order == LESS ? OP_LT : OP_EQ, x, y);
        return orders == order ? single : build_not(b, single);
    }
    return NULL;
}

static Node *fold_with_constant(Builder *b, Op op, Node *x, Node *y) {
    bool zero = y->value == 0, one = y->value == 1;
    bool all_ones = y->value == (x->type == TYPE_BOOL ? 1 : -1);
    switch (op) {
    case OP_ADD:
        if (x->op == OP_ADD && is_const(x->inputs[1]))
            return build_binary(b, OP_ADD, x->inputs[0], build_binary(b, OP_ADD, x->inputs[1], y));
        return zero ? x : NULL;
    case OP_SUB: return build_with_const(b, OP_ADD, x, (int64_t)(0 - (uint64_t)y->value));
    case OP_MUL: return zero ? y : one ? x : NULL;
    case OP_DIV: return one ? x : NULL;
    case OP_AND:
        if (y->value == 1 && x->op == OP_SELECT && node_is_const(x->inputs[1], 1) && node_is_const(x->inputs[2], 0))
            return x;
        return zero ? y : all_ones ? x : NULL;
    case OP_OR: return zero ? x : all_ones ? y : NULL;
    case OP_XOR: return zero ? x : NULL;
    case OP_SHL:
    case OP_SHR:
    case OP_USHR: return (y->value & (type_bits(x->type) - 1)) == 0 ? x : NULL;
    default: return NULL;
    }
}

static Node *fold_real_identity(Builder *b, Op op, Node *x, Node *y) {
    int exponent;
    /* The reciprocal of a power of two is exact. */
    if (op == OP_DIV && is_const(y) && fabs(frexp(node_real(y), &exponent)) == 0.5 && exponent > -100 && exponent < 100)
        return build_binary(b, OP_MUL, x, graph_real(b->graph, x->type, 1 / node_real(y)));
    return NULL;
}

static Node *fold_binary(Builder *b, Op op, Node *x, Node *y) {
    if (is_const(x) && (op_info[op].flags & COMMUTES))
        return build_binary(b, op, y, x);
    if (op_info[op].signature[0] == 'B')
        return fold_comparison(b, op, x, y);
    if (type_is_real(x->type))
        return fold_real_identity(b, op, x, y);
    if (is_const(y))
        return fold_with_constant(b, op, x, y);
    if (x == y && (op == OP_AND || op == OP_OR || op == OP_MIN || op == OP_MAX))
        return x;
    if (x == y && (op == OP_SUB || op == OP_XOR))
        return graph_const(b->graph, x->type, 0);
    if (x->type == TYPE_BOOL)
        return fold_two_comparisons(b, op, x, y);
    if (op == OP_SUB && x->op == OP_ADD && (x->inputs[0] == y || x->inputs[1] == y))
        return x->inputs[x->inputs[0] == y];
    /* x - x / n * n is how some people write x % n. */
    for (int side = 0; op == OP_SUB && y->op == OP_MUL && side < 2; side++) {
        const Node *quotient = y->inputs[side];
        if (quotient->op == OP_DIV && quotient->inputs[0] == x && quotient->inputs[1] == y->inputs[1 - side])
            return build_binary(b, OP_REM, x, quotient->inputs[1]);
    }
    return NULL;
}

Node *fold(Builder *b, Op op, Type type, Node *const *inputs) {
    Node *x = inputs[0];
    switch (op) {
    case OP_SELECT: return fold_select(b, x, inputs[1], inputs[2]);
    case OP_CONVERT: return fold_convert(b, type, x);
    case OP_BITCAST:
        return is_const(x) ? graph_const(b->graph, type, x->value) : x->op == OP_BITCAST ? x->inputs[0] : NULL;
    case OP_FMA:
        if (type == TYPE_F64 && is_const(x) && is_const(inputs[1]) && is_const(inputs[2]))
            return graph_real(b->graph, type, fma(node_real(x), node_real(inputs[1]), node_real(inputs[2])));
        return NULL;
    case OP_BOUNDED:
    case OP_RARE:
    case OP_DISTINCT:
    case OP_NATIVE: return NULL;
    default: break;
    }
    bool unary = strlen(op_info[op].signature) == 3;
    Node *y = unary ? x : inputs[1];
    if (is_const(x) && is_const(y)) {
        if (type_is_real(x->type))
            return fold_reals(b, op, x, y);
        return graph_const(b->graph, type, fold_integers(op, x->type, x->value, y->value));
    }
    if (unary)
        return x->op == op && (op == OP_NOT || op == OP_NEG) ? x->inputs[0] : NULL;
    return fold_binary(b, op, x, y);
}
