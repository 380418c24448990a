/* The producer for dev.bromo.Intrinsics, under explicit kernels, and for the glue's own kernels. A group
 * is one spread item, and its items are lanes. */
#include "front/compiler.h"

enum { MOST_SHARED_BYTES = 48 << 10, UNROLLED_STORES = 16, MAX_DEPTH = 24 };
/* A field takes up to 2 KB of shared memory. A sink with more goes on the heap. */
enum { MOST_HANDED_FIELDS = 20 };

/* Its value in the launch that is being compiled for; null unless that is the same for every item. */
static Node *evaluate(Compiler *c, Node *node, int depth) {
    const Arg *arg = node->op == OP_ARG ? &c->graph->args.items[node->value] : NULL;
    if (arg && arg->kind != ARG_DATA && arg->kind <= ARG_MAX_LENGTH)
        return graph_const(c->graph, node->type, binding_argument(&c->binding, arg));
    if (!node->input_count || !node_has(node, PURE) || depth == 0)
        return node->op == OP_CONST ? node : NULL;
    Node *inputs[3];
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!(inputs[i] = evaluate(c, node->inputs[i], depth - 1)))
            return NULL;
    Node *folded = fold(&c->b, node->op, node->type, inputs);
    return folded && folded->op == OP_CONST ? folded : NULL;
}

/* Each launch proves the guard, or gets another kernel. */
static Node *specialize(Compiler *c, Node *node) {
    Node *value = evaluate(c, node, MAX_DEPTH);
    if (value && value != node)
        require(c, build_binary(&c->b, OP_EQ, node, value), "a size is not the one that it was compiled for");
    return value;
}

static bool compiled(Compiler *c, Call *call) {
    call->result = primitive(build_int(&c->b, same_text(call->method->name, "compiled")));
    return true;
}

static bool constant(Compiler *c, Call *call) {
    Node *value = specialize(c, call->arguments->node);
    call->result = value ? primitive(value) : call->arguments[0];
    return true;
}

static bool lane(Compiler *c, Call *call) {
    Schedule *schedule = &c->graph->schedule;
    schedule->spread = true;
    schedule->group_size = (uint32_t)call->arguments->node->value;
    call->result = primitive(graph_index(c->graph, OP_LANE));
    return true;
}

static bool run_alone(Compiler *c, Call *call) {
    (void)call;
    c->graph->prefers_scalar = true;
    return true;
}

static bool lanes(Compiler *c, Call *call) {
    (void)c;
    call->result = call->arguments[0];
    return true;
}

Node *build_group_operation(Compiler *c, Op op, Type type, uint32_t input_count, Node *const *inputs) {
    inline_callers(c);
    Node *node = build_node(&c->b, op, type, input_count, inputs);
    node->value = reason_here(c, REASON_OBSTACLE, "only some items of a group may reach a barrier");
    return node;
}

static bool barrier(Compiler *c, Call *call) {
    (void)call;
    build_group_operation(c, OP_BARRIER, TYPE_VOID, 0, NULL);
    return true;
}

static bool shuffle(Compiler *c, Call *call) {
    Node *inputs[] = {call->arguments[0].node, call->arguments[1].node};
    call->result = primitive(build_group_operation(c, OP_SHUFFLE, TYPE_I32, COUNT_OF(inputs), inputs));
    return true;
}

uint32_t shared_region(Compiler *c, Cell cell) {
    vec_each (region, &c->graph->regions)
        if (region->kind == REGION_SHARED && region->cell == cell)
            return (uint32_t)(region - c->graph->regions.items);
    return graph_region(c->graph, REGION_SHARED, cell);
}

/* Gives their offset in the region. */
static uint32_t reserve_shared(Compiler *c, Cell cell, uint32_t length) {
    uint32_t index = shared_region(c, cell);
    Region *regions = c->graph->regions.items;
    uint32_t offset = regions[index].fixed;
    /* Even empty arrays differ in their offsets. */
    uint64_t end = offset + align_up(MAX(length, 1), 16 >> cell_shift(cell)), bytes = (end - offset)
                                                                                      << cell_shift(cell);
    vec_each (region, &c->graph->regions)
        bytes += region->kind == REGION_SHARED ? region->fixed << cell_shift(region->cell) : 0;
    if (bytes > MOST_SHARED_BYTES)
        decline(c, "its shared arrays take more than 48 KB");
    regions[index].fixed = (uint32_t)end;
    return offset;
}

static void clear_shared(Compiler *c, Cell cell, uint32_t offset, uint32_t length) {
    Builder each = c->b;
    uint32_t size = c->graph->schedule.group_size, rounds = (length + size - 1) / size;
    Node *round = NULL;
    if (rounds > UNROLLED_STORES)
        each = build_repeat(&c->b, build_int(&c->b, (int32_t)rounds), &round);
    for (uint32_t i = 0; i < (rounds > UNROLLED_STORES ? 1 : rounds); i++) {
        Node *first = round ? build_with_const(&each, OP_MUL, round, size) : build_int(&each, (int32_t)(i * size));
        Node *index = build_binary(&each, OP_ADD, graph_index(c->graph, OP_LANE), first);
        bool is_whole = length % size == 0 || (!round && i + 1 < rounds);
        Builder inside = is_whole ? each : build_if(&each, build_with_const(&each, OP_LT, index, length));
        build_store(&inside, shared_region(c, cell), graph_const(c->graph, TYPE_I64, 0),
                    build_with_const(&inside, OP_ADD, index, offset), zero_value(c, cell).node)
            ->flags |= NODE_FRESH;
    }
}

static bool is_in_loop(const Compiler *c) {
    const Node *outer = c->b.parent;
    while (outer && outer->op != OP_LOOP)
        outer = outer->parent;
    return outer != NULL;
}

static bool shared(Compiler *c, Call *call) {
    Class *class = exact_class(c, call->arguments[0]);
    if (!c->graph->schedule.group_size)
        return new_array(c, class, call->arguments[1].node, &call->result);
    Node *length = specialize(c, call->arguments[1].node);
    if (!length)
        decline(c, "the length of a shared array depends on the item, or on the contents of an array");
    if (length->value < 0)
        return fault(c, "an array's size is negative");
    Cell cell = descriptor_cell(class->name + 1);
    uint32_t offset = reserve_shared(c, cell, (uint32_t)length->value), site = site_here(c, class);
    c->sites.items[site].is_shared = true;
    /* Other lanes may still be using the last iteration's. */
    if (is_in_loop(c))
        barrier(c, call);
    clear_shared(c, cell, offset, (uint32_t)length->value);
    call->result = (Value){.kind = VALUE_SCRATCH,
                           .node = build_int(&c->b, (int32_t)offset),
                           .length = length,
                           .present = build_bool(&c->b, true),
                           .set = set_of(c, 1, &site),
                           .class = class};
    return barrier(c, call);
}

/* Hands a value, with the virtual objects that it reaches, from each lane to another through shared memory. */
typedef struct {
    Compiler *c;
    Node *from;    /* the lane */
    Node *barrier; /* the stores go before it, and the loads after */
    uint32_t used[CELL_COUNT], fields;
    Map copies; /* of virtual objects */
} Handover;

static Node *hand_over_node(Handover *h, Node *node) {
    Compiler *c = h->c;
    if (!node || node->op == OP_CONST || node->op == OP_ARG)
        return node;
    Builder before = builder_before(c->graph, h->barrier);
    Node *number =
        node->type == TYPE_BOOL ? build_select(&before, node, build_int(&before, 1), build_int(&before, 0)) : node;
    Cell cell = type_cell(number->type);
    uint32_t region = shared_region(c, cell), offset = h->used[cell];
    h->used[cell] += c->graph->schedule.group_size;
    if (h->used[cell] > c->graph->regions.items[region].fixed)
        reserve_shared(c, cell, c->graph->schedule.group_size);
    Node *base = graph_const(c->graph, TYPE_I64, 0), *lane = graph_index(c->graph, OP_LANE);
    build_store(&before, region, base, build_with_const(&before, OP_ADD, lane, offset), number)->flags |= NODE_FRESH;
    Node *loaded = build_load(&c->b, region, base, build_with_const(&c->b, OP_ADD, h->from, offset));
    return node->type == TYPE_BOOL ? build_with_const(&c->b, OP_EQ, loaded, 1) : loaded;
}

static Value hand_over(Handover *h, Value value);

static uint32_t hand_over_object(Handover *h, uint32_t original) {
    Compiler *c = h->c;
    const uint32_t *known = map_get(&h->copies, original, 0);
    if (known)
        return *known;
    uint32_t place = c->heap.count;
    Object *copy = object_copy(c, c->heap.items[original]);
    if ((h->fields += copy->count) > MOST_HANDED_FIELDS)
        escalate(c, copy->sites);
    vec_push(c->arena, &c->heap, copy);
    map_put(c->arena, &h->copies, original, 0, arena_copy(c->arena, &place, sizeof place));
    copy->origin = hand_over(h, copy->origin);
    for (uint32_t i = 0; i < copy->count; i++)
        copy->fields[i] = hand_over(h, copy->fields[i]);
    return place;
}

static Value hand_over(Handover *h, Value value) {
    Builder before = builder_before(h->c->graph, h->barrier);
    value = value_resolve(h->c, &h->c->heap, value, &before);
    if (value.kind == VALUE_SCRATCH)
        escalate(h->c, value.set);
    if (value.kind == VALUE_VIRTUAL) {
        value.present = hand_over_node(h, value.present);
        value.object = hand_over_object(h, value.object);
    } else if (value.kind == VALUE_PRIMITIVE || value.kind == VALUE_REFERENCE) {
        value.node = hand_over_node(h, value.node);
        value.is_own = hand_over_node(h, value.is_own);
    }
    return value;
}

static bool sink_of_lane(Compiler *c, Call *call) {
    barrier(c, call); /* other lanes may still be reading the last one */
    Handover h = {c, call->arguments[1].node, build_group_operation(c, OP_BARRIER, TYPE_VOID, 0, NULL)};
    call->result = hand_over(&h, call->arguments[0]);
    return true;
}

/* Java passes every value as a long, and a float by its bits. */
static Node *as_element(Builder *b, Type type, Node *bits) {
    return type == TYPE_F32 ? build_bitcast(b, build_convert(b, TYPE_I32, bits)) : build_convert(b, type, bits);
}

static bool update(Compiler *c, Call *call) {
    Builder *b = &c->b;
    Value *array = call->arguments;
    Address address;
    if (array->kind == VALUE_NULL)
        return unsupported(c, "it updates a closed buffer, or a view of a ByteBuffer, atomically");
    if (!element_address(c, array, call->arguments[1].node, &address))
        return false;
    Type type = cell_type(c->graph->regions.items[address.region].cell);
    bool adds = same_text(call->method->name, "add");
    Node *first = as_element(b, type, call->arguments[2].node);
    Node *old = build_access(b, adds ? OP_ATOMIC_ADD : OP_ATOMIC_CAS, address.region, address.base, address.index,
                             adds ? first : as_element(b, type, call->arguments[4].node), adds ? NULL : first);
    if (array->kind != VALUE_REFERENCE || !note_store(c, array->set, NULL, primitive(first)))
        old->flags |= NODE_FRESH;
    call->result = primitive(build_convert(b, TYPE_I64, type == TYPE_F32 ? build_bitcast(b, old) : old));
    return true;
}

Produced produce_group_intrinsic(Compiler *c, Call *call) {
    static const struct {
        const char *name;
        bool (*build)(Compiler *c, Call *call);
    } intrinsics[] = {
        {"compiled", compiled},       {"hasTensorCores", compiled}, /* false, unless the device has answered */
        {"constant", constant},       {"lane", lane},
        {"barrier", barrier},         {"shuffle", shuffle},
        {"shared", shared},           {"add", update},
        {"exchange", update},         {"lanes", lanes},
        {"sinkOfLane", sink_of_lane}, {"runAlone", run_alone},
    };
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (same_text(intrinsics[i].name, call->method->name))
            return produced(intrinsics[i].build(c, call));
    return PRODUCER_PASSED;
}
