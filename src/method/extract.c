/* Builds the kernel of a piece. Values from outside it are computed again, read from the slots where earlier kernels
 * left them, or passed by the host. Guards that each call proves of the whole method are left out. */
#include "method/steps.h"

enum { MAX_EARLY_DEPTH = 8 };

typedef struct {
    MethodPlan *plan;
    const Piece *piece;
    Step *step;
    Graph *graph;
    Node **copies; /* by the original's id */
    Builder top;   /* where values from outside are made */
    Node *body;    /* the scope around the piece, whose outs are its results */
    uint32_t host_region;
    uint32_t private_regions; /* the first of one for each of the piece's private arrays */
    Node *coordinates[MAX_DIMENSIONS];
    bool is_masked_early[MAX_DIMENSIONS];
    NodeVec initial; /* of the results, in a reduction */
} Extractor;

static Node *setting(Extractor *x, uint32_t number) {
    return graph_arg(x->graph, TYPE_I32, ARG_FIELD, HOST_OBJECT, number);
}

static Node *unknown_setting(Extractor *x, Type type, uint32_t number) {
    return graph_arg(x->graph, type, ARG_REFERENCE, HOST_OBJECT, number);
}

/* As a constant holds them. */
static Node *to_bits(Builder *b, Node *value) {
    if (value->type == TYPE_BOOL)
        value = build_select(b, value, build_int(b, 1), build_int(b, 0));
    return build_convert(b, TYPE_I64, type_is_real(value->type) ? build_bitcast(b, value) : value);
}

static Node *from_bits(Builder *b, Type type, Node *bits) {
    bits = build_convert(b, type_bits(type) == 64 ? TYPE_I64 : TYPE_I32, bits);
    return type == TYPE_BOOL ? build_with_const(b, OP_EQ, bits, 1) : type_is_real(type) ? build_bitcast(b, bits) : bits;
}

static void store_for_host(Extractor *x, Builder *b, uint32_t base, Node *index, Node *value) {
    build_store(b, x->host_region, unknown_setting(x, TYPE_I64, base), index, to_bits(b, value))->flags |= NODE_FRESH;
}

static uint32_t store_in_new_slot(Extractor *x, Builder *b, Node *value) {
    store_for_host(x, b, SETTING_SLOTS, build_int(b, (int32_t)x->plan->slot_count), value);
    return x->plan->slot_count++;
}

static Node *import_variable(Extractor *x, Node *original) {
    uint32_t number = setting_count(x->step);
    vec_push(x->graph->arena, &x->step->variables, original);
    if (original->type != TYPE_I32)
        return from_bits(&x->top, original->type, unknown_setting(x, TYPE_I64, number));
    Node *inputs[] = {unknown_setting(x, TYPE_I32, number), setting(x, number + 1), setting(x, number + 2)};
    return build_pure(&x->top, OP_BOUNDED, TYPE_I32, 3, inputs);
}

static Node *value_of(Extractor *x, Node *original);

/* Without its body. What was proven of arithmetic is proven again in the kernel. */
static Node *copy_operation(Extractor *x, Builder *b, const Node *original) {
    Node *copy = node_new(x->graph, original->op, original->type, original->input_count, original->inputs);
    for (uint32_t i = 0; i < original->input_count; i++)
        copy->inputs[i] = value_of(x, original->inputs[i]);
    copy->flags = original->flags & ~(unsigned)NODE_PROVEN;
    copy->value = original->value;
    node_insert(b->parent, b->before, copy);
    return copy;
}

static Node *import(Extractor *x, Node *original) {
    uint32_t slot = x->plan->slots[original->id];
    if (original->op == OP_CONST || original->op == OP_ITEM)
        return graph_const(x->graph, original->type, original->op == OP_CONST ? original->value : 0);
    if (original->op == OP_ARG) {
        const Arg *arg = &x->plan->graph->args.items[original->value];
        return graph_arg(x->graph, original->type, arg->kind, arg->subject, arg->detail);
    }
    if (slot)
        return from_bits(&x->top, original->type,
                         build_load(&x->top, x->host_region, unknown_setting(x, TYPE_I64, SETTING_SLOTS),
                                    build_int(&x->top, (int32_t)slot - 1)));
    return original->op == OP_OUT ? import_variable(x, original) : copy_operation(x, &x->top, original);
}

static Node *value_of(Extractor *x, Node *original) {
    if (!x->copies[original->id])
        x->copies[original->id] = import(x, original);
    return x->copies[original->id];
}

static bool is_kept(const Extractor *x, const Node *node) {
    const Piece *piece = x->piece;
    return !piece->kept || piece->kept[node->id] || !node_within(node, piece->first);
}

/* What a jump passes, or what a loop starts with, for the outs that are kept. */
static NodeVec kept_inputs(Extractor *x, const Node *source, const Node *owner, const Node *left_out) {
    NodeVec inputs = {0};
    for (uint32_t i = 0; i < source->input_count; i++) {
        const Node *out = owner->op == OP_FUNCTION ? owner : owner->outs.items[i];
        if (out == left_out || !is_kept(x, out))
            continue;
        Node *input = value_of(x, source->inputs[i]);
        for (uint32_t k = 0; k < x->initial.count && source == x->piece->first; k++)
            input = x->piece->results.items[k] == out ? x->initial.items[k] : input;
        vec_push(x->graph->arena, &inputs, input);
    }
    return inputs;
}

static void add_outs(Extractor *x, const Node *original, Node *copy, const Node *left_out) {
    vec_each (out, &original->outs)
        if (*out != left_out && is_kept(x, *out))
            x->copies[(*out)->id] = node_add_out(x->graph, copy, (*out)->type);
}

/* A part's only way out is the end of its loop. The host takes a sequential piece's jumps. */
static void leave_piece(Extractor *x, Builder *b, Node *jump) {
    NodeVec results = {0};
    vec_each (result, &x->piece->results)
        vec_push(x->graph->arena, &results, value_of(x, *result));
    if (!x->piece->kept) {
        vec_push(x->graph->arena, &x->step->exits, (Exit){jump, x->plan->slot_count});
        for (uint32_t i = 0; i < jump->input_count; i++)
            store_in_new_slot(x, b, value_of(x, jump->inputs[i]));
        store_for_host(x, b, SETTING_SLOTS, build_int(b, (int32_t)x->step->exit_slot),
                       build_int(b, (int32_t)x->step->exits.count));
    }
    build_jump(b, x->body, results.count, results.items);
}

static void copy_node(Extractor *x, Builder *b, Node *node);

static uint32_t own_region(const Extractor *x, const PrivateArray *array) {
    return x->private_regions + (uint32_t)(array - x->piece->privates.items);
}

static void copy_private_access(Extractor *x, Builder *b, const Node *access) {
    uint32_t region = own_region(x, private_array(&x->piece->privates, access));
    Node *base = build_region_base(b, region), *index = value_of(x, access->inputs[1]);
    if (access->op == OP_LOAD)
        x->copies[access->id] = build_load(b, region, base, index);
    else
        build_store(b, region, base, index, value_of(x, access->inputs[2]))->flags |= NODE_FRESH;
}

/* At the end of an iteration of `loop`: the last item leaves its private arrays where the program can see them. */
static void copy_out(Extractor *x, Builder *b, const Node *loop) {
    const Piece *piece = x->piece;
    vec_each (array, &piece->privates) {
        if (array->loop != loop || !array->is_seen)
            continue;
        Node *is_last = build_bool(b, true), *taken;
        for (uint32_t i = 0; i < piece->dimension_count; i++) {
            Node *last = build_with_const(b, OP_ADD, value_of(x, piece->dimensions[i].counted->limit), -1);
            is_last = build_binary(b, OP_AND, is_last, build_binary(b, OP_EQ, x->coordinates[i], last));
        }
        uint32_t region = own_region(x, array), number = SETTING_PRIVATE + 2 * (region - x->private_regions);
        Builder last = build_if(b, is_last), each = build_repeat(&last, setting(x, number + 1), &taken);
        Node *index = build_binary(&each, OP_ADD, setting(x, number), taken);
        build_store(&each, array->region, value_of(x, array->base), index,
                    build_load(&each, region, build_region_base(&each, region), index));
    }
}

static void copy_body(Extractor *x, const Node *original, Node *copy) {
    Builder b = builder_in(x->graph, x->copies[original->id] = copy);
    body_each (node, original) {
        if (node == original->last)
            copy_out(x, &b, original);
        copy_node(x, &b, node);
    }
}

static Node *copy_function(Extractor *x, const Node *function) {
    if (!x->copies[function->id]) {
        Node *copy = graph_function(x->graph);
        copy->value = function->value;
        add_outs(x, function, copy, NULL);
        copy_body(x, function, copy);
    }
    return x->copies[function->id];
}

static void skip_unless_between(Builder *b, Node *first, Node *counter, Node *limit, Node *target,
                                const NodeVec *values) {
    Node *below = build_binary(b, OP_LT, counter, first),
         *beyond = build_not(b, build_binary(b, OP_LT, counter, limit));
    Builder skip = build_when(b, build_binary(b, OP_OR, below, beyond));
    build_jump(&skip, target, values->count, values->items);
}

static bool needs_mask(const Extractor *x, const Dimension *dimension) {
    bool is_first = dimension == x->piece->dimensions;
    return is_first && x->piece->reductions.count ? true
                                                  : dimension->masked && !(is_first && piece_is_trimmed(x->piece));
}

static void store_partial(Extractor *x, Builder *b, uint32_t number, Node *value) {
    Node *row = build_with_const(b, OP_MUL, setting(x, SETTING_ITEMS), number);
    store_for_host(x, b, SETTING_PARTIALS, build_binary(b, OP_ADD, row, graph_index(x->graph, OP_ITEM)), value);
}

/* A pick that takes an equal term does not show it by its value, so it leaves its position at once. */
static void note_last_picks(Extractor *x, Builder *b) {
    const ReductionVec *reductions = &x->piece->reductions;
    uint32_t position = reductions->count;
    vec_each (reduction, reductions) {
        if (reduction->last_wins) {
            Node *test = value_of(x, reduction->last_wins);
            Builder taken = build_if(b, reduction->takes_if ? test : build_not(b, test));
            store_partial(x, &taken, position, x->coordinates[0]);
        }
        position += reduction->picks;
    }
}

/* The loop's one iteration that belongs to this item. */
static void copy_dimension(Extractor *x, Builder *b, const Dimension *dimension) {
    const CountedLoop *counted = dimension->counted;
    Node *loop = counted->loop, *coordinate = x->coordinates[dimension - x->piece->dimensions];
    NodeVec values = kept_inputs(x, loop, loop, counted->counter);
    Builder once = build_scope(b);
    if (needs_mask(x, dimension) && !x->is_masked_early[dimension - x->piece->dimensions])
        skip_unless_between(&once, value_of(x, counted->first), coordinate, value_of(x, counted->limit), once.parent,
                            &values);
    uint32_t taken = 0;
    for (uint32_t i = 0; i < loop->outs.count && taken < values.count; i++)
        if (loop->outs.items[i] != counted->counter && is_kept(x, loop->outs.items[i]))
            x->copies[loop->outs.items[i]->id] = values.items[taken++];
    x->copies[counted->counter->id] = coordinate;
    body_each (node, loop)
        if (node != counted->exit->parent && node != loop->last)
            copy_node(x, &once, node);
    copy_out(x, &once, loop);
    if (loop == x->piece->first)
        note_last_picks(x, &once);
    values = kept_inputs(x, loop->last, loop, counted->counter);
    build_jump(&once, once.parent, values.count, values.items);
    add_outs(x, loop, once.parent, counted->counter);
    copy_node(x, b, counted->exit);
}

static void copy_addition(Extractor *x, Builder *b, const Node *store) {
    const Node *sum = store->inputs[2], *first = sum->inputs[0];
    bool load_first =
        sum->op == OP_SUB || (first->op == OP_LOAD && first->value == store->value &&
                              first->inputs[0] == store->inputs[0] && first->inputs[1] == store->inputs[1]);
    Node *amount = build_with_const(b, OP_MUL, value_of(x, sum->inputs[load_first]), sum->op == OP_SUB ? -1 : 1);
    build_access(b, OP_ATOMIC_ADD, (uint32_t)store->value, value_of(x, store->inputs[0]), value_of(x, store->inputs[1]),
                 amount, NULL)
        ->flags = store->flags;
}

static void copy_node(Extractor *x, Builder *b, Node *node) {
    const Piece *piece = x->piece;
    if (!is_kept(x, node) || (node->op == OP_GUARD && !is_check(node)))
        return;
    if (piece_dimension(piece, node)) {
        copy_dimension(x, b, piece_dimension(piece, node));
    } else if (private_array(&piece->privates, node)) {
        copy_private_access(x, b, node);
    } else if (nodes_include(&piece->additions, node)) {
        copy_addition(x, b, node);
    } else if (node->op == OP_JUMP && !x->copies[node->target->id]) {
        leave_piece(x, b, node);
    } else if (node->op == OP_JUMP) {
        NodeVec inputs = kept_inputs(x, node, node->target, NULL);
        build_jump(b, x->copies[node->target->id], inputs.count, inputs.items);
    } else {
        NodeVec inputs = node->op == OP_LOOP ? kept_inputs(x, node, node, NULL) : (NodeVec){0};
        Node *copy = node->op == OP_LOOP ? build_node(b, OP_LOOP, TYPE_VOID, inputs.count, inputs.items)
                                         : copy_operation(x, b, node);
        copy->flags |= nodes_include(&piece->exclusive, node) ? NODE_UNIQUE : 0;
        copy->target = node->op == OP_CALL ? copy_function(x, node->target) : NULL;
        add_outs(x, node, copy, NULL);
        copy_body(x, node, copy);
    }
}

/* A bound of a dimension, built before the nest if it needs nothing there but other dimensions; otherwise null. */
static Node *build_early(Extractor *x, Builder *b, Node *value, int depth) {
    if (!node_within(value, x->piece->first))
        return value_of(x, value);
    const Dimension *dimension = value->op == OP_OUT ? piece_dimension(x->piece, value->parent) : NULL;
    if (dimension && dimension->counted->counter == value)
        return x->coordinates[dimension - x->piece->dimensions];
    if (depth == 0 || !node_has(value, PURE))
        return NULL;
    Node *inputs[3];
    for (uint32_t i = 0; i < value->input_count; i++)
        if (!(inputs[i] = build_early(x, b, value->inputs[i], depth - 1)))
            return NULL;
    return build_pure(b, value->op, value->type, value->input_count, inputs);
}

/* `round` is null unless items take several iterations of the first dimension. */
static void place_item(Extractor *x, Builder *b, Node *round) {
    const Piece *piece = x->piece;
    Node *rest = graph_index(x->graph, OP_ITEM);
    if (piece->dimension_count == 1 && piece_is_trimmed(piece)) {
        x->coordinates[0] = rest;
        return;
    }
    for (uint32_t i = piece->dimension_count; i-- > 1;) {
        x->coordinates[i] = build_binary(b, OP_REM, rest, setting(x, SETTING_EXTENT + i));
        rest = build_binary(b, OP_DIV, rest, setting(x, SETTING_EXTENT + i));
    }
    if (round) {
        int64_t width = piece->dimension_count == 1 ? REDUCTION_ROW : 1;
        Node *row = build_binary(b, OP_MUL, build_with_const(b, OP_DIV, rest, width), setting(x, SETTING_ROUNDS));
        row = build_with_const(b, OP_MUL, build_binary(b, OP_ADD, row, round), width);
        rest = width > 1 ? build_binary(b, OP_ADD, row, build_with_const(b, OP_REM, rest, width)) : row;
    }
    x->coordinates[0] = rest;
    for (uint32_t i = 0; i < piece->dimension_count; i++)
        x->coordinates[i] = build_binary(b, OP_ADD, x->coordinates[i], setting(x, SETTING_LOW + i));
}

/* Gives the scope whose outs are the part's results. */
static Node *build_part(Extractor *x, Builder *outer, Node *round) {
    const Piece *piece = x->piece;
    if (piece->dimension_count)
        place_item(x, outer, round);
    Builder b = build_scope(outer);
    x->body = b.parent;
    vec_each (result, &piece->results)
        node_add_out(x->graph, x->body, (*result)->type);
    for (uint32_t i = 0; i < piece->dimension_count; i++) {
        const CountedLoop *counted = piece->dimensions[i].counted;
        Node *first = needs_mask(x, &piece->dimensions[i]) ? build_early(x, &b, counted->first, MAX_EARLY_DEPTH) : NULL;
        Node *limit = first ? build_early(x, &b, counted->limit, MAX_EARLY_DEPTH) : NULL;
        if ((x->is_masked_early[i] = limit != NULL))
            skip_unless_between(&b, first, x->coordinates[i], limit, x->body, &x->initial);
    }
    copy_node(x, &b, piece->first);
    return x->body;
}

uint32_t partial_count(const ReductionVec *reductions) {
    uint32_t count = reductions->count;
    vec_each (reduction, reductions)
        count += reduction->picks;
    return count;
}

/* Where a term may be taken twice, each item starts from the loop's own first value. */
static Node *starting_value(Extractor *x, const Reduction *reduction) {
    Type type = reduction->out->type;
    if (reduction->op == OP_ADD && type_is_real(type))
        return graph_real(x->graph, type, -0.0);
    if (reduction->op == OP_ADD || reduction->op == OP_XOR || reduction->op == OP_MUL)
        return graph_const(x->graph, type, reduction->op == OP_MUL);
    return value_of(x, x->piece->first->inputs[reduction->out->value]);
}

/* Each item reduces some iterations, and leaves its partial results and then the positions of its picks. */
static void build_reduction(Extractor *x, Builder *b) {
    Graph *graph = x->graph;
    const ReductionVec *reductions = &x->piece->reductions;
    uint32_t count = partial_count(reductions);
    Node **values = arena_array(graph->arena, Node *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        values[i] = i < reductions->count ? starting_value(x, &reductions->items[i])
                                          : graph_const(graph, TYPE_I64, NO_POSITION);
    values[count] = build_int(b, 0);
    bool *is_stored = arena_array(graph->arena, bool, count);
    for (uint32_t i = 0, position = reductions->count; i < reductions->count;
         position += reductions->items[i++].picks) {
        if (reductions->items[i].last_wins) {
            store_partial(x, b, position, values[position]);
            is_stored[position] = true;
        }
    }
    Builder scope = build_scope(b);
    Node *rounds = build_node(&scope, OP_LOOP, TYPE_VOID, count + 1, values);
    for (uint32_t i = 0; i <= count; i++)
        node_add_out(graph, rounds, values[i]->type);
    Builder body = builder_in(graph, rounds);
    Node **outs = rounds->outs.items, *round = outs[count];
    Builder exit = build_when(&body, build_not(&body, build_binary(&body, OP_LT, round, setting(x, SETTING_ROUNDS))));
    build_jump(&exit, scope.parent, count, outs);
    x->initial = (NodeVec){outs, reductions->count};
    Node **results = build_part(x, &body, round)->outs.items;
    for (uint32_t i = 0, position = reductions->count; i < reductions->count; i++) {
        values[i] = results[i];
        if (!reductions->items[i].picks)
            continue;
        Node *stays = build_binary(&body, OP_EQ, to_bits(&body, outs[i]), to_bits(&body, results[i]));
        values[position] =
            build_select(&body, stays, outs[position], build_convert(&body, TYPE_I64, x->coordinates[0]));
        position++;
    }
    values[count] = build_with_const(&body, OP_ADD, round, 1);
    build_jump(&body, rounds, count + 1, values);
    for (uint32_t i = 0; i < count; i++) {
        Node *partial = node_add_out(graph, scope.parent, values[i]->type);
        if (!is_stored[i])
            store_partial(x, b, i, partial);
    }
}

static void export_value(Extractor *x, Builder *b, const Node *original, Node *value) {
    x->plan->slots[original->id] = 1 + store_in_new_slot(x, b, value);
}

static void build_sequence(Extractor *x, Builder *outer) {
    x->step->exit_slot = x->plan->slot_count++;
    Builder b = build_scope(outer);
    x->body = b.parent;
    for (Node *node = x->piece->first; node != x->piece->last->next; node = node->next) {
        copy_node(x, &b, node);
        if (node->type != TYPE_VOID && !is_recomputable(x->plan->graph, node))
            export_value(x, &b, node, x->copies[node->id]);
        for (uint32_t i = 0; i < node->outs.count && node->op != OP_LOOP; i++)
            export_value(x, &b, node->outs.items[i], x->copies[node->outs.items[i]->id]);
    }
    if (!node_has(x->piece->last, ENDS))
        build_jump(&b, x->body, 0, NULL);
    if (x->step->exits.count)
        store_for_host(x, &x->top, SETTING_SLOTS, build_int(outer, (int32_t)x->step->exit_slot), build_int(outer, 0));
}

Graph *extract_piece(Arena *arena, MethodPlan *plan, const Piece *piece, Step *step) {
    Graph *graph = graph_new(arena);
    graph->vector_length = plan->graph->vector_length;
    Extractor x = {plan, piece, step, graph, arena_array(arena, Node *, plan->graph->node_count)};
    vec_each (region, &plan->graph->regions)
        vec_push(arena, &graph->regions, *region);
    vec_each (reason, &plan->graph->reasons)
        graph_add_reason(graph, *reason);
    x.host_region = graph_region(graph, REGION_RUNTIME, CELL_I64);
    x.private_regions = graph->regions.count;
    vec_each (array, &piece->privates) {
        uint32_t region = graph_region(graph, REGION_SCRATCH, graph->regions.items[array->region].cell);
        graph->regions.items[region].fixed = array->length;
    }
    Builder function = builder_in(graph, graph_function(graph)), b = build_scope(&function);
    build_jump(&function, function.parent, 0, NULL);
    x.top = builder_before(graph, b.parent);
    vec_each (pair, &piece->apart)
        build_guard(&b, build_not(&b, build_binary(&b, OP_EQ, value_of(&x, pair->first), value_of(&x, pair->second))),
                    graph->reasons.count - 1);
    if (!piece->kept) {
        build_sequence(&x, &b);
    } else if (piece->reductions.count) {
        build_reduction(&x, &b);
    } else {
        const Node *results = build_part(&x, &b, NULL);
        for (uint32_t i = 0; i < results->outs.count; i++)
            export_value(&x, &b, piece->results.items[i], results->outs.items[i]);
    }
    build_jump(&b, b.parent, 0, NULL);
    return graph;
}
