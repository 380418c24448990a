/* Where `auto` runs a site's launches, for streams and methods alike.
 *
 * A site starts on the JVM. Once it has taken long enough it is compiled for `cpu`, and for a GPU if the forecast
 * (forecast.h) is good. A new place gets a few trials (device/trial.h). Each size of launch then goes to the fastest
 * place, and a device counts as that only if it beats the JVM's floor (timing.h). The losers are tried again now and
 * then. An account (account.h) pays for whatever is speculative.
 *
 * The policy reads no clock and runs nothing: it is told the times. Any thread may call it. */
#pragma once

#include "device/trial.h"
#include "diag/report.h"
#include "placement/account.h"
#include "placement/forecast.h"
#include "placement/timing.h"
#include "placement/verdicts.h"

enum { SIZE_CLASSES = 64 };

/* Launches whose counts of elements have the same highest bit are taken to be alike. */
static inline int size_class(int64_t elements) {
    return 63 - __builtin_clzll((uint64_t)elements | 1);
}

/* What all the sites of a process share. */
typedef struct {
    Allowance allowance;
    uint32_t cores;
    /* Whether there may be such a device for `auto`. It must be quick, and start no driver. */
    bool (*may_exist)(Placement place);
    bool (*is_open)(Placement place);
    atomic_bool is_started[PLACE_COUNT]; /* its driver has been paid for */
    Verdicts *verdicts;                  /* or null */
    Allowance pool;                      /* the loop nests' */
} Placer;

typedef enum { UNCOMPILED, COMPILING, COMPILED, UNUSABLE } Readiness;

/* How one place stands with one size class. */
typedef struct {
    Timing timing;
    double retrial_ns; /* what trying it again may lose */
    double lost_ns;    /* what that has lost so far */
    bool is_in_burst;
    double held_until_ns; /* after a failure, it is left alone until the class's total reaches this */
    bool was_slow;        /* that failure was a trial that it lost */
    uint32_t failures;    /* in a row */
} Standing;

typedef struct {
    Standing places[PLACE_COUNT];
    int64_t elements; /* of its latest launch */
    double total_ns, total_elements;
    Profile profile; /* on `cpu`, for an element; it has no threads until there has been a launch there */
    bool is_in_scope;
    double longest_jvm_ns; /* that any one of a nest's calls has run there */
    double least_jvm_ns;   /* of a whole launch; 0 until there has been one */
    uintptr_t thread;      /* of its latest launch */
    double sharing;        /* the share of its recent launches that came from another thread than the last */
    uint32_t unreported;   /* launches since the tally and the verdict were brought up to date */
    Verdict *verdict;      /* or null */
} SizeClass;

typedef struct {
    Placer *placer;
    Tally *tally;
    uint64_t key; /* of its verdicts */
    bool is_nest; /* its calls are timed on the JVM before anything else, and can move part-way */
    _Atomic Readiness readiness[PLACE_COUNT];
    pthread_mutex_t lock;           /* guards all below */
    SizeClass *sizes[SIZE_CLASSES]; /* null until one is met */
    Account account;
    double total_ns, jvm_ns;
    uint32_t jvm_launches;
    double graph_ns;   /* that its compilations take when the cache has their code */
    double advance_ns; /* the credit that verdicts have given it */
    struct {
        double price_ns;     /* the credit that another compilation needs */
        uint32_t free_tries; /* that its last one has paid for */
        bool has_waited;     /* for a kernel, and in vain */
        bool has_stayed;     /* its arrays have, after a launch */
        bool copies_much;    /* a launch has brought home enough for a residency scope to pay */
    } devices[PLACE_COUNT];
    uint32_t short_calls, skipped_calls;
    uint32_t scope_candidates; /* launches that a residency scope would have helped */
    uint32_t lone_scopes;      /* scopes in a row that had no second launch */
} Policy;

void policy_init(Policy *policy, Placer *placer, Tally *tally, uint64_t key);
/* Before it is used. */
void policy_make_nest(Policy *policy);
void policy_release(Policy *policy);

typedef struct {
    int64_t elements;
    uintptr_t thread;
    bool is_call;        /* of a method, which cannot move part-way */
    bool is_cheap_start; /* a job can be made of it without listing or walking its elements */
    bool is_retry;       /* the first choice did not take it */
    bool is_in_scope;    /* its arrays may stay on a device afterwards */
    Placement holder;    /* the device that has them now; or the JVM */
    /* Of a nest's call. */
    bool can_move;  /* from the JVM, part-way */
    bool has_moved; /* a device has run some of it */
    int64_t jvm_ns; /* that it has run on the JVM */
} Request;

typedef struct {
    Placement place;
    int64_t lead_ns; /* unless 0, the stream starts on the JVM, and may move after this long */
} Decision;

/* A place with no kernel is chosen so that it gets one. Unless the launch then waits, it is asked for again. */
Decision policy_choose(Policy *policy, const Request *request);

/* How far a stream has got on the JVM: in all, and lately. The latter is 0 once a device has taken part. */
typedef struct {
    int64_t elements, done, ns, recent_done, recent_ns;
} Progress;

typedef enum { MOVE_WAIT, MOVE_COMPILE, MOVE_NOW, MOVE_NEVER } Move;

/* What to do about the rest of it. */
Move policy_poll(Policy *policy, Placement place, const Progress *progress);

/* What a launch on a device is allowed. */
typedef struct {
    Rival rival;
    bool is_first;         /* of its size on this device, so it should be one that can be abandoned */
    uint32_t most_objects; /* for Heap.most_objects */
    bool seeks_gpu;        /* so its profile is wanted, though it may be no trial */
} Terms;

/* `has_moved`: the launch is part of a stream that began on the JVM. */
Terms policy_terms(Policy *policy, Placement place, int64_t elements, bool has_moved);
/* How long a launch may wait for its kernel. For a method, this changes once the compiler has seen its work. */
int64_t policy_patience_ns(Policy *policy, Placement place, int64_t elements, bool is_call);
/* The time that the JVM is thought to need; 0 if that is not known. */
double policy_jvm_ns(Policy *policy, int64_t elements);

/* How much of a nest's call of `elements` one launch may run. All of that is lost if the launch fails. */
int64_t policy_slice(Policy *policy, Placement place, int64_t elements);

typedef enum { OUTLOOK_OPEN, OUTLOOK_COMPILING, OUTLOOK_GAINS, OUTLOOK_LOSES } Outlook;

/* What devices have come to, for the size that has taken the most time. */
Outlook policy_outlook(Policy *policy);

/* Whether the site has the credit to compile in the background. */
bool policy_can_compile(Policy *policy, Placement place);
/* How much processor time that may take, beside a pool of `threads`. Walking objects has its own limit. */
int64_t policy_compile_limit_ns(Policy *policy, uint32_t threads);

/* notes.c: what has happened. */

/* `done` elements took `ns`: some of a launch of `elements`, all of it, or several such launches. */
void policy_note_run(Policy *policy, Placement place, int64_t elements, double done, int64_t ns);
/* Likewise, for a whole call of a method on the JVM. Gives how many more should go there unasked and untimed. */
uint32_t policy_note_call(Policy *policy, int64_t elements, int64_t ns);
/* How far a nest's call has got on the JVM. The recent part is what has not been noted yet. */
void policy_note_progress(Policy *policy, const Progress *progress);
/* The JVM has spent this long on a nest's calls without timing them. */
void policy_note_untimed(Policy *policy, double ns);
/* What a method's call has to do, in the operations of Ranges.work. That stands in for the JVM's time. */
void policy_note_work(Policy *policy, int64_t elements, double work);
/* The parts of a launch on a device, scaled to all of its elements. */
void policy_note_profile(Policy *policy, Placement place, int64_t elements, const Profile *launch);
/* An attempt took `ns` and ran nothing. `was_slow`: it was given up, so the next process had better not repeat it. */
void policy_note_failure(Policy *policy, Placement place, int64_t elements, int64_t ns, bool was_slow);
/* A launch spent `ns` on nothing, through no fault of the place's. `waited_in_vain`: for a kernel that did not come. */
void policy_note_waste(Policy *policy, Placement place, int64_t ns, bool waited_in_vain);
/* A launch spent `ns` on keeping data on the device for later ones, which is no part of its own time. */
void policy_note_investment(Policy *policy, Placement place, int64_t elements, int64_t ns);

typedef struct {
    int64_t ns;       /* of one thread, */
    int64_t graph_ns; /* of which this was for the graph */
    uint32_t threads; /* beside a pool of so many */
    uint32_t objects; /* that the pool walked for it */
    bool was_stopped; /* for being too costly */
} CompilerCost;

/* Of one in the background. */
void policy_note_compilation(Policy *policy, Placement place, const CompilerCost *cost);

/* staying.c: residency scopes, for named devices too. */

/* Whether a launch that is the first of its scope should leave its arrays on the device. */
bool policy_lets_arrays_stay(Policy *policy, Placement place, bool adapts);
/* After a launch that left nothing there: whether to look for a scope among its callers now. */
bool policy_seeks_scope(Policy *policy, Placement place, int64_t elements, int64_t bytes_down, bool adapts);
void policy_note_scope(Policy *policy, uint32_t launches);
