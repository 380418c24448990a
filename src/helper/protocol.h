/* LLVM can crash or run away, so it lives in a process of its own. The library and that helper exchange messages on a
 * socket: a uint64_t size, then the bytes.
 *
 * A request is REQUEST_PARTS strings, each ended by a zero. A reply starts with a ReplyHeader. What follows is an error
 * message, PTX text, or position-independent x86-64 code that needs no relocation. */
#pragma once

#include <stdint.h>

enum { REQUEST_TRIPLE, REQUEST_CPU, REQUEST_FEATURES, REQUEST_PASSES, REQUEST_MODULE, REQUEST_PARTS };

typedef struct {
    uint32_t succeeded;
    uint32_t entry; /* the offset of `run` in x86-64 code */
} ReplyHeader;
