/* Turns LLVM text into machine code or PTX, in the helper process. */
#pragma once

#include "target/llvm/emit.h"

typedef struct {
    const char *bytes; /* followed by a zero */
    size_t size;
    uint32_t entry, frames;
} LlvmOutput;

/* `module` is the text of `graph`. `architecture` is the compute capability for PTX: 90 for sm_90. Starts the helper at
 * `helper_path` if none is running, and replaces one that has died or hung. It is stopped when idle. Bails out on
 * failure. */
LlvmOutput llvm_compile(Arena *arena, const char *helper_path, const char *module, LlvmTarget target, int architecture,
                        const Graph *graph);
