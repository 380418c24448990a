/* Interval arithmetic for the IR's operations. A result that may wrap covers its whole type. */
#include "ir/builder.h"
#include "opt/ranges.h"

typedef __int128 Wide;

Range range_of_type(Type type) {
    return type == TYPE_BOOL  ? (Range){0, 1}
           : type == TYPE_I32 ? (Range){INT32_MIN, INT32_MAX}
                              : (Range){INT64_MIN, INT64_MAX};
}

static Range fit(Type type, Wide low, Wide high) {
    Range all = range_of_type(type);
    return low < all.low || high > all.high ? all : (Range){(int64_t)low, (int64_t)high};
}

static Range hull(Type type, Wide a, Wide b, Wide c, Wide d) {
    return fit(type, MIN(MIN(a, b), MIN(c, d)), MAX(MAX(a, b), MAX(c, d)));
}

static Range multiply(Type type, Range x, Wide low, Wide high) {
    return hull(type, x.low * low, x.low * high, x.high * low, x.high * high);
}

static Range remainder_of(Type type, Range x, Range y) {
    if (y.low <= 0 && y.high >= 0)
        return range_of_type(type);
    if (x.low >= 0 && y.low == y.high && y.low > 0 && x.low / y.low == x.high / y.low)
        return (Range){x.low % y.low, x.high % y.low};
    Wide largest = MAX(-(Wide)y.low, (Wide)y.high) - 1;
    return fit(type, MAX(MIN(x.low, 0), -largest), MIN(MAX(x.high, 0), largest));
}

static Range shift(Op op, Type type, Range x, Range y) {
    unsigned bits = type_bits(type);
    if (y.low == y.high)
        y.low = y.high = y.low & (bits - 1);
    if (y.low < 0 || y.high >= bits)
        y = (Range){0, bits - 1};
    if (op == OP_SHL)
        return multiply(type, x, (Wide)1 << y.low, (Wide)1 << y.high);
    if (op == OP_SHR || x.low >= 0)
        return hull(type, x.low >> y.low, x.low >> y.high, x.high >> y.low, x.high >> y.high);
    return fit(type, 0, (((Wide)1 << bits) - 1) >> y.low);
}

static Range bitwise(Op op, Type type, Range x, Range y) {
    if (type == TYPE_BOOL && op != OP_XOR)
        return op == OP_AND ? (Range){x.low & y.low, x.high & y.high} : (Range){x.low | y.low, x.high | y.high};
    if (op == OP_AND && (x.low >= 0 || y.low >= 0))
        return (Range){0, MIN(x.low >= 0 ? x.high : INT64_MAX, y.low >= 0 ? y.high : INT64_MAX)};
    if (x.low < 0 || y.low < 0)
        return range_of_type(type);
    return (Range){0, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(x.high | y.high | 1)))};
}

static Range compare(Op op, Range x, Range y) {
    if (op == OP_EQ)
        return (Range){x.low == x.high && y.low == y.high && x.low == y.low, x.low <= y.high && y.low <= x.high};
    if (op == OP_ULT && (x.low < 0 || y.low < 0))
        return range_of_type(TYPE_BOOL);
    return (Range){x.high < y.low, x.low < y.high};
}

static bool is_bitwise(Op op) {
    return op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_USHR || op == OP_BIT_COUNT ||
           op == OP_LEADING_ZEROS || op == OP_TRAILING_ZEROS;
}

Range range_of_operation(const Node *node, const Range *inputs) {
    Type type = node->type;
    Range x = inputs[0], y = inputs[1];
    if (is_bitwise(node->op) && type_is_integer(type) && x.low == x.high && y.low == y.high) {
        int64_t exact = fold_integers(node->op, type, x.low, y.low);
        exact = type == TYPE_I32 ? (int32_t)exact : exact;
        return (Range){exact, exact};
    }
    switch (node->op) {
    case OP_ADD: return fit(type, (Wide)x.low + y.low, (Wide)x.high + y.high);
    case OP_SUB: return fit(type, (Wide)x.low - y.high, (Wide)x.high - y.low);
    case OP_MUL: return multiply(type, x, y.low, y.high);
    case OP_DIV:
        if (y.low <= 0)
            return range_of_type(type);
        return hull(type, x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high);
    case OP_REM: return remainder_of(type, x, y);
    case OP_SHL:
    case OP_SHR:
    case OP_USHR: return shift(node->op, type, x, y);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return bitwise(node->op, type, x, y);
    case OP_MIN: return (Range){MIN(x.low, y.low), MIN(x.high, y.high)};
    case OP_MAX: return (Range){MAX(x.low, y.low), MAX(x.high, y.high)};
    case OP_BIT_COUNT:
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS: return (Range){0, type_bits(type)};
    case OP_EQ:
    case OP_LT:
    case OP_ULT: return compare(node->op, x, y);
    case OP_NOT: return (Range){!x.high, !x.low};
    case OP_SELECT: return range_union(y, inputs[2]);
    case OP_CONVERT: return fit(type, x.low, x.high);
    case OP_DISTINCT: return x;
    case OP_BOUNDED: {
        int64_t low = MAX(MIN(x.low, INT32_MAX), y.low);
        return (Range){low, MAX(low, MIN(x.high, inputs[2].high))};
    }
    default: return range_of_type(type);
    }
}
