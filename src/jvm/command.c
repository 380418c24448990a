/* The natives of `bromo compile`, which turn a job into a device's code without opening the device. */
#include <stdio.h>

#include "diag/options.h"
#include "jvm/jvm.h"

enum { MAX_INITIALIZATION_ROUNDS = 32 };

typedef struct {
    Arena arena;
    Job *job;
    Device *device;
    const char *wanted_form; /* null for the code itself */
    Listing result, last_text;
} Translation;

static void keep_form(void *context, const char *extension, const void *bytes, size_t size) {
    Translation *t = context;
    Listing form = {arena_string(&t->arena, bytes, size), size};
    if (!memchr(bytes, 0, size))
        t->last_text = form;
    if (t->wanted_form && same_text(extension, t->wanted_form))
        t->result = form;
}

/* No item will run to initialise the classes that the code reaches. */
static Graph *parse(Translation *t) {
    /* The cpu's producer would put this process's addresses in the code. */
    GraphProducer producer = t->device == cpu_device() ? NULL : t->device->backend->producer;
    for (int round = 0;; round++) {
        ClassSource *classes = t->job->classes(t->job, &t->arena);
        t->job->reset(t->job);
        Program program =
            front_compile(&t->arena, classes, t->job->heap, &(FrontTarget){producer, options_relaxed()}, NULL);
        bool progressed = false;
        vec_each (id, &program.awaited_classes) {
            classes->initialize(classes, classes->by_id(classes, *id));
            progressed |= t->job->is_initialized(t->job, *id);
        }
        if (!progressed || round == MAX_INITIALIZATION_ROUNDS)
            return program.graph;
    }
}

static void translate(void *context) {
    Translation *t = context;
    Graph *graph = parse(t);
    optimize(&(Optimizer){.graph = graph,
                          .machine = t->device->machine,
                          .args = arena_array(&t->arena, int64_t, graph->args.count),
                          .for_any_args = true,
                          .items = job_items(t->job)});
    const Node *first = graph->functions.items[0]->first;
    if (first->op == OP_FAULT)
        bail(&t->arena, STATUS_UNSUPPORTED, "%s", graph->reasons.items[first->value].text);
    vec_each (reason, &graph->reasons)
        if (reason->kind == REASON_OBSTACLE)
            fprintf(stderr, "bromo: note: an item goes back to the JVM where %s\n", reason->text);
    Listing code = job_translate(t->job, t->device, &t->arena, graph, &(Dumper){keep_form, t});
    if (!t->wanted_form)
        t->result = code;
    if (!t->wanted_form && code.entry)
        fprintf(stderr, "bromo: note: the entry point is at offset %u\n", code.entry);
}

static jobject construct(JNIEnv *env, const char *name, const char *descriptor, const jvalue *arguments) {
    jclass class = (*env)->FindClass(env, name);
    jmethodID constructor = class ? (*env)->GetMethodID(env, class, "<init>", descriptor) : NULL;
    jobject made = constructor ? (*env)->NewObjectA(env, class, constructor, arguments) : NULL;
    return caught(env) ? NULL : made;
}

static jobject sample_heap(JNIEnv *env, jobject body) {
    jobject job = construct(env, "java/util/stream/BromoJob$Items", "(Ljava/util/function/IntConsumer;II)V",
                            (jvalue[]){{.l = body}, {.i = 0}, {.i = INT32_MAX}});
    if (!job)
        return NULL;
    return construct(env, "java/util/stream/BromoHeap", "(Ljava/util/stream/BromoJob;Ljava/util/stream/BromoStore;)V",
                     (jvalue[]){{.l = job}, {.l = NULL}});
}

static Device *device_named(JNIEnv *env, jstring name) {
    const char *text = (*env)->GetStringUTFChars(env, name, NULL);
    Device *device = NULL;
    for (Placement place = PLACE_CPU; text && place < PLACE_COUNT; place++)
        device = same_text(place_name(place), text) ? place_device(place) : device;
    if (text)
        (*env)->ReleaseStringUTFChars(env, name, text);
    return device;
}

JNIEXPORT jbyteArray JNICALL Java_dev_bromo_CompileCommand_translate(JNIEnv *env, jclass self, jobject body,
                                                                     jstring device, jboolean readable);
JNIEXPORT jobject JNICALL Java_dev_bromo_Samples_allocate(JNIEnv *env, jclass self, jclass type);
JNIEXPORT void JNICALL Java_dev_bromo_Samples_set(JNIEnv *env, jclass self, jobject holder, jobject field,
                                                  jobject value);

jbyteArray JNICALL Java_dev_bromo_CompileCommand_translate(JNIEnv *env, jclass self, jobject body, jstring device,
                                                           jboolean readable) {
    (void)self;
    JvmJob job;
    Translation t = {.job = &job.job, .device = device_named(env, device)};
    jobject heap = t.device ? sample_heap(env, body) : NULL;
    if (!heap) {
        fputs("bromo: the compiler did not start\n", stderr);
        return NULL;
    }
    t.wanted_form = readable ? t.device->backend->readable_form : NULL;
    jvm_job_open(&job, env, heap, 0, INT32_MAX);
    bool translated = arena_try(&t.arena, translate, &t);
    jvm_job_close(&job, env);
    if (!translated)
        fprintf(stderr, "bromo: cannot compile for %s: %s\n", t.device->backend->target, t.arena.status.message);
    if (!translated && t.last_text.size)
        fprintf(stderr, "The code so far:\n%s\n", t.last_text.bytes);
    jbyteArray code = translated ? (*env)->NewByteArray(env, (jsize)t.result.size) : NULL;
    if (code)
        (*env)->SetByteArrayRegion(env, code, 0, (jsize)t.result.size, (const jbyte *)t.result.bytes);
    arena_release(&t.arena);
    return code;
}

jobject JNICALL Java_dev_bromo_Samples_allocate(JNIEnv *env, jclass self, jclass type) {
    (void)self;
    jobject object = (*env)->AllocObject(env, type);
    return caught(env) ? NULL : object;
}

void JNICALL Java_dev_bromo_Samples_set(JNIEnv *env, jclass self, jobject holder, jobject field, jobject value) {
    (void)self;
    (*env)->SetObjectField(env, holder, (*env)->FromReflectedField(env, field), value);
}
