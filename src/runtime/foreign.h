/* Runs a kernel that the user wrote in a device's own code. */
#pragma once

#include "device/device.h"

enum { MOST_FOREIGN_ARGUMENTS = 256 };

/* The heap's job is an array of the arguments. Where `launch` wants an address, that is a primitive array, which is
 * copied whole to the device and back, since nothing says what the kernel does with it; or null. The value there
 * gives the log2 of its element size. */
bool foreign_launch(Device *device, const Code *code, Heap *heap, ForeignLaunch *launch, Status *status);
