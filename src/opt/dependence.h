/* Whether two accesses can touch one location, given one launch's arguments. Sizes are then plain numbers, so the
 * subscripts of flat arrays are linear too. The graph is only read. */
#pragma once

#include "opt/loops.h"
#include "opt/ranges.h"

typedef struct {
    Node *first, *second;
} NodePair;

typedef Vec(NodePair) PairVec;

typedef struct {
    Arena *arena;
    const Graph *graph;
    const Ranges *ranges;
    const int64_t *objects; /* by the slot of a reference or a data argument: the number of its object */
    /* Unless null, two references or rows that a loop does not change are taken to differ if nothing shows whether
     * they do, and are listed here for a guard to compare. */
    PairVec *assumed_apart;
    bool could_assume; /* that would have changed an answer */
    /* The analysis's own. */
    Range *bounds;
    bool *has_bounds;
    CountedLoop **counted;
    Map written;
    struct Test *test;
} Dependences;

/* Each access runs in some iteration of `root` and of the loops in it, during one run of `root`. If that is the item's
 * function, they run in two items, of which the first is the lower. */
typedef struct {
    Node *first, *second;
    Node *root;
    Node *const *equal; /* loops whose counters are the same for both */
    uint32_t equal_count;
    Node *carrier;  /* unless null, a loop around both whose counter is lower for the first */
    Node *reversed; /* likewise, but higher */
} Question;

static inline bool is_across_items(const Question *question) {
    return question->root->op == OP_FUNCTION;
}

/* injective.c: a part of may_conflict() that holds for every launch. */
bool is_apart_for_any_numbers(const Graph *graph, const Question *question);

Dependences *dependences_new(Arena *arena, const Ranges *ranges, const int64_t *objects);
bool may_conflict(Dependences *d, const Question *question);

/* Null unless the loop counts up to an exclusive limit. */
const CountedLoop *counted_loop(Dependences *d, Node *loop);
/* Of an int, wherever it is used inside the loops that hold it. */
Range value_bounds(Dependences *d, Node *value);
/* Whether one run of a counted loop may have this many iterations. */
bool may_iterate(Dependences *d, const CountedLoop *counted, int64_t trips);
/* Whether consecutive iterations reach consecutive elements of one array, or else one element. */
typedef enum { STRIDE_NONE, STRIDE_UNIT, STRIDE_OTHER } Stride;
Stride access_stride(Dependences *d, Node *access, const CountedLoop *counted);
