#include "memory/tracking/walks.h"

#include <stdlib.h>

#include "base/clock.h"
#include "memory/slices.h"

/* Walking and copying less takes no longer than asking about it. */
enum { FEWEST_OBJECTS = 512, FEWEST_BYTES = 256 << 10 };
/* The launch's own objects have room to grow by half, and by this many. */
enum { SPARE_NUMBERS = 64 };

static _Atomic int64_t serials;

static bool is_changed(const Graph *graph, uint32_t region) {
    return region != NO_INDEX &&
           (graph->regions.items[region].written_shared || graph->regions.items[region].synchronizes);
}

bool walk_would_copy(const Binding *binding, const WalkPlan *plan, uint32_t index, bool pins) {
    const Group *group = &binding->shape->groups.items[index];
    const BoundGroup *bound = &binding->groups.items[index];
    return group->is_array && bound->members.count && group->region != NO_INDEX &&
           plan->graph->regions.items[group->region].read && !is_changed(plan->graph, group->region) &&
           !(pins && group->cell != CELL_REF && suits_pinning(bound, group->cell));
}

/* A kernel may write the elements of a walk's primitive arrays, which are then copied or pinned as usual. */
static bool changes_objects(const Shape *shape, const Graph *graph, const Group *group) {
    vec_each (column, &group->columns)
        if (is_changed(graph, shape->fields.items[*column].region))
            return true;
    return group->is_array && group->cell == CELL_REF && is_changed(graph, group->region);
}

WalkPlan walk_plan(Arena *arena, const Shape *shape, const Graph *graph) {
    uint32_t count = shape->groups.count;
    WalkPlan plan = {(uint64_t)++serials, .graph = graph, .anchor_of = arena_array(arena, uint32_t, count)};
    memset(plan.anchor_of, 0xFF, count * sizeof(uint32_t));
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (edge, &shape->edges) {
            const Place *place = &shape->places.items[edge->place];
            if (place->single || edge->skipped)
                continue;
            uint32_t anchor = shape->groups.items[edge->group].single ? edge->group : plan.anchor_of[edge->group];
            vec_each (group, &place->groups) {
                changed |= plan.anchor_of[*group] == NO_INDEX && anchor != NO_INDEX;
                plan.anchor_of[*group] = MIN(plan.anchor_of[*group], anchor);
            }
        }
    }
    for (uint32_t anchor = 0; anchor < count; anchor++) {
        bool has_any = false, is_fixed = !changes_objects(shape, graph, &shape->groups.items[anchor]);
        for (uint32_t i = 0; i < count; i++) {
            has_any |= plan.anchor_of[i] == anchor;
            is_fixed &= plan.anchor_of[i] != anchor || !changes_objects(shape, graph, &shape->groups.items[i]);
        }
        if (has_any && is_fixed)
            vec_push(arena, &plan.anchors, anchor);
    }
    return plan;
}

/* 0 if the launch has no such object, or it cannot be tracked. */
static uint64_t evidence_key(const Binding *binding, uint32_t anchor, uint64_t site, bool pins) {
    const RefVec *members = &binding->groups.items[anchor].members;
    uint64_t address = members->count ? tracking_locate(binding->heap, members->items[0]) : 0;
    return address ? hash_combine(address + pins, site) : 0;
}

Finding walk_gather_evidence(const Tracker *t, WalkPlan *plan, bool pins) {
    const Binding *binding = t->binding;
    const Shape *shape = binding->shape;
    Finding best = DATA_CHANGES;
    vec_each (anchor, &plan->anchors) {
        uint64_t objects = 0, bytes = 0, samples = 0;
        for (uint32_t i = 0; i < shape->groups.count; i++) {
            const BoundGroup *bound = &binding->groups.items[i];
            if (plan->anchor_of[i] != *anchor)
                continue;
            objects += bound->members.count;
            if (shape->groups.items[i].is_array)
                bytes += (uint64_t)bound->members.count * (uint64_t)bound->min_length
                         << cell_shift(shape->groups.items[i].cell);
        }
        bool is_large = objects >= FEWEST_OBJECTS || bytes >= FEWEST_BYTES || tracking_is_eager();
        uint64_t key = is_large ? evidence_key(binding, *anchor, t->site, pins) : 0;
        for (uint32_t i = 0; key && i < shape->groups.count; i++) {
            const Group *group = &shape->groups.items[i];
            bool is_read = !group->is_array || walk_would_copy(binding, plan, i, pins);
            samples += plan->anchor_of[i] == *anchor && is_read ? sample_group(binding, i) : 0;
        }
        WalkSize size = {(uint32_t)objects, binding->heap->count};
        Finding finding = key ? evidence_note(t->site, key, samples, 1, size) : DATA_CHANGES;
        best = MAX(best, finding);
    }
    if (best >= DATA_IS_CONSTANT)
        plan->has_evidence = true;
    return best;
}

/* Null if one of the groups has no object. */
static Ref *anchor_objects(const Binding *binding, const IndexVec *anchors) {
    Ref *objects = arena_array(binding->arena, Ref, anchors->count);
    for (uint32_t i = 0; i < anchors->count; i++) {
        const RefVec *members = &binding->groups.items[anchors->items[i]].members;
        if (!members->count)
            return NULL;
        objects[i] = members->items[0];
    }
    return objects;
}

static bool references_hold(const TrackedWalk *walk, Heap *heap, Range objects, Range elements) {
    const Binding *b = &walk->binding;
    for (uint32_t i = 0; i < b->shape->fields.count; i++) {
        const RefVec *targets = &b->targets.items[i];
        Ref end = (Ref)MIN(objects.high + 1, (int64_t)targets->count);
        if (objects.low < end &&
            !heap->tracking->has_targets(heap, (Ref)objects.low, end, b->shape->fields.items[i].offset, targets->items))
            return false;
    }
    for (Ref object = (Ref)objects.low; object <= objects.high; object++) {
        uint32_t group = walk_group_of(walk, object);
        const Ref *listed =
            group != NO_INDEX && b->shape->groups.items[group].is_array ? binding_elements(b, object) : NULL;
        int32_t end = listed ? (int32_t)MIN(elements.high + 1, b->headers.items[object].length) : 0;
        if (listed && !heap->tracking->has_elements(heap, object, (int32_t)elements.low, end, listed))
            return false;
    }
    return true;
}

typedef struct {
    TrackedWalk *walk;
    const Tracker *tracker;
    Ref *anchors;
    atomic_bool holds;
} Making;

static void check_block(void *context, uint32_t from, uint32_t end) {
    Making *m = context;
    Range objects = {m->walk->first + (int64_t)from, m->walk->first + (int64_t)end - 1};
    if (m->holds && !references_hold(m->walk, m->tracker->binding->heap, objects, (Range){0, INT32_MAX}))
        m->holds = false;
}

static void walk_objects(void *context) {
    Making *m = context;
    TrackedWalk *walk = m->walk;
    Binding *b = &walk->binding;
    Heap *heap = b->heap;
    uint32_t own_count = heap->count, anchors = walk->anchors.count;
    vec_detach(&walk->arena, &walk->anchors);
    heap->count = (uint32_t)walk->first;
    bool works = heap->tracking->begin_walk(heap, walk->first, m->anchors, anchors, binding_room_for(b, anchors)) &&
                 binding_walk_from(b, &walk->anchors, walk->first) && heap->tracking->end_walk(heap, walk->id);
    if (!works)
        return;
    walk->end = (Ref)heap->count;
    heap->count = own_count;
    walk->has_group = arena_array(&walk->arena, bool, b->shape->groups.count);
    walk->copies_group = arena_array(&walk->arena, bool, b->shape->groups.count);
    for (uint32_t i = 0; i < b->shape->groups.count; i++) {
        vec_each (anchor, &walk->anchors)
            walk->has_group[i] |= walk->plan->anchor_of[i] == *anchor;
        walk->copies_group[i] = walk_would_copy(b, walk->plan, i, walk->tracked.device->machine.runs_in_place);
    }
    /* Another thread may have changed a reference between the walk and the watch. */
    m->holds = walk_watch(walk, m->tracker);
    heap_loop(heap, (uint32_t)(walk->end - walk->first), check_block, m);
    m->holds = m->holds && walk_upload(walk, m->tracker);
}

static void free_walk(Tracked *tracked) {
    TrackedWalk *walk = (TrackedWalk *)tracked;
    arena_release(&walk->arena);
    free(walk);
}

/* Leaves `*made` null if no anchor is worth it. */
static bool make_walk(const Tracker *t, const WalkPlan *plan, TrackedWalk **made) {
    Binding *binding = t->binding;
    IndexVec anchors = {0};
    uint64_t evidence = 0;
    int64_t tracked = 0, all = 0;
    vec_each (anchor, &plan->anchors) {
        uint64_t key = evidence_key(binding, *anchor, t->site, t->device->machine.runs_in_place);
        WalkSize size;
        if (!key || !evidence_suffices(key, &size))
            continue;
        vec_push(binding->arena, &anchors, *anchor);
        evidence = evidence ? evidence : key;
        tracked += size.own;
        all = MAX(all, size.all);
    }
    Ref *objects = anchors.count ? anchor_objects(binding, &anchors) : NULL;
    TrackedWalk *walk = *made = objects ? calloc(1, sizeof *walk) : NULL;
    if (!walk)
        return true;
    int64_t start = clock_ns(), own = MAX(all - tracked, (int64_t)binding->heap->count);
    *walk = (TrackedWalk){{free_walk, t->device, plan->key, t->site, evidence},
                          ++serials,
                          .plan = plan,
                          .binding = {&walk->arena, binding->heap, binding->shape},
                          .anchors = anchors,
                          .first = (Ref)(own + own / 2 + SPARE_NUMBERS)};
    tracked_add(&walk->tracked, binding->heap);
    Making making = {walk, t, objects};
    bool holds = arena_try(&walk->arena, walk_objects, &making) && making.holds;
    t->costs->invested_ns += clock_ns() - start;
    event_note(EVENT_TRACKING, t->record, t->place, holds ? "objects now stay" : "objects cannot stay");
    return holds;
}

static bool update_walk(TrackedWalk *walk, const Tracker *t) {
    WalkChanges changes = {0};
    walk->binding.heap = t->binding->heap;
    if (!walk_has_stayed(walk, t) || !walk_find_changes(walk, t, &changes))
        return false;
    vec_each (change, &changes)
        if (!references_hold(walk, t->binding->heap, change->objects, change->elements))
            return tracking_stops(t, "a reference among the objects has changed");
    walk_upload_changes(walk, t, &changes);
    return true;
}

/* Leaves `*found` null if there is none with these anchors. */
static void find_walk(const Tracker *t, const WalkPlan *plan, TrackedWalk **found, bool *is_busy) {
    Heap *heap = t->binding->heap;
    for (Tracked *each = NULL; (each = tracked_next(each, t->device, plan->key, is_busy));) {
        TrackedWalk *walk = *found = (TrackedWalk *)each;
        const Ref *anchors = anchor_objects(t->binding, &walk->anchors);
        WalkState state = anchors && heap->count < (uint32_t)walk->first
                              ? heap->tracking->resume_walk(heap, walk->id, walk->first, anchors, walk->anchors.count)
                              : WALK_DIFFERS;
        if (state == WALK_RESUMED)
            return;
        if (state == WALK_GONE) {
            tracking_stops(t, "the collector has taken the table of the objects");
            tracked_drop(each, false);
        }
        *found = NULL;
    }
}

/* An object that is in the walk, and among the launch's own too, has two numbers. */
static bool has_harmful_alias(const TrackedWalk *walk, const Binding *binding) {
    const Group *groups = binding->shape->groups.items;
    for (uint32_t own = 0; own < binding->shape->groups.count; own++) {
        const RefVec *members = &binding->groups.items[own].members;
        bool matters = false;
        for (uint32_t i = 0; i < binding->shape->groups.count && members->count && !walk->has_group[own]; i++)
            matters |= i != own && walk->binding.groups.items[i].members.count &&
                       groups[i].class_id == groups[own].class_id &&
                       (groups[i].needs_identity || groups[own].needs_identity);
        if (matters && binding->heap->tracking->walk_has_any(binding->heap, members->items, members->count))
            return true;
    }
    return false;
}

bool walk_with_tracking(const Tracker *t, const WalkPlan *plan, TrackedWalk **taken) {
    Binding *binding = t->binding;
    bool is_busy = false;
    find_walk(t, plan, taken, &is_busy);
    bool is_new = !*taken;
    bool holds = !is_new || is_busy || make_walk(t, plan, taken);
    TrackedWalk *walk = *taken;
    if (!walk) {
        binding_walk(binding);
        return true;
    }
    walk->is_sound = false;
    if (!holds || (!is_new && !update_walk(walk, t)))
        return false;
    binding_take_over(binding, &walk->binding, &walk->anchors, walk->first);
    if (binding_walk(binding) && has_harmful_alias(walk, binding))
        return tracking_stops(t, "one of the objects is also written or compared under another name");
    binding->heap->count = (uint32_t)walk->end;
    walk->is_sound = true;
    tracked_serve(&walk->tracked, false);
    return true;
}

void walk_release(TrackedWalk *walk) {
    if (walk && !walk->is_sound)
        tracked_drop(&walk->tracked, false);
    if (walk)
        tracked_release(&walk->tracked, true);
}
