#include "runtime/bound_launch.h"

#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/placement.h"
#include "runtime/residency.h"

/* Iterations of metered loops: a few milliseconds on pinned arrays, and what a contended retry loop may need. */
enum { PINNED_FUEL = 1 << 18, VECTOR_POLLING_FUEL = 1 << 22, THREAD_POLLING_FUEL = 1 << 14 };
/* Each entry keeps a job alive, and may have to be run again by the JVM. */
enum { MOST_LOGGED = 2048 };

typedef struct {
    BoundLaunch *bound;
    Job *job;
    int64_t clock;
    Rival rival;
    uint32_t parts; /* see lay_out() */
    bool is_walked;
    bool is_launching; /* a failure now may have left some items run */
} Run;

static void begin_binding(BoundLaunch *b, Job *job) {
    job->reset(job);
    job->heap->expected_count = b->kernel->last_object_count;
    b->binding =
        (Binding){.arena = &b->arena, .heap = job->heap, .shape = b->kernel->shape, .prefetch = &b->kernel->prefetch};
}

/* A residency scope keeps arrays by its own means, unless the device works in place. */
static bool may_track_walk(const BoundLaunch *b, Job *job) {
    const Device *device = b->kernel->device;
    return b->kernel->walk_plan.anchors.count && tracking_is_on(job->heap) && device->backend->copy &&
           !(job->flags & JOB_COMPILE_ONLY) &&
           (!job->residency || (device->machine.runs_in_place && job->heap->can_pin(job->heap)));
}

static void walk_tracked(void *context) {
    Run *run = context;
    BoundLaunch *b = run->bound;
    Tracker tracker = layout_tracker(&b->layout, run->job->threads);
    run->is_walked =
        !binding_walk_singles(&b->binding) || walk_with_tracking(&tracker, &b->kernel->walk_plan, &b->layout.walk);
}

/* False if the objects do not fit. */
static bool walk(Run *run) {
    BoundLaunch *b = run->bound;
    if (!b->kernel->walk_plan.has_evidence || !may_track_walk(b, run->job))
        return binding_walk(&b->binding);
    if (!arena_try(&b->arena, walk_tracked, run) && !b->layout.walk)
        bail_with(&b->arena, &b->arena.status);
    if (run->is_walked)
        return !b->binding.mismatch;
    walk_release(b->layout.walk);
    b->layout.walk = NULL;
    begin_binding(b, run->job);
    return binding_walk(&b->binding);
}

static void bind(void *context) {
    BoundLaunch *b = ((Run *)context)->bound;
    Job *job = ((Run *)context)->job;
    const Graph *graph = b->kernel->graph;
    uint32_t scratch_limit = b->layout.needs.scratch_limit;
    begin_binding(b, job);
    b->misfit = kernel_is_outdated(b->kernel, job) ? "a class was redefined"
                : job->todo && (graph->schedule.runs_every_item || graph->schedule.blocked_limit || b->kernel->method)
                    ? "some items have run already"
                : !walk(context)                              ? b->binding.mismatch
                : binding_has_new_overlap(&b->binding, graph) ? "an array that it writes has a second name"
                                                              : NULL;
    if (b->misfit)
        return;
    b->kernel->last_object_count = job->heap->count + 1;
    ArgumentSource source = {&b->binding, scratch_limit, job_items(job)};
    int64_t *args = arguments_of(&b->arena, graph, &source);
    binding_check_heap(&b->binding);
    Ranges *ranges = ranges_new(&b->arena, graph);
    bool holds = proofs_check(&b->kernel->proofs, &b->arena, &source, args, ranges);
    b->cuts_rows = ranges->proofs_hold && !has_whole_rows(job, &graph->schedule.tiling, args);
    bool fits = holds && !b->cuts_rows && !(b->kernel->method && source.items.high == INT32_MAX);
    if (fits && b->kernel->method)
        b->method = plan_bind(&b->arena, b->kernel->method, &(PlanCall){&b->binding, args, ranges});
    if (!fits || (b->kernel->method && !b->method))
        b->misfit = "lengths or values are outside what was proven";
    b->launch = (Launch){.graph = graph,
                         .ranges = ranges,
                         .args = args,
                         .scratch_limit = scratch_limit,
                         .first = job->first,
                         .count = job->count,
                         .todo = job->todo};
}

BoundLaunch *bound_launch_new(Site *site, Placement place, Kernel *kernel, Needs needs, Job *job, Costs *costs,
                              Status *why) {
    BoundLaunch *b = malloc(sizeof *b);
    if (!b) {
        kernel_release(kernel);
        status_fail(why, STATUS_NO_MEMORY, "out of native memory");
        return NULL;
    }
    site->references++;
    *b = (BoundLaunch){.references = 1, .site = site, .kernel = kernel};
    b->layout =
        (Layout){kernel->device, place, site->record, NULL, kernel->shape, &b->binding, &b->launch, needs, costs};
    if (arena_try(&b->arena, bind, &(Run){b, job}))
        return b;
    *why = b->arena.status;
    bound_launch_free(b);
    return NULL;
}

void bound_launch_free(BoundLaunch *b) {
    if (--b->references)
        return;
    if (b->method)
        plan_unbind(b->method);
    layout_release(&b->layout);
    kernel_release(b->kernel);
    site_release(b->site);
    arena_release(&b->arena);
    free(b);
}

void set_division_constants(Launch *launch) {
    vec_each (arg, &launch->graph->args)
        if (arg->kind == ARG_MULTIPLIER || arg->kind == ARG_SHIFT)
            launch->args[arg->node->value] = division_constant(arg->kind, launch->args[arg->subject]);
}

static void set_launch_arguments(BoundLaunch *b) {
    Launch *launch = &b->launch;
    set_division_constants(launch);
    int64_t polling_fuel = b->kernel->device->machine.is_vector ? VECTOR_POLLING_FUEL : THREAD_POLLING_FUEL;
    vec_each (arg, &launch->graph->args) {
        int64_t *value = &launch->args[arg->node->value];
        if (arg->kind == ARG_FUEL)
            *value = launch->pins.count ? PINNED_FUEL : launch->graph->polls ? polling_fuel : INT64_MAX;
        if (arg->kind == ARG_SEED && getrandom(value, sizeof *value, 0) != sizeof *value)
            bail(launch->arena, STATUS_TRANSIENT, "the system gives no random seed");
    }
}

/* Notes whether the launch depends only on what its trace finds and on arrays that the host releases before it changes
 * them, and has no results outside the cache but the job's own. */
static void check_loggable(BoundLaunch *b, const Job *job) {
    const Layout *layout = &b->layout;
    uint32_t own_results = (job->flags & JOB_HAS_RESULTS) != 0;
    b->uses_only_owned = true;
    for (uint32_t i = 0; i < layout->shape->groups.count; i++) {
        const Group *group = &layout->shape->groups.items[i];
        const RefVec *members = &b->binding.groups.items[i].members;
        if (!group->is_array || !members->count)
            continue;
        const Buffer *buffer = layout_uses(layout, group->region) ? layout->buffers[group->region] : NULL;
        bool is_copied = buffer && !buffer_is_cached(buffer) && !layout->is_tracked[i];
        if (is_copied && layout_region(layout, group->region)->written_shared && own_results) {
            own_results--;
            continue;
        }
        if (is_copied && (group->cell != CELL_REF || layout_region(layout, group->region)->written_shared))
            return;
        Kept *kept = arena_array(&b->arena, Kept, members->count);
        job->heap->keep(job->heap, members->items, members->count, true, kept);
        heap_check(job->heap, &b->arena);
        for (uint32_t k = 0; k < members->count; k++) {
            if (!kept[k].number)
                return;
            if (layout->is_tracked[i])
                cache_note_tracked(layout->cache, &b->arena, kept[k]);
            b->uses_only_owned &= kept[k].is_owned != 0;
        }
    }
    b->is_loggable = true;
}

static int64_t end_step(Run *run, const char *step) {
    return event_step(run->bound->site->record, run->bound->layout.place, step, &run->clock);
}

/* Whether a trial would lose by its copies alone. The host fills memory that it has never touched at only about a byte
 * a nanosecond, however many cores it has; a trial may spend its stake on that. */
static bool has_too_much_to_copy(const Layout *layout, const Rival *rival) {
    static const double new_bytes_per_ns = 1, bytes_per_ns_of_a_thread = 5, most_bytes_per_ns = 50;
    double bytes = (double)layout->size,
           rate = MIN(bytes_per_ns_of_a_thread * layout->launch->threads, most_bytes_per_ns);
    bool is_new = rival->is_cold && layout->device->shares_memory;
    return is_behind(rival, 1, bytes / rate) || (is_new && bytes / new_bytes_per_ns > rival->ns + rival->stake_ns);
}

static void gather_evidence(BoundLaunch *b, Job *job) {
    if (!may_track_walk(b, job))
        return;
    Tracker tracker = layout_tracker(&b->layout, job->threads);
    WalkPlan *plan = &b->kernel->walk_plan;
    b->awaits_tracking =
        !b->layout.walk && walk_gather_evidence(&tracker, plan, tracker.device->machine.runs_in_place) != DATA_CHANGES;
    b->has_constant_rows = b->layout.wants_evidence && walk_gather_evidence(&tracker, plan, false) >= DATA_IS_CONSTANT;
}

static uint32_t choose_parts(const BoundLaunch *b) {
    if (b->method || b->may_be_abandoned)
        return 1;
    if (!options_shuffle())
        return overlap_part_count(&b->layout);
    uint32_t drawn = 1 + shuffle_next(4);
    return MIN(drawn, overlap_most_parts(&b->layout));
}

/* Gives the parts in which the launch is to overlap its copies; 1 if its data is now on the device. */
static uint32_t lay_out(Run *run) {
    BoundLaunch *b = run->bound;
    Layout *layout = &b->layout;
    layout->is_method = b->site->method.name != NULL;
    layout->is_plan = b->method != NULL;
    layout->may_repeat = launch_cache_admits(b->kernel) && !b->launch.todo;
    gather_evidence(b, run->job);
    layout_build(layout);
    if (has_too_much_to_copy(layout, &run->rival))
        bail(b->launch.arena, STATUS_TOO_COSTLY,
             "it has too much data to copy for the little work that it does with it");
    set_launch_arguments(b);
    if (layout->uses.count && b->kernel->trace.count && !b->launch.todo)
        check_loggable(b, run->job);
    layout->costs->marshal_ns += end_step(run, "lay out");
    uint32_t parts = choose_parts(b);
    if (parts == 1)
        layout_upload(layout, !b->method);
    layout->costs->upload_ns += end_step(run, "upload");
    return parts;
}

/* Overlapped copies share the time in which no kernel ran, by their sizes. */
static void launch_in_parts(void *context) {
    Run *run = context;
    BoundLaunch *b = run->bound;
    Costs *costs = b->layout.costs, before = *costs;
    overlap_launch(&b->layout, b->kernel->code, run->parts);
    double unhidden_ns = (double)(end_step(run, "kernel and copies") - b->launch.kernel_ns);
    double up = (double)(costs->bytes_up - before.bytes_up), down = (double)(costs->bytes_down - before.bytes_down);
    costs->upload_ns += (int64_t)(unhidden_ns * up / (up + down + 1));
    costs->download_ns += (int64_t)(unhidden_ns * down / (up + down + 1));
}

static void prepare(void *context) {
    Run *run = context;
    BoundLaunch *b = run->bound;
    Layout *layout = &b->layout;
    run->parts = b->found ? 1 : lay_out(run);
    if (layout->uses.count && layout->cache->logged == MOST_LOGGED)
        cache_checkpoint(layout->cache, b->launch.arena, b->launch.heap);
    layout_prepare_uses(layout);
    run->clock = layout->uses.count ? clock_ns() : run->clock;
}

static void launch_whole(void *context) {
    BoundLaunch *b = context;
    if (b->method)
        plan_launch(b->method, &b->launch);
    else
        b->layout.device->backend->launch(b->layout.device, b->kernel->code, &b->launch);
}

static void *watch_trial(void *trial) {
    trial_watch(trial);
    return NULL;
}

static void *launch_apart(void *context) {
    BoundLaunch *b = context;
    b->has_launched = arena_try(&b->arena, launch_whole, b);
    trial_finish(&b->trial);
    bound_launch_free(b);
    return NULL;
}

/* A kernel on `cpu` needs the caller's thread, so another one watches it. Nothing can stop a kernel on a GPU, so there
 * the caller watches, and may leave the other thread to wait for the kernel and to free the launch. */
static bool launch_watched(BoundLaunch *b) {
    pthread_t thread;
    bool is_apart = !b->layout.device->machine.runs_in_place;
    b->references += is_apart;
    if (!thread_start(&thread, is_apart ? launch_apart : watch_trial, is_apart ? (void *)b : &b->trial)) {
        b->references -= is_apart;
        return status_fail(&b->arena.status, STATUS_TRANSIENT, "no thread can be started for its trial");
    }
    if (is_apart) {
        trial_watch(&b->trial);
    } else {
        b->has_launched = arena_try(&b->arena, launch_whole, b);
        trial_finish(&b->trial);
    }
    if (is_apart && b->trial.is_abandoned)
        return !pthread_detach(thread);
    pthread_join(thread, NULL);
    return b->has_launched;
}

static bool run_kernel(Run *run) {
    BoundLaunch *b = run->bound;
    Launch *launch = &b->launch;
    bool is_watched = b->may_be_abandoned && !launch->pins.count && !b->layout.uses.count;
    /* Only `cpu` can keep some of a launch's items, and a method has only one. */
    bool may_stop = run->rival.ns > 0 && b->layout.device->machine.runs_in_place && !b->method;
    if (is_watched || may_stop)
        trial_begin(&b->trial, (Rival){run->rival.ns, may_stop ? run->rival.slack_ns : INFINITY, run->rival.stake_ns});
    launch->trial = is_watched || may_stop ? &b->trial : NULL;
    launch->trial_share = 1;
    run->is_launching = true;
    if (run->parts > 1)
        return arena_try(launch->arena, launch_in_parts, run);
    bool works = is_watched ? launch_watched(b) : arena_try(launch->arena, launch_whole, b);
    end_step(run, launch->queue && *launch->queue ? "queue a kernel" : "kernel");
    return works;
}

/* Results may stay on the device if the host has logged how to make them again. Otherwise they come home now. */
static void commit(void *context) {
    Run *run = context;
    BoundLaunch *b = run->bound;
    Launch *launch = &b->launch;
    DeviceCache *cache = b->layout.cache;
    heap_check(launch->heap, launch->arena); /* a truncated file may have cut the kernel short */
    bool needs_log = layout_writes_cache(&b->layout) && cache->is_recoverable;
    bool is_logged = needs_log && b->is_loggable && !launch->unfinished &&
                     launch->heap->log(launch->heap, cache->logged, b->kernel->trace.items, b->kernel->trace.count,
                                       launch->first, launch->count);
    b->obstacle = layout_commit(&b->layout, needs_log && !is_logged);
    if (is_logged && !b->obstacle)
        cache->logged++;
}

/* Once some results are in the heap, the rest must follow. */
static bool commit_persistently(Run *run) {
    const Launch *launch = &run->bound->launch;
    return arena_try(launch->arena, commit, run) ||
           (run->bound->layout.effects == EFFECTS_EXPOSED && !launch->heap->failed &&
            arena_persist(launch->arena, commit, run));
}

/* A device that is short of memory says so before it runs any item. */
static bool has_run(const Run *run, bool launched) {
    const BoundLaunch *b = run->bound;
    if (b->method)
        return plan_has_begun(b->method) || (launched && !b->launch.unfinished);
    return launched || (run->is_launching && b->launch.arena->status.code != STATUS_NO_MEMORY);
}

bool bound_launch_run(BoundLaunch *b, Job *job, Rival rival, Costs *costs, Status *why) {
    Layout *layout = &b->layout;
    Launch *launch = &b->launch;
    Arena passing = {0}; /* a cached launch's own arena must not grow with each run */
    launch->arena = b->found ? &passing : &b->arena;
    launch->heap = job->heap;
    launch->threads = job->threads;
    launch->timed = events_show_times() || rival.ns > 0;
    b->may_be_abandoned &= rival.ns > 0 && !b->found && !launch->todo;
    launch->kernel_ns = 0;
    launch->parcel = (Parcel){0};
    layout->cache = job->residency ? &job->residency->cache : NULL;
    launch->queue = b->found ? &layout->cache->queue : NULL;
    layout->costs = costs;
    layout->effects = EFFECTS_NONE;

    Run run = {b, job, clock_ns(), rival};
    bool works = arena_try(launch->arena, prepare, &run) && run_kernel(&run);
    /* Its results are all in copies of its own, and another thread may still be using those. */
    if (b->trial.is_abandoned) {
        layout_release_native(layout, job->heap);
        return status_fail(why, STATUS_TOO_COSTLY, "a trial on %s fell behind", layout->device->name);
    }
    costs->kernel_ns += launch->kernel_ns;
    if (has_run(&run, works))
        layout_note_run(layout);
    if (works && layout->effects != EFFECTS_NONE && !(launch->unfinished && launch->graph->faults_late)) {
        works = commit_persistently(&run);
        costs->download_ns += end_step(&run, "commit");
    }
    if (!works)
        *why = launch->arena->status;
    if (layout->effects != EFFECTS_COMPLETE)
        layout_discard(layout, works ? &(Status){STATUS_TRANSIENT, "a launch was discarded"} : why);
    layout_release_native(layout, job->heap);
    arena_release(&passing);
    return works;
}

Profile bound_launch_profile(const BoundLaunch *b) {
    const Shape *shape = b->kernel->shape;
    double bytes = 0;
    for (uint32_t i = 0; i < shape->groups.count; i++) {
        const Group *group = &shape->groups.items[i];
        const BoundGroup *bound = &b->binding.groups.items[i];
        if (!group->is_array || !bound->members.count || !layout_uses(&b->layout, group->region))
            continue;
        if (b->has_constant_rows && !group->single && walk_would_copy(&b->binding, &b->kernel->walk_plan, i, false))
            continue;
        const Footprint *footprint = &b->launch.ranges->footprints[group->region];
        Range all = {0, ((int64_t)bound->min_length + bound->max_length) / 2 - 1};
        Range parts[] = {range_intersection(all, footprint->read), range_intersection(all, footprint->written)};
        for (const Range *part = parts; part < parts + COUNT_OF(parts); part++)
            if (!range_is_empty(*part))
                bytes += (double)((part->high - part->low + 1) << cell_shift(group->cell)) * bound->members.count;
    }
    /* A GPU's schedule finds more threads in a method's nests, and in an item with a loop that could be shared. */
    double threads = b->method ? INT32_MAX : b->launch.count;
    bool has_shared_loop = b->kernel->graph->schedule.spread || b->kernel->graph->schedule.by_columns;
    return (Profile){.bytes = MAX(bytes - (double)b->layout.constant_bytes, 0),
                     .threads = threads * (has_shared_loop ? THREADS_FOR_A_SPREAD_ITEM : 1),
                     .awaits_tracking = b->awaits_tracking};
}
