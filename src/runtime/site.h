/* A site is one pipeline of lambdas, offloaded method or explicit kernel: its kernels, its timings and its record in
 * the report. */
#pragma once

#include <stdatomic.h>

#include "diag/events.h"
#include "memory/layout.h"
#include "method/plan.h"
#include "placement/policy.h"
#include "runtime/arguments.h"
#include "runtime/job.h"
#include "runtime/ordering.h"

enum { KERNELS_PER_DEVICE = 48, MAX_SCRATCH_LIMIT = 1 << 21 };

/* Code for one shape of a site's objects; or, without code, the fact that this shape stays on the JVM. */
typedef struct {
    Arena arena;
    atomic_uint references;
    Device *device;
    Code *code;
    MethodPlan *method; /* in place of code */
    Graph *graph;
    KernelProofs proofs;
    Shape *shape;
    Prefetch prefetch;
    WalkPlan walk_plan;
    Ordering ordering;
    bool uses_thread_locals;
    Listing readable; /* of an explicit kernel */
    Vec(int32_t) awaited_classes;
    atomic_uint class_waits;   /* calls that it has left to the JVM for their sake */
    Vec(int32_t) code_classes; /* with `redefinitions`, as in ClassSource */
    int64_t redefinitions;
    Vec(TraceStep) trace; /* see trace.h; it may be empty */
    atomic_uint last_object_count;
    _Atomic uint64_t size_classes; /* a bit for each that it has been bound to */
    _Atomic(const char *) declined;
    uint8_t obstacle_stage; /* of that reason */
    /* Launches in a row that handed nearly every item back. After those it rests, and declines a number of launches. */
    atomic_uint futile_launches;
    atomic_int resting_launches;
    _Atomic(const char *) futility;
} Kernel;

typedef struct {
    Kernel *kernels[KERNELS_PER_DEVICE]; /* the most recently used first */
    uint32_t kernel_count, compilations, failures;
    bool compiling, refused;
    bool reads_objects; /* its compilation has yet to finish with those of the job that asked for it */
    bool unsupported;   /* refused because of its code */
} SiteDevice;

typedef struct {
    SiteRecord *record;
    atomic_uint references;
    MethodRoot method; /* it has no name unless the site is an offloaded method */
    Policy policy;
    _Atomic double element_work; /* of its last launch on `cpu`, as Ranges.work; 0 if that had no bound */
    pthread_mutex_t lock;        /* guards all below; never held across a call that may block */
    pthread_cond_t compiled;
    SiteDevice devices[PLACE_COUNT];
    Needs needs[SIZE_CLASSES]; /* by the job's elements, so that a few large items do not burden many small ones */
} Site;

typedef struct {
    const char *source; /* File.java:12 */
    const char *class, *method;
} SiteName;

/* `source` is its name in the report. Null if there is no memory. */
Site *site_new(const char *source, const SiteName *caller);
/* Tells its policy which devices have kernels. It needs the site's lock. */
void site_publish(Site *site, Placement place);
Needs site_needs(Site *site, int64_t elements);
/* Raises them to at least these. */
void site_raise_needs(Site *site, int64_t elements, Needs needs);
/* Keeps the site on the JVM if bromo.exclude covers this method of it. */
void site_apply_exclusions(Site *site, const char *class, const char *method);
void site_release(Site *site);
/* Keeps the site off one device, or off all if `place` is PLACE_AUTO. */
void site_refuse(Site *site, Placement place, const char *why);
/* The site's `index`th kernel for a device, which the caller must release; null if there are no more. */
Kernel *site_kernel(Site *site, Placement place, uint32_t index);
/* Makes it the first that launches try. */
void site_prefer(Site *site, Placement place, Kernel *kernel);
void site_retire(Site *site, Placement place, Kernel *kernel);
/* Whether it stayed off the device because of its code, and why. */
bool site_is_uncompilable(Site *site, Placement place, Status *why);
void kernel_release(Kernel *kernel);
/* Whether a class that it was compiled from has been redefined. */
bool kernel_is_outdated(const Kernel *kernel, Job *job);
