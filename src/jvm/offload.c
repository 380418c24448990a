/* Finds the chosen methods as their classes load, and wraps them so that BromoBridge sees each call. */
#include "jvm/offload.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>

#include "classfile/nests.h"
#include "jvm/linkage.h"
#include "jvm/patching.h"
#include "runtime/offload_names.h"
#include "runtime/site.h"

enum { ACC_SYNTHETIC = 0x1000 };

static atomic_bool is_started;

static const char annotation[] = "Ldev/bromo/Offload;";

static struct {
    pthread_mutex_t lock;
    Arena arena;
    Choice *choices;
} chosen = {PTHREAD_MUTEX_INITIALIZER};

/* It is the user's mistake, so it is printed whether or not there is a log. */
static void complain(const char *source, const char *why) {
    fprintf(stderr, "bromo: %s\n", why);
    SiteRecord *record = report_add(source);
    if (record) {
        event_decline(record, why);
        record_release(record);
    }
}

static void complain_of_entry(Arena *arena, const char *property, OffloadName *entry, const char *why) {
    entry->is_settled = true;
    complain(entry->typed, arena_format(arena, "%s has %s, but %s", property, entry->typed, why));
}

static char *with_dots(Arena *arena, const char *start, size_t length) {
    char *name = arena_string(arena, start, length);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

bool offload_may_concern(const char *name, const uint8_t *bytes, size_t size) {
    vec_each (entry, options_choices())
        if (name && offload_name_method(entry, name))
            return true;
    return bytes && memmem(bytes, size, annotation, sizeof annotation - 1);
}

static bool has_loop(Arena *arena, const MethodBody *method) {
    InstructionVec code = bytecode_decode_all(arena, method->code, method->code_length);
    return find_loop_ranges(arena, &code).count > 0;
}

/* A method with no loop of its own gains nothing over the methods that it calls, so `*` leaves it out. */
static bool is_named(Arena *arena, const char *wanted, const MethodBody *method) {
    if (*method->name == '<' || (method->modifiers & ACC_SYNTHETIC))
        return false;
    return same_text(wanted, "*") ? has_loop(arena, method) : same_text(wanted, method->name);
}

typedef struct {
    JNIEnv *env;
    jobject loader;
    ClassFile *file;
    Choice wanted;
    bool is_new; /* to its loader */
} Patcher;

static const char *kept(const char *text) {
    return arena_string(&chosen.arena, text, strlen(text));
}

/* One of `loader`, which may be null for the boot loader; or else one whose loader has been unloaded. */
static Choice *find_choice(const Patcher *p, bool is_unloaded) {
    const Choice *wanted = &p->wanted;
    for (Choice *choice = chosen.choices; choice; choice = choice->next)
        if (same_text(choice->class, wanted->class) && same_text(choice->name, wanted->name) &&
            same_text(choice->descriptor, wanted->descriptor) && !choice->loader == !p->loader &&
            (is_unloaded
                 ? same_text(choice->source, wanted->source) && (*p->env)->IsSameObject(p->env, choice->loader, NULL)
                 : (*p->env)->IsSameObject(p->env, choice->loader, p->loader)))
            return choice;
    return NULL;
}

/* A redefined class keeps its ids, and so its sites. */
static void find_or_add_choice(void *context) {
    Patcher *p = context;
    Choice *wanted = &p->wanted, *choice = find_choice(p, false);
    p->is_new = !choice;
    if (!choice && !(choice = find_choice(p, true))) {
        choice = arena_new(&chosen.arena, Choice);
        *choice = (Choice){chosen.choices,
                           chosen.choices ? chosen.choices->id + 1 : 0,
                           NULL,
                           kept(wanted->class),
                           kept(wanted->name),
                           kept(wanted->descriptor),
                           kept(wanted->source)};
        chosen.choices = choice;
    }
    if (p->is_new && p->loader) {
        if (choice->loader)
            (*p->env)->DeleteWeakGlobalRef(p->env, choice->loader);
        choice->loader = (*p->env)->NewWeakGlobalRef(p->env, p->loader);
    }
    wanted->id = choice->id;
}

static void wrap_choice(void *context) {
    Patcher *p = context;
    const Choice *wanted = &p->wanted;
    Arena *arena = p->file->pool.arena;
    if (!loader_sees(p->env, p->loader, HOOKS_PREFIX))
        bail(arena, STATUS_UNSUPPORTED, "its class loader hides Bromo's classes");
    pthread_mutex_lock(&chosen.lock);
    bool added = arena_try(&chosen.arena, find_or_add_choice, p);
    pthread_mutex_unlock(&chosen.lock);
    if (caught(p->env) || !added || (p->is_new && !offload_reset(p->env, wanted->id)))
        bail(arena, STATUS_NO_MEMORY, "out of memory");
    *p->file =
        class_file_wrap(p->file, &(Wrap){wanted->name, wanted->descriptor, HOOKS_PREFIX, "enter", "leave", wanted->id});
}

static void check_name(const ClassFile *file, OffloadName *entry, const char *wanted, const char *class) {
    Arena *arena = file->pool.arena;
    Nearest nearest = {arena, wanted};
    vec_each (method, &file->methods) {
        if (is_named(arena, wanted, method))
            return;
        if (is_named(arena, method->name, method))
            nearest_offer(&nearest, method->name, arena_format(arena, "%s::%s", class, method->name));
    }
    complain_of_entry(arena, "bromo.offload", entry,
                      arena_format(arena, "%s declares no %s%s", class,
                                   same_text(wanted, "*") ? "method with a loop" : "such method with a body",
                                   nearest_text(&nearest)));
}

/* The hooks themselves run on these. */
static bool is_foundation(const char *class) {
    static const char *const prefixes[] = {"java.lang.",    "java.util.", "java.io.",  "java.nio.",
                                           "jdk.internal.", "sun.",       "dev.bromo."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(class, prefixes[i]))
            return !same_text(class, "java.lang.Math") && !same_text(class, "java.lang.StrictMath");
    return false;
}

/* A class file has a constant for the name of each class that is nested in it. */
static bool has_nested_class(const ClassFile *file, const char *simple_name) {
    char *constant = arena_format(file->pool.arena, "..%s$%s", class_file_name(file), simple_name);
    size_t length = strlen(constant) - 2;
    constant[0] = (char)(length >> 8);
    constant[1] = (char)length;
    return memmem(file->bytes, file->size, constant, length + 2) != NULL;
}

static void check_names(const ClassFile *file, const char *class) {
    Arena *arena = file->pool.arena;
    vec_each (entry, options_choices()) {
        const char *wanted = offload_name_method(entry, class);
        bool means_nested_class = wanted && !entry->has_separator && has_nested_class(file, wanted);
        if (!wanted || means_nested_class || atomic_exchange(&entry->has_class, true))
            continue;
        if (is_foundation(class))
            complain_of_entry(arena, "bromo.offload", entry, arena_format(arena, "Bromo itself runs on %s", class));
        else if (!entry->may_be_package)
            check_name(file, entry, wanted, class);
    }
}

void offload_settle(const char *class, const char *method) {
    vec_each (entry, options_choices()) {
        const char *wanted = offload_name_method(entry, class);
        if (wanted && (same_text(wanted, "*") || same_text(wanted, method)))
            entry->is_settled = true;
    }
}

void offload_patch(JNIEnv *env, jobject loader, ClassFile *file) {
    const ClassFile original = *file;
    Arena *arena = file->pool.arena;
    const char *name = class_file_name(file), *class = with_dots(arena, name, strlen(name));
    check_names(file, class);
    vec_each (method, &original.methods) {
        bool is_chosen = method_has_annotation(&original, method, annotation) && is_named(arena, method->name, method);
        vec_each (entry, options_choices())
            is_chosen |=
                offload_name_method(entry, class) && is_named(arena, offload_name_method(entry, class), method);
        if (!is_chosen || is_foundation(class) || !glue_links(env))
            continue;
        Patcher p = {env, loader, file, {.class = class, .name = method->name, .descriptor = method->descriptor}};
        p.wanted.source = arena_format(arena, "%s:%u", original.source_file ? original.source_file : class,
                                       method_first_line(&original, method));
        if (arena_try(arena, wrap_choice, &p))
            continue;
        offload_settle(class, method->name);
        complain(p.wanted.source,
                 arena_format(arena, "%s::%s cannot be offloaded: %s", class, method->name, arena->status.message));
    }
}

const Choice *offload_choice(int32_t id) {
    pthread_mutex_lock(&chosen.lock);
    const Choice *choice = chosen.choices;
    pthread_mutex_unlock(&chosen.lock);
    while (choice && choice->id != id)
        choice = choice->next;
    return choice;
}

typedef struct {
    JNIEnv *env;
    Arena arena;
    void (*visit)(JNIEnv *env, jclass class, const char *name, bool is_jdk, void *context);
    void *context;
} ClassWalk;

static void walk_loaded_classes(void *context) {
    ClassWalk *walk = context;
    jvmtiEnv *jvmti = java.jvmti;
    jint count = 0;
    jclass *classes = NULL;
    if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes))
        return;
    /* -Xcheck:jni counts the references that JVMTI made. */
    (*walk->env)->EnsureLocalCapacity(walk->env, count);
    caught(walk->env);
    for (jint i = 0; i < count; i++) {
        char *signature, name[1024];
        jobject loader = NULL;
        if ((*jvmti)->GetClassSignature(jvmti, classes[i], &signature, NULL))
            continue;
        bool is_ordinary = *signature == 'L' && !strchr(signature, '.');
        snprintf(name, sizeof name, "%.*s", (int)strlen(signature) - 2, signature + 1);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
        if (is_ordinary && !(*jvmti)->GetClassLoader(jvmti, classes[i], &loader))
            walk->visit(walk->env, classes[i], name, !loader, walk->context);
        (*walk->env)->DeleteLocalRef(walk->env, loader);
        (*walk->env)->DeleteLocalRef(walk->env, classes[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
}

static void patch_if_concerned(JNIEnv *env, jclass class, const char *name, bool is_jdk, void *context) {
    (void)context;
    jvmtiEnv *jvmti = java.jvmti;
    jint count, size = 0;
    unsigned char *pool = NULL;
    if (!is_jdk && !starts_with(name, "dev/bromo/"))
        (*jvmti)->GetConstantPool(jvmti, class, &count, &size, &pool);
    Status status;
    if (offload_may_concern(name, pool, (size_t)size) && !patch_loaded_class(env, class, &status))
        fprintf(stderr, "bromo: the methods of %s cannot be offloaded: %s\n", name, status.message);
    (*jvmti)->Deallocate(jvmti, pool);
}

void offload_start(JNIEnv *env) {
    is_started = true;
    walk_loaded_classes(&(ClassWalk){env, .visit = patch_if_concerned});
}

typedef struct {
    OffloadName *entry;
    const char *suffix; /* what follows the class in the entry */
    Nearest nearest;
} Search;

static void offer_class(JNIEnv *env, jclass class, const char *name, bool is_jdk, void *context) {
    (void)env, (void)class;
    Search *search = context;
    Arena *arena = search->nearest.arena;
    if (offload_name_method(search->entry, name))
        search->entry->has_class = true;
    const char *end = search->entry->may_be_package ? strrchr(name, '/') : name + strlen(name);
    if (is_jdk || starts_with(name, "dev/bromo/") || !end)
        return;
    const char *candidate = with_dots(arena, name, (size_t)(end - name));
    nearest_offer(&search->nearest, candidate, arena_format(arena, "%s%s", candidate, search->suffix));
}

/* `idle` is what to say of an entry whose class was there. */
static void report_unused(ClassWalk *walk, const char *property, const OffloadNameVec *names, const char *idle) {
    Arena *arena = &walk->arena;
    vec_each (entry, names) {
        /* Where Bromo is off, the names are not at fault. */
        if (entry->is_settled || !glue_links(walk->env))
            continue;
        /* Only convention tells pkg.Class from Class.method. */
        bool is_class = !entry->has_separator && isupper((uint8_t)*entry->method);
        const char *class = is_class ? entry->typed : entry->class;
        Search search = {entry, entry->typed + strlen(class), {arena, class}};
        walk->context = &search;
        walk_loaded_classes(walk);
        complain_of_entry(arena, property, entry,
                          entry->has_class
                              ? idle
                              : arena_format(arena, "no class %s%s was loaded%s", entry->may_be_package ? "of " : "",
                                             class, nearest_text(&search.nearest)));
    }
}

static void report_unused_names(void *walk) {
    report_unused(walk, "bromo.offload", options_choices(), "the JVM never called a method that it chooses");
    report_unused(walk, "bromo.exclude", options_exclusions(),
                  "no parallel stream, hot loop or offloaded method ran there");
}

void offload_finish(JNIEnv *env) {
    if (!is_started)
        return;
    ClassWalk walk = {env, .visit = offer_class};
    arena_try(&walk.arena, report_unused_names, &walk);
    arena_release(&walk.arena);
}
