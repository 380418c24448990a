/* Keeps OpenCL drivers from taking over the signals that the JVM runs on: null checks and safepoints are SIGSEGV, and
 * a division by zero is SIGFPE. Handlers that the program installs are left alone. */
#pragma once

#include "base/status.h"

/* Before the loader first calls a driver. */
bool signals_warn_drivers(Status *status);
/* Around any call that may start a driver's compiler. One thread at a time gets past the first. */
void signals_save(void);
void signals_restore(void);
