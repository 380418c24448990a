/* The root of an offloaded method's graph: reads the arguments from the job (a BromoCall), calls the method, and
 * leaves its result in the job. */
#include "front/method.h"

static Field *own_field(Compiler *c, Value holder, const char *name) {
    Field *field = class_resolve_field(exact_class(c, holder), name, NULL);
    if (!field)
        bail(c->arena, STATUS_BUG, "a call has no field %s", name);
    return field;
}

Value read_own(Compiler *c, Value holder, const char *name) {
    Value value = {.kind = VALUE_NONE};
    get_field(c, holder, own_field(c, holder, name), &value);
    return value;
}

Value read_argument(Compiler *c, Value *link, const char *type, const char *name) {
    static const char *const fields[TYPE_COUNT] = {
        [TYPE_I32] = "intValue", [TYPE_I64] = "longValue", [TYPE_F32] = "floatValue", [TYPE_F64] = "doubleValue"};
    *link = read_own(c, *link, "next");
    Value value =
        read_own(c, *link, descriptor_is_reference(type) ? "reference" : fields[cell_type(descriptor_cell(type))]);
    if (single_group(c, value) && !map_get(&c->program.names, NAME_OF_GROUP, value.set->items[0]))
        map_put(c->arena, &c->program.names, NAME_OF_GROUP, value.set->items[0], (void *)name);
    return value;
}

static void add_argument(Compiler *c, Call *call, Value *link, const char *type, const char *name) {
    call->arguments[call->slot_count] = read_argument(c, link, type, name);
    call->slot_count += descriptor_slots(type);
}

static bool is_from_host(Compiler *c, Value value) {
    if (value.kind == VALUE_REFERENCE)
        set_each (group, value.set)
            if (group_at(c, *group)->place == NO_INDEX)
                return false;
    return true;
}

/* An object that the host has already goes back as its number, since a launch that stores references runs on copies. */
bool leave_result(Compiler *c, Value holder, Value result) {
    result = materialize(c, result);
    if (!is_from_host(c, result))
        return put_field(c, holder, own_field(c, holder, "object"), result);
    Node *bits = result.kind == VALUE_NULL ? build_int(&c->b, NULL_REF) : result.node;
    bits = build_convert(&c->b, TYPE_I64, type_is_real(bits->type) ? build_bitcast(&c->b, bits) : bits);
    return put_field(c, holder, own_field(c, holder, "bits"), primitive(bits));
}

Method *root_method(Compiler *c) {
    const MethodRoot *root = c->root->request;
    Method *method = class_declared_method(c->classes->by_id(c->classes, root->class_id), root->name, root->descriptor);
    if (!method)
        bail(c->arena, STATUS_TRANSIENT, "its class is not linked yet");
    return method;
}

bool invoke_root(Compiler *c, Value job) {
    Method *method = root_method(c);
    /* The caller holds the lock. */
    if (method->modifiers & ACC_SYNCHRONIZED) {
        method = c->root->stand_in =
            c->root->stand_in ? c->root->stand_in : arena_copy(c->arena, method, sizeof *method);
        method->modifiers &= ~(uint32_t)ACC_SYNCHRONIZED;
    }
    Call call = {method, arena_array(c->arena, Value, argument_slots(method->descriptor) + 1)};
    Value link = job;
    if (!(method->modifiers & ACC_STATIC))
        add_argument(c, &call, &link, "L", "this");
    unsigned number = 0;
    for (const char *type = method->descriptor + 1; *type != ')'; type = descriptor_skip(type))
        add_argument(c, &call, &link, type, arena_format(c->arena, "argument %u", ++number));
    return invoke(c, &call) && (*descriptor_result(method->descriptor) == 'V' || leave_result(c, job, call.result));
}

void note_position(Compiler *c) {
    if (is_users(c->frame))
        vec_push(c->arena, &c->program.positions, (Position){c->graph->node_count, c->frame->method, c->frame->pc});
}

static void note_fields_of(Compiler *c, const Class *class) {
    for (; class && class->loader != 0; class = class->super)
        vec_each (field, &class->fields)
            if (field->facts)
                map_put(c->arena, &c->program.names, NAME_OF_FIELD, field->facts->index,
                        arena_format(c->arena, "field %s", field->name));
}

void note_field_names(Compiler *c) {
    c->program.parsed_nodes = c->graph->node_count;
    for (uint32_t group = 0; group < c->shape->groups.count; group++)
        note_fields_of(c, group_class(c, group));
    vec_each (edge, &c->shape->edges)
        if (edge->kind == EDGE_MIRROR)
            note_fields_of(c, c->classes->by_id(c->classes, (int32_t)edge->field));
}

const char *program_place(Arena *arena, const Program *program, const Node *node, bool with_method) {
    const Position *last = NULL;
    vec_each (position, &program->positions)
        last = position->first_node <= node->id ? position : last;
    if (!last || node->id >= program->parsed_nodes)
        return "an unknown line";
    const Class *class = last->method->owner;
    const char *line = arena_format(arena, "%s:%u", class->source_file ? class->source_file : "unknown source",
                                    method_line(last->method, last->pc));
    return with_method ? arena_format(arena, "%s.%s (%s)", class_display_name(arena, class), last->method->name, line)
                       : line;
}
