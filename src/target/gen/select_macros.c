/* Correctly rounded division and square root, as Intel's manual prescribes them: an estimate from the math unit, which
 * finishes the special cases itself, and then Newton's steps with extended exponents, a register's worth at a time. */
#include "target/gen/selector.h"

/* The inputs, the constants, the estimate that becomes the result, and temporaries. */
typedef enum { A, B, ZERO, HALF, ONE, ONE_AND_HALF, Y, Q, E, R, Y1, E1, SLOT_COUNT } Slot;

/* to = addend ± x * y. The last has no extension. */
typedef struct {
    Slot to;
    uint32_t extension;
    Slot addend;
    char sign;
    Slot x, y;
} Refinement;

/* clang-format off */
static const Refinement float_quotient[] = {
    {Q, 1, ZERO, '+', A, Y}, {E, 2, ONE, '-', B, Y}, {Y1, 3, Y, '+', E, Y}, {R, 4, A, '-', B, Q},
    {Q, 5, Q, '+', R, Y1},   {R, 6, A, '-', B, Q},   {Y, NO_EXTENSION, Q, '+', R, Y1},
};
static const Refinement double_quotient[] = {
    {Q, 1, ZERO, '+', A, Y},  {E, 2, ONE, '-', B, Y}, {R, 3, A, '-', B, Q},  {Y1, 4, Y, '+', E, Y},
    {E1, 5, ONE, '-', B, Y1}, {Y, 6, Y, '+', E, Y1},  {Q, 7, Q, '+', R, Y1}, {Y1, 0, Y1, '+', Y, E1},
    {R, 1, A, '-', B, Q},     {Y, NO_EXTENSION, Q, '+', R, Y1},
};
static const Refinement float_root[] = {
    {Y1, 1, ZERO, '+', HALF, Y}, {Q, 2, ZERO, '+', A, Y}, {E, 3, HALF, '-', Q, Y1}, {Y1, 4, Y1, '+', E, Y1},
    {Y, 5, Q, '+', E, Q},        {E, 6, A, '-', Y, Y},    {Y, NO_EXTENSION, Y, '+', Y1, E},
};
static const Refinement double_root[] = {
    {Y1, 1, ZERO, '+', HALF, Y}, {Q, 2, ZERO, '+', A, Y},  {E, 3, HALF, '-', Q, Y1}, {E1, 5, ONE, '+', ONE_AND_HALF, E},
    {Y, 6, ZERO, '+', E, Q},     {E, 7, ZERO, '+', E, Y1}, {Y, 6, Q, '+', E1, Y},    {E1, 5, Y1, '+', E1, E},
    {Y1, 1, A, '-', Y, Y},       {Y, NO_EXTENSION, Y, '+', Y1, E1},
};
/* clang-format on */

static Operand piece_of(Operand operand, uint32_t channel) {
    operand.offset = channel_offset(&operand, channel);
    operand.width = 0;
    operand.extension = NO_EXTENSION;
    return operand;
}

static Operand constant_row(Selector *s, uint32_t type, double value) {
    union {
        float narrow;
        double wide;
        int64_t bits;
    } number = {.wide = value};
    if (type == GEN_F)
        number.narrow = (float)value;
    return in_rows(s, immediate(type, number.bits), s->r->generation->macro_bytes);
}

static void refine(Selector *s, Instruction in, Operand *slots, const Refinement *step) {
    in.opcode = GEN_MADM;
    set_predicate(&in, (Predicate){in.flag, true});
    for (bool more = true; more; more = step++->extension != NO_EXTENSION) {
        in.sources[0] = slots[step->addend];
        in.sources[1] = slots[step->x];
        in.sources[1].negated = step->sign == '-';
        in.sources[2] = slots[step->y];
        slots[step->to].extension = step->extension;
        in.destination = slots[step->to];
        vec_push(s->r->arena, &s->r->steps, (Step){in});
    }
}

Operand select_macro(Selector *s, const Node *node) {
    uint32_t type = data_type(node->type), bytes = s->r->generation->macro_bytes, size = bytes / type_bytes(type);
    bool divides = node->op == OP_DIV, is_once = is_uniform(s, node);
    Operand whole[SLOT_COUNT] = {0}, slots[SLOT_COUNT];
    for (uint32_t i = 0; i < node->input_count; i++)
        whole[A + i] = in_rows(s, operand_of(s, node->inputs[i]), bytes);
    for (Slot slot = ZERO; slot <= ONE_AND_HALF; slot++)
        whole[slot] = constant_row(s, type, (slot - ZERO) / 2.0);
    whole[Y] = is_once ? new_variable(s->r, type, bytes, 1) : new_value_for(s, node);
    for (uint32_t channel = 0; channel < (is_once ? size : s->r->lanes); channel += size) {
        for (Slot slot = 0; slot < SLOT_COUNT; slot++)
            slots[slot] = slot <= Y ? piece_of(whole[slot], channel) : new_variable(s->r, type, bytes, 1);
        Instruction common = {GEN_MATH, size, channel, is_once, .flag = ++s->r->flag_count}, estimate = common;
        slots[Y].extension = 0;
        estimate.function = divides ? MATH_INVM : MATH_RSQTM;
        estimate.destination = slots[Y];
        estimate.sources[0] = slots[A];
        estimate.sources[1] = divides ? slots[B] : NO_OPERAND;
        vec_push(s->r->arena, &s->r->steps, (Step){estimate});
        refine(s, common, slots,
               type == GEN_F ? (divides ? float_quotient : float_root) : (divides ? double_quotient : double_root));
    }
    whole[Y].stride = !is_once;
    return whole[Y];
}
