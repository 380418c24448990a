/* The native methods of BromoNest and BromoSampler. */
#include "base/clock.h"
#include "jvm/linkage.h"
#include "jvm/nests.h"
#include "runtime/placement.h"

#define UNUSED __attribute__((unused))

enum { MOST_FRAMES = 32 };

static Site *site_at(jlong address) {
    return (Site *)(intptr_t)address;
}

static jfieldID field_of(JNIEnv *env, jobject object, const char *name, const char *type) {
    return (*env)->GetFieldID(env, (*env)->GetObjectClass(env, object), name, type);
}

static void JNICALL describe(JNIEnv *env, jobject self, jint id) {
    const Candidate *candidate = nest_by_id(id);
    const Nest *nest = &candidate->nest;
    char types[MOST_NEST_LOCALS + 1] = {0};
    for (uint32_t i = 0; i < nest->locals.count; i++)
        types[i] = *nest->locals.items[i].type;
    (*env)->SetIntField(env, self, field_of(env, self, "outputs", "I"), (jint)nest->output_count);
    (*env)->SetIntField(env, self, field_of(env, self, "direction", "I"), nest->descends ? -1 : 1);
    (*env)->SetIntField(env, self, field_of(env, self, "offset", "I"), nest->offset);
    (*env)->SetBooleanField(env, self, field_of(env, self, "showsBound", "Z"), nest->shows_bound);
    (*env)->SetBooleanField(env, self, field_of(env, self, "isExpected", "Z"), candidate->is_expected);
    jstring text = (*env)->NewStringUTF(env, types);
    if (text)
        (*env)->SetObjectField(env, self, field_of(env, self, "types", "Ljava/lang/String;"), text);
}

typedef struct {
    JNIEnv *env;
    Arena arena;
    Candidate *candidate;
    jclass owner; /* that the site lasts as long as */
    Site *site;
} Creation;

/* Their loops run the program's functions. */
static bool is_of_a_language(const MethodName *method) {
    return method->is_jdks || starts_with(method->class, "scala/") || starts_with(method->class, "kotlin/");
}

/* The first frame outside the glue is the nest's. The site is named after the first that is the program's own. */
static void create_site(void *context) {
    Creation *c = context;
    JNIEnv *env = c->env;
    jvmtiFrameInfo frames[MOST_FRAMES];
    jint count = 0;
    (*java.jvmti)->GetStackTrace(java.jvmti, NULL, 0, MOST_FRAMES, frames, &count);
    MethodRoot root = {0};
    SiteName name = {0};
    for (jint i = 0; i < count; i++) {
        jclass owner;
        MethodName method = describe_method(env, &c->arena, frames[i].method, &owner);
        bool is_root = !root.name && !starts_with(method.class, GLUE_PREFIX);
        bool is_programs = root.name || is_root ? !is_of_a_language(&method) && !strchr(method.class, '.') : false;
        if (is_root)
            root = (MethodRoot){(*env)->CallStaticIntMethod(env, java.Classes, java.class_id, owner), method.name,
                                method.descriptor};
        if (caught(env))
            return;
        if (is_root || is_programs) {
            int64_t pc = is_root ? c->candidate->nest.header : frames[i].location;
            name = (SiteName){describe_position(&c->arena, owner, &method, frames[i].method, pc), method.class,
                              method.name};
            c->owner = owner;
        }
        if (is_programs)
            break;
    }
    c->site = root.name ? discovery_new_site(c->candidate, &name, root) : NULL;
}

static jlong JNICALL new_site(JNIEnv *env, UNUSED jclass self, jint id, jobjectArray owner) {
    Creation c = {env, .candidate = nest_by_id(id)};
    if ((*env)->EnsureLocalCapacity(env, 2 * MOST_FRAMES) == 0 && has_stack_for_launch())
        arena_try(&c.arena, create_site, &c);
    caught(env);
    arena_release(&c.arena);
    (*env)->SetObjectArrayElement(env, owner, 0, c.owner);
    return address_of(c.site);
}

static void JNICALL release_site(UNUSED JNIEnv *env, UNUSED jclass self, jint id, jlong site) {
    discovery_release_site(nest_by_id(id), site_at(site));
}

static jboolean JNICALL note_progress(UNUSED JNIEnv *env, UNUSED jclass self, jint id, jlong site, jlong whole,
                                      jlong done, jlong ns, jlong recent_done, jlong recent_ns) {
    return discovery_note_progress(nest_by_id(id), site_at(site), &(Progress){whole, done, ns, recent_done, recent_ns});
}

static void JNICALL note_pace(UNUSED JNIEnv *env, UNUSED jclass self, jint id, jdouble ns, jboolean is_short) {
    discovery_note_pace(nest_by_id(id), ns, is_short);
}

static jint JNICALL choose(UNUSED JNIEnv *env, UNUSED jclass self, jlong address, jlong whole, jlong jvm_ns,
                           jboolean has_moved, jboolean is_retry) {
    Site *site = site_at(address);
    Request request = {whole,
                       .is_call = true,
                       .is_retry = is_retry,
                       .can_move = site->method.nest->shows_bound,
                       .has_moved = has_moved,
                       .jvm_ns = jvm_ns};
    return (jint)(has_stack_for_launch() ? site_choose(site, request, NULL).place : PLACE_JVM);
}

static jlong JNICALL thread_time(UNUSED JNIEnv *env, UNUSED jclass self) {
    return thread_clock_ns();
}

static jlong JNICALL slice(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint place, jlong whole) {
    if (site_adapts(site_at(site)))
        return policy_slice(&site_at(site)->policy, (Placement)place, whole);
    return options_shuffle() ? whole / (1 + shuffle_next(3)) + 1 : whole;
}

static jint JNICALL cores_for_caller(UNUSED JNIEnv *env, UNUSED jclass self) {
    return (jint)discovery_cores_for_caller();
}

static jboolean JNICALL is_eager(UNUSED JNIEnv *env, UNUSED jclass self) {
    return options_discovery() == DISCOVERY_EAGER;
}

static jlong JNICALL sample(JNIEnv *env, UNUSED jclass self) {
    return sampler_sample(env);
}

static bool link_class(JNIEnv *env, const char *name, const JNINativeMethod *methods, jint count) {
    jclass class = (*env)->FindClass(env, name);
    return !caught(env) && (*env)->RegisterNatives(env, class, methods, count) == 0;
}

bool nests_link(JNIEnv *env) {
    static const JNINativeMethod methods[] = {
        {"describe", "(I)V", (void *)describe},
        {"newSite", "(I[Ljava/lang/Class;)J", (void *)new_site},
        {"releaseSite", "(IJ)V", (void *)release_site},
        {"noteProgress", "(IJJJJJJ)Z", (void *)note_progress},
        {"notePace", "(IDZ)V", (void *)note_pace},
        {"choose", "(JJJZZ)I", (void *)choose},
        {"threadTime", "()J", (void *)thread_time},
        {"slice", "(JIJ)J", (void *)slice},
        {"coresForCaller", "()I", (void *)cores_for_caller},
        {"isEager", "()Z", (void *)is_eager},
    };
    return link_class(env, GLUE_PREFIX "Nest", methods, COUNT_OF(methods)) &&
           link_class(env, GLUE_PREFIX "Sampler", &(JNINativeMethod){"sample", "()J", (void *)sample}, 1);
}
