/* The policy against places whose costs are chosen to mislead it. No clock is read: a simulated program runs as the
 * glue and the executor would, and reports its times. */
#include <math.h>

#include "base/clock.h"
#include "placement/policy.h"
#include "unit.h"

#define ELEMENTS (1 << 20)
#define TILES 64
#define MS 1e6

typedef struct {
    double jvm_ns; /* of a warm launch */
    int launches;
    double (*cpu)(int launch); /* its time over the warm JVM's */
    double gpu;                /* likewise; 0 if there is none */
    double compile_ns;         /* of one thread */
    double cold_ns;            /* the JVM does nothing for this long */
    bool has_one_tile;         /* a launch on a device shows no progress until it ends */
    int refusal;               /* unless 0, devices refuse this launch */
    uint32_t cores;
    Verdicts *verdicts;
    bool stalls_again; /* `cold_ns` holds up its second launch too */
} Simulated;

typedef struct {
    Simulated program;
    Policy policy;
    double now, ready_at[PLACE_COUNT], cold_ns;
    int runs[PLACE_COUNT], first_run[PLACE_COUNT];
    Placement last;
    bool has_driver;
} Process;

static bool has_gpu;

static bool may_exist(Placement place) {
    return place == PLACE_CPU || (place == PLACE_CUDA && has_gpu);
}

static void compile(Process *p, Placement place) {
    if (p->policy.readiness[place] != UNCOMPILED || !policy_can_compile(&p->policy, place))
        return;
    double limit = (double)policy_compile_limit_ns(&p->policy, p->program.cores),
           ns = MIN(p->program.compile_ns, limit);
    bool is_stopped = p->program.compile_ns > limit;
    policy_note_compilation(&p->policy, place, &(CompilerCost){(int64_t)ns, 0, p->program.cores, 0, is_stopped});
    p->ready_at[place] = p->now + ns + (place == PLACE_CUDA ? 220 * MS : 0);
    p->now += ns / p->program.cores;
    p->has_driver |= place == PLACE_CUDA;
    p->policy.readiness[place] = is_stopped ? UNCOMPILED : COMPILING;
}

static bool has_kernel(Process *p, Placement place) {
    compile(p, place);
    if (p->policy.readiness[place] != COMPILING)
        return p->policy.readiness[place] == COMPILED;
    double wait = MIN((double)policy_patience_ns(&p->policy, place, ELEMENTS, false), p->ready_at[place] - p->now);
    p->now += MAX(wait, 0);
    bool is_ready = p->now >= p->ready_at[place];
    policy_note_waste(&p->policy, place, (int64_t)MAX(wait, 0), wait > 0 && !is_ready);
    p->policy.readiness[place] = is_ready ? COMPILED : COMPILING;
    return is_ready;
}

static void run_on_jvm(Process *p, double share) {
    double ns = share * p->program.jvm_ns + p->cold_ns;
    p->cold_ns = p->program.stalls_again ? p->cold_ns : 0;
    p->program.stalls_again = false;
    p->now += ns;
    if (share == 1)
        policy_note_run(&p->policy, PLACE_JVM, ELEMENTS, ELEMENTS, (int64_t)ns);
    p->last = PLACE_JVM;
}

/* False if nothing was done. */
static bool run_on_device(Process *p, Placement place, int launch) {
    double ns = p->program.jvm_ns * (place == PLACE_CPU ? p->program.cpu(launch) : p->program.gpu), done = 1;
    Rival rival = policy_terms(&p->policy, place, ELEMENTS, false).rival;
    bool may_stop = place == PLACE_CPU && !p->program.has_one_tile;
    for (int tile = TILES - 1; tile > 0 && may_stop; tile--)
        done = is_behind(&rival, (double)tile / TILES, ns * tile / TILES) ? (double)tile / TILES : done;
    bool is_abandoned = !may_stop && rival.ns > 0 && rival.stake_ns < ns &&
                        is_lost(&rival, p->program.has_one_tile ? 0 : rival.stake_ns / ns, rival.stake_ns + 1);
    bool is_refused = launch && launch == p->program.refusal;
    policy_note_profile(&p->policy, place, ELEMENTS, &(Profile){0, is_abandoned ? 0 : ns, 0, ELEMENTS});
    ns = is_refused ? 0.1 * MS : is_abandoned ? rival.stake_ns : done * ns;
    p->now += ns;
    if (is_abandoned || is_refused) {
        policy_note_failure(&p->policy, place, ELEMENTS, (int64_t)ns, is_abandoned);
        return false;
    }
    policy_note_run(&p->policy, place, ELEMENTS, done * ELEMENTS, (int64_t)ns);
    if (done < 1)
        run_on_jvm(p, 1 - done);
    else
        p->last = place;
    return true;
}

static void run_launch(Process *p, int launch) {
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        if (p->policy.readiness[place] == COMPILING && p->now >= p->ready_at[place])
            p->policy.readiness[place] = COMPILED;
    for (int attempt = 0; attempt < 2; attempt++) {
        Placement place = policy_choose(&p->policy, &(Request){ELEMENTS, .is_retry = attempt > 0}).place;
        if (place == PLACE_JVM)
            break;
        if (has_kernel(p, place) && run_on_device(p, place, launch))
            return;
    }
    run_on_jvm(p, 1);
}

static Process *simulate(Arena *arena, Simulated program) {
    program.cores = program.cores ? program.cores : 2;
    has_gpu = program.gpu > 0;
    Placer *placer = arena_new(arena, Placer);
    *placer = (Placer){ACCOUNT_ALLOWANCE, program.cores, may_exist, may_exist, .verdicts = program.verdicts};
    Process *p = arena_new(arena, Process);
    *p = (Process){program, .cold_ns = program.cold_ns};
    policy_init(&p->policy, placer, arena_new(arena, Tally), 1);
    for (int launch = 0; launch < program.launches; launch++) {
        run_launch(p, launch);
        p->first_run[p->last] = p->runs[p->last]++ ? p->first_run[p->last] : launch;
    }
    p->now += p->has_driver ? 100 * MS : 0;
    policy_release(&p->policy);
    for (uint32_t i = 0; program.verdicts && i < program.verdicts->count; i++)
        program.verdicts->all[i].is_claimed = false;
    return p;
}

/* The agent's own start takes the rest of a tenth of a second. */
static void assert_bounded(Arena *arena, Simulated program) {
    double plain = program.cold_ns + program.jvm_ns * program.launches, total = simulate(arena, program)->now;
    if (total > 1.1 * plain + 70 * MS + MIN(program.compile_ns, 400 * MS) / (program.cores ? program.cores : 2))
        fail_msg("%d launches of %g ms, cpu %g, GPU %g, %u cores, one tile %d: %g ms against %g", program.launches,
                 program.jvm_ns / MS, program.cpu(1), program.gpu, program.cores, program.has_one_tile, total / MS,
                 plain / MS);
}

#define CURVE(name, slowdown) \
    static double name(__attribute__((unused)) int launch) { \
        return slowdown; \
    }
CURVE(hopeless, 25)
CURVE(twice_as_slow, 2)
CURVE(a_little_slower, 1.3)
CURVE(ever_slower, 1 + launch / 4.0)
CURVE(fast_only_at_first, launch < 5 ? 0.2 : 1.5)
CURVE(fast_every_other_time, launch % 2 ? 0.5 : 2.5)
CURVE(fast, 0.1)

TEST(auto_loses_a_bounded_share_to_slower_devices) {
    double (*const curves[])(int) = {hopeless,    twice_as_slow,      a_little_slower,
                                     ever_slower, fast_only_at_first, fast_every_other_time};
    for (size_t curve = 0; curve < COUNT_OF(curves); curve++)
        for (int size = -1; size < 4; size++)
            for (int launches = 10; launches <= 1000; launches *= 10)
                for (unsigned variant = 0; variant < 8; variant++)
                    assert_bounded(arena,
                                   (Simulated){pow(10, size) * MS, launches, curves[curve], variant & 1 ? 30 : 0,
                                               60 * MS, .has_one_tile = variant & 2, .cores = variant & 4 ? 16 : 2});
}

TEST(auto_is_not_misled_by_a_cold_jvm) {
    for (int size = -1; size < 3; size++)
        for (int launches = 10; launches <= 10000; launches *= 10)
            assert_bounded(arena, (Simulated){pow(10, size) * MS, launches, twice_as_slow, .compile_ns = 60 * MS,
                                              .cold_ns = 200 * MS, .cores = 16});
}

TEST(auto_is_not_misled_by_two_stalls_of_the_jvm) {
    const Process *p = simulate(arena, (Simulated){2 * MS, 300, twice_as_slow, .compile_ns = 1 * MS,
                                                   .cold_ns = 130 * MS, .cores = 16, .stalls_again = true});
    assert_in_range(p->runs[PLACE_CPU], 1, 30);
}

TEST(auto_loses_a_bounded_share_to_an_endless_compilation) {
    for (int launches = 10; launches <= 10000; launches *= 10)
        assert_bounded(arena, (Simulated){100 * MS, launches, fast, .compile_ns = 1e15});
}

TEST(auto_reaches_a_faster_device_by_the_fourth_launch) {
    const Process *p = simulate(arena, (Simulated){300 * MS, 20, fast, .compile_ns = 250 * MS});
    assert_in_range(p->first_run[PLACE_CPU], 1, 3);
    assert_true(p->runs[PLACE_CPU] >= 17);
}

TEST(auto_pays_for_a_long_compilation_once_the_site_has_earned_it) {
    assert_true(simulate(arena, (Simulated){1000 * MS, 1000, fast, .compile_ns = 2000 * MS})->now < 0.2 * 1e6 * MS);
}

TEST(auto_goes_back_to_a_device_that_refused_one_launch) {
    assert_true(
        simulate(arena, (Simulated){100 * MS, 100, fast, .compile_ns = 50 * MS, .refusal = 9})->runs[PLACE_CPU] > 90);
}

TEST(auto_starts_a_gpu_within_a_second_and_the_next_process_begins_there) {
    Simulated program = {100 * MS, 80, fast, 0.01, 100 * MS, 150 * MS, .cores = 16, arena_new(arena, Verdicts)};
    pthread_mutex_init(&program.verdicts->lock, NULL);
    const Process *first = simulate(arena, program);
    assert_int_equal(first->last, PLACE_CUDA);
    assert_true(first->now < 1200 * MS);
    program.compile_ns = 10 * MS;
    assert_int_equal(simulate(arena, program)->runs[PLACE_CUDA], program.launches);
}

TEST(auto_drops_a_verdict_when_the_work_has_changed) {
    Simulated program = {200 * MS, 20, fast, .compile_ns = 20 * MS, .verdicts = arena_new(arena, Verdicts)};
    pthread_mutex_init(&program.verdicts->lock, NULL);
    simulate(arena, program);
    const Process *p =
        simulate(arena, (Simulated){MS, 1000, twice_as_slow, .compile_ns = 20 * MS, .verdicts = program.verdicts});
    assert_true(p->runs[PLACE_JVM] > 950);
}
