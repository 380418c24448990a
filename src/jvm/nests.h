/* Loop nests in the JVM: their hooks, their flags, and the samples that find the hot ones (runtime/discovery.h). */
#pragma once

#include "jvm/jvm.h"
#include "runtime/discovery.h"

/* nests.c */
/* Whether the class is one whose nests get hooks. */
bool nests_may_concern(const char *name, bool has_loader);
/* Hooks the nests of a class file, in its arena. No other change may follow. */
void nests_patch(JNIEnv *env, jobject loader, ClassFile *file);

typedef struct {
    Candidate *items;
    uint32_t count;
} Candidates;

/* A method's loops, outer ones first. Those without hooks are known only if there is to be a report. */
typedef struct {
    Candidates nests, others;
} MethodCandidates;

/* `class` is named as in a class file. */
MethodCandidates nests_in_code(const char *class, const uint8_t *code, size_t length);
/* Whether a class with nests has been found to be unloaded, since the last call. */
bool nests_take_dead_loader(void);
Candidate *nest_by_id(int32_t id);
/* With `offers`, a call that is under way comes to its hook at the next iteration. */
void nest_arm(JNIEnv *env, const Candidate *candidate, bool offers);
/* From then on, classes get hooks as they load, and threads are sampled. */
void nests_start(JNIEnv *env);

/* nest_calls.c: registers the natives of BromoNest and BromoSampler. */
bool nests_link(JNIEnv *env);

/* sampler.c */
bool sampler_start(JNIEnv *env);
/* Takes one sample of each thread that is running. Gives how long to wait before the next, or 0 if there is no more. */
int64_t sampler_sample(JNIEnv *env);

/* methods.c: what JVMTI says of a method. The texts are in the arena. */
typedef struct {
    const char *class, *name, *descriptor; /* the class as in a class file */
    bool is_jdks;
} MethodName;

/* `*owner` is a local reference. Bails out if the class has been unloaded. */
MethodName describe_method(JNIEnv *env, Arena *arena, jmethodID method, jclass *owner);
/* File.java:12, or the class's name if it has no such file. */
const char *describe_position(Arena *arena, jclass owner, const MethodName *name, jmethodID method, int64_t pc);
