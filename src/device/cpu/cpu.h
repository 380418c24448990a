#pragma once

#include "device/device.h"
#include "target/llvm/emit.h"

struct Code {
    VectorKernel run;
    uint32_t lanes;
    void *pages;
    size_t size;
};

void cpu_launch(Device *device, const Code *code, Launch *launch);
Produced produce_native_math(Compiler *c, Call *call);
