/* Chooses where each stream or call runs: on the device that the user named, by the site's policy
 * (placement/policy.h), or at random for tests. */
#pragma once

#include "runtime/site.h"

/* Whether launches go by their policies, and wait for a compiler only as long as those allow. */
static inline bool placement_adapts(void) {
    return options_device() == PLACE_AUTO && !options_shuffle();
}

/* Nobody asked for a nest to move, so it goes by its policy even where a device is named. */
static inline bool site_adapts(const Site *site) {
    return site->method.nest ? options_discovery() != DISCOVERY_EAGER : placement_adapts();
}

Placer *process_placer(void);
/* Opens a device on a thread of its own, as thread_start() makes them. */
bool place_start(Placement place, pthread_t *thread);
/* Takes up the verdicts that this program's last process left in the folder, and starts any GPU that they chose. */
void placement_start(const char *folder, CacheKey program);
/* Leaves this process's verdicts there. */
void placement_stop(void);

/* Fills in what the request says of the residency, which may be null. */
Decision site_choose(Site *site, Request request, const Residency *residency);
Move site_poll(Site *site, Placement place, const Progress *progress);
/* How many items a reduction should be cut into; 0 if groups of threads should combine its parts on the device. */
uint32_t site_fold_items(const Site *site, Placement place, uint32_t threads, uint32_t elements);

/* For bromo.shuffle: the next of a seeded sequence of numbers below `bound`. */
uint32_t shuffle_next(uint32_t bound);
