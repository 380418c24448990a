/* A kernel works on copies of Java's atomics. What it did to each is published as one addition, after all the launch's
 * plain stores, and is never taken back. runtime/ordering.h says which kernels may run like this. */
#include "memory/layout.h"

typedef struct AtomicChange {
    AtomicVariable variable;
    int64_t amount;
} AtomicChange;

typedef struct {
    const Layout *layout;
    uint32_t region;
    const void *before, *after;
    AtomicChanges *changes;
} Comparison;

static int64_t table_value(const void *table, Cell cell, int64_t position) {
    return cell == CELL_I32 ? ((const int32_t *)table)[position] : ((const int64_t *)table)[position];
}

/* The copy of an atomic that is only added to starts from zero. */
static bool list_change(const Comparison *c, int64_t position, AtomicVariable variable) {
    const Region *region = layout_region(c->layout, c->region);
    Heap *heap = c->layout->launch->heap;
    variable.cell = region->cell;
    int64_t before = table_value(c->before, region->cell, position),
            after = table_value(c->after, region->cell, position);
    if (after != before)
        vec_push(c->layout->launch->arena, c->changes,
                 (AtomicChange){variable, (int64_t)((uint64_t)after - (uint64_t)before)});
    return region->only_added_to || heap->load_atomic(heap, &variable) == before;
}

static bool list_elements(const Comparison *c, const Buffer *buffer) {
    bool holds = true;
    vec_each (slice, &buffer->slices)
        for (int32_t k = 0; holds && k < slice->count; k++)
            holds = list_change(c, ((slice->offset - buffer->start) >> slice->shift) + k,
                                (AtomicVariable){slice->array, slice->start + k});
    return holds;
}

static bool list_fields(const Comparison *c, const Buffer *buffer) {
    const Layout *layout = c->layout;
    bool *listed = arena_array(layout->launch->arena, bool, layout->object_count), holds = true;
    for (uint32_t group = 0; group < layout->shape->groups.count; group++) {
        vec_each (column, &layout->shape->groups.items[group].columns) {
            const ShapeField *field = &layout->shape->fields.items[*column];
            if (field->region != c->region)
                continue;
            vec_each (member, &layout->binding->groups.items[group].members) {
                if (holds && !listed[*member])
                    holds = list_change(c, *member - buffer->first, (AtomicVariable){*member, -1, field->offset});
                listed[*member] = true;
            }
        }
    }
    return holds;
}

bool list_atomic_changes(const Layout *layout, const Results *results, AtomicChanges *changes) {
    for (uint32_t i = 0; i < layout_region_count(layout); i++) {
        const Buffer *buffer = layout->buffers[i];
        if (!buffer || !layout_region(layout, i)->synchronizes)
            continue;
        Comparison c = {layout, i, buffer->table, results->values[i] ? results->values[i] : buffer->table, changes};
        if (!list_elements(&c, buffer) || !list_fields(&c, buffer))
            return false;
    }
    return true;
}

void publish_atomic_changes(Heap *heap, const AtomicChanges *changes) {
    vec_each (change, changes)
        heap->add_atomic(heap, &change->variable, change->amount);
}
