/* Nests get their hooks as their classes load, since a later change would leave running frames without them, and
 * without their line numbers. A method is known again by its code, which has its hooks' ids in it. */
#include "jvm/nests.h"

#include <dlfcn.h>

#include "base/disk_cache.h"
#include "classfile/nest_hooks.h"
#include "jvm/linkage.h"
#include "jvm/patching.h"
#include "jvm/scopes.h"

static struct {
    pthread_mutex_t lock; /* guards the arena and the map */
    Arena arena;
    Map by_fingerprint;
    _Atomic(Candidate *) by_id[MOST_NESTS];
    atomic_uint next_id;
    jbyteArray armed, offered;
    atomic_bool is_started;
} hooked = {PTHREAD_MUTEX_INITIALIZER};

/* A sequential stream is one of these classes' loops, with its stages inlined. */
static bool has_stream_loop(const char *name) {
    static const char *const sources[] = {
        "java/util/stream/Streams$RangeIntSpliterator", "java/util/stream/Streams$RangeLongSpliterator",
        "java/util/Spliterators$ArraySpliterator",      "java/util/Spliterators$IntArraySpliterator",
        "java/util/Spliterators$LongArraySpliterator",  "java/util/Spliterators$DoubleArraySpliterator",
        "java/util/ArrayList$ArrayListSpliterator",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (same_text(name, sources[i]))
            return true;
    return false;
}

bool nests_may_concern(const char *name, bool has_loader) {
    return hooked.is_started && name && (has_loader ? is_the_programs(name) : has_stream_loop(name));
}

typedef struct {
    JNIEnv *env;
    jobject loader;
    const ClassFile *file;
    const MethodBody *method;
    ClassEditor editor;
    bool has_editor, has_hooks, is_hidden;
    uint64_t contents;
    NestVec nests;
    uint32_t first_id;
    uint64_t fingerprint;
    Candidates added;
} Patcher;

static const char *kept(const char *text) {
    return arena_string(&hooked.arena, text, strlen(text));
}

static void add_candidates(void *context) {
    Patcher *p = context;
    Candidates *all = arena_new(&hooked.arena, Candidates);
    *all = (Candidates){arena_array(&hooked.arena, Candidate, p->nests.count), p->nests.count};
    for (uint32_t i = 0; i < all->count; i++) {
        uint64_t place = hash_combine((uint64_t)(p->method - p->file->methods.items), i);
        Candidate *candidate = &all->items[i];
        *candidate = (Candidate){(int32_t)(p->first_id + i), p->nests.items[i], p->fingerprint,
                                 hash_combine(p->contents, place)};
        vec_detach(&hooked.arena, &candidate->nest.locals);
        vec_each (local, &candidate->nest.locals) {
            local->type = kept(local->type);
            local->name = kept(local->name);
        }
        hooked.by_id[candidate->id] = candidate;
    }
    map_put(&hooked.arena, &hooked.by_fingerprint, p->fingerprint, 0, all);
    p->added = *all;
}

static void hook_method(void *context) {
    Patcher *p = context;
    p->nests = find_nests(p->file, p->method, is_hopeless_method);
    if (!p->nests.count)
        return;
    if (!p->has_editor) {
        if ((p->is_hidden = p->loader && !loader_sees(p->env, p->loader, NEST_HOOKS)))
            return;
        p->editor = edit_class(p->file, NEST_HOOKS);
        p->contents = hash_bytes(p->file->bytes, p->file->size);
        p->has_editor = true;
    }
    p->first_id = atomic_fetch_add(&hooked.next_id, p->nests.count);
    if (p->first_id + p->nests.count > MOST_NESTS)
        return;
    Writer code = hook_nests(&p->editor, p->method, &p->nests, p->first_id);
    p->has_hooks = true;
    p->fingerprint = hash_bytes(code.bytes.items, code.bytes.count);
    p->added = (Candidates){0};
    pthread_mutex_lock(&hooked.lock);
    arena_try(&hooked.arena, add_candidates, p);
    pthread_mutex_unlock(&hooked.lock);
    for (uint32_t i = 0; i < p->added.count; i++)
        if (discovery_recall(&p->added.items[i]))
            nest_arm(p->env, &p->added.items[i], false);
}

/* No kernel can use a class while its initialiser runs. */
void nests_patch(JNIEnv *env, jobject loader, ClassFile *file) {
    Patcher p = {env, loader, file};
    vec_each (method, &file->methods) {
        p.method = method;
        if (!p.is_hidden && hooked.next_id < MOST_NESTS && may_have_loop(method) &&
            !same_text(method->name, "<clinit>"))
            arena_try(file->pool.arena, hook_method, &p);
    }
    if (p.has_hooks)
        *file = edit_finish(&p.editor);
}

Candidates nests_in_code(const uint8_t *code, size_t length) {
    pthread_mutex_lock(&hooked.lock);
    const Candidates *found = map_get(&hooked.by_fingerprint, hash_bytes(code, length), 0);
    pthread_mutex_unlock(&hooked.lock);
    return found ? *found : (Candidates){0};
}

Candidate *nest_by_id(int32_t id) {
    return hooked.by_id[id];
}

void nest_arm(JNIEnv *env, const Candidate *candidate, bool offers) {
    if (!glue_links(env))
        return;
    (*env)->SetByteArrayRegion(env, hooked.armed, candidate->id, 1, &(jbyte){1});
    if (!caught(env) && offers)
        (*env)->SetByteArrayRegion(env, hooked.offered, candidate->id, 1, &(jbyte){1});
    caught(env);
}

static jbyteArray flags(JNIEnv *env, jclass hooks, const char *name) {
    jfieldID field = (*env)->GetStaticFieldID(env, hooks, name, "[B");
    return caught(env) ? NULL : (*env)->NewGlobalRef(env, (*env)->GetStaticObjectField(env, hooks, field));
}

/* A breakpoint in a loop must be reached. */
static bool has_debugger(void) {
    void *library = dlopen("libjdwp.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    return library != NULL;
}

void nests_start(JNIEnv *env) {
    if (options_discovery() == DISCOVERY_OFF || has_debugger())
        return;
    jclass hooks = (*env)->FindClass(env, NEST_HOOKS);
    hooked.is_started = !caught(env) && (hooked.armed = flags(env, hooks, "ARMED")) &&
                        (hooked.offered = flags(env, hooks, "OFFERED")) && sampler_start(env);
}
