#pragma once

#include "base/text.h"
#include "opt/passes.h"

/* Says in one line what an optimised graph's schedule is and, if it is a poor one, why. */
void schedule_print(const Graph *graph, const Machine *machine, Text *out);
