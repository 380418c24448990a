/* The producer for the primitives under java.util.concurrent.atomic: Unsafe at a constant offset, and VarHandles.
 * The classes above them compile from their own bytecode. */
#include "front/compiler.h"

typedef struct {
    const char *prefix; /* of the method's name; the rest gives a type or an ordering, and ours is the strongest */
    Op op;
    bool gives_success;
} AtomicForm;

/* The first match counts. OP_COUNT marks the forms that have no operation. */
static const AtomicForm forms[] = {
    {"getAndAdd", OP_ATOMIC_ADD, false},
    {"getAndSet", OP_ATOMIC_SWAP, false},
    {"compareAndSet", OP_ATOMIC_CAS, true},
    {"weakCompareAndSet", OP_ATOMIC_CAS, true},
    {"compareAndExchange", OP_ATOMIC_CAS, false},
    {"getAnd", OP_COUNT, false},
    {"get", OP_ATOMIC_LOAD, false},
    {"put", OP_ATOMIC_SWAP, false},
    {"set", OP_ATOMIC_SWAP, false},
};

static const AtomicForm *find_form(const char *name) {
    for (const AtomicForm *form = forms; form < forms + COUNT_OF(forms); form++)
        if (starts_with(name, form->prefix))
            return form->op == OP_COUNT ? NULL : form;
    return NULL;
}

typedef struct {
    const AtomicForm *form;
    Node *value, *expected;
} Update;

static Update update_from(const AtomicForm *form, const Value *operands) {
    if (form->op == OP_ATOMIC_LOAD)
        return (Update){form, NULL, NULL};
    if (form->op != OP_ATOMIC_CAS)
        return (Update){form, operands->node, NULL};
    return (Update){form, operands[type_bits(operands->node->type) / 32].node, operands->node};
}

static Value outcome(Compiler *c, Update update, Node *old) {
    return update.form->gives_success ? truth_value(c, build_binary(&c->b, OP_EQ, old, update.expected))
                                      : primitive(old);
}

static Value update_memory(Compiler *c, Update update, const Set *holders, Field *field, Address address) {
    Node *old = build_access(&c->b, update.form->op, address.region, address.base, address.index, update.value,
                             update.expected);
    node_region(c->graph, old)->synchronizes = true;
    if (update.value && !note_store(c, holders, field, primitive(update.value)))
        old->flags |= NODE_FRESH;
    return outcome(c, update, old);
}

static bool update_field(Compiler *c, Update update, Value holder, Field *field, Value *result) {
    Builder *b = &c->b;
    if (holder.kind == VALUE_REFERENCE) {
        uint32_t region = column_region(c, holder.set, field_facts(c, field)->index);
        *result =
            update_memory(c, update, holder.set, field, (Address){region, build_region_base(b, region), holder.node});
        return true;
    }
    if (!get_virtual(c, holder, field->position, result))
        return false;
    Node *old = result->node, *stored = update.value;
    if (update.form->op == OP_ATOMIC_ADD)
        stored = build_binary(b, OP_ADD, old, stored);
    if (update.expected)
        stored = build_select(b, build_binary(b, OP_EQ, old, update.expected), stored, old);
    if (stored)
        set_virtual(c, holder, field->position, primitive(stored));
    *result = outcome(c, update, old);
    return true;
}

static bool called_by_atomic(const Compiler *c) {
    const Class *caller = c->frame ? c->frame->method->owner : NULL;
    return caller && caller->loader == 0 && starts_with(caller->name, "java/util/concurrent/atomic/Atomic");
}

/* AtomicBoolean, AtomicInteger and AtomicLong each keep one integer, named `value`. */
static bool update_value(Compiler *c, const AtomicForm *form, Value holder, const Value *operands, Value *result) {
    Field *field = class_resolve_field(c->frame->method->owner, "value", NULL);
    if (!form || !field || !strchr("IJ", *field->descriptor))
        return unsupported(c, "it calls %s", method_display_name(c, c->frame->method));
    return require_non_null(c, &holder) && update_field(c, update_from(form, operands), holder, field, result);
}

bool invoke_var_handle(Compiler *c, const char *name, const char *descriptor, Value *arguments, Value *result) {
    const AtomicForm *form = find_form(name);
    if ((same_text(name, "get") || same_text(name, "set")) && is_byte_view(c, arguments[-1], descriptor))
        return access_byte_view(c, descriptor, arguments - 1, result);
    if (!called_by_atomic(c)) {
        const Method *called = called_by_user(c);
        return called ? unsupported(c, "it calls %s", method_display_name(c, called))
                      : unsupported(c, "it calls VarHandle.%s", name);
    }
    if (!form || !(starts_with(descriptor, "([II") || starts_with(descriptor, "([JI")))
        return update_value(c, form, arguments[0], arguments + 1, result);
    Address address;
    if (!element_address(c, arguments, arguments[1].node, &address))
        return false;
    *result = update_memory(c, update_from(form, arguments + 2), arguments->set, NULL, address);
    return true;
}

/* An adder's sum is its base plus its cells, so adding to the base is as good as any. */
static bool add_to_adder(Compiler *c, Call *call) {
    Field *base = class_resolve_field(call->method->owner, "base", "J");
    Value holder = call->arguments[0], unused;
    if (!base || holder.kind != VALUE_REFERENCE)
        return unsupported(c, "it makes an adder");
    if (call->arguments[1].node->type == TYPE_F64) {
        /* DoubleAdder keeps the bits of a double there, so it has a column of its own. */
        Field *as_double = map_get(&c->synthetic_members, (uintptr_t)base, 0);
        if (!as_double) {
            as_double = arena_copy(c->arena, base, sizeof *base);
            as_double->facts = NULL;
            as_double->descriptor = "D";
            map_put(c->arena, &c->synthetic_members, (uintptr_t)base, 0, as_double);
        }
        base = as_double;
    }
    set_each (group, holder.set)
        if (group_at(c, *group)->place == NO_INDEX && *base->descriptor == 'D')
            return unsupported(c, "it makes an adder");
    return update_field(c, update_from(find_form("getAndAdd"), call->arguments + 1), holder, base, &unused);
}

Produced produce_atomic(Compiler *c, Call *call) {
    const Method *method = call->method;
    if (same_text(method->name, "add") && (class_is(method->owner, "java/util/concurrent/atomic/LongAdder") ||
                                           class_is(method->owner, "java/util/concurrent/atomic/DoubleAdder")))
        return produced(add_to_adder(c, call));
    if (!class_is(method->owner, "jdk/internal/misc/Unsafe") || !called_by_atomic(c) ||
        !starts_with(method->descriptor, "(Ljava/lang/Object;J"))
        return PRODUCER_PASSED;
    /* The slots are the Unsafe, the object, the offset's two, and then the operands. */
    return produced(update_value(c, find_form(method->name), call->arguments[1], call->arguments + 4, &call->result));
}
