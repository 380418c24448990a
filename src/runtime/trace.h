/* A kernel's trace is a short list of steps that finds, from a job, everything that the kernel depends on except the
 * contents of arrays. With the arrays in a device cache, that is enough to tell that a launch is like an earlier one
 * (launch_cache.c), and to record it so that the JVM can repeat it (Heap.log). */
#pragma once

#include "runtime/site.h"

enum { MOST_TRACE_STEPS = 256 };

/* Leaves the trace empty if the kernel depends on more, such as fields of many objects, atomics or a random seed. The
 * last steps read the kernel's ARG_FIELD arguments, in order. */
void kernel_build_trace(Kernel *kernel);
