#include "classfile/bytecode.h"

#include <string.h>

static void decode_switch(Reader *reader, Instruction *instruction) {
    read_bytes(reader, 3 - instruction->pc % 4);
    instruction->operand = (int32_t)(instruction->pc + read_u4(reader));
    bool table = instruction->opcode == BC_TABLESWITCH;
    uint32_t low = table ? read_u4(reader) : 0;
    uint32_t count = table ? read_u4(reader) - low + 1 : read_u4(reader);
    const uint8_t *entry = read_bytes(reader, (size_t)count * (table ? 4 : 8));
    instruction->opcode = BC_LOOKUPSWITCH;
    instruction->case_count = count;
    instruction->cases = arena_array(reader->arena, SwitchCase, count);
    for (uint32_t i = 0; i < count; i++, entry += table ? 4 : 8)
        instruction->cases[i] =
            (SwitchCase){(int32_t)(table ? low + i : u4_at(entry)), instruction->pc + u4_at(entry + (table ? 0 : 4))};
}

static int32_t read_operand(Reader *reader, bool two_bytes, bool is_signed) {
    uint32_t value = two_bytes ? read_u2(reader) : *read_bytes(reader, 1);
    uint32_t sign = !is_signed ? 0 : two_bytes ? 0x8000 : 0x80;
    return (int32_t)(value ^ sign) - (int32_t)sign;
}

static void decode_operands(Reader *reader, Instruction *instruction, bool wide) {
    uint8_t opcode = instruction->opcode;
    switch (opcode) {
    case BC_ILOAD_0 ... BC_IALOAD - 1:
    case BC_ISTORE_0 ... BC_IASTORE - 1: {
        int offset = opcode - (opcode < BC_IALOAD ? BC_ILOAD_0 : BC_ISTORE_0);
        instruction->opcode = (uint8_t)((opcode < BC_IALOAD ? BC_ILOAD : BC_ISTORE) + offset / 4);
        instruction->operand = offset % 4;
        break;
    }
    case BC_ILOAD ... BC_ALOAD:
    case BC_ISTORE ... BC_ASTORE:
    case BC_RET:
    case BC_NEWARRAY:
    case BC_IINC:
        instruction->operand = read_operand(reader, wide, false);
        instruction->extra = opcode == BC_IINC ? read_operand(reader, wide, true) : 0;
        break;
    case BC_BIPUSH:
    case BC_SIPUSH: instruction->operand = read_operand(reader, opcode == BC_SIPUSH, true); break;
    case BC_LDC ... BC_LDC2_W:
        instruction->opcode = BC_LDC;
        instruction->operand = read_operand(reader, opcode != BC_LDC, false);
        break;
    case BC_IFEQ ... BC_JSR:
    case BC_IFNULL:
    case BC_IFNONNULL: instruction->operand = (int32_t)instruction->pc + read_operand(reader, true, true); break;
    case BC_GOTO_W:
    case BC_JSR_W:
        instruction->opcode = opcode == BC_GOTO_W ? BC_GOTO : BC_JSR;
        instruction->operand = (int32_t)(instruction->pc + read_u4(reader));
        break;
    case BC_TABLESWITCH:
    case BC_LOOKUPSWITCH: decode_switch(reader, instruction); break;
    case BC_GETSTATIC ... BC_NEW:
    case BC_ANEWARRAY:
    case BC_CHECKCAST:
    case BC_INSTANCEOF:
    case BC_MULTIANEWARRAY:
        instruction->operand = read_operand(reader, true, false);
        instruction->extra = opcode == BC_MULTIANEWARRAY ? read_operand(reader, false, false) : 0;
        read_bytes(reader, opcode == BC_INVOKEINTERFACE || opcode == BC_INVOKEDYNAMIC ? 2 : 0);
        break;
    default: break;
    }
}

Instruction bytecode_decode(Arena *arena, const uint8_t *code, uint32_t length, uint32_t pc) {
    Reader reader = {arena, code + MIN(pc, length), code + length};
    Instruction instruction = {.pc = pc, .opcode = *read_bytes(&reader, 1)};
    bool wide = instruction.opcode == BC_WIDE;
    if (wide)
        instruction.opcode = *read_bytes(&reader, 1);
    decode_operands(&reader, &instruction, wide);
    instruction.next = (uint32_t)(reader.at - code);
    return instruction;
}

InstructionVec bytecode_decode_all(Arena *arena, const uint8_t *code, uint32_t length) {
    InstructionVec all = {0};
    for (uint32_t pc = 0; pc < length; pc = all.items[all.count - 1].next)
        vec_push(arena, &all, bytecode_decode(arena, code, length, pc));
    return all;
}

const char *descriptor_skip(const char *type) {
    type += strspn(type, "[");
    return *type == 'L' ? strchr(type, ';') + 1 : type + 1;
}

const char *descriptor_result(const char *descriptor) {
    if (*descriptor != '(')
        return descriptor;
    const char *type = descriptor + 1;
    while (*type != ')')
        type = descriptor_skip(type);
    return type + 1;
}
