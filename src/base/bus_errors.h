/* Survives the SIGBUS that reading a mapped file raises once the file has been truncated. */
#pragma once

#include <stdbool.h>

/* Puts a handler in front of the JVM's, the first time. It passes on the signals of all other code. False if that
 * handler is not the process's now. */
bool bus_errors_are_caught(void);
/* Calls work(context), which must hold nothing that needs releasing. False if a bus error cut it short. */
bool bus_errors_survive(void (*work)(void *context), void *context);
