#include "ir/ir.h"

const OpInfo op_info[OP_COUNT] = {
#define OP(id, text, signature, flags) {text, signature, flags},
#include "ir/ops.def"
#undef OP
};

const char *const type_names[TYPE_COUNT] = {"void", "bool", "i32", "i64", "f32", "f64"};
const char *const cell_names[CELL_COUNT] = {"i8", "i16", "u16", "i32", "i64", "f32", "f64", "ref"};
const char *const node_flag_names[NODE_FLAG_COUNT] = {"proven",      "fresh",     "metered", "spread",
                                                      "unique",      "tentative", "relaxed", "abandons",
                                                      "independent", "permuted",  "deferred"};
const char *const region_kind_names[REGION_KIND_COUNT] = {"arrays", "column",  "header", "scratch",
                                                          "shared", "runtime", "local"};
const char *const reason_kind_names[REASON_KIND_COUNT] = {"java", "obstacle", "scratch", "temporaries",
                                                          "heap", "fuel",     "race"};
const char *const arg_kind_names[ARG_KIND_COUNT] = {
    "reference",     "field",        "data",        "min_length", "max_length", "base", "dirty_bias",
    "scratch_limit", "object_limit", "pool",        "pool_size",  "fuel",       "seed", "multiplier",
    "shift",         "extra_rows",   "block_start", "first_item", "item_limit"};

Graph *graph_new(Arena *arena) {
    Graph *graph = arena_new(arena, Graph);
    graph->arena = arena;
    return graph;
}

Node *graph_function(Graph *graph) {
    Node *function = node_new(graph, OP_FUNCTION, TYPE_VOID, 0, NULL);
    vec_push(graph->arena, &graph->functions, function);
    return function;
}

static Node *floating(Graph *graph, Op op, Type type, uint64_t key) {
    uint64_t kind = (uint64_t)op * TYPE_COUNT + type;
    Node *node = map_get(&graph->floating, kind, key);
    if (!node) {
        node = node_new(graph, op, type, 0, NULL);
        map_put(graph->arena, &graph->floating, kind, key, node);
    }
    return node;
}

Node *graph_const(Graph *graph, Type type, int64_t bits) {
    bits = type == TYPE_BOOL ? bits & 1 : type_bits(type) == 32 ? (int32_t)bits : bits;
    Node *node = floating(graph, OP_CONST, type, (uint64_t)bits);
    node->value = bits;
    return node;
}

typedef union {
    float real;
    int32_t bits;
} Single;

typedef union {
    double real;
    int64_t bits;
} Double;

Node *graph_real(Graph *graph, Type type, double value) {
    return graph_const(graph, type, type == TYPE_F32 ? (Single){(float)value}.bits : (Double){value}.bits);
}

double node_real(const Node *constant) {
    if (constant->type == TYPE_F32)
        return (Single){.bits = (int32_t)constant->value}.real;
    return (Double){.bits = constant->value}.real;
}

Node *graph_arg(Graph *graph, Type type, ArgKind kind, uint32_t subject, uint32_t detail) {
    uint32_t before = graph->node_count;
    Node *node = floating(graph, OP_ARG, type, (uint64_t)kind << 56 | (uint64_t)subject << 28 | detail);
    if (node->id >= before) {
        node->value = graph->args.count;
        vec_push(graph->arena, &graph->args, (Arg){kind, subject, detail, node});
    }
    return node;
}

Node *graph_index(Graph *graph, Op op) {
    return floating(graph, op, TYPE_I32, 0);
}

uint32_t graph_region(Graph *graph, RegionKind kind, Cell cell) {
    vec_push(graph->arena, &graph->regions, (Region){.kind = kind, .cell = cell});
    return graph->regions.count - 1;
}

uint32_t graph_reason(Graph *graph, ReasonKind kind, const char *text) {
    return graph_add_reason(graph, (Reason){kind, text});
}

uint32_t graph_add_reason(Graph *graph, Reason reason) {
    vec_push(graph->arena, &graph->reasons, reason);
    return graph->reasons.count - 1;
}

Node *node_new(Graph *graph, Op op, Type type, uint32_t input_count, Node *const *inputs) {
    Node *node = arena_new(graph->arena, Node);
    *node = (Node){.op = op, .type = type, .id = graph->node_count++, .input_count = input_count};
    node->inputs = (Node **)arena_copy(graph->arena, (const void *)inputs, input_count * sizeof *inputs);
    return node;
}

Node *node_add_out(Graph *graph, Node *owner, Type type) {
    Node *out = node_new(graph, OP_OUT, type, 0, NULL);
    out->parent = owner;
    out->value = owner->outs.count;
    vec_push(graph->arena, &owner->outs, out);
    return out;
}

void node_add_input(Graph *graph, Node *node, Node *input) {
    Node **inputs = arena_array(graph->arena, Node *, node->input_count + 1);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = node->inputs[i];
    inputs[node->input_count++] = input;
    node->inputs = inputs;
}

void node_insert(Node *parent, Node *before, Node *node) {
    node->parent = parent;
    node->next = before;
    node->previous = before ? before->previous : parent->last;
    *(node->previous ? &node->previous->next : &parent->first) = node;
    *(before ? &before->previous : &parent->last) = node;
}

void node_remove(Node *node) {
    *(node->previous ? &node->previous->next : &node->parent->first) = node->next;
    *(node->next ? &node->next->previous : &node->parent->last) = node->previous;
}

void node_unwrap(Node *construct) {
    body_each (node, construct)
        node_insert(construct->parent, construct, node);
    construct->first = construct->last = NULL;
    node_remove(construct);
}

void node_replace(Node *node, Node *replacement) {
    node->replacement = replacement;
    if (node->op != OP_OUT)
        node_remove(node);
}

void replace_uses(const Node *root, Node *first, const Node *old, Node *value) {
    for (Node *node = first; node; node = node_following(root, node))
        for (uint32_t i = 0; i < node->input_count; i++)
            node->inputs[i] = node->inputs[i] == old ? value : node->inputs[i];
}

Node *skip_pure(Node *node) {
    while (node && node_has(node, PURE))
        node = node->next;
    return node;
}

void node_resolve_inputs(Node *node) {
    for (uint32_t i = 0; i < node->input_count; i++)
        while (node->inputs[i]->replacement)
            node->inputs[i] = node->inputs[i]->replacement;
}

Node *node_following(const Node *root, const Node *node) {
    if (node->first)
        return node->first;
    while (node != root && !node->next)
        node = node->parent;
    return node == root ? NULL : node->next;
}

bool node_within(const Node *node, const Node *construct) {
    if (node->op == OP_OUT && (node->parent->op == OP_SCOPE || node->parent->op == OP_CALL))
        node = node->parent;
    for (const Node *outer = node->parent; outer; outer = outer->parent)
        if (outer == construct)
            return true;
    return false;
}

const Node *find_return(const Node *function) {
    tree_each (node, function)
        if (node->op == OP_JUMP && node->target == function)
            return node;
    return NULL;
}

const SourceLine *source_line_of(const Graph *graph, const Node *node) {
    const SourceLine *lines = graph->lines.items;
    if (!graph->lines.count || node->id < lines->first_node || node->id >= graph->parsed_nodes)
        return NULL;
    uint32_t low = 0;
    for (uint32_t high = graph->lines.count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (lines[middle].first_node <= node->id)
            low = middle;
        else
            high = middle;
    }
    return &lines[low];
}

bool uses_scratch(const Graph *graph) {
    vec_each (region, &graph->regions)
        if (region->kind == REGION_SCRATCH && (region->read || region->written))
            return true;
    return false;
}
