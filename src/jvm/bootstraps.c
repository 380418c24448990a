/* Reads the bootstrap methods of a loaded class, which its invokedynamic instructions index and JVMTI does not show.
 *
 * A class file would not do. Only a retransformation yields one, which runs other agents' code, and after a
 * redefinition its table is not the one that the running code indexes. So this reads HotSpot's own table, at the
 * offsets that HotSpot exports for debuggers. */
#include "jvm/bootstraps.h"

#include <pthread.h>
#include <stdatomic.h>

#include "jvm/hotspot.h"

/* Each is an offset in bytes, and negative if this JVM has no such field. */
static struct {
    int64_t klass;         /* in a Class object */
    int64_t pool;          /* in that klass */
    int64_t table;         /* in the pool: an array of uint16_t */
    int64_t length, items; /* in the array */
    bool is_known;
} layout;

static void *pointer_at(const char *base, uint64_t offset) {
    return __atomic_load_n((void *const *)(base + offset), __ATOMIC_ACQUIRE);
}

static void find_layout(void) {
    const int32_t *klass = hotspot_static("java_lang_Class", "_klass_offset");
    layout.klass = klass ? *klass : -1;
    layout.pool = hotspot_field_offset("InstanceKlass", "_constants");
    layout.table = hotspot_field_offset("ConstantPool", "_operands");
    layout.length = hotspot_field_offset("Array<int>", "_length");
    layout.items = hotspot_field_offset("Array<u2>", "_data");
    layout.is_known = (layout.klass | layout.pool | layout.table | layout.length | layout.items) >= 0;
}

/* A redefinition replaces the pool, and later frees the old one. That stays mapped while its class is loaded, so it
 * may be read, but nothing read from it counts until this check has passed. */
static void require_current(Arena *arena, const char *klass, const char *pool) {
    atomic_thread_fence(memory_order_acquire);
    if (pointer_at(klass, (uint64_t)layout.pool) != pool)
        bail(arena, STATUS_TRANSIENT, "a class was redefined while it was being compiled");
}

static const uint16_t *copy_table(Arena *arena, const char *klass, uint32_t *length) {
    const char *pool = pointer_at(klass, (uint64_t)layout.pool), *array = pointer_at(pool, (uint64_t)layout.table);
    require_current(arena, klass, pool);
    *length = array ? *(const uint32_t *)(array + layout.length) : 0;
    require_current(arena, klass, pool);
    const uint16_t *copy = *length ? arena_copy(arena, array + layout.items, *length * sizeof *copy) : NULL;
    require_current(arena, klass, pool);
    return copy;
}

void read_bootstraps(JNIEnv *env, Arena *arena, Class *class) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_layout);
    if (!layout.is_known)
        return;
    jlong klass = (*env)->CallStaticLongMethod(env, java.Classes, java.word_in_class, class->id, layout.klass);
    if (caught(env) || !klass)
        bail(arena, STATUS_TRANSIENT, "the JVM did not describe a class");
    uint32_t length;
    const uint16_t *table = copy_table(arena, (const char *)(intptr_t)klass, &length);
    /* The entries' positions come first, in two halves each. An entry is a handle, a count and the arguments. */
    uint32_t at = length >= 2 ? table[0] | (uint32_t)table[1] << 16 : 0;
    for (; at + 2 <= length && at + 2 + table[at + 1] <= length; at += 2U + table[at + 1])
        vec_push(arena, &class->bootstraps, (Bootstrap){table[at], table[at + 1], table + at + 2});
}
