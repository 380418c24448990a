/* The Job interface, as calls to a BromoHeap. */
#include "base/clock.h"
#include "jvm/jvm.h"
#include "runtime/placement.h"

static void reset(Job *job) {
    Heap *heap = job->heap;
    bool is_used = heap->count > 1 || heap->failed;
    heap->failed = heap->lost_native = false;
    if (is_used)
        jvm_heap_call(heap, 'V', java.reset);
    heap->count = 1;
}

Status valid_message(const char *text) {
    Status valid;
    status_fail(&valid, STATUS_OK, "%s", text);
    for (unsigned char *at = (unsigned char *)valid.message; *at;) {
        size_t size = *at < 0x80 ? 1 : *at >> 5 == 6 ? 2 : *at >> 4 == 14 ? 3 : 0, whole = 1;
        while (whole < size && at[whole] >> 6 == 2)
            whole++;
        *at = whole == size ? *at : '?';
        at += whole == size ? size : 1;
    }
    return valid;
}

void throw_new(JNIEnv *env, const char *class_name, const char *message) {
    jclass class = (*env)->FindClass(env, class_name);
    if (class)
        (*env)->ThrowNew(env, class, valid_message(message).message);
}

void throw_torn(JNIEnv *env, const Status *why) {
    Status text;
    status_fail(&text, STATUS_NO_MEMORY, "there was no memory to take all the results of a kernel: %s", why->message);
    throw_new(env, "java/lang/OutOfMemoryError", text.message);
}

bool has_stack_for_launch(void) {
    /* HotSpot's guard and shadow pages take 96 KB of this. */
    enum { LAUNCH_STACK = 136 << 10 };
    static _Thread_local char *bottom;
    pthread_attr_t attributes;
    size_t size;
    if (!bottom && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    return bottom && (char *)__builtin_frame_address(0) - bottom > LAUNCH_STACK;
}

static bool is_initialized(Job *job, int32_t class_id) {
    (void)job;
    return jvm_class_is_initialized(current_env(), class_id);
}

static int64_t redefinitions(Job *job, const int32_t *class_ids, uint32_t count) {
    (void)job;
    JNIEnv *env = current_env();
    jlong total = (*env)->CallStaticLongMethod(env, java.Classes, java.redefinitions, address_of(class_ids), count);
    return caught(env) ? -1 : total;
}

/* Someone who names a device would rather wait for the pool than have a launch declined. */
static bool is_alone(Job *job) {
    (void)job;
    JNIEnv *env = current_env();
    jlong patience_ns = (placement_adapts() ? 2 : 100) * MILLISECOND;
    bool alone = (*env)->CallStaticBooleanMethod(env, java.Threads, java.is_alone, patience_ns);
    return !caught(env) && alone;
}

static bool heap_is_crowded(Job *job) {
    (void)job;
    JNIEnv *env = current_env();
    bool is_crowded = (*env)->CallStaticBooleanMethod(env, java.Room, java.heap_is_crowded);
    return caught(env) || is_crowded;
}

static bool queue_compilation(Job *job, void (*work)(Job *job, void *context), void *context, bool is_urgent) {
    JNIEnv *env = current_env();
    (*env)->CallVoidMethod(env, ((JvmJob *)job)->object, java.queue_compilation, (jlong)(intptr_t)work,
                           address_of(context), is_urgent);
    return !caught(env);
}

static bool compiler_is_blocked(Job *job) {
    (void)job;
    JNIEnv *env = current_env();
    bool is_blocked = (*env)->CallStaticBooleanMethod(env, java.Compiler, java.compiler_is_blocked);
    return caught(env) || is_blocked;
}

static ClassSource *classes(Job *job, Arena *arena) {
    (void)job;
    return jvm_class_source(arena);
}

static const char *helper_path(Job *job, Arena *arena) {
    (void)job;
    JNIEnv *env = current_env();
    jbyteArray path = (*env)->CallStaticObjectMethod(env, java.Hook, java.helper_path);
    if (caught(env))
        bail(arena, STATUS_TRANSIENT, "the LLVM helper cannot be unpacked into bromo.cache");
    jsize length = (*env)->GetArrayLength(env, path);
    char *text = arena_alloc(arena, (size_t)length + 1);
    (*env)->GetByteArrayRegion(env, path, 0, length, (jbyte *)text);
    caught(env);
    (*env)->DeleteLocalRef(env, path);
    return text;
}

void jvm_job_open(JvmJob *it, JNIEnv *env, jobject heap, jint first, jint count) {
    it->heap = jvm_heap_functions;
    it->object = (*env)->NewGlobalRef(env, heap);
    it->is_weak = it->has_walk = false;
    it->heap.failed = !it->object;
    it->job = (Job){.first = first,
                    .count = (uint32_t)count,
                    .heap = &it->heap,
                    .reset = reset,
                    .is_initialized = is_initialized,
                    .redefinitions = redefinitions,
                    .find_scopes = jvm_find_scopes,
                    .is_alone = is_alone,
                    .heap_is_crowded = heap_is_crowded,
                    .queue_compilation = queue_compilation,
                    .compiler_is_blocked = compiler_is_blocked,
                    .classes = classes,
                    .helper_path = helper_path};
}

void jvm_job_weaken(JvmJob *job, JNIEnv *env) {
    jobject strong = job->object;
    job->object = (*env)->NewWeakGlobalRef(env, strong);
    job->is_weak = true;
    caught(env);
    (*env)->DeleteGlobalRef(env, strong);
}

void jvm_job_close(JvmJob *job, JNIEnv *env) {
    if (job->heap.count >= HEAP_SMALLEST_SPARE || job->has_walk)
        reset(&job->job); /* which leaves its tables for the next launch */
    (job->is_weak ? (*env)->DeleteWeakGlobalRef : (*env)->DeleteGlobalRef)(env, job->object);
}
