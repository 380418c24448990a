/* The front end's part in offloading a method: its root, the arrays that the host makes for it, and the names and
 * places that the report quotes. */
#pragma once

#include "front/compiler.h"

/* method.c */
bool invoke_root(Compiler *c, Value job);
Method *root_method(Compiler *c);
/* A field of one of the glue's objects. */
Value read_own(Compiler *c, Value holder, const char *name);
/* Moves `*link`, the call or one of its arguments, on to the next argument, and reads that. */
Value read_argument(Compiler *c, Value *link, const char *type, const char *name);
/* `holder` is the call, or one of its arguments. */
bool leave_result(Compiler *c, Value holder, Value result);
void note_position(Compiler *c);
void note_field_names(Compiler *c);

/* nest.c */
bool invoke_nest(Compiler *c, Value job);
/* In place of a return, in the nest's own frame. */
void leave_nest(Compiler *c);
Produced produce_exclusion(Compiler *c, Call *call);

/* made_arrays.c. False, with nothing built, unless the host is to make this array before the launch. */
bool make_on_host(Compiler *c, uint32_t site, Class *class, const Value *lengths, uint32_t dimensions, Value *result);
/* After an attempt that held: whether more arrays are now the host's to make, so that another is needed. */
bool share_more_arrays(Compiler *c);

/* Of the code that is being built. Recursion counts as UINT32_MAX. */
uint32_t loop_depth(const Compiler *c);

/* setup.c. Gives the condition of the branch that is being parsed: a constant, if that is fixed. */
Node *settle_branch(Compiler *c, Node *taken);
/* Restarts if any more of the branches that lead here can be fixed. */
void fix_branches_to_here(Compiler *c);
/* A store that may be to one of the host's objects. */
void note_field_store(Compiler *c, Value holder, Field *field, Node *store, Value value);
/* False if only memory can tell what the field holds here. Gives VALUE_NONE if no store has changed it yet. */
bool follow_field_stores(Compiler *c, uint32_t group, Field *field, Value *result);

/* swaps.c. For the finished graph, once its regions are final. */
void keep_swapped_rows_distinct(Compiler *c);

/* calls.c: as invoke(), without the user's producers. */
bool invoke_unreplaced(Compiler *c, Call *call);

/* user_producers.c */
Produced produce_for_user(Compiler *c, Call *call);

typedef struct {
    uint32_t group;
    const Field *field;
    const Node *node;
    Value value;
} FieldStore;

/* What a method's compilation adds to the Compiler. */
typedef struct Root {
    const MethodRoot *request;
    bool (*is_excluded)(const char *class, const char *method);
    Method *stand_in;   /* for a synchronized method, or for a nest */
    Map shared_sites;   /* by allocation site: those in loops that the host makes */
    Map fixed_branches; /* by context and pc */
    /* One attempt. */
    Map fixable_branches; /* by the id of their test */
    ValueVec outputs;     /* the arguments that take a nest's results */
    Vec(FieldStore) field_stores;
    NodeVec distinct_loads; /* of elements that all differ when the call begins */
    IndexVec shareable_sites;
    uint32_t made_count;
} Root;

/* Nobody asked for a nest to be offloaded, so it keeps even the bits that Java leaves open. */
static inline bool is_in_nest(const Compiler *c) {
    return c->root && c->root->request->nest;
}

static inline bool is_nest_frame(const Compiler *c) {
    return is_in_nest(c) && c->frame->method == c->root->stand_in;
}
