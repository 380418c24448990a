/* A plain `counts[bin]++` loses few updates on a handful of threads, and most on thousands of lanes. So an update (a
 * store to where the item has just loaded from) must be shown to be the item's own. If it cannot be, an addition
 * becomes atomic, and anything else checks that no one came between, and faults if someone did. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { MAX_DEPTH = 12 };

typedef struct {
    Node *load, *store;
    /* What makes its location the item's own; null if nothing does. Updates with equal keys cannot collide. */
    const Node *key, *scale;
    Node *assumption;
    bool spans_fence; /* so its load may not be moved down to its store */
} Update;

typedef Vec(Update) UpdateVec;

/* If different items always have different values here, the expression that this follows from. */
static const Node *distinguishing(const Graph *graph, const Node *value, int depth) {
    if (value->op == OP_ITEM || value->op == OP_DISTINCT)
        return value;
    if (depth == 0)
        return NULL;
    if (value->op == OP_LOAD) {
        bool is_address = node_region(graph, value)->kind == REGION_HEADER && value->type == TYPE_I64;
        if (!is_address && !(value->flags & NODE_UNIQUE))
            return NULL;
        const Node *holder = distinguishing(graph, value->inputs[0], depth - 1);
        const Node *index = holder ? NULL : distinguishing(graph, value->inputs[1], depth - 1);
        /* An element is told apart by its index; a field or an address by whatever tells its object apart. */
        return holder ? holder : index && node_region(graph, value)->kind == REGION_ARRAYS ? value->inputs[1] : index;
    }
    bool scales = (value->op == OP_MUL || value->op == OP_SHL) && value->inputs[1]->op == OP_CONST;
    for (int side = 0; side < 2 && (scales || value->op == OP_ADD || value->op == OP_SUB); side++)
        if (!varies_in(graph, value->inputs[1 - side], NULL) && distinguishing(graph, value->inputs[side], depth - 1))
            return value;
    return NULL;
}

static Node *find_product(const Graph *graph, Node *sum, int depth) {
    if (sum->op == OP_MUL || (sum->op == OP_SHL && sum->inputs[1]->op == OP_CONST))
        return varies_in(graph, sum->inputs[0], NULL) != varies_in(graph, sum->inputs[1], NULL) ? sum : NULL;
    Node *found = NULL;
    for (uint32_t side = 0; depth > 0 && !found && side < (sum->op == OP_ADD ? 2U : sum->op == OP_SUB); side++)
        found = find_product(graph, sum->inputs[side], depth - 1);
    return found;
}

static Node *build_without(Builder *b, const Graph *graph, Node *sum, const Node *product) {
    if (sum == product)
        return build_int(b, 0);
    bool left = find_product(graph, sum->inputs[0], MAX_DEPTH) == product;
    Node *rest = build_without(b, graph, sum->inputs[!left], product);
    return left ? build_binary(b, sum->op, rest, sum->inputs[1]) : build_binary(b, OP_ADD, sum->inputs[0], rest);
}

static bool is_part_of_item(const Node *node, Op whole, Op part) {
    return node->op == part || (node->op == whole && node->inputs[0]->op == OP_ITEM);
}

static bool are_row_and_column(const Node *x, const Node *y) {
    return is_part_of_item(x, OP_DIV, OP_ROW) && is_part_of_item(y, OP_REM, OP_COLUMN) &&
           (x->op == OP_ROW ? y->op == OP_COLUMN : y->op == OP_REM && x->inputs[1] == y->inputs[1]);
}

/* The index is major * scale + minor. With 0 <= minor < scale it gives both, so either may tell the item. */
static void find_key_in_product(Graph *graph, Update *update) {
    Node *index = update->store->inputs[1], *product = find_product(graph, index, MAX_DEPTH);
    if (!product)
        return;
    Builder b = builder_before(graph, update->store);
    bool major_first = varies_in(graph, product->inputs[0], NULL);
    Node *major = product->inputs[!major_first], *scale = product->inputs[major_first];
    Node *minor = build_without(&b, graph, index, product);
    update->scale = scale = product->op == OP_SHL ? build_binary(&b, OP_SHL, build_int(&b, 1), scale) : scale;
    update->key = distinguishing(graph, major, MAX_DEPTH)                                ? product
                  : distinguishing(graph, minor, MAX_DEPTH)                              ? minor
                  : are_row_and_column(major, minor) || are_row_and_column(minor, major) ? index
                                                                                         : NULL;
    if (update->key)
        update->assumption = build_assumption(&b, build_binary(&b, OP_ULT, minor, scale));
}

/* grid[item / n][item % n], or the other way round */
static bool is_cell_of_grid(const Node *base, const Node *index) {
    const Node *row = base->op == OP_LOAD ? base->inputs[1] : NULL;
    return row && row->op == OP_LOAD && (row->flags & NODE_UNIQUE) &&
           (are_row_and_column(row->inputs[1], index) || are_row_and_column(index, row->inputs[1]));
}

static void find_key(Graph *graph, Update *update) {
    const Node *base = update->store->inputs[0], *index = update->store->inputs[1];
    if ((update->key = distinguishing(graph, base, MAX_DEPTH))) {
        update->scale = update->key; /* marks a key that picks an object */
    } else if (node_region(graph, update->store)->kind == REGION_COLUMN) {
        update->key = distinguishing(graph, index, MAX_DEPTH);
    } else {
        find_key_in_product(graph, update);
        if (!update->key && (distinguishing(graph, index, MAX_DEPTH) || is_cell_of_grid(base, index)))
            update->key = index;
    }
}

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

static bool is_own(const Update *update, const UpdateVec *updates) {
    vec_each (other, updates)
        if (other->store->value == update->store->value &&
            (!other->key || other->key != update->key || other->scale != update->scale))
            return false;
    return true;
}

bool resolve_races(Optimizer *o) {
    Graph *graph = o->graph;
    UpdateVec updates = o->is_nest ? (UpdateVec){0} : find_updates(graph);
    if (!updates.count)
        return false;
    vec_each (update, &updates)
        find_key(graph, update);
    const Ranges *ranges = current_ranges(o);
    vec_each (update, &updates) {
        if (update->assumption && !confirm_assumption(ranges, update->assumption)) {
            Node *index = update->store->inputs[1];
            update->key = distinguishing(graph, index, MAX_DEPTH) ? index : NULL;
            update->scale = NULL;
        }
    }
    const uint32_t *uses = count_uses(graph);
    vec_each (update, &updates)
        if (!is_own(update, &updates) && (update->spans_fence || !make_atomic_addition(graph, update, uses)))
            make_checked(graph, update);
    return true;
}
