/* Lets a pass rely on the dependence test although its answers depend on one launch's numbers.
 *
 * An answer that needed numbers becomes a *claim*: the question, with the graph as it then was. A launch with other
 * numbers asks it again, and does not fit the kernel unless the answer is still "no conflict". */
#pragma once

#include "opt/dependence.h"

typedef struct {
    Graph *graph;
    Vec(Question) questions;
} Claim;

typedef Vec(Claim) ClaimVec;

/* For a pass's questions, all of which must come before it changes the graph. */
typedef struct {
    const Graph *graph;
    const Ranges *ranges;
    Dependences *dependences; /* null until it is needed */
    Vec(Question) pending;    /* answered with numbers, since the last of the two calls below */
    Vec(Question) relied_on;
} Prover;

/* Whether the question's accesses are known not to conflict. */
bool prove_apart(Prover *prover, const Question *question);
/* Likewise for every pair of accesses in `question->root`, which may leave out `first` and `second`. Scratch memory
 * that only caches other memory does not count. */
bool prove_all_apart(Prover *prover, Question question);
/* Whether the iterations of a counted loop may run in any order. */
bool prove_independent(Prover *prover, Node *loop);
/* The pass will act on the answers since the last such call, or will not. Returns `does`. */
bool prover_settle(Prover *prover, bool does);
/* Adds a claim for the answers that the pass acts on. */
void prover_finish(Prover *prover, ClaimVec *claims);

Claim claim_copy(Arena *arena, const Claim *claim);
/* `args` are those of the claim's own graph. */
bool claim_holds(Arena *arena, const Claim *claim, const int64_t *args, Range items);
