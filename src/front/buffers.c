/* The producer for Unsafe's plain accesses. Those under java.nio's buffers become accesses to arrays, and the classes
 * above them compile from their own bytecode.
 *
 * The host presents a direct buffer as a view of an array (see BromoDirect). Such a buffer gets every address from its
 * method ix(), which here gives an index into that array instead. */
#include "front/raw_memory.h"

/* Whether it is one of Unsafe's plain accesses at an object and an offset, in the machine's byte order. */
static bool is_plain_access(const Method *method, Cell *cell) {
    const char *rest;
    return class_is(method->owner, "jdk/internal/misc/Unsafe") &&
           (starts_with(method->name, "get") || starts_with(method->name, "put")) &&
           starts_with(method->descriptor, "(Ljava/lang/Object;J") && !strstr(method->descriptor, "Z)") &&
           cell_named(method->name + 3, cell, &rest) && (!*rest || same_text(rest, "Unaligned"));
}

static bool is_direct_buffer(const Class *class) {
    return class->loader == 0 && starts_with(class->name, "java/nio/Direct") && strstr(class->name, "Buffer");
}

static bool get_from_view(Compiler *c, Value buffer, const char *name, Value *result) {
    Value view;
    return get_view(c, buffer, view_offset(VIEW_OF_BUFFER, 0, 0), NULL, &view) &&
           get_field(c, view, class_resolve_field(exact_class(c, view), name, NULL), result);
}

static bool direct_index(Compiler *c, Call *call) {
    Value first = {0};
    if (!get_from_view(c, call->arguments[0], "first", &first))
        return false;
    Node *index = build_binary(&c->b, OP_ADD, first.node, call->arguments[1].node);
    call->result = primitive(build_convert(&c->b, TYPE_I64, index));
    return true;
}

static bool find_direct_elements(Compiler *c, Value buffer, Node *index, Cell cell, Elements *found) {
    if (!get_from_view(c, buffer, "memory", &found->array))
        return false;
    note_native(c, found->array);
    found->index = build_convert(&c->b, TYPE_I32, index);
    found->count = 1U << cell_shift(cell) >> cell_shift(element_cell(c, found->array));
    return true;
}

static bool find_heap_elements(Compiler *c, Value base, Node *offset, Cell cell, Elements *found) {
    Builder *b = &c->b;
    const Class *class = exact_class(c, base);
    if (!class || !same_text(class->name, "[B"))
        return unsupported(c, "it uses raw memory");
    Node *start;
    if (!first_element_offset(c, class, &start))
        return false;
    Node *index = build_binary(b, OP_SUB, build_convert(b, TYPE_I32, offset), build_convert(b, TYPE_I32, start));
    *found = (Elements){base, index, 1U << cell_shift(cell)};
    return true;
}

static const Frame *calling_frame(const Compiler *c) {
    const Frame *frame = c->frame;
    while (frame && starts_with(frame->method->owner->name, "jdk/internal/misc/"))
        frame = frame->caller;
    return frame;
}

/* The launch checks the arena of each direct buffer that it accesses. */
static bool asks_session_for_access(const Compiler *c, const Method *method) {
    const Method *caller = c->frame ? c->frame->method : NULL;
    return class_is(method->owner, "java/nio/Buffer") && same_text(method->name, "session") && caller &&
           is_direct_buffer(caller->owner) && (starts_with(caller->name, "get") || starts_with(caller->name, "put"));
}

Produced produce_buffer_access(Compiler *c, Call *call) {
    if (is_direct_buffer(call->method->owner) && same_text(call->method->name, "ix"))
        return produced(direct_index(c, call));
    if (asks_session_for_access(c, call->method)) {
        call->result = (Value){.kind = VALUE_NULL};
        return PRODUCER_RETURNED;
    }
    Cell cell;
    const Frame *caller = is_plain_access(call->method, &cell) ? calling_frame(c) : NULL;
    if (!caller)
        return PRODUCER_PASSED;
    /* The slots are the Unsafe, the object, the offset's two, and then any value. */
    const Value *slots = call->arguments;
    bool reads = *call->method->name == 'g';
    if (class_is(caller->method->owner, "sun/misc/Unsafe") && slots[1].kind == VALUE_NULL)
        return produced(reads ? read_at_address(c, slots[2].node, cell, &call->result)
                              : unsupported(c, "it writes raw memory"));
    /* Other users of Unsafe do not check their offsets. */
    if (!starts_with(caller->method->owner->name, "java/nio/"))
        return PRODUCER_PASSED;
    Elements elements = {0};
    bool found = is_direct_buffer(caller->method->owner) && slots[1].kind == VALUE_NULL
                     ? find_direct_elements(c, caller->arguments[0], slots[2].node, cell, &elements)
                     : find_heap_elements(c, slots[1], slots[2].node, cell, &elements);
    return produced(found && (reads ? read_elements(c, elements, cell, &call->result)
                                    : write_elements(c, elements, slots[4].node)));
}
