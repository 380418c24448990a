#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Those that the process may run on. */
uint32_t usable_cores(void);

/* Starts a thread that takes no signals, since the program's must go to the JVM's threads. It is detached if `thread`
 * is null. */
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
