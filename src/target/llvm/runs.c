/* Where each lane walks its own run of an array, as along a row, every step would be a gather. Instead the lanes read
 * blocks of their runs whole, and these are transposed into a buffer that serves the next steps. */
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

static Name read_block(Emitter *e, const Run *run, Name type, Name address, Name steps) {
    uint32_t size = block_size(e, run->cell_size);
    Name mask = named(e, "<%u x i1>", size);
    prefetch(e, address, PREFETCH_BLOCKS * CACHE_LINE);
    steps = value(e, "bitcast i%u %s to %s", size, value(e, "trunc i32 %s to i%u", steps, size), mask);
    return call_intrinsic(
        e, type, "masked.load", named(e, "ptr, i32, %s, %s", mask, type),
        named(e, "ptr %s, i32 %u, %s %s, %s zeroinitializer)%s", address, run->cell_size, mask, steps, type, run->tag));
}

static Name element_of(Emitter *e, Name type, Name slot, Name first, uint32_t offset) {
    return value(e, "getelementptr %s, ptr %s, i32 %s", type, slot, value(e, "add i32 %s, %u", first, offset));
}

static void refill(Emitter *e, const Run *run, Name buffer) {
    uint32_t size = block_size(e, run->cell_size);
    /* A masked load of nothing is still slow if its page is not mapped. */
    Name pointers = vector_type(e, "ptr");
    Name mapped = value(e, "select <%u x i1> %s, %s %s, %s %s", e->width, current_mask(e), pointers, run->addresses,
                        pointers, splat(e, "ptr", buffer));
    Name addresses = spill(e, "ptr", mapped), steps = spill(e, "i32", steps_ahead(e, run->load->parent, size));
    Name type = named(e, "<%u x %s>", size, run->cell), progress = zeroed_slot(e, "i32");
    Name head = new_label(e), end = new_label(e), rows[MOST_STEPS];
    statement(e, "br label %s", head);
    start_block(e, head);
    Name first = value(e, "load i32, ptr %s", progress);
    for (uint32_t lane = 0; lane < size; lane++) {
        Name address = value(e, "load ptr, ptr %s", element_of(e, "ptr", addresses, first, lane));
        Name wanted = value(e, "load i32, ptr %s", element_of(e, "i32", steps, first, lane));
        rows[lane] = read_block(e, run, type, address, wanted);
    }
    transpose(e, type, rows, size);
    for (uint32_t step = 0; step < size; step++)
        statement(e, "store %s %s, ptr %s", type, rows[step], element_of(e, run->cell, buffer, first, step * e->width));
    Name next = value(e, "add i32 %s, %u", first, size);
    statement(e, "store i32 %s, ptr %s", next, progress);
    statement(e, "br i1 %s, label %s, label %s", value(e, "icmp ult i32 %s, %u", next, e->width), head, end);
    start_block(e, end);
}

Name load_from_run(Emitter *e, const Run *run) {
    uint32_t size = block_size(e, run->cell_size);
    Name cells = vector_type(e, run->cell), buffer = new_slot(e, named(e, "[%u x %s], align 64", size, cells));
    Name slot = e->storage[run->load->id], step = value(e, "load i32, ptr %s", slot);
    Name empty = new_label(e), filled = new_label(e);
    statement(e, "store i32 %s, ptr %s", value(e, "and i32 %s, %u", value(e, "add i32 %s, 1", step), size - 1), slot);
    statement(e, "br i1 %s, label %s, label %s", value(e, "icmp eq i32 %s, 0", step), empty, filled);
    start_block(e, empty);
    refill(e, run, buffer);
    statement(e, "br label %s", filled);
    start_block(e, filled);
    return value(e, "load %s, ptr %s, align %u", cells,
                 value(e, "getelementptr %s, ptr %s, i32 %s", cells, buffer, step), run->cell_size);
}
