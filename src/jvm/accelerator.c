/* The native methods behind BromoAccelerator and BromoStore. */
#include <stdlib.h>

#include "front/call_graph.h"
#include "jvm/assumptions.h"
#include "runtime/foreign.h"
#include "runtime/residency.h"

#define UNUSED __attribute__((unused))

static jlong JNICALL new_residency(UNUSED JNIEnv *env, UNUSED jclass self, jboolean is_recoverable) {
    return address_of(residency_new(is_recoverable));
}

static void JNICALL free_residency(UNUSED JNIEnv *env, UNUSED jclass self, jlong residency) {
    residency_free((Residency *)(intptr_t)residency);
}

static jint JNICALL release(JNIEnv *env, UNUSED jclass self, jlong address, jobject heap, jint what, jint buffer) {
    Residency *residency = (Residency *)(intptr_t)address;
    JvmJob job;
    Released released;
    jvm_job_open(&job, env, heap, 0, 0);
    residency_release(residency, &job.heap, (Release)what, buffer, &released);
    jvm_job_close(&job, env);
    if (released.is_lost && residency->cache.is_recoverable) {
        throw_torn(env, &released.why);
    } else if (released.is_lost) {
        Status text;
        status_fail(&text, STATUS_TRANSIENT, "Bromo lost results that were on a device: %s", released.why.message);
        throw_new(env, "java/lang/InternalError", text.message);
    }
    return (jint)released.replays;
}

static jboolean JNICALL holds(JNIEnv *env, UNUSED jclass self, jint assumptions) {
    return assumptions_hold(env, assumptions);
}

static jstring JNICALL device_names(JNIEnv *env, UNUSED jclass self) {
    char names[200] = "jvm";
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        snprintf(names + strlen(names), sizeof names - strlen(names), " %s", place_name(place));
    return (*env)->NewStringUTF(env, names);
}

static jint JNICALL open_device(JNIEnv *env, UNUSED jclass self, jstring name) {
    const char *text = name ? (*env)->GetStringUTFChars(env, name, NULL) : NULL;
    Placement place = PLACE_JVM;
    Status status;
    if ((text || !name) && !options_open_device(text, &place, &status))
        throw_new(env, "java/lang/IllegalStateException", status.message);
    if (text)
        (*env)->ReleaseStringUTFChars(env, name, text);
    return (jint)place;
}

static jint JNICALL processors(UNUSED JNIEnv *env, UNUSED jclass self, jint place) {
    return place == PLACE_JVM ? 0 : (jint)place_device((Placement)place)->processors;
}

typedef struct {
    Arena arena;
    int32_t class_id, assumptions;
    CallGraph graph;
    CallNode *root;
    bool as_graphviz;
    Text text;
} Analysis;

static void analyze_entry(void *context) {
    Analysis *a = context;
    ClassSource *classes = jvm_assuming_class_source(&a->arena, a->assumptions);
    Class *class = classes->by_id(classes, a->class_id);
    Method *run = class_resolve_method(&a->arena, class, "run", "(Ldev/bromo/ComputeContext;)V");
    if (!run || (run->modifiers & (ACC_ABSTRACT | ACC_NATIVE)))
        bail(&a->arena, STATUS_UNSUPPORTED, "its entry point has no bytecode");
    a->graph = (CallGraph){&a->arena, classes};
    a->root = call_graph_add(&a->graph, run);
    assume_same_code(current_env(), a->assumptions, classes);
}

static void print_entry(void *context) {
    Analysis *a = context;
    analyze_entry(a);
    const CallNode *shown = a->root;
    /* A lambda's own class only passes the call on. */
    vec_each (step, &a->root->steps)
        shown = a->root->method->owner->hidden && step->callees.count == 1 ? step->callees.items[0] : shown;
    a->text.arena = &a->arena;
    call_graph_print(&a->graph, shown, a->as_graphviz, &a->text);
}

static jlong JNICALL analyze(UNUSED JNIEnv *env, UNUSED jclass self, jint class_id) {
    Analysis a = {.class_id = class_id, .assumptions = assumptions_new()};
    unsigned effects = arena_try(&a.arena, analyze_entry, &a) ? a.root->effects : EFFECT_UNKNOWN;
    if (a.arena.status.code != STATUS_OK || a.graph.provisional)
        assumptions_drop(a.assumptions);
    arena_release(&a.arena);
    return (jlong)a.assumptions << 32 | effects;
}

static jstring JNICALL describe(JNIEnv *env, UNUSED jclass self, jint class_id, jboolean as_graphviz) {
    Analysis a = {.class_id = class_id, .assumptions = NO_ASSUMPTIONS, .as_graphviz = as_graphviz};
    jstring text = NULL;
    if (arena_try(&a.arena, print_entry, &a))
        text = (*env)->NewStringUTF(env, text_string(&a.text));
    else
        throw_new(env, "java/lang/IllegalStateException", a.arena.status.message);
    arena_release(&a.arena);
    return text;
}

static jstring JNICALL obstacle(JNIEnv *env, UNUSED jclass self, jlong site, jint place) {
    Status why;
    return site_is_uncompilable((Site *)(intptr_t)site, (Placement)place, &why)
               ? (*env)->NewStringUTF(env, valid_message(why.message).message)
               : NULL;
}

static jbyteArray JNICALL code(JNIEnv *env, UNUSED jclass self, jlong site, jint place, jobject heap) {
    Kernel *kernel = site ? site_kernel((Site *)(intptr_t)site, (Placement)place, 0) : NULL;
    JvmJob job;
    jvm_job_open(&job, env, heap, 0, 0);
    bool is_current = kernel && kernel->code && !kernel_is_outdated(kernel, &job.job);
    jvm_job_close(&job, env);
    jbyteArray bytes = is_current ? (*env)->NewByteArray(env, (jsize)kernel->readable.size) : NULL;
    if (bytes)
        (*env)->SetByteArrayRegion(env, bytes, 0, (jsize)kernel->readable.size, (const jbyte *)kernel->readable.bytes);
    kernel_release(kernel);
    return bytes;
}

typedef struct {
    Arena arena;
    JNIEnv *env;
    Device *device;
    jbyteArray bytes;
    const char *name;
    Code *code;
} Loading;

static void load_code(void *context) {
    Loading *l = context;
    if (!l->device || !l->device->backend->load_foreign)
        bail(&l->arena, STATUS_UNSUPPORTED, "%s has no code of its own to load", l->device ? l->device->name : "jvm");
    jsize size = (*l->env)->GetArrayLength(l->env, l->bytes);
    char *bytes = arena_alloc(&l->arena, (size_t)size + 1);
    (*l->env)->GetByteArrayRegion(l->env, l->bytes, 0, size, (jbyte *)bytes);
    l->code = l->device->backend->load_foreign(l->device, &l->arena, (Listing){bytes, (size_t)size}, l->name);
}

static jlong JNICALL load(JNIEnv *env, UNUSED jclass self, jint place, jbyteArray bytes, jstring name) {
    Loading l = {.env = env, .device = place == PLACE_JVM ? NULL : place_device((Placement)place), .bytes = bytes};
    if (!(l.name = (*env)->GetStringUTFChars(env, name, NULL)))
        return 0;
    if (!arena_try(&l.arena, load_code, &l))
        throw_new(env, "java/lang/IllegalArgumentException", l.arena.status.message);
    (*env)->ReleaseStringUTFChars(env, name, l.name);
    arena_release(&l.arena);
    return address_of(l.code);
}

static void JNICALL unload(UNUSED JNIEnv *env, UNUSED jclass self, jint place, jlong code) {
    Device *device = place_device((Placement)place);
    device->backend->unload(device, (Code *)(intptr_t)code);
}

static void JNICALL launch_foreign(JNIEnv *env, UNUSED jclass self, jint place, jlong code, jobject heap,
                                   jintArray grid, jlongArray values, jbyteArray sizes, jint count) {
    int64_t bits[MOST_FOREIGN_ARGUMENTS];
    uint8_t widths[MOST_FOREIGN_ARGUMENTS];
    ForeignLaunch launch = {.count = (uint32_t)MIN(count, MOST_FOREIGN_ARGUMENTS), .values = bits, .sizes = widths};
    (*env)->GetIntArrayRegion(env, grid, 0, 3, (jint *)launch.groups);
    caught(env);
    (*env)->GetIntArrayRegion(env, grid, 3, 3, (jint *)launch.group_size);
    caught(env);
    (*env)->GetLongArrayRegion(env, values, 0, (jsize)launch.count, bits);
    caught(env);
    (*env)->GetByteArrayRegion(env, sizes, 0, (jsize)launch.count, (jbyte *)widths);
    caught(env);
    JvmJob job;
    Status status = {STATUS_UNSUPPORTED, "a kernel may have at most 256 arguments"};
    jvm_job_open(&job, env, heap, 0, 0);
    bool ran =
        count <= MOST_FOREIGN_ARGUMENTS &&
        foreign_launch(place_device((Placement)place), (const Code *)(intptr_t)code, &job.heap, &launch, &status);
    jvm_job_close(&job, env);
    if (!ran)
        throw_new(env, "java/lang/IllegalStateException", status.message);
}

bool register_accelerator_natives(JNIEnv *env, jclass class) {
#define STRING "Ljava/lang/String;"
#define HEAP "Ljava/util/stream/BromoHeap;"
    static const JNINativeMethod methods[] = {
        {"newResidency", "(Z)J", (void *)new_residency},
        {"freeResidency", "(J)V", (void *)free_residency},
        {"release", "(J" HEAP "II)I", (void *)release},
        {"holds", "(I)Z", (void *)holds},
        {"deviceNames", "()" STRING, (void *)device_names},
        {"openDevice", "(" STRING ")I", (void *)open_device},
        {"processors", "(I)I", (void *)processors},
        {"analyze", "(I)J", (void *)analyze},
        {"describe", "(IZ)" STRING, (void *)describe},
        {"obstacle", "(JI)" STRING, (void *)obstacle},
        {"code", "(JI" HEAP ")[B", (void *)code},
        {"load", "(I[B" STRING ")J", (void *)load},
        {"unload", "(IJ)V", (void *)unload},
        {"launchForeign", "(IJ" HEAP "[I[J[BI)V", (void *)launch_foreign},
    };
    return (*env)->RegisterNatives(env, class, methods, COUNT_OF(methods)) == 0;
}
