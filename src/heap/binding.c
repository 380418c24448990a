#include "heap/binding.h"

#include "heap/recipe.h"
#include "heap/views.h"

#include <stdatomic.h>

/* Past these, marshalling could not pay, and types are too mixed to dispatch on. */
enum { MAX_OBJECTS = 1 << 28, MAX_CLASSES_IN_PLACE = 256 };
enum { FEW_OBJECTS = 4096 };

void binding_check_heap(const Binding *binding) {
    heap_check(binding->heap, binding->arena);
}

ObjectHeader *binding_room_for(Binding *b, size_t more) {
    size_t total = b->heap->count + more + 1;
    if (total > MAX_OBJECTS)
        bail(b->arena, STATUS_UNSUPPORTED, "it reaches more than %d objects", MAX_OBJECTS);
    if (b->ceiling && total > (size_t)b->ceiling)
        bail(b->arena, STATUS_TRANSIENT, "its objects have outgrown the numbers that a tracked walk leaves them");
    if (b->heap->most_objects && total > b->heap->most_objects)
        bail(b->arena, STATUS_TOO_COSTLY, "it reaches too many objects for the little work that it does with them");
    /* The first large batch is a sign that the launch is like the last one. */
    total = total > FEW_OBJECTS ? MAX(total, b->heap->expected_count) : total;
    vec_reserve(b->arena, &b->first_group, total);
    *vec_reserve_dirty(b->arena, &b->headers, total) = (ObjectHeader){0}; /* of null */
    return b->headers.items;
}

/* Records a fact about the objects in `*known`, if the shape may grow. Otherwise the kernel must not have relied on
 * the opposite. */
static void observe(Binding *b, const Place *place, bool *known, bool relied_on, const char *what) {
    if (*known)
        return;
    if (b->grows) {
        *known = true;
        b->revised |= place->consulted;
    } else if (relied_on) {
        b->mismatch = what;
    }
}

static void observe_repeat(Binding *b, uint32_t group) {
    Place *place = &b->shape->places.items[b->shape->groups.items[group].place];
    observe(b, place, &place->repeats, place->unrepeated, "an object appears twice");
}

static uint32_t add_group(Binding *b, uint32_t place_index, Ref object) {
    Shape *shape = b->shape;
    Place *place = &shape->places.items[place_index];
    if (place->groups.count == MAX_CLASSES_IN_PLACE)
        bail(b->arena, STATUS_UNSUPPORTED, "one field or array holds more than %d classes", MAX_CLASSES_IN_PLACE);
    uint32_t index = place->single ? 0 : shape->groups.count;
    while (index < shape->groups.count && !(shape->groups.items[index].single && b->groups.items[index].members.count &&
                                            b->groups.items[index].members.items[0] == object))
        index++;
    if (index == shape->groups.count) {
        ObjectHeader header = b->headers.items[object];
        vec_push(b->arena, &shape->groups,
                 (Group){.class_id = header.class_id,
                         .place = place_index,
                         .single = place->single,
                         .is_array = header.length >= 0,
                         .region = NO_INDEX});
        vec_reserve(b->arena, &b->groups, shape->groups.count);
    }
    vec_push(b->arena, &place->groups, index);
    b->revised |= place->consulted;
    return index;
}

static uint32_t find_group(Binding *b, uint32_t place, Ref object) {
    vec_each (index, &b->shape->places.items[place].groups)
        if (b->shape->groups.items[*index].class_id == b->headers.items[object].class_id)
            return *index;
    return b->grows ? add_group(b, place, object) : NO_INDEX;
}

/* False if the object is a member already. */
static bool enrol(Binding *b, uint32_t index, Ref object) {
    uint32_t *first = &b->first_group.items[object];
    if (!*first) {
        *first = index + 1;
        return true;
    }
    const Group *own = &b->shape->groups.items[index], *other = &b->shape->groups.items[*first - 1];
    if (own != other && own->single && other->single && (own->stands_alone || other->stands_alone))
        b->mismatch = "two references are now the same";
    observe_repeat(b, index);
    observe_repeat(b, *first - 1);
    if (*first == index + 1 || map_get(&b->later_groups, (uint64_t)object, index))
        return false;
    map_put(b->arena, &b->later_groups, (uint64_t)object, index, b);
    GroupPair last = b->sharing.count ? b->sharing.items[b->sharing.count - 1] : (GroupPair){NO_INDEX, NO_INDEX};
    if (b->headers.items[object].length >= 0 && (last.first != *first - 1 || last.second != index))
        vec_push(b->arena, &b->sharing, (GroupPair){*first - 1, index});
    return true;
}

/* Gives the object's group; NO_INDEX if it has none. */
static uint32_t admit(Binding *b, uint32_t place_index, Ref object) {
    Place *place = &b->shape->places.items[place_index];
    if (object == NULL_REF) {
        observe(b, place, &place->nullable, true, "a reference is null");
        return NO_INDEX;
    }
    uint32_t index = find_group(b, place_index, object);
    if (index == NO_INDEX) {
        b->mismatch = "an object has another class";
        return NO_INDEX;
    }
    Group *group = &b->shape->groups.items[index];
    BoundGroup *bound = &b->groups.items[index];
    if (group->single && bound->members.count && bound->members.items[0] != object)
        b->mismatch = "two references are no longer the same";
    if (b->mismatch || !enrol(b, index, object))
        return NO_INDEX;
    int32_t length = b->headers.items[object].length;
    if (!bound->members.count) {
        bound->min_length = bound->max_length = length;
    } else if (length < bound->min_length || length > bound->max_length) {
        bound->min_length = MIN(bound->min_length, length);
        bound->max_length = MAX(bound->max_length, length);
        observe(b, place, &group->ragged, group->even_lengths, "arrays differ in length");
    }
    bound->lowest = bound->members.count ? MIN(bound->lowest, object) : object;
    bound->highest = MAX(bound->highest, object);
    vec_push(b->arena, &bound->members, object);
    return index;
}

/* Objects that may be new, numbered in a row, and just like the members of a group. */
typedef struct {
    Binding *binding;
    uint32_t group;
    const Ref *objects;
    atomic_uint alike; /* how many of the first are */
} Batch;

static void count_alike(void *context, uint32_t from, uint32_t end) {
    Batch *batch = context;
    const Binding *b = batch->binding;
    const BoundGroup *bound = &b->groups.items[batch->group];
    int32_t class_id = b->shape->groups.items[batch->group].class_id;
    for (uint32_t i = from, alike = batch->alike; i < MIN(end, alike); i++) {
        Ref object = batch->objects[i];
        ObjectHeader header = b->headers.items[object];
        if (object != batch->objects[0] + (Ref)i || header.class_id != class_id || header.length < bound->min_length ||
            header.length > bound->max_length || b->first_group.items[object]) {
            while (i < alike && !atomic_compare_exchange_weak(&batch->alike, &alike, i)) {
            }
            return;
        }
    }
}

static void enrol_alike(void *context, uint32_t from, uint32_t end) {
    const Batch *batch = context;
    const RefVec *members = &batch->binding->groups.items[batch->group].members;
    uint32_t *first_group = batch->binding->first_group.items + batch->objects[0], mark = batch->group + 1;
    memcpy(members->items + members->count + from, batch->objects + from, (end - from) * sizeof(Ref));
    for (uint32_t i = from; i < end; i++)
        first_group[i] = mark;
}

/* Most objects are just like the one before; this takes those until it meets another. */
static uint32_t admit_alike(Binding *b, uint32_t group, const Ref *objects, uint32_t count) {
    BoundGroup *bound = &b->groups.items[group];
    Batch batch = {b, group, objects, count};
    count_alike(&batch, 0, MIN(count, HEAP_BLOCK));
    if (batch.alike > HEAP_BLOCK)
        heap_loop(b->heap, count, count_alike, &batch);
    if (!batch.alike)
        return 0;
    vec_reserve_dirty(b->arena, &bound->members, (size_t)bound->members.count + count);
    heap_loop(b->heap, batch.alike, enrol_alike, &batch);
    bound->members.count += batch.alike;
    bound->lowest = MIN(bound->lowest, objects[0]);
    bound->highest = MAX(bound->highest, objects[batch.alike - 1]);
    return batch.alike;
}

static void admit_all(Binding *b, uint32_t place, const Ref *objects, uint32_t count) {
    for (uint32_t i = 0; i < count && !b->mismatch;) {
        uint32_t group = admit(b, place, objects[i++]);
        if (group != NO_INDEX && i < count && b->shape->places.items[place].groups.count == 1)
            i += admit_alike(b, group, objects + i, count - i);
    }
}

/* A large batch rarely has repeats that matter, and the walk that checks a new kernel finds those that do. A cycle
 * comes back to an edge that has been followed before. */
static bool wants_unique(const Binding *b, const Edge *edge, size_t count, bool is_again) {
    return b->shape->places.items[edge->place].unique ||
           (b->grows && (count <= FEW_OBJECTS || is_again || b->heap->finds_all_repeats));
}

typedef struct {
    const Ref *holders, *found;
    Ref *targets;
} Targets;

static void note_targets(void *context, uint32_t from, uint32_t end) {
    const Targets *t = context;
    for (uint32_t i = from; i < end; i++)
        t->targets[t->holders[i]] = t->found[i] + 1;
}

static int64_t field_offset(Binding *b, uint32_t index) {
    const ShapeField *field = &b->shape->fields.items[index];
    if (!field->origin.exists)
        return field->offset;
    if (!b->groups.items[field->origin.group].members.count)
        b->mismatch = "a view's origin has not been found";
    return view_moved(field->offset, binding_argument(b, &(Arg){ARG_FIELD, field->origin.group, field->origin.field}));
}

/* A field is read once, so that every group that holds the object sees the same target. */
static void follow_field(Binding *b, const Edge *edge, const Ref *from, uint32_t count, bool is_again) {
    RefVec *targets = &b->targets.items[edge->field];
    const Ref *unread = from;
    Ref *found = arena_dirty_array(b->arena, Ref, count);
    uint32_t unread_count = count, known = targets->count;
    targets->count = MAX(known, (uint32_t)b->groups.items[edge->group].highest + 1);
    vec_reserve(b->arena, targets, targets->count);
    if (known) {
        Ref *some = arena_array(b->arena, Ref, count);
        for (uint32_t i = unread_count = 0; i < count; i++)
            if (!targets->items[from[i]])
                some[unread_count++] = from[i];
        unread = some;
    }
    b->heap->follow(b->heap, unread, unread_count, field_offset(b, edge->field), wants_unique(b, edge, count, is_again),
                    found, binding_room_for(b, unread_count));
    binding_check_heap(b);
    heap_loop(b->heap, unread_count, note_targets, &(Targets){unread, found, targets->items});
    for (uint32_t i = 0; i < count && unread_count < count; i++)
        found[i] = targets->items[from[i]] - 1;
    admit_all(b, edge->place, found, count);
}

static void follow_elements(Binding *b, const Edge *edge, const Ref *from, uint32_t count, bool is_again) {
    Ref *unread = arena_array(b->arena, Ref, count);
    uint32_t unread_count = 0;
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!binding_elements(b, from[i])) {
            unread[unread_count++] = from[i];
            total += (size_t)b->headers.items[from[i]].length;
        }
    }
    ObjectHeader *headers = binding_room_for(b, total);
    Ref *found = arena_dirty_array(b->arena, Ref, total);
    b->heap->elements(b->heap, unread, unread_count, wants_unique(b, edge, total, is_again), found, headers);
    binding_check_heap(b);
    for (uint32_t i = 0; i < unread_count; found += headers[unread[i++]].length)
        map_put(b->arena, &b->elements, (uint64_t)unread[i], 0, found);
    for (uint32_t i = 0; i < count; i++)
        admit_all(b, edge->place, binding_elements(b, from[i]), (uint32_t)headers[from[i]].length);
}

static void follow_root(Binding *b, const Edge *edge) {
    ObjectHeader *headers = binding_room_for(b, 1);
    Ref root = NULL_REF;
    if (edge->kind == EDGE_JOB)
        b->heap->job(b->heap, &root, headers);
    else if (edge->kind == EDGE_MIRROR)
        b->heap->mirror(b->heap, (int32_t)edge->field, &root, headers);
    else if (edge->kind == EDGE_NEW)
        recipe_follow(b, edge, &root, headers);
    else
        b->heap->string(b->heap, edge->string, &root, headers);
    binding_check_heap(b);
    admit(b, edge->place, root);
}

static void take_prefetched(Binding *b, const Edge *edge, Ref found) {
    if (edge->kind == EDGE_FIELD) {
        RefVec *targets = &b->targets.items[edge->field];
        Ref holder = b->groups.items[edge->group].members.items[0];
        targets->count = MAX(targets->count, (uint32_t)holder + 1);
        Ref *target = &vec_reserve(b->arena, targets, targets->count)[holder];
        *target = *target ? *target : found + 1;
        found = *target - 1;
    }
    admit(b, edge->place, found);
}

/* Returns whether there was anything new to follow it from. */
static bool follow_edge(Binding *b, uint32_t index) {
    const Edge *edge = &b->shape->edges.items[index];
    uint32_t done = b->followed.items[index];
    uint32_t total = edge->kind < EDGE_FIELD ? 1 : b->groups.items[edge->group].members.count;
    if (done == total || (edge->skipped && !b->grows))
        return false;
    b->followed.items[index] = total;
    if (b->prefetched && b->prefetch->edge_steps[index] != NO_INDEX)
        take_prefetched(b, edge, (Ref)b->prefetched[b->prefetch->edge_steps[index]]);
    else if (edge->kind < EDGE_FIELD)
        follow_root(b, edge);
    else
        (edge->kind == EDGE_FIELD ? follow_field : follow_elements)(
            b, edge, b->groups.items[edge->group].members.items + done, total - done, done > 0);
    return true;
}

/* Null if the objects are not those that the steps expect. */
static int64_t *trace_singles(Binding *b) {
    uint32_t count = b->prefetch->steps.count;
    int64_t *results = arena_array(b->arena, int64_t, count);
    bool holds = b->heap->trace(b->heap, b->prefetch->steps.items, count, results, binding_room_for(b, count));
    binding_check_heap(b);
    return holds ? results : NULL;
}

static void prefetch(Binding *b) {
    b->prefetched = trace_singles(b);
    if (!b->prefetch->reads_twice)
        return;
    const int64_t *again = b->prefetched ? trace_singles(b) : NULL;
    if (!b->prefetched)
        b->mismatch = "an object has another class";
    else if (!again || memcmp(again, b->prefetched, b->prefetch->steps.count * sizeof *again) != 0)
        bail(b->arena, STATUS_TRANSIENT, "it reads a volatile field, and another thread is changing its fields");
}

static bool leads_to_single(const Binding *b, uint32_t edge) {
    return b->shape->places.items[b->shape->edges.items[edge].place].single;
}

static void reserve_tables(Binding *b) {
    vec_reserve(b->arena, &b->groups, b->shape->groups.count);
    vec_reserve(b->arena, &b->targets, b->shape->fields.count);
    vec_reserve(b->arena, &b->followed, b->shape->edges.count);
}

/* These are cheap, and they tell a site's kernels apart. A new array's length may need the other places. */
bool binding_walk_singles(Binding *b) {
    if (b->prefetch && !b->has_begun)
        prefetch(b);
    b->has_begun = true;
    reserve_tables(b);
    for (uint32_t i = 0; i < b->shape->edges.count && !b->mismatch; i++)
        if (leads_to_single(b, i) && b->shape->edges.items[i].kind != EDGE_NEW)
            follow_edge(b, i);
    return !b->mismatch;
}

static void walk(void *context) {
    Binding *b = context;
    for (bool progress = binding_walk_singles(b); progress;) {
        progress = false;
        for (uint32_t i = 0; i < b->shape->edges.count && !b->mismatch; i++)
            progress |= follow_edge(b, i);
    }
}

bool binding_walk(Binding *b) {
    /* These tables grow with the data, and the compiler's limits are on the code. */
    arena_exempt(b->arena, walk, b);
    return !b->mismatch;
}

bool binding_walk_from(Binding *b, const IndexVec *anchors, Ref first) {
    reserve_tables(b);
    for (uint32_t i = 0; i < anchors->count; i++)
        admit(b, b->shape->groups.items[anchors->items[i]].place, first + (Ref)i);
    for (uint32_t i = 0; i < b->shape->edges.count; i++) {
        const Edge *edge = &b->shape->edges.items[i];
        if (leads_to_single(b, i))
            b->followed.items[i] = edge->kind < EDGE_FIELD ? 1 : b->groups.items[edge->group].members.count;
    }
    return binding_walk(b);
}

/* Puts `count` entries at the start of a borrowed table, and clears the others below `first`. */
static void fill_borrowed(void *table, const void *own, size_t count, Ref first, size_t entry_size) {
    if (count)
        memcpy(table, own, count * entry_size);
    memset((char *)table + count * entry_size, 0, ((size_t)first - count) * entry_size);
}

void binding_take_over(Binding *b, Binding *tracked, const IndexVec *anchors, Ref first) {
    const Shape *shape = b->shape;
    b->tracked = tracked;
    b->ceiling = first - 1;
    fill_borrowed(tracked->headers.items, b->headers.items, b->heap->count, first, sizeof(ObjectHeader));
    fill_borrowed(tracked->first_group.items, b->first_group.items, b->heap->count, first, sizeof(uint32_t));
    b->headers = tracked->headers;
    b->first_group = tracked->first_group;
    for (uint32_t i = 0; i < shape->fields.count; i++) {
        RefVec *own = &b->targets.items[i], *found = &tracked->targets.items[i];
        if (found->count) {
            fill_borrowed(found->items, own->items, own->count, first, sizeof(Ref));
            *own = *found;
        }
    }
    for (uint32_t i = 0; i < shape->groups.count; i++)
        if (!shape->groups.items[i].single && tracked->groups.items[i].members.count)
            b->groups.items[i] = tracked->groups.items[i];
    for (uint32_t i = 0; i < shape->edges.count; i++)
        if (!leads_to_single(b, i))
            b->followed.items[i] = tracked->followed.items[i];
    vec_each (pair, &tracked->sharing)
        vec_push(b->arena, &b->sharing, *pair);
    for (uint32_t i = 0; i < anchors->count; i++) {
        Ref anchor = b->groups.items[anchors->items[i]].members.items[0], second = first + (Ref)i;
        if (binding_elements(tracked, second))
            map_put(b->arena, &b->elements, (uint64_t)anchor, 0, (void *)binding_elements(tracked, second));
        for (RefVec *targets = b->targets.items; targets < b->targets.items + shape->fields.count; targets++)
            if (targets->count > (uint32_t)second && targets->items[second])
                targets->items[anchor] = targets->items[second];
    }
}

bool binding_has_new_overlap(const Binding *b, const Graph *graph) {
    const Shape *shape = b->shape;
    const Region *regions = graph->regions.items;
    vec_each (pair, &b->sharing) {
        vec_each (other, &b->sharing) {
            uint32_t x = shape->groups.items[pair->second].region;
            uint32_t y = shape->groups.items[other == pair ? pair->first : other->second].region;
            if (other->first == pair->first && x != y && x != NO_INDEX && y != NO_INDEX &&
                (regions[x].written_shared || regions[y].written_shared))
                return true;
        }
    }
    return false;
}

static int64_t read_field(const Binding *b, uint32_t group, uint32_t index) {
    if (b->prefetched)
        vec_each (known, &b->prefetch->fields)
            if (known->group == group && known->field == index)
                return b->prefetched[known->step];
    const ShapeField *field = &b->shape->fields.items[index];
    return b->heap->read(b->heap, b->groups.items[group].members.items[0], field->offset, cell_shift(field->cell));
}

int64_t binding_argument(const Binding *b, const Arg *arg) {
    const BoundGroup *group = arg->kind <= ARG_MAX_LENGTH ? &b->groups.items[arg->subject] : NULL;
    if (!group || !group->members.count || arg->kind == ARG_DATA)
        return arg->kind == ARG_MIN_LENGTH ? INT32_MAX : 0;
    if (arg->kind != ARG_FIELD)
        return arg->kind == ARG_REFERENCE    ? group->members.items[0]
               : arg->kind == ARG_MIN_LENGTH ? group->min_length
                                             : group->max_length;
    int64_t bits = read_field(b, arg->subject, arg->detail);
    return b->shape->fields.items[arg->detail].cell == CELL_U16 ? bits & 0xFFFF : bits;
}
