/* Intel's container for GPU code: an ELF file with a section for each kernel, and YAML that says how to launch them.
 *
 * A thread starts with a header in r0, then its lanes' local ids, and then the payload that all threads share. */
#pragma once

#include "target/gen/isa.h"

typedef enum {
    PAYLOAD_VALUE,
    PAYLOAD_POINTER,
    PAYLOAD_SURFACE, /* a pointer that messages reach by the number `surface`; it takes no room */
    /* These have a dword for each dimension. */
    PAYLOAD_LOCAL_SIZE,
    PAYLOAD_GROUP_COUNT,
    PAYLOAD_GLOBAL_SIZE,
    PAYLOAD_DIMENSIONS,
    PAYLOAD_ZERO,
    PAYLOAD_PRIVATE_BASE,
} PayloadKind;

typedef struct {
    PayloadKind kind;
    uint32_t offset, size;
    uint32_t argument, surface;
} PayloadField;

enum { DIMENSIONS = 3 };

typedef struct {
    const char *name;
    const uint8_t *code;
    size_t code_size;
    uint32_t lanes;
    uint32_t local_id_registers;
    uint32_t argument_count;
    Vec(PayloadField) payload;
    bool has_barriers;
    uint32_t shared_bytes;
    uint32_t scratch_bytes, private_bytes; /* of each thread */
    uint32_t group_size[DIMENSIONS];       /* zeroes if any will do */
} GenKernel;

typedef struct {
    const char *bytes; /* followed by a zero */
    size_t size;
} Zebin;

enum { ZEBIN_MAX_ARGUMENTS = 1024, ZEBIN_MACHINE = 205, ZEBIN_CORE_FAMILY_NOTE = 2 };
#define ZEBIN_INFO_SECTION 0xFF000011U

Zebin zebin_write(Arena *arena, const Generation *generation, const GenKernel *kernel);
/* Bails out, with the reason, unless the file has such a kernel for this generation. The result owns its memory. */
GenKernel zebin_read(Arena *arena, const Generation *generation, Zebin zebin, const char *name);
