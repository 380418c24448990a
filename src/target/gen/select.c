/* The start of a thread: what it is given, and where. */
#include "opt/loops.h"
#include "target/gen/selector.h"

typedef struct {
    Selector *s;
    GenKernel *kernel;
    uint32_t size;
    Operand last; /* the register that the payload has reached */
} Payload;

static Operand payload_register(Routine *r, uint32_t number) {
    Operand operand = new_variable(r, GEN_UD, REGISTER_BYTES, 0);
    r->variables.items[operand.number].place = number * REGISTER_BYTES;
    r->variables.items[operand.number].is_payload = true;
    return operand;
}

/* Gives the field's first element. */
static Operand add_field(Payload *p, PayloadKind kind, uint32_t type, uint32_t argument) {
    if (p->size % REGISTER_BYTES == 0)
        p->last = payload_register(p->s->r, 1 + p->kernel->local_id_registers + p->size / REGISTER_BYTES);
    Operand operand = retyped(p->last, type);
    operand.offset = p->size % REGISTER_BYTES;
    PayloadField field = {kind, p->size, type_bytes(type) * (kind == PAYLOAD_VALUE ? 1 : DIMENSIONS), argument};
    vec_push(p->s->r->arena, &p->kernel->payload, field);
    p->size += field.size;
    return operand;
}

static Operand *index_value(Selector *s, Op op) {
    return &s->nodes[graph_index((Graph *)s->graph, op)->id].value;
}

static Operand header_dword(uint32_t dword) {
    Operand operand = general_register(0, GEN_D, 0);
    operand.offset = dword * DWORD;
    return operand;
}

/* Longs come first, after the two triples of dwords, so that nothing needs padding. */
static void lay_out_payload(Selector *s, const Prepared *prepared, GenKernel *kernel) {
    Payload p = {s, kernel};
    kernel->local_id_registers = DIMENSIONS;
    kernel->argument_count = prepared->parameter_count;
    *index_value(s, OP_LANE_COUNT) = add_field(&p, PAYLOAD_LOCAL_SIZE, GEN_D, 0);
    Operand groups = add_field(&p, PAYLOAD_GROUP_COUNT, GEN_D, 0);
    for (unsigned bits = 64; bits >= 32; bits /= 2) {
        for (uint32_t slot = 0; slot < prepared->parameter_count; slot++) {
            const Node *arg = s->graph->args.items[slot].node;
            if (type_bits(arg->type) == bits)
                s->nodes[arg->id].value = add_field(&p, PAYLOAD_VALUE, data_type(arg->type), slot);
        }
    }
    if (p.size > s->r->generation->parameter_bytes)
        bail(s->r->arena, STATUS_UNSUPPORTED, "it has too many arguments for a %s kernel", s->r->generation->name);
    emit_step(s, GEN_ADD, *index_value(s, OP_LAST_ITEM) = new_value(s, GEN_D, true), groups, immediate(GEN_W, -1));
}

static void begin_thread(Selector *s, const Prepared *prepared) {
    bool has_reals = false;
    graph_each (node, s->graph)
        has_reals |= node_has(node, PURE) && (type_is_real(node->type) || type_is_real(node->inputs[0]->type));
    Operand control = {FILE_SPECIAL, GEN_UD, SPECIAL_CONTROL}, ids = retyped(payload_register(s->r, 1), GEN_UW);
    if (has_reals)
        emit_step(s, GEN_OR, control, control, immediate(GEN_UW, CONTROL_KEEP_DENORMALS))->thread_control =
            THREAD_SWITCH;
    ids.stride = 1;
    s->nodes[graph_index(prepared->graph, OP_LANE)->id].narrow = ids;
    emit_step(s, GEN_MOV, *index_value(s, OP_LANE) = new_value(s, GEN_D, false), ids, NO_OPERAND);
    *index_value(s, OP_ITEM) = header_dword(HEADER_GROUP_X);
    emit_step(s, GEN_AND, s->nodes[prepared->scratch_base->id].value = new_value(s, GEN_D, true),
              header_dword(HEADER_SCRATCH), immediate(GEN_W, -SCRATCH_ALIGNMENT));
}

/* The uniformity analysis knows that the difference of two lanes' indices is uniform, but a step could compute that
 * only from a lane that it knows to be active. Passing the index through an `xor` hides its stride. */
static void hide_lane(Graph *graph) {
    Builder start = builder_before(graph, graph->functions.items[0]->first);
    Node *lane = graph_index(graph, OP_LANE);
    Node *hidden = build_node(&start, OP_XOR, TYPE_I32, 2, (Node *[]){lane, build_int(&start, 0)});
    graph_each (node, graph)
        for (uint32_t i = 0; i < node->input_count; i++)
            node->inputs[i] = node->inputs[i] == lane && node != hidden ? hidden : node->inputs[i];
}

void select_instructions(Routine *r, const Prepared *prepared, GenKernel *kernel) {
    static const Op indices[] = {OP_ITEM, OP_LAST_ITEM, OP_LANE_COUNT};
    Graph *graph = prepared->graph;
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        graph_index(graph, indices[i]);
    hide_lane(graph);
    Selector s = {r, graph, analyze_uniformity(graph), count_uses(graph), .stretch = 1};
    s.nodes = arena_array(r->arena, Selected, graph->node_count);
    vec_reserve(r->arena, &r->steps, graph->node_count);
    lay_out_payload(&s, prepared, kernel);
    begin_thread(&s, prepared);
    select_function(&s, graph->functions.items[0]);
    kernel->has_barriers = s.has_barriers;
}
