#include "target/gen/routine.h"

/* What a mention costs, for each loop around it. */
static const double loop_weight = 8;

typedef struct Loop {
    uint32_t start, end;
    double weight;
    const struct Loop *outer;
} Loop;

Operand new_variable(Routine *r, uint32_t type, uint32_t bytes, uint32_t stride) {
    vec_push(r->arena, &r->variables, (Variable){bytes});
    return (Operand){FILE_VARIABLE, type, r->variables.count - 1, .stride = stride};
}

uint32_t *find_labels(const Routine *r) {
    uint32_t *positions = arena_array(r->arena, uint32_t, r->label_count + 1);
    vec_each (step, &r->steps)
        if (step->in.opcode == STEP_LABEL)
            positions[step->label] = (uint32_t)(step - r->steps.items);
    return positions;
}

uint32_t operand_end(const Instruction *in, const Operand *operand) {
    if (!is_send(in))
        return channel_offset(operand, in->size - 1) + type_bytes(operand->type);
    uint32_t length = operand == &in->destination ? response_length(in)
                      : operand == in->sources    ? first_length(in)
                                                  : in->second_length;
    return operand->offset + length * REGISTER_BYTES;
}

/* By step: the innermost loop. The outermost stands for the whole routine. */
static const Loop **find_loops(const Routine *r) {
    const uint32_t *labels = find_labels(r);
    const Loop **loops = arena_array(r->arena, const Loop *, r->steps.count);
    const Loop *current = arena_copy(r->arena, &(Loop){0, r->steps.count, 1}, sizeof *current);
    for (uint32_t i = r->steps.count; i-- > 0;) {
        const Step *step = &r->steps.items[i];
        while (i < current->start)
            current = current->outer;
        if (is_branch(step) && labels[step->label] < i)
            current = arena_copy(r->arena, &(Loop){labels[step->label], i, current->weight * loop_weight, current},
                                 sizeof *current);
        loops[i] = current;
    }
    return loops;
}

static void mention(Variable *variable, uint32_t position, const Loop *loop, bool is_first_write) {
    if (variable->weight == 0) {
        variable->first_mention = position;
        variable->start = variable->is_payload ? 0 : position;
    }
    variable->last_mention = position;
    variable->end = MAX(variable->end, position);
    variable->weight += loop->weight;
    if (!is_first_write || variable->first_mention == position)
        return;
    /* A loop that is entered at its test has that last, below the steps that read what it computes. */
    while (loop->start > variable->first_mention)
        loop = loop->outer;
    variable->start = MIN(variable->start, loop->start);
    variable->end = loop->end;
}

void find_lives(Routine *r) {
    const Loop **loops = find_loops(r);
    bool *written = arena_array(r->arena, bool, r->variables.count);
    vec_each (variable, &r->variables)
        variable->weight = variable->end = 0;
    for (uint32_t i = 0; i < r->steps.count; i++) {
        const Instruction *in = &r->steps.items[i].in;
        operand_each (operand, in) {
            if (operand->file != FILE_VARIABLE)
                continue;
            bool writes = operand == &in->destination;
            mention(&r->variables.items[operand->number], i, loops[i], writes && !written[operand->number]);
            written[operand->number] |= writes;
        }
    }
    vec_each (variable, &r->variables) {
        if (variable->weight == 0)
            continue;
        for (const Loop *loop = loops[variable->start]; variable->end > loop->end; loop = loop->outer)
            variable->start = loop->start;
        for (const Loop *loop = loops[variable->end]; variable->start < loop->start; loop = loop->outer)
            variable->end = loop->end;
    }
}

void remove_steps(Routine *r, const bool *removed) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < r->steps.count; i++)
        if (!removed[i])
            r->steps.items[kept++] = r->steps.items[i];
    r->steps.count = kept;
}
