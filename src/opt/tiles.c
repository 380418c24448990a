/* Tiles a grid of sums on a GPU. When each cell loops over values that belong either to its row or to its column, as
 * in a matrix product or a table of distances, a block of threads takes a square of cells. It loads a few steps of
 * those values into shared memory, and each thread advances a small square of cells in registers. Every cell still
 * takes its steps in order.
 *
 * The grid is the items, as item / n and item % n; or else the items by the iterations of a spread loop. Cells beyond
 * its edge repeat the last row or column, and store nothing. */
#include "opt/loops.h"
#include "opt/passes.h"

enum { SIDE = 16, STEPS = 16, PADDING = 4, MAX_CELLS = 8, MAX_OPERANDS = 2, MAX_NODES = 90, MIN_EXTENT = 48 };
enum { ROWS, COLUMNS };
enum { BY_ROW = 1 << ROWS, BY_COLUMN = 1 << COLUMNS, BY_STEP = 4, LOADED = 8, BY_CELL = BY_ROW | BY_COLUMN };

typedef struct {
    Node *value;
    uint32_t tile; /* its region of shared memory */
    bool steps_are_adjacent;
} Operand;

typedef struct {
    Graph *graph;
    Node *root, *row, *column, *width; /* the last three as the original graph has them */
    Node *cell_end;                    /* what a cell jumps to when it is done */
    NodeVec prologue;
    Node *scope; /* around the loop; the epilogue follows it */
    CountedLoop steps;
    unsigned *depends; /* by node id */
    Vec(Operand) operands[2];
    int32_t cells, chunk;      /* along a thread's square; adjacent ones, which load together */
    Node *origin[2], *last[2]; /* of the block's square, and of the grid */
    Node *lane;
} Tiler;

static bool is_flat(const Tiler *t) {
    return t->row->op == OP_DIV;
}

/* Adds the effect-free nodes from `node` on to the prologue, and gives the first other one. */
static Node *take_prologue(Tiler *t, Node *node) {
    for (; is_effect_free(node); node = node->next)
        if (node->op != OP_GUARD)
            vec_push(t->graph->arena, &t->prologue, node);
    return node;
}

static bool find_flat_grid(Tiler *t) {
    vec_each (node, &t->prologue) {
        bool splits = (*node)->inputs[0]->op == OP_ITEM && ((*node)->flags & NODE_PROVEN);
        if (splits && ((*node)->op == OP_DIV || (*node)->op == OP_REM))
            *((*node)->op == OP_DIV ? &t->row : &t->column) = *node;
    }
    t->cell_end = t->root;
    t->width = t->row && t->column && t->row->inputs[1] == t->column->inputs[1] ? t->row->inputs[1] : NULL;
    return t->width != NULL;
}

/* Gives the first node that is not part of the prologue. */
static Node *find_spread_grid(Tiler *t, Node *scope) {
    Node *loop = scope->op == OP_SCOPE ? take_prologue(t, scope->first) : scope;
    if (!(loop->flags & NODE_SPREAD) || loop->inputs[0]->op != OP_LANE || scope->next->next != t->root->last)
        return NULL;
    Node *test = take_prologue(t, loop->first);
    const Node *leaves = test->inputs[0];
    t->row = graph_index(t->graph, OP_ITEM);
    t->column = loop->outs.items[0];
    t->cell_end = loop;
    t->width = leaves->op == OP_NOT ? leaves->inputs[0]->inputs[1] : NULL;
    return t->width ? take_prologue(t, test->next) : NULL;
}

static bool match_grid(Tiler *t) {
    t->scope = take_prologue(t, t->root->first);
    if (t->graph->schedule.spread)
        t->scope = find_spread_grid(t, t->scope);
    if (!t->scope || t->scope->op != OP_SCOPE)
        return false;
    Node *loop = take_prologue(t, t->scope->first);
    return loop->op == OP_LOOP && match_counted_loop(loop, &t->steps) && t->steps.exit->target == t->scope &&
           (t->graph->schedule.spread || find_flat_grid(t)) && (t->width->op == OP_ARG || t->width->op == OP_CONST);
}

static void note_dependence(Tiler *t, const Node *node) {
    unsigned *depends = &t->depends[node->id];
    for (uint32_t i = 0; i < node->input_count && node != t->row && node != t->column; i++)
        *depends |= t->depends[node->inputs[i]->id];
    if (node->op == OP_LOAD)
        *depends |= node_region(t->graph, node)->written ? BY_CELL : *depends & BY_STEP ? LOADED : 0;
}

static const Node *source_load(const Tiler *t, const Node *value) {
    for (uint32_t i = 0; i < value->input_count && value->op != OP_LOAD; i++)
        if (t->depends[value->inputs[i]->id] & LOADED)
            return source_load(t, value->inputs[i]);
    return value;
}

static void add_operand(Tiler *t, Node *value) {
    unsigned depends = t->depends[value->id];
    int side = depends & BY_ROW ? ROWS : COLUMNS;
    if (!(depends & LOADED) || (depends & BY_CELL) == BY_CELL || !(depends & BY_CELL) || value->type == TYPE_BOOL)
        return;
    vec_each (known, &t->operands[side])
        if (known->value == value)
            return;
    bool adjacent = follows_counter(t->graph, source_load(t, value)->inputs[1], t->steps.counter, t->steps.loop);
    vec_push(t->graph->arena, &t->operands[side], (Operand){value, 0, adjacent});
}

static bool find_operands(Tiler *t) {
    Node *loop = t->steps.loop;
    t->depends[graph_index(t->graph, OP_ITEM)->id] = BY_CELL;
    t->depends[t->row->id] = BY_ROW;
    t->depends[t->column->id] = BY_COLUMN;
    vec_each (out, &loop->outs)
        t->depends[(*out)->id] = *out == t->steps.counter ? BY_STEP : BY_CELL;
    vec_each (node, &t->prologue)
        note_dependence(t, *node);
    body_each (node, loop) {
        if (!is_effect_free(node) && node != t->steps.exit->parent && node != loop->last)
            return false;
        note_dependence(t, node);
        for (uint32_t i = 0; i < node->input_count && (t->depends[node->id] & BY_CELL) == BY_CELL; i++)
            add_operand(t, node->inputs[i]);
    }
    for (uint32_t i = 0; i < t->steps.exit->input_count; i++)
        if (t->steps.exit->inputs[i]->op != OP_OUT && node_within(t->steps.exit->inputs[i], loop))
            return false;
    for (int side = ROWS; side <= COLUMNS; side++)
        if (!t->operands[side].count || t->operands[side].count > MAX_OPERANDS)
            return false;
    return !((t->depends[t->steps.first->id] | t->depends[t->steps.limit->id]) & BY_CELL);
}

/* Builds the prologue for the cell at these offsets in the block's square. */
static Cloner enter_cell(const Tiler *t, Builder *b, Node *row, Node *column) {
    Cloner cell = {*b};
    row = build_binary(b, OP_MIN, build_binary(b, OP_ADD, t->origin[ROWS], row), t->last[ROWS]);
    column = build_binary(b, OP_MIN, build_binary(b, OP_ADD, t->origin[COLUMNS], column), t->last[COLUMNS]);
    if (is_flat(t))
        clone_as(&cell, t->row->inputs[0], build_binary(b, OP_ADD, build_binary(b, OP_MUL, row, t->width), column));
    clone_as(&cell, t->row, row);
    clone_as(&cell, t->column, column);
    vec_each (node, &t->prologue)
        if (*node != t->row && *node != t->column)
            clone_node(&cell, *node);
    return cell;
}

/* Builds one step of the loop. Nodes that the cloner has a value for already are left out. */
static void take_step(const Tiler *t, Cloner *cell, Builder *b, Node *counter) {
    cell->b = *b;
    clone_as(cell, t->steps.counter, counter);
    body_each (node, t->steps.loop)
        if ((node_has(node, PURE) || node->op == OP_LOAD) && clone_of(cell, node) == node)
            clone_node(cell, node);
}

static int32_t tile_stride(const Tiler *t) {
    return SIDE * t->cells + PADDING;
}

/* Each thread fetches `cells` of an operand's values, with neighbouring threads at neighbouring addresses. */
static void fill_tile(const Tiler *t, int side, const Operand *operand, Builder *outside, Builder *b, Node *first_step,
                      Node *last_step) {
    int32_t run = operand->steps_are_adjacent ? STEPS : SIDE * t->cells;
    Node *near = build_with_const(outside, OP_AND, t->lane, run - 1), *zero = build_int(b, 0);
    for (int32_t i = 0; i < t->cells; i++) {
        Node *far =
            build_with_const(outside, OP_ADD, build_with_const(outside, OP_USHR, t->lane, __builtin_ctz((unsigned)run)),
                             i * SIDE * SIDE / run);
        Node *step = operand->steps_are_adjacent ? near : far, *offset = operand->steps_are_adjacent ? far : near;
        Cloner cell = enter_cell(t, outside, side == ROWS ? offset : zero, side == ROWS ? zero : offset);
        take_step(t, &cell, b, build_binary(b, OP_MIN, build_binary(b, OP_ADD, first_step, step), last_step));
        build_store(b, operand->tile, graph_const(t->graph, TYPE_I64, 0),
                    build_binary(b, OP_ADD, build_with_const(b, OP_MUL, step, tile_stride(t)), offset),
                    clone_of(&cell, operand->value));
    }
}

/* Where a thread's `i`th row or column lies in the block's square. */
static Node *offset_of(const Tiler *t, Builder *b, int side, int32_t i) {
    Node *thread = side == ROWS ? build_with_const(b, OP_USHR, t->lane, __builtin_ctz(SIDE))
                                : build_with_const(b, OP_AND, t->lane, SIDE - 1);
    return build_with_const(b, OP_ADD, build_with_const(b, OP_MUL, thread, t->chunk),
                            i % t->chunk + i / t->chunk * SIDE * t->chunk);
}

/* A loop from 0 to `count` that carries `state`. Afterwards `state` holds the values in its body. */
static Builder open_loop(Builder *b, Node *count, NodeVec *state, Node **counter) {
    Graph *graph = b->graph;
    Builder scope = build_scope(b);
    Node *loop = build_node(&scope, OP_LOOP, TYPE_VOID, state->count, state->items);
    vec_each (value, state)
        *value = node_add_out(graph, loop, (*value)->type);
    node_add_input(graph, loop, build_int(b, 0));
    *counter = node_add_out(graph, loop, TYPE_I32);
    Builder body = builder_in(graph, loop),
            exit = build_when(&body, build_not(&body, build_binary(&body, OP_LT, *counter, count)));
    build_jump(&exit, scope.parent, state->count, state->items);
    return body;
}

static void close_loop(Builder *body, NodeVec *state, int32_t step) {
    Node *loop = body->parent, *next = build_with_const(body, OP_ADD, loop->outs.items[state->count], step);
    node_add_input(body->graph, build_jump(body, loop, state->count, state->items), next);
    vec_each (value, state)
        *value = node_add_out(body->graph, loop->parent, (*value)->type);
}

static void advance_cells(const Tiler *t, Builder *b, Cloner *cells, NodeVec *state, Node *step, Node *counter) {
    const Node *loop = t->steps.loop;
    Node **carried = state->items;
    for (int32_t i = 0; i < t->cells * t->cells; i++, carried += loop->outs.count) {
        for (int side = ROWS; side <= COLUMNS; side++) {
            Node *offset = offset_of(t, b, side, side == ROWS ? i / t->cells : i % t->cells);
            Node *index = build_binary(b, OP_ADD, build_with_const(b, OP_MUL, step, tile_stride(t)), offset);
            vec_each (operand, &t->operands[side])
                clone_as(&cells[i], operand->value,
                         build_load(b, operand->tile, graph_const(t->graph, TYPE_I64, 0), index));
        }
        for (uint32_t k = 0; k < loop->outs.count; k++)
            clone_as(&cells[i], loop->outs.items[k], carried[k]);
        take_step(t, &cells[i], b, counter);
        for (uint32_t k = 0; k < loop->outs.count; k++)
            carried[k] = clone_of(&cells[i], loop->last->inputs[k]);
    }
}

static void finish_cell(const Tiler *t, Builder *b, Cloner *cell, int32_t i, Node *const *carried) {
    Node *inside = build_bool(b, true);
    for (int side = ROWS; side <= COLUMNS; side++) {
        Node *room = build_binary(b, OP_SUB, t->last[side], t->origin[side]);
        Node *beyond = build_binary(b, OP_LT, room, offset_of(t, b, side, side == ROWS ? i / t->cells : i % t->cells));
        inside = build_binary(b, OP_AND, inside, build_not(b, beyond));
    }
    cell->b = build_if(b, inside);
    for (uint32_t k = 0; k < t->steps.loop->outs.count; k++)
        clone_as(cell, t->steps.loop->outs.items[k], carried[k]);
    for (uint32_t k = 0; k < t->scope->outs.count; k++)
        clone_as(cell, t->scope->outs.items[k], clone_of(cell, t->steps.exit->inputs[k]));
    clone_as(cell, t->cell_end, cell->b.parent);
    for (const Node *node = t->scope->next; node->next; node = node->next)
        clone_node(cell, node);
}

static void place_block(Tiler *t, Builder *b) {
    Graph *graph = t->graph;
    int32_t size = SIDE * t->cells;
    Node *first = graph_index(graph, OP_FIRST_ITEM), *last = graph_index(graph, OP_LAST_ITEM);
    Node *block = build_binary(b, OP_SUB, graph_index(graph, OP_ITEM), first);
    t->lane = graph_index(graph, OP_LANE);
    t->last[ROWS] = is_flat(t) ? build_binary(b, OP_DIV, last, t->width) : last;
    t->last[COLUMNS] = build_with_const(b, OP_ADD, t->width, -1);
    Node *across = build_with_const(b, OP_ADD, build_with_const(b, OP_DIV, t->last[COLUMNS], size), 1);
    t->origin[ROWS] = build_binary(b, OP_ADD, is_flat(t) ? build_binary(b, OP_DIV, first, t->width) : first,
                                   build_with_const(b, OP_MUL, build_binary(b, OP_DIV, block, across), size));
    t->origin[COLUMNS] = build_with_const(b, OP_MUL, build_binary(b, OP_REM, block, across), size);
}

static void build_tiled(Tiler *t, Node *function) {
    Graph *graph = t->graph;
    Builder b = builder_in(graph, function);
    const Node *loop = t->steps.loop;
    place_block(t, &b);
    int32_t cell_count = t->cells * t->cells;
    Cloner *cells = arena_array(graph->arena, Cloner, cell_count);
    NodeVec state = {0};
    for (int32_t i = 0; i < cell_count; i++) {
        cells[i] = enter_cell(t, &b, offset_of(t, &b, ROWS, i / t->cells), offset_of(t, &b, COLUMNS, i % t->cells));
        for (uint32_t k = 0; k < loop->input_count; k++)
            vec_push(graph->arena, &state, clone_of(&cells[i], loop->inputs[k]));
    }
    CountedLoop steps = t->steps;
    steps.first = clone_of(cells, steps.first);
    steps.limit = clone_of(cells, steps.limit);
    Node *count = build_trip_count(&b, &steps), *done, *step;
    Node *last_step = build_with_const(&b, OP_ADD, build_binary(&b, OP_ADD, steps.first, count), -1);
    Builder stage = open_loop(&b, count, &state, &done), outside = builder_before(graph, stage.parent->parent);
    Node *first_step = build_binary(&stage, OP_ADD, steps.first, done);
    for (int side = ROWS; side <= COLUMNS; side++) {
        vec_each (operand, &t->operands[side]) {
            operand->tile = graph_region(graph, REGION_SHARED, type_cell(operand->value->type));
            graph->regions.items[operand->tile].fixed = (uint32_t)(STEPS * tile_stride(t));
            fill_tile(t, side, operand, &outside, &stage, first_step, last_step);
        }
    }
    build_node(&stage, OP_BARRIER, TYPE_VOID, 0, NULL);
    Builder inner = open_loop(
        &stage, build_with_const(&stage, OP_MIN, build_binary(&stage, OP_SUB, count, done), STEPS), &state, &step);
    advance_cells(t, &inner, cells, &state, step, build_binary(&inner, OP_ADD, first_step, step));
    close_loop(&inner, &state, 1);
    build_node(&stage, OP_BARRIER, TYPE_VOID, 0, NULL);
    close_loop(&stage, &state, STEPS);
    for (int32_t i = 0; i < cell_count; i++)
        finish_cell(t, &b, &cells[i], i, state.items + (size_t)i * loop->outs.count);
    build_jump(&b, function, 0, NULL);
}

static Node *width_in(Graph *graph, const Tiler *t) {
    if (t->width->op == OP_CONST)
        return graph_const(graph, TYPE_I32, t->width->value);
    return graph->args.items[t->width->value].node;
}

/* Larger squares reuse more, if there are enough of them to go round and their sums fit in registers. */
static void choose_square(Tiler *t, double rows, double columns) {
    unsigned carried_bits = 0, operand_bits = 32;
    vec_each (out, &t->steps.loop->outs)
        carried_bits += *out == t->steps.counter ? 0 : type_bits((*out)->type);
    for (int side = ROWS; side <= COLUMNS; side++)
        vec_each (operand, &t->operands[side])
            operand_bits = MAX(operand_bits, type_bits(operand->value->type));
    t->cells = carried_bits <= 32 && operand_bits == 32 && rows * columns >= 0x1p22 ? MAX_CELLS
               : carried_bits <= 128                                                ? 4
                                                                                    : 2;
    t->chunk = MIN(t->cells, 128 / (int32_t)operand_bits);
}

bool tile_grid(Optimizer *o) {
    Graph *graph = o->graph;
    Tiler t = {.graph = graph, .root = graph->functions.items[0]};
    uint32_t size = 0;
    graph_each (node, graph)
        size += node->op != OP_GUARD && node->type != TYPE_BOOL;
    if (o->machine.is_vector || graph->schedule.group_size || graph->may_fault || o->skips_items || size > MAX_NODES ||
        uses_scratch(graph) || !match_grid(&t))
        return false;
    graph_index(graph, OP_ITEM);
    t.depends = arena_array(graph->arena, unsigned, graph->node_count);
    if (!find_operands(&t))
        return false;
    const Ranges *ranges = current_ranges(o);
    int64_t columns = ranges->values[t.width->id].low, items = o->items.high - o->items.low + 1;
    assume_less(o, width_in(o->checked, &t), graph_const(o->checked, TYPE_I32, MIN_EXTENT), columns < MIN_EXTENT);
    /* A flat grid must be whole rows, or a cell might compute for an item that the launch does not have. */
    int64_t rows = is_flat(&t) ? items / MAX(columns, 1) : items;
    if (columns < MIN_EXTENT || rows < MIN_EXTENT || (int64_t)ranges->trips[t.steps.loop->id] < STEPS ||
        (is_flat(&t) && (o->items.low % columns || items % columns)))
        return false;
    choose_square(&t, (double)rows, (double)columns);
    Node *function = node_new(graph, OP_FUNCTION, TYPE_VOID, 0, NULL);
    build_tiled(&t, function);
    graph->functions.items[0] = function;
    o->checked->schedule.runs_every_item = graph->schedule.spread = true;
    o->checked->schedule.tiling = graph->schedule.tiling =
        (Tiling){(uint32_t)(SIDE * t.cells), SIDE * SIDE, is_flat(&t), t.width};
    o->checked->schedule.tiling.width = width_in(o->checked, &t);
    analyze_accesses(o);
    simplify(o);
    remove_dead_code(o);
    return true;
}
