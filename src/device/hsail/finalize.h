/* Turns HSAIL text or BRIG into a kernel for this CPU, with HSAILasm and GCC's BRIG front end. */
#pragma once

#include "device/device.h"

/* HSA's kernel dispatch packet. */
typedef struct {
    uint16_t header, dimensions, group_size[3], reserved;
    uint32_t grid_size[3], private_bytes, group_bytes;
    uint64_t object;
    void *arguments;
    uint64_t unused, signal;
} DispatchPacket;

/* As libhsail-rt lays it out. */
typedef struct {
    DispatchPacket *packet;
    uint64_t runtime_owned[12];
    void *arguments;
} DispatchData;

struct Code {
    void *library;
    void (*run)(DispatchData *data, void *group_memory);
    uint32_t group_bytes, private_bytes, argument_bytes;
};

/* Says which package to install if a tool is missing. */
bool hsail_find_tools(Status *status);
/* Fills in `code`, whose library the caller closes even on failure. Code that a tool refuses gives `rejection`. */
bool hsail_finalize(Code *code, Listing listing, const char *kernel, StatusCode rejection, Status *status);
