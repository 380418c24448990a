/* Pure operations. None may trap or give poison, whatever an inactive lane holds. */
#include "target/llvm/emitter.h"

typedef struct {
    Emitter *e;
    bool vector;
    Type input; /* the type of the last input */
    Name type;  /* and its form */
    Name inputs[3];
} Operation;

static Name binary(const Operation *o, Name instruction, Name x, Name y) {
    return value(o->e, "%s %s %s, %s", instruction, o->type, x, y);
}

static Name number(const Operation *o, int64_t bits) {
    return constant(o->e, o->input, bits, o->vector);
}

static Name choose(const Operation *o, Name type, Name condition, Name x, Name y) {
    return value(o->e, "select %s %s, %s %s, %s %s", form_type(o->e, TYPE_BOOL, o->vector), condition, type, x, type,
                 y);
}

static Name intrinsic(const Operation *o, Name name, uint32_t count, Name flag) {
    Text parameters = {.arena = o->e->arena}, arguments = parameters;
    for (uint32_t i = 0; i < count; i++) {
        text_printf(&parameters, "%s%s", i ? ", " : "", o->type);
        text_printf(&arguments, "%s%s %s", i ? ", " : "", o->type, o->inputs[i]);
    }
    text_printf(&parameters, "%s", flag ? ", i1" : "");
    text_printf(&arguments, "%s%s)", flag ? ", i1 " : "", flag ? flag : "");
    return call_intrinsic(o->e, o->type, name, text_string(&parameters), text_string(&arguments));
}

static Name real_number(Emitter *e, double x) {
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return constant(e, TYPE_F64, bits, true);
}

/* There is no vector division, but a double holds the quotient of two ints closely enough to truncate. A divisor that
 * the lanes share is inverted once, a little too large so that whole quotients are not missed. */
static Name divide_ints(const Operation *o, Name x, Name y, bool is_shared) {
    Emitter *e = o->e;
    Operation reals = {e, true, TYPE_F64, form_type(e, TYPE_F64, true)};
    Name dividend = value(e, "sitofp %s %s to %s", o->type, x, reals.type),
         divisor = value(e, "sitofp %s %s to %s", o->type, y, reals.type);
    Name quotient = is_shared
                        ? binary(&reals, "fmul", dividend, binary(&reals, "fdiv", real_number(e, 1 + 0x1p-40), divisor))
                        : binary(&reals, "fdiv", dividend, divisor);
    return value(e, "fptosi %s %s to %s", reals.type, quotient, o->type);
}

/* Each round takes a quotient that is never too large. After two, at most one divisor remains. */
static Name divide_longs(const Operation *o, Name x, Name y) {
    Emitter *e = o->e;
    Operation reals = {e, true, TYPE_F64, form_type(e, TYPE_F64, true)};
    Name rest = intrinsic(&(Operation){e, true, o->input, o->type, {x}}, "abs", 1, "false");
    Name divisor = intrinsic(&(Operation){e, true, o->input, o->type, {y}}, "abs", 1, "false"), quotient = number(o, 0);
    Name inverse = binary(&reals, "fdiv", real_number(e, 1 - 0x1p-50),
                          value(e, "uitofp %s %s to %s", o->type, divisor, reals.type));
    for (int round = 0; round < 2; round++) {
        Name estimate = binary(&reals, "fmul", value(e, "uitofp %s %s to %s", o->type, rest, reals.type), inverse);
        Name part = value(e, "fptosi %s %s to %s", reals.type, estimate, o->type);
        quotient = binary(o, "add", quotient, part);
        rest = binary(o, "sub", rest, binary(o, "mul", part, divisor));
    }
    quotient =
        choose(o, o->type, binary(o, "icmp uge", rest, divisor), binary(o, "add", quotient, number(o, 1)), quotient);
    return choose(o, o->type, binary(o, "icmp slt", binary(o, "xor", x, y), number(o, 0)),
                  binary(o, "sub", number(o, 0), quotient), quotient);
}

static Name divide_integers(const Operation *o, const Node *node) {
    const Node *divisor = node->inputs[1];
    Name x = o->inputs[0], y = o->inputs[1];
    /* Vectors have no high multiply for longs, so LLVM would take the lanes one at a time. */
    bool is_cheap = !o->vector || o->input == TYPE_I32 || __builtin_popcountll((uint64_t)divisor->value) == 1;
    bool is_safe =
        o->e->target == TARGET_PTX || (divisor->op == OP_CONST && divisor->value != 0 && divisor->value != -1);
    if (is_safe && is_cheap)
        return binary(o, node->op == OP_DIV ? "sdiv" : "srem", x, y);
    /* 0 and -1 could trap. Dividing by 1 instead leaves the right remainder. */
    Name awkward = binary(o, "icmp ult", binary(o, "add", y, number(o, 1)), number(o, 2));
    y = choose(o, o->type, awkward, number(o, 1), y);
    Name quotient = !o->vector             ? binary(o, "sdiv", x, y)
                    : o->input == TYPE_I32 ? divide_ints(o, x, y, is_uniform(o->e, divisor) || o->e->probed)
                                           : divide_longs(o, x, y);
    if (node->op == OP_REM)
        return binary(o, "sub", x, binary(o, "mul", quotient, y));
    return choose(o, o->type, awkward, binary(o, "sub", number(o, 0), x), quotient);
}

/* From 32-bit halves, which vector units can multiply. */
static Name multiply_high(const Operation *o) {
    Name low[2], high[2], half = number(o, 32), lower = number(o, UINT32_MAX);
    for (int i = 0; i < 2; i++) {
        low[i] = binary(o, "and", o->inputs[i], lower);
        high[i] = binary(o, "ashr", o->inputs[i], half);
    }
    Name carry = binary(o, "lshr", binary(o, "mul", low[0], low[1]), half);
    Name first = binary(o, "add", binary(o, "mul", high[0], low[1]), carry);
    Name second = binary(o, "add", binary(o, "mul", low[0], high[1]), binary(o, "and", first, lower));
    Name top = binary(o, "add", binary(o, "mul", high[0], high[1]), binary(o, "ashr", first, half));
    return binary(o, "add", top, binary(o, "ashr", second, half));
}

static Name saturate(const Operation *o, Type to) {
    Emitter *e = o->e;
    Name x = o->inputs[0], type = form_type(e, to, o->vector);
    int64_t largest = to == TYPE_I32 ? INT32_MAX : INT64_MAX;
    /* The bits of 2^31 or 2^63, and of its negation. */
    int64_t exponent = type_bits(to) - 1,
            edge = o->input == TYPE_F32 ? (127 + exponent) << 23 : (1023 + exponent) << 52;
    Name least = number(o, edge | (o->input == TYPE_F32 ? INT32_MIN : INT64_MIN));
    Name below = choose(o, type, binary(o, "fcmp ole", x, least), constant(e, to, -largest - 1, o->vector),
                        constant(e, to, 0, o->vector));
    Name result =
        choose(o, type, binary(o, "fcmp ogt", x, least), value(e, "fptosi %s %s to %s", o->type, x, type), below);
    return choose(o, type, binary(o, "fcmp oge", x, number(o, edge)), constant(e, to, largest, o->vector), result);
}

static Name convert(const Operation *o, Type to) {
    if (to == o->input)
        return o->inputs[0];
    if (type_is_real(o->input) && type_is_integer(to))
        return saturate(o, to);
    bool widens = type_bits(to) > type_bits(o->input);
    Name instruction = type_is_real(o->input) ? (widens ? "fpext" : "fptrunc")
                       : type_is_real(to)     ? "sitofp"
                       : widens               ? "sext"
                                              : "trunc";
    return value(o->e, "%s %s %s to %s", instruction, o->type, o->inputs[0], form_type(o->e, to, o->vector));
}

/* These JNI functions use neither their environment nor their class. */
static Name call_native(const Operation *o, const Node *node) {
    Emitter *e = o->e;
    Name function = value(e, "inttoptr i64 %s to ptr", operand(e, node->inputs[0], false));
    if (!o->vector)
        return value(e, "call double %s(ptr null, ptr null, double %s, double %s)", function, o->inputs[1],
                     o->inputs[2]);
    Name xs = spill(e, "double", o->inputs[1]), ys = spill(e, "double", o->inputs[2]);
    LaneLoop loop = begin_lanes(e);
    Name at = lane_address(e, &loop, "double", xs), x = value(e, "load double, ptr %s", at);
    Name y = value(e, "load double, ptr %s", lane_address(e, &loop, "double", ys));
    statement(e, "store double %s, ptr %s",
              value(e, "call double %s(ptr null, ptr null, double %s, double %s)", function, x, y), at);
    end_lanes(e, &loop);
    return value(e, "load %s, ptr %s, align 64", o->type, xs);
}

Name emit_arithmetic(Emitter *e, const Node *node) {
    static const struct {
        Name integer, real, intrinsic;
    } simple[OP_COUNT] = {
        [OP_ADD] = {"add", "fadd"},
        [OP_SUB] = {"sub", "fsub"},
        [OP_MUL] = {"mul", "fmul"},
        [OP_DIV] = {NULL, "fdiv"},
        [OP_AND] = {"and"},
        [OP_OR] = {"or"},
        [OP_XOR] = {"xor"},
        [OP_EQ] = {"icmp eq", "fcmp oeq"},
        [OP_LT] = {"icmp slt", "fcmp olt"},
        [OP_LE] = {NULL, "fcmp ole"},
        [OP_ULT] = {"icmp ult"},
        [OP_MIN] = {.intrinsic = "smin"},
        [OP_MAX] = {.intrinsic = "smax"},
        [OP_BIT_COUNT] = {.intrinsic = "ctpop"},
        [OP_ABS] = {.intrinsic = "fabs"},
        [OP_SQRT] = {.intrinsic = "sqrt"},
        [OP_FLOOR] = {.intrinsic = "floor"},
        [OP_CEIL] = {.intrinsic = "ceil"},
        [OP_RINT] = {.intrinsic = "rint"},
        [OP_FMA] = {.intrinsic = "fma"},
    };
    Operation o = {.e = e, .vector = is_varying(e, node), .input = node->inputs[node->input_count - 1]->type};
    o.type = form_type(e, o.input, o.vector);
    for (uint32_t i = 0; i < node->input_count; i++)
        o.inputs[i] = operand(e, node->inputs[i], o.vector);
    Name x = o.inputs[0], y = o.inputs[1];
    Name instruction = type_is_real(o.input) ? simple[node->op].real : simple[node->op].integer;
    if ((node->flags & NODE_RELAXED) && e->target == TARGET_PTX && node->type == TYPE_F32 &&
        (node->op == OP_DIV || node->op == OP_SQRT))
        return intrinsic(&o, node->op == OP_DIV ? "nvvm.div.approx.f" : "nvvm.sqrt.approx.f", node->input_count, NULL);
    if ((node->flags & NODE_RELAXED) && instruction)
        instruction = named(e, "%s reassoc nsz", instruction);
    /* A proof covers active lanes only. */
    if ((node->flags & NODE_PROVEN) && is_uniform(e, node))
        instruction = node->op == OP_DIV ? "udiv" : node->op == OP_REM ? "urem" : named(e, "%s nsw", instruction);
    if (instruction)
        return binary(&o, instruction, x, y);
    if (simple[node->op].intrinsic)
        return intrinsic(&o, simple[node->op].intrinsic, node->input_count, NULL);
    switch (node->op) {
    case OP_DIV:
    case OP_REM: return divide_integers(&o, node);
    case OP_MUL_HIGH: return multiply_high(&o);
    case OP_SHL:
    case OP_SHR:
    case OP_USHR:
        instruction = node->op == OP_SHL ? "shl" : node->op == OP_SHR ? "ashr" : "lshr";
        return binary(&o, instruction, x, binary(&o, "and", y, number(&o, type_bits(o.input) - 1)));
    case OP_LEADING_ZEROS: return intrinsic(&o, "ctlz", 1, "false");
    case OP_TRAILING_ZEROS: return intrinsic(&o, "cttz", 1, "false");
    case OP_NEG: return value(e, "fneg %s %s", o.type, x);
    case OP_NOT: return binary(&o, "xor", x, number(&o, true));
    case OP_SELECT: return choose(&o, o.type, x, y, o.inputs[2]);
    case OP_CONVERT: return convert(&o, node->type);
    case OP_BITCAST: return value(e, "bitcast %s %s to %s", o.type, x, form_type(e, node->type, o.vector));
    case OP_NATIVE: return call_native(&o, node);
    default: return x; /* OP_BOUNDED, OP_DISTINCT and OP_RARE only inform the analyses */
    }
}
