/* Runs Gen machine code on the calling thread, a group at a time. It knows nothing of Bromo's compiler, and fails on
 * any instruction that it does not know, any broken rule, and any access outside the memory that it is given. */
#pragma once

#include "device/device.h"
#include "target/gen/zebin.h"

typedef struct {
    const Generation *generation;
    GenKernel kernel;
    InstructionVec code;
    const struct Action *actions; /* one for each instruction */
} SimulatedKernel;

typedef struct {
    ForeignLaunch launch;
    const DeviceMemory *blocks; /* all that the kernel may touch */
    size_t block_count;
    uint64_t *executions; /* unless null: by instruction, how many times a thread ran it */
    uint32_t most_turns;  /* unless 0, a group fails after about 10,000 times this many instructions in a thread */
} Dispatch;

SimulatedKernel simulator_load(Arena *arena, const Generation *generation, Zebin zebin, const char *name);
bool simulator_run(const SimulatedKernel *kernel, const Dispatch *dispatch, Status *status);
