/* The native methods of Object and Class that relate classes. They work on the Class objects that the kernel got from
 * a literal or from one of these methods, since the compiler knows which classes those stand for. */
#include "front/compiler.h"

static Class *mirrored_class(Compiler *c, uint32_t group) {
    vec_each (edge, &c->shape->edges)
        if (edge->kind == EDGE_MIRROR && c->shape->places.items[edge->place].groups.items[0] == group &&
            group_at(c, group)->constant)
            return c->classes->by_id(c->classes, (int32_t)edge->field);
    return NULL;
}

/* Null, after a fault, unless it is one known class. */
static Class *only_class(Compiler *c, Value mirror) {
    if (!require_non_null(c, &mirror))
        return NULL;
    Class *class = single_group(c, mirror) ? mirrored_class(c, mirror.set->items[0]) : NULL;
    if (!class)
        unsupported(c, "it reflects on a class that is not constant");
    return class;
}

/* Makes `*choice` the mirror of `class` where the condition holds; everywhere, if it is the first. */
static void add_choice(Compiler *c, Value *choice, Node *condition, Class *class) {
    Value mirror = mirror_of(c, class);
    *choice = choice->kind == VALUE_NONE ? mirror
                                         : reference(c, build_select(&c->b, condition, mirror.node, choice->node),
                                                     set_union(c, choice->set, mirror.set), false);
}

bool get_class(Compiler *c, Call *call) {
    Value object = call->arguments[0];
    Class *exact = exact_class(c, object);
    call->result.kind = VALUE_NONE;
    for (uint32_t i = 0; i < (exact ? 1 : object.set->count); i++) {
        Class *class = exact ? exact : group_class(c, object.set->items[i]);
        if (class->lambda)
            return unsupported(c, "it asks for the class of a lambda that it made");
        add_choice(c, &call->result, i ? is_in_groups(c, object, set_of(c, 1, &object.set->items[i])) : NULL, class);
    }
    return true;
}

bool get_superclass(Compiler *c, Call *call) {
    Value mirror = call->arguments[0];
    call->result.kind = VALUE_NONE;
    set_each (group, mirror.set) {
        Class *class = mirrored_class(c, *group);
        Node *chosen;
        if (!class || !class->super || (class->modifiers & ACC_INTERFACE))
            return unsupported(c, "it calls java.lang.Class.getSuperclass");
        if (!same_object(c, mirror, mirror_of(c, class), &chosen))
            return false;
        add_choice(c, &call->result, chosen, class->super);
    }
    return true;
}

bool get_component_type(Compiler *c, Call *call) {
    Class *class = only_class(c, call->arguments[0]);
    if (!class || !class->component)
        return class && unsupported(c, "it calls java.lang.Class.getComponentType");
    call->result = mirror_of(c, class->component);
    return true;
}

bool is_instance_of_mirror(Compiler *c, Call *call) {
    Class *class = only_class(c, call->arguments[0]);
    if (class)
        call->result = truth_value(c, is_instance(c, call->arguments[1], class));
    return class != NULL;
}

bool new_array_of_mirror(Compiler *c, Call *call) {
    Class *class = only_class(c, call->arguments[0]);
    return class && new_array(c, c->classes->array_of(c->classes, class), call->arguments[1].node, &call->result);
}
