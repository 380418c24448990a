/* When arrays should stay on a device between launches. Looking for a scope takes time, its hooks cost the program its
 * compiled code, and whole arrays cost more to copy than ranges do. */
#include "placement/sizes.h"

/* The bytes that a launch must bring home for a scope to help. `cpu` copies a little in no time. */
enum { SMALLEST_DOWNLOAD = 64, SMALLEST_CPU_DOWNLOAD = 64 << 10 };
/* A site with fewer launches than this on `cpu` is not in a loop that a GPU could hold arrays for. */
enum { FEWEST_IN_A_LOOP = 24 };

static bool is_power_of_two(uint32_t count) {
    return !(count & (count - 1));
}

/* Scopes that never see a second launch become rare. `cpu` does better in place, if it can work there. */
bool policy_lets_arrays_stay(Policy *policy, Placement place, bool adapts) {
    pthread_mutex_lock(&policy->lock);
    bool stays = !adapts || is_gpu(place) || policy->devices[place].copies_much;
    if (stays && policy->lone_scopes >= 2)
        stays = is_power_of_two(++policy->lone_scopes);
    /* What it took while it had to copy for every launch says nothing about a scope. */
    for (int i = 0; i < SIZE_CLASSES && stays && !policy->devices[place].has_stayed; i++)
        if (policy->sizes[i])
            timing_restart(&policy->sizes[i]->places[place].timing);
    policy->devices[place].has_stayed |= stays;
    pthread_mutex_unlock(&policy->lock);
    return stays;
}

static bool would_help_gpu(Policy *policy, int64_t elements) {
    const SizeClass *size = size_of(policy, elements);
    return size && !size->is_in_scope && size->total_elements >= (double)(elements * FEWEST_IN_A_LOOP) &&
           size_promise_ns(policy, size, true) > 0 && gpu_for(policy) != PLACE_JVM;
}

/* Callers may differ, so it looks again, ever more rarely. */
bool policy_seeks_scope(Policy *policy, Placement place, int64_t elements, int64_t bytes_down, bool adapts) {
    bool is_chosen_cpu = adapts && place == PLACE_CPU;
    pthread_mutex_lock(&policy->lock);
    bool copies_much = bytes_down > (is_chosen_cpu ? SMALLEST_CPU_DOWNLOAD : SMALLEST_DOWNLOAD);
    policy->devices[place].copies_much |= copies_much;
    bool helps_gpu = is_chosen_cpu && would_help_gpu(policy, elements);
    /* A site that is slow on `cpu` may not come back there for a long time. */
    policy->scope_candidates += helps_gpu && !policy->scope_candidates;
    uint32_t count = copies_much || helps_gpu ? ++policy->scope_candidates : 0;
    pthread_mutex_unlock(&policy->lock);
    return count > 1 && is_power_of_two(count) && __builtin_ctz(count) % 3 == 1;
}

void policy_note_scope(Policy *policy, uint32_t launches) {
    pthread_mutex_lock(&policy->lock);
    policy->lone_scopes = launches == 1 ? policy->lone_scopes + 1 : 0;
    pthread_mutex_unlock(&policy->lock);
}
