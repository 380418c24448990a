/* Start-up: reads the options, defines the glue classes inside java.util.stream, and points AbstractPipeline's
 * parallel evaluations at them. */
#include <stdio.h>
#include <stdlib.h>

#include "jvm/assumptions.h"
#include "jvm/jvm.h"
#include "jvm/offload.h"
#include "runtime/site.h"
#include "runtime/timeline.h"

Java java;

/* The build packs the glue's class files here, superclasses first: each a uint32_t size and then its bytes. */
extern const uint8_t glue_classes[], glue_classes_end[];

static const char hooked_class[] = "java/util/stream/AbstractPipeline";
static const Redirection redirections[] = {
    {"evaluate", "evaluateParallel"},
    {"evaluate", "evaluateToNode"},
    {"evaluateToArrayNode", "opEvaluateParallel"},
};

typedef struct {
    JNIEnv *env;
    Arena arena;
    jobject agent;
} Installation;

static void require(Installation *it, bool holds, const char *what) {
    if (caught(it->env) || !holds)
        bail(&it->arena, STATUS_UNSUPPORTED, "%s", what);
}

static void JNICALL at_exit(jvmtiEnv *jvmti, JNIEnv *env) {
    (void)jvmti;
    offload_finish(env);
    report_write();
    timeline_close();
}

static void open_jvmti(Installation *it) {
    jvmtiCapabilities capabilities = {.can_get_bytecodes = 1,
                                      .can_get_constant_pool = 1,
                                      .can_get_line_numbers = 1,
                                      .can_get_source_file_name = 1,
                                      .can_redefine_classes = 1,
                                      .can_retransform_classes = 1,
                                      .can_generate_garbage_collection_events = 1};
    jvmtiEventCallbacks callbacks = {.VMDeath = at_exit,
                                     .ClassFileLoadHook = capture_class_bytes,
                                     .ClassPrepare = assumptions_note_class,
                                     .GarbageCollectionFinish = pinning_note_collection};
    require(it,
            (*it->env)->GetJavaVM(it->env, &java.vm) == 0 &&
                (*java.vm)->GetEnv(java.vm, (void **)&java.jvmti, JVMTI_VERSION_11) == 0,
            "it has no JVMTI");
    jvmtiEnv *jvmti = java.jvmti;
    require(it,
            !(*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) &&
                !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL) &&
                !(*jvmti)->AddCapabilities(jvmti, &capabilities),
            "its JVMTI cannot read or redefine classes");
}

static jclass glue_class(Installation *it, const char *name) {
    JNIEnv *env = it->env;
    jclass class = (*env)->FindClass(env, arena_format(&it->arena, "java/util/stream/Bromo%s", name));
    require(it, class != NULL, "its internals are not as expected");
    return (*env)->NewGlobalRef(env, class);
}

static jmethodID find_method(Installation *it, jclass class, const char *name, const char *descriptor, bool is_static) {
    jmethodID method =
        (is_static ? (*it->env)->GetStaticMethodID : (*it->env)->GetMethodID)(it->env, class, name, descriptor);
    require(it, method != NULL, "its internals are not as expected");
    return method;
}

static void define_glue(Installation *it) {
    JNIEnv *env = it->env;
    for (const uint8_t *at = glue_classes; at < glue_classes_end;) {
        uint32_t size;
        memcpy(&size, at, sizeof size);
        jclass class = (*env)->DefineClass(env, NULL, NULL, (const jbyte *)at + sizeof size, (jsize)size);
        require(it, class != NULL, "its java.util.stream is not as expected");
        (*env)->DeleteLocalRef(env, class);
        at += sizeof size + size;
    }
    require(it, register_natives(env, glue_class(it, "Native")), "it refuses native methods");
    require(it, offload_link(env), "it refuses native methods");
    java.Heap = glue_class(it, "Heap");
    java.Pool = glue_class(it, "Pool");
    java.Classes = glue_class(it, "Classes");
    java.Hook = glue_class(it, "Hook");
    java.DirectMemory = glue_class(it, "Direct$Memory");
#define INSTANCE(id, class, name, descriptor) java.id = find_method(it, java.class, name, descriptor, false);
#define STATIC(id, class, name, descriptor) java.id = find_method(it, java.class, name, descriptor, true);
    JAVA_METHODS(INSTANCE, STATIC)
    java.heap_objects = (*env)->GetFieldID(env, java.Heap, "objects", "[Ljava/lang/Object;");
    java.heap_direct = (*env)->GetFieldID(env, java.Heap, "direct", "Ljava/util/stream/BromoDirect;");
    java.direct_address = (*env)->GetFieldID(env, java.DirectMemory, "address", "J");
    if ((*env)->CallStaticBooleanMethod(env, java.Hook, find_method(it, java.Hook, "avoidsAvx512", "()Z", true)))
        cpu_avoid_avx512();
    caught(env);
    (*env)->CallStaticVoidMethod(
        env, java.Hook, find_method(it, java.Hook, "install", "(Ljava/util/function/Supplier;)V", true), it->agent);
    require(it, true, "its java.util.stream is not as expected");
}

static void start(void *context) {
    open_jvmti(context);
    define_glue(context);
}

static void hook_streams(void *context) {
    Installation *it = context;
    jvmtiClassDefinition patched = {.klass = (*it->env)->FindClass(it->env, hooked_class)};
    require(it, patched.klass != NULL, "it has no AbstractPipeline");
    const ClassFile *file = jvm_class_file(it->env, &it->arena, patched.klass, hooked_class);
    require(it, file != NULL, "it does not show AbstractPipeline's code");
    size_t size;
    patched.class_bytes =
        class_file_redirect(file, "java/util/stream/BromoHook", redirections, COUNT_OF(redirections), &size);
    patched.class_byte_count = (jint)size;
    require(it, !(*java.jvmti)->RedefineClasses(java.jvmti, 1, &patched), "it refuses to redefine AbstractPipeline");
}

/* The copy lasts for the life of the process. */
static const char *property(JNIEnv *env, jobjectArray properties, jsize index) {
    jbyteArray bytes = (*env)->GetObjectArrayElement(env, properties, index);
    jsize length = bytes ? (*env)->GetArrayLength(env, bytes) : 0;
    char *text = bytes ? calloc((size_t)length + 1, 1) : NULL;
    if (text)
        (*env)->GetByteArrayRegion(env, bytes, 0, length, (jbyte *)text);
    caught(env);
    return text;
}

static jbyteArray bytes_of(JNIEnv *env, const char *prefix, const Status *status) {
    char text[sizeof status->message + 100];
    jsize length = snprintf(text, sizeof text, "%s%s", prefix, status->message);
    jbyteArray bytes = (*env)->NewByteArray(env, length);
    if (bytes)
        (*env)->SetByteArrayRegion(env, bytes, 0, length, (const jbyte *)text);
    return bytes;
}

/* Gives null, or why it failed. */
static jbyteArray install(JNIEnv *env, jobject agent, void (*step)(void *context)) {
    Installation it = {.env = env, .agent = agent};
    jbyteArray failure =
        arena_try(&it.arena, step, &it) ? NULL : bytes_of(env, "this JVM will not do: ", &it.arena.status);
    arena_release(&it.arena);
    return failure;
}

JNIEXPORT jbyteArray JNICALL Java_dev_bromo_agent_Agent_configure(JNIEnv *env, jclass self, jobjectArray values);
JNIEXPORT void JNICALL Java_dev_bromo_agent_Agent_accept(JNIEnv *env, jobject agent, jobject runtime);
JNIEXPORT jbyteArray JNICALL Java_dev_bromo_agent_Agent_hookStreams(JNIEnv *env, jclass self);

jbyteArray JNICALL Java_dev_bromo_agent_Agent_configure(JNIEnv *env, jclass self, jobjectArray values) {
    (void)self;
    Properties properties = {property(env, values, 0), property(env, values, 1), property(env, values, 2),
                             property(env, values, 3), property(env, values, 4), property(env, values, 5),
                             property(env, values, 6)};
    Status status;
    return options_set(&properties, &status) ? NULL : bytes_of(env, "", &status);
}

void JNICALL Java_dev_bromo_agent_Agent_accept(JNIEnv *env, jobject agent, jobject runtime) {
    jmethodID max_memory = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, runtime), "maxMemory", "()J");
    jfieldID failure = (*env)->GetFieldID(env, (*env)->GetObjectClass(env, agent), "failure", "[B");
    jlong heap_size = (*env)->CallLongMethod(env, runtime, max_memory);
    caught(env);
    jbyteArray why = install(env, agent, start);
    if (why && !caught(env))
        (*env)->SetObjectField(env, agent, failure, why);
    else
        pinning_set_up(env, heap_size);
}

jbyteArray JNICALL Java_dev_bromo_agent_Agent_hookStreams(JNIEnv *env, jclass self) {
    (void)self;
    jbyteArray failure = install(env, NULL, hook_streams);
    if (!failure && !caught(env))
        offload_start(env);
    return failure;
}
