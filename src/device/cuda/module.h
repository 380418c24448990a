/* Kernels as modules of the context. Each keeps its PTX or cubin, and is loaded again if the context has been released.
 */
#pragma once

#include "device/cuda/driver.h"
#include "device/device.h"

struct Code {
    const char *image, *name;
    bool is_recursive;
    uint32_t shared_bytes; /* beyond what the module declares */
    /* The rest is module.c's own. */
    _Atomic(CuHandle) function; /* null unless it is loaded */
    CuHandle module;
    Code *next, **link; /* among those that are */
};

/* Needs the context, and lasts as long as that is held. Null on failure. */
CuHandle module_function(const Code *code, Status *status);
void module_unload(Code *code);
/* For a context that is being released. */
void modules_unload_all(void);
