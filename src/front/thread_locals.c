/* ThreadLocal.get() in a stream. Each item gets a new initial value, as it would on a thread of its own.
 *
 * That is right for working storage, but not for state that one item leaves to the next, such as a seeded generator:
 * all items would draw the same numbers. So an item is handed back if it reads a part of the value that it has not
 * overwritten. Only references, final fields and unseeded generators are exempt. */
#include "front/compiler.h"

typedef struct ThreadLocal {
    uint32_t group;
    const char *obstacle; /* or null */
    Value value;          /* in this attempt */
} ThreadLocal;

static noreturn void give_up(Compiler *c, ThreadLocal *local, const char *why) {
    local->obstacle = arena_format(c->arena, "a thread-local value %s", why);
    restart(c);
}

static bool is_generator(const Class *class) {
    return class_is(class, "java/util/Random") || class_is(class, "java/util/SplittableRandom");
}

/* A mark for each element says whether the item has written it. Marks have the same indices as the elements. */
static uint32_t mark_region(Compiler *c, Value array) {
    Cell cell = descriptor_cell(array.class->name + strspn(array.class->name, "["));
    if (!c->mark_regions[cell])
        c->mark_regions[cell] = graph_region(c->graph, REGION_SCRATCH, CELL_I32) + 1;
    uint32_t elements = scratch_region(c, cell), marks = c->mark_regions[cell] - 1;
    if (!c->frame) {
        c->graph->regions.items[marks].fixed = c->graph->regions.items[elements].fixed;
        c->graph->regions.items[marks].scaled = c->graph->regions.items[elements].scaled;
    }
    return marks;
}

static void set_mark(Builder *b, uint32_t region, Node *index, bool is_own) {
    build_store(b, region, build_region_base(b, region), index, build_int(b, is_own))->flags |= NODE_FRESH;
}

static void clear_marks(Compiler *c, Value array) {
    Node *size = array.length, *index;
    if (array.row_length)
        size = build_binary(&c->b, OP_MUL, size, array.row_length);
    uint32_t region = mark_region(c, array);
    Builder each = build_repeat(&c->b, size, &index);
    set_mark(&each, region, build_binary(&each, OP_ADD, array.node, index), false);
}

/* Marks all that the value reaches as what an earlier item might have left. */
static void inherit(Compiler *c, ThreadLocal *local, Value value, bool is_unseeded, bool *seen) {
    value = value_resolve(c, &c->heap, value, &c->b);
    if (value.kind <= VALUE_NULL || (is_unseeded && exact_class(c, value) && is_generator(exact_class(c, value))))
        return;
    if (value.kind == VALUE_REFERENCE) {
        set_each (group, value.set)
            if (group_at(c, *group)->place == NO_INDEX)
                give_up(c, local, "has parts that grow, or that are passed to a recursive method");
        return;
    }
    set_each (site, value.kind == VALUE_SCRATCH ? value.set : object_of(c, value)->sites)
        c->sites.items[*site].is_thread_state = true;
    if (value.kind == VALUE_SCRATCH)
        clear_marks(c, value);
    if (value.kind == VALUE_SCRATCH || seen[value.object])
        return;
    seen[value.object] = true;
    Object *object = c->heap.items[value.object] = object_copy(c, object_of(c, value));
    for (uint32_t i = 0; i < object->count; i++) {
        if (object->fields[i].kind != VALUE_PRIMITIVE)
            inherit(c, local, object->fields[i], is_unseeded, seen);
        else if (class_is_array(object->class) || !(object->class->instance_fields.items[i]->modifiers & ACC_FINAL))
            object->fields[i].is_own = build_bool(&c->b, false);
    }
}

static void use_edges_to(Compiler *c, uint32_t group) {
    for (uint32_t i = 0; i < c->shape->edges.count; i++) {
        const Edge *edge = &c->shape->edges.items[i];
        if (edge->place != group_at(c, group)->place)
            continue;
        use(c, USE_EDGE, i, 0);
        if (edge->kind == EDGE_FIELD)
            use_edges_to(c, edge->group);
    }
}

static void start(Compiler *c, ThreadLocal *local) {
    Value receiver = reference(c, NULL, set_of(c, 1, &local->group), false);
    Class *base = c->classes->find(c->classes, NULL, "java/lang/ThreadLocal");
    Call call = {class_declared_method(base, "initialValue", "()Ljava/lang/Object;"), &receiver, 1};
    uint32_t uses = c->uses.count, draws = c->draw_count;
    use_edges_to(c, local->group);
    if (!invoke_virtual(c, &call)) {
        local->obstacle = c->graph->reasons.items[c->last_fault].text;
        restart(c);
    }
    for (const Use *use = c->uses.items + uses; use < c->uses.items + c->uses.count; use++)
        if (use->kind == USE_WRITE)
            give_up(c, local, "is made by code that changes other objects");
    local->value = value_resolve(c, &c->heap, call.result, &c->b);
    /* One that cannot change is of use only if the program calls set(). */
    Class *class = local->value.kind == VALUE_NULL ? NULL : exact_class(c, local->value);
    if (!class || class_is_box(class) || (local->value.kind == VALUE_REFERENCE && !is_generator(class)))
        give_up(c, local, "does not start as new working storage");
    inherit(c, local, local->value, c->draw_count > draws, arena_array(c->arena, bool, c->heap.count));
    c->program.uses_thread_locals = true;
}

void start_thread_locals(Compiler *c) {
    c->program.uses_thread_locals = false;
    vec_each (site, &c->sites)
        site->is_thread_state = false;
    vec_each (local, &c->thread_locals)
        (*local)->value = (Value){.kind = VALUE_NONE};
    vec_each (local, &c->thread_locals)
        if (!(*local)->obstacle)
            start(c, *local);
}

bool get_thread_local(Compiler *c, Call *call) {
    Value receiver = call->arguments[0];
    Class *inheritable = c->classes->find(c->classes, NULL, "java/lang/InheritableThreadLocal");
    if (c->root || !single_group(c, receiver) || class_is_subtype(exact_class(c, receiver), inheritable))
        return unsupported(c, "it calls ThreadLocal.get");
    if (!inline_callers(c))
        return unsupported(c, "it calls ThreadLocal.get in a recursive method");
    vec_each (it, &c->thread_locals) {
        const ThreadLocal *local = *it;
        if (local->group != receiver.set->items[0])
            continue;
        call->result = local->value;
        return local->value.kind != VALUE_NONE ||
               unsupported(c, "%s", local->obstacle ? local->obstacle : "one thread-local value is made from another");
    }
    vec_push(c->arena, &c->thread_locals,
             arena_copy(c->arena, &(ThreadLocal){receiver.set->items[0]}, sizeof(ThreadLocal)));
    restart(c);
}

static uint32_t count_thread_state(const Compiler *c, const Set *sites) {
    uint32_t count = 0;
    set_each (site, sites)
        count += c->sites.items[*site].is_thread_state;
    return count;
}

void give_up_thread_state(Compiler *c, const Set *sites, const char *why) {
    if (!count_thread_state(c, sites))
        return;
    vec_each (local, &c->thread_locals)
        (*local)->obstacle = arena_format(c->arena, "a thread-local value %s", why);
    restart(c);
}

bool require_overwritten(Compiler *c, Node *is_own) {
    const char *what = "it reads what an earlier item may have left in a thread-local value";
    if (node_is_const(is_own, false))
        return unsupported(c, "%s", what);
    build_guard(&c->b, is_own, reason_here(c, REASON_OBSTACLE, what));
    return true;
}

bool check_thread_element(Compiler *c, Value array, Node *index, bool is_store) {
    uint32_t count = count_thread_state(c, array.set);
    if (!count)
        return true;
    if (count < array.set->count)
        give_up_thread_state(c, array.set, "shares a variable with another array");
    uint32_t region = mark_region(c, array);
    if (is_store)
        set_mark(&c->b, region, index, true);
    return is_store || require_overwritten(
                           c, build_with_const(&c->b, OP_EQ,
                                               build_load(&c->b, region, build_region_base(&c->b, region), index), 1));
}
