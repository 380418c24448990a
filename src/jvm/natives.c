/* The native methods of BromoNative. */
#include "base/bitmap.h"
#include "diag/timeline.h"
#include "jvm/site_name.h"
#include "runtime/executor.h"
#include "runtime/placement.h"

#define UNUSED __attribute__((unused))

static Site *site_at(jlong address) {
    return (Site *)(intptr_t)address;
}

/* Reading the lambdas' classes takes time, so it is done only if something would use the name. */
static Site *new_named_site(JNIEnv *env, const SiteName *caller, jobjectArray parts) {
    Arena arena = {0};
    bool needs_name = events_show_times() || dump_enabled() || timeline_start() || options_exclusions()->count;
    SiteName lambda =
        needs_name && has_stack_for_launch() ? site_name_from_lambdas(env, &arena, caller, parts) : (SiteName){0};
    Site *site = site_new(lambda.source ? lambda.source : caller->source, caller->class, caller->method);
    if (site && lambda.source)
        site_apply_exclusions(site, lambda.class, lambda.method);
    arena_release(&arena);
    return site;
}

static jlong JNICALL new_site(JNIEnv *env, UNUSED jclass self, jstring source, jstring class, jstring method,
                              jobjectArray parts) {
    jstring strings[] = {source, class, method};
    const char *texts[3];
    size_t count = 0;
    while (count < COUNT_OF(texts) && (texts[count] = (*env)->GetStringUTFChars(env, strings[count], NULL)))
        count++;
    Site *site =
        count == COUNT_OF(texts) ? new_named_site(env, &(SiteName){texts[0], texts[1], texts[2]}, parts) : NULL;
    while (count-- > 0)
        (*env)->ReleaseStringUTFChars(env, strings[count], texts[count]);
    caught(env);
    return address_of(site);
}

static void JNICALL release_site(UNUSED JNIEnv *env, UNUSED jclass self, jlong site) {
    site_release(site_at(site));
}

static void JNICALL decline(JNIEnv *env, UNUSED jclass self, jlong site, jstring why) {
    const char *text = (*env)->GetStringUTFChars(env, why, NULL);
    if (text) {
        event_decline(site_at(site)->record, text);
        (*env)->ReleaseStringUTFChars(env, why, text);
    }
    caught(env);
}

static jlong JNICALL choose(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong elements, jboolean cheap_to_start,
                            jlong residency) {
    if (!has_stack_for_launch())
        return PLACE_JVM;
    Choice choice = site_choose(site_at(site), elements, cheap_to_start, (const Residency *)(intptr_t)residency);
    return choice.lead_ns * PLACE_COUNT + choice.place;
}

static jint JNICALL poll_site(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint place, jlong elements,
                              jlong done, jlong ns) {
    return (jint)site_poll(site_at(site), (Placement)place, elements, done, ns);
}

static jboolean JNICALL outlasts_compiler(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint place,
                                          jlong elements) {
    return site_outlasts_compiler(site_at(site), (Placement)place, elements);
}

static jint JNICALL fold_items(UNUSED JNIEnv *env, UNUSED jclass self, jint place, jint threads) {
    return (jint)place_fold_items((Placement)place, (uint32_t)threads);
}

/* Leaves an exception pending if the heap has no room for the bitmap. */
static void pass_on_left_items(JNIEnv *env, jobject heap, const Execution *execution, jsize words) {
    jobject job = (*env)->GetObjectField(env, heap, java.heap_job);
    jintArray left = (*env)->GetObjectField(env, job, java.job_left);
    if (execution->left && !left && !(left = (*env)->NewIntArray(env, words)))
        return;
    if (execution->left)
        (*env)->SetIntArrayRegion(env, left, 0, words, (const jint *)execution->left);
    caught(env);
    (*env)->SetObjectField(env, job, java.job_left, execution->left ? left : NULL);
    (*env)->SetIntField(env, job, java.job_probe, (jint)execution->probe);
}

static jint JNICALL execute_job(JNIEnv *env, UNUSED jclass self, jlong site, jint place, jobject heap, jint first,
                                jint count, jint elements, jintArray todo, jint threads, jlong residency, jint flags) {
    if (!has_stack_for_launch())
        return OUTCOME_DECLINED;
    jint *bitmap = todo ? (*env)->GetIntArrayElements(env, todo, NULL) : NULL;
    if (caught(env) || (todo && !bitmap))
        return OUTCOME_DECLINED;
    JvmJob job;
    jvm_job_open(&job, env, heap, first, count);
    job.job.todo = (const uint32_t *)bitmap;
    job.job.elements = elements;
    job.job.threads = (uint32_t)threads;
    job.job.residency = (Residency *)(intptr_t)residency;
    job.job.flags = (unsigned)flags;
    Execution execution;
    execute(site_at(site), (Placement)place, &job.job, &execution);
    jvm_job_close(&job, env);
    if (bitmap)
        (*env)->ReleaseIntArrayElements(env, todo, bitmap, JNI_ABORT);
    bool has_progress = execution.outcome == OUTCOME_RAN || execution.outcome == OUTCOME_PROBE;
    if (execution.outcome == OUTCOME_TORN)
        throw_torn(env, &execution.why);
    else if (has_progress && (execution.left || todo))
        pass_on_left_items(env, heap, &execution, (jsize)bitmap_words((uint32_t)count));
    arena_release(&execution.arena);
    return (jint)execution.outcome | (execution.on_device ? RESULT_ON_DEVICE : 0) |
           (execution.stayed ? RESULT_STAYED : 0) | (execution.fell_behind ? RESULT_FELL_BEHIND : 0);
}

static void JNICALL note_handed_back(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong elements) {
    site_at(site)->record->handed_back += elements;
}

static void JNICALL note_part(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong elements, jlong done,
                              jlong ns) {
    site_note_time(site_at(site), PLACE_JVM, elements, (double)done, ns);
}

static void JNICALL note_run(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint place, jlong elements, jlong ns) {
    if (!site)
        return;
    site_at(site)->record->runs[place]++;
    if (ns >= 0)
        site_note_time(site_at(site), (Placement)place, elements, (double)elements, ns);
}

static void JNICALL work(UNUSED JNIEnv *env, UNUSED jclass self, jlong task) {
    run_parallel_task((void *)(intptr_t)task);
}

static void JNICALL compile(JNIEnv *env, UNUSED jclass self, jlong function, jlong context, jobject heap, jint first,
                            jint count) {
    JvmJob job;
    jvm_job_open(&job, env, heap, first, count);
    ((void (*)(Job *, void *))(intptr_t)function)(&job.job, (void *)(intptr_t)context);
    jvm_job_close(&job, env);
}

/* Unsafe's public way to ask changed its result type in JDK 25. */
static jint JNICALL array_base(JNIEnv *env, UNUSED jclass self, jobject unsafe, jclass array) {
    jmethodID method =
        (*env)->GetMethodID(env, (*env)->GetObjectClass(env, unsafe), "arrayBaseOffset0", "(Ljava/lang/Class;)I");
    return method ? (*env)->CallIntMethod(env, unsafe, method, array) : 0;
}

bool register_natives(JNIEnv *env, jclass class) {
#define STRING "Ljava/lang/String;"
#define HEAP "Ljava/util/stream/BromoHeap;"
    static const JNINativeMethod methods[] = {
        {"newSite", "(" STRING STRING STRING "[Ljava/lang/Class;)J", (void *)new_site},
        {"releaseSite", "(J)V", (void *)release_site},
        {"decline", "(J" STRING ")V", (void *)decline},
        {"choose", "(JJZJ)J", (void *)choose},
        {"poll", "(JIJJJ)I", (void *)poll_site},
        {"outlastsCompiler", "(JIJ)Z", (void *)outlasts_compiler},
        {"foldItems", "(II)I", (void *)fold_items},
        {"execute", "(JI" HEAP "III[IIJI)I", (void *)execute_job},
        {"noteRun", "(JIJJ)V", (void *)note_run},
        {"noteHandedBack", "(JJ)V", (void *)note_handed_back},
        {"notePart", "(JJJJ)V", (void *)note_part},
        {"work", "(J)V", (void *)work},
        {"compile", "(JJ" HEAP "II)V", (void *)compile},
        {"arrayBase", "(Ljava/lang/Object;Ljava/lang/Class;)I", (void *)array_base},
    };
    return (*env)->RegisterNatives(env, class, methods, COUNT_OF(methods)) == 0 &&
           register_accelerator_natives(env, class);
}
