/* Classes are patched as they load, by a JVMTI environment that cannot retransform. To the JVM its changes are simply
 * part of the class: they outlast other agents' retransformations, and are made again after a redefinition.
 *
 * Retransformation is kept for the few classes that load before Bromo starts, as it has two faults. Running frames lose
 * their line numbers. And the JVM saves the bytes that were changed, to start each later retransformation from; JDK 17
 * keeps them even after a redefinition, which the next retransformation would then undo. */
#include "jvm/patching.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "classfile/wrap.h"
#include "jvm/nests.h"
#include "jvm/offload.h"
#include "jvm/scopes.h"

static const char pipeline_class[] = "java/util/stream/AbstractPipeline";
static const Redirection redirections[] = {
    {"evaluate", "evaluateParallel"},
    {"evaluate", "evaluateToNode"},
    {"evaluateToArrayNode", "opEvaluateParallel"},
    {"sourceSpliterator", "opEvaluateParallelLazy"},
};

/* Where Arrays.parallelSort and parallelPrefix do their work. Arrays itself is loaded before Bromo starts. */
static const struct {
    const char *class, *method, *descriptor;
} array_methods[] = {
    {"java/util/DualPivotQuicksort", "sort", "([IIII)V"},
    {"java/util/DualPivotQuicksort", "sort", "([JIII)V"},
    {"java/util/DualPivotQuicksort", "sort", "([FIII)V"},
    {"java/util/DualPivotQuicksort", "sort", "([DIII)V"},
    {"java/util/ArrayPrefixHelpers$IntCumulateTask", "compute", "()V"},
    {"java/util/ArrayPrefixHelpers$LongCumulateTask", "compute", "()V"},
    {"java/util/ArrayPrefixHelpers$DoubleCumulateTask", "compute", "()V"},
};

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Bytes;

/* A class that was loaded before Bromo started. The JVM redefines a class on one thread at a time. */
typedef struct Early {
    struct Early *next;
    jweak class;
    Status outcome;     /* of its last patch */
    bool is_redefined;  /* the current event is a redefinition, not a retransformation */
    Bytes saved;        /* what the JVM saved */
    Bytes latest;       /* the last redefinition that took effect */
    Bytes offered;      /* a later one, which may have been rejected */
    jint offered_count; /* how often the class had been redefined before that */
} Early;

static _Atomic(Early *) early_classes;

typedef struct {
    Arena arena;
    JNIEnv *env;
    jobject loader;
    const char *name; /* null if whoever defines the class gave none */
    Bytes input, output;
} Patch;

bool loader_sees(JNIEnv *env, jobject loader, const char *hooks) {
    jstring name = (*env)->NewStringUTF(env, hooks);
    bool sees = name && (*env)->CallStaticBooleanMethod(env, java.Classes, java.sees_class, loader, name);
    return !caught(env) && sees;
}

static void hook_array_methods(Patch *p) {
    for (size_t i = 0; i < COUNT_OF(array_methods); i++) {
        if (!same_text(p->name, array_methods[i].class))
            continue;
        ClassFile file = class_file_read(&p->arena, p->output.bytes, p->output.size);
        file = class_file_wrap(
            &file, &(Wrap){array_methods[i].method, array_methods[i].descriptor, HOOKS_PREFIX "Arrays", "enter"});
        p->output = (Bytes){file.bytes, file.size};
    }
}

static void add_hooks(void *context) {
    Patch *p = context;
    if (!p->loader && p->name && starts_with(p->name, "java/util/"))
        hook_array_methods(p);
    const uint8_t *bytes = p->input.bytes;
    size_t size = p->input.size;
    bool is_pipeline = !p->loader && p->name && same_text(p->name, pipeline_class);
    bool has_hooks = p->loader && memmem(bytes, size, HOOKS_PREFIX, sizeof HOOKS_PREFIX - 1);
    bool may_loop = p->loader && scopes_may_concern(p->name, bytes, size);
    bool may_offload = offload_may_concern(p->name, bytes, size);
    bool may_nest = !has_hooks && nests_may_concern(p->name, p->loader != NULL);
    if (!is_pipeline && !has_hooks && !may_loop && !may_offload && !may_nest)
        return;
    ClassFile file = class_file_read(&p->arena, bytes, size);
    if (is_pipeline) {
        p->output.bytes = class_file_redirect(&file, "java/util/stream/BromoGate", redirections, COUNT_OF(redirections),
                                              &p->output.size);
        return;
    }
    /* A tool has taken a patched class's bytes and now defines them, so the hooks' ids are those of other code. */
    if (has_hooks)
        file = class_file_unwrap(&file);
    if (may_loop)
        scopes_patch(p->env, p->loader, &file);
    if (may_offload)
        offload_patch(p->env, p->loader, &file);
    p->output = (Bytes){file.bytes, file.size};
    if (may_nest)
        nests_patch(p->env, p->loader, &file);
    p->output = (Bytes){file.bytes, file.size};
}

/* Answers a class file event that offered `given`. */
static Status answer(Patch *p, const uint8_t *given, jint *new_size, unsigned char **new_bytes) {
    p->output = p->input;
    Status status = arena_try(&p->arena, add_hooks, p) ? (Status){STATUS_OK} : p->arena.status;
    if (p->output.bytes != given) {
        if ((*java.jvmti)->Allocate(java.jvmti, (jlong)p->output.size, new_bytes) == JVMTI_ERROR_NONE)
            memcpy(*new_bytes, p->output.bytes, (size_t)(*new_size = (jint)p->output.size));
        else
            status_fail(&status, STATUS_NO_MEMORY, "out of native memory");
    }
    arena_release(&p->arena);
    return status;
}

/* Classes that load during a redefinition are reported as if they were the one being redefined. */
static bool has_name(jclass class, const char *name) {
    char *signature;
    if (!name || (*java.jvmti)->GetClassSignature(java.jvmti, class, &signature, NULL))
        return false;
    bool same = strlen(signature) == strlen(name) + 2 && starts_with(signature + 1, name);
    (*java.jvmti)->Deallocate(java.jvmti, (unsigned char *)signature);
    return same;
}

static Early *find_early(JNIEnv *env, jclass class, const char *name) {
    Early *early = class ? early_classes : NULL;
    while (early && !(*env)->IsSameObject(env, early->class, class))
        early = early->next;
    return early && has_name(class, name) ? early : NULL;
}

static void JNICALL patch_defined_class(jvmtiEnv *jvmti, JNIEnv *env, jclass class, jobject loader, const char *name,
                                        jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                                        unsigned char **new_bytes) {
    (void)jvmti, (void)domain;
    Early *early = find_early(env, class, name);
    if (early)
        early->is_redefined = true;
    else
        answer(&(Patch){.env = env, .loader = loader, .name = name, .input = {bytes, (size_t)size}}, bytes, new_size,
               new_bytes);
}

static void replace_bytes(Bytes *old, Bytes new) {
    free((void *)old->bytes);
    *old = new;
}

static Bytes copy_bytes(Bytes bytes) {
    void *copy = malloc(bytes.size);
    return copy ? (Bytes){memcpy(copy, bytes.bytes, bytes.size), bytes.size} : (Bytes){0};
}

/* What the JVM would have offered if it had saved nothing on our account. */
static Bytes current_bytes(Early *early, Bytes given, jint redefinitions) {
    if (early->offered.bytes && redefinitions > early->offered_count) {
        replace_bytes(&early->latest, early->offered);
        early->offered = (Bytes){0};
    }
    replace_bytes(&early->offered, early->is_redefined ? copy_bytes(given) : (Bytes){0});
    early->offered_count = redefinitions;
    if (!early->saved.bytes)
        early->saved = copy_bytes(given);
    bool is_stale = !early->is_redefined && early->latest.bytes && early->saved.bytes &&
                    given.size == early->saved.size && memcmp(given.bytes, early->saved.bytes, given.size) == 0;
    early->is_redefined = false;
    return is_stale ? early->latest : given;
}

void JNICALL patch_retransformed_class(jvmtiEnv *jvmti, JNIEnv *env, jclass class, jobject loader, const char *name,
                                       jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                                       unsigned char **new_bytes) {
    (void)jvmti, (void)domain;
    Early *early = find_early(env, class, name);
    if (!early)
        return;
    Bytes input = current_bytes(early, (Bytes){bytes, (size_t)size}, redefinitions_of(env, class));
    early->outcome =
        answer(&(Patch){.env = env, .loader = loader, .name = name, .input = input}, bytes, new_size, new_bytes);
}

bool patch_loaded_class(JNIEnv *env, jclass class, Status *status) {
    Early *early = calloc(1, sizeof *early);
    if (!early)
        return status_fail(status, STATUS_NO_MEMORY, "out of native memory");
    /* Only start-up adds to the list. */
    early->class = (*env)->NewWeakGlobalRef(env, class);
    early->next = early_classes;
    status_fail(&early->outcome, STATUS_UNSUPPORTED, "the JVM does not show its code");
    early_classes = early;
    jvmtiError error = (*java.jvmti)->RetransformClasses(java.jvmti, 1, &class);
    caught(env);
    if (error)
        return status_fail(status, STATUS_UNSUPPORTED, "the JVM refuses to change it (JVMTI error %d)", error);
    *status = early->outcome;
    return status->code == STATUS_OK;
}

static bool watch_class_files(jvmtiEnv *jvmti) {
    return !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
}

void patching_start(Installation *it) {
    jclass pipeline = (*it->env)->FindClass(it->env, pipeline_class);
    require(it, pipeline != NULL, "it has no AbstractPipeline");
    require(it, watch_class_files(java.jvmti), "its JVMTI does not show class files");
    Status status;
    if (!patch_loaded_class(it->env, pipeline, &status))
        bail(&it->arena, status.code, "its AbstractPipeline cannot be hooked: %s", status.message);
    jvmtiEnv *loading;
    jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = patch_defined_class};
    require(it,
            (*java.vm)->GetEnv(java.vm, (void **)&loading, JVMTI_VERSION_11) == 0 &&
                !(*loading)->SetEventCallbacks(loading, &callbacks, sizeof callbacks) && watch_class_files(loading),
            "its JVMTI does not show class files");
}
