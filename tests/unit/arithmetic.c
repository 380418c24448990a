/* Constant folding and interval arithmetic, against Java's rules worked out another way: in wider integers, bit by
 * bit, and in each floating type's own precision. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "ir/builder.h"
#include "opt/ranges.h"
#include "unit.h"

typedef __int128 Wide;

static const Op integer_ops[] = {
    OP_ADD,  OP_SUB, OP_MUL, OP_DIV,       OP_REM,           OP_MUL_HIGH,       OP_AND, OP_OR, OP_XOR, OP_SHL, OP_SHR,
    OP_USHR, OP_MIN, OP_MAX, OP_BIT_COUNT, OP_LEADING_ZEROS, OP_TRAILING_ZEROS, OP_EQ,  OP_LT, OP_ULT};
static const int64_t integer_edges[] = {0,
                                        1,
                                        -1,
                                        2,
                                        -2,
                                        7,
                                        31,
                                        32,
                                        33,
                                        63,
                                        64,
                                        -65,
                                        0xFFFF,
                                        INT32_MAX,
                                        INT32_MIN,
                                        INT32_MIN + 1,
                                        UINT32_MAX,
                                        0x123456789ABCDEF,
                                        INT64_MAX,
                                        INT64_MIN,
                                        INT64_MIN + 1};
static const double real_edges[] = {
    0,       -0.0,         0.1,     0.5,     -0.5,         1,       -1.5,     2.5,       3,  0x1p24 - 1,
    0x1p-24, FLT_TRUE_MIN, FLT_MIN, FLT_MAX, DBL_TRUE_MIN, DBL_MAX, INFINITY, -INFINITY, NAN};

static int64_t wrap(Type type, Wide value) {
    return type == TYPE_I32 ? (int32_t)value : (int64_t)value;
}

static int64_t count_bits(Op op, int bits, Wide x) {
    int ones = 0, lowest = bits, highest = -1;
    for (int bit = 0; bit < bits; bit++) {
        if (x >> bit & 1) {
            ones++;
            lowest = MIN(lowest, bit);
            highest = bit;
        }
    }
    return op == OP_BIT_COUNT ? ones : op == OP_TRAILING_ZEROS ? lowest : bits - 1 - highest;
}

static int64_t reference(Op op, Type type, Wide x, Wide y) {
    int bits = (int)type_bits(type);
    Wide modulus = (Wide)1 << bits, scale = (Wide)1 << (y & (bits - 1));
    Wide unsigned_x = x < 0 ? x + modulus : x, unsigned_y = y < 0 ? y + modulus : y;
    switch (op) {
    case OP_ADD: return wrap(type, x + y);
    case OP_SUB: return wrap(type, x - y);
    case OP_MUL: return wrap(type, x * y);
    case OP_DIV: return y ? wrap(type, x / y) : 0;
    case OP_REM: return y ? wrap(type, x % y) : 0;
    case OP_MUL_HIGH: return wrap(type, (x * y - (uint64_t)(x * y)) / modulus);
    case OP_AND: return wrap(type, x & y);
    case OP_OR: return wrap(type, x | y);
    case OP_XOR: return wrap(type, x ^ y);
    case OP_SHL: return wrap(type, x * scale);
    case OP_SHR: return wrap(type, x / scale - (x % scale < 0));
    case OP_USHR: return wrap(type, unsigned_x / scale);
    case OP_MIN: return wrap(type, x < y ? x : y);
    case OP_MAX: return wrap(type, x < y ? y : x);
    case OP_EQ: return x == y;
    case OP_LT: return x < y;
    case OP_ULT: return unsigned_x < unsigned_y;
    default: return count_bits(op, bits, x);
    }
}

static bool is_defined(Op op, Type type, int64_t y) {
    return op == OP_MUL_HIGH ? type == TYPE_I64 : y != 0 || (op != OP_DIV && op != OP_REM);
}

static Builder new_builder(Arena *arena) {
    Graph *graph = graph_new(arena);
    return builder_in(graph, graph_function(graph));
}

static Node *apply(Builder *b, Op op, Node *x, Node *y) {
    return strlen(op_info[op].signature) == 3 ? build_unary(b, op, x) : build_binary(b, op, x, y);
}

/* The value of an expression whose argument is `x`. */
static int64_t evaluate(const Node *node, int64_t x) {
    if (!node->input_count)
        return node->op == OP_CONST ? node->value : x;
    return reference(node->op, node->inputs[0]->type, evaluate(node->inputs[0], x),
                     evaluate(node->inputs[node->input_count - 1], x));
}

static void check_integers(Builder *b, Op op, Type type, int64_t x, int64_t y) {
    Node *left = graph_const(b->graph, type, x), *right = graph_const(b->graph, type, y);
    Node *unknown = graph_arg(b->graph, type, ARG_FIELD, 0, 0), *folded = apply(b, op, left, right);
    if (!is_defined(op, type, y))
        return;
    int64_t expected = reference(op, type, x, y);
    if (!node_is_const(folded, expected) || evaluate(apply(b, op, unknown, right), x) != expected ||
        evaluate(apply(b, op, left, unknown), y) != expected ||
        (x == y && evaluate(apply(b, op, unknown, unknown), x) != expected))
        fail_msg("%s %s %" PRId64 " %" PRId64 " is not %" PRId64, op_info[op].text, type_names[type], x, y, expected);
}

TEST(integer_folding_follows_java_at_the_edges) {
    Builder b = new_builder(arena);
    for (Type type = TYPE_I32; type <= TYPE_I64; type++)
        for (size_t op = 0; op < COUNT_OF(integer_ops); op++)
            for (size_t i = 0; i < COUNT_OF(integer_edges); i++)
                for (size_t j = 0; j < COUNT_OF(integer_edges); j++)
                    check_integers(&b, integer_ops[op], type, wrap(type, integer_edges[i]),
                                   wrap(type, integer_edges[j]));
}

static void assert_real(const Node *node, double expected) {
    assert_int_equal(node->op, OP_CONST);
    double actual = node_real(node);
    if (isnan(expected) ? !isnan(actual) : actual != expected || !signbit(actual) != !signbit(expected))
        fail_msg("%a is not %a", actual, expected);
}

#define CHECK_REALS(b, type, T, suffix, first, second) \
    do { \
        T x = (T)(first), y = (T)(second); \
        Node *left = graph_real(b.graph, type, x), *right = graph_real(b.graph, type, y); \
        assert_real(build_binary(&b, OP_ADD, left, right), x + y); \
        assert_real(build_binary(&b, OP_SUB, left, right), x - y); \
        assert_real(build_binary(&b, OP_MUL, left, right), x *y); \
        assert_real(build_binary(&b, OP_DIV, left, right), x / y); \
        assert_real(build_unary(&b, OP_NEG, left), -x); \
        assert_real(build_unary(&b, OP_ABS, left), fabs##suffix(x)); \
        assert_real(build_unary(&b, OP_SQRT, left), sqrt##suffix(x)); \
        assert_real(build_unary(&b, OP_FLOOR, left), floor##suffix(x)); \
        assert_real(build_unary(&b, OP_CEIL, left), ceil##suffix(x)); \
        assert_real(build_unary(&b, OP_RINT, left), rint##suffix(x)); \
        assert_true(node_is_const(build_binary(&b, OP_EQ, left, right), x == y)); \
        assert_true(node_is_const(build_binary(&b, OP_LT, left, right), x < y)); \
        assert_true(node_is_const(build_binary(&b, OP_LE, left, right), x <= y)); \
    } while (0)

TEST(real_folding_keeps_the_bits_at_the_edges) {
    Builder b = new_builder(arena);
    for (size_t i = 0; i < COUNT_OF(real_edges); i++) {
        for (size_t j = 0; j < COUNT_OF(real_edges); j++) {
            CHECK_REALS(b, TYPE_F32, float, f, real_edges[i], real_edges[j]);
            CHECK_REALS(b, TYPE_F64, double, , real_edges[i], real_edges[j]);
        }
    }
}

TEST(casts_saturate_and_round_once) {
    static const struct {
        double real;
        int64_t as_int, as_long;
    } casts[] = {
        {NAN, 0, 0},
        {-1.9, -1, -1},
        {0x1p31 - 0.5, INT32_MAX, INT32_MAX},
        {0x1p31, INT32_MAX, 0x80000000},
        {-0x1p31 - 1, INT32_MIN, INT32_MIN - INT64_C(1)},
        {0x1p63 - 1024, INT32_MAX, INT64_MAX - 1023},
        {0x1p63, INT32_MAX, INT64_MAX},
        {-INFINITY, INT32_MIN, INT64_MIN},
    };
    Builder b = new_builder(arena);
    for (size_t i = 0; i < COUNT_OF(casts); i++) {
        Node *real = graph_real(b.graph, TYPE_F64, casts[i].real);
        assert_true(node_is_const(build_convert(&b, TYPE_I32, real), casts[i].as_int));
        assert_true(node_is_const(build_convert(&b, TYPE_I64, real), casts[i].as_long));
    }
    assert_true(node_is_const(build_convert(&b, TYPE_I32, graph_const(b.graph, TYPE_I64, UINT32_MAX)), -1));
    /* By way of a double, this would round down twice. */
    Node *above_a_tie = graph_const(b.graph, TYPE_I64, (INT64_C(1) << 60) + (INT64_C(1) << 36) + 1);
    assert_real(build_convert(&b, TYPE_F32, above_a_tie), 0x1p60 + 0x1p37);
}

static int64_t random_integer(Type type) {
    Wide near_edge = (Wide)integer_edges[unit_random() % COUNT_OF(integer_edges)] + unit_random() % 5 - 2;
    return wrap(type, unit_random() % 2 ? near_edge : (int64_t)unit_random() >> unit_random() % 64);
}

static Range random_range(Type type) {
    int64_t x = random_integer(type);
    int64_t y = unit_random() % 2 ? random_integer(type) : wrap(type, (Wide)x + unit_random() % 3);
    return (Range){MIN(x, y), MAX(x, y)};
}

static int64_t random_member(Range range) {
    uint64_t choice = unit_random() % 4;
    Wide inside = range.low + unit_random() % ((Wide)range.high - range.low + 1);
    return choice == 0 ? range.low : choice == 1 ? range.high : (int64_t)inside;
}

TEST(intervals_contain_every_concrete_result) {
    for (size_t trial = 0; trial < 400000; trial++) {
        Op op = integer_ops[trial % COUNT_OF(integer_ops)];
        Type type = unit_random() % 2 ? TYPE_I32 : TYPE_I64;
        Range inputs[3] = {random_range(type), random_range(type)};
        Node node = {.op = op, .type = *op_info[op].signature == 'B' ? TYPE_BOOL : type};
        Range range = range_of_operation(&node, inputs);
        int64_t x = random_member(inputs[0]), y = random_member(inputs[1]), result = reference(op, type, x, y);
        if (is_defined(op, type, y) && (result < range.low || result > range.high))
            fail_msg("trial %zu: %s %s %" PRId64 " %" PRId64 " is outside [%" PRId64 ", %" PRId64 "]", trial,
                     op_info[op].text, type_names[type], x, y, range.low, range.high);
    }
}

TEST(intervals_are_tight_for_index_arithmetic) {
    static const struct {
        Op op;
        Range inputs[3], result;
    } examples[] = {
        {OP_ADD, {{0, 9}, {-1, 1}}, {-1, 10}},        {OP_MUL, {{-2, 9}, {3, 4}}, {-8, 36}},
        {OP_DIV, {{0, 99}, {10, 10}}, {0, 9}},        {OP_REM, {{0, 99}, {10, 10}}, {0, 9}},
        {OP_AND, {{-50, 999}, {255, 255}}, {0, 255}}, {OP_USHR, {{-1, 1}, {24, 24}}, {0, 255}},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        Range range = range_of_operation(&(Node){.op = examples[i].op, .type = TYPE_I32}, examples[i].inputs);
        assert_int_equal(range.low, examples[i].result.low);
        assert_int_equal(range.high, examples[i].result.high);
    }
}
