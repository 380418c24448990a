#include "front/flow.h"

typedef struct {
    Arena *arena;
    const Method *method;
    Flow *flow;
    BlockVec all;
    Block *entry;
} Analysis;

static const Instruction *last_of(const Block *block) {
    return &block->code.items[block->code.count - 1];
}

static Block *block_at(Analysis *a, uint32_t pc) {
    if (pc >= a->method->code_length)
        bail(a->arena, STATUS_UNSUPPORTED, "a branch leaves its method");
    if (!a->flow->at[pc])
        a->flow->at[pc] = arena_new(a->arena, Block);
    return a->flow->at[pc];
}

static BlockVec targets_of(Analysis *a, const Instruction *instruction) {
    BlockVec targets = {0};
    uint8_t opcode = instruction->opcode;
    if (bytecode_has_target(opcode))
        vec_push(a->arena, &targets, block_at(a, (uint32_t)instruction->operand));
    for (uint32_t i = 0; i < instruction->case_count; i++)
        vec_push(a->arena, &targets, block_at(a, instruction->cases[i].target));
    if (bytecode_falls_through(opcode))
        vec_push(a->arena, &targets, block_at(a, instruction->next));
    return targets;
}

static void split_blocks(Analysis *a, const InstructionVec *code) {
    Block *current = block_at(a, 0);
    vec_each (instruction, code) {
        if (bytecode_ends_block(instruction->opcode)) {
            targets_of(a, instruction);
            if (instruction->next < a->method->code_length)
                block_at(a, instruction->next);
        }
    }
    vec_each (instruction, code) {
        if (a->flow->at[instruction->pc])
            vec_push(a->arena, &a->all, current = a->flow->at[instruction->pc]);
        vec_push(a->arena, &current->code, *instruction);
    }
    vec_each (block, &a->all)
        (*block)->successors = targets_of(a, last_of(*block));
}

static void find_warm_blocks(Analysis *a) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = a->all.count; i-- > 0;) {
            Block *block = a->all.items[i];
            bool warm = bytecode_is_return(last_of(block)->opcode);
            vec_each (successor, &block->successors)
                warm |= (*successor)->warm;
            changed |= warm != block->warm;
            block->warm = warm;
        }
    }
}

/* Drops cold and repeated successors on the way. Leaves the blocks in post-order. */
static void visit(Analysis *a, Block *block) {
    block->order = 1;
    BlockVec all = block->successors;
    block->successors = (BlockVec){0};
    vec_each (successor, &all) {
        bool skip = !(*successor)->warm;
        vec_each (known, &block->successors)
            skip |= *known == *successor;
        if (skip)
            continue;
        vec_push(a->arena, &block->successors, *successor);
        vec_push(a->arena, &(*successor)->predecessors, block);
        if (!(*successor)->order)
            visit(a, *successor);
    }
    vec_push(a->arena, &a->flow->blocks, block);
}

static void order_blocks(Analysis *a) {
    visit(a, a->entry);
    BlockVec *blocks = &a->flow->blocks;
    for (uint32_t i = 0; i < blocks->count / 2; i++) {
        Block *swapped = blocks->items[i];
        blocks->items[i] = blocks->items[blocks->count - 1 - i];
        blocks->items[blocks->count - 1 - i] = swapped;
    }
    for (uint32_t i = 0; i < blocks->count; i++)
        blocks->items[i]->order = i;
}

static Block *common_dominator(Block *x, Block *y) {
    while (x != y) {
        if (x->order > y->order) /* NOLINT(clang-analyzer-core.NullDereference): the entry dominates both */
            x = x->dominator;
        else
            y = y->dominator;
    }
    return x;
}

/* In a reducible graph the forward edges alone decide dominance. */
static void find_dominators(Flow *flow) {
    vec_each (block, &flow->blocks)
        vec_each (from, &(*block)->predecessors)
            if ((*from)->order < (*block)->order)
                (*block)->dominator = (*block)->dominator ? common_dominator((*block)->dominator, *from) : *from;
    for (uint32_t i = flow->blocks.count; i-- > 0;) {
        Block *block = flow->blocks.items[i];
        block->dominated += block->code.count;
        if (block->dominator)
            block->dominator->dominated += block->dominated;
        vec_each (from, &block->predecessors)
            flow->irreducible |= (*from)->order >= block->order && common_dominator(*from, block) != block;
    }
}

bool block_in_loop(const Block *block, const Block *header) {
    const Block *loop = block->loop;
    while (loop && loop != header)
        loop = loop->outer_loop;
    return loop != NULL;
}

static void add_to_loop(Block *block, Block *header) {
    if (block_in_loop(block, header))
        return;
    if (block->loop) {
        for (block = block->loop; block->outer_loop;)
            block = block->outer_loop;
        block->outer_loop = header;
    } else {
        block->loop = header;
    }
    vec_each (from, &block->predecessors)
        add_to_loop(*from, header);
}

static void find_loops(Analysis *a) {
    for (uint32_t i = a->flow->blocks.count; i-- > 0;) {
        Block *header = a->flow->blocks.items[i];
        vec_each (from, &header->predecessors) {
            if ((*from)->order >= header->order) {
                header->loop = header;
                header->assigned = arena_array(a->arena, bool, a->method->max_locals);
                add_to_loop(*from, header);
            }
        }
    }
}

static void place_label(Analysis *a, Block *block) {
    uint32_t forward = 0;
    vec_each (from, &block->predecessors)
        forward += (*from)->order < block->order;
    Block *left = NULL;
    for (Block *loop = block->dominator->loop; loop && !block_in_loop(block, loop); loop = loop->outer_loop)
        left = loop;
    block->labelled = left || forward > 1;
    if (block->labelled)
        vec_push(a->arena, left ? &left->exits : &block->dominator->merges, block);
}

static bool update_liveness(Block *block, bool *live, uint32_t locals) {
    memset(live, 0, locals);
    vec_each (successor, &block->successors)
        for (uint32_t local = 0; local < locals; local++)
            live[local] |= (*successor)->live[local];
    for (uint32_t i = block->code.count; i-- > 0;) {
        const Instruction *instruction = &block->code.items[i];
        bool reads = bytecode_reads_local(instruction->opcode), writes = bytecode_writes_local(instruction->opcode);
        if (reads || writes)
            live[instruction->operand] = reads;
        if (writes)
            for (Block *loop = block->loop; loop; loop = loop->outer_loop)
                loop->assigned[instruction->operand] = true;
    }
    bool changed = memcmp(block->live, live, locals) != 0;
    memcpy(block->live, live, locals);
    return changed;
}

static void find_live_locals(Analysis *a) {
    uint32_t locals = a->method->max_locals;
    bool *live = arena_array(a->arena, bool, locals);
    vec_each (block, &a->flow->blocks)
        (*block)->live = arena_array(a->arena, bool, locals);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = a->flow->blocks.count; i-- > 0;)
            changed |= update_liveness(a->flow->blocks.items[i], live, locals);
    }
}

Flow *flow_analyze(Arena *arena, const Method *method) {
    InstructionVec code = bytecode_decode_all(arena, method->code, method->code_length);
    return flow_analyze_code(arena, method, &code, 0);
}

Flow *flow_analyze_code(Arena *arena, const Method *method, const InstructionVec *code, uint32_t entry) {
    Flow *flow = arena_new(arena, Flow);
    Analysis a = {.arena = arena, .method = method, .flow = flow};
    flow->at = arena_array(arena, Block *, method->code_length);
    a.entry = block_at(&a, entry);
    split_blocks(&a, code);
    find_warm_blocks(&a);
    if (!a.entry->warm)
        return flow;
    order_blocks(&a);
    find_dominators(flow);
    if (flow->irreducible)
        return flow;
    find_loops(&a);
    for (uint32_t i = 1; i < flow->blocks.count; i++)
        place_label(&a, flow->blocks.items[i]);
    find_live_locals(&a);
    return flow;
}
