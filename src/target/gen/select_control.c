/* Control flow. Where all lanes agree, the thread jumps. Where they may not, those that leave take a goto, and wait. */
#include "target/gen/selector.h"

static void select_nodes(Selector *s, const Node *from, const Node *end);

static bool is_divergent(const Selector *s, const Node *construct) {
    return s->lanes[construct->id].divergent;
}

static uint32_t new_label(Selector *s) {
    return ++s->r->label_count;
}

/* Unless `condition` is null, only if that is `wanted`. */
static void branch(Selector *s, uint32_t opcode, uint32_t label, const Node *condition, bool wanted) {
    Step step = {{opcode, .unmasked = opcode == GEN_JMPI}, label};
    if (condition) {
        Predicate predicate = predicate_of(s, condition, opcode != GEN_JMPI);
        set_predicate(&step.in, wanted == (opcode == GEN_GOTO) ? opposite(predicate) : predicate);
    }
    vec_push(s->r->arena, &s->r->steps, step);
}

static void branch_to(Selector *s, const Node *target, const Node *condition) {
    branch(s, is_divergent(s, target) ? GEN_GOTO : GEN_JMPI, s->nodes[target->id].label, condition, true);
}

static bool same_variable(Operand x, Operand y) {
    return x.file == FILE_VARIABLE && y.file == FILE_VARIABLE && x.number == y.number;
}

/* All the values are read before any out changes. */
static void assign_at_once(Selector *s, const Node *loop, Node *const *given) {
    uint32_t count = loop->outs.count;
    Operand *values = arena_array(s->r->arena, Operand, count);
    for (uint32_t i = 0; i < count; i++) {
        values[i] = operand_of(s, given[i]);
        for (uint32_t earlier = 0; earlier <= i && given[i] != loop->outs.items[i]; earlier++) {
            if (same_variable(values[i], operand_of(s, loop->outs.items[earlier]))) {
                Operand saved = new_value(s, values[i].type, !values[i].stride);
                emit_copy(s, saved, values[i]);
                values[i] = saved;
            }
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (given[i] != loop->outs.items[i])
            emit_copy(s, operand_of(s, loop->outs.items[i]), values[i]);
}

/* An out with one source can be that source: later writes to it leave the waiting lanes' elements alone. */
static bool needs_copy(const Selector *s, const Node *jump, uint32_t position) {
    const Node *given = jump->inputs[position];
    return s->nodes[jump->target->id].jumps > 1 || given->type == TYPE_BOOL ||
           is_uniform(s, given) != is_uniform(s, jump->target->outs.items[position]);
}

static void assign_out(Selector *s, const Node *jump, uint32_t position) {
    const Node *out = jump->target->outs.items[position];
    Operand value = operand_of(s, jump->inputs[position]);
    if (needs_copy(s, jump, position))
        emit_copy(s, operand_of(s, out), value);
    else
        s->nodes[out->id].value = value;
}

/* Lanes that wait inside such a loop still need its uniform outs, so these change only after the wait. */
static bool assigns_at_latch(const Selector *s, const Node *loop) {
    return is_divergent(s, loop) && !s->lanes[loop->id].blends;
}

static void assign(Selector *s, const Node *jump) {
    for (uint32_t i = 0; jump->target->op == OP_SCOPE && i < jump->input_count; i++)
        assign_out(s, jump, i);
    if (jump->target->op == OP_LOOP && !assigns_at_latch(s, jump->target))
        assign_at_once(s, jump->target, jump->inputs);
}

/* It does no harm to set a scope's outs in lanes that go on, but more than one copy is worth a branch. */
static bool is_one_branch(const Selector *s, const Node *when) {
    const Node *jump = when->first;
    if (jump->op != OP_JUMP || jump->target->op == OP_LOOP)
        return jump->op == OP_JUMP && (!jump->input_count || assigns_at_latch(s, jump->target));
    uint32_t copies = 0;
    for (uint32_t i = 0; i < jump->input_count; i++)
        copies += needs_copy(s, jump, i);
    return copies <= is_divergent(s, when);
}

static void select_when(Selector *s, const Node *when) {
    if (is_one_branch(s, when)) {
        assign(s, when->first);
        branch_to(s, when->first->target, when->inputs[0]);
        return;
    }
    uint32_t after = new_label(s);
    StepVec *preamble = s->preamble;
    branch(s, is_divergent(s, when) ? GEN_GOTO : GEN_JMPI, after, when->inputs[0], false);
    s->preamble = NULL;
    select_nodes(s, when->first, NULL);
    s->preamble = preamble;
    emit_label(s, after);
}

static void open_construct(Selector *s, const Node *construct) {
    s->nodes[construct->id].label = new_label(s);
    vec_each (out, &construct->outs)
        s->nodes[(*out)->id].value = new_value_for(s, *out);
}

static void select_scope(Selector *s, const Node *scope) {
    open_construct(s, scope);
    select_nodes(s, scope->first, NULL);
    emit_label(s, s->nodes[scope->id].label);
}

/* An exit that can be the branch back, if the loop is entered just below the rest of its body. Lanes that take it
 * wait right after the loop, so no other exit may jump past them. */
static const Node *find_test(const Node *loop) {
    tree_each (node, loop) {
        if (node->op == OP_JUMP && node->target == loop)
            return NULL;
        if (node->op == OP_WHEN && node->parent == loop && node->first->op == OP_JUMP &&
            node->first->target == loop->parent)
            return node;
    }
    return NULL;
}

static StepVec take_steps(Selector *s, uint32_t from) {
    StepVec taken = {s->r->steps.items + from, s->r->steps.count - from};
    vec_detach(s->r->arena, &taken);
    s->r->steps.count = from;
    return taken;
}

static void insert_steps(Selector *s, uint32_t at, const StepVec *inserted) {
    StepVec *steps = &s->r->steps;
    if (!inserted->count)
        return;
    vec_reserve(s->r->arena, steps, (size_t)steps->count + inserted->count);
    memmove(steps->items + at + inserted->count, steps->items + at, (steps->count - at) * sizeof(Step));
    memcpy(steps->items + at, inserted->items, inserted->count * sizeof(Step));
    steps->count += inserted->count;
}

/* Lanes leave at different times, so each must take its uniform values as it goes. The others can wait. */
static void assign_at_test(Selector *s, const Node *test, bool inside) {
    const Node *exit = test->first;
    for (uint32_t i = 0; i < exit->input_count; i++)
        if (inside == (is_divergent(s, test) && (is_uniform(s, exit->inputs[i]) || exit->inputs[i]->type == TYPE_BOOL)))
            assign_out(s, exit, i);
}

static StepVec select_test(Selector *s, const Node *test, uint32_t entry, uint32_t top) {
    uint32_t start = s->r->steps.count;
    emit_label(s, entry);
    select_nodes(s, test->parent->first, test);
    assign_at_test(s, test, true);
    branch(s, is_divergent(s, test) ? GEN_WHILE : GEN_JMPI, top, test->inputs[0], false);
    s->stretch++;
    assign_at_test(s, test, false);
    branch_to(s, test->first->target, NULL);
    return take_steps(s, start);
}

static void select_loop(Selector *s, const Node *loop) {
    open_construct(s, loop);
    assign_at_once(s, loop, loop->inputs);
    StepVec preamble = {0}, bottom = {0}, *outer_preamble = s->preamble;
    uint32_t outer_stretch = s->preamble_stretch, start = s->r->steps.count, top = new_label(s), entry = new_label(s);
    s->preamble = &preamble;
    s->preamble_stretch = ++s->stretch;
    const Node *test = find_test(loop);
    if (test) {
        bottom = select_test(s, test, entry, top);
        branch(s, GEN_JMPI, entry, NULL, true);
    }
    emit_label(s, top);
    select_nodes(s, test ? test->next : loop->first, NULL);
    emit_label(s, s->nodes[loop->id].label);
    if (assigns_at_latch(s, loop))
        assign_at_once(s, loop, s->nodes[loop->id].jump->inputs);
    if (!test)
        branch(s, GEN_JMPI, top, NULL, true);
    insert_steps(s, start, &preamble);
    insert_steps(s, s->r->steps.count, &bottom);
    s->preamble = outer_preamble;
    s->preamble_stretch = outer_stretch;
}

static void select_value(Selector *s, const Node *node) {
    if (!node_has(node, PURE))
        s->nodes[node->id].value = select_access(s, node);
    else if (node->type == TYPE_BOOL && (node->op == OP_AND || node->op == OP_OR))
        select_logic(s, node);
    else if (node->type != TYPE_BOOL || node->op == OP_XOR || node->op == OP_SELECT)
        s->nodes[node->id].value = select_arithmetic(s, node);
}

static void select_nodes(Selector *s, const Node *from, const Node *end) {
    for (const Node *node = from; node != end; node = node->next) {
        switch (node->op) {
        case OP_WHEN: select_when(s, node); break;
        case OP_SCOPE: select_scope(s, node); break;
        case OP_LOOP: select_loop(s, node); break;
        case OP_JUMP:
            assign(s, node);
            branch_to(s, node->target, NULL);
            break;
        case OP_FENCE: select_fence(s); break;
        case OP_BARRIER: select_barrier(s); break;
        default: select_value(s, node);
        }
    }
}

void select_function(Selector *s, const Node *function) {
    tree_each (node, function) {
        if (node->op == OP_JUMP) {
            s->nodes[node->target->id].jumps++;
            s->nodes[node->target->id].jump = node;
        }
    }
    select_scope(s, function);
    select_end(s);
}
