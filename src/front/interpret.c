/* What each instruction does to the operand stack and the locals. The JVM has verified the code. */
#include "front/compiler.h"

static const Type family_types[] = {TYPE_I32, TYPE_I64, TYPE_F32, TYPE_F64};

static uint32_t slots_of(Value value) {
    return value.kind == VALUE_PRIMITIVE && type_bits(value.node->type) == 64 ? 2 : 1;
}

static void push(Compiler *c, Value value) {
    vec_push(c->arena, &c->frame->slots, value);
    if (slots_of(value) == 2)
        vec_push(c->arena, &c->frame->slots, (Value){.kind = VALUE_NONE});
}

static bool push_node(Compiler *c, Node *node) {
    push(c, primitive(node));
    return true;
}

/* They stay where they are until the next push. */
static Value *pop_slots(Compiler *c, uint32_t slots) {
    c->frame->slots.count -= slots;
    return c->frame->slots.items + c->frame->slots.count;
}

Value pop_value(Compiler *c, uint32_t slots) {
    return slots ? *pop_slots(c, slots) : (Value){.kind = VALUE_NONE};
}

static Value pop(Compiler *c) {
    const ValueVec *slots = &c->frame->slots;
    return pop_value(c, slots->items[slots->count - 1].kind == VALUE_NONE ? 2 : 1);
}

static Node *pop_node(Compiler *c) {
    return pop(c).node;
}

static const ConstantPool *pool_of(const Compiler *c) {
    return &c->frame->method->owner->pool;
}

/* Builds a fault if it gives null. */
Class *constant_class(Compiler *c, uint32_t index) {
    const char *name = pool_text(pool_of(c), index, CONSTANT_CLASS);
    Class *class = c->classes->find(c->classes, c->frame->method->owner, name);
    if (!class)
        unsupported(c, "class %s cannot be loaded", name);
    return class;
}

static bool load_constant(Compiler *c, uint32_t index) {
    ConstantTag tag = pool_tag(pool_of(c), index);
    const uint8_t *entry = pool_entry(pool_of(c), index, tag);
    if (tag == CONSTANT_INTEGER || tag == CONSTANT_FLOAT)
        return push_node(c, graph_const(c->graph, tag == CONSTANT_FLOAT ? TYPE_F32 : TYPE_I32, u4_at(entry)));
    if (tag == CONSTANT_LONG || tag == CONSTANT_DOUBLE)
        return push_node(c, graph_const(c->graph, tag == CONSTANT_DOUBLE ? TYPE_F64 : TYPE_I64,
                                        (int64_t)((uint64_t)u4_at(entry) << 32 | u4_at(entry + 4))));
    if (tag != CONSTANT_STRING && tag != CONSTANT_CLASS)
        return unsupported(c, "it loads a method handle or a dynamic constant");
    Class *class = tag == CONSTANT_CLASS ? constant_class(c, index) : NULL;
    if (tag == CONSTANT_CLASS && !class)
        return false;
    push(c, class ? mirror_of(c, class) : string_constant(c, pool_text(pool_of(c), index, tag)));
    return true;
}

/* dup, dup_x1, dup_x2, dup2, dup2_x1, dup2_x2 */
static bool duplicate(Compiler *c, uint32_t form) {
    ValueVec *slots = &c->frame->slots;
    uint32_t copied = 1 + form / 3, moved = copied + form % 3;
    vec_reserve(c->arena, slots, slots->count + copied);
    Value *bottom = slots->items + slots->count - moved;
    memmove(bottom + copied, bottom, moved * sizeof *bottom);
    memcpy(bottom, bottom + moved, copied * sizeof *bottom);
    slots->count += copied;
    return true;
}

static bool arithmetic(Compiler *c, Op op) {
    Node *y = pop_node(c), *x = pop_node(c);
    if (op == OP_REM && type_is_real(x->type)) {
        bool wide = x->type == TYPE_F64;
        Value arguments[4] = {primitive(x)}, result;
        arguments[wide ? 2 : 1] = primitive(y);
        return invoke_named(c, "dev/bromo/subst/MathSubstitutions", "remainder", wide ? "(DD)D" : "(FF)F", arguments,
                            &result) &&
               push_node(c, result.node);
    }
    if ((op == OP_DIV || op == OP_REM) && type_is_integer(x->type) &&
        !require(c, build_not(&c->b, build_with_const(&c->b, OP_EQ, y, 0)), "it divides by zero"))
        return false;
    return push_node(c, allow_relaxing(c, build_binary(&c->b, op, x, build_convert(&c->b, x->type, y))));
}

static bool negate(Compiler *c) {
    Node *x = pop_node(c);
    return push_node(c, type_is_real(x->type) ? build_unary(&c->b, OP_NEG, x)
                                              : build_binary(&c->b, OP_SUB, graph_const(c->graph, x->type, 0), x));
}

/* lcmp, fcmp and dcmp. The branch that follows folds this into one comparison. */
static bool compare(Compiler *c, int32_t if_unordered) {
    Builder *b = &c->b;
    Node *y = pop_node(c), *x = pop_node(c);
    Node *opposite = if_unordered > 0 ? build_binary(b, OP_LT, x, y) : build_binary(b, OP_LT, y, x);
    Node *rest = build_select(b, build_binary(b, OP_EQ, x, y), build_int(b, 0), build_int(b, if_unordered));
    return push_node(c, build_select(b, opposite, build_int(b, -if_unordered), rest));
}

static bool access_field(Compiler *c, uint8_t opcode, uint32_t index) {
    MemberReference member = pool_member(pool_of(c), index);
    Class *class = constant_class(c, member.owner);
    if (!class)
        return false;
    Field *field = class_resolve_field(class, member.name, member.descriptor);
    if (!field || (opcode <= BC_PUTSTATIC) != ((field->modifiers & ACC_STATIC) != 0))
        return unsupported(c, "field %s.%s cannot be linked", class_display_name(c->arena, class), member.name);
    Value value = opcode == BC_PUTSTATIC || opcode == BC_PUTFIELD ? pop(c) : (Value){.kind = VALUE_NONE};
    if (opcode == BC_PUTSTATIC)
        return require_initialized(c, field->owner) && put_field(c, mirror_of(c, field->owner), field, value);
    if (opcode == BC_PUTFIELD)
        return put_field(c, pop(c), field, value);
    if (!(opcode == BC_GETSTATIC ? get_static(c, field, &value) : get_field(c, pop(c), field, &value)))
        return false;
    push(c, value);
    return true;
}

static bool link_and_invoke(Compiler *c, uint8_t opcode, MemberReference member, Call *call) {
    Class *class = constant_class(c, member.owner);
    if (!class)
        return false;
    if (class_is(class, "java/lang/invoke/VarHandle") && opcode == BC_INVOKEVIRTUAL)
        return invoke_var_handle(c, member.name, member.descriptor, call->arguments + 1, &call->result);
    /* JVMS 6.5: a call of a superclass's method starts looking just above the caller. */
    Class *caller = c->frame->method->owner;
    if (opcode == BC_INVOKESPECIAL && *member.name != '<' && class != caller && !(class->modifiers & ACC_INTERFACE) &&
        class_is_subtype(caller, class))
        class = caller->super;
    call->method = class_resolve_method(c->arena, class, member.name, member.descriptor);
    if (!call->method || (opcode == BC_INVOKESTATIC) != ((call->method->modifiers & ACC_STATIC) != 0))
        return unsupported(c, "it calls %s.%s", class_display_name(c->arena, class), member.name);
    if (opcode == BC_INVOKESTATIC)
        return require_initialized(c, call->method->owner) && invoke(c, call);
    return opcode == BC_INVOKESPECIAL ? require_non_null(c, call->arguments) && invoke(c, call)
                                      : invoke_virtual(c, call);
}

static bool call_method(Compiler *c, uint8_t opcode, uint32_t index) {
    MemberReference member = pool_member(pool_of(c), index);
    Call call = {.slot_count =
                     argument_slots(member.descriptor) + (opcode != BC_INVOKESTATIC && opcode != BC_INVOKEDYNAMIC)};
    call.arguments = arena_copy(c->arena, pop_slots(c, call.slot_count), call.slot_count * sizeof(Value));
    if (!(opcode == BC_INVOKEDYNAMIC ? invoke_dynamic(c, index, call.arguments, &call.result)
                                     : link_and_invoke(c, opcode, member, &call)))
        return false;
    if (*descriptor_result(member.descriptor) != 'V')
        push(c, call.result);
    return true;
}

/* The instructions that name a class or an element type. */
static bool with_class(Compiler *c, const Instruction *instruction) {
    Class *class =
        instruction->opcode == BC_NEWARRAY
            ? c->classes->find(c->classes, NULL, (char[]){'[', "ZCFDBSIJ"[(instruction->operand - 4) & 7], 0})
            : constant_class(c, (uint32_t)instruction->operand);
    if (!class)
        return false;
    Value value;
    bool alive;
    switch (instruction->opcode) {
    case BC_NEW: alive = new_object(c, class, &value); break;
    case BC_NEWARRAY: alive = new_array(c, class, pop_node(c), &value); break;
    case BC_ANEWARRAY: alive = new_array(c, c->classes->array_of(c->classes, class), pop_node(c), &value); break;
    case BC_MULTIANEWARRAY:
        alive = new_nested_array(c, class, pop_slots(c, (uint32_t)instruction->extra), (uint32_t)instruction->extra,
                                 &value);
        break;
    case BC_INSTANCEOF: return push_node(c, truth_value(c, is_instance(c, pop(c), class)).node);
    default: value = pop(c); alive = check_cast(c, &value, class);
    }
    if (alive)
        push(c, value);
    return alive;
}

static bool access_array(Compiler *c, uint8_t opcode) {
    Value value = opcode >= BC_IASTORE && opcode <= BC_SASTORE ? pop(c) : (Value){.kind = VALUE_NONE};
    Node *index = opcode == BC_ARRAYLENGTH ? NULL : pop_node(c);
    Value array = pop(c);
    if (!index)
        return array_length(c, &array, &index) && push_node(c, index);
    if (value.kind != VALUE_NONE)
        return array_store(c, array, index, value);
    if (!array_load(c, array, index, &value))
        return false;
    push(c, value);
    return true;
}

static bool store_local(Compiler *c, int32_t local, Value value) {
    c->frame->slots.items[local] = value;
    return true;
}

static void note_line(Compiler *c) {
    Graph *graph = c->graph;
    const Method *method = c->frame->method;
    if (!is_users(c->frame) || !method->owner->source_file)
        return;
    SourceLine here = {graph->node_count, method_line(method, c->frame->pc), method->owner->source_file};
    SourceLine last = graph->lines.count ? graph->lines.items[graph->lines.count - 1] : (SourceLine){0};
    if (last.line != here.line || last.file != here.file)
        vec_push(c->arena, &graph->lines, here);
}

bool interpret(Compiler *c, const Instruction *instruction) {
    note_line(c);
    static const Op basic[] = {OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_REM};
    static const Op bitwise[] = {OP_SHL, OP_SHR, OP_USHR, OP_AND, OP_OR, OP_XOR};
    static const Cell narrow_cells[] = {CELL_I8, CELL_U16, CELL_I16};
    Builder *b = &c->b;
    uint8_t opcode = instruction->opcode;
    int32_t operand = instruction->operand;
    switch (opcode) {
    case BC_NOP: return true;
    case BC_ACONST_NULL: push(c, (Value){.kind = VALUE_NULL}); return true;
    case BC_ICONST_M1 ... BC_LCONST_0 - 1: return push_node(c, build_int(b, opcode - BC_ICONST_M1 - 1));
    case BC_LCONST_0 ... BC_FCONST_0 - 1: return push_node(c, graph_const(c->graph, TYPE_I64, opcode - BC_LCONST_0));
    case BC_FCONST_0 ... BC_DCONST_0 - 1: return push_node(c, graph_real(c->graph, TYPE_F32, opcode - BC_FCONST_0));
    case BC_DCONST_0 ... BC_BIPUSH - 1: return push_node(c, graph_real(c->graph, TYPE_F64, opcode - BC_DCONST_0));
    case BC_BIPUSH:
    case BC_SIPUSH: return push_node(c, build_int(b, operand));
    case BC_LDC: return load_constant(c, (uint32_t)operand);
    case BC_ILOAD ... BC_ALOAD: push(c, c->frame->slots.items[operand]); return true;
    case BC_ISTORE ... BC_ASTORE: return store_local(c, operand, pop(c));
    case BC_IINC:
        return store_local(
            c, operand,
            primitive(build_with_const(b, OP_ADD, c->frame->slots.items[operand].node, instruction->extra)));
    case BC_IALOAD ... BC_SALOAD:
    case BC_IASTORE ... BC_SASTORE:
    case BC_ARRAYLENGTH: return access_array(c, opcode);
    case BC_POP:
    case BC_POP2: pop_slots(c, opcode == BC_POP ? 1 : 2); return true;
    case BC_DUP ... BC_DUP2_X2: return duplicate(c, (uint32_t)(opcode - BC_DUP));
    case BC_SWAP:
        duplicate(c, 1);
        pop_slots(c, 1);
        return true;
    case BC_IADD ... BC_INEG - 1: return arithmetic(c, basic[(opcode - BC_IADD) / 4]);
    case BC_INEG ... BC_ISHL - 1: return negate(c);
    case BC_ISHL ... BC_IINC - 1: return arithmetic(c, bitwise[(opcode - BC_ISHL) / 2]);
    case BC_I2L ... BC_I2B - 1: {
        int from = (opcode - BC_I2L) / 3, other = (opcode - BC_I2L) % 3;
        return push_node(c, build_convert(b, family_types[other + (other >= from)], pop_node(c)));
    }
    case BC_I2B ... BC_LCMP - 1: return push_node(c, build_narrow(b, narrow_cells[opcode - BC_I2B], pop_node(c)));
    case BC_LCMP ... BC_DCMPG: return compare(c, opcode == BC_FCMPL || opcode == BC_DCMPL ? -1 : 1);
    case BC_GETSTATIC ... BC_PUTFIELD: return access_field(c, opcode, (uint32_t)operand);
    case BC_INVOKEVIRTUAL ... BC_INVOKEDYNAMIC: return call_method(c, opcode, (uint32_t)operand);
    case BC_NEW ... BC_ANEWARRAY:
    case BC_CHECKCAST:
    case BC_INSTANCEOF:
    case BC_MULTIANEWARRAY: return with_class(c, instruction);
    case BC_MONITORENTER: return lock(c, pop(c));
    case BC_MONITOREXIT: pop(c); return true;
    default: return unsupported(c, "it uses bytecode %u", opcode);
    }
}

/* After compare(), a floating `x <= y` fails if `!(x < y) && !(x == y)`. A method's reductions look for one test. */
static Node *as_one_comparison(Builder *b, Node *test) {
    if (test->op != OP_AND || test->inputs[0]->op != OP_NOT || test->inputs[1]->op != OP_NOT)
        return test;
    const Node *less = test->inputs[0]->inputs[0], *equal = test->inputs[1]->inputs[0];
    if (less->op != OP_LT || equal->op != OP_EQ || !type_is_real(less->inputs[0]->type))
        return test;
    bool swapped = equal->inputs[0] != less->inputs[0];
    if (equal->inputs[swapped] != less->inputs[0] || equal->inputs[!swapped] != less->inputs[1])
        return test;
    return build_not(b, build_binary(b, OP_LE, less->inputs[0], less->inputs[1]));
}

bool branch_condition(Compiler *c, const Instruction *instruction, Node **taken) {
    Builder *b = &c->b;
    uint8_t opcode = instruction->opcode;
    int test; /* eq, ne, lt, ge, gt, le: each odd one negates the one before */
    if (opcode >= BC_IFNULL) {
        test = opcode - BC_IFNULL;
        *taken = value_is_null(c, pop(c));
    } else if (opcode >= BC_IF_ACMPEQ) {
        test = opcode - BC_IF_ACMPEQ;
        Value y = pop(c);
        if (!same_object(c, pop(c), y, taken))
            return false;
    } else {
        test = (opcode - BC_IFEQ) % 6;
        Node *y = opcode >= BC_IF_ICMPEQ ? pop_node(c) : build_int(b, 0), *x = pop_node(c);
        *taken = test < 2   ? build_binary(b, OP_EQ, x, y)
                 : test < 4 ? build_binary(b, OP_LT, x, y)
                            : build_binary(b, OP_LT, y, x);
        *taken = c->root ? as_one_comparison(b, *taken) : *taken;
    }
    if (test % 2)
        *taken = build_not(b, *taken);
    return true;
}
