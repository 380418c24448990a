/* What the files that talk to the JVM share. Calls into Java never leave an exception pending. */
#pragma once

#include <jni.h>
#include <jvmti.h>

#include "runtime/job.h"

/* id, class, name, descriptor */
#define JAVA_METHODS(INSTANCE, STATIC) \
    INSTANCE(reset, Heap, "reset", "()V") \
    INSTANCE(job, Heap, "addJob", "(JJ)I") \
    INSTANCE(mirror, Heap, "addMirror", "(IJJ)I") \
    INSTANCE(string, Heap, "addString", "(Ljava/lang/String;JJ)I") \
    INSTANCE(make, Heap, "addNewArray", "(IJIJJ)I") \
    INSTANCE(follow, Heap, "follow", "(JIJZJJ)I") \
    INSTANCE(elements, Heap, "elements", "(JIZJJ)I") \
    INSTANCE(read, Heap, "read", "(IJI)J") \
    INSTANCE(gather, Heap, "gather", "(JIJIJ)V") \
    INSTANCE(scatter, Heap, "scatter", "(IIJIJJ)V") \
    INSTANCE(scatter_elements, Heap, "scatterElements", "(IIIJJ)V") \
    INSTANCE(create, Heap, "create", "(JJII)V") \
    INSTANCE(intern_boxes, Heap, "internBoxes", "(JI)V") \
    INSTANCE(has_room, Heap, "hasRoom", "(J)Z") \
    INSTANCE(load_atomic, Heap, "loadAtomic", "(IJII)J") \
    INSTANCE(add_atomic, Heap, "addAtomic", "(IJIIJ)V") \
    INSTANCE(keep, Heap, "keep", "(JIZJ)V") \
    INSTANCE(set_current, Heap, "setCurrent", "(II)V") \
    INSTANCE(trace, Heap, "trace", "(JIJJ)I") \
    INSTANCE(log, Heap, "log", "(IJIII)Z") \
    INSTANCE(copy, Heap, "copy", "(JIJJJJZ)Z") \
    INSTANCE(hold_native, Heap, "holdNative", "(JIJ)V") \
    INSTANCE(release_native, Heap, "releaseNative", "()V") \
    INSTANCE(locate, Heap, "locate", "(IIJIJI)V") \
    INSTANCE(elements_offset, Heap, "elementsOffset", "(I)I") \
    INSTANCE(begin_walk, Heap, "beginWalk", "(IJIJ)Z") \
    INSTANCE(end_walk, Heap, "endWalk", "(J)Z") \
    INSTANCE(resume_walk, Heap, "resumeWalk", "(JIJI)I") \
    INSTANCE(walk_has_any, Heap, "walkHasAny", "(JI)Z") \
    INSTANCE(has_targets, Heap, "hasTargets", "(IIJJ)Z") \
    INSTANCE(has_elements, Heap, "hasElements", "(IIIJ)Z") \
    INSTANCE(queue_compilation, Heap, "queueCompilation", "(JJZ)V") \
    STATIC(compiler_is_blocked, Compiler, "isBlocked", "()Z") \
    STATIC(heap_is_crowded, Room, "isCrowded", "()Z") \
    STATIC(is_alone, Threads, "isAlone", "(J)Z") \
    STATIC(parallel, Pool, "runNative", "(IJ)V") \
    STATIC(class_id, Classes, "idOf", "(Ljava/lang/Class;)I") \
    STATIC(class_by_id, Classes, "classOf", "(I)Ljava/lang/Class;") \
    STATIC(find_class, Classes, "find", "(ILjava/lang/String;)I") \
    STATIC(related_class, Classes, "related", "(IZ)I") \
    STATIC(link_class, Classes, "link", "(I)V") \
    STATIC(initialize_class, Classes, "initialize", "(I)V") \
    STATIC(field_offset, Classes, "offsetOf", "(Ljava/lang/reflect/Field;)J") \
    STATIC(redefinitions, Classes, "redefinitions", "(JI)J") \
    STATIC(word_in_class, Classes, "wordIn", "(IJ)J") \
    STATIC(sees_class, Classes, "sees", "(Ljava/lang/ClassLoader;Ljava/lang/String;)Z") \
    STATIC(arm_loop, BridgeLoop, "arm", "(IIJI)V") \
    STATIC(is_patched, Gate, "isJdkPatched", "()Z") \
    STATIC(helper_path, Hook, "helperPath", "()[B")

typedef struct {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    jclass Heap, Room, Pool, Compiler, Threads, Classes, Gate, Hook, BridgeLoop, DirectMemory;
    jfieldID heap_objects, heap_direct, heap_job, job_left, job_probe, direct_address;
#define METHOD(id, class, name, descriptor) jmethodID id;
    JAVA_METHODS(METHOD, METHOD)
#undef METHOD
} Java;

extern Java java;

static inline JNIEnv *current_env(void) {
    JNIEnv *env = NULL;
    (*java.vm)->GetEnv(java.vm, (void **)&env, JNI_VERSION_1_8);
    return env;
}

/* Clears any pending exception, and says whether there was one. */
static inline bool caught(JNIEnv *env) {
    bool thrown = (*env)->ExceptionCheck(env);
    if (thrown)
        (*env)->ExceptionClear(env);
    return thrown;
}

static inline jlong address_of(const void *pointer) {
    return (jlong)(intptr_t)pointer;
}

/* heap.c, job.c: a BromoHeap, which knows its BromoJob. */
typedef struct {
    Job job;
    Heap heap;
    jobject object; /* a global reference */
    bool is_weak;   /* as a compilation's is; the heap fails once the collector has taken the object */
    bool has_walk;  /* it may have a tracked walk's objects, which it gives back when it is reset */
} JvmJob;

static inline JvmJob *jvm_job_of(Heap *heap) {
    return (JvmJob *)(void *)((char *)heap - offsetof(JvmJob, heap));
}

/* Calls a method of the BromoHeap that returns void, boolean, int or long (`kind` is its descriptor's letter). 0 if the
 * heap fails. */
jlong jvm_heap_call(Heap *heap, char kind, jmethodID method, ...);

/* JNI takes only modified UTF-8, but a message may have been cut short, or hold a driver's log. */
Status valid_message(const char *text);
void throw_new(JNIEnv *env, const char *class_name, const char *message);
/* For results that are partly in the heap, when the JVM has had no memory to take the rest. */
void throw_torn(JNIEnv *env, const Status *why);
/* Whether the caller's stack has room for a launch, and for its calls back into Java. */
bool has_stack_for_launch(void);
extern const Heap jvm_heap_functions;
void run_parallel_task(void *task);
/* Its heap has failed if there is no memory. */
void jvm_job_open(JvmJob *it, JNIEnv *env, jobject heap, jint first, jint count);
/* From now on, the job keeps no object alive between its calls. */
void jvm_job_weaken(JvmJob *job, JNIEnv *env);
void jvm_job_close(JvmJob *job, JNIEnv *env);

/* tracking.c */
extern const HeapTracking jvm_tracking_functions;

/* pinning.c */
void JNICALL pinning_note_collection(jvmtiEnv *jvmti);
/* The first call must come from a native method of the glue. */
bool pinning_is_safe(void);
/* With `has_direct`, some of the arrays may be the memory of direct buffers. */
bool pinning_run(JNIEnv *env, jobjectArray table, bool has_direct, const Ref *arrays, uint32_t count, void **addresses,
                 void (*work)(void *context), void *context);

/* class_source.c */
ClassSource *jvm_class_source(Arena *arena);
/* One that can list subtypes, and adds what it lists to a set of assumptions (assumptions.h). */
ClassSource *jvm_assuming_class_source(Arena *arena, int32_t assumptions);
bool jvm_class_is_initialized(JNIEnv *env, int32_t id);
/* A local reference; null if the class has been unloaded. */
jclass jvm_class_mirror(JNIEnv *env, int32_t id);
jint redefinitions_of(JNIEnv *env, jclass class);

/* natives.c, accelerator.c. BromoNative.execute() gives an Outcome with these flags. */
enum {
    RESULT_OUTCOME = 0xFF,
    RESULT_ON_DEVICE = 0x100,
    RESULT_UNTIMED = 0x200,
    RESULT_HAS_KERNEL = 0x400,
    RESULT_STAGE_SHIFT = 16
};
bool register_natives(JNIEnv *env, jclass class);
bool register_accelerator_natives(JNIEnv *env, jclass class);

/* cache_folder.c */
/* The path of the library, whose name tells Bromo's versions apart. */
const char *library_path(void);
/* The folder with this name in the cache. */
const char *cache_folder(Arena *arena, const char *name);

/* scopes.c */
void jvm_find_scopes(Job *job, const char *source);
