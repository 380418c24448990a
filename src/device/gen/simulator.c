/* What the driver and the dispatcher do: decode a kernel, give each thread its payload, and keep the barrier. */
#include "device/gen/thread.h"

enum { DISPATCH_MASK = 2 * DWORD };

typedef struct {
    WorkGroup group;
    Thread *threads;
    uint32_t lanes, thread_count; /* in a group */
    uint8_t payload[REGISTER_COUNT * REGISTER_BYTES];
    uint32_t payload_bytes;
} Run;

void thread_fail(const Thread *t, const char *format, ...) {
    Text text = {t->group->arena}, assembly = text;
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    const InstructionVec *code = &t->group->kernel->code;
    const Instruction *in = &code->items[MIN(t->ip, code->count - 1)];
    gen_print_instruction(in, &assembly);
    bail(text.arena, STATUS_BUG, "the simulator stopped in group %u: %s, at byte %u: %s", t->group->id[0],
         text_string(&text), in->position, text_string(&assembly) + strspn(text_string(&assembly), " "));
}

static bool is_modelled(const Instruction *in, const Operand *operand) {
    uint32_t number = operand->number;
    if (operand->file != FILE_SPECIAL || opcode_info[in->opcode].format > FORMAT_TERNARY)
        return true;
    return number == SPECIAL_NULL || number == SPECIAL_ADDRESS || number == SPECIAL_CONTROL ||
           number == SPECIAL_NOTIFICATION || number / 2 == SPECIAL_ACCUMULATOR / 2 ||
           (number / 2 == SPECIAL_FLAG / 2 && operand->offset < DWORD) ||
           (number == SPECIAL_STATE && operand->offset == DISPATCH_MASK);
}

/* Floats that are only moved keep every bit, even of a signalling NaN. */
static void move_raw(Instruction *in) {
    uint32_t type = in->destination.type;
    bool is_raw = (in->opcode == GEN_MOV || in->opcode == GEN_SEL) && data_types[type].is_real && !in->condition &&
                  !in->saturates;
    for (unsigned i = 0; i < source_count(in); i++)
        is_raw &= in->sources[i].type == type && !in->sources[i].negated && !in->sources[i].absolute;
    if (is_raw)
        in->destination.type = in->sources[0].type = in->sources[1].type = type == GEN_F ? GEN_UD : GEN_UQ;
}

static void plan_action(Arena *arena, const InstructionVec *code, Action *actions, uint32_t index) {
    Action *action = &actions[index];
    Instruction *in = &action->in;
    *in = code->items[index];
    move_raw(in);
    for (size_t i = 0; i < COUNT_OF(action->places); i++) {
        const Operand *operand = i ? &in->sources[i - 1] : &in->destination;
        uint32_t start =
            operand->file == FILE_SPECIAL ? special_place(operand->number) : operand->number * REGISTER_BYTES;
        action->is_indirect |= operand->is_indirect;
        if (!is_modelled(in, operand))
            bail(arena, STATUS_UNSUPPORTED, "the instruction at byte %u uses a register that the simulator lacks",
                 in->position);
        for (uint32_t channel = 0; channel < in->size; channel++)
            action->places[i][channel] = (uint16_t)(start + (is_null(operand) ? 0 : channel_offset(operand, channel)));
    }
    action->channels = (uint32_t)(((UINT64_C(1) << in->size) - 1) << in->first);
    action->jip = gen_instruction_at(code, (int64_t)in->position + in->jip);
    action->uip = gen_instruction_at(code, (int64_t)in->position + in->uip) + (in->opcode == GEN_BREAK);
    if (is_send(in))
        message_decode(in, &action->message);
    else if (opcode_info[in->opcode].format > FORMAT_TERNARY)
        actions[action->jip].may_wake = actions[action->uip].may_wake = actions[index + 1].may_wake = true;
}

SimulatedKernel simulator_load(Arena *arena, const Generation *generation, Zebin zebin, const char *name) {
    SimulatedKernel loaded = {generation, zebin_read(arena, generation, zebin, name)};
    loaded.code = gen_decode(arena, generation, loaded.kernel.code, loaded.kernel.code_size);
    if (!loaded.code.count)
        bail(arena, STATUS_UNSUPPORTED, "the kernel has no code");
    gen_check(arena, generation, &loaded.code, STATUS_UNSUPPORTED);
    Action *actions = arena_array(arena, Action, loaded.code.count + 1);
    for (uint32_t i = 0; i < loaded.code.count; i++)
        plan_action(arena, &loaded.code, actions, i);
    loaded.actions = actions;
    return loaded;
}

/* Bromo's own kernels take their addresses as values. */
static void check_argument(Arena *arena, const PayloadField *field, uint32_t size) {
    if (field->kind != PAYLOAD_VALUE && size)
        bail(arena, STATUS_UNSUPPORTED, "argument %u must be an array", field->argument);
    if (field->kind == PAYLOAD_VALUE && field->size != (size ? size : sizeof(uint64_t)))
        bail(arena, STATUS_UNSUPPORTED, "argument %u must be a number of %u bytes", field->argument, field->size);
}

static void fill_field(Run *run, const PayloadField *field) {
    const ForeignLaunch *launch = &run->group.dispatch->launch;
    uint32_t dwords[DIMENSIONS] = {0};
    if (field->kind <= PAYLOAD_SURFACE) {
        check_argument(run->group.arena, field, launch->sizes[field->argument]);
        memcpy(dwords, &launch->values[field->argument], sizeof *launch->values);
        if (field->surface < SURFACE_SHARED)
            run->group.surfaces[field->surface] = (uint64_t)launch->values[field->argument];
    }
    if (field->kind == PAYLOAD_PRIVATE_BASE)
        memcpy(dwords, &run->group.private_memory.address, sizeof(uint64_t));
    for (uint32_t i = 0; i < DIMENSIONS; i++) {
        switch (field->kind) {
        case PAYLOAD_LOCAL_SIZE: dwords[i] = launch->group_size[i]; break;
        case PAYLOAD_GROUP_COUNT: dwords[i] = launch->groups[i]; break;
        case PAYLOAD_GLOBAL_SIZE: dwords[i] = launch->groups[i] * launch->group_size[i]; break;
        case PAYLOAD_DIMENSIONS:
            dwords[0] = !i || launch->groups[i] * launch->group_size[i] > 1 ? i + 1 : dwords[0];
            break;
        default: break;
        }
    }
    memcpy(run->payload + field->offset, dwords, field->size);
    run->payload_bytes = MAX(run->payload_bytes, field->offset + field->size);
}

static void start_thread(const Run *run, uint32_t index) {
    Thread *t = &run->threads[index];
    const GenKernel *kernel = &run->group.kernel->kernel;
    const uint32_t *size = run->group.dispatch->launch.group_size, *id = run->group.id;
    uint32_t first = index * kernel->lanes, count = MIN(kernel->lanes, run->lanes - first);
    uint32_t header[REGISTER_BYTES / DWORD] = {[HEADER_GROUP_X] = id[0],
                                               [HEADER_SCRATCH] = t->scratch_base | index,
                                               [HEADER_GROUP_Y] = id[1],
                                               [HEADER_GROUP_Z] = id[2]};
    t->phase = THREAD_RUNNING;
    t->ip = t->parked = t->has_signalled = 0;
    t->active = t->called = UINT32_MAX >> (MAX_CHANNELS - count);
    memset(t->state, JUNK, special_place(SPECIAL_FLAG + 2));
    memcpy(t->state, header, sizeof header);
    write_dword(t->state + special_place(SPECIAL_CONTROL), 0);
    write_dword(t->state + special_place(SPECIAL_STATE) + DISPATCH_MASK, t->active);
    size_t pitch = MAX(kernel->lanes * sizeof(uint16_t), REGISTER_BYTES);
    for (size_t lane = 0; lane < count; lane++) {
        size_t rest = first + lane;
        for (size_t i = 0; i < DIMENSIONS; rest /= size[i++])
            memcpy(t->state + REGISTER_BYTES + i * pitch + lane * sizeof(uint16_t),
                   &(uint16_t){(uint16_t)(rest % size[i])}, sizeof(uint16_t));
    }
    memcpy(t->state + (size_t)(1 + kernel->local_id_registers) * REGISTER_BYTES, run->payload, run->payload_bytes);
}

static void run_group(Run *run) {
    Thread *end = run->threads + run->thread_count;
    memset(run->group.shared, JUNK, run->group.kernel->kernel.shared_bytes);
    for (uint32_t i = 0; i < run->thread_count; i++)
        start_thread(run, i);
    for (uint64_t turn = 1;; turn++) {
        uint32_t counts[THREAD_ENDED + 1] = {0};
        const Thread *waiting = NULL;
        for (Thread *t = run->threads; t < end; counts[t++->phase]++) {
            run_thread(t);
            waiting = t->phase == THREAD_WAITING ? t : waiting;
        }
        if (counts[THREAD_ENDED] == run->thread_count)
            return;
        if (turn == run->group.dispatch->most_turns)
            thread_fail(run->threads, "it runs for too long");
        if (waiting && counts[THREAD_ENDED])
            thread_fail(waiting, "it waits for a thread that has ended");
        for (Thread *t = run->threads; t < end && !counts[THREAD_RUNNING]; t++) {
            t->phase = THREAD_RUNNING;
            t->has_signalled = false;
        }
    }
}

static void check_launch(Run *run) {
    const ForeignLaunch *launch = &run->group.dispatch->launch;
    const GenKernel *kernel = &run->group.kernel->kernel;
    uint32_t largest = run->group.kernel->generation->largest_group;
    if (launch->count != kernel->argument_count)
        bail(run->group.arena, STATUS_UNSUPPORTED, "the kernel takes %u arguments, not %u", kernel->argument_count,
             launch->count);
    run->lanes = 1;
    for (int i = 0; i < DIMENSIONS; i++) {
        if (kernel->group_size[0] && kernel->group_size[i] != launch->group_size[i])
            bail(run->group.arena, STATUS_UNSUPPORTED, "the kernel needs groups of %u x %u x %u", kernel->group_size[0],
                 kernel->group_size[1], kernel->group_size[2]);
        run->lanes *= MIN(launch->group_size[i], largest + 1);
    }
    if (!run->lanes || run->lanes > largest)
        bail(run->group.arena, STATUS_UNSUPPORTED, "a group must have from 1 to %u work-items", largest);
}

static void run_groups(void *context) {
    Run *run = context;
    WorkGroup *group = &run->group;
    const GenKernel *kernel = &group->kernel->kernel;
    const uint32_t *groups = group->dispatch->launch.groups;
    check_launch(run);
    run->thread_count = (run->lanes + kernel->lanes - 1) / kernel->lanes;
    run->threads = arena_array(group->arena, Thread, run->thread_count);
    for (uint32_t i = 0; i < run->thread_count; i++) {
        run->threads[i].group = group;
        run->threads[i].scratch = arena_alloc(group->arena, kernel->scratch_bytes);
        run->threads[i].scratch_base = (i + 1) * (uint32_t)align_up(kernel->scratch_bytes, SCRATCH_ALIGNMENT);
    }
    group->shared = arena_alloc(group->arena, kernel->shared_bytes);
    group->private_memory.size = (size_t)kernel->private_bytes * run->thread_count;
    group->private_memory.address = (uintptr_t)arena_alloc(group->arena, group->private_memory.size);
    vec_each (field, &kernel->payload)
        fill_field(run, field);
    for (group->id[2] = 0; group->id[2] < groups[2]; group->id[2]++)
        for (group->id[1] = 0; group->id[1] < groups[1]; group->id[1]++)
            for (group->id[0] = 0; group->id[0] < groups[0]; group->id[0]++)
                run_group(run);
}

bool simulator_run(const SimulatedKernel *kernel, const Dispatch *dispatch, Status *status) {
    Arena arena = {0};
    bool done = arena_try(&arena, run_groups, &(Run){{&arena, kernel, dispatch}});
    *status = arena.status;
    arena_release(&arena);
    return done;
}
