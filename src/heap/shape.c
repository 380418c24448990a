#include "heap/shape.h"

#include "heap/recipe.h"

Shape *shape_copy(Arena *arena, const Shape *shape) {
    Shape *copy = arena_copy(arena, shape, sizeof *shape);
    vec_detach(arena, &copy->fields);
    vec_detach(arena, &copy->groups);
    vec_detach(arena, &copy->places);
    vec_detach(arena, &copy->edges);
    vec_each (group, &copy->groups)
        vec_detach(arena, &group->columns);
    vec_each (place, &copy->places)
        vec_detach(arena, &place->groups);
    vec_each (edge, &copy->edges) {
        if (edge->string)
            edge->string = arena_string(arena, edge->string, strlen(edge->string));
        if (edge->recipe)
            edge->recipe = recipe_copy(arena, edge->recipe);
    }
    return copy;
}

/* The group that an edge always leads to, or NO_INDEX. */
static uint32_t constant_target(const Shape *shape, const Edge *edge) {
    const IndexVec *groups = &shape->places.items[edge->place].groups;
    if (groups->count != 1)
        return NO_INDEX;
    const Group *group = &shape->groups.items[groups->items[0]];
    return group->constant && group->place == edge->place ? groups->items[0] : NO_INDEX;
}

void shape_prune(Shape *shape, const Graph *const *graphs, uint32_t count) {
    bool *needed = arena_array(graphs[0]->arena, bool, shape->groups.count);
    for (uint32_t i = 0; i < count; i++)
        vec_each (arg, &graphs[i]->args)
            if (arg->kind <= ARG_MAX_LENGTH)
                needed[arg->subject] = true;
    for (uint32_t i = 0; i < shape->groups.count; i++)
        needed[i] |= shape->groups.items[i].columns.count > 0 || shape->groups.items[i].region != NO_INDEX;
    vec_each (field, &shape->fields)
        if (field->origin.exists)
            needed[field->origin.group] = true;
    /* A constant's own edge precedes all that start from it or lead to it. */
    for (uint32_t i = shape->edges.count; i-- > 0;) {
        Edge *edge = &shape->edges.items[i];
        uint32_t target = constant_target(shape, edge);
        if (target != NO_INDEX)
            edge->skipped = !needed[target];
        if (edge->skipped)
            continue;
        if (edge->kind >= EDGE_FIELD)
            needed[edge->group] = true;
        vec_each (group, &shape->places.items[edge->place].groups)
            needed[*group] = true;
    }
}
