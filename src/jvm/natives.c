/* The native methods of BromoNative. */
#include "base/bitmap.h"
#include "base/foreign_memory.h"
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
    Site *site = site_new(lambda.source ? lambda.source : caller->source, caller);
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

static void note_text(JNIEnv *env, EventKind kind, jlong site, jstring string) {
    const char *text = (*env)->GetStringUTFChars(env, string, NULL);
    if (text) {
        event_note(kind, site_at(site)->record, PLACE_JVM, text);
        (*env)->ReleaseStringUTFChars(env, string, text);
    }
    caught(env);
}

static void JNICALL decline(JNIEnv *env, UNUSED jclass self, jlong site, jstring why) {
    note_text(env, EVENT_DECLINED, site, why);
}

static jboolean JNICALL is_reporting(UNUSED JNIEnv *env, UNUSED jclass self) {
    return options_report() != NULL;
}

static void JNICALL note_stages(JNIEnv *env, UNUSED jclass self, jlong site, jstring lines) {
    note_text(env, EVENT_STAGES, site, lines);
}

static jlong JNICALL choose(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong elements, jboolean is_cheap_start,
                            jboolean is_retry, jlong residency) {
    if (!has_stack_for_launch())
        return PLACE_JVM;
    Request request = {elements, .is_cheap_start = is_cheap_start, .is_retry = is_retry};
    Decision decision = site_choose(site_at(site), request, (const Residency *)(intptr_t)residency);
    return decision.lead_ns * PLACE_COUNT + decision.place;
}

static jint JNICALL poll_site(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint place, jlong elements,
                              jlong done, jlong ns, jlong recent_done, jlong recent_ns) {
    return (jint)site_poll(site_at(site), (Placement)place, &(Progress){elements, done, ns, recent_done, recent_ns});
}

static jint JNICALL fold_items(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint place, jint threads,
                               jint elements) {
    return (jint)site_fold_items(site_at(site), (Placement)place, (uint32_t)threads, (uint32_t)elements);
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
                                jint count, jint elements, jlong whole, jintArray todo, jint threads, jlong residency,
                                jint flags) {
    if (!has_stack_for_launch())
        return OUTCOME_DECLINED;
    jint *bitmap = todo ? (*env)->GetIntArrayElements(env, todo, NULL) : NULL;
    if (caught(env) || (todo && !bitmap))
        return OUTCOME_DECLINED;
    JvmJob job;
    jvm_job_open(&job, env, heap, first, count);
    job.job.todo = (const uint32_t *)bitmap;
    job.job.elements = elements;
    job.job.whole = whole;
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
           (execution.is_untimed ? RESULT_UNTIMED : 0) | (execution.has_kernel ? RESULT_HAS_KERNEL : 0) |
           execution.obstacle_stage << RESULT_STAGE_SHIFT;
}

static void JNICALL note_handed_back(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong elements) {
    site_at(site)->record->handed_back += elements;
}

static void JNICALL note_part(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jint place, jlong elements,
                              jlong done, jlong ns) {
    policy_note_run(&site_at(site)->policy, (Placement)place, elements, (double)done, ns);
    if (timeline_start())
        event_emit(&(Event){EVENT_STEP, site_at(site)->record, (Placement)place, "launch", timeline_start() - ns});
}

static void JNICALL note_run(JNIEnv *env, jclass self, jlong site, jint place, jlong elements, jlong ns) {
    if (!site)
        return;
    site_at(site)->record->runs[place]++;
    if (ns >= 0)
        note_part(env, self, site, place, elements, elements, ns);
}

static void JNICALL work(UNUSED JNIEnv *env, UNUSED jclass self, jlong task) {
    run_parallel_task((void *)(intptr_t)task);
}

static void JNICALL compile(JNIEnv *env, UNUSED jclass self, jlong function, jlong context, jobject heap, jint first,
                            jint count) {
    JvmJob job;
    jvm_job_open(&job, env, heap, first, count);
    jvm_job_weaken(&job, env);
    (*env)->DeleteLocalRef(env, heap);
    ((void (*)(Job *, void *))(intptr_t)function)(&job.job, (void *)(intptr_t)context);
    jvm_job_close(&job, env);
}

static jboolean JNICALL copy_foreign(UNUSED JNIEnv *env, UNUSED jclass self, jlong from, jlong to, jlong bytes) {
    return copy_foreign_memory((void *)(intptr_t)to, (uint64_t)from, (size_t)bytes);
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
        {"isReporting", "()Z", (void *)is_reporting},
        {"noteStages", "(J" STRING ")V", (void *)note_stages},
        {"choose", "(JJZZJ)J", (void *)choose},
        {"poll", "(JIJJJJJ)I", (void *)poll_site},
        {"foldItems", "(JIII)I", (void *)fold_items},
        {"execute", "(JI" HEAP "IIIJ[IIJI)I", (void *)execute_job},
        {"noteRun", "(JIJJ)V", (void *)note_run},
        {"noteHandedBack", "(JJ)V", (void *)note_handed_back},
        {"notePart", "(JIJJJ)V", (void *)note_part},
        {"work", "(J)V", (void *)work},
        {"compile", "(JJ" HEAP "II)V", (void *)compile},
        {"copyForeign", "(JJJ)Z", (void *)copy_foreign},
        {"arrayBase", "(Ljava/lang/Object;Ljava/lang/Class;)I", (void *)array_base},
    };
    return (*env)->RegisterNatives(env, class, methods, COUNT_OF(methods)) == 0 &&
           register_accelerator_natives(env, class);
}
