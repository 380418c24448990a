/* Skips a loop's quiet iterations (opt/skim.h). Once few items are left in the loop, each in turn gets a probe, whose
 * lanes are its next iterations. They all then move on by as many as were quiet for every one of them, so what was
 * uniform stays so. Probes that gain little become rarer. */
#include <inttypes.h>

#include "opt/skim.h"
#include "target/llvm/emitter.h"

/* Waits and costs are in iterations. */
enum { FIRST_WAIT = 8, CROWDED_WAIT = 4, LONGEST_WAIT = 1024, LANES_PER_ITEM = 4, PROBE_OVERHEAD = 3 };

Skim begin_skim(Emitter *e) {
    Skim skim = {new_slot(e, "i32"), new_slot(e, "i32")};
    statement(e, "store i32 %d, ptr %s\n  store i32 0, ptr %s", FIRST_WAIT, skim.wait, skim.patience);
    return skim;
}

static Name lane_of(Emitter *e, const Node *node, Name lane) {
    Name name = operand(e, node, is_varying(e, node));
    if (is_varying(e, node))
        return value(e, "extractelement %s %s, i32 %s", form_type(e, node->type, true), name, lane);
    int32_t stride = e->lanes[node->id].stride;
    return stride ? value(e, "add i32 %s, %s", name, value(e, "mul i32 %s, %d", lane, stride)) : name;
}

/* By node id, the values that the loop starts an iteration with, as one lane has them. */
static Name *names_for_lane(Emitter *e, const Node *loop, Name lane) {
    Name *names = arena_array(e->arena, Name, e->graph->node_count);
    tree_each (node, loop)
        for (uint32_t i = 0; i < node->input_count; i++)
            if (!node_within(node->inputs[i], loop) && !names[node->inputs[i]->id])
                names[node->inputs[i]->id] = lane_of(e, node->inputs[i], lane);
    vec_each (out, &loop->outs)
        names[(*out)->id] = lane_of(e, *out, lane);
    return names;
}

static Name both(Emitter *e, Name x, Name y) {
    return value(e, "and <%u x i1> %s, %s", e->width, x, y);
}

/* An int is linear, and so needs only its first lane's value. */
static void step_across_lanes(Emitter *e, const Node *out) {
    Name type = form_type(e, out->type, true);
    Name lanes = value(e, "zext %s %s to %s", form_type(e, TYPE_I32, true), e->iota, type);
    Name distance = value(e, "mul %s %s, %s", type, lanes, constant(e, out->type, skim_step(out), true));
    e->names[out->id] = value(e, "add %s %s, %s", type, splat(e, scalar_type(out->type), e->names[out->id]), distance);
}

/* The range analysis covers counters past the loop's end, but not past their type's. */
static Name might_wrap(Emitter *e, const Node *loop, const Name *names, uint32_t width) {
    Name wraps = "false";
    vec_each (each, &loop->outs) {
        const Node *out = *each;
        int64_t distance = skim_step(out) * width, largest = out->type == TYPE_I32 ? INT32_MAX : INT64_MAX;
        if (distance)
            wraps = value(e, "or i1 %s, %s", wraps,
                          value(e, "icmp %s %s %s, %" PRId64, distance > 0 ? "sgt" : "slt", scalar_type(out->type),
                                names[out->id], (distance > 0 ? largest : -largest - 1) - distance));
    }
    return wraps;
}

static Name bits_of(Emitter *e, const Node *node, Type bits) {
    return value(e, "bitcast %s %s to %s", form_type(e, node->type, true), operand(e, node, true),
                 form_type(e, bits, true));
}

static Name lanes_in_step(Emitter *e, const Node *jump) {
    Name mask = current_mask(e);
    for (uint32_t i = 0; i < jump->input_count; i++) {
        const Node *out = jump->target->outs.items[i], *next = jump->inputs[i];
        if (next->op == OP_ADD && next->inputs[0] == out && skim_step(out) &&
            node_is_const(next->inputs[1], skim_step(out)))
            continue;
        Type bits = out->type == TYPE_F32 ? TYPE_I32 : out->type == TYPE_F64 ? TYPE_I64 : out->type;
        Name type = form_type(e, bits, true);
        Name expected = value(e, "add %s %s, %s", type, bits_of(e, out, bits), constant(e, bits, skim_step(out), true));
        mask = both(e, mask, value(e, "icmp eq %s %s, %s", type, bits_of(e, next, bits), expected));
    }
    return mask;
}

bool emit_in_probe(Emitter *e, const Node *node) {
    if (!may_be_quiet(e->graph, node, e->probed)) {
        abandon_lanes(e, node);
        return false;
    }
    if (node->op == OP_GUARD && !(node->flags & NODE_PROVEN)) {
        Name passed = new_label(e);
        wake(e, node, both(e, current_mask(e), operand(e, node->inputs[0], true)), passed);
        start_block(e, passed);
    } else if (node->target == e->probed) {
        park_lanes(e, node, lanes_in_step(e, node));
    } else {
        emit_node(e, node);
    }
    return true;
}

/* Gives a bit for each of the lane's next `width` iterations that is quiet if those before it are. */
static Name emit_probe(Emitter *outer, const Node *loop, Name *names, uint32_t width) {
    Emitter e = *outer;
    e.probed = loop;
    e.names = names;
    e.storage = arena_array(e.arena, Name, e.graph->node_count);
    e.lanes = analyze_iterations(e.graph, loop);
    set_width(&e, width);
    e.mask = new_slot(&e, form_type(&e, TYPE_BOOL, true));
    statement(&e, "store <%u x i1> splat (i1 1), ptr %s", width, e.mask);
    vec_each (out, &loop->outs)
        if (is_varying(&e, *out))
            step_across_lanes(&e, *out);
    emit_and_go_on(&e, loop);
    Name quiet = value(&e, "zext i%u %s to i64", width, mask_bits(&e, current_mask(&e)));
    outer->body = e.body;
    outer->slots = e.slots;
    outer->declarations = e.declarations;
    outer->next_name = e.next_name;
    return quiet;
}

static Name count_quiet_iterations(Emitter *e, const Node *loop, uint32_t width, Name refused) {
    Name all = new_slot(e, "i64");
    statement(e, "store i64 -1, ptr %s", all);
    LaneLoop items = begin_lanes(e);
    Name *names = names_for_lane(e, loop, items.lane), safe = new_label(e);
    statement(e, "br i1 %s, label %s, label %s, !prof !0", might_wrap(e, loop, names, width), refused, safe);
    start_block(e, safe);
    Name quiet = emit_probe(e, loop, names, width);
    quiet = value(e, "and i64 %s, %s", quiet, value(e, "load i64, ptr %s", all));
    statement(e, "store i64 %s, ptr %s", quiet, all);
    end_lanes(e, &items);
    Name loud = value(e, "xor i64 %s, -1", quiet);
    return call_intrinsic(e, "i64", "cttz", "i64, i1", named(e, "i64 %s, i1 true)", loud));
}

static void skip(Emitter *e, const Node *loop, Name iterations) {
    vec_each (each, &loop->outs) {
        const Node *out = *each;
        if (!skim_step(out))
            continue;
        Name type = form_type(e, out->type, is_varying(e, out));
        Name distance = value(e, "mul i64 %s, %" PRId64, iterations, skim_step(out));
        distance = out->type == TYPE_I32 ? value(e, "trunc i64 %s to i32", distance) : distance;
        distance = is_varying(e, out) ? splat(e, scalar_type(out->type), distance) : distance;
        statement(e, "store %s %s, ptr %s", type, value(e, "add %s %s, %s", type, e->names[out->id], distance),
                  e->storage[out->id]);
    }
}

/* The iteration that was not quiet must run before the next probe. So does one more, in which a flag may end the loop.
 */
static void plan_next_probe(Emitter *e, const Skim *skim, Name skipped, Name items) {
    Name cost = value(e, "add i32 %s, %d", items, PROBE_OVERHEAD);
    Name doubled = value(e, "shl i32 %s, 1", value(e, "load i32, ptr %s", skim->patience));
    Name longer = call_intrinsic(e, "i32", "smin", "i32, i32",
                                 named(e, "i32 %s, i32 %d)", value(e, "add i32 %s, %s", doubled, cost), LONGEST_WAIT));
    Name patience = value(e, "select i1 %s, i32 0, i32 %s", value(e, "icmp sge i32 %s, %s", skipped, cost), longer);
    statement(e, "store i32 %s, ptr %s", patience, skim->patience);
    statement(e, "store i32 %s, ptr %s", value(e, "add i32 %s, 2", patience), skim->wait);
}

void emit_skim(Emitter *e, const Node *loop, const Skim *skim, Name head) {
    uint32_t width = e->target == TARGET_AVX512 ? 32 : 16;
    Name due = new_label(e), probe = new_label(e), ordinary = new_label(e);
    Name wait = value(e, "load i32, ptr %s", skim->wait);
    statement(e, "store i32 %s, ptr %s", value(e, "add i32 %s, -1", wait), skim->wait);
    statement(e, "br i1 %s, label %s, label %s", value(e, "icmp eq i32 %s, 0", wait), due, ordinary);

    start_block(e, due);
    statement(e, "store i32 %d, ptr %s", CROWDED_WAIT, skim->wait);
    Name active =
        value(e, "%s i%u %s to i64", e->width < 64 ? "zext" : "bitcast", e->width, mask_bits(e, current_mask(e)));
    Name wide_items = call_intrinsic(e, "i64", "ctpop", "i64", named(e, "i64 %s)", active));
    Name items = value(e, "trunc i64 %s to i32", wide_items);
    Name are_few = value(e, "icmp ule i32 %s, %u", items, MAX(e->width / LANES_PER_ITEM, 1));
    statement(e, "br i1 %s, label %s, label %s", are_few, probe, ordinary);

    start_block(e, probe);
    if (loop->flags & NODE_METERED)
        statement(e, "store i64 %s, ptr %%fuel",
                  value(e, "sub i64 %s, %s", value(e, "load i64, ptr %%fuel"), wide_items));
    Name skipped = count_quiet_iterations(e, loop, width, ordinary), whole = new_label(e), part = new_label(e);
    /* With a branch, the next probe need not wait for this one's result. */
    statement(e, "br i1 %s, label %s, label %s, !prof !0", value(e, "icmp ne i64 %s, %u", skipped, width), part, whole);
    start_block(e, whole);
    skip(e, loop, named(e, "%u", width));
    statement(e, "store i32 0, ptr %s\n  store i32 0, ptr %s\n  br label %s", skim->wait, skim->patience, head);
    start_block(e, part);
    skip(e, loop, skipped);
    plan_next_probe(e, skim, value(e, "trunc i64 %s to i32", skipped), items);
    statement(e, "br label %s", head);
    start_block(e, ordinary);
}
