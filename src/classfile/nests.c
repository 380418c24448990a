#include "classfile/nests.h"

#include "base/text.h"
#include "classfile/frames.h"

/* A loop with no call and no loop inside it, and fewer instructions than this, is bound by memory, and HotSpot
 * vectorises it. One with a constant bound below the other figure has too few iterations to share out. */
enum { FEWEST_FLAT_INSTRUCTIONS = 40, FEWEST_TRIPS = 10 };
enum { FIRST_VERSION_WITH_FRAMES = 50 };
/* In the order of the opcodes, where each odd one negates the one before. */
typedef enum { EQUAL, UNEQUAL, LESS, NOT_LESS, GREATER, NOT_GREATER } Relation;

typedef struct {
    Arena *arena;
    const ClassFile *file;
    const MethodBody *method;
    InstructionVec code;
    const Instruction **at; /* by pc */
    bool *is_target;        /* likewise */
    LoopRangeVec loops;
    uint32_t *visits, search; /* by pc: the latest search to come there */
    Vec(uint32_t) pending;
} Finder;

#define range_each(it, finder, range) \
    for (const Instruction *it = (finder)->at[(range).start]; it && it->pc < (range).end; it = (finder)->at[it->next])

static bool branches_back(const Instruction *it) {
    return bytecode_has_target(it->opcode) && (uint32_t)it->operand <= it->pc;
}

LoopRangeVec find_loop_ranges(Arena *arena, const InstructionVec *code) {
    LoopRangeVec loops = {0};
    vec_each (it, code) {
        if (!branches_back(it))
            continue;
        uint32_t start = (uint32_t)it->operand, i = 0;
        while (i < loops.count && loops.items[i].start < start)
            i++;
        if (i == loops.count || loops.items[i].start != start) {
            vec_push(arena, &loops, (LoopRange){0});
            memmove(loops.items + i + 1, loops.items + i, (loops.count - 1 - i) * sizeof *loops.items);
        }
        loops.items[i] = (LoopRange){start, it->next};
    }
    /* An inner loop that ends its outer one's body may leave straight to that one's header. */
    for (uint32_t i = 0; i < loops.count; i++)
        for (uint32_t k = i + 1; k < loops.count && loops.items[k].start < loops.items[i].end; k++)
            loops.items[i].end = MAX(loops.items[i].end, loops.items[k].end);
    return loops;
}

bool may_have_loop(const MethodBody *method) {
    for (uint32_t pc = 0; pc + 2 < method->code_length; pc++)
        if (method->code[pc] >= BC_IFEQ && method->code[pc] <= BC_GOTO && (int8_t)method->code[pc + 1] < 0)
            return true;
    return false;
}

static bool is_call(uint8_t opcode) {
    return opcode >= BC_INVOKEVIRTUAL && opcode <= BC_INVOKEDYNAMIC;
}

static bool is_in_inner_loop(const Finder *f, const Nest *nest, uint32_t pc) {
    vec_each (loop, &f->loops)
        if (loop->start > nest->range.start && range_has(*loop, pc))
            return true;
    return false;
}

static bool assigns(const Finder *f, LoopRange range, int32_t local) {
    range_each (it, f, range)
        if (bytecode_writes_local(it->opcode) && it->operand == local)
            return true;
    return false;
}

/* How many values an instruction takes, if it leaves one and may be part of a bound; or else -1. */
static int operand_count(const Finder *f, const Instruction *it) {
    switch (it->opcode) {
    case BC_ICONST_M1 ... BC_ALOAD:
    case BC_GETSTATIC: return 0;
    case BC_INEG ... BC_ISHL - 1:
    case BC_I2L ... BC_LCMP - 1:
    case BC_GETFIELD:
    case BC_ARRAYLENGTH:
    case BC_CHECKCAST: return 1;
    case BC_IALOAD ... BC_SALOAD:
    case BC_IADD ... BC_INEG - 1:
    case BC_ISHL ... BC_IINC - 1: return 2;
    case BC_INVOKEVIRTUAL ... BC_INVOKEINTERFACE: {
        const char *descriptor = pool_member(&f->file->pool, (uint32_t)it->operand).descriptor;
        int count = it->opcode != BC_INVOKESTATIC;
        if (*descriptor != '(' || *descriptor_result(descriptor) == 'V')
            return -1;
        for (const char *type = descriptor + 1; *type != ')'; type = descriptor_skip(type))
            count++;
        return count;
    }
    default: return -1;
    }
}

/* The first instruction of the straight code that leaves one value for `end`; or null. `i++` counts as such code. */
static const Instruction *operand_start(const Finder *f, const Instruction *end) {
    const Instruction *it = end;
    if (it - f->code.items >= 2 && it[-1].opcode == BC_IINC && it[-2].opcode == BC_ILOAD && !f->is_target[it->pc] &&
        !f->is_target[it[-1].pc])
        return it - 2;
    for (int wanted = 1; wanted > 0; it--) {
        int count = it == f->code.items || f->is_target[it->pc] ? -1 : operand_count(f, it - 1);
        if (count < 0)
            return NULL;
        wanted += count - 1;
    }
    return it;
}

/* Whether the instructions from `first` to `end` only load a local that the loop adds to. */
static bool is_counter(const Finder *f, const Nest *nest, const Instruction *first, const Instruction *end) {
    if ((first->opcode != BC_ILOAD && first->opcode != BC_ILOAD + 1) ||
        (first + 1 != end && first[1].opcode != BC_IINC))
        return false;
    range_each (it, f, nest->range) {
        if (!bytecode_writes_local(it->opcode) || it->operand != first->operand || it->opcode == BC_IINC)
            continue;
        uint8_t step = it->pc ? it[-1].opcode : BC_NOP;
        if (step != BC_IADD && step != BC_IADD + 1 && step != BC_ISUB && step != BC_ISUB + 1)
            return false;
    }
    return assigns(f, nest->range, first->operand);
}

static bool reads_own_field(const Finder *f, const Instruction *it) {
    return it->opcode == BC_GETFIELD && it[-1].opcode == BC_ALOAD && it[-1].operand == 0 &&
           !(f->method->modifiers & STATIC_METHOD) && !assigns(f, (LoopRange){0, f->method->code_length}, 0);
}

/* False if it depends on a local that the loop assigns. */
static bool examine_bound(const Finder *f, Nest *nest, bool is_tested_first) {
    nest->shows_bound = true;
    range_each (it, f, nest->bound) {
        if (it->opcode == BC_IINC || (bytecode_reads_local(it->opcode) && assigns(f, nest->range, it->operand)))
            return false;
        bool divides = it->opcode >= BC_IDIV && it->opcode < BC_INEG;
        bool may_throw = divides || (it->opcode > BC_ALOAD && it->opcode < BC_IADD) ||
                         (it->opcode > BC_LCMP && !reads_own_field(f, it));
        /* Where the test comes first, the loop would throw the same exception at once. */
        nest->shows_bound &= !is_call(it->opcode) && (is_tested_first || !may_throw);
    }
    return true;
}

/* Adds what an iteration adds to the counter before its test loads it. False if that is not a constant. */
static bool find_offset(const Finder *f, Nest *nest, const Instruction *load) {
    range_each (it, f, ((LoopRange){nest->header, load->pc})) {
        if (!bytecode_writes_local(it->opcode) || it->operand != load->operand)
            continue;
        if (it->opcode != BC_IINC)
            return false;
        nest->offset += it->extra;
    }
    return true;
}

static int32_t step_of(const Finder *f, const Nest *nest, int32_t counter) {
    range_each (it, f, nest->range)
        if (it->opcode == BC_IINC && it->operand == counter)
            return it->extra;
    return 0;
}

/* Scala's loops end by a `return` in their midst. */
static bool stays_in(const Finder *f, const Nest *nest, uint32_t pc) {
    return range_has(nest->range, pc) && f->at[pc]->opcode != BC_RETURN;
}

/* Fills in the nest's test, and gives the load of its counter, if this branch compares one with a bound. */
static const Instruction *match_test(const Finder *f, Nest *nest, const Instruction *branch) {
    bool stays_if_taken = stays_in(f, nest, (uint32_t)branch->operand);
    if (branch->opcode < BC_IFEQ || branch->opcode >= BC_IF_ACMPEQ || branch == f->code.items ||
        stays_if_taken == stays_in(f, nest, branch->next))
        return NULL;
    Relation goes_on = (branch->opcode - BC_IFEQ) % 6 ^ !stays_if_taken;
    const Instruction *end = branch->opcode < BC_IF_ICMPEQ && branch[-1].opcode == BC_LCMP ? branch - 1 : branch;
    const Instruction *right = end != branch || branch->opcode >= BC_IF_ICMPEQ ? operand_start(f, end) : end;
    const Instruction *left = right ? operand_start(f, right) : NULL, *counter = left;
    if (!left || goes_on == EQUAL)
        return NULL;
    nest->descends = goes_on == GREATER || goes_on == NOT_LESS;
    nest->bound = (LoopRange){right->pc, end->pc};
    if (!is_counter(f, nest, left, right)) {
        if (right == end || !is_counter(f, nest, counter = right, end))
            return NULL;
        nest->descends = !nest->descends;
        nest->bound = (LoopRange){left->pc, right->pc};
    }
    nest->step = step_of(f, nest, counter->operand);
    nest->descends = goes_on == UNEQUAL ? nest->step < 0 : nest->descends;
    nest->offset = goes_on != NOT_LESS && goes_on != NOT_GREATER ? 0 : nest->descends ? 1 : -1;
    nest->exit = stays_if_taken ? branch->next : (uint32_t)branch->operand;
    return examine_bound(f, nest, left->pc == nest->header) && find_offset(f, nest, counter) ? counter : NULL;
}

static const Instruction *find_counter(const Finder *f, Nest *nest) {
    range_each (it, f, ((LoopRange){nest->header, nest->range.end})) {
        const Instruction *counter =
            bytecode_is_conditional(it->opcode) && !is_in_inner_loop(f, nest, it->pc) ? match_test(f, nest, it) : NULL;
        if (counter)
            return counter;
    }
    return NULL;
}

static bool has_few_trips(const Finder *f, const Nest *nest) {
    const Instruction *bound = f->at[nest->bound.start];
    if (nest->descends || bound->next != nest->bound.end)
        return false;
    return bound->opcode < BC_LCONST_0 || (bound->opcode == BC_BIPUSH && bound->operand < FEWEST_TRIPS);
}

/* Why it is not worth hooks; or null. Also notes whether it calls a method of its own class that has a loop. */
static const char *why_unpromising(const Finder *f, Nest *nest,
                                   bool (*is_hopeless)(const char *class, const char *method)) {
    const ConstantPool *pool = &f->file->pool;
    uint32_t instructions = 0, skipped_until = 0;
    bool calls = false;
    range_each (it, f, nest->range) {
        instructions++;
        bool is_certain = it->pc >= skipped_until;
        bool skips = bytecode_has_target(it->opcode) && (uint32_t)it->operand != nest->exit;
        if (skips)
            skipped_until =
                MAX(skipped_until, (uint32_t)it->operand == nest->header ? UINT32_MAX : (uint32_t)it->operand);
        if (it->opcode == BC_MONITORENTER && is_certain)
            return "each iteration takes a lock";
        if (!is_call(it->opcode))
            continue;
        calls = true;
        MemberReference callee = pool_member(pool, (uint32_t)it->operand);
        if (it->opcode == BC_INVOKEDYNAMIC) {
            if (is_certain && starts_with(callee.name, "makeConcat"))
                return "each iteration builds a string";
            continue;
        }
        if (is_certain && is_hopeless(pool_text(pool, callee.owner, CONSTANT_CLASS), callee.name))
            return "each iteration makes calls that never compile, such as I/O, locks or text";
        const MethodBody *own = callee.owner == class_file_self(f->file)
                                    ? class_file_method(f->file, callee.name, callee.descriptor)
                                    : NULL;
        nest->has_inner_loop |= own && may_have_loop(own);
    }
    if (!calls && !nest->has_inner_loop && instructions < FEWEST_FLAT_INSTRUCTIONS)
        return "it does too little with each element to gain by itself";
    return has_few_trips(f, nest) ? "it has too few iterations to share out" : NULL;
}

static void visit(Finder *f, uint32_t pc, LoopRange within) {
    if (range_has(within, pc) && f->at[pc] && f->visits[pc] != f->search) {
        f->visits[pc] = f->search;
        vec_push(f->arena, &f->pending, pc);
    }
}

/* An instruction that reads what the local holds at `from`, on a path that keeps `within` a range; or null. */
static const Instruction *find_read(Finder *f, uint32_t from, int32_t local, LoopRange within) {
    f->search++;
    f->pending.count = 0;
    for (visit(f, from, within); f->pending.count;) {
        const Instruction *it = f->at[f->pending.items[--f->pending.count]];
        vec_each (handler, &f->method->handlers)
            if (range_has((LoopRange){handler->start, handler->end}, it->pc))
                visit(f, handler->target, within);
        if (it->operand == local && bytecode_reads_local(it->opcode))
            return it;
        if (it->operand == local && bytecode_writes_local(it->opcode))
            continue;
        if (bytecode_falls_through(it->opcode))
            visit(f, it->next, within);
        if (bytecode_has_target(it->opcode))
            visit(f, (uint32_t)it->operand, within);
        for (uint32_t i = 0; i < it->case_count; i++)
            visit(f, it->cases[i].target, within);
    }
    return NULL;
}

static bool has_local(const Nest *nest, int32_t local) {
    vec_each (known, &nest->locals)
        if (known->local == (uint32_t)local)
            return true;
    return false;
}

static const char *local_name(const Finder *f, uint32_t pc, int32_t local) {
    enum { ENTRY_SIZE = 10 };
    Reader table = method_code_attribute(f->file, f->method, "LocalVariableTable");
    for (uint32_t count = table.at ? read_u2(&table) : 0; count > 0; count--) {
        const uint8_t *entry = read_bytes(&table, ENTRY_SIZE);
        if (u2_at(entry + 8) == (uint32_t)local && pc - u2_at(entry) < u2_at(entry + 2))
            return pool_utf8(&f->file->pool, u2_at(entry + 4));
    }
    return "a local variable";
}

/* Adds the local if it is live at the header. An output may be read anywhere in the method. */
static NestLocal *add_local(Finder *f, Nest *nest, int32_t local, bool is_output) {
    static const char *const types[] = {"I", "J", "F", "D", "Ljava/lang/Object;"};
    LoopRange within = is_output ? (LoopRange){0, f->method->code_length} : nest->range;
    const Instruction *read = has_local(nest, local) ? NULL : find_read(f, nest->header, local, within);
    if (!read)
        return NULL;
    vec_push(f->arena, &nest->locals,
             (NestLocal){(uint32_t)local, types[read->opcode == BC_IINC ? 0 : read->opcode - BC_ILOAD],
                         read->opcode == BC_ALOAD ? local_name(f, nest->header, local) : ""});
    return &nest->locals.items[nest->locals.count - 1];
}

/* Where a class has no names for its locals, a NullPointerException's message calls one a parameter until something may
 * have stored to it, as a hook does to an output. It names references, and the indices that lead to one. */
static bool hook_would_rename(Finder *f, const Nest *nest, const NestLocal *output) {
    uint32_t parameters = !(f->method->modifiers & STATIC_METHOD);
    for (const char *type = f->method->descriptor + 1; *type != ')'; type = descriptor_skip(type))
        parameters += descriptor_slots(type);
    if (output->local >= parameters || method_code_attribute(f->file, f->method, "LocalVariableTable").at)
        return false;
    bool is_named = descriptor_is_reference(output->type);
    for (const Instruction *it = f->code.items; it + 2 < f->code.items + f->code.count; it++) {
        if (it->pc < nest->range.start && bytecode_writes_local(it->opcode) && it->opcode != BC_IINC &&
            (uint32_t)it->operand == output->local)
            return false;
        is_named |= it->opcode == BC_ILOAD && (uint32_t)it->operand == output->local &&
                    (it[1].opcode == BC_AALOAD || (it[1].opcode == BC_IALOAD && it[2].opcode == BC_AALOAD));
    }
    return is_named;
}

/* An output is cast back to its type, which the class may have no access to unless it is an array of primitives. */
static bool find_locals(Finder *f, Nest *nest, int32_t counter, const StackFrame *frame) {
    if (!add_local(f, nest, counter, true))
        return false;
    range_each (it, f, nest->range) {
        NestLocal *output = bytecode_writes_local(it->opcode) ? add_local(f, nest, it->operand, true) : NULL;
        if (!output || !descriptor_is_reference(output->type))
            continue;
        output->type = frame ? frame_class_of(frame, output->local) : NULL;
        if (!output->type || *output->type != '[' || strchr(output->type, ';'))
            return false;
    }
    nest->output_count = nest->locals.count;
    vec_each (output, &nest->locals)
        if (hook_would_rename(f, nest, output))
            return false;
    range_each (it, f, nest->range)
        if (bytecode_reads_local(it->opcode) && !assigns(f, nest->range, it->operand))
            add_local(f, nest, it->operand, false);
    range_each (it, f, nest->bound)
        if (bytecode_reads_local(it->opcode) && !has_local(nest, it->operand))
            return false;
    return nest->locals.count <= MOST_NEST_LOCALS;
}

/* Some compilers put the test last, and jump to it. */
static uint32_t header_of(const Finder *f, LoopRange range) {
    const Instruction *before = range.start ? f->at[range.start] - 1 : NULL;
    return before && before->opcode == BC_GOTO && range_has(range, (uint32_t)before->operand)
               ? (uint32_t)before->operand
               : range.start;
}

static void note_target(Finder *f, uint32_t pc) {
    if (pc >= f->method->code_length || !f->at[pc])
        bail(f->arena, STATUS_UNSUPPORTED, "a branch goes to no instruction");
    f->is_target[pc] = true;
}

/* False if the method has subroutines. */
static bool index_code(Finder *f) {
    uint32_t length = f->method->code_length;
    f->at = arena_array(f->arena, const Instruction *, length + 1);
    f->is_target = arena_array(f->arena, bool, length);
    f->visits = arena_array(f->arena, uint32_t, length);
    vec_each (it, &f->code)
        f->at[it->pc] = it;
    vec_each (it, &f->code) {
        if (it->opcode == BC_JSR)
            return false;
        if (bytecode_has_target(it->opcode))
            note_target(f, (uint32_t)it->operand);
        for (uint32_t i = 0; i < it->case_count; i++)
            note_target(f, it->cases[i].target);
    }
    return true;
}

/* Fills in the rest of a nest, or gives its obstacle. */
static const char *examine(Finder *f, Nest *nest, bool (*is_hopeless)(const char *class, const char *method)) {
    const Instruction *counter = find_counter(f, nest);
    if (!counter)
        return "it is not a counted loop";
    const char *why = why_unpromising(f, nest, is_hopeless);
    if (why)
        return why;
    bool has_frames = u2_at(f->file->bytes + MAJOR_VERSION_OFFSET) >= FIRST_VERSION_WITH_FRAMES &&
                      method_code_attribute(f->file, f->method, "StackMapTable").at;
    StackFrame frame;
    if (has_frames && !(frame_at(f->file, f->method, nest->header, &frame) && frame_is_at_rest(&frame)))
        return "it is inside an expression, or comes before a constructor's call of super";
    return find_locals(f, nest, counter->operand, has_frames ? &frame : NULL)
               ? NULL
               : "it keeps an object in a local variable from one iteration to the next, or uses too many variables";
}

MethodLoops find_nests(const ClassFile *file, const MethodBody *method,
                       bool (*is_hopeless)(const char *class, const char *method)) {
    Finder f = {file->pool.arena, file, method,
                bytecode_decode_all(file->pool.arena, method->code, method->code_length)};
    f.loops = find_loop_ranges(f.arena, &f.code);
    MethodLoops found = {0};
    if (!f.loops.count || !index_code(&f))
        return found;
    vec_each (loop, &f.loops) {
        Nest nest = {*loop, header_of(&f, *loop), .is_outermost = true};
        nest.has_inner_loop = loop + 1 < f.loops.items + f.loops.count && loop[1].start < loop->end;
        bool shares_header = false;
        vec_each (outer, &found.nests) {
            nest.is_outermost &= !range_has(outer->range, loop->start);
            shares_header |= outer->header == nest.header;
        }
        if (shares_header)
            continue;
        nest.obstacle = examine(&f, &nest, is_hopeless);
        NestVec *list = nest.obstacle ? &found.others : &found.nests;
        vec_push(f.arena, list, nest);
    }
    return found;
}
