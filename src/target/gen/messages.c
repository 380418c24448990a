/* A descriptor holds, from the top: two lengths, whether there is a header, a type, six bits of controls, a surface. */
#include "target/gen/messages.h"

enum { UNIT_GATEWAY = 3, UNIT_SPAWNER = 7, UNIT_DATA = 10, UNIT_DATA_1 = 12 };
enum { HAS_HEADER = 1 << 19, FUNCTION_BITS = (1 << 20) - 1, TYPE_SHIFT = 14, CONTROL_SHIFT = 8 };
enum { SCRATCH_SIZE_SHIFT = 12, COMMITS = 0x20, ANSWERS = 0x20, ALIGNED = 8 };

typedef struct {
    const char *name;
    uint32_t unit, read_type, write_type;
} MessageType;

static const MessageType types[] = {
    [MESSAGE_END] = {"end of thread", UNIT_SPAWNER},
    [MESSAGE_BARRIER] = {"barrier", UNIT_GATEWAY},
    [MESSAGE_FENCE] = {"fence", UNIT_DATA, 7, 7},
    [MESSAGE_BYTES] = {"byte-scattered", UNIT_DATA, 4, 12},
    [MESSAGE_DWORDS] = {"dword-scattered", UNIT_DATA, 3, 11},
    [MESSAGE_UNTYPED] = {"untyped", UNIT_DATA_1, 1, 9},
    [MESSAGE_ATOMIC] = {"atomic", UNIT_DATA_1, 2, 2},
    [MESSAGE_A64_SCATTERED] = {"a64 scattered", UNIT_DATA_1, 16, 26},
    [MESSAGE_A64_UNTYPED] = {"a64 untyped", UNIT_DATA_1, 17, 25},
    [MESSAGE_A64_ATOMIC] = {"a64 atomic", UNIT_DATA_1, 18, 18},
    [MESSAGE_SCRATCH] = {"scratch", UNIT_DATA, 16, 28},
    [MESSAGE_BLOCK] = {"block", UNIT_DATA, 0, 8},
    [MESSAGE_UNALIGNED_BLOCK] = {"unaligned block", UNIT_DATA, 1, 8},
    [MESSAGE_A64_BLOCK] = {"a64 block", UNIT_DATA_1, 20, 21},
};

static uint32_t log2_of(uint32_t power) {
    return (uint32_t)__builtin_ctz(power);
}

MessageLengths message_lengths(const Message *m) {
    if (m->kind <= MESSAGE_FENCE)
        return (MessageLengths){1, 0, m->answers};
    uint32_t bytes = m->kind >= MESSAGE_SCRATCH ? m->bytes : MAX(m->bytes, 4) * m->count * m->slots;
    uint32_t data = (bytes + REGISTER_BYTES - 1) / REGISTER_BYTES;
    uint32_t address = m->kind >= MESSAGE_SCRATCH ? 1 : m->slots * (has_long_addresses(m) ? 8 : 4) / REGISTER_BYTES;
    if (!is_atomic_message(m))
        return (MessageLengths){address, m->writes ? data : 0, m->writes ? 0 : data};
    uint32_t operands = m->operation == ATOMIC_COMPARE_AND_SWAP                                ? 2
                        : m->operation == ATOMIC_INCREMENT || m->operation == ATOMIC_DECREMENT ? 0
                                                                                               : 1;
    return (MessageLengths){address, operands * data, m->answers ? data : 0};
}

static uint32_t controls_of(const Message *m) {
    uint32_t wide = m->slots == 16, atomic = (m->answers ? ANSWERS : 0) | m->operation;
    switch (m->kind) {
    case MESSAGE_FENCE: return m->answers ? COMMITS : 0;
    case MESSAGE_BYTES: return log2_of(m->bytes) << 2 | wide;
    case MESSAGE_DWORDS: return 2 | wide;
    case MESSAGE_UNTYPED:
    case MESSAGE_A64_UNTYPED:
        return (2 - wide) << 4 | (15U << (m->count + (uint32_t)__builtin_popcount(m->skipped)) & 15) | m->skipped;
    case MESSAGE_ATOMIC: return atomic | (1 - wide) << 4;
    case MESSAGE_A64_ATOMIC: return atomic | (uint32_t)(m->bytes == 8) << 4;
    case MESSAGE_A64_SCATTERED:
        return wide << 4 | (m->bytes < 4 ? log2_of(m->bytes) << 2 : log2_of(m->count) << 2 | (log2_of(m->bytes) - 1));
    case MESSAGE_BLOCK:
    case MESSAGE_UNALIGNED_BLOCK:
    case MESSAGE_A64_BLOCK:
        return (m->is_aligned ? ALIGNED : 0) | (m->bytes == OWORD ? 0 : log2_of(m->bytes / OWORD) + 1);
    default: return 0;
    }
}

static uint32_t function_of(const Message *m) {
    if (m->kind < MESSAGE_FENCE)
        return m->kind == MESSAGE_END ? 0x10 : 4;
    uint32_t function = (m->writes ? types[m->kind].write_type : types[m->kind].read_type) << TYPE_SHIFT;
    if (m->kind == MESSAGE_FENCE || m->kind >= MESSAGE_SCRATCH)
        function |= HAS_HEADER;
    if (m->kind == MESSAGE_SCRATCH)
        return function | log2_of(m->bytes / REGISTER_BYTES) << SCRATCH_SIZE_SHIFT | m->offset / REGISTER_BYTES;
    return function | controls_of(m) << CONTROL_SHIFT | m->surface;
}

void message_encode(const Message *message, Instruction *send) {
    MessageLengths lengths = message_lengths(message);
    send->opcode = lengths.data ? GEN_SENDS : GEN_SEND;
    send->function = types[message->kind].unit;
    send->descriptor = lengths.address << 25 | lengths.response << 20 | function_of(message);
    send->second_length = lengths.data;
    send->ends_thread = message->kind == MESSAGE_END;
}

/* The inverse of controls_of(), for whichever controls that can give. */
static void read_controls(Message *m, uint32_t controls) {
    bool wide = controls & 1;
    uint32_t moved = MAX(~controls & 15, 1);
    switch (m->kind) {
    case MESSAGE_FENCE: m->answers = controls & COMMITS; break;
    case MESSAGE_BYTES: m->bytes = 1U << MIN(controls >> 2, 2); break;
    case MESSAGE_UNTYPED:
    case MESSAGE_A64_UNTYPED:
        m->count = (uint32_t)__builtin_popcount(moved);
        m->skipped = controls & UINT32_MAX >> __builtin_clz(moved);
        wide = controls >> 4 == 1;
        break;
    case MESSAGE_ATOMIC:
    case MESSAGE_A64_ATOMIC:
        m->operation = controls & 15;
        m->answers = controls & ANSWERS;
        m->bytes = m->kind == MESSAGE_A64_ATOMIC && controls & 16 ? 8 : 4;
        wide = m->kind == MESSAGE_ATOMIC && !(controls & 16);
        break;
    case MESSAGE_A64_SCATTERED:
        m->bytes = controls & 3 ? 2U << MIN(controls & 3, 2) : 1U << (controls >> 2 & 1);
        m->count = controls & 3 ? 1U << (controls >> 2 & 3) : 1;
        wide = controls & 16;
        break;
    case MESSAGE_BLOCK:
    case MESSAGE_UNALIGNED_BLOCK:
    case MESSAGE_A64_BLOCK:
        m->is_aligned = m->kind == MESSAGE_A64_BLOCK && (controls & ALIGNED);
        m->bytes = (uint32_t)OWORD << (MAX(MIN(controls % ALIGNED, 4), 1) - 1);
        break;
    default: break;
    }
    m->slots = wide ? 16 : 8;
}

/* Reads the descriptor as one kind of message, which is right if encoding that gives it back. */
static bool decodes_as(const Instruction *send, MessageKind kind, bool writes, Message *m) {
    uint32_t function = send->descriptor & FUNCTION_BITS;
    *m = (Message){kind, writes, .bytes = 4, .count = 1, .surface = function & UINT8_MAX};
    read_controls(m, function >> CONTROL_SHIFT & 63);
    if (kind == MESSAGE_SCRATCH) {
        m->bytes = (uint32_t)REGISTER_BYTES << (function >> SCRATCH_SIZE_SHIFT & 3);
        m->offset = function * REGISTER_BYTES % SCRATCH_OFFSET_LIMIT;
    }
    MessageLengths lengths = message_lengths(m);
    bool is_known_operation = m->operation && m->operation <= ATOMIC_COMPARE_AND_SWAP &&
                              (m->operation <= ATOMIC_SUBTRACT || m->operation >= ATOMIC_MAX);
    return function_of(m) == function && (is_known_operation || !is_atomic_message(m)) &&
           first_length(send) + send->second_length == lengths.address + lengths.data &&
           response_length(send) == lengths.response && send->ends_thread == (kind == MESSAGE_END);
}

bool message_decode(const Instruction *send, Message *message) {
    for (MessageKind kind = 0; kind < COUNT_OF(types); kind++)
        if (types[kind].unit == send->function && send->descriptor >> 29 == 0 &&
            (decodes_as(send, kind, false, message) || decodes_as(send, kind, true, message)))
            return true;
    return false;
}

const char *message_name(Arena *arena, const Message *m) {
    static const char *const operations[] = {"",    "and", "or",  "xor", "swap", "inc",  "dec", "add",
                                             "sub", "",    "max", "min", "umax", "umin", "cas"};
    if (m->kind <= MESSAGE_FENCE)
        return types[m->kind].name;
    const char *action = is_atomic_message(m) ? operations[m->operation] : m->writes ? "write" : "read";
    if (m->kind >= MESSAGE_SCRATCH)
        return arena_format(arena, "%s %s of %u bytes", types[m->kind].name, action, m->bytes);
    return arena_format(arena, "%s%s %s%s of %ux%u bytes, SIMD%u", m->surface == SURFACE_SHARED ? "shared " : "",
                        types[m->kind].name, action, m->answers ? " with result" : "", m->count, m->bytes, m->slots);
}
