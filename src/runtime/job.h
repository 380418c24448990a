/* One parallel stream, as the JVM side presents it: an object whose item(int) does the work for one index. */
#pragma once

#include "device/device.h"
#include "front/classes.h"
#include "heap/heap.h"
#include "opt/ranges.h"

enum {
    JOB_EXPLICIT = 1, /* an accelerator's kernel, which waits for its compilation and answers for its own races */
    JOB_FUSED = 2,    /* several of those, which may run as one only if each item keeps to its own elements */
    JOB_COMPILE_ONLY = 4,
};

typedef struct Residence Residence;
typedef struct Job Job;
struct Job {
    int32_t first;
    uint32_t count;
    int64_t elements; /* of the stream; an item may cover several */
    uint32_t threads;
    Heap *heap;
    Residence *residence; /* where its arrays may stay afterwards; or null */
    unsigned flags;
    /* Forgets the heap's numbering, and any failure. */
    void (*reset)(Job *job);
    /* Runs the items in a bitmap as Java, in order, stopping after about `ns` unless that is 0. Gives how many of
     * `count` it got past; or -1 if one threw, which ends the stream. */
    int64_t (*run_on_jvm)(Job *job, int32_t first, uint32_t count, const uint32_t *bitmap, int64_t ns);
    /* Ends the stream with an error, when its results are partly written and the rest are lost. */
    void (*abandon)(Job *job, const char *why);
    bool (*is_initialized)(Job *job, int32_t class_id);
    /* How often these classes have been redefined, in all; negative if one is gone. */
    int64_t (*redefinitions)(Job *job, const int32_t *class_ids, uint32_t count);
    /* Looks among the caller's frames for loops over which arrays could stay on a device (jvm/scopes.c). */
    void (*find_scopes)(Job *job, const char *source);
    /* Calls `work` on a new thread with a deep stack, and a job of its own. False if no thread could start. */
    bool (*spawn)(Job *job, void (*work)(Job *job, void *context), void *context);
    /* For that thread only. Both bail out on failure. */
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
