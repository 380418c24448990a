/* Arrays stay on a device from a call that runs streams and leaves them alone, up to the first instruction that might
 * touch them, or from which no such call can follow. */
#include "front/call_graph.h"

typedef struct {
    const CallNode *node;
    uint32_t *step_at; /* by pc */
} Walk;

static bool keeps(const Step *step) {
    return (step->effects & EFFECT_STREAM) && !disturbs_stay(step->effects);
}

static uint32_t successor_count(const Instruction *instruction) {
    return falls_through(instruction->opcode) + has_target(instruction->opcode) + instruction->case_count;
}

static uint32_t successor(const Walk *w, const Instruction *instruction, uint32_t index) {
    uint32_t pc = index < instruction->case_count ? instruction->cases[index].target
                  : index == instruction->case_count && has_target(instruction->opcode) ? (uint32_t)instruction->operand
                                                                                        : instruction->next;
    return w->step_at[pc];
}

/* By step: whether a call that keeps arrays can come next, with nothing in between that disturbs them. */
static bool *find_worthwhile(Arena *arena, const Walk *w) {
    const Step *steps = w->node->steps.items;
    bool *worthwhile = arena_array(arena, bool, w->node->steps.count + 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = w->node->steps.count; i-- > 0;) {
            bool leads = keeps(&steps[i]);
            for (uint32_t k = 0; k < successor_count(&steps[i].instruction) && !disturbs_stay(steps[i].effects); k++)
                leads |= worthwhile[successor(w, &steps[i].instruction, k)];
            changed |= leads != worthwhile[i];
            worthwhile[i] = leads;
        }
    }
    return worthwhile;
}

/* By step: whether arrays may be on the device as it is reached. */
static bool *find_kept(Arena *arena, const Walk *w, const bool *worthwhile, bool *loops) {
    const Step *steps = w->node->steps.items;
    bool *kept = arena_array(arena, bool, w->node->steps.count + 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < w->node->steps.count; i++) {
            bool stays = keeps(&steps[i]) || (kept[i] && worthwhile[i]);
            for (uint32_t k = 0; stays && k < successor_count(&steps[i].instruction); k++) {
                uint32_t next = successor(w, &steps[i].instruction, k);
                *loops |= next <= i && worthwhile[next];
                changed |= !kept[next];
                kept[next] = true;
            }
        }
    }
    return kept;
}

static bool starts_handler(const MethodBody *body, uint32_t pc) {
    vec_each (handler, &body->handlers)
        if (handler->target == pc)
            return true;
    return false;
}

ScopeEdgeVec find_scope_edges(Arena *arena, const CallNode *node, const MethodBody *body) {
    Walk w = {node, arena_array(arena, uint32_t, node->code_length + 1)};
    for (uint32_t i = 0; i < node->steps.count; i++)
        w.step_at[node->steps.items[i].instruction.next] = i + 1;
    bool loops = false;
    const bool *worthwhile = find_worthwhile(arena, &w), *kept = find_kept(arena, &w, worthwhile, &loops);
    ScopeEdgeVec edges = {0};
    for (uint32_t i = 0; loops && i < node->steps.count; i++) {
        const Step *step = &node->steps.items[i];
        if (keeps(step) || (kept[i] && !worthwhile[i]) || starts_handler(body, step->instruction.pc))
            vec_push(arena, &edges, (ScopeEdge){step->instruction.pc, keeps(step)});
    }
    return edges;
}
