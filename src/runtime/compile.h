/* Compiles a site's kernels, one at a time for each device, on the compiler threads that all sites share. */
#pragma once

#include "runtime/site.h"

typedef enum { COMPILE_DONE, COMPILE_PENDING, COMPILE_FAILED } CompileOutcome;

/* Adds a kernel that fits the job, unless another thread has added one since `compilations` was read. Without `wait`
 * this happens in the background, if the queue has room and the site has credit. */
CompileOutcome site_compile(Site *site, Placement place, Job *job, uint32_t compilations, bool skips_items, bool wait);
bool compile_queue_is_full(void);
