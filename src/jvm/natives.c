/* The native methods of BromoNative. */
#include "jvm/jvm.h"
#include "runtime/site.h"

/* As in BromoNative. */
enum { NOT_STARTED = -1, MIXED = 0x100 };

#define UNUSED __attribute__((unused))

static Site *site_at(jlong address) {
    return (Site *)(intptr_t)address;
}

static jlong JNICALL new_site(JNIEnv *env, UNUSED jclass self, jstring source, jstring class, jstring method) {
    jstring strings[] = {source, class, method};
    const char *texts[3];
    size_t count = 0;
    while (count < COUNT_OF(texts) && (texts[count] = (*env)->GetStringUTFChars(env, strings[count], NULL)))
        count++;
    Site *site = count == COUNT_OF(texts) ? site_new(texts[0], texts[1], texts[2]) : NULL;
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
        report_decline(site_at(site)->record, text);
        (*env)->ReleaseStringUTFChars(env, why, text);
    }
    caught(env);
}

static jint JNICALL choose(UNUSED JNIEnv *env, UNUSED jclass self, jlong site, jlong elements, jboolean cheap_to_start,
                           jlong residence) {
    return (jint)site_choose(site_at(site), elements, cheap_to_start, (const Residence *)(intptr_t)residence);
}

static jint JNICALL fold_items(UNUSED JNIEnv *env, UNUSED jclass self, jint place, jint threads) {
    return (jint)place_fold_items((Placement)place, (uint32_t)threads);
}

static jint JNICALL run(JNIEnv *env, UNUSED jclass self, jlong site, jint place, jobject heap, jint first, jint count,
                        jint elements, jint threads, jlong residence, jint flags) {
    JvmJob job;
    jvm_job_open(&job, env, heap, first, count);
    job.job.elements = elements;
    job.job.threads = (uint32_t)threads;
    job.job.residence = (Residence *)(intptr_t)residence;
    job.job.flags = (unsigned)flags;
    JobOutcome outcome =
        job.heap.failed ? (JobOutcome){PLACE_JVM} : site_run(site_at(site), (Placement)place, &job.job);
    jvm_job_close(&job, env);
    if (outcome.started && (flags & JOB_EXPLICIT))
        site_at(site)->record->runs[outcome.place]++;
    return outcome.started ? (jint)outcome.place | (outcome.mixed ? MIXED : 0) : NOT_STARTED;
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
        {"newSite", "(" STRING STRING STRING ")J", (void *)new_site},
        {"releaseSite", "(J)V", (void *)release_site},
        {"decline", "(J" STRING ")V", (void *)decline},
        {"choose", "(JJZJ)I", (void *)choose},
        {"foldItems", "(II)I", (void *)fold_items},
        {"run", "(JI" HEAP "IIIIJI)I", (void *)run},
        {"noteRun", "(JIJJ)V", (void *)note_run},
        {"work", "(J)V", (void *)work},
        {"compile", "(JJ" HEAP "II)V", (void *)compile},
        {"arrayBase", "(Ljava/lang/Object;Ljava/lang/Class;)I", (void *)array_base},
    };
    return (*env)->RegisterNatives(env, class, methods, COUNT_OF(methods)) == 0 &&
           register_accelerator_natives(env, class);
}
