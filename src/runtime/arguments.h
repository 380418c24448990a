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

/* A kernel's claims, and the numbers for which they last held, since the next launch is usually alike. */
typedef struct {
    ClaimVec all;
    pthread_mutex_t lock;
    int64_t *last;
    bool has_last;
} KernelClaims;

void claims_keep(KernelClaims *kept, Arena *arena, const ClaimVec *claims);
bool claims_hold(KernelClaims *kept, Arena *arena, const ArgumentSource *source);
