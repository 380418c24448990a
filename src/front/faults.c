/* The ways in which parsing stops: a fault in the kernel, a decline, another attempt, or taking code back. */
#include "front/method.h"
#include "front/vectors.h"

const char *method_display_name(Compiler *c, const Method *method) {
    return arena_format(c->arena, "%s.%s", class_display_name(c->arena, method->owner), method->name);
}

bool is_users(const Frame *frame) {
    const Class *class = frame->method->owner;
    return class->loader != 0 && !class->hidden && !starts_with(class->name, "dev/bromo/");
}

/* Points at the user's code, where there is any: that is what the user can change. */
static const char *located(Compiler *c, const char *what) {
    const Frame *frame = c->frame;
    while (frame && !is_users(frame))
        frame = frame->caller;
    if (!frame)
        return what;
    const Method *method = frame->method;
    return arena_format(c->arena, "%s, in %s (%s:%u)", what, method_display_name(c, method),
                        method->owner->source_file ? method->owner->source_file : "unknown source",
                        method_line(method, frame->pc));
}

/* An obstacle deep inside one of these APIs means nothing to the user, unless it is about vectors themselves. */
static const char *in_users_terms(Compiler *c, const char *what) {
    for (const Frame *frame = c->frame; frame && !is_users(frame); frame = frame->caller)
        if (starts_with(frame->method->owner->name, "java/lang/foreign/") ||
            starts_with(frame->method->owner->name, "jdk/internal/foreign/"))
            return "it uses the foreign memory API";
    const Method *called = called_by_user(c);
    if (!called || !is_vector_class(called->owner) || starts_with(what, "a vector") || strstr(what, "too large"))
        return what;
    return arena_format(c->arena, "it calls %s", method_display_name(c, called));
}

const Method *called_by_user(const Compiler *c) {
    const Method *called = NULL;
    for (const Frame *frame = c->frame; frame; frame = frame->caller) {
        if (is_users(frame))
            return called;
        called = frame->method->owner->hidden ? called : frame->method;
    }
    return NULL;
}

uint32_t reason_here(Compiler *c, ReasonKind kind, const char *what) {
    return graph_reason(c->graph, kind, located(c, what));
}

bool fault(Compiler *c, const char *what) {
    c->last_fault = reason_here(c, REASON_JAVA, what);
    build_fault(&c->b, c->last_fault);
    return false;
}

/* Each stage's sink calls the next, so the frames show how far an element has got. */
static uint8_t stage_here(const Compiler *c) {
    uint32_t stages = 0;
    bool is_in_stage = false, has_sink = false;
    for (const Frame *frame = c->frame; frame; frame = frame->caller) {
        const Class *class = frame->method->owner;
        if (class->loader != 0 || !starts_with(class->name, "java/util/stream/")) {
            stages = has_sink = is_in_stage = false;
        } else if (same_text(frame->method->name, "accept") && !class->hidden) {
            bool is_stage = class->super && starts_with(class->super->name, "java/util/stream/Sink$Chained");
            is_in_stage = has_sink ? is_in_stage : is_stage;
            has_sink = true;
            stages += is_stage;
        }
    }
    return is_in_stage && stages < STAGE_OF_END ? (uint8_t)stages : STAGE_OF_END;
}

bool unsupported(Compiler *c, const char *format, ...) {
    Text what = {.arena = c->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&what, format, arguments);
    va_end(arguments);
    fault(c, in_users_terms(c, text_string(&what)));
    c->graph->reasons.items[c->last_fault].kind = REASON_OBSTACLE;
    c->graph->reasons.items[c->last_fault].stage = stage_here(c);
    if (!c->obstacle)
        c->obstacle = c->last_fault + 1;
    return false;
}

void decline(Compiler *c, const char *what) {
    bail(c->arena, STATUS_UNSUPPORTED, "%s", located(c, in_users_terms(c, what)));
}

void restart(Compiler *c) {
    c->stale = true;
    bail(c->arena, STATUS_TRANSIENT, "the front end starts again");
}

bool require(Compiler *c, Node *condition, const char *what) {
    if (node_is_const(condition, false))
        return fault(c, what);
    if (condition->op != OP_CONST)
        build_guard(&c->b, condition, reason_here(c, REASON_JAVA, what));
    return true;
}

bool require_non_null(Compiler *c, Value *value) {
    if (!require(c, build_not(&c->b, value_is_null(c, *value)), "a reference is null"))
        return false;
    value->present = build_bool(&c->b, true);
    *value = value_resolve(c, &c->heap, *value, &c->b);
    if (value->kind == VALUE_REFERENCE)
        *value = narrow_reference(c, *value, value->set, false);
    return true;
}

/* Classes whose initialisers only make constants, so that no program can tell when they ran. */
static bool has_harmless_initializer(const Class *class) {
    static const char *const prefixes[] = {
        "java/lang/FdLibm",
        "java/lang/StrictMath",
        "java/lang/Math",
        "java/lang/Character",
        "java/lang/String",
        "java/util/Array",
        "java/util/Spliterator",
        "java/util/Optional",
        "java/util/ImmutableCollections",
        "java/util/stream/",
        "java/util/Random",
        "java/util/SplittableRandom",
        "java/util/random/",
        "java/util/concurrent/atomic/",
        "java/util/concurrent/ThreadLocalRandom",
        "jdk/internal/util/",
        "jdk/internal/math/",
        "java/nio/",
        "java/lang/AbstractStringBuilder",
        "java/util/zip/CRC32",
        "sun/security/provider/ByteArrayAccess",
        VECTOR_PACKAGE,
    };
    for (size_t i = 0; i < COUNT_OF(prefixes) && class->loader == 0; i++)
        if (starts_with(class->name, prefixes[i]) && !starts_with(class->name, "java/nio/file") &&
            !starts_with(class->name, "java/nio/ch"))
            return true;
    return starts_with(class->name, "dev/bromo/subst/");
}

static bool initializes_unobserved(Compiler *c, Class *class) {
    if (c->classes->is_initialized(c->classes, class) || has_harmless_initializer(class))
        return true;
    if (!class->methods.count && !(class->modifiers & ACC_INTERFACE))
        return false; /* it could not be linked */
    bool unobserved = !class_declared_method(class, "<clinit>", "()V");
    vec_each (interface, &class->interfaces) {
        /* JVMS 5.5: only interfaces with default methods are initialised along with a class. */
        bool has_default = false;
        vec_each (method, &(*interface)->methods)
            has_default |= !(method->modifiers & (ACC_ABSTRACT | ACC_STATIC));
        if (has_default || (*interface)->interfaces.count)
            unobserved = unobserved && initializes_unobserved(c, *interface);
    }
    return unobserved && (!class->super || initializes_unobserved(c, class->super));
}

bool require_initialized(Compiler *c, Class *class) {
    if (class->lambda || c->classes->is_initialized(c->classes, class))
        return true;
    if (initializes_unobserved(c, class))
        c->classes->initialize(c->classes, class);
    if (c->classes->is_initialized(c->classes, class))
        return true;
    vec_push(c->arena, &c->program.awaited_classes, class->id);
    unsupported(c, "class %s is not initialized", class_display_name(c->arena, class));
    c->graph->reasons.items[c->last_fault].stage = 0;
    return false;
}

Checkpoint checkpoint(Compiler *c) {
    return (Checkpoint){c->b.parent, c->b.parent->last, c->uses.count, c->arrivals.count,
                        c->root ? c->root->field_stores.count : 0};
}

void roll_back(Compiler *c, Checkpoint to) {
    while (to.parent->last != to.last)
        node_remove(to.parent->last);
    c->b = builder_in(c->graph, to.parent);
    c->uses.count = to.uses;
    if (c->root)
        c->root->field_stores.count = to.field_stores;
    while (c->arrivals.count > to.arrivals)
        c->arrivals.items[--c->arrivals.count]->arrivals.count--;
}

/* The kernel does depend on what made the code fail, but code that Bromo cannot run may have looked at a great deal
 * first. */
uint32_t discard_doomed(Compiler *c, Checkpoint start) {
    uint32_t use_count = c->uses.count;
    roll_back(c, start);
    for (const Use *old = c->uses.items + start.uses; old < c->uses.items + use_count; old++) {
        const Place *place =
            old->kind == USE_EDGE ? &c->shape->places.items[c->shape->edges.items[old->subject].place] : NULL;
        if (place && (!c->obstacle || place->single))
            c->uses.items[c->uses.count++] = *old;
    }
    c->last_fault = c->obstacle ? c->obstacle - 1 : c->last_fault;
    return c->last_fault;
}
