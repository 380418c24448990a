/* Chooses which loop nests to try, from samples of the threads' stacks.
 *
 * A sample shows a chain of nests, one inside the next, across calls. The outermost has the most to gain, since it
 * makes one launch of all the others, so it is armed first. The next gets its turn when that one has been declined, has
 * lost its trial, or is slow to reach its hooks. From then on a nest's calls are placed by its site's policy, as any
 * others are. What was found is saved among the verdicts. */
#pragma once

#include "classfile/nests.h"
#include "runtime/site.h"

enum { NO_HOOKS = -1 };

/* It lasts for the life of the process. */
typedef struct Candidate {
    int32_t id; /* of its hooks; NO_HOOKS for a loop that is only to be reported */
    Nest nest;
    uint64_t fingerprint;                    /* of its method's code */
    uint64_t key;                            /* from the contents of its class */
    const char *source, *method;             /* for the report; set before it is sampled */
    const char *root_name, *root_descriptor; /* its method's, once it has a site */
    bool is_expected;                        /* it is armed from the start */
    /* The rest is guarded by discovery's lock. Times are of the samples that it was in. */
    struct Candidate *next_sampled;
    uint64_t last_sample;
    double ns, jvm_ns;
    double spoiled_ns;               /* in code that never compiles */
    double due_ns;                   /* the jvm_ns at which an earlier process's failure no longer counts */
    double armed_at_ns, heard_at_ns; /* its jvm_ns when it was first armed, and when a call was last timed */
    double rearm_at_ns;              /* for one that loses, which is timed ever more seldom */
    double iteration_ns;             /* in its latest call; 0 if that is not known */
    bool awaits_call;                /* no short call has ended since it was last armed */
    double awaited_at_ns;            /* its jvm_ns when that began */
    Site *site;                      /* that of the latest such call */
    uint32_t site_count;
    SiteRecord *record;             /* of the site that has taken the most time */
    const struct Candidate *holder; /* an outer nest that was seen to be offloaded */
} Candidate;

enum { MOST_SAMPLED_NESTS = 32 };

typedef struct {
    double ns;
    Candidate *nests[MOST_SAMPLED_NESTS]; /* the innermost first */
    uint32_t count;
    uint32_t unspoiled; /* so many of them are inside any call that never compiles */
    bool is_in_launch;  /* or in the hooks, of the innermost nest or of something inside it */
    bool is_in_stream;  /* a parallel one */
} Sample;

/* Takes up what the last process found. Returns whether the nest should be armed at once. */
bool discovery_recall(Candidate *candidate);
typedef struct {
    const Candidate *candidate;
    bool offers; /* a call that is under way should come to the hook too */
} Arming;

/* Fills `chosen` with the nests that should now be armed. Gives their number. */
uint32_t discovery_note_sample(const Sample *sample, Arming *chosen);
/* Since the last call: whether samples have shown a nest that may become hot, or one that waits for its next offer. */
typedef enum { INTEREST_NONE, INTEREST_MILD, INTEREST_KEEN } Interest;
Interest discovery_take_interest(void);

/* Null if there is no memory. */
Site *discovery_new_site(Candidate *candidate, const SiteName *name, MethodRoot root);
void discovery_release_site(Candidate *candidate, Site *site);
/* The JVM has run more of a call. Returns whether such calls are worth timing. */
bool discovery_note_progress(Candidate *candidate, Site *site, const Progress *progress);

/* A call has taken `ns` for each 1 that its counter moved. `is_short`: it has ended, sooner than a sample could
 * have moved it. */
void discovery_note_pace(Candidate *candidate, double ns, bool is_short);

/* For the last `ns`, so many threads have been running the program's code. */
void discovery_note_interval(int64_t ns, uint32_t busy_threads);
/* Its own, and its share of the idle ones. */
uint32_t discovery_cores_for_caller(void);

/* Leaves the verdicts, and the hottest loops for the report. */
void discovery_finish(void);
