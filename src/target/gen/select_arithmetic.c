/* Pure operations. Gen widens a dword source of a 64-bit operation, and multiplies only dwords. Its conversions
 * saturate and turn NaN into 0, as Java's do. */
#include "target/gen/selector.h"

/* How far ahead a truncated long looks for its only use. */
enum { NEAR_USES = 8 };

static Operand negated(Operand x) {
    if (x.file != FILE_IMMEDIATE)
        x.negated = !x.negated;
    else if (data_types[x.type].is_real)
        x.bits ^= UINT64_C(1) << (8 * type_bytes(x.type) - 1);
    else
        x = immediate(x.type, (int64_t)(0 - x.bits));
    return x;
}

Operand modified_operand(Selector *s, const Node *node) {
    if (node->op != OP_NEG && node->op != OP_ABS)
        return operand_of(s, node);
    Operand x = in_register(s, modified_operand(s, node->inputs[0]));
    x.absolute |= node->op == OP_ABS;
    x.negated = node->op == OP_NEG && !x.negated;
    return x;
}

static bool has_constant(const Node *node, Op op, int64_t constant) {
    return node->op == op && node_is_const(node->inputs[1], constant);
}

static bool has_some_constant(const Node *node, Op op) {
    return node->op == op && node->inputs[1]->op == OP_CONST;
}

/* The byte or word that an `and` picks out of an int, where it lies; null if it is not that. */
static Operand masked_part(Selector *s, const Node *node) {
    bool is_byte = has_constant(node, OP_AND, UINT8_MAX);
    if (!is_byte && !has_constant(node, OP_AND, UINT16_MAX))
        return NO_OPERAND;
    const Node *x = node->inputs[0];
    uint32_t type = is_byte ? GEN_UB : GEN_UW, bytes = type_bytes(type), skipped = 0;
    if ((has_some_constant(x, OP_SHR) || has_some_constant(x, OP_USHR)) &&
        x->inputs[1]->value % (is_byte ? 8 : 16) == 0) {
        skipped = (uint32_t)x->inputs[1]->value % 32 / 8;
        x = x->inputs[0];
    }
    Operand whole = skipped || is_null(&s->nodes[x->id].narrow) ? operand_of(s, x) : s->nodes[x->id].narrow;
    if (whole.file == FILE_IMMEDIATE || type_bytes(whole.type) < bytes || whole.stride * type_bytes(whole.type) > 4)
        return NO_OPERAND;
    whole.offset += skipped;
    whole.stride *= type_bytes(whole.type) / bytes;
    return retyped(whole, type);
}

Operand narrowed(Selector *s, const Node *node) {
    if (node->type != TYPE_I64)
        return is_null(&s->nodes[node->id].narrow) ? modified_operand(s, node) : s->nodes[node->id].narrow;
    if (node->op == OP_CONVERT && node->inputs[0]->type == TYPE_I32)
        return operand_of(s, node->inputs[0]);
    if (has_constant(node, OP_SHR, 32) || has_constant(node, OP_USHR, 32))
        return half_of(operand_of(s, node->inputs[0]), node->op == OP_SHR ? GEN_D : GEN_UD, true);
    if (has_constant(node, OP_AND, UINT32_MAX)) {
        Operand x = narrowed(s, node->inputs[0]);
        return x.type == GEN_Q ? half_of(x, GEN_UD, false) : retyped(x, GEN_UD);
    }
    if (node->op == OP_ARG && s->graph->args.items[node->value].kind == ARG_MULTIPLIER)
        return half_of(operand_of(s, node), GEN_UD, false);
    if (node->op == OP_CONST && (node->value == (int32_t)node->value || node->value == (uint32_t)node->value))
        return immediate(node->value == (int32_t)node->value ? GEN_D : GEN_UD, node->value);
    return operand_of(s, node);
}

static Operand low_dword(Operand x) {
    return type_bytes(x.type) == 8 ? half_of(x, GEN_D, false) : retyped(x, GEN_D);
}

static Instruction *emit_binary(Selector *s, uint32_t opcode, Operand to, Operand x, Operand y) {
    bool commutes = opcode != GEN_SHL && opcode != GEN_SHR && opcode != GEN_ASR && opcode != GEN_MATH;
    bool swaps = commutes && x.file == FILE_IMMEDIATE;
    Operand first = in_register(s, swaps ? y : x), second = swaps ? x : y;
    /* A short immediate beside a short source would make the operation short. */
    second = type_bytes(first.type) < type_bytes(GEN_D) ? second : as_second(s, second);
    return emit_step(s, opcode, to, first, second);
}

/* One source must be whole, or the operation would be narrow too. */
static void emit_widening(Selector *s, uint32_t opcode, Operand to, const Node *node) {
    const Node *left = node->inputs[0], *right = node->inputs[1];
    bool widens = opcode == GEN_ADD || node->type == TYPE_I64;
    Operand y = widens ? narrowed(s, right) : operand_of(s, right);
    emit_binary(s, opcode, to, widens && y.type == to.type ? narrowed(s, left) : modified_operand(s, left), y);
}

static Operand binary(Selector *s, uint32_t opcode, Operand x, Operand y) {
    Operand result = new_value(s, GEN_D, !x.stride && !y.stride);
    emit_binary(s, opcode, result, x, y);
    return result;
}

/* The product of the low halves, with the other two that matter added to its high half. */
static void multiply_longs(Selector *s, Operand to, const Node *node) {
    Operand factors[2] = {narrowed(s, node->inputs[0]), narrowed(s, node->inputs[1])}, low[2], cross = NO_OPERAND;
    if (factors[0].type != GEN_Q && factors[1].type != GEN_Q) {
        emit_binary(s, GEN_MUL, to, factors[0], factors[1]);
        return;
    }
    for (int i = 0; i < 2; i++)
        low[i] = retyped(low_dword(factors[i]), GEN_UD);
    for (int i = 0; i < 2; i++) {
        Operand high = half_of(operand_of(s, node->inputs[i]), GEN_D, true);
        if (factors[i].type == GEN_UD || (high.file == FILE_IMMEDIATE && !high.bits))
            continue;
        Operand product = binary(s, GEN_MUL, high, retyped(low[!i], GEN_D));
        cross = is_null(&cross) ? product : binary(s, GEN_ADD, cross, product);
    }
    emit_binary(s, GEN_MUL, retyped(to, GEN_UQ), low[0], low[1]);
    emit_step(s, GEN_ADD, half_of(to, GEN_D, true), half_of(to, GEN_D, true), cross);
}

static Operand shift_distance(Selector *s, const Node *distance) {
    if (distance->op == OP_CONST)
        return immediate(GEN_D, distance->value & (type_bits(distance->type) - 1));
    Operand bits = distance->type == TYPE_I64 ? narrowed(s, distance) : operand_of(s, distance);
    return bits.type == GEN_Q ? bits : retyped(bits, GEN_UD);
}

static void shift(Selector *s, Operand to, const Node *node) {
    bool widens = node->op == OP_SHL && node->type == TYPE_I64 && node->inputs[1]->op == OP_CONST;
    Operand x = widens ? narrowed(s, node->inputs[0]) : operand_of(s, node->inputs[0]);
    uint32_t opcode = node->op == OP_SHL ? GEN_SHL : node->op == OP_SHR ? GEN_ASR : GEN_SHR;
    if (node->op == OP_USHR)
        to.type = x.type = x.type == GEN_Q ? GEN_UQ : GEN_UD;
    emit_binary(s, opcode, to, x, shift_distance(s, node->inputs[1]));
}

static void choose(Selector *s, Operand to, const Node *node) {
    uint32_t type = type_bytes(to.type) == 8 ? GEN_Q : GEN_D;
    Operand x = retyped(operand_of(s, node->inputs[1]), type), y = retyped(operand_of(s, node->inputs[2]), type);
    bool swaps = x.file == FILE_IMMEDIATE;
    Predicate predicate = predicate_of(s, node->inputs[0], to.stride);
    set_predicate(emit_binary(s, GEN_SEL, retyped(to, type), x, y), swaps ? opposite(predicate) : predicate);
}

/* Doubles cannot be replicated as floats can, so a uniform one fills the two registers that each half reads. */
static void multiply_and_add(Selector *s, Operand to, const Node *node) {
    Operand sources[3];
    for (int i = 0; i < 3; i++) {
        Operand x = modified_operand(s, node->inputs[(i + 2) % 3]);
        bool replicates = !x.stride && (x.type == GEN_F || !to.stride);
        sources[i] = replicates ? in_register(s, x) : in_rows(s, x, 2 * REGISTER_BYTES);
    }
    emit_step(s, GEN_MAD, to, sources[0], sources[1])->sources[2] = sources[2];
}

static bool is_used_only_nearby(const Selector *s, const Node *node) {
    const Node *user = node->next;
    for (int i = 0; user && i < NEAR_USES && s->uses[node->id] == 1; i++, user = user->next)
        for (uint32_t k = 0; k < user->input_count; k++)
            if (user->inputs[k] == node)
                return true;
    return false;
}

static Operand convert(Selector *s, const Node *node) {
    const Node *input = node->inputs[0];
    bool truncates = node->type == TYPE_I32 && input->type == TYPE_I64;
    Operand x = truncates                                           ? low_dword(narrowed(s, input))
                : node->type == TYPE_F32 && input->type == TYPE_I32 ? narrowed(s, input)
                                                                    : modified_operand(s, input),
            to = new_value_for(s, node);
    if (truncates && (x.stride < 2 || is_used_only_nearby(s, node)))
        return x;
    /* Intel's compiler, too, keeps floats from going straight to longs. */
    bool narrows = type_bytes(x.type) > type_bytes(to.type);
    if (narrows || (x.type == GEN_F && to.type == GEN_Q)) {
        Operand wide = new_value(s, GEN_DF, !to.stride);
        wide = narrows ? half_of(wide, to.type, false) : wide;
        emit_step(s, GEN_MOV, wide, x, NO_OPERAND);
        x = wide;
    }
    emit_step(s, GEN_MOV, to, x, NO_OPERAND);
    return to;
}

static void count_bits(Selector *s, Operand to, const Node *node) {
    Operand x = retyped(in_register(s, operand_of(s, node->inputs[0])), GEN_UD);
    if (node->op == OP_TRAILING_ZEROS) {
        Operand reversed = new_value(s, GEN_UD, !to.stride);
        emit_step(s, GEN_BFREV, reversed, x, NO_OPERAND);
        x = reversed;
    }
    emit_step(s, node->op == OP_BIT_COUNT ? GEN_CBIT : GEN_LZD, retyped(to, GEN_UD), x, NO_OPERAND);
}

static void divide_ints(Selector *s, Operand to, const Node *node) {
    Operand sources[2];
    for (int i = 0; i < 2; i++) {
        sources[i] = in_register(s, operand_of(s, node->inputs[i]));
        sources[i] = sources[i].stride ? in_rows(s, sources[i], 0) : sources[i];
    }
    emit_step(s, GEN_MATH, to, sources[0], sources[1])->function = node->op == OP_DIV ? MATH_QUOTIENT : MATH_REMAINDER;
}

static void compute(Selector *s, Operand to, const Node *node) {
    static const uint32_t opcodes[OP_COUNT] = {
        [OP_ADD] = GEN_ADD,    [OP_AND] = GEN_AND,   [OP_OR] = GEN_OR,    [OP_XOR] = GEN_XOR,
        [OP_FLOOR] = GEN_RNDD, [OP_CEIL] = GEN_RNDU, [OP_RINT] = GEN_RNDE};
    const Node *x = node->inputs[0], *y = node->inputs[node->input_count - 1];
    switch (node->op) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_ADD: emit_widening(s, opcodes[node->op], to, node); break;
    case OP_SUB: emit_binary(s, GEN_ADD, to, modified_operand(s, x), negated(modified_operand(s, y))); break;
    case OP_MUL:
        if (node->type == TYPE_I64)
            multiply_longs(s, to, node);
        else
            emit_binary(s, GEN_MUL, to, modified_operand(s, x), modified_operand(s, y));
        break;
    case OP_DIV:
    case OP_REM: divide_ints(s, to, node); break;
    case OP_SHL:
    case OP_SHR:
    case OP_USHR: shift(s, to, node); break;
    case OP_MIN:
    case OP_MAX:
        emit_binary(s, GEN_SEL, to, operand_of(s, x), operand_of(s, y))->condition = node->op == OP_MIN ? IF_LT : IF_GE;
        break;
    case OP_BIT_COUNT:
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS: count_bits(s, to, node); break;
    case OP_NEG:
    case OP_ABS: emit_step(s, GEN_MOV, to, modified_operand(s, node), NO_OPERAND); break;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_RINT: emit_step(s, opcodes[node->op], to, in_register(s, modified_operand(s, x)), NO_OPERAND); break;
    case OP_FMA: multiply_and_add(s, to, node); break;
    case OP_SELECT: choose(s, to, node); break;
    default: bail(s->r->arena, STATUS_UNSUPPORTED, "Gen has no '%s' operation", op_info[node->op].text);
    }
}

Operand select_arithmetic(Selector *s, const Node *node) {
    if (has_constant(node, OP_XOR, 0))
        s->nodes[node->id].narrow = s->nodes[node->inputs[0]->id].narrow;
    if (node->op == OP_BITCAST || has_constant(node, OP_XOR, 0))
        return retyped(operand_of(s, node->inputs[0]), data_type(node->type));
    if (node->op == OP_CONVERT)
        return convert(s, node);
    if (node->op == OP_SQRT || (node->op == OP_DIV && type_is_real(node->type)))
        return select_macro(s, node);
    Operand result = new_value_for(s, node);
    Operand part = s->nodes[node->id].narrow = node->type == TYPE_I32 ? masked_part(s, node) : NO_OPERAND;
    if (is_null(&part))
        compute(s, result, node);
    else
        emit_step(s, GEN_MOV, result, part, NO_OPERAND);
    return result;
}
