/* bromo.timeline: what each thread did and when, in the Trace Event format that Perfetto opens. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False, with errno set, if the file cannot be written. */
bool timeline_open(const char *path);
void timeline_close(void);
/* As clock_ns(), but free when there is no timeline. */
int64_t timeline_start(void);
/* A step of this thread's that began at `start_ns` and ends now. */
void timeline_add(const char *step, const char *source, const char *device, int64_t start_ns);
