/* Translates a graph into OpenCL C. Its kernel is `run`, as device/grid.h describes. */
#pragma once

#include "ir/ir.h"

enum { OPENCL_WARP = 32 };
/* OpenCL promises only 1 KB of parameters. In place of more arguments than this, the kernel takes the address of a
 * table that has 8 bytes for each. */
enum { OPENCL_MOST_ARGUMENTS = 120 };

/* What OpenCL leaves optional. */
enum {
    OPENCL_DOUBLES = 1,
    OPENCL_FLOAT_DENORMALS = 2,
    OPENCL_EXACT_DIVISION = 4, /* and square root, of floats; the build must ask for it */
    OPENCL_LONG_ATOMICS = 8,
    OPENCL_DEVICE_FENCE = 16, /* the build must ask for OpenCL C 2.0 or later */
    OPENCL_FEATURE_COUNT = 5,
};

unsigned opencl_features_needed(const Graph *graph);
/* Roughly, what an item keeps while others of its group run: its private arrays, and values that outlive a stretch of
 * code between barriers and loops. */
size_t opencl_private_bytes(const Graph *graph);
void opencl_emit(const Graph *graph, Text *out);
