/* The producer for the raw memory accesses under java.nio's buffers, which become accesses to arrays. The classes
 * above them compile from their own bytecode. Memory is little-endian.
 *
 * The host presents a direct buffer as a view of an array (see BromoDirect). Such a buffer gets every address from its
 * method ix(), which here gives an index into that array instead. */
#include "front/compiler.h"

typedef struct {
    const char *name; /* between get or put, and Unaligned if it is there */
    Cell cell;
} AccessType;

static const AccessType access_types[] = {{"Byte", CELL_I8},   {"Short", CELL_I16}, {"Char", CELL_U16},
                                          {"Int", CELL_I32},   {"Long", CELL_I64},  {"Float", CELL_F32},
                                          {"Double", CELL_F64}};

/* Consecutive elements of an array of integers, which hold one value between them. */
typedef struct {
    Value array;
    Node *index;
    unsigned count;
} Elements;

/* Null unless it is one of Unsafe's plain accesses at an object and an offset, in the machine's byte order. */
static const AccessType *access_type(const Method *method) {
    if (!class_is(method->owner, "jdk/internal/misc/Unsafe") ||
        !(starts_with(method->name, "get") || starts_with(method->name, "put")) ||
        !starts_with(method->descriptor, "(Ljava/lang/Object;J") || strstr(method->descriptor, "Z)"))
        return NULL;
    for (const AccessType *it = access_types; it < access_types + COUNT_OF(access_types); it++) {
        const char *rest = starts_with(method->name + 3, it->name) ? method->name + 3 + strlen(it->name) : NULL;
        if (rest && (!*rest || same_text(rest, "Unaligned")))
            return it;
    }
    return NULL;
}

static bool is_direct_buffer(const Class *class) {
    return class->loader == 0 && starts_with(class->name, "java/nio/Direct") && strstr(class->name, "Buffer");
}

/* The field that no buffer really has; BromoDirect.VIEW_FIELD is its offset. */
static Field *view_field(Compiler *c) {
    Class *buffer = c->classes->find(c->classes, NULL, "java/nio/Buffer");
    Field *field = map_get(&c->synthetic_members, (uintptr_t)buffer, 0);
    if (!field) {
        field = arena_copy(c->arena, &(Field){buffer, "view", "Ljava/lang/Object;"}, sizeof *field);
        describe_field(c, field, -1);
        map_put(c->arena, &c->synthetic_members, (uintptr_t)buffer, 0, field);
    }
    return field;
}

static bool get_from_view(Compiler *c, Value buffer, const char *name, Value *result) {
    bool made_here = buffer.kind != VALUE_REFERENCE;
    for (uint32_t i = 0; !made_here && i < buffer.set->count; i++)
        made_here = group_at(c, buffer.set->items[i])->place == NO_INDEX;
    if (made_here)
        return unsupported(c, "it makes a view of a direct buffer");
    Value view;
    if (!get_field(c, buffer, view_field(c), &view))
        return false;
    if (view.kind == VALUE_NULL || view.nullable)
        return unsupported(c,
                           "a direct buffer is a mapped file, foreign memory, or a misaligned view, or its memory is "
                           "used with two sizes of element");
    return get_field(c, view, class_resolve_field(exact_class(c, view), name, NULL), result);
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
    found->index = build_convert(&c->b, TYPE_I32, index);
    found->count = 1U << cell_shift(cell) >> cell_shift(descriptor_cell(exact_class(c, found->array)->name + 1));
    return true;
}

static bool find_heap_elements(Compiler *c, Value base, Node *offset, Cell cell, Elements *found) {
    Builder *b = &c->b;
    const Class *class = exact_class(c, base);
    if (!class || !same_text(class->name, "[B"))
        return unsupported(c, "it uses raw memory");
    Class *unsafe = c->classes->find(c->classes, NULL, "jdk/internal/misc/Unsafe");
    Value start;
    if (!get_static(c, class_resolve_field(unsafe, "ARRAY_BYTE_BASE_OFFSET", NULL), &start))
        return false;
    Node *index = build_binary(b, OP_SUB, build_convert(b, TYPE_I32, offset), build_convert(b, TYPE_I32, start.node));
    *found = (Elements){base, index, 1U << cell_shift(cell)};
    return true;
}

static bool read_elements(Compiler *c, Elements from, Cell cell, Value *result) {
    Builder *b = &c->b;
    Node *bits = graph_const(c->graph, cell_shift(cell) == 3 ? TYPE_I64 : TYPE_I32, 0);
    for (unsigned i = 0; i < from.count; i++) {
        Value element;
        if (!array_load(c, from.array, build_with_const(b, OP_ADD, from.index, i), &element))
            return false;
        Node *part = i + 1 < from.count ? build_with_const(b, OP_AND, element.node, 0xFF) : element.node;
        bits = build_binary(b, OP_OR, bits, build_with_const(b, OP_SHL, build_convert(b, bits->type, part), 8L * i));
    }
    *result = primitive(type_is_real(cell_type(cell)) ? build_bitcast(b, bits) : build_narrow(b, cell, bits));
    return true;
}

static bool write_elements(Compiler *c, Elements to, Node *value) {
    Builder *b = &c->b;
    Node *bits = type_is_real(value->type) ? build_bitcast(b, value) : value;
    for (unsigned i = 0; i < to.count; i++) {
        Node *part = to.count > 1 ? build_convert(b, TYPE_I32, build_with_const(b, OP_SHR, bits, 8L * i)) : bits;
        if (!array_store(c, to.array, build_with_const(b, OP_ADD, to.index, i), primitive(part)))
            return false;
    }
    return true;
}

/* Other users of Unsafe, the program's own among them, do not check their offsets. */
static const Frame *calling_buffer(const Compiler *c) {
    const Frame *frame = c->frame;
    while (frame && starts_with(frame->method->owner->name, "jdk/internal/misc/"))
        frame = frame->caller;
    return frame && starts_with(frame->method->owner->name, "java/nio/") ? frame : NULL;
}

Produced produce_buffer_access(Compiler *c, Call *call) {
    if (is_direct_buffer(call->method->owner) && same_text(call->method->name, "ix"))
        return produced(direct_index(c, call));
    const AccessType *type = access_type(call->method);
    const Frame *caller = type ? calling_buffer(c) : NULL;
    if (!caller)
        return PRODUCER_PASSED;
    /* The slots are the Unsafe, the object, the offset's two, and then any value. */
    const Value *slots = call->arguments;
    Elements elements = {0};
    bool found = is_direct_buffer(caller->method->owner) && slots[1].kind == VALUE_NULL
                     ? find_direct_elements(c, caller->arguments[0], slots[2].node, type->cell, &elements)
                     : find_heap_elements(c, slots[1], slots[2].node, type->cell, &elements);
    return produced(found && (*call->method->name == 'g' ? read_elements(c, elements, type->cell, &call->result)
                                                         : write_elements(c, elements, slots[4].node)));
}
