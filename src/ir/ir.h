/* Bromo's IR: SSA values in structured control flow, describing what one item of a launch does.
 *
 * A body is a list of nodes whose last, and only its last, has the ENDS flag. A value is visible to the nodes after
 * it in its body, and to their bodies; it leaves a body only as a jump's input. Java's semantics are explicit: checks
 * are guards, a reference is an i32 that numbers an object (0 is null), and a field is a column indexed by it. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"

typedef enum { TYPE_VOID, TYPE_BOOL, TYPE_I32, TYPE_I64, TYPE_F32, TYPE_F64, TYPE_COUNT } Type;

/* How a value lies in memory. */
typedef enum { CELL_I8, CELL_I16, CELL_U16, CELL_I32, CELL_I64, CELL_F32, CELL_F64, CELL_REF, CELL_COUNT } Cell;

enum {
    PURE = 1, /* no effect, no trap, and the result depends on the inputs alone */
    COMMUTES = 2,
    FLOATS = 4, /* in no body, and visible everywhere */
    READS = 8,
    WRITES = 16,
    ATOMIC = 32,
    FAULTS = 64,
    ENDS = 128,
    HAS_BODY = 256,
};

typedef enum {
#define OP(id, text, signature, flags) OP_##id,
#include "ir/ops.def"
#undef OP
    OP_COUNT
} Op;

typedef struct {
    const char *text, *signature;
    unsigned flags;
} OpInfo;

extern const OpInfo op_info[OP_COUNT];
extern const char *const type_names[TYPE_COUNT];
extern const char *const cell_names[CELL_COUNT];

enum {
    NODE_PROVEN = 1,  /* checked before each launch: a guard holds, an i32 does not wrap, a division is of naturals */
    NODE_FRESH = 2,   /* store: to an object that the launch made, or to bookkeeping; no one else can tell */
    NODE_METERED = 4, /* loop or call: faults once the item has used up its fuel */
    NODE_SPREAD = 8,  /* loop: its iterations are spread over the item's lanes */
    NODE_UNIQUE = 16, /* load: no two locations that it can read hold the same value. store: see promote.c */
    NODE_TENTATIVE = 32,    /* guard: a pass is asking whether it holds, so nothing follows from it */
    NODE_RELAXED = 64,      /* floating operation: it need not round as Java says */
    NODE_ABANDONS = 128,    /* loop: each iteration looks whether the launch has been abandoned (device/trial.h) */
    NODE_INDEPENDENT = 256, /* loop: its iterations may run in any order */
    NODE_PERMUTED = 512,    /* load: as unique, but stores to its region exchange the values */
    NODE_DEFERRED = 1024,   /* store: it is made only when the item ends (opt/defer.c) */
    NODE_FLAG_COUNT = 11,
};
extern const char *const node_flag_names[NODE_FLAG_COUNT];

typedef struct Node Node;
typedef Vec(Node *) NodeVec;

struct Node {
    Op op;
    Type type;
    unsigned flags;
    uint32_t id; /* unique in the graph, and growing with the time of creation */
    uint32_t input_count;
    Node **inputs;
    /* const: its bits, sign-extended. arg: its slot. out: its position. memory: the region. guard, fault, metered
     * node and function: the reason. Loop around a deferred store: its most iterations. */
    int64_t value;
    Node *parent, *previous, *next;
    Node *first, *last; /* the body */
    Node *target;       /* of a jump or call */
    NodeVec outs;
    Node *replacement; /* set by node_replace(); readers catch up in node_resolve_inputs() */
};

typedef enum {
    REGION_ARRAYS,  /* elements of Java arrays */
    REGION_COLUMN,  /* one field of all objects */
    REGION_HEADER,  /* class, length or address of all objects; fixed once an object exists */
    REGION_SCRATCH, /* private to a lane; targets interleave the lanes' elements */
    REGION_SHARED,  /* among the lanes of a spread item; it has `fixed` elements, and its base is 0 */
    REGION_RUNTIME, /* counters and dirty marks; or a table of `fixed` elements that lasts for a launch */
    REGION_LOCAL,   /* scratch that the target provides, with `fixed` elements */
    REGION_KIND_COUNT
} RegionKind;
extern const char *const region_kind_names[REGION_KIND_COUNT];

/* Memory that no other region overlaps, unless neither is written. */
typedef struct {
    RegionKind kind;
    Cell cell;
    bool synchronizes; /* belongs to Java atomics, which other threads may be using */
    bool has_fresh;    /* some of its arrays are made by the launch */
    /* A scratch region has `fixed + scaled * ARG_SCRATCH_LIMIT` elements in each lane. */
    uint32_t fixed, scaled;
    bool persistent; /* scratch that starts zeroed and outlives the item */
    bool is_panel;   /* scratch that only caches other memory, so filling it again changes nothing */
    bool is_by_row;  /* scratch in which each row of items has its own element */
    /* Set by analyze_accesses(). */
    bool read, written, written_shared;
    bool only_added_to; /* by atomic additions whose results are unused */
    bool dense;         /* a launch writes every element between the first and the last that it writes */
} Region;

/* What the runtime puts in an argument slot. Groups and fields are numbered by the kernel's Shape. */
typedef enum {
    ARG_REFERENCE,     /* the only object of a group */
    ARG_FIELD,         /* a primitive field (`detail`) of that object */
    ARG_DATA,          /* the address of that array */
    ARG_MIN_LENGTH,    /* of a group's arrays */
    ARG_MAX_LENGTH,    /* likewise */
    ARG_BASE,          /* the address of a region that is not made of arrays */
    ARG_DIRTY_BIAS,    /* a region's dirty mark lies at bias + address / cell size; 0 if it keeps no marks */
    ARG_SCRATCH_LIMIT, /* the longest scratch array */
    ARG_OBJECT_LIMIT,  /* the first reference that cannot be allocated, by the Allocator `subject` */
    ARG_POOL,          /* the address of the memory for new arrays, which lies above all copied arrays */
    ARG_POOL_SIZE,     /* the first offset from there that cannot be allocated, likewise */
    ARG_FUEL,       /* iterations of metered loops, and metered calls, that one item may run; a device may lower it */
    ARG_SEED,       /* random, and new for each launch */
    ARG_MULTIPLIER, /* these two divide by the argument in slot `subject` */
    ARG_SHIFT,
    ARG_EXTRA_ROWS,  /* set by the device for each call: how many rows after the first run in step with it */
    ARG_BLOCK_START, /* likewise: where its block of a sum starts (opt/blocks.h) */
    ARG_FIRST_ITEM,  /* these two bound the loop of a stream that runs as a nest */
    ARG_ITEM_LIMIT,
    ARG_KIND_COUNT
} ArgKind;
extern const char *const arg_kind_names[ARG_KIND_COUNT];

typedef struct {
    ArgKind kind;
    uint32_t subject, detail;
    Node *node;
} Arg;

typedef enum {
    REASON_JAVA,     /* the item throws */
    REASON_OBSTACLE, /* it does something that only the JVM can */
    REASON_SCRATCH,  /* these four go away with more room or time */
    REASON_TEMPORARIES,
    REASON_HEAP,
    REASON_FUEL,
    REASON_RACE,
    REASON_KIND_COUNT
} ReasonKind;
extern const char *const reason_kind_names[REASON_KIND_COUNT];

enum { STAGE_OF_END = UINT8_MAX };

typedef struct {
    ReasonKind kind;
    const char *text;
    uint8_t stage; /* of an obstacle in a stream: 1 + the stage that it is in, or STAGE_OF_END; 0 if it may pass */
    bool is_text;  /* the item builds a string, which a larger kernel could */
} Reason;

/* How tile_grid() covers a launch. Each block of threads is then one spread item, counted from the first. */
typedef struct {
    uint32_t size; /* of a block's square; 0 if the kernel is not tiled */
    uint32_t threads;
    bool flat;   /* an item is a cell, and launches are whole rows; otherwise an item is a row */
    Node *width; /* a const or arg */
} Tiling;

/* How a device runs the items: which loops became threads, lanes, tiles and registers. */
typedef struct {
    Node *row_length;    /* a const or arg, if the item is split into row and column */
    Node *blocked_limit; /* likewise, if a sum runs in blocks up to this */
    bool spread;         /* all lanes share one item */
    uint32_t group_size; /* unless 0, how many lanes those must be */
    Tiling tiling;
    uint32_t copies;                         /* unless 0, the rows or iterations that run in step */
    uint32_t team_size;                      /* unless 0, the threads that share each item */
    bool scalar;                             /* vectors would not pay, so items run one at a time */
    bool runs_every_item;                    /* so it may not be launched for only some of a range */
    bool defers_stores;                      /* see NODE_DEFERRED */
    bool by_columns;                         /* rows reuse what earlier rows packed for the same columns */
    const char *why_not_spread, *why_scalar; /* static text, or null */
} Schedule;

/* The nodes that were parsed from `first_node` on, up to the next of these. */
typedef struct {
    uint32_t first_node, line;
    const char *file;
} SourceLine;

typedef struct {
    Arena *arena;
    uint32_t node_count;
    Vec(SourceLine) lines; /* a copy has none */
    uint32_t parsed_nodes;
    NodeVec functions; /* the first is the item's, and has no parameters or results */
    Vec(Region) regions;
    Vec(Arg) args;
    Vec(Reason) reasons;
    Map floating;
    Schedule schedule;
    uint32_t vector_length;         /* unless 0, the most lanes of the vectors in the program's own code */
    bool moves_only_old_references; /* of a method that makes no objects: its commit cannot be refused */
    bool prefers_scalar;            /* its items are few, and each scatters its writes widely */
    bool reads_volatile;            /* some of its arguments or objects come from volatile fields */
    /* Set by analyze_accesses(). */
    bool may_fault;
    bool faults_late; /* an item may fault after a store that others could see */
    bool polls;       /* a metered loop reads an atomic or a volatile, and so may be waiting for another thread */
} Graph;

/* Deeper bodies are refused, which bounds the stack that a recursive walk needs. */
enum { MAX_NESTING = 400 };

Graph *graph_new(Arena *arena);
/* A copy that needs nothing of the original's arena, with dense ids. */
Graph *graph_copy(Arena *arena, const Graph *graph);
/* Likewise, and fills in the copy of each node by its id. */
Graph *graph_copy_noting(Arena *arena, const Graph *graph, Node **copies);
Node *graph_function(Graph *graph);
Node *graph_const(Graph *graph, Type type, int64_t bits);
Node *graph_real(Graph *graph, Type type, double value);
Node *graph_arg(Graph *graph, Type type, ArgKind kind, uint32_t subject, uint32_t detail);
/* item, row, column, lane or lane_count */
Node *graph_index(Graph *graph, Op op);
uint32_t graph_region(Graph *graph, RegionKind kind, Cell cell);
uint32_t graph_reason(Graph *graph, ReasonKind kind, const char *text);
uint32_t graph_add_reason(Graph *graph, Reason reason);

Node *node_new(Graph *graph, Op op, Type type, uint32_t input_count, Node *const *inputs);
Node *node_add_out(Graph *graph, Node *owner, Type type);
void node_add_input(Graph *graph, Node *node, Node *input);
/* Inserts into the body of `parent`; at its end if `before` is null. */
void node_insert(Node *parent, Node *before, Node *node);
void node_remove(Node *node);
/* Moves the body of a construct to where that is, and removes the construct. */
void node_unwrap(Node *construct);
/* Removes `node`. Its uses change when node_resolve_inputs() reaches them. */
void node_replace(Node *node, Node *replacement);
void node_resolve_inputs(Node *node);
/* Makes the nodes under `root`, from `first` on, use `value` in place of `old`. */
void replace_uses(const Node *root, Node *first, const Node *old, Node *value);
/* The first of the node and those after it in its body that is not pure, or null. */
Node *skip_pure(Node *node);
/* The node after `node` in a pre-order walk of the body of `root`. */
Node *node_following(const Node *root, const Node *node);
/* Whether `node` is computed somewhere in the body of `construct`. A loop's outs are; a scope's are not. */
bool node_within(const Node *node, const Node *construct);
/* One of the jumps that leave a function; null if it never returns. */
const Node *find_return(const Node *function);
double node_real(const Node *constant);

/* The body may remove or move the current node. */
#define body_each(node, owner) \
    for (Node *node = (owner)->first, *node##_next; node && (node##_next = node->next, true); node = node##_next)
/* Every node under `root`, in the order of the text. The body must leave the current node in place. */
#define tree_each(node, root) for (Node *node = (root)->first; node; node = node_following(root, node))

#define graph_each(node, graph) \
    vec_each (node##_function, &(graph)->functions) \
        tree_each (node, *node##_function)

static inline bool node_has(const Node *node, unsigned op_flags) {
    return (op_info[node->op].flags & op_flags) != 0;
}

static inline bool node_is_const(const Node *node, int64_t bits) {
    return node->op == OP_CONST && node->value == bits;
}

static inline bool type_is_integer(Type type) {
    return type == TYPE_I32 || type == TYPE_I64;
}

static inline bool type_is_real(Type type) {
    return type == TYPE_F32 || type == TYPE_F64;
}

static inline unsigned type_bits(Type type) {
    return type == TYPE_I64 || type == TYPE_F64 ? 64 : type == TYPE_BOOL ? 1 : 32;
}

static inline Type cell_type(Cell cell) {
    return cell == CELL_I64 ? TYPE_I64 : cell == CELL_F32 ? TYPE_F32 : cell == CELL_F64 ? TYPE_F64 : TYPE_I32;
}

static inline Cell type_cell(Type type) {
    return type == TYPE_I64 ? CELL_I64 : type == TYPE_F32 ? CELL_F32 : type == TYPE_F64 ? CELL_F64 : CELL_I32;
}

/* The value of a const or an arg in one launch. */
static inline int64_t launch_value(const Node *node, const int64_t *args) {
    return node->op == OP_CONST ? node->value : args[node->value];
}

/* log2 of the size in bytes */
static inline unsigned cell_shift(Cell cell) {
    return cell == CELL_I8 ? 0 : cell == CELL_I16 || cell == CELL_U16 ? 1 : type_bits(cell_type(cell)) == 64 ? 3 : 2;
}

static inline Region *node_region(const Graph *graph, const Node *access) {
    return &graph->regions.items[access->value];
}

/* Whether the compiler and each launch know its value before they lay anything out. */
static inline bool is_known_early(ArgKind kind) {
    return kind == ARG_FIELD || kind == ARG_MIN_LENGTH || kind == ARG_MAX_LENGTH || kind == ARG_SCRATCH_LIMIT ||
           kind == ARG_FIRST_ITEM || kind == ARG_ITEM_LIMIT;
}

static inline bool graph_has_arg(const Graph *graph, ArgKind kind) {
    vec_each (arg, &graph->args)
        if (arg->kind == kind)
            return true;
    return false;
}

/* Null for a node that a pass made. */
const SourceLine *source_line_of(const Graph *graph, const Node *node);
/* Whether the kernel has scratch memory; valid after analyze_accesses(). */
bool uses_scratch(const Graph *graph);

/* The text form (print.c, parse.c) and the verifier (verify.c). The last two bail out on bad input. */
void graph_print(const Graph *graph, Text *out);
Graph *graph_parse(Arena *arena, const char *text);
void graph_verify(const Graph *graph, const char *after);
