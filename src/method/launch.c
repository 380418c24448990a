/* Runs a plan as one launch. On a device that works in place, one thread pins every array for a few milliseconds at a
 * time, and a team runs the kernels meanwhile: pinning for each kernel would cost more than a short one does. */
#include "base/bitmap.h"
#include "base/clock.h"
#include "method/host.h"
#include "method/team.h"

static const int64_t longest_pin_ns = 6 * MILLISECOND;
/* In the operations of Ranges.work: about the cost of waking the pool. */
static const double work_for_a_team = 1e6;

typedef struct {
    PlanRun *run;
    Ref *arrays;
    uint32_t *slots, count;
    void **addresses;
    Status failure;
    Arena arena; /* only for bailouts */
} Session;

PlanRun *plan_bind(Arena *arena, MethodPlan *plan, const PlanCall *call) {
    Sizing *sizings = size_plan(arena, plan, call);
    if (!sizings)
        return NULL;
    Ranges *ranges = call->ranges;
    PlanRun *run = arena_new(arena, PlanRun);
    *run = (PlanRun){plan, sizings, ranges->unbounded ? work_for_a_team : ranges->work,
                     .at = plan->graph->functions.items[0]->first};
    run->values = arena_array(arena, int64_t, plan->graph->node_count);
    run->moments = arena_array(arena, uint32_t, plan->graph->node_count);
    ranges->work = 0;
    ranges->unbounded = false;
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        ranges->work = MAX(ranges->work, sizings[i].work);
        ranges->unbounded |= sizings[i].unbounded;
    }
    return run;
}

static void list_pins(Session *s, const Launch *launch) {
    size_t most = 0;
    vec_each (list, &launch->pins)
        most += list->count;
    s->arrays = arena_array(launch->arena, Ref, most);
    s->slots = arena_array(launch->arena, uint32_t, most);
    s->addresses = arena_array(launch->arena, void *, most);
    vec_each (list, &launch->pins) {
        Range indices = pin_list_reach(list, launch->ranges);
        for (int64_t i = indices.low; i <= indices.high; i++) {
            s->arrays[s->count] = list->arrays[i];
            s->slots[s->count] = list->slot;
            s->count += list->arrays[i] != NULL_REF;
        }
    }
}

typedef struct {
    PlanRun *run;
    int64_t deadline;
} Turn;

static void take_turn(void *context) {
    const Turn *turn = context;
    host_advance(turn->run, turn->deadline);
}

static bool is_running(const Session *s) {
    return s->run->at && !s->run->fault && s->failure.code == STATUS_OK;
}

/* What kernels have written in place cannot be taken back. */
static bool must_finish(const Session *s) {
    return s->run->has_begun && s->count;
}

static void run_while_pinned(void *context) {
    Session *s = context;
    PlanRun *run = s->run;
    for (uint32_t i = 0; i < s->count; i++) {
        if (s->slots[i] != NO_INDEX)
            run->launch->args[s->slots[i]] = (intptr_t)s->addresses[i];
        if (run->launch->addresses)
            run->launch->addresses[s->arrays[i]] = (intptr_t)s->addresses[i];
    }
    Turn turn = {run, clock_ns() + longest_pin_ns};
    do {
        Arena arena = {0};
        run->arena = &arena;
        run->constants = NULL;
        if (!arena_try(&arena, take_turn, &turn) && !(must_finish(s) && arena_persist(&arena, take_turn, &turn)))
            s->failure = arena.status;
        arena_release(&arena);
        run->arena = NULL;
    } while (is_running(s) && clock_ns() < turn.deadline);
}

static void pin_and_run(void *context) {
    Session *s = context;
    Launch *launch = s->run->launch;
    if (!s->count)
        run_while_pinned(s);
    else if (!launch->heap->with_pinned(launch->heap, s->arrays, s->count, s->addresses, run_while_pinned, s))
        bail(&s->arena, STATUS_NO_MEMORY, "there is no memory to pin its arrays");
}

static void lead(Heap *team, void *context) {
    Session *s = context;
    s->run->team = team;
    while (is_running(s))
        if (!(must_finish(s) ? arena_persist : arena_try)(&s->arena, pin_and_run, s))
            s->failure = s->arena.status;
}

static void acquire_memory(PlanRun *run, Arena *arena) {
    size_t partials = 0, slots = align_up(run->plan->slot_count * sizeof(int64_t), TRANSFER_ALIGNMENT);
    for (uint32_t i = 0; i < run->plan->steps.count; i++)
        partials = MAX(partials, partial_count(&run->plan->steps.items[i].reductions) *
                                     (size_t)range_size(run->sizings[i].items));
    run->memory = device_acquire(run->plan->device, arena, slots + partials * sizeof(int64_t));
    run->partials = run->memory.address + slots;
}

/* The method's graph has the reason too, or else its last one says that an assumption failed. */
static int64_t reason_in(const Graph *graph, const Reason *reason) {
    for (uint32_t i = 0; i < graph->reasons.count; i++)
        if (graph->reasons.items[i].kind == reason->kind && same_text(graph->reasons.items[i].text, reason->text))
            return i;
    return graph->reasons.count - 1;
}

void plan_launch(PlanRun *run, Launch *launch) {
    Session s = {run};
    uint32_t *unfinished = arena_array(launch->arena, uint32_t, bitmap_words(launch->count));
    run->launch = launch;
    list_pins(&s, launch);
    acquire_memory(run, launch->arena);
    if (run->plan->device->machine.runs_in_place)
        team_run(launch->heap, run->work < work_for_a_team ? 1 : launch->threads, lead, &s);
    else
        lead(launch->heap, &s);
    Status ignored;
    if (run->queue)
        run->plan->device->backend->finish(run->queue, &launch->kernel_ns, &ignored);
    run->queue = NULL;
    if (s.failure.code != STATUS_OK)
        bail_with(launch->arena, &s.failure);
    if (run->at)
        bitmap_set(unfinished, 0, launch->count);
    launch->unfinished = run->at ? unfinished : NULL;
    launch->first_fault = run->fault ? reason_in(launch->graph, run->fault) : NO_FAULT;
}

double plan_work(const PlanRun *run) {
    return run->work;
}

bool plan_has_begun(const PlanRun *run) {
    return run->has_begun;
}

void plan_unbind(PlanRun *run) {
    device_release(run->plan->device, run->memory);
}
