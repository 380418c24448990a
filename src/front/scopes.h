/* Arrays stay on a device from a call that runs streams and leaves them alone, up to the first instruction that might
 * touch them, or from which no such call can follow. Hooks mark those places. Where they go is guessed as a class
 * loads; what each one does is decided later, from the call graph, so a wrong guess costs only time. */
#pragma once

#include "classfile/wrap.h"
#include "front/call_graph.h"

#define LOOP_HOOKS HOOKS_PREFIX "Loop"

/* scope_guesses.c: the hooks, without their ids, for each method that seems to run streams in a loop. It takes calls
 * into other classes of the program to run streams. */
typedef Vec(Wrap) WrapVec;
WrapVec guess_scopes(const ClassFile *file, bool (*is_the_programs)(const char *class));

/* scopes.c: by step, whether arrays start to stay there or must come home. Null if no loop keeps them. */
bool *find_scope_edges(Arena *arena, const CallNode *node);

typedef struct {
    bool loops; /* it has a loop over which arrays could stay, given hooks */
    int32_t first_id;
    uint32_t hook_count;
    const bool *keeps; /* by id, from the first: whether arrays may stay until the next hook */
} Scope;

Scope find_scope(Arena *arena, const CallNode *node);

static inline bool keeps_arrays(unsigned effects) {
    return (effects & EFFECT_STREAM) && !disturbs_stay(effects);
}
