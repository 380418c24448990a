/* Reads the text form: one statement a line, in words that spaces separate. `;` starts a comment. The result may
 * still fail verification. */
#include <stdlib.h>

#include "ir/ir.h"

typedef struct {
    const char *name;
    Node *node;
} Named;

typedef struct {
    Graph *graph;
    const char *at;
    const char *word; /* the current one; empty at the end of a line */
    unsigned line;
    unsigned depth;
    Vec(Named) names;
    Vec(Named) calls; /* their targets may come later */
} Parser;

static noreturn void fail(Parser *p, const char *expected) {
    bail(p->graph->arena, STATUS_UNSUPPORTED, "line %u: expected %s, found '%s'", p->line, expected, p->word);
}

static const char *take(Parser *p) {
    const char *taken = p->word;
    p->at += strspn(p->at, " \t\r");
    if (*p->at == ';')
        p->at += strcspn(p->at, "\n");
    size_t length = *p->at == '"' ? 1 + strcspn(p->at + 1, "\"\n") : strcspn(p->at, " \t\r\n");
    p->word = arena_string(p->graph->arena, p->at, length);
    p->at += length + (*p->at == '"' && p->at[length] == '"');
    return taken;
}

static bool accept(Parser *p, const char *word) {
    bool found = same_text(p->word, word);
    if (found)
        take(p);
    return found;
}

static void end_line(Parser *p) {
    if (*p->word)
        fail(p, "the end of the line");
    while (!*p->word && *p->at) {
        p->at++;
        p->line++;
        take(p);
    }
}

static unsigned index_of(Parser *p, const char *word, const char *const *names, unsigned count, const char *what) {
    for (unsigned i = 0; i < count; i++)
        if (same_text(word, names[i]))
            return i;
    fail(p, what);
}

/* Takes a word that is one of `names` after `skip` characters. */
static unsigned take_one_of(Parser *p, size_t skip, const char *const *names, unsigned count, const char *what) {
    unsigned index = index_of(p, p->word + skip, names, count, what);
    take(p);
    return index;
}

static int64_t number(Parser *p, const char *digits) {
    char *end;
    int64_t value = strtoll(digits, &end, 10);
    if (end == digits || *end)
        fail(p, "a number");
    return value;
}

static uint32_t take_number(Parser *p, const char *prefix, uint32_t limit) {
    if (!starts_with(p->word, prefix))
        fail(p, prefix);
    int64_t value = number(p, p->word + strlen(prefix));
    if (value < 0 || value >= limit)
        fail(p, "a number that is in range");
    take(p);
    return (uint32_t)value;
}

static Node *find_name(Parser *p, const char *name) {
    for (uint32_t i = p->names.count; i-- > 0;)
        if (same_text(p->names.items[i].name, name))
            return p->names.items[i].node;
    p->word = name;
    fail(p, "a name that is defined");
}

static Op find_op(const char *text) {
    unsigned op = 0;
    while (op < OP_COUNT && !same_text(op_info[op].text, text))
        op++;
    return (Op)op;
}

/* Splits the current word at its colon, giving what precedes it. */
static const char *split(Parser *p, const char **rest) {
    const char *colon = strchr(p->word, ':');
    if (!colon)
        fail(p, "a word with a colon");
    *rest = colon + 1;
    return arena_string(p->graph->arena, p->word, (size_t)(colon - p->word));
}

static Node *take_constant(Parser *p) {
    const char *digits;
    Type type = (Type)index_of(p, split(p, &digits), type_names, TYPE_COUNT, "a type");
    Node *constant;
    if (type_is_real(type) && !starts_with(digits, "bits")) {
        char *end;
        constant = graph_real(p->graph, type, strtod(digits, &end));
        if (end == digits || *end)
            fail(p, "a number");
    } else {
        constant = graph_const(p->graph, type, number(p, digits + (type_is_real(type) ? 4 : 0)));
    }
    take(p);
    return constant;
}

static Node *take_operand(Parser *p) {
    if (*p->word == '%')
        return find_name(p, take(p));
    if (*p->word == '$')
        return p->graph->args.items[take_number(p, "$", p->graph->args.count)].node;
    Op op = find_op(p->word);
    if (op < OP_ITEM || op > OP_LANE_COUNT)
        return take_constant(p);
    take(p);
    return graph_index(p->graph, op);
}

static const char *take_definition(Parser *p, Type *type) {
    const char *type_name;
    const char *name = split(p, &type_name);
    *type = (Type)index_of(p, type_name, type_names, TYPE_COUNT, "a type");
    take(p);
    return name;
}

static void define(Parser *p, const char *name, Node *node) {
    vec_push(p->graph->arena, &p->names, (Named){name, node});
}

static void take_label(Parser *p, Node *node) {
    if (*p->word != '@')
        fail(p, "a label");
    if (node->op == OP_JUMP)
        node->target = find_name(p, take(p));
    else if (node->op == OP_CALL)
        vec_push(p->graph->arena, &p->calls, (Named){take(p), node});
    else
        define(p, take(p), node);
}

static void take_attributes(Parser *p, Node *node) {
    while (*p->word == '+')
        node->flags |= 1U << take_one_of(p, 1, node_flag_names, NODE_FLAG_COUNT, "a flag");
    if (node->op == OP_JUMP || node->op == OP_CALL || (node_has(node, HAS_BODY) && node->op != OP_WHEN))
        take_label(p, node);
    if (node_has(node, READS | WRITES))
        node->value = take_number(p, "#", p->graph->regions.count);
    while (*p->word && !strchr("!-{", *p->word))
        node_add_input(p->graph, node, take_operand(p));
    if (node_has(node, FAULTS) || (node->flags & NODE_METERED)) {
        Reason reason = {REASON_JAVA, ""};
        if (*p->word == '!')
            reason.kind = (ReasonKind)take_one_of(p, 1, reason_kind_names, REASON_KIND_COUNT, "a kind of reason");
        if (*p->word == '"')
            reason.text = take(p) + 1;
        node->value = graph_reason(p->graph, reason.kind, reason.text);
    }
    for (bool outs = accept(p, "->"); outs && *p->word == '%';) {
        Type type;
        const char *name = take_definition(p, &type);
        define(p, name, node_add_out(p->graph, node, type));
    }
    p->graph->schedule.spread |= (node->flags & NODE_SPREAD) != 0;
}

static void parse_node(Parser *p, Node *parent) {
    Type type = TYPE_VOID;
    const char *name = *p->word == '%' ? take_definition(p, &type) : NULL;
    if (name && !accept(p, "="))
        fail(p, "=");
    Op op = find_op(p->word);
    if (op == OP_COUNT || op <= OP_OUT || (op == OP_FUNCTION) != !parent)
        fail(p, parent ? "an operation" : "a declaration or function");
    take(p);
    Node *node = parent ? node_new(p->graph, op, type, 0, NULL) : graph_function(p->graph);
    if (parent)
        node_insert(parent, NULL, node);
    take_attributes(p, node);
    if (name)
        define(p, name, node);
    if (node_has(node, HAS_BODY)) {
        if (!accept(p, "{") || ++p->depth > MAX_NESTING)
            fail(p, "a body that is not too deep");
        for (end_line(p); !accept(p, "}");)
            parse_node(p, node);
        p->depth--;
    }
    end_line(p);
}

static void parse_region(Parser *p) {
    if (take_number(p, "#", UINT32_MAX) != p->graph->regions.count)
        fail(p, "regions in order");
    RegionKind kind = (RegionKind)take_one_of(p, 0, region_kind_names, REGION_KIND_COUNT, "a kind of region");
    uint32_t region = graph_region(p->graph, kind, (Cell)take_one_of(p, 0, cell_names, CELL_COUNT, "a cell"));
    p->graph->regions.items[region].synchronizes = accept(p, "synchronizes");
    p->graph->regions.items[region].dense = accept(p, "dense");
}

static void parse_arg(Parser *p) {
    uint32_t slot = take_number(p, "$", UINT32_MAX);
    Type type = (Type)take_one_of(p, 0, type_names, TYPE_COUNT, "a type");
    ArgKind kind = (ArgKind)take_one_of(p, 0, arg_kind_names, ARG_KIND_COUNT, "a kind of argument");
    uint32_t subject = take_number(p, "", 1 << 28);
    if (graph_arg(p->graph, type, kind, subject, take_number(p, "", 1 << 28))->value != slot)
        fail(p, "distinct arguments in order");
}

Graph *graph_parse(Arena *arena, const char *text) {
    Parser p = {.graph = graph_new(arena), .at = text, .word = "", .line = 1};
    take(&p);
    if (!*p.word)
        end_line(&p);
    while (*p.word) {
        if (accept(&p, "region")) {
            parse_region(&p);
        } else if (accept(&p, "arg")) {
            parse_arg(&p);
        } else if (accept(&p, "scalar")) {
            p.graph->schedule.scalar = true;
        } else if (accept(&p, "row_length")) {
            p.graph->schedule.row_length = take_operand(&p);
        } else {
            parse_node(&p, NULL);
            continue;
        }
        end_line(&p);
    }
    vec_each (call, &p.calls)
        call->node->target = find_name(&p, call->name);
    return p.graph;
}
