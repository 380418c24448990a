/* The producer for the raw memory accesses under java.nio's buffers, which become accesses to arrays. The classes
 * above them compile from their own bytecode. Memory is little-endian. */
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

static bool find_elements(Compiler *c, Value base, Node *offset, Cell cell, Elements *found) {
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
    const AccessType *type = access_type(call->method);
    if (!type || !calling_buffer(c))
        return PRODUCER_PASSED;
    /* The slots are the Unsafe, the object, the offset's two, and then any value. */
    const Value *slots = call->arguments;
    Elements elements = {0};
    return produced(find_elements(c, slots[1], slots[2].node, type->cell, &elements) &&
                    (*call->method->name == 'g' ? read_elements(c, elements, type->cell, &call->result)
                                                : write_elements(c, elements, slots[4].node)));
}
