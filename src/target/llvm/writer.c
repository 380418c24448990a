/* The small pieces of LLVM text that the rest of the emitter is written in. */
#include <inttypes.h>

#include "target/llvm/emitter.h"

void statement(Emitter *e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_printf(&e->body, "  ");
    text_vprintf(&e->body, format, arguments);
    text_printf(&e->body, "%s\n", e->location);
    va_end(arguments);
}

Name value(Emitter *e, const char *format, ...) {
    Name name = arena_format(e->arena, "%%v%u", e->next_name++);
    va_list arguments;
    va_start(arguments, format);
    text_printf(&e->body, "  %s = ", name);
    text_vprintf(&e->body, format, arguments);
    text_printf(&e->body, "%s\n", e->location);
    va_end(arguments);
    return name;
}

void set_width(Emitter *e, uint32_t width) {
    Text iota = {.arena = e->arena};
    for (uint32_t lane = 0; lane < width; lane++)
        text_printf(&iota, "%si32 %u", lane ? ", " : "", lane);
    e->iota = named(e, "<%s>", text_string(&iota));
    e->width = width;
}

Name new_label(Emitter *e) {
    return named(e, "%%b%u", e->next_name++);
}

void start_block(Emitter *e, Name label) {
    text_printf(&e->body, "%s:\n", label + 1);
}

Name new_slot(Emitter *e, Name type) {
    Name name = named(e, "%%s%u", e->next_name++);
    text_printf(&e->slots, "  %s = alloca %s\n", name, type);
    return name;
}

Name zeroed_slot(Emitter *e, Name type) {
    Name slot = new_slot(e, type);
    statement(e, "store %s zeroinitializer, ptr %s", type, slot);
    return slot;
}

Name call_intrinsic(Emitter *e, Name result, Name name, Name parameters, Name arguments) {
    /* LLVM corrects the type suffix of an intrinsic's name, so this one need only be unique. */
    uint64_t hash = 0;
    for (const char *at = parameters; *at; at++)
        hash = hash_combine(hash, (uint8_t)*at);
    bool overloaded = *parameters && !starts_with(name, "nvvm.");
    Name callee = overloaded ? named(e, "@llvm.%s.t%" PRIx64, name, hash ^ strlen(result)) : named(e, "@llvm.%s", name);
    Name declaration = named(e, "declare %s %s(%s)\n", result, callee, parameters);
    if (!strstr(text_string(&e->declarations), declaration))
        text_printf(&e->declarations, "%s", declaration);
    if (!same_text(result, "void"))
        return value(e, "call %s %s(%s", result, callee, arguments);
    statement(e, "call void %s(%s", callee, arguments);
    return NULL;
}

Name scalar_type(Type type) {
    static const Name names[TYPE_COUNT] = {"void", "i1", "i32", "i64", "float", "double"};
    return names[type];
}

Name vector_type(Emitter *e, Name element) {
    return named(e, "<%u x %s>", e->width, element);
}

Name form_type(Emitter *e, Type type, bool vector) {
    return vector ? vector_type(e, scalar_type(type)) : scalar_type(type);
}

Name constant(Emitter *e, Type type, int64_t bits, bool vector) {
    Name scalar = type_is_real(type)
                      ? named(e, "bitcast (i%u %" PRId64 " to %s)", type_bits(type), bits, scalar_type(type))
                      : named(e, "%" PRId64, bits);
    return vector ? named(e, "splat (%s %s)", scalar_type(type), scalar) : scalar;
}

Name splat(Emitter *e, Name element_type, Name scalar) {
    Name type = vector_type(e, element_type);
    Name first = value(e, "insertelement %s poison, %s %s, i32 0", type, element_type, scalar);
    return value(e, "shufflevector %s %s, %s poison, <%u x i32> zeroinitializer", type, first, type, e->width);
}

Name operand(Emitter *e, const Node *node, bool vector) {
    if (node->op == OP_CONST)
        return constant(e, node->type, node->value, vector);
    Name name = e->names[node->id]   ? e->names[node->id]
                : node->op == OP_ARG ? named(e, "%%a%" PRId64, node->value)
                                     : named(e, "%%%s", op_info[node->op].text);
    if (!vector || is_varying(e, node))
        return name;
    name = splat(e, scalar_type(node->type), name);
    int32_t stride = e->lanes[node->id].stride;
    if (!stride)
        return name;
    Name steps = value(e, "mul <%u x i32> %s, splat (i32 %d)", e->width, e->iota, stride);
    return value(e, "add <%u x i32> %s, %s", e->width, name, steps);
}

void prefetch(Emitter *e, Name address, unsigned offset) {
    call_intrinsic(
        e, "void", "prefetch", "ptr, i32, i32, i32",
        named(e, "ptr %s, i32 0, i32 3, i32 1)", value(e, "getelementptr i8, ptr %s, i64 %u", address, offset)));
}

Name current_mask(Emitter *e) {
    return value(e, "load <%u x i1>, ptr %s", e->width, e->mask);
}

Name mask_bits(Emitter *e, Name mask) {
    return value(e, "bitcast <%u x i1> %s to i%u", e->width, mask, e->width);
}

Name any_lane(Emitter *e, Name mask) {
    return value(e, "icmp ne i%u %s, 0", e->width, mask_bits(e, mask));
}

static Name lowest_bit(Emitter *e, Name bits) {
    Name type = named(e, "i%u", e->width);
    Name index = call_intrinsic(e, type, "cttz", named(e, "%s, i1", type), named(e, "%s %s, i1 true)", type, bits));
    return value(e, "%s %s %s to i32", e->width < 32 ? "zext" : e->width > 32 ? "trunc" : "bitcast", type, index);
}

Name first_lane(Emitter *e, Name mask) {
    return lowest_bit(e, mask_bits(e, mask));
}

LaneLoop begin_lanes(Emitter *e) {
    LaneLoop loop = {.remaining = new_slot(e, named(e, "i%u", e->width)), .head = new_label(e), .end = new_label(e)};
    statement(e, "store i%u %s, ptr %s", e->width, mask_bits(e, current_mask(e)), loop.remaining);
    statement(e, "br label %s", loop.head);
    start_block(e, loop.head);
    loop.lane = lowest_bit(e, value(e, "load i%u, ptr %s", e->width, loop.remaining));
    return loop;
}

void end_lanes(Emitter *e, const LaneLoop *loop) {
    Name bits = value(e, "load i%u, ptr %s", e->width, loop->remaining);
    bits = value(e, "and i%u %s, %s", e->width, bits, value(e, "add i%u %s, -1", e->width, bits));
    statement(e, "store i%u %s, ptr %s", e->width, bits, loop->remaining);
    statement(e, "br i1 %s, label %s, label %s", value(e, "icmp ne i%u %s, 0", e->width, bits), loop->head, loop->end);
    start_block(e, loop->end);
}

Name spill(Emitter *e, Name element_type, Name vector) {
    Name type = vector_type(e, element_type), slot = new_slot(e, named(e, "%s, align 64", type));
    statement(e, "store %s %s, ptr %s, align 64", type, vector, slot);
    return slot;
}

Name lane_address(Emitter *e, const LaneLoop *loop, Name element_type, Name slot) {
    return value(e, "getelementptr %s, ptr %s, i32 %s", element_type, slot, loop->lane);
}
