/* Parses a method's blocks into nested scopes and loops, as flow.h plans them. Parsing a block always ends the
 * current body, with a jump, a loop or a fault. */
#include "front/method.h"
#include "front/vectors.h"

enum { MAX_UNROLLED_TRIPS = 16, MAX_UNROLLED_NODES = 1500, MAX_LOOP_ATTEMPTS = 24, MOST_GARBAGE = 6 };

/* An iteration that is being parsed as straight code. */
typedef struct Peeling {
    const Block *header;
    bool decided;   /* a test that could have left the loop was constant */
    bool abandoned; /* the header's own test was not */
} Peeling;

static void parse_tree(Compiler *c, Block *block);

static void restore(Compiler *c, const State *state) {
    c->heap = state->heap;
    State copy = snapshot(c, &state->slots);
    c->frame->slots = copy.slots;
    c->heap = copy.heap;
}

void open_label(Compiler *c, Label *label) {
    c->b = build_scope(&c->b);
    *label = (Label){.target = c->b.parent};
}

void arrive(Compiler *c, Label *label, Node *at, State state) {
    vec_push(c->arena, &label->arrivals, (Arrival){at, state});
    vec_push(c->arena, &c->arrivals, label);
}

void leave_with(Compiler *c, Label *label, Value result) {
    arrive(c, label, build_jump(&c->b, label->target, 0, NULL), snapshot(c, &(ValueVec){&result, 1, 1}));
}

bool close_label(Compiler *c, Label *label, uint32_t heap_base, ValueVec *slots) {
    Node *scope = label->target;
    const Arrival *arrivals = label->arrivals.items;
    c->b = builder_in(c->graph, scope->parent);
    if (!label->arrivals.count) {
        node_unwrap(scope);
        return false;
    }
    Merge merge = {.kind = MERGE_FORWARD, .owner = scope, .watermark = scope->id, .heap_base = heap_base};
    if (label->arrivals.count == 1 && arrivals->at == scope->last) {
        node_remove(scope->last);
        node_unwrap(scope);
        /* A merge drops the objects that nothing can reach, which every later state would otherwise carry. */
        if (c->frame && label == &c->frame->exit && arrivals->state.heap.count > heap_base + MOST_GARBAGE)
            merge_alone(c, &merge, &arrivals->state);
        else
            merge.state = arrivals->state;
    } else {
        merge_arrivals(c, &merge, arrivals, label->arrivals.count);
        pass_inputs(&merge, arrivals, label->arrivals.count);
    }
    *slots = merge.state.slots;
    c->heap = merge.state.heap;
    return true;
}

bool close_with_result(Compiler *c, Label *label, uint32_t heap_base, Value *result) {
    ValueVec slots;
    if (!close_label(c, label, heap_base, &slots))
        return false;
    *result = slots.items[0];
    return true;
}

static State state_entering(Compiler *c, const Block *block) {
    State state = snapshot(c, &c->frame->slots);
    for (uint32_t local = 0; local < c->frame->method->max_locals; local++)
        if (!block->live[local])
            state.slots.items[local] = (Value){.kind = VALUE_NONE};
    return state;
}

static Label *label_for(Compiler *c, const Block *from, const Block *to) {
    return to->order <= from->order ? c->frame->back_edges[to->order]
           : to->labelled           ? c->frame->labels[to->order]
                                    : NULL;
}

static const char *why_cold(const Compiler *c) {
    return is_nest_frame(c) ? "it throws an exception or leaves its loop early" : "it throws an exception";
}

static void go_to(Compiler *c, const Block *from, Block *to) {
    Label *label = to->warm ? label_for(c, from, to) : NULL;
    if (!to->warm)
        fault(c, why_cold(c));
    else if (label)
        arrive(c, label, build_jump(&c->b, label->target, 0, NULL), state_entering(c, to));
    else
        parse_tree(c, to);
}

/* Whether any path through the construct, which was built since `start`, gets out of it. */
static bool has_left(const Compiler *c, const Node *construct, Checkpoint start) {
    for (uint32_t i = c->arrivals.count; i-- > start.arrivals;)
        if (c->arrivals.items[i]->target->id < construct->id)
            return true;
    return false;
}

/* Goes to `to` if the condition holds. Returns whether parsing goes on, for when it does not. */
static bool go_to_if(Compiler *c, const Block *from, Block *to, Node *condition) {
    if (!to->warm)
        return require(c, build_not(&c->b, condition), why_cold(c));
    if (condition->op == OP_CONST) {
        if (condition->value)
            go_to(c, from, to);
        return !condition->value;
    }
    State state = snapshot(c, &c->frame->slots);
    Builder outer = c->b;
    uint32_t pc = c->frame->pc;
    Checkpoint start = checkpoint(c);
    uint32_t outer_obstacle = c->obstacle;
    c->obstacle = 0;
    c->b = build_when(&outer, condition);
    const Node *branch = c->b.parent;
    go_to(c, from, to);
    if (c->obstacle && !has_left(c, branch, start)) {
        uint32_t reason = discard_doomed(c, start);
        build_guard(&outer, build_not(&outer, condition), reason);
    }
    c->obstacle = outer_obstacle ? outer_obstacle : c->obstacle;
    c->b = outer;
    c->frame->slots = state.slots;
    c->frame->pc = pc;
    c->heap = state.heap;
    return true;
}

/* The lighter side of a branch is nested, and a back edge is kept for last. */
static uint32_t nesting_weight(Compiler *c, const Block *from, const Block *to) {
    if (!to->warm)
        return 0;
    if (to->order <= from->order)
        return UINT32_MAX;
    if (from->loop && !block_in_loop(to, from->loop))
        return 1;
    return label_for(c, from, to) ? 2 : 2 + to->dominated;
}

static bool note_exit_test(Compiler *c, const Block *block, const Node *condition) {
    Peeling *peeling = c->frame->peeling;
    if (!peeling || block->loop != peeling->header)
        return true;
    bool can_exit = false;
    vec_each (successor, &block->successors)
        can_exit |= !block_in_loop(*successor, peeling->header);
    peeling->decided |= can_exit && condition->op == OP_CONST;
    peeling->abandoned |= can_exit && condition->op != OP_CONST && block == peeling->header;
    return !peeling->abandoned || fault(c, "an iteration was not unrolled");
}

static void parse_conditional(Compiler *c, const Block *block, const Instruction *branch, Node *taken) {
    Block *target = c->frame->method->flow->at[branch->operand], *next = c->frame->method->flow->at[branch->next];
    if (target == next)
        go_to(c, block, next);
    else if (!note_exit_test(c, block, taken))
        return;
    else if (nesting_weight(c, block, target) <= nesting_weight(c, block, next)) {
        if (go_to_if(c, block, target, taken))
            go_to(c, block, next);
    } else if (go_to_if(c, block, next, build_not(&c->b, taken))) {
        go_to(c, block, target);
    }
}

static void parse_switch(Compiler *c, const Block *block, const Instruction *instruction) {
    Block **at = c->frame->method->flow->at;
    Node *key = pop_value(c, 1).node;
    Map seen = {0};
    for (uint32_t i = 0; i < instruction->case_count; i++) {
        uint32_t target = instruction->cases[i].target;
        if (target == (uint32_t)instruction->operand || map_get(&seen, target, 0))
            continue;
        map_put(c->arena, &seen, target, 0, key);
        Node *matches = build_bool(&c->b, false);
        for (uint32_t k = i; k < instruction->case_count; k++)
            if (instruction->cases[k].target == target)
                matches =
                    build_binary(&c->b, OP_OR, matches, build_with_const(&c->b, OP_EQ, key, instruction->cases[k].key));
        if (!go_to_if(c, block, at[target], matches))
            return;
    }
    go_to(c, block, at[instruction->operand]);
}

static void open_followers(Compiler *c, const BlockVec *followers) {
    for (uint32_t i = followers->count; i-- > 0;)
        open_label(c, c->frame->labels[followers->items[i]->order] = arena_new(c->arena, Label));
}

static void parse_followers(Compiler *c, const BlockVec *followers) {
    Frame *frame = c->frame;
    vec_each (follower, followers) {
        frame->pc = (*follower)->code.items->pc;
        if (close_label(c, frame->labels[(*follower)->order], frame->heap_base, &frame->slots))
            parse_tree(c, *follower);
    }
}

static void parse_block(Compiler *c, Block *block) {
    const Instruction *last = &block->code.items[block->code.count - 1];
    Node *taken = NULL;
    c->work += block->code.count;
    vec_each (instruction, &block->code) {
        c->frame->pc = instruction->pc;
        if (c->root)
            note_position(c);
        if (bytecode_is_conditional(instruction->opcode)
                ? !branch_condition(c, instruction, &taken)
                : !bytecode_ends_block(instruction->opcode) && !interpret(c, instruction))
            return;
    }
    if (taken && c->root && !block->loop)
        taken = settle_branch(c, taken);
    open_followers(c, &block->merges);
    if (taken)
        parse_conditional(c, block, last, taken);
    else if (last->opcode == BC_LOOKUPSWITCH)
        parse_switch(c, block, last);
    else if (bytecode_is_return(last->opcode) && is_nest_frame(c))
        leave_nest(c);
    else if (bytecode_is_return(last->opcode))
        leave_with(c, &c->frame->exit, pop_value(c, descriptor_slots(descriptor_result(c->frame->method->descriptor))));
    else
        go_to(c, block, block->successors.items[0]);
    parse_followers(c, &block->merges);
}

/* Unrolling an offloaded method's outer loop would repeat the kernels of its inner ones. */
static bool repeats_kernels(const Compiler *c, const Node *iteration) {
    for (const Node *outer = iteration->parent; outer; outer = outer->parent)
        if (outer->op == OP_LOOP || !c->root)
            return false;
    tree_each (node, iteration)
        if (node->op == OP_LOOP)
            return true;
    return false;
}

static bool may_unroll_further(const Compiler *c, int trip, uint32_t first_node) {
    /* The Vector API's loops, and those that it calls to fill and copy arrays, are over lanes. */
    if (in_vector_api(c->frame) || (in_vector_api(c->frame->caller) && !is_users(c->frame)))
        return trip <= MAX_LANES;
    return trip <= MAX_UNROLLED_TRIPS && c->graph->node_count - first_node < size_limit(c, MAX_UNROLLED_NODES);
}

/* Unrolls a short loop whose tests are constant, which keeps its indices and the objects that it walks constant. */
static bool try_unroll(Compiler *c, Block *header) {
    Frame *frame = c->frame;
    uint32_t first_node = c->graph->node_count;
    Peeling *outer = frame->peeling;
    bool unrolled = false;
    for (int trip = 0; may_unroll_further(c, trip, first_node); trip++) {
        Peeling peeling = {.header = header};
        Label *next = frame->back_edges[header->order] = arena_new(c->arena, Label);
        open_label(c, next);
        frame->peeling = &peeling;
        parse_block(c, header);
        frame->peeling = outer;
        if (peeling.abandoned || (next->arrivals.count && (!peeling.decided || repeats_kernels(c, next->target))))
            break;
        unrolled = !close_label(c, next, frame->heap_base, &frame->slots);
        if (unrolled)
            break;
    }
    return unrolled;
}

static Merge merge_at_header(Compiler *c, uint32_t watermark, const Label *label) {
    Merge merge = {.kind = MERGE_LOOP, .watermark = watermark, .heap_base = c->frame->heap_base};
    merge.owner = node_new(c->graph, OP_LOOP, TYPE_VOID, 0, NULL);
    merge_arrivals(c, &merge, label->arrivals.items, label->arrivals.count);
    return merge;
}

/* Guesses what varies, parses the body, and widens the guess until the back edges fit it. */
static void parse_loop(Compiler *c, Block *header, State entry) {
    uint32_t watermark = c->graph->node_count;
    Checkpoint start = checkpoint(c);
    Label *label = arena_new(c->arena, Label);
    State guess = snapshot(c, &entry.slots);
    for (uint32_t local = 0; local < c->frame->method->max_locals; local++)
        if (header->assigned[local])
            guess.slots.items[local] = unknown_like(c, guess.slots.items[local]);
    vec_push(c->arena, &label->arrivals, (Arrival){NULL, entry});
    vec_push(c->arena, &label->arrivals, (Arrival){NULL, guess});
    Merge assumed = merge_at_header(c, watermark, label);
    for (int attempt = 0; attempt < MAX_LOOP_ATTEMPTS; attempt++) {
        label = c->frame->back_edges[header->order] = arena_new(c->arena, Label);
        label->target = assumed.owner;
        node_insert(c->b.parent, NULL, assumed.owner);
        vec_push(c->arena, &label->arrivals, (Arrival){assumed.owner, entry});
        vec_push(c->arena, &label->arrivals, (Arrival){NULL, assumed.state});
        c->b = builder_in(c->graph, assumed.owner);
        restore(c, &assumed.state);
        parse_block(c, header);
        Merge found = merge_at_header(c, watermark, label);
        if (found.signature == assumed.signature) {
            pass_inputs(&found, label->arrivals.items, label->arrivals.count);
            return;
        }
        assumed = found;
        roll_back(c, start);
    }
    decline(c, "the objects that a loop carries keep changing form");
}

static void parse_tree(Compiler *c, Block *block) {
    if (block->loop != block) {
        parse_block(c, block);
        return;
    }
    open_followers(c, &block->exits);
    State entry = state_entering(c, block);
    Checkpoint start = checkpoint(c);
    if (map_get(&c->rolled_loops, c->frame->context, block->order) || !try_unroll(c, block)) {
        map_put(c->arena, &c->rolled_loops, c->frame->context, block->order, block);
        roll_back(c, start);
        restore(c, &entry);
        parse_loop(c, block, entry);
    }
    parse_followers(c, &block->exits);
}

void parse_body(Compiler *c) {
    const Flow *flow = c->frame->method->flow;
    if (flow->irreducible) {
        unsupported(c, "a loop has two entrances");
    } else if (!flow->blocks.count) {
        fault(c, why_cold(c));
    } else {
        c->frame->labels = arena_array(c->arena, Label *, flow->blocks.count);
        c->frame->back_edges = arena_array(c->arena, Label *, flow->blocks.count);
        parse_tree(c, flow->blocks.items[0]);
    }
}
