/* A site that is an offloaded method. A call is a job of one item, which the JVM runs by going on into the method's
 * own body. */
#pragma once

#include "runtime/image.h"

/* `size` is a rough count of the elements that the call is given. */
Placement method_choose(Site *site, int64_t size);
/* For a producer's own launcher. False, and never chosen again, if the device is not there. */
bool method_open_device(Site *site, Placement place);
/* False if the call has had no effect, and the JVM is to run it. */
bool method_run(Site *site, Placement place, Job *job);
/* Stands in for Device.launch(). */
void method_launch(Image *image, PlanRun *run);
