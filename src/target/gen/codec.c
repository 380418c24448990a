/* Between instructions and their bits. One walk over the fields serves both directions. Decoding refuses a code that
 * no table has, and any set bit that the walk did not visit. Only Intel's compiler compacts instructions. */
#include "target/gen/isa.h"

const OpcodeInfo opcode_info[OPCODE_COUNT] = {
#define OPCODE(id, text, sources, format) {text, sources, format},
#include "target/gen/opcodes.def"
#undef OPCODE
};

const DataTypeInfo data_types[DATA_TYPE_COUNT] = {
    {"ud", 4},      {"d", 4, true}, {"uw", 2},      {"w", 2, true},       {"ub", 1},
    {"b", 1, true}, {"uq", 8},      {"q", 8, true}, {"f", 4, true, true}, {"df", 8, true, true},
    {"uv", 2},      {"v", 2, true},
};

typedef unsigned __int128 Bits;

typedef struct {
    const Generation *generation;
    const Layout *layout;
    bool encodes, failed;
    Bits bits, visited;
} Codec;

/* Channels x, y, z and w in order; and a double in the low or the high pair of them. */
enum { SWIZZLE_IN_ORDER = 0xE4, SWIZZLE_LOW_PAIR = 0x44, SWIZZLE_HIGH_PAIR = 0xEE, ALL_FOUR = 0xF };

static Bits mask_of(BitField field) {
    return (((Bits)1 << field.count) - 1) << field.low;
}

static uint32_t get(Bits bits, BitField field) {
    return (uint32_t)((bits & mask_of(field)) >> field.low);
}

static void put(Bits *bits, BitField field, uint32_t value) {
    *bits = (*bits & ~mask_of(field)) | ((Bits)value << field.low & mask_of(field));
}

static void plain(Codec *c, BitField field, uint32_t *value) {
    c->visited |= mask_of(field);
    if (c->encodes) {
        put(&c->bits, field, *value);
        c->failed |= get(c->bits, field) != *value;
    }
    *value = get(c->bits, field);
}

static void fixed(Codec *c, BitField field, uint32_t expected) {
    uint32_t value = expected;
    plain(c, field, &value);
    c->failed |= value != expected;
}

/* `codes` has the code of each value. */
static void coded(Codec *c, BitField field, uint32_t *value, const uint32_t *codes, uint32_t count) {
    uint32_t code = *value < count ? codes[*value] : NO_CODE;
    plain(c, field, &code);
    for (*value = 0; *value < count; ++*value)
        if (codes[*value] == code)
            return;
    *value = 0;
    c->failed = true;
}

/* A power of two up to `most`, whose code is its logarithm; with `has_zero`, one more than that. */
static void power(Codec *c, BitField field, uint32_t *value, bool has_zero, uint32_t most) {
    uint32_t code = *value ? (uint32_t)__builtin_ctz(*value) + has_zero : 0, given = *value;
    plain(c, field, &code);
    *value = 1U << code >> has_zero;
    c->failed |= *value > most || (c->encodes && *value != given);
}

static void transfer_type(Codec *c, const OperandLayout *at, Operand *operand) {
    static const uint32_t files[] = {[FILE_SPECIAL] = 0, [FILE_GENERAL] = 1, [FILE_IMMEDIATE] = 3};
    coded(c, at->file, &operand->file, files, COUNT_OF(files));
    coded(c, at->type, &operand->type,
          operand->file == FILE_IMMEDIATE ? c->generation->immediate_types : c->generation->register_types,
          DATA_TYPE_COUNT);
}

static void transfer_immediate(Codec *c, Operand *operand) {
    bool is_long = type_bytes(operand->type) == 8, is_word = operand->type == GEN_W || operand->type == GEN_UW;
    uint32_t high = (uint32_t)(operand->bits >> (is_long ? 32 : 0)), low = (uint32_t)operand->bits;
    if (is_word)
        high = (high & UINT16_MAX) * 0x10001;
    plain(c, c->layout->immediate, &high);
    if (is_long)
        plain(c, c->layout->long_immediate, &low);
    operand->bits = is_long ? (uint64_t)high << 32 | low : is_word ? high & UINT16_MAX : high;
}

static void transfer_register(Codec *c, const OperandLayout *at, Operand *operand) {
    plain(c, operand->is_indirect ? at->address : at->number, &operand->number);
    plain(c, at->absolute, &operand->absolute);
    plain(c, at->negated, &operand->negated);
}

static void transfer_displacement(Codec *c, const OperandLayout *at, uint32_t *offset) {
    uint32_t sign = *offset >> 31, rest = *offset + (sign << at->displacement.count);
    plain(c, at->displacement_sign, &sign);
    plain(c, at->displacement, &rest);
    *offset = rest - (sign << at->displacement.count);
}

static void set_region(Operand *operand, bool is_source, bool is_scalar) {
    operand->width = is_source;
    operand->vertical = is_source && !is_scalar;
    operand->stride = !is_source;
}

static void transfer_basic(Codec *c, const Instruction *in, unsigned position, Operand *operand) {
    const OperandLayout *at = &c->layout->basic[position];
    transfer_type(c, at, operand);
    if (operand->file == FILE_IMMEDIATE) {
        c->failed |= position < source_count(in) || (position > 1 && type_bytes(operand->type) == 8);
        transfer_immediate(c, operand);
        return;
    }
    if (operand->file == FILE_GENERAL && opcode_info[in->opcode].format == FORMAT_BASIC && in->opcode != GEN_RET &&
        !has_extensions(in))
        plain(c, at->indirect, &operand->is_indirect);
    transfer_register(c, at, operand);
    if (has_extensions(in)) {
        plain(c, at->swizzle, &operand->extension);
        /* Intel's tools disagree on these strides, which the hardware ignores. */
        plain(c, position ? at->vertical : at->stride, &(uint32_t){position ? 4 - type_bytes(operand->type) / 4 : 0});
        c->failed |= operand->offset != 0;
        set_region(operand, position, false);
        return;
    }
    if (operand->is_indirect)
        transfer_displacement(c, at, &operand->offset);
    else
        plain(c, at->offset, &operand->offset);
    power(c, at->stride, &operand->stride, true, 4);
    if (position) {
        power(c, at->width, &operand->width, false, 16);
        power(c, at->vertical, &operand->vertical, true, operand->is_indirect ? ADDRESS_EACH_ROW : 32);
    }
}

static void transfer_ternary_place(Codec *c, const OperandLayout *at, Operand *operand, uint32_t within_four) {
    uint32_t dwords = (operand->offset - within_four) / DWORD;
    operand->file = FILE_GENERAL;
    coded(c, at->type, &operand->type, c->generation->ternary_types, DATA_TYPE_COUNT);
    transfer_register(c, at, operand);
    plain(c, at->offset, &dwords);
    operand->offset = dwords * DWORD + within_four;
}

/* A float is replicated. A double cannot be, so it is picked out of its 16 bytes. */
static void transfer_ternary_source(Codec *c, const Instruction *in, const OperandLayout *at, Operand *operand) {
    bool is_scalar = !operand->vertical && !operand->stride, is_pair = is_scalar && operand->type == GEN_DF;
    uint32_t replicated = is_scalar && !is_pair;
    uint32_t swizzle = has_extensions(in)        ? operand->extension
                       : !is_pair                ? SWIZZLE_IN_ORDER
                       : operand->offset % OWORD ? SWIZZLE_HIGH_PAIR
                                                 : SWIZZLE_LOW_PAIR;
    plain(c, at->replicated, &replicated);
    plain(c, at->swizzle, &swizzle);
    is_pair = swizzle == SWIZZLE_LOW_PAIR || swizzle == SWIZZLE_HIGH_PAIR;
    transfer_ternary_place(c, at, operand, swizzle == SWIZZLE_HIGH_PAIR ? OWORD / 2 : 0);
    set_region(operand, true, replicated || is_pair);
    if (has_extensions(in))
        operand->extension = swizzle;
    else if (is_pair)
        c->failed |= operand->type != GEN_DF || in->size > 1 || replicated;
    else
        c->failed |= replicated ? operand->type == GEN_DF : swizzle != SWIZZLE_IN_ORDER;
}

/* This form has no single channel, so a scalar runs 16 bytes' worth and writes one element. */
static void transfer_ternary(Codec *c, Instruction *in) {
    const OperandLayout *at = c->layout->ternary;
    Operand *to = &in->destination;
    coded(c, at->type, &to->type, c->generation->ternary_types, DATA_TYPE_COUNT);
    uint32_t element = (1U << type_bytes(to->type) / DWORD) - 1, four = OWORD / type_bytes(to->type);
    uint32_t size = in->size == 1 ? four : in->size;
    uint32_t written = has_extensions(in) ? to->extension
                       : in->size == 1    ? element << to->offset % OWORD / DWORD
                                          : ALL_FOUR;
    power(c, c->layout->size, &size, false, MAX_CHANNELS);
    plain(c, at->swizzle, &written);
    bool is_scalar = !has_extensions(in) && written != ALL_FOUR;
    uint32_t skipped = is_scalar ? (uint32_t)__builtin_ctz(written | 1U << DWORD) : 0;
    c->failed |= is_scalar && (written != element << skipped || size != four || !in->unmasked);
    to->extension = has_extensions(in) ? written : 0;
    in->size = is_scalar ? 1 : size;
    transfer_ternary_place(c, at, to, skipped * DWORD);
    set_region(to, false, false);
    for (unsigned i = 0; i < 3; i++)
        transfer_ternary_source(c, in, &at[i + 1], &in->sources[i]);
}

static void transfer_message(Codec *c, Instruction *in) {
    const OperandLayout *at = c->layout->split_send;
    plain(c, c->layout->descriptor, &in->descriptor);
    plain(c, c->layout->ends_thread, &in->ends_thread);
    if (in->opcode == GEN_SEND) {
        transfer_basic(c, in, 0, &in->destination);
        transfer_basic(c, in, 1, &in->sources[0]);
        Operand descriptor = {.file = FILE_IMMEDIATE};
        transfer_type(c, &c->layout->basic[2], &descriptor);
        c->failed |= descriptor.file != FILE_IMMEDIATE;
        return;
    }
    transfer_type(c, at, &in->destination);
    plain(c, at->number, &in->destination.number);
    in->sources[0].file = FILE_GENERAL;
    plain(c, at[1].number, &in->sources[0].number);
    plain(c, at[2].file, &in->sources[1].file);
    plain(c, at[2].number, &in->sources[1].number);
    plain(c, c->layout->second_length, &in->second_length);
}

static void transfer_distance(Codec *c, BitField field, int32_t *distance, uint32_t origin) {
    uint32_t bits = (uint32_t)*distance - origin;
    plain(c, field, &bits);
    *distance = (int32_t)(bits + origin);
}

static void transfer_branch(Codec *c, Instruction *in) {
    bool has_two = opcode_info[in->opcode].format == FORMAT_BRANCH;
    Operand distance = {.file = FILE_IMMEDIATE, .type = GEN_D};
    transfer_basic(c, in, 0, &in->destination);
    if (in->opcode == GEN_GOTO || in->opcode == GEN_WHILE)
        plain(c, c->layout->follows_lanes, &in->follows_lanes);
    if (has_two)
        transfer_distance(c, c->layout->uip, &in->uip, 0);
    else
        transfer_basic(c, in, 1, &in->sources[0]);
    transfer_type(c, &c->layout->basic[has_two ? 1 : 2], &distance);
    c->failed |= distance.file != FILE_IMMEDIATE;
    transfer_distance(c, c->layout->jip, &in->jip, in->opcode == GEN_JMPI ? in->length : 0);
}

static void transfer_controls(Codec *c, Instruction *in) {
    const Layout *at = c->layout;
    uint32_t quarter = in->first / 8, nibble = in->first / 4 % 2;
    plain(c, in->opcode == GEN_MATH || is_send(in) ? at->condition : (BitField){0}, &in->function);
    plain(c, in->opcode == GEN_MATH || is_send(in) ? (BitField){0} : at->condition, &in->condition);
    fixed(c, at->by_fours, opcode_info[in->opcode].format == FORMAT_TERNARY || has_extensions(in));
    plain(c, at->quarter, &quarter);
    plain(c, at->nibble, &nibble);
    in->first = quarter * 8 + nibble * 4;
    plain(c, at->dependency_control, &in->dependency_control);
    plain(c, at->thread_control, &in->thread_control);
    plain(c, at->predicate, &in->predicate);
    plain(c, at->inverted, &in->inverted);
    plain(c, opcode_info[in->opcode].format <= FORMAT_TERNARY ? at->writes_accumulator : (BitField){0},
          &in->writes_accumulator);
    plain(c, at->saturates, &in->saturates);
    plain(c, at->flag, &in->flag);
    plain(c, at->unmasked, &in->unmasked);
}

static void transfer(Codec *c, Instruction *in) {
    coded(c, c->layout->opcode, &in->opcode, c->generation->opcodes, OPCODE_COUNT);
    transfer_controls(c, in);
    Format format = opcode_info[in->opcode].format;
    if (format != FORMAT_TERNARY)
        power(c, c->layout->size, &in->size, false, MAX_CHANNELS);
    switch (format) {
    case FORMAT_BASIC:
        transfer_basic(c, in, 0, &in->destination);
        for (unsigned i = 0; i < source_count(in); i++)
            transfer_basic(c, in, i + 1, &in->sources[i]);
        /* An absent source may have a type. */
        c->visited |= mask_of(c->layout->basic[2].type);
        break;
    case FORMAT_TERNARY: transfer_ternary(c, in); break;
    case FORMAT_SEND:
    case FORMAT_SPLIT_SEND: transfer_message(c, in); break;
    case FORMAT_JUMP:
    case FORMAT_BRANCH: transfer_branch(c, in); break;
    case FORMAT_BARE: break;
    }
}

void gen_encode(Arena *arena, const Generation *generation, const Instruction *in, uint8_t *bytes) {
    Codec c = {generation, &generation->layout, .encodes = true};
    Instruction copy = *in;
    copy.length = INSTRUCTION_BYTES;
    transfer(&c, &copy);
    if (c.failed) {
        Text text = {arena};
        gen_print_instruction(in, &text);
        bail(arena, STATUS_BUG, "%s cannot encode %s", generation->name, text_string(&text));
    }
    memcpy(bytes, &c.bits, INSTRUCTION_BYTES);
}

static void expand_fields(Codec *c, Bits compact, const Compaction *fields) {
    for (const Compaction *field = fields; field->to[0].count; field++) {
        uint32_t value = field->table ? field->table[get(compact, field->from)] : get(compact, field->from);
        for (const BitField *to = field->to; to < field->to + COUNT_OF(field->to); value >>= to++->count)
            put(&c->bits, *to, value);
    }
}

static void expand(Codec *c) {
    const Generation *generation = c->generation;
    Bits compact = c->bits;
    Instruction in = {0};
    coded(c, c->layout->opcode, &in.opcode, generation->opcodes, OPCODE_COUNT);
    bool is_ternary = opcode_info[in.opcode].format == FORMAT_TERNARY;
    c->bits = 0;
    expand_fields(c, compact, is_ternary ? generation->compact_ternary : generation->compact_basic);
    if (is_ternary)
        return;
    for (unsigned i = 0; i < 2; i++)
        transfer_type(c, &c->layout->basic[i + 1], &in.sources[i]);
    if (in.sources[0].file != FILE_IMMEDIATE && in.sources[1].file != FILE_IMMEDIATE) {
        expand_fields(c, compact, generation->compact_source);
        return;
    }
    const BitField *parts = generation->compact_immediate;
    uint32_t value = get(compact, parts[1]) << parts[0].count | get(compact, parts[0]);
    uint32_t sign = 1U << (parts[0].count + parts[1].count - 1);
    put(&c->bits, c->layout->immediate, (value ^ sign) - sign);
}

InstructionVec gen_decode(Arena *arena, const Generation *generation, const uint8_t *code, size_t size) {
    InstructionVec instructions = {0};
    size_t used = size;
    while (used && !code[used - 1])
        used--;
    vec_reserve(arena, &instructions, size / INSTRUCTION_BYTES);
    for (uint32_t position = 0; position < used;) {
        Codec c = {generation, &generation->layout};
        memcpy(&c.bits, code + position, MIN(size - position, INSTRUCTION_BYTES));
        bool compacted = get(c.bits, c.layout->compacted);
        Instruction in = {.position = position, .length = compacted ? INSTRUCTION_BYTES / 2 : INSTRUCTION_BYTES};
        if (compacted)
            expand(&c);
        transfer(&c, &in);
        if (c.failed || (c.bits & ~c.visited) || position + in.length > size)
            bail(arena, STATUS_UNSUPPORTED, "the instruction at byte %u has an unknown encoding: %016llX %016llX",
                 position, (unsigned long long)(c.bits >> 64), (unsigned long long)c.bits);
        vec_push(arena, &instructions, in);
        position += in.length;
    }
    return instructions;
}
