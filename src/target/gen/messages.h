/* What a send asks of the rest of the GPU, and the descriptor that says so. */
#pragma once

#include "target/gen/isa.h"

typedef enum {
    MESSAGE_END,
    MESSAGE_BARRIER,
    MESSAGE_FENCE,
    /* These take an offset into a surface from each channel. */
    MESSAGE_BYTES,
    MESSAGE_DWORDS,
    MESSAGE_UNTYPED,
    MESSAGE_ATOMIC,
    /* These take a 64-bit address from each channel. */
    MESSAGE_A64_SCATTERED,
    MESSAGE_A64_UNTYPED,
    MESSAGE_A64_ATOMIC,
    /* These move whole registers: at an offset in the descriptor, at one in the header, or at an address there. */
    MESSAGE_SCRATCH,
    MESSAGE_BLOCK,
    MESSAGE_UNALIGNED_BLOCK, /* its offset is in bytes, and it only reads */
    MESSAGE_A64_BLOCK,
} MessageKind;

typedef enum {
    ATOMIC_AND = 1,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_SWAP,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_ADD,
    ATOMIC_SUBTRACT,
    ATOMIC_MAX = 10,
    ATOMIC_MIN,
    ATOMIC_UNSIGNED_MAX,
    ATOMIC_UNSIGNED_MIN,
    ATOMIC_COMPARE_AND_SWAP, /* takes the expected value, and then the new one */
} AtomicOperation;

enum { SURFACE_SHARED = 254, SURFACE_STATELESS = 255 };
enum { SCRATCH_ALIGNMENT = 1024, SCRATCH_OFFSET_LIMIT = 4096 * REGISTER_BYTES };
/* Dwords of r0, which messages take as their header. */
enum { HEADER_GROUP_X = 1, HEADER_BARRIER = 2, HEADER_BLOCK_OFFSET = 2, HEADER_SCRATCH = 5 };
enum { HEADER_GROUP_Y = 6, HEADER_GROUP_Z = 7 };
#define BARRIER_ID_BITS 0x8F000000U

typedef struct {
    MessageKind kind;
    bool writes;     /* rather than reads */
    bool answers;    /* an atomic gives the old value */
    bool is_aligned; /* a block's address is a multiple of 16 */
    uint32_t slots;  /* 8 or 16: the channels that the payload has room for */
    /* Each channel moves `count` elements of `bytes`. Those of all channels lie together, in a dword at least. */
    uint32_t bytes, count;
    uint32_t skipped; /* of an untyped message: a bit for each dword that lies among those elements, unmoved */
    AtomicOperation operation;
    uint32_t surface;
    uint32_t offset; /* of MESSAGE_SCRATCH, in bytes */
} Message;

/* In registers. */
typedef struct {
    uint32_t address, data, response;
} MessageLengths;

MessageLengths message_lengths(const Message *message);
/* Sets the opcode, the unit, the descriptor and the lengths. Any data goes in the second source. */
void message_encode(const Message *message, Instruction *send);
/* False unless the message is known, and the lengths suit it. */
bool message_decode(const Instruction *send, Message *message);
const char *message_name(Arena *arena, const Message *message);

static inline uint32_t first_length(const Instruction *send) {
    return send->descriptor >> 25 & 15;
}

static inline uint32_t response_length(const Instruction *send) {
    return send->descriptor >> 20 & 31;
}

static inline bool is_atomic_message(const Message *message) {
    return message->kind == MESSAGE_ATOMIC || message->kind == MESSAGE_A64_ATOMIC;
}

static inline bool has_long_addresses(const Message *message) {
    return message->kind >= MESSAGE_A64_SCATTERED && message->kind <= MESSAGE_A64_ATOMIC;
}
