/* The JVM's rules for subtyping, and for resolving and selecting members. */
#include "front/classes.h"

Cell descriptor_cell(const char *type) {
    switch (*type) {
    case 'Z':
    case 'B': return CELL_I8;
    case 'S': return CELL_I16;
    case 'C': return CELL_U16;
    case 'I': return CELL_I32;
    case 'J': return CELL_I64;
    case 'F': return CELL_F32;
    case 'D': return CELL_F64;
    default: return CELL_REF;
    }
}

bool class_is_subtype(const Class *class, const Class *of) {
    if (class == of || class_is(of, "java/lang/Object"))
        return true;
    if (class_is_array(class) && class_is_array(of))
        return class->component && of->component && class_is_subtype(class->component, of->component);
    if (class_is_array(class))
        return class_is(of, "java/lang/Cloneable") || class_is(of, "java/io/Serializable");
    vec_each (interface, &class->interfaces)
        if (class_is_subtype(*interface, of))
            return true;
    return class->super && class_is_subtype(class->super, of);
}

uint32_t class_instance_fields(Arena *arena, Class *class) {
    if (class->instance_fields.items)
        return class->instance_fields.count;
    vec_reserve(arena, &class->instance_fields, 1);
    if (class->super && class_instance_fields(arena, class->super))
        vec_each (field, &class->super->instance_fields)
            vec_push(arena, &class->instance_fields, *field);
    vec_each (field, &class->fields) {
        if (!(field->modifiers & ACC_STATIC)) {
            field->position = class->instance_fields.count;
            vec_push(arena, &class->instance_fields, field);
        }
    }
    return class->instance_fields.count;
}

Field *class_resolve_field(Class *class, const char *name, const char *descriptor) {
    vec_each (field, &class->fields)
        if (same_text(field->name, name) && (!descriptor || same_text(field->descriptor, descriptor)))
            return field;
    vec_each (interface, &class->interfaces) {
        Field *field = class_resolve_field(*interface, name, descriptor);
        if (field)
            return field;
    }
    return class->super ? class_resolve_field(class->super, name, descriptor) : NULL;
}

Method *class_declared_method(Class *class, const char *name, const char *descriptor) {
    vec_each (method, &class->methods)
        if (same_text(method->name, name) && same_text(method->descriptor, descriptor))
            return method;
    return NULL;
}

static void collect_interface_methods(Arena *arena, Class *class, const char *name, const char *descriptor,
                                      MethodVec *found) {
    Method *own = class->modifiers & ACC_INTERFACE ? class_declared_method(class, name, descriptor) : NULL;
    if (own && !(own->modifiers & (ACC_PRIVATE | ACC_STATIC)))
        vec_push(arena, found, own);
    vec_each (interface, &class->interfaces)
        collect_interface_methods(arena, *interface, name, descriptor, found);
    if (class->super)
        collect_interface_methods(arena, class->super, name, descriptor, found);
}

/* The one maximally specific default method; failing that, any abstract declaration. */
static Method *interface_method(Arena *arena, Class *class, const char *name, const char *descriptor) {
    MethodVec found = {0};
    collect_interface_methods(arena, class, name, descriptor, &found);
    Method *concrete = NULL, *declared = NULL;
    vec_each (candidate, &found) {
        bool overridden = false;
        vec_each (other, &found)
            overridden |= *other != *candidate && class_is_subtype((*other)->owner, (*candidate)->owner);
        if ((*candidate)->modifiers & ACC_ABSTRACT)
            declared = *candidate;
        else if (!overridden && concrete && concrete != *candidate)
            return NULL;
        else if (!overridden)
            concrete = *candidate;
    }
    return concrete ? concrete : declared;
}

Method *class_resolve_method(Arena *arena, Class *class, const char *name, const char *descriptor) {
    for (Class *owner = class; owner; owner = owner->super) {
        Method *method = class_declared_method(owner, name, descriptor);
        if (method && (owner == class || !(class->modifiers & ACC_INTERFACE) || (method->modifiers & ACC_PUBLIC)))
            return method;
    }
    return interface_method(arena, class, name, descriptor);
}

size_t package_length(const char *class) {
    const char *slash = strrchr(class, '/');
    return slash ? (size_t)(slash - class) : 0;
}

/* JVMS 5.4.5 */
static bool can_override(const Method *method, const Method *inherited) {
    if (method->modifiers & (ACC_PRIVATE | ACC_STATIC))
        return false;
    size_t length = package_length(method->owner->name);
    if ((inherited->modifiers & (ACC_PUBLIC | ACC_PROTECTED)) ||
        (method->owner->loader == inherited->owner->loader && length == package_length(inherited->owner->name) &&
         strncmp(method->owner->name, inherited->owner->name, length) == 0))
        return true;
    for (Class *between = method->owner->super; between && between != inherited->owner; between = between->super) {
        const Method *middle = class_declared_method(between, method->name, method->descriptor);
        if (middle && can_override(middle, inherited) && can_override(method, middle))
            return true;
    }
    return false;
}

__attribute__((nonnull)) Method *class_select_method(Arena *arena, Class *receiver, Method *resolved) {
    if (resolved->modifiers & ACC_PRIVATE)
        return resolved;
    for (Class *owner = receiver; owner; owner = owner->super) {
        Method *method = class_declared_method(owner, resolved->name, resolved->descriptor);
        if (method && can_override(method, resolved))
            return method;
    }
    return interface_method(arena, receiver, resolved->name, resolved->descriptor);
}

const char *class_display_name(Arena *arena, const Class *class) {
    char *name = arena_string(arena, class->name, strlen(class->name));
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

uint32_t method_line(const Method *method, uint32_t pc) {
    const LineStart *best = NULL;
    vec_each (start, &method->lines)
        if (start->pc <= pc && (!best || start->pc > best->pc))
            best = start;
    return best ? best->line : 0;
}
