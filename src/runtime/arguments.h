/* The values that a kernel's proofs rest on, and the check of its claims against them. */
#pragma once

#include <pthread.h>

#include "heap/binding.h"
#include "opt/claims.h"

typedef struct {
    const Binding *binding;
    uint32_t scratch_limit;
    Range items;
} ArgumentSource;

/* By slot. Those that depend on the layout are 0. */
int64_t *arguments_of(Arena *arena, const Graph *graph, const ArgumentSource *source);

/* What each launch must check, and the numbers for which that last held, since the next launch is usually alike. */
typedef struct {
    ClaimVec claims;
    size_t number_count;
    pthread_mutex_t lock; /* guards the rest */
    int64_t *last;
    Ranges *last_ranges;
    bool has_last;
} KernelProofs;

void proofs_keep(KernelProofs *kept, Arena *arena, const Graph *graph, const ClaimVec *claims);
/* Fills in the ranges of the kernel's graph, and gives whether its proven guards and its claims hold. */
bool proofs_check(KernelProofs *kept, Arena *arena, const ArgumentSource *source, const int64_t *args, Ranges *ranges);
