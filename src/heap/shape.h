/* What a kernel assumes about the objects that it can reach, and which parts of them it uses.
 *
 * Edges lead from groups to places. A place is where references are found: one field of one object (a single
 * place), or a field or the elements of many. Its objects fall into one group for each class. Kernels are
 * specialised on this graph, never on lengths or primitive values. */
#pragma once

#include "heap/heap.h"

#define NO_INDEX UINT32_MAX

typedef Vec(uint32_t) IndexVec;

/* A long field of a single group's object, whose value is the origin of a view (views.h). */
typedef struct {
    bool exists;
    uint32_t group, field;
} ViewOrigin;

typedef struct {
    int64_t offset; /* negative for a view */
    Cell cell;
    uint32_t region; /* its column, or NO_INDEX */
    ViewOrigin origin;
} ShapeField;

typedef struct {
    int32_t class_id;    /* negative for a lambda that the kernel makes, which has no class on the host */
    uint32_t place;      /* NO_INDEX for objects that the kernel makes */
    bool single;         /* it is one object; every single place that holds this object shares the group */
    bool constant;       /* and that object can never be another */
    bool stands_alone;   /* the kernel relies on no other single group having that object */
    bool needs_identity; /* its objects are written or compared, so none may have a second number */
    bool is_array;
    bool ragged;       /* its arrays may differ in length */
    Cell cell;         /* of its elements */
    uint32_t region;   /* of its elements, or NO_INDEX if the kernel leaves them alone */
    IndexVec columns;  /* the fields that the kernel reads from columns or writes */
    bool even_lengths; /* the kernel relies on its not being ragged */
    bool is_native;    /* its arrays stand for native memory */
} Group;

typedef struct {
    bool single, nullable;
    bool repeats;    /* one of its objects was met twice, here or elsewhere */
    bool consulted;  /* the compiler has acted on the above */
    bool unique;     /* an object must have one number however often it is met */
    bool unrepeated; /* the kernel relies on its not repeating */
    IndexVec groups;
} Place;

typedef enum { EDGE_JOB, EDGE_MIRROR, EDGE_STRING, EDGE_NEW, EDGE_FIELD, EDGE_ELEMENTS } EdgeKind;

typedef struct {
    EdgeKind kind;
    uint32_t group; /* where a field or the elements belong */
    uint32_t field; /* or the class id of a mirror, which holds that class's statics, or of a new array */
    const char *string;
    uint32_t place;
    bool skipped;                /* the kernel does not depend on it */
    const struct Recipe *recipe; /* of a new array */
} Edge;

typedef struct {
    Vec(ShapeField) fields;
    Vec(Group) groups;
    Vec(Place) places;
    Vec(Edge) edges;
    /* Regions, or NO_INDEX: the columns of each object's header, and each allocator's two counters. */
    uint32_t class_region, length_region, data_region, allocator_region, temporary_region;
    bool interns_boxes; /* the boxes that the kernel makes stand for those that valueOf() gives */
} Shape;

/* A temporary is an object that cannot outlive its item. On `cpu`, each thread reuses its own room for those. */
typedef enum { ALLOCATOR_SHARED, ALLOCATOR_TEMPORARY } Allocator;

enum { ALLOCATED_OBJECTS, ALLOCATED_BYTES, ALLOCATOR_COUNTERS };

Shape *shape_copy(Arena *arena, const Shape *shape);
/* Skips the edges to constants of which none of the finished graphs needs anything. */
void shape_prune(Shape *shape, const Graph *const *graphs, uint32_t count);
