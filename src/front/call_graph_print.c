/* A compute entry point's call graph and then each kernel's, as an indented list or for Graphviz. */
#include "front/call_graph.h"

static const char *const kind_names[] = {
    NULL, "buffer access", "accelerator call", "compute-context call", "kernel reference", "bytecode", "unresolved"};

typedef struct {
    const CallGraph *graph;
    bool as_graphviz;
    Text *out;
    CallNodeVec roots;
    uint32_t part; /* which of them is being printed */
    bool *printed; /* by node, in that part */
} Printer;

/* A name may hold nearly any character. */
static const char *quoted(const Printer *p, const char *name) {
    Text text = {.arena = p->graph->arena};
    for (const char *at = name; *at; at++) {
        bool is_special = p->as_graphviz && (*at == '"' || *at == '\\');
        text_printf(&text, "%s%s", is_special ? "\\" : "",
                    (unsigned char)*at < ' '       ? "?"
                    : p->as_graphviz && *at == '&' ? "&amp;"
                                                   : (char[]){*at, '\0'});
    }
    return text_string(&text);
}

static const char *name_of(const Printer *p, const CallNode *node) {
    Arena *arena = p->graph->arena;
    return quoted(p, arena_format(arena, "%s.%s", class_display_name(arena, node->method->owner), node->method->name));
}

static void add_root(Printer *p, CallNode *node) {
    vec_each (root, &p->roots)
        if (*root == node)
            return;
    vec_push(p->graph->arena, &p->roots, node);
}

static void print_calls(Printer *p, const CallNode *node, int depth);

static void print_call(Printer *p, const CallNode *caller, const Step *step, CallNode *callee, int depth) {
    const char *name = callee ? name_of(p, callee) : quoted(p, step->name), *kind = kind_names[step->kind];
    const char *file = caller->method->owner->source_file;
    uint32_t line = method_line(caller->method, step->instruction.pc);
    if (!p->as_graphviz)
        text_printf(p->out, "%*s%s: %s (%s:%u)\n", 2 * depth, "", kind, name, quoted(p, file ? file : "?"), line);
    else if (callee && step->kind != CALL_KERNEL)
        text_printf(p->out, "    n%u_%u -> n%u_%u [label=\"%s\"];\n", p->part, caller->index, p->part, callee->index,
                    kind);
    else
        text_printf(
            p->out,
            "    n%1$u_%2$u_%3$u [label=\"%4$s\", shape=plain];\n    n%1$u_%2$u -> n%1$u_%2$u_%3$u [label=\"%5$s\"];\n",
            p->part, caller->index, step->instruction.pc, name, kind);
    if (callee && step->kind == CALL_KERNEL)
        add_root(p, callee);
    else if (callee && !p->printed[callee->index])
        print_calls(p, callee, depth + 1);
}

static void print_calls(Printer *p, const CallNode *node, int depth) {
    p->printed[node->index] = true;
    if (p->as_graphviz)
        text_printf(p->out, "    n%u_%u [label=\"%s\", shape=box];\n", p->part, node->index, name_of(p, node));
    vec_each (step, &node->steps) {
        if (step->kind != CALL_NONE && !step->callees.count)
            print_call(p, node, step, NULL, depth);
        vec_each (callee, &step->callees)
            print_call(p, node, step, *callee, depth);
    }
}

static const char *summary(const Printer *p, unsigned effects) {
    return arena_format(p->graph->arena, "%s%s%s", effects & EFFECT_READS_BUFFER ? ", reads buffers" : "",
                        effects & EFFECT_WRITES_BUFFER ? ", writes buffers" : "",
                        effects & EFFECT_ARRAYS ? ", touches arrays" : "");
}

void call_graph_print(const CallGraph *graph, const CallNode *root, bool as_graphviz, Text *out) {
    Printer p = {graph, as_graphviz, out};
    add_root(&p, (CallNode *)root);
    text_printf(out, "%s", as_graphviz ? "digraph compute {\n" : "");
    for (; p.part < p.roots.count; p.part++) {
        const CallNode *node = p.roots.items[p.part];
        const char *title = arena_format(graph->arena, "%s %s%s", p.part ? "kernel" : "compute", name_of(&p, node),
                                         summary(&p, node->effects));
        if (as_graphviz)
            text_printf(out, "  subgraph cluster%u {\n    label=\"%s\";\n", p.part, title);
        else
            text_printf(out, "%s\n", title);
        p.printed = arena_array(graph->arena, bool, graph->nodes.count);
        print_calls(&p, node, 1);
        text_printf(out, "%s", as_graphviz ? "  }\n" : "");
    }
    text_printf(out, "%s", as_graphviz ? "}\n" : "");
}
