/* Loads, stores and atomics. Inactive lanes never touch memory. Each region has its own alias tag. */
#include <inttypes.h>

#include "opt/loops.h"
#include "target/llvm/emitter.h"

enum { PREFETCH_DISTANCE = 2048 };

typedef struct {
    Emitter *e;
    const Node *node, *base, *index;
    const Region *region;
    Name cell, cells; /* LLVM's types for one element, and for one in each lane */
    Name pointer, tag;
    unsigned size;
} Access;

/* Between a value's type and its cell's. */
static Name resize(const Access *a, Name x, bool vector, bool to_cell) {
    if (a->size >= 4)
        return x;
    Name wide = form_type(a->e, TYPE_I32, vector), narrow = vector ? a->cells : a->cell;
    if (to_cell)
        return value(a->e, "trunc %s %s to %s", wide, x, narrow);
    return value(a->e, "%s %s %s to %s", a->region->cell == CELL_U16 ? "zext" : "sext", narrow, x, wide);
}

static Name stored(const Access *a, uint32_t input, bool vector) {
    return resize(a, operand(a->e, a->node->inputs[input], vector), vector, true);
}

static Name pointer_to(const Access *a, Name address) {
    return value(a->e, "inttoptr i64 %s to %s", address, a->pointer);
}

static bool has_own_memory(const Region *region) {
    return region->kind == REGION_SHARED || region->kind == REGION_LOCAL;
}

static Name own_memory(const Access *a) {
    bool is_global = a->region->kind == REGION_SHARED && a->e->target == TARGET_PTX;
    return named(a->e, "%s%" PRId64, is_global ? "@shared" : "%region", a->node->value);
}

/* Of one element; in scratch memory, of lane 0's. */
static Name scalar_address(const Access *a, Name index) {
    Emitter *e = a->e;
    index = value(e, "sext i32 %s to i64", index);
    if (has_own_memory(a->region))
        return value(e, "getelementptr %s%s, %s %s, i64 %s", e->width == 1 ? "inbounds " : "", a->cell, a->pointer,
                     own_memory(a), index);
    Name base = operand(e, a->base, false);
    if (a->region->kind == REGION_SCRATCH)
        index = value(e, "mul i64 %s, %u", index, e->width);
    return value(e, "getelementptr %s, %s %s, i64 %s", a->cell, a->pointer, pointer_to(a, base), index);
}

/* LLVM only packs the accesses to a vector's lanes if it sees that they are adjacent. An index is never negative, so
 * adding a positive constant to make it did not wrap. */
static Name address_of_one(const Access *a) {
    Emitter *e = a->e;
    bool is_lane = e->graph->schedule.scalar && e->graph->vector_length && a->region->kind == REGION_ARRAYS &&
                   !(a->node->flags & NODE_DEFERRED);
    const Node *offset = a->index->op == OP_ADD ? a->index->inputs[1] : NULL;
    if (!is_lane || !offset || offset->op != OP_CONST || offset->value < 0)
        return scalar_address(a, operand(e, a->index, false));
    return value(e, "getelementptr %s, %s %s, i64 %" PRId64, a->cell, a->pointer,
                 scalar_address(a, operand(e, a->index->inputs[0], false)), offset->value);
}

static Name vector_address(const Access *a) {
    Emitter *e = a->e;
    Name ints = form_type(e, TYPE_I32, true), index = operand(e, a->index, true);
    if (a->region->kind == REGION_SCRATCH)
        index = value(e, "add %s %s, %s", ints, value(e, "mul %s %s, splat (i32 %u)", ints, index, e->width), e->iota);
    Name base =
        has_own_memory(a->region) ? named(e, "ptr %s", own_memory(a))
        : is_uniform(e, a->base)
            ? named(e, "ptr %s", pointer_to(a, operand(e, a->base, false)))
            : named(e, "<%u x ptr> %s", e->width,
                    value(e, "inttoptr <%u x i64> %s to <%u x ptr>", e->width, operand(e, a->base, true), e->width));
    return value(e, "getelementptr %s, %s, %s %s", a->cell, base, ints, index);
}

static Name compare_and_swap(const Access *a, Name address, Name x, Name expected, Name ordering) {
    Emitter *e = a->e;
    Name bits = named(e, "i%u", 8 * a->size);
    x = value(e, "bitcast %s %s to %s", a->cell, x, bits);
    expected = value(e, "bitcast %s %s to %s", a->cell, expected, bits);
    Name pair =
        value(e, "cmpxchg %s %s, %s %s, %s %s %s %s", a->pointer, address, bits, expected, bits, x, ordering, ordering);
    return value(e, "bitcast %s %s to %s", bits, value(e, "extractvalue {%s, i1} %s, 0", bits, pair), a->cell);
}

/* The operation on one element. `x` and `expected` are cells; so is the result. */
static Name access_one(const Access *a, Name address, Name x, Name expected) {
    Emitter *e = a->e;
    Name ordering = e->target == TARGET_PTX ? "monotonic" : "seq_cst";
    switch (a->node->op) {
    case OP_LOAD: {
        /* On the host, another thread may change an array between two reads that LLVM would think the same. */
        bool invariant = e->target == TARGET_PTX && !a->region->written;
        return value(e, "load %s, %s %s%s%s", a->cell, a->pointer, address, a->tag,
                     invariant ? ", !invariant.load !{}" : "");
    }
    case OP_STORE: statement(e, "store %s %s, %s %s%s", a->cell, x, a->pointer, address, a->tag); return NULL;
    case OP_ATOMIC_LOAD:
        return value(e, "load atomic %s, %s %s %s, align %u", a->cell, a->pointer, address, ordering, a->size);
    case OP_ATOMIC_CAS: return compare_and_swap(a, address, x, expected, ordering);
    default: {
        Name update = a->node->op == OP_ATOMIC_SWAP ? "xchg" : type_is_real(a->node->type) ? "fadd" : "add";
        return value(e, "atomicrmw %s %s %s, %s %s %s", update, a->pointer, address, a->cell, x, ordering);
    }
    }
}

static Name access_each_lane(const Access *a) {
    Emitter *e = a->e;
    Name addresses = spill(e, "ptr", vector_address(a)), slots[2] = {0}, inputs[2] = {0};
    uint32_t count = a->node->input_count - 2;
    for (uint32_t i = 0; i < count; i++)
        slots[i] = spill(e, a->cell, stored(a, 2 + i, true));
    Name results = count ? slots[0] : spill(e, a->cell, "zeroinitializer");
    LaneLoop loop = begin_lanes(e);
    for (uint32_t i = 0; i < count; i++)
        inputs[i] = value(e, "load %s, ptr %s", a->cell, lane_address(e, &loop, a->cell, slots[i]));
    Name result =
        access_one(a, value(e, "load ptr, ptr %s", lane_address(e, &loop, "ptr", addresses)), inputs[0], inputs[1]);
    if (result)
        statement(e, "store %s %s, ptr %s", a->cell, result, lane_address(e, &loop, a->cell, results));
    end_lanes(e, &loop);
    return result ? value(e, "load %s, ptr %s, align 64", a->cells, results) : NULL;
}

static Name masked_load(const Access *a, Name name, Name type, Name address_type, Name address, unsigned alignment) {
    Emitter *e = a->e;
    Name mask = form_type(e, TYPE_BOOL, true);
    return call_intrinsic(e, type, name, named(e, "%s, i32, %s, %s", address_type, mask, type),
                          named(e, "%s %s, i32 %u, %s %s, %s zeroinitializer)%s", address_type, address, alignment,
                                mask, current_mask(e), type, a->tag));
}

static Name masked_store(const Access *a, Name name, Name address_type, Name address) {
    Emitter *e = a->e;
    Name mask = form_type(e, TYPE_BOOL, true), x = stored(a, 2, true);
    return call_intrinsic(e, "void", name, named(e, "%s, %s, i32, %s", a->cells, address_type, mask),
                          named(e, "%s %s, %s %s, i32 %u, %s %s)%s", a->cells, x, address_type, address, a->size, mask,
                                current_mask(e), a->tag));
}

/* Gathers come no smaller than an int. An aligned one never crosses into another page. */
static Name gather_small(const Access *a, Name pointers, Name address) {
    Emitter *e = a->e;
    Name longs = form_type(e, TYPE_I64, true), ints = form_type(e, TYPE_I32, true);
    Name bits = value(e, "ptrtoint %s %s to %s", pointers, address, longs);
    Name aligned =
        value(e, "inttoptr %s %s to %s", longs, value(e, "and %s %s, splat (i64 -4)", longs, bits), pointers);
    Name words = masked_load(a, "masked.gather", ints, pointers, aligned, 4);
    Name byte = value(e, "and %s %s, splat (i32 3)", ints, value(e, "trunc %s %s to %s", longs, bits, ints));
    Name shifted = value(e, "lshr %s %s, %s", ints, words, value(e, "shl %s %s, splat (i32 3)", ints, byte));
    return value(e, "trunc %s %s to %s", ints, shifted, a->cells);
}

static Name access_scattered(const Access *a) {
    Name pointers = vector_type(a->e, "ptr");
    if (a->node->op == OP_LOAD && a->size < 4)
        return gather_small(a, pointers, vector_address(a));
    if (a->node->op == OP_LOAD)
        return masked_load(a, "masked.gather", a->cells, pointers, vector_address(a), a->size);
    if (a->node->op == OP_STORE && a->size >= 4 && a->e->target == TARGET_AVX512)
        return masked_store(a, "masked.scatter", pointers, vector_address(a));
    return access_each_lane(a);
}

static Name access_whole(const Access *a, Name address) {
    if (a->node->op == OP_LOAD)
        return value(a->e, "load %s, ptr %s, align %u%s", a->cells, address, a->size, a->tag);
    statement(a->e, "store %s %s, ptr %s, align %u%s", a->cells, stored(a, 2, true), address, a->size, a->tag);
    return NULL;
}

static Name access_masked(const Access *a, Name address) {
    return a->node->op == OP_LOAD ? masked_load(a, "masked.load", a->cells, "ptr", address, a->size)
                                  : masked_store(a, "masked.store", "ptr", address);
}

/* Uses `fast` if no lane is set in `misfits`. */
static Name access_if_fitting(const Access *a, Name misfits, Name (*fast)(const Access *a, Name address),
                              Name address) {
    Emitter *e = a->e;
    Name slot = new_slot(e, a->cells), labels[] = {new_label(e), new_label(e)}, end = new_label(e);
    statement(e, "br i1 %s, label %s, label %s, !prof !0", any_lane(e, misfits), labels[1], labels[0]);
    for (int slow = 0; slow < 2; slow++) {
        start_block(e, labels[slow]);
        Name result = slow ? access_scattered(a) : fast(a, address);
        if (result)
            statement(e, "store %s %s, ptr %s", a->cells, result, slot);
        statement(e, "br label %s", end);
    }
    start_block(e, end);
    return a->node->op == OP_LOAD ? value(e, "load %s, ptr %s", a->cells, slot) : NULL;
}

static bool may_have_waiting_lanes(const Emitter *e, const Node *node) {
    for (; node->op != OP_FUNCTION; node = node->parent)
        if (e->lanes[node->id].divergent)
            return true;
    return node != e->graph->functions.items[0];
}

static Name access_adjacent(const Access *a, Name address) {
    Emitter *e = a->e;
    /* All of a scratch row exists, whichever lanes use it. */
    if (a->region->kind == REGION_SCRATCH && (a->node->op == OP_LOAD || !may_have_waiting_lanes(e, a->node)))
        return access_whole(a, address);
    if (e->target == TARGET_AVX512 || a->size >= 4)
        return access_masked(a, address);
    /* AVX2 cannot mask bytes or shorts. */
    return access_if_fitting(a, value(e, "xor <%u x i1> %s, splat (i1 1)", e->width, current_mask(e)), access_whole,
                             address);
}

static Name access_often_adjacent(const Access *a) {
    Emitter *e = a->e;
    Name ints = form_type(e, TYPE_I32, true), index = operand(e, a->index, true);
    Name first = value(e, "extractelement %s %s, i32 0", ints, index);
    Name differs =
        value(e, "icmp ne %s %s, %s", ints, index, value(e, "add %s %s, %s", ints, splat(e, "i32", first), e->iota));
    Name misfits = value(e, "and <%u x i1> %s, %s", e->width, differs, current_mask(e));
    /* An inactive first lane may hold anything, even a value from which the others wrap. */
    misfits =
        value(e, "or <%u x i1> %s, %s", e->width, misfits, splat(e, "i1", value(e, "icmp slt i32 %s, -64", first)));
    return access_if_fitting(a, misfits, access_adjacent, scalar_address(a, first));
}

/* Lanes that add the same amount to one counter, as allocation does, need only one atomic between them. */
static Name add_together(const Access *a) {
    Emitter *e = a->e;
    Name mask = current_mask(e), ints = form_type(e, TYPE_I32, true), bits = named(e, "i%u", e->width);
    Name count = call_intrinsic(e, bits, "ctpop", bits, named(e, "%s %s)", bits, mask_bits(e, mask)));
    count = value(e, "%s %s %s to %s",
                  e->width < 8 * a->size   ? "zext"
                  : e->width > 8 * a->size ? "trunc"
                                           : "bitcast",
                  bits, count, a->cell);
    Name amount = stored(a, 2, false);
    Name old = access_one(a, scalar_address(a, operand(e, a->index, false)),
                          value(e, "mul %s %s, %s", a->cell, amount, count), NULL);
    Name order = spill(e, "i32", e->iota);
    Name rank = call_intrinsic(e, ints, "masked.expandload", named(e, "ptr, <%u x i1>, %s", e->width, ints),
                               named(e, "ptr %s, <%u x i1> %s, %s zeroinitializer)", order, e->width, mask, ints));
    rank = value(e, "%s %s %s to %s", a->size == 8 ? "zext" : "bitcast", ints, rank, a->cells);
    Name steps = value(e, "mul %s %s, %s", a->cells, rank, splat(e, a->cell, amount));
    return value(e, "add %s %s, %s", a->cells, splat(e, a->cell, old), steps);
}

/* Whether the next vector carries on where this one ends. */
static bool is_streaming(const Access *a) {
    const Node *loop = enclosing_loop(a->node);
    if (a->region->kind == REGION_SCRATCH || a->region->kind == REGION_SHARED || a->e->graph->schedule.by_columns)
        return false;
    for (uint32_t i = 0; loop && i < loop->outs.count; i++) {
        Lanes counter = a->e->lanes[loop->outs.items[i]->id];
        if (counter.kind == LANES_LINEAR && counter.stride == 1)
            return true;
    }
    return !loop || (loop->flags & NODE_SPREAD);
}

/* AMD's prefetchers do not follow masked accesses, which then run at half the memory's speed. */
static Name access_in_stream(const Access *a, Name address) {
    Emitter *e = a->e;
    for (unsigned offset = 0; offset < e->width * a->size; offset += CACHE_LINE)
        prefetch(e, address, PREFETCH_DISTANCE + offset);
    return access_adjacent(a, address);
}

static Name access_vector(const Access *a) {
    Emitter *e = a->e;
    Lanes index = e->lanes[a->index->id];
    if (a->node->op == OP_ATOMIC_ADD && type_is_integer(a->node->type) && e->target == TARGET_AVX512 &&
        is_uniform(e, a->base) && is_uniform(e, a->index) && is_uniform(e, a->node->inputs[2]))
        return add_together(a);
    if (node_has(a->node, ATOMIC) || !is_uniform(e, a->base))
        return access_scattered(a);
    if (index.kind == LANES_LINEAR && index.stride == (a->region->kind == REGION_SCRATCH ? 0 : 1))
        return (is_streaming(a) ? access_in_stream : access_adjacent)(a,
                                                                      scalar_address(a, operand(e, a->index, false)));
    return index.often_adjacent && a->region->kind != REGION_SCRATCH ? access_often_adjacent(a) : access_scattered(a);
}

void forget_repeated_loads(Emitter *e, const Node *loop) {
    tree_each (node, loop)
        if (node->op == OP_LOAD && is_varying(e, node) && e->lanes[node->inputs[1]->id].stride != 1 &&
            loop_that_repeats(e->graph, node) == loop)
            e->storage[node->id] = zeroed_slot(e, form_type(e, TYPE_BOOL, true));
}

/* A condition kept this load in its loop. Each lane does it when it first gets here. */
static Name access_once(const Access *a) {
    Emitter *e = a->e;
    Name bits = form_type(e, TYPE_BOOL, true), slot = new_slot(e, a->cells), loaded = e->storage[a->node->id];
    Name mask = current_mask(e), had = value(e, "load %s, ptr %s", bits, loaded), first = new_label(e),
         end = new_label(e);
    Name lacking = value(e, "and %s %s, %s", bits, mask, value(e, "xor %s %s, splat (i1 1)", bits, had));
    text_printf(&e->slots, "  store %s zeroinitializer, ptr %s\n", a->cells, slot);
    statement(e, "br i1 %s, label %s, label %s, !prof !0", any_lane(e, lacking), first, end);
    start_block(e, first);
    Name fresh = access_vector(a), old = value(e, "load %s, ptr %s", a->cells, slot);
    statement(e, "store %s %s, ptr %s", a->cells,
              value(e, "select %s %s, %s %s, %s %s", bits, mask, a->cells, fresh, a->cells, old), slot);
    statement(e, "store %s %s, ptr %s\n  br label %s", bits, value(e, "or %s %s, %s", bits, had, mask), loaded, end);
    start_block(e, end);
    return value(e, "load %s, ptr %s", a->cells, slot);
}

Name emit_access(Emitter *e, const Node *node) {
    static const Name cell_types[CELL_COUNT] = {"i8", "i16", "i16", "i32", "i64", "float", "double", "i32"};
    Access a = {
        .e = e, .node = node, .base = node->inputs[0], .index = node->inputs[1], .region = node_region(e->graph, node)};
    a.cell = cell_types[a.region->cell];
    a.cells = vector_type(e, a.cell);
    a.size = 1U << cell_shift(a.region->cell);
    a.pointer = e->target != TARGET_PTX || a.region->kind == REGION_LOCAL ? "ptr"
                : a.region->kind == REGION_SHARED                         ? "ptr addrspace(3)"
                                                                          : "ptr addrspace(1)";
    a.tag = named(e, ", !tbaa !%" PRId64, FIRST_REGION_TAG + node->value);
    bool scalar = a.region->kind != REGION_SCRATCH && !node_has(node, ATOMIC);
    for (uint32_t i = 0; i < node->input_count; i++)
        scalar &= is_uniform(e, node->inputs[i]);
    scalar |= e->width == 1;
    Name result;
    if (scalar) {
        Name x = node->input_count > 2 ? stored(&a, 2, false) : NULL,
             expected = node->input_count > 3 ? stored(&a, 3, false) : NULL;
        result = access_one(&a, address_of_one(&a), x, expected);
    } else {
        result = !e->storage[node->id]         ? access_vector(&a)
                 : walks_a_run(e->graph, node) ? access_run(e, &(Run){node, vector_address(&a), a.cell, a.tag, a.size},
                                                            node->op == OP_STORE ? stored(&a, 2, true) : NULL)
                                               : access_once(&a);
    }
    return result ? resize(&a, result, !scalar, false) : NULL;
}
