/* Gives each value of a lowered graph a register or a spill slot, for the whole of its life. */
#pragma once

#include "ir/ir.h"

typedef enum { BANK_C, BANK_S, BANK_D, BANK_COUNT } Bank;

/* A kernel has up to 128 $c registers, and 2,048 words of $s and $d. The first few of each bank are the emitter's. */
enum { CONTROL_REGISTERS = 128, REGISTER_WORDS = 2048, TEMPORARIES = 4 };

typedef struct {
    bool spilled;
    uint32_t number; /* of the register, or of the 8-byte slot */
} Home;

typedef struct {
    Home *homes;    /* by node id */
    NodeVec inputs; /* the arguments and indices that the kernel uses, which it must fetch first */
    uint32_t slots;
} Allocation;

static inline Bank type_bank(Type type) {
    return type == TYPE_BOOL ? BANK_C : type_bits(type) == 32 ? BANK_S : BANK_D;
}

Allocation allocate_registers(const Graph *graph);
