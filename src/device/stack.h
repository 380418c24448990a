/* Calls that need more stack than a Java thread can be trusted to have left. The JVM turns an overflow into
 * StackOverflowError only in Java code; in native code it ends the process. The work must not call the JVM or bail. */
#pragma once

#include "base/status.h"

/* What a signal's frame and the JVM's handler may add to any stack. */
enum { SIGNAL_STACK_BYTES = 64 << 10 };

/* `top` is the end of the memory to use, and is a multiple of 16. */
void call_on_stack(void *top, void (*work)(void *context), void *context);
/* For a driver's compiler, which assumes a main thread's stack. Gives what `work` does. */
bool call_on_large_stack(bool (*work)(void *context, Status *status), void *context, Status *status);
