/* Instruction selection. A uniform value is one element that all lanes read. A condition is computed into a flag where
 * it is used; if it must be kept, it is an int, 0 or -1. Steps are emitted freely, and removed if nothing reads them.
 */
#pragma once

#include "opt/uniformity.h"
#include "target/gen/prepare.h"
#include "target/gen/routine.h"
#include "target/gen/zebin.h"

/* Also lays out the kernel's payload. */
void select_instructions(Routine *r, const Prepared *prepared, GenKernel *kernel);

typedef struct {
    uint32_t flag;
    bool inverted;
} Predicate;

typedef struct {
    Operand value;
    Operand narrow; /* unless null, a byte or word that widens to the value */
                    /* Of a condition: its flag, which is valid until the next label. */
    Predicate predicate;
    uint32_t stretch;
    bool is_for_all_lanes; /* rather than for the first channel only */
    /* Of a construct: where a jump to it goes, and how many do. */
    uint32_t label, jumps;
    const Node *jump;
} Selected;

typedef struct {
    Routine *r;
    const Graph *graph;
    const Lanes *lanes;
    const uint32_t *uses;
    Selected *nodes;   /* by id */
    uint32_t stretch;  /* grows at each label */
    Map constants;     /* by their bits, and by their size and the stretch that made them */
    StepVec *preamble; /* of the innermost loop, if constants may go there */
    uint32_t preamble_stretch;
    bool has_barriers;
} Selector;

/* select_values.c */
uint32_t data_type(Type type);
Operand immediate(uint32_t type, int64_t bits);
Operand retyped(Operand operand, uint32_t type);
/* The low or the high dword of each element. */
Operand half_of(Operand operand, uint32_t type, bool high);
Operand new_value(Selector *s, uint32_t type, bool is_uniform);
/* For all lanes, or once if the destination is uniform. The result is valid until the next step is emitted. */
Instruction *emit_step(Selector *s, uint32_t opcode, Operand to, Operand x, Operand y);
void emit_copy(Selector *s, Operand to, Operand from);
void emit_label(Selector *s, uint32_t label);
Operand operand_of(Selector *s, const Node *node);
Operand in_register(Selector *s, Operand operand);
/* An immediate stays one if an instruction's second source can hold it. */
Operand as_second(Selector *s, Operand operand);
/* An element for each lane, side by side. Those of a uniform value repeat after `bytes`, unless that is 0. */
Operand in_rows(Selector *s, Operand operand, uint32_t bytes);

/* select_conditions.c */
Predicate predicate_of(Selector *s, const Node *condition, bool for_all_lanes);
Operand condition_as_int(Selector *s, const Node *condition);
void select_logic(Selector *s, const Node *node);

/* select_arithmetic.c */
/* With a negation or an absolute value as the operand's modifiers. */
Operand modified_operand(Selector *s, const Node *node);
/* Something narrower that widens to the value, if there is such a thing; or else the value. */
Operand narrowed(Selector *s, const Node *node);
Operand select_arithmetic(Selector *s, const Node *node);

/* select_macros.c: exact floating division and square root. */
Operand select_macro(Selector *s, const Node *node);

/* select_memory.c */
Operand select_access(Selector *s, const Node *node);
void select_fence(Selector *s);
void select_barrier(Selector *s);
void select_end(Selector *s);

/* select_control.c */
void select_function(Selector *s, const Node *function);

static inline bool is_uniform(const Selector *s, const Node *node) {
    return lanes_uniform(s->lanes[node->id]);
}

static inline Operand new_value_for(Selector *s, const Node *node) {
    return new_value(s, data_type(node->type), is_uniform(s, node));
}

static inline void set_predicate(Instruction *in, Predicate predicate) {
    in->predicate = PREDICATE_EACH;
    in->flag = predicate.flag;
    in->inverted = predicate.inverted;
}

static inline Predicate opposite(Predicate predicate) {
    return (Predicate){predicate.flag, !predicate.inverted};
}

#define NO_OPERAND ((Operand){0})
