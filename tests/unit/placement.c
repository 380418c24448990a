/* `auto` against devices whose costs are chosen to mislead it. No clock is read: a simulated program reports the times.
 */
#include "runtime/placement.h"

#include <math.h>

#include "base/clock.h"
#include "unit.h"

#define ELEMENTS (1 << 20)
#define THREADS 2
#define TILES 64

typedef struct {
    double jvm_ns, compile_ns;
    double (*slowdown)(int launch); /* of `cpu` against the JVM */
    int launches;
} Simulated;

/* As the executor and the cpu device do it: a trial is checked after each tile. */
static double launch_on_cpu(Site *site, double jvm_ns, double cpu_ns) {
    Rival rival = site_rival(site, PLACE_CPU, ELEMENTS);
    int tiles = 1;
    while (tiles < TILES && !is_behind(&rival, (double)ELEMENTS * tiles / TILES, cpu_ns * tiles / TILES))
        tiles++;
    double share = (double)tiles / TILES;
    site_note_time(site, PLACE_CPU, ELEMENTS, share * ELEMENTS, (int64_t)(share * cpu_ns));
    return share * cpu_ns + (1 - share) * jvm_ns;
}

/* Gives what that takes from the pool. */
static double compile_for_cpu(Site *site, double ns) {
    double limit = (double)site_compile_limit_ns(site, THREADS);
    site_note_compilation(site, PLACE_CPU, (int64_t)MIN(ns, limit), THREADS, ns > limit);
    site->devices[PLACE_CPU].kernel_count = ns <= limit;
    return MIN(ns, limit) / THREADS;
}

/* Gives the whole time. */
static double simulate(Simulated program) {
    assert_true(options_set(&(Properties){"auto"}, &(Status){0}));
    Allowance allowance = ACCOUNT_ALLOWANCE;
    Site *site = site_new("Fake.java:1", "Fake", "main");
    site->account.allowance = &allowance;
    for (Placement place = PLACE_CPU + 1; place < PLACE_COUNT; place++)
        site_refuse(site, place, NULL);
    double total = 0;
    for (int launch = 0; launch < program.launches; launch++) {
        Choice choice = site_choose(site, ELEMENTS, false, NULL);
        if (choice.place == PLACE_CPU && site->devices[PLACE_CPU].kernel_count) {
            total += launch_on_cpu(site, program.jvm_ns, program.jvm_ns * program.slowdown(launch));
            continue;
        }
        total += program.jvm_ns + (choice.place == PLACE_CPU ? compile_for_cpu(site, program.compile_ns) : 0);
        site_note_time(site, PLACE_JVM, ELEMENTS, ELEMENTS, (int64_t)program.jvm_ns);
    }
    site->devices[PLACE_CPU].kernel_count = 0;
    site_release(site);
    return total;
}

static double hopeless(int launch) {
    (void)launch;
    return 25;
}

static double a_little_slower(int launch) {
    (void)launch;
    return 1.3;
}

static double ever_slower(int launch) {
    return 1 + launch / 4.0;
}

static double fast(int launch) {
    (void)launch;
    return 0.1;
}

TEST(auto_loses_a_bounded_share_to_a_slower_device) {
    double (*const curves[])(int) = {hopeless, a_little_slower, ever_slower};
    for (size_t curve = 0; curve < COUNT_OF(curves); curve++) {
        for (int size = 0; size < 4; size++) {
            for (int launches = 10; launches <= 1000; launches *= 10) {
                double jvm_ns = pow(10, size) * MILLISECOND, plain = jvm_ns * launches;
                double total = simulate((Simulated){jvm_ns, 100 * MILLISECOND, curves[curve], launches});
                if (total > 1.1 * plain + 100 * MILLISECOND)
                    fail_msg("curve %zu, %d launches of %g ns: %g times as long", curve, launches, jvm_ns,
                             total / plain);
            }
        }
    }
}

TEST(auto_loses_a_bounded_share_to_an_endless_compilation) {
    for (int launches = 10; launches <= 10000; launches *= 10) {
        double plain = 100.0 * MILLISECOND * launches;
        assert_true(simulate((Simulated){100 * MILLISECOND, 1e15, fast, launches}) < 1.1 * plain + 100 * MILLISECOND);
    }
}

TEST(auto_reaches_a_faster_device_by_the_third_launch) {
    double jvm_ns = 100 * MILLISECOND;
    assert_true(simulate((Simulated){jvm_ns, 250 * MILLISECOND, fast, 20}) <= (2 + 1.25 + 18 * 0.1) * jvm_ns + 1);
}

TEST(auto_pays_for_a_long_compilation_once_the_site_has_earned_it) {
    double jvm_ns = 1000 * MILLISECOND;
    assert_true(simulate((Simulated){jvm_ns, 2000 * MILLISECOND, fast, 1000}) < 0.2 * 1000 * jvm_ns);
}
