/* What host code does between launches: every method that it can reach, each call classed, with their effects. A
 * kernel's code is not the host's, so it starts a graph of its own, whose effects do not count for its referrer. */
#pragma once

#include "classfile/bytecode.h"
#include "front/classes.h"

typedef enum {
    CALL_NONE,
    CALL_BUFFER,
    CALL_ACCELERATOR,
    CALL_COMPUTE,
    CALL_KERNEL,
    CALL_BYTECODE,
    CALL_UNRESOLVED,
} CallKind;

/* Below these, bit `1 << cell` stands for touching arrays of that cell; for CELL_REF, storing to them. */
enum {
    EFFECT_ARRAYS = (1 << CELL_COUNT) - 1,
    EFFECT_SYNCHRONIZES = 1 << CELL_COUNT,
    EFFECT_ORDERED = EFFECT_SYNCHRONIZES << 1, /* it could tell when a kernel ran: by a field, a handler or output */
    EFFECT_STREAM = EFFECT_SYNCHRONIZES << 2,  /* a parallel stream, which reaches the hook before it does anything */
    EFFECT_DISPATCH = EFFECT_SYNCHRONIZES << 3,
    EFFECT_READS_BUFFER = EFFECT_SYNCHRONIZES << 4,
    EFFECT_WRITES_BUFFER = EFFECT_SYNCHRONIZES << 5,
    EFFECT_MAY_DISPATCH = EFFECT_SYNCHRONIZES << 6,
    EFFECT_OUTPUT = EFFECT_SYNCHRONIZES << 7, /* which locks, though no program hands its arrays over that way */
    EFFECT_UNKNOWN = EFFECT_ARRAYS | EFFECT_SYNCHRONIZES | EFFECT_ORDERED | EFFECT_MAY_DISPATCH,
};

typedef struct CallNode CallNode;
typedef Vec(CallNode *) CallNodeVec;

typedef struct {
    Instruction instruction;
    unsigned effects; /* with those of its callees */
    CallKind kind;
    const char *name; /* of what it calls */
    CallNodeVec callees;
} Step;

struct CallNode {
    uint32_t index;
    Method *method;
    const ConstantPool *pool;
    const uint8_t *code;
    uint32_t code_length;
    Vec(Step) steps;
    bool *is_target; /* by pc: whether a jump leads there */
    unsigned effects;
};

typedef struct {
    Arena *arena;
    ClassSource *classes;
    CallNodeVec nodes;
    uint32_t scanned;
    Map by_method;
    bool provisional; /* it met a class that is yet to be initialised */
} CallGraph;

/* Adds a method and all that it reaches. Null if the graph is full. */
CallNode *call_graph_add(CallGraph *graph, Method *method);
/* Lists a node's steps, with only the effects that its own class file shows. */
void decode_steps(Arena *arena, CallNode *node);
/* Adds each callee's effects to its callers'. */
void spread_effects(const CallNodeVec *nodes);

/* call_classes.c: sets a call's kind, name and own effects, and gives the methods that it may run. */
MethodVec classify_call(CallGraph *graph, const CallNode *caller, Step *step);
/* `name` is as java/lang/Math.abs. */
bool jdk_call_only_computes(const char *name, const char *descriptor);
unsigned field_effects(CallGraph *graph, const CallNode *node, const Instruction *instruction);

/* stream_chains.c: gives the calls that make and end a parallel stream their true effects. */
void find_stream_chains(CallNode *node);

/* call_graph_print.c */
void call_graph_print(const CallGraph *graph, const CallNode *root, bool as_graphviz, Text *out);

static inline bool disturbs_stay(unsigned effects) {
    return (effects & (EFFECT_ARRAYS | EFFECT_SYNCHRONIZES | EFFECT_OUTPUT | EFFECT_DISPATCH)) != 0;
}
