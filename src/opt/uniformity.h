/* How values differ across lanes that run in lockstep, and where those lanes part ways.
 *
 * A `when` is divergent if its condition may differ. A scope, loop or function is divergent if some jump to it passes
 * out through a divergent construct: then lanes wait there for the rest. Claims hold among the lanes that are active
 * where a value is defined. */
#pragma once

#include "ir/ir.h"

typedef enum {
    LANES_UNKNOWN, /* only during the analysis */
    LANES_LINEAR,  /* an i32 that grows by `stride` from lane to lane; or, with stride 0, any uniform value */
    LANES_VARYING,
} LanesKind;

typedef struct {
    LanesKind kind;
    int32_t stride;
    bool often_adjacent; /* varying, but likely to have stride 1 at run time, as a clamped index does */
    bool divergent;      /* of a construct */
    bool blends;         /* of a divergent construct: lanes may arrive at different times */
} Lanes;

/* By node id. Lanes are consecutive items, or the lanes of a spread item. */
Lanes *analyze_uniformity(const Graph *graph);

/* The same, for a target that can pass a function one value for all lanes. */
Lanes *analyze_uniformity_through_calls(const Graph *graph);
/* The same, where lanes are successive iterations of a loop that has a `skim`, and may drop out anywhere. */
Lanes *analyze_iterations(const Graph *graph, const Node *loop);

static inline bool lanes_uniform(Lanes lanes) {
    return lanes.kind == LANES_LINEAR && lanes.stride == 0;
}

/* Whether a memory operation needs a separate address for each lane. */
bool is_scattered(const Graph *graph, const Lanes *lanes, const Node *access);
