/* Each insertion is a multiple of four bytes, so that switches keep their padding. Whatever names a position is then
 * moved: branches, handlers, stack maps and debug tables. */
#include "classfile/edit.h"

#include "base/text.h"
#include "classfile/frames.h"

enum { HOOK_STACK = 3, ATTRIBUTE_HEADER = 6 };

static noreturn void refuse(const MethodEditor *e, const char *why) {
    bail(e->class->arena, STATUS_UNSUPPORTED, "%s", why);
}

static uint32_t checked(const MethodEditor *e, uint32_t pc) {
    if (pc > e->method->code_length)
        refuse(e, "a position lies outside its code");
    return pc;
}

static uint32_t moved(const MethodEditor *e, uint32_t pc) {
    return e->moved[checked(e, pc)];
}

void emit_instruction(MethodEditor *e, uint8_t opcode, uint32_t two_byte_operand) {
    write_u1(&e->code, opcode);
    write_u2(&e->code, two_byte_operand);
}

void emit_local(MethodEditor *e, uint8_t family, const char *type, uint32_t local) {
    if (local > UINT8_MAX)
        write_u1(&e->code, BC_WIDE);
    write_u1(&e->code, family + family_of(type));
    (local > UINT8_MAX ? write_u2 : write_u1)(&e->code, local);
}

void emit_hook(MethodEditor *e, const char *name, const char *descriptor) {
    emit_instruction(e, BC_INVOKESTATIC, add_method(&e->class->pool, e->class->hooks, name, descriptor));
}

static const char *hook_type(const char *type) {
    static const char *const types[] = {"I", "J", "F", "D", OBJECT_TYPE};
    return types[family_of(type)];
}

void emit_pass(MethodEditor *e, const char *type) {
    emit_hook(e, "pass", arena_format(e->class->arena, "(" OBJECT_TYPE "%s)" OBJECT_TYPE, hook_type(type)));
}

void emit_result(MethodEditor *e, const char *type) {
    Arena *arena = e->class->arena;
    emit_hook(e, arena_format(arena, "result%c", *hook_type(type)),
              arena_format(arena, "(" OBJECT_TYPE ")%s", hook_type(type)));
    if (descriptor_is_reference(type))
        emit_instruction(
            e, BC_CHECKCAST,
            add_class(&e->class->pool, *type == 'L' ? arena_string(arena, type + 1, strlen(type) - 2) : type));
}

uint32_t emit_branch(MethodEditor *e, uint8_t opcode) {
    emit_instruction(e, opcode, 0);
    return edit_position(e) - 3;
}

void land_branch(MethodEditor *e, uint32_t branch, FrameKind frame) {
    put_u2(e->code.bytes.items + branch + 1, edit_position(e) - branch);
    add_frame(e, frame);
}

void add_frame(MethodEditor *e, FrameKind kind) {
    vec_push(e->class->arena, &e->frames, (AddedFrame){edit_position(e), kind});
}

static void move_offset(MethodEditor *e, uint32_t pc, uint32_t position, bool wide) {
    const uint8_t *old = e->method->code + pc + position;
    uint32_t target = checked(e, pc + (wide ? u4_at(old) : (uint32_t)(int16_t)u2_at(old)));
    int32_t offset = (int32_t)((e->destination ? e->destination(e, pc, target) : e->moved[target]) - e->placed[pc]);
    if (!wide && offset != (int16_t)offset)
        refuse(e, "its code is too long");
    (wide ? put_u4 : put_u2)(e->code.bytes.items + e->placed[pc] + position, (uint32_t)offset);
}

static void move_branches(MethodEditor *e, const Instruction *instruction) {
    uint32_t pc = instruction->pc, size = instruction->next - pc;
    uint8_t opcode = instruction->opcode;
    if (bytecode_is_conditional(opcode) || opcode == BC_GOTO || opcode == BC_JSR)
        move_offset(e, pc, 1, size > 3);
    if (opcode != BC_LOOKUPSWITCH)
        return;
    uint32_t entry = e->method->code[pc] == BC_TABLESWITCH ? 4 : 8;
    move_offset(e, pc, 4 - pc % 4, true);
    for (uint32_t i = 0; i < instruction->case_count; i++)
        move_offset(e, pc, size - 4 - i * entry, true);
}

static void write_code(MethodEditor *e) {
    const MethodBody *method = e->method;
    InstructionVec instructions = bytecode_decode_all(e->class->arena, method->code, method->code_length);
    vec_each (it, &instructions) {
        e->moved[it->pc] = edit_position(e);
        e->insert(e, it);
        while (edit_position(e) % 4 != it->pc % 4)
            write_u1(&e->code, BC_NOP);
        e->placed[it->pc] = edit_position(e);
        write_bytes(&e->code, method->code + it->pc, it->next - it->pc);
    }
    e->moved[method->code_length] = edit_position(e);
    e->insert(e, NULL);
    vec_each (it, &instructions)
        move_branches(e, it);
    if (edit_position(e) > (e->longest ? e->longest : UINT16_MAX))
        refuse(e, "its code is too long");
}

/* The hook's handler comes last, so the method's own are tried first. */
static void write_handlers(MethodEditor *e, Writer *out) {
    write_u2(out, e->method->handlers.count + (e->handler != 0));
    vec_each (handler, &e->method->handlers) {
        write_u2(out, moved(e, handler->start));
        write_u2(out, moved(e, handler->end));
        write_u2(out, moved(e, handler->target));
        write_u2(out, handler->type);
    }
    if (!e->handler)
        return;
    write_u2(out, moved(e, 0));
    write_u2(out, moved(e, e->method->code_length));
    write_u2(out, e->handler);
    write_u2(out, 0);
}

typedef struct {
    Writer *out;
    int64_t last; /* the position of the latest */
    uint32_t count, added;
} FrameWriter;

static void start_frame(FrameWriter *frames, uint32_t kind, uint32_t position) {
    write_u1(frames->out, kind);
    write_u2(frames->out, (uint32_t)(position - frames->last - 1));
    frames->last = position;
    frames->count++;
}

static void copy_items(MethodEditor *e, Reader *in, Writer *out, uint32_t count) {
    for (; count > 0; count--) {
        uint8_t tag = *read_bytes(in, 1);
        write_u1(out, tag);
        if (tag == ITEM_OBJECT || tag == ITEM_UNINITIALIZED)
            write_u2(out, tag == ITEM_OBJECT ? read_u2(in) : e->placed[checked(e, read_u2(in))]);
    }
}

/* One that falls on another frame is left out. */
static void write_added_frames(MethodEditor *e, FrameWriter *frames, uint32_t before) {
    static const uint8_t kinds[] = {SAME_EXTENDED, ONE_ITEM_EXTENDED, FULL_FRAME};
    for (; frames->added < e->frames.count && e->frames.items[frames->added].position < before; frames->added++) {
        AddedFrame frame = e->frames.items[frames->added];
        if (frame.position == frames->last)
            continue;
        start_frame(frames, kinds[frame.kind], frame.position);
        if (frame.kind == FRAME_OF_HANDLER) {
            write_u2(frames->out, 0);
            write_u2(frames->out, 1);
        }
        if (frame.kind != FRAME_EMPTY) {
            write_u1(frames->out, ITEM_OBJECT);
            write_u2(frames->out, add_class(&e->class->pool, frame.kind == FRAME_OF_HANDLER ? "java/lang/Throwable"
                                                                                            : "java/lang/Object"));
        }
    }
}

/* `in` is empty if the method had no frames. Each is written in its extended form, which has room for any distance. */
static void write_frames(MethodEditor *e, Reader *in, Writer *out) {
    FrameWriter frames = {out, -1};
    uint32_t count_position = out->bytes.count;
    write_u2(out, 0);
    for (uint32_t pc = UINT32_MAX, count = in->at ? read_u2(in) : 0; count > 0; count--) {
        uint32_t kind = *read_bytes(in, 1);
        pc += 1 + (kind < RESERVED ? kind % ONE_ITEM : read_u2(in));
        kind = kind < ONE_ITEM ? SAME_EXTENDED : kind < RESERVED ? ONE_ITEM_EXTENDED : kind;
        write_added_frames(e, &frames, moved(e, pc));
        start_frame(&frames, kind, moved(e, pc));
        for (int list = 0; kind == FULL_FRAME && list < 2; list++) {
            uint32_t items = read_u2(in);
            write_u2(out, items);
            copy_items(e, in, out, items);
        }
        if (kind == ONE_ITEM_EXTENDED || (kind > SAME_EXTENDED && kind < FULL_FRAME))
            copy_items(e, in, out, kind == ONE_ITEM_EXTENDED ? 1 : kind - SAME_EXTENDED);
    }
    write_added_frames(e, &frames, UINT32_MAX);
    put_u2(out->bytes.items + count_position, frames.count);
}

/* The first line and the parameters also cover the code in front. */
static void write_debug_table(MethodEditor *e, Reader *in, Writer *out, bool of_lines) {
    uint32_t count = read_u2(in);
    for (write_u2(out, count); count > 0; count--) {
        uint32_t pc = read_u2(in), start = pc ? moved(e, pc) : 0;
        write_u2(out, start);
        if (!of_lines)
            write_u2(out, moved(e, pc + read_u2(in)) - start);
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
static void write_attributes(MethodEditor *e, Reader *in, Writer *out) {
    Reader frames = {.arena = e->class->arena};
    uint32_t count_position = out->bytes.count, written = 1;
    write_u2(out, 0);
    for (uint32_t count = read_u2(in); count > 0; count--) {
        uint32_t name_index = read_u2(in);
        const char *name = pool_utf8(&e->class->pool.file->pool, name_index);
        const uint8_t *contents = read_bytes(in, read_u4(in));
        Reader attribute = {e->class->arena, contents, in->at};
        bool of_lines = same_text(name, "LineNumberTable");
        if (same_text(name, "StackMapTable"))
            frames = attribute;
        if (!of_lines && !same_text(name, "LocalVariableTable") && !same_text(name, "LocalVariableTypeTable"))
            continue;
        uint32_t start = open_attribute(out, name_index);
        write_debug_table(e, &attribute, out, of_lines);
        close_attribute(out, start);
        written++;
    }
    uint32_t start = open_attribute(out, add_utf8(&e->class->pool, "StackMapTable"));
    write_frames(e, &frames, out);
    close_attribute(out, start);
    put_u2(out->bytes.items + count_position, written);
}

static void write_method(MethodEditor *e, Writer *out) {
    Reader in = e->method->attribute;
    uint32_t start = open_attribute(out, u2_at(in.at - ATTRIBUTE_HEADER)), stack = read_u2(&in) + HOOK_STACK;
    write_u2(out, MIN(stack, UINT16_MAX));
    write_u2(out, read_u2(&in));
    read_bytes(&in, read_u4(&in));
    write_code(e);
    write_u4(out, e->code.bytes.count);
    write_bytes(out, e->code.bytes.items, e->code.bytes.count);
    write_handlers(e, out);
    read_bytes(&in, (size_t)HANDLER_SIZE * read_u2(&in));
    write_attributes(e, &in, out);
    close_attribute(out, start);
}

ClassEditor edit_class(const ClassFile *file, const char *hooks) {
    Arena *arena = file->pool.arena;
    ClassEditor class = {arena, pool_writer(file), .rest.arena = arena, .copied = file->pool_end};
    class.hooks = add_class(&class.pool, hooks);
    return class;
}

void edit_method(MethodEditor *e) {
    ClassEditor *class = e->class;
    const Reader *old = &e->method->attribute;
    Writer edited = e->code = (Writer){class->arena};
    e->moved = arena_array(class->arena, uint32_t, e->method->code_length + 1);
    e->placed = arena_array(class->arena, uint32_t, e->method->code_length + 1);
    write_bytes(&edited, class->copied, (size_t)(old->at - ATTRIBUTE_HEADER - class->copied));
    write_method(e, &edited);
    write_bytes(&class->rest, edited.bytes.items, edited.bytes.count);
    class->copied = old->end;
}

ClassFile edit_finish(ClassEditor *class) {
    const ClassFile *file = class->pool.file;
    write_bytes(&class->rest, class->copied, (size_t)(file->bytes + file->size - class->copied));
    size_t size;
    const uint8_t *bytes = finish_class_file(&class->pool, class->rest.bytes.items, class->rest.bytes.count, &size);
    return class_file_read(class->arena, bytes, size);
}
