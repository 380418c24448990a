/* A spilled input is loaded into the temporary of its position. The last temporary of a bank takes a spilled result,
 * an address, or a condition on its way to or from memory. */
#include "target/hsail/emit.h"

#include <inttypes.h>

#include "target/hsail/registers.h"
#include "target/threads/threads.h"

enum { SPARE = TEMPORARIES - 1 };

typedef const char *Code;

typedef struct {
    const Graph *graph;
    Allocation allocation;
    uint32_t slots; /* those of the allocation, and then those that jumps borrow */
    Text *text;
} Emitter;

/* By type: for bits, for wrapping arithmetic, and where the sign counts. */
static const Code as_bits[TYPE_COUNT] = {"", "b1", "b32", "b64", "b32", "b64"};
static const Code as_unsigned[TYPE_COUNT] = {"", "b1", "u32", "u64", "f32", "f64"};
static const Code as_signed[TYPE_COUNT] = {"", "b1", "s32", "s64", "f32", "f64"};
static const Code cell_types[CELL_COUNT] = {"s8", "s16", "u16", "s32", "s64", "f32", "f64", "s32"};

#define code(e, ...) arena_format((e)->graph->arena, __VA_ARGS__)

__attribute__((format(printf, 2, 3))) static void put(Emitter *e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_printf(e->text, "    ");
    text_vprintf(e->text, format, arguments);
    text_printf(e->text, ";\n");
    va_end(arguments);
}

static Code register_name(const Emitter *e, Type type, uint32_t number) {
    return code(e, "$%c%u", "csd"[type_bank(type)], number);
}

static void load_slot(Emitter *e, Type type, Code to, uint32_t slot) {
    put(e, "ld_spill_u%u %s, [%%spill][%u]", MAX(type_bits(type), 32),
        type == TYPE_BOOL ? register_name(e, TYPE_I32, SPARE) : to, 8 * slot);
    if (type == TYPE_BOOL)
        put(e, "cvt_b1_u32 %s, $s%d", to, SPARE);
}

static void store_slot(Emitter *e, Type type, Code from, uint32_t slot) {
    if (type == TYPE_BOOL)
        put(e, "cvt_u32_b1 $s%d, %s", SPARE, from);
    put(e, "st_spill_u%u %s, [%%spill][%u]", MAX(type_bits(type), 32),
        type == TYPE_BOOL ? register_name(e, TYPE_I32, SPARE) : from, 8 * slot);
}

static Code immediate(const Emitter *e, const Node *constant) {
    if (constant->type == TYPE_F32)
        return code(e, "0F%08" PRIx32, (uint32_t)constant->value);
    return code(e, constant->type == TYPE_F64 ? "0D%016" PRIx64 : "%" PRId64, constant->value);
}

static Code in_register(Emitter *e, const Node *value, uint32_t temporary) {
    Home home = e->allocation.homes[value->id];
    if (value->op != OP_CONST && !home.spilled)
        return register_name(e, value->type, home.number);
    Code name = register_name(e, value->type, temporary);
    if (value->op == OP_CONST)
        put(e, "mov_%s %s, %s", as_signed[value->type], name, immediate(e, value));
    else
        load_slot(e, value->type, name, home.number);
    return name;
}

/* An integer constant stays an immediate, which suits any integer type of its size. */
static Code input(Emitter *e, const Node *node, uint32_t i) {
    const Node *value = node->inputs[i];
    return value->op == OP_CONST && type_is_integer(value->type) ? immediate(e, value) : in_register(e, value, i);
}

static Code destination(const Emitter *e, const Node *value) {
    Home home = e->allocation.homes[value->id];
    return register_name(e, value->type, home.spilled ? SPARE : home.number);
}

static void keep(Emitter *e, const Node *value) {
    Home home = e->allocation.homes[value->id];
    if (home.spilled)
        store_slot(e, value->type, destination(e, value), home.number);
}

static void emit_conversion(Emitter *e, Code result, Type to, Code x, Type from) {
    if (to == from)
        put(e, "mov_%s %s, %s", as_bits[to], result, x);
    else
        put(e, "cvt_%s%s_%s %s, %s", type_is_real(from) && type_is_integer(to) ? "zeroi_sat_" : "", as_signed[to],
            as_signed[from], result, x);
}

/* These give a u32, which is -1 where no bit is set. */
static void emit_bit_count(Emitter *e, const Node *node, Code result, Code x) {
    if (node->op == OP_BIT_COUNT) {
        put(e, "popcount_u32_%s $s1, %s", as_bits[node->type], x);
    } else {
        put(e, "%s_u32_%s $s1, %s", node->op == OP_LEADING_ZEROS ? "firstbit" : "lastbit", as_unsigned[node->type], x);
        put(e, "min_u32 $s1, $s1, %u", type_bits(node->type));
    }
    emit_conversion(e, result, node->type, "$s1", TYPE_I32);
}

static void emit_arithmetic(Emitter *e, const Node *node) {
    static const struct {
        Code mnemonic;
        const Code *types;
    } forms[OP_COUNT] = {
        [OP_ADD] = {"add", as_unsigned},    [OP_SUB] = {"sub", as_unsigned},
        [OP_MUL] = {"mul", as_unsigned},    [OP_DIV] = {"div", as_signed},
        [OP_REM] = {"rem", as_signed},      [OP_MUL_HIGH] = {"mulhi", as_signed},
        [OP_AND] = {"and", as_bits},        [OP_OR] = {"or", as_bits},
        [OP_XOR] = {"xor", as_bits},        [OP_NOT] = {"not", as_bits},
        [OP_SHL] = {"shl", as_unsigned},    [OP_SHR] = {"shr", as_signed},
        [OP_USHR] = {"shr", as_unsigned},   [OP_MIN] = {"min", as_signed},
        [OP_MAX] = {"max", as_signed},      [OP_NEG] = {"neg", as_signed},
        [OP_ABS] = {"abs", as_signed},      [OP_SQRT] = {"sqrt", as_signed},
        [OP_FLOOR] = {"floor", as_signed},  [OP_CEIL] = {"ceil", as_signed},
        [OP_RINT] = {"rint", as_signed},    [OP_FMA] = {"fma", as_signed},
        [OP_EQ] = {"cmp_eq_b1", as_signed}, [OP_LT] = {"cmp_lt_b1", as_signed},
        [OP_LE] = {"cmp_le_b1", as_signed}, [OP_ULT] = {"cmp_lt_b1", as_unsigned},
        [OP_SELECT] = {"cmov", as_bits},    [OP_BITCAST] = {"mov", as_bits},
    };
    Type type = node->inputs[node->input_count - 1]->type;
    Code inputs[3] = {""}, result = destination(e, node);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = input(e, node, i);
    /* A distance is always a u32. */
    if ((node->op == OP_SHL || node->op == OP_SHR || node->op == OP_USHR) && type == TYPE_I64) {
        put(e, "cvt_u32_u64 $s1, %s", inputs[1]);
        inputs[1] = "$s1";
    }
    if (forms[node->op].mnemonic) {
        for (uint32_t i = 0; i < node->input_count; i++)
            result = code(e, "%s, %s", result, inputs[i]);
        put(e, "%s_%s %s", forms[node->op].mnemonic, forms[node->op].types[type], result);
    } else if (node->op == OP_CONVERT) {
        emit_conversion(e, result, node->type, inputs[0], type);
    } else if (node->op == OP_BIT_COUNT || node->op == OP_LEADING_ZEROS || node->op == OP_TRAILING_ZEROS) {
        emit_bit_count(e, node, result, inputs[0]);
    } else {
        bail_untranslatable(e->graph, node);
    }
}

static Code segment_of(const Region *region) {
    return region->kind == REGION_SHARED ? "group" : region->kind == REGION_LOCAL ? "private" : "global";
}

/* Leaves the temporaries from 1 on free. */
static Code address_of(Emitter *e, const Node *access) {
    const Region *region = node_region(e->graph, access);
    Code index = input(e, access, 1);
    if (region->kind == REGION_SHARED || region->kind == REGION_LOCAL) {
        put(e, "shl_u32 $s0, %s, %u", index, cell_shift(region->cell));
        return code(e, "[%%array%" PRId64 "][$s0]", access->value);
    }
    Code base = input(e, access, 0);
    put(e, "cvt_s64_s32 $d1, %s", index);
    put(e, "mad_u64 $d0, $d1, %u, %s", 1U << cell_shift(region->cell), base);
    return "[$d0]";
}

static void emit_access(Emitter *e, const Node *node) {
    const Region *region = node_region(e->graph, node);
    Code segment = segment_of(region), address = address_of(e, node);
    Code x = node->input_count > 2 ? in_register(e, node->inputs[2], 1) : "";
    if (node->op == OP_STORE) {
        put(e, "st_%s_%s %s, %s", segment, cell_types[region->cell], x, address);
        return;
    }
    Code result = destination(e, node), bits = as_bits[node->type];
    Code atomic = code(e, "%s_rlx_%s", segment, region->kind == REGION_SHARED ? "wg" : "agent");
    if (node->op == OP_LOAD)
        put(e, "ld_%s_%s %s, %s", segment, cell_types[region->cell], result, address);
    else if (node->op == OP_ATOMIC_LOAD)
        put(e, "atomic_ld_%s_%s %s, %s", atomic, bits, result, address);
    else if (node->op == OP_ATOMIC_ADD)
        put(e, "atomic_add_%s_%s %s, %s, %s", atomic, as_unsigned[node->type], result, address, x);
    else if (node->op == OP_ATOMIC_SWAP)
        put(e, "atomic_exch_%s_%s %s, %s, %s", atomic, bits, result, address, x);
    else if (node->op == OP_ATOMIC_CAS)
        put(e, "atomic_cas_%s_%s %s, %s, %s, %s", atomic, bits, result, address, in_register(e, node->inputs[3], 2), x);
    else
        bail_untranslatable(e->graph, node);
}

static bool is_overwritten_first(const Node *transfer, uint32_t i) {
    const Node *value = transfer->inputs[i];
    return value->op == OP_OUT && value->parent == transfer->target && value->value < i;
}

static void set_outs(Emitter *e, const Node *transfer, const Node *target) {
    uint32_t slot = e->allocation.slots;
    for (uint32_t i = 0; i < transfer->input_count; i++)
        if (is_overwritten_first(transfer, i))
            store_slot(e, transfer->inputs[i]->type, in_register(e, transfer->inputs[i], 0), slot++);
    e->slots = MAX(e->slots, slot);
    slot = e->allocation.slots;
    for (uint32_t i = 0; i < transfer->input_count; i++) {
        const Node *out = target->outs.items[i], *value = transfer->inputs[i];
        if (value == out)
            continue;
        if (is_overwritten_first(transfer, i))
            load_slot(e, out->type, destination(e, out), slot++);
        else if (value->op == OP_CONST)
            put(e, "mov_%s %s, %s", as_signed[out->type], destination(e, out), immediate(e, value));
        else
            put(e, "mov_%s %s, %s", as_bits[out->type], destination(e, out), in_register(e, value, 0));
        keep(e, out);
    }
}

static void emit_body(Emitter *e, const Node *owner);

static void emit_when(Emitter *e, const Node *when) {
    Code condition = in_register(e, when->inputs[0], 0);
    const Node *first = when->first;
    if (first->op == OP_JUMP && !first->input_count) {
        put(e, "cbr_b1 %s, @L%u", condition, first->target->id);
        return;
    }
    put(e, "not_b1 $c0, %s", condition);
    put(e, "cbr_b1 $c0, @L%u", when->id);
    emit_body(e, when);
}

static void emit_node(Emitter *e, const Node *node) {
    switch (node->op) {
    case OP_WHEN: emit_when(e, node); break;
    case OP_SCOPE: emit_body(e, node); break;
    case OP_LOOP:
        set_outs(e, node, node);
        emit_body(e, node);
        break;
    case OP_JUMP:
        set_outs(e, node, node->target);
        put(e, "br @L%u", node->target->id);
        break;
    case OP_FENCE: put(e, "memfence_scar_agent"); break;
    case OP_BARRIER:
        put(e, "memfence_screl_wg");
        put(e, "barrier");
        put(e, "memfence_scacq_wg");
        break;
    default:
        if (!node_has(node, PURE | READS | WRITES))
            bail_untranslatable(e->graph, node);
        (node_has(node, PURE) ? emit_arithmetic : emit_access)(e, node);
        keep(e, node);
    }
}

/* A loop's label is at its start, and any other construct's at its end. */
static void emit_body(Emitter *e, const Node *owner) {
    if (owner->op == OP_LOOP)
        text_printf(e->text, "@L%u:\n", owner->id);
    body_each (node, owner)
        emit_node(e, node);
    if (owner->op != OP_LOOP)
        text_printf(e->text, "@L%u:\n", owner->id);
}

static void fetch(Emitter *e, const Node *value) {
    Code result = destination(e, value);
    switch (value->op) {
    case OP_ARG:
        put(e, "ld_kernarg_%s %s, [%%%s]", as_unsigned[value->type], result,
            thread_parameter_name(e->graph, (uint32_t)value->value));
        break;
    case OP_ITEM: put(e, "workgroupid_u32 %s, 0", result); break;
    case OP_LANE: put(e, "workitemid_u32 %s, 0", result); break;
    case OP_LANE_COUNT: put(e, "workgroupsize_u32 %s, 0", result); break;
    case OP_LAST_ITEM:
        put(e, "gridgroups_u32 %s, 0", result);
        put(e, "sub_u32 %s, %s, 1", result, result);
        break;
    default: bail_untranslatable(e->graph, value);
    }
    keep(e, value);
}

static void emit_declarations(Emitter *e) {
    const Graph *graph = e->graph;
    text_printf(e->text, "module &bromo:1:0:$full:$large:$default;\n\nprog kernel &run(\n");
    for (uint32_t slot = 0; slot < graph->args.count; slot++)
        text_printf(e->text, "    kernarg_%s %%%s%s\n", as_unsigned[graph->args.items[slot].node->type],
                    thread_parameter_name(graph, slot), slot + 1 < graph->args.count ? "," : ")\n{");
    vec_each (region, &graph->regions)
        if ((region->kind == REGION_SHARED || region->kind == REGION_LOCAL) && (region->read || region->written))
            put(e, "%s_%s %%array%td[%u]", segment_of(region), cell_types[region->cell], region - graph->regions.items,
                MAX(region->fixed, 1));
    if (e->slots)
        put(e, "spill_u64 %%spill[%u]", e->slots);
}

void hsail_emit(const Graph *graph, Text *out) {
    graph = lower_to_threads(graph, &(ThreadTarget){HSAIL_WARP});
    Emitter e = {graph, allocate_registers(graph), .text = out};
    e.slots = e.allocation.slots;
    vec_each (value, &e.allocation.inputs)
        fetch(&e, *value);
    emit_body(&e, graph->functions.items[0]);
    Code body = text_string(out);
    *out = (Text){graph->arena};
    emit_declarations(&e);
    text_printf(out, "%s    ret;\n};\n", body);
}
