/* The rules on regions and operands in Intel's manuals. Its assembler enforces few of them, and the hardware none. */
#include "target/gen/messages.h"

enum { TWO_REGISTERS = 2 * REGISTER_BYTES };

static uint32_t end_of(const Instruction *in, const Operand *operand) {
    uint32_t end = 0;
    for (uint32_t channel = 0; channel < in->size; channel++)
        end = MAX(end, channel_offset(operand, channel) + type_bytes(operand->type));
    return end;
}

static const char *check_place(const Instruction *in, const Operand *operand) {
    uint32_t end = end_of(in, operand);
    if (operand->offset % type_bytes(operand->type))
        return "an operand must be aligned to its type";
    if (end > TWO_REGISTERS && !is_null(operand))
        return "an operand may span only two registers";
    if (operand->file == FILE_GENERAL && operand->number * REGISTER_BYTES + end > REGISTER_COUNT * REGISTER_BYTES)
        return "an operand lies beyond the last register";
    return NULL;
}

static const char *check_region(const Instruction *in, const Operand *source) {
    if (source->width > in->size)
        return "a region may not be wider than the instruction";
    if (source->width == in->size && source->stride && source->vertical != source->width * source->stride)
        return "a region of one row must have that row's vertical stride";
    if (source->width == 1 && (source->stride || (in->size == 1 && source->vertical)))
        return "a stride that is never taken must be 0";
    if (!source->vertical && !source->stride && source->width != 1)
        return "a scalar region must have width 1";
    for (uint32_t row = 0; row < in->size; row += source->width)
        if (channel_offset(source, row) / REGISTER_BYTES !=
            channel_offset(source, row + source->width - 1) / REGISTER_BYTES)
            return "only the vertical stride may cross into another register";
    return NULL;
}

static const char *check_source(const Instruction *in, unsigned i) {
    const Operand *source = &in->sources[i];
    if (source->file == FILE_IMMEDIATE)
        return in->opcode == GEN_MATH && has_extensions(in) ? "a macro takes no immediate" : NULL;
    if (is_null(source) || (i && source->file == FILE_SPECIAL))
        return "only the first source may be a special register, and none may be null";
    if (source->is_indirect)
        return NULL;
    const char *broken = check_place(in, source);
    if (broken || (opcode_info[in->opcode].format == FORMAT_BASIC && !has_extensions(in)))
        return broken ? broken : check_region(in, source);
    return source->vertical && source->offset % OWORD && in->size > 1 ? "a ternary source must be aligned to 16 bytes"
                                                                      : NULL;
}

static const char *check_destination(const Instruction *in, unsigned execution_bytes) {
    const Operand *to = &in->destination;
    unsigned bytes = type_bytes(to->type);
    bool is_raw_move = in->opcode == GEN_MOV && type_bytes(in->sources[0].type) == bytes && !in->saturates &&
                       !in->sources[0].negated && !in->sources[0].absolute;
    if (!to->stride)
        return "a destination needs a stride";
    if (is_null(to) || to->is_indirect)
        return NULL;
    if (in->size > 1 && execution_bytes > bytes && !is_raw_move && to->stride * bytes != execution_bytes)
        return "a narrowing destination must be strided to the width of the sources";
    if (in->size > 1 && execution_bytes > bytes && !is_raw_move && to->offset % execution_bytes > (bytes == 1))
        return "a narrowing destination must be aligned to the width of the sources";
    if (opcode_info[in->opcode].format == FORMAT_TERNARY && in->size > 1 && to->offset % OWORD)
        return "a ternary destination must be aligned to 16 bytes";
    if (end_of(in, to) > REGISTER_BYTES &&
        channel_offset(to, in->size / 2) / REGISTER_BYTES !=
            channel_offset(to, in->size / 2 - 1) / REGISTER_BYTES + 1 &&
        in->opcode == GEN_MATH)
        return "math must divide its results evenly between two registers";
    return check_place(in, to);
}

static const char *check_math(const Generation *generation, const Instruction *in) {
    bool divides_integers = in->function == MATH_QUOTIENT || in->function == MATH_REMAINDER;
    uint32_t type = in->sources[0].type;
    if (!in->function || in->function == MATH_DIVIDE - 1 || in->function == MATH_QUOTIENT - 1)
        return "the math function is not known";
    if (divides_integers && (in->size > generation->integer_division_channels || type > GEN_D))
        return "integer division takes at most 8 dwords";
    for (unsigned i = 0; divides_integers && i < 2; i++)
        if (in->sources[i].negated || in->sources[i].absolute)
            return "integer division takes no source modifiers";
    return divides_integers || has_extensions(in) || type == GEN_F ? NULL : "this math function takes floats";
}

static const char *check_types(const Generation *generation, const Instruction *in) {
    const Operand *x = &in->sources[0], *y = &in->sources[source_count(in) - 1];
    bool is_real = data_types[x->type].is_real;
    unsigned from = type_bytes(x->type), widest = MAX(from, type_bytes(y->type)), to = type_bytes(in->destination.type);
    if (is_real ? x->type != y->type : data_types[y->type].is_real)
        return "floating sources must have one type, and no integer beside them";
    if ((to == 1 && widest == 8) || (to == 8 && widest == 1))
        return "bytes do not convert to or from 64 bits";
    if (has_extensions(in) && (!is_real || in->size * from > generation->macro_bytes))
        return "a macro takes one register of floating values";
    switch (in->opcode) {
    case GEN_NOT:
    case GEN_AND:
    case GEN_OR:
    case GEN_XOR: return is_real || x->absolute || y->absolute ? "logic takes integers, and no absolute value" : NULL;
    case GEN_SHL:
    case GEN_SHR:
    case GEN_ASR: return is_real ? "a shift takes integers" : NULL;
    case GEN_MUL: return !is_real && widest == 8 ? "there is no multiplication of 64-bit integers" : NULL;
    case GEN_FRC:
    case GEN_RNDU:
    case GEN_RNDD:
    case GEN_RNDE:
    case GEN_RNDZ: return x->type != GEN_F ? "only floats can be rounded" : NULL;
    case GEN_BFREV:
    case GEN_LZD:
    case GEN_FBL:
    case GEN_CBIT: return is_real || from == 8 ? "bits are counted in at most a dword" : NULL;
    case GEN_MAD: return !is_real || in->destination.type != x->type ? "mad takes one floating type" : NULL;
    case GEN_CMP: return in->condition ? NULL : "cmp needs a condition";
    case GEN_SEL: return !in->condition == !in->predicate ? "sel needs either a predicate or a condition" : NULL;
    case GEN_MATH: return check_math(generation, in);
    default: return NULL;
    }
}

static bool overlap(const Operand *x, uint32_t x_length, const Operand *y, uint32_t y_length) {
    return x_length && y_length && x->number < y->number + y_length && y->number < x->number + x_length;
}

static const char *check_message(const Generation *generation, const Instruction *in) {
    const Operand *operands[] = {&in->destination, &in->sources[0], &in->sources[1]};
    uint32_t lengths[] = {response_length(in), first_length(in), in->second_length};
    Message message;
    if (!message_decode(in, &message))
        return "the message is not known, or has the wrong lengths";
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        if (lengths[i] && (operands[i]->file != FILE_GENERAL || operands[i]->offset ||
                           operands[i]->number + lengths[i] > REGISTER_COUNT))
            return "a message must lie in whole general registers";
    if (in->ends_thread && in->sources[0].number < generation->first_ending_register)
        return "the last message must come from the last 16 registers";
    if (overlap(operands[1], lengths[1], operands[2], lengths[2]))
        return "the two parts of a message may not overlap";
    if (overlap(operands[0], lengths[0], operands[1], lengths[1]) && operands[0]->number + lengths[0] == REGISTER_COUNT)
        return "a response that overlaps its message may not reach the last register";
    bool by_channel = message.kind > MESSAGE_FENCE && message.kind < MESSAGE_SCRATCH;
    return by_channel && in->size > message.slots ? "a message has more channels than slots" : NULL;
}

const char *gen_broken_rule(const Generation *generation, const Instruction *in) {
    if (in->first % MAX(in->size, 4) || in->first + in->size > MAX_CHANNELS)
        return "channels must start at a multiple of their number";
    if (in->predicate >= PREDICATE_COUNT || (in->predicate > PREDICATE_EACH && in->predicate < PREDICATE_GROUPS) ||
        (in->condition > IF_LE && in->condition != IF_UNORDERED))
        return "the predicate or condition is not known";
    if ((in->predicate || in->condition || has_extensions(in)) && in->flag % 2 &&
        in->first + in->size > MAX_CHANNELS / 2)
        return "the channels run past the end of the flag register";
    if (is_send(in))
        return check_message(generation, in);
    if (in->opcode == GEN_CALL || in->opcode == GEN_RET) {
        const Operand *link = in->opcode == GEN_CALL ? &in->destination : in->sources;
        bool fits = link->file == FILE_GENERAL && link->number < REGISTER_COUNT && link->offset % 8 == 0;
        return fits ? NULL : "a return address must be an aligned pair of dwords";
    }
    if (opcode_info[in->opcode].format > FORMAT_TERNARY || in->opcode == GEN_WAIT)
        return NULL;
    const char *broken = check_types(generation, in);
    unsigned execution_bytes = 2;
    for (unsigned i = 0; !broken && i < source_count(in); i++) {
        execution_bytes = MAX(execution_bytes, type_bytes(in->sources[i].type));
        broken = check_source(in, i);
    }
    if (!broken && in->size * execution_bytes > TWO_REGISTERS)
        return "an instruction may work on only two registers' worth";
    return broken ? broken : check_destination(in, execution_bytes);
}

uint32_t gen_instruction_at(const InstructionVec *instructions, int64_t position) {
    uint32_t low = 0, high = instructions->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (instructions->items[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < instructions->count && instructions->items[low].position == position ? low : instructions->count;
}

void gen_check(Arena *arena, const Generation *generation, const InstructionVec *instructions, StatusCode code) {
    vec_each (in, instructions) {
        const char *broken = gen_broken_rule(generation, in);
        for (int i = 0; i < 2; i++) {
            int32_t distance = i ? in->uip : in->jip;
            if (distance && gen_instruction_at(instructions, (int64_t)in->position + distance) == instructions->count)
                broken = "a branch must lead to an instruction";
        }
        if (broken) {
            Text text = {arena};
            gen_print_instruction(in, &text);
            bail(arena, code, "%s, at byte %u: %s", broken, in->position,
                 text_string(&text) + strspn(text_string(&text), " "));
        }
    }
}
