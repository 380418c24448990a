/* Moves the objects that cannot outlive their item to an allocator of their own, whose room is reused. They are of the
 * classes that no chain of stores links to an object of the host's. */
#include "front/compiler.h"

/* By group. */
static const bool *find_lasting(Compiler *c) {
    bool *lasts = arena_array(c->arena, bool, c->shape->groups.count);
    for (uint32_t i = 0; i < c->shape->groups.count; i++)
        lasts[i] = group_at(c, i)->place != NO_INDEX;
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (link, &c->links) {
            bool holder_lasts = false;
            set_each (holder, link->holders)
                holder_lasts |= lasts[*holder];
            set_each (stored, link->stored) {
                changed |= holder_lasts && !lasts[*stored];
                lasts[*stored] |= holder_lasts;
            }
        }
    }
    return lasts;
}

void separate_temporaries(Compiler *c) {
    Graph *graph = c->graph;
    const bool *lasts = find_lasting(c);
    vec_each (claim, &c->claims) {
        if (lasts[claim->group])
            continue;
        if (c->shape->temporary_region == NO_INDEX)
            c->shape->temporary_region = graph_region(graph, REGION_RUNTIME, CELL_I64);
        claim->addition->value = c->shape->temporary_region;
        claim->addition->inputs[0] = graph_arg(graph, TYPE_I64, ARG_BASE, c->shape->temporary_region, 0);
        Node **limit = &claim->is_full->inputs[0];
        *limit = graph_arg(graph, TYPE_I64, graph->args.items[(*limit)->value].kind, ALLOCATOR_TEMPORARY, 0);
        claim->guard->value = graph_reason(graph, REASON_TEMPORARIES, "an item allocates more than fits");
    }
}
