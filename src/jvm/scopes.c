/* A loop gets its hooks as its class loads, because changing a class later costs its running frames their line numbers,
 * and leaves them without hooks. Once a site's launches have copied, the methods on the stack are analysed, and their
 * hooks are told where arrays may stay. */
#include "jvm/scopes.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "diag/options.h"
#include "front/scopes.h"
#include "jvm/assumptions.h"
#include "jvm/patching.h"

enum { MOST_FRAMES = 48 };

/* The program's first class with a `main`. */
static _Atomic(char *) main_class;

bool is_the_programs(const char *name) {
    static const char *const others[] = {"java/", "javax/", "jdk/", "sun/", "com/sun/", "dev/bromo/"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (starts_with(name, others[i]))
            return false;
    return true;
}

static bool is_beside_main(const char *name) {
    const char *first = main_class;
    return first && package_length(first) == package_length(name) && strncmp(first, name, package_length(name)) == 0;
}

/* The texts are constants of a class file: a tag, a length and then the letters. */
#define HAS_CONSTANT(bytes, size, text) (memmem(bytes, size, text, sizeof(text) - 1) != NULL)

static bool names_parallel_streams(const uint8_t *bytes, size_t size) {
    return HAS_CONSTANT(bytes, size, "\1\0\10parallel") || HAS_CONSTANT(bytes, size, "\1\0\16parallelSetAll");
}

/* A loop may call streams in a class that is yet to load. Programs keep most such loops near their `main`, and hooking
 * every class would slow down large ones. */
bool scopes_may_concern(const char *name, const uint8_t *bytes, size_t size) {
    return options_device() != PLACE_JVM && name && is_the_programs(name) &&
           (is_beside_main(name) || names_parallel_streams(bytes, size) || HAS_CONSTANT(bytes, size, "\1\0\4main"));
}

static bool declares_main(const ClassFile *file) {
    if (!class_file_method(file, "main", "([Ljava/lang/String;)V") && !class_file_method(file, "main", "()V"))
        return false;
    char *none = NULL, *name = main_class ? NULL : strdup(class_file_name(file));
    if (!atomic_compare_exchange_strong(&main_class, &none, name))
        free(name);
    return true;
}

typedef struct {
    ClassFile *file;
    Wrap wrap;
} Hooking;

static void hook_loop(void *context) {
    Hooking *h = context;
    static _Atomic(int64_t) next_id;
    int64_t first = atomic_fetch_add(&next_id, h->wrap.point_count + 1);
    if (first + h->wrap.point_count >= INT32_MAX)
        return;
    h->wrap.id = (int32_t)first;
    ClassFile wrapped = class_file_wrap(h->file, &h->wrap);
    if (class_file_method(&wrapped, h->wrap.name, h->wrap.descriptor)->code_length <= LONGEST_COMPILED_METHOD)
        *h->file = wrapped;
}

void scopes_patch(JNIEnv *env, jobject loader, ClassFile *file) {
    if (!declares_main(file) && !is_beside_main(class_file_name(file)) &&
        !names_parallel_streams(file->bytes, file->size))
        return;
    WrapVec wraps = guess_scopes(file, is_the_programs);
    if (wraps.count && loader_sees(env, loader, LOOP_HOOKS))
        vec_each (wrap, &wraps)
            arena_try(file->pool.arena, hook_loop, &(Hooking){file, *wrap});
}

typedef struct {
    const Method *method;
    Scope scope;
} Found;

typedef struct {
    JNIEnv *env;
    const char *source;
    Arena arena;
    CallGraph graph;
    int32_t assumptions;
    Vec(Found) found;
} Search;

/* Null for the JDK's methods, and for a lambda's class, which only passes a call on. */
static Class *owner_of(Search *s, jmethodID handle) {
    jclass mirror;
    if ((*java.jvmti)->GetMethodDeclaringClass(java.jvmti, handle, &mirror) != JVMTI_ERROR_NONE)
        return NULL;
    jobject loader = NULL;
    (*java.jvmti)->GetClassLoader(java.jvmti, mirror, &loader);
    jint id = loader ? (*s->env)->CallStaticIntMethod(s->env, java.Classes, java.class_id, mirror) : 0;
    Class *class = caught(s->env) || !id ? NULL : s->graph.classes->by_id(s->graph.classes, id);
    return class && !class->hidden ? class : NULL;
}

/* Returns whether its callers could keep arrays across it. A frame whose method has been redefined matches none. */
static bool consider(Search *s, Class *owner, jmethodID handle) {
    vec_each (method, &owner->methods) {
        const CallNode *node =
            method->handle == handle && !(method->modifiers & ACC_NATIVE) ? call_graph_add(&s->graph, method) : NULL;
        if (!node)
            continue;
        Scope scope = find_scope(&s->arena, node);
        if (scope.loops)
            vec_push(&s->arena, &s->found, (Found){method, scope});
        return keeps_arrays(node->effects);
    }
    return false;
}

static void arm(Search *s, const Found *found) {
    const Scope *scope = &found->scope;
    const char *class = class_display_name(&s->arena, found->method->owner);
    if (!scope->hook_count) {
        log_line(s->source, "arrays cannot stay on the device in %s.%s: its loop got no hooks as its class loaded",
                 class, found->method->name);
        return;
    }
    (*s->env)->CallStaticVoidMethod(s->env, java.BridgeLoop, java.arm_loop, s->assumptions, scope->first_id,
                                    address_of(scope->keeps), scope->hook_count);
    if (!caught(s->env))
        log_line(s->source, "arrays may stay on the device in %s.%s", class, found->method->name);
}

static void search(void *context) {
    Search *s = context;
    jvmtiFrameInfo frames[MOST_FRAMES];
    jint count = 0;
    s->graph = (CallGraph){&s->arena, jvm_assuming_class_source(&s->arena, s->assumptions)};
    (*java.jvmti)->GetStackTrace(java.jvmti, NULL, 0, MOST_FRAMES, frames, &count);
    for (jint i = 0; i < count; i++) {
        Class *owner = owner_of(s, frames[i].method);
        if (owner && !consider(s, owner, frames[i].method))
            break;
    }
    assume_same_code(s->env, s->assumptions, s->graph.classes);
    vec_each (found, &s->found)
        arm(s, found);
}

void jvm_find_scopes(Job *job, const char *source) {
    (void)job;
    Search s = {current_env(), source, .assumptions = assumptions_new()};
    /* Each frame leaves a few references until the launch returns. */
    (*s.env)->EnsureLocalCapacity(s.env, 4 * MOST_FRAMES);
    caught(s.env);
    if (!arena_try(&s.arena, search, &s))
        log_line(source, "its callers were not analysed: %s", s.arena.status.message);
    if (s.arena.status.code != STATUS_OK || !s.found.count)
        assumptions_drop(s.assumptions);
    arena_release(&s.arena);
}
