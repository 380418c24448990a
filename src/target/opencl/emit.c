/* Each value is a variable and each jump a goto. Integers are signed, and wrap by way of their unsigned twins.
 * Addresses stay integers until they are used, since an array's base may lie outside the part that was copied. */
#include "target/opencl/emit.h"

#include <inttypes.h>
#include <math.h>

#include "target/threads/threads.h"

enum { DEEPEST_INDENT = 24 };

typedef const char *Code;

typedef struct {
    const Graph *graph;
    Text *text;
    int depth;
} Emitter;

static const Code c_types[TYPE_COUNT] = {"void", "bool", "int", "long", "float", "double"};
static const Code c_cells[CELL_COUNT] = {"char", "short", "ushort", "int", "long", "float", "double", "int"};

/* mem_fence() orders memory only within a work-group. */
static const char device_fence[] =
    "#ifdef __NV_CL_C_VERSION\n"
    "#define device_fence() asm volatile(\"membar.gl;\" ::: \"memory\")\n"
    "#else\n"
    "#define device_fence() atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)\n"
    "#endif\n";

#define code(e, ...) arena_format((e)->graph->arena, __VA_ARGS__)

__attribute__((format(printf, 2, 3))) static void line(Emitter *e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_printf(e->text, "%*s", 4 * MIN(e->depth, DEEPEST_INDENT), "");
    text_vprintf(e->text, format, arguments);
    text_printf(e->text, "\n");
    va_end(arguments);
}

/* %a would follow the locale. */
static Code finite_constant(const Emitter *e, double value, Code suffix) {
    int exponent;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    int zeroes = digits ? __builtin_ctzll(digits) : 53;
    return code(e, signbit(value) ? "(-0x%" PRIx64 "p%d%s)" : "0x%" PRIx64 "p%d%s", digits >> zeroes,
                exponent - 53 + zeroes, suffix);
}

static Code constant(const Emitter *e, const Node *node) {
    Code suffix = type_bits(node->type) == 64 ? "L" : "";
    if (node->type == TYPE_BOOL)
        return node->value ? "true" : "false";
    if (type_is_real(node->type) && isfinite(node_real(node)))
        return finite_constant(e, node_real(node), *suffix ? "" : "f");
    if (type_is_integer(node->type) && node->value >= -INT32_MAX)
        return code(e, node->value < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", node->value, suffix);
    return code(e, "as_%s(0x%" PRIx64 "U%s)", c_types[node->type],
                *suffix ? (uint64_t)node->value : (uint32_t)node->value, suffix);
}

static Code operand(const Emitter *e, const Node *node) {
    switch (node->op) {
    case OP_CONST: return constant(e, node);
    case OP_ARG: return thread_parameter_name(e->graph, (uint32_t)node->value);
    case OP_ITEM: return "(int)get_group_id(0)";
    case OP_LAST_ITEM: return "((int)get_num_groups(0) - 1)";
    case OP_LANE: return "(int)get_local_id(0)";
    case OP_LANE_COUNT: return "(int)get_local_size(0)";
    default: return code(e, "v%u", node->id);
    }
}

static Code as_unsigned(const Emitter *e, const Node *node) {
    return code(e, "as_u%s(%s)", c_types[node->type], operand(e, node));
}

static Code convert(const Emitter *e, const Node *node) {
    Type from = node->inputs[0]->type;
    Code x = operand(e, node->inputs[0]), to = c_types[node->type];
    if (from == TYPE_I64 && node->type == TYPE_I32)
        return code(e, "as_int((uint)%s)", x);
    if (!type_is_real(from) || type_is_real(node->type))
        return code(e, "(%s)%s", to, x);
    /* Drivers have got the edges of convert_int_sat() wrong. */
    Code edge = code(e, "0x1p%u%s", type_bits(node->type) - 1, from == TYPE_F32 ? "f" : "");
    Code limit = node->type == TYPE_I32 ? "INT" : "LONG";
    return code(e, "%s >= %s ? %s_MAX : %s > -%s ? (%s)%s : isnan(%s) ? 0 : %s_MIN", x, edge, limit, x, edge, to, x, x,
                limit);
}

static Code arithmetic(const Emitter *e, const Node *node) {
    static const struct {
        Code sign, function;
        bool is_unsigned; /* on integers */
    } forms[OP_COUNT] = {
        [OP_ADD] = {"+", .is_unsigned = true},
        [OP_SUB] = {"-", .is_unsigned = true},
        [OP_MUL] = {"*", .is_unsigned = true},
        [OP_SHL] = {"<<", .is_unsigned = true},
        [OP_USHR] = {">>", .is_unsigned = true},
        [OP_ULT] = {"<", .is_unsigned = true},
        [OP_SHR] = {">>"},
        [OP_DIV] = {"/"},
        [OP_REM] = {"%"},
        [OP_AND] = {"&"},
        [OP_OR] = {"|"},
        [OP_XOR] = {"^"},
        [OP_EQ] = {"=="},
        [OP_LT] = {"<"},
        [OP_LE] = {"<="},
        [OP_NEG] = {.function = "-"},
        [OP_NOT] = {.function = "!"},
        [OP_MUL_HIGH] = {.function = "mul_hi"},
        [OP_MIN] = {.function = "min"},
        [OP_MAX] = {.function = "max"},
        [OP_BIT_COUNT] = {.function = "popcount"},
        [OP_LEADING_ZEROS] = {.function = "clz"},
        [OP_ABS] = {.function = "fabs"},
        [OP_SQRT] = {.function = "sqrt"},
        [OP_FLOOR] = {.function = "floor"},
        [OP_CEIL] = {.function = "ceil"},
        [OP_RINT] = {.function = "rint"},
        [OP_FMA] = {.function = "fma"},
    };
    const Node *x = node->inputs[0], *y = node->inputs[node->input_count - 1];
    Code type = c_types[node->type], sign = forms[node->op].sign, function = forms[node->op].function;
    if ((node->flags & NODE_RELAXED) && node->type == TYPE_F32 && (node->op == OP_DIV || node->op == OP_SQRT))
        function = node->op == OP_DIV ? "native_divide" : "native_sqrt";
    if (function) {
        Code list = operand(e, x);
        for (uint32_t i = 1; i < node->input_count; i++)
            list = code(e, "%s, %s", list, operand(e, node->inputs[i]));
        return code(e, "%s(%s)", function, list);
    }
    /* A proof makes a sum signed, which lets an index step as an address, and a division unsigned. */
    if (sign && type_is_integer(x->type) && forms[node->op].is_unsigned != ((node->flags & NODE_PROVEN) != 0)) {
        Code result = code(e, "%s %s %s", as_unsigned(e, x), sign, as_unsigned(e, y));
        return node->type == TYPE_BOOL ? result : code(e, "as_%s(%s)", type, result);
    }
    if (sign)
        return code(e, "%s %s %s", operand(e, x), sign, operand(e, y));
    switch (node->op) {
    case OP_TRAILING_ZEROS: return code(e, "popcount(~%s & (%s - 1))", as_unsigned(e, x), as_unsigned(e, x));
    case OP_SELECT: return code(e, "%s ? %s : %s", operand(e, x), operand(e, node->inputs[1]), operand(e, y));
    case OP_CONVERT: return convert(e, node);
    case OP_BITCAST: return code(e, "as_%s(%s)", type, operand(e, x));
    default: bail_untranslatable(e->graph, node);
    }
}

static bool is_own_array(const Region *region) {
    return region->kind == REGION_SHARED || region->kind == REGION_LOCAL;
}

static Code element(const Emitter *e, const Node *node) {
    const Region *region = node_region(e->graph, node);
    Code index = operand(e, node->inputs[1]);
    if (is_own_array(region))
        return code(e, "array%" PRId64 "[%s]", node->value, index);
    return code(e, "AT(%s, %s, %s)", c_cells[region->cell], operand(e, node->inputs[0]), index);
}

static Code access(const Emitter *e, const Node *node) {
    const Region *region = node_region(e->graph, node);
    Code place = element(e, node), x = node->input_count > 2 ? operand(e, node->inputs[2]) : NULL;
    Code family = node->type == TYPE_I64 ? "atom" : "atomic";
    switch (node->op) {
    case OP_LOAD: return place;
    case OP_STORE:
        if (region->cell == CELL_I8 || region->cell == CELL_I16)
            return code(e, "%s = as_%s((u%s)%s)", place, c_cells[region->cell], c_cells[region->cell], x);
        return code(e, "%s = %s", place, x);
    case OP_ATOMIC_LOAD:
        return code(e, "*(volatile %s %s *)&%s", region->kind == REGION_SHARED ? "local" : "global",
                    c_cells[region->cell], place);
    case OP_ATOMIC_ADD: return code(e, "%s_add(&%s, %s)", family, place, x);
    case OP_ATOMIC_SWAP: return code(e, "%s_xchg(&%s, %s)", family, place, x);
    case OP_ATOMIC_CAS: return code(e, "%s_cmpxchg(&%s, %s, %s)", family, place, operand(e, node->inputs[3]), x);
    default: bail_untranslatable(e->graph, node);
    }
}

static void emit_jump(Emitter *e, const Node *jump) {
    const Node *target = jump->target;
    Code *values = arena_array(e->graph->arena, Code, jump->input_count);
    for (uint32_t i = 0; i < jump->input_count; i++) {
        const Node *input = jump->inputs[i];
        values[i] = operand(e, input);
        if (input->op == OP_OUT && input->parent == target && input->value < i) {
            line(e, "%s old%u_%u = %s;", c_types[input->type], jump->id, i, values[i]);
            values[i] = code(e, "old%u_%u", jump->id, i);
        }
    }
    for (uint32_t i = 0; i < jump->input_count; i++)
        if (jump->inputs[i] != target->outs.items[i])
            line(e, "v%u = %s;", target->outs.items[i]->id, values[i]);
    if (target->op == OP_FUNCTION)
        line(e, "return;");
    else
        line(e, "goto %s%u;", target->op == OP_LOOP ? "again" : "after", target->id);
}

static void emit_body(Emitter *e, const Node *owner);

static void emit_label(Emitter *e, const Node *construct) {
    for (uint32_t i = 0; i < construct->outs.count; i++)
        line(e, "%s v%u = %s;", c_types[construct->outs.items[i]->type], construct->outs.items[i]->id,
             construct->op == OP_LOOP ? operand(e, construct->inputs[i]) : "0");
    if (construct->op == OP_LOOP)
        line(e, "again%u:;", construct->id);
    emit_body(e, construct);
    if (construct->op == OP_SCOPE)
        line(e, "after%u:;", construct->id);
}

static void emit_node(Emitter *e, const Node *node) {
    switch (node->op) {
    case OP_WHEN:
        line(e, "if (%s) {", operand(e, node->inputs[0]));
        emit_body(e, node);
        line(e, "}");
        break;
    case OP_SCOPE:
    case OP_LOOP: emit_label(e, node); break;
    case OP_JUMP: emit_jump(e, node); break;
    case OP_FENCE: line(e, "device_fence();"); break;
    case OP_BARRIER: line(e, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"); break;
    case OP_STORE: line(e, "%s;", access(e, node)); break;
    default:
        if (!node_has(node, PURE | READS))
            bail_untranslatable(e->graph, node);
        line(e, "%s v%u = %s;", c_types[node->type], node->id,
             node_has(node, PURE) ? arithmetic(e, node) : access(e, node));
    }
}

static void emit_body(Emitter *e, const Node *owner) {
    e->depth++;
    body_each (node, owner)
        emit_node(e, node);
    e->depth--;
}

static unsigned features_of(const Node *node, Type type) {
    bool only_moves = !node_has(node, PURE) || node->op == OP_SELECT || node->op == OP_BITCAST;
    if (type == TYPE_F32 && (!only_moves || node->op == OP_ATOMIC_ADD))
        return OPENCL_FLOAT_DENORMALS |
               ((node->op == OP_DIV || node->op == OP_SQRT) && !(node->flags & NODE_RELAXED) ? OPENCL_EXACT_DIVISION
                                                                                             : 0);
    return type == TYPE_F64 ? OPENCL_DOUBLES : 0;
}

unsigned opencl_features_needed(const Graph *graph) {
    unsigned needed = graph->may_fault ? OPENCL_LONG_ATOMICS : 0;
    graph_each (node, graph) {
        needed |= features_of(node, node->type);
        for (uint32_t i = 0; i < node->input_count; i++)
            needed |= features_of(node, node->inputs[i]->type);
        needed |= node_has(node, ATOMIC) && type_bits(node->type) == 64 ? OPENCL_LONG_ATOMICS : 0;
        needed |= node->op == OP_FENCE ? OPENCL_DEVICE_FENCE : 0;
    }
    return needed;
}

size_t opencl_private_bytes(const Graph *graph) {
    graph = lower_to_threads(graph, &(ThreadTarget){OPENCL_WARP});
    size_t bytes = 0;
    vec_each (region, &graph->regions)
        bytes += region->kind == REGION_LOCAL ? (size_t)region->fixed << cell_shift(region->cell) : 0;
    uint32_t *stretches = arena_array(graph->arena, uint32_t, graph->node_count), stretch = 1; /* 0 once counted */
    graph_each (node, graph) {
        stretch += node->op == OP_BARRIER || node->op == OP_LOOP;
        stretches[node->id] = stretch;
        bytes += node->outs.count * sizeof(int64_t);
        for (uint32_t i = 0; i < node->input_count; i++) {
            uint32_t *defined = &stretches[node->inputs[i]->id];
            if (*defined && *defined != stretch) {
                bytes += sizeof(int64_t);
                *defined = 0;
            }
        }
    }
    return bytes;
}

static void emit_preamble(Emitter *e) {
    unsigned needed = opencl_features_needed(e->graph);
    if (needed & OPENCL_EXACT_DIVISION)
        line(e, "/* Build with -cl-fp32-correctly-rounded-divide-sqrt. */");
    line(e, "#pragma OPENCL FP_CONTRACT OFF");
    if (needed & OPENCL_DOUBLES)
        line(e, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    if (needed & OPENCL_LONG_ATOMICS)
        line(e, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable");
    line(e, "%s#define AT(type, base, index) (*(global type *)(as_ulong(base) + (ulong)(index) * sizeof(type)))\n",
         needed & OPENCL_DEVICE_FENCE ? device_fence : "");
}

static void emit_parameters(Emitter *e) {
    const Graph *graph = e->graph;
    bool has_table = graph->args.count > THREAD_FIXED_PARAMETERS + OPENCL_MOST_ARGUMENTS;
    line(e, "kernel void run(");
    for (uint32_t slot = 0; slot < graph->args.count; slot++) {
        Code type = c_types[graph->args.items[slot].node->type], name = thread_parameter_name(graph, slot);
        if (has_table && slot == THREAD_FIXED_PARAMETERS)
            line(e, "    long table) {");
        if (has_table && slot >= THREAD_FIXED_PARAMETERS)
            line(e, "    %s %s = AT(%s, table + %u, 0);", type, name, type, 8 * (slot - THREAD_FIXED_PARAMETERS));
        else
            line(e, "    %s %s%s", type, name, slot + 1 < graph->args.count ? "," : ") {");
    }
}

void opencl_emit(const Graph *graph, Text *out) {
    graph = lower_to_threads(graph, &(ThreadTarget){OPENCL_WARP});
    Emitter e = {graph, out};
    emit_preamble(&e);
    if (graph->schedule.group_size)
        line(&e, "__attribute__((reqd_work_group_size(%u, 1, 1)))", graph->schedule.group_size);
    emit_parameters(&e);
    vec_each (region, &graph->regions)
        if (is_own_array(region) && (region->read || region->written))
            line(&e, "    %s %s array%td[%u] __attribute__((aligned(16)));",
                 region->kind == REGION_SHARED ? "local" : "private", c_cells[region->cell],
                 region - graph->regions.items, MAX(region->fixed, 1));
    emit_body(&e, graph->functions.items[0]);
    line(&e, "}");
}
