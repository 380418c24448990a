#include "runtime/arguments.h"

#include <string.h>

static int64_t value_of(const Arg *arg, const ArgumentSource *source) {
    switch (arg->kind) {
    case ARG_SCRATCH_LIMIT: return source->scratch_limit;
    case ARG_FIRST_ITEM: return source->items.low;
    case ARG_ITEM_LIMIT: return MIN(source->items.high + 1, INT32_MAX);
    default: return binding_argument(source->binding, arg);
    }
}

int64_t *arguments_of(Arena *arena, const Graph *graph, const ArgumentSource *source) {
    int64_t *args = arena_array(arena, int64_t, graph->args.count);
    vec_each (arg, &graph->args)
        args[arg->node->value] = value_of(arg, source);
    return args;
}

static size_t number_count(const ClaimVec *claims) {
    size_t count = 2;
    vec_each (claim, claims)
        count += claim->graph->args.count;
    return count;
}

void claims_keep(KernelClaims *kept, Arena *arena, const ClaimVec *claims) {
    *kept =
        (KernelClaims){.lock = PTHREAD_MUTEX_INITIALIZER, .last = arena_array(arena, int64_t, number_count(claims))};
    vec_each (claim, claims)
        vec_push(arena, &kept->all, claim_copy(arena, claim));
}

bool claims_hold(KernelClaims *kept, Arena *arena, const ArgumentSource *source) {
    if (!kept->all.count)
        return true;
    size_t size = number_count(&kept->all) * sizeof(int64_t);
    int64_t *numbers = arena_alloc(arena, size), *next = numbers;
    *next++ = source->items.low;
    *next++ = source->items.high;
    vec_each (claim, &kept->all)
        vec_each (arg, &claim->graph->args)
            *next++ = is_known_early(arg->kind) && !type_is_real(arg->node->type) ? value_of(arg, source) : 0;
    pthread_mutex_lock(&kept->lock);
    bool is_known = kept->has_last && memcmp(numbers, kept->last, size) == 0;
    pthread_mutex_unlock(&kept->lock);
    if (is_known)
        return true;
    next = numbers + 2;
    vec_each (claim, &kept->all) {
        if (!claim_holds(arena, claim, next, source->items))
            return false;
        next += claim->graph->args.count;
    }
    pthread_mutex_lock(&kept->lock);
    memcpy(kept->last, numbers, size);
    kept->has_last = true;
    pthread_mutex_unlock(&kept->lock);
    return true;
}
