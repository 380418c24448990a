/* Where each lane walks its own run of an array, as along a row, every step would be a gather. Instead the lanes read
 * blocks of their runs whole, and these are transposed into a buffer that serves the next steps. Stores go the
 * other way: a block of steps fills the buffer, and is then transposed and written. */
#include "opt/loops.h"
#include "target/llvm/emitter.h"

/* Each run takes up to 4 KB of the stack. */
enum { MOST_RUNS = 12, MOST_STEPS = 16, PREFETCH_BLOCKS = 3 };

/* A square of this many lanes and steps is transposed at once. */
static uint32_t block_size(const Emitter *e, unsigned cell_size) {
    return MIN(MIN(e->width, MOST_STEPS), (e->target == TARGET_AVX512 ? 64 : 32) / cell_size);
}

void begin_runs(Emitter *e, const Node *loop) {
    body_each (node, loop) {
        /* AVX2 cannot mask bytes or shorts. */
        if (e->width > 1 && e->run_count < MOST_RUNS && walks_a_run(e->graph, node) &&
            is_scattered(e->graph, e->lanes, node) &&
            (e->target == TARGET_AVX512 || cell_shift(node_region(e->graph, node)->cell) >= 2)) {
            e->storage[node->id] = zeroed_slot(e, "i32");
            e->run_count++;
        }
    }
}

/* A bit for each of a lane's next steps that it will take. Nothing else may be read. */
static Name steps_ahead(Emitter *e, Node *loop, uint32_t size) {
    CountedLoop counted;
    match_counted_loop(loop, &counted);
    Name ints = form_type(e, TYPE_I32, true);
    Name left = value(e, "sub %s %s, %s", ints, operand(e, counted.limit, true), operand(e, counted.counter, true));
    left = call_intrinsic(e, ints, "umin", named(e, "%s, %s", ints, ints),
                          named(e, "%s %s, %s splat (i32 %u))", ints, left, ints, size));
    Name bits = value(e, "add %s %s, splat (i32 -1)", ints,
                      value(e, "shl %s splat (i32 %d), %s", ints, 1 + counted.inclusive, left));
    return value(e, "select <%u x i1> %s, %s %s, %s zeroinitializer", e->width, current_mask(e), ints, bits, ints);
}

static Name interleave(Emitter *e, Name type, Name x, Name y, uint32_t size, uint32_t from) {
    Text order = {.arena = e->arena};
    for (uint32_t i = 0; i < size; i++)
        text_printf(&order, "%si32 %u", i ? ", " : "", from + i / 2 + i % 2 * size);
    return value(e, "shufflevector %s %s, %s %s, <%u x i32> <%s>", type, x, type, y, size, text_string(&order));
}

static void transpose(Emitter *e, Name type, Name *rows, uint32_t size) {
    for (uint32_t round = 1; round < size; round *= 2) {
        Name mixed[MOST_STEPS];
        for (uint32_t i = 0; i < size; i++)
            mixed[i] = interleave(e, type, rows[i / 2], rows[(i + size) / 2], size, i % 2 * size / 2);
        memcpy((void *)rows, (const void *)mixed, size * sizeof *rows);
    }
}

/* Loads one lane's block; or, given a `row`, stores it. */
static Name access_block(Emitter *e, const Run *run, Name address_slot, Name steps_slot, Name row) {
    uint32_t size = block_size(e, run->cell_size);
    Name mask = named(e, "<%u x i1>", size), type = named(e, "<%u x %s>", size, run->cell);
    Name address = value(e, "load ptr, ptr %s", address_slot), steps = value(e, "load i32, ptr %s", steps_slot);
    prefetch(e, address, PREFETCH_BLOCKS * CACHE_LINE);
    steps = value(e, "bitcast i%u %s to %s", size, value(e, "trunc i32 %s to i%u", steps, size), mask);
    Name place = named(e, "ptr %s, i32 %u, %s %s", address, run->cell_size, mask, steps);
    if (row)
        return call_intrinsic(e, "void", "masked.store", named(e, "%s, ptr, i32, %s", type, mask),
                              named(e, "%s %s, %s)%s", type, row, place, run->tag));
    return call_intrinsic(e, type, "masked.load", named(e, "ptr, i32, %s, %s", mask, type),
                          named(e, "%s, %s zeroinitializer)%s", place, type, run->tag));
}

static Name element_of(Emitter *e, Name type, Name slot, Name first, uint32_t offset) {
    return value(e, "getelementptr %s, ptr %s, i32 %s", type, slot, value(e, "add i32 %s, %u", first, offset));
}

/* Where each lane's block lies, and which of its steps the lane takes. Both are slots. */
typedef struct {
    Name addresses, steps;
} Block;

static Block begin_block(Emitter *e, const Run *run, Name buffer) {
    /* A masked access to nothing is still slow if its page is not mapped. */
    Name pointers = vector_type(e, "ptr");
    Name mapped = value(e, "select <%u x i1> %s, %s %s, %s %s", e->width, current_mask(e), pointers, run->addresses,
                        pointers, splat(e, "ptr", buffer));
    return (Block){spill(e, "ptr", mapped),
                   spill(e, "i32", steps_ahead(e, run->access->parent, block_size(e, run->cell_size)))};
}

/* Between the lanes' blocks and the buffer, whichever way the access goes. */
static void move_block(Emitter *e, const Run *run, Block block, Name buffer) {
    uint32_t size = block_size(e, run->cell_size);
    bool loads = run->access->op == OP_LOAD;
    Name type = named(e, "<%u x %s>", size, run->cell), progress = zeroed_slot(e, "i32");
    Name head = new_label(e), end = new_label(e), rows[MOST_STEPS];
    statement(e, "br label %s", head);
    start_block(e, head);
    Name first = value(e, "load i32, ptr %s", progress);
    for (uint32_t i = 0; i < size; i++)
        rows[i] = loads ? access_block(e, run, element_of(e, "ptr", block.addresses, first, i),
                                       element_of(e, "i32", block.steps, first, i), NULL)
                        : value(e, "load %s, ptr %s", type, element_of(e, run->cell, buffer, first, i * e->width));
    transpose(e, type, rows, size);
    for (uint32_t i = 0; i < size; i++) {
        if (loads)
            statement(e, "store %s %s, ptr %s", type, rows[i], element_of(e, run->cell, buffer, first, i * e->width));
        else
            access_block(e, run, element_of(e, "ptr", block.addresses, first, i),
                         element_of(e, "i32", block.steps, first, i), rows[i]);
    }
    Name next = value(e, "add i32 %s, %u", first, size);
    statement(e, "store i32 %s, ptr %s", next, progress);
    statement(e, "br i1 %s, label %s, label %s", value(e, "icmp ult i32 %s, %u", next, e->width), head, end);
    start_block(e, end);
}

static Name begin_if(Emitter *e, Name condition) {
    Name inside = new_label(e), after = new_label(e);
    statement(e, "br i1 %s, label %s, label %s", condition, inside, after);
    start_block(e, inside);
    return after;
}

static void end_if(Emitter *e, Name after) {
    statement(e, "br label %s", after);
    start_block(e, after);
}

Name access_run(Emitter *e, const Run *run, Name stored) {
    uint32_t size = block_size(e, run->cell_size);
    Name cells = vector_type(e, run->cell), buffer = new_slot(e, named(e, "[%u x %s], align 64", size, cells));
    Name slot = e->storage[run->access->id], step = value(e, "load i32, ptr %s", slot);
    statement(e, "store i32 %s, ptr %s", value(e, "and i32 %s, %u", value(e, "add i32 %s, 1", step), size - 1), slot);
    Name after = begin_if(e, value(e, "icmp eq i32 %s, 0", step));
    Block block = begin_block(e, run, buffer);
    if (!stored)
        move_block(e, run, block, buffer);
    end_if(e, after);
    Name own = value(e, "getelementptr %s, ptr %s, i32 %s", cells, buffer, step);
    if (!stored)
        return value(e, "load %s, ptr %s, align %u", cells, own, run->cell_size);
    statement(e, "store %s %s, ptr %s, align %u", cells, stored, own, run->cell_size);
    /* The block ends when no lane has a later step in it. */
    Name ints = form_type(e, TYPE_I32, true), steps = value(e, "load %s, ptr %s", ints, block.steps);
    Name later = value(e, "icmp ugt %s %s, %s", ints, steps,
                       splat(e, "i32", value(e, "sub i32 %s, 1", value(e, "shl i32 2, %s", step))));
    after = begin_if(e, value(e, "xor i1 %s, 1", any_lane(e, later)));
    move_block(e, run, block, buffer);
    end_if(e, after);
    return NULL;
}
