/* Code goes in before the first instruction and before each return, always a multiple of four bytes so that switches
 * keep their padding. Whatever names a position is then moved: branches, handlers, stack maps and debug tables. */
#include "classfile/wrap.h"

#include "base/text.h"
#include "classfile/bytecode.h"
#include "classfile/writer.h"

#define OBJECT "Ljava/lang/Object;"

enum { STATIC_METHOD = 0x8, FIRST_VERSION_WITH_CLASS_CONSTANTS = 49, HOOK_STACK = 3, ATTRIBUTE_HEADER = 6 };
/* JVMS 4.7.4 */
enum { ONE_ITEM = 64, RESERVED = 128, ONE_ITEM_EXTENDED = 247, SAME_EXTENDED = 251, FULL_FRAME = 255 };
enum { ITEM_OBJECT = 7, ITEM_UNINITIALIZED = 8 };

typedef struct {
    Arena *arena;
    const Wrap *wrap;
    const MethodBody *method;
    PoolWriter pool;
    uint32_t hooks, id, leave; /* constants */
    Writer code;
    uint32_t *moved;     /* by old pc: where the code for that instruction starts */
    uint32_t *placed;    /* likewise the instruction itself, after any hooks */
    uint32_t undiverted; /* where a call that was not diverted is dropped */
    int64_t last_frame;
} Wrapper;

static noreturn void refuse(const Wrapper *w, const char *why) {
    bail(w->arena, STATUS_UNSUPPORTED, "%s", why);
}

static uint32_t checked(const Wrapper *w, uint32_t pc) {
    if (pc > w->method->code_length)
        refuse(w, "a position lies outside its code");
    return pc;
}

static uint32_t moved(const Wrapper *w, uint32_t pc) {
    return w->moved[checked(w, pc)];
}

static void emit(Wrapper *w, uint8_t opcode, uint32_t operand) {
    write_u1(&w->code, opcode);
    write_u2(&w->code, operand);
}

static void call_hook(Wrapper *w, const char *name, const char *descriptor) {
    emit(w, BC_INVOKESTATIC, add_method(&w->pool, w->hooks, name, descriptor));
}

static void pad_since(Wrapper *w, uint32_t start) {
    while ((w->code.bytes.count - start) % 4)
        write_u1(&w->code, BC_NOP);
}

/* Its place in a family of opcodes. */
static uint32_t family_of(const char *type) {
    return descriptor_is_reference(type) ? 4 : *type == 'J' ? 1 : *type == 'F' ? 2 : *type == 'D' ? 3 : 0;
}

static const char *hook_type(const char *type) {
    static const char *const types[] = {"I", "J", "F", "D", OBJECT};
    return types[family_of(type)];
}

static void pass(Wrapper *w, const char *type) {
    call_hook(w, "pass", arena_format(w->arena, "(" OBJECT "%s)" OBJECT, hook_type(type)));
}

static uint32_t pass_local(Wrapper *w, const char *type, uint32_t local) {
    write_u1(&w->code, BC_ILOAD + family_of(type));
    write_u1(&w->code, local);
    pass(w, type);
    return local + descriptor_slots(type);
}

/* Gives the position of a branch that is taken if the top of the stack is null. */
static uint32_t branch_if_null(Wrapper *w) {
    write_u1(&w->code, BC_DUP);
    emit(w, BC_IFNULL, 0);
    return w->code.bytes.count - 3;
}

static void return_result(Wrapper *w, const char *type) {
    if (*type != 'V')
        call_hook(w, arena_format(w->arena, "result%c", *hook_type(type)),
                  arena_format(w->arena, "(" OBJECT ")%s", hook_type(type)));
    if (descriptor_is_reference(type))
        emit(w, BC_CHECKCAST,
             add_class(&w->pool, *type == 'L' ? arena_string(w->arena, type + 1, strlen(type) - 2) : type));
    write_u1(&w->code, *type == 'V' ? BC_RETURN : BC_IRETURN + family_of(type));
}

static void write_diversion(Wrapper *w) {
    emit(w, BC_LDC_W, w->id);
    call_hook(w, w->wrap->enter, "(I)" OBJECT);
    uint32_t branches[2] = {branch_if_null(w)};
    emit(w, BC_LDC_W, class_file_self(w->pool.file));
    pass(w, OBJECT);
    uint32_t local = w->method->modifiers & STATIC_METHOD ? 0 : pass_local(w, OBJECT, 0);
    for (const char *type = w->method->descriptor + 1; *type != ')'; type = descriptor_skip(type))
        local = pass_local(w, type, local);
    call_hook(w, "run", "(" OBJECT ")" OBJECT);
    branches[1] = branch_if_null(w);
    return_result(w, descriptor_result(w->method->descriptor));
    w->undiverted = w->code.bytes.count;
    for (size_t i = 0; i < COUNT_OF(branches); i++)
        put_u2(w->code.bytes.items + branches[i] + 1, w->undiverted - branches[i]);
    write_u1(&w->code, BC_POP);
    pad_since(w, 0);
}

/* `id` is a constant. */
static void write_leave(Wrapper *w, uint32_t id) {
    uint32_t start = w->code.bytes.count;
    emit(w, BC_LDC_W, id);
    emit(w, BC_INVOKESTATIC, w->leave);
    pad_since(w, start);
}

static void move_offset(Wrapper *w, uint32_t pc, uint32_t position, bool wide) {
    const uint8_t *old = w->method->code + pc + position;
    uint32_t target = pc + (wide ? u4_at(old) : (uint32_t)(int16_t)u2_at(old));
    int32_t offset = (int32_t)(moved(w, target) - w->placed[pc]);
    if (!wide && offset != (int16_t)offset)
        refuse(w, "its code is too long");
    (wide ? put_u4 : put_u2)(w->code.bytes.items + w->placed[pc] + position, (uint32_t)offset);
}

static void move_branches(Wrapper *w, const Instruction *instruction) {
    uint32_t pc = instruction->pc, size = instruction->next - pc;
    uint8_t opcode = instruction->opcode;
    if (bytecode_is_conditional(opcode) || opcode == BC_GOTO || opcode == BC_JSR)
        move_offset(w, pc, 1, size > 3);
    if (opcode != BC_LOOKUPSWITCH)
        return;
    uint32_t entry = w->method->code[pc] == BC_TABLESWITCH ? 4 : 8;
    move_offset(w, pc, 4 - pc % 4, true);
    for (uint32_t i = 0; i < instruction->case_count; i++)
        move_offset(w, pc, size - 4 - i * entry, true);
}

static void write_code(Wrapper *w) {
    const MethodBody *method = w->method;
    if (w->wrap->enter)
        write_diversion(w);
    Vec(Instruction) instructions = {0};
    for (Instruction it = {0}; it.next < method->code_length;) {
        it = bytecode_decode(w->arena, method->code, method->code_length, it.next);
        vec_push(w->arena, &instructions, it);
        w->moved[it.pc] = w->code.bytes.count;
        if (bytecode_is_return(it.opcode))
            write_leave(w, w->id);
        else
            for (uint32_t i = 0; i < w->wrap->point_count; i++)
                if (w->wrap->points[i] == it.pc)
                    write_leave(w, add_integer(&w->pool, w->wrap->id + 1 + (int32_t)i));
        w->placed[it.pc] = w->code.bytes.count;
        write_bytes(&w->code, method->code + it.pc, it.next - it.pc);
    }
    w->moved[method->code_length] = w->code.bytes.count;
    write_leave(w, w->id);
    write_u1(&w->code, BC_ATHROW);
    vec_each (instruction, &instructions)
        move_branches(w, instruction);
    if (w->code.bytes.count > UINT16_MAX)
        refuse(w, "its code is too long");
}

/* The hook's handler comes last, so the method's own are tried first. */
static void write_handlers(Wrapper *w, Writer *out) {
    uint32_t end = moved(w, w->method->code_length);
    write_u2(out, w->method->handlers.count + 1);
    vec_each (handler, &w->method->handlers) {
        write_u2(out, moved(w, handler->start));
        write_u2(out, moved(w, handler->end));
        write_u2(out, moved(w, handler->target));
        write_u2(out, handler->type);
    }
    write_u2(out, moved(w, 0));
    write_u2(out, end);
    write_u2(out, end);
    write_u2(out, 0);
}

static void start_frame(Wrapper *w, Writer *out, uint32_t kind, uint32_t position) {
    write_u1(out, kind);
    write_u2(out, (uint32_t)(position - w->last_frame - 1));
    w->last_frame = position;
}

static void copy_items(Wrapper *w, Reader *in, Writer *out, uint32_t count) {
    for (; count > 0; count--) {
        uint8_t tag = *read_bytes(in, 1);
        write_u1(out, tag);
        if (tag == ITEM_OBJECT || tag == ITEM_UNINITIALIZED)
            write_u2(out, tag == ITEM_OBJECT ? read_u2(in) : w->placed[checked(w, read_u2(in))]);
    }
}

static void write_object_item(Wrapper *w, Writer *out, const char *class) {
    write_u1(out, ITEM_OBJECT);
    write_u2(out, add_class(&w->pool, class));
}

/* `in` is empty if the method had no frames. Each is written in its extended form, which has room for any distance. */
static void write_frames(Wrapper *w, Reader *in, Writer *out) {
    uint32_t count = in->at ? read_u2(in) : 0;
    write_u2(out, count + (w->wrap->enter ? 2 : 1));
    w->last_frame = -1;
    if (w->wrap->enter) {
        start_frame(w, out, ONE_ITEM_EXTENDED, w->undiverted);
        write_object_item(w, out, "java/lang/Object");
    }
    for (uint32_t pc = UINT32_MAX; count > 0; count--) {
        uint32_t kind = *read_bytes(in, 1);
        pc += 1 + (kind < RESERVED ? kind % ONE_ITEM : read_u2(in));
        kind = kind < ONE_ITEM ? SAME_EXTENDED : kind < RESERVED ? ONE_ITEM_EXTENDED : kind;
        start_frame(w, out, kind, moved(w, pc));
        for (int list = 0; kind == FULL_FRAME && list < 2; list++) {
            uint32_t items = read_u2(in);
            write_u2(out, items);
            copy_items(w, in, out, items);
        }
        if (kind == ONE_ITEM_EXTENDED || (kind > SAME_EXTENDED && kind < FULL_FRAME))
            copy_items(w, in, out, kind == ONE_ITEM_EXTENDED ? 1 : kind - SAME_EXTENDED);
    }
    start_frame(w, out, FULL_FRAME, moved(w, w->method->code_length));
    write_u2(out, 0);
    write_u2(out, 1);
    write_object_item(w, out, "java/lang/Throwable");
}

/* The first line and the parameters also cover the code in front. */
static void write_debug_table(Wrapper *w, Reader *in, Writer *out, bool of_lines) {
    uint32_t count = read_u2(in);
    for (write_u2(out, count); count > 0; count--) {
        uint32_t pc = read_u2(in), start = pc ? moved(w, pc) : 0;
        write_u2(out, start);
        if (!of_lines)
            write_u2(out, moved(w, pc + read_u2(in)) - start);
        size_t rest = of_lines ? 2 : 6;
        write_bytes(out, read_bytes(in, rest), rest);
    }
}

/* Gives where the attribute's contents start. */
static uint32_t open_attribute(Writer *out, uint32_t name) {
    write_u2(out, name);
    write_u4(out, 0);
    return out->bytes.count;
}

static void close_attribute(Writer *out, uint32_t start) {
    put_u4(out->bytes.items + start - 4, out->bytes.count - start);
}

/* The JVM ignores the other attributes of code, so they are dropped. */
static void write_attributes(Wrapper *w, Reader *in, Writer *out) {
    Reader frames = {.arena = w->arena};
    uint32_t count_position = out->bytes.count, written = 1;
    write_u2(out, 0);
    for (uint32_t count = read_u2(in); count > 0; count--) {
        uint32_t name_index = read_u2(in);
        const char *name = pool_utf8(&w->pool.file->pool, name_index);
        const uint8_t *contents = read_bytes(in, read_u4(in));
        Reader attribute = {w->arena, contents, in->at};
        bool of_lines = same_text(name, "LineNumberTable");
        if (same_text(name, "StackMapTable"))
            frames = attribute;
        if (!of_lines && !same_text(name, "LocalVariableTable") && !same_text(name, "LocalVariableTypeTable"))
            continue;
        uint32_t start = open_attribute(out, name_index);
        write_debug_table(w, &attribute, out, of_lines);
        close_attribute(out, start);
        written++;
    }
    uint32_t start = open_attribute(out, add_utf8(&w->pool, "StackMapTable"));
    write_frames(w, &frames, out);
    close_attribute(out, start);
    put_u2(out->bytes.items + count_position, written);
}

static void write_method(Wrapper *w, Writer *out) {
    Reader in = w->method->attribute;
    uint32_t start = open_attribute(out, u2_at(in.at - ATTRIBUTE_HEADER)), stack = read_u2(&in) + HOOK_STACK;
    write_u2(out, MIN(stack, UINT16_MAX));
    write_u2(out, read_u2(&in));
    read_bytes(&in, read_u4(&in));
    write_code(w);
    write_u4(out, w->code.bytes.count);
    write_bytes(out, w->code.bytes.items, w->code.bytes.count);
    write_handlers(w, out);
    read_bytes(&in, (size_t)HANDLER_SIZE * read_u2(&in));
    write_attributes(w, &in, out);
    close_attribute(out, start);
}

ClassFile class_file_wrap(const ClassFile *file, const Wrap *wrap) {
    Arena *arena = file->pool.arena;
    Wrapper w = {.arena = arena, .wrap = wrap, .pool = pool_writer(file), .code.arena = arena};
    w.method = class_file_method(file, wrap->name, wrap->descriptor);
    if (!w.method || same_text(wrap->name, "<init>"))
        refuse(&w, w.method ? "it is a constructor" : "it has no code");
    if (wrap->enter && u2_at(file->bytes + MAJOR_VERSION_OFFSET) < FIRST_VERSION_WITH_CLASS_CONSTANTS)
        refuse(&w, "its class was compiled for a Java older than 5");
    w.moved = arena_array(arena, uint32_t, w.method->code_length + 1);
    w.placed = arena_array(arena, uint32_t, w.method->code_length + 1);
    w.hooks = add_class(&w.pool, wrap->hooks);
    w.id = add_integer(&w.pool, wrap->id);
    w.leave = add_method(&w.pool, w.hooks, wrap->leave, "(I)V");
    Writer rest = {.arena = arena};
    const Reader *old = &w.method->attribute;
    write_bytes(&rest, file->pool_end, (size_t)(old->at - ATTRIBUTE_HEADER - file->pool_end));
    write_method(&w, &rest);
    write_bytes(&rest, old->end, (size_t)(file->bytes + file->size - old->end));
    size_t size;
    const uint8_t *bytes = finish_class_file(&w.pool, rest.bytes.items, rest.bytes.count, &size);
    return class_file_read(arena, bytes, size);
}

/* The hooks that take an id are the only way in, so each call of one becomes a pop, and a null if it gave a call. */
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
            const uint8_t replacement[] = {BC_POP, same_text(hook.descriptor, "(I)V") ? BC_NOP : BC_ACONST_NULL,
                                           BC_NOP};
            memcpy(copy + (method->code - file->bytes) + it.pc, replacement, sizeof replacement);
        }
    }
    return class_file_read(arena, copy, file->size);
}
