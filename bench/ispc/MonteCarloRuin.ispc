#include "stream.isph"

static const uniform int64 SEED = 20240611;
static const uniform double CAPITAL = 25;
static const uniform double PREMIUM = 1.1d;
static const uniform double CLAIM_CHANCE = 0.25d;

// SplitMix64, which is what SplittableRandom.nextDouble computes.
static inline double next_double(uint64 &state) {
    state += 0x9E3779B97F4A7C15ull;
    uint64 z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ull;
    z = (z ^ z >> 27) * 0x94D049BB133111EBull;
    return (double)(int64)((z ^ z >> 31) >> 11) * (1.0d / (1ll << 53));
}

static inline bool is_ruined(int trial, uniform int weeks) {
    uint64 random = SEED + trial;
    double reserve = CAPITAL;
    for (uniform int week = 0; week < weeks; week++) {
        reserve += PREMIUM;
        if (next_double(random) < CLAIM_CHANCE) {
            double severity = next_double(random);
            reserve -= 12 * severity * severity;
        }
        if (reserve < 0) {
            return true;
        }
    }
    return false;
}

static task void count_share(uniform int trials, uniform int weeks, uniform int64 *uniform total) {
    int ruined = 0;
    foreach_item (trial, trials) {
        if (is_ruined(trial, weeks)) {
            ruined++;
        }
    }
    atomic_add_global(total, (uniform int64)reduce_add(ruined));
}

export uniform int64 count_ruined(uniform int trials, uniform int weeks) {
    uniform int64 total = 0;
    launch_over(trials) count_share(trials, weeks, &total);
    sync;
    return total;
}
