/* Turns `job.item(index)` into a graph, specialised on the shape of the objects that the job can reach. */
#pragma once

#include "front/classes.h"
#include "shape/binding.h"

typedef struct Compiler Compiler;
typedef struct Call Call;

typedef enum {
    PRODUCER_PASSED,   /* the next producer is asked */
    PRODUCER_RETURNED, /* the call's code is built, and its result set */
    PRODUCER_FAULTED,  /* the code that was built never returns */
} Produced;

/* Builds the graph of a method at the point of a call. Producers are asked in order, for the root and for every
 * call: the device's, then intrinsics and substitutions, then the bytecode parser. */
typedef Produced (*GraphProducer)(Compiler *c, Call *call);

typedef struct {
    Graph *graph;
    Shape *shape;
    Vec(int32_t) awaited_classes; /* items that reach these fault, because they are not initialised yet */
} Program;

/* `device_producer` may be null. Bails out if the job is beyond the compiler's limits. */
Program front_compile(Arena *arena, ClassSource *classes, Heap *heap, GraphProducer device_producer, bool relaxed);
