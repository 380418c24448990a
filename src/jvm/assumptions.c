/* What a call graph takes for granted: that its classes keep their code, and that those whose subtypes it listed get no
 * more. Each set has a number, and lasts for the life of the process. */
#include "jvm/assumptions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    int64_t redefinitions;
    int32_t *classes;
    uint32_t class_count;
    atomic_bool broken;
} Assumptions;

typedef struct Watch {
    struct Watch *next;
    jweak class;
    Assumptions *assumptions;
} Watch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Assumptions sets[MOST_SETS];
static atomic_int set_count;
static Watch *watches;

int32_t assumptions_new(void) {
    int32_t id = set_count;
    while (id < NO_ASSUMPTIONS && !atomic_compare_exchange_weak(&set_count, &id, id + 1)) {
    }
    return id;
}

void assumptions_drop(int32_t id) {
    sets[id].broken = true;
}

void assume_no_more_subtypes(JNIEnv *env, int32_t id, jclass class) {
    Watch *watch = id != NO_ASSUMPTIONS ? malloc(sizeof *watch) : NULL;
    jweak weak = watch ? (*env)->NewWeakGlobalRef(env, class) : NULL;
    if (caught(env) || !weak ||
        (*java.jvmti)->SetEventNotificationMode(java.jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL)) {
        sets[id].broken = true;
        free(watch);
        return;
    }
    pthread_mutex_lock(&lock);
    *watch = (Watch){watches, weak, &sets[id]};
    watches = watch;
    pthread_mutex_unlock(&lock);
}

void JNICALL assumptions_note_class(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass class) {
    (void)jvmti, (void)thread;
    pthread_mutex_lock(&lock);
    for (Watch **link = &watches, *watch; (watch = *link);) {
        jclass watched = (*env)->NewLocalRef(env, watch->class);
        if (watched && (*env)->IsAssignableFrom(env, class, watched))
            watch->assumptions->broken = true;
        if (!watched || watch->assumptions->broken) {
            *link = watch->next;
            (*env)->DeleteWeakGlobalRef(env, watch->class);
            free(watch);
        } else {
            link = &watch->next;
        }
        (*env)->DeleteLocalRef(env, watched);
    }
    pthread_mutex_unlock(&lock);
}

static int64_t count_redefinitions(JNIEnv *env, const Assumptions *set) {
    jlong total = (*env)->CallStaticLongMethod(env, java.Classes, java.others_redefinitions, address_of(set->classes),
                                               set->class_count);
    return caught(env) ? -1 : total;
}

void assume_same_code(JNIEnv *env, int32_t id, const ClassSource *source) {
    Assumptions *set = &sets[id];
    size_t size = source->code_classes.count * sizeof *set->classes;
    if (id == NO_ASSUMPTIONS || !(set->classes = malloc(size + 1))) {
        set->broken = true;
        return;
    }
    set->class_count = source->code_classes.count;
    if (size)
        memcpy(set->classes, source->code_classes.items, size);
    set->redefinitions = count_redefinitions(env, set);
    jlong now =
        (*env)->CallStaticLongMethod(env, java.Classes, java.redefinitions, address_of(set->classes), set->class_count);
    if (caught(env) || now != source->redefinitions)
        set->broken = true;
}

bool assumptions_hold(JNIEnv *env, int32_t id) {
    const Assumptions *set = id >= 0 && id < set_count ? &sets[id] : NULL;
    return set && !set->broken && count_redefinitions(env, set) == set->redefinitions;
}
