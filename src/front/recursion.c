/* Recursion is inlined while its arguments show progress (a constant depth, the next of a chain of objects).
 * Otherwise the method becomes a function, which takes and returns virtual objects by value. Its parameters and
 * results are found as a loop's are: guess, parse, widen. Targets fault when calls nest too deep. */
#include "front/compiler.h"

enum { MAX_INLINED_ACTIVATIONS = 24, MAX_INLINED_NODES = 12000, MAX_FUNCTION_ATTEMPTS = 24 };

typedef struct Recursion {
    Label calls;           /* the outer call, and those in the function's body */
    Vec(Arrival) too_soon; /* calls that were met before anything was known to return */
    Merge results;
    bool returns;
} Recursion;

static bool shows_no_progress(Value before, Value now, const Frame *frame) {
    if (before.kind == VALUE_PRIMITIVE)
        return before.node == now.node || now.node->op != OP_CONST;
    if (now.kind == VALUE_VIRTUAL)
        return now.object >= frame->heap_base || (before.kind == VALUE_VIRTUAL && before.object == now.object);
    return now.kind != VALUE_REFERENCE || before.set == now.set;
}

void limit_inlined_recursion(Compiler *c, const Call *call) {
    uint32_t activations = 0;
    for (const Frame *frame = c->frame; frame; frame = frame->caller) {
        if (frame->method != call->method)
            continue;
        bool stuck = true;
        for (uint32_t i = 0; i < call->slot_count; i++)
            stuck &= shows_no_progress(frame->arguments[i], call->arguments[i], frame);
        /* The JDK's stream code re-enters itself for each nested stream, with new objects each time. */
        bool nests = call->method->owner->loader == 0;
        activations++;
        if ((stuck && (!nests || activations > 4)) || activations > MAX_INLINED_ACTIVATIONS ||
            (!nests && c->graph->node_count - frame->first_node > MAX_INLINED_NODES)) {
            call->method->recursive = true;
            restart(c);
        }
    }
}

/* The callee works on copies, and may return one. */
static void freeze(Compiler *c, Value value) {
    if (value.kind != VALUE_VIRTUAL || object_of(c, value)->frozen || object_of(c, value)->real.kind != VALUE_NONE)
        return;
    Object *object = c->heap.items[value.object] = object_copy(c, object_of(c, value));
    object->frozen = true;
    for (uint32_t i = 0; i < object->count; i++)
        freeze(c, object->fields[i]);
}

static Merge merge_by_value(Compiler *c, Op owner, const Label *label) {
    Merge merge = {.kind = MERGE_BY_VALUE, .owner = node_new(c->graph, owner, TYPE_VOID, 0, NULL)};
    merge_arrivals(c, &merge, label->arrivals.items, label->arrivals.count);
    return merge;
}

static Value receive_result(Compiler *c, const Recursion *recursion, Node *call) {
    Merge merge = {.kind = MERGE_BY_VALUE, .owner = call, .state.heap = c->heap};
    merge_arrivals(c, &merge, &(Arrival){NULL, recursion->results.state}, 1);
    c->heap = merge.state.heap;
    return merge.state.slots.items[0];
}

static bool call_again(Compiler *c, Call *call, Recursion *recursion, State arguments) {
    if (!recursion->returns) {
        vec_push(c->arena, &recursion->too_soon, (Arrival){NULL, arguments});
        return fault(c, "its recursion never ends");
    }
    Node *node = build_node(&c->b, OP_CALL, TYPE_VOID, 0, NULL);
    node->target = recursion->calls.target;
    arrive(c, &recursion->calls, node, arguments);
    call->result = receive_result(c, recursion, node);
    return true;
}

/* Returns the label that the function's returns arrive at. */
static Label *parse_function(Compiler *c, const Call *call, Recursion *recursion, const Merge *parameters) {
    Builder outer = c->b;
    ObjectVec outer_heap = c->heap;
    c->heap = parameters->state.heap;
    c->heap = snapshot(c, &parameters->state.slots).heap;
    c->b = builder_in(c->graph, parameters->owner);
    Frame *frame = arena_new(c->arena, Frame);
    enter_frame(c, frame, call->method, parameters->state.slots.items, call->slot_count);
    frame->recursion = recursion;
    frame->exit.target = recursion->calls.target = parameters->owner;
    if (recursion->returns)
        vec_push(c->arena, &frame->exit.arrivals, (Arrival){NULL, recursion->results.state});
    parse_body(c);
    c->frame = frame->caller;
    c->b = outer;
    c->heap = outer_heap;
    return &frame->exit;
}

static bool build_function(Compiler *c, Call *call, State arguments) {
    Recursion *recursion = arena_new(c->arena, Recursion);
    Label *calls = &recursion->calls;
    State guess = snapshot(c, &arguments.slots);
    vec_each (slot, &guess.slots)
        *slot = unknown_like(c, *slot);
    vec_push(c->arena, &calls->arrivals, (Arrival){NULL, arguments});
    vec_push(c->arena, &calls->arrivals, (Arrival){NULL, guess});
    Merge assumed = merge_by_value(c, OP_FUNCTION, calls);
    Checkpoint start = checkpoint(c);
    for (int attempt = 0; attempt < MAX_FUNCTION_ATTEMPTS; attempt++) {
        Node *node = build_node(&c->b, OP_CALL, TYPE_VOID, 0, NULL);
        calls->arrivals.count = recursion->too_soon.count = 0;
        vec_push(c->arena, &calls->arrivals, (Arrival){node, arguments});
        vec_push(c->arena, &calls->arrivals, (Arrival){NULL, assumed.state});
        const Label *exit = parse_function(c, call, recursion, &assumed);
        vec_each (arrival, &recursion->too_soon)
            vec_push(c->arena, &calls->arrivals, *arrival);
        Merge found = merge_by_value(c, OP_FUNCTION, calls);
        bool settled = found.signature == assumed.signature;
        if (exit->arrivals.count) {
            Merge results = merge_by_value(c, OP_SCOPE, exit);
            settled &= recursion->returns && results.signature == recursion->results.signature;
            recursion->results = results;
            recursion->returns = true;
        }
        if (settled && !recursion->returns)
            return false;
        if (settled) {
            pass_inputs(&found, calls->arrivals.items, calls->arrivals.count);
            pass_inputs(&recursion->results, exit->arrivals.items, exit->arrivals.count);
            node->target = assumed.owner;
            vec_push(c->arena, &c->graph->functions, assumed.owner);
            call->result = receive_result(c, recursion, node);
            return true;
        }
        assumed = found;
        roll_back(c, start);
    }
    decline(c, "the objects that a recursive method passes keep changing form");
}

bool call_function(Compiler *c, Call *call) {
    for (uint32_t i = 0; i < call->slot_count; i++)
        freeze(c, call->arguments[i]);
    State arguments = snapshot(c, &(ValueVec){call->arguments, call->slot_count, call->slot_count});
    for (Frame *frame = c->frame; frame; frame = frame->caller)
        if (frame->recursion && frame->method == call->method)
            return call_again(c, call, frame->recursion, arguments);
    return build_function(c, call, arguments);
}
