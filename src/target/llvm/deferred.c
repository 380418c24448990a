/* Deferred stores (opt/defer.c). Each appends a record to a log in the kernel's frame: which store it is, the active
 * lanes, and its inputs. When a group of lanes has ended without a fault, the log is replayed. If no store is in a
 * loop, each has a record of its own instead, which LLVM keeps in registers. */
#include <inttypes.h>

#include "opt/loops.h"
#include "target/llvm/emitter.h"

enum { HEADER_BYTES = 16, MASK_OFFSET = 8 };

static bool is_logged(const Node *input) {
    return input->op != OP_CONST && input->op != OP_ARG;
}

static unsigned input_bytes(const Emitter *e, const Node *input) {
    return !is_logged(input) ? 0 : is_varying(e, input) ? e->width * type_bits(input->type) / 8 : sizeof(int64_t);
}

static unsigned record_bytes(const Emitter *e, const Node *store) {
    unsigned bytes = HEADER_BYTES;
    for (uint32_t i = 0; i < store->input_count; i++)
        bytes += input_bytes(e, store->inputs[i]);
    return bytes;
}

static Name part_of(Emitter *e, Name record, unsigned offset) {
    return value(e, "getelementptr i8, ptr %s, i32 %u", record, offset);
}

static bool has_own_records(const Graph *graph) {
    graph_each (node, graph)
        if ((node->flags & NODE_DEFERRED) && enclosing_loop(node))
            return false;
    return true;
}

void begin_log(Emitter *e) {
    int64_t bytes = 0;
    bool own_records = has_own_records(e->graph);
    graph_each (node, e->graph) {
        if (!(node->flags & NODE_DEFERRED))
            continue;
        if (own_records)
            e->storage[node->id] = zeroed_slot(e, named(e, "[%u x i64]", record_bytes(e, node) / 8));
        else
            bytes += most_runs(node, e->width) * record_bytes(e, node);
    }
    text_printf(&e->slots, "  %%log = alloca [%" PRId64 " x i8], align 64\n  %%log_end = alloca ptr\n", bytes);
    statement(e, "store ptr %%log, ptr %%log_end");
}

void log_store(Emitter *e, const Node *store) {
    Name own_record = e->storage[store->id], record = own_record ? own_record : value(e, "load ptr, ptr %%log_end");
    statement(e, "store i32 %u, ptr %s", store->id + 1, record);
    statement(e, "store i%u %s, ptr %s", e->width, mask_bits(e, current_mask(e)), part_of(e, record, MASK_OFFSET));
    unsigned offset = HEADER_BYTES;
    for (uint32_t i = 0; i < store->input_count; i++) {
        const Node *input = store->inputs[i];
        bool vector = is_varying(e, input);
        if (is_logged(input))
            statement(e, "store %s %s, ptr %s, align 8", form_type(e, input->type, vector), operand(e, input, vector),
                      part_of(e, record, offset));
        offset += input_bytes(e, input);
    }
    if (!own_record)
        statement(e, "store ptr %s, ptr %%log_end", part_of(e, record, offset));
}

/* If the record is the store's, makes it and leaves the block open. Gives the label of the other case. */
static Name replay_store(Emitter *e, const Node *store, Name record) {
    Name own = new_label(e), other = new_label(e);
    statement(e, "br i1 %s, label %s, label %s",
              value(e, "icmp eq i32 %s, %u", value(e, "load i32, ptr %s", record), store->id + 1), own, other);
    start_block(e, own);
    Name bits = value(e, "load i%u, ptr %s", e->width, part_of(e, record, MASK_OFFSET));
    statement(e, "store <%u x i1> %s, ptr %s", e->width,
              value(e, "bitcast i%u %s to <%u x i1>", e->width, bits, e->width), e->mask);
    unsigned offset = HEADER_BYTES;
    for (uint32_t i = 0; i < store->input_count; i++) {
        const Node *input = store->inputs[i];
        if (is_logged(input))
            e->names[input->id] = value(e, "load %s, ptr %s, align 8", form_type(e, input->type, is_varying(e, input)),
                                        part_of(e, record, offset));
        offset += input_bytes(e, input);
    }
    emit_access(e, store);
    return other;
}

static void replay_own_records(Emitter *e) {
    graph_each (store, e->graph) {
        if (!(store->flags & NODE_DEFERRED))
            continue;
        Name record = e->storage[store->id];
        e->storage[store->id] = NULL; /* which emit_access() would take for a load's state */
        Name next = replay_store(e, store, record);
        statement(e, "br label %s", next);
        start_block(e, next);
    }
}

void replay_log(Emitter *e) {
    if (has_own_records(e->graph)) {
        replay_own_records(e);
        return;
    }
    Name position = new_slot(e, "ptr"), head = new_label(e), done = new_label(e), next = new_label(e);
    statement(e, "store ptr %%log, ptr %s\n  br label %s", position, head);
    start_block(e, head);
    Name record = value(e, "load ptr, ptr %s", position);
    statement(e, "br i1 %s, label %s, label %s",
              value(e, "icmp eq ptr %s, %s", record, value(e, "load ptr, ptr %%log_end")), done, next);
    graph_each (store, e->graph) {
        if (!(store->flags & NODE_DEFERRED))
            continue;
        start_block(e, next);
        next = replay_store(e, store, record);
        statement(e, "store ptr %s, ptr %s\n  br label %s", part_of(e, record, record_bytes(e, store)), position, head);
    }
    start_block(e, next);
    statement(e, "unreachable");
    start_block(e, done);
}
