/* Defines the glue classes inside java.util.stream, and finds what the library calls in them. */
#include <stdlib.h>

#include "diag/timeline.h"
#include "jvm/install.h"
#include "jvm/linkage.h"
#include "jvm/nests.h"
#include "jvm/offload.h"
#include "runtime/placement.h"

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

void define_glue(Installation *it) {
    JNIEnv *env = it->env;
    for (GlueFile file = {0}; next_glue_file(&file);) {
        jclass class = (*env)->DefineClass(env, NULL, NULL, (const jbyte *)file.bytes, (jsize)file.size);
        require(it, class != NULL, "its java.util.stream is not as expected");
        (*env)->DeleteLocalRef(env, class);
    }
    require(it, register_natives(env, glue_class(it, "Native")), "it refuses native methods");
    require(it, offload_link(env) && nests_link(env), "it refuses native methods");
    java.Heap = glue_class(it, "Heap");
    java.Room = glue_class(it, "Room");
    java.Pool = glue_class(it, "Pool");
    java.Compiler = glue_class(it, "Compiler");
    java.Threads = glue_class(it, "Threads");
    java.Classes = glue_class(it, "Classes");
    java.Gate = glue_class(it, "Gate");
    java.Hook = glue_class(it, "Hook");
    java.BridgeLoop = glue_class(it, "BridgeLoop");
    java.DirectMemory = glue_class(it, "Direct$Memory");
#define INSTANCE(id, class, name, descriptor) java.id = find_method(it, java.class, name, descriptor, false);
#define STATIC(id, class, name, descriptor) java.id = find_method(it, java.class, name, descriptor, true);
    JAVA_METHODS(INSTANCE, STATIC)
    java.heap_objects = (*env)->GetFieldID(env, java.Heap, "objects", "[Ljava/lang/Object;");
    java.heap_direct = (*env)->GetFieldID(env, java.Heap, "direct", "Ljava/util/stream/BromoDirect;");
    java.heap_job = (*env)->GetFieldID(env, java.Heap, "job", "Ljava/util/stream/BromoJob;");
    jclass job = glue_class(it, "Job");
    java.job_left = (*env)->GetFieldID(env, job, "left", "[I");
    java.job_probe = (*env)->GetFieldID(env, job, "probe", "I");
    java.direct_address = (*env)->GetFieldID(env, java.DirectMemory, "address", "J");
    if ((*env)->CallStaticBooleanMethod(env, java.Hook, find_method(it, java.Hook, "avoidsAvx512", "()Z", true)))
        cpu_avoid_avx512();
    caught(env);
    (*env)->CallStaticVoidMethod(
        env, java.Hook, find_method(it, java.Hook, "install", "(Ljava/util/function/Supplier;)V", true), it->agent);
    require(it, true, "its java.util.stream is not as expected");
}

static char *copy_text(JNIEnv *env, jobjectArray texts, jsize index) {
    jbyteArray bytes = (*env)->GetObjectArrayElement(env, texts, index);
    jsize length = bytes ? (*env)->GetArrayLength(env, bytes) : 0;
    char *text = bytes ? calloc((size_t)length + 1, 1) : NULL;
    if (text)
        (*env)->GetByteArrayRegion(env, bytes, 0, length, (jbyte *)text);
    caught(env);
    (*env)->DeleteLocalRef(env, bytes);
    return text;
}

bool read_options(JNIEnv *env, jobjectArray names_and_values, Status *status) {
    Properties properties = {0};
    for (jsize i = 0; i < (*env)->GetArrayLength(env, names_and_values); i += 2) {
        char *name = copy_text(env, names_and_values, i);
        if (!name)
            return status_fail(status, STATUS_NO_MEMORY, "out of native memory");
        /* The value lasts for the life of the process. */
        properties_put(&properties, name, copy_text(env, names_and_values, i + 1));
        free(name);
    }
    return options_set(&properties, status);
}

static const char *system_property(Arena *arena, const char *name) {
    char *value;
    if ((*java.jvmti)->GetSystemProperty(java.jvmti, name, &value) != JVMTI_ERROR_NONE)
        return "";
    const char *copy = arena_format(arena, "%s", value);
    (*java.jvmti)->Deallocate(java.jvmti, (unsigned char *)value);
    return copy;
}

/* A program is its main class or jar, whatever its arguments. */
static void start_placement(void *context) {
    Arena *arena = context;
    const char *command = system_property(arena, "sun.java.command");
    const char *parts[] = {library_path(), system_property(arena, "java.home"),
                           system_property(arena, "java.class.path"),
                           arena_string(arena, command, strcspn(command, " "))};
    placement_start(cache_folder(arena, "verdicts"), cache_key(parts, COUNT_OF(parts)));
}

void start_runtime(int64_t heap_size) {
    if (budget_limit() == SIZE_MAX)
        budget_follow_heap((size_t)heap_size);
    Arena arena = {0};
    arena_try(&arena, start_placement, &arena);
    arena_release(&arena);
}

void stop_runtime(void) {
    arena_end_all_deadlines();
    budget_stop();
    discovery_finish();
    placement_stop();
    report_write();
    timeline_close();
}
