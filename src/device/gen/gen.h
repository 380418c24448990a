/* The two things that the `gen` device can stand for. Each sets the device's functions for memory and launches. */
#pragma once

#include "device/device.h"

/* gen.c: an Intel GPU, through its OpenCL driver, if there is one. */
Device *gen_device(void);
/* simulated.c */
void gen_attach_simulator(Device *device);
