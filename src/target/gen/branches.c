/* Turns labels into distances. Lanes that take a goto wait at a join. When none is left running, the thread skips to
 * the nearest join at which some may be waiting: that is the JIP of each goto and join. */
#include "target/gen/routine.h"

#define NEVER UINT32_MAX

typedef struct {
    const Routine *r;
    const uint32_t *labels;
    /* By step: the earliest step that can run while lanes wait just before this one. */
    uint32_t *waited_from;
    uint32_t *positions; /* by step: in bytes, of the join before it if there is one */
} Patcher;

static uint32_t past_labels(const Routine *r, uint32_t index) {
    while (r->steps.items[index].in.opcode == STEP_LABEL)
        index++;
    return index;
}

static void note_wait(const Patcher *p, uint32_t at, uint32_t from) {
    uint32_t *known = &p->waited_from[past_labels(p->r, at)];
    *known = MIN(*known, from);
}

/* Lanes that leave a loop wait while the others go round it again. */
static void find_waits(const Patcher *p) {
    const StepVec *steps = &p->r->steps;
    Vec(uint32_t) loops = {0}; /* the branches back of those around the current step */
    for (uint32_t i = steps->count; i-- > 0;) {
        const Step *step = &steps->items[i];
        while (loops.count && p->labels[steps->items[loops.items[loops.count - 1]].label] > i)
            loops.count--;
        if (is_branch(step) && p->labels[step->label] < i)
            vec_push(p->r->arena, &loops, i);
        if (step->in.opcode != GEN_GOTO)
            continue;
        uint32_t target = p->labels[step->label], from = i;
        for (uint32_t depth = loops.count; depth > 0 && loops.items[depth - 1] < target; depth--) {
            const Step *back = &steps->items[loops.items[depth - 1]];
            from = p->labels[back->label];
            if (back->in.opcode == GEN_WHILE)
                note_wait(p, loops.items[depth - 1] + 1, from);
        }
        note_wait(p, target, from);
    }
}

/* Where the thread goes from step `index`, or from the join before it, if it has no lane left. */
static uint32_t next_wait(const Patcher *p, const uint32_t *joins, uint32_t join_count, uint32_t index) {
    for (uint32_t i = 0; i < join_count; i++)
        if (joins[i] > index && p->waited_from[joins[i]] <= index)
            return p->positions[joins[i]];
    return NEVER;
}

static Instruction branch(const Routine *r, Instruction in) {
    in.size = in.opcode == GEN_JMPI ? 1 : r->lanes;
    in.destination = (Operand){.number = in.opcode == GEN_JMPI ? SPECIAL_IP : SPECIAL_NULL, .stride = 1};
    in.sources[0] = (Operand){.number = in.destination.number, .width = 1};
    return in;
}

InstructionVec patch_branches(const Routine *r) {
    uint32_t count = r->steps.count, position = 0, passed = 0;
    Patcher p = {r, find_labels(r), arena_array(r->arena, uint32_t, count), arena_array(r->arena, uint32_t, count)};
    Vec(uint32_t) joins = {0};
    memset(p.waited_from, 0xFF, count * sizeof *p.waited_from);
    vec_reserve(r->arena, &joins, r->label_count);
    find_waits(&p);
    for (uint32_t i = 0; i < count; i++) {
        p.positions[i] = position;
        if (p.waited_from[i] != NEVER)
            vec_push(r->arena, &joins, i);
        position += ((p.waited_from[i] != NEVER) + (r->steps.items[i].in.opcode != STEP_LABEL)) * INSTRUCTION_BYTES;
    }
    InstructionVec code = {0};
    vec_reserve(r->arena, &code, position / INSTRUCTION_BYTES);
    for (uint32_t i = 0; i < count; i++) {
        const Step *step = &r->steps.items[i];
        bool joins_here = p.waited_from[i] != NEVER;
        passed += joins_here;
        uint32_t idle = joins_here || step->in.opcode == GEN_GOTO
                            ? next_wait(&p, joins.items + passed, joins.count - passed, i)
                            : NEVER;
        if (joins_here) {
            int32_t jip = idle == NEVER ? INSTRUCTION_BYTES : (int32_t)(idle - p.positions[i]);
            vec_push(r->arena, &code, branch(r, (Instruction){GEN_JOIN, .jip = jip}));
        }
        if (step->in.opcode == STEP_LABEL)
            continue;
        Instruction in = step->label ? branch(r, step->in) : step->in;
        uint32_t here = code.count * INSTRUCTION_BYTES;
        int32_t distance = (int32_t)(p.positions[p.labels[step->label]] - here);
        if (step->label)
            in.jip = in.opcode == GEN_GOTO ? (int32_t)(idle - here) : distance;
        in.uip = in.opcode == GEN_GOTO ? distance : 0;
        vec_push(r->arena, &code, in);
    }
    return code;
}
