#include "opt/uniformity.h"

#include "opt/loops.h"
#include "opt/skim.h"

/* Larger strides are no better than varying, and this keeps their products from wrapping. */
enum { MAX_STRIDE = 1 << 15 };

typedef struct {
    const Graph *graph;
    Lanes *lanes;
    uint32_t *arrivals; /* by construct: its jumps, with more than one for a jump that a loop repeats */
    const Node *loop;   /* unless null, lanes are its iterations */
    bool follows_calls;
    bool changed;
} Analysis;

static const Lanes uniform = {.kind = LANES_LINEAR}, varying = {.kind = LANES_VARYING};

static Lanes linear(int64_t stride) {
    return stride < -MAX_STRIDE || stride > MAX_STRIDE ? varying
                                                       : (Lanes){.kind = LANES_LINEAR, .stride = (int32_t)stride};
}

static bool is_adjacent(Lanes lanes) {
    return lanes.often_adjacent || (lanes.kind == LANES_LINEAR && lanes.stride == 1);
}

static Lanes lanes_of(Analysis *a, const Node *node) {
    if (a->loop && !node_within(node, a->loop)) {
        a->lanes[node->id] = uniform;
    } else if (node_has(node, FLOATS)) {
        bool counts = a->graph->schedule.spread ? node->op == OP_LANE : node->op == OP_ITEM || node->op == OP_COLUMN;
        a->lanes[node->id] = linear(counts);
    }
    return a->lanes[node->id];
}

static Lanes meet(Lanes x, Lanes y) {
    if (x.kind == LANES_UNKNOWN || y.kind == LANES_UNKNOWN)
        return x.kind == LANES_UNKNOWN ? y : x;
    if (x.kind == LANES_LINEAR && y.kind == LANES_LINEAR && x.stride == y.stride)
        return x;
    return (Lanes){.kind = LANES_VARYING, .often_adjacent = is_adjacent(x) || is_adjacent(y)};
}

static void widen(Analysis *a, const Node *node, Lanes with) {
    Lanes *known = &a->lanes[node->id], met = meet(*known, with);
    a->changed |= met.kind != known->kind;
    *known = met;
}

static Lanes of_integer_operation(Analysis *a, const Node *node) {
    Lanes x = lanes_of(a, node->inputs[0]), y = lanes_of(a, node->inputs[node->input_count - 1]);
    const Node *right = node->inputs[node->input_count - 1];
    bool both = x.kind == LANES_LINEAR && y.kind == LANES_LINEAR;
    Lanes clamped = {.kind = LANES_VARYING,
                     .often_adjacent = (is_adjacent(x) && lanes_uniform(y)) || (lanes_uniform(x) && is_adjacent(y))};
    switch (node->op) {
    case OP_ADD: return both ? linear((int64_t)x.stride + y.stride) : clamped;
    case OP_SUB: return both ? linear((int64_t)x.stride - y.stride) : clamped;
    case OP_MUL: return both && right->op == OP_CONST ? linear(x.stride * right->value) : varying;
    case OP_SHL:
        return both && right->op == OP_CONST ? linear(x.stride * (INT64_C(1) << (right->value & 31))) : varying;
    case OP_MIN:
    case OP_MAX:
    case OP_REM: return clamped;
    case OP_BOUNDED:
    case OP_DISTINCT: return x;
    case OP_SELECT: {
        Lanes either = meet(lanes_of(a, node->inputs[1]), y);
        return lanes_uniform(x) ? either : (Lanes){.kind = LANES_VARYING, .often_adjacent = is_adjacent(either)};
    }
    /* Objects are numbered in the order that they are found. */
    case OP_LOAD:
        return (Lanes){.kind = LANES_VARYING, .often_adjacent = (node->flags & NODE_UNIQUE) && clamped.often_adjacent};
    default: return varying;
    }
}

static Lanes of_value(Analysis *a, const Node *node) {
    bool all_uniform = true;
    for (uint32_t i = 0; i < node->input_count; i++)
        all_uniform &= lanes_uniform(lanes_of(a, node->inputs[i]));
    if (node_has(node, ATOMIC) || node->op == OP_TILE_PRODUCT ||
        (node->op == OP_LOAD && node_region(a->graph, node)->kind == REGION_SCRATCH))
        return varying;
    return all_uniform ? uniform : node->type == TYPE_I32 ? of_integer_operation(a, node) : varying;
}

static void visit_jump(Analysis *a, const Node *jump) {
    if (a->loop && !node_within(jump->target, a->loop))
        return;
    Lanes *target = &a->lanes[jump->target->id];
    for (const Node *outer = jump->parent; outer != jump->target && !target->divergent; outer = outer->parent)
        if (a->lanes[outer->id].divergent)
            target->divergent = a->changed = true;
    target->blends = target->divergent && a->arrivals[jump->target->id] > 1;
    for (uint32_t i = 0; i < jump->input_count; i++) {
        Lanes given = lanes_of(a, jump->inputs[i]);
        if (jump->target->op != OP_FUNCTION)
            widen(a, jump->target->outs.items[i],
                  target->blends ? (Lanes){.kind = LANES_VARYING, .often_adjacent = is_adjacent(given)} : given);
    }
}

static void visit(Analysis *a, const Node *node) {
    for (uint32_t i = 0; i < node->input_count; i++)
        lanes_of(a, node->inputs[i]);
    if (node->op == OP_JUMP)
        visit_jump(a, node);
    else if (node->op == OP_WHEN)
        a->lanes[node->id].divergent = !lanes_uniform(lanes_of(a, node->inputs[0]));
    else if (node->type != TYPE_VOID)
        a->lanes[node->id] = of_value(a, node);
    if (node->op == OP_CALL && a->follows_calls)
        for (uint32_t i = 0; i < node->input_count; i++)
            widen(a, node->target->outs.items[i], lanes_of(a, node->inputs[i]));
    /* Their outs take what jumps and calls give them. */
    if (node->op == OP_SCOPE || (node->op == OP_FUNCTION && a->follows_calls))
        return;
    for (uint32_t i = 0; i < node->outs.count; i++)
        widen(a, node->outs.items[i], node->op == OP_LOOP ? lanes_of(a, node->inputs[i]) : varying);
}

static Analysis begin_analysis(const Graph *graph, const Node *iterated) {
    Analysis a = {graph, arena_array(graph->arena, Lanes, graph->node_count),
                  arena_array(graph->arena, uint32_t, graph->node_count), iterated, .changed = true};
    graph_each (node, graph) {
        if (node->op == OP_JUMP) {
            const Node *loop = enclosing_loop(node);
            a.arrivals[node->target->id] += loop && node_within(loop, node->target) ? 2 : 1;
        }
    }
    return a;
}

Lanes *analyze_iterations(const Graph *graph, const Node *loop) {
    Analysis a = begin_analysis(graph, loop);
    a.lanes[loop->id].divergent = true;
    vec_each (out, &loop->outs) {
        int64_t step = skim_step(*out);
        a.lanes[(*out)->id] = step && (*out)->type != TYPE_I32 ? varying : linear(step);
    }
    while (a.changed) {
        a.changed = false;
        tree_each (node, loop)
            visit(&a, node);
    }
    return a.lanes;
}

static Lanes *analyze_items(const Graph *graph, bool follows_calls) {
    Analysis a = begin_analysis(graph, NULL);
    a.follows_calls = follows_calls;
    while (a.changed) {
        a.changed = false;
        vec_each (function, &graph->functions) {
            visit(&a, *function);
            /* Its first call is yet to be seen. */
            if ((*function)->outs.count && a.lanes[(*function)->outs.items[0]->id].kind == LANES_UNKNOWN)
                continue;
            tree_each (node, *function)
                visit(&a, node);
        }
    }
    return a.lanes;
}

Lanes *analyze_uniformity(const Graph *graph) {
    return analyze_items(graph, false);
}

Lanes *analyze_uniformity_through_calls(const Graph *graph) {
    return analyze_items(graph, true);
}

bool is_scattered(const Graph *graph, const Lanes *lanes, const Node *access) {
    Lanes index = lanes[access->inputs[1]->id];
    if (node_region(graph, access)->kind == REGION_SCRATCH)
        return !lanes_uniform(index);
    return !lanes_uniform(lanes[access->inputs[0]->id]) || !(lanes_uniform(index) || is_adjacent(index));
}
