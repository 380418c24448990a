/* Searches, trial divisions and rare updates spend most iterations doing nothing but step a counter. Where items would
 * leave lanes idle, those lanes can try such a loop's next iterations at once, and the item skips the ones that are
 * quiet (target/llvm/skim.c). This finds the loops, and guesses their steps. A wrong guess only costs time. */
#include "opt/skim.h"

#include "opt/loops.h"
#include "opt/passes.h"
#include "opt/uniformity.h"

enum { MOST_LOOPS = 32, LARGEST_STEP = 1 << 10, MOST_DEPTH = 6, LARGEST_BODY = 200 };

static const double fewest_trips = 48;

typedef struct {
    Graph *graph;
    Node *loop;
    NodeVec path; /* the nodes that a quiet iteration may run */
} Candidate;

/* What a quiet iteration may do with an out. */
typedef struct {
    bool stays;
    int64_t step;
} Motion;

bool may_be_quiet(const Graph *graph, const Node *node, const Node *loop) {
    switch (node->op) {
    case OP_JUMP: return node->target == loop || node_within(node->target, loop);
    case OP_LOAD: return node_region(graph, node)->kind != REGION_SCRATCH;
    case OP_SKIM:
    case OP_GUARD:
    case OP_WHEN:
    case OP_SCOPE: return true;
    default: return node_has(node, PURE) && node->op != OP_NATIVE;
    }
}

static bool is_reached(const Candidate *c, const Node *label) {
    vec_each (node, &c->path)
        if ((*node)->target == label)
            return true;
    return false;
}

static void find_path(Candidate *c, const Node *owner) {
    body_each (node, owner) {
        if (!may_be_quiet(c->graph, node, c->loop) || c->path.count == LARGEST_BODY)
            return;
        vec_push(c->graph->arena, &c->path, node);
        find_path(c, node);
        if (node->op == OP_SCOPE && !is_reached(c, node))
            return;
    }
}

static void follow(const Candidate *c, const Node *out, const Node *value, int depth, Motion *motion);

static void follow_jumps(const Candidate *c, const Node *out, const Node *merged, int depth, Motion *motion) {
    vec_each (node, &c->path)
        if ((*node)->target == merged->parent)
            follow(c, out, (*node)->inputs[merged->value], depth, motion);
}

static void follow(const Candidate *c, const Node *out, const Node *value, int depth, Motion *motion) {
    motion->stays |= value == out;
    if (value == out || depth == 0 || !node_within(value, c->loop))
        return;
    if (value->op == OP_ADD && value->inputs[0] == out && value->inputs[1]->op == OP_CONST &&
        type_is_integer(out->type) && value->inputs[1]->value >= -LARGEST_STEP &&
        value->inputs[1]->value <= LARGEST_STEP)
        motion->step = value->inputs[1]->value;
    if (value->op == OP_OUT && value->parent->op == OP_SCOPE)
        follow_jumps(c, out, value, depth - 1, motion);
    if (value->op == OP_SELECT || value->op == OP_MIN || value->op == OP_MAX)
        for (uint32_t i = value->op == OP_SELECT; i < value->input_count; i++)
            follow(c, out, value->inputs[i], depth - 1, motion);
}

/* An out that need not move is taken to stay, as a count of matches mostly does, unless nothing else moves. */
static bool guess_steps(const Candidate *c, Node **steps) {
    int64_t optional_step = 0;
    uint32_t optional = 0;
    bool moves = false;
    for (uint32_t i = 0; i < c->loop->outs.count; i++) {
        const Node *out = c->loop->outs.items[i];
        Motion motion = {0};
        follow_jumps(c, out, out, MOST_DEPTH, &motion);
        if (!motion.stays && !motion.step)
            return false;
        steps[i] = graph_const(c->graph, TYPE_I32, motion.stays ? 0 : motion.step);
        moves |= !motion.stays;
        optional = optional_step ? optional : i;
        optional_step = optional_step ? optional_step : motion.step;
    }
    if (!moves && optional_step)
        steps[optional] = graph_const(c->graph, TYPE_I32, optional_step);
    return moves || optional_step;
}

static bool is_innermost_and_leaves_lanes_idle(const Graph *graph, const Lanes *lanes, Node *loop) {
    bool idle = false;
    tree_each (node, loop) {
        /* Skipping would lose the place in a run that is read ahead (target/llvm/runs.c). */
        if (node->op == OP_LOOP ||
            (!graph->schedule.scalar && walks_a_run(graph, node) && is_scattered(graph, lanes, node)))
            return false;
        idle |= node->op == OP_JUMP && !may_be_quiet(graph, node, loop) && lanes[node->target->id].divergent;
    }
    return graph->schedule.scalar ? !is_plain_reduction(graph, loop) : idle;
}

static bool needs_gathers(const Candidate *c) {
    const Lanes *lanes = analyze_iterations(c->graph, c->loop);
    vec_each (node, &c->path)
        if ((*node)->op == OP_LOAD && is_scattered(c->graph, lanes, *node))
            return true;
    return false;
}

/* Tries go past a loop's end, so what was proven must hold there too. */
static bool keeps_proofs(const Optimizer *o, const Ranges *before) {
    const Ranges *after = current_ranges(o);
    return after->proofs_hold && after->unbounded == before->unbounded;
}

static bool skim_loop(Optimizer *o, const Ranges *before, Node *loop) {
    Candidate c = {o->graph, loop};
    Node **steps = arena_array(o->graph->arena, Node *, loop->outs.count);
    find_path(&c, loop);
    if (c.path.count == LARGEST_BODY || !guess_steps(&c, steps))
        return false;
    Builder b = builder_before(o->graph, loop->first);
    Node *skim = build_node(&b, OP_SKIM, TYPE_VOID, loop->outs.count, steps);
    if (!needs_gathers(&c) && keeps_proofs(o, before))
        return true;
    node_remove(skim);
    return false;
}

bool skim_loops(Optimizer *o) {
    Graph *graph = o->graph;
    if (!o->machine.is_vector || graph->schedule.spread)
        return false;
    const Ranges *ranges = current_ranges(o);
    const Lanes *lanes = analyze_uniformity(graph);
    NodeVec loops = {0};
    graph_each (node, graph)
        if (node->op == OP_LOOP && (ranges->trips[node->id] == 0 || ranges->trips[node->id] >= fewest_trips) &&
            loops.count < MOST_LOOPS && is_innermost_and_leaves_lanes_idle(graph, lanes, node))
            vec_push(graph->arena, &loops, node);
    bool changed = false;
    vec_each (loop, &loops)
        changed |= skim_loop(o, ranges, *loop);
    return changed;
}
