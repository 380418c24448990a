/* Decodes JVM instructions (JVMS 6.5). Short and wide forms come out as their general form. */
#pragma once

#include "classfile/constant_pool.h"

/* A family is named by its first member; the rest follow in the order int, long, float, double, reference. */
enum {
    BC_NOP = 0,
    BC_ACONST_NULL = 1,
    BC_ICONST_M1 = 2,
    BC_ICONST_0 = 3,
    BC_LCONST_0 = 9,
    BC_FCONST_0 = 11,
    BC_DCONST_0 = 14,
    BC_BIPUSH = 16,
    BC_SIPUSH = 17,
    BC_LDC = 18,
    BC_LDC_W = 19,
    BC_LDC2_W = 20,
    BC_ILOAD = 21,
    BC_ALOAD = 25,
    BC_ILOAD_0 = 26,
    BC_IALOAD = 46,
    BC_AALOAD = 50,
    BC_SALOAD = 53,
    BC_ISTORE = 54,
    BC_ASTORE = 58,
    BC_ISTORE_0 = 59,
    BC_IASTORE = 79,
    BC_SASTORE = 86,
    BC_POP = 87,
    BC_POP2 = 88,
    BC_DUP = 89,
    BC_DUP2_X2 = 94,
    BC_SWAP = 95,
    BC_IADD = 96,
    BC_ISUB = 100,
    BC_IDIV = 108,
    BC_INEG = 116,
    BC_ISHL = 120,
    BC_IAND = 126,
    BC_IINC = 132,
    BC_I2L = 133,
    BC_I2B = 145,
    BC_LCMP = 148,
    BC_FCMPL = 149,
    BC_DCMPL = 151,
    BC_DCMPG = 152,
    BC_IFEQ = 153,
    BC_IFNE = 154,
    BC_IF_ICMPEQ = 159,
    BC_IF_ACMPEQ = 165,
    BC_IF_ACMPNE = 166,
    BC_GOTO = 167,
    BC_JSR = 168,
    BC_RET = 169,
    BC_TABLESWITCH = 170,
    BC_LOOKUPSWITCH = 171,
    BC_IRETURN = 172,
    BC_RETURN = 177,
    BC_GETSTATIC = 178,
    BC_PUTSTATIC = 179,
    BC_GETFIELD = 180,
    BC_PUTFIELD = 181,
    BC_INVOKEVIRTUAL = 182,
    BC_INVOKESPECIAL = 183,
    BC_INVOKESTATIC = 184,
    BC_INVOKEINTERFACE = 185,
    BC_INVOKEDYNAMIC = 186,
    BC_NEW = 187,
    BC_NEWARRAY = 188,
    BC_ANEWARRAY = 189,
    BC_ARRAYLENGTH = 190,
    BC_ATHROW = 191,
    BC_CHECKCAST = 192,
    BC_INSTANCEOF = 193,
    BC_MONITORENTER = 194,
    BC_MONITOREXIT = 195,
    BC_WIDE = 196,
    BC_MULTIANEWARRAY = 197,
    BC_IFNULL = 198,
    BC_IFNONNULL = 199,
    BC_GOTO_W = 200,
    BC_JSR_W = 201,
};

typedef struct {
    int32_t key;
    uint32_t target;
} SwitchCase;

typedef struct {
    uint32_t pc, next;
    uint8_t opcode;
    int32_t operand; /* a local, a constant's index, a value, or the target of a branch or of a switch's default */
    int32_t extra;   /* an increment, or a count of dimensions */
    uint32_t case_count;
    SwitchCase *cases;
} Instruction;

typedef Vec(Instruction) InstructionVec;

Instruction bytecode_decode(Arena *arena, const uint8_t *code, uint32_t length, uint32_t pc);
InstructionVec bytecode_decode_all(Arena *arena, const uint8_t *code, uint32_t length);

static inline bool bytecode_is_conditional(uint8_t opcode) {
    return (opcode >= BC_IFEQ && opcode <= BC_IF_ACMPNE) || opcode == BC_IFNULL || opcode == BC_IFNONNULL;
}

/* Its operand is where it may go. A switch has its cases besides. */
static inline bool bytecode_has_target(uint8_t opcode) {
    return bytecode_is_conditional(opcode) || opcode == BC_GOTO || opcode == BC_LOOKUPSWITCH;
}

static inline bool bytecode_reads_local(uint8_t opcode) {
    return (opcode >= BC_ILOAD && opcode <= BC_ALOAD) || opcode == BC_IINC;
}

static inline bool bytecode_writes_local(uint8_t opcode) {
    return (opcode >= BC_ISTORE && opcode <= BC_ASTORE) || opcode == BC_IINC;
}

static inline bool bytecode_is_return(uint8_t opcode) {
    return opcode >= BC_IRETURN && opcode <= BC_RETURN;
}

static inline bool bytecode_ends_block(uint8_t opcode) {
    return bytecode_is_conditional(opcode) || (opcode >= BC_GOTO && opcode <= BC_RETURN) || opcode == BC_ATHROW;
}

static inline bool bytecode_falls_through(uint8_t opcode) {
    return bytecode_is_conditional(opcode) || !bytecode_ends_block(opcode);
}

/* In a descriptor, the position after the type that starts at `type`. */
const char *descriptor_skip(const char *type);
/* What a method returns, or a field holds. */
const char *descriptor_result(const char *descriptor);

/* Slots of the operand stack that a type takes. */
static inline uint32_t descriptor_slots(const char *type) {
    return *type == 'V' ? 0 : *type == 'J' || *type == 'D' ? 2 : 1;
}

static inline bool descriptor_is_reference(const char *type) {
    return *type == 'L' || *type == '[';
}
