/* Work that the JVM side hands over: an object whose item(int) does the work for one index. A stream, a call of an
 * offloaded method and an explicit kernel all come as jobs. */
#pragma once

#include "device/device.h"
#include "front/classes.h"
#include "heap/heap.h"
#include "opt/ranges.h"

enum {
    JOB_EXPLICIT = 1, /* an accelerator's kernel, which waits for its compilation and answers for its own races */
    JOB_FUSED = 2,    /* several of those, which may run as one only if each item keeps to its own elements */
    JOB_COMPILE_ONLY = 4,
    JOB_HAS_RESULTS = 8,   /* one of the arrays that its items write is the job's own, which the program never sees */
    JOB_SPECULATIVE = 16,  /* its items may run twice, or for nothing, so they may write nothing else */
    JOB_MAY_PROBE = 32,    /* the JVM can run one of its items out of turn, to initialise a class */
    JOB_PROBED = 64,       /* and has just done so */
    JOB_COUNTED = 128,     /* the report has its items already, from before the probe */
    JOB_SHARES_POOL = 256, /* it is one leaf of a stream whose others are running too */
    JOB_RUNS_AHEAD = 512,  /* its items may run for nothing, so they may write only the job's two arrays of results */
    JOB_STEP = 1024,       /* it is one of several that make up a launch, which the host times as a whole */
};

typedef struct Residency Residency;
typedef struct Job Job;
struct Job {
    int32_t first;
    uint32_t count;
    const uint32_t *todo; /* a bitmap of the items that are yet to run */
    int64_t elements;     /* an item may cover several */
    int64_t whole;        /* the elements of the stream that the job is part of */
    uint32_t threads;
    Heap *heap;
    Residency *residency; /* where its arrays may stay afterwards; or null */
    unsigned flags;
    /* Forgets the heap's numbering, and any failure. */
    void (*reset)(Job *job);
    bool (*is_initialized)(Job *job, int32_t class_id);
    /* How often these classes have been redefined, in all; negative if one is gone. */
    int64_t (*redefinitions)(Job *job, const int32_t *class_ids, uint32_t count);
    /* Whether no other thread can run any of the program's code until the caller gives it some. */
    bool (*is_alone)(Job *job);
    /* Looks among the caller's frames for loops over which arrays could stay on a device (jvm/scopes.c). */
    void (*find_scopes)(Job *job, const char *source);
    /* Whether the program may soon need the room that the job's objects take. */
    bool (*heap_is_crowded)(Job *job);
    /* Queues `work` for a compiler thread, where it gets a job of its own. Urgent work goes first; any other loses its
     * objects if the program needs their room. False if it cannot be queued. */
    bool (*queue_compilation)(Job *job, void (*work)(Job *job, void *context), void *context, bool is_urgent);
    /* Whether the compiler threads have long been waiting for locks, which the caller may hold. */
    bool (*compiler_is_blocked)(Job *job);
    /* For compiler threads only. Both bail out on failure. */
    ClassSource *(*classes)(Job *job, Arena *arena);
    const char *(*helper_path)(Job *job, Arena *arena);
};

/* The helper is large, so it is unpacked only for a device that needs it. */
static inline Listing job_translate(Job *job, const Device *device, Arena *arena, const Graph *graph,
                                    const Dumper *dumper) {
    return device->backend->translate(arena, graph, device->backend->uses_helper ? job->helper_path(job, arena) : NULL,
                                      dumper);
}

static inline Range job_items(const Job *job) {
    return (Range){job->first, (int64_t)job->first + job->count - 1};
}

static inline bool has_whole_rows(const Job *job, const Tiling *tiling, const int64_t *args) {
    int64_t width = tiling->flat ? launch_value(tiling->width, args) : 1;
    return job->first % width == 0 && job->count % width == 0;
}
