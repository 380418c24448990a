/* The producer for the Vector API. Most of it compiles from its bytecode (see vectors.h). This replaces the look-ups
 * that the JDK caches in arrays, whose answers must be constants here, and goes round its paths to raw memory. */
#include "front/vectors.h"

#define LANE_TYPE VECTOR_PACKAGE "LaneType"

/* In the order of their `switchKey`s, which start at 1. */
static const struct {
    const char *name, *constant;
} lane_types[] = {{"Float", "FLOAT"}, {"Double", "DOUBLE"}, {"Byte", "BYTE"},
                  {"Short", "SHORT"}, {"Int", "INT"},       {"Long", "LONG"}};
static const char *const shapes[] = {"64", "128", "256", "512", "Max"};

static Class *jdk_class(Compiler *c, const char *name) {
    return c->classes->find(c->classes, NULL, name);
}

static bool get_named(Compiler *c, Value holder, const char *class, const char *name, Value *result) {
    return get_field(c, holder, class_resolve_field(jdk_class(c, class), name, NULL), result);
}

static bool get_constant(Compiler *c, Class *class, const char *name, Value *result) {
    return class && get_static(c, class_resolve_field(class, name, NULL), result);
}

static bool varies(Compiler *c) {
    return unsupported(c, "a vector's species or operator varies between items");
}

static bool switch_key(Compiler *c, Value holder, const char *class, int64_t *key) {
    Value value;
    if (!get_named(c, holder, class, "switchKey", &value))
        return false;
    *key = value.node->value - 1;
    return value.node->op == OP_CONST || varies(c);
}

static Class *class_for_shape(Compiler *c, const char *prefix, Value shape) {
    int64_t key;
    if (!switch_key(c, shape, VECTOR_PACKAGE "VectorShape", &key))
        return NULL;
    return jdk_class(c, arena_format(c->arena, "%s%sVector", prefix, shapes[key]));
}

static Class *vector_class(Compiler *c, Value lane_type, Value shape) {
    int64_t key;
    if (!switch_key(c, lane_type, LANE_TYPE, &key))
        return NULL;
    return class_for_shape(c, arena_format(c->arena, VECTOR_PACKAGE "%s", lane_types[key].name), shape);
}

Class *species_class(Compiler *c, Value species) {
    Value lane_type, shape;
    if (!get_named(c, species, VECTOR_PACKAGE "AbstractSpecies", "laneType", &lane_type) ||
        !get_named(c, species, VECTOR_PACKAGE "AbstractSpecies", "vectorShape", &shape))
        return NULL;
    return vector_class(c, lane_type, shape);
}

static bool invoke_on(Compiler *c, Method *method, const Value *arguments, Value *result) {
    Call call = {.method = method, .slot_count = argument_slots(method->descriptor) + 1};
    call.arguments = arena_copy(c->arena, arguments, call.slot_count * sizeof *arguments);
    bool returned = invoke_virtual(c, &call);
    *result = call.result;
    return returned;
}

bool invoke_member(Compiler *c, const char *name, const char *descriptor, const Value *arguments, Value *result) {
    Class *class = exact_class(c, arguments[0]);
    Method *method = class ? class_resolve_method(c->arena, class, name, descriptor) : NULL;
    return method ? invoke_on(c, method, arguments, result) : unsupported(c, "it calls %s on several classes", name);
}

/* Null unless the class declares one. */
static Method *method_named(Class *class, const char *name) {
    vec_each (method, &class->methods)
        if (same_text(method->name, name))
            return method;
    return NULL;
}

/* `arguments[0]` is a lambda that the JDK has just made. */
static bool invoke_function(Compiler *c, const char *name, const Value *arguments, Value *result) {
    if (arguments->kind == VALUE_NULL)
        return fault(c, "an operator does not apply to a vector");
    const Class *class = exact_class(c, arguments[0]);
    Method *method = class && class->lambda ? method_named(class->interfaces.items[0], name) : NULL;
    return method ? invoke_on(c, method, arguments, result) : varies(c);
}

static bool dummy_vector(Compiler *c, Call *call) {
    return get_constant(c, species_class(c, call->arguments[0]), "ZERO", &call->result);
}

/* Its last arguments are the lane type and the shape. */
static bool find_species(Compiler *c, Call *call) {
    const Value *end = call->arguments + call->slot_count;
    return get_constant(c, vector_class(c, end[-2], end[-1]), "VSPECIES", &call->result);
}

/* IntVector.species(shape), and its like. */
static bool species_of_shape(Compiler *c, Call *call) {
    const char *owner = call->method->owner->name;
    const char *prefix = arena_string(c->arena, owner, strlen(owner) - strlen("Vector"));
    return get_constant(c, class_for_shape(c, prefix, call->arguments[0]), "VSPECIES", &call->result);
}

static bool find_lane_type(Compiler *c, Call *call) {
    for (size_t i = 0; i < COUNT_OF(lane_types); i++) {
        Value element_type;
        if (!get_constant(c, call->method->owner, lane_types[i].constant, &call->result) ||
            !get_named(c, call->result, LANE_TYPE, "elementType", &element_type))
            return false;
        if (element_type.node == call->arguments[0].node)
            return true;
    }
    return varies(c);
}

/* A conversion that only has the fields by which it converts. */
static bool find_conversion(Compiler *c, Call *call) {
    static const char *const fields[] = {"kind", "dom", "ran"};
    Class *class = call->method->owner;
    bool alive = new_instance(c, class, &call->result);
    for (size_t i = 0; i < COUNT_OF(fields) && alive; i++)
        alive = put_field(c, call->result, class_resolve_field(class, fields[i], NULL), call->arguments[i]);
    return alive;
}

/* The arguments are the cache, the operator, its code, and what makes the implementation for a code. */
static bool find_implementation(Compiler *c, Call *call) {
    if (call->arguments[2].node->op != OP_CONST)
        return varies(c);
    return invoke_function(c, "apply", (Value[]){call->arguments[3], call->arguments[2]}, &call->result) &&
           require_non_null(c, &call->result);
}

static bool make_byte_swap(Compiler *c, Call *call) {
    return invoke_on(c, method_named(call->method->owner, "makeSwapBytesShuffle"), call->arguments, &call->result);
}

/* JDK 25 would look for the function in a native library. The arguments are a vector, the operator and any other. */
static bool apply_math(Compiler *c, Call *call) {
    Class *class = call->method->owner;
    bool is_unary = call->slot_count == 2;
    const Method *find = method_named(class, is_unary ? "unaryOperations" : "binaryOperations");
    Value code, none = {.kind = VALUE_NULL};
    Value arguments[] = {none, call->arguments[0], is_unary ? none : call->arguments[2], none};
    return invoke_named(c, class->name, "opCode", "(L" VECTOR_PACKAGE "VectorOperators$Operator;)I",
                        call->arguments + 1, &code) &&
           (code.node->op == OP_CONST || varies(c)) &&
           invoke_named(c, class->name, find->name, find->descriptor, &code, &arguments[0]) &&
           invoke_function(c, "apply", arguments, &call->result);
}

typedef struct {
    const char *name;
    const char *class_end;
    bool (*build)(Compiler *c, Call *call);
    const char *parameters; /* null for all overloads */
} Replacement;

static const Replacement replacements[] = {
    {"dummyVector", "/AbstractSpecies", dummy_vector},
    {"findSpecies", "/AbstractSpecies", find_species, "(L" LANE_TYPE},
    {"swapBytesShuffle", "/AbstractSpecies", make_byte_swap},
    {"species", "Vector", species_of_shape, "(L"},
    {"of", "/LaneType", find_lane_type},
    {"findConv", "$ConversionImpl", find_conversion},
    {"find", "$ImplCache", find_implementation},
    {"unaryMathOp", "Vector", apply_math},
    {"binaryMathOp", "Vector", apply_math},
    {"lane", "Vector", get_lane},
    {"laneIsSet", "Mask", get_lane},
    {"laneSource", "Shuffle", get_lane},
    {"withLane", "Vector", with_lane},
    {"sliceTemplate", "Vector", slice_lanes},
    {"defaultCast", "/AbstractVector", cast_lanes},
    {"defaultReinterpret", "/AbstractVector", reinterpret_lanes},
    {"indexInRange", "/AbstractMask", index_in_range, "(II)"},
    {"anyTrueHelper", "/AbstractMask", any_true},
    {"allTrueHelper", "/AbstractMask", all_true},
    {"fromArray0", "Vector", load_masked},
    {"fromMemorySegment0", "Vector", load_masked},
    {"fromByteBuffer0Template", "Vector", load_from_buffer},
    {"intoByteBuffer0", "Vector", store_to_buffer},
};

/* ScopedMemoryAccess would find a segment's address. Its last argument is a lambda that uses the segment's own `get` or
 * `set` instead, and takes these of its argument slots. */
static const struct {
    const char *name, *function, *slots;
} segment_accesses[] = {
    {"loadFromMemorySegment", "load", "3456"},
    {"loadFromMemorySegmentMasked", "load", "45687"},
    {"storeIntoMemorySegment", "store", "4563"},
    {"storeIntoMemorySegmentMasked", "store", "67845"},
};

static Produced produce_segment_access(Compiler *c, Call *call) {
    for (size_t i = 0; i < COUNT_OF(segment_accesses); i++) {
        if (!same_text(segment_accesses[i].name, call->method->name))
            continue;
        ValueVec arguments = {0};
        vec_push(c->arena, &arguments, call->arguments[call->slot_count - 1]);
        for (const char *slot = segment_accesses[i].slots; *slot; slot++)
            vec_push(c->arena, &arguments, call->arguments[*slot - '0']);
        return produced(invoke_function(c, segment_accesses[i].function, arguments.items, &call->result));
    }
    return PRODUCER_PASSED;
}

/* The methods of java.base that the API calls. */
static Produced produce_support(Compiler *c, Call *call) {
    const Method *method = call->method;
    if (class_is(method->owner, "jdk/internal/misc/ScopedMemoryAccess"))
        return produce_segment_access(c, call);
    if (class_is(method->owner, "jdk/internal/vm/vector/VectorSupport$VectorPayload") &&
        same_text(method->name, "getPayload"))
        return produced(get_payload(c, call));
    /* It only casts its own masks to their own classes. */
    if (!class_is(method->owner, "java/lang/Class") || !same_text(method->name, "cast"))
        return PRODUCER_PASSED;
    call->result = call->arguments[1];
    return PRODUCER_RETURNED;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && same_text(text + strlen(text) - strlen(end), end);
}

Produced produce_vector_operation(Compiler *c, Call *call) {
    const Method *method = call->method;
    /* This assertion of the JDK's would reflect on a lambda. */
    if (starts_with(method->owner->name, "jdk/internal/vm/vector/") &&
        same_text(method->name, "isNonCapturingLambda")) {
        call->result = primitive(build_int(&c->b, true));
        return PRODUCER_RETURNED;
    }
    if (!is_vector_class(method->owner))
        return in_vector_api(c->frame) ? produce_support(c, call) : PRODUCER_PASSED;
    for (const Replacement *it = replacements; it < replacements + COUNT_OF(replacements); it++)
        if (same_text(it->name, method->name) && ends_with(method->owner->name, it->class_end) &&
            (!it->parameters || starts_with(method->descriptor, it->parameters)))
            return produced(it->build(c, call));
    return PRODUCER_PASSED;
}
