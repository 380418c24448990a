/* Joins the states that arrive at one point into a state that covers them all.
 *
 * Where arrivals bring different virtual objects of one class, the result is a new one whose fields are merged in
 * turn. That keeps identity if each source object ends up in one result. If not, the results are frozen copies, which
 * is right for as long as nothing changes or compares them. What cannot be merged moves to memory, in a new attempt. */
#include "front/vectors.h"

enum { MAX_OBJECT_DEPTH = 200 };

typedef struct {
    Value *sources; /* by arrival */
    uint32_t result;
} Pairing;

typedef struct Path {
    const struct Path *outer;
    const Set *sites;
    uint32_t depth;
    const Class *class;
} Path;

typedef struct {
    Compiler *c;
    Merge *merge;
    const Arrival *arrivals;
    uint32_t count;
    Node *nowhere; /* takes the nodes that are built for an arrival with no code */
    Vec(Pairing) pairings;
    uint32_t **claims; /* by arrival, then object: 1 + the result that it went into */
} Merger;

static Value merge_values(Merger *m, Value *values, const Path *path);

static void sign(Merger *m, uint64_t fact) {
    m->merge->signature = hash_combine(m->merge->signature, fact);
}

static Builder builder_for(Merger *m, uint32_t arrival) {
    Node *at = m->arrivals[arrival].at;
    return at ? builder_before(m->c->graph, at) : builder_in(m->c->graph, m->nowhere);
}

static Object *source_object(Merger *m, uint32_t arrival, Value value) {
    return m->arrivals[arrival].state.heap.items[value.object];
}

/* A null node stands for any value. */
static Node *merge_nodes(Merger *m, Node *const *nodes) {
    Node *common = NULL;
    bool same = true;
    for (uint32_t i = 0; i < m->count; i++) {
        same &= !nodes[i] || !common || nodes[i] == common;
        common = nodes[i] ? nodes[i] : common;
    }
    if (!common)
        bail(m->c->arena, STATUS_BUG, "no arrival gives a value to merge");
    if (same && (node_has(common, FLOATS) || common->id < m->merge->watermark)) {
        sign(m, (uint64_t)common->id << 1);
        return common;
    }
    sign(m, (uint64_t)common->type << 1 | 1);
    for (uint32_t i = 0; i < m->count; i++)
        vec_push(m->c->arena, &m->merge->inputs[i], nodes[i] ? nodes[i] : graph_const(m->c->graph, common->type, 0));
    return node_add_out(m->c->graph, m->merge->owner, common->type);
}

/* Merges one Node member of the values. Null references contribute `if_null`. */
static Node *merge_member(Merger *m, const Value *values, size_t member, Node *if_null) {
    Node **nodes = arena_array(m->c->arena, Node *, m->count);
    for (uint32_t i = 0; i < m->count; i++) {
        if (values[i].kind == VALUE_NULL)
            nodes[i] = if_null;
        else if (values[i].kind != VALUE_NONE)
            memcpy((void *)&nodes[i], (const char *)&values[i] + member, sizeof(Node *));
    }
    return merge_nodes(m, nodes);
}

static Node *merge_presence(Merger *m, const Value *values) {
    return merge_member(m, values, offsetof(Value, present), build_bool(&m->c->b, false));
}

static const Set *union_of_sets(Merger *m, const Value *values) {
    const Set *all = NULL;
    for (uint32_t i = 0; i < m->count; i++)
        all = set_union(m->c, all, values[i].set);
    sign(m, (uintptr_t)all);
    return all;
}

static Node *common_length(Merger *m, const Value *values) {
    Node *common = NULL;
    for (uint32_t i = 0; i < m->count; i++) {
        if (values[i].kind != VALUE_REFERENCE)
            continue;
        if (!values[i].length || (common && values[i].length != common))
            return NULL;
        common = values[i].length;
    }
    sign(m, (uintptr_t)common);
    return common;
}

static Value merge_primitives(Merger *m, Value *values) {
    Value merged = primitive(merge_member(m, values, offsetof(Value, node), NULL));
    bool is_tracked = false;
    for (uint32_t i = 0; i < m->count; i++) {
        is_tracked |= values[i].is_own != NULL;
        values[i].is_own = values[i].is_own ? values[i].is_own : build_bool(&m->c->b, true);
    }
    Node *is_own = is_tracked ? merge_member(m, values, offsetof(Value, is_own), NULL) : NULL;
    merged.is_own = is_own && node_is_const(is_own, true) ? NULL : is_own;
    return merged;
}

static Value merge_references(Merger *m, const Value *values) {
    bool nullable = false;
    for (uint32_t i = 0; i < m->count; i++)
        nullable |= values[i].kind == VALUE_NULL || values[i].nullable;
    sign(m, nullable);
    Node *node = merge_member(m, values, offsetof(Value, node), build_int(&m->c->b, NULL_REF));
    return narrow_reference(m->c, (Value){.node = node, .length = common_length(m, values)}, union_of_sets(m, values),
                            nullable);
}

static Value merge_scratch(Merger *m, const Value *values) {
    Value merged = {.kind = VALUE_SCRATCH, .set = union_of_sets(m, values)};
    bool fits = m->merge->kind != MERGE_BY_VALUE, is_table = false;
    for (uint32_t i = 0; i < m->count; i++) {
        fits &=
            values[i].kind != VALUE_REFERENCE && (!values[i].class || !merged.class || values[i].class == merged.class);
        merged.class = values[i].class ? values[i].class : merged.class;
        is_table |= values[i].row_length != NULL;
    }
    /* The next iteration would allocate over it. */
    if (fits && m->merge->kind == MERGE_LOOP)
        set_each (site, merged.set)
            fits &= m->c->sites.items[*site].allocated_at <= m->merge->watermark;
    if (!fits) {
        const Set *sites = NULL;
        for (uint32_t i = 0; i < m->count; i++)
            sites = set_union(m->c, sites, values[i].kind == VALUE_SCRATCH ? values[i].set : NULL);
        escalate(m->c, sites);
    }
    merged.node = merge_member(m, values, offsetof(Value, node), NULL);
    merged.length = merge_member(m, values, offsetof(Value, length), NULL);
    if (is_table)
        merged.row_length = merge_member(m, values, offsetof(Value, row_length), NULL);
    merged.present = merge_presence(m, values);
    return merged;
}

/* A host object whose fields the kernel never writes can stand beside virtual ones as a copy that knows its origin. */
static bool can_copy(Compiler *c, Value value, Class *class) {
    if (value.kind != VALUE_REFERENCE || value.nullable || class_is_array(class) || exact_class(c, value) != class)
        return false;
    set_each (group, value.set)
        if (group_at(c, *group)->place == NO_INDEX)
            return false;
    vec_each (field, &class->instance_fields)
        if (((*field)->modifiers & ACC_VOLATILE) || field_facts(c, *field)->host.written)
            return false;
    return true;
}

/* Likewise the payload of a vector, which never changes. */
static bool can_copy_lanes(Compiler *c, Value value, const Class *class, const Path *holder) {
    return holder && is_vector_class(holder->class) && class_is_array(class) && value.kind == VALUE_REFERENCE &&
           !value.nullable && exact_class(c, value) == class;
}

/* Likewise a short array of primitives. Whether the kernel writes it is known only at the end. */
static bool can_copy_elements(Compiler *c, Value value, const Object *model) {
    if (c->keeps_host_arrays || value.kind != VALUE_REFERENCE || value.nullable || !class_is_array(model->class) ||
        model->class->component || exact_class(c, value) != model->class)
        return false;
    const Node *length = fixed_length(c, value.set);
    if (!length || length->value != model->count)
        return false;
    use_groups(c, USE_COPY, value.set, 0);
    return true;
}

static Value source_field(Merger *m, uint32_t arrival, Value source, const Object *merged, uint32_t position,
                          const Path *path) {
    Value field = {.kind = VALUE_NONE};
    if (source.kind == VALUE_VIRTUAL)
        return source_object(m, arrival, source)->fields[position];
    if (source.kind == VALUE_REFERENCE) {
        Builder saved = m->c->b;
        m->c->b = builder_for(m, arrival);
        if (class_is_array(merged->class) && path && path->outer && is_vector_class(path->outer->class))
            payload_element(m->c, source, position, &field);
        else if (class_is_array(merged->class))
            array_load(m->c, source, build_int(&m->c->b, (int32_t)position), &field);
        else
            get_field(m->c, source, merged->class->instance_fields.items[position], &field);
        m->c->b = saved;
    }
    return field;
}

static void merge_fields(Merger *m, const Value *sources, Object *merged, const Path *path) {
    Value *fields = arena_array(m->c->arena, Value, m->count);
    for (uint32_t position = 0; position < merged->count; position++) {
        for (uint32_t i = 0; i < m->count; i++)
            fields[i] = source_field(m, i, sources[i], merged, position, path);
        merged->fields[position] = merge_values(m, fields, path);
    }
    for (uint32_t i = 0; i < m->count; i++)
        fields[i] = sources[i].kind == VALUE_VIRTUAL     ? source_object(m, i, sources[i])->origin
                    : sources[i].kind == VALUE_REFERENCE ? sources[i]
                                                         : (Value){.kind = VALUE_NONE};
    merged->origin = merge_values(m, fields, path);
}

static bool covers(const Merger *m, const Pairing *pairing, const Value *values) {
    for (uint32_t i = 0; i < m->count; i++) {
        const Value *known = &pairing->sources[i];
        if (values[i].kind > VALUE_NULL &&
            (known->kind != values[i].kind || known->object != values[i].object || known->node != values[i].node))
            return false;
    }
    return true;
}

static void claim_sources(Merger *m, const Value *values, uint32_t result) {
    Object **results = m->merge->state.heap.items;
    for (uint32_t i = 0; i < m->count; i++) {
        if (values[i].kind != VALUE_VIRTUAL)
            continue;
        uint32_t *claim = &m->claims[i][values[i].object];
        results[result]->frozen |= source_object(m, i, values[i])->frozen;
        /* An old object may still be shared with the arrivals. */
        if (*claim && *claim <= m->merge->heap_base && results[*claim - 1] == m->arrivals->state.heap.items[*claim - 1])
            results[*claim - 1] = object_copy(m->c, results[*claim - 1]);
        if (*claim)
            results[result]->frozen = results[*claim - 1]->frozen = true;
        *claim = result + 1;
    }
}

static uint32_t add_result(Merger *m, const Value *values, const Object *model, const Set *sites) {
    Object *merged = object_copy(m->c, model);
    merged->sites = sites;
    merged->frozen = false;
    uint32_t result = m->merge->state.heap.count;
    vec_push(m->c->arena, &m->merge->state.heap, merged);
    vec_push(m->c->arena, &m->pairings, (Pairing){arena_copy(m->c->arena, values, m->count * sizeof *values), result});
    claim_sources(m, values, result);
    return result;
}

/* Whether all arrivals that bring an object bring this one. */
static bool is_same_object(const Merger *m, const Value *values, uint32_t object) {
    for (uint32_t i = 0; i < m->count; i++)
        if (values[i].kind > VALUE_NULL && (values[i].kind != VALUE_VIRTUAL || values[i].object != object))
            return false;
    return true;
}

static uint32_t merge_objects(Merger *m, const Value *values, const Path *outer) {
    for (uint32_t i = 0; i < m->count; i++)
        if (values[i].kind == VALUE_VIRTUAL && values[i].object < m->merge->heap_base &&
            is_same_object(m, values, values[i].object))
            return values[i].object;
    vec_each (pairing, &m->pairings)
        if (covers(m, pairing, values))
            return pairing->result;
    const Object *model = NULL;
    Path path = {outer, NULL, outer ? outer->depth + 1 : 0};
    bool fits = path.depth < MAX_OBJECT_DEPTH, has_null = false;
    for (uint32_t i = 0; i < m->count; i++) {
        has_null |= values[i].kind <= VALUE_NULL || values[i].kind == VALUE_REFERENCE;
        if (values[i].kind != VALUE_VIRTUAL)
            continue;
        const Object *object = source_object(m, i, values[i]);
        fits &= !model || (object->class == model->class && object->count == model->count);
        path.sites = set_union(m->c, path.sites, object->sites);
        model = object;
    }
    if (!model)
        bail(m->c->arena, STATUS_BUG, "objects are merged, but none is virtual");
    path.class = model->class;
    for (uint32_t i = 0; i < m->count; i++)
        fits =
            fits && (values[i].kind <= VALUE_NULL || values[i].kind == VALUE_VIRTUAL ||
                     can_copy(m->c, values[i], model->class) || can_copy_lanes(m->c, values[i], model->class, outer) ||
                     can_copy_elements(m->c, values[i], model));
    /* A chain that gains a link in each iteration would never settle. */
    for (const Path *link = outer; link && has_null && m->merge->kind != MERGE_FORWARD; link = link->outer)
        fits &= set_union(m->c, link->sites, path.sites) != link->sites;
    if (!fits)
        escalate(m->c, path.sites);
    uint32_t result = add_result(m, values, model, path.sites);
    sign(m, (uintptr_t)path.sites);
    merge_fields(m, values, m->merge->state.heap.items[result], &path);
    return result;
}

static Value merge_values(Merger *m, Value *values, const Path *path) {
    unsigned kinds = 0;
    for (uint32_t i = 0; i < m->count; i++) {
        Builder b = builder_for(m, i);
        values[i] = value_resolve(m->c, &m->arrivals[i].state.heap, values[i], &b);
        kinds |= 1U << values[i].kind;
    }
    if (kinds & 1U << VALUE_PRIMITIVE)
        return merge_primitives(m, values);
    if (kinds & 1U << VALUE_VIRTUAL) {
        uint32_t object = merge_objects(m, values, path);
        for (uint32_t i = 0; i < m->count; i++)
            if (values[i].kind == VALUE_REFERENCE)
                values[i].present = build_bool(&m->c->b, true);
        sign(m, object);
        return (Value){.kind = VALUE_VIRTUAL, .object = object, .present = merge_presence(m, values)};
    }
    if (kinds & 1U << VALUE_SCRATCH)
        return merge_scratch(m, values);
    if (kinds & 1U << VALUE_REFERENCE)
        return merge_references(m, values);
    sign(m, kinds & 1U << VALUE_NULL);
    return (Value){.kind = kinds & 1U << VALUE_NULL ? VALUE_NULL : VALUE_NONE};
}

static bool is_visible(const Merger *m, const Node *node) {
    return !node || node_has(node, FLOATS) || node->id < m->merge->watermark;
}

/* Whether merging an old object would give the same one again. Most are like that, and there may be hundreds. */
static bool is_settled(Merger *m, uint32_t index) {
    const Object *object = m->arrivals->state.heap.items[index];
    bool is = object->real.kind == VALUE_NONE && is_visible(m, object->origin.node);
    for (uint32_t i = 1; i < m->count; i++)
        is &= m->arrivals[i].state.heap.items[index] == object;
    for (const Value *field = object->fields; is && field < object->fields + object->count; field++)
        is = is_visible(m, field->node) && is_visible(m, field->present) && is_visible(m, field->is_own) &&
             field->kind != VALUE_SCRATCH && (field->kind != VALUE_VIRTUAL || field->object < m->merge->heap_base);
    return is;
}

static void merge_old_object(Merger *m, uint32_t object) {
    Value *sources = arena_array(m->c->arena, Value, m->count), *reals = arena_array(m->c->arena, Value, m->count);
    Object *merged = m->merge->state.heap.items[object];
    for (uint32_t i = 0; i < m->count; i++) {
        sources[i] = (Value){.kind = VALUE_VIRTUAL, .object = object};
        reals[i] = source_object(m, i, sources[i])->real;
        if (reals[i].kind != reals[0].kind)
            escalate(m->c, merged->sites);
    }
    sign(m, object);
    if (reals[0].kind == VALUE_NONE)
        merge_fields(m, sources, merged, NULL);
    else
        merged->real = merge_references(m, reals);
}

/* Callers may hold these, so each keeps its number. */
static void merge_old_objects(Merger *m) {
    ObjectVec *heap = &m->merge->state.heap;
    vec_reserve(m->c->arena, heap, heap->count + m->merge->heap_base + 8);
    for (uint32_t object = 0; object < m->merge->heap_base; object++) {
        Object *first = m->arrivals->state.heap.items[object];
        vec_push(m->c->arena, heap, is_settled(m, object) ? first : object_copy(m->c, first));
        for (uint32_t i = 0; i < m->count; i++) {
            m->claims[i][object] = object + 1;
            heap->items[object]->frozen |= m->arrivals[i].state.heap.items[object]->frozen;
        }
    }
    for (uint32_t object = 0; object < m->merge->heap_base; object++)
        if (!is_settled(m, object))
            merge_old_object(m, object);
}

void merge_arrivals(Compiler *c, Merge *merge, const Arrival *arrivals, uint32_t count) {
    Merger m = {.c = c, .merge = merge, .arrivals = arrivals, .count = count};
    m.nowhere = node_new(c->graph, OP_SCOPE, TYPE_VOID, 0, NULL);
    m.claims = arena_array(c->arena, uint32_t *, count);
    for (uint32_t i = 0; i < count; i++)
        m.claims[i] = arena_array(c->arena, uint32_t, arrivals[i].state.heap.count);
    merge->inputs = arena_array(c->arena, NodeVec, count);
    merge_old_objects(&m);
    Value *values = arena_array(c->arena, Value, count);
    for (uint32_t slot = 0; slot < arrivals->state.slots.count; slot++) {
        for (uint32_t i = 0; i < count; i++)
            values[i] = arrivals[i].state.slots.items[slot];
        vec_push(c->arena, &merge->state.slots, merge_values(&m, values, NULL));
    }
    vec_each (object, &merge->state.heap)
        sign(&m, (*object)->frozen);
}

void pass_inputs(const Merge *merge, const Arrival *arrivals, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (arrivals[i].at) {
            arrivals[i].at->inputs = merge->inputs[i].items;
            arrivals[i].at->input_count = merge->inputs[i].count;
        }
    }
}

Value unknown_like(Compiler *c, Value value) {
    return value.kind == VALUE_PRIMITIVE ? primitive(node_new(c->graph, OP_OUT, value.node->type, 0, NULL)) : value;
}

void merge_alone(Compiler *c, Merge *merge, const State *state) {
    Node *mark = build_node(&c->b, OP_FENCE, TYPE_VOID, 0, NULL);
    merge->watermark = UINT32_MAX;
    merge_arrivals(c, merge, &(Arrival){mark, *state}, 1);
    node_remove(mark);
}
