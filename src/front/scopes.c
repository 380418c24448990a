/* Follows a method's control flow to find where arrays can stay on a device. */
#include "front/scopes.h"

enum { NO_HOOK = -1, MOST_HOOKS = 1 << 14 };

typedef struct {
    Arena *arena;
    const Step *steps;
    uint32_t count;
    uint32_t *step_at; /* by pc */
    bool *disturbs;    /* by step, as are the other arrays of this file */
} Walk;

static Walk start_walk(Arena *arena, const CallNode *node) {
    Walk w = {arena, node->steps.items, node->steps.count, arena_array(arena, uint32_t, node->code_length + 1),
              arena_array(arena, bool, node->steps.count + 1)};
    for (uint32_t i = 0; i < w.count; i++) {
        w.step_at[w.steps[i].instruction.next] = i + 1;
        w.disturbs[i] = disturbs_stay(w.steps[i].effects);
    }
    return w;
}

static uint32_t successor_count(const Walk *w, uint32_t step) {
    const Instruction *instruction = &w->steps[step].instruction;
    return bytecode_falls_through(instruction->opcode) + bytecode_has_target(instruction->opcode) +
           instruction->case_count;
}

static uint32_t successor(const Walk *w, uint32_t step, uint32_t index) {
    const Instruction *instruction = &w->steps[step].instruction;
    uint32_t pc = index < instruction->case_count ? instruction->cases[index].target
                  : index == instruction->case_count && bytecode_has_target(instruction->opcode)
                      ? (uint32_t)instruction->operand
                      : instruction->next;
    return w->step_at[pc];
}

/* Also marks each step from which a marked one can be reached, passing through none of the `stops`. */
static void spread_backward(const Walk *w, bool *marked, const bool *stops) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = w->count; i-- > 0;)
            for (uint32_t k = 0; !marked[i] && !stops[i] && k < successor_count(w, i); k++)
                changed |= marked[i] = marked[successor(w, i, k)];
    }
}

/* Whether a call that keeps arrays can come next, with nothing in between that disturbs them. */
static bool *find_worthwhile(const Walk *w) {
    bool *worthwhile = arena_array(w->arena, bool, w->count + 1);
    for (uint32_t i = 0; i < w->count; i++)
        worthwhile[i] = keeps_arrays(w->steps[i].effects);
    spread_backward(w, worthwhile, w->disturbs);
    return worthwhile;
}

/* Whether arrays may be on the device as a step is reached. Null if they never are from one iteration to the next. */
static bool *find_kept(const Walk *w, const bool *worthwhile) {
    bool *kept = arena_array(w->arena, bool, w->count + 1), loops = false;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < w->count; i++) {
            bool stays = keeps_arrays(w->steps[i].effects) || (kept[i] && worthwhile[i]);
            for (uint32_t k = 0; stays && k < successor_count(w, i); k++) {
                uint32_t next = successor(w, i, k);
                loops |= next <= i && worthwhile[next];
                changed |= !kept[next];
                kept[next] = true;
            }
        }
    }
    return loops ? kept : NULL;
}

bool *find_scope_edges(Arena *arena, const CallNode *node) {
    Walk w = start_walk(arena, node);
    const bool *worthwhile = find_worthwhile(&w);
    bool *edges = find_kept(&w, worthwhile);
    for (uint32_t i = 0; edges && i < w.count; i++)
        edges[i] = keeps_arrays(w.steps[i].effects) || (edges[i] && !worthwhile[i]);
    return edges;
}

/* The id that a step passes to a hook. */
static int32_t hook_id(const Walk *w, const ConstantPool *pool, uint32_t step) {
    const Instruction *load = &w->steps[step].instruction;
    const Instruction *call = step + 1 < w->count ? &w->steps[step + 1].instruction : load;
    if (load->opcode != BC_LDC || call->opcode != BC_INVOKESTATIC ||
        !same_text(pool_text(pool, pool_member(pool, (uint32_t)call->operand).owner, CONSTANT_CLASS), LOOP_HOOKS))
        return NO_HOOK;
    return (int32_t)u4_at(pool_entry(pool, (uint32_t)load->operand, CONSTANT_INTEGER));
}

/* Code that nothing leads to is a handler. One that another agent has added has no hook. */
static bool has_exposed_handler(const Walk *w, const bool *exposed) {
    bool *reached = arena_array(w->arena, bool, w->count + 1);
    for (uint32_t i = 0; i < w->count; i++)
        for (uint32_t k = 0; k < successor_count(w, i); k++)
            reached[successor(w, i, k)] = true;
    for (uint32_t i = 1; i < w->count; i++)
        if (!reached[i] && exposed[i])
            return true;
    return false;
}

Scope find_scope(Arena *arena, const CallNode *node) {
    Scope scope = {.loops = find_scope_edges(arena, node) != NULL, .first_id = INT32_MAX};
    Walk w = start_walk(arena, node);
    bool *is_hook = arena_array(arena, bool, w.count + 1);
    int32_t *ids = arena_array(arena, int32_t, w.count), last_id = NO_HOOK;
    for (uint32_t i = 0; scope.loops && i < w.count; i++) {
        is_hook[i] = (ids[i] = hook_id(&w, node->pool, i)) != NO_HOOK;
        scope.first_id = is_hook[i] ? MIN(scope.first_id, ids[i]) : scope.first_id;
        last_id = MAX(last_id, ids[i]);
    }
    /* Whether something may disturb the arrays before the next hook. */
    bool *exposed = arena_copy(arena, w.disturbs, w.count + 1);
    spread_backward(&w, exposed, is_hook);
    if (last_id == NO_HOOK || last_id - scope.first_id >= MOST_HOOKS || has_exposed_handler(&w, exposed))
        return scope;
    for (uint32_t i = 0; i < w.count; i++)
        w.disturbs[i] |= is_hook[i] && exposed[i + 1];
    const bool *worthwhile = find_worthwhile(&w);
    scope.loops = find_kept(&w, worthwhile) != NULL;
    scope.hook_count = (uint32_t)(last_id - scope.first_id) + 1;
    bool *keeps = arena_array(arena, bool, scope.hook_count);
    memset(keeps, true, scope.hook_count);
    for (uint32_t i = 0; i < w.count; i++)
        if (is_hook[i] && !worthwhile[i])
            keeps[ids[i] - scope.first_id] = false;
    scope.keeps = keeps;
    return scope;
}
