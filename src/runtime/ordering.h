/* Whether a kernel's use of Java's atomics and volatile fields keeps the memory model.
 *
 * A launch reads the heap at its start. At its end it makes its plain stores, and then its changes to atomics. Another
 * thread can tell that from an execution on the JVM, unless each item ends by adding to one counter.
 *
 * Volatile fields are read before anything else, and then again to see that they held those values all at once. The
 * items may as well have read them at that moment, unless they also use atomics. */
#pragma once

#include "ir/ir.h"

typedef enum {
    ORDERING_NONE,
    ORDERING_READS,  /* of volatile fields */
    ORDERING_COUNTS, /* an item adds to one atomic at most, ignores the result, and reads nothing shared after it */
    ORDERING_ORDERS, /* any other use, which is right only while no other thread is running */
} Ordering;

/* Needs analyze_accesses(). */
Ordering graph_ordering(const Graph *graph);
