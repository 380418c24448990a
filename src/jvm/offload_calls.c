/* The native methods of BromoMethod, and the questions that the compiler puts to the user's producers. */
#include "jvm/offload.h"
#include "runtime/method_site.h"
#include "runtime/placement.h"

#define UNUSED __attribute__((unused))

static struct {
    jclass Method;
    jmethodID ask, take_result, reset;
    atomic_bool has_producers;
} glue;

static Site *site_at(jlong address) {
    return (Site *)(intptr_t)address;
}

static jlong JNICALL new_site(UNUSED JNIEnv *env, UNUSED jclass self, jint id, jint class_id) {
    const Choice *choice = offload_choice(id);
    if (!choice)
        return 0;
    offload_settle(choice->class, choice->name);
    Site *site = site_new(choice->source, &(SiteName){choice->source, choice->class, choice->name});
    if (site)
        site->method = (MethodRoot){class_id, choice->name, choice->descriptor};
    return address_of(site);
}

static jstring JNICALL signature(JNIEnv *env, UNUSED jclass self, jlong site, jboolean of_name) {
    const MethodRoot *method = &site_at(site)->method;
    return (*env)->NewStringUTF(env, of_name ? method->name : method->descriptor);
}

static jboolean JNICALL is_automatic(UNUSED JNIEnv *env, UNUSED jclass self) {
    return options_device() == PLACE_AUTO;
}

static jint JNICALL choose(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong size, jboolean is_retry) {
    Request request = {size, .is_call = true, .is_retry = is_retry};
    return (jint)(has_stack_for_launch() ? site_choose(site_at(site), request, NULL).place : PLACE_JVM);
}

static jint JNICALL note_call(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong size, jlong ns) {
    site_at(site)->record->runs[PLACE_JVM]++;
    return (jint)policy_note_call(&site_at(site)->policy, size, ns);
}

static jstring JNICALL open_device(JNIEnv *env, UNUSED jclass self, jlong site, jint place) {
    return method_open_device(site_at(site), (Placement)place) ? (*env)->NewStringUTF(env, place_name((Placement)place))
                                                               : NULL;
}

static void JNICALL note_skipped(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint calls) {
    site_at(site)->record->runs[PLACE_JVM] += calls;
}

static void JNICALL note_producers(UNUSED JNIEnv *env, UNUSED jclass self) {
    glue.has_producers = true;
}

static jboolean JNICALL launch(JNIEnv *env, UNUSED jclass self, jlong site, jint place, jobject heap, jlong whole,
                               jlong size, jint threads) {
    JvmJob job;
    jvm_job_open(&job, env, heap, 0, 1);
    job.job.whole = whole;
    job.job.elements = size;
    job.job.threads = (uint32_t)threads;
    Execution execution;
    bool ran = method_run(site_at(site), (Placement)place, &job.job, &execution);
    arena_release(&execution.arena);
    if (execution.outcome == OUTCOME_TORN)
        throw_torn(env, &execution.why);
    if (ran)
        (*env)->CallStaticVoidMethod(env, glue.Method, glue.take_result, heap);
    jthrowable thrown = (*env)->ExceptionOccurred(env);
    caught(env);
    jvm_job_close(&job, env);
    if (thrown)
        (*env)->Throw(env, thrown);
    return ran;
}

bool offload_link(JNIEnv *env) {
#define STRING "Ljava/lang/String;"
#define HEAP "Ljava/util/stream/BromoHeap;"
    static const JNINativeMethod methods[] = {
        {"newSite", "(II)J", (void *)new_site},         {"signature", "(JZ)" STRING, (void *)signature},
        {"isAutomatic", "()Z", (void *)is_automatic},   {"choose", "(JJZ)I", (void *)choose},
        {"noteCall", "(JJJ)I", (void *)note_call},      {"openDevice", "(JI)" STRING, (void *)open_device},
        {"noteSkipped", "(JI)V", (void *)note_skipped}, {"noteProducers", "()V", (void *)note_producers},
        {"launch", "(JI" HEAP "JJI)Z", (void *)launch},
    };
    jclass class = (*env)->FindClass(env, "java/util/stream/BromoMethod");
    if (caught(env) || (*env)->RegisterNatives(env, class, methods, COUNT_OF(methods)) != 0)
        return false;
    glue.Method = (*env)->NewGlobalRef(env, class);
    glue.ask = (*env)->GetStaticMethodID(env, class, "ask", "(Ljava/lang/reflect/Method;" STRING ")Ljava/lang/Object;");
    glue.take_result = (*env)->GetStaticMethodID(env, class, "takeResult", "(" HEAP ")V");
    glue.reset = (*env)->GetStaticMethodID(env, class, "reset", "(I)V");
    return !caught(env);
}

bool offload_reset(JNIEnv *env, int32_t id) {
    (*env)->CallStaticVoidMethod(env, glue.Method, glue.reset, id);
    return !caught(env);
}

bool has_user_producers(void) {
    return glue.has_producers;
}

const char *ask_user_producers(JNIEnv *env, Arena *arena, jclass class, const Method *method, const char *device,
                               jobject *replacement) {
    jobject reflected = (*env)->ToReflectedMethod(env, class, method->handle, (method->modifiers & ACC_STATIC) != 0);
    /* A producer cannot be about a method whose types cannot be loaded. */
    if (caught(env))
        return NULL;
    jstring name = (*env)->NewStringUTF(env, device);
    jobject answer = name ? (*env)->CallStaticObjectMethod(env, glue.Method, glue.ask, reflected, name) : NULL;
    if (caught(env))
        bail(arena, STATUS_NO_MEMORY, "the Java heap is full");
    if (!answer || !(*env)->IsInstanceOf(env, answer, (*env)->GetObjectClass(env, name))) {
        *replacement = answer;
        return NULL;
    }
    char *refusal = arena_alloc(arena, (size_t)(*env)->GetStringUTFLength(env, answer) + 1);
    (*env)->GetStringUTFRegion(env, answer, 0, (*env)->GetStringLength(env, answer), refusal);
    return refusal;
}
