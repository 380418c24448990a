/* A job goes in pieces if its data is too large for the device or the budget, and each piece goes in rounds.
 *
 * A round is one bound launch. If a kernel's faults all come before its writes, a round commits the items that
 * finished. Otherwise a round with a fault commits nothing, and the next leaves the faulting items out. A kernel that
 * ran out of room gets another round with more, and one that met a class too early gives way to a new one. */
#include "runtime/executor.h"

#include "base/bitmap.h"
#include "base/clock.h"
#include "runtime/compile.h"
#include "runtime/placement.h"
#include "runtime/residency.h"

enum { MAX_ROUNDS = 64, MAX_RECOMPILES = 4, MOST_PIECES = 256, MANY_ITEMS = 4096, RARE_ITEMS = 8 };
enum { MOST_RESTING_DOUBLINGS = 10, MOST_CLASS_WAITS = 4 };
static const double growth = 8;
/* Of the JVM's time. Only between pieces do other threads see a counter change, and the items a volatile field. */
static const double longest_counting_piece_ns = 1000.0 * MILLISECOND;

typedef enum { NEXT_ROUND, NEXT_PIECE, SMALLER_PIECE, STOP } Next;

typedef struct {
    Site *site;
    Placement place;
    Job *job; /* its items are those of the present piece */
    Execution *result;
    Costs costs;
    int64_t start;     /* by clock_ns() */
    int64_t waited_ns; /* for a kernel, which is no part of the launch's time */
    Terms terms;       /* for the whole job */
    Profile profile;
    /* The whole job's. */
    int32_t first;
    uint32_t count;
    const uint32_t *todo;
    /* These two are of the piece, and exist once the result has its bitmap. */
    uint32_t *pending; /* the items for the next round */
    uint32_t *scratch;
    uint32_t piece; /* the most items that one may have */
    bool has_run;   /* some items have been committed, or picked out for the JVM */
    bool fell_behind, has_stayed;
    bool must_copy;     /* arrays could not stay pinned */
    bool expects_class; /* a probe has just run */
    enum { UNASKED, ALONE, IN_COMPANY } company;
} Executor;

static bool is_explicit(const Executor *e) {
    return e->job->flags & JOB_EXPLICIT;
}

static Next decline(Executor *e, const char *why) {
    event_decline(e->site->record, why);
    return STOP;
}

static Next fall_behind(Executor *e) {
    e->fell_behind = true;
    if (e->has_run)
        event_note(EVENT_HANDED_BACK, e->site->record, e->place, "its trial fell behind");
    return STOP;
}

static bool adapts(const Executor *e) {
    return site_adapts(e->site) && !is_explicit(e);
}

static uint32_t pool_sharers(const Job *job) {
    return job->flags & JOB_SHARES_POOL ? job->threads : 1;
}

/* A search may end at any element, so any one of its jobs may take all of its time. */
static void agree_terms(Executor *e) {
    const Job *job = e->job;
    if (adapts(e))
        e->terms = policy_terms(&e->site->policy, e->place, job->whole, job->flags & JOB_SHARES_POOL);
    if (!(job->flags & (JOB_SPECULATIVE | JOB_RUNS_AHEAD)))
        e->terms.rival.ns *= (double)job->elements / (double)MAX(job->whole, 1) * pool_sharers(job);
    job->heap->most_objects = e->terms.most_objects;
}

/* The answer must be from before the launch reads the heap. */
static bool is_alone(Executor *e) {
    if (e->company == UNASKED)
        e->company = e->job->is_alone(e->job) ? ALONE : IN_COMPANY;
    return e->company == ALONE;
}

static uint32_t count_written_regions(const Graph *graph) {
    uint32_t written = 0;
    vec_each (region, &graph->regions)
        written += region->written_shared;
    return written;
}

/* Why the kernel may not run this job, whatever its objects; or null. */
static const char *objection(Executor *e, const Kernel *kernel) {
    if (kernel->ordering != ORDERING_NONE && !is_alone(e) && kernel->ordering == ORDERING_ORDERS)
        return "it uses an atomic variable as more than a counter, and other threads are running";
    if (kernel->uses_thread_locals && e->job->threads < 2)
        return "it uses a ThreadLocal, and all of its items run on one thread";
    uint32_t written = count_written_regions(kernel->graph);
    if ((e->job->flags & JOB_RUNS_AHEAD) && written > 2)
        return "its stages have side effects, and a kernel would run far past its limit";
    if ((e->job->flags & JOB_SPECULATIVE) && (written > 1 || graph_has_arg(kernel->graph, ARG_SEED)))
        return "it searches with side effects or random numbers, and a kernel would run far past the first hit";
    return NULL;
}

/* Binds the first of the site's kernels that fits, among those that have served this size before or among the others.
 * Without one, `*misfit` says why; it stays null after a failure. */
static BoundLaunch *bind_fitting(Executor *e, Needs needs, bool has_served, const char **misfit, bool *cuts_rows) {
    int64_t clock = clock_ns();
    uint64_t size = UINT64_C(1) << size_class(e->job->elements);
    const char *first_misfit = *misfit;
    *misfit = NULL;
    Kernel *kernel;
    for (uint32_t i = 0; (kernel = site_kernel(e->site, e->place, i)); i++) {
        if (has_served != ((kernel->size_classes & size) != 0)) {
            kernel_release(kernel);
            continue;
        }
        const char *refusal = kernel->declined || (e->job->flags & JOB_COMPILE_ONLY) ? NULL : objection(e, kernel);
        if (refusal && !kernel_is_outdated(kernel, e->job)) {
            kernel_release(kernel);
            decline(e, refusal);
            return NULL;
        }
        BoundLaunch *bound = bound_launch_new(e->site, e->place, kernel, needs, e->job, &e->costs, &e->result->why);
        e->costs.marshal_ns += event_step(e->site->record, e->place, "bind", &clock);
        if (!bound) {
            e->fell_behind = e->result->why.code == STATUS_TOO_COSTLY;
            decline(e, e->result->why.message);
            return NULL;
        }
        if (!bound->misfit && i > 0)
            site_prefer(e->site, e->place, kernel);
        if (!bound->misfit && !has_served)
            kernel->size_classes |= size;
        if (!bound->misfit)
            return bound;
        first_misfit = *first_misfit ? first_misfit : bound->misfit;
        *cuts_rows |= bound->cuts_rows;
        bound_launch_free(bound);
    }
    *misfit = first_misfit;
    return NULL;
}

/* Finds or compiles a kernel that fits the piece. */
static BoundLaunch *bind(Executor *e) {
    Site *site = e->site;
    for (int attempt = 0; attempt < MAX_RECOMPILES; attempt++) {
        pthread_mutex_lock(&site->lock);
        uint32_t compilations = site->devices[e->place].compilations;
        pthread_mutex_unlock(&site->lock);
        Needs needs = site_needs(site, e->job->elements);
        needs.runs_long |= e->must_copy;
        const char *misfit = "";
        bool cuts_rows = false; /* the compiler sees the whole job, and not this piece of it */
        /* A kernel that was made for a few large items fits many small ones too, but is slow with them. */
        BoundLaunch *bound = bind_fitting(e, needs, true, &misfit, &cuts_rows);
        bound = misfit ? bind_fitting(e, needs, false, &misfit, &cuts_rows) : bound;
        if (!misfit)
            return bound;
        if (*misfit)
            event_note(EVENT_MISFIT, site->record, e->place, misfit);
        CompileOutcome outcome =
            site_compile(site, e->place, e->job, compilations, e->job->todo || cuts_rows, !adapts(e));
        if (outcome == COMPILE_PENDING && adapts(e) && !(e->job->flags & (JOB_COMPILE_ONLY | JOB_SHARES_POOL)))
            outcome = site_await_kernel(site, e->place, e->job, &e->waited_ns);
        if (outcome == COMPILE_PENDING)
            e->result->outcome = OUTCOME_AWAITS_KERNEL;
        if (outcome != COMPILE_DONE)
            return NULL;
        e->expects_class = false;
    }
    decline(e, "its objects change shape while it is launched");
    return NULL;
}

static uint32_t piece_offset(const Executor *e) {
    return (uint32_t)e->job->first - (uint32_t)e->first;
}

static void allocate_bitmaps(void *context) {
    Executor *e = context;
    size_t words = bitmap_words(e->count);
    uint32_t *left = e->result->left = arena_array(&e->result->arena, uint32_t, 3 * words), done = piece_offset(e);
    e->pending = left + words;
    e->scratch = left + 2 * words;
    bitmap_copy(left, done, e->todo, done, e->count - done);
}

/* Until this is called, the items that have run are just those of the earlier pieces. */
static bool track_items(Executor *e) {
    Execution *result = e->result;
    if (e->pending || (e->has_run ? arena_persist : arena_try)(&result->arena, allocate_bitmaps, e))
        return true;
    result->why = result->arena.status;
    result->outcome = e->has_run ? OUTCOME_TORN : OUTCOME_DECLINED;
    return false;
}

/* The next round is to run those of the piece's items that `bitmap` has from `start` on. */
static void set_pending(Executor *e, const uint32_t *bitmap, uint32_t start) {
    e->pending[bitmap_words(e->job->count) - 1] = 0;
    bitmap_copy(e->pending, 0, bitmap, start, e->job->count);
    e->job->todo = e->pending;
}

static void note_finished_items(Executor *e, const Launch *launch) {
    uint32_t *left = e->result->left;
    bitmap_copy(e->scratch, 0, left, piece_offset(e), launch->count);
    for (size_t i = 0; i < bitmap_words(launch->count); i++)
        e->scratch[i] &= (launch->todo ? ~launch->todo[i] : 0) | (launch->unfinished ? launch->unfinished[i] : 0);
    bitmap_copy(left, piece_offset(e), e->scratch, 0, launch->count);
}

static bool class_has_arrived(const Executor *e, const Kernel *kernel) {
    vec_each (id, &kernel->awaited_classes)
        if (e->job->is_initialized(e->job, *id))
            return true;
    return false;
}

/* For a kernel that has stopped, at `item` of the piece, at what may be a class that was not initialised when it was
 * compiled. NEXT_PIECE means that nothing can be done about it. */
static Next await_class(Executor *e, Kernel *kernel, uint32_t item) {
    if (class_has_arrived(e, kernel)) {
        site_retire(e->site, e->place, kernel);
        e->expects_class = false;
        return NEXT_ROUND;
    }
    /* The JVM runs some of the call next, which is likely to initialise the class. */
    if (e->site->method.name && kernel->awaited_classes.count && kernel->class_waits++ < MOST_CLASS_WAITS) {
        e->expects_class = true;
        return STOP;
    }
    if (!kernel->awaited_classes.count || !(e->job->flags & JOB_MAY_PROBE) || e->expects_class || !track_items(e))
        return NEXT_PIECE;
    e->result->outcome = OUTCOME_PROBE;
    e->result->probe = piece_offset(e) + item;
    return STOP;
}

/* Gives later rounds and launches more of what this one ran out of. False if there can be no more. */
static bool provide_more(const Executor *e, const BoundLaunch *b, ReasonKind lacking, bool progressed) {
    Needs more = b->layout.needs;
    bool possible = false;
    if (lacking == REASON_SCRATCH && (possible = more.scratch_limit < MAX_SCRATCH_LIMIT))
        more.scratch_limit = MIN(more.scratch_limit * (uint32_t)growth, MAX_SCRATCH_LIMIT);
    if (lacking == REASON_TEMPORARIES && (possible = more.temporaries < MAX_NEW_OBJECTS / growth))
        more.temporaries *= (uint32_t)growth;
    if (lacking == REASON_HEAP && (possible = b->launch.count * more.objects_per_item < MAX_NEW_OBJECTS)) {
        more.objects_per_item *= growth / 2;
        more.bytes_per_item *= growth;
    }
    bool runs_long = lacking == REASON_FUEL && b->launch.pins.count;
    more.runs_long = runs_long;
    site_raise_needs(e->site, e->job->elements, more);
    /* A full heap is empty again in the next round. */
    return possible || runs_long || (lacking == REASON_HEAP && progressed);
}

/* Its next launches may have other data, so it is tried again, ever more rarely. */
static void rest(Kernel *kernel, const char *why) {
    uint32_t doublings = kernel->futile_launches;
    kernel->futility = why;
    kernel->resting_launches = (1 << MIN(doublings, MOST_RESTING_DOUBLINGS)) - 1;
}

static bool is_resting(Kernel *kernel) {
    if (kernel->resting_launches <= 0)
        return false;
    return kernel->resting_launches-- > 0;
}

/* What was taken for a cold path is not. An exception, or a class that is yet to arrive, may explain one such launch.
 */
static void note_futility(Executor *e, const BoundLaunch *b, const Reason *reason) {
    const Launch *launch = &b->launch;
    Kernel *kernel = b->kernel;
    bool is_futile = (uint64_t)launch->count * MAX(launch->graph->schedule.group_size, 1) >= MANY_ITEMS &&
                     !launch->todo && bitmap_count(launch->unfinished, launch->count) > launch->count / 10 * 9;
    bool may_pass = reason->kind == REASON_JAVA || kernel->awaited_classes.count;
    bool rests = is_futile && (++kernel->futile_launches > 1 || !may_pass);
    if (rests)
        rest(kernel, reason->text);
    if (rests || (e->site->method.name && reason->kind == REASON_OBSTACLE))
        decline(e, reason->text);
}

/* Keeps the items that faulted out of the piece's later rounds. */
static Next hand_back(Executor *e, const uint32_t *faulted) {
    uint32_t count = e->job->count;
    if (!e->job->todo)
        set_pending(e, NULL, 0);
    for (size_t i = 0; i < bitmap_words(count); i++)
        e->pending[i] &= ~faulted[i];
    e->has_run = true;
    return bitmap_find(e->pending, 0, count, true) < count ? NEXT_ROUND : NEXT_PIECE;
}

/* If so, the host had better leave that stage of the stream out of its jobs. */
static bool stops_most_items(const Executor *e, const Launch *launch, const Reason *reason) {
    return reason->stage && !e->site->method.name && !is_explicit(e) && e->job->elements >= MANY_ITEMS &&
           !launch->todo && bitmap_count(launch->unfinished, launch->count) > launch->count / 4 * 3;
}

static Next recover(Executor *e, const BoundLaunch *b) {
    const Launch *launch = &b->launch;
    const Reason *reason =
        launch->first_fault == NO_FAULT ? NULL : &launch->graph->reasons.items[launch->first_fault & UINT32_MAX];
    bool committed = b->layout.effects == EFFECTS_COMPLETE;
    if (b->method && !e->site->method.name && reason && reason->kind == REASON_JAVA && !committed) {
        site_raise_needs(e->site, e->job->elements, (Needs){.throws = true});
        site_retire(e->site, e->place, b->kernel);
        return NEXT_ROUND;
    }
    if (reason && reason->is_text && bitmap_count(launch->unfinished, launch->count) > launch->count / RARE_ITEMS) {
        site_raise_needs(e->site, e->job->elements, (Needs){.builds_text = true});
        site_retire(e->site, e->place, b->kernel);
        if (committed)
            set_pending(e, launch->unfinished, 0);
        return NEXT_ROUND;
    }
    bool progressed =
        committed && bitmap_count(launch->unfinished, launch->count) < bitmap_count(launch->todo, launch->count);
    bool retries = !reason || launch->interrupted || provide_more(e, b, reason->kind, progressed);
    e->must_copy |= launch->interrupted;
    if (!retries && reason->kind > REASON_OBSTACLE && !committed) {
        /* Launches of other sizes have their own needs of memory. */
        if (reason->kind > REASON_HEAP && ++b->kernel->futile_launches)
            rest(b->kernel, reason->text);
        return decline(e, reason->text);
    }
    if (!retries && stops_most_items(e, launch, reason)) {
        e->result->obstacle_stage = reason->stage;
        if (!e->has_run)
            return decline(e, reason->text);
    }
    if (!retries)
        note_futility(e, b, reason);
    if (committed)
        set_pending(e, launch->unfinished, 0);
    if (retries)
        return NEXT_ROUND;
    event_note(reason->kind == REASON_JAVA ? EVENT_THROWS : EVENT_HANDED_BACK, e->site->record, e->place, reason->text);
    Next next =
        reason->kind == REASON_OBSTACLE ? await_class(e, b->kernel, (uint32_t)(launch->first_fault >> 32)) : NEXT_PIECE;
    return next == NEXT_PIECE ? hand_back(e, launch->unfinished) : next;
}

static void empty_cache(void *context) {
    Executor *e = context;
    cache_release(&e->job->residency->cache, &e->result->arena, e->job->heap, RELEASE_MEMORY, NULL_REF);
}

static Next leave_residency(Executor *e) {
    bool emptied = arena_try(&e->result->arena, empty_cache, e);
    e->job->residency = NULL;
    return emptied ? NEXT_ROUND : STOP;
}

static Next after_failure(Executor *e, const BoundLaunch *b) {
    const Status *why = &e->result->why;
    Residency *residency = e->job->residency;
    if (!effects_allow_rerun(b->layout.effects)) {
        e->result->outcome = OUTCOME_TORN;
        return STOP;
    }
    if (why->code == STATUS_TOO_COSTLY && !e->has_run)
        event_note(EVENT_STOPPED, e->site->record, e->place, why->message);
    if (why->code == STATUS_TOO_COSTLY)
        return fall_behind(e);
    if (why->code != STATUS_NO_MEMORY || (residency && cache_has_failed(&residency->cache)))
        return decline(e, why->message);
    e->job->reset(e->job);
    if (tracked_evict_all(place_device(e->place)))
        return NEXT_ROUND;
    if (residency)
        return leave_residency(e);
    return e->job->count / 2 > e->count / MOST_PIECES ? SMALLER_PIECE : decline(e, why->message);
}

/* Whoever sees a counter change must see all that came before, and soon. */
static Next prepare_to_count(Executor *e) {
    Job *job = e->job;
    if (job->residency && job->residency->cache.is_recoverable && leave_residency(e) == STOP)
        return STOP;
    double share = (double)job->elements / (double)MAX(job->whole, 1) * job->count / e->count;
    double ns = share * policy_jvm_ns(&e->site->policy, job->whole);
    return ns > longest_counting_piece_ns && job->count / 2 > MAX(e->count / MOST_PIECES, MANY_ITEMS) ? SMALLER_PIECE
                                                                                                      : NEXT_ROUND;
}

static Next pass_obstacle(Executor *e, Kernel *kernel) {
    Next next = kernel->declined || e->expects_class
                    ? await_class(e, kernel, bitmap_find(e->job->todo, 0, e->job->count, true))
                    : NEXT_PIECE;
    if (next != NEXT_PIECE)
        return next;
    e->result->obstacle_stage = kernel->declined ? kernel->obstacle_stage : 0;
    return kernel->declined ? decline(e, kernel->declined) : STOP;
}

/* A launch that writes in place cannot be abandoned, and a method's cannot stop part-way either. So its first trial
 * runs on copies, if those are small beside the call. */
static Rival prepare_trial(Executor *e, BoundLaunch *b) {
    static const double copied_bytes_per_ns = 1, longest_copy_share = 0.25;
    if (e->site->method.name && adapts(e)) {
        policy_note_work(&e->site->policy, e->job->whole, plan_work(b->method));
        agree_terms(e);
    }
    Rival rival = e->terms.rival;
    if (rival.ns == 0)
        return rival;
    double bytes = b->method ? bound_launch_profile(b).bytes : 0;
    b->may_be_abandoned = e->terms.is_first || place_device(e->place)->machine.runs_in_place;
    b->layout.needs.runs_long |= b->method && e->terms.is_first && bytes < (double)budget_room() / 2 &&
                                 bytes / copied_bytes_per_ns < longest_copy_share * rival.ns;
    rival.ns *= (double)e->job->count / e->count;
    return rival;
}

static Next play_round(Executor *e, BoundLaunch *b) {
    Kernel *kernel = b->kernel;
    if (kernel->declined || (e->expects_class && kernel->awaited_classes.count))
        return pass_obstacle(e, kernel);
    if (!e->has_run && !is_explicit(e) && is_resting(kernel))
        return decline(e, kernel->futility);
    bool is_watched = kernel->ordering != ORDERING_NONE && !is_alone(e) && !is_explicit(e);
    Next next = is_watched ? prepare_to_count(e) : NEXT_ROUND;
    if (next != NEXT_ROUND)
        return next;
    Rival rival = prepare_trial(e, b);
    b->layout.wants_evidence = e->terms.seeks_gpu;
    bool works = bound_launch_run(b, e->job, rival, &e->costs, &e->result->why);
    if (rival.ns > 0 || e->terms.seeks_gpu)
        e->profile = bound_launch_profile(b);
    if (!works)
        return after_failure(e, b);
    if (b->obstacle)
        return decline(e, b->obstacle);
    if (e->place == PLACE_CPU)
        e->site->element_work = is_work_known(b->launch.ranges, kernel->graph)
                                    ? b->launch.ranges->work * e->count / (double)e->job->elements
                                    : 0;
    bool committed = b->layout.effects == EFFECTS_COMPLETE;
    e->has_run |= committed;
    e->has_stayed |= b->layout.uses.count > 0 && !(e->job->flags & JOB_STEP);
    if (b->launch.unfinished && !track_items(e))
        return STOP;
    if (committed && e->scratch)
        note_finished_items(e, &b->launch);
    if (b->launch.fell_behind)
        return fall_behind(e);
    if (b->launch.unfinished)
        return recover(e, b);
    kernel->futile_launches = 0;
    return NEXT_PIECE;
}

static int64_t elapsed_ns(const Executor *e) {
    return clock_ns() - e->start - e->waited_ns - e->costs.invested_ns;
}

static Next run_piece(Executor *e) {
    Job *job = e->job;
    Next next = NEXT_ROUND;
    for (int rounds = 0; next == NEXT_ROUND && rounds < MAX_ROUNDS; rounds++) {
        if (e->terms.rival.ns > 0 && is_behind(&e->terms.rival, 1, (double)elapsed_ns(e)))
            return fall_behind(e);
        bool may_repeat = job->residency && !job->todo;
        BoundLaunch *bound = may_repeat ? launch_cache_take(job->residency, e->site, e->place, job) : NULL;
        if (!bound && !(bound = bind(e)))
            return STOP;
        next = play_round(e, bound);
        if (next == NEXT_PIECE && may_repeat && job->residency && !bound->launch.unfinished)
            launch_cache_put(job->residency, bound, job);
        else
            bound_launch_free(bound);
    }
    return next == NEXT_ROUND ? STOP : next;
}

/* Returns whether it reached the end. */
static bool run_pieces(Executor *e) {
    Job *job = e->job;
    for (uint32_t done = 0; done < e->count;) {
        job->first = (int32_t)((uint32_t)e->first + done);
        job->count = MIN(e->piece, e->count - done);
        job->todo = NULL;
        if (e->pending && bitmap_find(e->result->left, done, done + job->count, false) < done + job->count)
            set_pending(e, e->result->left, done);
        Next next = bitmap_find(job->todo, 0, job->count, true) < job->count ? run_piece(e) : NEXT_PIECE;
        if (next == STOP)
            return false;
        if (next == NEXT_PIECE)
            done += job->count;
        else
            e->piece = job->count - job->count / 2;
    }
    return true;
}

/* A GPU's first trial keeps to copies of its own, so that it can be abandoned. */
static bool enter_scope(Executor *e) {
    Job *job = e->job;
    if (!job->residency || is_explicit(e))
        return true;
    if (job->flags & JOB_STEP)
        return true;
    if (e->terms.is_first && e->terms.rival.ns > 0 && !place_device(e->place)->machine.runs_in_place)
        return leave_residency(e) != STOP;
    if (!job->residency->cache.buffers && !policy_lets_arrays_stay(&e->site->policy, e->place, adapts(e)))
        job->residency = NULL;
    return true;
}

static void note_run(Executor *e) {
    Job *job = e->job;
    Site *site = e->site;
    e->costs.items = job->flags & JOB_COUNTED ? 0 : site->method.name ? 1 : job->elements;
    event_emit(&(Event){EVENT_RAN, site->record, e->place, .start = e->start, .costs = &e->costs});
    if (is_explicit(e) || (job->flags & JOB_STEP))
        return;
    if (e->has_stayed && job->residency)
        residency_note_launch(job->residency, site, job->whole, elapsed_ns(e));
    else if (!site->method.name && place_device(e->place)->backend->copy &&
             policy_seeks_scope(&site->policy, e->place, job->whole, e->costs.bytes_down, adapts(e)))
        job->find_scopes(job, site->record->source);
}

/* The host times whole launches. This tells the policy of a trial's parts, and of attempts that were cut short. */
static void note_attempt(Executor *e, bool ended) {
    const Job *job = e->job;
    Execution *result = e->result;
    Policy *policy = &e->site->policy;
    double done = ended ? 1 : e->has_run ? 1 - (double)bitmap_count(result->left, e->count) / e->count : 0;
    double scale = (double)job->whole / (double)job->elements, sharers = pool_sharers(job);
    int64_t invested_ns = e->costs.invested_ns;
    if (invested_ns)
        policy_note_investment(policy, e->place, job->whole, invested_ns / pool_sharers(job));
    if (e->profile.threads > 0)
        policy_note_profile(policy, e->place, job->whole,
                            &(Profile){(double)(e->costs.marshal_ns - invested_ns) * scale / sharers,
                                       done > 0 ? (double)e->costs.kernel_ns * scale / sharers / done : 0,
                                       e->profile.bytes, e->profile.threads * scale, e->profile.awaits_tracking});
    result->is_untimed = e->has_run && (e->has_stayed || e->fell_behind || e->waited_ns || invested_ns);
    if (ended && !result->is_untimed)
        return;
    int64_t ns = elapsed_ns(e) / pool_sharers(job);
    if (result->is_untimed && !e->has_stayed && done > 0) {
        /* Binding and copying were for the whole job, however little of it was done. */
        int64_t unused_ns = (int64_t)(MAX((double)ns - (double)e->costs.kernel_ns / sharers, 0) * (1 - done));
        policy_note_run(policy, e->place, job->whole, done * (double)job->elements, ns - unused_ns);
        policy_note_waste(policy, e->place, unused_ns, false);
    } else if (!e->has_run && (e->expects_class || result->outcome != OUTCOME_DECLINED))
        policy_note_waste(policy, e->place, ns, false);
    else if (done == 0)
        policy_note_failure(policy, e->place, job->whole, ns, e->fell_behind);
}

void execute(Site *site, Placement place, Job *job, Execution *result) {
    Executor e = {site,
                  place,
                  job,
                  result,
                  {0},
                  clock_ns(),
                  .first = job->first,
                  .count = job->count,
                  .todo = job->todo,
                  .piece = job->count};
    *result = (Execution){OUTCOME_DECLINED};
    e.expects_class = job->flags & JOB_PROBED;
    agree_terms(&e);
    if (job->flags & JOB_COMPILE_ONLY) {
        BoundLaunch *bound = bind(&e);
        if (!bound)
            return;
        result->has_kernel = !bound->kernel->declined;
        result->obstacle_stage = bound->kernel->obstacle_stage;
        bound_launch_free(bound);
        return;
    }
    if (options_shuffle() && !is_explicit(&e) && shuffle_next(5) == 0)
        e.piece = (e.count - 1) / (2 + shuffle_next(3)) + 1;

    bool ended = false;
    if (!device_is_usable(place_device(place), &result->why))
        decline(&e, result->why.message);
    else if (enter_scope(&e) && (!e.todo || track_items(&e)))
        ended = run_pieces(&e);
    bool is_torn = result->outcome == OUTCOME_TORN || (!ended && e.has_run && !track_items(&e));
    job->first = e.first;
    job->count = e.count;
    job->todo = e.todo;
    if (is_torn)
        return;
    if (!is_explicit(&e))
        note_attempt(&e, ended);
    if ((ended || e.has_run) && result->outcome != OUTCOME_PROBE)
        result->outcome = OUTCOME_RAN;
    if (result->left && bitmap_find(result->left, 0, e.count, true) == e.count)
        result->left = NULL;
    result->on_device = e.has_run;
    if (e.has_run)
        note_run(&e);
}
