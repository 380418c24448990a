/* The producer for methods that are one operation, or that Java cannot express. */
#include "front/compiler.h"

#define OWN_PACKAGE "dev/bromo/subst/"
#define OWN_INTRINSICS OWN_PACKAGE "Intrinsics"

typedef struct {
    const char *class, *name;
    const char *parameter_types; /* those of the first parameter that it covers */
    Op op;
} Operation;

static const Operation operations[] = {
    {"java/lang/Math", "sqrt", "D", OP_SQRT},
    {"java/lang/Math", "floor", "D", OP_FLOOR},
    {"java/lang/Math", "ceil", "D", OP_CEIL},
    {"java/lang/Math", "rint", "D", OP_RINT},
    {"java/lang/Math", "fma", "FD", OP_FMA},
    {"java/lang/Math", "abs", "FD", OP_ABS},
    {"java/lang/Math", "min", "IJ", OP_MIN},
    {"java/lang/Math", "max", "IJ", OP_MAX},
    {"java/lang/Math", "multiplyHigh", "J", OP_MUL_HIGH},
    {"java/lang/StrictMath", "sqrt", "D", OP_SQRT},
    {"java/lang/StrictMath", "floor", "D", OP_FLOOR},
    {"java/lang/StrictMath", "ceil", "D", OP_CEIL},
    {"java/lang/StrictMath", "rint", "D", OP_RINT},
    {"java/lang/Float", "floatToRawIntBits", "F", OP_BITCAST},
    {"java/lang/Float", "intBitsToFloat", "I", OP_BITCAST},
    {"java/lang/Double", "doubleToRawLongBits", "D", OP_BITCAST},
    {"java/lang/Double", "longBitsToDouble", "J", OP_BITCAST},
    {"java/lang/Integer", "bitCount", "I", OP_BIT_COUNT},
    {"java/lang/Integer", "numberOfLeadingZeros", "I", OP_LEADING_ZEROS},
    {"java/lang/Integer", "numberOfTrailingZeros", "I", OP_TRAILING_ZEROS},
    {"java/lang/Long", "bitCount", "J", OP_BIT_COUNT},
    {"java/lang/Long", "numberOfLeadingZeros", "J", OP_LEADING_ZEROS},
    {"java/lang/Long", "numberOfTrailingZeros", "J", OP_TRAILING_ZEROS},
    {OWN_PACKAGE "math/Bits", "rare", "D", OP_RARE},
    {"java/util/stream/BromoJob", "distinct", "I", OP_DISTINCT},
};

static Node *build_operation(Compiler *c, Op op, const Call *call) {
    Node *inputs[3] = {0};
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < call->slot_count && count < COUNT_OF(inputs); slot++)
        if (call->arguments[slot].kind == VALUE_PRIMITIVE)
            inputs[count++] = call->arguments[slot].node;
    if (op == OP_BITCAST)
        return build_bitcast(&c->b, inputs[0]);
    Node *result = allow_relaxing(c, build_pure(&c->b, op, call->arguments->node->type, count, inputs));
    return build_convert(&c->b, cell_type(descriptor_cell(descriptor_result(call->method->descriptor))), result);
}

static bool clone(Compiler *c, Call *call) {
    Class *class = exact_class(c, call->arguments[0]);
    if (class && class_is_array(class))
        return invoke_named(c, "dev/bromo/subst/ArraySubstitutions", "duplicate",
                            "(Ljava/lang/Object;)Ljava/lang/Object;", call->arguments, &call->result);
    if (!class || !class_is_subtype(class, c->classes->find(c->classes, NULL, "java/lang/Cloneable")))
        return unsupported(c, "it clones an object of uncertain class");
    if (!new_object(c, class, &call->result))
        return false;
    vec_each (field, &class->instance_fields) {
        Value value;
        if (!get_field(c, call->arguments[0], *field, &value) || !put_field(c, call->result, *field, value))
            return false;
    }
    return true;
}

/* The array that the first argument is, which must have one class. */
static Class *array_class(Compiler *c, Value *array) {
    if (!require_non_null(c, array))
        return NULL;
    Class *class = exact_class(c, *array);
    if (class && class_is_array(class))
        return class;
    unsupported(c, "it copies arrays of several types");
    return NULL;
}

static bool length_of(Compiler *c, Call *call) {
    call->result.kind = VALUE_PRIMITIVE;
    return array_class(c, call->arguments) && array_length(c, call->arguments, &call->result.node);
}

static bool new_array_like(Compiler *c, Call *call) {
    Class *class = array_class(c, call->arguments);
    return class && new_array(c, class, call->arguments[1].node, &call->result);
}

static bool require_copyable(Compiler *c, Call *call) {
    Class *from = array_class(c, call->arguments), *to = from ? array_class(c, call->arguments + 1) : NULL;
    return to && (from == to || (from->component && to->component) || fault(c, "it copies between unlike arrays"));
}

static bool copy_element(Compiler *c, Call *call) {
    const Value *a = call->arguments;
    Value element;
    return array_load(c, a[0], a[1].node, &element) && array_store(c, a[2], a[3].node, element);
}

/* A box is its value until it leaves the kernel, and then it is the one that valueOf() gives. */
static bool box(Compiler *c, Call *call) {
    Class *class = call->method->owner;
    return new_instance(c, class, &call->result) &&
           put_field(c, call->result, class_resolve_field(class, "value", NULL), call->arguments[0]);
}

static bool next_count(Compiler *c, Call *call) {
    c->draw_count++;
    call->result = primitive(build_draw(c));
    return true;
}

/* ThreadLocalRandom keeps its state in the thread, so its one instance serves as it is. */
static bool current_random(Compiler *c, Call *call) {
    Field *instance = class_resolve_field(call->method->owner, "instance", NULL);
    return instance ? get_static(c, instance, &call->result) : unsupported(c, "it uses ThreadLocalRandom");
}

/* The JDK would take the seed from the clock and a shared counter. */
static bool seed_at_random(Compiler *c, Call *call) {
    Value arguments[3] = {call->arguments[0]};
    return invoke_named(c, "dev/bromo/subst/RandomSubstitutions", "newSeed", "()J", arguments, &arguments[1]) &&
           invoke_named(c, "java/util/Random", "<init>", "(J)V", arguments, &call->result);
}

static bool give_true(Compiler *c, Call *call) {
    call->result = primitive(build_int(&c->b, true));
    return true;
}

static bool require_jvm(Compiler *c, Call *call) {
    return unsupported(c, "%s", literal_text(c, call->arguments[0]));
}

/* `next - value`, if that is plainly the same for every value. */
static bool constant_step(Compiler *c, Call *call) {
    uint32_t slots = call->slot_count / 2;
    Node *next = call->arguments[0].node, *value = call->arguments[slots].node;
    for (int side = 0; side < 2 && (next->op == OP_ADD || (next->op == OP_SUB && side == 0)); side++) {
        Node *step = next->inputs[!side];
        if (next->inputs[side] == value && (step->op == OP_CONST || step->op == OP_ARG)) {
            call->result = primitive(build_with_const(&c->b, OP_MUL, step, next->op == OP_ADD ? 1 : -1));
            return true;
        }
    }
    return unsupported(c, "its source is an iterate() whose step is not a constant");
}

static bool do_nothing(Compiler *c, Call *call) {
    (void)c;
    (void)call;
    return true;
}

typedef struct {
    const char *class, *name;
    bool (*build)(Compiler *c, Call *call);
    const char *parameters; /* null for all overloads */
} Special;

static const Special specials[] = {
    {"java/lang/Class", "getComponentType", get_component_type},
    {"java/lang/Class", "getSuperclass", get_superclass},
    {"java/lang/Class", "isInstance", is_instance_of_mirror},
    {"java/lang/reflect/Array", "newInstance", new_array_of_mirror, "(Ljava/lang/Class;I)"},
    {"java/lang/Object", "getClass", get_class},
    {"java/lang/Object", "clone", clone},
    {"java/lang/ref/Reference", "reachabilityFence", do_nothing},
    {"java/lang/Thread", "onSpinWait", do_nothing},
    {"java/lang/ThreadLocal", "get", get_thread_local, "()"},
    {"java/security/MessageDigest", "getInstance", get_digest, "(Ljava/lang/String;)"},
    {"java/util/Random", "<init>", seed_at_random, "()"},
    {"java/util/concurrent/ThreadLocalRandom", "current", current_random},
    {"java/util/stream/BromoJob", "isCompiled", give_true},
    {"java/util/stream/BromoJob", "requireJvm", require_jvm},
    {"java/util/stream/BromoJob", "constantStep", constant_step},
    {OWN_INTRINSICS, "length", length_of},
    {OWN_INTRINSICS, "newArrayLike", new_array_like},
    {OWN_INTRINSICS, "requireCopyable", require_copyable},
    {OWN_INTRINSICS, "copyElement", copy_element},
    {OWN_INTRINSICS, "nextCount", next_count},
};

Produced produce_intrinsic(Compiler *c, Call *call) {
    const Method *method = call->method;
    const Class *class = method->owner;
    if (same_text(class->name, GROUP_INTRINSICS) || same_text(class->name, "java/util/stream/BromoLanes"))
        return produce_group_intrinsic(c, call);
    if (class->loader != 0 && !starts_with(class->name, OWN_PACKAGE))
        return PRODUCER_PASSED;
    for (const Operation *it = operations; it < operations + COUNT_OF(operations); it++) {
        if (same_text(it->name, method->name) && same_text(it->class, class->name) &&
            strchr(it->parameter_types, method->descriptor[1])) {
            call->result = primitive(build_operation(c, it->op, call));
            return PRODUCER_RETURNED;
        }
    }
    for (const Special *it = specials; it < specials + COUNT_OF(specials); it++)
        if (same_text(it->name, method->name) && same_text(it->class, class->name) &&
            (!it->parameters || starts_with(method->descriptor, it->parameters)))
            return produced(it->build(c, call));
    /* Boolean's two instances are constants, which its own code finds. */
    if (lacks_identity(c, class) && same_text(method->name, "valueOf") && !strchr("LZ", method->descriptor[1]))
        return produced(box(c, call));
    return PRODUCER_PASSED;
}
