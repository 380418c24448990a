/* The producer that replaces JDK methods with Java from Bromo's jar, and refuses those that could never compile. */
#include "front/compiler.h"

typedef struct {
    const char *class, *replacements;
} Substitution;

/* A replacement is a public static method with the original's name and descriptor. It does not get the receiver. */
static const Substitution substitutions[] = {
    {"java/lang/Math", "dev/bromo/subst/MathSubstitutions"},
    {"java/lang/Math", "dev/bromo/subst/RandomSubstitutions"},
    {"java/lang/StrictMath", "dev/bromo/subst/RandomSubstitutions"},
    {"java/util/concurrent/ThreadLocalRandom", "dev/bromo/subst/RandomSubstitutions"},
    {"java/lang/System", "dev/bromo/subst/ArraySubstitutions"},
    {"java/util/Arrays", "dev/bromo/subst/ArraySubstitutions"},
};

/* Parsing these would only find, at length, that they lock, allocate text or call the operating system. */
static const char *const hopeless[] = {
    "java/io/",
    "java/net/",
    "java/text/",
    "java/time/",
    "java/nio/file/",
    "java/nio/channels/",
    "java/lang/invoke/",
    "java/lang/reflect/",
    "java/lang/Thread",
    "java/lang/Throwable",
    "java/lang/StringBu",
    "java/lang/System",
    "java/util/Format",
    "java/util/regex/",
    "java/util/logging/",
    "java/util/concurrent/locks/",
    "java/util/concurrent/Concurrent",
    "java/util/concurrent/ForkJoin",
    "java/util/concurrent/CountedCompleter",
};

static bool is_hopeless(const Method *method) {
    for (size_t i = 0; i < COUNT_OF(hopeless); i++)
        if (starts_with(method->owner->name, hopeless[i]))
            return true;
    return false;
}

static Method *find_replacement(Compiler *c, const Method *method) {
    /* A parallel stream inside a kernel runs in its item, in order. */
    if (same_text(method->owner->name, "java/util/stream/AbstractPipeline") && same_text(method->name, "isParallel"))
        return class_declared_method(c->classes->find(c->classes, NULL, "java/util/stream/BromoJob"), "innerIsParallel",
                                     "()Z");
    for (const Substitution *it = substitutions; it < substitutions + COUNT_OF(substitutions); it++) {
        Class *class =
            same_text(it->class, method->owner->name) ? c->classes->find(c->classes, NULL, it->replacements) : NULL;
        Method *replacement = class ? class_declared_method(class, method->name, method->descriptor) : NULL;
        if (replacement && (replacement->modifiers & ACC_PUBLIC))
            return replacement;
    }
    return NULL;
}

Produced produce_substitution(Compiler *c, Call *call) {
    if (call->method->owner->loader != 0)
        return PRODUCER_PASSED;
    Method *replacement = find_replacement(c, call->method);
    if (!replacement && is_hopeless(call->method))
        return produced(unsupported(c, "it calls %s", method_display_name(c, call->method)));
    if (!replacement)
        return PRODUCER_PASSED;
    uint32_t receiver = !(call->method->modifiers & ACC_STATIC);
    Call replaced = {replacement, call->arguments + receiver, call->slot_count - receiver, {.kind = VALUE_NONE}};
    bool returned = require_initialized(c, replacement->owner) && invoke(c, &replaced);
    call->result = replaced.result;
    return produced(returned);
}
