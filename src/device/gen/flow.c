/* Each lane has an instruction pointer of its own, and is active while that is the thread's. A branch parks some lanes
 * elsewhere; if it leaves none active, the thread goes to the branch's JIP. */
#include "device/gen/thread.h"

/* Instructions in a turn, after which a thread that spins lets the others run. */
enum { TURN = 10007 };

static void park(Thread *t, uint32_t lanes, uint32_t at) {
    t->active &= ~lanes;
    t->parked |= lanes;
    channel_each (lane, lanes)
        t->parked_at[lane] = at;
}

static void wake(Thread *t, uint32_t at) {
    channel_each (lane, t->parked & t->called) {
        if (t->parked_at[lane] == at) {
            t->active |= 1U << lane;
            t->parked &= ~(1U << lane);
        }
    }
}

static uint32_t park_and_go_on(Thread *t, const Action *action, uint32_t lanes, uint32_t at) {
    if (lanes && at <= t->ip)
        thread_fail(t, "lanes go back, and the thread does not follow them");
    park(t, lanes, at);
    wake(t, t->ip + 1);
    return t->active & action->channels ? t->ip + 1 : action->jip;
}

static uint32_t call(Thread *t, const Action *action, uint32_t lanes) {
    uint8_t *link = t->state + action->places[0][0];
    if (!lanes)
        return t->ip + 1;
    write_dword(link, action->in.position + action->in.length);
    write_dword(link + DWORD, t->called);
    park(t, t->active & ~lanes, t->ip + 1);
    t->called = lanes;
    return action->jip;
}

static uint32_t return_lanes(Thread *t, const Action *action, uint32_t lanes) {
    const uint8_t *link = t->state + action->places[1][0];
    uint32_t target = gen_instruction_at(&t->group->kernel->code, read_dword(link));
    park(t, lanes, target);
    t->called &= ~lanes;
    if (t->called)
        return t->ip + 1;
    t->called = read_dword(link + DWORD);
    return target;
}

/* Gives the next instruction. */
static uint32_t branch(Thread *t, const Action *action) {
    const Instruction *in = &action->in;
    uint32_t chosen = predicated_channels(t, in), next = t->ip + 1;
    if (in->opcode == GEN_JMPI)
        return chosen & 1 ? action->jip : next;
    if (in->unmasked)
        thread_fail(t, "a branch of lanes cannot ignore their mask");
    uint32_t live = t->active & action->channels, taken = live & chosen << in->first;
    if (in->opcode == GEN_GOTO && in->follows_lanes && taken) {
        park(t, live & ~taken, next);
        return action->uip;
    }
    switch (in->opcode) {
    case GEN_IF: return park_and_go_on(t, action, live & ~taken, action->jip);
    case GEN_ELSE: return park_and_go_on(t, action, live, action->jip);
    case GEN_JOIN:
    case GEN_ENDIF: return live ? next : action->jip;
    case GEN_WHILE: park(t, live & ~taken, next); return taken ? action->jip : next;
    case GEN_CALL: return call(t, action, taken);
    case GEN_RET: return return_lanes(t, action, taken);
    case GEN_GOTO: return park_and_go_on(t, action, in->follows_lanes ? 0 : live & ~taken, action->uip);
    default: return park_and_go_on(t, action, taken, action->uip);
    }
}

static uint16_t indirect_place(const Thread *t, Operand operand, uint32_t channel) {
    bool by_rows = operand.vertical == ADDRESS_EACH_ROW;
    size_t word = (operand.number + (by_rows ? channel / operand.width : 0)) % (REGISTER_BYTES / sizeof(uint16_t));
    uint16_t start;
    memcpy(&start, t->state + special_place(SPECIAL_ADDRESS) + word * sizeof start, sizeof start);
    uint32_t place = start + channel_offset(&operand, by_rows ? channel % operand.width : channel);
    if (place > SPECIAL_REGISTERS - type_bytes(operand.type))
        thread_fail(t, "a stray access beyond the registers");
    return (uint16_t)place;
}

static void execute_indirectly(Thread *t, Action action) {
    for (size_t i = 0; i < COUNT_OF(action.places); i++) {
        const Operand *operand = i ? &action.in.sources[i - 1] : &action.in.destination;
        if (!operand->is_indirect)
            continue;
        memset(action.places[i], 0, sizeof action.places[i]);
        channel_each (channel, enabled_channels(t, &action))
            action.places[i][channel] = indirect_place(t, *operand, channel);
    }
    execute_arithmetic(t, &action);
}

static uint32_t execute(Thread *t, const Action *action) {
    Format format = opcode_info[action->in.opcode].format;
    if (format == FORMAT_JUMP || format == FORMAT_BRANCH || action->in.opcode == GEN_RET)
        return branch(t, action);
    if (action->in.opcode == GEN_WAIT && !t->has_signalled)
        thread_fail(t, "it waits for a barrier that it has not signalled");
    if (action->in.opcode == GEN_WAIT)
        t->phase = THREAD_WAITING;
    else if (is_send(&action->in))
        execute_message(t, action);
    else if (action->is_indirect)
        execute_indirectly(t, *action);
    else if (format != FORMAT_BARE)
        execute_arithmetic(t, action);
    return t->ip + 1;
}

void run_thread(Thread *t) {
    const SimulatedKernel *kernel = t->group->kernel;
    uint64_t *executions = t->group->dispatch->executions;
    for (int i = 0; i < TURN && t->phase == THREAD_RUNNING; i++) {
        if (t->ip >= kernel->code.count)
            thread_fail(t, "it runs out of the code");
        const Action *action = &kernel->actions[t->ip];
        if (action->may_wake)
            wake(t, t->ip);
        if (executions)
            executions[t->ip]++;
        t->ip = execute(t, action);
    }
}
