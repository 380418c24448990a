#pragma once

#include "device/device.h"
#include "target/llvm/emit.h"

struct Code {
    VectorKernel run;
    uint32_t lanes;
    void *pages;
    size_t size;
    size_t stack;            /* the most that a call uses */
    _Atomic double slowness; /* see pacing.h */
};

void cpu_launch(Device *device, const Code *code, Launch *launch);
Produced produce_native_math(Compiler *c, Call *call);
