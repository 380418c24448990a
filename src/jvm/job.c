/* The Job interface, as calls to a BromoHeap. */
#include "jvm/jvm.h"

static jobject object_of(const Job *job) {
    return ((const JvmJob *)job)->object;
}

static void reset(Job *job) {
    JNIEnv *env = current_env();
    if (job->heap->count > 1 || job->heap->failed)
        (*env)->CallVoidMethod(env, object_of(job), java.reset);
    job->heap->failed = caught(env);
    job->heap->count = 1;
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

static void abandon(Job *job, const char *why) {
    JNIEnv *env = current_env();
    jstring text = (*env)->NewStringUTF(env, valid_message(why).message);
    caught(env);
    (*env)->CallVoidMethod(env, object_of(job), java.abandon, text);
    caught(env);
    (*env)->DeleteLocalRef(env, text);
}

static int64_t run_on_jvm(Job *job, int32_t first, uint32_t count, const uint32_t *bitmap, int64_t ns) {
    JNIEnv *env = current_env();
    /* Code on the JVM brings the arrays home, and ends a scope. */
    job->residence = job->flags & JOB_EXPLICIT ? job->residence : NULL;
    jint done = (*env)->CallIntMethod(env, object_of(job), java.run_items, first, count, address_of(bitmap), ns);
    if (!caught(env))
        return done;
    abandon(job, "the JVM could not run the remaining items");
    return -1;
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

static bool spawn(Job *job, void (*work)(Job *job, void *context), void *context) {
    JNIEnv *env = current_env();
    (*env)->CallVoidMethod(env, object_of(job), java.spawn, (jlong)(intptr_t)work, address_of(context));
    return !caught(env);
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
    it->heap.failed = !it->object;
    it->job = (Job){.first = first,
                    .count = (uint32_t)count,
                    .heap = &it->heap,
                    .reset = reset,
                    .run_on_jvm = run_on_jvm,
                    .abandon = abandon,
                    .is_initialized = is_initialized,
                    .redefinitions = redefinitions,
                    .find_scopes = jvm_find_scopes,
                    .spawn = spawn,
                    .classes = classes,
                    .helper_path = helper_path};
}

void jvm_job_close(JvmJob *job, JNIEnv *env) {
    reset(&job->job); /* which leaves its tables for the next launch */
    (*env)->DeleteGlobalRef(env, job->object);
}
