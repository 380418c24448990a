#include "opt/passes.h"

enum { MAX_CLEANUP_ROUNDS = 8 };

static bool clean_up(Optimizer *o);
static bool interchange_and_tidy(Optimizer *o);
static bool fork_graph(Optimizer *o);
static bool resolve_stream_races(Optimizer *o);

static const Pass cleanups[] = {
    {"dce", remove_dead_code}, /* first, since it drops the functions of abandoned parses */
    {"accesses", analyze_accesses}, {"simplify", simplify},      {"relax", relax_arithmetic},
    {"flatten", flatten_branches},  {"hoist", hoist_invariants},
};

static const Pass pipeline[] = {
    {"cleanup", clean_up},
    {"fences", fence_atomics}, /* needs to know which results are used */
    {"rows", split_rows},
    {"prove", prove_guards},
    {"interchange", interchange_and_tidy},
    {"races", resolve_stream_races}, /* before lanes are involved, which share an item's locations */
    {"spread", spread_loops},        /* needs to know which guards remain */
    {"scalar", choose_scalar},
    {"panels", pack_panels},
    {"prove", prove_guards}, /* again, since those changed the loops */
    {"fusion", check_fusion},
    {"barriers", check_barriers},
    {"meter", meter_loops},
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

/* Offloaded methods go through these first (method/plan.c). */
static const Pass for_methods[] = {{"induction", normalize_loops}, {"promote", promote_elements}};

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
    bool changed = true;
    for (int round = 0; changed && round < MAX_CLEANUP_ROUNDS; round++) {
        changed = false;
        for (const Pass *pass = cleanups; pass < cleanups + COUNT_OF(cleanups); pass++) {
            changed |= pass->run(o);
            graph_verify(o->graph, pass->name);
        }
    }
    remove_dead_code(o);
    return analyze_accesses(o);
}

const Pass *pass_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(cleanups) + COUNT_OF(pipeline); i++) {
        const Pass *pass = i < COUNT_OF(cleanups) ? &cleanups[i] : &pipeline[i - COUNT_OF(cleanups)];
        if (same_text(pass->name, name))
            return pass;
    }
    for (const Pass *pass = for_methods; pass < for_methods + COUNT_OF(for_methods); pass++)
        if (same_text(pass->name, name))
            return pass;
    return NULL;
}

void pass_run(Optimizer *o, const Pass *pass) {
    bool changed = pass->run(o);
    graph_verify(o->graph, pass->name);
    if (o->dump && (changed || pass->run == clean_up))
        o->dump(o->dump_context, pass->name, o->graph);
}

void optimize(Optimizer *o) {
    o->graph->parsed_nodes = o->graph->node_count;
    for (const Pass *pass = pipeline; pass < pipeline + COUNT_OF(pipeline); pass++)
        pass_run(o, pass);
}
