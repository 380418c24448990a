/* Reads by sun.misc.Unsafe at a raw address, which must be a base that is the same for the whole launch plus an offset.
 * If the base is a segment's address, the segment bounds the read. Otherwise the launch's interval analysis must
 * (memory/native.c). A read outside those bounds is left to the JVM. */
#include "front/raw_memory.h"

enum { PAGE_MASK = 4095, ROOM_BELOW = 1 << 20 };

static bool elements_at_address(Compiler *c, Node *address, Cell cell, Elements *found) {
    Value holder;
    Node *offset;
    if (find_segment(c, address, &holder, &offset))
        return segment_elements(c, holder, offset, cell, false, false, found);
    int64_t field_value = 0, constant = 0;
    Node *base = largest_field_term(c, address, &field_value);
    NodeVec terms = terms_of(c, address);
    vec_each (term, &terms) {
        if ((*term)->op == OP_CONST && (*term)->value > MAX(field_value, constant)) {
            base = *term;
            constant = base->value;
        }
    }
    if (!base || MAX(field_value, constant) <= PAGE_MASK)
        return unsupported(c, "it reads raw memory at an address that has no fixed base");
    /* A constant base has small offsets folded into it, and those should not each make a view. The rest of the offset
     * may be negative, so the view starts some way below. */
    int64_t start = (constant & ~(int64_t)PAGE_MASK) - (constant > 2 * (int64_t)ROOM_BELOW ? ROOM_BELOW : 0);
    offset = build_with_const(&c->b, OP_ADD, without_term(c, address, base), constant - start);
    holder = constant ? job_object(c) : holder_of_field(c, base);
    unsigned shift = is_multiple(offset, cell_shift(cell)) ? cell_shift(cell) : 0;
    Value array;
    if (!get_view(c, holder, view_offset(VIEW_OF_ADDRESS, shift, start), constant ? NULL : base, &array))
        return false;
    if (!single_group(c, array))
        return unsupported(c, "it reads raw memory at an address that has no fixed base");
    note_native(c, array);
    return elements_at(c, array, offset, cell, found);
}

bool read_at_address(Compiler *c, Node *address, Cell cell, Value *result) {
    Elements elements = {0};
    return elements_at_address(c, address, cell, &elements) && read_elements(c, elements, cell, result);
}

/* From JDK 24 on, the first access prints a warning. The JVM runs the items until it has done so. */
static bool has_warned(Compiler *c, Call *call) {
    Field *flag = class_resolve_field(call->method->owner, "memoryAccessWarned", "Z");
    Value warned;
    if (!flag)
        return unsupported(c, "it uses raw memory");
    call->result = primitive(build_int(&c->b, 1));
    return get_static(c, flag, &warned) && require(c, build_not(&c->b, build_with_const(&c->b, OP_EQ, warned.node, 0)),
                                                   "the JDK has yet to warn of its use of sun.misc.Unsafe");
}

Produced produce_unsafe_warning(Compiler *c, Call *call) {
    if (!class_is(call->method->owner, "sun/misc/Unsafe"))
        return PRODUCER_PASSED;
    if (same_text(call->method->name, "beforeMemoryAccessSlow"))
        return produced(unsupported(c, "the JVM is told to report or deny each use of sun.misc.Unsafe"));
    return same_text(call->method->name, "isMemoryAccessWarned") ? produced(has_warned(c, call)) : PRODUCER_PASSED;
}
