/* Gives flags the four flag registers. No flag lives past a label, so the one that is needed last makes way, and
 * waits in a variable. */
#include "target/gen/routine.h"

enum { NO_FLAG = 0 };

typedef struct {
    uint32_t flag;
    uint32_t last_mention, next_mention; /* it is free if there is no next one */
} Holder;

typedef struct {
    Routine *r;
    StepVec steps;
    Holder holders[FLAG_COUNT];
    Operand *saved;   /* by flag */
    Instruction gate; /* the goto that all active lanes last went on from, while its flag is intact */
} FlagAllocator;

static void move(FlagAllocator *a, Operand to, Operand from) {
    vec_push(a->r->arena, &a->steps, (Step){{GEN_MOV, 1, .unmasked = true, .destination = to, .sources = {from}}});
}

/* Among free registers, the one that has been so longest leaves the scheduler most room. */
static bool is_better(const Holder *x, const Holder *y) {
    if (!x->next_mention && !y->next_mention)
        return x->last_mention < y->last_mention;
    return x->next_mention - 1 > y->next_mention - 1;
}

static Operand flag_register(uint32_t number) {
    return (Operand){FILE_SPECIAL, GEN_UW, SPECIAL_FLAG + number / 2, number % 2 * type_bytes(GEN_UW)};
}

static uint32_t bring_in(FlagAllocator *a, uint32_t flag) {
    uint32_t best = 0;
    for (uint32_t i = 0; i < FLAG_COUNT; i++) {
        if (a->holders[i].flag == flag)
            return i;
        best = is_better(&a->holders[i], &a->holders[best]) ? i : best;
    }
    Holder *holder = &a->holders[best];
    Operand place = flag_register(best);
    if (holder->next_mention)
        move(a, a->saved[holder->flag] = new_variable(a->r, GEN_UW, type_bytes(GEN_UD), 0), place);
    if (!is_null(&a->saved[flag]))
        move(a, place, a->saved[flag]);
    holder->flag = flag;
    if (a->gate.flag == best)
        a->gate.predicate = PREDICATE_NONE;
    return best;
}

/* A goto that all lanes take needs a predicate that fails for them all. */
static void close_gate(FlagAllocator *a, Instruction *jump) {
    if (a->gate.predicate) {
        jump->flag = a->gate.flag;
        jump->inverted = !a->gate.inverted;
    } else {
        jump->flag = bring_in(a, NO_FLAG);
        a->holders[jump->flag].next_mention = 0;
        move(a, flag_register(jump->flag), (Operand){FILE_IMMEDIATE, GEN_UW});
    }
    jump->predicate = PREDICATE_EACH;
}

void allocate_flags(Routine *r) {
    FlagAllocator a = {r, .saved = arena_array(r->arena, Operand, r->flag_count + 1)};
    uint32_t *next_mentions = arena_array(r->arena, uint32_t, r->steps.count);
    uint32_t *upcoming = arena_array(r->arena, uint32_t, r->flag_count + 1);
    for (uint32_t i = r->steps.count; i-- > 0;) {
        next_mentions[i] = upcoming[r->steps.items[i].in.flag];
        upcoming[r->steps.items[i].in.flag] = i;
    }
    vec_reserve(r->arena, &a.steps, r->steps.count + r->label_count);
    for (uint32_t i = 0; i < r->steps.count; i++) {
        Step step = r->steps.items[i];
        if (mentions_flag(&step.in)) {
            step.in.flag = bring_in(&a, step.in.flag);
            a.holders[step.in.flag].last_mention = i;
            a.holders[step.in.flag].next_mention = next_mentions[i];
        } else if (step.in.opcode == GEN_GOTO) {
            close_gate(&a, &step.in);
        }
        if (step.in.opcode == GEN_GOTO)
            a.gate = step.in;
        else if (step.label || (writes_flag(&step.in) && step.in.flag == a.gate.flag))
            a.gate.predicate = PREDICATE_NONE;
        vec_push(r->arena, &a.steps, step);
    }
    r->steps = a.steps;
}
