/* For the devices whose code is text that one function emits. */
#pragma once

#include "device/device.h"

/* As Device.translate. If `emit` bails out, the dumper still gets what it had written. */
Listing translate_to_text(const Graph *graph, void (*emit)(const Graph *graph, Text *out), const char *extension,
                          const Dumper *dumper);
