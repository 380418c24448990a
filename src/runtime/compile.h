/* Compiles a site's kernels, one at a time for each device, on the compiler threads that all sites share. */
#pragma once

#include "runtime/site.h"

typedef enum { COMPILE_DONE, COMPILE_PENDING, COMPILE_FAILED } CompileOutcome;

/* Adds a kernel that fits the job, unless another thread has added one since `compilations` was read. Without `wait`
 * this happens in the background, if the queue has room and the site has credit. */
CompileOutcome site_compile(Site *site, Placement place, Job *job, uint32_t compilations, bool skips_items, bool wait);
/* Waits for a compilation in the background, for as long as the site's policy allows, and adds to `waited_ns`. */
CompileOutcome site_await_kernel(Site *site, Placement place, Job *job, int64_t *waited_ns);
