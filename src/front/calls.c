/* Dispatches calls, asks the graph producers for them, and inlines bytecode. */
#include "classfile/wrap.h"
#include "front/method.h"
#include "front/vectors.h"

enum { MAX_NODES = 150000, MAX_INLINE_DEPTH = 200, MAX_DISPATCH_TARGETS = 32 };
/* Code that is taken back, and whole attempts, keep their memory, so this bounds the time that parsing takes too. */
enum { MAX_PARSER_BYTES = 512 << 20 };

uint32_t argument_slots(const char *descriptor) {
    uint32_t slots = 0;
    for (const char *type = descriptor + 1; *type != ')'; type = descriptor_skip(type))
        slots += descriptor_slots(type);
    return slots;
}

void enter_frame(Compiler *c, Frame *frame, Method *method, const Value *arguments, uint32_t slot_count) {
    Frame *caller = c->frame;
    uint64_t position = caller ? hash_combine(caller->context, caller->pc) : 0;
    *frame = (Frame){.caller = caller,
                     .method = method,
                     .arguments = arguments,
                     .context = hash_combine(position, (uintptr_t)method),
                     .depth = caller ? caller->depth + 1 : 0,
                     .heap_base = c->heap.count,
                     .first_node = c->graph->node_count};
    vec_reserve(c->arena, &frame->slots, method->max_locals + 8);
    frame->slots.count = method->max_locals;
    for (uint32_t i = 0; i < slot_count; i++)
        frame->slots.items[i] = arguments[i];
    c->frame = frame;
}

static bool inline_bytecode(Compiler *c, Call *call) {
    /* The log of arrivals points into the frame, and may outlive the call. */
    Frame *frame = arena_new(c->arena, Frame);
    enter_frame(c, frame, call->method, call->arguments, call->slot_count);
    uint64_t work = c->work;
    open_label(c, &frame->exit);
    parse_body(c);
    note_inlined(c, call->method, work);
    bool returned = close_with_result(c, &frame->exit, frame->heap_base, &call->result);
    c->frame = frame->caller;
    return returned;
}

Produced produce_from_bytecode(Compiler *c, Call *call) {
    Method *method = call->method;
    if (method->modifiers & (ACC_NATIVE | ACC_ABSTRACT))
        return produced(unsupported(c, "it calls the %s method %s",
                                    method->modifiers & ACC_NATIVE ? "native" : "abstract",
                                    method_display_name(c, method)));
    if ((method->modifiers & ACC_SYNCHRONIZED) &&
        ((method->modifiers & ACC_STATIC) || !is_private(c, call->arguments[0])))
        return produced(unsupported(c, "it calls the synchronized method %s", method_display_name(c, method)));
    if (!method->flow) {
        c->classes->load_code(c->classes, method);
        method->flow = flow_analyze(c->arena, method);
    }
    if (c->graph->node_count > MAX_NODES / 2)
        share_more_methods(c);
    if (c->graph->node_count > size_limit(c, MAX_NODES) || c->arena->size > MAX_PARSER_BYTES ||
        (c->frame && c->frame->depth > MAX_INLINE_DEPTH))
        decline(c, "it is too large to compile");
    return produced(should_inline(c, call) ? inline_bytecode(c, call) : call_function(c, call));
}

/* A wrapped method is inlined as if it had no hooks, and none diverts it. */
static Produced produce_hook(Compiler *c, Call *call) {
    if (call->method->owner->loader != 0 || !starts_with(call->method->owner->name, HOOKS_PREFIX))
        return PRODUCER_PASSED;
    const char *type = descriptor_result(call->method->descriptor);
    call->result = *type == 'V' ? (Value){.kind = VALUE_NONE} : zero_value(c, descriptor_cell(type));
    return PRODUCER_RETURNED;
}

static bool ask_producers(Compiler *c, Call *call, GraphProducer users) {
    const GraphProducer producers[] = {produce_hook,
                                       produce_exclusion,
                                       users,
                                       c->device_producer,
                                       produce_intrinsic,
                                       produce_atomic,
                                       produce_buffer_access,
                                       produce_segment_method,
                                       produce_unsafe_warning,
                                       produce_vector_operation,
                                       produce_substitution,
                                       produce_from_bytecode};
    Checkpoint start = checkpoint(c);
    uint32_t outer_obstacle = c->obstacle;
    c->obstacle = 0;
    Produced outcome = PRODUCER_PASSED;
    for (size_t i = 0; i < COUNT_OF(producers) && outcome == PRODUCER_PASSED; i++)
        outcome = producers[i] ? producers[i](c, call) : PRODUCER_PASSED;
    if (outcome != PRODUCER_RETURNED) {
        uint32_t reason = discard_doomed(c, start);
        build_fault(&c->b, reason);
    }
    if (outer_obstacle || outcome == PRODUCER_RETURNED)
        c->obstacle = outer_obstacle;
    return outcome == PRODUCER_RETURNED;
}

bool invoke(Compiler *c, Call *call) {
    return ask_producers(c, call, produce_for_user);
}

bool invoke_unreplaced(Compiler *c, Call *call) {
    return ask_producers(c, call, NULL);
}

bool invoke_named(Compiler *c, const char *class_name, const char *name, const char *descriptor, const Value *arguments,
                  Value *result) {
    Class *class = c->classes->find(c->classes, NULL, class_name);
    Call call = {.method = class ? class_declared_method(class, name, descriptor) : NULL};
    if (!call.method)
        bail(c->arena, STATUS_BUG, "%s.%s%s is missing", class_name, name, descriptor);
    call.slot_count = argument_slots(descriptor) + !(call.method->modifiers & ACC_STATIC);
    call.arguments = arena_copy(c->arena, arguments, call.slot_count * sizeof *arguments);
    bool returned = require_initialized(c, class) && invoke(c, &call);
    *result = call.result;
    return returned;
}

/* What a call runs for one class of receiver. */
typedef struct {
    Class *class; /* if classes that share the method still differ: lambdas, and arrays for clone() */
    Method *method;
    IndexVec groups;
} Target;

static Target select_target(Compiler *c, Class *receiver, Method *resolved) {
    Method *method = class_select_method(c->arena, receiver, resolved);
    bool by_class = receiver->lambda ? method && (method->modifiers & ACC_ABSTRACT) : class_is_array(receiver);
    return (Target){.class = by_class ? receiver : NULL, .method = method};
}

static bool invoke_target(Compiler *c, const Target *target, Call *call) {
    if (!target->method)
        return unsupported(c, "no single method implements %s", method_display_name(c, call->method));
    call->method = target->method;
    return target->class && target->class->lambda ? invoke_lambda(c, target->class, call) : invoke(c, call);
}

static bool dispatch(Compiler *c, Call *call, const Target *targets, uint32_t count) {
    Value receiver = call->arguments[0];
    uint32_t heap_base = c->heap.count;
    Label *done = arena_new(c->arena, Label);
    open_label(c, done);
    for (const Target *target = targets; target < targets + count; target++) {
        const Set *groups = set_of(c, target->groups.count, target->groups.items);
        State before = snapshot(c, &(ValueVec){call->arguments, call->slot_count, call->slot_count});
        Builder outer = c->b;
        if (target < targets + count - 1)
            c->b = build_when(&outer, is_in_groups(c, receiver, groups));
        Call branch = {call->method, before.slots.items, call->slot_count, {.kind = VALUE_NONE}};
        branch.arguments[0] = narrow_reference(c, receiver, groups, false);
        if (invoke_target(c, target, &branch))
            leave_with(c, done, branch.result);
        c->b = outer;
        c->heap = before.heap;
    }
    return close_with_result(c, done, heap_base, &call->result);
}

bool invoke_virtual(Compiler *c, Call *call) {
    if (!require_non_null(c, call->arguments))
        return false;
    Value receiver = call->arguments[0];
    Class *exact = exact_class(c, receiver);
    if (exact) {
        Target only = select_target(c, exact, call->method);
        return class_is_subtype(exact, call->method->owner) ? invoke_target(c, &only, call) : fault(c, "a cast fails");
    }
    /* The verifier does not check interface types. */
    if (!check_cast(c, call->arguments, call->method->owner) || !require_non_null(c, call->arguments))
        return false;
    Vec(Target) targets = {0};
    set_each (group, call->arguments[0].set) {
        Target selected = select_target(c, group_class(c, *group), call->method);
        uint32_t i = 0;
        while (i < targets.count &&
               (targets.items[i].method != selected.method || targets.items[i].class != selected.class))
            i++;
        if (i == targets.count)
            vec_push(c->arena, &targets, selected);
        vec_push(c->arena, &targets.items[i].groups, *group);
    }
    if (targets.count > MAX_DISPATCH_TARGETS)
        return unsupported(c, "%s has more than %d implementations", method_display_name(c, call->method),
                           MAX_DISPATCH_TARGETS);
    return dispatch(c, call, targets.items, targets.count);
}
