/* What the policy's files share. All of these need its lock. */
#pragma once

#include "placement/policy.h"

/* The class of this size, which starts from its verdict. Null if there is no memory. */
SizeClass *size_of(Policy *policy, int64_t elements);
/* Drops what was recalled, if a device's new sample shows that the work is no longer the same. */
void size_check_verdict(SizeClass *size, Placement place);
void size_update_verdict(Policy *policy, SizeClass *size);

/* For an element: the JVM's floor, or what a device is expected to need. 0 if that is not known. */
double size_expected_ns(const SizeClass *size, Placement place);
/* The fastest place that has a kernel, other than `except`. */
Placement size_fastest(const Policy *policy, const SizeClass *size, Placement except);
bool size_is_held(const SizeClass *size, Placement place);
/* The first kind of GPU that the machine may have and the site may use; or the JVM. One driver is enough. */
Placement gpu_for(const Policy *policy);
/* For an element: a GPU's forecast, if that is well ahead of the host; otherwise 0. */
double size_promise_ns(const Policy *policy, const SizeClass *size, bool stays);

/* A nest leaves this in the pool while it is compiled, so that others do not count on the same credit. */
#define COMPILATION_DEPOSIT 60e6

static inline bool is_gpu(Placement place) {
    return place > PLACE_CPU;
}

static inline bool is_unconfirmed(const SizeClass *size) {
    const Timing *jvm = &size->places[PLACE_JVM].timing;
    return jvm->whole_runs <= COLD_LAUNCHES && jvm->recalled == 0;
}

static inline void spend(Policy *policy, double ns) {
    account_spend(&policy->account, ns);
    policy->tally->saved_ns -= ns;
}
