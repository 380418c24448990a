/* Removes what selection emits in case it is needed: branches, values and copies. */
#include "target/gen/routine.h"

/* How far back a copy looks for the steps that make its source. */
enum { MAX_COALESCING_DISTANCE = 1000 };

static void keep_steps(Routine *r, const bool *removed) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < r->steps.count; i++)
        if (!removed[i])
            r->steps.items[kept++] = r->steps.items[i];
    r->steps.count = kept;
}

static bool always_goes(const Step *step, uint32_t opcode) {
    return step->in.opcode == opcode && !step->in.predicate;
}

/* Going backwards, each forward branch sees the final form of what follows it. */
static void shorten_branches(Routine *r, bool *removed) {
    /* By label: the first step after it that does something. */
    const Step **leads_to = arena_array(r->arena, const Step *, r->label_count + 1), *next = NULL, *after_next = NULL;
    for (uint32_t i = r->steps.count; i-- > 0;) {
        Step *step = &r->steps.items[i];
        const Step *target = leads_to[step->label];
        if (step->in.opcode == STEP_LABEL) {
            leads_to[step->label] = next;
        } else if (target && target == next) {
            removed[i] = true;
        } else if (target && step->in.predicate && next == step + 1 && always_goes(next, step->in.opcode) &&
                   target == after_next) {
            /* It only skips another branch. */
            step->in.inverted = !step->in.inverted;
            step->label = next->label;
            removed[i + 1] = true;
            next = step;
        } else {
            after_next = next;
            if (target && step->in.opcode == GEN_GOTO && always_goes(target, GEN_GOTO))
                step->label = target->label;
            next = step;
        }
    }
}

void tidy_branches(Routine *r) {
    bool *removed = arena_array(r->arena, bool, r->steps.count);
    bool *used = arena_array(r->arena, bool, r->label_count + 1);
    shorten_branches(r, removed);
    for (uint32_t i = 0; i < r->steps.count; i++)
        used[r->steps.items[i].label] |= is_branch(&r->steps.items[i]) && !removed[i];
    for (uint32_t i = 0; i < r->steps.count; i++)
        removed[i] |= r->steps.items[i].in.opcode == STEP_LABEL && !used[r->steps.items[i].label];
    keep_steps(r, removed);
}

static void count_reads(const Instruction *in, int32_t *reads, int32_t change) {
    for (size_t i = 0; i < COUNT_OF(in->sources); i++)
        if (in->sources[i].file == FILE_VARIABLE)
            reads[in->sources[i].number] += change;
}

void remove_dead_steps(Routine *r) {
    int32_t *reads = arena_array(r->arena, int32_t, r->variables.count);
    bool *flag_is_read = arena_array(r->arena, bool, r->flag_count + 1);
    bool *removed = arena_array(r->arena, bool, r->steps.count);
    vec_each (step, &r->steps)
        count_reads(&step->in, reads, 1);
    for (uint32_t i = r->steps.count; i-- > 0;) {
        const Instruction *in = &r->steps.items[i].in;
        bool is_unread = in->destination.file == FILE_VARIABLE ? !reads[in->destination.number] : in->opcode == GEN_CMP;
        removed[i] = is_unread && !is_send(in) && !(writes_flag(in) && flag_is_read[in->flag]);
        if (removed[i])
            count_reads(in, reads, -1);
        else if (in->predicate)
            flag_is_read[in->flag] = true;
    }
    keep_steps(r, removed);
}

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
        operand_each(operand, &step->in) if (!removed[i] && is_variable(operand, target) &&
                                             !(i == start && operand != &step->in.destination &&
                                               works_in_place(&step->in, operand))) return false;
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
            operand_each(operand, &r->steps.items[k].in) if (is_variable(operand, from)) operand->number = to;
        r->variables.items[to].start = MIN(r->variables.items[to].start, source->start);
        removed[i] = true;
        const Instruction *first = &r->steps.items[source->start].in;
        removed[source->start] |= is_whole_copy(r, first) && first->sources[0].number == first->destination.number;
    }
    keep_steps(r, removed);
}
