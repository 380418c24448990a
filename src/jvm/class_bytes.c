/* Only a retransformation shows a whole class file, with the BootstrapMethods that constant pools lack. This starts
 * one, copies the bytes, and answers with an invalid class, so that the JVM changes nothing and keeps its compiled
 * code. */
#include <pthread.h>
#include <stdlib.h>

#include "jvm/wraps.h"

typedef struct {
    Arena *arena;
    const char *name;
    uint8_t *bytes;
    size_t size;
    ClassFile *file;
} Capture;

static _Thread_local Capture *capture;

void JNICALL capture_class_bytes(jvmtiEnv *jvmti, JNIEnv *env, jclass class, jobject loader, const char *name,
                                 jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                                 unsigned char **new_bytes) {
    (void)domain;
    /* Classes that load during a retransformation are reported as if they were the one being retransformed. */
    if (!capture || !class || !name || !same_text(name, capture->name)) {
        patch_class(env, class, loader, name, bytes, (size_t)size, new_bytes, new_size);
        return;
    }
    if (!capture->size && (capture->bytes = malloc(capture->size = (size_t)size)))
        memcpy(capture->bytes, bytes, capture->size);
    if ((*jvmti)->Allocate(jvmti, 8, new_bytes) == JVMTI_ERROR_NONE)
        memset(*new_bytes, 0, (size_t)(*new_size = 8));
}

static void parse(void *context) {
    Capture *c = context;
    ClassFile file = class_file_read(c->arena, arena_copy(c->arena, c->bytes, c->size), c->size);
    c->file = arena_copy(c->arena, &file, sizeof file);
}

void watch_class_files(bool on) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int users; /* the event slows class loading, so it is on only while someone needs it */
    pthread_mutex_lock(&lock);
    if (on ? users++ == 0 : --users == 0)
        (*java.jvmti)
            ->SetEventNotificationMode(java.jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
                                       NULL);
    pthread_mutex_unlock(&lock);
}

const ClassFile *jvm_class_file(JNIEnv *env, Arena *arena, jclass class, const char *name) {
    Capture c = {.arena = arena, .name = name};
    watch_class_files(true);
    capture = &c;
    (*java.jvmti)->RetransformClasses(java.jvmti, 1, &class);
    capture = NULL;
    caught(env);
    watch_class_files(false);
    if (c.size && !c.bytes)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    bool parsed = !c.bytes || arena_try(arena, parse, &c);
    free(c.bytes);
    if (!parsed)
        bail_with(arena, &arena->status);
    return c.file;
}
