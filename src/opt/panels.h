#pragma once

#include "opt/loops.h"
#include "opt/uniformity.h"

/* By node id: whether pack_panels() could take the node out of its loop. */
bool *find_packable(const Graph *graph, const Lanes *lanes);
