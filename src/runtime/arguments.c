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

void proofs_keep(KernelProofs *kept, Arena *arena, const Graph *graph, const ClaimVec *claims) {
    *kept = (KernelProofs){.number_count = 2 + graph->args.count, .lock = PTHREAD_MUTEX_INITIALIZER};
    vec_each (claim, claims) {
        vec_push(arena, &kept->claims, claim_copy(arena, claim));
        kept->number_count += claim->graph->args.count;
    }
    kept->last = arena_array(arena, int64_t, kept->number_count);
    kept->last_ranges = ranges_new(arena, graph);
}

static bool bears_on_proofs(const Arg *arg) {
    return is_known_early(arg->kind) && !type_is_real(arg->node->type);
}

bool proofs_check(KernelProofs *kept, Arena *arena, const ArgumentSource *source, const int64_t *args, Ranges *ranges) {
    size_t size = kept->number_count * sizeof(int64_t);
    int64_t *numbers = arena_alloc(arena, size), *next = numbers;
    *next++ = source->items.low;
    *next++ = source->items.high;
    vec_each (arg, &ranges->graph->args)
        *next++ = bears_on_proofs(arg) ? args[arg->node->value] : 0;
    const int64_t *claim_args = next;
    vec_each (claim, &kept->claims)
        vec_each (arg, &claim->graph->args)
            *next++ = bears_on_proofs(arg) ? value_of(arg, source) : 0;
    pthread_mutex_lock(&kept->lock);
    bool is_known = kept->has_last && memcmp(numbers, kept->last, size) == 0;
    if (is_known)
        ranges_assign(ranges, kept->last_ranges, args);
    pthread_mutex_unlock(&kept->lock);
    if (is_known)
        return true;
    ranges_analyze(ranges, args, source->items);
    if (!ranges->proofs_hold)
        return false;
    vec_each (claim, &kept->claims) {
        if (!claim_holds(arena, claim, claim_args, source->items))
            return false;
        claim_args += claim->graph->args.count;
    }
    pthread_mutex_lock(&kept->lock);
    memcpy(kept->last, numbers, size);
    ranges_assign(kept->last_ranges, ranges, NULL);
    kept->has_last = true;
    pthread_mutex_unlock(&kept->lock);
    return true;
}
