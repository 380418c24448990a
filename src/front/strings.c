/* Building strings. `a + b` becomes the calls of a StringBuilder that javac once made for it.
 *
 * Most text is for messages, on paths that items seldom take, and would only make the kernel large. So it is compiled
 * only once items have been seen to need it. */
#include "front/compiler.h"

#define BUILDER "java/lang/StringBuilder"
enum { TAG_ARGUMENT = 1, TAG_CONSTANT = 2 };

bool may_build_text(Compiler *c) {
    if (c->builds_text)
        return true;
    unsupported(c, "it builds a string");
    c->graph->reasons.items[c->last_fault].is_text = true;
    return false;
}

static bool append(Compiler *c, Value builder, const char *type, Value part) {
    const char *parameter = strchr("BS", *type) ? "I" : arena_string(c->arena, type, 1);
    if (descriptor_is_reference(type))
        parameter = starts_with(type, "Ljava/lang/String;") ? "Ljava/lang/String;" : "Ljava/lang/Object;";
    Value ignored;
    return invoke_named(c, BUILDER, "append", arena_format(c->arena, "(%s)L" BUILDER ";", parameter),
                        (Value[]){builder, part, {.kind = VALUE_NONE}}, &ignored);
}

bool concatenate(Compiler *c, MemberReference site, const Bootstrap *bootstrap, const Value *arguments, Value *result) {
    const ConstantPool *pool = &c->frame->method->owner->pool;
    const char *recipe =
        bootstrap->argument_count ? pool_text(pool, bootstrap_argument(bootstrap, 0), CONSTANT_STRING) : NULL;
    if (!recipe || strchr(recipe, TAG_CONSTANT))
        return unsupported(c, "it builds a string");
    Value builder, ignored;
    if (!new_object(c, c->classes->find(c->classes, NULL, BUILDER), &builder) ||
        !invoke_named(c, BUILDER, "<init>", "()V", &builder, &ignored))
        return false;
    for (const char *type = site.descriptor + 1; *recipe;) {
        size_t length = strcspn(recipe, (char[]){TAG_ARGUMENT, 0});
        if (length &&
            !append(c, builder, "Ljava/lang/String;", string_constant(c, arena_string(c->arena, recipe, length))))
            return false;
        recipe += length;
        if (!*recipe)
            break;
        if (!append(c, builder, type, *arguments))
            return false;
        arguments += descriptor_slots(type);
        type = descriptor_skip(type);
        recipe++;
    }
    return invoke_named(c, BUILDER, "toString", "()Ljava/lang/String;", &builder, result);
}
