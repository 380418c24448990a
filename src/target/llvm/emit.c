/* The module: the entry point that loops over items, and a function for each recursive method. */
#include "opt/loops.h"
#include "target/llvm/emitter.h"
#include "target/threads/threads.h"

/* More vectors in flight hide latency, until they no longer fit in the registers. */
uint32_t llvm_choose_lanes(const Graph *graph, LlvmTarget target) {
    if (target == TARGET_PTX || graph->schedule.scalar)
        return 1;
    const Lanes *lanes = analyze_uniformity_through_calls(graph);
    uint32_t size = 0, scattered = 0;
    int32_t wide = 0;
    graph_each (node, graph) {
        int32_t weight = enclosing_loop(node) ? 4 : 1;
        size += lanes[node->id].kind == LANES_VARYING;
        if (lanes[node->id].kind == LANES_VARYING && node->type != TYPE_BOOL)
            wide += type_bits(node->type) == 64 ? 4 * weight : -weight;
        scattered += node_has(node, ATOMIC) || node->op == OP_CALL;
    }
    uint32_t per_vector = (target == TARGET_AVX512 ? 512U : 256U) / (wide > 0 ? 64 : 32);
    uint32_t vectors = size > 1500 || scattered > 4 ? 1 : size > 300 ? 2 : 4;
    /* Copies in step are vectors in flight too. AVX2 has half the registers. */
    if (graph->schedule.copies)
        vectors = target == TARGET_AVX512 ? 4 : 2;
    return MAX(8, per_vector * vectors);
}

/* What the indices of a lowered graph stand for. */
static void read_special_registers(Emitter *e) {
    static const struct {
        Name index, special;
        int addend;
    } indices[] = {{"lane", "tid"}, {"lane_count", "ntid"}, {"item", "ctaid"}, {"last_item", "nctaid", -1}};
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        statement(e, "%%%s = add i32 %s, %d", indices[i].index,
                  call_intrinsic(e, "i32", named(e, "nvvm.read.ptx.sreg.%s.x", indices[i].special), "", ")"),
                  indices[i].addend);
}

static void begin_function(Emitter *e, bool has_own_fuel) {
    e->location = e->attachments = "";
    e->body = e->slots = (Text){.arena = e->arena};
    if (e->target == TARGET_PTX)
        read_special_registers(e);
    else
        text_printf(&e->slots, "  %%reason = alloca i32\n%s  %%mask = alloca <%u x i1>\n",
                    has_own_fuel ? "  %fuel = alloca i64\n" : "", e->width);
}

static void end_function(Emitter *e, Text *module, Name header) {
    text_printf(module, "define %s #0%s {\n%s%s}\n\n", header, e->attachments, text_string(&e->slots),
                text_string(&e->body));
}

static void refuel(Emitter *e) {
    if (e->full_fuel)
        statement(e, "store i64 %s, ptr %%fuel", e->full_fuel);
}

/* A fault is recorded where it happens; callers then only unwind. */
static void emit_fault_blocks(Emitter *e) {
    start_block(e, "%faulted");
    statement(e, "store i32 %s, ptr %%fault", value(e, "load i32, ptr %%reason"));
    statement(e, "store i32 %s, ptr %s", first_lane(e, current_mask(e)),
              value(e, "getelementptr i32, ptr %%fault, i32 1"));
    statement(e, "br label %%unwinding");
    start_block(e, "%unwinding");
}

static void emit_function(Emitter *e, const Node *function, Text *module) {
    bool vector = e->width > 1, may_fault = e->target != TARGET_PTX;
    Text parameters = {.arena = e->arena};
    begin_function(e, !e->shares_fuel);
    if (may_fault) {
        text_printf(&parameters, ", <%u x i1> %%active, ptr %%fault", e->width);
        statement(e, "store <%u x i1> %%active, ptr %%mask", e->width);
    }
    vec_each (out, &function->outs) {
        e->names[(*out)->id] = named(e, "%%p%u", (*out)->id);
        text_printf(&parameters, ", %s %s", form_type(e, (*out)->type, is_varying(e, *out)), e->names[(*out)->id]);
    }
    const Node *exit = find_return(function);
    uint32_t count = exit ? exit->input_count : 0;
    e->results = arena_array(e->arena, Name, count);
    for (uint32_t i = 0; i < count; i++) {
        Name type = form_type(e, exit->inputs[i]->type, vector);
        statement(e, "store %s zeroinitializer, ptr %s", type, e->results[i] = new_slot(e, type));
    }
    if (!e->shares_fuel)
        refuel(e);
    if (may_fault)
        fault_if(e, value(e, "icmp ult i64 %s, %%floor", stack_position(e)), NULL, function->value);
    emit_and_go_on(e, function);
    Name type = result_type(e, function), results = value(e, "insertvalue %s poison, i32 -1, 0", type);
    for (uint32_t i = 0; i < count; i++) {
        Name part = form_type(e, exit->inputs[i]->type, vector);
        results = value(e, "insertvalue %s %s, %s %s, %u", type, results, part,
                        value(e, "load %s, ptr %s", part, e->results[i]), i + 1);
    }
    statement(e, "ret %s %s", type, results);
    if (may_fault) {
        emit_fault_blocks(e);
        statement(e, "ret %s %s", type,
                  value(e, "insertvalue %s zeroinitializer, i32 %s, 0", type, value(e, "load i32, ptr %%reason")));
    }
    end_function(
        e, module,
        named(e, "internal %s @f%u(%s%s)", type, function->id, shared_parameters(e), text_string(&parameters)));
}

static void allocate_regions(Emitter *e, RegionKind kind) {
    for (uint32_t i = 0; i < e->graph->regions.count; i++) {
        const Region *region = &e->graph->regions.items[i];
        if (region->kind == kind)
            text_printf(&e->slots, "  %%region%u = alloca [%u x i8], align 64\n", i,
                        region->fixed << cell_shift(region->cell));
    }
}

/* The groups of a call share its fuel, which bounds the call's time at no cost to short groups. It returns while the
 * next would still have had most of it. */
static void pause_if_fuel_is_low(Emitter *e, Name next) {
    start_block(e, "%gauge");
    Name least = value(e, "sub i64 %s, %s", e->full_fuel, value(e, "lshr i64 %s, 3", e->full_fuel));
    statement(e, "br i1 %s, label %%paused, label %%group, !prof !0",
              value(e, "icmp slt i64 %s, %s", value(e, "load i64, ptr %%fuel"), least));
    start_block(e, "%paused");
    statement(e, "store i32 %d, ptr %%fault\n  ret i32 %s", VECTOR_PAUSED, next);
}

static void emit_vector_entry(Emitter *e, Text *module) {
    const Graph *graph = e->graph;
    begin_function(e, true);
    allocate_regions(e, REGION_SHARED);
    for (uint32_t i = 0; i < graph->args.count; i++)
        statement(e, "%%a%u = load %s, ptr %s", i, scalar_type(graph->args.items[i].node->type),
                  value(e, "getelementptr i64, ptr %%args, i32 %u", i));
    statement(e, "%%floor = sub i64 %s, %d", stack_position(e), VECTOR_STACK_BUDGET);
    statement(e, "%%lane = add i32 0, 0\n  %%lane_count = add i32 0, %u", e->width);
    Name progress = new_slot(e, "i32");
    refuel(e);
    statement(e, "store i32 0, ptr %s\n  br label %%group", progress);
    start_block(e, "%group");
    statement(e, "%%done = load i32, ptr %s", progress);
    statement(e, "%%item = add i32 %%first, %%done\n  %%column = add i32 %%first_column, %%done");
    Name left = splat(e, "i32", value(e, "sub i32 %%count, %%done"));
    statement(e, "store <%u x i1> %s, ptr %%mask", e->width,
              graph->schedule.spread ? "splat (i1 1)"
                                     : value(e, "icmp slt <%u x i32> %s, %s", e->width, e->iota, left));
    if (graph->schedule.defers_stores)
        begin_log(e);
    emit_and_go_on(e, graph->functions.items[0]);
    if (graph->schedule.defers_stores)
        replay_log(e);
    Name next = value(e, "add i32 %%done, %u", graph->schedule.spread ? 1 : e->width);
    statement(e, "store i32 %s, ptr %s", next, progress);
    statement(e, "br i1 %s, label %s, label %%finished", value(e, "icmp slt i32 %s, %%count", next),
              e->full_fuel ? "%gauge" : "%group");
    if (e->full_fuel)
        pause_if_fuel_is_low(e, next);
    start_block(e, "%finished");
    statement(e, "ret i32 %%count");
    emit_fault_blocks(e);
    statement(e, "ret i32 %%done");
    end_function(e, module, "i32 @run(ptr %args, i32 %first, i32 %count, i32 %row, i32 %first_column, ptr %fault)");
}

static void emit_thread_entry(Emitter *e, Text *module) {
    begin_function(e, false);
    e->attachments = begin_lines(e);
    allocate_regions(e, REGION_LOCAL);
    emit_and_go_on(e, e->graph->functions.items[0]);
    statement(e, "ret void");
    end_function(e, module, named(e, "ptx_kernel void @run(%s)", shared_parameters(e)));
}

const char *llvm_emit(const Graph *graph, LlvmTarget target, uint32_t lanes) {
    static const ThreadTarget ptx = {PTX_WARP, PTX_STACK_BUDGET, .has_shuffles = true, .has_all_atomics = true,
                                     .barriers_skip_ended_threads = true};
    Arena *arena = graph->arena;
    bool is_tiled = graph->schedule.tiling.size;
    if (target == TARGET_PTX)
        graph = lower_to_threads(graph, &ptx);
    Emitter e = {.graph = graph, .arena = arena, .target = target, .mask = "%mask", .declarations.arena = arena};
    e.lanes = lanes == 1 ? arena_array(arena, Lanes, graph->node_count) : analyze_uniformity_through_calls(graph);
    e.names = arena_array(arena, Name, graph->node_count);
    e.storage = arena_array(arena, Name, graph->node_count);
    set_width(&e, lanes);
    vec_each (arg, &graph->args)
        e.full_fuel = arg->kind == ARG_FUEL && target != TARGET_PTX ? operand(&e, arg->node, false) : e.full_fuel;
    graph_each (node, graph)
        e.shares_fuel |= node->op == OP_CALL && (node->flags & NODE_METERED);
    Text module = {.arena = arena};
    (target == TARGET_PTX ? emit_thread_entry : emit_vector_entry)(&e, &module);
    for (uint32_t i = 1; i < graph->functions.count; i++)
        emit_function(&e, graph->functions.items[i], &module);
    /* The code must stand alone, so LLVM may not call the C library. Large frames must touch the guard pages. The
     * warning is how the helper learns their sizes. */
    text_printf(&module, "%s\nattributes #0 = { nounwind \"no-builtins\" %s }\n", text_string(&e.declarations),
                target == TARGET_PTX
                    ? "convergent"
                    : "\"no-jump-tables\"=\"true\" \"probe-stack\"=\"inline-asm\" \"prefer-vector-width\"=\"512\" "
                      "\"min-legal-vector-width\"=\"512\" \"warn-stack-size\"=\"0\"");
    text_printf(&module, "!0 = !{!\"branch_weights\", i32 1, i32 1000}\n!1 = !{!\"regions\"}\n");
    /* Two blocks on a multiprocessor hide each other's waits, so registers are rationed for that. */
    if (target == TARGET_PTX && graph->schedule.group_size)
        text_printf(&module, "!nvvm.annotations = !{!%1$u}\n!%1$u = !{ptr @run, !\"maxntidx\", i32 %2$u%3$s}\n",
                    FIRST_REGION_TAG + graph->regions.count, graph->schedule.group_size,
                    is_tiled ? ", !\"minctasm\", i32 2" : "");
    for (uint32_t i = 0; i < graph->regions.count; i++) {
        const Region *region = &graph->regions.items[i];
        if (region->kind == REGION_SHARED && target == TARGET_PTX)
            text_printf(&module, "@shared%u = internal addrspace(3) global [%u x i8] undef, align 16\n", i,
                        region->fixed << cell_shift(region->cell));
        Name type = named(&e, "!{!\"%u\", !1}", i);
        text_printf(&module, "!%u = !{%s, %s, i64 0}\n", FIRST_REGION_TAG + i, type, type);
    }
    return text_string(&module);
}
