/* Chooses between inlining a method and making it a function (functions.c).
 *
 * Inlining is best, since objects stay virtual and constants reach their uses. But it can multiply the code at each
 * level of calls. So once a kernel has grown large, a long method that it calls again becomes a function that its calls
 * share, and parsing grows with the code reached. Recursion is inlined while its arguments show progress: a constant
 * depth, or the next of a chain of objects. */
#include "front/method.h"
#include "front/vectors.h"

enum { MAX_INLINED_ACTIVATIONS = 24, MAX_INLINED_NODES = 12000 };
/* In instructions parsed: about 30 ms of parsing, and about one small stream. */
enum { LARGE_KERNEL = 80000, LONG_METHOD = 400 };

static bool shows_no_progress(Value before, Value now, const Frame *frame) {
    if (before.kind == VALUE_PRIMITIVE)
        return before.node == now.node || now.node->op != OP_CONST;
    if (now.kind == VALUE_VIRTUAL)
        return now.object >= frame->heap_base || (before.kind == VALUE_VIRTUAL && before.object == now.object);
    if (now.kind == VALUE_NULL)
        return before.kind == VALUE_NULL;
    return now.kind != VALUE_REFERENCE || before.set == now.set;
}

static void limit_inlined_recursion(Compiler *c, const Call *call) {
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
            call->method->form = METHOD_RECURSIVE;
            restart(c);
        }
    }
}

/* A function gets copies of virtual objects, which it may not change, and no scratch arrays. */
static bool can_be_passed(const Compiler *c, Value value, uint32_t depth) {
    if (value.kind != VALUE_VIRTUAL || object_of(c, value)->real.kind != VALUE_NONE)
        return value.kind != VALUE_SCRATCH;
    const Object *object = object_of(c, value);
    bool can = depth < 8 && !c->sites.items[object->sites->items[0]].is_thread_state &&
               !starts_with(object->class->name, "java/util/stream/");
    for (uint32_t i = 0; i < object->count; i++)
        can = can && can_be_passed(c, object->fields[i], depth + 1);
    return can;
}

/* The JDK's code relies most on constants, and a constructor changes its object. */
static bool is_worth_sharing(const Compiler *c, const Method *method) {
    bool is_own = method->owner->loader != 0 && !method->owner->hidden && *method->name != '<';
    return is_own && method->inlined_work >= LONG_METHOD && map_get(&c->inlinings, (uintptr_t)method, 0);
}

bool should_inline(Compiler *c, const Call *call) {
    Method *method = call->method;
    if (method->form == METHOD_RECURSIVE)
        return false;
    limit_inlined_recursion(c, call);
    if (method->form == METHOD_INLINED && is_worth_sharing(c, method))
        method->form = METHOD_SHARED;
    if (!c->is_large && c->work > LARGE_KERNEL && !c->graph->vector_length) {
        c->is_large = true;
        fix_short_lengths(c);
    }
    bool is_shared =
        c->is_large && method->form == METHOD_SHARED && (!method->changes_arguments || c->shares_any_method);
    for (uint32_t i = 0; i < call->slot_count && is_shared; i++)
        is_shared = can_be_passed(c, call->arguments[i], 0);
    return !is_shared;
}

void note_inlined(Compiler *c, Method *method, uint64_t work_before) {
    method->inlined_work = MAX(method->inlined_work, c->work - work_before);
    if (method->inlined_work >= LONG_METHOD)
        map_put(c->arena, &c->inlinings, (uintptr_t)method, 0, method);
}

void note_changed_object(Compiler *c, uint32_t object) {
    for (const Frame *frame = c->frame; frame && object < frame->heap_base; frame = frame->caller) {
        frame->method->changes_arguments = true;
        if (frame->function && frame->method->form == METHOD_SHARED && !c->shares_any_method)
            restart(c);
        if (frame->function)
            return;
    }
}

void share_more_methods(Compiler *c) {
    if (c->is_large && !c->shares_any_method) {
        c->shares_any_method = true;
        restart(c);
    }
}

bool inline_callers(Compiler *c) {
    bool changed = false;
    for (const Frame *frame = c->frame; frame; frame = frame->caller) {
        if (frame->method->form == METHOD_RECURSIVE)
            return false;
        changed |= frame->function != NULL;
        frame->method->form = METHOD_ALWAYS_INLINED;
    }
    if (changed)
        restart(c);
    return true;
}
