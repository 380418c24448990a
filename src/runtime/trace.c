#include "runtime/trace.h"

static bool uses_host_columns(const Kernel *kernel) {
    const Shape *shape = kernel->shape;
    vec_each (group, &shape->groups) {
        vec_each (column, &group->columns) {
            uint32_t region = shape->fields.items[*column].region;
            if (group->place != NO_INDEX && region != NO_INDEX && is_used(&kernel->graph->regions.items[region]))
                return true;
        }
    }
    return false;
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
    TraceStep finding;
    if (!edge_step(shape, edge, edge->kind == EDGE_FIELD ? steps[edge->group] - 1 : 0, &finding))
        return false;
    uint32_t index = place->groups.count ? place->groups.items[0] : NO_INDEX;
    const Group *group = index != NO_INDEX ? &shape->groups.items[index] : NULL;
    int32_t step = add_step(kernel, finding);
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

void kernel_build_trace(Kernel *kernel) {
    const Shape *shape = kernel->shape;
    int32_t *steps = arena_array(&kernel->arena, int32_t, shape->groups.count);
    bool traceable =
        kernel->ordering == ORDERING_NONE && !graph_has_arg(kernel->graph, ARG_SEED) && !uses_host_columns(kernel);
    vec_each (edge, &shape->edges)
        traceable = traceable && (edge->skipped || trace_edge(kernel, edge, steps));
    vec_each (arg, &kernel->graph->args) {
        if (arg->kind != ARG_FIELD || !(traceable &= steps[arg->subject] != 0))
            continue;
        const ShapeField *field = &shape->fields.items[arg->detail];
        add_step(kernel, (TraceStep){field->offset, TRACE_BYTE + cell_shift(field->cell), steps[arg->subject] - 1});
    }
    if (!traceable || kernel->trace.count > MOST_TRACE_STEPS)
        kernel->trace.count = 0;
}
