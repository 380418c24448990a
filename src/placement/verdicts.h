/* What the last processes of a program found out about its sites, kept in the cache so that the next can begin there.
 * A verdict is only a lead: launches are still timed, and one that contradicts it ends it. */
#pragma once

#include "base/disk_cache.h"
#include "diag/options.h"

/* For one size of one site. */
typedef struct {
    uint64_t key;
    float ns[PLACE_COUNT];       /* for an element; 0 if it is not known */
    float retrial[PLACE_COUNT];  /* see Standing.retrial_ns */
    float hold_ns[PLACE_COUNT];  /* what is left of one that a lost trial began */
    float price_ns[PLACE_COUNT]; /* of a compilation, if one was stopped */
    float graph_ns;              /* see Policy */
    float total_ns, saved_ns;    /* in the last process that ran it */
    uint8_t age;                 /* the processes since that one */
    uint8_t place;               /* the fastest */
    bool is_claimed;
} Verdict;

enum { MOST_VERDICTS = 1024 };

typedef struct {
    pthread_mutex_t lock;
    uint32_t count;
    Verdict all[MOST_VERDICTS];
} Verdicts;

/* A damaged entry, or another version's, gives none. */
void verdicts_load(Verdicts *verdicts, const char *folder, CacheKey program);
void verdicts_save(Verdicts *verdicts, const char *folder, CacheKey program);
/* The GPU that the last process found to be worth its start; or the JVM. Call it before any is claimed. */
Placement verdicts_gpu(const Verdicts *verdicts);
/* A copy of the one with this key; a blank one if there is none. */
Verdict verdicts_find(Verdicts *verdicts, uint64_t key);
/* Gives the caller the verdict with this key, or a blank one, to keep up to date. Sites that share a key are told apart
 * by the order in which they ask. Null if there is no room. */
Verdict *verdicts_claim(Verdicts *verdicts, uint64_t key);
