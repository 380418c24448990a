/* Messages. Each completes before the next instruction, and channels take their turns in order. */
#include <inttypes.h>

#include "device/gen/thread.h"

enum { LONGEST_MESSAGE = 32 * REGISTER_BYTES };

/* The hardware ignores the high bits of a shared offset, and Intel's compiler sets this one so that none is null. */
enum { SHARED_POINTER_TAG = 1 << 28 };

static bool holds(DeviceMemory block, uint64_t address, uint32_t size) {
    return block.size >= size && address - block.address <= block.size - size;
}

static uint8_t *global_memory(const Thread *t, uint64_t address, uint32_t size) {
    WorkGroup *group = t->group;
    for (size_t i = 0; !holds(group->last_block, address, size); i++) {
        if (i > group->dispatch->block_count)
            thread_fail(t, "a stray access to %u bytes at 0x%" PRIX64, size, address);
        group->last_block = i ? group->dispatch->blocks[i - 1] : group->private_memory;
    }
    return (uint8_t *)address;
}

/* The only part of the stateless 32-bit space that a thread owns is its scratch memory. */
static uint8_t *surface_memory(const Thread *t, uint32_t surface, uint32_t offset, uint32_t size) {
    const GenKernel *kernel = &t->group->kernel->kernel;
    if (surface < SURFACE_SHARED)
        return global_memory(t, t->group->surfaces[surface] + offset, size);
    bool is_shared = surface == SURFACE_SHARED;
    offset &= is_shared ? ~(uint32_t)SHARED_POINTER_TAG : UINT32_MAX;
    DeviceMemory own = {is_shared ? 0 : t->scratch_base, is_shared ? kernel->shared_bytes : kernel->scratch_bytes};
    if (!holds(own, offset, size))
        thread_fail(t, "a stray access to %u bytes at %d in %s memory", size, (int32_t)(offset - own.address),
                    is_shared ? "shared" : "scratch");
    return (is_shared ? t->group->shared : t->scratch) + (offset - own.address);
}

static int64_t read_integer(const uint8_t *at, uint32_t bytes) {
    int64_t value;
    if (bytes == DWORD)
        return (int32_t)read_dword(at);
    memcpy(&value, at, sizeof value);
    return value;
}

/* Extending the sign of both values keeps their unsigned order. */
static int64_t updated(AtomicOperation operation, int64_t old, int64_t x, int64_t y) {
    switch (operation) {
    case ATOMIC_AND: return old & x;
    case ATOMIC_OR: return old | x;
    case ATOMIC_XOR: return old ^ x;
    case ATOMIC_SWAP: return x;
    case ATOMIC_INCREMENT: return (int64_t)((uint64_t)old + 1);
    case ATOMIC_DECREMENT: return (int64_t)((uint64_t)old - 1);
    case ATOMIC_ADD: return (int64_t)((uint64_t)old + (uint64_t)x);
    case ATOMIC_SUBTRACT: return (int64_t)((uint64_t)old - (uint64_t)x);
    case ATOMIC_MAX: return MAX(old, x);
    case ATOMIC_MIN: return MIN(old, x);
    case ATOMIC_UNSIGNED_MAX: return (uint64_t)old > (uint64_t)x ? old : x;
    case ATOMIC_UNSIGNED_MIN: return (uint64_t)old < (uint64_t)x ? old : x;
    default: return old == x ? y : old;
    }
}

static void access_channel(const Thread *t, const Message *m, uint64_t address, const uint8_t *data,
                           uint8_t *response) {
    uint32_t size = m->bytes * (m->count + (uint32_t)__builtin_popcount(m->skipped)), room = MAX(m->bytes, DWORD);
    size_t row = (size_t)room * m->slots;
    bool may_be_unaligned = m->kind == MESSAGE_BYTES || m->bytes < DWORD;
    if (!may_be_unaligned && address % (is_atomic_message(m) ? m->bytes : DWORD))
        thread_fail(t, "an unaligned access at 0x%" PRIX64, address);
    uint8_t *memory = has_long_addresses(m) ? global_memory(t, address, size)
                                            : surface_memory(t, m->surface, (uint32_t)address, size);
    for (size_t i = 0, element = 0; i < m->count; i++, element++) {
        element += (size_t)__builtin_ctz(~m->skipped >> element);
        if (m->writes) {
            memcpy(memory + element * m->bytes, data + i * row, m->bytes);
        } else if (m->answers || !is_atomic_message(m)) {
            write_dword(response + i * row, JUNK * 0x01010101U);
            memcpy(response + i * row, memory + element * m->bytes, m->bytes);
        }
    }
    if (is_atomic_message(m)) {
        int64_t value = updated(m->operation, read_integer(memory, m->bytes), read_integer(data, m->bytes),
                                read_integer(data + row, m->bytes));
        memcpy(memory, &value, m->bytes);
    }
}

static void access_channels(Thread *t, const Action *action, const uint8_t *payload, uint8_t *response) {
    const Message *m = &action->message;
    size_t address_bytes = has_long_addresses(m) ? sizeof(uint64_t) : DWORD, room = MAX(m->bytes, DWORD);
    const uint8_t *data = payload + address_bytes * m->slots;
    if (has_long_addresses(m) && m->surface != SURFACE_STATELESS)
        thread_fail(t, "a 64-bit address must be stateless");
    channel_each (i, enabled_channels(t, action)) {
        uint64_t address = (uint64_t)read_integer(payload + i * address_bytes, (uint32_t)address_bytes);
        access_channel(t, m, m->kind == MESSAGE_DWORDS ? address * DWORD : address, data + i * room,
                       response + i * room);
    }
}

static void access_block(const Thread *t, const Action *action, const uint8_t *header, uint8_t *response) {
    const Message *m = &action->message;
    uint32_t base = read_dword(header + (size_t)HEADER_SCRATCH * DWORD) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
    uint32_t offset = read_dword(header + (size_t)HEADER_BLOCK_OFFSET * DWORD) * (m->kind == MESSAGE_BLOCK ? OWORD : 1);
    bool is_masked = !action->in.unmasked || action->in.predicate;
    if (is_masked && !(m->kind == MESSAGE_SCRATCH && m->writes))
        thread_fail(t, "only a scratch write can be a masked block");
    uint8_t *memory =
        m->kind == MESSAGE_A64_BLOCK ? global_memory(t, (uint64_t)read_integer(header, 8), m->bytes)
        : m->kind == MESSAGE_SCRATCH
            ? surface_memory(t, SURFACE_STATELESS, base + m->offset, m->bytes)
            : surface_memory(t, m->surface, offset + (m->surface == SURFACE_STATELESS ? base : 0), m->bytes);
    if (!is_masked) {
        memcpy(m->writes ? memory : response, m->writes ? header + REGISTER_BYTES : memory, m->bytes);
        return;
    }
    uint32_t enabled = enabled_channels(t, action);
    for (size_t at = 0; at < m->bytes; at += DWORD)
        if (enabled >> at / DWORD % action->in.size & 1)
            memcpy(memory + at, header + REGISTER_BYTES + at, DWORD);
}

void execute_message(Thread *t, const Action *action) {
    const Instruction *in = &action->in;
    uint8_t payload[LONGEST_MESSAGE], *response = t->state + action->places[0][0];
    size_t first = (size_t)first_length(in) * REGISTER_BYTES;
    memcpy(payload, t->state + action->places[1][0], first);
    memcpy(payload + first, t->state + action->places[2][0], (size_t)in->second_length * REGISTER_BYTES);
    switch (action->message.kind) {
    case MESSAGE_END:
        if (t->parked)
            thread_fail(t, "it ends while lanes are still waiting");
        t->phase = THREAD_ENDED;
        break;
    case MESSAGE_BARRIER:
        if (t->has_signalled || !t->group->kernel->kernel.has_barriers)
            thread_fail(t, "it signals a barrier twice, or one that the zebin does not declare");
        t->has_signalled = true;
        break;
    case MESSAGE_FENCE: break;
    case MESSAGE_SCRATCH:
    case MESSAGE_BLOCK:
    case MESSAGE_UNALIGNED_BLOCK:
    case MESSAGE_A64_BLOCK: access_block(t, action, payload, response); break;
    default: access_channels(t, action, payload, response);
    }
}
