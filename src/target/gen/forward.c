/* Within straight code, a load takes the value that the lane last read or wrote there, and a store that is overwritten
 * unseen goes. Barriers, fences and atomics, through which other lanes' writes arrive, make it forget. */
#include "target/gen/prepare.h"

enum { REMEMBERED = 32 };

typedef struct {
    Node *access, *value;
    bool is_unseen; /* it is a store that nothing can have read */
} Known;

typedef struct {
    Known known[REMEMBERED];
    uint32_t count;
} Memory;

Node *without_constant(Node *sum, int64_t *constant) {
    bool has_constant = sum->op == OP_ADD && sum->inputs[1]->op == OP_CONST;
    *constant = has_constant ? sum->inputs[1]->value : sum->op == OP_CONST ? sum->value : 0;
    return has_constant ? sum->inputs[0] : sum->op == OP_CONST ? NULL : sum;
}

static bool is_same_place(const Node *x, const Node *y) {
    return x->value == y->value && x->inputs[0] == y->inputs[0] && x->inputs[1] == y->inputs[1];
}

static bool may_overlap(const Node *x, const Node *y) {
    int64_t x_offset, y_offset;
    bool is_comparable = without_constant(x->inputs[1], &x_offset) == without_constant(y->inputs[1], &y_offset);
    return x->value == y->value && !(x->inputs[0] == y->inputs[0] && is_comparable && x_offset != y_offset);
}

static void forget(Memory *m, Known *known) {
    memmove(known, known + 1, (size_t)(m->known + --m->count - known) * sizeof *known);
}

static void remember(Memory *m, Known known) {
    if (m->count == REMEMBERED)
        forget(m, m->known);
    m->known[m->count++] = known;
}

static void visit_load(Graph *graph, Memory *m, Node *load) {
    for (const Known *known = m->known; known < m->known + m->count; known++) {
        if (is_same_place(known->access, load)) {
            Builder b = builder_before(graph, load);
            bool is_stored = known->access->op == OP_STORE;
            node_replace(load,
                         is_stored ? build_narrow(&b, node_region(graph, load)->cell, known->value) : known->value);
            return;
        }
    }
    for (Known *known = m->known; known < m->known + m->count; known++)
        known->is_unseen &= !may_overlap(known->access, load);
    remember(m, (Known){load, load});
}

static void visit_store(Memory *m, Node *store) {
    for (uint32_t i = m->count; i-- > 0;) {
        Known *known = &m->known[i];
        if (known->is_unseen && is_same_place(known->access, store))
            node_remove(known->access);
        if (may_overlap(known->access, store))
            forget(m, known);
    }
    remember(m, (Known){store, store->inputs[2], true});
}

static void forward_within(Graph *graph, Node *owner) {
    Memory *m = NULL;
    body_each (node, owner) {
        node_resolve_inputs(node);
        forward_within(graph, node);
        if (node->op == OP_LOAD || node->op == OP_STORE) {
            m = m ? m : arena_new(graph->arena, Memory);
            if (node->op == OP_STORE)
                visit_store(m, node);
            else if (node_region(graph, node)->written)
                visit_load(graph, m, node);
        } else if (m && node->op == OP_WHEN) {
            /* The lanes that go on did not run its body. */
            for (Known *known = m->known; known < m->known + m->count; known++)
                known->is_unseen = false;
        } else if (m && !node_has(node, PURE)) {
            m->count = 0;
        }
    }
}

void forward_stores(Graph *graph) {
    forward_within(graph, graph->functions.items[0]);
}
