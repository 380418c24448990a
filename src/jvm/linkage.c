/* The glue uses the JDK's internals, which any release may change, and the JVM would find that out only as it ran the
 * glue, by throwing into the program. So before its first use, this does for the glue what the JVM would do lazily:
 * resolves all that its constant pools name, checks that no abstract method is left, and initialises its classes. */
#include "jvm/linkage.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/disk_cache.h"
#include "classfile/bytecode.h"

typedef struct {
    Arena arena;
    JNIEnv *env;
    ClassSource *classes;
    Class *gate; /* names are looked up from here */
    Class *glue; /* the class that is being checked */
    const ClassFile *file;
} Check;

static noreturn void refuse(Check *c, const char *owner, const char *member, const char *problem) {
    bail(&c->arena, STATUS_UNSUPPORTED, "its %s%s%s %s", owner, *member ? "." : "", member, problem);
}

static Class *require_class(Check *c, const char *name) {
    Class *class = c->classes->find(c->classes, c->gate, name);
    if (!class)
        refuse(c, name, "", "cannot be loaded");
    return class;
}

/* JVMS 5.4.4. Every class that the glue can name is the boot loader's. */
static bool is_accessible(const Check *c, const Class *owner, uint32_t modifiers) {
    size_t length = package_length(owner->name);
    if (modifiers & ACC_PRIVATE)
        return starts_with(owner->name, GLUE_PREFIX);
    return (modifiers & ACC_PUBLIC) || ((modifiers & ACC_PROTECTED) && class_is_subtype(c->glue, owner)) ||
           (length == package_length(GLUE_PREFIX) && starts_with(owner->name, "java/util/stream/"));
}

static void check_member(Check *c, const Instruction *use) {
    const ConstantPool *pool = &c->file->pool;
    ConstantTag tag = pool_tag(pool, (uint32_t)use->operand);
    MemberReference member = pool_member(pool, (uint32_t)use->operand);
    Class *class = require_class(c, pool_text(pool, member.owner, CONSTANT_CLASS));
    /* An array has only clone(), and a handle's methods take any descriptor. */
    if (class_is_array(class) || class_is(class, "java/lang/invoke/VarHandle") ||
        class_is(class, "java/lang/invoke/MethodHandle"))
        return;
    const Field *field = tag == CONSTANT_FIELD ? class_resolve_field(class, member.name, member.descriptor) : NULL;
    const Method *method = tag == CONSTANT_FIELD ? NULL
                           : *member.name == '<'
                               ? class_declared_method(class, member.name, member.descriptor)
                               : class_resolve_method(&c->arena, class, member.name, member.descriptor);
    if (!field && !method)
        refuse(c, class_display_name(&c->arena, class), member.name, "is missing, or has another type");
    uint32_t modifiers = field ? field->modifiers : method->modifiers;
    bool wants_static = use->opcode == BC_GETSTATIC || use->opcode == BC_PUTSTATIC || use->opcode == BC_INVOKESTATIC;
    if (!is_accessible(c, field ? field->owner : method->owner, modifiers) ||
        wants_static != !!(modifiers & ACC_STATIC) ||
        (method && (tag == CONSTANT_INTERFACE_METHOD) != !!(class->modifiers & ACC_INTERFACE)))
        refuse(c, class_display_name(&c->arena, class), member.name, "has other modifiers");
}

static void check_code(Check *c, const MethodBody *method, bool *checked) {
    for (Instruction it = {0}; it.next < method->code_length;) {
        it = bytecode_decode(&c->arena, method->code, method->code_length, it.next);
        if (it.opcode >= BC_GETSTATIC && it.opcode <= BC_INVOKEINTERFACE && !checked[it.operand]) {
            checked[it.operand] = true;
            check_member(c, &it);
        }
    }
}

static void check_abstract_methods(Check *c, Class *super) {
    vec_each (method, &super->methods) {
        if (!(method->modifiers & ACC_ABSTRACT))
            continue;
        const Method *selected = class_select_method(&c->arena, c->glue, method);
        if (!selected || (selected->modifiers & ACC_ABSTRACT))
            refuse(c, class_display_name(&c->arena, super), method->name, "is a method that Bromo does not know");
    }
    vec_each (interface, &super->interfaces)
        check_abstract_methods(c, *interface);
    if (super->super)
        check_abstract_methods(c, super->super);
}

static void check_class(Check *c, const ClassFile *file) {
    c->file = file;
    c->glue = require_class(c, class_file_name(file));
    const ConstantPool *pool = &file->pool;
    for (uint32_t i = 1; i < pool->count; i++)
        if (pool->entries[i] && pool_tag(pool, i) == CONSTANT_CLASS)
            require_class(c, pool_text(pool, i, CONSTANT_CLASS));
    bool *checked = arena_array(&c->arena, bool, pool->count);
    vec_each (method, &file->methods)
        check_code(c, method, checked);
    if (!(c->glue->modifiers & ACC_ABSTRACT))
        check_abstract_methods(c, c->glue);
}

/* Tells this JDK's classes from any other's. Null if they are not all in its one file of modules. */
static const char *describe_jdk(Check *c) {
    bool is_patched = (*c->env)->CallStaticBooleanMethod(c->env, java.Gate, java.is_patched);
    char *home;
    if (caught(c->env) || is_patched || (*java.jvmti)->GetSystemProperty(java.jvmti, "java.home", &home))
        return NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lib/modules", home);
    (*java.jvmti)->Deallocate(java.jvmti, (unsigned char *)home);
    struct stat file;
    if (stat(path, &file) != 0)
        return NULL;
    return arena_format(&c->arena, "%s %lu %ld %ld.%ld", path, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                        file.st_ctim.tv_nsec);
}

/* The check loads and links many classes, so a pass is noted in the cache. */
static void check_unless_noted(Check *c) {
    const char *jdk = describe_jdk(c), *folder = cache_folder(&c->arena, "jdks");
    CacheKey key = jdk ? cache_key((const char *[]){library_path(), jdk}, 2) : (CacheKey){0};
    uint64_t size;
    void *note = jdk ? cache_read(folder, key, &size) : NULL;
    if (note) {
        free(note);
        return;
    }
    c->classes = jvm_class_source(&c->arena);
    c->gate = require_class(c, GLUE_PREFIX "Gate");
    for (GlueFile glue = {0}; next_glue_file(&glue);) {
        ClassFile file = class_file_read(&c->arena, glue.bytes, glue.size);
        check_class(c, &file);
    }
    if (jdk)
        cache_write(folder, key, jdk, strlen(jdk));
}

static void check_glue(void *context) {
    Check *c = context;
    check_unless_noted(c);
    /* This initialises them, which is when they look up the private fields that they use. */
    for (GlueFile glue = {0}; next_glue_file(&glue);) {
        ClassFile file = class_file_read(&c->arena, glue.bytes, glue.size);
        jclass class = (*c->env)->FindClass(c->env, class_file_name(&file));
        if (caught(c->env))
            bail(&c->arena, STATUS_UNSUPPORTED, "its internals are not as %s expects", class_file_name(&file));
        (*c->env)->DeleteLocalRef(c->env, class);
    }
}

enum { UNCHECKED, LINKS, FAILS };

/* Threads that come together each check, since one that waited might hold a lock that the check needs. */
bool glue_links(JNIEnv *env) {
    static atomic_int verdict;
    static _Thread_local bool is_checking;
    if (verdict != UNCHECKED || is_checking)
        return verdict == LINKS;
    Check c = {.arena.overdraws = true, .env = env};
    is_checking = true;
    if ((*env)->PushLocalFrame(env, 16) == 0) {
        int unchecked = UNCHECKED;
        if (arena_try(&c.arena, check_glue, &c))
            atomic_compare_exchange_strong(&verdict, &unchecked, LINKS);
        else if (c.arena.status.code == STATUS_UNSUPPORTED &&
                 atomic_compare_exchange_strong(&verdict, &unchecked, FAILS))
            fprintf(stderr, "bromo: everything stays on the JVM, as this JDK will not do: %s\n",
                    c.arena.status.message);
        (*env)->PopLocalFrame(env, NULL);
    }
    caught(env);
    is_checking = false;
    arena_release(&c.arena);
    return verdict == LINKS;
}

static jboolean JNICALL ask_from_gate(JNIEnv *env, jclass self) {
    (void)self;
    return glue_links(env);
}

bool register_gate(JNIEnv *env) {
    return (*env)->RegisterNatives(env, java.Gate, &(JNINativeMethod){"glueLinks", "()Z", (void *)ask_from_gate}, 1) ==
           0;
}

/* The build packs the glue's class files here, superclasses first: each a uint32_t size and then its bytes. */
extern const uint8_t glue_classes[], glue_classes_end[];

bool next_glue_file(GlueFile *file) {
    const uint8_t *at = file->bytes ? file->bytes + file->size : glue_classes;
    if (at >= glue_classes_end)
        return false;
    memcpy(&file->size, at, sizeof file->size);
    file->bytes = at + sizeof file->size;
    return true;
}
