#include "heap/prefetch.h"

bool edge_step(const Shape *shape, const Edge *edge, int32_t holder, TraceStep *step) {
    const Place *place = &shape->places.items[edge->place];
    if (edge->kind == EDGE_FIELD)
        *step = (TraceStep){shape->fields.items[edge->field].offset, TRACE_FIELD, holder};
    else if (edge->kind == EDGE_JOB || edge->kind == EDGE_MIRROR)
        *step = (TraceStep){edge->field, edge->kind == EDGE_JOB ? TRACE_JOB : TRACE_MIRROR};
    else
        return false;
    return place->single && place->groups.count <= 1 && step->detail >= 0 && step->subject >= 0;
}

static int32_t add_step(Arena *arena, Prefetch *prefetch, TraceStep step) {
    vec_push(arena, &prefetch->steps, step);
    return (int32_t)prefetch->steps.count - 1;
}

Prefetch prefetch_plan(Arena *arena, const Shape *shape, const Graph *graph) {
    Prefetch prefetch = {.edge_steps = arena_array(arena, uint32_t, shape->edges.count),
                         .reads_twice = graph->reads_volatile};
    /* By group: the step that finds it. It must be that of the first edge to the group, which the walk enrols. */
    enum { UNMET = -2, UNTRACED = -1 };
    int32_t *found = arena_array(arena, int32_t, shape->groups.count + 1);
    for (uint32_t i = 0; i <= shape->groups.count; i++)
        found[i] = UNMET;
    for (uint32_t i = 0; i < shape->edges.count; i++) {
        const Edge *edge = &shape->edges.items[i];
        const IndexVec *groups = &shape->places.items[edge->place].groups;
        TraceStep step;
        bool is_traced = !edge->skipped && edge_step(shape, edge, found[edge->group], &step);
        int32_t finding = is_traced ? add_step(arena, &prefetch, step) : UNTRACED;
        prefetch.edge_steps[i] =
            is_traced ? (uint32_t)add_step(arena, &prefetch, (TraceStep){0, TRACE_ADD, finding}) : NO_INDEX;
        vec_each (index, groups) {
            const Group *group = &shape->groups.items[*index];
            if (edge->skipped || found[*index] != UNMET)
                continue;
            found[*index] = finding;
            if (is_traced && !group->is_array)
                add_step(arena, &prefetch, (TraceStep){group->class_id, TRACE_CLASS, finding});
        }
    }
    vec_each (arg, &graph->args) {
        if (arg->kind != ARG_FIELD || found[arg->subject] < 0)
            continue;
        const ShapeField *field = &shape->fields.items[arg->detail];
        if (field->offset < 0 || shape->groups.items[arg->subject].is_array)
            continue;
        TraceStep read = {field->offset, TRACE_BYTE + cell_shift(field->cell), found[arg->subject]};
        vec_push(arena, &prefetch.fields,
                 (PrefetchedField){arg->subject, arg->detail, (uint32_t)add_step(arena, &prefetch, read)});
    }
    return prefetch;
}
