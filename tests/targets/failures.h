#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

/* Wraps a layer's functions so that they fail as the environment says. */
void add_failures(cl_icd_dispatch *layer);
