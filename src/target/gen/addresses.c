/* Messages take whole addresses, so these are spelt out in the IR, where the usual passes share and hoist them. An
 * index is split into terms, and those that change least are added first. */
#include "opt/loops.h"
#include "opt/uniformity.h"
#include "target/gen/prepare.h"

enum { MAX_DEPTH = 3, LAST = INT32_MAX, ALIGNMENT = 32 };

typedef struct {
    Prepared *prepared;
    uint32_t lanes;
    const Lanes *uniformity;
    uint32_t *offsets; /* by region */
} Addressing;

typedef struct {
    Node *node;
    uint32_t rank; /* twice the depth of its loop, plus one if it differs between lanes */
} Term;

typedef struct {
    Type type;
    uint32_t shift; /* from elements to bytes */
    Term terms[(1 << MAX_DEPTH) + 1];
    uint32_t count;
} Sum;

static uint32_t rank_of(const Addressing *a, const Node *node) {
    uint32_t rank = !lanes_uniform(a->uniformity[node->id]);
    for (const Node *outer = node->parent; outer; outer = outer->parent)
        rank += outer->op == OP_LOOP ? 2 : 0;
    return rank;
}

/* Splitting pays if it leaves each lane less to do in the innermost loop. */
static bool pays_to_split(const Addressing *a, const Node *sum) {
    uint32_t rank = rank_of(a, sum), x = rank_of(a, sum->inputs[0]), y = rank_of(a, sum->inputs[1]);
    return rank % 2 && (sum->inputs[1]->op == OP_CONST || (x != rank && y != rank));
}

/* Offsets of 32 bits may wrap on the way; for an address, a sum or product must be proven not to. */
static bool can_regroup(const Sum *sum, const Node *node) {
    return sum->type == TYPE_I32 || (node->flags & NODE_PROVEN);
}

static void add_term(Sum *sum, Term term) {
    uint32_t at = sum->count++;
    for (; at > 0 && sum->terms[at - 1].rank > term.rank; at--)
        sum->terms[at] = sum->terms[at - 1];
    sum->terms[at] = term;
}

static Node *scaled(Builder *b, const Sum *sum, Node *index) {
    if (index->op == OP_MUL && index->inputs[1]->op == OP_CONST && can_regroup(sum, index))
        return build_with_const(b, OP_MUL, build_convert(b, sum->type, index->inputs[0]),
                                index->inputs[1]->value * (INT64_C(1) << sum->shift));
    return build_with_const(b, OP_SHL, build_convert(b, sum->type, index), sum->shift);
}

/* The constant of an offset comes last, so that selection can see which loads are adjacent. */
static void add_terms(const Addressing *a, Builder *b, Sum *sum, Node *index, uint32_t depth) {
    if (depth < MAX_DEPTH && index->op == OP_ADD && can_regroup(sum, index) && pays_to_split(a, index)) {
        add_terms(a, b, sum, index->inputs[0], depth + 1);
        add_terms(a, b, sum, index->inputs[1], depth + 1);
    } else {
        add_term(sum, (Term){scaled(b, sum, index),
                             index->op == OP_CONST && sum->type == TYPE_I32 ? LAST : rank_of(a, index)});
    }
}

static Node *build_sum(const Addressing *a, Builder *b, Term base, Node *index, uint32_t shift) {
    Sum sum = {base.node->type, shift};
    add_term(&sum, base);
    add_terms(a, b, &sum, index, 0);
    Node *total = sum.terms[0].node;
    for (uint32_t i = 1; i < sum.count; i++)
        total = build_binary(b, OP_ADD, total, sum.terms[i].node);
    return total;
}

static Node *address_access(Builder *b, Node *node, void *context) {
    const Addressing *a = context;
    if (!node_has(node, READS | WRITES))
        return node;
    const Region *region = node_region(b->graph, node);
    uint32_t shift = cell_shift(region->cell);
    Node *offset = build_int(b, (int32_t)a->offsets[node->value]);
    if (region->kind == REGION_SHARED) {
        node->inputs[1] = build_sum(a, b, (Term){offset, LAST}, node->inputs[1], shift);
    } else if (region->kind == REGION_LOCAL) {
        Node *lane = build_with_const(b, OP_AND, graph_index(b->graph, OP_LANE), a->lanes - 1);
        Node *own = build_binary(b, OP_ADD, build_with_const(b, OP_SHL, lane, shift),
                                 build_binary(b, OP_ADD, a->prepared->scratch_base, offset));
        node->inputs[1] = build_sum(a, b, (Term){own, 1}, node->inputs[1], shift + (uint32_t)__builtin_ctz(a->lanes));
    } else {
        node->inputs[0] = build_sum(a, b, (Term){node->inputs[0], rank_of(a, node->inputs[0])}, node->inputs[1], shift);
        node->inputs[1] = build_int(b, 0);
    }
    return node;
}

static uint32_t reserve(uint32_t *used, uint64_t bytes) {
    uint32_t offset = *used;
    *used = (uint32_t)MIN(offset + align_up(bytes, ALIGNMENT), INT32_MAX);
    return offset;
}

void compute_addresses(Prepared *prepared, uint32_t lanes) {
    Graph *graph = prepared->graph;
    Addressing a = {prepared, lanes, analyze_uniformity(graph),
                    arena_array(graph->arena, uint32_t, graph->regions.count)};
    for (uint32_t i = 0; i < graph->regions.count; i++) {
        const Region *region = &graph->regions.items[i];
        uint64_t bytes = region->read || region->written ? (uint64_t)region->fixed << cell_shift(region->cell) : 0;
        if (region->kind == REGION_SHARED)
            a.offsets[i] = reserve(&prepared->shared_bytes, bytes);
        if (region->kind == REGION_LOCAL)
            a.offsets[i] = reserve(&prepared->scratch_bytes, bytes * lanes);
    }
    rewrite_nodes(graph, address_access, &a);
}
