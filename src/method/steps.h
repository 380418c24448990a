/* What the files that compile and run a plan share. */
#pragma once

#include "method/pieces.h"
#include "method/plan.h"

/* A kernel takes what the host works out as the fields (where range analysis may rely on the value) or the references
 * (where it may not) of an object that no shape has. */
enum { HOST_OBJECT = (1 << 28) - 2 };
enum {
    SETTING_LOW = 0,                     /* of each dimension's box */
    SETTING_EXTENT = MAX_DIMENSIONS,     /* likewise */
    SETTING_ROUNDS = 2 * MAX_DIMENSIONS, /* iterations that each item of a reduction takes */
    SETTING_ITEMS,
    SETTING_SLOTS,    /* the address of the values that kernels leave for each other and for the host */
    SETTING_PARTIALS, /* that of each item's share of each reduction */
    SETTING_PRIVATE,  /* for each private array: the first element that is written, and how many are */
    SETTING_VARIABLES =
        SETTING_PRIVATE + 2 * MAX_PRIVATE_ARRAYS /* for each of the host's values: itself, and its least and greatest */
};
enum { SETTINGS_PER_VARIABLE = 3 };
/* A reduction over one loop has rows of items this long. */
enum { REDUCTION_ROW = 128 };
#define NO_POSITION INT64_MAX

typedef struct {
    Node *jump;
    uint32_t first_slot; /* of its inputs */
} Exit;

/* A piece, as a kernel. */
typedef struct {
    Node *first, *last;
    CountedLoop counted; /* if it is part of a loop */
    bool is_trimmed;     /* the items are those of the iterations that this run of the loop has */
    ReductionVec reductions;
    NodeVec variables;
    Vec(Exit) exits;
    uint32_t exit_slot; /* holds 1 + the exit that was taken, or 0 */
    Graph *graph;       /* as launches analyse it */
    ClaimVec claims;
    uint32_t *sources; /* by argument: its slot in the method's graph, or NO_INDEX */
    Code *code;
} Step;

/* A step, for one call. */
typedef struct {
    Range items;
    int64_t origin, stride; /* the items of the loop's iteration i start at origin + i * stride */
    double work;
    bool unbounded;
    int64_t *settings;
} Sizing;

struct MethodPlan {
    const Graph *graph;
    Device *device;
    bool relaxed, must_pay;
    uint64_t signature;
    bool loses; /* as its cut does */
    const char *declined, *notes;
    Vec(Step) steps;
    uint32_t *first_step; /* by node id: 1 + the first step that starts there */
    uint32_t *slots;      /* by node id: 1 + the slot where a kernel leaves it */
    uint32_t slot_count;
    /* The last call that was checked, since the next is usually like it. */
    pthread_mutex_t lock;
    int64_t *last_key;
    Sizing *last_sizings;
    bool has_last, last_fits;
};

/* extract.c: builds the graph of a piece, and fills in the step's variables and exits. */
Graph *extract_piece(Arena *arena, MethodPlan *plan, const Piece *piece, Step *step);
/* Values that each item leaves: one for each reduction, and a position for each that picks. */
uint32_t partial_count(const ReductionVec *reductions);

/* sizes.c */
Cutter *cutter_new(Arena *arena, const MethodPlan *plan, const PlanCall *call);
Sizing size_step(Cutter *cutter, const Piece *piece, const Step *step);
/* Null unless the plan fits. */
Sizing *size_plan(Arena *arena, MethodPlan *plan, const PlanCall *call);
Sizing *empty_sizings(Arena *arena, const MethodPlan *plan);
/* For each of a kernel's arguments, its slot in the method's graph, or NO_INDEX. */
uint32_t *find_sources(Arena *arena, const Graph *method, const Graph *kernel);
void fill_arguments(const Graph *graph, const uint32_t *sources, const int64_t *settings, const int64_t *method_args,
                    int64_t *args);

/* explain.c: a line for each loop that is no piece's dimension because of a dependence. */
const char *explain_sequential_loops(Cutter *cutter, const PieceList *pieces, const Program *program);

static inline uint32_t setting_count(const Step *step) {
    return SETTING_VARIABLES + SETTINGS_PER_VARIABLE * step->variables.count;
}

static inline bool is_setting(const Arg *arg) {
    return (arg->kind == ARG_FIELD || arg->kind == ARG_REFERENCE) && arg->subject == HOST_OBJECT;
}

static inline bool piece_is_trimmed(const Piece *piece) {
    return piece->dimension_count && piece->dimensions->counted->loop == piece->first && !piece->reductions.count;
}
