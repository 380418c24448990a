#include "opt/polynomial.h"

#include <string.h>

enum { MAX_TERMS = 16, MAX_ATOMS = 12, MAX_DEPTH = 8 };

typedef struct {
    uint64_t factor;
    uint8_t powers[MAX_ATOMS];
} Term;

typedef struct {
    Term terms[MAX_TERMS];
    uint32_t count;
} Polynomial;

typedef struct {
    const Node *atoms[MAX_ATOMS];
    uint32_t atom_count;
    bool gave_up;
} Algebra;

static bool are_same(const Node *x, const Node *y, int depth);

static bool are_same_atoms(const Node *x, const Node *y, int depth) {
    if (x == y || depth <= 0 || x->op != y->op || x->type != y->type || !x->input_count || !node_has(x, PURE))
        return x == y;
    bool same = true, swapped = node_has(x, COMMUTES);
    for (uint32_t i = 0; i < x->input_count; i++) {
        same = same && are_same(x->inputs[i], y->inputs[i], depth - 1);
        swapped = swapped && are_same(x->inputs[i], y->inputs[1 - i], depth - 1);
    }
    return same || swapped;
}

static void add_term(Algebra *a, Polynomial *sum, Term term) {
    uint32_t i = 0;
    while (i < sum->count && memcmp(sum->terms[i].powers, term.powers, sizeof term.powers) != 0)
        i++;
    if (i < sum->count)
        sum->terms[i].factor += term.factor;
    else if (!(a->gave_up |= i == MAX_TERMS))
        sum->terms[sum->count++] = term;
}

/* *sum += scale * value */
static void expand(Algebra *a, Polynomial *sum, Term scale, const Node *value, int depth) {
    const Node *x = value->input_count ? value->inputs[0] : value,
               *y = value->input_count > 1 ? value->inputs[1] : value;
    if (value->op == OP_CONST) {
        scale.factor *= (uint64_t)value->value;
        add_term(a, sum, scale);
    } else if (depth > 0 && (value->op == OP_ADD || value->op == OP_SUB)) {
        expand(a, sum, scale, x, depth - 1);
        scale.factor = value->op == OP_ADD ? scale.factor : 0 - scale.factor;
        expand(a, sum, scale, y, depth - 1);
    } else if (depth > 0 && value->op == OP_SHL && y->op == OP_CONST) {
        scale.factor <<= y->value & (type_bits(value->type) - 1);
        expand(a, sum, scale, x, depth - 1);
    } else if (depth > 0 && value->op == OP_MUL) {
        Polynomial left = {.count = 0};
        expand(a, &left, scale, x, depth - 1);
        for (uint32_t i = 0; i < left.count; i++)
            expand(a, sum, left.terms[i], y, depth - 1);
    } else {
        uint32_t atom = 0;
        while (atom < a->atom_count && !are_same_atoms(a->atoms[atom], value, depth))
            atom++;
        if ((a->gave_up |= atom == MAX_ATOMS))
            return;
        a->atoms[atom] = atom < a->atom_count ? a->atoms[atom] : value;
        a->atom_count = MAX(a->atom_count, atom + 1);
        a->gave_up |= ++scale.powers[atom] == UINT8_MAX;
        add_term(a, sum, scale);
    }
}

static Polynomial expand_difference(Algebra *a, const Node *x, const Node *y, int depth) {
    Polynomial difference = {.count = 0};
    expand(a, &difference, (Term){1}, x, depth);
    expand(a, &difference, (Term){UINT64_MAX}, y, depth);
    return difference;
}

static bool are_same(const Node *x, const Node *y, int depth) {
    if (x == y || x->type != y->type || !type_is_integer(x->type))
        return x->type == y->type && are_same_atoms(x, y, depth);
    Algebra a = {.atom_count = 0};
    Polynomial difference = expand_difference(&a, x, y, depth);
    for (uint32_t i = 0; i < difference.count; i++)
        if (difference.terms[i].factor << (64 - type_bits(x->type)))
            return false;
    return !a.gave_up;
}

static Node *build_term(Builder *b, const Algebra *a, Term term, Type type) {
    Node *product = NULL;
    for (uint32_t atom = 0; atom < a->atom_count; atom++)
        for (; term.powers[atom]; term.powers[atom]--)
            product = product ? build_binary(b, OP_MUL, product, (Node *)a->atoms[atom]) : (Node *)a->atoms[atom];
    int64_t factor = type == TYPE_I32 ? (int32_t)term.factor : (int64_t)term.factor;
    return product ? build_with_const(b, OP_MUL, product, factor) : graph_const(b->graph, type, factor);
}

Node *build_difference(Builder *b, Node *x, Node *y) {
    Algebra a = {.atom_count = 0};
    Polynomial difference = expand_difference(&a, x, y, MAX_DEPTH);
    bool cancels = false;
    for (uint32_t i = 0; i < difference.count; i++)
        cancels |= difference.terms[i].factor == 0;
    if (a.gave_up || !cancels)
        return build_binary(b, OP_SUB, x, y);
    Node *sum = graph_const(b->graph, x->type, 0);
    for (uint32_t i = 0; i < difference.count; i++)
        if (difference.terms[i].factor)
            sum = build_binary(b, OP_ADD, sum, build_term(b, &a, difference.terms[i], x->type));
    return sum;
}

bool always_same_value(const Node *x, const Node *y) {
    return are_same(x, y, MAX_DEPTH);
}
