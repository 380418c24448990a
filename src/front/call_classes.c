/* Sorts the calls of a call graph into their classes. The JDK's code is not followed: a few of its methods are known
 * to reach none of the program's arrays, and the rest are unresolved. */
#include "classfile/wrap.h"
#include "front/call_graph.h"
#include "front/compiler.h"

enum { MOST_IMPLEMENTATIONS = 8 };

#define API "dev/bromo/"

/* Prefixes of `class.method`. With only primitives and strings for arguments, these just compute, */
static const char *const computing[] = {
    "java/lang/Math.",    "java/lang/StrictMath.",    "java/lang/Integer.",      "java/lang/Long.",
    "java/lang/Float.",   "java/lang/Double.",        "java/lang/Object.<init>", "java/lang/Record.<init>",
    "java/util/Objects.", "java/util/OptionalInt.",   "java/util/OptionalLong.", "java/util/OptionalDouble.",
    "java/lang/String.",  "java/lang/StringBuilder.",
};
/* and these may also synchronize, or show when they ran. */
static const char *const outside[] = {"java/io/PrintStream.print", "java/lang/System.nanoTime",
                                      "java/lang/System.currentTimeMillis"};

static bool is_among(const char *name, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

static bool takes_only_values(const char *descriptor) {
    for (const char *type = descriptor + 1; *type != ')'; type = descriptor_skip(type))
        if (descriptor_is_reference(type) && !starts_with(type, "Ljava/lang/String;"))
            return false;
    return true;
}

static unsigned array_parameter_effects(const char *descriptor) {
    unsigned effects = 0;
    for (const char *type = descriptor + 1; *type != ')'; type = descriptor_skip(type))
        effects |= *type == '[' ? EFFECT_ORDERED | 1U << descriptor_cell(type + 1) : 0;
    return effects;
}

static bool extends_named(const Class *class, const char *name) {
    bool extends = same_text(class->name, name) || (class->super && extends_named(class->super, name));
    vec_each (interface, &class->interfaces)
        extends = extends || extends_named(*interface, name);
    return extends;
}

static bool has_initializer(Class *class) {
    bool has = class->loader != 0 && (class_declared_method(class, "<clinit>", "()V") || has_initializer(class->super));
    vec_each (interface, &class->interfaces)
        has = has || has_initializer(*interface);
    return has;
}

static unsigned initializer_effects(CallGraph *graph, Class *class) {
    if (starts_with(class->name, API) || !has_initializer(class) ||
        graph->classes->is_initialized(graph->classes, class))
        return 0;
    graph->provisional = true;
    return EFFECT_UNKNOWN;
}

static Class *class_at(CallGraph *graph, const CallNode *node, uint32_t constant) {
    return graph->classes->find(graph->classes, node->method->owner, pool_text(node->pool, constant, CONSTANT_CLASS));
}

unsigned field_effects(CallGraph *graph, const CallNode *node, const Instruction *instruction) {
    uint32_t constant = (uint32_t)instruction->operand;
    if (instruction->opcode == BC_NEW) {
        Class *made = class_at(graph, node, constant);
        return made ? initializer_effects(graph, made) : EFFECT_UNKNOWN;
    }
    MemberReference member = pool_member(node->pool, constant);
    Class *class = class_at(graph, node, member.owner);
    const Field *field = class ? class_resolve_field(class, member.name, member.descriptor) : NULL;
    if (!field)
        return EFFECT_UNKNOWN;
    return (field->modifiers & ACC_STATIC ? initializer_effects(graph, field->owner) : 0) |
           (field->modifiers & ACC_VOLATILE ? EFFECT_SYNCHRONIZES : 0) |
           (field->modifiers & ACC_FINAL ? 0 : EFFECT_ORDERED);
}

static bool is_kernel(const Method *method) {
    return (method->modifiers & ACC_STATIC) && starts_with(method->descriptor, "(L" API "KernelContext;") &&
           *descriptor_result(method->descriptor) == 'V';
}

/* Every method that the call may run, given the classes loaded so far; none if that is not known. */
static MethodVec targets_of(CallGraph *graph, Class *class, Method *resolved, bool is_virtual) {
    MethodVec targets = {0};
    ClassVec receivers = {0};
    if (!is_virtual || (resolved->modifiers & (ACC_PRIVATE | ACC_FINAL)) || (class->modifiers & ACC_FINAL))
        vec_push(graph->arena, &targets, resolved);
    else if (class->loader != 0)
        receivers = graph->classes->subtypes(graph->classes, class, MOST_IMPLEMENTATIONS);
    vec_each (receiver, &receivers) {
        Method *selected = class_select_method(graph->arena, *receiver, resolved);
        bool known = ((*receiver)->modifiers & (ACC_ABSTRACT | ACC_INTERFACE)) != 0;
        vec_each (target, &targets)
            known |= *target == selected;
        if (!known)
            vec_push(graph->arena, &targets, selected);
    }
    vec_each (target, &targets)
        if (!*target || (*target)->owner->loader == 0 || ((*target)->modifiers & (ACC_NATIVE | ACC_ABSTRACT)))
            return (MethodVec){0};
    return targets;
}

static void set(Step *step, CallKind kind, unsigned effects) {
    step->kind = kind;
    step->effects = effects;
}

bool jdk_call_only_computes(const char *name, const char *descriptor) {
    if (same_text(name, "java/util/Objects.requireNonNull"))
        return !strstr(descriptor, "Supplier");
    return takes_only_values(descriptor) && is_among(name, computing, COUNT_OF(computing));
}

static void classify_jdk_call(CallGraph *graph, Step *step, const Class *class, const Method *method) {
    const char *name = arena_format(graph->arena, "%s.%s", method->owner->name, method->name);
    bool is_plain = takes_only_values(method->descriptor) && !strstr(name, "Supplier");
    bool makes_exception =
        class->loader == 0 && extends_named(class, "java/lang/Throwable") && same_text(method->name, "<init>");
    if (is_plain && (is_among(name, outside, COUNT_OF(outside)) || same_text(method->name, "random")))
        set(step, CALL_UNRESOLVED, EFFECT_OUTPUT | EFFECT_ORDERED);
    else if ((is_plain && makes_exception) || jdk_call_only_computes(name, method->descriptor))
        set(step, CALL_BYTECODE, starts_with(name, "java/lang/StringBuilder") ? EFFECT_ORDERED : 0);
    else if (starts_with(name, HOOKS_PREFIX))
        set(step, CALL_NONE, 0);
}

/* False if it is the user's own code. */
static bool classify_api_call(Step *step, const Class *class, const Method *method) {
    bool is_own = starts_with(method->owner->name, API);
    if ((is_own && extends_named(class, API "Buffer")) ||
        (extends_named(class, API "Struct") && (is_own || (method->modifiers & ACC_ABSTRACT)))) {
        bool writes = *descriptor_result(method->descriptor) == 'V' && !same_text(method->name, "copyTo");
        bool reads = !writes && !same_text(method->name, "length");
        set(step, CALL_BUFFER,
            (writes ? EFFECT_WRITES_BUFFER : 0) | (reads ? EFFECT_READS_BUFFER : 0) |
                array_parameter_effects(method->descriptor));
    } else if (same_text(class->name, API "ComputeContext")) {
        set(step, CALL_COMPUTE, same_text(method->name, "dispatch") ? EFFECT_DISPATCH : 0);
    } else if (same_text(class->name, API "KernelContext")) {
        set(step, CALL_ACCELERATOR, strstr(method->name, "tomic") ? EFFECT_READS_BUFFER | EFFECT_WRITES_BUFFER : 0);
    } else if (is_own && !(class->modifiers & ACC_INTERFACE)) {
        bool runs_code = starts_with(class->name, API "Device") || strstr(method->descriptor, API "Compute;");
        set(step, CALL_ACCELERATOR, runs_code ? EFFECT_UNKNOWN : array_parameter_effects(method->descriptor));
    }
    return step->kind != CALL_UNRESOLVED;
}

static const char *display_name(CallGraph *graph, const Class *class, const char *method) {
    return arena_format(graph->arena, "%s.%s", class_display_name(graph->arena, class), method);
}

static MethodVec classify_dynamic_call(CallGraph *graph, const CallNode *caller, Step *step, MemberReference site) {
    Class *context = caller->method->owner;
    step->name = arena_format(graph->arena, "invokedynamic %s", site.name);
    if (site.owner >= context->bootstraps.count)
        return (MethodVec){0};
    const Bootstrap *bootstrap = &context->bootstraps.items[site.owner];
    const char *linker =
        pool_text(&context->pool, handle_member(&context->pool, bootstrap->handle).owner, CONSTANT_CLASS);
    const char *made = descriptor_result(site.descriptor);
    bool is_lambda = same_text(linker, "java/lang/invoke/LambdaMetafactory") && bootstrap->argument_count > 1;
    /* A lambda of one of the program's own interfaces would be a class that targets_of() has not seen. */
    if (is_lambda ? starts_with(made, "Ljava/")
                  : same_text(linker, "java/lang/invoke/StringConcatFactory") && takes_only_values(site.descriptor))
        set(step, CALL_NONE, 0);
    if (!is_lambda || !same_text(made, "L" API "Kernel;"))
        return (MethodVec){0};
    MemberReference target = handle_member(&context->pool, bootstrap_argument(bootstrap, 1));
    Class *class =
        graph->classes->find(graph->classes, context, pool_text(&context->pool, target.owner, CONSTANT_CLASS));
    Method *method = class ? class_resolve_method(graph->arena, class, target.name, target.descriptor) : NULL;
    if (!method)
        return (MethodVec){0};
    set(step, CALL_KERNEL, 0);
    step->name = display_name(graph, class, target.name);
    return targets_of(graph, class, method, false);
}

MethodVec classify_call(CallGraph *graph, const CallNode *caller, Step *step) {
    uint8_t opcode = step->instruction.opcode;
    MemberReference member = pool_member(caller->pool, (uint32_t)step->instruction.operand);
    set(step, CALL_UNRESOLVED, EFFECT_UNKNOWN);
    if (opcode == BC_INVOKEDYNAMIC)
        return classify_dynamic_call(graph, caller, step, member);
    Class *class = class_at(graph, caller, member.owner);
    Method *method = class ? class_resolve_method(graph->arena, class, member.name, member.descriptor) : NULL;
    step->name = class ? display_name(graph, class, member.name) : member.name;
    if (!method || classify_api_call(step, class, method))
        return (MethodVec){0};
    bool is_virtual = opcode == BC_INVOKEVIRTUAL || opcode == BC_INVOKEINTERFACE;
    if (method->owner->loader == 0 && (class->loader == 0 || !is_virtual)) {
        classify_jdk_call(graph, step, class, method);
        return (MethodVec){0};
    }
    MethodVec targets = targets_of(graph, class, method, is_virtual);
    if (targets.count)
        set(step, is_kernel(method) ? CALL_KERNEL : CALL_BYTECODE,
            opcode == BC_INVOKESTATIC ? initializer_effects(graph, method->owner) : 0);
    return targets;
}
