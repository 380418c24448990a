#include "placement/verdicts.h"

#include <stdlib.h>

#include "base/clock.h"

enum { OLDEST = 8 };
/* A site that takes less is not compiled in any case. */
static const float least_total_ns = 5 * MILLISECOND;
/* Half of it then pays for the driver. */
static const float least_saving_for_a_gpu_ns = 250e6F;

void verdicts_load(Verdicts *verdicts, const char *folder, CacheKey program) {
    uint64_t size;
    Verdict *saved = cache_read(folder, program, &size);
    if (saved && size % sizeof *saved == 0 && size <= sizeof verdicts->all) {
        memcpy(verdicts->all, saved, size);
        verdicts->count = (uint32_t)(size / sizeof *saved);
    }
    free(saved);
}

void verdicts_save(Verdicts *verdicts, const char *folder, CacheKey program) {
    pthread_mutex_lock(&verdicts->lock);
    Verdict *kept = calloc(verdicts->count + 1, sizeof *kept);
    uint32_t count = 0;
    bool has_news = false;
    for (const Verdict *verdict = verdicts->all; kept && verdict < verdicts->all + verdicts->count; verdict++) {
        bool matters = verdict->total_ns >= least_total_ns || verdict->saved_ns >= least_total_ns;
        has_news |= matters || verdict->place != PLACE_JVM;
        if (matters && verdict->age < OLDEST) {
            kept[count] = *verdict;
            kept[count].age += !verdict->is_claimed;
            kept[count++].is_claimed = false;
        }
    }
    pthread_mutex_unlock(&verdicts->lock);
    if (has_news)
        cache_write(folder, program, kept, MAX(count, 1) * sizeof *kept);
    free(kept);
}

Placement verdicts_gpu(const Verdicts *verdicts) {
    for (const Verdict *verdict = verdicts->all; verdict < verdicts->all + verdicts->count; verdict++)
        if (verdict->age == 0 && verdict->place > PLACE_CPU && verdict->saved_ns >= least_saving_for_a_gpu_ns)
            return verdict->place;
    return PLACE_JVM;
}

Verdict verdicts_find(Verdicts *verdicts, uint64_t key) {
    Verdict found = {0};
    pthread_mutex_lock(&verdicts->lock);
    for (const Verdict *verdict = verdicts->all; verdict < verdicts->all + verdicts->count && !found.key; verdict++)
        found = verdict->key == key ? *verdict : found;
    pthread_mutex_unlock(&verdicts->lock);
    return found;
}

Verdict *verdicts_claim(Verdicts *verdicts, uint64_t key) {
    pthread_mutex_lock(&verdicts->lock);
    Verdict *found = verdicts->all, *end = found + verdicts->count;
    while (found < end && (found->key != key || found->is_claimed))
        found++;
    if (found == end && verdicts->count < MOST_VERDICTS)
        verdicts->all[verdicts->count++] = (Verdict){key};
    else if (found == end)
        found = NULL;
    if (found) {
        found->is_claimed = true;
        found->age = 0;
    }
    pthread_mutex_unlock(&verdicts->lock);
    return found;
}
