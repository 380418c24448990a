/* Translates a graph into HSAIL 1.0 text, for the full profile and the large model. Its kernel is `&run`, as
 * device/grid.h describes. */
#pragma once

#include "ir/ir.h"

enum { HSAIL_WARP = 64 };

void hsail_emit(const Graph *graph, Text *out);
