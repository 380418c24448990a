/* Cache blocking. The panel of a very long sum would not stay in the cache from one row to the next. So the device
 * takes all the rows of a tile through one block of the sum before it starts on the next block, and each row's sums
 * wait in scratch memory meanwhile:
 *
 *     s = 0; for k in [0, n): s += f(k); use(s)
 *
 *     s = start == 0 ? 0 : waiting[row]; for k in [start, min(n, start + SUM_BLOCK)): s += f(k)
 *     if (start + SUM_BLOCK < n) waiting[row] = s; else use(s)
 *
 * The terms are added in the same order, and the item has no effect until its last block. */
#pragma once

#include "opt/loops.h"
#include "opt/passes.h"

/* A block's panel takes half a megabyte with the widest vectors. A tile has at most so many rows, a power of two. */
enum { SUM_BLOCK = 2048, BLOCKED_ROWS = 256 };

/* For a graph with rows. False, with nothing changed, if the loop cannot be cut into blocks. */
bool cut_into_blocks(Optimizer *o, const CountedLoop *counted);
bool is_cut_into_blocks(const Graph *graph, const CountedLoop *counted);
