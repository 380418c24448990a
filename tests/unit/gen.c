/* The parts of the Gen back end and simulator that must refuse things: the decoder, the checker and the zebin reader.
 */
#include <stdlib.h>

#include "device/gen/simulator.h"
#include "target/gen/compile.h"
#include "target/gen/messages.h"
#include "unit.h"

static const char sums[] = "region #0 arrays f64\n"
                           "arg $0 i64 data 0 0\n"
                           "function @item {\n"
                           "  scope @done -> %total:f64 {\n"
                           "    loop @again i32:0 f64:0 -> %k:i32 %sum:f64 {\n"
                           "      %stop:bool = eq %k item\n"
                           "      when %stop {\n"
                           "        jump @done %sum\n"
                           "      }\n"
                           "      %next:i32 = add %k i32:1\n"
                           "      %term:f64 = convert %next\n"
                           "      %larger:f64 = add %sum %term\n"
                           "      jump @again %next %larger\n"
                           "    }\n"
                           "  }\n"
                           "  %root:f64 = sqrt %total\n"
                           "  store #0 $0 item %root\n"
                           "  jump @item\n"
                           "}\n";

enum { ITEMS = 20 };

static Operand packed(uint32_t number, uint32_t type) {
    return (Operand){FILE_GENERAL, type, number, .vertical = 4, .width = 4, .stride = 1};
}

static Instruction valid(uint32_t opcode, uint32_t to, uint32_t from) {
    return (Instruction){opcode, 8, .destination = {FILE_GENERAL, to, 10, .stride = 1},
                         .sources = {packed(20, from), packed(30, from)}};
}

#define assert_breaks(rule, in, ...) \
    do { \
        Instruction it = in; \
        __VA_ARGS__; \
        const char *broken = gen_broken_rule(&gen9, &it); \
        assert_contains(broken ? broken : "", rule); \
    } while (0)

TEST(gen_checker_refuses_operands_that_the_assembler_takes) {
    Instruction add = valid(GEN_ADD, GEN_D, GEN_D);
    assert_null(gen_broken_rule(&gen9, &add));
    assert_breaks("no integer beside", add, it.sources[1].type = GEN_F);
    assert_breaks("must be strided", valid(GEN_MOV, GEN_F, GEN_DF), );
    assert_breaks("must be strided", valid(GEN_MOV, GEN_B, GEN_D), );
    assert_breaks("aligned to the width", valid(GEN_MOV, GEN_F, GEN_DF), it.destination.stride = 2,
                  it.destination.offset = 4);
    assert_breaks("bytes do not convert", valid(GEN_MOV, GEN_DF, GEN_B), );
    assert_breaks("no multiplication of 64-bit", valid(GEN_MUL, GEN_Q, GEN_Q), );
    assert_breaks("only floats can be rounded", valid(GEN_RNDD, GEN_DF, GEN_DF), );
    assert_breaks("logic takes integers", valid(GEN_AND, GEN_F, GEN_F), );
    assert_breaks("span only two", valid(GEN_ADD, GEN_Q, GEN_Q), it.size = 16);
    assert_breaks("beyond the last", valid(GEN_ADD, GEN_Q, GEN_Q), it.destination.number = 127);
    assert_breaks("wider than", add, it.sources[0].width = 16);
    assert_breaks("row's vertical stride", add, it.sources[0].width = 8);
    assert_breaks("only the vertical stride may cross", add, it.sources[0].offset = 20);
    assert_breaks("aligned to its type", add, it.sources[0].offset = 2);
    assert_breaks("only the first source", add, it.sources[1].file = FILE_SPECIAL);
    assert_breaks("multiple of their number", add, it.first = 4);
    assert_breaks("needs either a predicate", valid(GEN_SEL, GEN_D, GEN_D), );
    assert_breaks("at most 8 dwords", valid(GEN_MATH, GEN_D, GEN_D), it.function = MATH_QUOTIENT, it.size = 16);
    assert_breaks("one register of floating", valid(GEN_MATH, GEN_DF, GEN_DF), it.function = MATH_INVM);
}

TEST(gen_checker_refuses_bad_messages) {
    Instruction end = valid(GEN_SEND, GEN_UD, GEN_UD), write = end;
    message_encode(&(Message){MESSAGE_END}, &end);
    message_encode(&(Message){MESSAGE_A64_SCATTERED, true, .slots = 8, 4, 1, .surface = SURFACE_STATELESS}, &write);
    assert_null(gen_broken_rule(&gen9, &write));
    assert_breaks("last 16 registers", end, );
    assert_breaks("may not overlap", write, it.sources[1].number = 21);
    assert_breaks("wrong lengths", write, it.second_length = 2);
    assert_breaks("more channels than slots", write, it.size = 16);
    assert_breaks("whole general registers", write, it.sources[0].number = 127);
}

typedef struct {
    Arena arena;
    Zebin zebin;
    SimulatedKernel kernel;
} Loading;

static void load(void *context) {
    Loading *l = context;
    l->kernel = simulator_load(&l->arena, &gen9, l->zebin, "run");
}

static bool run(const SimulatedKernel *kernel, double *results, size_t count, Status *status) {
    int64_t values[] = {0, ITEMS, 0, 0, 0, 0, 0, ITEMS, (intptr_t)results};
    static const uint8_t sizes[] = {4, 4, 8, 8, 8, 8, 4, 4, 8};
    DeviceMemory block = {(uintptr_t)results, count * sizeof *results};
    Dispatch dispatch = {{{1, 1, 1}, {ITEMS, 1, 1}, COUNT_OF(values), values, sizes}, &block, 1, .most_turns = 10};
    return simulator_run(kernel, &dispatch, status);
}

static GenKernel compiled(Arena *arena) {
    return gen_compile(&gen9, graph_parse(arena, sums), REGISTER_COUNT).kernel;
}

TEST(gen_simulator_stops_at_the_first_byte_outside_its_memory) {
    GenKernel code = compiled(arena);
    SimulatedKernel kernel = simulator_load(arena, &gen9, zebin_write(arena, &gen9, &code), "run");
    double results[ITEMS] = {0};
    Status status;
    assert_true(run(&kernel, results, ITEMS, &status));
    assert_true(results[8] == 6);
    assert_false(run(&kernel, results, ITEMS - 1, &status));
    assert_contains(status.message, "a stray access to 8 bytes");
}

/* The sanitizers watch whatever is not refused as it runs. */
TEST(gen_simulator_refuses_or_survives_any_changed_bit) {
    GenKernel code = compiled(arena);
    uint8_t *bytes = arena_copy(arena, code.code, code.code_size);
    code.code = bytes;
    uint32_t refused = 0;
    for (size_t bit = 0; bit < code.code_size * 8; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        Loading l = {.zebin = zebin_write(arena, &gen9, &code)};
        double results[ITEMS];
        Status status;
        if (arena_try(&l.arena, load, &l))
            run(&l.kernel, results, ITEMS, &status);
        else
            refused++;
        arena_release(&l.arena);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    assert_in_range(refused, code.code_size * 2, code.code_size * 6);
}

TEST(gen_zebin_reader_survives_damage) {
    GenKernel code = compiled(arena);
    Zebin zebin = zebin_write(arena, &gen9, &code);
    for (size_t round = 0; round < 2 * zebin.size; round++) {
        bool is_cut = round < zebin.size;
        uint8_t *bytes = exact_copy(zebin.bytes, MIN(round, zebin.size));
        if (!is_cut)
            bytes[round - zebin.size] = (uint8_t)unit_random();
        Loading l = {.zebin = {(const char *)bytes, MIN(round, zebin.size)}};
        double results[ITEMS];
        Status status;
        if (arena_try(&l.arena, load, &l))
            run(&l.kernel, results, ITEMS, &status);
        assert_int_equal(l.arena.status.code, is_cut || !l.kernel.actions ? STATUS_UNSUPPORTED : STATUS_OK);
        arena_release(&l.arena);
        free(bytes);
    }
}
