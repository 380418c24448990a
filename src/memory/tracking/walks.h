/* A tracked walk is the part of a launch's binding that hangs from some single objects, its anchors: the rows of a
 * jagged array, the elements of a list, the nodes of a tree. A later launch of the same kernel with the same anchors
 * takes over its numbers, its columns and the copies of its arrays, and walks only what is left.
 *
 *     numbers:   1 ... the launch's own objects ... first: the anchors again, and all that hangs from them ... end
 *
 * It holds while no object has moved and no reference has changed. Objects on a written page are looked at again, and
 * their fields and elements are copied again. The host holds the objects weakly. One launch has it at a time. */
#pragma once

#include "memory/tracking/evidence.h"

/* Which of a kernel's objects could be in a tracked walk. */
typedef struct {
    uint64_t key;             /* no other kernel has it */
    atomic_bool has_evidence; /* a launch has found something constant */
    const Graph *graph;
    IndexVec anchors;    /* their groups; none if the kernel changes a field or a reference below each */
    uint32_t *anchor_of; /* by group; NO_INDEX for a single one, or one of new objects */
} WalkPlan;

/* Where the values of some objects lie in the walk's memory. */
typedef struct {
    Range objects;
    int64_t start;
} WalkColumn;

typedef struct {
    Tracked tracked;
    int64_t id; /* by which the host knows it */
    Arena arena;
    const WalkPlan *plan; /* valid only while a launch has it, as is the binding's shape */
    Binding binding;
    IndexVec anchors;
    Ref first, end;
    bool *has_group; /* by group; false for anchors */
    bool is_sound;   /* the latest launch's work on it was not cut short */

    /* walk_pages.c */
    uint32_t collections;
    uint64_t *addresses; /* by object, less `first` */
    Extent *blocks;      /* each spans the addresses of some objects in a row */
    uint32_t *starts;    /* by group: from an object to its watched bytes */
    uint32_t *sizes;     /* by group: the bytes that are watched of an object, or of each of an array's elements */

    /* walk_copy.c */
    bool *copies_group;  /* by group: its arrays are in the walk's memory */
    int64_t *offsets;    /* of arrays there, by object, less `first`; 0 for others */
    WalkColumn *columns; /* by region */
} TrackedWalk;

WalkPlan walk_plan(Arena *arena, const Shape *shape, const Graph *graph);

/* After binding_walk_singles(): gives the binding a walk with its anchors, or a new one if the evidence is for that.
 * `*walk` is set at once, and must be released. Then it walks the rest. If it gives false, or bails out with
 * STATUS_TRANSIENT, the launch must be bound again from the start, without one. */
bool walk_with_tracking(const Tracker *tracker, const WalkPlan *plan, TrackedWalk **walk);
/* Takes null too. */
void walk_release(TrackedWalk *walk);
/* For a whole binding, and a device that `pins` long arrays or one that copies all. Gives the best finding among its
 * anchors. */
Finding walk_gather_evidence(const Tracker *tracker, WalkPlan *plan, bool pins);
/* Whether a walk on such a device would hold a copy of the group's arrays. */
bool walk_would_copy(const Binding *binding, const WalkPlan *plan, uint32_t index, bool pins);

/* Some objects in a row, of one group, that lie on written pages; for an array, with those of its elements. */
typedef struct {
    Range objects, elements;
} WalkChange;
typedef Vec(WalkChange) WalkChanges;

/* walk_pages.c. Each is false if the walk cannot be tracked, or no longer holds. */
bool walk_watch(TrackedWalk *walk, const Tracker *tracker);
bool walk_has_stayed(TrackedWalk *walk, const Tracker *tracker);
bool walk_find_changes(TrackedWalk *walk, const Tracker *tracker, WalkChanges *changes);

/* walk_copy.c */
bool walk_upload(TrackedWalk *walk, const Tracker *tracker);
void walk_upload_changes(const TrackedWalk *walk, const Tracker *tracker, const WalkChanges *changes);

/* Where the walk's copy of one of its arrays is; 0 if it has none. */
static inline int64_t walk_address(const TrackedWalk *walk, Ref array) {
    int64_t offset = walk->offsets[array - walk->first];
    return offset ? (int64_t)walk->tracked.memory.address + offset : 0;
}

static inline uint32_t walk_group_of(const TrackedWalk *walk, Ref object) {
    return walk->binding.first_group.items[object] - 1; /* NO_INDEX for an unused number */
}
