/* A spilled variable lives in the thread's scratch memory, and each step gets a brief copy of the registers that it
 * touches. Those move whole, whatever the mask, so a write first fetches what the other lanes have. */
#include "target/gen/routine.h"

enum { WIDEST_BLOCK = 16 };

typedef struct {
    Routine *r;
    StepVec steps;
    uint32_t *slots; /* by variable */
} Spiller;

typedef struct {
    Operand copy;
    uint32_t variable, offset, bytes;
} Part;

static void move_part(Spiller *s, const Part *part, bool writes) {
    Instruction in = {.size = MIN(part->bytes / type_bytes(GEN_UD), WIDEST_BLOCK), .unmasked = true};
    Message message = {MESSAGE_SCRATCH, writes, .bytes = part->bytes};
    message.offset = s->slots[part->variable] + part->offset;
    message_encode(&message, &in);
    in.sources[0] = general_register(0, GEN_UD, 1);
    *(writes ? &in.sources[1] : &in.destination) = part->copy;
    vec_push(s->r->arena, &s->steps, (Step){in});
    ++*(writes ? &s->r->spills : &s->r->fills);
}

/* The smallest aligned block that holds the operand. */
static Part part_for(const Instruction *in, const Operand *operand) {
    Part part = {.variable = operand->number, .bytes = REGISTER_BYTES};
    while (operand->offset / part.bytes != (operand_end(in, operand) - 1) / part.bytes)
        part.bytes *= 2;
    part.offset = operand->offset / part.bytes * part.bytes;
    return part;
}

static bool is_same_part(const Part *x, const Part *y) {
    return x->variable == y->variable && x->offset == y->offset && x->bytes == y->bytes;
}

static void rewrite_step(Spiller *s, const bool *chosen, uint32_t position) {
    Step step = s->r->steps.items[position];
    Part parts[1 + COUNT_OF(step.in.sources)], *end = parts;
    bool stores = false;
    operand_each (operand, &step.in) {
        if (operand->file != FILE_VARIABLE || !chosen[operand->number])
            continue;
        Part *part = parts;
        for (*end = part_for(&step.in, operand); !is_same_part(part, end);)
            part++;
        if (part == end) {
            end++->copy = new_variable(s->r, GEN_UD, part->bytes, 1);
            s->r->variables.items[part->copy.number].is_brief = true;
            if (operand != &step.in.destination || s->r->variables.items[part->variable].start != position)
                move_part(s, part, false);
        }
        stores |= operand == &step.in.destination;
        operand->number = part->copy.number;
        operand->offset -= part->offset;
    }
    vec_push(s->r->arena, &s->steps, step);
    if (stores)
        move_part(s, parts, true);
}

void spill_variables(Routine *r, const bool *chosen) {
    Spiller s = {r, .slots = arena_array(r->arena, uint32_t, r->variables.count)};
    for (uint32_t i = 0; i < r->variables.count; i++) {
        Variable *variable = &r->variables.items[i];
        if (!chosen[i])
            continue;
        s.slots[i] = r->spill_bytes;
        r->spill_bytes += MAX(variable->bytes, REGISTER_BYTES);
        variable->is_brief = true;
        if (r->spill_bytes > SCRATCH_OFFSET_LIMIT)
            bail(r->arena, STATUS_UNSUPPORTED, "it keeps too many values at once for a %s kernel", r->generation->name);
        if (variable->is_payload)
            move_part(&s, &(Part){{FILE_VARIABLE, GEN_UD, i}, i, 0, REGISTER_BYTES}, true);
    }
    for (uint32_t i = 0; i < r->steps.count; i++)
        rewrite_step(&s, chosen, i);
    r->steps = s.steps;
}
