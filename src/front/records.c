/* The equals and hashCode that a record gets through invokedynamic, as java.lang.runtime.ObjectMethods makes them.
 * The bootstrap's arguments are the class, its components' names, and a handle for each field. */
#include "front/compiler.h"

enum { FIRST_GETTER = 2, REF_GET_FIELD = 1 };

static Field *component_field(Compiler *c, const ConstantPool *pool, const Bootstrap *bootstrap, uint32_t argument) {
    const uint8_t *handle = pool_entry(pool, bootstrap_argument(bootstrap, argument), CONSTANT_METHOD_HANDLE);
    MemberReference member = pool_member(pool, u2_at(handle + 1));
    Field *field =
        *handle == REF_GET_FIELD ? class_resolve_field(c->frame->method->owner, member.name, member.descriptor) : NULL;
    if (!field)
        decline(c, "a record's components are not its fields");
    return field;
}

/* Calls the method of RecordSubstitutions that takes the field of each record in turn. */
static bool apply_to_field(Compiler *c, const char *name, Field *field, const Value *records, uint32_t count,
                           Node **result) {
    Cell cell = descriptor_cell(field->descriptor);
    const char *type = cell == CELL_REF                               ? "Ljava/lang/Object;"
                       : *field->descriptor == 'Z' || cell > CELL_I32 ? field->descriptor
                                                                      : "I";
    Value arguments[4] = {0}, returned;
    for (size_t i = 0; i < count; i++)
        if (!get_field(c, records[i], field, &arguments[i * descriptor_slots(type)]))
            return false;
    if (!invoke_named(c, "dev/bromo/subst/RecordSubstitutions", name,
                      arena_format(c->arena, "(%s%s)I", type, count > 1 ? type : ""), arguments, &returned))
        return false;
    *result = returned.node;
    return true;
}

static bool hash_record(Compiler *c, const ConstantPool *pool, const Bootstrap *bootstrap, Value record,
                        Value *result) {
    Node *hash = build_int(&c->b, 0), *part;
    for (uint32_t i = FIRST_GETTER; i < bootstrap->argument_count; i++) {
        if (!apply_to_field(c, "hash", component_field(c, pool, bootstrap, i), &record, 1, &part))
            return false;
        hash = build_binary(&c->b, OP_ADD, build_with_const(&c->b, OP_MUL, hash, 31), part);
    }
    *result = primitive(hash);
    return true;
}

/* Leaves with `false` unless the condition holds. Returns whether it can. */
static bool go_on_if(Compiler *c, Label *done, Node *condition) {
    Builder outer = c->b;
    if (node_is_const(condition, true))
        return true;
    if (condition->op != OP_CONST)
        c->b = build_when(&outer, build_not(&outer, condition));
    leave_with(c, done, primitive(build_int(&c->b, 0)));
    c->b = outer;
    return condition->op != OP_CONST;
}

static bool compare_records(Compiler *c, const ConstantPool *pool, const Bootstrap *bootstrap, Value *records,
                            Value *result) {
    Class *class = c->frame->method->owner;
    uint32_t heap_base = c->heap.count;
    Label *done = arena_new(c->arena, Label);
    open_label(c, done);
    bool alive = go_on_if(c, done, is_instance(c, records[1], class)) && check_cast(c, &records[1], class);
    for (uint32_t i = bootstrap->argument_count; alive && i-- > FIRST_GETTER;) {
        Node *difference;
        alive = apply_to_field(c, "compare", component_field(c, pool, bootstrap, i), records, 2, &difference) &&
                go_on_if(c, done, build_with_const(&c->b, OP_EQ, difference, 0));
    }
    if (alive)
        leave_with(c, done, primitive(build_int(&c->b, 1)));
    return close_with_result(c, done, heap_base, result);
}

bool invoke_record_method(Compiler *c, const char *name, const ConstantPool *pool, const Bootstrap *bootstrap,
                          Value *arguments, Value *result) {
    if (same_text(name, "hashCode"))
        return hash_record(c, pool, bootstrap, arguments[0], result);
    return same_text(name, "equals") ? compare_records(c, pool, bootstrap, arguments, result)
                                     : unsupported(c, "it builds a string");
}
