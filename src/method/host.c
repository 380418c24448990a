#include "method/host.h"

#include "base/clock.h"

/* In the operations of Ranges.work, for each thread: a few milliseconds. */
static const double slice_work = 1.5e8;
/* A slice of a kernel that packs its columns has at least these rows, which pay for that. */
enum { FEWEST_PACKED_ROWS = 128, ITEMS_PER_THREAD = 256, MOST_ITEMS = 1 << 30 };
enum { NODES_BETWEEN_CLOCKS = 512, MOST_ARENA_BYTES = 128 << 10 };

void host_wait(PlanRun *run) {
    Queue *queue = run->queue;
    Status status;
    run->queue = NULL;
    if (queue && !run->plan->device->backend->finish(queue, &run->launch->kernel_ns, &status))
        bail_with(run->arena, &status);
}

static void jump_with(PlanRun *run, const Node *label, const int64_t *values) {
    for (uint32_t i = 0; i < label->outs.count; i++)
        run->values[label->outs.items[i]->id] = values[i];
    run->at = label->op == OP_FUNCTION ? NULL : label->op == OP_LOOP ? label->first : label->next;
    run->moment++;
}

/* A loop is a jump to itself. */
static void take_jump(PlanRun *run, const Node *jump) {
    int64_t *values = arena_array(run->arena, int64_t, jump->input_count);
    for (uint32_t i = 0; i < jump->input_count; i++)
        values[i] = host_value(run, jump->inputs[i]);
    jump_with(run, jump->op == OP_LOOP ? jump : jump->target, values);
}

static void begin_step(PlanRun *run, uint32_t number) {
    const Step *step = &run->plan->steps.items[number - 1];
    const Sizing *sizing = &run->sizings[number - 1];
    run->step = number;
    run->left = sizing->items;
    if (step->is_trimmed) {
        Range own = {sizing->origin + host_value(run, step->counted.first) * sizing->stride,
                     sizing->origin + host_value(run, step->counted.limit) * sizing->stride - 1};
        run->left = range_intersection(run->left, own);
    }
    for (uint32_t i = 0; i < step->variables.count; i++)
        sizing->settings[SETTING_VARIABLES + SETTINGS_PER_VARIABLE * i] = host_value(run, step->variables.items[i]);
}

static int64_t slice_size(const PlanRun *run, const Step *step, const Sizing *sizing, const int64_t *args) {
    const Launch *launch = run->launch;
    if (!launch->pins.count)
        return MOST_ITEMS;
    int64_t least = step->graph->schedule.by_columns
                        ? launch_value(step->graph->schedule.row_length, args) * FEWEST_PACKED_ROWS
                        : (int64_t)launch->threads * (step->graph->schedule.spread ? 1 : ITEMS_PER_THREAD);
    int64_t items = MIN(MAX((int64_t)(slice_work * launch->threads / (sizing->work + 1)), least), MOST_ITEMS);
    return items > sizing->stride ? items - items % sizing->stride : items;
}

static void launch_slice(PlanRun *run, const Step *step, const Sizing *sizing) {
    Launch *whole = run->launch;
    int64_t *args = arena_array(run->arena, int64_t, step->graph->args.count);
    sizing->settings[SETTING_SLOTS] = (int64_t)run->memory.address;
    sizing->settings[SETTING_PARTIALS] = (int64_t)run->partials;
    fill_arguments(step->graph, step->sources, sizing->settings, whole->args, args);
    int64_t count = MIN(range_size(run->left), slice_size(run, step, sizing, args));
    Launch launch = {.arena = run->arena,
                     .heap = run->team,
                     .graph = step->graph,
                     .ranges = &(Ranges){.work = sizing->work, .unbounded = sizing->unbounded},
                     .args = args,
                     .scratch_limit = whole->scratch_limit,
                     .first = (int32_t)run->left.low,
                     .count = (uint32_t)count,
                     .threads = whole->threads,
                     .queue = &run->queue,
                     .timed = whole->timed,
                     .trial = run->plan->device->machine.runs_in_place ? whole->trial : NULL,
                     .trial_share = sizing->work * (double)count / MAX(run->work, 1)};
    run->plan->device->backend->launch(run->plan->device, step->code, &launch);
    run->has_begun = true;
    whole->kernel_ns += launch.kernel_ns;
    run->left.low += count;
    if (whole->trial && whole->trial->is_abandoned)
        bail(run->arena, STATUS_TOO_COSTLY, "its trial was abandoned");
    if (launch.unfinished)
        run->fault = &step->graph->reasons.items[launch.first_fault & UINT32_MAX];
}

static void end_sequence(PlanRun *run, const Step *step) {
    int64_t taken = step->exits.count ? host_slot(run, step->exit_slot) : 0;
    run->at = step->last->next;
    if (!taken)
        return;
    const Exit *exit = &step->exits.items[taken - 1];
    int64_t *values = arena_array(run->arena, int64_t, exit->jump->input_count);
    if (exit->jump->input_count)
        host_read(run, run->memory.address + exit->first_slot * sizeof *values, values,
                  exit->jump->input_count * sizeof *values);
    jump_with(run, exit->jump->target, values);
}

static void end_step(PlanRun *run, const Step *step, const Sizing *sizing) {
    const MethodPlan *plan = run->plan;
    run->moment++;
    if (step->reductions.count)
        host_reduce(run, step, range_size(sizing->items));
    if (run->step < plan->steps.count && step[1].first == step->first) {
        begin_step(run, run->step + 1);
        return;
    }
    run->step = 0;
    if (!step->counted.loop) {
        end_sequence(run, step);
        return;
    }
    if (step->counted.exit->input_count)
        run->values[step->counted.counter->id] =
            MAX(host_value(run, step->counted.first), host_value(run, step->counted.limit));
    take_jump(run, step->counted.exit);
}

/* Returns whether it launched a kernel. */
static bool advance_once(PlanRun *run) {
    const Node *node = run->at;
    if (run->step) {
        const Step *step = &run->plan->steps.items[run->step - 1];
        bool launches = !range_is_empty(run->left);
        (launches ? launch_slice : end_step)(run, step, &run->sizings[run->step - 1]);
        return launches;
    }
    if (run->plan->first_step[node->id])
        begin_step(run, run->plan->first_step[node->id]);
    else if (node->op == OP_JUMP || node->op == OP_LOOP)
        take_jump(run, node);
    else
        run->at = node->op == OP_SCOPE || (node->op == OP_WHEN && host_value(run, node->inputs[0])) ? node->first
                                                                                                    : node->next;
    return false;
}

void host_advance(PlanRun *run, int64_t deadline) {
    run->moment++; /* arrays may have moved */
    for (unsigned nodes = 1; run->at && !run->fault; nodes++) {
        bool launched = advance_once(run);
        if (run->arena->size > MOST_ARENA_BYTES ||
            (run->launch->pins.count && (launched || nodes % NODES_BETWEEN_CLOCKS == 0) && clock_ns() > deadline))
            return;
    }
    host_wait(run);
}
