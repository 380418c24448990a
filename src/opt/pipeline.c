#include "opt/passes.h"

enum { MAX_CLEANUP_ROUNDS = 8, MAX_LOOP_CHANGES = 16 };

static bool clean_up(Optimizer *o);
static bool inline_and_clean_up(Optimizer *o);
static bool interchange_and_tidy(Optimizer *o);
static bool fork_graph(Optimizer *o);
static bool split_rows_and_prove(Optimizer *o);
static bool resolve_stream_races(Optimizer *o);

static const Pass cleanups[] = {
    {"dce", remove_dead_code}, /* first, since it drops the functions of abandoned parses */
    {"accesses", analyze_accesses}, {"simplify", simplify},      {"relax", relax_arithmetic},
    {"flatten", flatten_branches},  {"hoist", hoist_invariants},
};

/* What an item computes, whatever the device. */
static const Pass preparation[] = {
    {"cleanup", clean_up},         {"inline", inline_and_clean_up}, /* needs the functions' true sizes */
    {"fences", fence_atomics},                                      /* needs to know which results are used */
    {"indices", simplify_indices}, {"prove", prove_guards},         {"loops", canonicalize_loops},
};

/* How the device runs it. */
static const Pass pipeline[] = {
    {"interchange", interchange_and_tidy},
    {"races", resolve_stream_races}, /* before lanes are involved, which share an item's locations */
    {"fusion", check_fusion},
    {"independence", find_independent_loops},
    {"defer", defer_stores},
    {"rows", split_rows_and_prove}, /* the dependence test knows only divisions */
    {"mapping", choose_mapping},    /* needs to know which guards remain */
    {"panels", pack_panels},
    {"prove", prove_guards}, /* again, since those changed the loops */
    {"barriers", check_barriers},
    {"meter", meter_loops},
    {"undefer", review_deferred_stores},
    {"abandon", allow_abandoning},
    {"marks", mark_writes},    /* last of the rewrites: its stores would confuse the dependence tests */
    {"dce", remove_dead_code}, /* no more than this: moving code could put a proof out of the analysis's reach */
    {"skim", skim_loops},
    {"arithmetic", prove_arithmetic},
    {"recheck", recheck_proofs},
    {"compact", compact_tables},
    {"accesses", analyze_accesses},
    {"fork", fork_graph},
    {"fission", loop_over_lanes},
    {"tiles", tile_grid},
    {"teams", form_teams},
    {"jam", jam_copies},
    {"divide", multiply_to_divide},
    {"localize", localize_scratch},
};

/* Each is tried only once those before it have nothing left to do. */
static const Pass loop_forms[] = {
    {"exits", reshape_exits},
    {"limits", merge_limits},
    {"rotate", rotate_loops},
    {"unflatten", unflatten_tiles},
    {"strips", merge_strips}, /* needs the steps as they were written */
    {"induction", normalize_loops},
    {"speculate", speculate_updates},
    {"promote", promote_elements},
    {"keys", carry_best_keys},
    {"doubling", bound_doubling_strides},
};

static void tidy(Optimizer *o) {
    clean_up(o);
    /* A loop that is shown to run lets more out of the loops around it. */
    if (prove_guards(o) && clean_up(o))
        prove_guards(o);
}

bool canonicalize_loops(Optimizer *o) {
    bool has_loops = false;
    tree_each (node, o->graph->functions.items[0])
        has_loops |= node->op == OP_LOOP;
    if (!has_loops || o->is_explicit)
        return false;
    tidy(o);
    const Pass *pass = loop_forms;
    for (int changes = 0; pass < loop_forms + COUNT_OF(loop_forms) && changes < MAX_LOOP_CHANGES;) {
        bool changed = pass->run(o);
        graph_verify(o->graph, pass->name);
        if (changed)
            tidy(o);
        if (changed && o->dump)
            o->dump(o->dump_context, pass->name, o->graph);
        changes += changed;
        pass = changed ? loop_forms : pass + 1;
    }
    return true;
}

static bool inline_and_clean_up(Optimizer *o) {
    bool changed = inline_functions(o);
    if (changed)
        clean_up(o);
    return changed;
}

static bool split_rows_and_prove(Optimizer *o) {
    bool changed = split_rows(o);
    if (changed)
        prove_guards(o);
    return changed;
}

static bool interchange_and_tidy(Optimizer *o) {
    if (!interchange_loops(o))
        return false;
    clean_up(o);
    prove_guards(o);
    return true;
}

static bool resolve_stream_races(Optimizer *o) {
    return !o->is_explicit && resolve_races(o);
}

static bool fork_graph(Optimizer *o) {
    o->checked = graph_copy(o->graph->arena, o->graph);
    return false;
}

static bool clean_up(Optimizer *o) {
    bool changed = true, has_changed = false;
    for (int round = 0; changed && round < MAX_CLEANUP_ROUNDS; round++) {
        changed = false;
        for (const Pass *pass = cleanups; pass < cleanups + COUNT_OF(cleanups); pass++) {
            changed |= pass->run(o);
            graph_verify(o->graph, pass->name);
        }
        has_changed |= changed;
    }
    remove_dead_code(o);
    analyze_accesses(o);
    return has_changed;
}

static const Pass *find_pass(const Pass *passes, size_t count, const char *name) {
    for (const Pass *pass = passes; pass < passes + count; pass++)
        if (same_text(pass->name, name))
            return pass;
    return NULL;
}

const Pass *pass_named(const char *name) {
    const Pass *pass = find_pass(cleanups, COUNT_OF(cleanups), name);
    pass = pass ? pass : find_pass(preparation, COUNT_OF(preparation), name);
    pass = pass ? pass : find_pass(loop_forms, COUNT_OF(loop_forms), name);
    return pass ? pass : find_pass(pipeline, COUNT_OF(pipeline), name);
}

void pass_run(Optimizer *o, const Pass *pass) {
    bool changed = pass->run(o);
    graph_verify(o->graph, pass->name);
    if (o->dump && (changed || pass->run == clean_up))
        o->dump(o->dump_context, pass->name, o->graph);
}

void prepare_graph(Optimizer *o) {
    o->graph->parsed_nodes = o->graph->node_count;
    for (const Pass *pass = preparation; pass < preparation + COUNT_OF(preparation); pass++)
        pass_run(o, pass);
}

void schedule_graph(Optimizer *o) {
    for (const Pass *pass = pipeline; pass < pipeline + COUNT_OF(pipeline); pass++)
        pass_run(o, pass);
}

void optimize(Optimizer *o) {
    prepare_graph(o);
    schedule_graph(o);
}
