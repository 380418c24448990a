#include "opt/claims.h"

/* Pairs of these are too many to ask about. */
enum { MOST_ACCESSES = 96 };

static Dependences *dependences_of(Arena *arena, const Ranges *ranges) {
    return dependences_new(arena, ranges, arena_array(arena, int64_t, ranges->graph->args.count));
}

bool prove_apart(Prover *prover, const Question *question) {
    Arena *arena = prover->graph->arena;
    if (is_apart_for_any_numbers(prover->graph, question))
        return true;
    if (!prover->dependences)
        prover->dependences = dependences_of(arena, prover->ranges);
    if (may_conflict(prover->dependences, question))
        return false;
    Question kept = *question;
    kept.equal = arena_copy(arena, (const void *)kept.equal, kept.equal_count * sizeof(Node *));
    vec_push(arena, &prover->pending, kept);
    return true;
}

bool prove_all_apart(Prover *prover, Question question) {
    const Graph *graph = prover->graph;
    NodeVec accesses = {0};
    tree_each (node, question.root) {
        const Region *region = node_has(node, READS | WRITES) ? node_region(graph, node) : NULL;
        if (node->op == OP_CALL || node->op == OP_FENCE || node->op == OP_BARRIER)
            return false;
        bool is_private = region && !question.carrier && region->kind == REGION_SCRATCH;
        if (region && region->written && !region->is_panel && !is_private && may_touch(question.root, node, WRITES))
            vec_push(graph->arena, &accesses, node);
    }
    if (accesses.count > MOST_ACCESSES)
        return false;
    vec_each (first, &accesses) {
        vec_each (second, &accesses) {
            question.first = *first;
            question.second = *second;
            if (!prove_apart(prover, &question))
                return false;
        }
    }
    return true;
}

bool prove_independent(Prover *prover, Node *loop) {
    return prove_all_apart(prover, (Question){.root = loop, .carrier = loop});
}

bool prover_settle(Prover *prover, bool does) {
    for (uint32_t i = 0; does && i < prover->pending.count; i++)
        vec_push(prover->graph->arena, &prover->relied_on, prover->pending.items[i]);
    prover->pending.count = 0;
    return does;
}

static Node *counterpart(Node *const *copies, const Node *node) {
    return node ? copies[node->id] : NULL;
}

static Claim copy_questions(Arena *arena, const Graph *graph, const Question *questions, uint32_t count) {
    Node **copies = arena_array(arena, Node *, graph->node_count);
    Claim claim = {graph_copy_noting(arena, graph, copies)};
    for (const Question *q = questions; q < questions + count; q++) {
        Node **equal = arena_array(arena, Node *, q->equal_count);
        for (uint32_t i = 0; i < q->equal_count; i++)
            equal[i] = copies[q->equal[i]->id];
        vec_push(arena, &claim.questions,
                 (Question){copies[q->first->id], copies[q->second->id], copies[q->root->id], equal, q->equal_count,
                            counterpart(copies, q->carrier), counterpart(copies, q->reversed)});
    }
    return claim;
}

void prover_finish(Prover *prover, ClaimVec *claims) {
    Arena *arena = prover->graph->arena;
    if (prover->relied_on.count)
        vec_push(arena, claims, copy_questions(arena, prover->graph, prover->relied_on.items, prover->relied_on.count));
    prover->relied_on.count = 0;
}

Claim claim_copy(Arena *arena, const Claim *claim) {
    return copy_questions(arena, claim->graph, claim->questions.items, claim->questions.count);
}

bool claim_holds(Arena *arena, const Claim *claim, const int64_t *args, Range items) {
    Ranges *ranges = ranges_new(arena, claim->graph);
    ranges_analyze(ranges, args, items);
    Dependences *dependences = dependences_of(arena, ranges);
    vec_each (question, &claim->questions)
        if (may_conflict(dependences, question))
            return false;
    return true;
}
