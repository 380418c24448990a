/* Linear scan over the general registers, by the dword, so that uniform values share them. A step's result never
 * overlaps its sources: the hardware runs wide steps in halves, and may run a message again. */
#include <stdlib.h>

#include "target/gen/routine.h"

enum { ALL_DWORDS = 0xFF };
/* Left free by the first round of spilling, for the values on their way to and from memory. */
enum { SPILL_ROOM = 8 };

typedef struct {
    Routine *r;
    uint8_t taken[REGISTER_COUNT]; /* a bit for each dword */
    uint32_t limit;
    bool rotates; /* reuses registers late, which frees the scheduler but scatters the gaps */
    uint32_t cursor;
    Vec(Variable *) active;
    bool *spilled; /* by variable; null if none may be */
} Scan;

static uint32_t registers_of(const Variable *variable) {
    return (variable->bytes + REGISTER_BYTES - 1) / REGISTER_BYTES;
}

static uint32_t dwords_at(uint32_t place, uint32_t bytes) {
    return bytes >= REGISTER_BYTES ? ALL_DWORDS : ((1U << bytes / DWORD) - 1) << place % REGISTER_BYTES / DWORD;
}

static void toggle(Scan *s, const Variable *variable) {
    for (uint32_t i = 0; i < registers_of(variable); i++)
        s->taken[variable->place / REGISTER_BYTES + i] ^= (uint8_t)dwords_at(variable->place, variable->bytes);
}

static uint32_t find_dwords(const Scan *s, uint32_t bytes) {
    uint32_t empty = 0;
    for (uint32_t place = REGISTER_BYTES; place < s->limit * REGISTER_BYTES; place += bytes) {
        uint8_t taken = s->taken[place / REGISTER_BYTES];
        if (taken && !(taken & dwords_at(place, bytes)))
            return place;
        empty = empty || taken ? empty : place;
    }
    return empty;
}

/* From the top, and aligned to their number, so that the gaps stay usable. */
static uint32_t find_registers(Scan *s, uint32_t count) {
    uint32_t slots = s->limit / count, top = s->rotates ? s->cursor / count + slots - 1 : slots - 1;
    for (uint32_t tried = 0; tried < slots; tried++) {
        uint32_t first = (top - tried) % slots * count, found = 0;
        while (found < count && !s->taken[first + found])
            found++;
        if (found == count) {
            s->cursor = first;
            return first * REGISTER_BYTES;
        }
    }
    return 0;
}

static void release(Scan *s, uint32_t index) {
    toggle(s, s->active.items[index]);
    s->active.items[index] = s->active.items[--s->active.count];
}

static double spill_cost(const Variable *variable) {
    return variable->weight / variable->bytes / (variable->end - variable->start + 1);
}

/* Gives the variable that it chose, which may be `waiting`. */
static const Variable *spill_cheapest(Scan *s, const Variable *waiting) {
    const Variable *best = waiting->is_brief ? NULL : waiting;
    uint32_t best_index = 0;
    for (uint32_t i = 0; i < s->active.count; i++) {
        const Variable *variable = s->active.items[i];
        if (!variable->is_brief && (!best || spill_cost(variable) < spill_cost(best))) {
            best = variable;
            best_index = i;
        }
    }
    if (!best)
        bail(s->r->arena, STATUS_BUG, "one instruction needs more registers than there are");
    if (best != waiting)
        release(s, best_index);
    s->spilled[best - s->r->variables.items] = true;
    return best;
}

static int by_start(const void *left, const void *right) {
    const Variable *x = *(Variable *const *)left, *y = *(Variable *const *)right;
    if (x->is_payload != y->is_payload)
        return x->is_payload ? -1 : 1;
    return x->start != y->start ? (x->start < y->start ? -1 : 1) : (x > y) - (x < y);
}

/* Whether every variable found a place. */
static bool scan(Scan s) {
    Routine *r = s.r;
    Vec(Variable *) order = {0};
    vec_reserve(r->arena, &order, r->variables.count);
    vec_each (variable, &r->variables)
        if (variable->weight > 0)
            vec_push(r->arena, &order, variable);
    qsort((void *)order.items, order.count, sizeof *order.items, by_start);
    s.taken[0] = ALL_DWORDS;
    bool fits = true;
    for (uint32_t next = 0; next < order.count; next++) {
        Variable *variable = order.items[next];
        for (uint32_t i = s.active.count; i-- > 0;)
            if (s.active.items[i]->end < variable->start)
                release(&s, i);
        while (!variable->is_payload) {
            variable->place = variable->bytes < REGISTER_BYTES ? find_dwords(&s, variable->bytes)
                                                               : find_registers(&s, registers_of(variable));
            fits &= variable->place != 0;
            if (!fits && !s.spilled)
                return false;
            if (variable->place || spill_cheapest(&s, variable) == variable)
                break;
        }
        if (variable->place) {
            toggle(&s, variable);
            vec_push(r->arena, &s.active, variable);
        }
    }
    return fits;
}

static void assign_places(Routine *r) {
    vec_each (step, &r->steps) {
        operand_each (operand, &step->in) {
            if (operand->file != FILE_VARIABLE)
                continue;
            uint32_t place = r->variables.items[operand->number].place + operand->offset;
            operand->file = FILE_GENERAL;
            operand->number = place / REGISTER_BYTES;
            operand->offset = place % REGISTER_BYTES;
        }
    }
}

bool allocate_general_registers(Routine *r, bool may_spill) {
    find_lives(r);
    bool fits = scan((Scan){r, .limit = r->registers, .rotates = true}) || scan((Scan){r, .limit = r->registers});
    /* Each round spills a variable that no round has, and makes only brief ones. */
    for (uint32_t limit = r->registers - SPILL_ROOM; !fits && may_spill; limit = r->registers) {
        bool *spilled = arena_array(r->arena, bool, r->variables.count);
        fits = scan((Scan){r, .limit = limit, .spilled = spilled});
        if (!fits) {
            spill_variables(r, spilled);
            find_lives(r);
        }
    }
    if (fits)
        assign_places(r);
    return fits;
}
