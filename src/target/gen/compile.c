/* The pipeline, tried with ever less ambition until the kernel fits the registers. */
#include "target/gen/compile.h"

#include "opt/passes.h"
#include "target/gen/selector.h"
#include "target/threads/threads.h"

typedef struct {
    uint32_t lanes;
    bool is_frugal, may_spill;
} Attempt;

typedef struct {
    const Generation *generation;
    uint32_t registers;
    Graph *lowered;
    const Attempt *attempt;
    Arena scratch; /* of the attempt */
    GenProgram program;
} Compilation;

static const Attempt attempts[] = {{16}, {16, true}, {8}, {8, true}, {8, true, true}};

static void run_passes(Graph *graph, const char *const *names) {
    for (; *names; names++)
        pass_run(&(Optimizer){.graph = graph}, pass_named(*names));
}

static Prepared prepare(Graph *graph, const Attempt *attempt) {
    guard_spread_loops(graph);
    Prepared prepared = {graph, graph->args.count};
    prepared.scratch_base = graph_arg(graph, TYPE_I32, ARG_BASE, graph->regions.count, 0);
    /* Spills come first, since their messages reach no further than this. */
    prepared.scratch_bytes = attempt->may_spill ? SCRATCH_OFFSET_LIMIT : 0;
    compute_addresses(&prepared, attempt->lanes);
    run_passes(graph, attempt->is_frugal ? (const char *[]){"simplify", "dce", NULL}
                                         : (const char *[]){"simplify", "hoist", "simplify", "dce", NULL});
    sink_values(graph);
    graph_verify(graph, "sinking");
    return prepared;
}

static void set_memory(GenKernel *kernel, const Routine *r, const Prepared *prepared, bool may_spill) {
    const Generation *generation = r->generation;
    bool has_arrays = prepared->scratch_bytes > (may_spill ? SCRATCH_OFFSET_LIMIT : 0);
    uint32_t scratch = has_arrays ? prepared->scratch_bytes : r->spill_bytes;
    if (prepared->shared_bytes > generation->shared_bytes || scratch > generation->scratch_bytes)
        bail(r->arena, STATUS_UNSUPPORTED, "it needs more than the %u KB of shared or %u KB of private memory in %s",
             generation->shared_bytes >> 10, generation->scratch_bytes >> 10, generation->name);
    kernel->shared_bytes = prepared->shared_bytes;
    for (kernel->scratch_bytes = scratch ? SCRATCH_ALIGNMENT : 0; kernel->scratch_bytes < scratch;)
        kernel->scratch_bytes *= 2;
}

static void encode(GenKernel *kernel, const Routine *r) {
    InstructionVec code = patch_branches(r);
    kernel->code_size = (size_t)code.count * INSTRUCTION_BYTES;
    uint8_t *bytes = arena_alloc(r->arena, kernel->code_size);
    for (size_t i = 0; i < code.count; i++)
        gen_encode(r->arena, r->generation, &code.items[i], bytes + i * INSTRUCTION_BYTES);
    kernel->code = bytes;
}

/* Leaves the kernel without code if the registers do not suffice. */
static void try_attempt(void *context) {
    Compilation *c = context;
    const Attempt *attempt = c->attempt;
    Routine r = {&c->scratch, c->generation, c->registers, attempt->lanes, attempt->is_frugal};
    Prepared prepared = prepare(graph_copy(&c->scratch, c->lowered), attempt);
    c->program = (GenProgram){{"run", .lanes = attempt->lanes}};
    select_instructions(&r, &prepared, &c->program.kernel);
    remove_dead_steps(&r);
    tidy_branches(&r);
    coalesce_copies(&r);
    allocate_flags(&r);
    schedule_for_pressure(&r);
    if (!allocate_general_registers(&r, attempt->may_spill))
        return;
    schedule_for_latency(&r);
    split_steps(&r);
    encode(&c->program.kernel, &r);
    set_memory(&c->program.kernel, &r, &prepared, attempt->may_spill);
    c->program.spills = r.spills;
    c->program.fills = r.fills;
}

static void keep_program(void *context) {
    Compilation *c = context;
    GenKernel *kernel = &c->program.kernel;
    kernel->code = arena_copy(c->lowered->arena, kernel->code, kernel->code_size);
    vec_detach(c->lowered->arena, &kernel->payload);
}

GenProgram gen_compile(const Generation *generation, const Graph *graph, uint32_t registers) {
    Arena *arena = graph->arena;
    if (graph->schedule.group_size > generation->largest_group)
        bail(arena, STATUS_UNSUPPORTED, "a group has %u lanes, and %s allows %u", graph->schedule.group_size,
             generation->name, generation->largest_group);
    Compilation c = {generation, registers, lower_to_threads(graph, &(ThreadTarget){GEN_WARP}), attempts};
    expand_operations(c.lowered);
    run_passes(c.lowered, (const char *[]){"accesses", NULL});
    /* An atomic on part of a word now goes through another region, but still changes its own. */
    for (uint32_t i = 0; i < graph->regions.count; i++)
        c.lowered->regions.items[i].written |= graph->regions.items[i].written;
    run_passes(c.lowered, (const char *[]){"simplify", NULL});
    forward_stores(c.lowered);
    shorten_jumps(c.lowered);
    run_passes(c.lowered, (const char *[]){"simplify", "dce", NULL});
    for (; !c.program.kernel.code; c.attempt++) {
        c.scratch = (Arena){.limit = arena->limit};
        bool ran = arena_try(&c.scratch, try_attempt, &c);
        bool kept = ran && (!c.program.kernel.code || arena_try(arena, keep_program, &c));
        Status status = ran ? arena->status : c.scratch.status;
        arena_release(&c.scratch);
        if (!kept)
            bail_with(arena, &status);
    }
    c.program.code = gen_decode(arena, generation, c.program.kernel.code, c.program.kernel.code_size);
    gen_check(arena, generation, &c.program.code, STATUS_BUG);
    return c.program;
}

const char *gen_listing(Arena *arena, const GenProgram *program) {
    Text text = {arena};
    text_printf(&text, "// SIMD%u, %u instructions, %u spills, %u fills\n", program->kernel.lanes, program->code.count,
                program->spills, program->fills);
    gen_print_code(&program->code, &text);
    return text_string(&text);
}
