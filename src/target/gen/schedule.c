/* List scheduling, in windows of straight code. Before allocation it frees registers early; after it, it starts the
 * longest chains first and fills their waits. */
#include "target/gen/routine.h"

enum { WINDOW = 64 };
/* Roughly, in cycles. */
enum { ISSUE_CYCLES = 4, ALU_LATENCY = 12, MATH_LATENCY = 30, MESSAGE_LATENCY = 200 };
/* What steps depend on one another through. The flags come first, and registers and then variables last. */
enum { RESOURCE_MEMORY = FLAG_COUNT, RESOURCE_SPILLS, RESOURCE_EXTENSIONS, FIRST_REGISTER };
enum { FIRST_VARIABLE = FIRST_REGISTER + REGISTER_COUNT };

typedef uint64_t StepSet;

static uint32_t first_of(StepSet set) {
    return (uint32_t)__builtin_ctzll(set);
}

#define set_each(i, set) \
    for (StepSet rest_##i = (set), i; rest_##i && (i = first_of(rest_##i), true); rest_##i &= rest_##i - 1)

typedef struct {
    uint32_t window; /* that the rest is about: one past its start */
    StepSet writer, readers, mentions;
} Resource;

typedef struct Scheduler {
    Routine *r;
    Resource *resources;
    uint32_t start, count;
    Step steps[WINDOW];
    StepSet before[WINDOW], feeders[WINDOW]; /* must precede it; and those of them whose results it waits for */
    StepSet done;
    uint32_t clock, ready_at[WINDOW], heights[WINDOW];
} Scheduler;

static void touch(Scheduler *s, uint32_t step, uint32_t number, bool writes) {
    Resource *resource = &s->resources[number];
    StepSet self = (StepSet)1 << step;
    if (resource->window != s->start + 1)
        *resource = (Resource){s->start + 1};
    s->before[step] |= (resource->writer | (writes ? resource->readers : 0)) & ~self;
    s->feeders[step] |= number >= FIRST_REGISTER || number < FLAG_COUNT ? resource->writer & ~self : 0;
    resource->readers = writes ? 0 : resource->readers | self;
    resource->writer = writes ? self : resource->writer;
    resource->mentions |= self;
}

static void touch_operand(Scheduler *s, uint32_t step, const Instruction *in, const Operand *operand) {
    bool writes = operand == &in->destination;
    if (operand->file == FILE_VARIABLE)
        touch(s, step, FIRST_VARIABLE + operand->number, writes);
    else if (operand->file == FILE_SPECIAL && !is_null(operand))
        touch(s, step, (operand->number - SPECIAL_FLAG) * 2 + operand->offset / 2, writes);
    for (uint32_t at = 0; operand->file == FILE_GENERAL && at < operand_end(in, operand); at += REGISTER_BYTES)
        touch(s, step, FIRST_REGISTER + operand->number + at / REGISTER_BYTES, writes);
}

static void add_step(Scheduler *s, const Step *step) {
    const Instruction *in = &step->in;
    uint32_t index = s->count++;
    Message message;
    s->steps[index] = *step;
    s->before[index] = s->feeders[index] = s->ready_at[index] = 0;
    operand_each (operand, in)
        touch_operand(s, index, in, operand);
    if (mentions_flag(in))
        touch(s, index, in->flag, writes_flag(in));
    if (has_extensions(in))
        touch(s, index, RESOURCE_EXTENSIONS, true);
    if (is_send(in) && message_decode(in, &message))
        touch(s, index, message.kind == MESSAGE_SCRATCH ? RESOURCE_SPILLS : RESOURCE_MEMORY,
              message.writes || is_atomic_message(&message));
}

static bool stays_in_place(const Step *step) {
    const Instruction *in = &step->in;
    Message message;
    if (is_send(in))
        return message_decode(in, &message) && message.kind <= MESSAGE_FENCE;
    bool waits = in->opcode == GEN_WAIT || (in->opcode == GEN_MOV && is_null(&in->destination));
    return step->label || waits || in->thread_control;
}

/* Whether running the step now leaves no more bytes live than there are. */
static bool relieves(const Scheduler *s, uint32_t step) {
    const Instruction *in = &s->steps[step].in;
    int32_t growth = 0;
    operand_each (operand, in) {
        if (operand->file != FILE_VARIABLE)
            continue;
        const Variable *variable = &s->r->variables.items[operand->number];
        StepSet mentions = s->resources[FIRST_VARIABLE + operand->number].mentions;
        if (operand == &in->destination && variable->start >= s->start && !(mentions & s->done))
            growth += (int32_t)variable->bytes;
        if (operand != &in->destination && variable->end < s->start + s->count &&
            (mentions & ~s->done) == (StepSet)1 << step)
            growth -= (int32_t)variable->bytes;
    }
    return growth <= 0;
}

static uint32_t pick_for_pressure(Scheduler *s, StepSet ready) {
    set_each (step, ready)
        if (relieves(s, (uint32_t)step))
            return (uint32_t)step;
    return first_of(ready);
}

static uint32_t latency_of(const Instruction *in) {
    return is_send(in) ? MESSAGE_LATENCY : in->opcode == GEN_MATH ? MATH_LATENCY : ALU_LATENCY;
}

static void measure_heights(Scheduler *s) {
    memset(s->heights, 0, sizeof s->heights);
    for (uint32_t step = s->count; step-- > 0;) {
        set_each (earlier, s->before[step]) {
            uint32_t wait = s->feeders[step] >> earlier & 1 ? latency_of(&s->steps[earlier].in) : 0;
            s->heights[earlier] = MAX(s->heights[earlier], s->heights[step] + wait);
        }
    }
}

static uint32_t pick_for_latency(Scheduler *s, StepSet ready) {
    if (!s->done)
        measure_heights(s);
    uint32_t best = 0, best_start = UINT32_MAX;
    set_each (step, ready) {
        uint32_t start = MAX(s->ready_at[step], s->clock);
        if (start < best_start || (start == best_start && s->heights[step] > s->heights[best])) {
            best = (uint32_t)step;
            best_start = start;
        }
    }
    for (uint32_t later = 0; later < s->count; later++)
        if (s->feeders[later] >> best & 1)
            s->ready_at[later] = MAX(s->ready_at[later], best_start + latency_of(&s->steps[best].in));
    s->clock = best_start + ISSUE_CYCLES;
    return best;
}

static void schedule(Routine *r, uint32_t (*pick)(Scheduler *s, StepSet ready)) {
    Scheduler *s = arena_new(r->arena, Scheduler);
    s->r = r;
    s->resources = arena_array(r->arena, Resource, FIRST_VARIABLE + r->variables.count);
    for (; s->start < r->steps.count; s->start += MAX(s->count, 1)) {
        Step *steps = &r->steps.items[s->start];
        s->done = s->count = s->clock = 0;
        while (s->count < MIN(WINDOW, r->steps.count - s->start) && !stays_in_place(&steps[s->count]))
            add_step(s, &steps[s->count]);
        for (uint32_t placed = 0; placed < s->count; placed++) {
            StepSet ready = 0;
            for (uint32_t step = 0; step < s->count; step++)
                ready |= (StepSet) !(s->before[step] & ~s->done) << step;
            uint32_t chosen = pick(s, ready & ~s->done);
            steps[placed] = s->steps[chosen];
            s->done |= (StepSet)1 << chosen;
        }
    }
}

void schedule_for_pressure(Routine *r) {
    find_lives(r);
    schedule(r, pick_for_pressure);
}

void schedule_for_latency(Routine *r) {
    schedule(r, pick_for_latency);
}
