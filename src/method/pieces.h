/* How a method's graph is cut into pieces, each of which becomes a kernel. The host runs what is left: the control
 * flow around them, and the arithmetic that it needs. Cutting only reads the graph, and depends only on it and on one
 * launch's arguments, so a later launch checks its kernels by cutting again. */
#pragma once

#include "heap/binding.h"
#include "opt/dependence.h"
#include "opt/passes.h"

enum { MAX_DIMENSIONS = 4, MAX_PRIVATE_ARRAYS = 6 };

/* A value that a loop carries, whose terms may be combined in any order. */
typedef struct {
    Node *out;
    Op op;        /* add, mul, and, or, xor, min or max; or select, if it is only ever set to one value */
    bool picks;   /* it is `if (x > best) best = x`, where the first of equals wins */
    bool follows; /* it is set along with the reduction before it, which picks */
    /* Null unless the last of equals wins instead, as with `>=`. A term is taken if this condition is `takes_if`. */
    Node *last_wins;
    bool takes_if;
} Reduction;

typedef Vec(Reduction) ReductionVec;

/* A loop whose iterations become items. */
typedef struct {
    const CountedLoop *counted;
    Range box;   /* holds the counter in every run of the loop */
    bool masked; /* some runs take only part of the box */
} Dimension;

/* An array of which each item has its own, in scratch memory. */
typedef struct {
    uint32_t region;
    Node *base;
    Node *loop; /* no iteration of this reads what another wrote */
    Range written;
    uint32_t length; /* of an item's own: a power of two, so that one kernel serves many sizes */
    bool is_seen;    /* afterwards, so the last iteration's elements are copied out */
} PrivateArray;

typedef Vec(PrivateArray) PrivateVec;

typedef struct {
    /* Either neighbours in one body, which run in order as one item; or twice the same counted loop, of which this
     * piece is the part that `kept` (by node id) marks. */
    Node *first, *last;
    bool *kept;
    NodeVec statements;
    NodeVec results; /* the loop's outs whose last values it gives */
    ReductionVec reductions;
    Dimension dimensions[MAX_DIMENSIONS]; /* the last is the one that adjacent items differ in */
    uint32_t dimension_count;
    NodeVec additions; /* stores that must become atomic additions */
    NodeVec exclusive; /* stores whose element no other address reaches in the loop that they stay in */
    PairVec apart;     /* values that must differ */
    PrivateVec privates;
} Piece;

typedef Vec(Piece) PieceList;

typedef struct {
    Arena *arena;
    const Graph *graph;
    const Binding *binding;
    Dependences *dependences;
    Machine machine;
    bool relaxed, must_pay; /* as in PlanRequest */
    /* The cutter's own. */
    uint32_t *uses; /* by node id */
    Map answers;
    PrivateVec privates; /* of the loop that is being distributed */
} Cutter;

typedef struct {
    PieceList pieces;       /* in the order of the text */
    bool has_parallel_loop; /* even if it is too short to launch */
    bool loses;             /* it must pay, and too much of it is sequential for that */
    double cost;            /* in the operations of one lane, if every loop that is not constant is long */
    double real_cost;       /* likewise, of this call */
    uint64_t signature;     /* equal for cuts that give the same kernels */
} Cut;

/* cut.c */
Cut cut_method(Cutter *cutter);
/* Whether an array in one lane's scratch memory would have to last from one piece to another. */
bool pieces_share_scratch(const Graph *graph, const PieceList *pieces);

/* distribute.c: parts that do, one after another, what the loop does. Empty if it cannot be taken apart. */
PieceList distribute_loop(Cutter *cutter, const CountedLoop *counted);

/* conflicts.c */
typedef enum { CALLS_ONLY_READ, CALLS_ALLOCATE, CALLS_MAY_CONFLICT } CallEffects;
/* What the graph's functions may do to the memory that the loop writes. */
CallEffects call_effects(const Cutter *cutter, const Node *loop);
/* As may_conflict(), which knows nothing of new objects. */
bool accesses_meet(Cutter *cutter, const Question *question);
/* Whether `first` may reach a location before `second` does, in one run of `root`. */
bool may_precede(Cutter *cutter, Node *root, Node *first, Node *second);

/* privatize.c: the arrays that could be private in the nest. */
PrivateVec find_private_arrays(const Cutter *cutter, Node *root);

/* dimensions.c: fills in the dimensions and additions of a part, whose loops must hold all of `places`. `carried`
 * (by node id) marks what its reductions flow through. */
void choose_dimensions(Cutter *cutter, Piece *part, const NodeVec *places, const bool *carried);
void find_exclusive_stores(Cutter *cutter, Piece *part);
NodeVec kept_accesses(const Cutter *cutter, const Node *loop, const bool *kept);

/* reductions.c: whether `out` is a reduction. If so, adds it and any that follow it, lists the nodes that update it,
 * and marks in `carried` the values that depend on it. */
bool match_reduction(const Cutter *cutter, const CountedLoop *counted, Node *out, ReductionVec *reductions,
                     NodeVec *updates, bool *carried);
/* Combines the bits of two partial results. */
int64_t reduction_combine(const Reduction *reduction, int64_t x, int64_t y);
/* Of a reduction that picks: -1, 0 or 1 as `x` is worse than, as good as or better than `y`. */
int reduction_compare(const Reduction *reduction, int64_t x, int64_t y);

static inline const Dimension *piece_dimension(const Piece *piece, const Node *loop) {
    for (const Dimension *it = piece->dimensions; it < piece->dimensions + piece->dimension_count; it++)
        if (it->counted->loop == loop)
            return it;
    return NULL;
}

static inline int64_t range_size(Range range) {
    return range.high - range.low + 1;
}

/* In operations, without its body. */
static inline double node_work(const Node *node) {
    static const double native_call = 30;
    return node->op == OP_NATIVE ? native_call : node->op != OP_GUARD && node->type != TYPE_BOOL;
}

static inline bool nodes_include(const NodeVec *nodes, const Node *node) {
    vec_each (each, nodes)
        if (*each == node)
            return true;
    return false;
}

/* It must run even if nothing uses it, since it may find that the method throws. */
static inline bool is_check(const Node *node) {
    return node->op == OP_CALL || (node_has(node, FAULTS) && !(node->flags & NODE_PROVEN));
}

static inline bool is_scratch_access(const Graph *graph, const Node *node) {
    return node_has(node, READS | WRITES) && node_region(graph, node)->kind == REGION_SCRATCH;
}

/* The one that a node accesses, or null. */
static inline const PrivateArray *private_array(const PrivateVec *arrays, const Node *node) {
    vec_each (array, arrays)
        if (node_has(node, READS | WRITES) && node->value == array->region)
            return array;
    return NULL;
}

/* No other item can reach what it accesses. */
static inline bool is_own_access(const Cutter *cutter, const Node *node) {
    return is_scratch_access(cutter->graph, node) || private_array(&cutter->privates, node);
}

/* It gives the same value whenever it is computed, so the host and each kernel compute it when they need it. */
static inline bool is_recomputable(const Graph *graph, const Node *node) {
    return reads_fixed_memory(graph, node) || (node_has(node, PURE) && node->op != OP_NATIVE);
}
