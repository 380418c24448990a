#include "front/call_graph.h"

/* Calls past this many methods count as unresolved. */
enum { MOST_METHODS = 1000 };

static CallNode *node_of(CallGraph *graph, Method *method) {
    CallNode *node = map_get(&graph->by_method, (uintptr_t)method, 0);
    if (node || graph->nodes.count >= MOST_METHODS)
        return node;
    if (!method->code)
        graph->classes->load_code(graph->classes, method);
    node = arena_new(graph->arena, CallNode);
    *node = (CallNode){.index = graph->nodes.count, .method = method};
    node->effects = method->modifiers & ACC_SYNCHRONIZED ? EFFECT_SYNCHRONIZES : 0;
    vec_push(graph->arena, &graph->nodes, node);
    node->pool = &method->owner->pool;
    node->code = method->code;
    node->code_length = method->code_length;
    map_put(graph->arena, &graph->by_method, (uintptr_t)method, 0, node);
    return node;
}

static unsigned element_effects(uint8_t opcode) {
    static const Cell cells[] = {CELL_I32, CELL_I64, CELL_F32, CELL_F64, CELL_REF, CELL_I8, CELL_U16, CELL_I16};
    bool stores = opcode >= BC_IASTORE;
    Cell cell = cells[opcode - (stores ? BC_IASTORE : BC_IALOAD)];
    return EFFECT_ORDERED | (stores || cell != CELL_REF ? 1U << cell : 0);
}

static unsigned own_effects(const CallNode *node, const Instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    if ((opcode >= BC_IALOAD && opcode <= BC_SALOAD) || (opcode >= BC_IASTORE && opcode <= BC_SASTORE))
        return element_effects(opcode);
    if (opcode == BC_MONITORENTER || opcode == BC_MONITOREXIT)
        return EFFECT_SYNCHRONIZES | EFFECT_ORDERED;
    bool is_dynamic = opcode == BC_LDC && pool_tag(node->pool, (uint32_t)instruction->operand) == CONSTANT_DYNAMIC;
    return opcode == BC_JSR || opcode == BC_RET || is_dynamic ? EFFECT_UNKNOWN : 0;
}

static void resolve_step(CallGraph *graph, const CallNode *node, Step *step) {
    uint8_t opcode = step->instruction.opcode;
    if ((opcode >= BC_GETSTATIC && opcode <= BC_PUTFIELD) || opcode == BC_NEW)
        step->effects = field_effects(graph, node, &step->instruction);
    if (opcode < BC_INVOKEVIRTUAL || opcode > BC_INVOKEDYNAMIC)
        return;
    MethodVec targets = classify_call(graph, node, step);
    vec_each (target, &targets) {
        CallNode *callee = node_of(graph, *target);
        if (callee)
            vec_push(graph->arena, &step->callees, callee);
        else
            *step = (Step){step->instruction, EFFECT_UNKNOWN, CALL_UNRESOLVED, step->name};
    }
}

void decode_steps(Arena *arena, CallNode *node) {
    bool *is_target = node->is_target = arena_array(arena, bool, node->code_length + 1);
    for (Instruction at = {0}; at.next < node->code_length;) {
        at = bytecode_decode(arena, node->code, node->code_length, at.next);
        vec_push(arena, &node->steps, (Step){at, own_effects(node, &at)});
        if (bytecode_has_target(at.opcode))
            is_target[at.operand] = true;
        for (uint32_t i = 0; i < at.case_count; i++)
            is_target[at.cases[i].target] = true;
    }
    /* Code that nothing jumps or falls to is a handler. */
    vec_each (step, &node->steps)
        if (!bytecode_falls_through(step->instruction.opcode) && step->instruction.next < node->code_length &&
            !is_target[step->instruction.next])
            node->effects |= EFFECT_ORDERED;
}

static bool gather_effects(CallNode *node) {
    unsigned before = node->effects;
    vec_each (step, &node->steps) {
        /* A reference to a kernel runs nothing, but a call of one does. */
        if (step->instruction.opcode != BC_INVOKEDYNAMIC)
            vec_each (callee, &step->callees)
                step->effects |= (*callee)->effects;
        node->effects |= step->effects;
    }
    return node->effects != before;
}

void spread_effects(const CallNodeVec *nodes) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = nodes->count; i-- > 0;)
            changed |= gather_effects(nodes->items[i]);
    }
}

CallNode *call_graph_add(CallGraph *graph, Method *method) {
    CallNode *root = node_of(graph, method);
    for (; graph->scanned < graph->nodes.count; graph->scanned++) {
        CallNode *node = graph->nodes.items[graph->scanned];
        decode_steps(graph->arena, node);
        vec_each (step, &node->steps)
            resolve_step(graph, node, step);
        find_stream_chains(node);
    }
    spread_effects(&graph->nodes);
    return root;
}
