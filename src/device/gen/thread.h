/* The state of one simulated hardware thread, and the parts of the simulator that change it. */
#pragma once

#include "device/gen/simulator.h"
#include "target/gen/messages.h"

/* The special registers lie after the general ones, a register's room for each number. */
enum { SPECIAL_REGISTERS = REGISTER_COUNT * REGISTER_BYTES, STATE_BYTES = SPECIAL_REGISTERS + 256 * REGISTER_BYTES };
/* What registers and memory hold before they are written. */
enum { JUNK = 0xA5 };

/* An instruction, with what can be worked out before it runs. */
typedef struct Action {
    Instruction in;
    uint16_t places[4][MAX_CHANNELS]; /* in the state, of each channel of the destination and of the sources */
    uint32_t channels;                /* as a mask of lanes */
    uint32_t jip, uip;                /* as indices */
    bool may_wake;                    /* lanes may wait here */
    bool is_indirect;                 /* some of its places depend on a0 */
    Message message;
} Action;

typedef struct {
    Arena *arena;
    const SimulatedKernel *kernel;
    const Dispatch *dispatch;
    uint32_t id[DIMENSIONS];
    uint8_t *shared;
    DeviceMemory private_memory, last_block;
    uint64_t surfaces[SURFACE_SHARED]; /* their addresses */
} WorkGroup;

/* An integer is extended as its type says, and a float is widened. */
typedef union {
    int64_t integer;
    double real;
} Element;

typedef enum { THREAD_RUNNING, THREAD_WAITING, THREAD_ENDED } ThreadPhase;

typedef struct {
    WorkGroup *group;
    ThreadPhase phase;
    uint32_t ip;                     /* an index */
    uint32_t active, parked, called; /* masks of lanes; the last has those that are in the current function */
    uint32_t parked_at[MAX_CHANNELS];
    bool has_signalled; /* the barrier, and is yet to be let through */
    uint8_t *scratch;
    uint32_t scratch_base; /* in the space that stateless 32-bit messages reach */
    /* What each extension belongs to. The extra bits themselves are never needed: see math.c. */
    double extensions[NO_EXTENSION][MAX_CHANNELS];
    Element sources[3][MAX_CHANNELS]; /* of the current instruction */
    uint8_t state[STATE_BYTES];
} Thread;

noreturn void thread_fail(const Thread *t, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* execute.c. These masks have a bit for each of the instruction's channels, from bit 0. */
uint32_t predicated_channels(const Thread *t, const Instruction *in);
uint32_t enabled_channels(const Thread *t, const Action *action);
void execute_arithmetic(Thread *t, const Action *action);

/* math.c: leaves the results in `x`, and gives the channels that need no refinement. */
uint32_t compute_math(const Instruction *in, Element *x, const Element *y);

/* flow.c: runs a thread until it waits or ends, or for a while. */
void run_thread(Thread *t);

/* data_port.c */
void execute_message(Thread *t, const Action *action);

#define channel_each(channel, mask) \
    for (uint32_t rest_##channel = (mask), channel; \
         rest_##channel && (channel = (uint32_t)__builtin_ctz(rest_##channel), true); \
         rest_##channel &= rest_##channel - 1)

static inline uint32_t special_place(uint32_t number) {
    return SPECIAL_REGISTERS + number * REGISTER_BYTES;
}

static inline uint32_t read_dword(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void write_dword(uint8_t *at, uint32_t value) {
    memcpy(at, &value, sizeof value);
}
