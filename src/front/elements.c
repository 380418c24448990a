/* Views of native memory, and the values that their elements hold. */
#include "front/raw_memory.h"

bool cell_named(const char *text, Cell *cell, const char **rest) {
    static const char *const names[CELL_REF] = {"Byte", "Short", "Char", "Int", "Long", "Float", "Double"};
    for (*cell = CELL_I8; *cell < CELL_REF; ++*cell) {
        if (starts_with(text, names[*cell])) {
            *rest = text + strlen(names[*cell]);
            return true;
        }
    }
    return false;
}

static Field *view_field(Compiler *c, int64_t offset, const Node *origin) {
    const Arg *arg = origin ? &c->graph->args.items[origin->value] : NULL;
    uint64_t key = arg ? (arg->subject + UINT64_C(1)) << 32 | arg->detail : 0;
    Field *field = map_get(&c->synthetic_members, (uint64_t)offset, key);
    if (field)
        return field;
    Class *owner = c->classes->find(c->classes, NULL, "java/lang/Object");
    field = arena_copy(c->arena, &(Field){owner, "view", "Ljava/lang/Object;"}, sizeof *field);
    describe_field(c, field, offset);
    if (arg)
        c->shape->fields.items[field->facts->index].origin = (ViewOrigin){true, arg->subject, arg->detail};
    map_put(c->arena, &c->synthetic_members, (uint64_t)offset, key, field);
    return field;
}

bool get_view(Compiler *c, Value holder, int64_t offset, const Node *origin, Value *view) {
    bool made_here = holder.kind != VALUE_REFERENCE;
    for (uint32_t i = 0; !made_here && i < holder.set->count; i++)
        made_here = group_at(c, holder.set->items[i])->place == NO_INDEX;
    if (made_here)
        return unsupported(c, "it makes a view of native memory");
    if (!get_field(c, holder, view_field(c, offset, origin), view))
        return false;
    return (view->kind != VALUE_NULL && !view->nullable) ||
           unsupported(c, "it uses foreign memory, which needs JDK 21 or later");
}

Value holder_of_field(Compiler *c, const Node *arg) {
    return reference(c, NULL, set_of(c, 1, &c->graph->args.items[arg->value].subject), false);
}

bool first_element_offset(Compiler *c, const Class *array, Node **offset) {
    static const char *const names[CELL_REF] = {"BYTE", "SHORT", "CHAR", "INT", "LONG", "FLOAT", "DOUBLE"};
    Class *unsafe = c->classes->find(c->classes, NULL, "jdk/internal/misc/Unsafe");
    const char *name = arena_format(c->arena, "ARRAY_%s_BASE_OFFSET", names[descriptor_cell(array->name + 1)]);
    Value start;
    if (!get_static(c, class_resolve_field(unsafe, name, NULL), &start))
        return false;
    *offset = build_convert(&c->b, TYPE_I64, start.node);
    return true;
}

void note_native(Compiler *c, Value array) {
    set_each (group, array.set)
        group_at(c, *group)->is_native = true;
}

Cell element_cell(Compiler *c, Value array) {
    return descriptor_cell(exact_class(c, array)->name + 1);
}

static Node *bits_of(Builder *b, Node *value) {
    return type_is_real(value->type) ? build_bitcast(b, value) : value;
}

bool read_elements(Compiler *c, Elements from, Cell cell, Value *result) {
    Builder *b = &c->b;
    if (element_cell(c, from.array) == cell)
        return array_load(c, from.array, from.index, result);
    Node *bits = graph_const(c->graph, cell_shift(cell) == 3 ? TYPE_I64 : TYPE_I32, 0);
    for (unsigned i = 0; i < from.count; i++) {
        Value element;
        if (!array_load(c, from.array, build_with_const(b, OP_ADD, from.index, i), &element))
            return false;
        Node *part = i + 1 < from.count ? build_with_const(b, OP_AND, element.node, 0xFF) : bits_of(b, element.node);
        bits = build_binary(b, OP_OR, bits, build_with_const(b, OP_SHL, build_convert(b, bits->type, part), 8L * i));
    }
    *result = primitive(type_is_real(cell_type(cell)) ? build_bitcast(b, bits) : build_narrow(b, cell, bits));
    return true;
}

bool write_elements(Compiler *c, Elements to, Node *value) {
    Builder *b = &c->b;
    Node *bits = bits_of(b, value);
    bool holds_reals = type_is_real(cell_type(element_cell(c, to.array)));
    for (unsigned i = 0; i < to.count; i++) {
        Node *part = to.count > 1  ? build_convert(b, TYPE_I32, build_with_const(b, OP_SHR, bits, 8L * i))
                     : holds_reals ? build_bitcast(b, bits)
                                   : bits;
        if (!array_store(c, to.array, build_with_const(b, OP_ADD, to.index, i), primitive(part)))
            return false;
    }
    return true;
}
