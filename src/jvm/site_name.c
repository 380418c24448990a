#include "jvm/site_name.h"

#include "classfile/bytecode.h"
#include "front/classes.h"

static const char lambda_class_mark[] = "$$Lambda", lambda_prefix[] = "lambda$";

typedef struct {
    JNIEnv *env;
    Arena *arena;
    const SiteName *caller;
    jobjectArray parts;
    SiteName found;
} Search;

/* The program's method that a lambda's class forwards to, with its code; or null. The other calls only box. */
static Method *body_of(Arena *arena, ClassSource *classes, Class *lambda) {
    vec_each (method, &lambda->methods) {
        if (!(method->modifiers & ACC_PUBLIC))
            continue;
        classes->load_code(classes, method);
        for (Instruction it = {0}; it.next < method->code_length;) {
            it = bytecode_decode(arena, method->code, method->code_length, it.next);
            if (it.opcode < BC_INVOKEVIRTUAL || it.opcode > BC_INVOKEINTERFACE)
                continue;
            MemberReference member = pool_member(&lambda->pool, (uint32_t)it.operand);
            const char *name = pool_text(&lambda->pool, member.owner, CONSTANT_CLASS);
            Class *owner = starts_with(name, "java/") ? NULL : classes->find(classes, lambda, name);
            Method *body = owner ? class_declared_method(owner, member.name, member.descriptor) : NULL;
            if (body && !(body->modifiers & (ACC_NATIVE | ACC_ABSTRACT))) {
                classes->load_code(classes, body);
                return body;
            }
        }
    }
    return NULL;
}

/* The method that this one is written in, as javac spells it in the names of lambdas. */
static const char *outermost(Arena *arena, const char *method) {
    if (!starts_with(method, lambda_prefix))
        return same_text(method, "<init>") ? "new" : same_text(method, "<clinit>") ? "static" : method;
    method += strlen(lambda_prefix);
    return arena_string(arena, method, strcspn(method, "$"));
}

/* A method reference shows only which class it is written in. */
static bool is_written_in(Arena *arena, const SiteName *caller, const Class *lambda, const Method *body) {
    const char *host = arena_format(arena, "%s%s", caller->class, lambda_class_mark);
    return starts_with(class_display_name(arena, lambda), host) &&
           (!starts_with(body->name, lambda_prefix) ||
            same_text(outermost(arena, body->name), outermost(arena, caller->method)));
}

static void search(void *context) {
    Search *s = context;
    JNIEnv *env = s->env;
    Arena *arena = s->arena;
    ClassSource *classes = jvm_class_source(arena);
    const Method *best = NULL;
    for (jsize i = 0; i < (*env)->GetArrayLength(env, s->parts); i++) {
        jobject part = (*env)->GetObjectArrayElement(env, s->parts, i);
        jint id = (*env)->CallStaticIntMethod(env, java.Classes, java.class_id, part);
        if (caught(env))
            return;
        (*env)->DeleteLocalRef(env, part);
        Class *class = classes->by_id(classes, id);
        const Method *body = strstr(class->name, lambda_class_mark) ? body_of(arena, classes, class) : NULL;
        if (body && is_written_in(arena, s->caller, class, body))
            return;
        if (!best && body && body->owner->source_file && body->lines.count)
            best = body;
    }
    if (best)
        s->found = (SiteName){arena_format(arena, "%s:%u", best->owner->source_file, method_line(best, 0)),
                              class_display_name(arena, best->owner), best->name};
}

SiteName site_name_from_lambdas(JNIEnv *env, Arena *arena, const SiteName *caller, jobjectArray parts) {
    Search s = {env, arena, caller, parts};
    arena_try(arena, search, &s);
    return s.found;
}
