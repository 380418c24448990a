/* Only the elements that a launch wrote may be copied back, since another thread may own the next one. Where those
 * are not simply a range, each store also sets a byte that marks its element. */
#include "opt/loops.h"
#include "opt/passes.h"

/* Whether range analysis, which does not know what memory holds, gives this index its exact range. */
static bool has_exact_range(const Node *index) {
    if (index->op == OP_ADD || index->op == OP_SUB)
        return has_exact_range(index->inputs[0]) && has_exact_range(index->inputs[1]);
    return node_has(index, FLOATS);
}

/* One array, stored to only at the item plus a constant, by every item. */
static void find_dense_regions(Graph *graph) {
    Node *root = graph->functions.items[0], *item = graph_index(graph, OP_ITEM);
    const Node **stores = arena_array(graph->arena, const Node *, graph->regions.count);
    bool may_have_left = false;
    tree_each (node, root) {
        may_have_left |= node->op == OP_JUMP && node->target == root;
        if (node->op == OP_STORE && node->parent == root && !may_have_left && node->inputs[0]->op == OP_ARG &&
            node_region(graph, node)->kind == REGION_ARRAYS && node_region(graph, node)->cell != CELL_REF &&
            follows_counter(graph, node->inputs[1], item, NULL) && has_exact_range(node->inputs[1])) {
            stores[node->value] = node;
            node_region(graph, node)->dense = true;
        }
    }
    graph_each (node, graph) {
        const Node *store = node_has(node, READS | WRITES) ? stores[node->value] : NULL;
        if (store &&
            (node->inputs[0] != store->inputs[0] || (node_has(node, WRITES) && node->inputs[1] != store->inputs[1])))
            node_region(graph, node)->dense = false;
    }
}

/* Where the marks go for the stores to one array that end at `last`. */
typedef struct {
    const Node *last;
    Builder b;
    Node *base;
} Marker;

/* The stores of a vector's lanes are marked together after the last, so that no branch lies between them. */
static Node *last_lane_store(const Graph *graph, Node *store) {
    Node *last = store;
    for (Node *node = store->next; graph->vector_length && node; node = node->next) {
        if (node->op == OP_STORE && node->value == store->value && node->inputs[0] == store->inputs[0])
            last = node;
        else if (!is_effect_free(node))
            break;
    }
    return last;
}

static Marker marker_for(Optimizer *o, const Node *store, Node *last) {
    Region region = *node_region(o->graph, store);
    Builder b = builder_before(o->graph, last == store ? last : last->next);
    Node *bias = graph_arg(o->graph, TYPE_I64, ARG_DIRTY_BIAS, (uint32_t)store->value, 0), *base = store->inputs[0];
    /* Pinned arrays and resident buffers have no marks. */
    if ((o->machine.runs_in_place || o->is_explicit) && region.kind == REGION_ARRAYS && region.cell != CELL_REF)
        b = build_if(&b, build_not(&b, build_with_const(&b, OP_EQ, bias, 0)));
    if (region.has_fresh)
        b = build_if(&b, build_binary(&b, OP_LT, base, graph_arg(o->graph, TYPE_I64, ARG_POOL, 0, 0)));
    base = build_binary(&b, OP_ADD, build_with_const(&b, OP_SHR, base, cell_shift(region.cell)), bias);
    return (Marker){last, b, base};
}

static void mark(Optimizer *o, Marker *marker, Node *store, uint32_t marks) {
    Node *last = store->op == OP_STORE ? last_lane_store(o->graph, store) : store;
    if (marker->last != last)
        *marker = marker_for(o, store, last);
    build_store(&marker->b, marks, marker->base, store->inputs[1], build_int(&marker->b, 1))->flags |=
        NODE_FRESH | (store->flags & NODE_DEFERRED);
}

bool mark_writes(Optimizer *o) {
    Graph *graph = o->graph;
    /* Items that do not run leave holes in a range. A launch that runs in place may be stopped part-way. */
    analyze_accesses(o);
    graph->schedule.runs_every_item = !o->machine.runs_in_place && !graph->may_fault && !o->skips_items && !o->is_nest;
    if (graph->schedule.runs_every_item)
        find_dense_regions(graph);
    uint32_t marks = graph_region(graph, REGION_RUNTIME, CELL_I8);
    bool changed = false;
    Marker marker = {0};
    graph_each (node, graph) {
        if (is_shared_write(node) && !node_region(graph, node)->dense && !node_region(graph, node)->synchronizes) {
            mark(o, &marker, node, marks);
            changed = true;
        }
    }
    return changed;
}
