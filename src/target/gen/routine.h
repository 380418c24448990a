/* A kernel between instruction selection and encoding, and the stages that work on it.
 *
 * A step is an instruction for all lanes at once, however many registers that takes, or for one uniform value. Its
 * operands have a stride, 0 if they are uniform, and a width only if their elements repeat. Steps run only while some
 * lane is active, so a uniform one may ignore the mask. Lanes that part ways wait further down, so a variable keeps
 * its register from its first mention to its last, and throughout any loop that it enters or leaves. */
#pragma once

#include "ir/ir.h"
#include "target/gen/messages.h"

enum { STEP_LABEL = OPCODE_COUNT };

typedef struct {
    Instruction in;
    uint32_t label; /* that it is, or branches to; from 1 */
} Step;

typedef Vec(Step) StepVec;

typedef struct {
    uint32_t bytes;
    uint32_t place;  /* in bytes from r0; 0 until it is allocated */
    bool is_payload; /* the thread starts with it in place */
    bool is_brief;   /* it carries a spilled value to or from one step */
    /* Set by find_lives(): its mentions, and the steps for which it holds its register. */
    uint32_t first_mention, last_mention, start, end;
    double weight;
} Variable;

typedef struct {
    Arena *arena;
    const Generation *generation;
    uint32_t registers, lanes;
    bool is_frugal; /* keeps nothing in registers just to save computing it again in a loop */
    StepVec steps;
    Vec(Variable) variables;
    uint32_t label_count, flag_count;
    uint32_t spill_bytes, spills, fills;
} Routine;

/* routine.c */
Operand new_variable(Routine *r, uint32_t type, uint32_t bytes, uint32_t stride);
/* By label: the index of its step. */
uint32_t *find_labels(const Routine *r);
void find_lives(Routine *r);
void remove_steps(Routine *r, const bool *removed);
/* One past the last byte that a step touches, from the start of the operand's variable or register. */
uint32_t operand_end(const Instruction *in, const Operand *operand);

/* The stages, in order. */
void tidy_branches(Routine *r);
void remove_dead_steps(Routine *r);
void coalesce_copies(Routine *r);
void allocate_flags(Routine *r);
void schedule_for_pressure(Routine *r);
/* False if the registers do not suffice, and spilling is not allowed. */
bool allocate_general_registers(Routine *r, bool may_spill);
void schedule_for_latency(Routine *r);
void split_steps(Routine *r);
InstructionVec patch_branches(const Routine *r);

/* spill.c: moves the variables for which `chosen` is set to scratch memory. */
void spill_variables(Routine *r, const bool *chosen);

/* The destination, and then the sources. */
#define operand_each(operand, in) \
    for (__typeof__(&(in)->destination) operand = &(in)->destination; operand; \
         operand = operand == &(in)->destination  ? (in)->sources \
                   : operand == &(in)->sources[2] ? NULL \
                                                  : operand + 1)

static inline bool is_branch(const Step *step) {
    return step->label && step->in.opcode != STEP_LABEL;
}

static inline bool writes_flag(const Instruction *in) {
    return (in->condition && in->opcode != GEN_SEL) || (in->opcode == GEN_MATH && has_extensions(in));
}

static inline bool mentions_flag(const Instruction *in) {
    return in->predicate || writes_flag(in);
}

static inline Operand general_register(uint32_t number, uint32_t type, uint32_t stride) {
    return (Operand){FILE_GENERAL, type, number, .stride = stride};
}
