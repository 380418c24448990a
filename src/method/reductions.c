/* Finds the values that a loop only accumulates. Floating sums count only under bromo.relaxed. */
#include <math.h>

#include "method/pieces.h"

enum { MAX_DEPTH = 64 };

typedef struct {
    const Cutter *cutter;
    const Node *loop;
    Reduction reduction;
    bool *tainted, *visited; /* by node id */
    NodeVec updates;
    const Node *set_to;
} Chain;

/* False if anything but arithmetic depends on the out. */
static bool spread_taint(Chain *c) {
    c->tainted[c->reduction.out->id] = true;
    for (bool changed = true; changed;) {
        changed = false;
        tree_each (node, c->loop) {
            const Node *label = node->op == OP_JUMP ? node->target : node->op == OP_LOOP ? node : NULL;
            for (uint32_t i = 0; i < node->input_count && (!label || node_within(label, c->loop)); i++) {
                const Node *user = label ? label->outs.items[i] : node;
                if (!c->tainted[node->inputs[i]->id] || c->tainted[user->id])
                    continue;
                if (!label && !node_has(node, PURE))
                    return false;
                changed = c->tainted[user->id] = true;
            }
        }
    }
    return true;
}

/* select(x < y, x, y) is the lesser, and select(x < y, y, x) the greater. Likewise with <=. */
static Op picked_extreme(const Node *node) {
    const Node *less = node->op == OP_SELECT ? node->inputs[0] : NULL;
    if (!less || (less->op != OP_LT && less->op != OP_LE))
        return OP_COUNT;
    return less->inputs[0] == node->inputs[1] && less->inputs[1] == node->inputs[2]   ? OP_MIN
           : less->inputs[0] == node->inputs[2] && less->inputs[1] == node->inputs[1] ? OP_MAX
                                                                                      : OP_COUNT;
}

/* Math.min and Math.max of floats are substitutions that pick both ways round, and merge the bits. Gives one pick. */
static const Node *pick_behind_library_extreme(const Node *node) {
    const Node *merged = node->op == OP_BITCAST ? node->inputs[0] : NULL;
    if (!merged || merged->op != OP_OR)
        return NULL;
    const Node *either = merged, *both = merged->inputs[0], *magnitude = merged->inputs[1];
    bool is_max = both->op == OP_AND && magnitude->op == OP_AND;
    if (is_max) {
        either = magnitude->inputs[0];
        if (either->op != OP_OR || either->inputs[0] != both->inputs[0] || either->inputs[1] != both->inputs[1] ||
            !node_is_const(magnitude->inputs[1], merged->type == TYPE_I32 ? INT32_MAX : INT64_MAX))
            return NULL;
    }
    if (either->inputs[0]->op != OP_BITCAST || either->inputs[1]->op != OP_BITCAST)
        return NULL;
    const Node *first = either->inputs[0]->inputs[0], *second = either->inputs[1]->inputs[0];
    Op op = is_max ? OP_MAX : OP_MIN;
    bool mirrored = picked_extreme(first) == op && picked_extreme(second) == op && first->inputs[0]->op == OP_LT &&
                    second->inputs[0]->op == OP_LT && first->inputs[1] == second->inputs[2] &&
                    first->inputs[2] == second->inputs[1];
    return mirrored ? first : NULL;
}

static bool flows_from_out(Chain *c, Node *value, int depth);

/* `rest` is what is accumulated into. */
static bool note_update(Chain *c, Node *update, Op op, bool picks, Node *rest, const Node *term, int depth) {
    if (c->tainted[term->id] || (c->updates.count && (c->reduction.op != op || c->reduction.picks != picks)))
        return false;
    c->reduction.op = op;
    c->reduction.picks = picks;
    vec_push(c->cutter->arena, &c->updates, update);
    return flows_from_out(c, rest, depth - 1);
}

static bool note_either_way(Chain *c, Node *update, Op op, Node *const *operands, int depth) {
    bool second = c->tainted[operands[1]->id];
    return note_update(c, update, op, false, operands[second], operands[!second], depth);
}

/* As flows_from_out(), except that `user` may instead set it to the one value that the loop ever does. */
static bool flows_or_is_set(Chain *c, Node *user, Node *value, int depth) {
    if (node_within(value, c->loop))
        return flows_from_out(c, value, depth - 1);
    bool is_same = !c->set_to || c->set_to == value;
    c->set_to = value;
    return is_same && note_update(c, user, OP_SELECT, false, c->reduction.out, value, depth);
}

static bool all_flow_from_out(Chain *c, const Node *out, int depth) {
    const Node *owner = out->parent;
    tree_each (jump, owner)
        if (jump->target == owner && !flows_or_is_set(c, jump->target, jump->inputs[out->value], depth))
            return false;
    return owner->op == OP_SCOPE || flows_from_out(c, owner->inputs[out->value], depth - 1);
}

/* Whether the value is the out with some terms accumulated into it. */
static bool flows_from_out(Chain *c, Node *value, int depth) {
    if (value == c->reduction.out || c->visited[value->id])
        return true;
    if (!c->tainted[value->id] || depth == 0)
        return false;
    c->visited[value->id] = true;
    Node **inputs = value->inputs;
    const Node *pick = pick_behind_library_extreme(value);
    bool reorders = type_is_integer(value->type) || (value->flags & NODE_RELAXED);
    switch (value->op) {
    case OP_OUT: return all_flow_from_out(c, value, depth);
    case OP_BITCAST: return pick && note_either_way(c, value, picked_extreme(pick), pick->inputs + 1, depth);
    case OP_SELECT:
        if (!c->tainted[inputs[0]->id])
            return flows_or_is_set(c, value, inputs[1], depth) && flows_or_is_set(c, value, inputs[2], depth);
        return picked_extreme(value) != OP_COUNT &&
               note_update(c, value, picked_extreme(value), true, inputs[2], inputs[1], depth);
    case OP_SUB: return reorders && note_update(c, value, OP_ADD, false, inputs[0], inputs[1], depth);
    case OP_FMA:
        return c->cutter->relaxed && !c->tainted[inputs[0]->id] &&
               note_update(c, value, OP_ADD, false, inputs[2], inputs[1], depth);
    case OP_ADD: return reorders && note_either_way(c, value, OP_ADD, inputs, depth);
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_MIN:
    case OP_MAX: return type_is_integer(value->type) && note_either_way(c, value, value->op, inputs, depth);
    default: return false;
    }
}

/* Whether the chain's only update takes its term just when `condition` is `holds`. Of integers, `x >= best` is the
 * failure of `x < best`. */
static bool is_improvement(const Chain *c, const Node *condition, bool holds) {
    const Node *update = c->updates.items[0], *out = c->reduction.out;
    if (c->reduction.picks)
        return holds && condition == update->inputs[0];
    bool term_is_second = (update->op == OP_MAX) == holds;
    return (update->op == OP_MAX || update->op == OP_MIN) && condition->op == OP_LT &&
           condition->inputs[!term_is_second] == out &&
           condition->inputs[term_is_second] == update->inputs[update->inputs[0] == out];
}

static bool has_one_update(const Chain *c) {
    return c->updates.count == 1 && c->loop->last->inputs[c->reduction.out->value] == c->updates.items[0];
}

static Chain chain_of(const Cutter *cutter, const Node *loop, Node *out) {
    uint32_t count = cutter->graph->node_count;
    return (Chain){
        cutter, loop, {out}, arena_array(cutter->arena, bool, count), arena_array(cutter->arena, bool, count)};
}

/* As `index` does in `if (x > best) { best = x; index = i; }`. */
static bool follows_pick(const Chain *leader, Node *out) {
    Node **next = leader->loop->last->inputs, *choice = next[out->value];
    if (!has_one_update(leader) || choice->op != OP_SELECT || (choice->inputs[1] != out && choice->inputs[2] != out))
        return false;
    bool takes_if = choice->inputs[2] == out;
    const Node *taken = choice->inputs[takes_if ? 1 : 2];
    Chain own = chain_of(leader->cutter, leader->loop, out);
    if (!is_improvement(leader, choice->inputs[0], takes_if) || !spread_taint(&own) || leader->tainted[taken->id] ||
        own.tainted[taken->id])
        return false;
    vec_each (other, &leader->loop->outs)
        if (*other != out && own.tainted[next[(*other)->value]->id])
            return false;
    return true;
}

/* Finds which of equal terms wins. False if not all that the pick sets agree on that. */
static bool settle_ties(Chain *c, const NodeVec *followers) {
    Reduction *reduction = &c->reduction;
    vec_each (update, &c->updates) {
        if (!reduction->picks || (*update)->inputs[0]->op != OP_LE)
            continue;
        reduction->last_wins = (*update)->inputs[0];
        reduction->takes_if = true;
        return has_one_update(c);
    }
    uint32_t inclusive = 0;
    vec_each (follower, followers) {
        const Node *choice = c->loop->last->inputs[(*follower)->value];
        if (choice->inputs[2] != *follower) {
            reduction->last_wins = choice->inputs[0];
            inclusive++;
        }
    }
    return inclusive == 0 || inclusive == followers->count;
}

bool match_reduction(const Cutter *cutter, const CountedLoop *counted, Node *out, ReductionVec *reductions,
                     NodeVec *updates, bool *carried) {
    const Node *loop = counted->loop;
    Chain c = chain_of(cutter, loop, out);
    if (!spread_taint(&c) || !flows_from_out(&c, loop->last->inputs[out->value], MAX_DEPTH) || !c.updates.count)
        return false;
    NodeVec followers = {0};
    vec_each (other, &loop->outs) {
        if (*other == out || !c.tainted[loop->last->inputs[(*other)->value]->id])
            continue;
        if (!follows_pick(&c, *other))
            return false;
        vec_push(cutter->arena, &followers, *other);
    }
    if (!settle_ties(&c, &followers))
        return false;
    c.reduction.picks |= followers.count > 0;
    vec_push(cutter->arena, reductions, c.reduction);
    vec_each (follower, &followers) {
        vec_push(cutter->arena, reductions, (Reduction){*follower, c.reduction.op, .follows = true});
        carried[(*follower)->id] = true;
    }
    vec_each (update, &c.updates)
        vec_push(cutter->arena, updates, *update);
    for (uint32_t id = 0; id < cutter->graph->node_count; id++)
        carried[id] |= c.tainted[id];
    return true;
}

static double real_of(const Reduction *reduction, int64_t bits) {
    return node_real(&(Node){.type = reduction->out->type, .value = bits});
}

int reduction_compare(const Reduction *reduction, int64_t x, int64_t y) {
    int order = type_is_real(reduction->out->type)
                    ? (real_of(reduction, x) > real_of(reduction, y)) - (real_of(reduction, x) < real_of(reduction, y))
                    : (x > y) - (x < y);
    return reduction->op == OP_MAX ? order : -order;
}

static int64_t combine_reals(const Reduction *reduction, int64_t x, int64_t y) {
    union {
        float real;
        int32_t bits;
    } narrow = {(float)(real_of(reduction, x) + real_of(reduction, y))};
    union {
        double real;
        int64_t bits;
    } wide = {real_of(reduction, x) + real_of(reduction, y)};
    if (reduction->op == OP_ADD)
        return reduction->out->type == TYPE_F32 ? narrow.bits : wide.bits;
    if (isnan(real_of(reduction, x)) || isnan(real_of(reduction, y)))
        return isnan(real_of(reduction, x)) ? x : y;
    int order = reduction_compare(reduction, x, y);
    /* Equals differ only as zeroes of either sign. */
    return order > 0 ? x : order < 0 ? y : reduction->op == OP_MAX ? x & y : x | y;
}

int64_t reduction_combine(const Reduction *reduction, int64_t x, int64_t y) {
    if (type_is_real(reduction->out->type))
        return combine_reals(reduction, x, y);
    uint64_t left = (uint64_t)x, right = (uint64_t)y, bits;
    switch (reduction->op) {
    case OP_ADD: bits = left + right; break;
    case OP_MUL: bits = left * right; break;
    case OP_AND: bits = left & right; break;
    case OP_OR: bits = left | right; break;
    case OP_XOR: bits = left ^ right; break;
    default: bits = reduction_compare(reduction, x, y) > 0 ? left : right;
    }
    return reduction->out->type == TYPE_I32 ? (int32_t)bits : (int64_t)bits;
}
