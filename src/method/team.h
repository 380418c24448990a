/* Threads that stay in native code for the whole of a method, and share each of its kernels. The leader may hold
 * arrays pinned while it waits for them, since they need nothing of the JVM. */
#pragma once

#include "heap/heap.h"

/* Calls lead() on this thread, with a heap whose parallel() and with_pinned() are the team's, and that has nothing
 * else. The other threads come from the pool of `heap`, and take part once they have started. */
void team_run(Heap *heap, uint32_t threads, void (*lead)(Heap *team, void *context), void *context);
