/* Turns a long that counts bytes into an int that counts elements. The division goes into the factors, so that the
 * passes see the index that the program began with:  (row * n + k) * 4L + 8  ->  row * n + k + 2. */
#include "front/raw_memory.h"

enum { MAX_DEPTH = 10 };

static void add_terms(Compiler *c, Node *sum, int depth, NodeVec *terms) {
    bool splits = depth > 0 && (sum->op == OP_ADD || sum->op == OP_SUB);
    for (int i = 0; splits && i < (sum->op == OP_ADD ? 2 : 1); i++)
        add_terms(c, sum->inputs[i], depth - 1, terms);
    if (!splits)
        vec_push(c->arena, terms, sum);
}

NodeVec terms_of(Compiler *c, Node *sum) {
    NodeVec terms = {0};
    add_terms(c, sum, MAX_DEPTH, &terms);
    return terms;
}

/* Null if the term is not there. */
static Node *remove_term(Builder *b, Node *sum, const Node *term, int depth) {
    if (sum == term)
        return graph_const(b->graph, TYPE_I64, 0);
    for (int i = 0; depth > 0 && i < (sum->op == OP_ADD ? 2 : sum->op == OP_SUB); i++) {
        Node *rest = remove_term(b, sum->inputs[i], term, depth - 1);
        if (rest)
            return build_binary(b, sum->op, rest, sum->inputs[!i]);
    }
    return NULL;
}

Node *without_term(Compiler *c, Node *sum, const Node *term) {
    return remove_term(&c->b, sum, term, MAX_DEPTH);
}

Node *largest_field_term(Compiler *c, Node *sum, int64_t *value) {
    Node *largest = NULL;
    NodeVec terms = terms_of(c, sum);
    vec_each (term, &terms) {
        const Arg *arg = (*term)->op == OP_ARG ? &c->graph->args.items[(*term)->value] : NULL;
        if (!arg || arg->kind != ARG_FIELD)
            continue;
        int64_t now = binding_argument(&c->binding, arg);
        if (!largest || now > *value) {
            largest = *term;
            *value = now;
        }
    }
    return largest;
}

/* How many of its lowest bits are sure to be 0. */
static unsigned zero_bits(const Node *value, int depth) {
    unsigned all = type_bits(value->type);
    if (value->op == OP_CONST)
        return value->value ? (unsigned)__builtin_ctzll((uint64_t)value->value) : all;
    if (depth == 0 || !value->input_count)
        return 0;
    const Node *x = value->inputs[0], *y = value->inputs[value->input_count - 1];
    switch (value->op) {
    case OP_ADD:
    case OP_SUB: {
        unsigned left = zero_bits(x, depth - 1), right = left ? zero_bits(y, depth - 1) : 0;
        return MIN(left, right);
    }
    case OP_MUL: return zero_bits(x, depth - 1) + zero_bits(y, depth - 1);
    case OP_SHL: return y->op == OP_CONST ? zero_bits(x, depth - 1) + ((unsigned)y->value & (all - 1)) : 0;
    case OP_CONVERT: return value->type == TYPE_I64 && x->type == TYPE_I32 ? zero_bits(x, depth - 1) : 0;
    default: return 0;
    }
}

bool is_multiple(const Node *value, unsigned shift) {
    return zero_bits(value, MAX_DEPTH) >= shift;
}

/* A value that, times 2^shift, wraps to `value`, whose form shows that there is one. Null after a fault. */
static Node *divide(Compiler *c, Node *value, unsigned shift) {
    Builder *b = &c->b;
    if (!shift || value->op == OP_CONST)
        return build_with_const(b, OP_SHR, value, shift);
    Node *x = value->inputs[0], *y = value->inputs[value->input_count - 1];
    if (value->op == OP_CONVERT) {
        /* The int must not have wrapped, or the long would differ. */
        Node *quotient = divide(c, x, shift);
        int64_t limit = INT64_C(1) << (31 - shift);
        bool fits = quotient &&
                    require(c, build_with_const(b, OP_ULT, build_with_const(b, OP_ADD, quotient, limit), 2 * limit - 1),
                            "an offset overflows");
        return fits ? build_convert(b, TYPE_I64, quotient) : NULL;
    }
    unsigned left = shift, right = shift;
    if (value->op == OP_SHL)
        y = graph_const(c->graph, value->type, fold_integers(OP_SHL, value->type, 1, y->value));
    if (value->op == OP_MUL || value->op == OP_SHL) {
        right = zero_bits(y, MAX_DEPTH);
        right = MIN(right, shift);
        left = shift - right;
    }
    if (!(x = divide(c, x, left)) || !(y = divide(c, y, right)))
        return NULL;
    return build_binary(b, value->op == OP_SHL ? OP_MUL : value->op, x, y);
}

bool elements_at(Compiler *c, Value array, Node *offset, Cell cell, Elements *found) {
    Builder *b = &c->b;
    unsigned shift = cell_shift(element_cell(c, array));
    Node *index = is_multiple(offset, shift) ? divide(c, offset, shift) : build_with_const(b, OP_SHR, offset, shift);
    if (!index)
        return false;
    bool is_int = index->op == OP_CONVERT && index->inputs[0]->type == TYPE_I32;
    if (!is_int && !require(c, build_with_const(b, OP_ULT, index, INT32_MAX),
                            "an offset is out of bounds, or past the 2^31 elements that a view has"))
        return false;
    *found = (Elements){array, build_convert(b, TYPE_I32, index), 1U << cell_shift(cell) >> shift};
    return true;
}
