#include "classfile/wrap.h"

#include "base/text.h"

enum { FIRST_VERSION_WITH_CLASS_CONSTANTS = 49 };

typedef struct {
    const Wrap *wrap;
    uint32_t id; /* a constant */
} Wrapper;

static uint32_t pass_local(MethodEditor *e, const char *type, uint32_t local) {
    emit_local(e, BC_ILOAD, type, local);
    emit_pass(e, type);
    return local + descriptor_slots(type);
}

static uint32_t branch_if_null(MethodEditor *e) {
    write_u1(&e->code, BC_DUP);
    return emit_branch(e, BC_IFNULL);
}

static void write_diversion(MethodEditor *e, const Wrapper *w) {
    emit_instruction(e, BC_LDC_W, w->id);
    emit_hook(e, w->wrap->enter, "(I)" OBJECT_TYPE);
    uint32_t branches[2] = {branch_if_null(e)};
    emit_instruction(e, BC_LDC_W, class_file_self(e->class->pool.file));
    emit_pass(e, OBJECT_TYPE);
    uint32_t local = e->method->modifiers & STATIC_METHOD ? 0 : pass_local(e, OBJECT_TYPE, 0);
    for (const char *type = e->method->descriptor + 1; *type != ')'; type = descriptor_skip(type))
        local = pass_local(e, type, local);
    emit_hook(e, "run", "(" OBJECT_TYPE ")" OBJECT_TYPE);
    branches[1] = branch_if_null(e);
    const char *result = descriptor_result(e->method->descriptor);
    if (*result != 'V')
        emit_result(e, result);
    write_u1(&e->code, *result == 'V' ? BC_RETURN : BC_IRETURN + family_of(result));
    for (size_t i = 0; i < COUNT_OF(branches); i++)
        land_branch(e, branches[i], FRAME_WITH_OBJECT);
    write_u1(&e->code, BC_POP);
    e->moved[0] = edit_position(e);
}

/* `id` is a constant. */
static void write_leave(MethodEditor *e, const Wrap *wrap, uint32_t id) {
    emit_instruction(e, BC_LDC_W, id);
    emit_hook(e, wrap->leave, "(I)V");
}

static void insert(MethodEditor *e, const Instruction *before) {
    const Wrapper *w = e->context;
    const Wrap *wrap = w->wrap;
    if (!before && !wrap->leave)
        return;
    if (!before) {
        e->handler = edit_position(e);
        add_frame(e, FRAME_OF_HANDLER);
        write_leave(e, wrap, w->id);
        write_u1(&e->code, BC_ATHROW);
        return;
    }
    if (before->pc == 0 && wrap->enter)
        write_diversion(e, w);
    if (bytecode_is_return(before->opcode) && wrap->leave)
        write_leave(e, wrap, w->id);
    else
        for (uint32_t i = 0; i < wrap->point_count; i++)
            if (wrap->points[i] == before->pc)
                write_leave(e, wrap, add_integer(&e->class->pool, wrap->id + 1 + (int32_t)i));
}

ClassFile class_file_wrap(const ClassFile *file, const Wrap *wrap) {
    Arena *arena = file->pool.arena;
    const MethodBody *method = class_file_method(file, wrap->name, wrap->descriptor);
    if (!method || same_text(wrap->name, "<init>"))
        bail(arena, STATUS_UNSUPPORTED, method ? "it is a constructor" : "it has no code");
    if (wrap->enter && u2_at(file->bytes + MAJOR_VERSION_OFFSET) < FIRST_VERSION_WITH_CLASS_CONSTANTS)
        bail(arena, STATUS_UNSUPPORTED, "its class was compiled for a Java older than 5");
    ClassEditor class = edit_class(file, wrap->hooks);
    Wrapper w = {wrap, add_integer(&class.pool, wrap->id)};
    edit_method(&(MethodEditor){&class, method, insert, .context = &w});
    return edit_finish(&class);
}

/* The hooks that take an id are the only way in, so each call of one becomes a pop, and then a null or a zero. */
ClassFile class_file_unwrap(const ClassFile *file) {
    Arena *arena = file->pool.arena;
    uint8_t *copy = arena_copy(arena, file->bytes, file->size);
    vec_each (method, &file->methods) {
        for (Instruction it = {0}; it.next < method->code_length;) {
            it = bytecode_decode(arena, method->code, method->code_length, it.next);
            if (it.opcode != BC_INVOKESTATIC)
                continue;
            MemberReference hook = pool_member(&file->pool, (uint32_t)it.operand);
            if (!starts_with(pool_text(&file->pool, hook.owner, CONSTANT_CLASS), HOOKS_PREFIX) ||
                !starts_with(hook.descriptor, "(I)"))
                continue;
            char result = *descriptor_result(hook.descriptor);
            const uint8_t replacement[] = {BC_POP,
                                           result == 'V'   ? BC_NOP
                                           : result == 'L' ? BC_ACONST_NULL
                                                           : BC_ICONST_0,
                                           BC_NOP};
            memcpy(copy + (method->code - file->bytes) + it.pc, replacement, sizeof replacement);
        }
    }
    return class_file_read(arena, copy, file->size);
}
