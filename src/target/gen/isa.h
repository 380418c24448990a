/* Intel Gen instructions, apart from their bits. What differs between generations is in a Generation's tables.
 *
 * An instruction runs `size` channels, which take their mask and flag bits from lane `first` on. Channel i of a source
 * is element i / width * vertical + i % width * stride. */
#pragma once

#include "base/text.h"

enum { DWORD = 4, OWORD = 16 };
enum { REGISTER_BYTES = 32, REGISTER_COUNT = 128, MAX_CHANNELS = 32, INSTRUCTION_BYTES = 16, FLAG_COUNT = 4 };

typedef enum {
    FORMAT_BASIC,
    FORMAT_TERNARY,
    FORMAT_SEND,
    FORMAT_SPLIT_SEND,
    FORMAT_JUMP,   /* has `jip` */
    FORMAT_BRANCH, /* has `jip` and `uip` */
    FORMAT_BARE,
} Format;

enum {
#define OPCODE(id, text, sources, format) GEN_##id,
#include "target/gen/opcodes.def"
#undef OPCODE
    OPCODE_COUNT
};

typedef struct {
    const char *text;
    unsigned sources;
    Format format;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

/* V and UV are immediates of eight nibbles. */
enum { GEN_UD, GEN_D, GEN_UW, GEN_W, GEN_UB, GEN_B, GEN_UQ, GEN_Q, GEN_F, GEN_DF, GEN_UV, GEN_V, DATA_TYPE_COUNT };

typedef struct {
    const char *text;
    unsigned bytes;
    bool is_signed, is_real;
} DataTypeInfo;

extern const DataTypeInfo data_types[DATA_TYPE_COUNT];

enum { FILE_SPECIAL, FILE_GENERAL, FILE_IMMEDIATE, FILE_VARIABLE /* only before registers are allocated */ };

enum {
    SPECIAL_NULL = 0,
    SPECIAL_ADDRESS = 0x10,
    SPECIAL_ACCUMULATOR = 0x20,
    SPECIAL_FLAG = 0x30,
    SPECIAL_STATE = 0x70,
    SPECIAL_CONTROL = 0x80,
    SPECIAL_NOTIFICATION = 0x90,
    SPECIAL_IP = 0xA0,
};

/* The bits of cr0 that keep the denormals of each floating type. With no others set, arithmetic is IEEE's. */
enum { CONTROL_KEEP_DENORMALS = 0x4C0 };

enum { IF_NONE, IF_EQ, IF_NE, IF_GT, IF_GE, IF_LT, IF_LE, IF_OVERFLOW = 8, IF_UNORDERED };

enum {
    MATH_INVERSE = 1,
    MATH_LOG,
    MATH_EXP,
    MATH_SQRT,
    MATH_RSQT,
    MATH_SIN,
    MATH_COS,
    MATH_DIVIDE = 9,
    MATH_POW,
    MATH_QUOTIENT = 12,
    MATH_REMAINDER,
    MATH_INVM, /* these two begin an exact division or root, and set the flag where they have finished it already */
    MATH_RSQTM,
    MATH_COUNT
};

/* From PREDICATE_GROUPS on, even codes ask for any flag, and odd ones for all, in groups of 2, 4, ... 32. */
enum { PREDICATE_NONE, PREDICATE_EACH, PREDICATE_GROUPS = 4, PREDICATE_COUNT = 14 };
enum { THREAD_SWITCH = 2 };
enum { NO_EXTENSION = 8 };
/* As a vertical stride: each row of an indirect source has a word of a0 to itself. */
enum { ADDRESS_EACH_ROW = 1 << 14 };

/* All zeroes is the null register. */
typedef struct {
    uint32_t file, type, number;
    uint32_t offset; /* in bytes */
    uint32_t vertical, width, stride;
    uint32_t negated, absolute;
    /* Only Intel's compiler does this: word `number` of a0, plus a signed `offset`, says where the operand is. */
    uint32_t is_indirect;
    uint32_t extension; /* of madm, math.invm and math.rsqtm: the register with the value's extra bits */
    uint64_t bits;      /* of an immediate */
} Operand;

typedef struct {
    uint32_t opcode, size, first;
    uint32_t unmasked; /* runs whichever lanes are active */
    uint32_t predicate, inverted, condition, flag;
    uint32_t function;      /* of math; or the unit that a message goes to */
    uint32_t follows_lanes; /* of a goto: it branches back, as `while` does */
    uint32_t saturates, writes_accumulator, thread_control, dependency_control;
    Operand destination, sources[3];
    uint32_t descriptor, second_length, ends_thread; /* of a message */
    /* In bytes from the instruction: where the thread goes if no lane is left, and where lanes that branch go. */
    int32_t jip, uip;
    uint32_t position, length; /* in bytes; set by the decoder */
} Instruction;

typedef Vec(Instruction) InstructionVec;

typedef struct {
    uint8_t low, count;
} BitField;

typedef struct {
    BitField file, type, offset, number, absolute, negated, stride, width, vertical;
    BitField indirect, address, displacement, displacement_sign;
    BitField swizzle, replicated; /* in the forms that address four channels at a time */
} OperandLayout;

typedef struct {
    BitField opcode, by_fours, dependency_control, nibble, quarter, thread_control, predicate, inverted, size;
    BitField condition, writes_accumulator, follows_lanes, compacted, saturates, flag, unmasked;
    BitField immediate, long_immediate, jip, uip, descriptor, ends_thread, second_length;
    OperandLayout basic[3], ternary[4], split_send[3]; /* the destination, and then the sources */
} Layout;

/* A field of a compacted instruction. Its value, or the entry of `table` that it picks, fills `to` from the low bits.
 */
typedef struct {
    BitField from, to[5];
    const uint32_t *table;
} Compaction;

enum { NO_CODE = 0xFF };

typedef struct {
    const char *name;
    uint32_t core_family, first_product, last_product; /* as a zebin names them */
    Layout layout;
    uint32_t opcodes[OPCODE_COUNT];
    uint32_t register_types[DATA_TYPE_COUNT], immediate_types[DATA_TYPE_COUNT], ternary_types[DATA_TYPE_COUNT];
    /* Each list ends with an empty entry. The last applies to a second source that is a register. */
    const Compaction *compact_basic, *compact_ternary, *compact_source;
    BitField compact_immediate[2]; /* its low bits, and its high ones */
    uint32_t first_ending_register;
    uint32_t integer_division_channels, macro_bytes; /* the most that one instruction takes */
    uint32_t largest_group, shared_bytes, parameter_bytes, scratch_bytes;
} Generation;

extern const Generation gen9;

static inline unsigned type_bytes(uint32_t type) {
    return data_types[type].bytes;
}

static inline bool is_null(const Operand *operand) {
    return operand->file == FILE_SPECIAL && operand->number == SPECIAL_NULL;
}

static inline bool is_send(const Instruction *in) {
    return in->opcode == GEN_SEND || in->opcode == GEN_SENDS;
}

static inline bool has_extensions(const Instruction *in) {
    return in->opcode == GEN_MADM || (in->opcode == GEN_MATH && in->function >= MATH_INVM);
}

static inline unsigned source_count(const Instruction *in) {
    bool unary = in->opcode == GEN_MATH && (in->function < MATH_DIVIDE || in->function == MATH_RSQTM);
    return unary ? 1 : opcode_info[in->opcode].sources;
}

/* In bytes from the start of the operand's register. A destination has no width. */
static inline uint32_t channel_offset(const Operand *operand, uint32_t channel) {
    uint32_t element = operand->width
                           ? channel / operand->width * operand->vertical + channel % operand->width * operand->stride
                           : channel * operand->stride;
    return operand->offset + element * type_bytes(operand->type);
}

/* codec.c. Both bail out on what the generation has no encoding for. The code may end with zeroes. */
void gen_encode(Arena *arena, const Generation *generation, const Instruction *in, uint8_t *bytes);
InstructionVec gen_decode(Arena *arena, const Generation *generation, const uint8_t *code, size_t size);

/* disassemble.c: the syntax of Intel's assembler, iga64. */
void gen_print_instruction(const Instruction *in, Text *out);
void gen_print_code(const InstructionVec *code, Text *out);

/* check.c: the rule of the hardware that an instruction breaks, or null. */
const char *gen_broken_rule(const Generation *generation, const Instruction *in);
/* Bails out with `code` if any instruction breaks one, or branches to no instruction. */
void gen_check(Arena *arena, const Generation *generation, const InstructionVec *instructions, StatusCode code);
/* Which instruction is at a position; `count` if none is. */
uint32_t gen_instruction_at(const InstructionVec *instructions, int64_t position);
