/* The code with which an offloaded method prepares for its loops, such as
 *
 *     if (result.cells.length < n * n) result.cells = new double[n * n];
 *     result.side = n;
 *
 * Read back from memory, those fields would hide which array the loops write and how far they go. So a field that is
 * stored only outside loops, in single objects, is followed here: a load gives the value of the last store, or else
 * the call's argument. The stores are still made.
 *
 * A branch that decides whether such a store is made, or an array, is fixed if the call's integers settle it. The
 * parser takes this call's side, behind a guard that each call proves, so a call that goes the other way gets other
 * kernels. */
#include "front/method.h"
#include "heap/recipe.h"

enum { MAX_CONDITION_DEPTH = 10 };

typedef struct {
    uint64_t context;
    uint32_t pc;
} Branch;

static bool has_exact_range(Op op) {
    return size_supports(op) || op == OP_LT || op == OP_EQ || op == OP_NOT || op == OP_SELECT || op == OP_CONVERT;
}

/* The constant that a node is in this call; null if that takes more than the call's integers. */
static Node *value_in_call(Compiler *c, Builder *b, const Node *node, int depth) {
    if (type_is_real(node->type) || depth == 0)
        return NULL;
    if (node->op == OP_CONST)
        return graph_const(b->graph, node->type, node->value);
    if (node->op == OP_ARG) {
        const Arg *arg = &c->graph->args.items[node->value];
        bool is_known = arg->kind == ARG_FIELD || arg->kind == ARG_MIN_LENGTH || arg->kind == ARG_MAX_LENGTH;
        return is_known ? graph_const(b->graph, node->type, binding_argument(&c->binding, arg)) : NULL;
    }
    if (!has_exact_range(node->op))
        return NULL;
    Node *inputs[3];
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!(inputs[i] = value_in_call(c, b, node->inputs[i], depth - 1)))
            return NULL;
    Node *value = fold(b, node->op, node->type, inputs);
    return value && value->op == OP_CONST ? value : NULL;
}

Node *settle_branch(Compiler *c, Node *taken) {
    Root *root = c->root;
    if (taken->op == OP_CONST || loop_depth(c) > 0)
        return taken;
    const Node *value = value_in_call(c, &(Builder){graph_new(c->arena)}, taken, MAX_CONDITION_DEPTH);
    if (!value)
        return taken;
    Branch branch = {c->frame->context, c->frame->pc};
    if (map_get(&root->fixed_branches, branch.context, branch.pc)) {
        require(c, value->value ? taken : build_not(&c->b, taken), "its arguments take another branch");
        return build_bool(&c->b, value->value != 0);
    }
    const Node *test = taken->op == OP_NOT ? taken->inputs[0] : taken;
    map_put(c->arena, &root->fixable_branches, test->id, 0, arena_copy(c->arena, &branch, sizeof branch));
    return taken;
}

void fix_branches_to_here(Compiler *c) {
    bool changed = false;
    for (const Node *owner = c->b.parent; owner; owner = owner->parent) {
        body_each (when, owner) {
            const Node *test = when->op == OP_WHEN ? when->inputs[0] : NULL;
            test = test && test->op == OP_NOT ? test->inputs[0] : test;
            const Branch *branch = test ? map_get(&c->root->fixable_branches, test->id, 0) : NULL;
            if (branch && !map_get(&c->root->fixed_branches, branch->context, branch->pc)) {
                map_put(c->arena, &c->root->fixed_branches, branch->context, branch->pc, c);
                changed = true;
            }
        }
    }
    if (changed)
        restart(c);
}

void note_field_store(Compiler *c, Value holder, Field *field, Node *store, Value value) {
    FieldFacts *facts = field_facts(c, field);
    Group *group = single_group(c, holder);
    if (!group || loop_depth(c) > 0) {
        c->stale |= facts->host.loaded && !facts->is_unsettled;
        facts->is_unsettled = true;
        return;
    }
    if (facts->is_unsettled)
        return;
    fix_branches_to_here(c);
    group->stands_alone = true;
    if (value.kind == VALUE_PRIMITIVE)
        value.node = build_narrow(&c->b, descriptor_cell(field->descriptor), value.node);
    vec_push(c->arena, &c->root->field_stores, (FieldStore){holder.set->items[0], field, store, value});
}

bool follow_field_stores(Compiler *c, uint32_t group, Field *field, Value *result) {
    if (field->facts->is_unsettled || loop_depth(c) == UINT32_MAX)
        return false;
    const FieldStore *last = NULL;
    vec_each (store, &c->root->field_stores)
        last = store->group == group && store->field == field ? store : last;
    *result = last ? last->value : (Value){.kind = VALUE_NONE};
    return !last || last->node->parent == c->b.parent || node_within(c->b.parent, last->node->parent);
}
