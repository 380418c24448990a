/* Decoding instructions, and the flow analysis that stands on it. */
#include <stdlib.h>

#include "front/flow.h"
#include "unit.h"

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define U2(value) (uint8_t)((value) >> 8), (uint8_t)(value)
#define U4(value) U2((value) >> 16), U2(value)

typedef struct {
    const uint8_t *code;
    uint32_t length;
    uint8_t opcode;
    int32_t operand, extra;
} Encoding;

static const Encoding encodings[] = {
    {BYTES(BC_IADD), BC_IADD},
    {BYTES(BC_ILOAD_0 + 14), BC_ILOAD + 3, 2},
    {BYTES(BC_ISTORE_0 + 19), BC_ASTORE, 3},
    {BYTES(BC_ILOAD, 200), BC_ILOAD, 200},
    {BYTES(BC_WIDE, BC_ALOAD, U2(40000)), BC_ALOAD, 40000},
    {BYTES(BC_IINC, 3, 0xFF), BC_IINC, 3, -1},
    {BYTES(BC_WIDE, BC_IINC, U2(300), U2(-1000)), BC_IINC, 300, -1000},
    {BYTES(BC_BIPUSH, 0x80), BC_BIPUSH, -128},
    {BYTES(BC_SIPUSH, U2(-32768)), BC_SIPUSH, -32768},
    {BYTES(BC_LDC, 255), BC_LDC, 255},
    {BYTES(BC_LDC2_W, U2(65535)), BC_LDC, 65535},
    {BYTES(BC_IFNULL, U2(12)), BC_IFNULL, 12},
    {BYTES(BC_GOTO_W, U4(70000)), BC_GOTO, 70000},
    {BYTES(BC_INVOKEINTERFACE, U2(9), 1, 0), BC_INVOKEINTERFACE, 9},
    {BYTES(BC_INVOKEDYNAMIC, U2(9), 0, 0), BC_INVOKEDYNAMIC, 9},
    {BYTES(BC_MULTIANEWARRAY, U2(5), 3), BC_MULTIANEWARRAY, 5, 3},
    {BYTES(BC_TABLESWITCH, 0, 0, 0, U4(50), U4(1), U4(1), U4(30)), BC_LOOKUPSWITCH, 50},
};

TEST(instructions_decode_to_their_general_form) {
    for (const Encoding *e = encodings; e < encodings + COUNT_OF(encodings); e++) {
        Instruction instruction = bytecode_decode(arena, e->code, e->length, 0);
        assert_int_equal(instruction.opcode, e->opcode);
        assert_int_equal(instruction.operand, e->operand);
        assert_int_equal(instruction.extra, e->extra);
        assert_int_equal(instruction.next, e->length);
    }
}

TEST(switches_are_padded_and_relative_to_their_pc) {
    Instruction table =
        bytecode_decode(arena, BYTES(BC_NOP, BC_TABLESWITCH, 0, 0, U4(50), U4(-1), U4(0), U4(30), U4(-1)), 1);
    assert_true(table.operand == 51 && table.next == 24 && table.case_count == 2);
    assert_memory_equal(table.cases, ((SwitchCase[]){{-1, 31}, {0, 0}}), 2 * sizeof(SwitchCase));
    Instruction lookup = bytecode_decode(arena, BYTES(0, 0, 0, BC_LOOKUPSWITCH, U4(50), U4(1), U4(-7), U4(20)), 3);
    assert_true(lookup.operand == 53 && lookup.next == 20 && lookup.case_count == 1);
    assert_memory_equal(lookup.cases, (&(SwitchCase){-7, 23}), sizeof(SwitchCase));
}

typedef struct {
    Arena *arena;
    Method method;
} Attempt;

static void decode(void *context) {
    Attempt *a = context;
    bytecode_decode(a->arena, a->method.code, a->method.code_length, 0);
}

TEST(truncated_instructions_are_refused) {
    for (const Encoding *e = encodings; e < encodings + COUNT_OF(encodings); e++) {
        for (uint32_t length = 0; length < e->length; length++) {
            uint8_t *code = exact_copy(e->code, length);
            assert_false(arena_try(arena, decode, &(Attempt){arena, {.code = code, .code_length = length}}));
            free(code);
        }
    }
}

TEST(descriptors_are_walked_type_by_type) {
    assert_string_equal(descriptor_skip("[[Ljava/lang/String;J)V"), "J)V");
    assert_string_equal(descriptor_result("(I[DLodd)name;)[J"), "[J");
    assert_true(descriptor_slots("J") == 2 && descriptor_slots("[J") == 1 && descriptor_slots("V") == 0);
}

static Flow *analyze(Arena *arena, const uint8_t *code, uint32_t length) {
    return flow_analyze(arena, &(Method){.code = code, .code_length = length, .max_locals = 3});
}

TEST(flow_joins_a_diamond_at_its_dominator) {
    Flow *flow = analyze(arena, BYTES(/* 0 */ BC_ILOAD_0, BC_IFEQ, U2(6), /* 4 */ BC_GOTO, U2(4), /* 7 */ BC_NOP,
                                      /* 8 */ BC_RETURN));
    assert_int_equal(flow->blocks.count, 4);
    assert_ptr_equal(flow->at[8]->dominator, flow->at[0]);
    assert_true(flow->at[8]->labelled && !flow->at[4]->labelled && !flow->at[7]->labelled);
    assert_int_equal(flow->at[0]->merges.count, 1);
    assert_ptr_equal(flow->at[0]->merges.items[0], flow->at[8]);
}

TEST(flow_nests_loops_and_tracks_their_locals) {
    Flow *flow = analyze(arena, BYTES(/* 0 */ BC_ILOAD_0, BC_ISTORE_0 + 1, /* 2 */ BC_IINC, 1, 1, BC_ILOAD_0, BC_IFEQ,
                                      U2(-4), /* 9 */ BC_ILOAD_0, BC_IFEQ, U2(-10), /* 13 */ BC_RETURN));
    const Block *outer = flow->at[0], *inner = flow->at[2];
    assert_false(flow->irreducible);
    assert_true(inner->loop == inner && inner->outer_loop == outer && flow->at[9]->loop == outer);
    assert_true(block_in_loop(inner, outer) && !block_in_loop(flow->at[13], outer));
    assert_true(outer->exits.count == 1 && outer->exits.items[0] == flow->at[13]);
    assert_memory_equal(inner->assigned, ((bool[]){false, true, false}), 3);
    assert_memory_equal(inner->live, ((bool[]){true, true, false}), 3);
    assert_memory_equal(outer->live, ((bool[]){true, false, false}), 3);
}

TEST(flow_leaves_out_blocks_that_cannot_return) {
    Flow *flow = analyze(arena, BYTES(BC_ILOAD_0, BC_IFEQ, U2(5), /* 4 */ BC_ACONST_NULL, BC_ATHROW, BC_RETURN));
    assert_true(flow->blocks.count == 2 && !flow->at[4]->warm && flow->at[0]->successors.count == 1);
    assert_int_equal(analyze(arena, BYTES(BC_GOTO, U2(0)))->blocks.count, 0);
}

TEST(flow_sees_a_loop_with_two_entries) {
    assert_true(analyze(arena, BYTES(BC_ILOAD_0, BC_IFEQ, U2(4), /* 4 */ BC_NOP, /* 5 */ BC_ILOAD_0, BC_IFEQ, U2(-2),
                                     BC_RETURN))
                    ->irreducible);
}

static void jump_too_far(void *arena) {
    analyze(arena, BYTES(BC_GOTO, U2(4), BC_RETURN));
}

TEST(flow_refuses_a_branch_out_of_the_method) {
    assert_false(arena_try(arena, jump_too_far, arena));
    assert_contains(arena->status.message, "leaves its method");
}
