/* Messages. One whose inputs are all uniform goes once, from the first channel. */
#include "target/gen/selector.h"

enum { NARROW_SLOTS = 8, MAX_UNTYPED_ROWS = 4, NEIGHBOURHOOD = 256 };

typedef struct {
    Selector *s;
    const Node *node;
    Cell cell;
    bool is_once;
    Message message;
    Operand address;
} Access;

/* Whole registers, of which a uniform value takes the first element. */
static Operand new_payload(const Access *a, uint32_t type, uint32_t rows) {
    return new_variable(a->s->r, type, type_bytes(type) * a->message.slots * rows, !a->is_once);
}

static Operand row_of(const Access *a, Operand payload, uint32_t row) {
    payload.offset += row * type_bytes(payload.type) * a->message.slots;
    return payload;
}

static Operand as_payload(const Access *a, Operand value) {
    if (value.stride == 1)
        return value;
    Operand payload = a->is_once ? new_payload(a, value.type, 1) : new_value(a->s, value.type, false);
    emit_copy(a->s, payload, value);
    return payload;
}

static Operand from_lane(Operand operand, uint32_t lane) {
    operand.offset = channel_offset(&operand, lane);
    return operand;
}

static void for_slots(const Access *a, Instruction *in, uint32_t first) {
    in->size = a->is_once ? 1 : a->message.slots;
    in->first = first;
    in->unmasked = a->is_once;
}

static void send(const Access *a, Operand response, Operand data, uint32_t first) {
    Instruction *in = emit_step(a->s, GEN_SEND, response, from_lane(a->address, first), data);
    message_encode(&a->message, in);
    for_slots(a, in, first);
}

/* The load, a little further on, of the shared or scratch element that lies `distance` bytes after this one's. */
static const Node *find_neighbour(const Access *a, uint32_t distance) {
    int64_t offset, other_offset;
    const Node *base = without_constant(a->node->inputs[1], &offset), *node = a->node->next;
    for (int i = 0; i < NEIGHBOURHOOD && (node_has(node, PURE) || node->op == OP_LOAD); i++, node = node->next)
        if (node->op == OP_LOAD && node->value == a->node->value && is_null(&a->s->nodes[node->id].value) &&
            without_constant(node->inputs[1], &other_offset) == base && other_offset == offset + distance)
            return node;
    return NULL;
}

static Operand unpack(const Access *a, Operand rows) {
    static const uint32_t small_types[] = {[CELL_I8] = GEN_B, [CELL_I16] = GEN_W, [CELL_U16] = GEN_UW};
    Selector *s = a->s;
    uint32_t bytes = 1U << cell_shift(a->cell);
    if (bytes == type_bytes(rows.type) && !(a->is_once && s->r->is_frugal))
        return retyped(rows, data_type(a->node->type));
    Operand result = new_value_for(s, a->node);
    if (bytes < DWORD) {
        rows.stride *= DWORD / bytes;
        emit_step(s, GEN_MOV, result, s->nodes[a->node->id].narrow = retyped(rows, small_types[a->cell]), NO_OPERAND);
    } else if (bytes == type_bytes(rows.type)) {
        emit_copy(s, result, rows);
    } else {
        for (uint32_t row = 0; row < 2; row++)
            emit_copy(s, half_of(result, GEN_D, row), row_of(a, rows, row));
    }
    return result;
}

/* An untyped read brings up to four dwords to each lane. */
static Operand load(Access *a) {
    const Node *loads[MAX_UNTYPED_ROWS] = {a->node};
    uint32_t rows = a->message.count, count = 1;
    while (a->message.kind == MESSAGE_UNTYPED && count * rows < MAX_UNTYPED_ROWS &&
           (loads[count] = find_neighbour(a, count * rows * DWORD)))
        count++;
    count -= count == 3;
    a->message.count *= count;
    Operand response = new_payload(a, a->message.bytes > DWORD ? GEN_Q : GEN_D, a->message.count);
    send(a, response, NO_OPERAND, 0);
    for (uint32_t i = 1; i < count; i++)
        a->s->nodes[loads[i]->id].value = unpack(a, row_of(a, response, i * rows));
    return unpack(a, response);
}

static void store(const Access *a) {
    Operand value = operand_of(a->s, a->node->inputs[2]);
    Operand data = a->message.count > 1 ? new_payload(a, GEN_D, 2) : as_payload(a, value);
    for (uint32_t row = 0; a->message.count > 1 && row < 2; row++)
        emit_copy(a->s, row_of(a, data, row), half_of(value, GEN_D, row));
    /* The two parts of a message may not overlap. */
    if (data.number == a->address.number)
        emit_copy(a->s, data = new_payload(a, data.type, 1), value);
    send(a, NO_OPERAND, data, 0);
}

static Operand update(Access *a) {
    Selector *s = a->s;
    const Node *node = a->node;
    bool compares = node->op == OP_ATOMIC_CAS;
    a->message.operation = compares ? ATOMIC_COMPARE_AND_SWAP : node->op == OP_ATOMIC_ADD ? ATOMIC_ADD : ATOMIC_SWAP;
    a->message.answers = s->uses[node->id];
    a->message.slots = has_long_addresses(&a->message) ? NARROW_SLOTS : s->r->lanes;
    Operand result = new_value_for(s, node);
    for (uint32_t first = 0; first < s->r->lanes; first += a->message.slots) {
        Operand data = from_lane(operand_of(s, node->inputs[2]), first);
        if (compares || data.stride != 1 || data.number == a->address.number) {
            data = new_payload(a, data.type, 1 + compares);
            for (uint32_t row = 0; row <= compares; row++) {
                Operand value = from_lane(operand_of(s, node->inputs[node->input_count - 1 - row]), first);
                for_slots(a, emit_step(s, GEN_MOV, row_of(a, data, row), value, NO_OPERAND), first);
            }
        }
        send(a, a->message.answers ? from_lane(result, first) : NO_OPERAND, data, first);
    }
    return result;
}

Operand select_access(Selector *s, const Node *node) {
    if (!is_null(&s->nodes[node->id].value))
        return s->nodes[node->id].value;
    const Region *region = node_region(s->graph, node);
    bool is_near = region->kind == REGION_SHARED || region->kind == REGION_LOCAL;
    bool updates = node_has(node, READS) && node_has(node, WRITES);
    Access a = {s, node, region->cell, node->op == OP_STORE || is_uniform(s, node)};
    for (uint32_t i = 0; i < node->input_count; i++)
        a.is_once &= is_uniform(s, node->inputs[i]);
    a.message = (Message){updates ? MESSAGE_A64_ATOMIC : MESSAGE_A64_SCATTERED,
                          .writes = node->op == OP_STORE,
                          .slots = a.is_once ? NARROW_SLOTS : s->r->lanes,
                          .bytes = 1U << cell_shift(region->cell),
                          .count = 1,
                          .surface = region->kind == REGION_SHARED ? SURFACE_SHARED : SURFACE_STATELESS};
    if (is_near) {
        a.message.kind = updates ? MESSAGE_ATOMIC : a.message.bytes < DWORD ? MESSAGE_BYTES : MESSAGE_UNTYPED;
        a.message.count = MAX(a.message.bytes / DWORD, 1);
        a.message.bytes = MIN(a.message.bytes, DWORD);
    }
    a.address = as_payload(&a, operand_of(s, node->inputs[is_near]));
    if (node->op != OP_STORE)
        return updates ? update(&a) : load(&a);
    store(&a);
    return NO_OPERAND;
}

static Instruction *emit_on_header(Selector *s, uint32_t opcode, Operand to, Operand x, Operand y) {
    Instruction *in = emit_step(s, opcode, to, x, y);
    in->size = REGISTER_BYTES / DWORD;
    in->unmasked = true;
    return in;
}

/* The response comes once earlier writes are visible, and reading it waits for that. */
void select_fence(Selector *s) {
    Operand response = new_variable(s->r, GEN_UD, REGISTER_BYTES, 1);
    message_encode(&(Message){MESSAGE_FENCE, .answers = true},
                   emit_on_header(s, GEN_SEND, response, general_register(0, GEN_UD, 1), NO_OPERAND));
    emit_on_header(s, GEN_MOV, NO_OPERAND, response, NO_OPERAND);
}

/* Shared memory is ordered without a fence. */
void select_barrier(Selector *s) {
    bool rereads = false;
    vec_each (region, &s->graph->regions)
        rereads |= region->read && region->written && region->kind != REGION_SHARED && region->kind != REGION_LOCAL;
    if (rereads)
        select_fence(s);
    Operand header = new_variable(s->r, GEN_UD, REGISTER_BYTES, 1), id = general_register(0, GEN_UD, 0);
    Operand notification = {FILE_SPECIAL, GEN_UD, SPECIAL_NOTIFICATION};
    id.offset = HEADER_BARRIER * DWORD;
    emit_on_header(s, GEN_AND, header, id, immediate(GEN_UD, BARRIER_ID_BITS));
    emit_step(s, GEN_MOV, notification, immediate(GEN_UD, 0), NO_OPERAND)->thread_control = THREAD_SWITCH;
    message_encode(&(Message){MESSAGE_BARRIER}, emit_step(s, GEN_SEND, NO_OPERAND, header, NO_OPERAND));
    emit_step(s, GEN_WAIT, notification, notification, NO_OPERAND);
    s->has_barriers = true;
}

/* No variable is live here, since nothing moves past the label before it. */
void select_end(Selector *s) {
    Operand header = general_register(REGISTER_COUNT - 1, GEN_UD, 1);
    emit_on_header(s, GEN_MOV, header, general_register(0, GEN_UD, 1), NO_OPERAND);
    message_encode(&(Message){MESSAGE_END}, emit_on_header(s, GEN_SEND, NO_OPERAND, header, NO_OPERAND));
}
