/* Start-up: reads the options, defines the glue classes inside java.util.stream, and points AbstractPipeline's
 * parallel evaluations at them. */
#include <stdio.h>
#include <stdlib.h>

#include "jvm/assumptions.h"
#include "jvm/install.h"
#include "jvm/offload.h"

Java java;

static const char hooked_class[] = "java/util/stream/AbstractPipeline";
static const Redirection redirections[] = {
    {"evaluate", "evaluateParallel"},
    {"evaluate", "evaluateToNode"},
    {"evaluateToArrayNode", "opEvaluateParallel"},
};

static void JNICALL at_exit(jvmtiEnv *jvmti, JNIEnv *env) {
    (void)jvmti;
    offload_finish(env);
    stop_runtime();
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
    Status status;
    return read_options(env, values, &status) ? NULL : bytes_of(env, "", &status);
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
        start_runtime(env, heap_size);
}

jbyteArray JNICALL Java_dev_bromo_agent_Agent_hookStreams(JNIEnv *env, jclass self) {
    (void)self;
    jbyteArray failure = install(env, NULL, hook_streams);
    if (!failure && !caught(env))
        offload_start(env);
    return failure;
}
