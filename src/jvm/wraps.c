#include "jvm/wraps.h"

#include <pthread.h>
#include <stdatomic.h>

#include "jvm/offload.h"

/* Entries are only added, and never change once their `outcome` is known. */
typedef struct Entry {
    struct Entry *next;
    jweak class;
    Wrap wrap;
    Status outcome;
    uint64_t code_hash; /* of the code that its insertions are for */
} Entry;

static _Atomic(Entry *) entries;
static Arena kept;

typedef struct {
    Arena arena;
    JNIEnv *env;
    jclass class;
    jobject loader;
    const char *name;
    const uint8_t *bytes;
    size_t size;
    ClassFile file;
    const Wrap *wrap;
} Patch;

static void apply_wrap(void *context) {
    Patch *p = context;
    p->file = class_file_wrap(&p->file, p->wrap);
}

static void read_file(Patch *p) {
    if (!p->file.bytes)
        p->file = class_file_read(&p->arena, p->bytes, p->size);
}

/* Classes that load during a retransformation are reported as if they were the one being retransformed. */
static bool has_name(jclass class, const char *name) {
    char *signature;
    if (!name || (*java.jvmti)->GetClassSignature(java.jvmti, class, &signature, NULL))
        return false;
    bool same = strlen(signature) == strlen(name) + 2 && starts_with(signature + 1, name);
    (*java.jvmti)->Deallocate(java.jvmti, (unsigned char *)signature);
    return same;
}

static bool has_same_code(const Patch *p, Entry *entry) {
    const MethodBody *method = class_file_method(&p->file, entry->wrap.name, entry->wrap.descriptor);
    uint64_t hash = 0;
    for (uint32_t pc = 0; method && pc < method->code_length; pc++)
        hash = hash_combine(hash, method->code[pc]);
    if (entry->outcome.code == STATUS_TRANSIENT)
        entry->code_hash = hash;
    return entry->code_hash == hash;
}

static void apply_entries(void *context) {
    Patch *p = context;
    for (Entry *entry = p->class ? entries : NULL; entry; entry = entry->next) {
        if (entry->outcome.code == STATUS_UNSUPPORTED || !(*p->env)->IsSameObject(p->env, entry->class, p->class) ||
            !has_name(p->class, p->name))
            continue;
        read_file(p);
        if (entry->wrap.insertion_count && !has_same_code(p, entry))
            continue;
        p->wrap = &entry->wrap;
        bool applied = arena_try(&p->arena, apply_wrap, p);
        if (entry->outcome.code == STATUS_TRANSIENT)
            entry->outcome = applied ? (Status){STATUS_OK} : p->arena.status;
    }
    if (offload_may_concern(p->name, p->bytes, p->size)) {
        read_file(p);
        offload_patch(p->env, p->loader, &p->file);
    }
}

void patch_class(JNIEnv *env, jclass class, jobject loader, const char *name, const uint8_t *bytes, size_t size,
                 unsigned char **new_bytes, jint *new_size) {
    Patch p = {.env = env, .class = class, .loader = loader, .name = name, .bytes = bytes, .size = size};
    if (arena_try(&p.arena, apply_entries, &p) && p.file.bytes && p.file.bytes != bytes &&
        (*java.jvmti)->Allocate(java.jvmti, (jlong)p.file.size, new_bytes) == JVMTI_ERROR_NONE) {
        memcpy(*new_bytes, p.file.bytes, p.file.size);
        *new_size = (jint)p.file.size;
    }
    arena_release(&p.arena);
}

static Entry *find_entry(JNIEnv *env, jclass class, const Wrap *wrap) {
    Entry *entry = entries;
    while (entry && !(same_text(entry->wrap.name, wrap->name) && same_text(entry->wrap.descriptor, wrap->descriptor) &&
                      same_text(entry->wrap.hooks, wrap->hooks) && (*env)->IsSameObject(env, entry->class, class)))
        entry = entry->next;
    return entry;
}

static const char *keep_text(Arena *arena, const char *text) {
    return arena_string(arena, text, strlen(text));
}

static void add_entry(void *context) {
    Patch *p = context;
    Entry *entry = arena_new(&kept, Entry);
    Wrap *wrap = &entry->wrap;
    *wrap = *p->wrap;
    const char **texts[] = {&wrap->name, &wrap->descriptor, &wrap->hooks, &wrap->enter, &wrap->leave};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = keep_text(&kept, *texts[i]);
    Insertion *insertions = arena_array(&kept, Insertion, wrap->insertion_count);
    for (uint32_t i = 0; i < wrap->insertion_count; i++)
        insertions[i] = (Insertion){wrap->insertions[i].pc, keep_text(&kept, wrap->insertions[i].hook)};
    wrap->insertions = insertions;
    entry->class = (*p->env)->NewWeakGlobalRef(p->env, p->class);
    status_fail(&entry->outcome, STATUS_TRANSIENT, "the JVM does not let its class be changed");
    entry->next = entries;
    if (!entries)
        watch_class_files(true);
    entries = entry;
}

bool jvm_wrap_method(JNIEnv *env, jclass class, const Wrap *wrap, Status *status) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    Entry *known = find_entry(env, class, wrap), *entry = known;
    if (!known && arena_try(&kept, add_entry, &(Patch){.env = env, .class = class, .wrap = wrap}))
        entry = entries;
    pthread_mutex_unlock(&lock);
    jvmtiError error = entry && !known ? (*java.jvmti)->RetransformClasses(java.jvmti, 1, &class) : JVMTI_ERROR_NONE;
    caught(env);
    if (!entry)
        return status_fail(status, STATUS_NO_MEMORY, "out of native memory");
    if (error)
        status_fail(&entry->outcome, STATUS_UNSUPPORTED, "the JVM refuses to change its class (JVMTI error %d)", error);
    *status = entry->outcome;
    return status->code == STATUS_OK;
}
