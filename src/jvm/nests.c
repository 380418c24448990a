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
    Map tenants; /* by the contents of a class, and a method's place in it */
    _Atomic(Candidate *) by_id[MOST_NESTS];
    atomic_uint next_id;
    jbyteArray armed, offered;
    atomic_bool is_started, has_armed;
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
    MethodLoops loops;
    uint32_t first_id;
    uint64_t fingerprint;
    Candidates added;
    bool has_old_ids;
} Patcher;

/* A loader whose copy of a method has these ids. Once it is gone, another loader's copy may have them. */
typedef struct Tenant {
    struct Tenant *next;
    jweak loader;
    uint32_t first_id;
} Tenant;

static const char *kept(const char *text) {
    return arena_string(&hooked.arena, text, strlen(text));
}

static uint64_t class_key(const char *name) {
    return hash_bytes(name, strlen(name));
}

static Candidates new_candidates(uint32_t count) {
    return (Candidates){arena_array(&hooked.arena, Candidate, count), count};
}

static void add_candidates(void *context) {
    Patcher *p = context;
    const char *class = class_file_name(p->file);
    /* Another loader may have had the same class. */
    if ((!p->loops.nests.count || p->has_old_ids) && map_get(&hooked.by_fingerprint, p->fingerprint, class_key(class)))
        return;
    MethodCandidates *all = arena_new(&hooked.arena, MethodCandidates);
    *all = (MethodCandidates){new_candidates(p->loops.nests.count), new_candidates(p->loops.others.count)};
    for (uint32_t i = 0; i < all->nests.count; i++) {
        uint64_t place = hash_combine((uint64_t)(p->method - p->file->methods.items), i);
        Candidate *candidate = &all->nests.items[i];
        *candidate = (Candidate){(int32_t)(p->first_id + i), p->loops.nests.items[i], p->fingerprint,
                                 hash_combine(p->contents, place)};
        vec_detach(&hooked.arena, &candidate->nest.locals);
        vec_each (local, &candidate->nest.locals) {
            local->type = kept(local->type);
            local->name = kept(local->name);
        }
        hooked.by_id[candidate->id] = candidate;
    }
    for (uint32_t i = 0; i < all->others.count; i++) {
        const Nest *loop = &p->loops.others.items[i];
        all->others.items[i] = (Candidate){NO_HOOKS, {loop->range, loop->header, .obstacle = loop->obstacle}};
    }
    map_put(&hooked.arena, &hooked.by_fingerprint, p->fingerprint, class_key(class), all);
    p->added = all->nests;
}

static atomic_bool saw_dead_loader;

bool nests_take_dead_loader(void) {
    return atomic_exchange(&saw_dead_loader, false);
}

static void take_ids(void *context) {
    Patcher *p = context;
    JNIEnv *env = p->env;
    uint64_t place = (uint64_t)(p->method - p->file->methods.items);
    Tenant *first = map_get(&hooked.tenants, p->contents, place), *tenant = first;
    while (tenant && !(*env)->IsSameObject(env, tenant->loader, NULL))
        tenant = tenant->next;
    jweak loader = p->loader ? (*env)->NewWeakGlobalRef(env, p->loader) : NULL;
    p->has_old_ids = !caught(env) && tenant && loader;
    p->first_id = p->has_old_ids ? tenant->first_id : atomic_fetch_add(&hooked.next_id, p->loops.nests.count);
    if (p->has_old_ids) {
        (*env)->DeleteWeakGlobalRef(env, tenant->loader);
        tenant->loader = loader;
        saw_dead_loader = true;
    } else if (loader) {
        map_put(&hooked.arena, &hooked.tenants, p->contents, place,
                arena_copy(&hooked.arena, &(Tenant){first, loader, p->first_id}, sizeof(Tenant)));
    }
}

/* The glue's sites for these ids were for a class that is gone. */
static bool forget_sites(Patcher *p) {
    JNIEnv *env = p->env;
    if (!p->has_old_ids || !hooked.has_armed)
        return true;
    jclass class = (*env)->FindClass(env, GLUE_PREFIX "Nest");
    jmethodID forget = caught(env) ? NULL : (*env)->GetStaticMethodID(env, class, "forget", "(II)V");
    if (!caught(env) && forget)
        (*env)->CallStaticVoidMethod(env, class, forget, (jint)p->first_id, (jint)p->loops.nests.count);
    (*env)->DeleteLocalRef(env, class);
    return !caught(env) && forget;
}

/* Gives the new code; none if the class cannot have hooks. */
static Writer add_hooks(Patcher *p) {
    if (!p->has_editor) {
        if ((p->is_hidden = p->loader && !loader_sees(p->env, p->loader, NEST_HOOKS)))
            return (Writer){0};
        p->editor = edit_class(p->file, NEST_HOOKS);
        p->contents = hash_bytes(p->file->bytes, p->file->size);
        p->has_editor = true;
    }
    pthread_mutex_lock(&hooked.lock);
    bool has_ids = arena_try(&hooked.arena, take_ids, p);
    pthread_mutex_unlock(&hooked.lock);
    if (!has_ids || p->first_id + p->loops.nests.count > MOST_NESTS || !forget_sites(p))
        return (Writer){0};
    Writer code = hook_nests(&p->editor, p->method, &p->loops, p->first_id);
    p->has_hooks = true;
    return code;
}

static void hook_method(void *context) {
    Patcher *p = context;
    p->has_old_ids = false;
    p->loops = find_nests(p->file, p->method, is_hopeless_method);
    if (!options_report() || !p->loader)
        p->loops.others.count = 0;
    if (p->loops.nests.count) {
        Writer code = add_hooks(p);
        if (!code.bytes.count)
            return;
        p->fingerprint = hash_bytes(code.bytes.items, code.bytes.count);
    } else if (p->loops.others.count) {
        p->fingerprint = hash_bytes(p->method->code, p->method->code_length);
    } else {
        return;
    }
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

MethodCandidates nests_in_code(const char *class, const uint8_t *code, size_t length) {
    pthread_mutex_lock(&hooked.lock);
    const MethodCandidates *found = map_get(&hooked.by_fingerprint, hash_bytes(code, length), class_key(class));
    pthread_mutex_unlock(&hooked.lock);
    return found ? *found : (MethodCandidates){0};
}

Candidate *nest_by_id(int32_t id) {
    return hooked.by_id[id];
}

static void set_flag(JNIEnv *env, jbyteArray flags, int32_t id) {
    (*env)->SetByteArrayRegion(env, flags, id, 1, &(jbyte){1});
    caught(env);
}

void nest_arm(JNIEnv *env, const Candidate *candidate, bool offers) {
    if (!glue_links(env))
        return;
    /* Checking the glue loads classes, whose nests could not be armed meanwhile. */
    if (!atomic_exchange(&hooked.has_armed, true))
        for (int32_t id = 0; id < (int32_t)MIN(hooked.next_id, MOST_NESTS); id++)
            if (hooked.by_id[id] && hooked.by_id[id]->is_expected)
                set_flag(env, hooked.armed, id);
    set_flag(env, hooked.armed, candidate->id);
    if (offers)
        set_flag(env, hooked.offered, candidate->id);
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
