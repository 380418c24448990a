/* The dependence test's first stage, which needs no numbers. Where two accesses have the very same address expression,
 * their being equal makes some of its parts equal too:
 *
 *     out[base + i]   ->   base + i is equal   ->   i is equal, since base is the same for both
 *
 * If that reaches what the question says is different, there is no conflict. The rules hold even where sums wrap. */
#include "opt/dependence.h"

enum { MAX_DEPTH = 12, MOST_PARTS = 32 };

typedef struct {
    const Graph *graph;
    const Question *question;
    const Node *divisions[MOST_PARTS]; /* whose quotients or remainders are equal */
    uint32_t division_count;
} Search;

static bool is_same_for_both(const Search *s, const Node *value) {
    const Node *root = s->question->root;
    return !varies_in(s->graph, value, is_across_items(s->question) ? NULL : root);
}

static bool is_what_differs(const Search *s, const Node *value) {
    const Question *q = s->question;
    CountedLoop counted;
    if (is_across_items(q))
        return value->op == OP_ITEM || value->op == OP_DISTINCT;
    return value->op == OP_OUT && value->parent == q->carrier && match_counted_loop(q->carrier, &counted) &&
           counted.counter == value;
}

static bool tells_apart(Search *s, const Node *value, int depth);

/* A quotient and a remainder together give their dividend. */
static bool completes_division(Search *s, const Node *part, int depth) {
    if (!is_same_for_both(s, part->inputs[1]))
        return false;
    for (uint32_t i = 0; i < s->division_count; i++) {
        const Node *other = s->divisions[i];
        if (other->op != part->op && other->inputs[0] == part->inputs[0] && other->inputs[1] == part->inputs[1])
            return tells_apart(s, part->inputs[0], depth - 1);
    }
    if (s->division_count < MOST_PARTS)
        s->divisions[s->division_count++] = part;
    return false;
}

/* Given that the value is equal for both accesses. */
static bool tells_apart(Search *s, const Node *value, int depth) {
    if (is_what_differs(s, value))
        return true;
    if (depth == 0 || !value->input_count)
        return false;
    const Node *x = value->inputs[0], *y = value->inputs[value->input_count - 1];
    switch (value->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_XOR:
        return (is_same_for_both(s, y) && tells_apart(s, x, depth - 1)) ||
               (is_same_for_both(s, x) && tells_apart(s, y, depth - 1));
    case OP_MUL: return y->op == OP_CONST && (y->value & 1) && tells_apart(s, x, depth - 1);
    case OP_BOUNDED:
    case OP_DISTINCT: return tells_apart(s, x, depth - 1);
    case OP_DIV:
    case OP_REM: return completes_division(s, value, depth);
    case OP_LOAD: {
        bool is_address = node_region(s->graph, value)->kind == REGION_HEADER && value->type == TYPE_I64;
        return (is_address || (value->flags & NODE_UNIQUE)) &&
               (tells_apart(s, x, depth - 1) || tells_apart(s, y, depth - 1));
    }
    default: return false;
    }
}

bool is_apart_for_any_numbers(const Graph *graph, const Question *q) {
    if (q->first->value != q->second->value || (!node_has(q->first, WRITES) && !node_has(q->second, WRITES)))
        return true;
    Search s = {graph, q};
    /* An array's address stands for the array, since two never overlap. */
    for (int i = 0; i < 2 && (q->carrier || is_across_items(q)); i++)
        if (q->first->inputs[i] == q->second->inputs[i] && tells_apart(&s, q->first->inputs[i], MAX_DEPTH))
            return true;
    return false;
}
