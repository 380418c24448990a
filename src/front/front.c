/* Makes attempts at the job's root method until one holds. */
#include "front/method.h"

enum { MAX_ATTEMPTS = 400 };

static void start_attempt(Compiler *c) {
    c->graph = graph_new(c->arena);
    c->b = builder_in(c->graph, graph_function(c->graph));
    c->frame = NULL;
    c->heap = (ObjectVec){0};
    c->stale = false;
    c->uses.count = c->arrivals.count = c->program.awaited_classes.count = c->obstacle = 0;
    c->region_links = (IndexVec){0};
    memset(c->scratch_regions, 0, sizeof c->scratch_regions);
    memset(c->mark_regions, 0, sizeof c->mark_regions);
    c->functions = c->inlinings = (Map){0};
    c->program.positions.count = 0;
    if (c->root) {
        c->root->made_count = c->root->shareable_sites.count = c->root->field_stores.count = 0;
        c->root->distinct_loads.count = 0;
        c->root->fixable_branches = (Map){0};
    }
    Shape *shape = c->shape;
    shape->class_region = shape->length_region = shape->data_region = NO_INDEX;
    shape->allocator_region = shape->temporary_region = NO_INDEX;
    c->claims.count = c->links.count = 0;
    vec_each (field, &shape->fields)
        field->region = NO_INDEX;
    vec_each (group, &shape->groups)
        group->region = NO_INDEX;
}

static bool invoke_item(Compiler *c, Value job) {
    Value arguments[] = {job, primitive(graph_index(c->graph, OP_ITEM))};
    Call call = {class_resolve_method(c->arena, exact_class(c, arguments[0]), "item", "(I)V"), arguments, 2, {0}};
    if (!call.method)
        bail(c->arena, STATUS_BUG, "the job has no item(int)");
    return invoke(c, &call);
}

static void attempt(void *context) {
    Compiler *c = context;
    start_attempt(c);
    Value job = job_object(c);
    start_thread_locals(c);
    if ((is_in_nest(c) ? invoke_nest : c->root ? invoke_root : invoke_item)(c, job))
        build_jump(&c->b, c->b.parent, 0, NULL);
}

static bool always_builds_text(const Graph *graph) {
    const Node *last = graph->functions.items[0]->last;
    return last->op == OP_FAULT && graph->reasons.items[last->value].is_text;
}

Program front_compile(Arena *arena, ClassSource *classes, Heap *heap, const FrontTarget *target,
                      const MethodRoot *root) {
    Compiler *c = arena_new(arena, Compiler);
    c->root = root ? arena_copy(arena, &(Root){root, target->is_excluded}, sizeof(Root)) : NULL;
    c->arena = arena;
    c->classes = classes;
    c->relaxed = target->relaxed;
    c->builds_text = target->builds_text;
    c->device_producer = target->producer;
    c->shape = arena_new(arena, Shape);
    c->binding = (Binding){.arena = arena, .heap = heap, .shape = c->shape, .grows = true};
    for (int attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
        bool finished = arena_try(arena, attempt, c);
        if (!finished && !(c->stale && arena->status.code == STATUS_TRANSIENT))
            bail_with(arena, &arena->status);
        if (!c->stale && !c->pools_array_contents && stores_may_cross_groups(c))
            c->stale = c->pools_array_contents = true;
        if (!c->stale && always_builds_text(c->graph))
            c->stale = c->builds_text = true;
        if (!c->stale && writes_copied_array(c))
            c->stale = c->keeps_host_arrays = true;
        if (!c->stale)
            check_fixed_lengths(c);
        if (c->stale || (root && share_more_arrays(c)))
            continue;
        number_draws(c->graph);
        if (root)
            note_field_names(c);
        finish_shape(c);
        if (root)
            keep_swapped_rows_distinct(c);
        c->shape->interns_boxes = !c->boxes_have_identity;
        if (!root && target->reuses_temporaries)
            separate_temporaries(c);
        c->program.graph = c->graph;
        c->program.shape = c->shape;
        return c->program;
    }
    bail(arena, STATUS_UNSUPPORTED, "it makes too many kinds of object that outlive their method");
}
