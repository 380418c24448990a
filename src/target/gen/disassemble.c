/* Prints instructions so that `iga64 -a` gives the same bytes back. A label is named after its position. */
#include <inttypes.h>
#include <stdlib.h>

#include "target/gen/messages.h"

static const char *const condition_names[16] = {"",   "eq", "ne", "gt", "ge", "lt", "le", "?",
                                                "ov", "un", "?",  "?",  "?",  "?",  "?",  "?"};
static const char *const function_names[MATH_COUNT] = {"?", "inv",  "log", "exp",  "sqt",  "rsqt", "sin",  "cos",
                                                       "?", "fdiv", "pow", "idiv", "iqot", "irem", "invm", "rsqtm"};

static void print_name(const Operand *operand, Text *out) {
    static const char *const kinds[16] = {"null", "a", "acc", "f",   "ce", "msg", "sp", "sr",
                                          "cr",   "n", "ip",  "tdr", "tm", "fc",  "?",  "dbg"};
    if (operand->is_indirect)
        text_printf(out, "r[a0.%u,%d]", operand->number, (int32_t)operand->offset);
    else if (operand->file != FILE_SPECIAL)
        text_printf(out, "%s%u", operand->file == FILE_GENERAL ? "r" : "v", operand->number);
    else if (is_null(operand))
        text_printf(out, "null");
    else
        text_printf(out, "%s%u", kinds[operand->number / 16 % 16], operand->number % 16);
}

static void print_immediate(const Operand *operand, Text *out) {
    const DataTypeInfo *type = &data_types[operand->type];
    unsigned spare = 64 - 8 * type->bytes;
    if (type->is_signed && !type->is_real && operand->type != GEN_V)
        text_printf(out, " %" PRId64 ":%s", (int64_t)(operand->bits << spare) >> spare, type->text);
    else
        text_printf(out, " 0x%" PRIX64 ":%s", operand->bits, type->text);
}

static void print_region(const Instruction *in, const Operand *operand, Text *out) {
    bool is_scalar = !operand->vertical && !operand->stride;
    if (operand == &in->destination)
        text_printf(out, "<%u>", operand->stride);
    else if (operand->vertical == ADDRESS_EACH_ROW)
        text_printf(out, "<%u,%u>", operand->width, operand->stride);
    else if (opcode_info[in->opcode].format != FORMAT_TERNARY)
        text_printf(out, "<%u;%u,%u>", operand->vertical, operand->width, operand->stride);
    else if (operand == &in->sources[2])
        text_printf(out, "<%d>", !is_scalar);
    else
        text_printf(out, is_scalar ? "<0;0>" : "<2;1>");
}

static void print_operand(const Instruction *in, const Operand *operand, Text *out) {
    if (operand->file == FILE_IMMEDIATE) {
        print_immediate(operand, out);
        return;
    }
    bool is_logic = in->opcode >= GEN_NOT && in->opcode <= GEN_XOR;
    text_printf(out, " %s%s%s", operand == &in->destination && in->saturates ? "(sat)" : "",
                !operand->negated ? ""
                : is_logic        ? "~"
                                  : "-",
                operand->absolute ? "(abs)" : "");
    print_name(operand, out);
    if (has_extensions(in) && operand->extension == NO_EXTENSION) {
        text_printf(out, ".nomme");
    } else if (has_extensions(in)) {
        text_printf(out, ".mme%u", operand->extension);
    } else {
        if (!is_null(operand) && !operand->is_indirect)
            text_printf(out, ".%u", operand->offset / type_bytes(operand->type));
        print_region(in, operand, out);
    }
    text_printf(out, ":%s", data_types[operand->type].text);
}

static void print_prefix(const Instruction *in, Text *out) {
    size_t start = out->chars.count;
    if (in->unmasked || in->predicate)
        text_printf(out, "(%s%s", in->unmasked ? "W" : "", in->unmasked && in->predicate ? "&" : "");
    if (in->predicate)
        text_printf(out, "%sf%u.%u", in->inverted ? "~" : "", in->flag / 2, in->flag % 2);
    if (in->predicate >= PREDICATE_GROUPS)
        text_printf(out, ".%s%uh", in->predicate % 2 ? "all" : "any", 2U << (in->predicate - PREDICATE_GROUPS) / 2);
    if (in->unmasked || in->predicate)
        text_printf(out, ")");
    text_printf(out, "%*s", abs(10 - (int)(out->chars.count - start)) + 1, "");
}

static void print_message(const Instruction *in, Text *out) {
    text_printf(out, " ");
    print_name(&in->destination, out);
    text_printf(out, ":%s", data_types[in->destination.type].text);
    for (unsigned i = 0; i < source_count(in); i++) {
        text_printf(out, " ");
        print_name(&in->sources[i], out);
    }
    text_printf(out, " 0x%X 0x%08X", in->second_length << 6 | in->ends_thread << 5 | in->function, in->descriptor);
}

static void print_operands(const Instruction *in, Text *out) {
    Format format = opcode_info[in->opcode].format;
    const Operand *link = in->opcode == GEN_CALL ? &in->destination : in->opcode == GEN_RET ? in->sources : NULL;
    if (link) {
        text_printf(out, " ");
        print_name(link, out);
        text_printf(out, ".%u", link->offset / type_bytes(GEN_D));
    }
    if (format == FORMAT_JUMP || format == FORMAT_BRANCH)
        text_printf(out, " L%" PRId64, (int64_t)in->position + in->jip);
    if (format == FORMAT_BRANCH)
        text_printf(out, " L%" PRId64, (int64_t)in->position + in->uip);
    if (is_send(in))
        print_message(in, out);
    if (format > FORMAT_TERNARY || link)
        return;
    if (in->opcode != GEN_WAIT)
        print_operand(in, &in->destination, out);
    for (unsigned i = 0; i < source_count(in); i++)
        print_operand(in, &in->sources[i], out);
}

static void print_options(const Instruction *in, Text *out) {
    const struct {
        bool present;
        const char *text;
    } options[] = {{in->ends_thread, "EOT"},
                   {in->writes_accumulator, "AccWrEn"},
                   {in->thread_control == 1, "Atomic"},
                   {in->thread_control == THREAD_SWITCH, "Switch"},
                   {in->dependency_control & 1, "NoDDClr"},
                   {in->dependency_control & 2, "NoDDChk"},
                   {in->length == INSTRUCTION_BYTES / 2, "Compacted"}};
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i].present)
            text_printf(out, "%s%s", any ? ", " : " {", options[i].text);
        any |= options[i].present;
    }
    text_printf(out, "%s", any ? "}" : "");
}

void gen_print_instruction(const Instruction *in, Text *out) {
    print_prefix(in, out);
    text_printf(out, "%s%s", opcode_info[in->opcode].text, in->opcode == GEN_GOTO && in->follows_lanes ? ".b" : "");
    if (in->opcode == GEN_MATH)
        text_printf(out, ".%s", function_names[in->function]);
    if (in->opcode != GEN_JMPI && in->opcode != GEN_WAIT && in->opcode != GEN_NOP)
        text_printf(out, " (%u|M%u)", in->size, in->first);
    if (in->condition || (in->opcode == GEN_MATH && has_extensions(in)))
        text_printf(out, " (%s)f%u.%u", in->condition ? condition_names[in->condition] : "eo", in->flag / 2,
                    in->flag % 2);
    print_operands(in, out);
    print_options(in, out);
    Message message;
    if (is_send(in) && message_decode(in, &message))
        text_printf(out, " // %s", message_name(out->arena, &message));
}

void gen_print_code(const InstructionVec *code, Text *out) {
    bool *labelled = arena_array(out->arena, bool, code->count + 1);
    vec_each (in, code) {
        labelled[gen_instruction_at(code, (int64_t)in->position + in->jip)] |= in->jip != 0;
        labelled[gen_instruction_at(code, (int64_t)in->position + in->uip)] |= in->uip != 0;
        labelled[in - code->items] |= opcode_info[in->opcode].format == FORMAT_JUMP && !in->jip;
    }
    vec_each (in, code) {
        if (labelled[in - code->items])
            text_printf(out, "L%u:\n", in->position);
        gen_print_instruction(in, out);
        text_printf(out, "\n");
    }
}
