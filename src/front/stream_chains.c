/* A stream's lambdas run where Bromo decides only if the stream is parallel and has no stateful stage. That is certain
 * for a chain that makes it, passes it through stateless stages and ends it, without ever storing it. */
#include "front/call_graph.h"

static bool is_listed(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at += length)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static const char stages[] = " parallel map mapToInt mapToLong mapToDouble mapToObj filter boxed asLongStream "
                             "asDoubleStream ";
static const char ends[] = " forEach sum min max average count summaryStatistics reduce toArray anyMatch allMatch "
                           "noneMatch ";

typedef struct {
    const char *owner;
    MemberReference member;
    int32_t arguments, results; /* in slots */
} Invocation;

static Invocation invocation_at(const CallNode *node, const Instruction *instruction) {
    Invocation call = {"", pool_member(node->pool, (uint32_t)instruction->operand)};
    if (instruction->opcode != BC_INVOKEDYNAMIC)
        call.owner = pool_text(node->pool, call.member.owner, CONSTANT_CLASS);
    call.arguments = instruction->opcode != BC_INVOKEDYNAMIC && instruction->opcode != BC_INVOKESTATIC;
    for (const char *type = call.member.descriptor + 1; *type != ')'; type = descriptor_skip(type))
        call.arguments += (int32_t)descriptor_slots(type);
    call.results = (int32_t)descriptor_slots(descriptor_result(call.member.descriptor));
    return call;
}

static bool is_call(const Step *step) {
    return step->instruction.opcode >= BC_INVOKEVIRTUAL && step->instruction.opcode <= BC_INVOKEDYNAMIC;
}

static bool is_of_stream(Invocation call) {
    return starts_with(call.owner, "java/util/stream/") &&
           is_listed(" Stream IntStream LongStream DoubleStream ", call.owner + strlen("java/util/stream/"));
}

static bool is_source(Invocation call) {
    return is_of_stream(call) ? is_listed(" range rangeClosed ", call.member.name)
                              : same_text(call.owner, "java/util/Arrays") && same_text(call.member.name, "stream");
}

/* Gives the slots above the stream after a step that leaves the stream alone; negative for any other step. */
static int32_t slots_after(const CallNode *node, const Step *step, int32_t above) {
    uint8_t opcode = step->instruction.opcode;
    if (opcode == BC_NOP)
        return above;
    if (is_call(step)) {
        Invocation call = invocation_at(node, &step->instruction);
        return call.arguments <= above ? above - call.arguments + call.results : -1;
    }
    if (opcode == BC_GETSTATIC || (opcode == BC_GETFIELD && above > 0)) {
        const char *type = pool_member(node->pool, (uint32_t)step->instruction.operand).descriptor;
        return above - (opcode == BC_GETFIELD) + (int32_t)descriptor_slots(type);
    }
    if (opcode >= BC_ILOAD && opcode <= BC_ALOAD)
        return above + 1 + (opcode - BC_ILOAD) % 2;
    ConstantTag tag = opcode == BC_LDC ? pool_tag(node->pool, (uint32_t)step->instruction.operand) : CONSTANT_INTEGER;
    if (opcode >= BC_ACONST_NULL && opcode <= BC_LDC && tag != CONSTANT_DYNAMIC)
        return above + 1 +
               (tag == CONSTANT_LONG || tag == CONSTANT_DOUBLE || opcode == BC_LCONST_0 || opcode == BC_LCONST_0 + 1 ||
                opcode == BC_DCONST_0 || opcode == BC_DCONST_0 + 1);
    return above > 0 && opcode == BC_DUP ? above + 1 : above > 0 && opcode == BC_POP ? above - 1 : -1;
}

static void accept(Step *step, unsigned effects) {
    step->kind = CALL_BYTECODE;
    step->effects = effects;
}

/* With `accepts`, marks the chain's calls. Returns whether it ends as a parallel stream. */
static bool follow_chain(const CallNode *node, Step *source, bool accepts) {
    bool is_parallel = false;
    int32_t above = 0;
    for (Step *step = source + 1; step < node->steps.items + node->steps.count && above >= 0; step++) {
        if (node->is_target[step->instruction.pc])
            return false;
        Invocation call = is_call(step) ? invocation_at(node, &step->instruction) : (Invocation){""};
        if (!is_of_stream(call) || call.arguments != above + 1) {
            above = slots_after(node, step, above);
            continue;
        }
        bool is_stage = is_listed(stages, call.member.name);
        if (accepts)
            accept(step, is_stage ? 0 : EFFECT_STREAM | EFFECT_ORDERED);
        if (!is_stage)
            return is_parallel && is_listed(ends, call.member.name);
        is_parallel |= same_text(call.member.name, "parallel");
        above = 0;
    }
    return false;
}

void find_stream_chains(CallNode *node) {
    vec_each (step, &node->steps) {
        if (step->instruction.opcode != BC_INVOKESTATIC)
            continue;
        Invocation call = invocation_at(node, &step->instruction);
        if (same_text(call.owner, "java/util/Arrays") && same_text(call.member.name, "parallelSetAll"))
            accept(step, EFFECT_STREAM | EFFECT_ORDERED);
        if (is_source(call) && follow_chain(node, step, false)) {
            accept(step, 0);
            follow_chain(node, step, true);
        }
    }
}
