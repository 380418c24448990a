/* The producer that replaces JDK methods with Java of Bromo's own, and refuses those that could never compile. */
#include "front/method.h"

enum { MOST_BUILT = 1 << 30 };

typedef struct {
    const char *class, *replacements;
    bool only_native;
} Substitution;

/* A replacement is a public static method with the original's name and parameters, and the receiver before them if it
 * needs that. A class's entry also covers the methods that it inherits. */
static const Substitution substitutions[] = {
    {"java/awt/image/ColorModel", "dev/bromo/subst/ImageSubstitutions"},
    {"java/awt/image/ComponentColorModel", "dev/bromo/subst/ImageSubstitutions"},
    {"java/lang/Float", "dev/bromo/subst/HalfSubstitutions"},
    {"java/lang/Math", "dev/bromo/subst/MathSubstitutions"},
    {"java/lang/Math", "dev/bromo/subst/RandomSubstitutions"},
    {"java/lang/StrictMath", "dev/bromo/subst/RandomSubstitutions"},
    {"java/lang/StrictMath", "dev/bromo/subst/StrictSubstitutions", .only_native = true},
    {"java/lang/String", "dev/bromo/subst/StringSubstitutions"},
    {"java/lang/StringConcatHelper", "dev/bromo/subst/StringSubstitutions"},
    {"java/lang/System", "dev/bromo/subst/ArraySubstitutions"},
    {"java/util/Arrays", "dev/bromo/subst/ArraySubstitutions"},
    {"java/util/DualPivotQuicksort", "dev/bromo/subst/SortSubstitutions"},
    {"java/util/concurrent/ThreadLocalRandom", "dev/bromo/subst/RandomSubstitutions"},
    {"java/util/stream/IntStream", "java/util/stream/BromoSubstitutions"},
    {"java/util/stream/LongStream", "java/util/stream/BromoSubstitutions"},
    {"java/util/zip/CRC32", "dev/bromo/subst/ByteSubstitutions", .only_native = true},
    {"jdk/internal/access/SharedSecrets", "java/util/stream/BromoSubstitutions"},
    {"jdk/internal/util/DecimalDigits", "dev/bromo/subst/StringSubstitutions"},
    {"jdk/internal/util/ArraysSupport", "dev/bromo/subst/ArraySubstitutions"},
};

/* Parsing these would only find, at length, that they lock, allocate text or call the operating system. Each is a
 * prefix of `class.method`. */
static const char *const hopeless[] = {
    "java/io/",
    "java/math/",
    "java/net/",
    "java/text/",
    "java/time/",
    "java/nio/file/",
    "java/nio/channels/",
    "java/lang/invoke/",
    "java/lang/reflect/",
    "java/lang/Thread",
    "java/lang/Throwable",
    "jdk/internal/math/FloatingDecimal",
    "jdk/internal/math/DoubleToDecimal",
    "jdk/internal/math/FloatToDecimal",
    "java/lang/System.",
    "java/util/Format",
    "java/util/regex/",
    "java/util/logging/LogManager",
    "java/util/logging/LogRecord",
    "java/util/concurrent/locks/",
    "java/util/concurrent/Concurrent",
    "java/util/concurrent/ForkJoin",
    "java/util/concurrent/CountedCompleter",
    "jdk/internal/misc/ScopedMemoryAccess.copy",
};

bool is_hopeless_method(const char *class, const char *method) {
    size_t length = strlen(class);
    for (size_t i = 0; i < COUNT_OF(hopeless) && *class == 'j'; i++) {
        const char *entry = hopeless[i];
        if (starts_with(class, entry) ||
            (strncmp(entry, class, length) == 0 && entry[length] == '.' && starts_with(method, entry + length + 1)))
            return !same_text(method, "arraycopy") && !same_text(method, "initialValue");
    }
    return false;
}

static Method *replacement_in(Compiler *c, const Substitution *substitution, const Method *method) {
    Class *class = c->classes->find(c->classes, NULL, substitution->replacements);
    Method *found = class ? class_declared_method(class, method->name, method->descriptor) : NULL;
    if (class && !found && !(method->modifiers & ACC_STATIC))
        found = class_declared_method(class, method->name,
                                      arena_format(c->arena, "(L%s;%s", substitution->class, method->descriptor + 1));
    return found && (found->modifiers & ACC_PUBLIC) ? found : NULL;
}

static Method *find_replacement(Compiler *c, const Call *call) {
    const Method *method = call->method;
    /* A parallel stream inside a kernel runs in its item, in order. */
    if (same_text(method->owner->name, "java/util/stream/AbstractPipeline") && same_text(method->name, "isParallel"))
        return class_declared_method(c->classes->find(c->classes, NULL, "java/util/stream/BromoJob"), "innerIsParallel",
                                     "()Z");
    const Class *receiver = method->modifiers & ACC_STATIC ? NULL : exact_class(c, call->arguments[0]);
    for (const Substitution *it = substitutions; it < substitutions + COUNT_OF(substitutions); it++) {
        bool applies = class_is(method->owner, it->class) || (receiver && class_is(receiver, it->class));
        applies &= !it->only_native || (method->modifiers & ACC_NATIVE);
        Method *replacement = applies ? replacement_in(c, it, method) : NULL;
        if (replacement)
            return replacement;
    }
    return NULL;
}

/* A stream's toArray() keeps a growing buffer too, in case its size is not one that an array can have. Only a stream
 * that does not know its size passes a constant, so any other is checked here. */
static bool bound_builder_size(Compiler *c, Call *call) {
    const Method *method = call->method;
    if (!class_is(method->owner, "java/util/stream/Nodes") || !starts_with(method->descriptor, "(J") ||
        !strstr(method->descriptor, ")Ljava/util/stream/Node$Builder") || call->arguments[0].node->op == OP_CONST)
        return true;
    Builder *b = &c->b;
    Node *size = call->arguments[0].node;
    if (!require(c, build_with_const(b, OP_ULT, size, MOST_BUILT + 1), "a stream's size is unknown or huge"))
        return false;
    Node *inputs[] = {build_convert(b, TYPE_I32, size), build_int(b, 0), build_int(b, MOST_BUILT)};
    call->arguments[0].node = build_convert(b, TYPE_I64, build_pure(b, OP_BOUNDED, TYPE_I32, 3, inputs));
    return true;
}

Produced produce_substitution(Compiler *c, Call *call) {
    if (call->method->owner->loader != 0)
        return PRODUCER_PASSED;
    if (!bound_builder_size(c, call))
        return produced(false);
    MathRoutine routine;
    if (is_in_nest(c) && c->classes->math_routine(call->method, &routine))
        return routine.is_strict
                   ? PRODUCER_PASSED
                   : produced(unsupported(c, "it calls %s, which this device may round differently from the JVM",
                                          method_display_name(c, call->method)));
    Method *replacement = find_replacement(c, call);
    if (!replacement && is_hopeless_method(call->method->owner->name, call->method->name))
        return produced(unsupported(c, "it calls %s", method_display_name(c, call->method)));
    if (!replacement)
        return PRODUCER_PASSED;
    uint32_t slots = argument_slots(replacement->descriptor);
    Call replaced = {replacement, call->arguments + call->slot_count - slots, slots, {.kind = VALUE_NONE}};
    bool returned = require_initialized(c, replacement->owner) && invoke(c, &replaced);
    call->result = replaced.result;
    return produced(returned);
}
