/* The two backends that the `gen` device can have: the simulator's, or that of an Intel GPU's OpenCL driver. */
#pragma once

#include "device/device.h"

/* What the two share. */
#define GEN_TARGET \
    .target = "gen9", .readable_form = "asm", .list_choices = gen_list_choices, .open = gen_open, \
    .translate = gen_translate

void gen_list_choices(Device *device, Text *lines);
bool gen_open(Device *device, Status *status);
Listing gen_translate(Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper);

extern const Backend gen_simulator_backend;
