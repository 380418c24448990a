#include "classfile/nest_hooks.h"

#include "base/text.h"
#include "classfile/frames.h"

typedef struct {
    const NestVec *nests;
    uint32_t first_id;
    uint32_t *landings; /* by nest: where its back edges go */
    Instruction previous;
} Hooking;

static void call_with_id(MethodEditor *e, const Nest *nest, const char *hook, const char *descriptor) {
    const Hooking *h = e->context;
    emit_instruction(e, BC_SIPUSH, h->first_id + (uint32_t)(nest - h->nests->items));
    emit_hook(e, hook, descriptor);
}

static uint32_t branch_unless_armed(MethodEditor *e, const Nest *nest) {
    call_with_id(e, nest, "armed", "(I)I");
    return emit_branch(e, BC_IFEQ);
}

/* A branch needs a frame to go to. */
static void write_leave(MethodEditor *e, const Nest *nest) {
    StackFrame frame;
    const ClassFile *file = e->class->pool.file;
    bool may_branch = frame_at(file, e->method, nest->exit, &frame)
                          ? frame.stack_count == 0
                          : !method_code_attribute(file, e->method, "StackMapTable").at;
    uint32_t unarmed = may_branch ? branch_unless_armed(e, nest) : 0;
    call_with_id(e, nest, "leave", "(I)V");
    if (may_branch)
        land_branch(e, unarmed, FRAME_EMPTY);
}

static void pass_bound(MethodEditor *e, const Nest *nest) {
    if (nest->bound.start == nest->bound.end)
        write_u1(&e->code, BC_ICONST_0);
    write_bytes(&e->code, e->method->code + nest->bound.start, nest->bound.end - nest->bound.start);
    if (*nest->locals.items->type == 'I')
        write_u1(&e->code, BC_I2L);
    emit_hook(e, "bound", "(" OBJECT_TYPE "J)" OBJECT_TYPE);
}

static void write_entry(MethodEditor *e, const Nest *nest) {
    add_frame(e, FRAME_EMPTY);
    uint32_t unarmed = branch_unless_armed(e, nest);
    call_with_id(e, nest, "enter", "(I)" OBJECT_TYPE);
    write_u1(&e->code, BC_DUP);
    uint32_t undiverted = emit_branch(e, BC_IFNULL);
    vec_each (input, &nest->locals) {
        emit_local(e, BC_ILOAD, input->type, input->local);
        emit_pass(e, input->type);
    }
    if (nest->shows_bound)
        pass_bound(e, nest);
    emit_hook(e, "run", "(" OBJECT_TYPE ")" OBJECT_TYPE);
    for (const NestLocal *output = nest->locals.items; output < nest->locals.items + nest->output_count; output++) {
        write_u1(&e->code, BC_DUP);
        emit_result(e, output->type);
        emit_local(e, BC_ISTORE, output->type, output->local);
    }
    land_branch(e, undiverted, FRAME_WITH_OBJECT);
    write_u1(&e->code, BC_POP);
    land_branch(e, unarmed, FRAME_EMPTY);
}

/* Of the nests that leave to `pc`: those inside `outer`, which may be null, or else the others. */
static void write_leaves(MethodEditor *e, uint32_t pc, const Nest *outer, bool inside) {
    const Hooking *h = e->context;
    vec_each (nest, h->nests)
        if (nest->exit == pc && inside == (outer && range_has(outer->range, nest->header)))
            write_leave(e, nest);
}

static const Nest *nest_at(const Hooking *h, uint32_t header) {
    vec_each (nest, h->nests)
        if (nest->header == header)
            return nest;
    return NULL;
}

static void write_header(MethodEditor *e, const Nest *nest) {
    const Hooking *h = e->context;
    bool body_falls_in = nest->header > nest->range.start && bytecode_falls_through(h->previous.opcode);
    uint32_t back_edge = body_falls_in ? emit_branch(e, BC_GOTO) : 0;
    e->moved[nest->header] = edit_position(e);
    write_leaves(e, nest->header, nest, false);
    uint32_t entry = edit_position(e);
    write_entry(e, nest);
    h->landings[nest - h->nests->items] = edit_position(e);
    if (body_falls_in)
        land_branch(e, back_edge, FRAME_EMPTY);
    write_leaves(e, nest->header, nest, true);
    if (!nest->shows_bound)
        return;
    /* HotSpot takes a plain load out of the loop, which is as well unless the loop may be long and called once. */
    call_with_id(e, nest, nest->is_outermost && nest->has_inner_loop ? "offeredNow" : "offered", "(I)I");
    emit_instruction(e, BC_IFNE, entry - edit_position(e));
}

static void insert(MethodEditor *e, const Instruction *before) {
    Hooking *h = e->context;
    if (!before)
        return;
    const Nest *nest = nest_at(h, before->pc);
    if (nest)
        write_header(e, nest);
    else
        write_leaves(e, before->pc, NULL, false);
    h->previous = *before;
}

static uint32_t destination(const MethodEditor *e, uint32_t from, uint32_t to) {
    const Hooking *h = e->context;
    const Nest *nest = nest_at(h, to);
    return nest && range_has(nest->range, from) ? h->landings[nest - h->nests->items] : e->moved[to];
}

Writer hook_nests(ClassEditor *class, const MethodBody *method, MethodLoops *loops, uint32_t first_id) {
    NestVec *nests = &loops->nests;
    Hooking h = {nests, first_id, arena_array(class->arena, uint32_t, nests->count)};
    MethodEditor e = {class, method, insert, destination, &h};
    e.longest = method->code_length > LONGEST_COMPILED_METHOD ? 0 : LONGEST_COMPILED_METHOD;
    edit_method(&e);
    vec_each (nest, nests) {
        nest->range = (LoopRange){e.moved[nest->range.start], e.moved[nest->range.end]};
        nest->bound = (LoopRange){e.placed[nest->bound.start], e.placed[nest->bound.end]};
        nest->header = h.landings[nest - nests->items];
        nest->exit = e.moved[nest->exit];
    }
    vec_each (loop, &loops->others) {
        loop->range = (LoopRange){e.moved[loop->range.start], e.moved[loop->range.end]};
        loop->header = e.moved[loop->header];
    }
    return e.code;
}

static bool calls_nest_hook(const ConstantPool *pool, const Instruction *it) {
    return it->opcode == BC_INVOKESTATIC &&
           same_text(pool_text(pool, pool_member(pool, (uint32_t)it->operand).owner, CONSTANT_CLASS), NEST_HOOKS);
}

void erase_nest_hooks(Arena *arena, const ConstantPool *pool, uint8_t *code, uint32_t length) {
    for (Instruction it = {0}; it.next < length;) {
        it = bytecode_decode(arena, code, length, it.next);
        if (it.opcode != BC_SIPUSH)
            continue;
        Instruction call = bytecode_decode(arena, code, length, it.next);
        if (!calls_nest_hook(pool, &call))
            continue;
        bool is_test = same_text(pool_member(pool, (uint32_t)call.operand).descriptor, "(I)I");
        Instruction branch = is_test ? bytecode_decode(arena, code, length, call.next) : call;
        /* Where another agent has rewritten a hook, the compiler takes its call to do nothing. */
        if (is_test && branch.opcode != BC_IFEQ && branch.opcode != BC_IFNE)
            continue;
        it.next = branch.opcode == BC_IFEQ ? MAX(MIN((uint32_t)branch.operand, length), branch.next) : branch.next;
        memset(code + it.pc, BC_NOP, it.next - it.pc);
    }
}
