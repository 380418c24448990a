/* Hooks the methods on the current stack that run streams in a loop, so that from their next invocation on the arrays
 * stay on the device. */
#include "diag/options.h"
#include "front/call_graph.h"
#include "jvm/assumptions.h"
#include "jvm/wraps.h"

enum { MOST_FRAMES = 48 };

typedef struct {
    JNIEnv *env;
    const char *source;
    Arena arena;
    CallGraph graph;
    int32_t assumptions;
    Vec(Wrap) wraps;
    Vec(Class *) owners; /* of those */
} Search;

static Method *method_of(Search *s, jmethodID handle) {
    jclass mirror;
    if ((*java.jvmti)->GetMethodDeclaringClass(java.jvmti, handle, &mirror) != JVMTI_ERROR_NONE)
        return NULL;
    jobject loader = NULL;
    (*java.jvmti)->GetClassLoader(java.jvmti, mirror, &loader);
    jint id = loader ? (*s->env)->CallStaticIntMethod(s->env, java.Classes, java.class_id, mirror) : 0;
    if (caught(s->env) || !id)
        return NULL;
    Class *class = s->graph.classes->by_id(s->graph.classes, id);
    vec_each (method, &class->methods)
        if (method->handle == handle && !class->hidden)
            return method;
    return NULL;
}

/* Returns whether its callers could keep arrays across it. */
static bool consider(Search *s, Method *method) {
    ClassSource *classes = s->graph.classes;
    const ClassFile *file = classes->class_file(classes, method->owner);
    const MethodBody *body = file ? class_file_method(file, method->name, method->descriptor) : NULL;
    if (!body)
        return false;
    classes->load_code(classes, method); /* which counts its class among those that must not change */
    const CallNode *node = call_graph_add(&s->graph, method, file, body);
    ScopeEdgeVec edges = find_scope_edges(&s->arena, node, body);
    Insertion *insertions = arena_array(&s->arena, Insertion, edges.count);
    for (uint32_t i = 0; i < edges.count; i++)
        insertions[i] = (Insertion){edges.items[i].pc, edges.items[i].keeps ? "keep" : "finish"};
    if (edges.count && *method->name != '<') {
        vec_push(&s->arena, &s->owners, method->owner);
        vec_push(&s->arena, &s->wraps,
                 (Wrap){method->name, method->descriptor, HOOKS_PREFIX "Scope", "enter", "leave", s->assumptions,
                        .insertions = insertions, .insertion_count = edges.count});
    }
    return (node->effects & EFFECT_STREAM) && !disturbs_stay(node->effects);
}

static void apply(Search *s, const Class *owner, const Wrap *wrap) {
    JNIEnv *env = s->env;
    jclass mirror = (*env)->CallStaticObjectMethod(env, java.Classes, java.class_by_id, owner->id);
    if (caught(env))
        return;
    jlong before = (*env)->CallStaticLongMethod(env, java.Classes, java.redefinitions, address_of(&owner->id), 1);
    Status status = {STATUS_NO_MEMORY, "the Java heap is full"};
    if (caught(env) || !jvm_wrap_method(env, mirror, wrap, &status)) {
        log_line(s->source, "arrays cannot stay on the device in %s: %s", wrap->name, status.message);
        return;
    }
    (*env)->CallStaticVoidMethod(env, java.Classes, java.note_wrap, owner->id, before);
    caught(env);
    log_line(s->source, "arrays may stay on the device in %s.%s", class_display_name(&s->arena, owner), wrap->name);
}

static void search(void *context) {
    Search *s = context;
    jvmtiFrameInfo frames[MOST_FRAMES];
    jint count = 0;
    s->graph = (CallGraph){&s->arena, jvm_assuming_class_source(&s->arena, s->assumptions)};
    (*java.jvmti)->GetStackTrace(java.jvmti, NULL, 0, MOST_FRAMES, frames, &count);
    for (jint i = 0; i < count; i++) {
        Method *method = method_of(s, frames[i].method);
        if (method && !consider(s, method))
            break;
    }
    assume_same_code(s->env, s->assumptions, s->graph.classes);
    for (uint32_t i = 0; i < s->wraps.count; i++)
        apply(s, s->owners.items[i], &s->wraps.items[i]);
}

void jvm_find_scopes(Job *job, const char *source) {
    (void)job;
    Search s = {current_env(), source, .assumptions = assumptions_new()};
    /* Each frame, and each wrap, leaves a few references until the launch returns. */
    (*s.env)->EnsureLocalCapacity(s.env, 8 * MOST_FRAMES);
    caught(s.env);
    if (!arena_try(&s.arena, search, &s))
        log_line(source, "its callers were not analysed: %s", s.arena.status.message);
    if (s.arena.status.code != STATUS_OK || !s.wraps.count)
        assumptions_drop(s.assumptions);
    arena_release(&s.arena);
}
