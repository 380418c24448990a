#include <stdlib.h>

#include "base/text.h"
#include "classfile/bytecode.h"
#include "classfile/wrap.h"
#include "unit.h"

/* clang-format off */
static const uint8_t sample[] = {
    0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, 61, 0, 13,
    /*  1 */ CONSTANT_UTF8, 0, 1, 'T',
    /*  2 */ CONSTANT_CLASS, 0, 1,
    /*  3 */ CONSTANT_LONG, 0, 0, 0, 0, 0, 0, 0, 42,
    /*  5 */ CONSTANT_UTF8, 0, 3, 'r', 'u', 'n',
    /*  6 */ CONSTANT_UTF8, 0, 3, '(', ')', 'V',
    /*  7 */ CONSTANT_UTF8, 0, 2, 'g', 'o',
    /*  8 */ CONSTANT_NAME_AND_TYPE, 0, 7, 0, 6,
    /*  9 */ CONSTANT_INTERFACE_METHOD, 0, 2, 0, 8,
    /* 10 */ CONSTANT_UTF8, 0, 4, 'C', 'o', 'd', 'e',
    /* 11 */ CONSTANT_UTF8, 0, 16, 'B', 'o', 'o', 't', 's', 't', 'r', 'a', 'p', 'M', 'e', 't', 'h', 'o', 'd', 's',
    /* 12 */ CONSTANT_METHOD_HANDLE, 9, 0, 9,
    /* flags, this, super, one interface */ 0, 1, 0, 2, 0, 2, 0, 1, 0, 2,
    /* one field */ 0, 1, 0, 0, 0, 7, 0, 1, 0, 0,
    /* one method */ 0, 1, 0, 1, 0, 5, 0, 6, 0, 1,
    /* its Code */ 0, 10, 0, 0, 0, 19, 0, 1, 0, 1, 0, 0, 0, 7,
    BC_ACONST_NULL, BC_INVOKEINTERFACE, 0, 9, 1, 0, BC_RETURN, 0, 0, 0, 0,
    /* BootstrapMethods */ 0, 1, 0, 11, 0, 0, 0, 8, 0, 1, 0, 12, 0, 1, 0, 3,
};
/* clang-format on */

TEST(class_file_shows_methods_and_constants) {
    ClassFile file = class_file_read(arena, sample, sizeof sample);
    assert_int_equal(file.methods.count, 1);
    assert_string_equal(file.methods.items[0].name, "run");
    assert_string_equal(file.methods.items[0].descriptor, "()V");
    assert_int_equal(file.methods.items[0].code_length, 7);
    assert_int_equal(u4_at(pool_entry(&file.pool, 3, CONSTANT_LONG) + 4), 42);
    assert_string_equal(pool_member(&file.pool, 9).name, "go");
}

TEST(redirection_makes_a_static_call_of_the_same_length) {
    ClassFile file = class_file_read(arena, sample, sizeof sample);
    size_t size;
    const uint8_t *bytes = class_file_redirect(&file, "Hook", &(Redirection){"run", "go"}, 1, &size);
    ClassFile patched = class_file_read(arena, bytes, size);
    const uint8_t *code = patched.methods.items[0].code;
    assert_int_equal(code[1], BC_INVOKESTATIC);
    assert_memory_equal(code + 4, ((uint8_t[]){BC_NOP, BC_NOP, BC_RETURN}), 3);
    MemberReference callee = pool_member(&patched.pool, u2_at(code + 2));
    assert_string_equal(pool_text(&patched.pool, callee.owner, CONSTANT_CLASS), "Hook");
    assert_string_equal(callee.name, "go");
    assert_string_equal(callee.descriptor, "(LT;)V");
}

typedef struct {
    Arena *arena;
    const uint8_t *bytes;
    size_t size;
    const char *callee;
} Patch;

static void read_and_patch(void *context) {
    Patch *p = context;
    ClassFile file = class_file_read(p->arena, p->bytes, p->size);
    size_t size;
    class_file_redirect(&file, "Hook", &(Redirection){"run", p->callee}, 1, &size);
}

TEST(redirection_needs_its_call) {
    assert_false(arena_try(arena, read_and_patch, &(Patch){arena, sample, sizeof sample, "stop"}));
    assert_string_equal(arena->status.message, "run calls stop 0 times");
}

TEST(truncated_class_files_are_refused) {
    for (size_t size = 0; size < sizeof sample; size++) {
        uint8_t *bytes = exact_copy(sample, size);
        assert_false(arena_try(arena, read_and_patch, &(Patch){arena, bytes, size, "go"}));
        assert_contains(arena->status.message, "malformed");
        free(bytes);
    }
}

TEST(damaged_class_files_are_read_within_bounds_or_refused) {
    unsigned refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
        uint8_t *bytes = exact_copy(sample, sizeof sample);
        bytes[unit_random() % sizeof sample] = (uint8_t)(unit_random() % (trial % 2 ? 256 : 20));
        if (!arena_try(arena, read_and_patch, &(Patch){arena, bytes, sizeof sample, "go"})) {
            assert_int_equal(arena->status.code, STATUS_UNSUPPORTED);
            refused++;
        }
        free(bytes);
        arena_release(arena);
    }
    assert_in_range(refused, 1000, 4999);
}

/* Each call's name, after the constant that it is passed. */
static const char *calls_in(const ClassFile *file) {
    const MethodBody *method = class_file_method(file, "run", "()V");
    Text calls = {.arena = file->pool.arena};
    for (Instruction it = {0}; it.next < method->code_length;) {
        it = bytecode_decode(calls.arena, method->code, method->code_length, it.next);
        if (it.opcode == BC_LDC)
            text_printf(&calls, "%u ", u4_at(pool_entry(&file->pool, (uint32_t)it.operand, CONSTANT_INTEGER)));
        if (it.opcode == BC_INVOKESTATIC || it.opcode == BC_INVOKEINTERFACE)
            text_printf(&calls, "%s ", pool_member(&file->pool, (uint32_t)it.operand).name);
    }
    return text_string(&calls);
}

TEST(a_wrap_puts_hooks_after_and_inside_the_body_and_can_be_undone) {
    ClassFile file = class_file_read(arena, sample, sizeof sample);
    Wrap wrap = {"run", "()V", HOOKS_PREFIX, NULL, "out", 70000, &(uint32_t){1}, 1};
    ClassFile wrapped = class_file_wrap(&file, &wrap);
    assert_string_equal(calls_in(&wrapped), "70001 out go 70000 out 70000 out ");
    const MethodBody *method = class_file_method(&wrapped, "run", "()V");
    assert_int_equal(method->handlers.count, 1);
    assert_int_equal(method->code[method->handlers.items->start], BC_ACONST_NULL);
    assert_int_equal(method->code[method->handlers.items->end - 1], BC_RETURN);
    ClassFile unwrapped = class_file_unwrap(&wrapped);
    assert_string_equal(calls_in(&unwrapped), "70001 go 70000 70000 ");
}
