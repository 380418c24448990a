#pragma once

#include "device/device.h"

Device *opencl_device(void);
