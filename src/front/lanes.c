/* The Vector API's methods that move lanes about. The JDK's own code for these goes through memory, or branches on the
 * number of a lane; here they only pick nodes. A lane whose number is not constant is found by a chain of selects. */
#include "front/vectors.h"

typedef struct {
    Class *array; /* the class of the payload */
    uint32_t count;
    Node *nodes[MAX_LANES];
} Lanes;

static Cell lane_cell(const Lanes *lanes) {
    return descriptor_cell(lanes->array->name + 1);
}

static Field *payload_field(Class *class) {
    return class_resolve_field(class, "payload", NULL);
}

bool payload_element(Compiler *c, Value payload, uint32_t index, Value *result) {
    const Group *group = single_group(c, payload);
    if (!group || !group->constant)
        return array_load(c, payload, build_int(&c->b, (int32_t)index), result);
    Cell cell = descriptor_cell(exact_class(c, payload)->name + 1);
    Class *unsafe = c->classes->find(c->classes, NULL, "jdk/internal/misc/Unsafe");
    const char *base = cell_shift(cell) == 3 ? "ARRAY_LONG_BASE_OFFSET" : "ARRAY_BYTE_BASE_OFFSET";
    if (!get_static(c, class_resolve_field(unsafe, base, NULL), result))
        return false;
    *result = read_constant(c, payload.set->items[0], result->node->value + (index << cell_shift(cell)), cell);
    return true;
}

static bool count_lanes(Compiler *c, Class *class, uint32_t *count) {
    Value length;
    if (!get_static(c, class_resolve_field(class, "VLENGTH", NULL), &length))
        return false;
    *count = (uint32_t)length.node->value;
    c->graph->vector_length = MAX(c->graph->vector_length, *count);
    return *count <= MAX_LANES || unsupported(c, "a vector has more than %d lanes", MAX_LANES);
}

/* The vectors in the launch's heap share one column of payloads, whatever their element types. */
static bool find_payload(Compiler *c, Value vector, Class *class, Value *payload) {
    if (!get_field(c, vector, payload_field(class), payload))
        return false;
    Field *model = class_resolve_field(class, "IOTA", NULL);
    Value other;
    if (exact_class(c, *payload))
        return true;
    if (!model)
        return check_cast(c, payload, c->classes->find(c->classes, NULL, "[Z"));
    return get_static(c, model, &other) && get_field(c, other, payload_field(class), &other) &&
           check_cast(c, payload, exact_class(c, other));
}

static bool read_lanes(Compiler *c, Value vector, Lanes *lanes) {
    if (!require_non_null(c, &vector))
        return false;
    Class *class = exact_class(c, vector);
    Value payload;
    if (!class)
        unsupported(c, "a vector may be of several species");
    if (!class || !count_lanes(c, class, &lanes->count) || !find_payload(c, vector, class, &payload) ||
        !require_non_null(c, &payload))
        return false;
    lanes->array = exact_class(c, payload);
    for (uint32_t i = 0; i < lanes->count; i++) {
        Value lane;
        if (!payload_element(c, payload, i, &lane))
            return false;
        lanes->nodes[i] = lane.node;
    }
    return true;
}

static bool zero_lanes(Compiler *c, Class *class, Lanes *lanes) {
    Value zero;
    return get_static(c, class_resolve_field(class, "ZERO", NULL), &zero) && read_lanes(c, zero, lanes);
}

static bool new_payload(Compiler *c, const Lanes *lanes, Value *payload) {
    if (!new_array(c, lanes->array, build_int(&c->b, (int32_t)lanes->count), payload))
        return false;
    for (uint32_t i = 0; i < lanes->count; i++) {
        /* A lane is already as narrow as its cell. */
        if (payload->kind == VALUE_VIRTUAL)
            object_of(c, *payload)->fields[i] = primitive(lanes->nodes[i]);
        else if (!array_store(c, *payload, build_int(&c->b, (int32_t)i), primitive(lanes->nodes[i])))
            return false;
    }
    return true;
}

static bool new_vector(Compiler *c, Class *class, const Lanes *lanes, Value *vector) {
    Value payload;
    return new_payload(c, lanes, &payload) && new_instance(c, class, vector) &&
           put_field(c, *vector, payload_field(class), payload);
}

/* A payload in memory is copied to a virtual one, whose length is constant. Nothing writes to either. */
bool get_payload(Compiler *c, Call *call) {
    Value vector = call->arguments[0];
    Lanes lanes = {0};
    if (vector.kind == VALUE_VIRTUAL && get_field(c, vector, payload_field(call->method->owner), &call->result) &&
        call->result.kind == VALUE_VIRTUAL)
        return count_lanes(c, exact_class(c, vector), &lanes.count);
    return read_lanes(c, vector, &lanes) && new_payload(c, &lanes, &call->result);
}

static bool require_below(Compiler *c, Node *index, uint32_t limit) {
    return require(c, build_with_const(&c->b, OP_ULT, index, limit), "a lane is out of bounds");
}

static Node *pick(Builder *b, Node *const *nodes, uint32_t count, Node *index) {
    if (index->op == OP_CONST)
        return nodes[index->value];
    Node *picked = nodes[0];
    for (uint32_t i = 1; i < count; i++)
        picked = build_select(b, build_with_const(b, OP_EQ, index, i), nodes[i], picked);
    return picked;
}

bool get_lane(Compiler *c, Call *call) {
    Lanes lanes = {0};
    Node *index = call->arguments[1].node;
    if (!read_lanes(c, call->arguments[0], &lanes) || !require_below(c, index, lanes.count))
        return false;
    Type type = cell_type(descriptor_cell(descriptor_result(call->method->descriptor)));
    call->result = primitive(build_convert(&c->b, type, pick(&c->b, lanes.nodes, lanes.count, index)));
    return true;
}

bool with_lane(Compiler *c, Call *call) {
    Lanes lanes = {0};
    Node *index = call->arguments[1].node, *value = call->arguments[2].node;
    if (!read_lanes(c, call->arguments[0], &lanes) || !require_below(c, index, lanes.count))
        return false;
    for (uint32_t i = 0; i < lanes.count; i++)
        lanes.nodes[i] = build_select(&c->b, build_with_const(&c->b, OP_EQ, index, i), value, lanes.nodes[i]);
    return new_vector(c, exact_class(c, call->arguments[0]), &lanes, &call->result);
}

/* The lanes from an origin on, and then those of a second vector, or else zeros. */
bool slice_lanes(Compiler *c, Call *call) {
    Class *class = exact_class(c, call->arguments[0]);
    Lanes lanes = {0}, next = {0};
    Node *origin = call->arguments[1].node, *both[2 * MAX_LANES];
    if (!read_lanes(c, call->arguments[0], &lanes) || !require_below(c, origin, lanes.count + 1))
        return false;
    if (!(call->slot_count == 2
              ? zero_lanes(c, class, &next)
              : check_cast(c, &call->arguments[2], class) && read_lanes(c, call->arguments[2], &next)))
        return false;
    for (uint32_t i = 0; i < lanes.count; i++) {
        both[i] = lanes.nodes[i];
        both[lanes.count + i] = next.nodes[i];
    }
    for (uint32_t i = 0; i < lanes.count; i++)
        lanes.nodes[i] = pick(&c->b, both + i, lanes.count + 1, origin);
    return new_vector(c, class, &lanes, &call->result);
}

static void cast(Builder *b, const Lanes *from, Lanes *to) {
    Cell cell = lane_cell(to);
    for (uint32_t i = 0; i < MIN(from->count, to->count); i++)
        to->nodes[i] = build_narrow(b, cell, build_convert(b, cell_type(cell), from->nodes[i]));
}

/* Lanes lie in little-endian order. */
static void reinterpret(Builder *b, const Lanes *from, Lanes *to) {
    Cell cell = lane_cell(to);
    uint32_t from_bits = 8U << cell_shift(lane_cell(from)), to_bits = 8U << cell_shift(cell);
    Type type = to_bits == 64 ? TYPE_I64 : TYPE_I32;
    for (uint32_t i = 0; i < to->count; i++) {
        Node *bits = graph_const(b->graph, type, 0);
        for (uint32_t done = 0; done < to_bits && (i * to_bits + done) / from_bits < from->count; done += from_bits) {
            uint32_t position = i * to_bits + done;
            Node *part = from->nodes[position / from_bits];
            part = type_is_real(part->type) ? build_bitcast(b, part) : part;
            part = build_convert(b, type, build_with_const(b, OP_SHR, part, position % from_bits));
            if (done + from_bits < to_bits)
                part = build_with_const(b, OP_AND, part, (1L << from_bits) - 1);
            bits = build_binary(b, OP_OR, bits, build_with_const(b, OP_SHL, part, done));
        }
        to->nodes[i] = type_is_real(cell_type(cell)) ? build_bitcast(b, bits) : build_narrow(b, cell, bits);
    }
}

/* The lanes of the new species that the old one does not reach are zero. */
static bool change_species(Compiler *c, Call *call, void (*change)(Builder *b, const Lanes *from, Lanes *to)) {
    Class *class = species_class(c, call->arguments[1]);
    Lanes from = {0}, to = {0};
    if (!class || !read_lanes(c, call->arguments[0], &from) || !zero_lanes(c, class, &to))
        return false;
    change(&c->b, &from, &to);
    return new_vector(c, class, &to, &call->result);
}

bool cast_lanes(Compiler *c, Call *call) {
    return change_species(c, call, cast);
}

bool reinterpret_lanes(Compiler *c, Call *call) {
    return change_species(c, call, reinterpret);
}

static Node *is_set(Builder *b, Node *lane) {
    return build_not(b, build_with_const(b, OP_EQ, lane, 0));
}

/* Clears the lanes of a mask whose number, added to an offset, is negative or not below a limit. */
bool index_in_range(Compiler *c, Call *call) {
    Builder *b = &c->b;
    Lanes lanes = {0};
    if (!read_lanes(c, call->arguments[0], &lanes))
        return false;
    Node *offset = call->arguments[1].node, *limit = call->arguments[2].node;
    Node *room = build_binary(b, OP_SUB, limit, offset);
    /* JDK 17, which has no overload for longs, lets that difference wrap round to a positive one. */
    if (class_declared_method(call->method->owner, "indexInRange", "(JJ)L" VECTOR_PACKAGE "VectorMask;"))
        room = build_select(b, build_binary(b, OP_LT, offset, limit), room, build_int(b, 0));
    for (uint32_t i = 0; i < lanes.count; i++) {
        Node *inside = build_binary(b, OP_AND, build_binary(b, OP_LT, build_int(b, -(int32_t)i - 1), offset),
                                    build_binary(b, OP_LT, build_int(b, (int32_t)i), room));
        lanes.nodes[i] = truth_value(c, build_binary(b, OP_AND, is_set(b, lanes.nodes[i]), inside)).node;
    }
    return new_vector(c, exact_class(c, call->arguments[0]), &lanes, &call->result);
}

/* `bits` is a mask's payload, as get_payload() gives it. */
static bool combine_bits(Compiler *c, Value bits, Op op, Value *result) {
    Node *count, *all = build_bool(&c->b, op == OP_AND);
    if (!array_length(c, &bits, &count))
        return false;
    if (count->op != OP_CONST)
        return unsupported(c, "a mask is in memory");
    for (uint32_t i = 0; i < count->value; i++) {
        if (!payload_element(c, bits, i, result))
            return false;
        all = build_binary(&c->b, op, all, is_set(&c->b, result->node));
    }
    *result = truth_value(c, all);
    return true;
}

bool any_true(Compiler *c, Call *call) {
    return combine_bits(c, call->arguments[0], OP_OR, &call->result);
}

bool all_true(Compiler *c, Call *call) {
    return combine_bits(c, call->arguments[0], OP_AND, &call->result);
}

/* A masked load branches for each lane. One whose last argument says that all lanes are in bounds instead loads them
 * all, through the overload that has neither that nor the mask, and clears some. JDK 17 does so itself. */
bool load_masked(Compiler *c, Call *call) {
    static const char last_types[] = "L" VECTOR_PACKAGE "VectorMask;I";
    const char *descriptor = call->method->descriptor, *last = strstr(descriptor, last_types);
    const Value *end = call->arguments + call->slot_count;
    if (!last || !node_is_const(end[-1].node, true))
        return produce_from_bytecode(c, call) == PRODUCER_RETURNED;
    descriptor = arena_format(c->arena, "%.*s%s", (int)(last - descriptor), descriptor, last + strlen(last_types));
    /* The receiver is only the species' vector of zeros. */
    Value blended[] = {call->arguments[0], {0}, end[-2]};
    return invoke_member(c, call->method->name, descriptor, call->arguments, &blended[1]) &&
           invoke_member(c, "blend",
                         "(L" VECTOR_PACKAGE "Vector;L" VECTOR_PACKAGE "VectorMask;)L" VECTOR_PACKAGE "Vector;",
                         blended, &call->result);
}

static Lanes bytes_like(Compiler *c, const Lanes *lanes) {
    return (Lanes){c->classes->find(c->classes, NULL, "[B"), lanes->count << cell_shift(lane_cell(lanes))};
}

/* JDK 17 would duplicate the buffer to set its byte order, which a kernel cannot do to a direct one. */
bool load_from_buffer(Compiler *c, Call *call) {
    Lanes lanes = {0};
    if (!read_lanes(c, call->arguments[0], &lanes))
        return false;
    Lanes bytes = bytes_like(c, &lanes);
    for (uint32_t i = 0; i < bytes.count; i++) {
        Value byte, index = primitive(build_with_const(&c->b, OP_ADD, call->arguments[2].node, i));
        if (!invoke_member(c, "get", "(I)B", (Value[]){call->arguments[1], index}, &byte))
            return false;
        bytes.nodes[i] = byte.node;
    }
    reinterpret(&c->b, &bytes, &lanes);
    return new_vector(c, exact_class(c, call->arguments[0]), &lanes, &call->result);
}

bool store_to_buffer(Compiler *c, Call *call) {
    Lanes lanes = {0};
    if (!read_lanes(c, call->arguments[0], &lanes))
        return false;
    Lanes bytes = bytes_like(c, &lanes);
    reinterpret(&c->b, &lanes, &bytes);
    for (uint32_t i = 0; i < bytes.count; i++) {
        Value ignored, index = primitive(build_with_const(&c->b, OP_ADD, call->arguments[2].node, i));
        Value arguments[] = {call->arguments[1], index, primitive(bytes.nodes[i])};
        if (!invoke_member(c, "put", "(IB)Ljava/nio/ByteBuffer;", arguments, &ignored))
            return false;
    }
    return true;
}
