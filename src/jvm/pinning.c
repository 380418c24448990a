/* JNI critical sections, and when they are safe.
 *
 * Before JDK 25, a thread that needs a collection while a section is open waits for it to close, and gives up with an
 * OutOfMemoryError after three such waits. So once a collection has met one of ours, no more open for a while, and
 * launches copy instead. In a small heap, where collections are constant, none open at all. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "jvm/jvm.h"

enum { FIRST_PATIENT_JDK = 25, FEW_ARRAYS = 32, SMALL_HEAP = 512 << 20 };

static const int64_t pause_ns = 200 * MILLISECOND;
static bool possible;
static atomic_uint collections;
static atomic_long paused_until;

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

void pinning_set_up(JNIEnv *env, int64_t heap_size) {
    jvmtiEnv *jvmti = java.jvmti;
    jint version = 0;
    (*jvmti)->GetVersionNumber(jvmti, &version);
    bool patient = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR >= FIRST_PATIENT_JDK;
    possible = pins_in_place(env) &&
               (patient || (heap_size > SMALL_HEAP &&
                            (*jvmti)->SetEventNotificationMode(
                                jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL) == JVMTI_ERROR_NONE));
}

void JNICALL pinning_note_collection(jvmtiEnv *jvmti) {
    (void)jvmti;
    collections++;
}

bool pinning_is_safe(void) {
    return possible && (!paused_until || clock_ns() > paused_until);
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
        unsigned before = collections;
        uint32_t pinned = 0;
        bool safe = pinning_is_safe();
        while (
            safe && pinned < count &&
            (!handles[pinned] || (addresses[pinned] = (*env)->GetPrimitiveArrayCritical(env, handles[pinned], NULL))))
            safe = (pinned++, collections == before);
        if ((ran = safe && pinned == count))
            work(context);
        while (pinned-- > 0)
            if (handles[pinned])
                (*env)->ReleasePrimitiveArrayCritical(env, handles[pinned], addresses[pinned], 0);
        if (collections != before)
            paused_until = clock_ns() + pause_ns;
        (*env)->PopLocalFrame(env, NULL);
    }
    caught(env);
    if (handles != few)
        free((void *)handles);
    return ran;
}
