/* Samples the stacks of the threads that have used a processor since the last time. JVMTI stops one thread at a time
 * for that, for some microseconds. Samples come often while they decide something, and ever more seldom otherwise. */
#include <stdlib.h>

#include "base/clock.h"
#include "jvm/linkage.h"
#include "jvm/nests.h"

enum { MOST_FRAMES = 40, MOST_THREADS = 64 };
static const int64_t shortest_interval_ns = 4 * MILLISECOND, longest_interval_ns = 100 * MILLISECOND;
/* The interval is this share of the time since a sample last mattered, and at least so many times what one costs. */
enum { QUIET_DIVISOR = 16, COST_FACTOR = 100, KEEN_COST_FACTOR = 25 };
/* What is known of methods is then forgotten, since classes are redefined and unloaded. */
enum { SAMPLES_REMEMBERED = 2000 };

typedef enum {
    FRAME_OF_JDK,
    FRAME_OF_PROGRAM,
    FRAME_HOPELESS, /* no loop around it can be compiled */
    FRAME_EXCLUDED,
    FRAME_OF_LAUNCH,
    FRAME_OF_HELPER, /* the thread is working for Bromo */
    FRAME_OF_STREAM, /* a parallel one, on the JVM */
} Role;

typedef struct {
    MethodName name;
    Role role;
    MethodCandidates loops;
} KnownMethod;

static struct {
    Arena arena;
    Map methods;
    Arena lasting;
    uint32_t samples;
    int64_t last, last_interest, mean_cost_ns;
    double busy_threads;
} sampler;

static Role role_of(const MethodName *method) {
    if (!method->is_jdks)
        return options_would_exclude(method->class, method->name) ? FRAME_EXCLUDED : FRAME_OF_PROGRAM;
    if (starts_with(method->class, GLUE_PREFIX)) {
        const char *class = method->class + strlen(GLUE_PREFIX);
        if (same_text(class, "WorkerGroup$Member") || same_text(class, "Compiler"))
            return FRAME_OF_HELPER;
        if (same_text(class, "Gate"))
            return FRAME_OF_STREAM;
        bool launches = same_text(method->name, "launch") || same_text(method->name, "execute");
        return launches || same_text(class, "Nest") ? FRAME_OF_LAUNCH : FRAME_OF_JDK;
    }
    if (starts_with(method->class, "java/util/stream/") && same_text(method->name, "compute"))
        return FRAME_OF_STREAM;
    return is_hopeless_method(method->class, method->name) ? FRAME_HOPELESS : FRAME_OF_JDK;
}

static void name_candidates(Candidates candidates, jclass owner, const MethodName *name, jmethodID method) {
    for (Candidate *it = candidates.items; it && it < candidates.items + candidates.count; it++) {
        if (it->source)
            continue;
        it->method = arena_format(&sampler.lasting, "%s.%s",
                                  class_display_name(&sampler.arena, &(Class){.name = name->class}), name->name);
        it->source = arena_format(&sampler.lasting, "%s",
                                  describe_position(&sampler.arena, owner, name, method, it->nest.header));
    }
}

static const KnownMethod *know(JNIEnv *env, jmethodID method) {
    KnownMethod *known = map_get(&sampler.methods, (uintptr_t)method, 0);
    if (known)
        return known;
    jclass owner;
    MethodName name = describe_method(env, &sampler.arena, method, &owner);
    known = arena_new(&sampler.arena, KnownMethod);
    known->name = name;
    known->role = role_of(&name);
    jint length;
    unsigned char *bytes;
    if (nests_may_concern(name.class, !name.is_jdks) &&
        !(*java.jvmti)->GetBytecodes(java.jvmti, method, &length, &bytes)) {
        known->loops = nests_in_code(name.class, bytes, (size_t)length);
        (*java.jvmti)->Deallocate(java.jvmti, bytes);
        name_candidates(known->loops.nests, owner, &name, method);
        name_candidates(known->loops.others, owner, &name, method);
    }
    (*env)->DeleteLocalRef(env, owner);
    map_put(&sampler.arena, &sampler.methods, (uintptr_t)method, 0, known);
    return known;
}

static void add_nests(Sample *sample, Candidates candidates, int64_t pc, uint32_t most) {
    for (uint32_t i = candidates.count; i-- > 0 && sample->count < MIN(most, MOST_SAMPLED_NESTS);)
        if (range_has(candidates.items[i].nest.range, (uint32_t)pc))
            sample->nests[sample->count++] = &candidates.items[i];
}

typedef struct {
    JNIEnv *env;
    jthread thread;
    Sample sample;
    bool runs_program;
} Walk;

/* The exclusion has had an effect only if there was a nest to leave alone. */
static void exclude_nests(Walk *walk, const KnownMethod *method, const jvmtiFrameInfo *frame) {
    add_nests(&walk->sample, method->loops.nests, frame->location, MOST_SAMPLED_NESTS);
    if (walk->sample.count)
        options_exclude(method->name.class, method->name.name);
    walk->sample.count = walk->sample.unspoiled = 0;
}

static void walk_stack(void *context) {
    Walk *walk = context;
    Sample *sample = &walk->sample;
    jvmtiFrameInfo frames[MOST_FRAMES];
    jint count = 0;
    (*java.jvmti)->GetStackTrace(java.jvmti, walk->thread, 0, MOST_FRAMES, frames, &count);
    bool is_spoiled = false, runs_program = false;
    for (jint i = 0; i < count; i++) {
        const KnownMethod *method = know(walk->env, frames[i].method);
        if (method->role == FRAME_OF_HELPER)
            return;
        runs_program |= method->role == FRAME_OF_PROGRAM || method->role == FRAME_EXCLUDED;
        sample->is_in_launch |= method->role == FRAME_OF_LAUNCH;
        sample->is_in_stream |= method->role == FRAME_OF_STREAM;
        is_spoiled |= method->role == FRAME_HOPELESS || method->role == FRAME_OF_STREAM;
        if (method->role == FRAME_EXCLUDED)
            exclude_nests(walk, method, &frames[i]);
        if (method->role == FRAME_EXCLUDED || method->role == FRAME_OF_STREAM)
            break;
        add_nests(sample, method->loops.nests, frames[i].location, MOST_SAMPLED_NESTS);
        /* Of loops without hooks, only the one that the time is spent in is of interest. */
        add_nests(sample, method->loops.others, frames[i].location, 1);
        sample->unspoiled = is_spoiled ? sample->unspoiled : sample->count;
    }
    /* A parallel stream has a site of its own for the loop over its elements. */
    while (sample->is_in_stream && sample->count && starts_with(sample->nests[sample->count - 1]->method, "java."))
        sample->count--;
    sample->unspoiled = MIN(sample->unspoiled, sample->count);
    walk->runs_program = runs_program || sample->is_in_launch || sample->is_in_stream;
}

/* Either arena may bail out. */
static void try_walk(void *walk) {
    arena_try(&sampler.arena, walk_stack, walk);
}

/* JVMTI's storage for a thread holds its processor time at the last sample. */
static int64_t time_since_last_sample(jthread thread) {
    jvmtiEnv *jvmti = java.jvmti;
    jint state;
    jlong ns;
    void *last;
    if ((*jvmti)->GetThreadState(jvmti, thread, &state) || !(state & JVMTI_THREAD_STATE_RUNNABLE) ||
        (*jvmti)->GetThreadCpuTime(jvmti, thread, &ns) || (*jvmti)->GetThreadLocalStorage(jvmti, thread, &last))
        return 0;
    (*jvmti)->SetThreadLocalStorage(jvmti, thread, (void *)(intptr_t)ns);
    return ns - (intptr_t)last;
}

/* Returns whether the thread is running the program. */
static bool sample_thread(JNIEnv *env, jthread thread, int64_t ns) {
    Walk walk = {env, thread, {(double)ns}};
    if (!arena_try(&sampler.lasting, try_walk, &walk) || !walk.runs_program)
        return false;
    Arming chosen[MOST_SAMPLED_NESTS];
    for (uint32_t i = discovery_note_sample(&walk.sample, chosen); i-- > 0;)
        nest_arm(env, chosen[i].candidate, chosen[i].offers);
    return true;
}

static void sample_threads(JNIEnv *env, const jthread *threads, jint count, int64_t interval_ns) {
    uint32_t busy = 0, sampled = 0;
    for (jint i = 0; i < count && sampled < MOST_THREADS; i++) {
        jthread thread = threads[(sampler.samples * MOST_THREADS + (uint32_t)i) % (uint32_t)count];
        int64_t ns = time_since_last_sample(thread);
        if (ns < interval_ns / MOST_THREADS)
            continue;
        sampled++;
        busy += sample_thread(env, thread, MIN(ns, interval_ns));
    }
    /* Workers rest for a moment between tasks. */
    sampler.busy_threads = MAX(busy, (3 * sampler.busy_threads + busy) / 4);
    discovery_note_interval(interval_ns, (uint32_t)(sampler.busy_threads + 0.5));
}

int64_t sampler_sample(JNIEnv *env) {
    int64_t now = clock_ns(), start = thread_clock_ns();
    jint count;
    jthread *threads;
    jvmtiError error = (*java.jvmti)->GetAllThreads(java.jvmti, &count, &threads);
    if (error)
        return error == JVMTI_ERROR_WRONG_PHASE ? 0 : longest_interval_ns;
    /* -Xcheck:jni counts the references that JVMTI made. */
    (*env)->EnsureLocalCapacity(env, count + MOST_FRAMES);
    caught(env);
    sample_threads(env, threads, count, MIN(now - sampler.last, 2 * longest_interval_ns));
    (*java.jvmti)->Deallocate(java.jvmti, (unsigned char *)threads);
    /* The first nest to be armed waits for the glue to be checked. */
    sampler.last = now = clock_ns();
    if (++sampler.samples % SAMPLES_REMEMBERED == 0 || nests_take_dead_loader()) {
        arena_release(&sampler.arena);
        sampler.arena = (Arena){0};
        sampler.methods = (Map){0};
    }
    Interest interest = discovery_take_interest();
    sampler.last_interest = interest != INTEREST_NONE ? now : sampler.last_interest;
    sampler.mean_cost_ns +=
        (MIN(thread_clock_ns() - start, 4 * sampler.mean_cost_ns + MILLISECOND / 10) - sampler.mean_cost_ns) / 8;
    int64_t interval = MIN((now - sampler.last_interest) / QUIET_DIVISOR, longest_interval_ns);
    return MAX(MAX(interval, shortest_interval_ns),
               (interest == INTEREST_KEEN ? KEEN_COST_FACTOR : COST_FACTOR) * sampler.mean_cost_ns);
}

bool sampler_start(JNIEnv *env) {
    sampler.last = sampler.last_interest = clock_ns();
    jclass class = (*env)->FindClass(env, GLUE_PREFIX "Sampler");
    jmethodID begin = caught(env) ? NULL : (*env)->GetStaticMethodID(env, class, "begin", "()V");
    if (caught(env) || !begin ||
        (*java.jvmti)->AddCapabilities(java.jvmti, &(jvmtiCapabilities){.can_get_thread_cpu_time = 1}))
        return false;
    (*env)->CallStaticVoidMethod(env, class, begin);
    return !caught(env);
}
