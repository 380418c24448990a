/* A plan is a launch that ran, kept with its tables. Another job fits it if following the kernel's single edges finds
 * the same classes and the very same arrays; what lies beyond those arrays cannot have changed, since the host has not
 * released them. */
#include <stdlib.h>

#include "diag/timeline.h"
#include "runtime/resident.h"

enum { MOST_PLANS = 64, MOST_STEPS = 256 };

typedef struct Plan {
    struct Plan *next;
    Arena arena;
    Site *site;
    Kernel *kernel;
    Launch launch;
    DeviceMemory memory;
    GuestVec guests;
    int64_t *found; /* by step */
    bool only_buffers, fits;
} Plan;

static bool depends_on_host_state(const Kernel *kernel) {
    const Graph *graph = kernel->graph;
    vec_each (region, &graph->regions) {
        bool is_table = region->kind == REGION_HEADER || (region->kind == REGION_ARRAYS && region->cell == CELL_REF);
        if (is_used(region) && (region->kind == REGION_COLUMN || region->synchronizes || (is_table && region->written)))
            return true;
    }
    vec_each (arg, &graph->args)
        if (arg->kind == ARG_SEED ||
            (arg->kind == ARG_REFERENCE && !kernel->shape->groups.items[arg->subject].is_array))
            return true;
    return graph->may_fault;
}

static int32_t add_step(Kernel *kernel, TraceStep step) {
    vec_push(&kernel->arena, &kernel->trace, step);
    return (int32_t)kernel->trace.count - 1;
}

/* `steps` has 1 + the step that finds each group. */
static bool trace_edge(Kernel *kernel, const Edge *edge, int32_t *steps) {
    const Shape *shape = kernel->shape;
    const Place *place = &shape->places.items[edge->place];
    if (edge->kind == EDGE_ELEMENTS)
        return true;
    int64_t offset = edge->kind == EDGE_FIELD ? shape->fields.items[edge->field].offset : edge->field;
    if (edge->kind == EDGE_STRING || edge->kind == EDGE_NEW || !place->single || place->groups.count > 1 ||
        offset < 0 || (edge->kind == EDGE_FIELD && !steps[edge->group]))
        return false;
    uint32_t index = place->groups.count ? place->groups.items[0] : NO_INDEX;
    const Group *group = index != NO_INDEX ? &shape->groups.items[index] : NULL;
    TraceKind kind = edge->kind == EDGE_JOB ? TRACE_JOB : edge->kind == EDGE_MIRROR ? TRACE_MIRROR : TRACE_FIELD;
    int32_t step = add_step(kernel, (TraceStep){offset, kind, kind == TRACE_FIELD ? steps[edge->group] - 1 : 0});
    if (group && steps[index])
        add_step(kernel, (TraceStep){steps[index] - 1, TRACE_SAME, step});
    else if (group && group->is_array)
        add_step(kernel, (TraceStep){0, TRACE_NUMBER, step});
    else
        add_step(kernel, (TraceStep){group ? group->class_id : 0, TRACE_CLASS, step});
    if (group && !steps[index])
        steps[index] = step + 1;
    return true;
}

void plans_prepare_trace(Kernel *kernel) {
    const Shape *shape = kernel->shape;
    int32_t *steps = arena_array(&kernel->arena, int32_t, shape->groups.count);
    bool traceable = !depends_on_host_state(kernel);
    vec_each (edge, &shape->edges)
        traceable = traceable && (edge->skipped || trace_edge(kernel, edge, steps));
    vec_each (arg, &kernel->graph->args) {
        if (arg->kind != ARG_FIELD || !(traceable &= steps[arg->subject] != 0))
            continue;
        const ShapeField *field = &shape->fields.items[arg->detail];
        add_step(kernel, (TraceStep){field->offset, TRACE_BYTE + cell_shift(field->cell), steps[arg->subject] - 1});
    }
    if (!traceable || kernel->trace.count > MOST_STEPS)
        kernel->trace.count = 0;
}

static void free_plan(Plan *plan) {
    device_release(plan->kernel->device, plan->memory);
    kernel_release(plan->kernel);
    site_release(plan->site);
    arena_release(&plan->arena);
    free(plan);
}

void plans_drop(Residence *residence, bool all) {
    uint32_t kept = 0;
    for (Plan **link = &residence->plans, *plan; (plan = *link);) {
        if (!all && plan->only_buffers && ++kept < MOST_PLANS) {
            link = &plan->next;
        } else {
            *link = plan->next;
            free_plan(plan);
        }
    }
}

static uint32_t count_plans(const Residence *residence) {
    uint32_t count = 0;
    for (const Plan *plan = residence->plans; plan; plan = plan->next)
        count++;
    return count;
}

/* Whether every array that the launch reaches is one that the host will release before it changes. */
static bool keeps_arrays(const Image *image, bool *only_buffers) {
    Heap *heap = image->launch->heap;
    for (uint32_t i = 0; i < image->shape->groups.count; i++) {
        const Group *group = &image->shape->groups.items[i];
        const RefVec *members = &image->binding->groups.items[i].members;
        if (!group->is_array || !members->count)
            continue;
        if (group->region != NO_INDEX && group->cell != CELL_REF && is_used(image_region(image, group->region)) &&
            !image->segments[group->region].resident)
            return false;
        Ref number = NULL_REF;
        heap->keep(heap, members->items, 1, &number);
        if (!number)
            return false;
        *only_buffers &= is_kept_buffer(number);
    }
    return true;
}

void plans_add(Residence *residence, Site *site, Kernel *kernel, Job *job, Image *image) {
    Launch *launch = image->launch;
    bool only_buffers = true;
    if (!kernel->trace.count || launch->todo || !image->guests.count || !keeps_arrays(image, &only_buffers))
        return;
    int64_t *found = arena_array(launch->arena, int64_t, kernel->trace.count);
    Plan *plan =
        job->heap->trace(job->heap, kernel->trace.items, kernel->trace.count, found) ? malloc(sizeof *plan) : NULL;
    if (!plan)
        return;
    if (count_plans(residence) >= MOST_PLANS)
        plans_drop(residence, true);
    *plan = (Plan){residence->plans, *launch->arena, site,  kernel,       *launch,
                   image->memory,    image->guests,  found, only_buffers, true};
    plan->arena.bailout = NULL;
    site->references++;
    kernel->references++;
    residence->plans = plan;
    launch->arena->chunks = NULL;
    launch->arena->next = NULL;
    image->memory = (DeviceMemory){0};
}

static bool has_same_objects(const Plan *plan, const int64_t *found) {
    for (uint32_t i = 0; i < plan->kernel->trace.count; i++)
        if (plan->kernel->trace.items[i].kind == TRACE_NUMBER && found[i] != plan->found[i])
            return false;
    return true;
}

/* Gives the plan the job's scalars and items, and returns whether its proofs then hold. */
static bool adopt(Plan *plan, const Job *job, const int64_t *found) {
    const Kernel *kernel = plan->kernel;
    Launch *launch = &plan->launch;
    const int64_t *bits = found + kernel->trace.count;
    vec_each (arg, &kernel->graph->args)
        bits -= arg->kind == ARG_FIELD;
    bool changed = launch->first != job->first || launch->count != job->count;
    vec_each (arg, &kernel->graph->args) {
        if (arg->kind != ARG_FIELD)
            continue;
        int64_t value = kernel->shape->fields.items[arg->detail].cell == CELL_U16 ? *bits++ & 0xFFFF : *bits++;
        changed |= value != launch->args[arg->node->value] && !type_is_real(arg->node->type);
        launch->args[arg->node->value] = value;
    }
    if (changed) {
        launch->first = job->first;
        launch->count = job->count;
        Ranges *ranges = (Ranges *)launch->ranges;
        ranges_analyze(ranges, launch->args, job_items(job));
        plan->fits = ranges->proofs_hold && has_whole_rows(job, &kernel->graph->tiling, launch->args);
        set_division_constants(launch);
    }
    return plan->fits;
}

static Plan *find_plan(Residence *residence, const Site *site, Job *job) {
    int64_t found[MOST_STEPS];
    const Kernel *traced = NULL;
    bool has_shape = false;
    for (Plan **link = &residence->plans, *plan; (plan = *link); link = &plan->next) {
        const Kernel *kernel = plan->kernel;
        if (plan->site != site)
            continue;
        if (kernel != traced)
            has_shape = job->heap->trace(job->heap, kernel->trace.items, kernel->trace.count, found) &&
                        !kernel_is_outdated(kernel, job);
        traced = kernel;
        if (has_shape && has_same_objects(plan, found) && adopt(plan, job, found)) {
            *link = plan->next;
            plan->next = residence->plans;
            return residence->plans = plan;
        }
    }
    return NULL;
}

typedef struct {
    Residence *residence;
    Plan *plan;
    Totals *totals;
    bool launched;
} Replay;

static void replay(void *context) {
    Replay *r = context;
    Plan *plan = r->plan;
    Device *device = plan->kernel->device;
    vec_each (guest, &plan->guests)
        lodging_refresh(r->residence, guest, &plan->launch, r->totals);
    r->launched = true;
    plan->launch.kernel_ns = 0;
    int64_t start = timeline_start();
    device->backend->launch(device, plan->kernel->code, &plan->launch);
    timeline_add(r->residence->queue ? "queue a kernel" : "kernel", plan->site->record->source, device->name, start);
    r->totals->kernel_ns += plan->launch.kernel_ns;
    vec_each (guest, &plan->guests)
        guest_wrote(guest, &plan->launch, plan->site);
}

bool plans_replay(Residence *residence, Site *site, Job *job, Totals *totals) {
    Replay r = {residence, find_plan(residence, site, job), totals};
    if (!r.plan)
        return false;
    Arena arena = {0};
    Launch *launch = &r.plan->launch;
    launch->arena = &arena;
    launch->heap = job->heap;
    launch->threads = job->threads;
    launch->queue = &residence->queue;
    bool ran = arena_try(&arena, replay, &r);
    if (!ran && r.launched && arena.status.code != STATUS_NO_MEMORY)
        residence->failure = arena.status;
    totals->on_device |= ran;
    arena_release(&arena);
    return ran;
}
