/* Conditions. A comparison that is predicated on its own flag changes only the bits that pass, so a chain of them
 * computes `and` and `or`. */
#include "target/gen/selector.h"

static bool is_comparison(const Node *node) {
    return node->op == OP_EQ || node->op == OP_LT || node->op == OP_LE || node->op == OP_ULT;
}

static const Node *without_nots(const Node *node, bool *inverted) {
    for (; node->op == OP_NOT; node = node->inputs[0])
        *inverted = !*inverted;
    return node;
}

/* No comparison of floats is true of NaN, except `ne`. */
static bool can_compare(const Node *node, bool inverted) {
    return is_comparison(node) && (!inverted || node->op == OP_EQ || type_is_integer(node->inputs[0]->type));
}

static Instruction *emit_comparison(Selector *s, uint32_t condition, Operand x, Operand y, bool for_all_lanes) {
    static const uint32_t mirrored[] = {
        [IF_EQ] = IF_EQ, [IF_NE] = IF_NE, [IF_GT] = IF_LT, [IF_GE] = IF_LE, [IF_LT] = IF_GT, [IF_LE] = IF_GE};
    bool swaps = x.file == FILE_IMMEDIATE;
    Operand first = in_register(s, swaps ? y : x), second = as_second(s, swaps ? x : y);
    Instruction *in = emit_step(
        s, GEN_CMP, (Operand){.type = type_bytes(first.type) < 4 ? GEN_D : first.type, .stride = for_all_lanes}, first,
        second);
    in->condition = swaps ? mirrored[condition] : condition;
    in->unmasked = !first.stride && !second.stride;
    return in;
}

/* The caller sets the flag. */
static Instruction *test(Selector *s, const Node *node, bool inverted, bool for_all_lanes) {
    if (!can_compare(node, inverted))
        return emit_comparison(s, inverted ? IF_EQ : IF_NE, operand_of(s, node), immediate(GEN_D, 0), for_all_lanes);
    Operand x = modified_operand(s, node->inputs[0]), y = modified_operand(s, node->inputs[1]);
    if (node->op == OP_EQ && x.type == GEN_D && node_is_const(node->inputs[1], 0))
        x = narrowed(s, node->inputs[0]);
    if (node->op == OP_ULT)
        x.type = y.type = x.type == GEN_Q ? GEN_UQ : GEN_UD;
    uint32_t condition = node->op == OP_EQ   ? (inverted ? IF_NE : IF_EQ)
                         : node->op == OP_LE ? IF_LE
                                             : (inverted ? IF_GE : IF_LT);
    return emit_comparison(s, condition, x, y, for_all_lanes);
}

static void remember(Selector *s, const Node *node, Predicate predicate, bool for_all_lanes) {
    Selected *selected = &s->nodes[node->id];
    selected->predicate = predicate;
    selected->stretch = s->stretch;
    selected->is_for_all_lanes = for_all_lanes;
}

Predicate predicate_of(Selector *s, const Node *condition, bool for_all_lanes) {
    bool inverted = false;
    condition = without_nots(condition, &inverted);
    const Selected *known = &s->nodes[condition->id];
    if (known->stretch != s->stretch || (for_all_lanes && !known->is_for_all_lanes)) {
        Instruction *in = test(s, condition, false, for_all_lanes);
        in->flag = ++s->r->flag_count;
        remember(s, condition, (Predicate){in->flag}, for_all_lanes);
    }
    return inverted ? opposite(known->predicate) : known->predicate;
}

Operand condition_as_int(Selector *s, const Node *condition) {
    Operand result = new_value_for(s, condition), all_ones = in_register(s, immediate(GEN_D, -1));
    Predicate predicate = predicate_of(s, condition, !is_uniform(s, condition));
    set_predicate(emit_step(s, GEN_SEL, result, all_ones, immediate(GEN_W, 0)), predicate);
    return result;
}

static bool can_follow(const Selector *s, const Node *first, const Node *second) {
    bool first_inverted = false, second_inverted = false;
    const Selected *known = &s->nodes[without_nots(first, &first_inverted)->id];
    second = without_nots(second, &second_inverted);
    bool flag_inverted = first_inverted != (known->stretch == s->stretch && known->predicate.inverted);
    return can_compare(second, flag_inverted != second_inverted);
}

void select_logic(Selector *s, const Node *node) {
    bool swaps = !can_follow(s, node->inputs[0], node->inputs[1]), for_all_lanes = !is_uniform(s, node);
    bool ignored = false, inverted = false;
    const Node *first = node->inputs[swaps], *second = without_nots(node->inputs[!swaps], &inverted);
    Predicate predicate = predicate_of(s, first, for_all_lanes);
    Instruction *in = test(s, second, predicate.inverted != inverted, for_all_lanes);
    set_predicate(in, node->op == OP_AND ? predicate : opposite(predicate));
    s->nodes[without_nots(first, &ignored)->id].stretch = 0;
    remember(s, node, predicate, for_all_lanes);
    s->nodes[node->id].value = condition_as_int(s, node);
}
