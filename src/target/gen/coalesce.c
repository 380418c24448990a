/* Removes a copy by having the steps that make its source write its destination. Most copies carry a loop's values. */
#include "target/gen/routine.h"

/* How far back a copy looks for the steps that make its source. */
enum { MAX_COALESCING_DISTANCE = 1000 };

static bool is_variable(const Operand *operand, uint32_t number) {
    return operand->file == FILE_VARIABLE && operand->number == number;
}

static bool is_whole_copy(const Routine *r, const Instruction *in) {
    const Operand *to = &in->destination, *from = in->sources;
    if (in->opcode != GEN_MOV || in->predicate || to->file != FILE_VARIABLE || from->file != FILE_VARIABLE)
        return false;
    const Variable *source = &r->variables.items[from->number];
    return to->type == from->type && !from->negated && !from->absolute && !to->offset && !from->offset &&
           to->stride == from->stride && operand_end(in, from) == source->bytes && !source->is_payload;
}

/* Whether each channel reads only the bytes of `source` that it writes, were that its destination too. */
static bool works_in_place(const Instruction *in, const Operand *source) {
    const Operand *to = &in->destination;
    return !is_send(in) && source->offset == to->offset && source->stride == to->stride &&
           type_bytes(source->type) == type_bytes(to->type);
}

/* Whether the steps from `start` to the copy could write its destination, with no one the wiser. */
static bool can_write_early(const Routine *r, const uint32_t *labels, const bool *removed, uint32_t start,
                            uint32_t copy) {
    uint32_t target = r->steps.items[copy].in.destination.number;
    for (uint32_t i = start; i < copy; i++) {
        const Step *step = &r->steps.items[i];
        uint32_t leads_to = labels[step->label];
        if (is_branch(step) && leads_to > copy && leads_to <= r->variables.items[target].end)
            return false;
        operand_each (operand, &step->in)
            if (!removed[i] && is_variable(operand, target) &&
                !(i == start && operand != &step->in.destination && works_in_place(&step->in, operand)))
                return false;
    }
    return true;
}

/* Puts the one step that makes a copy's source in the copy's place, if nothing between them minds. */
static void write_late(Routine *r, bool *removed, uint32_t start, uint32_t copy) {
    Instruction maker = r->steps.items[start].in, *in = &r->steps.items[copy].in;
    if (removed[start] || maker.opcode == STEP_LABEL || is_send(&maker) || mentions_flag(&maker) ||
        !is_variable(&maker.destination, in->sources[0].number) || maker.destination.stride != in->destination.stride)
        return;
    for (size_t k = 0; k < COUNT_OF(maker.sources); k++)
        if (is_variable(&maker.sources[k], in->destination.number) && !works_in_place(&maker, &maker.sources[k]))
            return;
    for (uint32_t i = start + 1; i < copy; i++) {
        const Step *step = &r->steps.items[i];
        bool minds = step->label;
        for (size_t k = 0; !removed[i] && k < COUNT_OF(maker.sources); k++)
            minds |=
                is_variable(&step->in.sources[k], in->sources[0].number) ||
                is_variable(&step->in.destination, in->sources[0].number) ||
                (maker.sources[k].file == FILE_VARIABLE && is_variable(&step->in.destination, maker.sources[k].number));
        if (minds)
            return;
    }
    for (size_t k = 0; k < COUNT_OF(maker.sources); k++)
        if (maker.sources[k].file == FILE_VARIABLE)
            r->variables.items[maker.sources[k].number].end =
                MAX(r->variables.items[maker.sources[k].number].end, copy);
    maker.destination.number = in->destination.number;
    *in = maker;
    removed[start] = true;
}

void coalesce_copies(Routine *r) {
    const uint32_t *labels = find_labels(r);
    bool *removed = arena_array(r->arena, bool, r->steps.count);
    find_lives(r);
    for (uint32_t i = 0; i < r->steps.count; i++) {
        const Instruction *copy = &r->steps.items[i].in;
        if (!is_whole_copy(r, copy))
            continue;
        uint32_t from = copy->sources[0].number, to = copy->destination.number;
        const Variable *source = &r->variables.items[from];
        if (source->end != i || i - source->start > MAX_COALESCING_DISTANCE)
            continue;
        if (!can_write_early(r, labels, removed, source->start, i)) {
            write_late(r, removed, source->start, i);
            continue;
        }
        for (uint32_t k = source->start; k < i; k++)
            operand_each (operand, &r->steps.items[k].in)
                if (is_variable(operand, from))
                    operand->number = to;
        r->variables.items[to].start = MIN(r->variables.items[to].start, source->start);
        removed[i] = true;
        const Instruction *first = &r->steps.items[source->start].in;
        removed[source->start] |= is_whole_copy(r, first) && first->sources[0].number == first->destination.number;
    }
    remove_steps(r, removed);
}
