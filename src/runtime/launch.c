/* Runs a job in rounds, until every item has run exactly once, on the device or on the JVM.
 *
 * If a kernel's faults all come before its writes, a round commits the items that finished. Otherwise a round with a
 * fault commits nothing, and the next leaves the faulting items out. The JVM runs the first faulting item at once:
 * usually it throws the real exception, or initialises a class, after which another kernel takes the rest. */
#include <sys/random.h>

#include "base/bitmap.h"
#include "base/clock.h"
#include "diag/timeline.h"
#include "runtime/method_site.h"
#include "runtime/resident.h"

enum { MAX_ROUNDS = 64, MAX_RECOMPILES = 4, MAX_SCRATCH_LIMIT = 1 << 21, MANY_ITEMS = 4096 };
static const double growth = 8;

/* Iterations of metered loops: a few milliseconds on pinned arrays, and what a contended retry loop may need. */
enum { PINNED_FUEL = 1 << 18, VECTOR_POLLING_FUEL = 1 << 22, THREAD_POLLING_FUEL = 1 << 14 };

typedef struct {
    Site *site;
    Placement place;
    Job *job;
    Arena arena;        /* for the whole job */
    uint32_t *todo;     /* items that the device is yet to run; null while that is all of them */
    uint32_t *deferred; /* items that the JVM is to run */
    bool must_copy;
    bool started, finished;
    LaunchOutcome refusal; /* why nothing has started */
    Status *why;
    Totals *totals;
} Run;

/* One kernel's go at the remaining items. */
typedef struct {
    Run *run;
    Arena arena;
    Kernel *kernel;
    Binding binding;
    Launch launch;
    Image image;
    PlanRun *method;
    bool fits, cuts_rows, launched, committed;
    const char *misfit, *obstacle;
} Round;

static int64_t lap(const Run *run, int64_t *since, const char *step) {
    int64_t start = *since;
    *since = clock_ns();
    timeline_add(step, run->site->record->source, place_name(run->place), start);
    return *since - start;
}

/* The kernel takes it that a region that it writes overlaps no other. */
static bool has_new_overlap(const Round *r) {
    const Shape *shape = r->kernel->shape;
    const Region *regions = r->kernel->graph->regions.items;
    vec_each (pair, &r->binding.sharing) {
        vec_each (other, &r->binding.sharing) {
            uint32_t x = shape->groups.items[pair->second].region;
            uint32_t y = shape->groups.items[other == pair ? pair->first : other->second].region;
            if (other->first == pair->first && x != y && x != NO_INDEX && y != NO_INDEX &&
                (regions[x].written_shared || regions[y].written_shared))
                return true;
        }
    }
    return false;
}

static void bind(void *context) {
    Round *r = context;
    Job *job = r->run->job;
    const Graph *graph = r->kernel->graph;
    job->reset(job);
    job->heap->expected_count = r->kernel->last_object_count;
    r->binding = (Binding){.arena = &r->arena, .heap = job->heap, .shape = r->kernel->shape};
    r->misfit = kernel_is_outdated(r->kernel, job)       ? "a class was redefined"
                : r->run->todo && graph->runs_every_item ? "some items have run already"
                : !binding_walk(&r->binding)             ? r->binding.mismatch
                : has_new_overlap(r)                     ? "an array that it writes has a second name"
                                                         : NULL;
    if (r->misfit)
        return;
    r->kernel->last_object_count = job->heap->count + 1;
    int64_t *args = arena_array(&r->arena, int64_t, graph->args.count);
    vec_each (arg, &graph->args)
        args[arg->node->value] =
            arg->kind == ARG_SCRATCH_LIMIT ? r->image.needs.scratch_limit : binding_argument(&r->binding, arg);
    binding_check_heap(&r->binding);
    Ranges *ranges = ranges_new(&r->arena, graph);
    ranges_analyze(ranges, args, job_items(job));
    r->cuts_rows = ranges->proofs_hold && !has_whole_rows(job, &graph->tiling, args);
    r->fits = ranges->proofs_hold && !r->cuts_rows;
    if (r->fits && r->kernel->method)
        r->fits = (r->method = plan_bind(&r->arena, r->kernel->method, &(PlanCall){&r->binding, args, ranges})) != NULL;
    r->misfit = "lengths or values are outside what was proven";
    r->launch = (Launch){.arena = &r->arena,
                         .heap = job->heap,
                         .graph = graph,
                         .ranges = ranges,
                         .args = args,
                         .scratch_limit = r->image.needs.scratch_limit,
                         .first = job->first,
                         .count = job->count,
                         .todo = r->run->todo,
                         .threads = job->threads,
                         .timed = log_enabled()};
}

static void end_round(Round *r) {
    if (r->method)
        plan_unbind(r->method);
    device_release(place_device(r->run->place), r->image.memory);
    kernel_release(r->kernel);
    arena_release(&r->arena);
}

/* Finds or compiles a kernel that fits the job, and binds the job's objects to it. */
static bool begin_round(Run *run, Round *r) {
    Site *site = run->site;
    for (int attempt = 0; attempt < MAX_RECOMPILES; attempt++) {
        pthread_mutex_lock(&site->lock);
        uint32_t compilations = site->devices[run->place].compilations;
        Needs needs = site->needs;
        pthread_mutex_unlock(&site->lock);
        needs.runs_long |= run->must_copy;
        int64_t clock = clock_ns();
        Kernel *kernel;
        const char *misfit = NULL;
        bool skips_items = run->todo != NULL;
        for (uint32_t i = 0; (kernel = site_kernel(site, run->place, i)); i++) {
            *r = (Round){.run = run, .kernel = kernel, .image.needs = needs};
            bool bound = arena_try(&r->arena, bind, r);
            run->totals->marshal_ns += lap(run, &clock, "bind");
            if (r->fits && i > 0)
                site_prefer(site, run->place, kernel);
            if (r->fits)
                return true;
            if (!bound)
                report_decline(site->record, r->arena.status.message);
            misfit = misfit ? misfit : r->misfit;
            skips_items |= r->cuts_rows; /* the compiler sees the whole job, and not this piece of it */
            end_round(r);
            if (!bound)
                return false;
        }
        if (misfit)
            log_line(site->record->source, "needs another kernel: %s", misfit);
        CompileOutcome outcome = site_compile(site, run->place, run->job, compilations, skips_items,
                                              options_device() != PLACE_AUTO || (run->job->flags & JOB_EXPLICIT));
        run->refusal = outcome == COMPILE_PENDING ? LAUNCH_AWAITS_KERNEL : LAUNCH_DECLINED;
        if (outcome != COMPILE_DONE)
            return false;
    }
    report_decline(site->record, "its objects change shape while it is launched");
    return false;
}

void set_division_constants(Launch *launch) {
    vec_each (arg, &launch->graph->args)
        if (arg->kind == ARG_MULTIPLIER || arg->kind == ARG_SHIFT)
            launch->args[arg->node->value] = division_constant(arg->kind, launch->args[arg->subject]);
}

static void set_launch_arguments(Round *r) {
    set_division_constants(&r->launch);
    const Graph *graph = r->launch.graph;
    int64_t polling_fuel = r->kernel->device->machine.is_vector ? VECTOR_POLLING_FUEL : THREAD_POLLING_FUEL;
    vec_each (arg, &graph->args) {
        int64_t *value = &r->launch.args[arg->node->value];
        if (arg->kind == ARG_FUEL)
            *value = r->launch.pins.count ? PINNED_FUEL : graph->polls ? polling_fuel : INT64_MAX;
        if (arg->kind == ARG_SEED && getrandom(value, sizeof *value, 0) != sizeof *value)
            bail(&r->arena, STATUS_TRANSIENT, "the system gives no random seed");
    }
}

static void execute(void *context) {
    Round *r = context;
    Run *run = r->run;
    Image *image = &r->image;
    image->device = r->kernel->device;
    image->place = run->place;
    image->residence = run->job->residence;
    image->shape = r->kernel->shape;
    image->binding = &r->binding;
    image->launch = &r->launch;
    int64_t clock = clock_ns();
    image_build(image);
    set_launch_arguments(r);
    run->totals->marshal_ns += lap(run, &clock, "lay out");
    uint32_t parts = r->method ? 1 : overlap_part_count(image);
    if (parts == 1)
        image_upload(image);
    run->totals->upload_ns += lap(run, &clock, "upload");
    vec_each (guest, &image->guests)
        lodging_refresh(image->residence, guest, &r->launch, run->totals);
    if (image->guests.count && image->may_be_discarded)
        guests_back_up(image->residence, image);
    r->launched = true;
    clock = clock_ns();
    if (r->method)
        method_launch(image, r->method);
    else if (parts > 1)
        overlap_launch(image, r->kernel->code, parts);
    else
        image->device->backend->launch(image->device, r->kernel->code, &r->launch);
    run->totals->kernel_ns += r->launch.kernel_ns;
    /* What a launch wrote in place is there already. */
    image->touched_heap |= image_writes_in_place(image);
    /* Overlapped copies share the time in which no kernel ran, by their sizes. */
    int64_t unhidden_ns = lap(run, &clock, parts > 1 ? "kernel and copies" : "kernel") - r->launch.kernel_ns;
    if (parts > 1) {
        double up = (double)image->bytes_up / (double)(image->bytes_up + image->bytes_down + 1);
        run->totals->upload_ns += (int64_t)((double)unhidden_ns * up);
        run->totals->download_ns += (int64_t)((double)unhidden_ns * (1 - up));
    }
    if (!r->launch.unfinished || !r->launch.graph->faults_late) {
        r->obstacle = image_commit(image);
        r->committed = !r->obstacle;
    }
    run->totals->download_ns += lap(run, &clock, "commit");
    run->totals->bytes_up += image->bytes_up;
    run->totals->bytes_down += image->bytes_down;
}

/* What a kernel wrote to resident arrays stands, or is taken back, with the rest of its launch. */
static void settle_guests(Round *r) {
    Image *image = &r->image;
    Run *run = r->run;
    bool stands = r->committed || image->touched_heap;
    guests_end_backup(image->residence, image, r->launched && !stands);
    vec_each (guest, &image->guests) {
        bool lost =
            r->launched && !stands && !image->may_be_discarded && image_region(image, guest->region)->written_shared;
        if (stands)
            guest_wrote(guest, &r->launch, run->site);
        else if (lost && guest->lodging->writer)
            image->residence->failure = r->arena.status;
        else if (lost)
            guest->lodging->stale = true;
    }
    run->totals->stayed = true;
}

static void add_plan(void *context) {
    Round *r = context;
    plans_add(r->image.residence, r->run->site, r->kernel, r->run->job, &r->image);
}

/* Gives later rounds and launches more of what this one ran out of. False if there can be no more. */
static bool provide_more(const Round *r, ReasonKind lacking) {
    Site *site = r->run->site;
    Needs more = r->image.needs;
    double items = r->launch.count;
    bool possible = false;
    if (lacking == REASON_SCRATCH && (possible = more.scratch_limit < MAX_SCRATCH_LIMIT))
        more.scratch_limit *= (uint32_t)growth;
    if (lacking == REASON_HEAP && (possible = items * more.objects_per_item < MAX_FRESH_OBJECTS)) {
        more.objects_per_item *= growth / 2;
        more.bytes_per_item *= growth;
    }
    bool runs_long = lacking == REASON_FUEL && r->launch.pins.count;
    pthread_mutex_lock(&site->lock);
    site->needs = (Needs){MAX(site->needs.scratch_limit, more.scratch_limit),
                          MAX(site->needs.objects_per_item, more.objects_per_item),
                          MAX(site->needs.bytes_per_item, more.bytes_per_item), site->needs.runs_long || runs_long};
    pthread_mutex_unlock(&site->lock);
    /* A full heap is empty again in the next round. */
    bool progressed = r->committed && bitmap_count(r->launch.unfinished, r->launch.count) <
                                          bitmap_count(r->launch.todo, r->launch.count);
    return possible || runs_long || (lacking == REASON_HEAP && progressed);
}

static bool class_has_arrived(const Round *r) {
    vec_each (id, &r->kernel->awaited_classes)
        if (r->run->job->is_initialized(r->run->job, *id))
            return true;
    return false;
}

static void make_bitmaps(void *context) {
    Run *run = context;
    uint32_t *bitmaps = arena_array(&run->arena, uint32_t, 2 * bitmap_words(run->job->count));
    bitmap_set(bitmaps, 0, run->job->count);
    run->deferred = bitmaps + bitmap_words(run->job->count);
    run->todo = bitmaps;
}

/* Without the memory to track items, only a launch that has changed nothing can still be given to the JVM. */
static bool track_items(Run *run, bool has_effects) {
    if (run->todo || arena_try(&run->arena, make_bitmaps, run))
        return true;
    if (has_effects) {
        run->job->abandon(run->job, run->arena.status.message);
        run->finished = run->started = run->totals->threw = true;
    }
    return false;
}

/* Returns whether it ended normally. */
static bool hand_back_item(Run *run, uint32_t offset) {
    run->todo[offset / 32] &= ~(1U << offset % 32);
    run->started = true;
    run->totals->handed_back++;
    run->finished = run->totals->threw =
        run->job->run_on_jvm(run->job, (int32_t)(run->job->first + (int64_t)offset), 1, NULL, 0) < 0;
    return !run->finished;
}

static void decline(const Round *r, const char *why) {
    r->kernel->declined = why;
    report_decline(r->run->site->record, why);
}

/* The functions from here on return whether the device gets another round. */
static bool pass_obstacle(Round *r) {
    Run *run = r->run;
    if (r->kernel->awaited_classes.count && !r->kernel->code) {
        if (!class_has_arrived(r) &&
            !(track_items(run, false) && hand_back_item(run, bitmap_find(run->todo, 0, run->job->count, true))))
            return false;
        if (class_has_arrived(r)) {
            site_retire(run->site, run->place, r->kernel);
            return true;
        }
    }
    report_decline(run->site->record, r->kernel->declined);
    return false;
}

static bool recover(Round *r) {
    Run *run = r->run;
    const Launch *launch = &r->launch;
    size_t words = bitmap_words(launch->count);
    const Reason *reason =
        launch->first_fault == NO_FAULT ? NULL : &launch->graph->reasons.items[launch->first_fault & UINT32_MAX];
    bool retry = !reason || launch->interrupted || provide_more(r, reason->kind);
    run->must_copy |= launch->interrupted;
    if (!retry && reason->kind > REASON_OBSTACLE && !r->committed) {
        decline(r, reason->text);
        return false;
    }
    if (!track_items(run, r->committed))
        return false;
    if (r->committed)
        memcpy(run->todo, launch->unfinished, words * sizeof *run->todo);
    if (retry)
        return true;
    run->totals->on_device = true;
    log_line(run->site->record->source, "hands items back: %s", reason->text);
    if (r->method && reason->kind == REASON_OBSTACLE)
        report_decline(run->site->record, reason->text);
    if (!hand_back_item(run, (uint32_t)(launch->first_fault >> 32)))
        return false;
    if (class_has_arrived(r)) {
        site_retire(run->site, run->place, r->kernel);
        return true;
    }
    /* What was taken for a cold path is not. */
    if (launch->count >= MANY_ITEMS && !launch->todo &&
        bitmap_count(launch->unfinished, launch->count) > launch->count / 10 * 9)
        decline(r, reason->text);
    for (size_t i = 0; i < words; i++) {
        run->deferred[i] |= run->todo[i] & launch->unfinished[i];
        run->todo[i] &= ~launch->unfinished[i];
    }
    return true;
}

static bool play_round(Round *r) {
    Run *run = r->run;
    if (r->kernel->declined)
        return pass_obstacle(r);
    if (!arena_try(&r->arena, execute, r))
        r->obstacle = r->arena.status.message;
    if (r->image.guests.count)
        settle_guests(r);
    if (r->arena.status.code == STATUS_NO_MEMORY && !run->started && !r->image.touched_heap) {
        run->refusal = LAUNCH_TOO_LARGE;
        *run->why = r->arena.status;
        return false;
    }
    if (r->obstacle) {
        report_decline(run->site->record, r->obstacle);
        if (r->image.touched_heap) {
            run->job->abandon(run->job, r->obstacle);
            run->finished = run->started = run->totals->threw = true;
        }
        return false;
    }
    run->started |= r->committed;
    run->totals->on_device |= r->committed;
    if (r->launch.unfinished)
        return recover(r);
    if (r->image.guests.count)
        arena_try(&r->arena, add_plan, r);
    if (run->todo)
        memset(run->todo, 0, bitmap_words(run->job->count) * sizeof *run->todo);
    run->finished = !run->todo;
    return false;
}

static void finish_on_jvm(Run *run) {
    Job *job = run->job;
    for (size_t i = 0; i < bitmap_words(job->count); i++)
        run->deferred[i] |= run->todo[i];
    uint32_t count = bitmap_count(run->deferred, job->count);
    run->totals->handed_back += count;
    if (count)
        run->totals->threw = job->run_on_jvm(job, job->first, job->count, run->deferred, 0) < 0;
}

LaunchOutcome launch_items(Site *site, Placement place, Job *job, Totals *totals, Status *why) {
    Run run = {.site = site, .place = place, .job = job, .refusal = LAUNCH_DECLINED, .why = why, .totals = totals};
    if (job->flags & JOB_COMPILE_ONLY) {
        Round round;
        if (begin_round(&run, &round))
            end_round(&round);
        return LAUNCH_DECLINED;
    }
    if (job->residence && job->residence->place == place && plans_replay(job->residence, site, job, totals)) {
        totals->stayed = true;
        return LAUNCH_FINISHED;
    }
    bool again = true;
    Round round;
    for (int rounds = 0; again && rounds < MAX_ROUNDS && bitmap_find(run.todo, 0, job->count, true) < job->count &&
                         begin_round(&run, &round);
         rounds++) {
        again = play_round(&round);
        end_round(&round);
    }
    if (run.started && !run.finished)
        finish_on_jvm(&run);
    arena_release(&run.arena);
    return run.started ? LAUNCH_FINISHED : run.refusal;
}
