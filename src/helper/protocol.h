/* LLVM can crash or run away, so it lives in a process of its own. The library and that helper exchange messages on a
 * socket: a uint64_t size, then the bytes.
 *
 * A request is a uint64_t, the most memory that the helper may allocate for it, and REQUEST_PARTS strings, each ended
 * by a zero. If that is too little, the helper exits with HELPER_OUT_OF_MEMORY. A reply starts with a ReplyHeader. What
 * follows is an error message, PTX text, or position-independent x86-64 code that needs no relocation. */
#pragma once

#include <stdint.h>

enum { REQUEST_TRIPLE, REQUEST_CPU, REQUEST_FEATURES, REQUEST_PASSES, REQUEST_MODULE, REQUEST_PARTS };

enum { HELPER_OUT_OF_MEMORY = 12 };

typedef struct {
    uint32_t succeeded;
    uint32_t entry;  /* the offset of `run` in x86-64 code */
    uint32_t frames; /* the stack frames of its functions together */
} ReplyHeader;
