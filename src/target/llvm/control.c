/* Control flow. Uniform constructs are plain branches. At a divergent one, lanes wait under a mask: when the active
 * lanes have all jumped, control goes to the `resume` block of the nearest divergent construct, which wakes the lanes
 * that wait there or passes further out. */
#include <inttypes.h>

#include "opt/loops.h"
#include "target/llvm/emitter.h"

enum { MOST_UNROLLED_TRIPS = 64, SMALL_LOOP = 64 };

static void emit_body(Emitter *e, const Node *owner);

static bool is_divergent(const Emitter *e, const Node *construct) {
    return e->lanes[construct->id].divergent;
}

static Name label_of(Emitter *e, const char *part, const Node *construct) {
    return named(e, "%%%s%s%u", e->probed ? "probe_" : "", part, construct->id);
}

static const Node *divergent_ancestor(const Emitter *e, const Node *node) {
    const Node *outer = node->parent;
    while (outer && !is_divergent(e, outer))
        outer = outer->parent;
    return outer;
}

static void set_mask(Emitter *e, Name slot, Name mask) {
    statement(e, "store <%u x i1> %s, ptr %s", e->width, mask, slot);
}

void wake(Emitter *e, const Node *node, Name mask, Name next) {
    const Node *outer = divergent_ancestor(e, node);
    set_mask(e, e->mask, mask);
    if (outer)
        statement(e, "br i1 %s, label %s, label %s", any_lane(e, mask), next, label_of(e, "resume", outer));
    else
        statement(e, "br label %s", next);
}

void fault_if(Emitter *e, Name condition, Name lanes, int64_t reason) {
    Name failed = new_label(e), passed = new_label(e);
    statement(e, "br i1 %s, label %s, label %s, !prof !0", condition, failed, passed);
    start_block(e, failed);
    statement(e, "store i32 %" PRId64 ", ptr %%reason", reason);
    set_mask(e, e->mask, lanes ? lanes : current_mask(e));
    statement(e, "br label %%faulted");
    start_block(e, passed);
}

static void emit_guard(Emitter *e, const Node *guard) {
    const Node *condition = guard->inputs[0];
    if (!is_varying(e, condition)) {
        fault_if(e, value(e, "xor i1 %s, 1", operand(e, condition, false)), NULL, guard->value);
        return;
    }
    Name fails = value(e, "xor <%u x i1> %s, splat (i1 1)", e->width, operand(e, condition, true));
    fails = value(e, "and <%u x i1> %s, %s", e->width, fails, current_mask(e));
    fault_if(e, any_lane(e, fails), fails, guard->value);
}

static void emit_when(Emitter *e, const Node *when) {
    Name body = label_of(e, "head", when), after = label_of(e, "end", when);
    if (!is_divergent(e, when)) {
        statement(e, "br i1 %s, label %s, label %s", operand(e, when->inputs[0], false), body, after);
        start_block(e, body);
        emit_body(e, when);
    } else {
        Name mask = current_mask(e);
        Name inside = value(e, "and <%u x i1> %s, %s", e->width, mask, operand(e, when->inputs[0], true));
        statement(e, "br i1 %s, label %s, label %s", any_lane(e, inside), body, after);
        start_block(e, body);
        set_mask(e, e->mask, inside);
        emit_body(e, when);
        start_block(e, label_of(e, "resume", when));
        wake(e, when, value(e, "xor <%u x i1> %s, %s", e->width, mask, inside), after);
    }
    start_block(e, after);
}

static void assign(Emitter *e, Name slot, const Node *given, bool vector, bool blends) {
    Name type = form_type(e, given->type, vector), x = operand(e, given, vector);
    if (blends)
        x = value(e, "select <%u x i1> %s, %s %s, %s %s", e->width, current_mask(e), type, x, type,
                  value(e, "load %s, ptr %s", type, slot));
    statement(e, "store %s %s, ptr %s", type, x, slot);
}

static void open_outs(Emitter *e, const Node *construct) {
    vec_each (out, &construct->outs)
        e->storage[(*out)->id] = zeroed_slot(e, form_type(e, (*out)->type, is_varying(e, *out)));
}

static void read_outs(Emitter *e, const Node *construct) {
    vec_each (out, &construct->outs)
        e->names[(*out)->id] =
            value(e, "load %s, ptr %s", form_type(e, (*out)->type, is_varying(e, *out)), e->storage[(*out)->id]);
}

/* Emits the body, and then goes to `next` with the lanes that jumped to the construct. */
static void emit_label_body(Emitter *e, const Node *construct, Name next) {
    if (is_divergent(e, construct))
        e->storage[construct->id] = zeroed_slot(e, form_type(e, TYPE_BOOL, true));
    emit_body(e, construct);
    if (is_divergent(e, construct)) {
        start_block(e, label_of(e, "resume", construct));
        wake(e, construct, value(e, "load <%u x i1>, ptr %s", e->width, e->storage[construct->id]), next);
    }
}

void emit_and_go_on(Emitter *e, const Node *construct) {
    emit_label_body(e, construct, label_of(e, "end", construct));
    start_block(e, label_of(e, "end", construct));
}

static void emit_scope(Emitter *e, const Node *scope) {
    open_outs(e, scope);
    emit_and_go_on(e, scope);
    read_outs(e, scope);
}

static void burn_fuel(Emitter *e, const Node *node) {
    if (!(node->flags & NODE_METERED))
        return;
    Name fuel = value(e, "add i64 %s, -1", value(e, "load i64, ptr %%fuel"));
    statement(e, "store i64 %s, ptr %%fuel", fuel);
    fault_if(e, value(e, "icmp slt i64 %s, 0", fuel), NULL, node->value);
}

static void leave_if_abandoned(Emitter *e) {
    Name field = value(e, "getelementptr i8, ptr %%fault, i32 %zu", offsetof(VectorFault, is_abandoned));
    Name flag = value(e, "load atomic i8, ptr %s monotonic, align 1", value(e, "load ptr, ptr %s", field));
    fault_if(e, value(e, "icmp ne i8 %s, 0", flag), NULL, VECTOR_ABANDONED);
}

static void emit_loop(Emitter *e, const Node *loop) {
    Name head = label_of(e, "head", loop);
    open_outs(e, loop);
    for (uint32_t i = 0; i < loop->input_count; i++)
        assign(e, e->storage[loop->outs.items[i]->id], loop->inputs[i], is_varying(e, loop->outs.items[i]), false);
    forget_repeated_loads(e, loop);
    begin_runs(e, loop);
    Skim skim = loop->first->op == OP_SKIM && e->target != TARGET_PTX ? begin_skim(e) : (Skim){0};
    statement(e, "br label %s", head);
    start_block(e, head);
    read_outs(e, loop);
    burn_fuel(e, loop);
    if (loop->flags & NODE_ABANDONS)
        leave_if_abandoned(e);
    if (skim.wait)
        emit_skim(e, loop, &skim, head);
    emit_label_body(e, loop, head);
}

static bool indexes_local_memory(const Graph *graph, const Node *loop) {
    tree_each (node, loop)
        if (node_has(node, READS | WRITES) && node_region(graph, node)->kind == REGION_LOCAL &&
            enclosing_loop(node) == loop && varies_in(graph, node->inputs[1], loop))
            return true;
    return false;
}

static bool is_small_and_innermost(const Node *loop) {
    uint32_t size = 0;
    tree_each (node, loop)
        size += node->op == OP_LOOP ? SMALL_LOOP : 1;
    return size < SMALL_LOOP;
}

/* For a GPU's loops of known length. Local memory stays in registers only if every index is a constant; and the driver
 * does not unroll a loop with a division or a square root, which need other work to hide their latency. */
static Name unrolling_hint(Emitter *e, Node *target) {
    CountedLoop counted;
    if (e->target != TARGET_PTX || !match_counted_loop(target, &counted) || counted.first->op != OP_CONST ||
        counted.limit->op != OP_CONST)
        return "";
    int64_t trips = counted.limit->value - counted.first->value + counted.inclusive;
    Name hint = trips <= MOST_UNROLLED_TRIPS && indexes_local_memory(e->graph, target)            ? "full\""
                : trips > MOST_UNROLLED_TRIPS && trips % 8 == 0 && is_small_and_innermost(target) ? "count\", i32 8"
                                                                                                  : NULL;
    if (!hint)
        return "";
    uint32_t tag = FIRST_LOOP_TAG + e->next_name++;
    text_printf(&e->declarations, "!%1$u = distinct !{!%1$u, !{!\"llvm.loop.unroll.%2$s}}\n", tag, hint);
    return named(e, ", !llvm.loop !%u", tag);
}

void abandon_lanes(Emitter *e, const Node *node) {
    statement(e, "br label %s", label_of(e, "resume", divergent_ancestor(e, node)));
}

void park_lanes(Emitter *e, const Node *jump, Name mask) {
    Name slot = e->storage[jump->target->id], waiting = value(e, "load <%u x i1>, ptr %s", e->width, slot);
    set_mask(e, slot, value(e, "or <%u x i1> %s, %s", e->width, waiting, mask));
    abandon_lanes(e, jump);
}

static void emit_jump(Emitter *e, const Node *jump) {
    const Node *target = jump->target;
    bool blends = e->lanes[target->id].blends;
    for (uint32_t i = 0; i < jump->input_count; i++) {
        if (target->op == OP_FUNCTION)
            assign(e, e->results[i], jump->inputs[i], e->width > 1, blends);
        else
            assign(e, e->storage[target->outs.items[i]->id], jump->inputs[i], is_varying(e, target->outs.items[i]),
                   blends);
    }
    if (is_divergent(e, target))
        park_lanes(e, jump, current_mask(e));
    else
        statement(e, "br label %s%s", label_of(e, target->op == OP_LOOP ? "head" : "end", target),
                  unrolling_hint(e, jump->target));
}

/* The reason for a fault on x86-64, or -1; and then the results. */
Name result_type(Emitter *e, const Node *function) {
    const Node *exit = find_return(function);
    Text type = {.arena = e->arena};
    for (uint32_t i = 0; exit && i < exit->input_count; i++)
        text_printf(&type, ", %s", form_type(e, exit->inputs[i]->type, e->width > 1));
    return named(e, "{i32%s}", text_string(&type));
}

Name shared_parameters(Emitter *e) {
    Text list = {.arena = e->arena};
    for (uint32_t i = 0; i < e->graph->args.count; i++)
        text_printf(&list, "%s%s %%a%u", i ? ", " : "", scalar_type(e->graph->args.items[i].node->type), i);
    if (e->target != TARGET_PTX)
        text_printf(&list, "%si64 %%floor%s", e->graph->args.count ? ", " : "", e->shares_fuel ? ", ptr %fuel" : "");
    return text_string(&list);
}

Name stack_position(Emitter *e) {
    return e->graph->functions.count > 1 ? value(e, "ptrtoint ptr %s to i64", new_slot(e, "i8")) : "0";
}

static void unwind_if_faulted(Emitter *e, Name reason) {
    Name returned = new_label(e), failed = new_label(e);
    statement(e, "br i1 %s, label %s, label %s, !prof !0", value(e, "icmp sge i32 %s, 0", reason), failed, returned);
    start_block(e, failed);
    statement(e, "store i32 %s, ptr %%reason", reason);
    statement(e, "br label %%unwinding");
    start_block(e, returned);
}

static void emit_call(Emitter *e, const Node *call) {
    Text arguments = {.arena = e->arena};
    burn_fuel(e, call);
    if (e->target != TARGET_PTX)
        text_printf(&arguments, ", <%u x i1> %s, ptr %%fault", e->width, current_mask(e));
    for (uint32_t i = 0; i < call->input_count; i++) {
        bool vector = is_varying(e, call->target->outs.items[i]);
        text_printf(&arguments, ", %s %s", form_type(e, call->inputs[i]->type, vector),
                    operand(e, call->inputs[i], vector));
    }
    Name type = result_type(e, call->target);
    Name results =
        value(e, "call %s @f%u(%s%s)", type, call->target->id, shared_parameters(e), text_string(&arguments));
    if (e->target != TARGET_PTX)
        unwind_if_faulted(e, value(e, "extractvalue %s %s, 0", type, results));
    for (uint32_t i = 0; i < call->outs.count; i++)
        e->names[call->outs.items[i]->id] =
            find_return(call->target) ? value(e, "extractvalue %s %s, %u", type, results, i + 1) : "zeroinitializer";
}

/* Threads exchange 32 bits at a time. */
static Name emit_shuffle(Emitter *e, const Node *node) {
    Name type = scalar_type(node->type), words = named(e, "<%u x i32>", type_bits(node->type) / 32);
    Name bits = value(e, "bitcast %s %s to %s", type, operand(e, node->inputs[0], false), words);
    uint32_t others = e->graph->schedule.group_size ? 0 : PTX_WARP - MAX(e->graph->schedule.team_size, 1);
    Name team = value(e, "shl i32 %d, %s", (int32_t)(UINT32_MAX >> others), value(e, "and i32 %%lane, %u", others));
    /* The last operand splits the warp into teams. */
    uint32_t segments = others << 8 | (PTX_WARP - 1);
    for (unsigned i = 0; i < type_bits(node->type) / 32; i++) {
        Name word = value(e, "extractelement %s %s, i32 %u", words, bits, i);
        word = call_intrinsic(
            e, "i32", "nvvm.shfl.sync.idx.i32", "i32, i32, i32, i32",
            named(e, "i32 %s, i32 %s, i32 %s, i32 %u)", team, word, operand(e, node->inputs[1], false), segments));
        bits = value(e, "insertelement %s %s, i32 %s, i32 %u", words, bits, word, i);
    }
    return value(e, "bitcast %s %s to %s", words, bits, type);
}

void emit_node(Emitter *e, const Node *node) {
    move_to_line(e, node);
    switch (node->op) {
    case OP_GUARD:
        if (!(node->flags & NODE_PROVEN))
            emit_guard(e, node);
        break;
    case OP_FAULT:
        fault_if(e, "true", NULL, node->value);
        statement(e, "unreachable");
        break;
    case OP_WHEN: emit_when(e, node); break;
    case OP_SCOPE: emit_scope(e, node); break;
    case OP_LOOP: emit_loop(e, node); break;
    case OP_SKIM: break;
    case OP_JUMP: emit_jump(e, node); break;
    case OP_CALL: emit_call(e, node); break;
    case OP_FENCE:
        if (e->target == TARGET_PTX)
            call_intrinsic(e, "void", "nvvm.membar.gl", "", ")");
        else /* the atomics here are sequentially consistent already, so this need only restrain the compiler */
            statement(e, "fence acq_rel");
        break;
    case OP_STORE:
        if (node->flags & NODE_DEFERRED)
            log_store(e, node);
        else
            emit_access(e, node);
        break;
    case OP_STACK: e->names[node->id] = stack_position(e); break;
    case OP_SHUFFLE: e->names[node->id] = emit_shuffle(e, node); break;
    case OP_TILE_PRODUCT:
    case OP_TILE_CELL: e->names[node->id] = emit_tensor_operation(e, node); break;
    case OP_BARRIER: call_intrinsic(e, "void", "nvvm.barrier0", "", ")"); break;
    default: e->names[node->id] = node_has(node, PURE) ? emit_arithmetic(e, node) : emit_access(e, node);
    }
}

static void emit_body(Emitter *e, const Node *owner) {
    body_each (node, owner) {
        if (!e->probed)
            emit_node(e, node);
        else if (!emit_in_probe(e, node))
            return;
    }
}
