/* Sorts arrays into regions that cannot overlap, and records in the shape what the finished graph relies on. */
#include "front/compiler.h"

static uint32_t representative(Compiler *c, uint32_t region) {
    while (region < c->region_links.capacity && c->region_links.items[region])
        region = c->region_links.items[region] - 1;
    return region;
}

static bool unite(Compiler *c, uint32_t x, uint32_t y) {
    x = representative(c, x);
    y = representative(c, y);
    if (x != y) {
        vec_reserve(c->arena, &c->region_links, y + 1);
        c->region_links.items[y] = x + 1;
    }
    return x != y;
}

uint32_t array_region(Compiler *c, const Set *groups) {
    set_each (index, groups) {
        Cell cell = descriptor_cell(group_class(c, *index)->name + 1);
        Group *group = group_at(c, *index);
        if (group->region == NO_INDEX) {
            group->cell = cell;
            group->region = graph_region(c->graph, REGION_ARRAYS, cell);
            c->graph->regions.items[group->region].has_fresh = group->place == NO_INDEX;
        }
        unite(c, group_at(c, groups->items[0])->region, group->region);
    }
    use_groups(c, USE_DATA, groups, 0);
    return group_at(c, groups->items[0])->region;
}

/* If so, its region stays its own, and each launch checks that no other overlaps it. */
static bool stands_apart(Compiler *c, uint32_t group) {
    vec_each (pair, &c->binding.sharing)
        if (pair->first == group || pair->second == group)
            return false;
    uint32_t own = representative(c, group_at(c, group)->region);
    for (uint32_t i = 0; i < c->shape->groups.count; i++)
        if (i != group && representative(c, group_at(c, i)->region) == own)
            return false;
    return true;
}

bool stores_may_cross_groups(Compiler *c) {
    vec_each (use, &c->uses) {
        const Group *group = use->kind == USE_WRITE ? group_at(c, use->subject) : NULL;
        if (group && group->is_array && group->cell == CELL_REF && !stands_apart(c, use->subject))
            return true;
    }
    return false;
}

typedef struct {
    bool data, written, compared, copied;
} GroupUse;

static void add_column(Compiler *c, Group *group, uint32_t field) {
    vec_each (known, &group->columns)
        if (*known == field)
            return;
    vec_push(c->arena, &group->columns, field);
}

static GroupUse *uses_by_group(Compiler *c) {
    GroupUse *uses = arena_array(c->arena, GroupUse, c->shape->groups.count);
    vec_each (use, &c->uses) {
        switch (use->kind) {
        case USE_DATA: uses[use->subject].data = true; break;
        case USE_WRITE: uses[use->subject].written = true; break;
        case USE_IDENTITY: uses[use->subject].compared = true; break;
        case USE_COPY: uses[use->subject].copied = true; break;
        default: break;
        }
    }
    return uses;
}

static void apply_uses(Compiler *c) {
    vec_each (edge, &c->shape->edges)
        edge->skipped = true;
    vec_each (use, &c->uses) {
        switch (use->kind) {
        case USE_EDGE: c->shape->edges.items[use->subject].skipped = false; break;
        case USE_COLUMN: add_column(c, group_at(c, use->subject), use->field); break;
        case USE_EVEN_LENGTHS: group_at(c, use->subject)->even_lengths = true; break;
        case USE_VOLATILE: c->graph->reads_volatile = true; break;
        default: break;
        }
    }
}

static bool region_is_written(Compiler *c, const GroupUse *uses, uint32_t region) {
    for (uint32_t i = 0; i < c->shape->groups.count; i++)
        if (uses[i].written && uses[i].data && representative(c, group_at(c, i)->region) == representative(c, region))
            return true;
    return false;
}

/* Groups that share an array overlap, which matters once either is written. Each launch checks for new overlaps. */
static void unite_aliases(Compiler *c, const GroupUse *uses) {
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (pair, &c->binding.sharing) {
            Group *x = group_at(c, pair->first), *y = group_at(c, pair->second);
            if (!uses[pair->second].data)
                continue;
            /* Every pair names the first group that met the array, which may be one that leaves it alone. */
            vec_each (other, &c->binding.sharing) {
                Group *z = uses[pair->first].data ? x : group_at(c, other->second);
                if (other->first == pair->first && uses[z - c->shape->groups.items].data &&
                    (region_is_written(c, uses, z->region) || region_is_written(c, uses, y->region)))
                    changed |= unite(c, z->region, y->region);
            }
        }
    }
}

static void rename_regions(Compiler *c, const GroupUse *uses) {
    Graph *graph = c->graph;
    for (uint32_t i = 0; i < graph->regions.count; i++) {
        Region *merged = &graph->regions.items[representative(c, i)];
        merged->has_fresh |= graph->regions.items[i].has_fresh;
        merged->synchronizes |= graph->regions.items[i].synchronizes;
    }
    for (uint32_t i = 0; i < c->shape->groups.count; i++)
        group_at(c, i)->region = uses[i].data ? representative(c, group_at(c, i)->region) : NO_INDEX;
    graph_each (node, graph)
        if (node_has(node, READS | WRITES))
            node->value = representative(c, (uint32_t)node->value);
}

static void number_class_uniquely(Compiler *c, int32_t class_id) {
    vec_each (group, &c->shape->groups)
        if (group->class_id == class_id && group->place != NO_INDEX)
            c->shape->places.items[group->place].unique = true;
}

/* Loads on the way to a written object may have been marked unique, which shows that items write apart. */
static void rely_on_no_repeats(Compiler *c, uint32_t group) {
    uint32_t index = group_at(c, group)->place;
    Place *place = &c->shape->places.items[index];
    if (place->single || place->repeats || place->unrepeated)
        return;
    place->unrepeated = true;
    vec_each (member, &place->groups)
        number_class_uniquely(c, group_at(c, *member)->class_id);
    vec_each (edge, &c->shape->edges)
        if (edge->place == index)
            rely_on_no_repeats(c, edge->group);
}

bool writes_copied_array(Compiler *c) {
    const GroupUse *uses = uses_by_group(c);
    unite_aliases(c, uses);
    for (uint32_t i = 0; i < c->shape->groups.count; i++)
        if (uses[i].copied && uses[i].data && region_is_written(c, uses, group_at(c, i)->region))
            return true;
    return false;
}

void finish_shape(Compiler *c) {
    const GroupUse *uses = uses_by_group(c);
    apply_uses(c);
    unite_aliases(c, uses);
    rename_regions(c, uses);
    for (uint32_t i = 0; i < c->shape->groups.count; i++) {
        group_at(c, i)->needs_identity = uses[i].written || uses[i].compared;
        if (group_at(c, i)->needs_identity)
            number_class_uniquely(c, group_at(c, i)->class_id);
        if (uses[i].written)
            rely_on_no_repeats(c, i);
    }
}
