/* Calls that are not inlined. A function takes and returns virtual objects by value, and is specialised on the *form*
 * of its arguments: their classes, their links and their integer constants. Calls with the same form share it.
 *
 * Its parameters and results are found as a loop's are: guess, parse, widen. Targets fault when calls nest too deep. */
#include "front/compiler.h"

enum { MAX_FUNCTION_ATTEMPTS = 24 };
/* A method's later forms leave its integer arguments open. */
enum { MOST_CONSTANT_FORMS = 6 };

typedef struct Function {
    uint64_t form;
    Label calls;           /* the first call, and those in its own body */
    Vec(Arrival) too_soon; /* calls that were met before anything was known to return */
    Merge parameters, results;
    Vec(Use) uses;
    bool returns;
    bool is_provisional; /* it calls a function that is still being built, and may yet be built again */
} Function;

/* Copies a state's objects for a merge by value, and gives each a site of that merge's own. */
typedef struct {
    Compiler *c;
    State state;
    uint64_t context; /* names the sites */
    uint32_t *orders; /* by object: 1 + how many were met before it */
    uint32_t count;
} Renaming;

static Renaming start_renaming(Compiler *c, const State *state, uint64_t context) {
    ObjectVec heap = c->heap;
    c->heap = state->heap;
    State copy = snapshot(c, &state->slots);
    c->heap = heap;
    return (Renaming){c, copy, context, arena_array(c->arena, uint32_t, copy.heap.count)};
}

static bool is_unreal(const State *state, Value value) {
    return value.kind == VALUE_VIRTUAL && state->heap.items[value.object]->real.kind == VALUE_NONE;
}

static uint64_t form_of_node(const Node *node) {
    return node && node->op == OP_CONST ? (uint64_t)node->value << 1 | 1 : 0;
}

/* Leaves open all but the integer constants of a value. Gives a hash of what is left, the same in every attempt. */
static uint64_t generalize(Renaming *r, Value *value) {
    Compiler *c = r->c;
    if (value->kind == VALUE_VIRTUAL && !is_unreal(&r->state, *value)) {
        Value real = r->state.heap.items[value->object]->real;
        *value = narrow_reference(c, real, real.set, !node_is_const(value->present, true));
    }
    if (value->kind == VALUE_PRIMITIVE && (value->node->op != OP_CONST || type_is_real(value->node->type)))
        *value = unknown_like(c, *value);
    if (value->kind == VALUE_PRIMITIVE)
        return form_of_node(value->node);
    if (value->kind == VALUE_REFERENCE) {
        if (value->nullable || !single_group(c, *value))
            value->node = unknown_like(c, primitive(value->node)).node;
        return hash_combine(hash_combine((uintptr_t)value->set, value->nullable), form_of_node(value->length));
    }
    if (value->kind != VALUE_VIRTUAL)
        return value->kind;
    if (value->present->op != OP_CONST)
        value->present = unknown_like(c, primitive(value->present)).node;
    uint64_t form = hash_combine(form_of_node(value->present), r->orders[value->object]);
    if (r->orders[value->object])
        return form;
    r->orders[value->object] = ++r->count;
    Object *object = r->state.heap.items[value->object] = object_copy(c, r->state.heap.items[value->object]);
    form = hash_combine(hash_combine(form, (uintptr_t)object->class), generalize(r, &object->origin));
    for (uint32_t i = 0; i < object->count; i++)
        form = hash_combine(form, generalize(r, &object->fields[i]));
    return form;
}

/* The callee works on copies. If it needs more, the callers' objects must go to memory. */
static void name_parameters(Renaming *guess, State *arguments) {
    Compiler *c = guess->c;
    for (uint32_t i = 0; i < arguments->heap.count; i++) {
        if (!guess->orders[i])
            continue;
        Object *passed = arguments->heap.items[i] = object_copy(c, arguments->heap.items[i]);
        uint32_t site = site_at(c, guess->context, guess->orders[i], passed->class);
        c->sites.items[site].stands_for = set_union(c, c->sites.items[site].stands_for, passed->sites);
        passed->sites = guess->state.heap.items[i]->sites = set_of(c, 1, &site);
        passed->frozen = guess->state.heap.items[i]->frozen = true;
    }
}

static void freeze(Compiler *c, ObjectVec *heap, Value value) {
    if (!is_unreal(&(State){.heap = *heap}, value) || heap->items[value.object]->frozen)
        return;
    Object *object = heap->items[value.object] = object_copy(c, heap->items[value.object]);
    object->frozen = true;
    for (uint32_t i = 0; i < object->count; i++)
        freeze(c, heap, object->fields[i]);
}

static Merge merge_by_value(Compiler *c, Op owner, const Arrival *arrivals, uint32_t count) {
    Merge merge = {.kind = MERGE_BY_VALUE, .owner = node_new(c->graph, owner, TYPE_VOID, 0, NULL)};
    merge_arrivals(c, &merge, arrivals, count);
    return merge;
}

/* The objects that the function made are as good as made by this call, which alone decides whether they go to memory.
 * Any other is a copy of an argument, which may then be neither changed nor compared. */
static void adopt_objects(Compiler *c, const Call *call, uint32_t first) {
    uint64_t context = hash_combine(hash_combine(c->frame ? c->frame->context : 0, c->frame ? c->frame->pc : 0),
                                    (uintptr_t)call->method);
    uint32_t end = c->heap.count;
    for (uint32_t i = first; i < end; i++) {
        Object *object = c->heap.items[i];
        uint32_t site = site_at(c, context, i - first, object->class);
        c->sites.items[site].fits_scratch = false;
        for (uint32_t slot = 0; slot < call->slot_count && object->frozen; slot++)
            freeze(c, &c->heap, call->arguments[slot]);
        if (!object->frozen)
            object->sites = set_of(c, 1, &site);
    }
    for (uint32_t i = first; i < end; i++)
        if (!c->heap.items[i]->frozen && c->sites.items[c->heap.items[i]->sites->items[0]].level == LEVEL_HEAP)
            materialize(c, (Value){.kind = VALUE_VIRTUAL, .object = i, .present = build_bool(&c->b, true)});
}

static void receive_result(Compiler *c, Call *call, const Function *function, Node *node, bool is_recursive) {
    uint32_t first = c->heap.count;
    Merge merge = {.kind = MERGE_BY_VALUE, .owner = node, .state.heap = c->heap};
    merge_arrivals(c, &merge, &(Arrival){NULL, function->results.state}, 1);
    node->target = function->parameters.owner;
    c->heap = merge.state.heap;
    call->result = merge.state.slots.items[0];
    /* A recursion that builds a chain is found by its sites, so those must stay. */
    if (!is_recursive)
        adopt_objects(c, call, first);
}

static bool call_again(Compiler *c, Call *call, Function *function) {
    for (const Frame *frame = c->frame; frame->function != function; frame = frame->caller)
        if (frame->function)
            frame->function->is_provisional = true;
    for (uint32_t i = 0; i < call->slot_count; i++)
        freeze(c, &c->heap, call->arguments[i]);
    State arguments = snapshot(c, &(ValueVec){call->arguments, call->slot_count, call->slot_count});
    if (!function->returns) {
        vec_push(c->arena, &function->too_soon, (Arrival){NULL, arguments});
        return fault(c, "its recursion never ends");
    }
    Node *node = build_node(&c->b, OP_CALL, TYPE_VOID, 0, NULL);
    arrive(c, &function->calls, node, arguments);
    receive_result(c, call, function, node, true);
    return true;
}

/* Returns the label that the function's returns arrive at. */
static Label *parse_function(Compiler *c, const Call *call, Function *function) {
    const Merge *parameters = &function->parameters;
    Builder outer = c->b;
    ObjectVec outer_heap = c->heap;
    c->heap = parameters->state.heap;
    c->heap = snapshot(c, &parameters->state.slots).heap;
    c->b = builder_in(c->graph, parameters->owner);
    Frame *frame = arena_new(c->arena, Frame);
    enter_frame(c, frame, call->method, parameters->state.slots.items, call->slot_count);
    frame->context = function->form;
    frame->function = function;
    frame->exit.target = function->calls.target = parameters->owner;
    if (function->returns)
        vec_push(c->arena, &frame->exit.arrivals, (Arrival){NULL, function->results.state});
    parse_body(c);
    c->frame = frame->caller;
    c->b = outer;
    c->heap = outer_heap;
    return &frame->exit;
}

/* The code around its first call may be taken back, so each call brings the function's uses with it. */
static void keep_uses(Compiler *c, Function *function, uint32_t first) {
    Map seen = {0};
    for (const Use *use = c->uses.items + first; use < c->uses.items + c->uses.count; use++) {
        uint64_t what = (uint64_t)use->subject << 32 | use->field;
        if (!map_get(&seen, what, use->kind))
            vec_push(c->arena, &function->uses, *use);
        map_put(c->arena, &seen, what, use->kind, function);
    }
    c->uses.count = first;
}

/* False if it cannot return. */
static bool build_function(Compiler *c, const Call *call, Function *function, const Arrival *guesses) {
    Label *calls = &function->calls;
    function->parameters = merge_by_value(c, OP_FUNCTION, guesses, 2);
    Checkpoint start = checkpoint(c);
    for (int attempt = 0; attempt < MAX_FUNCTION_ATTEMPTS; attempt++) {
        calls->arrivals.count = function->too_soon.count = 0;
        vec_push(c->arena, &calls->arrivals, (Arrival){NULL, function->parameters.state});
        const Label *exit = parse_function(c, call, function);
        bool recurses = calls->arrivals.count + function->too_soon.count > 1;
        vec_each (arrival, &function->too_soon)
            vec_push(c->arena, &calls->arrivals, *arrival);
        Merge found = merge_by_value(c, OP_FUNCTION, calls->arrivals.items, calls->arrivals.count);
        bool settled = !recurses || found.signature == function->parameters.signature;
        if (exit->arrivals.count) {
            Merge results = merge_by_value(c, OP_SCOPE, exit->arrivals.items, exit->arrivals.count);
            settled &= !recurses || (function->returns && results.signature == function->results.signature);
            function->results = results;
            function->returns = true;
        }
        if (settled && function->returns) {
            pass_inputs(&found, calls->arrivals.items, calls->arrivals.count);
            pass_inputs(&function->results, exit->arrivals.items, exit->arrivals.count);
            vec_push(c->arena, &c->graph->functions, function->parameters.owner);
            keep_uses(c, function, start.uses);
        }
        if (settled)
            return function->returns;
        function->parameters = found;
        roll_back(c, start);
    }
    decline(c, "the objects that a recursive method passes keep changing form");
}

/* Counts the method's forms, in all attempts. */
static bool keeps_constants(Compiler *c, const Method *method, uint64_t form) {
    for (uint64_t i = 0; i < MOST_CONSTANT_FORMS && method->form != METHOD_RECURSIVE; i++) {
        const uint64_t *known = map_get(&c->constant_forms, (uintptr_t)method, i);
        if (!known)
            map_put(c->arena, &c->constant_forms, (uintptr_t)method, i, arena_copy(c->arena, &form, sizeof form));
        if (!known || *known == form)
            return true;
    }
    return false;
}

/* The most that a function may assume of these arguments. Its context is its form. */
static Renaming guess_parameters(Compiler *c, const Method *method, const State *arguments) {
    Renaming guess = start_renaming(c, arguments, (uintptr_t)method);
    uint64_t constants = 0;
    vec_each (slot, &guess.state.slots) {
        constants = hash_combine(constants, slot->kind == VALUE_PRIMITIVE ? generalize(&guess, slot) : 0);
        guess.context = hash_combine(guess.context, slot->kind == VALUE_PRIMITIVE ? 0 : generalize(&guess, slot));
    }
    if (keeps_constants(c, method, constants))
        guess.context = hash_combine(guess.context, constants);
    else
        vec_each (slot, &guess.state.slots)
            *slot = unknown_like(c, *slot);
    return guess;
}

bool call_function(Compiler *c, Call *call) {
    for (Frame *frame = c->frame; frame && call->method->form == METHOD_RECURSIVE; frame = frame->caller)
        if (frame->function && frame->method == call->method)
            return call_again(c, call, frame->function);
    State arguments = snapshot(c, &(ValueVec){call->arguments, call->slot_count, call->slot_count});
    Renaming guess = guess_parameters(c, call->method, &arguments);
    name_parameters(&guess, &arguments);
    Function *function = map_get(&c->functions, guess.context, 0);
    if (!function) {
        function = arena_copy(c->arena, &(Function){guess.context}, sizeof *function);
        if (!build_function(c, call, function, (Arrival[]){{NULL, arguments}, {NULL, guess.state}}))
            return false;
        if (!function->is_provisional)
            map_put(c->arena, &c->functions, guess.context, 0, function);
    }
    vec_each (kept, &function->uses)
        use(c, kept->kind, kept->subject, kept->field);
    Node *node = build_node(&c->b, OP_CALL, TYPE_VOID, 0, NULL);
    Arrival arrivals[] = {{node, arguments}, {NULL, function->parameters.state}};
    Merge passed = merge_by_value(c, OP_FUNCTION, arrivals, COUNT_OF(arrivals));
    if (passed.signature != function->parameters.signature)
        bail(c->arena, STATUS_BUG, "a call of %s does not fit its function", method_display_name(c, call->method));
    pass_inputs(&passed, arrivals, COUNT_OF(arrivals));
    receive_result(c, call, function, node, false);
    return true;
}

bool is_in_function(const Compiler *c) {
    const Frame *frame = c->frame;
    while (frame && !frame->function)
        frame = frame->caller;
    return frame != NULL;
}
