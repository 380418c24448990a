/* Removes what selection emits in case it is needed: branches, labels and values. */
#include "target/gen/routine.h"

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
    remove_steps(r, removed);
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
    remove_steps(r, removed);
}
