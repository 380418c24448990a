/* Start-up: reads the options, defines the glue classes inside java.util.stream, and starts patching classes. */
#include <stdio.h>
#include <stdlib.h>

#include "jvm/assumptions.h"
#include "jvm/linkage.h"
#include "jvm/nests.h"
#include "jvm/offload.h"
#include "jvm/patching.h"

Java java;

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
                                      .can_retransform_classes = 1,
                                      .can_generate_garbage_collection_events = 1};
    jvmtiEventCallbacks callbacks = {.VMDeath = at_exit,
                                     .ClassFileLoadHook = patch_retransformed_class,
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
    Installation *it = context;
    open_jvmti(it);
    define_glue(it);
    require(it, register_gate(it->env), "it refuses native methods");
}

static void hook_streams(void *context) {
    patching_start(context);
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
JNIEXPORT jboolean JNICALL Java_dev_bromo_agent_Agent_glueLinks(JNIEnv *env, jclass self);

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
    /* The library goes with its class loader, unless the glue has kept that. */
    if (why && java.jvmti)
        (*java.jvmti)->DisposeEnvironment(java.jvmti);
    if (why && !caught(env))
        (*env)->SetObjectField(env, agent, failure, why);
    else
        start_runtime(heap_size);
}

jbyteArray JNICALL Java_dev_bromo_agent_Agent_hookStreams(JNIEnv *env, jclass self) {
    (void)self;
    jbyteArray failure = install(env, NULL, hook_streams);
    if (!failure && !caught(env)) {
        offload_start(env);
        nests_start(env);
    }
    return failure;
}

jboolean JNICALL Java_dev_bromo_agent_Agent_glueLinks(JNIEnv *env, jclass self) {
    (void)self;
    return glue_links(env);
}
