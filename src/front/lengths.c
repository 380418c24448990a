/* Fixes the lengths of the host's short arrays, such as those of points and colours. Loops over them then unroll, and
 * the arrays that are made like them stay virtual. Each launch proves the lengths, or gets another kernel, so this is
 * done only in a kernel that is seen to gain by it. */
#include "front/compiler.h"

enum { LONGEST_FIXED = 8, MAX_DEPTH = 8 };

/* Negative unless the group's arrays all have one short length. */
static int32_t short_length(const Compiler *c, uint32_t index) {
    const BoundGroup *bound = &c->binding.groups.items[index];
    bool is_even =
        group_at(c, index)->place != NO_INDEX && bound->members.count && bound->min_length == bound->max_length;
    return is_even && bound->max_length <= LONGEST_FIXED ? bound->max_length : -1;
}

Node *fixed_length(Compiler *c, const Set *groups) {
    int32_t length = c->fixes_short_lengths ? short_length(c, groups->items[0]) : -1;
    set_each (group, groups)
        if (length < 0 || short_length(c, *group) != length)
            return NULL;
    use_groups(c, USE_FIXED_LENGTH, groups, (uint32_t)length);
    return build_int(&c->b, length);
}

static bool is_made_of_short_lengths(const Compiler *c, const Node *node, int depth) {
    if (node->op == OP_ARG) {
        const Arg *arg = &c->graph->args.items[node->value];
        return (arg->kind == ARG_MIN_LENGTH || arg->kind == ARG_MAX_LENGTH) && short_length(c, arg->subject) >= 0;
    }
    bool is = node->op == OP_CONST || (node_has(node, PURE) && node->input_count && depth > 0);
    /* A length that is loaded has its groups' least and greatest as its bounds. */
    for (uint32_t i = node->op == OP_BOUNDED && node->inputs[0]->op == OP_LOAD; i < node->input_count; i++)
        is = is && is_made_of_short_lengths(c, node->inputs[i], depth - 1);
    return is;
}

/* What was learnt of loops and allocations without those lengths is too pessimistic. */
void fix_short_lengths(Compiler *c) {
    c->fixes_short_lengths = true;
    c->rolled_loops = (Map){0};
    vec_each (site, &c->sites)
        site->level = LEVEL_VIRTUAL;
    restart(c);
}

void try_fixing_lengths(Compiler *c, const Node *length) {
    if (!c->fixes_short_lengths && !c->root && length->op != OP_CONST && is_made_of_short_lengths(c, length, MAX_DEPTH))
        fix_short_lengths(c);
}

void check_fixed_lengths(Compiler *c) {
    Graph *graph = c->graph;
    Builder b = builder_before(graph, graph->functions.items[0]->first);
    bool *is_checked = arena_array(c->arena, bool, c->shape->groups.count);
    vec_each (use, &c->uses) {
        if (use->kind != USE_FIXED_LENGTH || is_checked[use->subject])
            continue;
        is_checked[use->subject] = true;
        /* Its group may have gained members since. */
        c->stale |= short_length(c, use->subject) != (int32_t)use->field;
        for (ArgKind kind = ARG_MIN_LENGTH; kind <= ARG_MAX_LENGTH; kind++)
            build_guard(&b, build_with_const(&b, OP_EQ, graph_arg(graph, TYPE_I32, kind, use->subject, 0), use->field),
                        graph_reason(graph, REASON_JAVA, "a short array has another length"));
    }
}
