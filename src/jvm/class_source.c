/* Describes loaded classes through JVMTI. JNI's own look-ups would initialise them. */
#include "base/disk_cache.h"
#include "classfile/nest_hooks.h"
#include "jvm/assumptions.h"
#include "jvm/bootstraps.h"
#include "jvm/math_routines.h"
#include "jvm/offload.h"

typedef struct {
    ClassSource source;
    Arena *arena;
    JNIEnv *env;
    Map by_id, by_name, answers;
    int32_t assumptions;
} Classes;

static void check(const Classes *c, jvmtiError error) {
    if (error != JVMTI_ERROR_NONE)
        bail(c->arena, STATUS_TRANSIENT, "the JVM did not describe a class (JVMTI error %d)", error);
}

static void deallocate(void *memory) {
    (*java.jvmti)->Deallocate(java.jvmti, memory);
}

/* Moves what JVMTI allocated into the arena. */
static void *adopt(const Classes *c, void *memory, size_t size) {
    void *copy = arena_copy(c->arena, memory, size);
    deallocate(memory);
    return copy;
}

static char *adopt_string(const Classes *c, char *text) {
    return adopt(c, text, strlen(text) + 1);
}

jclass jvm_class_mirror(JNIEnv *env, int32_t id) {
    jclass class = (*env)->CallStaticObjectMethod(env, java.Classes, java.class_by_id, id);
    return caught(env) ? NULL : class;
}

jint redefinitions_of(JNIEnv *env, jclass class) {
    static _Atomic(jfieldID) field;
    if (!field)
        field = (*env)->GetFieldID(env, (*env)->GetObjectClass(env, class), "classRedefinedCount", "I");
    return field ? (*env)->GetIntField(env, class, field) : 0;
}

/* Takes the id that a call into Java gave; 0 if it threw. */
static Class *class_from(Classes *c, jint id) {
    return caught(c->env) || !id ? NULL : c->source.by_id(&c->source, id);
}

static Class *class_of_mirror(Classes *c, jclass class) {
    JNIEnv *env = c->env;
    jint id = (*env)->CallStaticIntMethod(env, java.Classes, java.class_id, class);
    bool failed = caught(env);
    (*env)->DeleteLocalRef(env, class);
    if (failed)
        bail(c->arena, STATUS_NO_MEMORY, "the Java heap is full");
    return class_from(c, id);
}

static void describe_members(Classes *c, Class *class, jclass handle) {
    jvmtiEnv *jvmti = java.jvmti;
    jint count, modifiers;
    char *name, *descriptor;
    jfieldID *fields;
    check(c, (*jvmti)->GetClassFields(jvmti, handle, &count, &fields));
    fields = (jfieldID *)adopt(c, (void *)fields, (size_t)count * sizeof(jfieldID));
    for (jint i = 0; i < count; i++) {
        check(c, (*jvmti)->GetFieldModifiers(jvmti, handle, fields[i], &modifiers));
        check(c, (*jvmti)->GetFieldName(jvmti, handle, fields[i], &name, &descriptor, NULL));
        vec_push(c->arena, &class->fields,
                 (Field){class, adopt_string(c, name), adopt_string(c, descriptor), (uint32_t)modifiers, fields[i]});
    }
    jmethodID *methods;
    check(c, (*jvmti)->GetClassMethods(jvmti, handle, &count, &methods));
    methods = (jmethodID *)adopt(c, (void *)methods, (size_t)count * sizeof(jmethodID));
    vec_reserve(c->arena, &class->methods, (size_t)count);
    for (jint i = 0; i < count; i++) {
        check(c, (*jvmti)->GetMethodModifiers(jvmti, methods[i], &modifiers));
        check(c, (*jvmti)->GetMethodName(jvmti, methods[i], &name, &descriptor, NULL));
        vec_push(c->arena, &class->methods,
                 (Method){class, adopt_string(c, name), adopt_string(c, descriptor), (uint32_t)modifiers, methods[i]});
    }
    jclass *interfaces;
    check(c, (*jvmti)->GetImplementedInterfaces(jvmti, handle, &count, &interfaces));
    interfaces = (jclass *)adopt(c, (void *)interfaces, (size_t)count * sizeof(jclass));
    for (jint i = 0; i < count; i++)
        vec_push(c->arena, &class->interfaces, class_of_mirror(c, interfaces[i]));
}

static jint status_of(jclass class) {
    jint status = 0;
    (*java.jvmti)->GetClassStatus(java.jvmti, class, &status);
    return status;
}

static void describe(Classes *c, Class *class, jclass handle) {
    jvmtiEnv *jvmti = java.jvmti;
    JNIEnv *env = c->env;
    char *text;
    jint number;
    jobject loader;
    check(c, (*jvmti)->GetClassSignature(jvmti, handle, &text, NULL));
    text = adopt_string(c, text);
    class->name = *text == 'L' ? arena_string(c->arena, text + 1, strlen(text) - 2) : text;
    class->hidden = *text == 'L' && strchr(text, '.');
    if ((*jvmti)->GetSourceFileName(jvmti, handle, &text) == JVMTI_ERROR_NONE)
        class->source_file = adopt_string(c, text);
    check(c, (*jvmti)->GetClassModifiers(jvmti, handle, &number));
    class->modifiers = (uint32_t)number;
    check(c, (*jvmti)->GetClassLoader(jvmti, handle, &loader));
    if (loader) {
        check(c, (*jvmti)->GetObjectHashCode(jvmti, loader, &number));
        class->loader = number ? number : 1;
    }
    jclass super = (*env)->GetSuperclass(env, handle);
    class->super = super ? class_of_mirror(c, super) : NULL;
    if (class->modifiers & ACC_INTERFACE)
        class->super = c->source.find(&c->source, NULL, "java/lang/Object");
    if (class_is_array(class)) {
        class->component =
            class_from(c, (*env)->CallStaticIntMethod(env, java.Classes, java.related_class, class->id, JNI_FALSE));
        return;
    }
    if (!(status_of(handle) & JVMTI_CLASS_STATUS_PREPARED)) {
        (*env)->CallStaticVoidMethod(env, java.Classes, java.link_class, class->id);
        caught(env);
    }
    if (status_of(handle) & JVMTI_CLASS_STATUS_PREPARED)
        describe_members(c, class, handle);
}

/* Starts a frame of local references, which the caller pops. After a bailout, the thread's end does. */
static jclass enter(const Classes *c, int32_t id) {
    jclass handle = (*c->env)->PushLocalFrame(c->env, 256) == 0 ? jvm_class_mirror(c->env, id) : NULL;
    if (caught(c->env) || !handle)
        bail(c->arena, STATUS_TRANSIENT, "a class went away while it was being compiled");
    return handle;
}

static void leave(const Classes *c) {
    (*c->env)->PopLocalFrame(c->env, NULL);
}

static Class *by_id(ClassSource *source, int32_t id) {
    Classes *c = (Classes *)source;
    Class *class = map_get(&c->by_id, (uint64_t)id, 0);
    if (!class) {
        class = arena_new(c->arena, Class);
        class->id = id;
        map_put(c->arena, &c->by_id, (uint64_t)id, 0, class);
        describe(c, class, enter(c, id));
        leave(c);
    }
    return class;
}

/* A hidden class calls itself by its name, with or without the suffix that makes that unique. */
static bool names_itself(const Class *class, const char *name) {
    size_t length = strcspn(class->name, ".");
    return strncmp(class->name, name, length) == 0 && (!name[length] || (class->hidden && strchr("+./", name[length])));
}

static Class *find(ClassSource *source, Class *context, const char *name) {
    Classes *c = (Classes *)source;
    if (context && names_itself(context, name))
        return context;
    uint64_t hash = 0, scope = context ? (uint64_t)context->id : 0;
    for (const char *at = name; *at; at++)
        hash = hash_combine(hash, (uint8_t)*at);
    Class *class = map_get(&c->by_name, scope, hash);
    if (class)
        return class;
    JNIEnv *env = c->env;
    jstring text = (*env)->NewStringUTF(env, name);
    jint id = text ? (*env)->CallStaticIntMethod(env, java.Classes, java.find_class, (jint)scope, text) : 0;
    id = caught(env) ? 0 : id;
    (*env)->DeleteLocalRef(env, text);
    class = class_from(c, id);
    if (!class && !context && !starts_with(name, "dev/bromo/"))
        bail(c->arena, STATUS_TRANSIENT, "the JVM did not load %s", name);
    map_put(c->arena, &c->by_name, scope, hash, class);
    return class;
}

static Class *array_of(ClassSource *source, Class *component) {
    Classes *c = (Classes *)source;
    Class *array = class_from(
        c, (*c->env)->CallStaticIntMethod(c->env, java.Classes, java.related_class, component->id, JNI_TRUE));
    if (!array)
        bail(c->arena, STATUS_UNSUPPORTED, "there is no array class of %s", component->name);
    return array;
}

static void load_pool(Classes *c, Class *class) {
    jint count, size;
    unsigned char *bytes;
    /* Counted first, so that a redefinition from here on outdates the kernel. */
    vec_push(c->arena, &c->source.code_classes, class->id);
    c->source.redefinitions +=
        (*c->env)->CallStaticLongMethod(c->env, java.Classes, java.redefinitions, address_of(&class->id), 1);
    caught(c->env);
    check(c, (*java.jvmti)->GetConstantPool(java.jvmti, enter(c, class->id), &count, &size, &bytes));
    bytes = adopt(c, bytes, (size_t)size);
    read_bootstraps(c->env, c->arena, class);
    leave(c);
    class->pool = pool_read(&(Reader){c->arena, bytes, bytes + size}, (uint32_t)count);
}

static void load_code(ClassSource *source, Method *method) {
    Classes *c = (Classes *)source;
    jvmtiEnv *jvmti = java.jvmti;
    if (!method->owner->pool.entries)
        load_pool(c, method->owner);
    jint count;
    unsigned char *code;
    check(c, (*jvmti)->GetMaxLocals(jvmti, method->handle, &count));
    method->max_locals = (uint32_t)count;
    check(c, (*jvmti)->GetBytecodes(jvmti, method->handle, &count, &code));
    method->code = code = adopt(c, code, method->code_length = (uint32_t)count);
    method->fingerprint = hash_bytes(code, method->code_length);
    erase_nest_hooks(c->arena, &method->owner->pool, code, method->code_length);
    jvmtiLineNumberEntry *lines;
    if ((*jvmti)->GetLineNumberTable(jvmti, method->handle, &count, &lines) != JVMTI_ERROR_NONE)
        return;
    lines = adopt(c, lines, (size_t)count * sizeof *lines);
    for (jint i = 0; i < count; i++)
        vec_push(c->arena, &method->lines,
                 (LineStart){(uint32_t)lines[i].start_location, (uint32_t)lines[i].line_number});
}

bool jvm_class_is_initialized(JNIEnv *env, int32_t id) {
    jclass handle = jvm_class_mirror(env, id);
    bool initialized = handle && (status_of(handle) & (JVMTI_CLASS_STATUS_INITIALIZED | JVMTI_CLASS_STATUS_ARRAY));
    (*env)->DeleteLocalRef(env, handle);
    return initialized;
}

static bool is_initialized(ClassSource *source, Class *class) {
    return jvm_class_is_initialized(((Classes *)source)->env, class->id);
}

static void initialize(ClassSource *source, Class *class) {
    JNIEnv *env = ((Classes *)source)->env;
    (*env)->CallStaticVoidMethod(env, java.Classes, java.initialize_class, class->id);
    caught(env);
}

static int64_t field_offset(ClassSource *source, Field *field) {
    Classes *c = (Classes *)source;
    JNIEnv *env = c->env;
    jobject reflected =
        (*env)->ToReflectedField(env, enter(c, field->owner->id), field->handle, (field->modifiers & ACC_STATIC) != 0);
    jlong offset = caught(env) ? -1 : (*env)->CallStaticLongMethod(env, java.Classes, java.field_offset, reflected);
    if (caught(env) || offset < 0)
        bail(c->arena, STATUS_UNSUPPORTED, "the type of field %s.%s cannot be loaded", field->owner->name, field->name);
    leave(c);
    return offset;
}

typedef struct {
    Method *replacement;
    const char *refusal;
} Answer;

static Method *ask_user(ClassSource *source, Method *method, const char **refusal) {
    Classes *c = (Classes *)source;
    Answer *answer = map_get(&c->answers, (uintptr_t)method, 0);
    if (!answer && method->handle && *method->name != '<' && !method->owner->hidden) {
        map_put(c->arena, &c->answers, (uintptr_t)method, 0, answer = arena_new(c->arena, Answer));
        jobject reflected = NULL;
        jclass owner;
        answer->refusal =
            ask_user_producers(c->env, c->arena, enter(c, method->owner->id), method, source->device, &reflected);
        jmethodID handle = reflected ? (*c->env)->FromReflectedMethod(c->env, reflected) : NULL;
        if (handle) {
            check(c, (*java.jvmti)->GetMethodDeclaringClass(java.jvmti, handle, &owner));
            const Class *class = class_of_mirror(c, owner);
            vec_each (each, &class->methods)
                answer->replacement = each->handle == handle ? each : answer->replacement;
        }
        leave(c);
    }
    *refusal = answer ? answer->refusal : NULL;
    return answer ? answer->replacement : NULL;
}

static ClassVec subtypes(ClassSource *source, Class *class, uint32_t most) {
    Classes *c = (Classes *)source;
    JNIEnv *env = c->env;
    jclass handle = enter(c, class->id), *loaded;
    jint count;
    assume_no_more_subtypes(env, c->assumptions, handle);
    check(c, (*java.jvmti)->GetLoadedClasses(java.jvmti, &count, &loaded));
    loaded = (jclass *)adopt(c, (void *)loaded, (size_t)count * sizeof(jclass));
    /* -Xcheck:jni counts the references that JVMTI made. */
    (*env)->EnsureLocalCapacity(env, count);
    caught(env);
    ClassVec found = {0};
    /* A class that is not prepared has no instances, and breaks the assumption when it is. */
    for (jint i = 0; i < count && found.count <= most; i++)
        if ((*env)->IsAssignableFrom(env, loaded[i], handle) && (status_of(loaded[i]) & JVMTI_CLASS_STATUS_PREPARED))
            vec_push(c->arena, &found, class_of_mirror(c, loaded[i]));
    leave(c);
    return found.count <= most ? found : (ClassVec){0};
}

ClassSource *jvm_assuming_class_source(Arena *arena, int32_t assumptions) {
    Classes *c = (Classes *)jvm_class_source(arena);
    c->source.subtypes = subtypes;
    c->assumptions = assumptions;
    return &c->source;
}

ClassSource *jvm_class_source(Arena *arena) {
    Classes *c = arena_new(arena, Classes);
    c->source = (ClassSource){.by_id = by_id,
                              .find = find,
                              .array_of = array_of,
                              .load_code = load_code,
                              .is_initialized = is_initialized,
                              .initialize = initialize,
                              .field_offset = field_offset,
                              .math_routine = jvm_math_routine,
                              .ask_user = has_user_producers() ? ask_user : NULL};
    c->arena = arena;
    c->env = current_env();
    return &c->source;
}
