/* When an item is a whole row, an inner loop is the dimension that lanes and threads want. *Spreading* deals its
 * iterations out over the lanes of one item. The code outside such loops is then the same in every lane. */
#pragma once

#include "opt/loops.h"
#include "opt/passes.h"

typedef Vec(CountedLoop) CountedLoopVec;

/* The outermost or else the innermost of the independent loops that are long enough. If there are none, `*why` says
 * what is in the way, or is null if the item has no loop that stores. */
CountedLoopVec find_spreadable(Optimizer *o, bool innermost, const char **why);
/* Spreads the loops, or undoes that. */
void toggle_spreading(Graph *graph, const CountedLoopVec *loops);
/* For threads, which do not run in lockstep. */
void synchronize_threads(Graph *graph, const CountedLoopVec *loops);
