/* Turns `job.item(index)` into a graph, specialised on the shape of the objects that the job can reach. */
#pragma once

#include "front/classes.h"
#include "heap/binding.h"

typedef struct Compiler Compiler;
typedef struct Call Call;

typedef enum {
    PRODUCER_PASSED,   /* the next producer is asked */
    PRODUCER_RETURNED, /* the call's code is built, and its result set */
    PRODUCER_FAULTED,  /* the code that was built never returns */
} Produced;

/* Builds the graph of a method at the point of a call. Producers are asked in order, for the root and for every
 * call: the user's, the device's, then intrinsics and substitutions, then the bytecode parser. */
typedef Produced (*GraphProducer)(Compiler *c, Call *call);

/* The nodes from `first_node` on come from this instruction of the user's, or from a call that it makes. */
typedef struct {
    uint32_t first_node;
    const Method *method;
    uint32_t pc;
} Position;

enum { NAME_OF_GROUP, NAME_OF_FIELD };

typedef struct {
    Graph *graph;
    Shape *shape;
    Vec(int32_t) awaited_classes; /* items that reach these fault, because they are not initialised yet */
    bool uses_thread_locals;
    /* Only for an offloaded method. */
    bool root_was_produced; /* by one of the user's producers */
    Vec(Position) positions;
    uint32_t parsed_nodes; /* later ones have no position */
    Map names;             /* for the report, by NAME_OF and then by the shape's index */
} Program;

/* An offloaded method, or one loop nest of it. */
typedef struct {
    int32_t class_id;
    const char *name, *descriptor;
    uint32_t shared_depth;   /* arrays that are made in fewer loops than this stay out of scratch memory */
    const struct Nest *nest; /* or null */
    uint64_t fingerprint;    /* of the code that the nest was found in */
} MethodRoot;

/* What the device asks of the graph. */
typedef struct {
    GraphProducer producer; /* or null */
    bool relaxed;
    bool reuses_temporaries;                                    /* see ALLOCATOR_TEMPORARY */
    bool (*is_excluded)(const char *class, const char *method); /* which a nest may not call */
    bool builds_text;                                           /* otherwise it does so only if every item would */
} FrontTarget;

/* `root` is null unless the job is a call of that method. Bails out if the job is beyond the compiler's limits. */
Program front_compile(Arena *arena, ClassSource *classes, Heap *heap, const FrontTarget *target,
                      const MethodRoot *root);
/* Whether a method of the JDK is one that never compiles. */
bool is_hopeless_method(const char *class, const char *method);
/* Where the user's code has a node, as File.java:line. */
const char *program_place(Arena *arena, const Program *program, const Node *node, bool with_method);
