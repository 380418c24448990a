/* Cuts code at every call, or at every barrier, into the states of one loop.
 *
 * A construct that holds a cut is dissolved: a jump to it selects a state. Any other moves into its state whole. A
 * value that another state uses, and an out of what was dissolved, has a slot in a frame in private memory. */
#include "target/threads/steps.h"

/* A frame begins with the state to return to, and then has the parameters, which the results replace. */
enum { STACK_SLOTS = 1024, RETURN_SLOT = 0, FIRST_PARAMETER_SLOT = 1 };
enum { ENDED = -1 };

typedef struct State {
    int32_t number;
    Builder b;
    Node *frame;
} State;

typedef struct {
    bool dissolves;
    uint32_t slot;     /* 0 until it has one */
    const State *home; /* where a value is at hand without a load */
    State *entry;      /* of a construct: where a jump or call to it leads */
} Facts;

typedef struct {
    Graph *graph;
    Facts *facts; /* by node id */
    Node *item, *function, *dispatch;
    int32_t state_count;
    uint32_t region, frame_size;
    NodeVec frame_steps; /* additions and subtractions of the current function's frame size */
    /* For barriers only. */
    Node *paused, *parity;
    const Node *abandon;
    uint32_t ended_region;
} Cutter;

static Node *zero_base(const Cutter *c) {
    return graph_const(c->graph, TYPE_I64, 0);
}

static void store_slot(const Cutter *c, Builder *b, Node *frame, uint32_t slot, Node *value) {
    if (value->type == TYPE_BOOL)
        value = build_select(b, value, build_int(b, 1), build_int(b, 0));
    value = build_convert(b, TYPE_I64, type_is_real(value->type) ? build_bitcast(b, value) : value);
    build_store(b, c->region, zero_base(c), build_with_const(b, OP_ADD, frame, slot), value);
}

static Node *load_slot(const Cutter *c, Builder *b, Node *frame, uint32_t slot, Type type) {
    Node *bits = build_load(b, c->region, zero_base(c), build_with_const(b, OP_ADD, frame, slot));
    bits = type_bits(type) == 64 ? bits : build_convert(b, TYPE_I32, bits);
    return type == TYPE_BOOL ? build_with_const(b, OP_EQ, bits, 1) : type_is_real(type) ? build_bitcast(b, bits) : bits;
}

/* The first request also saves the value where it is defined. */
static uint32_t slot_of(Cutter *c, Node *value) {
    Facts *facts = &c->facts[value->id];
    if (facts->slot)
        return facts->slot;
    facts->slot = c->frame_size++;
    if (facts->home) {
        Builder after = builder_before(c->graph, (value->op == OP_OUT ? value->parent : value)->next);
        store_slot(c, &after, facts->home->frame, facts->slot, value);
    }
    return facts->slot;
}

static State *new_state(Cutter *c) {
    State *state = arena_new(c->graph->arena, State);
    Builder b = builder_before(c->graph, c->dispatch->last);
    state->number = c->state_count++;
    state->b = build_when(&b, build_with_const(&b, OP_EQ, c->dispatch->outs.items[0], state->number));
    state->frame = c->paused ? build_int(&b, 0) : c->dispatch->outs.items[1];
    return state;
}

static State *entry_of(Cutter *c, const Node *construct) {
    if (!c->facts[construct->id].entry)
        c->facts[construct->id].entry = new_state(c);
    return c->facts[construct->id].entry;
}

static void go_to(const Cutter *c, Builder *b, Node *state, Node *frame) {
    build_jump(b, c->dispatch, 2, (Node *[]){state, frame});
}

static void fetch_inputs(Cutter *c, Builder *b, const State *state, Node *node) {
    for (uint32_t i = 0; i < node->input_count; i++) {
        Node *input = node->inputs[i];
        if (!node_has(input, FLOATS) && c->facts[input->id].home != state)
            node->inputs[i] = load_slot(c, b, state->frame, slot_of(c, input), input->type);
    }
}

static void store_parameters(Cutter *c, Builder *b, Node *frame, const Node *transfer) {
    for (uint32_t i = 0; i < transfer->input_count; i++)
        store_slot(c, b, frame, FIRST_PARAMETER_SLOT + i, transfer->inputs[i]);
}

static void end_item(const Cutter *c, Builder *b, const Node *jump) {
    if (!c->paused) {
        build_jump(b, c->function, 0, NULL);
        return;
    }
    Node *lanes = jump == c->abandon ? graph_index(c->graph, OP_LANE_COUNT) : build_int(b, 1);
    build_access(b, OP_ATOMIC_ADD, c->ended_region, zero_base(c), c->parity, lanes, NULL);
    build_jump(b, c->paused, 1, (Node *[]){build_int(b, ENDED)});
}

/* Builds what stands for a jump to a dissolved construct, or for the start of a dissolved loop. */
static void transfer(Cutter *c, Builder *b, const State *state, const Node *node, const Node *target) {
    if (target == c->item) {
        end_item(c, b, node);
    } else if (target->op == OP_FUNCTION) {
        store_parameters(c, b, state->frame, node);
        go_to(c, b, load_slot(c, b, state->frame, RETURN_SLOT, TYPE_I32), state->frame);
    } else {
        for (uint32_t i = 0; i < node->input_count; i++)
            store_slot(c, b, state->frame, slot_of(c, target->outs.items[i]), node->inputs[i]);
        go_to(c, b, build_int(b, entry_of(c, target)->number), state->frame);
    }
}

/* For a node that has moved into `state`, and those in it. */
static void settle(Cutter *c, const State *state, Node *node) {
    Builder b = builder_before(c->graph, node);
    fetch_inputs(c, &b, state, node);
    c->facts[node->id].home = state;
    vec_each (out, &node->outs)
        c->facts[(*out)->id].home = state;
    body_each (inner, node)
        settle(c, state, inner);
    if (node->op == OP_JUMP && c->facts[node->target->id].dissolves) {
        transfer(c, &b, state, node, node->target);
        node_remove(node);
    }
}

static Node *step_frame(Cutter *c, Builder *b, Op op, Node *frame) {
    Node *step = build_node(b, op, TYPE_I32, 2, (Node *[]){frame, frame});
    vec_push(c->graph->arena, &c->frame_steps, step);
    return step;
}

/* Gives the state that the call returns to. */
static State *cut_at_call(Cutter *c, Builder *b, const State *state, Node *call) {
    State *after = new_state(c);
    Node *frame = step_frame(c, b, OP_ADD, state->frame);
    build_guard(b, build_with_const(b, OP_LT, frame, STACK_SLOTS), (uint32_t)call->target->value);
    store_slot(c, b, frame, RETURN_SLOT, build_int(b, after->number));
    store_parameters(c, b, frame, call);
    go_to(c, b, build_int(b, entry_of(c, call->target)->number), frame);
    frame = after->frame;
    after->frame = step_frame(c, &after->b, OP_SUB, frame);
    for (uint32_t i = 0; i < call->outs.count; i++) {
        Node *result = call->outs.items[i];
        store_slot(c, &after->b, after->frame, slot_of(c, result),
                   load_slot(c, &after->b, frame, FIRST_PARAMETER_SLOT + i, result->type));
    }
    return after;
}

static void cut_body(Cutter *c, Builder b, const State *state, const Node *owner) {
    body_each (node, owner) {
        if (!c->facts[node->id].dissolves) {
            node_insert(b.parent, NULL, node);
            settle(c, state, node);
            continue;
        }
        fetch_inputs(c, &b, state, node);
        const State *next = NULL;
        if (node->op == OP_WHEN) {
            cut_body(c, build_when(&b, node->inputs[0]), state, node);
        } else if (node->op == OP_SCOPE) {
            cut_body(c, b, state, node);
            next = entry_of(c, node);
        } else if (node->op == OP_LOOP) {
            transfer(c, &b, state, node, node);
            cut_body(c, entry_of(c, node)->b, entry_of(c, node), node);
        } else if (node->op == OP_CALL) {
            next = cut_at_call(c, &b, state, node);
        } else {
            next = new_state(c);
            build_jump(&b, c->paused, 1, (Node *[]){build_int(&b, next->number)});
        }
        state = next ? next : state;
        b = next ? next->b : b;
    }
}

/* Gives the size of its frame. */
static uint32_t cut_function(Cutter *c, const Node *function) {
    c->frame_size = FIRST_PARAMETER_SLOT;
    c->frame_steps.count = 0;
    vec_each (out, &function->outs)
        slot_of(c, *out);
    const Node *exit = find_return(function);
    uint32_t results = exit ? exit->input_count : 0;
    cut_body(c, entry_of(c, function)->b, entry_of(c, function), function);
    uint32_t size = MAX(c->frame_size, FIRST_PARAMETER_SLOT + results);
    vec_each (step, &c->frame_steps)
        (*step)->inputs[1] = graph_const(c->graph, TYPE_I32, size);
    return size;
}

static Cutter start_cutting(Graph *graph, Op at) {
    Cutter c = {.graph = graph, .facts = arena_array(graph->arena, Facts, graph->node_count)};
    graph_each (node, graph)
        for (const Node *outer = node; node->op == at && outer; outer = outer->parent)
            c.facts[outer->id].dissolves = true;
    vec_each (function, &graph->functions)
        c.facts[(*function)->id].dissolves = true;
    c.item = graph->functions.items[0];
    c.function = node_new(graph, OP_FUNCTION, TYPE_VOID, 0, NULL);
    c.region = graph_region(graph, REGION_LOCAL, CELL_I64);
    return c;
}

/* The item's function starts in state 0. The caller ends the loop's body, for a state that is none of them. */
static Builder open_dispatch(Cutter *c, Builder *b, Node *state) {
    c->dispatch = build_node(b, OP_LOOP, TYPE_VOID, 2, (Node *[]){state, build_int(b, 0)});
    node_add_out(c->graph, c->dispatch, TYPE_I32);
    node_add_out(c->graph, c->dispatch, TYPE_I32);
    return builder_in(c->graph, c->dispatch);
}

static void cut_functions(Cutter *c, uint32_t stack_slots) {
    uint32_t largest = 0;
    vec_each (function, &c->graph->functions) {
        uint32_t size = cut_function(c, *function);
        largest = MAX(largest, size);
    }
    c->graph->regions.items[c->region].fixed = stack_slots + largest;
    c->graph->functions.count = 1;
    c->graph->functions.items[0] = c->function;
}

void remove_calls(Graph *graph) {
    Cutter c = start_cutting(graph, OP_CALL);
    Builder b = builder_in(graph, c.function);
    b = open_dispatch(&c, &b, build_int(&b, 0));
    build_jump(&b, c.function, 0, NULL);
    cut_functions(&c, STACK_SLOTS);
}

/* Lanes that end add to one of two counters, in turn from phase to phase. So none changes the counter that a slower
 * lane is yet to read, and all see the same total. */
void unify_barriers(Graph *graph, const Node *abandon) {
    Cutter c = start_cutting(graph, OP_BARRIER);
    c.abandon = abandon;
    c.ended_region = graph_region(graph, REGION_SHARED, CELL_I32);
    graph->regions.items[c.ended_region].fixed = 2;
    Builder b = builder_in(graph, c.function);
    Node *zero = build_int(&b, 0);
    Builder leader = build_if(&b, build_binary(&b, OP_EQ, graph_index(graph, OP_LANE), zero));
    for (int32_t i = 0; i < 2; i++)
        build_store(&leader, c.ended_region, zero_base(&c), build_int(&b, i), zero);
    build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);

    Node *phases = build_node(&b, OP_LOOP, TYPE_VOID, 3, (Node *[]){zero, zero, zero});
    Node *state = node_add_out(graph, phases, TYPE_I32), *other_count = node_add_out(graph, phases, TYPE_I32);
    c.parity = node_add_out(graph, phases, TYPE_I32);
    b = builder_in(graph, phases);
    Builder running = build_scope(&b);
    c.paused = running.parent;
    running = open_dispatch(&c, &running, state);
    build_jump(&running, c.paused, 1, (Node *[]){build_int(&b, ENDED)});
    build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);
    Node *count = build_load(&b, c.ended_region, zero_base(&c), c.parity);
    Node *remain =
        build_binary(&b, OP_LT, build_binary(&b, OP_ADD, count, other_count), graph_index(graph, OP_LANE_COUNT));
    Builder exit = build_when(&b, build_not(&b, remain));
    build_jump(&exit, c.function, 0, NULL);
    build_jump(&b, phases, 3,
               (Node *[]){node_add_out(graph, c.paused, TYPE_I32), count, build_with_const(&b, OP_XOR, c.parity, 1)});
    cut_functions(&c, 0);
}
