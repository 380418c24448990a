/* The pipeline, tried with ever less ambition until the kernel fits the registers. */
#include "target/gen/compile.h"

#include "opt/passes.h"
#include "target/gen/selector.h"
#include "target/threads/threads.h"

enum { SMALLEST_SCRATCH = 1024 };

typedef struct {
    uint32_t lanes;
    bool is_frugal, may_spill;
} Attempt;

static const Attempt attempts[] = {{16}, {16, true}, {8}, {8, true}, {8, true, true}};

static void run_passes(Graph *graph, const char *const *names) {
    for (; *names; names++)
        pass_run(&(Optimizer){.graph = graph}, pass_named(*names));
}

static Prepared prepare(const Graph *expanded, const Attempt *attempt) {
    Graph *graph = graph_copy(expanded->arena, expanded);
    Prepared prepared = {graph, graph->args.count};
    prepared.scratch_base = graph_arg(graph, TYPE_I32, ARG_BASE, graph->regions.count, 0);
    /* Spills come first, since their messages reach no further than this. */
    prepared.scratch_bytes = attempt->may_spill ? SCRATCH_OFFSET_LIMIT : 0;
    compute_addresses(&prepared, attempt->lanes);
    if (!attempt->is_frugal)
        run_passes(graph, (const char *[]){"simplify", "hoist", "simplify", NULL});
    run_passes(graph, (const char *[]){"dce", NULL});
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
    for (kernel->scratch_bytes = scratch ? SMALLEST_SCRATCH : 0; kernel->scratch_bytes < scratch;)
        kernel->scratch_bytes *= 2;
}

static void encode(GenProgram *program, const Routine *r) {
    InstructionVec code = patch_branches(r);
    uint8_t *bytes = arena_alloc(r->arena, (size_t)code.count * INSTRUCTION_BYTES);
    for (size_t i = 0; i < code.count; i++)
        gen_encode(r->arena, r->generation, &code.items[i], bytes + i * INSTRUCTION_BYTES);
    program->kernel.code = bytes;
    program->kernel.code_size = (size_t)code.count * INSTRUCTION_BYTES;
    program->code = gen_decode(r->arena, r->generation, bytes, program->kernel.code_size);
    gen_check(r->arena, r->generation, &program->code, STATUS_BUG);
}

static bool try_compiling(Routine r, const Graph *graph, const Attempt *attempt, GenProgram *program) {
    r.lanes = attempt->lanes;
    r.is_frugal = attempt->is_frugal;
    Prepared prepared = prepare(graph, attempt);
    *program = (GenProgram){{"run", .lanes = attempt->lanes}};
    select_instructions(&r, &prepared, &program->kernel);
    remove_dead_steps(&r);
    tidy_branches(&r);
    coalesce_copies(&r);
    allocate_flags(&r);
    schedule_for_pressure(&r);
    if (!allocate_general_registers(&r, attempt->may_spill))
        return false;
    schedule_for_latency(&r);
    split_steps(&r);
    encode(program, &r);
    set_memory(&program->kernel, &r, &prepared, attempt->may_spill);
    program->spills = r.spills;
    program->fills = r.fills;
    return true;
}

GenProgram gen_compile(const Generation *generation, const Graph *graph, uint32_t registers) {
    if (graph->group_size > generation->largest_group)
        bail(graph->arena, STATUS_UNSUPPORTED, "a group has %u lanes, and %s allows %u", graph->group_size,
             generation->name, generation->largest_group);
    Graph *lowered = lower_to_threads(graph, GEN_WARP);
    expand_operations(lowered);
    run_passes(lowered, (const char *[]){"accesses", "simplify", NULL});
    forward_stores(lowered);
    shorten_jumps(lowered);
    run_passes(lowered, (const char *[]){"simplify", "dce", NULL});
    GenProgram program;
    const Attempt *attempt = attempts;
    while (!try_compiling((Routine){graph->arena, generation, registers}, lowered, attempt, &program))
        attempt++;
    return program;
}

const char *gen_listing(Arena *arena, const GenProgram *program) {
    Text text = {arena};
    text_printf(&text, "// SIMD%u, %u instructions, %u spills, %u fills\n", program->kernel.lanes, program->code.count,
                program->spills, program->fills);
    gen_print_code(&program->code, &text);
    return text_string(&text);
}
