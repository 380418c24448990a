/* A site that is an offloaded method. A call is a job of one item, which the JVM runs by going on into the method's
 * own body. */
#pragma once

#include "runtime/executor.h"

/* For a producer's own launcher. False, and never chosen again, if the device is not there. */
bool method_open_device(Site *site, Placement place);
/* False unless the call is done. It has then had no effect, unless the execution is torn. */
bool method_run(Site *site, Placement place, Job *job, Execution *execution);
