/* invokedynamic. A lambda that the kernel makes gets a class that only the compiler knows, with a field for each
 * captured value; calling it adapts the arguments as LambdaMetafactory specifies. */
#include "front/compiler.h"

enum { REF_INVOKE_VIRTUAL = 5, REF_INVOKE_STATIC, REF_INVOKE_SPECIAL, REF_NEW_INVOKE_SPECIAL, REF_INVOKE_INTERFACE };
enum { ALT_FLAGS = 3, FLAG_SERIALIZABLE = 1 };

typedef struct {
    char type;
    const char *class;
} Box;

static const Box boxes[] = {{'Z', "java/lang/Boolean"}, {'B', "java/lang/Byte"},    {'C', "java/lang/Character"},
                            {'S', "java/lang/Short"},   {'I', "java/lang/Integer"}, {'J', "java/lang/Long"},
                            {'F', "java/lang/Float"},   {'D', "java/lang/Double"}};

static const Box *find_box(char type, const Class *class) {
    for (const Box *box = boxes; box < boxes + COUNT_OF(boxes); box++)
        if (class ? class_is(class, box->class) : box->type == type)
            return box;
    return NULL;
}

bool class_is_box(const Class *class) {
    return find_box(0, class) != NULL;
}

static Class *class_of_type(Compiler *c, Class *context, const char *type) {
    size_t length = (size_t)(descriptor_skip(type) - type);
    const char *name =
        *type == 'L' ? arena_string(c->arena, type + 1, length - 2) : arena_string(c->arena, type, length);
    Class *class = c->classes->find(c->classes, context, name);
    if (!class)
        decline(c, arena_format(c->arena, "class %s cannot be loaded", name));
    return class;
}

static bool unbox(Compiler *c, Value *value, const Box *box) {
    Class *class = c->classes->find(c->classes, NULL, box->class);
    return check_cast(c, value, class) && get_field(c, *value, class_resolve_field(class, "value", NULL), value);
}

static bool adapt(Compiler *c, Class *context, Value *value, const char *from, const char *to) {
    if (descriptor_is_reference(from) && descriptor_is_reference(to))
        return check_cast(c, value, class_of_type(c, context, to));
    if (descriptor_is_reference(to)) {
        const Box *box = find_box(0, class_of_type(c, context, to));
        box = box ? box : find_box(*from, NULL);
        Value arguments[2] = {primitive(build_convert(&c->b, cell_type(descriptor_cell(&box->type)), value->node))};
        return invoke_named(c, box->class, "valueOf", arena_format(c->arena, "(%c)L%s;", box->type, box->class),
                            arguments, value);
    }
    if (descriptor_is_reference(from)) {
        const Box *box = find_box(0, class_of_type(c, context, from));
        if (!unbox(c, value, box ? box : find_box(*to, NULL)))
            return false;
    }
    value->node = build_convert(&c->b, cell_type(descriptor_cell(to)), value->node);
    return true;
}

static void add_argument(Compiler *c, ValueVec *arguments, Value value, const char *type) {
    vec_push(c->arena, arguments, value);
    if (descriptor_slots(type) == 2)
        vec_push(c->arena, arguments, (Value){.kind = VALUE_NONE});
}

/* The target's parameters, with any receiver that the lambda's caller or captures supply. */
static const char *target_parameters(Compiler *c, const Lambda *lambda) {
    const char *declared = lambda->target->descriptor + 1;
    if (lambda->kind == REF_INVOKE_STATIC || lambda->kind == REF_NEW_INVOKE_SPECIAL)
        return declared;
    return arena_format(c->arena, "Ljava/lang/Object;%s", declared);
}

static bool gather_arguments(Compiler *c, Class *class, const Call *call, ValueVec *arguments) {
    Class *context = class->lambda->context;
    const char *wanted = target_parameters(c, class->lambda);
    vec_each (captured, &class->fields) {
        Value value;
        if (!get_field(c, call->arguments[0], captured, &value))
            return false;
        add_argument(c, arguments, value, wanted);
        wanted = descriptor_skip(wanted);
    }
    const Value *given = call->arguments + 1;
    const char *erased = call->method->descriptor + 1;
    for (const char *type = class->lambda->descriptor + 1; *type != ')'; type = descriptor_skip(type)) {
        Value value = *given;
        if (!adapt(c, context, &value, erased, type) || !adapt(c, context, &value, type, wanted))
            return false;
        add_argument(c, arguments, value, wanted);
        given += descriptor_slots(erased);
        erased = descriptor_skip(erased);
        wanted = descriptor_skip(wanted);
    }
    return true;
}

bool invoke_lambda(Compiler *c, Class *class, Call *call) {
    const Lambda *lambda = class->lambda;
    ValueVec arguments = {0};
    Value made = {.kind = VALUE_NONE};
    if (lambda->kind == REF_NEW_INVOKE_SPECIAL) {
        if (!new_object(c, lambda->target_class, &made))
            return false;
        vec_push(c->arena, &arguments, made);
    }
    if (!gather_arguments(c, class, call, &arguments))
        return false;
    Call inner = {lambda->target, arguments.items, arguments.count, {.kind = VALUE_NONE}};
    bool is_virtual = lambda->kind == REF_INVOKE_VIRTUAL || lambda->kind == REF_INVOKE_INTERFACE;
    if (!(is_virtual ? invoke_virtual(c, &inner) : require_initialized(c, lambda->target->owner) && invoke(c, &inner)))
        return false;
    const char *wanted = descriptor_result(call->method->descriptor);
    const char *given = made.kind ? "Ljava/lang/Object;" : descriptor_result(lambda->target->descriptor);
    if (*wanted == 'V')
        return true;
    call->result = made.kind ? made : inner.result;
    return adapt(c, lambda->context, &call->result, given, descriptor_result(lambda->descriptor));
}

MemberReference handle_member(const ConstantPool *pool, uint32_t handle) {
    return pool_member(pool, u2_at(pool_entry(pool, handle, CONSTANT_METHOD_HANDLE) + 1));
}

static uint32_t integer_argument(const ConstantPool *pool, const Bootstrap *bootstrap, uint32_t index) {
    return u4_at(pool_entry(pool, bootstrap_argument(bootstrap, index), CONSTANT_INTEGER));
}

/* altMetafactory's further arguments are its flags, and then counted lists of marker interfaces and of bridges. */
static bool adds_members(const ConstantPool *pool, const Bootstrap *bootstrap) {
    for (uint32_t i = ALT_FLAGS + 1; i < bootstrap->argument_count; i++)
        if (integer_argument(pool, bootstrap, i))
            return true;
    return bootstrap->argument_count < ALT_FLAGS;
}

static Class *define_lambda(Compiler *c, Class *context, MemberReference site, const Bootstrap *bootstrap) {
    const ConstantPool *pool = &context->pool;
    uint32_t handle = bootstrap_argument(bootstrap, 1);
    MemberReference target = handle_member(pool, handle);
    Lambda *lambda = arena_new(c->arena, Lambda);
    lambda->descriptor = pool_text(pool, bootstrap_argument(bootstrap, 2), CONSTANT_METHOD_TYPE);
    lambda->kind = *pool_entry(pool, handle, CONSTANT_METHOD_HANDLE);
    lambda->target_class = c->classes->find(c->classes, context, pool_text(pool, target.owner, CONSTANT_CLASS));
    if (lambda->target_class)
        lambda->target = class_resolve_method(c->arena, lambda->target_class, target.name, target.descriptor);
    if (!lambda->target || lambda->kind < REF_INVOKE_VIRTUAL)
        return NULL;
    Class *class = arena_new(c->arena, Class);
    vec_push(c->arena, &c->lambda_classes, class);
    *class = (Class){
        .id = -(int32_t)c->lambda_classes.count, .name = "a lambda", .loader = context->loader, .lambda = lambda};
    class->super = c->classes->find(c->classes, NULL, "java/lang/Object");
    lambda->context = context;
    vec_push(c->arena, &class->interfaces, class_of_type(c, context, descriptor_result(site.descriptor)));
    if (bootstrap->argument_count > ALT_FLAGS && (integer_argument(pool, bootstrap, ALT_FLAGS) & FLAG_SERIALIZABLE))
        vec_push(c->arena, &class->interfaces, c->classes->find(c->classes, NULL, "java/io/Serializable"));
    for (const char *type = site.descriptor + 1; *type != ')'; type = descriptor_skip(type))
        vec_push(c->arena, &class->fields, (Field){.owner = class, .name = "captured", .descriptor = type});
    return class;
}

static bool make_lambda(Compiler *c, Class *class, const Value *captures, Value *result) {
    if (!new_object(c, class, result))
        return false;
    vec_each (field, &class->fields) {
        if (!put_field(c, *result, field, *captures))
            return false;
        captures += descriptor_slots(field->descriptor);
    }
    return true;
}

bool invoke_dynamic(Compiler *c, uint32_t constant, Value *arguments, Value *result) {
    Class *context = c->frame->method->owner;
    MemberReference site = pool_member(&context->pool, constant);
    if (site.owner >= context->bootstraps.count)
        return unsupported(c, "the JVM does not show how an invokedynamic is linked");
    const Bootstrap *bootstrap = &context->bootstraps.items[site.owner];
    MemberReference linker = handle_member(&context->pool, bootstrap->handle);
    const char *linker_class = pool_text(&context->pool, linker.owner, CONSTANT_CLASS);
    if (same_text(linker_class, "java/lang/runtime/SwitchBootstraps") && same_text(linker.name, site.name))
        return switch_on_patterns(c, site, context, arguments, result);
    if (same_text(linker_class, "java/lang/invoke/StringConcatFactory"))
        return concatenate(c, site, bootstrap, arguments, result);
    if (same_text(linker_class, "java/lang/runtime/ObjectMethods"))
        return invoke_record_method(c, site.name, &context->pool, bootstrap, arguments, result);
    if (!same_text(linker_class, "java/lang/invoke/LambdaMetafactory") || adds_members(&context->pool, bootstrap))
        return unsupported(c, "it calls %s through invokedynamic", site.name);
    Class *class = map_get(&c->synthetic_members, (uintptr_t)context, constant);
    if (!class)
        class = define_lambda(c, context, site, bootstrap);
    if (!class)
        return unsupported(c, "a lambda cannot be linked");
    map_put(c->arena, &c->synthetic_members, (uintptr_t)context, constant, class);
    return make_lambda(c, class, arguments, result);
}
