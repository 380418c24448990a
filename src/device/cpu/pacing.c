#include "device/cpu/pacing.h"

#include "base/clock.h"

/* A step is one operation for all the lanes of a group, and takes about a nanosecond; a gather that misses the cache
 * takes hundreds. Scalar code does several operations in that time. */
static const double most_steps = 4e6, scalars_in_a_step = 8, fewest_steps_to_overrun = 2e4;
/* In the operations of Ranges.work, summed over items: some ten microseconds, which hide a look at the clock. */
static const double work_between_clocks = 2.5e5;
/* A group may have been slow only while its pages were new, so each launch forgets some of that. */
static const double forgetting = 0.95;
static const int64_t spell_ns = 3 * MILLISECOND, overrun_ns = 15 * MILLISECOND;

static int64_t thread_time_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 * MILLISECOND + used.tv_nsec;
}

Pacing pacing_plan(const Code *code, const Launch *launch, int64_t *args, uint32_t group) {
    Pacing pacing = {(Code *)code};
    double slowness = MAX(code->slowness, 1), work = launch->ranges->work + 1;
    if (slowness > 1)
        pacing.code->slowness = slowness * forgetting;
    double work_in_a_step = launch->graph->schedule.spread ? code->lanes : code->lanes == 1 ? scalars_in_a_step : 1;
    double most_work = most_steps * work_in_a_step / slowness, fueled = ration_fuel(launch, args, most_work);
    pacing.is_metered = fueled > 0;
    pacing.is_too_long = work > most_work;
    pacing.steps = MAX(work, fueled) / work_in_a_step;
    pacing.items_between_clocks = (int64_t)MAX(work_between_clocks / work / group, 1) * group;
    return pacing;
}

Spell spell_begin(const Pacing *pacing) {
    return (Spell){pacing, clock_ns() + spell_ns, pacing->steps > fewest_steps_to_overrun ? thread_time_ns() : 0};
}

bool spell_goes_on(Spell *spell, int64_t items) {
    const Pacing *pacing = spell->pacing;
    if ((spell->items += items) < pacing->items_between_clocks && !pacing->is_metered)
        return true;
    spell->items = 0;
    int64_t late_ns = clock_ns() - spell->deadline;
    /* Time in which the thread was not running says nothing about the kernel. */
    int64_t used_ns = spell->thread_ns && late_ns > overrun_ns - spell_ns ? thread_time_ns() - spell->thread_ns : 0;
    if ((spell->overran = used_ns > overrun_ns))
        pacing->code->slowness = most_steps / pacing->steps * (double)used_ns / (double)spell_ns;
    return late_ns < 0;
}
