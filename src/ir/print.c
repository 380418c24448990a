/* Writes the text form that docs/ir.md describes and parse.c reads. Values are numbered in order of appearance. */
#include <inttypes.h>
#include <math.h>

#include "ir/ir.h"

typedef struct {
    const Graph *graph;
    Text *out;
    uint32_t *names; /* by node id; 0 until the node is first mentioned */
    uint32_t name_count;
} Printer;

static uint32_t name_of(Printer *p, const Node *node) {
    if (!p->names[node->id])
        p->names[node->id] = ++p->name_count;
    return p->names[node->id];
}

static void print_operand(Printer *p, const Node *node) {
    if (node->op == OP_ARG)
        text_printf(p->out, "$%" PRId64, node->value);
    else if (node->op == OP_CONST && type_is_real(node->type) && isnan(node_real(node)))
        text_printf(p->out, "%s:bits%" PRId64, type_names[node->type], node->value);
    else if (node->op == OP_CONST && type_is_real(node->type))
        text_printf(p->out, "%s:%a", type_names[node->type], node_real(node));
    else if (node->op == OP_CONST)
        text_printf(p->out, "%s:%" PRId64, type_names[node->type], node->value);
    else if (node_has(node, FLOATS))
        text_printf(p->out, "%s", op_info[node->op].text);
    else
        text_printf(p->out, "%%%u", name_of(p, node));
}

static void print_reason(Printer *p, const Reason *reason) {
    text_printf(p->out, " !%s \"", reason_kind_names[reason->kind]);
    for (const char *c = reason->text; *c; c++)
        text_printf(p->out, "%c", *c == '"' || (unsigned char)*c < ' ' ? '?' : *c);
    text_printf(p->out, "\"");
}

static void print_node(Printer *p, const Node *node, int depth) {
    text_printf(p->out, "%*s", 2 * depth, "");
    if (node->type != TYPE_VOID)
        text_printf(p->out, "%%%u:%s = ", name_of(p, node), type_names[node->type]);
    text_printf(p->out, "%s", op_info[node->op].text);
    for (unsigned flag = 0; flag < NODE_FLAG_COUNT; flag++)
        if (node->flags >> flag & 1)
            text_printf(p->out, " +%s", node_flag_names[flag]);
    if (node->target || (node_has(node, HAS_BODY) && node->op != OP_WHEN))
        text_printf(p->out, " @%u", name_of(p, node->target ? node->target : node));
    if (node_has(node, READS | WRITES))
        text_printf(p->out, " #%" PRId64, node->value);
    for (uint32_t i = 0; i < node->input_count; i++) {
        text_printf(p->out, " ");
        print_operand(p, node->inputs[i]);
    }
    if (node_has(node, FAULTS) || (node->flags & NODE_METERED))
        print_reason(p, &p->graph->reasons.items[node->value]);
    if (node->outs.count)
        text_printf(p->out, " ->");
    vec_each (out, &node->outs)
        text_printf(p->out, " %%%u:%s", name_of(p, *out), type_names[(*out)->type]);
    if (node_has(node, HAS_BODY)) {
        text_printf(p->out, " {\n");
        body_each (inner, node)
            print_node(p, inner, depth + 1);
        text_printf(p->out, "%*s}", 2 * depth, "");
    }
    text_printf(p->out, "\n");
}

void graph_print(const Graph *graph, Text *out) {
    Printer p = {graph, out, arena_array(out->arena, uint32_t, graph->node_count), 0};
    for (uint32_t i = 0; i < graph->regions.count; i++) {
        const Region *region = &graph->regions.items[i];
        text_printf(out, "region #%u %s %s%s%s\n", i, region_kind_names[region->kind], cell_names[region->cell],
                    region->synchronizes ? " synchronizes" : "", region->dense ? " dense" : "");
    }
    for (uint32_t i = 0; i < graph->args.count; i++) {
        const Arg *arg = &graph->args.items[i];
        text_printf(out, "arg $%u %s %s %u %u\n", i, type_names[arg->node->type], arg_kind_names[arg->kind],
                    arg->subject, arg->detail);
    }
    if (graph->schedule.scalar)
        text_printf(out, "scalar\n");
    if (graph->schedule.row_length) {
        text_printf(out, "row_length ");
        print_operand(&p, graph->schedule.row_length);
        text_printf(out, "\n");
    }
    vec_each (function, &graph->functions)
        print_node(&p, *function, 0);
}
