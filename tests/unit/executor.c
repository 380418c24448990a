/* The executor and the device cache, driven as the glue drives them. Whatever fails, and whenever, the heap must end as
 * it does when the JVM runs every item. */
#include <sched.h>

#include "base/bitmap.h"
#include "fakes.h"
#include "unit.h"

typedef struct {
    Fakes *fakes;
    Site *site;           /* null to leave everything to the JVM */
    Residency *residency; /* or null */
    uint32_t on_jvm, replayed;
    bool is_torn;
} Host;

static void release_arrays(Host *host) {
    if (!host->residency)
        return;
    Released released;
    host->fakes->heap.failed = false;
    residency_release(host->residency, &host->fakes->heap, RELEASE_ARRAYS, NULL_REF, &released);
    host->is_torn |= released.is_lost;
    host->replayed += released.replays;
    for (const Fields *entry = host->fakes->log; entry < host->fakes->log + released.replays; entry++)
        for (uint32_t i = 0; i < entry->count; i++)
            fakes_run_item(host->fakes, entry, entry->first + (int32_t)i);
}

static void run_stream(Host *host, Fields fields) {
    Job *job = &host->fakes->job;
    Execution execution = {OUTCOME_DECLINED};
    host->fakes->fields = fields;
    job->first = fields.first;
    job->whole = job->elements = job->count = fields.count;
    job->residency = host->residency;
    job->reset(job);
    if (host->site)
        execute(host->site, PLACE_CPU, job, &execution);
    host->is_torn |= execution.outcome == OUTCOME_TORN;
    if (execution.outcome != OUTCOME_RAN || execution.left) {
        release_arrays(host);
        const uint32_t *left = execution.outcome == OUTCOME_RAN ? execution.left : NULL;
        for (uint32_t i = 0; (i = bitmap_find(left, i, fields.count, true)) < fields.count; i++, host->on_jvm++)
            fakes_run_item(host->fakes, &fields, fields.first + (int32_t)i);
    }
    arena_release(&execution.arena);
}

/* Steps swap their arrays, and change their factor and their items. The host writes between some, and plants the value
 * that makes an item throw. */
static void run_program(Host *host, int steps) {
    Fakes *fakes = host->fakes;
    for (int32_t i = 0; i < LENGTH; i++)
        fakes->arrays[FIRST_ARRAY][i] = 2 * i + 2;
    for (int step = 0; step < steps; step++) {
        Ref in = step % 2 ? SECOND_ARRAY : FIRST_ARRAY, out = FIRST_ARRAY + SECOND_ARRAY - in;
        if (step == 5) {
            release_arrays(host);
            fakes->arrays[in][100] = fakes->arrays[in][700] = POISON;
        }
        run_stream(host, (Fields){in, out, 2 * step + 2, step % 7, LENGTH - 10 - (uint32_t)step % 3});
    }
    release_arrays(host);
}

typedef struct {
    KernelKind kind;
    bool has_scope, in_company;
    FailureKind failure;
    int calls_to_failure, steps;
    uint32_t most_items;
} Scenario;

/* Its `fakes` are in the arena. */
static Host run_scenario(Arena *arena, Scenario scenario) {
    int steps = scenario.steps ? scenario.steps : 9;
    Host plain = {fakes_new(arena, scenario.kind)};
    run_program(&plain, steps);

    Fakes *fakes = fakes_new(arena, scenario.kind);
    Host host = {fakes, fakes_site(fakes), scenario.has_scope ? residency_new(true) : NULL};
    fakes->is_alone = !scenario.in_company;
    fakes->failure = scenario.failure;
    fakes->calls_to_failure = scenario.calls_to_failure;
    fakes->most_items = scenario.most_items;
    run_program(&host, steps);
    if (host.residency)
        residency_free(host.residency);
    site_release(host.site);
    fakes_drain();

    assert_int_equal(fakes->blocks, 0);
    assert_false(fakes->counted_early);
    /* Only the JVM's own lack of memory may stop results halfway, and the program is then told. */
    assert_true(!host.is_torn || scenario.failure == FAIL_HEAP);
    if (!host.is_torn && memcmp(fakes->arrays, plain.fakes->arrays, sizeof fakes->arrays) != 0)
        fail_msg("kernel %d, scope %d: wrong after failure %d at call %d", scenario.kind, scenario.has_scope,
                 scenario.failure, scenario.calls_to_failure);
    return host;
}

/* Gives how many log entries were replayed in all. */
static uint32_t fail_at_every_step(Arena *arena, FailureKind failure, bool has_scope) {
    uint32_t replayed = 0;
    for (KernelKind kind = 0; kind < KERNEL_KINDS; kind++) {
        Scenario scenario = {kind, has_scope, .failure = failure};
        for (bool has_failed = true; has_failed;) {
            scenario.calls_to_failure++;
            Host host = run_scenario(arena, scenario);
            has_failed = !host.fakes->calls_to_failure;
            replayed += host.replayed;
        }
        assert_true(scenario.calls_to_failure > 9);
    }
    return replayed;
}

TEST(executor_leaves_the_jvm_only_the_items_that_throw) {
    for (KernelKind kind = 0; kind < KERNEL_KINDS; kind++) {
        for (int has_scope = 0; has_scope < 2; has_scope++) {
            Host host = run_scenario(arena, (Scenario){kind, has_scope});
            bool faults = kind == KERNEL_FAULTS_EARLY || kind == KERNEL_FAULTS_LATE;
            assert_in_range(host.on_jvm, faults ? 2 : 0, faults ? 8 : 0);
            assert_int_equal(host.replayed, 0);
        }
    }
}

TEST(executor_survives_a_device_failure_at_every_step) {
    for (FailureKind failure = FAIL_ONCE; failure <= FAIL_MEMORY; failure++)
        assert_int_equal(fail_at_every_step(arena, failure, false), 0);
}

TEST(scope_replays_its_log_after_a_device_failure_at_every_step) {
    assert_true(fail_at_every_step(arena, FAIL_ONCE, true) > 0);
    assert_true(fail_at_every_step(arena, FAIL_LOST, true) > 0);
    fail_at_every_step(arena, FAIL_MEMORY, true);
}

TEST(executor_is_right_or_says_so_after_a_heap_failure_at_every_step) {
    fail_at_every_step(arena, FAIL_HEAP, false);
    fail_at_every_step(arena, FAIL_HEAP, true);
}

TEST(executor_goes_in_pieces_through_a_small_device) {
    for (KernelKind kind = 0; kind < KERNEL_KINDS; kind++) {
        Host host = run_scenario(arena, (Scenario){kind, true, .most_items = 300});
        assert_true(host.on_jvm <= 8);
        assert_true(host.fakes->launches >= 9 * 3);
    }
}

TEST(executor_survives_a_loss_between_pieces) {
    for (KernelKind kind = 0; kind < KERNEL_KINDS; kind++)
        for (int calls = 1; calls < 120; calls++)
            run_scenario(arena, (Scenario){kind, .failure = FAIL_LOST, .calls_to_failure = calls, .most_items = 300});
}

TEST(counter_is_published_after_the_stores_when_other_threads_run) {
    assert_int_equal(run_scenario(arena, (Scenario){KERNEL_COUNTS, true, .in_company = true}).on_jvm, 0);
}

TEST(log_of_a_long_scope_stays_bounded) {
    Host host = run_scenario(arena, (Scenario){KERNEL_MASKED, true, .failure = FAIL_LOST, 4500, .steps = 5000});
    assert_in_range(host.replayed, 1, 2048);
}

TEST(bitmap_copy_moves_bits_between_any_positions) {
    for (int round = 0; round < 2000; round++) {
        uint32_t source[4], to[4], before[4];
        for (int i = 0; i < 4; i++) {
            source[i] = (uint32_t)unit_random();
            to[i] = before[i] = (uint32_t)unit_random();
        }
        uint32_t at = unit_random() % 128, from = unit_random() % 128;
        uint32_t count = (uint32_t)(unit_random() % (129 - MAX(at, from)));
        bitmap_copy(to, at, source, from, count);
        for (uint32_t i = 0; i < 128; i++) {
            uint32_t k = from + i - at, wanted = i - at < count ? source[k / 32] >> k % 32 : before[i / 32] >> i % 32;
            assert_int_equal(to[i / 32] >> i % 32 & 1, wanted & 1);
        }
    }
}

TEST(executor_abandons_a_trial_whose_kernel_does_not_end) {
    Host plain = {fakes_new(arena, KERNEL_DENSE)};
    run_program(&plain, 1);
    Fakes *fakes = fakes_new(arena, KERNEL_DENSE);
    Host host = {fakes, fakes_site(fakes)};
    assert_true(options_set(&(Properties){"auto"}, &(Status){0}));
    policy_note_run(&host.site->policy, PLACE_JVM, LENGTH, LENGTH, 1000);
    fakes->hangs = true;
    run_program(&host, 1);
    assert_int_equal(host.on_jvm, LENGTH - 10);
    fakes->hangs = false;
    while (host.site->references > 1)
        sched_yield();
    site_release(host.site);
    fakes_drain();
    assert_int_equal(fakes->launches, 1);
    assert_int_equal(fakes->blocks, 0);
    assert_memory_equal(fakes->arrays, plain.fakes->arrays, sizeof fakes->arrays);
}
