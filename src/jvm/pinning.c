/* JNI critical sections, and what makes them safe.
 *
 * Before JDK 25, HotSpot skips any collection that is asked for while a section is open, and makes a young one when the
 * last closes. That harms other threads in three ways, each with its remedy here:
 *
 *  - An allocation that has waited three times ends in an OutOfMemoryError. The limit is a flag, which this raises.
 *  - A thread that needs a full collection could then wait for ever. So after a collection has met a section, none
 * opens for a moment.
 *  - System.gc() does nothing. So it is rebound to a function that first waits for all sections to close.
 *
 * If one of these cannot be done, nothing is pinned. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "jvm/hotspot.h"
#include "jvm/jvm.h"

enum { FIRST_PATIENT_JDK = 25, FEW_ARRAYS = 32 };

/* The pause doubles while each collection comes within the last of these of the one before. */
static const int64_t shortest_pause_ns = MILLISECOND / 2, longest_pause_ns = 16 * MILLISECOND,
                     close_together_ns = 20 * MILLISECOND;

static bool possible, skips_collections;
static void (*collect)(void);
/* Sections share it, and System.gc() takes it whole. */
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static atomic_uint explicit_collections; /* under way */
static atomic_uint open_sections;
static _Atomic int64_t pause_ns, paused_until;

/* -Xcheck:jni hands out copies while saying that it does not. */
static bool pins_in_place(JNIEnv *env) {
    jarray array = (*env)->NewIntArray(env, 1);
    if (caught(env))
        return false;
    void *first = (*env)->GetPrimitiveArrayCritical(env, array, NULL),
         *second = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    if (second)
        (*env)->ReleasePrimitiveArrayCritical(env, array, second, JNI_ABORT);
    if (first)
        (*env)->ReleasePrimitiveArrayCritical(env, array, first, JNI_ABORT);
    return !caught(env) && first && first == second;
}

static void JNICALL collect_without_pins(JNIEnv *env, jobject runtime) {
    (void)env, (void)runtime;
    explicit_collections++;
    pthread_rwlock_wrlock(&gate);
    collect();
    pthread_rwlock_unlock(&gate);
    explicit_collections--;
}

/* HotSpot warns if one of its own natives is rebound by any caller but its own classes, which the glue's are. */
static bool protect_other_threads(JNIEnv *env) {
    jvmtiEnv *jvmti = java.jvmti;
    uintptr_t *retries = hotspot_flag("GCLockerRetryAllocationCount");
    collect = (void (*)(void))hotspot_symbol("JVM_GC");
    jclass runtime = (*env)->FindClass(env, "java/lang/Runtime");
    bool works =
        !caught(env) && retries && collect &&
        !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL) &&
        !(*env)->RegisterNatives(env, runtime, &(JNINativeMethod){"gc", "()V", (void *)collect_without_pins}, 1);
    if (caught(env) || !works)
        return false;
    *retries = INT32_MAX;
    return true;
}

static void set_up(void) {
    JNIEnv *env = current_env();
    jint version = 0;
    (*java.jvmti)->GetVersionNumber(java.jvmti, &version);
    skips_collections = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR < FIRST_PATIENT_JDK;
    possible = pins_in_place(env) && (!skips_collections || protect_other_threads(env));
}

/* A collection that sections held up is made as the last one closes, which still counts as open. */
void JNICALL pinning_note_collection(jvmtiEnv *jvmti) {
    (void)jvmti;
    if (!open_sections)
        return;
    int64_t now = clock_ns();
    pause_ns = now - paused_until < close_together_ns ? MIN(2 * pause_ns, longest_pause_ns) : shortest_pause_ns;
    paused_until = now + pause_ns;
}

/* A concurrent collector may take seconds over System.gc(), so launches that start meanwhile copy. */
bool pinning_is_safe(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return possible && !explicit_collections;
}

static void enter_gate(void) {
    if (!skips_collections)
        return;
    for (int64_t ns; paused_until && (ns = paused_until - clock_ns()) > 0;)
        usleep((useconds_t)(ns / 1000 + 1));
    pthread_rwlock_rdlock(&gate);
    open_sections++;
}

static void leave_gate(void) {
    if (!skips_collections)
        return;
    open_sections--;
    pthread_rwlock_unlock(&gate);
}

/* Null handles need no pin. */
static bool run_pinned(JNIEnv *env, const jarray *handles, uint32_t count, void **addresses,
                       void (*work)(void *context), void *context) {
    enter_gate();
    uint32_t pinned = 0;
    while (pinned < count &&
           (!handles[pinned] || (addresses[pinned] = (*env)->GetPrimitiveArrayCritical(env, handles[pinned], NULL))))
        pinned++;
    bool runs = pinned == count;
    if (runs)
        work(context);
    while (pinned-- > 0)
        if (handles[pinned])
            (*env)->ReleasePrimitiveArrayCritical(env, handles[pinned], addresses[pinned], 0);
    leave_gate();
    return runs;
}

bool pinning_run(JNIEnv *env, jobjectArray table, bool has_direct, const Ref *arrays, uint32_t count, void **addresses,
                 void (*work)(void *context), void *context) {
    jarray few[FEW_ARRAYS];
    jarray *handles = count <= FEW_ARRAYS ? few : (jarray *)malloc(count * sizeof(jarray));
    bool ran = false;
    if (handles && (*env)->PushLocalFrame(env, (jint)count) == 0) {
        for (uint32_t i = 0; i < count; i++) {
            handles[i] = (*env)->GetObjectArrayElement(env, table, arrays[i]);
            if (has_direct && (*env)->IsInstanceOf(env, handles[i], java.DirectMemory)) {
                addresses[i] = (void *)(intptr_t)(*env)->GetLongField(env, handles[i], java.direct_address);
                handles[i] = NULL; /* it never moves */
            }
        }
        ran = run_pinned(env, handles, count, addresses, work, context);
        (*env)->PopLocalFrame(env, NULL);
    }
    caught(env);
    if (handles != few)
        free((void *)handles);
    return ran;
}
