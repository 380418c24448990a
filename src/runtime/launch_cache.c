/* Keeps launches that ran, with their tables. Another job fits one if its trace finds the same classes and the very
 * same arrays; what lies beyond those arrays cannot have changed, since the host has not released them. */
#include "runtime/residency.h"
#include "runtime/trace.h"

enum { MOST_CACHED = 64 };

/* It must leave its tables as it found them, and need no answer from the device. */
bool launch_cache_admits(const Kernel *kernel) {
    const Graph *graph = kernel->graph;
    vec_each (region, &graph->regions) {
        bool is_table = region->kind == REGION_HEADER || (region->kind == REGION_ARRAYS && region->cell == CELL_REF);
        if (is_used(region) && (region->kind == REGION_COLUMN || (is_table && region->written)))
            return false;
    }
    vec_each (arg, &graph->args)
        if (arg->kind == ARG_REFERENCE && !kernel->shape->groups.items[arg->subject].is_array)
            return false;
    return kernel->trace.count && !graph->may_fault && !kernel->method;
}

void launch_cache_drop(Residency *residency, bool owned_too) {
    for (BoundLaunch **link = &residency->launches, *bound; (bound = *link);) {
        if (!owned_too && bound->uses_only_owned) {
            link = &bound->next;
        } else {
            *link = bound->next;
            bound_launch_free(bound);
        }
    }
}

static void allocate_findings(void *context) {
    BoundLaunch *bound = context;
    bound->found = arena_array(&bound->arena, int64_t, bound->kernel->trace.count);
}

/* A launch that is new to the cache has waited for the device, so others may be dropped for it. */
static bool admit(Residency *residency, BoundLaunch *bound, Job *job) {
    const Kernel *kernel = bound->kernel;
    if (!bound->layout.may_repeat || !bound->is_loggable || !arena_try(&bound->arena, allocate_findings, bound) ||
        !job->heap->trace(job->heap, kernel->trace.items, kernel->trace.count, bound->found, NULL))
        return false;
    uint32_t count = 0;
    for (const BoundLaunch *each = residency->launches; each; each = each->next)
        count++;
    if (count == MOST_CACHED)
        launch_cache_drop(residency, true);
    return true;
}

void launch_cache_put(Residency *residency, BoundLaunch *bound, Job *job) {
    if (!bound->found && !admit(residency, bound, job)) {
        bound_launch_free(bound);
        return;
    }
    bound->next = residency->launches;
    residency->launches = bound;
}

static bool has_same_arrays(const BoundLaunch *bound, const int64_t *found) {
    for (uint32_t i = 0; i < bound->kernel->trace.count; i++)
        if (bound->kernel->trace.items[i].kind == TRACE_NUMBER && found[i] != bound->found[i])
            return false;
    return true;
}

/* Gives the launch the job's scalars and items, and returns whether its proofs then hold. */
static bool adopt(BoundLaunch *bound, const Job *job, const int64_t *found) {
    const Kernel *kernel = bound->kernel;
    Launch *launch = &bound->launch;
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
    if (changed && (kernel->proofs.claims.count || bound->layout.tracked_buffers.count)) {
        bound->misfit = "its claims, or the pages that it reads, must be checked again";
    } else if (changed) {
        launch->first = job->first;
        launch->count = job->count;
        Ranges *ranges = (Ranges *)launch->ranges;
        ranges_analyze(ranges, launch->args, job_items(job));
        bool fits = ranges->proofs_hold && has_whole_rows(job, &kernel->graph->schedule.tiling, launch->args);
        bound->misfit = fits ? NULL : "lengths or values are outside what was proven";
        set_division_constants(launch);
    }
    return !bound->misfit;
}

BoundLaunch *launch_cache_take(Residency *residency, const Site *site, Placement place, Job *job) {
    int64_t found[MOST_TRACE_STEPS];
    const Kernel *traced = NULL;
    bool has_shape = false;
    for (BoundLaunch **link = &residency->launches, *bound; (bound = *link); link = &bound->next) {
        const Kernel *kernel = bound->kernel;
        if (bound->site != site || bound->layout.place != place)
            continue;
        if (kernel != traced)
            has_shape = job->heap->trace(job->heap, kernel->trace.items, kernel->trace.count, found, NULL) &&
                        !kernel_is_outdated(kernel, job);
        traced = kernel;
        if (has_shape && has_same_arrays(bound, found) && adopt(bound, job, found)) {
            *link = bound->next;
            return bound;
        }
    }
    return NULL;
}
