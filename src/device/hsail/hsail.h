#pragma once

#include "device/device.h"

Device *hsail_device(void);
