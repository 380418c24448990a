#include "runtime/compile.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/clock.h"
#include "method/stream_nest.h"
#include "opt/schedule_text.h"
#include "runtime/placement.h"
#include "runtime/trace.h"

enum { MAX_COMPILATIONS = 1000, MAX_FAILURES = 3, MAX_SHARED_DEPTH = 3 };
/* Each keeps its job's objects until the program needs their room. */
enum { MOST_QUEUED = 16 };

static const int64_t between_deadlock_checks_ns = 50 * MILLISECOND, between_patience_checks_ns = MILLISECOND;
static const int64_t least_left_ns = 20 * MILLISECOND;
static atomic_uint queued; /* or under way */
static const size_t compiler_memory_limit = (size_t)3 << 30;

typedef struct {
    Site *site;
    Placement place;
    bool skips_items;
    bool is_awaited; /* or else it is speculative, and the site's account pays */
    unsigned flags;  /* these five are of the job that asked for it */
    uint32_t threads, most_objects;
    int64_t elements, whole;
    uint32_t objects; /* that it has walked */
    int64_t graph_ns; /* the part of its time that no cache can spare it */
    Listing readable;
    Job *job;
    Arena arena;
    Kernel *kernel;
    ClassSource *classes;
    Program program;
    Graph *checked;
    ClaimVec claims;
    bool is_nest; /* the kernel is a plan: of a method, or of a stream that runs better that way */
    Binding binding;
    int64_t *args;
    const char *name; /* of its dumps */
    Text stages;
    Text schedules; /* a line for each kernel */
} Compilation;

static void dump_stage(void *context, const char *stage, const Graph *graph) {
    Compilation *c = context;
    text_printf(&c->stages, "; after %s\n", stage);
    graph_print(graph, &c->stages);
    text_printf(&c->stages, "\n");
}

static void dump_form(void *context, const char *extension, const void *bytes, size_t size) {
    Compilation *c = context;
    const char *readable = place_device(c->place)->backend->readable_form;
    if (readable && same_text(extension, readable))
        c->readable = (Listing){bytes, size};
    dump_write(c->name, extension, bytes, size);
}

static const char *dump_name(Compilation *c) {
    static atomic_uint count;
    char *name = arena_format(&c->arena, "%.100s-%s-%u", c->site->record->source, place_name(c->place), ++count);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '-';
    return name;
}

static Code *load_graph(Compilation *c, const Graph *graph) {
    Device *device = c->kernel->device;
    size_t start = c->schedules.chars.count;
    text_printf(&c->schedules, "on %s, ", place_name(c->place));
    schedule_print(graph, &device->machine, &c->schedules);
    if (dump_enabled())
        text_printf(&c->stages, "; schedule %s\n", c->schedules.chars.items + start);
    Listing listing = job_translate(c->job, device, &c->arena, graph, &(Dumper){dump_form, c});
    c->readable = device->backend->readable_form ? c->readable : listing;
    /* Code that has been made is not thrown away for being late. */
    int64_t left_ns = c->arena.deadline ? MAX(c->arena.deadline - thread_clock_ns(), least_left_ns) : 0;
    c->arena.deadline = 0;
    Code *code = device->backend->load(device, &c->arena, graph, listing);
    c->arena.deadline = left_ns ? thread_clock_ns() + left_ns : 0;
    return code;
}

/* Each kernel of a method has dumps of its own. */
static Code *load_step(void *context, const Graph *graph) {
    Compilation *c = context;
    c->name = dump_name(c);
    return load_graph(c, graph);
}

static PlanRequest request_plan(Compilation *c, Graph *graph) {
    int64_t *args = c->args;
    Ranges *ranges = ranges_new(&c->arena, graph);
    ranges_analyze(ranges, args, job_items(c->job));
    if (c->site->method.name)
        policy_note_work(&c->site->policy, c->whole, ranges->work);
    return (PlanRequest){&c->arena,
                         &c->kernel->arena,
                         c->kernel->device,
                         &c->program,
                         graph,
                         {&c->binding, args, ranges},
                         options_relaxed(),
                         dump_enabled() ? dump_stage : NULL,
                         load_step,
                         c,
                         .must_pay = site_adapts(c->site) && c->site->method.name,
                         .is_stream = !c->site->method.name};
}

static bool takes_nest(Compilation *c, Optimizer *items) {
    Optimizer nest;
    bool has_few_items;
    if (site_needs(c->site, c->elements).throws ||
        !nest_from_items(items, c->kernel->device->processors, &nest, &has_few_items))
        return false;
    c->args = nest.args;
    PlanRequest request = request_plan(c, nest.graph);
    if (!nest_pays(&request, c->job->count, has_few_items))
        return false;
    *items = nest;
    return true;
}

/* A kernel is proven and scheduled for one limit on its arrays, so that had better cover those that it is sure to make.
 */
static uint32_t choose_scratch_limit(Compilation *c, const Graph *graph) {
    uint32_t limit = site_needs(c->site, c->elements).scratch_limit;
    if (!graph_has_arg(graph, ARG_SCRATCH_LIMIT))
        return limit;
    Ranges *ranges = ranges_new(&c->arena, graph);
    ArgumentSource source = {&c->binding, MAX_SCRATCH_LIMIT, job_items(c->job)};
    ranges_analyze(ranges, arguments_of(&c->arena, graph, &source), source.items);
    graph_each (node, graph) {
        if (node->op != OP_GUARD || graph->reasons.items[node->value].kind != REASON_SCRATCH ||
            node->inputs[0]->op != OP_LT || node->parent->op == OP_WHEN)
            continue;
        Range length = ranges->values[node->inputs[0]->inputs[0]->id];
        while (length.low == length.high && length.low >= limit && length.low < MAX_SCRATCH_LIMIT)
            limit *= 2;
    }
    site_raise_needs(c->site, c->elements, (Needs){.scratch_limit = limit});
    return limit;
}

/* False if the parser must look more closely at the objects. */
static bool optimize_for_job(Compilation *c) {
    Graph *graph = c->program.graph;
    /* The parser may have looked further than the kernel does, so this walks the objects as a launch will. */
    c->binding = (Binding){.arena = &c->arena, .heap = c->job->heap, .shape = c->program.shape};
    c->job->reset(c->job);
    if (!binding_walk(&c->binding) && !c->job->heap->finds_all_repeats)
        return false;
    if (c->binding.mismatch)
        bail(&c->arena, STATUS_TRANSIENT, "its objects changed while it was compiled");
    uint32_t scratch_limit = choose_scratch_limit(c, graph);
    int64_t *args = arguments_of(&c->arena, graph, &(ArgumentSource){&c->binding, scratch_limit, job_items(c->job)});
    Optimizer optimizer = {.graph = graph,
                           .machine = c->kernel->device->machine,
                           .args = args,
                           .items = job_items(c->job),
                           .skips_items = c->skips_items,
                           .is_explicit = c->flags & JOB_EXPLICIT,
                           .is_fused = c->flags & JOB_FUSED,
                           .dump = dump_enabled() ? dump_stage : NULL,
                           .dump_context = c};
    if (dump_enabled())
        dump_stage(c, "parsing", graph);
    (c->site->method.name ? prepare_method : prepare_graph)(&optimizer);
    if (c->site->method.name)
        expand_scalars(&optimizer, &(PlanRequest){&c->arena, .device = c->kernel->device, .call = {&c->binding},
                                                  .relaxed = options_relaxed()});
    c->is_nest = c->site->method.name || takes_nest(c, &optimizer);
    if (!c->is_nest)
        schedule_graph(&optimizer);
    graph = c->program.graph = optimizer.graph;
    c->args = optimizer.args;
    c->claims = optimizer.claims;
    Vec(const Graph *) readers = {};
    vec_push(&c->arena, &readers, graph);
    vec_each (claim, &c->claims)
        vec_push(&c->arena, &readers, claim->graph);
    shape_prune(c->program.shape, readers.items, readers.count);
    c->checked = optimizer.checked;
    return c->job->heap->finds_all_repeats || !binding_has_new_overlap(&c->binding, graph);
}

/* What stops every item, if anything does. */
static const Reason *obstacle_in(const Graph *graph) {
    const Node *first = graph->functions.items[0]->first;
    const Reason *reason = first->op == OP_FAULT ? &graph->reasons.items[first->value] : NULL;
    return reason && reason->kind == REASON_OBSTACLE ? reason : NULL;
}

static void keep(void *context) {
    Compilation *c = context;
    Kernel *kernel = c->kernel;
    kernel->graph = graph_copy(&kernel->arena, c->checked);
    kernel->shape = shape_copy(&kernel->arena, c->program.shape);
    vec_each (id, &c->program.awaited_classes)
        vec_push(&kernel->arena, &kernel->awaited_classes, *id);
    vec_each (id, &c->classes->code_classes)
        vec_push(&kernel->arena, &kernel->code_classes, *id);
    kernel->redefinitions = c->classes->redefinitions;
    if (c->flags & JOB_EXPLICIT)
        kernel->readable = (Listing){arena_copy(&kernel->arena, c->readable.bytes, c->readable.size), c->readable.size};
    const Reason *obstacle = obstacle_in(kernel->graph);
    kernel->declined = obstacle ? obstacle->text : NULL;
    kernel->obstacle_stage = obstacle ? obstacle->stage : 0;
    kernel->ordering = graph_ordering(kernel->graph);
    kernel->uses_thread_locals = c->program.uses_thread_locals;
    kernel->prefetch = prefetch_plan(&kernel->arena, kernel->shape, kernel->graph);
    if (!kernel->declined)
        kernel->walk_plan = walk_plan(&kernel->arena, kernel->shape, kernel->graph);
    if (!c->site->method.name)
        kernel_build_trace(kernel);
    if (c->is_nest && !kernel->declined) {
        PlanRequest request = request_plan(c, kernel->graph);
        plan_compile(&request, &kernel->method);
        if (c->site->method.name)
            event_note(EVENT_SEQUENTIAL, c->site->record, c->place, plan_notes(kernel->method));
        kernel->declined = plan_declined(kernel->method);
    }
    proofs_keep(&kernel->proofs, &kernel->arena, kernel->graph, &c->claims);
}

/* `root` is null unless the site is a method. Returns whether that needs more of its arrays made by the host. */
static bool build_graph(Compilation *c, const MethodRoot *root) {
    const Device *device = c->kernel->device;
    for (Heap *heap = c->job->heap; true; heap->finds_all_repeats = true) {
        c->classes = c->job->classes(c->job, &c->arena);
        c->classes->device = device->name;
        c->job->reset(c->job);
        FrontTarget target = {device->backend->producer, options_relaxed(), device->machine.is_vector, options_exclude,
                              site_needs(c->site, c->elements).builds_text};
        c->program = front_compile(&c->arena, c->classes, heap, &target, root);
        if (optimize_for_job(c))
            break;
    }
    if (!root || !uses_scratch(c->checked))
        return false;
    PlanRequest request = request_plan(c, c->checked);
    return needs_shared_arrays(&request);
}

/* A driver takes long to start, and the JVM cannot exit while one of its own threads is at that. */
static void await_driver(Compilation *c) {
    c->arena.deadline = INT64_MAX;
    pthread_t thread;
    if (c->is_awaited || c->place == PLACE_CPU || place_device(c->place)->processors || !place_start(c->place, &thread))
        return;
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        if (arena_is_late(&c->arena)) {
            pthread_detach(thread);
            bail(&c->arena, STATUS_TOO_COSTLY, ARENA_PAST_DEADLINE);
        }
        nanosleep(&(struct timespec){.tv_nsec = between_patience_checks_ns}, NULL);
    }
}

static void release_objects(Compilation *c) {
    c->objects = MAX(c->objects, c->job->heap->count);
    c->job->reset(c->job);
    pthread_mutex_lock(&c->site->lock);
    c->site->devices[c->place].reads_objects = false;
    pthread_cond_broadcast(&c->site->compiled);
    pthread_mutex_unlock(&c->site->lock);
}

static void compile(void *context) {
    Compilation *c = context;
    Device *device = place_device(c->place);
    Status status;
    await_driver(c);
    if (!place_open(c->place, &status))
        bail_with(&c->arena, &status);
    if (!(c->kernel = malloc(sizeof *c->kernel)))
        bail(&c->arena, STATUS_NO_MEMORY, "out of native memory");
    *c->kernel = (Kernel){.references = 1, .device = device};
    c->name = dump_name(c);
    MethodRoot root = c->site->method;
    int64_t limit_ns = policy_compile_limit_ns(&c->site->policy, c->threads), start = thread_clock_ns();
    /* Nobody has asked for a nest, so even eager discovery does not wait for long. */
    bool is_unlimited = c->is_awaited && !root.nest;
    /* Some time is kept for making code. A graph that takes long is mostly parsing, and may come to little. */
    c->arena.deadline = is_unlimited ? 0 : start + limit_ns - limit_ns / 4;
    while (build_graph(c, root.name ? &root : NULL) && root.shared_depth < MAX_SHARED_DEPTH)
        root.shared_depth++;
    release_objects(c);
    int64_t left_ns = MAX(start + limit_ns - thread_clock_ns(), limit_ns / 2);
    c->graph_ns = thread_clock_ns() - start;
    c->arena.deadline = 0;
    /* Unpacking the helper is no fault of this kernel's. A method has several. */
    if (device->backend->uses_helper && !obstacle_in(c->program.graph))
        c->job->helper_path(c->job, &c->arena);
    c->arena.deadline = is_unlimited ? 0 : thread_clock_ns() + (root.name ? 2 : 1) * left_ns;
    if (!c->is_nest && !obstacle_in(c->program.graph))
        c->kernel->code = load_graph(c, c->program.graph);
    if (!arena_try(&c->kernel->arena, keep, c))
        bail_with(&c->arena, &c->kernel->arena.status);
}

static void note_failure(Compilation *c) {
    Site *site = c->site;
    const Status *status = &c->arena.status;
    if (status->code == STATUS_TOO_COSTLY) {
        /* A GPU is tried only after `cpu`, and the end of the process is no obstacle. */
        bool is_obstacle = c->place == PLACE_CPU && !arena_is_late(&(Arena){.deadline = INT64_MAX});
        event_note(is_obstacle ? EVENT_DECLINED : EVENT_NOT_COMPILED, site->record, c->place, status->message);
        if (c->is_awaited && site->method.nest)
            site_refuse(site, c->place, NULL);
        return;
    }
    /* A device that is not there is no fault of the site's. */
    bool absent = !c->kernel && status->code == STATUS_UNSUPPORTED;
    pthread_mutex_lock(&site->lock);
    bool final = status->code == STATUS_UNSUPPORTED || status->code == STATUS_BUG ||
                 ++site->devices[c->place].failures == MAX_FAILURES;
    site->devices[c->place].unsupported |= status->code == STATUS_UNSUPPORTED;
    pthread_mutex_unlock(&site->lock);
    absent |= c->flags & JOB_FUSED; /* its parts will speak for themselves */
    if (final)
        site_refuse(site, c->place, absent ? NULL : status->message);
    if (!final || absent)
        event_note(EVENT_NOT_COMPILED, site->record, c->place, status->message);
}

static void finish(Site *site, Placement place) {
    pthread_mutex_lock(&site->lock);
    site->devices[place].compiling = site->devices[place].reads_objects = false;
    site_publish(site, place);
    pthread_cond_broadcast(&site->compiled);
    pthread_mutex_unlock(&site->lock);
    site_release(site);
    queued--;
}

static void compile_and_add(Job *job, void *context) {
    Compilation *c = context;
    Site *site = c->site;
    c->job = job;
    job->heap->most_objects = c->most_objects;
    c->arena.limit = compiler_memory_limit;
    c->stages.arena = c->schedules.arena = &c->arena;
    int64_t start = clock_ns(), own_start = thread_clock_ns();
    bool compiled = arena_try(&c->arena, compile, c);
    c->arena.deadline = 0;
    release_objects(c);
    if (!c->is_awaited)
        policy_note_compilation(&site->policy, c->place,
                                &(CompilerCost){thread_clock_ns() - own_start + c->arena.helper_ns, c->graph_ns,
                                                c->threads, c->objects, c->arena.status.code == STATUS_TOO_COSTLY});
    if (compiled) {
        site_prefer(site, c->place, c->kernel);
        pthread_mutex_lock(&site->lock);
        site->devices[c->place].compilations++;
        pthread_mutex_unlock(&site->lock);
        if (c->kernel->code || (c->kernel->method && !c->kernel->declined))
            event_emit(&(Event){EVENT_COMPILED, site->record, c->place, c->schedules.chars.items, start});
    } else {
        note_failure(c);
    }
    event_step(site->record, c->place, "compile", &start);
    if (c->stages.chars.count)
        dump_form(c, "ir", c->stages.chars.items, c->stages.chars.count);
    kernel_release(c->kernel);
    arena_release(&c->arena);
    finish(site, c->place);
    free(c);
}

static void start_compilation(Site *site, Placement place, Job *job, bool skips_items, bool is_urgent) {
    site->references++;
    queued++;
    Compilation *c = malloc(sizeof *c);
    if (c)
        *c = (Compilation){
            site,          place,     skips_items, is_urgent, job->flags, job->threads, job->heap->most_objects,
            job->elements, job->whole};
    if (!c || !job->queue_compilation(job, compile_and_add, c, is_urgent)) {
        free(c);
        finish(site, place);
    }
}

/* Waits while `is_busy`, a flag of the device's. Takes and returns with the site's lock. The compiler loads classes, so
 * it may need a lock that the caller holds; the caller then stops waiting. */
static void await_compiler(Site *site, const SiteDevice *device, const bool *is_busy, Job *job, uint32_t compilations) {
    for (bool is_blocked = false; !is_blocked && *is_busy && device->compilations == compilations;) {
        if (wait_until(&site->compiled, &site->lock, clock_ns() + between_deadlock_checks_ns))
            continue;
        pthread_mutex_unlock(&site->lock);
        is_blocked = job->compiler_is_blocked(job);
        pthread_mutex_lock(&site->lock);
    }
}

CompileOutcome site_compile(Site *site, Placement place, Job *job, uint32_t compilations, bool skips_items, bool wait) {
    SiteDevice *device = &site->devices[place];
    if (compilations >= MAX_COMPILATIONS)
        site_refuse(site, place, "its objects keep changing shape");
    if (wait && job->compiler_is_blocked(job))
        wait = false;
    /* The collector cannot take objects while the compiler is reading them. Where that could fail an allocation, the
     * stream does not end before the compiler has finished with them. */
    bool lends_objects = !wait && job->heap_is_crowded(job);
    pthread_mutex_lock(&site->lock);
    if (wait)
        await_compiler(site, device, &device->compiling, job, compilations);
    bool is_needed = !device->refused && !device->compiling && device->compilations == compilations;
    bool has_turn = lends_objects ? queued == 0 : queued < MOST_QUEUED;
    bool starts = is_needed && (wait || (has_turn && policy_can_compile(&site->policy, place)));
    device->compiling |= starts;
    device->reads_objects |= starts;
    site_publish(site, place);
    pthread_mutex_unlock(&site->lock);
    if (starts)
        start_compilation(site, place, job, skips_items, wait);
    pthread_mutex_lock(&site->lock);
    if (starts && (wait || lends_objects))
        await_compiler(site, device, wait ? &device->compiling : &device->reads_objects, job, compilations);
    CompileOutcome outcome = device->compilations != compilations          ? COMPILE_DONE
                             : device->compiling || (is_needed && !starts) ? COMPILE_PENDING
                                                                           : COMPILE_FAILED;
    pthread_mutex_unlock(&site->lock);
    return outcome;
}

CompileOutcome site_await_kernel(Site *site, Placement place, Job *job, int64_t *waited_ns) {
    int64_t start = clock_ns();
    bool has_waited = false, is_compiling = site->policy.readiness[place] == COMPILING;
    while (is_compiling &&
           clock_ns() - start < policy_patience_ns(&site->policy, place, job->whole, site->method.name) &&
           !job->compiler_is_blocked(job)) {
        pthread_mutex_lock(&site->lock);
        if (site->devices[place].compiling)
            wait_until(&site->compiled, &site->lock, clock_ns() + between_patience_checks_ns);
        is_compiling = site->devices[place].compiling;
        pthread_mutex_unlock(&site->lock);
        has_waited = true;
    }
    if (!has_waited)
        return COMPILE_PENDING;
    int64_t ns = clock_ns() - start;
    *waited_ns += ns;
    policy_note_waste(&site->policy, place, ns, is_compiling);
    return is_compiling ? COMPILE_PENDING : site->policy.readiness[place] == COMPILED ? COMPILE_DONE : COMPILE_FAILED;
}
