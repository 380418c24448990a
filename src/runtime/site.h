/* A site is one pipeline of lambdas, offloaded method or explicit kernel: its kernels, its timings and its record in
 * the report. */
#pragma once

#include <stdatomic.h>

#include "diag/events.h"
#include "memory/layout.h"
#include "method/plan.h"
#include "runtime/account.h"
#include "runtime/job.h"
#include "runtime/ordering.h"

enum { KERNELS_PER_DEVICE = 48, SIZE_CLASSES = 64 };

/* Code for one shape of a site's objects; or, without code, the fact that this shape stays on the JVM. */
typedef struct {
    Arena arena;
    atomic_uint references;
    Device *device;
    Code *code;
    MethodPlan *method; /* in place of code */
    Graph *graph;
    Shape *shape;
    Ordering ordering;
    Listing readable; /* of an explicit kernel */
    Vec(int32_t) awaited_classes;
    Vec(int32_t) code_classes; /* with `redefinitions`, as in ClassSource */
    int64_t redefinitions;
    Vec(TraceStep) trace; /* see trace.h; it may be empty */
    atomic_uint last_object_count;
    atomic_uint futile_launches; /* in a row, that handed nearly every item back */
    _Atomic(const char *) declined;
} Kernel;

typedef struct {
    Kernel *kernels[KERNELS_PER_DEVICE]; /* the most recently used first */
    uint32_t kernel_count, compilations, failures;
    bool compiling, refused;
    bool unsupported; /* refused because of its code */
    bool is_untried;  /* a kernel has been paid for, and not yet chosen */
    double price_ns;  /* the credit that another compilation needs */
} SiteDevice;

typedef struct {
    double ns_per_element, last_sample;
    uint32_t samples, whole_runs;
    bool in_burst;
} Timing;

typedef struct {
    Timing places[PLACE_COUNT];
    uint32_t launches, probes;
    double device_ns;
    double warming_ns; /* what tries that warm up a place may still lose */
} SizeClass;

typedef struct {
    SiteRecord *record;
    atomic_uint references;
    MethodRoot method;            /* it has no name unless the site is an offloaded method */
    _Atomic double method_work;   /* of the call that was last compiled for, as in Ranges */
    atomic_uint copying_launches; /* that brought their arrays home */
    atomic_uint lone_scopes;      /* residency scopes in a row that had no second launch */
    pthread_mutex_t lock;         /* guards all below; never held across a call that may block */
    pthread_cond_t compiled;
    SiteDevice devices[PLACE_COUNT];
    Needs needs;
    SizeClass sizes[SIZE_CLASSES];
    double total_ns;
    Account account;
    bool has_stayed; /* it has been launched where its arrays may stay on a device */
} Site;

/* Null if there is no memory. */
Site *site_new(const char *source, const char *class, const char *method);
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
bool site_is_compiling(Site *site, Placement place);
void kernel_release(Kernel *kernel);
/* Whether a class that it was compiled from has been redefined. */
bool kernel_is_outdated(const Kernel *kernel, Job *job);
