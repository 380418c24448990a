/* Whether two accesses of a nest can meet, and in which order. The dependence test compares subscripts; this adds what
 * is known of the objects that the nest makes. Each allocation gives an object that no other iteration has, and that no
 * reference can lead to before it has been stored. Which number an object gets cannot be seen, so allocations commute.
 */
#include "method/pieces.h"

enum { MAX_DEPTH = 6, MAX_LOOKBACK = 200 };

/* A reference, or the address of an array. */
static Node *accessed_object(const Graph *graph, const Node *access) {
    Node *base = access->inputs[0];
    if (node_region(graph, access)->kind != REGION_ARRAYS)
        return access->inputs[1];
    return base->op == OP_LOAD && node_region(graph, base)->kind == REGION_HEADER ? base->inputs[1] : base;
}

/* What a load gives, if that has just been stored on every path; otherwise null. */
static Node *just_stored(const Node *load) {
    const Node *at = load;
    for (int steps = 0; steps < MAX_LOOKBACK && at->parent; steps++) {
        const Node *earlier = at->previous;
        if (earlier && earlier->op == OP_STORE && earlier->value == load->value &&
            earlier->inputs[0] == load->inputs[0] && earlier->inputs[1] == load->inputs[1])
            return earlier->inputs[2];
        if (earlier ? may_touch(earlier, load, WRITES)
                    : at->parent->op == OP_LOOP && may_touch(at->parent, load, WRITES))
            return NULL;
        at = earlier ? earlier : at->parent;
    }
    return NULL;
}

/* The claim on the allocator that gave an object its number or its address; null if that is not known. */
static const Node *allocation_of(const Cutter *cutter, const Node *object) {
    const Node *stored = object->op == OP_LOAD ? just_stored(object) : NULL;
    object = stored ? stored : object;
    for (uint32_t i = 0; i < object->input_count && (object->op == OP_CONVERT || object->op == OP_ADD); i++)
        if (is_allocation(cutter->graph, object->inputs[i]))
            return object->inputs[i];
    return NULL;
}

/* Whether the object was there when this run of `root` began. */
static bool is_older(Cutter *cutter, Node *root, Node *object, int depth) {
    if (!node_within(object, root))
        return true;
    if (depth == 0)
        return false;
    if (object->op == OP_SELECT)
        return is_older(cutter, root, object->inputs[1], depth - 1) &&
               is_older(cutter, root, object->inputs[2], depth - 1);
    if (object->op == OP_OUT && object->parent->op == OP_SCOPE) {
        tree_each (jump, object->parent)
            if (jump->target == object->parent && !is_older(cutter, root, jump->inputs[object->value], depth - 1))
                return false;
        return true;
    }
    if (object->op != OP_LOAD || node_region(cutter->graph, object)->cell != CELL_REF)
        return false;
    tree_each (store, root)
        if (node_has(store, WRITES) && may_precede(cutter, root, store, object))
            return false;
    return true;
}

static bool objects_differ(Cutter *cutter, const Question *q) {
    Node *first = accessed_object(cutter->graph, q->first), *second = accessed_object(cutter->graph, q->second);
    const Node *x = allocation_of(cutter, first), *y = allocation_of(cutter, second);
    /* An array has two claims, on different counters, and both are made in the same loop. */
    if (x && y)
        return (x != y && x->inputs[1] == y->inputs[1]) ||
               (q->carrier && node_within(x, q->carrier) && node_within(y, q->carrier));
    /* Another iteration could have the object only by a dependence through its reference, which orders the two. */
    if ((x || y) && q->carrier && node_within(x ? x : y, q->carrier))
        return true;
    return (x || y) && node_within(x ? x : y, q->root) && is_older(cutter, q->root, x ? second : first, MAX_DEPTH);
}

/* Whether all that `root` writes to the region are objects that it has just made. */
static bool only_initializes(const Cutter *cutter, const Node *root, int64_t region) {
    tree_each (store, root) {
        if (!node_has(store, WRITES) || store->value != region || is_allocation(cutter->graph, store))
            continue;
        const Node *allocation = allocation_of(cutter, accessed_object(cutter->graph, store));
        if (!allocation || !node_within(allocation, root))
            return false;
    }
    return true;
}

CallEffects call_effects(const Cutter *cutter, const Node *loop) {
    const Graph *graph = cutter->graph;
    CallEffects effects = CALLS_ONLY_READ;
    bool *is_known = arena_array(cutter->arena, bool, graph->regions.count);
    for (uint32_t i = 1; i < graph->functions.count; i++) {
        tree_each (node, graph->functions.items[i]) {
            if (!node_has(node, READS | WRITES) || !node_region(graph, node)->written)
                continue;
            effects = node_has(node, WRITES) ? CALLS_ALLOCATE : effects;
            for (uint32_t k = 0; k < graph->functions.count && !is_known[node->value]; k++)
                if (!only_initializes(cutter, k ? graph->functions.items[k] : loop, node->value))
                    return CALLS_MAY_CONFLICT;
            is_known[node->value] = true;
        }
    }
    return effects;
}

bool accesses_meet(Cutter *cutter, const Question *q) {
    if (q->first->value != q->second->value || (!node_has(q->first, WRITES) && !node_has(q->second, WRITES)) ||
        is_allocation(cutter->graph, q->first))
        return false;
    bool allocates = cutter->binding->shape->allocator_region != NO_INDEX;
    return !(allocates && objects_differ(cutter, q)) && may_conflict(cutter->dependences, q);
}

static bool comes_first(const Node *root, const Node *x, const Node *y) {
    const Node *node = root->first;
    while (node != x && node != y)
        node = node_following(root, node);
    return node != y;
}

static NodeVec common_loops(const Cutter *cutter, const Node *root, const Node *x, const Node *y) {
    NodeVec loops = {0};
    tree_each (node, root->parent)
        if (node->op == OP_LOOP && node_within(x, node) && node_within(y, node))
            vec_push(cutter->arena, &loops, node);
    return loops;
}

bool may_precede(Cutter *cutter, Node *root, Node *first, Node *second) {
    static bool answers[] = {false, true};
    if (first->value != second->value || (!node_has(first, WRITES) && !node_has(second, WRITES)))
        return false;
    uint64_t pair = (uint64_t)first->id << 32 | second->id;
    uint64_t context = (uint64_t)root->id << 1 | (cutter->dependences->assumed_apart != NULL);
    const bool *known = map_get(&cutter->answers, pair, context);
    if (known)
        return *known;
    /* In case the answer turns on itself. */
    map_put(cutter->arena, &cutter->answers, pair, context, &answers[true]);
    NodeVec loops = common_loops(cutter, root, first, second);
    Question q = {first, second, root, loops.items};
    bool precedes = false;
    for (; !precedes && q.equal_count < loops.count; q.equal_count++) {
        q.carrier = loops.items[q.equal_count];
        precedes = accesses_meet(cutter, &q);
    }
    q.carrier = NULL;
    precedes = precedes || (comes_first(root, first, second) && accesses_meet(cutter, &q));
    map_put(cutter->arena, &cutter->answers, pair, context, &answers[precedes]);
    return precedes;
}
