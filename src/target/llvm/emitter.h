/* The SPMD vectoriser. A varying value is an LLVM vector; a uniform or linear one is the scalar of lane 0. With one
 * lane, as for PTX, every value counts as uniform, so the same code emits plain scalar threads. A graph for PTX
 * has been lowered to threads, and so has no faults, fuel or scratch memory.
 *
 * Code runs only while some lane is active. Masks and outs live in stack slots, which LLVM turns back into SSA. */
#pragma once

#include "opt/uniformity.h"
#include "target/llvm/emit.h"

typedef const char *Name;

/* Metadata 0 weighs a rare branch and 1 is the root of the alias tags. */
enum { FIRST_REGION_TAG = 2, FIRST_LINE_TAG = 1 << 20, FIRST_LOOP_TAG = 1 << 24 };

typedef struct {
    const Graph *graph;
    Arena *arena;
    LlvmTarget target;
    uint32_t width;
    const Lanes *lanes;
    Name *names;     /* by node id */
    Name *storage;   /* by node id: the slot of an out, of the lanes that wait at a construct, or of a load's state */
    Name *results;   /* the slots of the current function's */
    Name iota, mask; /* the lanes' numbers, and the slot of the active ones */
    const Node *probed; /* the loop, while lanes are its iterations */
    Name full_fuel;     /* null unless something is metered */
    bool shares_fuel;   /* calls are metered, so all functions draw on the item's */
    Text body, slots, declarations;
    uint32_t next_name, run_count;
    Name attachments; /* of the function */
    Name location;    /* ends each instruction */
    bool *described_lines;
} Emitter;

/* writer.c */
#define named(e, ...) arena_format((e)->arena, __VA_ARGS__)
void statement(Emitter *e, const char *format, ...) __attribute__((format(printf, 2, 3)));
Name value(Emitter *e, const char *format, ...) __attribute__((format(printf, 2, 3)));
void set_width(Emitter *e, uint32_t width);
Name new_label(Emitter *e);
void start_block(Emitter *e, Name label);
Name new_slot(Emitter *e, Name type);
Name zeroed_slot(Emitter *e, Name type);
/* `arguments` are typed, and run on to the closing parenthesis and any metadata. */
Name call_intrinsic(Emitter *e, Name result, Name name, Name parameters, Name arguments);
Name scalar_type(Type type);
Name vector_type(Emitter *e, Name element);
/* The type of one value, or of one for each lane. */
Name form_type(Emitter *e, Type type, bool vector);
Name constant(Emitter *e, Type type, int64_t bits, bool vector);
Name splat(Emitter *e, Name element_type, Name scalar);
Name operand(Emitter *e, const Node *node, bool vector);
void prefetch(Emitter *e, Name address, unsigned offset);
Name current_mask(Emitter *e);
Name mask_bits(Emitter *e, Name mask);
Name any_lane(Emitter *e, Name mask);
Name first_lane(Emitter *e, Name mask);

/* A loop over the active lanes. The caller emits its body between these. */
typedef struct {
    Name remaining, lane, head, end;
} LaneLoop;
LaneLoop begin_lanes(Emitter *e);
void end_lanes(Emitter *e, const LaneLoop *loop);
/* Puts a vector in a slot, before the loop, for lane_address() to index. */
Name spill(Emitter *e, Name element_type, Name vector);
Name lane_address(Emitter *e, const LaneLoop *loop, Name element_type, Name slot);

/* lines.c. The first gives what the current function's header needs. */
Name begin_lines(Emitter *e);
void move_to_line(Emitter *e, const Node *node);

/* control.c */
/* Emits the body of a scope or function, and starts the block after it. */
void emit_and_go_on(Emitter *e, const Node *construct);
void emit_node(Emitter *e, const Node *node);
/* Goes from `node` to `next` with `mask` active, or further out if that is empty. */
void wake(Emitter *e, const Node *node, Name mask, Name next);
/* These two end a block. The first leaves `mask` waiting at the jump's target. */
void park_lanes(Emitter *e, const Node *jump, Name mask);
void abandon_lanes(Emitter *e, const Node *node);
/* Faults if the scalar `condition` holds, blaming the first of `lanes`; of the active lanes if that is null. */
void fault_if(Emitter *e, Name condition, Name lanes, int64_t reason);
/* The typed names that every function passes on to those that it calls. */
Name shared_parameters(Emitter *e);
Name stack_position(Emitter *e);
Name result_type(Emitter *e, const Node *function);

/* runs.c */
typedef struct {
    const Node *access;
    Name addresses, cell, tag;
    unsigned cell_size;
} Run;
/* Before a loop starts. Gives storage to the accesses that are to use access_run(). */
void begin_runs(Emitter *e, const Node *loop);
/* `stored` is null for a load. */
Name access_run(Emitter *e, const Run *run, Name stored);

/* deferred.c. The first and last go around each group of lanes. */
void begin_log(Emitter *e);
void log_store(Emitter *e, const Node *store);
void replay_log(Emitter *e);

/* skim.c */
typedef struct {
    Name wait, patience; /* slots: the iterations until the next probe, and how many followed the last */
} Skim;
Skim begin_skim(Emitter *e);
/* At the top of an iteration: may move the outs on, and start again from `head`. */
void emit_skim(Emitter *e, const Node *loop, const Skim *skim, Name head);
/* Returns whether the rest of the body is reached. */
bool emit_in_probe(Emitter *e, const Node *node);

Name emit_arithmetic(Emitter *e, const Node *node);
Name emit_tensor_operation(Emitter *e, const Node *node);
Name emit_access(Emitter *e, const Node *node);
/* Before a loop starts. */
void forget_repeated_loads(Emitter *e, const Node *loop);

static inline bool is_varying(const Emitter *e, const Node *node) {
    return e->lanes[node->id].kind == LANES_VARYING;
}

static inline bool is_uniform(const Emitter *e, const Node *node) {
    return !is_varying(e, node) && e->lanes[node->id].stride == 0;
}
