#include "classfile/frames.h"

#include <string.h>

#include "classfile/bytecode.h"

static FrameItem item_of_type(Arena *arena, const char *type) {
    size_t length = (size_t)(descriptor_skip(type) - type);
    if (!descriptor_is_reference(type))
        return (FrameItem){descriptor_slots(type) == 2 ? ITEM_LONG : 0};
    return (FrameItem){ITEM_OBJECT,
                       *type == 'L' ? arena_string(arena, type + 1, length - 2) : arena_string(arena, type, length)};
}

static StackFrame first_frame(const ClassFile *file, const MethodBody *method) {
    Arena *arena = file->pool.arena;
    StackFrame frame = {0};
    if (!(method->modifiers & STATIC_METHOD))
        vec_push(arena, &frame.locals,
                 (FrameItem){*method->name == '<' ? ITEM_UNINITIALIZED_THIS : ITEM_OBJECT, class_file_name(file)});
    for (const char *type = method->descriptor + 1; *type != ')'; type = descriptor_skip(type))
        vec_push(arena, &frame.locals, item_of_type(arena, type));
    return frame;
}

static FrameItem read_item(Reader *in, const ConstantPool *pool) {
    uint8_t tag = *read_bytes(in, 1);
    uint32_t operand = tag == ITEM_OBJECT || tag == ITEM_UNINITIALIZED ? read_u2(in) : 0;
    return (FrameItem){tag, tag == ITEM_OBJECT ? pool_text(pool, operand, CONSTANT_CLASS) : NULL};
}

static void read_frame(Reader *in, const ConstantPool *pool, uint32_t kind, StackFrame *frame) {
    uint32_t added = kind > SAME_EXTENDED ? kind - SAME_EXTENDED : 0;
    if (kind == FULL_FRAME) {
        frame->locals.count = 0;
        added = read_u2(in);
    } else if (kind > ONE_ITEM_EXTENDED && kind < SAME_EXTENDED) {
        frame->locals.count -= MIN(SAME_EXTENDED - kind, frame->locals.count);
    }
    for (; added > 0; added--)
        vec_push(in->arena, &frame->locals, read_item(in, pool));
    bool has_one_item = kind == ONE_ITEM_EXTENDED || (kind >= ONE_ITEM && kind < RESERVED);
    frame->stack_count = kind == FULL_FRAME ? read_u2(in) : has_one_item;
    for (uint32_t i = 0; i < frame->stack_count; i++)
        read_item(in, pool);
}

bool frame_at(const ClassFile *file, const MethodBody *method, uint32_t pc, StackFrame *frame) {
    Reader in = method_code_attribute(file, method, "StackMapTable");
    *frame = first_frame(file, method);
    uint32_t at = UINT32_MAX;
    for (uint32_t count = in.at ? read_u2(&in) : 0; count > 0; count--) {
        uint32_t kind = *read_bytes(&in, 1);
        at += 1 + (kind < RESERVED ? kind % ONE_ITEM : read_u2(&in));
        read_frame(&in, &file->pool, kind, frame);
        if (at >= pc)
            return at == pc;
    }
    return false;
}

const char *frame_class_of(const StackFrame *frame, uint32_t local) {
    uint32_t slot = 0;
    vec_each (item, &frame->locals) {
        if (slot == local)
            return item->tag == ITEM_OBJECT ? item->class : NULL;
        slot += item->tag == ITEM_LONG || item->tag == ITEM_DOUBLE ? 2 : 1;
    }
    return NULL;
}

bool frame_is_at_rest(const StackFrame *frame) {
    vec_each (item, &frame->locals)
        if (item->tag == ITEM_UNINITIALIZED_THIS || item->tag == ITEM_UNINITIALIZED)
            return false;
    return frame->stack_count == 0;
}
