/* Linear scan. The text's order is a valid one, since the only jumps backwards are to the start of a loop. A result
 * never shares a register with an input, so an operation may take several instructions. */
#include "target/hsail/registers.h"

typedef struct {
    const Node *value;
    uint32_t start, end;
} Interval;

typedef struct {
    const Graph *graph;
    Allocation result;
    uint32_t *starts, *ends; /* by node id: where a node is, and the last node of its body */
    uint32_t *last_uses;
    Vec(Interval) intervals; /* by start */
    Vec(Interval) holders[BANK_COUNT];
} Allocator;

static uint32_t number_body(Allocator *a, const Node *owner, uint32_t position) {
    a->starts[owner->id] = position;
    vec_each (out, &owner->outs)
        a->starts[(*out)->id] = position;
    body_each (node, owner)
        position = number_body(a, node, position + 1);
    return a->ends[owner->id] = position;
}

static void note_use(Allocator *a, Node *value, const Node *user) {
    if (value->op == OP_CONST)
        return;
    if (node_has(value, FLOATS) && !a->last_uses[value->id])
        vec_push(a->graph->arena, &a->result.inputs, value);
    uint32_t end = a->starts[user->id];
    for (const Node *outer = user->parent; outer && a->starts[outer->id] > a->starts[value->id]; outer = outer->parent)
        end = outer->op == OP_LOOP ? a->ends[outer->id] : end;
    a->last_uses[value->id] = MAX(a->last_uses[value->id], end);
}

static void add_interval(Allocator *a, const Node *value, uint32_t least_end) {
    vec_push(a->graph->arena, &a->intervals,
             (Interval){value, a->starts[value->id], MAX(a->last_uses[value->id], least_end)});
}

static void find_intervals(Allocator *a) {
    const Node *function = a->graph->functions.items[0];
    number_body(a, function, 0);
    tree_each (node, function)
        for (uint32_t i = 0; i < node->input_count; i++)
            note_use(a, node->inputs[i], node);
    vec_each (input, &a->result.inputs)
        add_interval(a, *input, 0);
    tree_each (node, function) {
        if (node->type != TYPE_VOID)
            add_interval(a, node, a->starts[node->id]);
        /* A jump anywhere in the body may set these. */
        vec_each (out, &node->outs)
            add_interval(a, *out, a->ends[node->id]);
    }
}

static bool has_room(const Allocator *a, Bank bank) {
    if (bank == BANK_C)
        return TEMPORARIES + a->holders[BANK_C].count < CONTROL_REGISTERS;
    uint32_t words = 3 * TEMPORARIES + a->holders[BANK_S].count + 2 * a->holders[BANK_D].count;
    return words + (bank == BANK_S ? 1 : 2) <= REGISTER_WORDS;
}

static void spill(Allocator *a, const Node *value) {
    a->result.homes[value->id] = (Home){.spilled = true, .number = a->result.slots++};
}

/* When the bank is full, the value that lives longest goes to memory. */
static void place(Allocator *a, const Interval *interval) {
    Bank bank = type_bank(interval->value->type);
    Interval *chosen = NULL;
    vec_each (holder, &a->holders[bank]) {
        chosen = !chosen || holder->end > chosen->end || holder->end < interval->start ? holder : chosen;
        if (holder->end < interval->start)
            break;
    }
    if (!chosen || chosen->end >= interval->start) {
        if (has_room(a, bank)) {
            vec_push(a->graph->arena, &a->holders[bank], *interval);
            chosen = &a->holders[bank].items[a->holders[bank].count - 1];
        } else if (chosen && chosen->end > interval->end) {
            spill(a, chosen->value);
        } else {
            spill(a, interval->value);
            return;
        }
    }
    *chosen = *interval;
    a->result.homes[interval->value->id] = (Home){.number = TEMPORARIES + (uint32_t)(chosen - a->holders[bank].items)};
}

Allocation allocate_registers(const Graph *graph) {
    Allocator a = {.graph = graph,
                   .result.homes = arena_array(graph->arena, Home, graph->node_count),
                   .starts = arena_array(graph->arena, uint32_t, graph->node_count),
                   .ends = arena_array(graph->arena, uint32_t, graph->node_count),
                   .last_uses = arena_array(graph->arena, uint32_t, graph->node_count)};
    find_intervals(&a);
    vec_each (interval, &a.intervals)
        place(&a, interval);
    return a.result;
}
