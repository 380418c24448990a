/* Checks a plan against one call, and works out the items and settings of each kernel. The proofs that a kernel rests
 * on are checked for all of its launches at once, over the widest range of items and of the host's values. */
#include "method/steps.h"

/* Items that share a reduction: enough for every lane, and few enough for the host to combine. */
enum { VECTOR_PARTIALS = 1 << 13, THREAD_PARTIALS = 1 << 15 };

static int64_t *number_objects(Arena *arena, const Graph *graph, const Binding *binding) {
    int64_t *objects = arena_array(arena, int64_t, graph->args.count);
    vec_each (arg, &graph->args)
        if (arg->kind == ARG_REFERENCE || arg->kind == ARG_DATA)
            objects[arg->node->value] = binding_argument(binding, &(Arg){ARG_REFERENCE, arg->subject});
    return objects;
}

Cutter *cutter_new(Arena *arena, const MethodPlan *plan, const PlanCall *call) {
    Dependences *dependences = dependences_new(arena, call->ranges, number_objects(arena, plan->graph, call->binding));
    Cutter cutter = {arena,         plan->graph,   call->binding, dependences, plan->device->machine,
                     plan->relaxed, plan->must_pay};
    return arena_copy(arena, &cutter, sizeof cutter);
}

static int64_t divide_up(int64_t x, int64_t y) {
    return (x + y - 1) / y;
}

static void size_items(const Cutter *cutter, const Piece *piece, Sizing *sizing) {
    Range major = piece->dimensions->box;
    for (uint32_t i = 0; i < piece->dimension_count; i++) {
        sizing->settings[SETTING_LOW + i] = piece->dimensions[i].box.low;
        sizing->settings[SETTING_EXTENT + i] = range_size(piece->dimensions[i].box);
        sizing->stride *= i ? range_size(piece->dimensions[i].box) : 1;
    }
    int64_t rows = range_size(major), row_length = sizing->stride;
    if (piece->reductions.count) {
        row_length = piece->dimension_count == 1 ? REDUCTION_ROW : row_length;
        rows = piece->dimension_count == 1 ? divide_up(rows, REDUCTION_ROW) : rows;
        int64_t wanted = divide_up(cutter->machine.is_vector ? VECTOR_PARTIALS : THREAD_PARTIALS, row_length);
        rows = divide_up(rows, sizing->settings[SETTING_ROUNDS] = divide_up(rows, wanted));
        sizing->settings[SETTING_ITEMS] = rows * row_length;
    }
    bool is_counter = piece->dimension_count == 1 && piece_is_trimmed(piece);
    sizing->items = is_counter ? major : (Range){0, rows * row_length - 1};
    sizing->origin = is_counter ? 0 : -major.low * sizing->stride;
}

Sizing size_step(Cutter *cutter, const Piece *piece, const Step *step) {
    Sizing sizing = {.stride = 1, .settings = arena_array(cutter->arena, int64_t, setting_count(step))};
    if (piece->dimension_count)
        size_items(cutter, piece, &sizing);
    int64_t *settings = sizing.settings + SETTING_PRIVATE;
    vec_each (array, &piece->privates) {
        *settings++ = array->written.low;
        *settings++ = range_size(array->written);
    }
    settings = sizing.settings + SETTING_VARIABLES;
    vec_each (variable, &step->variables) {
        Range range = (*variable)->type == TYPE_I32 ? value_bounds(cutter->dependences, *variable) : (Range){0};
        settings[1] = range.low;
        settings[2] = range.high;
        settings += SETTINGS_PER_VARIABLE;
    }
    return sizing;
}

static uint32_t source_of(const Graph *method, const Arg *arg) {
    vec_each (own, &method->args)
        if (own->kind == arg->kind && own->subject == arg->subject && own->detail == arg->detail)
            return (uint32_t)own->node->value;
    return NO_INDEX;
}

uint32_t *find_sources(Arena *arena, const Graph *method, const Graph *kernel) {
    uint32_t *sources = arena_array(arena, uint32_t, kernel->args.count);
    for (uint32_t i = 0; i < kernel->args.count; i++)
        sources[i] = source_of(method, &kernel->args.items[i]);
    return sources;
}

void fill_arguments(const Graph *graph, const uint32_t *sources, const int64_t *settings, const int64_t *method_args,
                    int64_t *args) {
    for (uint32_t i = 0; i < graph->args.count; i++) {
        const Arg *arg = &graph->args.items[i];
        args[i] = is_setting(arg)          ? settings[arg->detail]
                  : sources[i] != NO_INDEX ? method_args[sources[i]]
                  : arg->kind == ARG_MULTIPLIER || arg->kind == ARG_SHIFT
                      ? division_constant(arg->kind, args[arg->subject])
                      : 0;
    }
}

static bool step_claims_hold(Arena *arena, const Graph *method, const Step *step, const Sizing *sizing,
                             const int64_t *method_args) {
    vec_each (claim, &step->claims) {
        const Graph *graph = claim->graph;
        int64_t *args = arena_array(arena, int64_t, graph->args.count);
        fill_arguments(graph, find_sources(arena, method, graph), sizing->settings, method_args, args);
        if (!claim_holds(arena, claim, args, sizing->items))
            return false;
    }
    return true;
}

static bool check_step(Arena *arena, const Step *step, Sizing *sizing, const int64_t *method_args) {
    const Graph *graph = step->graph;
    int64_t *args = arena_array(arena, int64_t, graph->args.count);
    fill_arguments(graph, step->sources, sizing->settings, method_args, args);
    Ranges *ranges = ranges_new(arena, graph);
    ranges_analyze(ranges, args, sizing->items);
    sizing->work = ranges->work;
    sizing->unbounded = ranges->unbounded;
    int64_t width =
        graph->schedule.tiling.flat && ranges->proofs_hold ? launch_value(graph->schedule.tiling.width, args) : 1;
    return ranges->proofs_hold && (step->is_trimmed ? sizing->stride : range_size(sizing->items)) % width == 0;
}

static bool size_anew(Arena *arena, const MethodPlan *plan, const PlanCall *call, Sizing *sizings) {
    Cutter *cutter = cutter_new(arena, plan, call);
    Cut cut = cut_method(cutter);
    /* Kernels that exist are judged by their times. */
    bool fits = cut.signature == plan->signature && (cut.loses || !plan->loses);
    for (uint32_t i = 0; fits && i < plan->steps.count; i++) {
        sizings[i] = size_step(cutter, &cut.pieces.items[i], &plan->steps.items[i]);
        fits = check_step(arena, &plan->steps.items[i], &sizings[i], call->args) &&
               step_claims_hold(arena, plan->graph, &plan->steps.items[i], &sizings[i], call->args);
    }
    return fits;
}

static void copy_sizings(const MethodPlan *plan, Sizing *to, const Sizing *from) {
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        int64_t *settings = to[i].settings;
        for (size_t k = 0; k < setting_count(&plan->steps.items[i]); k++)
            settings[k] = from[i].settings[k];
        to[i] = from[i];
        to[i].settings = settings;
    }
}

Sizing *empty_sizings(Arena *arena, const MethodPlan *plan) {
    Sizing *sizings = arena_array(arena, Sizing, plan->steps.count);
    for (uint32_t i = 0; i < plan->steps.count; i++)
        sizings[i].settings = arena_array(arena, int64_t, setting_count(&plan->steps.items[i]));
    return sizings;
}

Sizing *size_plan(Arena *arena, MethodPlan *plan, const PlanCall *call) {
    int64_t *key = number_objects(arena, plan->graph, call->binding);
    size_t key_size = plan->graph->args.count * sizeof *key;
    vec_each (arg, &plan->graph->args)
        if (!key[arg->node->value] && !type_is_real(arg->node->type))
            key[arg->node->value] = call->args[arg->node->value];
    Sizing *sizings = empty_sizings(arena, plan);
    pthread_mutex_lock(&plan->lock);
    bool is_known = plan->has_last && memcmp(key, plan->last_key, key_size) == 0, fits = plan->last_fits;
    if (is_known)
        copy_sizings(plan, sizings, plan->last_sizings);
    pthread_mutex_unlock(&plan->lock);
    if (is_known)
        return fits ? sizings : NULL;
    fits = size_anew(arena, plan, call, sizings);
    pthread_mutex_lock(&plan->lock);
    memcpy(plan->last_key, key, key_size);
    plan->has_last = true;
    plan->last_fits = fits;
    copy_sizings(plan, plan->last_sizings, sizings);
    pthread_mutex_unlock(&plan->lock);
    return fits ? sizings : NULL;
}
