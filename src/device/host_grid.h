/* For the devices that run a grid on the calling thread, in the host's memory. */
#pragma once

#include "device/grid.h"

/* As Device.launch. `run` gets each part. */
void launch_grid_on_host(Device *device, const Code *code, Launch *launch, const GridLimits *limits,
                         bool (*run)(const Code *code, const ForeignLaunch *part, Status *status));
