/* The passes over a graph. Each returns whether it changed anything. */
#pragma once

#include "ir/builder.h"
#include "opt/claims.h"

/* How a device runs items. */
typedef struct {
    bool is_vector;     /* few threads with lanes in lockstep, rather than very many threads */
    bool runs_in_place; /* it may write straight to pinned Java arrays */
    bool has_shuffles;
    bool has_teams;        /* even without shuffles: its target sends them through memory */
    bool has_local_memory; /* see REGION_LOCAL */
    bool has_watchdog;     /* a display shares it, and a kernel that runs for long gets it reset */
    size_t lane_scratch;   /* unless 0, the most scratch memory that each lane of a vector should have, in bytes */
} Machine;

/* In the operations of Ranges.work: what one thread may do under a watchdog. Some tenths of a second. */
#define WATCHDOG_WORK 3e7

typedef struct {
    Graph *graph;
    /* Set by the "fork" pass to a copy of the graph, which is what launches analyse. The passes after it keep what
     * each item does, but would hide that from the analysis. */
    Graph *checked;
    Machine machine;
    /* The launch that the kernel is compiled for. Passes may rely on anything that ranges_analyze() shows from
     * these, by leaving a proven guard: each launch checks those again. */
    int64_t *args;
    ClaimVec claims;   /* what else each launch must check */
    bool for_any_args; /* the analysis is not told them */
    Range items;
    bool skips_items; /* launches may leave out some of their range */
    bool is_nest;     /* of an offloaded method: its items are known to be independent, and it shares their marks */
    bool is_explicit, is_fused; /* as the job's flags */
    void (*dump)(void *context, const char *stage, const Graph *graph);
    void *dump_context;
} Optimizer;

typedef struct {
    const char *name;
    bool (*run)(Optimizer *o);
} Pass;

/* The whole pipeline, its two halves, and its passes by name. */
void optimize(Optimizer *o);
void prepare_graph(Optimizer *o);
void schedule_graph(Optimizer *o);
const Pass *pass_named(const char *name);
void pass_run(Optimizer *o, const Pass *pass);

/* Brings loops into the one form that later passes know, and proves what guards it can. */
bool canonicalize_loops(Optimizer *o);
bool analyze_accesses(Optimizer *o);
bool simplify(Optimizer *o);
bool inline_functions(Optimizer *o);
bool flatten_branches(Optimizer *o);
bool hoist_invariants(Optimizer *o);
bool normalize_loops(Optimizer *o);
bool promote_elements(Optimizer *o);
bool bound_doubling_strides(Optimizer *o);
bool carry_best_keys(Optimizer *o);
bool relax_arithmetic(Optimizer *o);
bool remove_dead_code(Optimizer *o);
bool simplify_indices(Optimizer *o);
bool split_rows(Optimizer *o);
bool prove_guards(Optimizer *o);
bool prove_arithmetic(Optimizer *o);
bool recheck_proofs(Optimizer *o);
bool fence_atomics(Optimizer *o);
bool resolve_races(Optimizer *o);
bool find_independent_loops(Optimizer *o);
bool defer_stores(Optimizer *o);
/* Once the mapping and the faults are settled: stops deferring where that is needless or too costly. */
bool review_deferred_stores(Optimizer *o);
bool reshape_exits(Optimizer *o);
bool merge_limits(Optimizer *o);
bool rotate_loops(Optimizer *o);
bool unflatten_tiles(Optimizer *o);
bool merge_strips(Optimizer *o);
bool speculate_updates(Optimizer *o);
bool choose_mapping(Optimizer *o);
bool pack_panels(Optimizer *o);
bool skim_loops(Optimizer *o);
bool meter_loops(Optimizer *o);
bool allow_abandoning(Optimizer *o);
bool mark_writes(Optimizer *o);
bool compact_tables(Optimizer *o);
bool interchange_loops(Optimizer *o);
bool tile_grid(Optimizer *o);
bool form_teams(Optimizer *o);
bool jam_copies(Optimizer *o);
bool check_fusion(Optimizer *o);
bool check_barriers(Optimizer *o);
bool loop_over_lanes(Optimizer *o);
bool localize_scratch(Optimizer *o);
bool multiply_to_divide(Optimizer *o);

/* The value of an ARG_MULTIPLIER or an ARG_SHIFT. */
int64_t division_constant(ArgKind kind, int64_t divisor);

/* Ranges for the launch that the kernel is compiled for. */
Ranges *current_ranges(const Optimizer *o);
/* Adds a guard that confirm_assumption() must settle, with ranges taken afterwards. */
Node *build_assumption(Builder *b, Node *condition);
/* Keeps the guard, as proven, if it holds; otherwise removes it. */
bool confirm_assumption(const Ranges *ranges, Node *guard);
/* Both at once: whether low <= value <= high at `b`, in this launch and so in all that fit. */
bool assume_between(Optimizer *o, Builder *b, Node *value, int64_t low, int64_t high);

/* After the fork: makes each launch check that `x < y` is `holds`. Both are constants, arguments or indices of
 * `checked`. */
void assume_less(Optimizer *o, Node *x, Node *y, bool holds);
