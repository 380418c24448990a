/* The objects of one launch, sorted into a shape's groups. The same walk serves the compiler, which lets the shape
 * grow to fit, and each launch, which checks that it still does. */
#pragma once

#include "heap/prefetch.h"

typedef Vec(Ref) RefVec;

typedef struct {
    RefVec members;
    Ref lowest, highest; /* of those */
    int32_t min_length, max_length;
} BoundGroup;

typedef struct {
    uint32_t first, second;
} GroupPair;

typedef struct Binding {
    Arena *arena;
    Heap *heap;
    Shape *shape; /* only changed if `grows` */
    bool grows;
    const Prefetch *prefetch; /* or null */
    int64_t *prefetched;      /* by its steps; null if they failed */
    bool revised;             /* growth changed something that had been consulted */
    const char *mismatch;     /* why the objects do not fit */
    Vec(ObjectHeader) headers;
    Vec(BoundGroup) groups;
    Vec(RefVec) targets;    /* by field, then by object: 1 + what the field refers to; 0 until it is followed */
    Map elements;           /* the Ref[] of each array that was listed */
    Vec(GroupPair) sharing; /* groups that have an array in common */
    IndexVec followed;      /* by edge: how many members it has been followed from */
    IndexVec first_group;   /* by object: 1 + the group that it joined first */
    Map later_groups;
    bool has_begun;
    const struct Binding *tracked; /* the walk whose findings it has taken over; or null */
    Ref ceiling;                   /* unless 0, its own numbers must stay below this */
} Binding;

/* Follows every edge as far as it leads; again, after edges were added. False if there is a mismatch. */
bool binding_walk(Binding *binding);
/* Follows only those that lead to single places. binding_walk() may then do the rest. */
bool binding_walk_singles(Binding *binding);
/* For a binding of its own, which is to outlast the launch: walks what hangs from these single groups, whose objects
 * the heap has numbered from `first` on. */
bool binding_walk_from(Binding *binding, const IndexVec *anchors, Ref first);
/* After binding_walk_singles(): takes that walk's findings in place of making them. It borrows the tables of `tracked`,
 * and writes only to their entries below `first`. */
void binding_take_over(Binding *binding, Binding *tracked, const IndexVec *anchors, Ref first);
/* Makes room for the headers of this many more objects. */
ObjectHeader *binding_room_for(Binding *binding, size_t more);
/* A kernel takes it that a region that it writes overlaps no other. */
bool binding_has_new_overlap(const Binding *binding, const Graph *graph);
/* Bails out if the heap has failed. */
void binding_check_heap(const Binding *binding);

/* The bits of an argument that depends on the objects alone; 0 for any other. */
int64_t binding_argument(const Binding *binding, const Arg *arg);

static inline const Ref *binding_elements(const Binding *binding, Ref array) {
    const Ref *elements = map_get(&binding->elements, (uint64_t)array, 0);
    return elements || !binding->tracked ? elements : map_get(&binding->tracked->elements, (uint64_t)array, 0);
}
