/* Rough times for one item, in scalar operations, for choosing how to map it onto lanes. */
#pragma once

#include "opt/passes.h"

/* With the graph's present mapping. */
double vector_cost(const Optimizer *o, const Ranges *ranges);
double scalar_cost(const Optimizer *o, const Ranges *ranges);
