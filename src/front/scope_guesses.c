/* Guesses, from one class file alone, which of its loops run streams and where they need hooks. Guessing too many
 * would put hooks in the program's own hot loops, so the effects of the class's own methods are followed. */
#include "front/scopes.h"

/* Calls within the class have the callee as their one node. */
static void guess_call(const ClassFile *file, CallNode *nodes, Step *step, bool (*is_the_programs)(const char *)) {
    MemberReference callee = pool_member(&file->pool, (uint32_t)step->instruction.operand);
    const char *owner = pool_text(&file->pool, callee.owner, CONSTANT_CLASS);
    const MethodBody *own =
        same_text(owner, class_file_name(file)) ? class_file_method(file, callee.name, callee.descriptor) : NULL;
    if (own)
        vec_push(file->pool.arena, &step->callees, &nodes[own - file->methods.items]);
    else if (*callee.name == '<' || starts_with(owner, HOOKS_PREFIX))
        step->effects = 0;
    else if (*owner != '[' && is_the_programs(owner))
        step->effects = EFFECT_STREAM;
    else if (!jdk_call_only_computes(arena_format(file->pool.arena, "%s.%s", owner, callee.name), callee.descriptor))
        step->effects = EFFECT_UNKNOWN;
}

static bool has_loop(const CallNode *node) {
    vec_each (step, &node->steps)
        if (bytecode_has_target(step->instruction.opcode) &&
            (uint32_t)step->instruction.operand <= step->instruction.pc)
            return true;
    return false;
}

/* HotSpot may refuse to compile a method that has a call between a monitor and the handler that releases it. */
static bool can_be_hooked(const MethodBody *method, const CallNode *node) {
    vec_each (step, &node->steps)
        if (step->instruction.opcode == BC_MONITORENTER || step->instruction.opcode == BC_JSR)
            return false;
    return *method->name != '<';
}

/* The handler of a `finally` covers its own first instruction, where a hook that threw would run again for ever. */
static bool hooks_handler(const MethodBody *method, uint32_t pc) {
    vec_each (handler, &method->handlers) {
        uint32_t start = handler->target;
        vec_each (own, &method->handlers)
            if (own->target == handler->target && own->start <= own->target && own->target < own->end)
                start = own->end;
        if (start == pc)
            return true;
    }
    return false;
}

WrapVec guess_scopes(const ClassFile *file, bool (*is_the_programs)(const char *class)) {
    Arena *arena = file->pool.arena;
    CallNode *nodes = arena_array(arena, CallNode, file->methods.count);
    CallNodeVec all = {0};
    for (uint32_t i = 0; i < file->methods.count; i++) {
        const MethodBody *method = &file->methods.items[i];
        nodes[i] = (CallNode){.pool = &file->pool, .code = method->code, .code_length = method->code_length};
        nodes[i].effects = method->modifiers & ACC_SYNCHRONIZED ? EFFECT_SYNCHRONIZES : 0;
        decode_steps(arena, &nodes[i]);
        vec_each (step, &nodes[i].steps)
            if (step->instruction.opcode >= BC_INVOKEVIRTUAL && step->instruction.opcode < BC_INVOKEDYNAMIC)
                guess_call(file, nodes, step, is_the_programs);
        find_stream_chains(&nodes[i]);
        vec_push(arena, &all, &nodes[i]);
    }
    spread_effects(&all);
    WrapVec wraps = {0};
    for (uint32_t i = 0; i < file->methods.count; i++) {
        const MethodBody *method = &file->methods.items[i];
        const CallNode *node = &nodes[i];
        const bool *edges = has_loop(node) && can_be_hooked(method, node) ? find_scope_edges(arena, node) : NULL;
        Vec(uint32_t) points = {0};
        for (uint32_t k = 0; edges && k < node->steps.count; k++)
            if (edges[k] || hooks_handler(method, node->steps.items[k].instruction.pc))
                vec_push(arena, &points, node->steps.items[k].instruction.pc);
        if (edges)
            vec_push(arena, &wraps,
                     (Wrap){method->name, method->descriptor, LOOP_HOOKS, .leave = "reach", .points = points.items,
                            .point_count = points.count});
    }
    return wraps;
}
