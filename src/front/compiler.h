/* The front end is a partial evaluator: it runs bytecode over abstract values, and builds nodes for what it cannot
 * work out. Objects that an item makes stay virtual, as a set of values, until something needs them in memory.
 *
 * It is optimistic. When it learns that an assumption was wrong (an object escapes, a field is written), it records
 * the fact and makes another attempt. Facts only grow, so this ends.
 *
 * A function that returns bool builds code that may be unable to go on: false means that it has ended the current
 * body with a fault. */
#pragma once

#include "front/flow.h"
#include "front/front.h"
#include "ir/builder.h"

/* Sorted and interned, so equal sets are the same pointer. */
typedef struct {
    uint32_t count;
    uint32_t items[];
} Set;

typedef enum {
    VALUE_NONE, /* dead, the upper half of a long or double, or a field of an object that is absent */
    VALUE_PRIMITIVE,
    VALUE_NULL,
    VALUE_REFERENCE, /* an object in memory: the host's, or one that the kernel allocated */
    VALUE_VIRTUAL,
    VALUE_SCRATCH, /* a primitive array in the lane's scratch memory, or a table of such rows */
} ValueKind;

typedef struct {
    ValueKind kind;
    bool nullable;    /* reference */
    uint32_t object;  /* virtual: its place in the heap */
    Node *node;       /* primitive; reference; scratch: its offset */
    Node *present;    /* virtual, scratch: false when the value is null */
    Node *length;     /* scratch; reference, if it is a constant */
    Node *is_own;     /* primitive in a thread-local object, unless null: false until the item has overwritten it */
    Node *row_length; /* scratch, if it is a table */
    const Set *set;   /* reference: its possible groups; scratch: its possible allocation sites */
    Class *class;     /* scratch */
} Value;

/* Never changed once it is in a heap, so that states can share it. */
typedef struct {
    Class *class;
    const Set *sites;
    bool frozen;  /* it was merged by value: changing or comparing it would show that it is a copy */
    Value origin; /* the host's object that a merge copied it from; null where the item made it */
    Value real;   /* once it has been put in memory */
    uint32_t count;
    Value fields[]; /* or elements */
} Object;

typedef Vec(Value) ValueVec;
typedef Vec(Object *) ObjectVec;

typedef struct {
    ValueVec slots; /* locals, then the operand stack */
    ObjectVec heap;
} State;

typedef struct {
    Node *at; /* the jump, loop or call that passes the state on; null if the state only widens a merge */
    State state;
} Arrival;

typedef struct {
    Node *target;
    Vec(Arrival) arrivals;
} Label;

typedef struct Frame {
    struct Frame *caller;
    Method *method;
    const Value *arguments;
    uint64_t context; /* identifies the chain of calls, in every attempt */
    uint32_t depth, pc;
    uint32_t heap_base; /* callers can only reach the objects below this */
    uint32_t first_node;
    ValueVec slots;
    Label **labels;     /* by block order: where forward jumps go */
    Label **back_edges; /* likewise */
    Label exit;
    struct Peeling *peeling;
    struct Function *function; /* if this is the body of one */
} Frame;

struct Call {
    Method *method;
    Value *arguments; /* as slots, the receiver first */
    uint32_t slot_count;
    Value result;
};

typedef enum { LEVEL_VIRTUAL, LEVEL_SCRATCH, LEVEL_HEAP } Level;

/* A bytecode that allocates, in one chain of calls. */
typedef struct {
    Level level;
    bool fits_scratch;
    bool is_shared;        /* among a group's lanes; its arrays are otherwise like scratch ones */
    bool is_thread_state;  /* its objects belong to a thread-local value */
    uint32_t allocated_at; /* the node count when it was last parsed */
    const Set *stands_for; /* of a function's parameter: the sites of the objects that are passed for it */
} AllocationSite;

/* The references that the kernel may store in a field, or in the arrays of a class. */
typedef struct {
    const Set *groups;
    bool nullable, written, loaded;
} Contents;

typedef struct FieldFacts {
    uint32_t index; /* in the shape */
    Contents host, fresh;
    bool is_unsettled; /* an offloaded method stores to it in a loop, or in one of many objects */
} FieldFacts;

typedef enum {
    USE_EDGE,
    USE_COLUMN,
    USE_DATA,
    USE_EVEN_LENGTHS,
    USE_WRITE,
    USE_IDENTITY,
    USE_COPY,
    USE_FIXED_LENGTH,
    USE_VOLATILE
} UseKind;

/* Something that the code built so far needs of the shape. */
typedef struct {
    UseKind kind;
    uint32_t subject, field; /* an edge or a group */
} Use;

typedef struct {
    uint32_t anchor; /* the single group that the place hangs from */
    uint32_t via;    /* the last field on the way, or NO_INDEX */
    uint32_t parent; /* the group of its first edge */
} PlaceOrigin;

/* The nodes that take room for a new object of a group. */
typedef struct {
    uint32_t group;
    Node *addition, *is_full, *guard;
} RoomClaim;

/* The kernel may store a reference to one of these groups in one of those. */
typedef struct {
    const Set *stored, *holders;
} Link;

typedef struct Lambda {
    Class *context;         /* where its types resolve */
    const char *descriptor; /* of the method that it implements, with generics filled in */
    uint8_t kind;           /* of the method handle (JVMS 5.4.3.5) */
    Class *target_class;
    Method *target;
} Lambda;

struct Compiler {
    Arena *arena;
    ClassSource *classes;
    GraphProducer device_producer;
    bool relaxed;
    struct Root *root; /* null unless it is an offloaded method */
    /* Facts, which outlast an attempt. */
    Shape *shape;
    Binding binding;
    Vec(PlaceOrigin) origins;
    Vec(AllocationSite) sites;
    Vec(Class *) lambda_classes;
    Map sets, site_indices, edge_indices, place_indices, fresh_groups, array_contents, rolled_loops;
    Map constant_forms;                  /* of the methods that are functions */
    Map synthetic_members;               /* classes for lambdas, and retyped fields */
    Map segment_uses, segment_addresses; /* by group; and the segment whose address a load gives */
    Vec(struct ThreadLocal *) thread_locals;
    bool boxes_have_identity, publishes, builds_text;
    bool shares_any_method;    /* even one that changes its arguments, which must then be in memory */
    uint64_t work;             /* the instructions that have been parsed, in all attempts */
    bool is_large;             /* so methods that are long and often called become functions */
    bool fixes_short_lengths;  /* see fixed_length() */
    bool keeps_host_arrays;    /* merges do not copy them, since the kernel may write one */
    bool pools_array_contents; /* of all host arrays of one class, since groups may overlap */
    /* One attempt. */
    Graph *graph;
    Builder b;
    Frame *frame;
    ObjectVec heap;
    bool stale; /* it has learnt something that it had already acted against */
    Vec(Use) uses;
    Vec(RoomClaim) claims;
    Vec(Link) links;
    Vec(Label *) arrivals; /* the label of each arrival, so that they can be taken back */
    IndexVec region_links; /* by region: 1 + the region that it was merged into */
    uint32_t scratch_regions[CELL_COUNT], mark_regions[CELL_COUNT]; /* 1 + the region */
    Map functions;                                                  /* by method and form of arguments */
    Map inlinings;                                                  /* by method: it has been inlined */
    uint32_t draw_count;                                            /* of the random numbers that have been parsed */
    uint32_t obstacle; /* 1 + the first reason that is not a Java exception, since the current call began */
    uint32_t last_fault;
    Program program;
};

/* values.c */
const Set *set_of(Compiler *c, uint32_t count, const uint32_t *sorted_items);
const Set *set_union(Compiler *c, const Set *x, const Set *y);
Value primitive(Node *node);
/* Marks a floating operation that was just built for the user's code, if bromo.relaxed is on. */
Node *allow_relaxing(Compiler *c, Node *node);
/* A condition as Java's 1 or 0. */
Value truth_value(Compiler *c, Node *condition);
Value reference(Compiler *c, Node *node, const Set *groups, bool nullable);
/* A virtual object that has been put in memory is a reference from then on. */
Value value_resolve(Compiler *c, const ObjectVec *heap, Value value, Builder *b);
Node *value_is_null(Compiler *c, Value value);
Value zero_value(Compiler *c, Cell cell);
/* Null unless it is exactly one host object, or that and null. */
Group *single_group(Compiler *c, Value value);
Class *group_class(Compiler *c, uint32_t group);
State snapshot(Compiler *c, const ValueVec *slots);
/* The same object, now known to be in these groups, or not to be null. */
Value narrow_reference(Compiler *c, Value value, const Set *groups, bool nullable);
void use(Compiler *c, UseKind kind, uint32_t subject, uint32_t field);
void use_groups(Compiler *c, UseKind kind, const Set *groups, uint32_t field);

/* faults.c */
uint32_t reason_here(Compiler *c, ReasonKind kind, const char *what);
bool fault(Compiler *c, const char *what);
bool unsupported(Compiler *c, const char *format, ...) __attribute__((format(printf, 2, 3)));
noreturn void decline(Compiler *c, const char *what);
bool require(Compiler *c, Node *condition, const char *what);
bool require_non_null(Compiler *c, Value *value);
bool require_initialized(Compiler *c, Class *class);
/* Neither the JDK's nor Bromo's. */
bool is_users(const Frame *frame);
const char *method_display_name(Compiler *c, const Method *method);
/* The JDK's method through which the user's code came here; null in the user's own code. */
const Method *called_by_user(const Compiler *c);
noreturn void restart(Compiler *c);

typedef struct {
    Node *parent, *last;
    uint32_t uses, arrivals, field_stores;
} Checkpoint;

Checkpoint checkpoint(Compiler *c);
/* Takes back the nodes, uses and arrivals that were added since. */
void roll_back(Compiler *c, Checkpoint to);
/* Likewise for code that can only end in a fault, which needs no data. Gives the reason to fault with in its place. */
uint32_t discard_doomed(Compiler *c, Checkpoint start);

/* places.c */
Value job_object(Compiler *c);
Value mirror_of(Compiler *c, Class *class);
/* An array that the host makes for each launch. Edges with one `key` are the same. */
Value made_array(Compiler *c, Edge edge, uint64_t key);
Value string_constant(Compiler *c, const char *text);
/* Null unless the value is one of those. */
const char *literal_text(Compiler *c, Value value);
/* Adds a field to the shape. field_facts() does so for the fields that classes declare. */
void describe_field(Compiler *c, Field *field, int64_t offset);
FieldFacts *field_facts(Compiler *c, Field *field);
/* The reference in a field of one object, which the kernel never writes. VALUE_NONE if the chain is too long. */
Value single_reference(Compiler *c, uint32_t group, Field *field, bool constant);
/* What `load` may give, when it reads a field (or else an element) of one of `holders`. */
Value loaded_reference(Compiler *c, Node *load, const Set *holders, Field *field);
/* Notes a store to a field (or else an element) of one of `holders`. Returns whether any of them is the host's. */
bool note_store(Compiler *c, const Set *holders, Field *field, Value stored);
uint32_t fresh_group(Compiler *c, Class *class);
uint32_t header_region(Compiler *c, uint32_t *region, Cell cell);
Node *load_header(Compiler *c, uint32_t *region, Cell cell, Node *object);
uint32_t column_region(Compiler *c, const Set *groups, uint32_t field);

/* regions.c */
uint32_t array_region(Compiler *c, const Set *groups);
/* Whether what is stored in one group's arrays of references might be loaded from another's. */
bool stores_may_cross_groups(Compiler *c);
/* Whether the kernel may write an array that a merge has copied. */
bool writes_copied_array(Compiler *c);
void finish_shape(Compiler *c);

/* allocation.c */
uint32_t site_here(Compiler *c, const Class *class);
/* One that `context` and `position` name in every attempt. */
uint32_t site_at(Compiler *c, uint64_t context, uint32_t position, const Class *class);
bool new_object(Compiler *c, Class *class, Value *result);
/* Likewise, but a box does not gain an identity by it. */
bool new_instance(Compiler *c, Class *class, Value *result);
bool new_array(Compiler *c, Class *class, Node *length, Value *result);
bool new_nested_array(Compiler *c, Class *class, const Value *lengths, uint32_t dimensions, Value *result);
Object *object_copy(Compiler *c, const Object *object);
/* Gives the value as a reference or a primitive, putting a virtual object in memory. */
Value materialize(Compiler *c, Value value);
/* Makes these sites allocate in a more general way, and restarts. */
noreturn void escalate(Compiler *c, const Set *sites);
uint32_t scratch_region(Compiler *c, Cell cell);
Value scratch_row(Compiler *c, Value table, Node *index);

/* temporaries.c */
void separate_temporaries(Compiler *c);

/* objects.c */
/* A primitive in the one object of a group, as it is now. */
Value read_constant(Compiler *c, uint32_t group, int64_t offset, Cell cell);
bool get_field(Compiler *c, Value holder, Field *field, Value *result);
bool put_field(Compiler *c, Value holder, Field *field, Value value);
bool get_static(Compiler *c, Field *field, Value *result);
bool get_virtual(Compiler *c, Value holder, uint32_t position, Value *result);
void set_virtual(Compiler *c, Value holder, uint32_t position, Value value);
/* Null if the value may have several classes. */
Class *exact_class(Compiler *c, Value value);
/* Whether a reference, which belongs to one of its groups or is null, belongs to one of `groups`. */
Node *is_in_groups(Compiler *c, Value value, const Set *groups);
Node *is_instance(Compiler *c, Value value, Class *class);
bool check_cast(Compiler *c, Value *value, Class *class);
/* Until the kernel compares one, a box is only its value, and does not come from the JDK's caches. */
bool lacks_identity(const Compiler *c, const Class *class);
bool same_object(Compiler *c, Value x, Value y, Node **result);
/* Whether no other thread can reach the object, so that locking it does nothing. */
bool is_private(Compiler *c, Value value);
bool lock(Compiler *c, Value value);

/* arrays.c */
typedef struct {
    uint32_t region;
    Node *base, *index;
} Address;

bool array_length(Compiler *c, Value *array, Node **length);
/* Checks the index, and finds an element of an array that is not virtual. */
bool element_address(Compiler *c, Value *array, Node *index, Address *address);
bool array_load(Compiler *c, Value array, Node *index, Value *result);
bool array_store(Compiler *c, Value array, Node *index, Value value);

/* lengths.c */
/* The one length that the kernel may take all of these arrays to have, or null. */
Node *fixed_length(Compiler *c, const Set *groups);
noreturn void fix_short_lengths(Compiler *c);
/* Restarts if the length would be a constant once the host's short arrays had fixed lengths. */
void try_fixing_lengths(Compiler *c, const Node *length);
/* For the finished graph. */
void check_fixed_lengths(Compiler *c);

/* thread_locals.c */
/* Gives each known ThreadLocal its initial value, before the item starts. */
void start_thread_locals(Compiler *c);
bool get_thread_local(Compiler *c, Call *call);
/* Restarts without the thread-local values, if any of these sites makes a part of one. */
void give_up_thread_state(Compiler *c, const Set *sites, const char *why);
/* For a part of a thread-local value that the item is about to read. */
bool require_overwritten(Compiler *c, Node *is_own);
/* For an access to a scratch array, at this index of its region. */
bool check_thread_element(Compiler *c, Value array, Node *index, bool is_store);

/* draws.c */
Node *build_draw(Compiler *c);
/* For the finished graph. */
void number_draws(Graph *graph);

/* merge.c */
typedef enum { MERGE_FORWARD, MERGE_LOOP, MERGE_BY_VALUE } MergeKind;

typedef struct {
    MergeKind kind;
    Node *owner;        /* gets an out for each value that differs */
    uint32_t watermark; /* nodes with lower ids are visible after the merge */
    uint32_t heap_base; /* the objects below this keep their numbers */
    State state;        /* the result; objects already in its heap stay */
    NodeVec *inputs;    /* by arrival: what it passes for the outs */
    uint64_t signature; /* equal for merges whose outs mean the same */
} Merge;

void merge_arrivals(Compiler *c, Merge *merge, const Arrival *arrivals, uint32_t count);
/* For the one state that goes on from here. It needs no outs. */
void merge_alone(Compiler *c, Merge *merge, const State *state);
void pass_inputs(const Merge *merge, const Arrival *arrivals, uint32_t count);
/* A primitive that equals no other. */
Value unknown_like(Compiler *c, Value value);

/* control.c */
void open_label(Compiler *c, Label *label);
void arrive(Compiler *c, Label *label, Node *at, State state);
/* Jumps to the label with `result` as the only slot. */
void leave_with(Compiler *c, Label *label, Value result);
/* Goes on after the label's scope, with the merged heap. */
bool close_label(Compiler *c, Label *label, uint32_t heap_base, ValueVec *slots);
/* Likewise, for a label that leave_with() jumps to. */
bool close_with_result(Compiler *c, Label *label, uint32_t heap_base, Value *result);
/* Builds the current frame's method. Its returns arrive at the frame's exit. */
void parse_body(Compiler *c);

/* interpret.c */
Value pop_value(Compiler *c, uint32_t slots);
/* Any instruction that does not end a block. */
bool interpret(Compiler *c, const Instruction *instruction);
bool branch_condition(Compiler *c, const Instruction *instruction, Node **taken);
Class *constant_class(Compiler *c, uint32_t index);

/* calls.c */
bool invoke(Compiler *c, Call *call);
/* Selects the method by the receiver's class. */
bool invoke_virtual(Compiler *c, Call *call);
/* Calls a static method of a JDK class, or of Bromo's own jar. */
bool invoke_named(Compiler *c, const char *class, const char *name, const char *descriptor, const Value *arguments,
                  Value *result);
uint32_t argument_slots(const char *descriptor);
void enter_frame(Compiler *c, Frame *frame, Method *method, const Value *arguments, uint32_t slot_count);

/* inlining.c */
/* Restarts if that is not what has been done with the method so far. */
bool should_inline(Compiler *c, const Call *call);
/* The call began when the compiler had done `work_before`. */
void note_inlined(Compiler *c, Method *method, uint64_t work_before);
/* The methods that were passed this virtual object are then better inlined. */
void note_changed_object(Compiler *c, uint32_t object);
/* Restarts with more functions, if there can be any. */
void share_more_methods(Compiler *c);
/* For what only the item's own function can do. False if a recursion is in the way. */
bool inline_callers(Compiler *c);

/* functions.c */
bool call_function(Compiler *c, Call *call);
bool is_in_function(const Compiler *c);

/* strings.c */
bool may_build_text(Compiler *c);
bool concatenate(Compiler *c, MemberReference site, const Bootstrap *bootstrap, const Value *arguments, Value *result);

/* byte_views.c: get and set of a VarHandle that views a byte array. The handle is the first argument. */
bool is_byte_view(Compiler *c, Value handle, const char *descriptor);
bool access_byte_view(Compiler *c, const char *descriptor, const Value *arguments, Value *result);

/* digests.c */
bool get_digest(Compiler *c, Call *call);

/* lambdas.c */
bool invoke_dynamic(Compiler *c, uint32_t constant, Value *arguments, Value *result);
bool invoke_lambda(Compiler *c, Class *class, Call *call);
MemberReference handle_member(const ConstantPool *pool, uint32_t handle);
bool class_is_box(const Class *class);

/* groups.c */
#define GROUP_INTRINSICS "dev/bromo/Intrinsics"
Produced produce_group_intrinsic(Compiler *c, Call *call);
uint32_t shared_region(Compiler *c, Cell cell);
/* One that the whole group must reach together. */
Node *build_group_operation(Compiler *c, Op op, Type type, uint32_t input_count, Node *const *inputs);

/* switches.c */
bool switch_on_patterns(Compiler *c, MemberReference site, const Class *context, const Value *arguments, Value *result);

/* records.c */
bool invoke_record_method(Compiler *c, const char *name, const ConstantPool *pool, const Bootstrap *bootstrap,
                          Value *arguments, Value *result);

/* mirrors.c: Object.getClass, Class.getSuperclass, getComponentType and isInstance, and Array.newInstance. */
bool get_class(Compiler *c, Call *call);
bool get_superclass(Compiler *c, Call *call);
bool get_component_type(Compiler *c, Call *call);
bool is_instance_of_mirror(Compiler *c, Call *call);
bool new_array_of_mirror(Compiler *c, Call *call);

/* The producers, in the order that they are asked, and their helpers. */
Produced produce_intrinsic(Compiler *c, Call *call);
Produced produce_atomic(Compiler *c, Call *call);
Produced produce_buffer_access(Compiler *c, Call *call);
Produced produce_segment_method(Compiler *c, Call *call);
Produced produce_unsafe_warning(Compiler *c, Call *call);
Produced produce_substitution(Compiler *c, Call *call);
Produced produce_from_bytecode(Compiler *c, Call *call);
bool invoke_var_handle(Compiler *c, const char *name, const char *descriptor, Value *arguments, Value *result);
bool is_segment_address(const Field *field);

static inline Produced produced(bool returned) {
    return returned ? PRODUCER_RETURNED : PRODUCER_FAULTED;
}

static inline uint32_t bootstrap_argument(const Bootstrap *bootstrap, size_t position) {
    return bootstrap->arguments[position];
}

static inline Object *object_of(const Compiler *c, Value value) {
    return c->heap.items[value.object];
}

/* Whether changing, locking or comparing it would go wrong. */
static inline bool may_be_copy(const Object *object) {
    return object->frozen || object->origin.kind == VALUE_REFERENCE;
}

static inline Group *group_at(const Compiler *c, uint32_t index) {
    return &c->shape->groups.items[index];
}

#define set_each(item, set) for (const uint32_t *item = (set)->items; item != (set)->items + (set)->count; item++)
