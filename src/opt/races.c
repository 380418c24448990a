/* A plain `counts[bin]++` loses few updates on a handful of threads, and most on thousands of lanes. So an update (a
 * store to where the item has just loaded from) must be shown to be the item's own. If it cannot be, an addition
 * becomes atomic, and anything else checks that no one came between, and faults if someone did. */
#include "opt/loops.h"
#include "opt/passes.h"

typedef struct {
    Node *load, *store;
    bool is_own;      /* no other item updates its location */
    bool spans_fence; /* so its load may not be moved down to its store */
} Update;

typedef Vec(Update) UpdateVec;

static bool is_launch_constant(const Node *node) {
    return node->op == OP_CONST || node->op == OP_ARG;
}

static UpdateVec find_updates(Graph *graph) {
    UpdateVec updates = {0};
    Map loads = {0};
    uint32_t *last_store = arena_array(graph->arena, uint32_t, graph->regions.count);
    bool has_fences = false;
    graph_each (node, graph)
        has_fences |= node->op == OP_FENCE;
    uint32_t *positions = arena_array(graph->arena, uint32_t, graph->node_count), position = 0, last_fence = 0;
    graph_each (node, graph) {
        positions[node->id] = ++position;
        last_fence = node->op == OP_FENCE || (has_fences && node->op == OP_CALL) ? position : last_fence;
        if (node->op == OP_LOAD)
            map_put(graph->arena, &loads, node->inputs[0]->id, node->inputs[1]->id, node);
        if (!node_has(node, WRITES))
            continue;
        Node *load = map_get(&loads, node->inputs[0]->id, node->inputs[1]->id);
        if (node->op == OP_STORE && is_shared_write(node) && !is_launch_constant(node->inputs[2]) && load &&
            positions[load->id] > last_store[node->value] && node_within(node, load->parent) &&
            enclosing_loop(load) == enclosing_loop(node))
            vec_push(graph->arena, &updates,
                     (Update){.load = load, .store = node, .spans_fence = positions[load->id] < last_fence});
        last_store[node->value] = position;
    }
    return updates;
}

static bool make_atomic_addition(Graph *graph, const Update *update, const uint32_t *uses) {
    Node *store = update->store, *sum = store->inputs[2];
    Cell cell = node_region(graph, store)->cell;
    /* GPUs add floats atomically only with denormals flushed. */
    if ((cell != CELL_I32 && cell != CELL_I64 && cell != CELL_F64) || (sum->op != OP_ADD && sum->op != OP_SUB) ||
        uses[update->load->id] != 1 || uses[sum->id] != 1)
        return false;
    bool load_first = sum->inputs[0] == update->load;
    if (!load_first && (sum->op == OP_SUB || sum->inputs[1] != update->load))
        return false;
    Builder b = builder_before(graph, store);
    Node *amount = sum->inputs[load_first];
    if (sum->op == OP_SUB)
        amount = cell == CELL_F64 ? build_unary(&b, OP_NEG, amount) : build_with_const(&b, OP_MUL, amount, -1);
    store->op = OP_ATOMIC_ADD;
    store->type = amount->type;
    store->inputs[2] = amount;
    return true;
}

static void make_checked(Graph *graph, const Update *update) {
    Node *store = update->store, *expected = update->load, *found = store;
    store->op = OP_ATOMIC_CAS;
    store->type = expected->type;
    node_add_input(graph, store, expected);
    Builder b = builder_before(graph, store->next);
    if (type_is_real(store->type)) {
        found = build_bitcast(&b, found);
        expected = build_bitcast(&b, expected);
    }
    build_guard(
        &b, build_binary(&b, OP_EQ, found, expected),
        graph_reason(graph, REASON_RACE, "several items update the same element or field without synchronization"));
}

static bool is_own(Prover *prover, const Update *update, const UpdateVec *updates) {
    Node *root = prover->graph->functions.items[0];
    vec_each (other, updates) {
        if (other->store->value != update->store->value)
            continue;
        /* What a recursion's parameters are made of is not known. */
        if (!node_within(update->store, root) || !node_within(other->store, root) ||
            !prove_apart(prover, &(Question){update->store, other->store, root}) ||
            (other != update && !prove_apart(prover, &(Question){other->store, update->store, root})))
            return false;
    }
    return true;
}

bool resolve_races(Optimizer *o) {
    Graph *graph = o->graph;
    UpdateVec updates = o->is_nest ? (UpdateVec){0} : find_updates(graph);
    if (!updates.count)
        return false;
    Prover prover = {graph, current_ranges(o)};
    vec_each (update, &updates)
        update->is_own = prover_settle(&prover, is_own(&prover, update, &updates));
    prover_finish(&prover, &o->claims);
    const uint32_t *uses = count_uses(graph);
    vec_each (update, &updates)
        if (!update->is_own && (update->spans_fence || !make_atomic_addition(graph, update, uses)))
            make_checked(graph, update);
    return true;
}
