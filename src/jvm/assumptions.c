/* What a call graph takes for granted: that its classes keep their code, and that those whose subtypes it listed get no
 * more. Each set has an id, which is never used again. A set is freed once it is broken, or its code is unloaded. */
#include "jvm/assumptions.h"

#include <pthread.h>
#include <stdlib.h>

enum { NO_MORE_SUBTYPES = -1 };

typedef struct Assumption {
    struct Assumption *next;
    jweak class;
    jint redefinitions; /* or NO_MORE_SUBTYPES */
} Assumption;

typedef struct Set {
    struct Set *next;
    int32_t id;
    Assumption *first;
} Set;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Set *sets; /* the most recently used first */
static int32_t last_id;
static uint32_t set_count, count_after_sweep;

/* Moves the set to the front of the list. Null if it is gone. */
static Set *find(int32_t id) {
    Set **link = &sets;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    Set *set = *link;
    if (set) {
        *link = set->next;
        set->next = sets;
        sets = set;
    }
    return set;
}

static void remove_set(JNIEnv *env, Set **link) {
    Set *set = *link;
    *link = set->next;
    for (Assumption *each; (each = set->first); free(each)) {
        set->first = each->next;
        (*env)->DeleteWeakGlobalRef(env, each->class);
    }
    free(set);
    set_count--;
}

static bool code_has_changed(JNIEnv *env, const Set *set, jclass unused) {
    (void)unused;
    bool changed = false;
    for (const Assumption *each = set->first; each && !changed; each = each->next) {
        if (each->redefinitions == NO_MORE_SUBTYPES)
            continue;
        jclass class = (*env)->NewLocalRef(env, each->class);
        changed = !class || redefinitions_of(env, class) != each->redefinitions;
        (*env)->DeleteLocalRef(env, class);
    }
    return changed;
}

static bool rules_out(JNIEnv *env, const Set *set, jclass subtype) {
    bool found = false;
    for (const Assumption *each = set->first; each && !found; each = each->next) {
        jclass class = each->redefinitions == NO_MORE_SUBTYPES ? (*env)->NewLocalRef(env, each->class) : NULL;
        if (class) {
            found = (*env)->IsAssignableFrom(env, subtype, class);
            (*env)->DeleteLocalRef(env, class);
        }
    }
    return found;
}

static void remove_sets_if(JNIEnv *env, bool (*is_broken)(JNIEnv *env, const Set *set, jclass class), jclass class) {
    for (Set **link = &sets; *link;) {
        if (is_broken(env, *link, class))
            remove_set(env, link);
        else
            link = &(*link)->next;
    }
}

int32_t assumptions_new(void) {
    pthread_mutex_lock(&lock);
    /* Nobody asks after the sets of unloaded classes, so they are looked for whenever the list has doubled. */
    if (set_count > 2 * count_after_sweep) {
        remove_sets_if(current_env(), code_has_changed, NULL);
        count_after_sweep = set_count;
    }
    Set *set = last_id < INT32_MAX ? malloc(sizeof *set) : NULL;
    int32_t id = set ? ++last_id : NO_ASSUMPTIONS;
    if (set) {
        *set = (Set){sets, id};
        sets = set;
        set_count++;
    }
    pthread_mutex_unlock(&lock);
    return id;
}

void assumptions_drop(int32_t id) {
    pthread_mutex_lock(&lock);
    if (find(id))
        remove_set(current_env(), &sets);
    pthread_mutex_unlock(&lock);
}

static void assume(JNIEnv *env, int32_t id, jclass class, jint redefinitions) {
    Assumption *added = malloc(sizeof *added);
    jweak weak = added ? (*env)->NewWeakGlobalRef(env, class) : NULL;
    caught(env);
    pthread_mutex_lock(&lock);
    Set *set = weak ? find(id) : NULL;
    if (set) {
        *added = (Assumption){set->first, weak, redefinitions};
        set->first = added;
    }
    pthread_mutex_unlock(&lock);
    if (set)
        return;
    if (weak)
        (*env)->DeleteWeakGlobalRef(env, weak);
    free(added);
    assumptions_drop(id);
}

void assume_no_more_subtypes(JNIEnv *env, int32_t id, jclass class) {
    if ((*java.jvmti)->SetEventNotificationMode(java.jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL))
        assumptions_drop(id);
    else
        assume(env, id, class, NO_MORE_SUBTYPES);
}

void JNICALL assumptions_note_class(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass class) {
    (void)jvmti, (void)thread;
    pthread_mutex_lock(&lock);
    remove_sets_if(env, rules_out, class);
    pthread_mutex_unlock(&lock);
}

void assume_same_code(JNIEnv *env, int32_t id, const ClassSource *source) {
    vec_each (class_id, &source->code_classes) {
        jclass class = jvm_class_mirror(env, *class_id);
        if (class)
            assume(env, id, class, redefinitions_of(env, class));
        else
            assumptions_drop(id);
        (*env)->DeleteLocalRef(env, class);
    }
    /* A class may have been redefined since its code was read. */
    jlong now = (*env)->CallStaticLongMethod(env, java.Classes, java.redefinitions,
                                             address_of(source->code_classes.items), source->code_classes.count);
    if (caught(env) || now != source->redefinitions)
        assumptions_drop(id);
}

bool assumptions_hold(JNIEnv *env, int32_t id) {
    pthread_mutex_lock(&lock);
    const Set *set = find(id);
    bool holds = set && !code_has_changed(env, set, NULL);
    if (set && !holds)
        remove_set(env, &sets);
    pthread_mutex_unlock(&lock);
    return holds;
}
