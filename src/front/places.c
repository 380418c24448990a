/* Grows the shape as the parser follows references, and says which groups a loaded reference may belong to.
 *
 * A chain of fields from one object gives single places, one for each path. Past an array or a merge, places are
 * shared by everything that hangs from the same single group by the same field, so a linked structure has finitely
 * many. */
#include "front/method.h"

/* A longer chain of one user class is taken for a linked structure, whose form should not key the kernel. */
enum { MAX_SINGLES_OF_A_CLASS = 4, MAX_SINGLE_DEPTH = 100 };

static void *index_pointer(Compiler *c, uint32_t index) {
    return arena_copy(c->arena, &index, sizeof index);
}

static uint32_t add_place(Compiler *c, bool single, PlaceOrigin origin) {
    vec_push(c->arena, &c->shape->places, (Place){.single = single, .unique = single});
    vec_push(c->arena, &c->origins, origin);
    return c->shape->places.count - 1;
}

static uint32_t place_for(Compiler *c, const Edge *edge, bool single) {
    if (single)
        return add_place(c, true, (PlaceOrigin){NO_INDEX, NO_INDEX, edge->kind == EDGE_FIELD ? edge->group : NO_INDEX});
    const Group *holder = group_at(c, edge->group);
    PlaceOrigin origin = holder->single ? (PlaceOrigin){edge->group, NO_INDEX, 0} : c->origins.items[holder->place];
    origin.parent = edge->group;
    if (edge->kind == EDGE_FIELD)
        origin.via = edge->field;
    uint64_t path = (uint64_t)origin.anchor << 32 | origin.via;
    uint64_t array_class = edge->kind == EDGE_ELEMENTS ? (uint64_t)holder->class_id : 0;
    const uint32_t *known = map_get(&c->place_indices, path, array_class);
    if (known) {
        c->shape->places.items[*known].unique = true; /* there may be a cycle */
        return *known;
    }
    uint32_t place = add_place(c, false, origin);
    map_put(c->arena, &c->place_indices, path, array_class, index_pointer(c, place));
    return place;
}

/* `key` tells apart the edges of one kind. */
static const Place *follow(Compiler *c, Edge edge, uint64_t key, bool single, bool constant) {
    uint64_t kind = (uint64_t)edge.kind << 1 | single;
    const uint32_t *index = map_get(&c->edge_indices, kind, key);
    if (!index) {
        index = index_pointer(c, c->shape->edges.count);
        map_put(c->arena, &c->edge_indices, kind, key, (void *)index);
        edge.place = place_for(c, &edge, single);
        vec_push(c->arena, &c->shape->edges, edge);
        uint32_t first_new = c->shape->groups.count;
        if (!binding_walk(&c->binding))
            bail(c->arena, STATUS_BUG, "a growing shape did not fit: %s", c->binding.mismatch);
        if (constant && c->shape->groups.count > first_new)
            group_at(c, first_new)->constant = true;
        c->stale |= c->binding.revised;
        c->binding.revised = false;
    }
    use(c, USE_EDGE, *index, 0);
    Place *place = &c->shape->places.items[c->shape->edges.items[*index].place];
    place->consulted = !single;
    return place;
}

static const Set *groups_of(Compiler *c, const Place *place) {
    /* Groups join a place in the order of their creation. */
    return set_of(c, place->groups.count, place->groups.items);
}

static Value single(Compiler *c, Edge edge, uint64_t key, bool constant) {
    return reference(c, NULL, groups_of(c, follow(c, edge, key, true, constant)), false);
}

Value job_object(Compiler *c) {
    return single(c, (Edge){.kind = EDGE_JOB}, 0, false);
}

Value mirror_of(Compiler *c, Class *class) {
    return single(c, (Edge){.kind = EDGE_MIRROR, .field = (uint32_t)class->id}, (uint64_t)class->id, true);
}

Value made_array(Compiler *c, Edge edge, uint64_t key) {
    return single(c, edge, key, false);
}

Value string_constant(Compiler *c, const char *text) {
    uint64_t hash = 0;
    for (const char *at = text; *at; at++)
        hash = hash_combine(hash, (uint8_t)*at);
    return single(c, (Edge){.kind = EDGE_STRING, .string = text}, hash, true);
}

const char *literal_text(Compiler *c, Value value) {
    const Group *group = single_group(c, value);
    vec_each (edge, &c->shape->edges)
        if (group && edge->kind == EDGE_STRING &&
            c->shape->places.items[edge->place].groups.items[0] == value.set->items[0])
            return edge->string;
    return NULL;
}

void describe_field(Compiler *c, Field *field, int64_t offset) {
    field->facts = arena_new(c->arena, FieldFacts);
    field->facts->index = c->shape->fields.count;
    vec_push(c->arena, &c->shape->fields, (ShapeField){offset, descriptor_cell(field->descriptor), NO_INDEX});
}

FieldFacts *field_facts(Compiler *c, Field *field) {
    if (!field->facts)
        describe_field(c, field, field->owner->lambda ? 0 : c->classes->field_offset(c->classes, field));
    return field->facts;
}

static bool ends_long_chain(Compiler *c, uint32_t group) {
    uint32_t depth = 0, alike = 0;
    for (uint32_t at = group; at != NO_INDEX; at = c->origins.items[group_at(c, at)->place].parent, depth++)
        alike += group_at(c, at)->class_id == group_at(c, group)->class_id;
    return depth > MAX_SINGLE_DEPTH || (alike >= MAX_SINGLES_OF_A_CLASS && group_class(c, group)->loader != 0);
}

Value single_reference(Compiler *c, uint32_t group, Field *field, bool constant) {
    if (ends_long_chain(c, group))
        return (Value){.kind = VALUE_NONE};
    uint32_t index = field_facts(c, field)->index;
    return single(c, (Edge){.kind = EDGE_FIELD, .group = group, .field = index}, (uint64_t)group << 32 | index,
                  constant);
}

static Contents *contents_of(Compiler *c, uint32_t holder, Field *field) {
    const Group *group = group_at(c, holder);
    bool fresh = group->place == NO_INDEX;
    if (field)
        return fresh ? &field_facts(c, field)->fresh : &field_facts(c, field)->host;
    bool by_class = fresh || c->pools_array_contents;
    uint64_t key = by_class ? (uint64_t)group->class_id : holder, kind = (uint64_t)by_class + fresh;
    Contents *contents = map_get(&c->array_contents, key, kind);
    if (!contents) {
        contents = arena_new(c->arena, Contents);
        map_put(c->arena, &c->array_contents, key, kind, contents);
    }
    return contents;
}

static void note_publication(Compiler *c, const Contents *contents, bool of_host) {
    if (of_host && contents->loaded && contents->groups && !c->publishes)
        c->publishes = c->stale = true;
}

Value loaded_reference(Compiler *c, Node *load, const Set *holders, Field *field) {
    const Set *groups = NULL;
    bool nullable = false, unique = true, written = false;
    set_each (holder, holders) {
        bool of_host = group_at(c, *holder)->place != NO_INDEX;
        Contents *contents = contents_of(c, *holder, field);
        contents->loaded = true;
        note_publication(c, contents, of_host);
        groups = set_union(c, groups, contents->groups);
        nullable |= contents->nullable || !of_host;
        unique &= of_host;
        written |= contents->written;
        if (!of_host)
            continue;
        uint32_t index = field ? field_facts(c, field)->index : 0;
        Edge edge = {.kind = field ? EDGE_FIELD : EDGE_ELEMENTS, .group = *holder, .field = index};
        const Place *place = follow(c, edge, (uint64_t)*holder << 32 | index, false, false);
        groups = set_union(c, groups, groups_of(c, place));
        nullable |= place->nullable;
        unique &= !place->repeats;
    }
    load->flags |= unique && !written ? NODE_UNIQUE : 0;
    if (unique && c->root)
        vec_push(c->arena, &c->root->distinct_loads, load);
    return reference(c, load, groups, nullable);
}

/* Collections start with a shared empty array, to which nothing can be stored. */
static const Set *without_empty_constants(Compiler *c, const Set *holders) {
    uint32_t *others = arena_array(c->arena, uint32_t, holders->count), count = 0;
    set_each (holder, holders) {
        const Group *group = group_at(c, *holder);
        if (!group->constant || !group->is_array || c->binding.groups.items[*holder].max_length > 0)
            others[count++] = *holder;
    }
    return count ? set_of(c, count, others) : holders;
}

bool note_store(Compiler *c, const Set *holders, Field *field, Value stored) {
    bool any_host = false;
    holders = field ? holders : without_empty_constants(c, holders);
    if (stored.kind == VALUE_REFERENCE)
        vec_push(c->arena, &c->links, (Link){stored.set, holders});
    set_each (holder, holders) {
        bool of_host = group_at(c, *holder)->place != NO_INDEX;
        Contents *contents = contents_of(c, *holder, field);
        Contents old = *contents;
        contents->written = true;
        contents->nullable |= stored.kind == VALUE_NULL || stored.nullable;
        if (stored.kind == VALUE_REFERENCE)
            contents->groups = set_union(c, old.groups, stored.set);
        c->stale |=
            old.loaded && (!old.written || old.nullable != contents->nullable || old.groups != contents->groups);
        note_publication(c, contents, of_host);
        if (of_host)
            use(c, USE_WRITE, *holder, 0);
        any_host |= of_host;
    }
    return any_host;
}

uint32_t fresh_group(Compiler *c, Class *class) {
    const uint32_t *known = map_get(&c->fresh_groups, (uint64_t)class->id, 0);
    if (known)
        return *known;
    uint32_t index = c->shape->groups.count;
    vec_push(c->arena, &c->shape->groups,
             (Group){.class_id = class->id, .place = NO_INDEX, .is_array = class_is_array(class), .region = NO_INDEX});
    vec_reserve(c->arena, &c->binding.groups, index + 1);
    map_put(c->arena, &c->fresh_groups, (uint64_t)class->id, 0, index_pointer(c, index));
    return index;
}

uint32_t header_region(Compiler *c, uint32_t *region, Cell cell) {
    if (*region == NO_INDEX)
        *region = graph_region(c->graph, REGION_HEADER, cell);
    return *region;
}

Node *load_header(Compiler *c, uint32_t *region, Cell cell, Node *object) {
    uint32_t index = header_region(c, region, cell);
    return build_load(&c->b, index, build_region_base(&c->b, index), object);
}

uint32_t column_region(Compiler *c, const Set *groups, uint32_t field) {
    ShapeField *column = &c->shape->fields.items[field];
    if (column->region == NO_INDEX)
        column->region = graph_region(c->graph, REGION_COLUMN, column->cell);
    use_groups(c, USE_COLUMN, groups, field);
    return column->region;
}
