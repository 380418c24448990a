/* The root of a loop nest's graph (classfile/nests.h). The nest is parsed as a method of its own:
 *
 *     while (counter < stop) { one iteration, from the header }
 *     leave the outputs in the job;
 *
 * Whatever leaves the loop in the real code is a fault, the real test included. `stop` is chosen so that the real test
 * never fails, which the usual proofs then show. */
#include "classfile/nests.h"
#include "front/method.h"

static const char *counter_type(const Nest *nest) {
    return nest->locals.items->type;
}

static void append(Compiler *c, InstructionVec *code, uint8_t opcode, uint32_t operand) {
    uint32_t pc = code->items[code->count - 1].next;
    vec_push(c->arena, code, (Instruction){pc, pc + 1, opcode, (int32_t)operand});
}

static void go_round_by(const Nest *nest, uint32_t test, Instruction *it) {
    if (bytecode_has_target(it->opcode) && (uint32_t)it->operand == nest->header)
        it->operand = (int32_t)test;
    for (uint32_t i = 0; i < it->case_count; i++)
        it->cases[i].target = it->cases[i].target == nest->header ? test : it->cases[i].target;
}

/* The new test follows the real code, so that all of that keeps its positions. `stop` follows the real locals. */
static Method *make_stand_in(Compiler *c, const Method *real, const Nest *nest) {
    enum { IF_NOT_LESS = 3, IF_NOT_GREATER = 5 };
    InstructionVec code = bytecode_decode_all(c->arena, real->code, real->code_length);
    uint32_t test = real->code_length;
    vec_each (it, &code) {
        if (!range_has(nest->range, it->pc) || bytecode_is_return(it->opcode))
            *it = (Instruction){it->pc, it->next, BC_ATHROW};
        go_round_by(nest, test, it);
    }
    bool is_long = *counter_type(nest) == 'J';
    append(c, &code, BC_ILOAD + is_long, nest->locals.items->local);
    append(c, &code, BC_ILOAD + is_long, real->max_locals);
    if (is_long)
        append(c, &code, BC_LCMP, 0);
    append(c, &code, (is_long ? BC_IFEQ : BC_IF_ICMPEQ) + (nest->descends ? IF_NOT_GREATER : IF_NOT_LESS),
           code.items[code.count - 1].next + 2);
    append(c, &code, BC_GOTO, nest->header);
    /* These loads only keep the outputs live. */
    for (uint32_t i = 0; i < nest->output_count; i++)
        append(c, &code, BC_ILOAD, nest->locals.items[i].local);
    append(c, &code, BC_RETURN, 0);

    Method *method = arena_copy(c->arena, real, sizeof *real);
    method->code_length = code.items[code.count - 1].next;
    method->max_locals += 2;
    vec_detach(c->arena, &method->lines);
    vec_push(c->arena, &method->lines, (LineStart){test, method_line(real, nest->header)});
    method->flow = flow_analyze_code(c->arena, method, &code, test);
    return method;
}

/* Where the hook could not run the code for the bound, since that has calls, the graph does. */
static bool compute_stop(Compiler *c, const Method *real, const Nest *nest, Value *stop) {
    uint32_t first_node = c->graph->node_count;
    for (Instruction it = {.next = nest->bound.start}; it.next < nest->bound.end;) {
        it = bytecode_decode(c->arena, real->code, real->code_length, it.next);
        c->frame->pc = it.pc;
        if (!interpret(c, &it))
            return false;
    }
    graph_each (node, c->graph)
        if (node->id >= first_node && (node_has(node, WRITES) || node->op == OP_CALL))
            return unsupported(c, "the test of its loop changes something");
    Node *bound = pop_value(c, descriptor_slots(counter_type(nest))).node;
    *stop = primitive(build_with_const(&c->b, OP_SUB, bound, nest->offset));
    return true;
}

static bool parse_nest(Compiler *c, const Method *real, const Nest *nest, Value job) {
    Frame *frame = c->frame;
    Value link = job, stop;
    c->root->outputs.count = 0;
    vec_each (input, &nest->locals) {
        bool is_receiver = input->local == 0 && !(real->modifiers & ACC_STATIC);
        frame->slots.items[input->local] = read_argument(c, &link, input->type, is_receiver ? "this" : input->name);
        if (c->root->outputs.count < nest->output_count)
            vec_push(c->arena, &c->root->outputs, link);
    }
    if (nest->shows_bound)
        stop = read_own(c, job, *counter_type(nest) == 'J' ? "longStop" : "intStop");
    else if (!compute_stop(c, real, nest, &stop))
        return false;
    frame->slots.items[real->max_locals] = stop;
    open_label(c, &frame->exit);
    parse_body(c);
    return close_with_result(c, &frame->exit, frame->heap_base, &stop);
}

bool invoke_nest(Compiler *c, Value job) {
    Root *root = c->root;
    Method *real = root_method(c);
    if (!real->code)
        c->classes->load_code(c->classes, real);
    if (real->fingerprint != root->request->fingerprint)
        bail(c->arena, STATUS_UNSUPPORTED, "its code has been changed since its class loaded");
    if (!root->stand_in)
        root->stand_in = make_stand_in(c, real, root->request->nest);
    enter_frame(c, arena_new(c->arena, Frame), root->stand_in, NULL, 0);
    bool returned = parse_nest(c, real, root->request->nest, job);
    c->frame = NULL;
    return returned;
}

void leave_nest(Compiler *c) {
    const Nest *nest = c->root->request->nest;
    for (uint32_t i = 0; i < nest->output_count; i++)
        if (!leave_result(c, c->root->outputs.items[i], c->frame->slots.items[nest->locals.items[i].local]))
            return;
    leave_with(c, &c->frame->exit, (Value){.kind = VALUE_NONE});
}

Produced produce_exclusion(Compiler *c, Call *call) {
    const Method *method = call->method;
    if (!is_in_nest(c) || !c->root->is_excluded(method->owner->name, method->name))
        return PRODUCER_PASSED;
    return produced(unsupported(c, "bromo.exclude names %s", method_display_name(c, method)));
}
