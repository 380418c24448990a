/* libFuzzer's entry: reads a class file, decodes its code and constants, and puts each kind of hook into its methods.
 */
#include "classfile/bytecode.h"
#include "classfile/nest_hooks.h"
#include "classfile/wrap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    Arena arena;
    const uint8_t *data;
    size_t size;
    ClassFile file;
    const MethodBody *method;
} Input;

static void read_file(void *context) {
    Input *in = context;
    in->file = class_file_read(&in->arena, in->data, in->size);
    class_file_name(&in->file);
}

static void read_code(void *context) {
    Input *in = context;
    const MethodBody *method = in->method;
    method_has_annotation(&in->file, method, "Ldev/bromo/Offload;");
    for (Instruction at = {0}; at.next < method->code_length;) {
        at = bytecode_decode(&in->arena, method->code, method->code_length, at.next);
        if (at.opcode >= BC_INVOKEVIRTUAL && at.opcode <= BC_INVOKEDYNAMIC)
            descriptor_result(pool_member(&in->file.pool, (uint32_t)at.operand).descriptor);
    }
}

static void patch(void *context) {
    Input *in = context;
    bool diverts = in->method->code_length % 2;
    const uint32_t point = in->method->code_length / 2;
    ClassFile wrapped = class_file_wrap(&in->file, &(Wrap){in->method->name, in->method->descriptor, HOOKS_PREFIX,
                                                           diverts ? "enter" : NULL, "leave", 1, &point, !diverts});
    class_file_unwrap(&wrapped);
}

static bool is_hopeless(const char *class, const char *method) {
    return *class == *method;
}

static void hook(void *context) {
    Input *in = context;
    MethodLoops loops = find_nests(&in->file, in->method, is_hopeless);
    if (!loops.nests.count)
        return;
    ClassEditor editor = edit_class(&in->file, NEST_HOOKS);
    Writer code = hook_nests(&editor, in->method, &loops, 0);
    ClassFile hooked = edit_finish(&editor);
    erase_nest_hooks(&in->arena, &hooked.pool, code.bytes.items, code.bytes.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Input in = {.arena.limit = 64 << 20, .data = data, .size = size};
    bool is_readable = arena_try(&in.arena, read_file, &in);
    for (uint32_t i = 0; is_readable && i < MIN(in.file.methods.count, 4); i++) {
        in.method = &in.file.methods.items[i];
        arena_try(&in.arena, read_code, &in);
        arena_try(&in.arena, patch, &in);
        arena_try(&in.arena, hook, &in);
    }
    arena_release(&in.arena);
    return 0;
}
