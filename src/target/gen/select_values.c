/* Operands, and the steps that put them in the form that an instruction needs. */
#include "target/gen/selector.h"

uint32_t data_type(Type type) {
    return type == TYPE_I64 ? GEN_Q : type == TYPE_F32 ? GEN_F : type == TYPE_F64 ? GEN_DF : GEN_D;
}

Operand immediate(uint32_t type, int64_t bits) {
    return (Operand){FILE_IMMEDIATE, type, .bits = (uint64_t)bits & UINT64_MAX >> (64 - 8 * type_bytes(type))};
}

Operand retyped(Operand operand, uint32_t type) {
    operand.type = type;
    return operand;
}

Operand half_of(Operand operand, uint32_t type, bool high) {
    if (operand.file == FILE_IMMEDIATE)
        return immediate(type, (int64_t)(operand.bits >> (high ? 32 : 0)));
    operand.offset += high * type_bytes(type);
    operand.stride *= 2;
    return retyped(operand, type);
}

Operand new_value(Selector *s, uint32_t type, bool is_uniform) {
    return new_variable(s->r, type, type_bytes(type) * (is_uniform ? 1 : s->r->lanes), !is_uniform);
}

static Instruction instruction(const Selector *s, uint32_t opcode, Operand to, Operand x, Operand y) {
    return (Instruction){opcode, to.stride ? s->r->lanes : 1, .unmasked = !to.stride, .destination = to,
                         .sources = {x, y}};
}

Instruction *emit_step(Selector *s, uint32_t opcode, Operand to, Operand x, Operand y) {
    vec_push(s->r->arena, &s->r->steps, (Step){instruction(s, opcode, to, x, y)});
    return &s->r->steps.items[s->r->steps.count - 1].in;
}

/* As integers, so that no bit of a NaN changes. */
void emit_copy(Selector *s, Operand to, Operand from) {
    uint32_t type = type_bytes(to.type) == 8 ? GEN_Q : GEN_D;
    emit_step(s, GEN_MOV, retyped(to, type), retyped(from, type), NO_OPERAND);
}

void emit_label(Selector *s, uint32_t label) {
    vec_push(s->r->arena, &s->r->steps, (Step){{STEP_LABEL}, label});
    s->stretch++;
}

Operand operand_of(Selector *s, const Node *node) {
    if (node->op == OP_CONST)
        return immediate(data_type(node->type), node->type == TYPE_BOOL ? -node->value : node->value);
    return is_null(&s->nodes[node->id].value) ? condition_as_int(s, node) : s->nodes[node->id].value;
}

/* A variable of `bytes`, with a uniform value in each element. */
static Operand broadcast(Selector *s, StepVec *steps, Operand value, uint32_t bytes) {
    uint32_t count = bytes / type_bytes(value.type);
    Operand rows = new_variable(s->r, value.type, bytes, count > 1);
    Instruction in = instruction(s, GEN_MOV, rows, value, NO_OPERAND);
    in.size = count;
    in.unmasked = true;
    vec_push(s->r->arena, steps, (Step){in});
    rows.width = count > 1 ? count : 0;
    return rows;
}

static Operand constant(Selector *s, Operand value, uint32_t bytes) {
    if (s->r->is_frugal || bytes > REGISTER_BYTES)
        return broadcast(s, &s->r->steps, value, bytes);
    uint64_t key = (uint64_t)(s->preamble ? s->preamble_stretch : s->stretch) << 16 | bytes << 8 | value.type;
    Operand *known = map_get(&s->constants, value.bits, key);
    if (!known) {
        known = arena_new(s->r->arena, Operand);
        *known = broadcast(s, s->preamble ? s->preamble : &s->r->steps, value, bytes);
        map_put(s->r->arena, &s->constants, value.bits, key, known);
    }
    return *known;
}

Operand in_register(Selector *s, Operand operand) {
    return operand.file == FILE_IMMEDIATE ? constant(s, operand, type_bytes(operand.type)) : operand;
}

Operand as_second(Selector *s, Operand operand) {
    if (operand.file != FILE_IMMEDIATE || operand.type == GEN_F)
        return operand;
    int64_t value = operand.type == GEN_D ? (int32_t)operand.bits : (int64_t)operand.bits;
    bool is_signed = operand.type == GEN_D || operand.type == GEN_Q;
    if (is_signed && value == (int32_t)value)
        return immediate(value == (int16_t)value ? GEN_W : GEN_D, value);
    if (operand.type != GEN_DF && value == (uint32_t)value)
        return immediate(value == (uint16_t)value ? GEN_UW : GEN_UD, value);
    return in_register(s, operand);
}

Operand in_rows(Selector *s, Operand operand, uint32_t bytes) {
    if (operand.stride == 1)
        return operand;
    if (bytes && operand.file == FILE_IMMEDIATE)
        return constant(s, operand, bytes);
    if (bytes && !operand.stride)
        return broadcast(s, &s->r->steps, operand, bytes);
    Operand rows = new_value(s, operand.type, false);
    emit_step(s, GEN_MOV, rows, operand, NO_OPERAND);
    return rows;
}
