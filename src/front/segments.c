/* The producer for a MemorySegment's get, set, getAtIndex and setAtIndex, which the JDK implements with VarHandles.
 *
 * A native segment has a view for each size of element, and a heap segment has its array. A slice that the kernel makes
 * is an offset into the host's segment that it came from. Whether the arena may be used is checked once, by the launch
 * (memory/native.c). */
#include "front/raw_memory.h"

#define NATIVE_SEGMENT "jdk/internal/foreign/NativeMemorySegmentImpl"
#define LAYOUT_PARAMETER "(Ljava/lang/foreign/ValueLayout$Of"

typedef struct {
    Value segment, layout;
    Node *offset;
    Cell cell;
    bool writes;
} Access;

/* How the kernel uses the segments of a group. */
typedef struct {
    unsigned sizes; /* of its views' elements, as a bit each */
    bool is_written;
} SegmentUse;

bool is_segment_address(const Field *field) {
    return class_is(field->owner, NATIVE_SEGMENT) && same_text(field->name, "min");
}

/* All of the object's classes must have the field. */
static bool get_named(Compiler *c, Value holder, const char *name, Value *result) {
    Class *class = holder.kind == VALUE_REFERENCE ? group_class(c, holder.set->items[0]) : exact_class(c, holder);
    Field *field = class_resolve_field(class, name, NULL);
    bool has_field = field != NULL;
    for (uint32_t i = 1; has_field && holder.kind == VALUE_REFERENCE && i < holder.set->count; i++)
        has_field = class_is_subtype(group_class(c, holder.set->items[i]), field->owner);
    if (!has_field)
        unsupported(c, "a segment may be either on the heap or off it");
    return has_field && get_field(c, holder, field, result);
}

static bool is_native(Compiler *c, Value segment) {
    Class *class = segment.kind == VALUE_REFERENCE ? group_class(c, segment.set->items[0]) : exact_class(c, segment);
    while (class && !class_is(class, NATIVE_SEGMENT))
        class = class->super;
    return class != NULL;
}

static bool has_address(Compiler *c, const Node *term, Value *segment) {
    const Value *noted = map_get(&c->segment_addresses, (uintptr_t)term, 0);
    if (noted)
        *segment = *noted;
    if (noted || term->op != OP_ARG || c->graph->args.items[term->value].kind != ARG_FIELD)
        return noted != NULL;
    *segment = holder_of_field(c, term);
    return is_native(c, *segment) &&
           field_facts(c, class_resolve_field(exact_class(c, *segment), "min", NULL))->index ==
               c->graph->args.items[term->value].detail;
}

bool find_segment(Compiler *c, Node *address, Value *segment, Node **offset) {
    NodeVec terms = terms_of(c, address);
    vec_each (term, &terms) {
        if (has_address(c, *term, segment)) {
            *offset = without_term(c, address, *term);
            return true;
        }
    }
    return false;
}

/* Views with different sizes of element are different arrays, so a segment that is written may have only one. */
static bool needs_bytes(const SegmentUse *use) {
    return use->is_written && (use->sizes & (use->sizes - 1));
}

static unsigned choose_shift(Compiler *c, Value segment, unsigned wanted, bool writes) {
    bool bytes = false;
    set_each (group, segment.set) {
        SegmentUse *use = map_get(&c->segment_uses, *group, 0);
        if (!use)
            map_put(c->arena, &c->segment_uses, *group, 0, use = arena_new(c->arena, SegmentUse));
        bool had_bytes = needs_bytes(use);
        use->sizes |= 1U << wanted;
        use->is_written |= writes;
        c->stale |= needs_bytes(use) != had_bytes;
        bytes |= needs_bytes(use);
    }
    return bytes ? 0 : wanted;
}

/* A segment that has more elements than an array can is seen from where a fixed part of the offset points. */
static Node *window_origin(Compiler *c, Value segment, Node *offset, unsigned shift) {
    if (!single_group(c, segment))
        return NULL;
    Field *length = class_resolve_field(exact_class(c, segment), "length", "J");
    int64_t at = c->shape->fields.items[field_facts(c, length)->index].offset, origin;
    bool is_huge = read_constant(c, segment.set->items[0], at, CELL_I64).node->value >> shift > INT32_MAX;
    return is_huge ? largest_field_term(c, offset, &origin) : NULL;
}

bool segment_elements(Compiler *c, Value segment, Node *offset, Cell cell, bool is_aligned, bool writes,
                      Elements *found) {
    if (segment.kind != VALUE_REFERENCE)
        return unsupported(c, "it makes a view of native memory");
    unsigned shift = is_aligned || is_multiple(offset, cell_shift(cell)) ? cell_shift(cell) : 0;
    shift = choose_shift(c, segment, shift, writes);
    Node *origin = window_origin(c, segment, offset, shift);
    if (origin) {
        offset = without_term(c, offset, origin);
        shift = is_multiple(offset, shift) ? shift : 0;
    }
    Value array;
    if (!get_view(c, segment, view_offset(VIEW_OF_SEGMENT, shift, 0), origin, &array))
        return false;
    note_native(c, array);
    return elements_at(c, array, offset, cell, found);
}

/* It asks more than Java does, which only looks at the sum of the two: but so each part can be proven. */
static bool check_alignment(Compiler *c, Node *start, Node *offset, Node *alignment) {
    Builder *b = &c->b;
    bool is_known =
        alignment->op == OP_CONST && is_multiple(offset, (unsigned)__builtin_ctzll((uint64_t)alignment->value));
    Node *bits = is_known ? start : build_binary(b, OP_OR, start, offset);
    Node *excess = build_binary(b, OP_AND, bits, build_with_const(b, OP_SUB, alignment, 1));
    return require(c, build_with_const(b, OP_EQ, excess, 0), "an access is misaligned");
}

static bool check_bounds(Compiler *c, const Access *a) {
    Builder *b = &c->b;
    Value length;
    if (!get_named(c, a->segment, "length", &length))
        return false;
    Node *limit = build_with_const(b, OP_SUB, length.node, (1 << cell_shift(a->cell)) - 1);
    return require(c, build_binary(b, OP_ULT, a->offset, build_with_const(b, OP_MAX, limit, 0)),
                   "an offset is out of bounds");
}

static bool is_whole_elements(const Node *alignment, unsigned shift) {
    return alignment->op == OP_CONST && alignment->value >= 1 << shift;
}

static bool find_native(Compiler *c, const Access *a, Node *alignment, Elements *found) {
    Value segment = a->segment, start;
    Node *offset = a->offset;
    if (!get_named(c, segment, "min", &start))
        return false;
    if (segment.kind == VALUE_VIRTUAL) {
        if (!find_segment(c, start.node, &segment, &offset))
            return unsupported(c, "it makes a segment, other than a slice of a fixed one");
        offset = build_binary(&c->b, OP_ADD, offset, a->offset);
        if (!check_bounds(c, a) || !get_named(c, segment, "min", &start))
            return false;
    }
    return check_alignment(c, start.node, offset, alignment) &&
           segment_elements(c, segment, offset, a->cell, is_whole_elements(alignment, cell_shift(a->cell)), a->writes,
                            found);
}

/* A heap segment's `offset` is from the start of its array's object. */
static bool find_on_heap(Compiler *c, const Access *a, Node *alignment, Elements *found) {
    Builder *b = &c->b;
    Value array, start;
    if (!get_named(c, a->segment, "base", &array) || !get_named(c, a->segment, "offset", &start))
        return false;
    const Class *class = array.kind == VALUE_NULL ? NULL : exact_class(c, array);
    unsigned shift = class ? cell_shift(descriptor_cell(class->name + 1)) : 0;
    if (!class || (shift && shift != cell_shift(a->cell)))
        return unsupported(c, "it uses a heap segment whose array has elements of another size");
    Node *size = graph_const(c->graph, TYPE_I64, 1 << shift), *first;
    if (!first_element_offset(c, class, &first) || !check_bounds(c, a) ||
        !require(c, build_not(b, build_binary(b, OP_LT, size, alignment)), "an access is misaligned") ||
        !check_alignment(c, start.node, a->offset, size) || !elements_at(c, array, a->offset, a->cell, found))
        return false;
    Node *skipped = build_with_const(b, OP_SHR, build_binary(b, OP_SUB, start.node, first), shift);
    found->index = build_binary(b, OP_ADD, build_convert(b, TYPE_I32, skipped), found->index);
    return true;
}

/* Between the layout's byte order and the machine's. */
static bool reorder(Compiler *c, const Access *a, Node **value) {
    Builder *b = &c->b;
    Value order, big;
    Node *is_big;
    if (a->cell == CELL_I8)
        return true;
    Class *orders = c->classes->find(c->classes, NULL, "java/nio/ByteOrder");
    if (!get_named(c, a->layout, "order", &order) ||
        !get_static(c, class_resolve_field(orders, "BIG_ENDIAN", NULL), &big) || !same_object(c, order, big, &is_big))
        return false;
    if (node_is_const(is_big, false))
        return true;
    bool is_real = type_is_real((*value)->type);
    Node *bits = is_real ? build_bitcast(b, *value) : *value, *swapped = graph_const(c->graph, bits->type, 0);
    for (int i = 0; i < 1 << cell_shift(a->cell); i++)
        swapped = build_binary(b, OP_OR, build_with_const(b, OP_SHL, swapped, 8),
                               build_with_const(b, OP_AND, build_with_const(b, OP_SHR, bits, 8L * i), 0xFF));
    *value = build_select(b, is_big, is_real ? build_bitcast(b, swapped) : build_narrow(b, a->cell, swapped), *value);
    return true;
}

/* The slots are the segment, the layout, the offset's two, and then any value. */
static bool access_segment(Compiler *c, Call *call, Cell cell) {
    Builder *b = &c->b;
    Access a = {call->arguments[0], call->arguments[1], call->arguments[2].node, cell, *call->method->name == 's'};
    Value alignment, is_read_only;
    if (!require_non_null(c, &a.segment) || !require_non_null(c, &a.layout) ||
        !get_named(c, a.layout, "byteAlignment", &alignment))
        return false;
    if (strstr(call->method->name, "AtIndex")) {
        a.offset = build_with_const(b, OP_MUL, a.offset, 1 << cell_shift(cell));
        if (!require(c, build_with_const(b, OP_LT, alignment.node, (1 << cell_shift(cell)) + 1),
                     "a layout's alignment is greater than its size"))
            return false;
    }
    if (a.writes && (!get_named(c, a.segment, "readOnly", &is_read_only) ||
                     !require(c, build_with_const(b, OP_EQ, is_read_only.node, 0), "a segment is read-only")))
        return false;
    Elements elements = {0};
    if (!(is_native(c, a.segment) ? find_native : find_on_heap)(c, &a, alignment.node, &elements))
        return false;
    if (!a.writes)
        return read_elements(c, elements, cell, &call->result) && reorder(c, &a, &call->result.node);
    Node *value = call->arguments[4].node;
    return reorder(c, &a, &value) && write_elements(c, elements, value);
}

static bool get_address(Compiler *c, Call *call) {
    Value segment = call->arguments[0];
    if (!require_non_null(c, &segment) || !get_named(c, segment, "min", &call->result))
        return false;
    if (segment.kind == VALUE_REFERENCE && call->result.node->op == OP_LOAD)
        map_put(c->arena, &c->segment_addresses, (uintptr_t)call->result.node, 0,
                arena_copy(c->arena, &segment, sizeof segment));
    return true;
}

Produced produce_segment_method(Compiler *c, Call *call) {
    const Method *method = call->method;
    if (class_is(method->owner, NATIVE_SEGMENT) && same_text(method->name, "address"))
        return produced(get_address(c, call));
    if (!class_is(method->owner, "java/lang/foreign/MemorySegment") &&
        !class_is(method->owner, "jdk/internal/foreign/AbstractMemorySegmentImpl"))
        return PRODUCER_PASSED;
    Cell cell;
    const char *rest;
    bool is_access = (starts_with(method->name, "get") || starts_with(method->name, "set")) &&
                     (!method->name[3] || same_text(method->name + 3, "AtIndex")) &&
                     starts_with(method->descriptor, LAYOUT_PARAMETER) &&
                     cell_named(method->descriptor + strlen(LAYOUT_PARAMETER), &cell, &rest);
    return is_access ? produced(access_segment(c, call, cell)) : PRODUCER_PASSED;
}
