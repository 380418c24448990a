/* Pattern switches, as java.lang.runtime.SwitchBootstraps links them: the bootstrap's arguments are the labels, and
 * the call gives the first label, from a given one on, that the value matches; -1 for null. */
#include "front/compiler.h"

typedef struct {
    const Class *context;
    const char *enum_name; /* if strings name this enum's constants */
    Value value;
} Switch;

static Class *label_class(Compiler *c, const char *name) {
    Class *class = c->classes->find(c->classes, c->frame->method->owner, name);
    if (!class)
        decline(c, arena_format(c->arena, "class %s cannot be loaded", name));
    return class;
}

static bool is_enum_constant(Compiler *c, Value value, const char *class, const char *name, Node **matches) {
    Field *field = class_resolve_field(label_class(c, class), name, NULL);
    Value constant;
    if (!field || !(field->modifiers & ACC_ENUM))
        return unsupported(c, "a switch names an enum constant that is missing");
    return get_static(c, field, &constant) && same_object(c, value, constant, matches);
}

/* A descriptor is a dynamic constant, whose bootstrap's arguments are a factory and what to pass to it. */
static uint32_t descriptor_argument(Compiler *c, const Class *context, uint32_t constant, uint32_t position) {
    uint32_t index = u2_at(pool_entry(&context->pool, constant, CONSTANT_DYNAMIC));
    if (index >= context->bootstraps.count || position + 1 >= context->bootstraps.items[index].argument_count)
        decline(c, "a switch has a label of an unknown kind");
    return bootstrap_argument(&context->bootstraps.items[index], position + 1);
}

/* EnumDesc.of(ClassDesc.of(class), name) */
static bool is_described_constant(Compiler *c, const Switch *it, uint32_t label, Node **matches) {
    const ConstantPool *pool = &it->context->pool;
    uint32_t class = descriptor_argument(c, it->context, descriptor_argument(c, it->context, label, 0), 0);
    return is_enum_constant(c, it->value, pool_text(pool, class, CONSTANT_STRING),
                            pool_text(pool, descriptor_argument(c, it->context, label, 1), CONSTANT_STRING), matches);
}

static bool equals_label(Compiler *c, Value value, Value label, Node **matches) {
    Value result;
    const char *descriptor =
        label.kind == VALUE_PRIMITIVE ? "(Ljava/lang/Object;I)Z" : "(Ljava/lang/Object;Ljava/lang/String;)Z";
    if (!invoke_named(c, "dev/bromo/subst/SwitchSubstitutions", "matches", descriptor, (Value[]){value, label},
                      &result))
        return false;
    *matches = build_not(&c->b, build_with_const(&c->b, OP_EQ, result.node, 0));
    return true;
}

static bool test_label(Compiler *c, const Switch *it, uint32_t label, Node **matches) {
    const ConstantPool *pool = &it->context->pool;
    ConstantTag tag = pool_tag(pool, label);
    switch (tag) {
    case CONSTANT_CLASS: *matches = is_instance(c, it->value, label_class(c, pool_text(pool, label, tag))); return true;
    case CONSTANT_DYNAMIC: return is_described_constant(c, it, label, matches);
    case CONSTANT_INTEGER:
        return equals_label(c, it->value, primitive(build_int(&c->b, (int32_t)u4_at(pool_entry(pool, label, tag)))),
                            matches);
    case CONSTANT_STRING:
        return it->enum_name ? is_enum_constant(c, it->value, it->enum_name, pool_text(pool, label, tag), matches)
                             : equals_label(c, it->value, string_constant(c, pool_text(pool, label, tag)), matches);
    default: return unsupported(c, "a switch has a label of an unknown kind");
    }
}

bool switch_on_patterns(Compiler *c, MemberReference site, const Class *context, const Value *arguments,
                        Value *result) {
    Builder *b = &c->b;
    const Bootstrap *bootstrap = &context->bootstraps.items[site.owner];
    if (arguments[0].kind == VALUE_PRIMITIVE)
        return unsupported(c, "it switches on primitive patterns");
    Switch it = {context, NULL, arguments[0]};
    if (same_text(site.name, "enumSwitch"))
        it.enum_name = arena_string(c->arena, site.descriptor + 2, strcspn(site.descriptor + 2, ";"));
    Node *chosen = build_int(b, (int32_t)bootstrap->argument_count), *matches = NULL;
    for (uint32_t i = bootstrap->argument_count; i-- > 0;) {
        if (!test_label(c, &it, bootstrap_argument(bootstrap, i), &matches))
            return false;
        Node *reached = build_with_const(b, OP_LT, arguments[1].node, i + 1);
        chosen = build_select(b, build_binary(b, OP_AND, reached, matches), build_int(b, (int32_t)i), chosen);
    }
    *result = primitive(build_select(b, value_is_null(c, arguments[0]), build_int(b, -1), chosen));
    return true;
}
