/* Whether a kernel's use of Java's atomics keeps the memory model.
 *
 * A launch reads the heap at its start. At its end it makes its plain stores, and then its changes to atomics. Another
 * thread can tell that from an execution on the JVM, unless each item ends by adding to one counter. */
#pragma once

#include "ir/ir.h"

typedef enum {
    ORDERING_NONE,
    ORDERING_COUNTS, /* an item adds to one atomic at most, ignores the result, and reads nothing shared after it */
    ORDERING_ORDERS, /* any other use, which is right only while no other thread is running */
} Ordering;

/* Needs analyze_accesses(). */
Ordering graph_ordering(const Graph *graph);
