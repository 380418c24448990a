/* The GPU's primary context, which takes hundreds of megabytes there and on the host. Unless the user named the device,
 * it is released once nothing has held it for a while, and is taken again by the next call that needs it. */
#pragma once

#include "device/cuda/driver.h"

/* Makes the context current on this thread, and holds it. Fails at once if the device is lost. */
bool context_enter(Status *status);
/* Likewise, for freeing things: it goes on after a loss, and is false if there is no context that could own any. */
bool context_enter_to_free(void);
/* Puts back whatever the program had on this thread. */
void context_leave(void);

/* Whatever lives in the context, other than code, holds it. The first must be called inside it. */
void context_hold(void);
void context_drop(void);
