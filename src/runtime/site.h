/* A site is one pipeline of lambdas: its kernels, its timings and its line in the report. */
#pragma once

#include <stdatomic.h>

#include "diag/options.h"
#include "method/plan.h"
#include "runtime/job.h"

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
    Listing readable; /* of an explicit kernel */
    Vec(int32_t) awaited_classes;
    Vec(int32_t) code_classes; /* with `redefinitions`, as in ClassSource */
    int64_t redefinitions;
    Vec(TraceStep) trace; /* see plans.c; empty if its launches cannot be repeated */
    atomic_uint last_object_count;
    _Atomic(const char *) declined;
} Kernel;

/* What launches have turned out to need. It only grows. */
typedef struct {
    uint32_t scratch_limit;
    double objects_per_item, bytes_per_item;
    bool runs_long; /* an item outlasted its fuel, so arrays are copied instead of pinned */
} Needs;

typedef struct {
    Kernel *kernels[KERNELS_PER_DEVICE]; /* the most recently used first */
    uint32_t kernel_count, compilations, failures;
    bool compiling, refused;
    bool unsupported; /* refused because of its code */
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

/* What the report says of a site. It outlives the site. */
typedef struct SiteRecord {
    struct SiteRecord *next;
    atomic_long runs[PLACE_COUNT], items, handed_back, bytes_up, bytes_down;
    char declined[sizeof(((Status *)0)->message)]; /* guarded by the report's lock */
    char *sequential; /* likewise: a line for each of a method's sequential loops, or null */
    char source[];
} SiteRecord;

typedef struct {
    SiteRecord *record;
    atomic_uint references;
    MethodRoot method;            /* it has no name unless the site is an offloaded method */
    _Atomic double method_work;   /* of the call that was last compiled for, as in Ranges */
    atomic_uint copying_launches; /* that brought their arrays home */
    atomic_uint lone_stays;       /* in a row, that had no second launch */
    pthread_mutex_t lock;         /* guards all below; never held across a call that may block */
    pthread_cond_t compiled;
    SiteDevice devices[PLACE_COUNT];
    Needs needs;
    SizeClass sizes[SIZE_CLASSES];
    double total_ns;
    bool has_stayed; /* it has been launched where its arrays may stay on a device */
} Site;

/* site.c. Null if there is no memory. */
Site *site_new(const char *source, const char *class, const char *method);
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

/* compile.c */
typedef enum { COMPILE_DONE, COMPILE_PENDING, COMPILE_FAILED } CompileOutcome;
/* Adds a kernel that fits the job, unless another thread has added one since `compilations` was read. Without `wait`
 * this happens in the background. */
CompileOutcome site_compile(Site *site, Placement place, Job *job, uint32_t compilations, bool skips_items, bool wait);

/* schedule.c */
typedef struct {
    Placement place;
    bool started; /* if not, none of it has run */
    bool mixed;   /* part of it was timed on the JVM, so its whole time says little */
} JobOutcome;

JobOutcome site_run(Site *site, Placement place, Job *job);

/* placement.c. `cheap_to_start` says that a job can be made without listing the elements. */
Placement site_choose(Site *site, int64_t elements, bool cheap_to_start, const Residence *residence);
/* How many items a reduction should be cut into. */
uint32_t place_fold_items(Placement place, uint32_t threads);
/* Notes that `timed` of a stream's `elements` took `ns`. */
void site_note_time(Site *site, Placement place, int64_t elements, double timed, int64_t ns);
/* Notes that a device did not take a stream, so that `auto` stops offering it ones of that size. */
void site_note_refusal(Site *site, Placement place, int64_t elements);
/* For streams of about this size; 0 if the site has never been timed on the JVM. */
double site_jvm_ns_per_element(Site *site, int64_t elements);
/* How long a launch should first run on the JVM, if at all. The JVM's early times are those of cold code, and may be a
 * hundred times too high; a probe warms it, and finishes only if it is a close rival. */
int64_t site_take_probe(Site *site, Placement place, int64_t elements);
/* Likewise for a method, which cannot be probed in part: whether the JVM, cold or never timed, may yet beat `place`. */
bool site_jvm_deserves_call(Site *site, Placement place, int64_t elements);

/* report.c */
SiteRecord *report_add(const char *source);
void report_forget(SiteRecord *record);
void report_decline(SiteRecord *record, const char *why);
void report_reason(const SiteRecord *record, Status *why);
void report_sequential_loops(SiteRecord *record, const char *lines);
void report_write(void);
