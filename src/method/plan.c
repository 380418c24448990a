/* Compiles a method's graph into a plan. */
#include "method/steps.h"

enum { MAX_STEPS = 200 };

static void tidy(Optimizer *o) {
    pass_run(o, pass_named("cleanup"));
    pass_run(o, pass_named("prove"));
}

void prepare_method(Optimizer *o) {
    Graph *graph = o->graph;
    o->is_nest = true;
    pass_run(o, pass_named("cleanup"));
    pass_run(o, pass_named("inline"));
    pass_run(o, pass_named("prove"));
    pass_run(o, pass_named("loops"));
    tidy(o);
    compact_tables(o);
    uint32_t arg_count = graph->args.count;
    for (uint32_t i = 0; i < graph->regions.count; i++)
        if (graph->regions.items[i].written_shared)
            graph_arg(graph, TYPE_I64, ARG_DIRTY_BIAS, i, 0);
    o->args = memcpy(arena_array(graph->arena, int64_t, graph->args.count), o->args, arg_count * sizeof *o->args);
    graph_reason(graph, REASON_JAVA, "an assumption fails, such as that two arrays differ");
    o->checked = graph;
}

/* Leaving a scope at the end of the item is leaving the item, which is the form that loop mapping looks for. */
static bool unwrap_last_scope(Optimizer *o) {
    Node *root = o->graph->functions.items[0], *scope = root->last->previous;
    if (root->last->op != OP_JUMP || !scope || scope->op != OP_SCOPE || scope->outs.count || scope->last->op != OP_JUMP)
        return false;
    tree_each (jump, scope)
        jump->target = jump->target == scope ? root : jump->target;
    node_remove(root->last);
    node_unwrap(scope);
    return true;
}

/* Gives the graph that launches analyse. */
static const Graph *optimize_step(const PlanRequest *r, Graph *graph, const Step *step, const Sizing *sizing,
                                  ClaimVec *claims) {
    Optimizer o = {.graph = graph,
                   .machine = r->device->machine,
                   .args = arena_array(r->arena, int64_t, graph->args.count),
                   .items = sizing->items,
                   .skips_items = step->is_trimmed && sizing->stride == 1,
                   .is_nest = true,
                   .dump = r->dump,
                   .dump_context = r->context};
    fill_arguments(graph, find_sources(r->arena, r->graph, graph), sizing->settings, r->call.args, o.args);
    graph_verify(graph, "extraction");
    if (r->dump)
        r->dump(r->context, "extraction", graph);
    tidy(&o);
    pass_run(&o, pass_named("loops"));
    while (unwrap_last_scope(&o)) {
    }
    graph_each (node, graph)
        node->flags &= node->op == OP_STORE ? ~(unsigned)NODE_UNIQUE : ~0U;
    optimize(&o);
    *claims = o.claims;
    return o.checked;
}

static bool writes_shared(const Graph *graph) {
    vec_each (region, &graph->regions)
        if (region->written_shared)
            return true;
    return false;
}

static void compile_step(const PlanRequest *r, MethodPlan *plan, Cutter *cutter, const Piece *piece, Step *step) {
    *step = (Step){piece->first, piece->last, .is_trimmed = piece_is_trimmed(piece), .reductions = piece->reductions};
    if (piece->kept)
        step->counted = *counted_loop(cutter->dependences, piece->first);
    Graph *graph = extract_piece(r->arena, plan, piece, step);
    Sizing sizing = size_step(cutter, piece, step);
    ClaimVec claims;
    step->graph = graph_copy(r->home, optimize_step(r, graph, step, &sizing, &claims));
    vec_each (claim, &claims)
        vec_push(r->home, &step->claims, claim_copy(r->home, claim));
    step->sources = find_sources(r->home, plan->graph, step->graph);
    vec_detach(r->home, &step->reductions);
    vec_detach(r->home, &step->variables);
    vec_detach(r->home, &step->exits);
    step->code = r->load(r->context, graph);
}

/* A launch that is committed part-way must be able to go on from a new image, which has none of its new objects. */
static bool must_be_atomic(const Graph *graph) {
    vec_each (region, &graph->regions)
        if (region->written && region->kind == REGION_HEADER)
            return true;
    return false;
}

static void compile_steps(const PlanRequest *r, MethodPlan *plan, Cutter *cutter, const PieceList *pieces) {
    Graph *graph = r->graph;
    vec_reserve(r->home, &plan->steps, pieces->count);
    graph->may_fault = graph->faults_late = must_be_atomic(graph);
    graph->moves_only_old_references = !graph->faults_late;
    bool wrote = false;
    vec_each (piece, pieces) {
        Step *step = &plan->steps.items[plan->steps.count++];
        compile_step(r, plan, cutter, piece, step);
        if (!plan->first_step[piece->first->id])
            plan->first_step[piece->first->id] = plan->steps.count;
        wrote |= writes_shared(step->graph);
        graph->may_fault |= step->graph->may_fault;
        graph->faults_late |= step->graph->may_fault && (wrote || enclosing_loop(piece->first));
    }
}

static const char *first_line(Arena *arena, const char *text) {
    return arena_string(arena, text, strcspn(text, "\n"));
}

/* A loop whose body cannot be compiled is gone from the graph, and only a check that it does not run is left. */
static const char *why_sequential(const PlanRequest *r, const char *notes) {
    graph_each (node, r->graph)
        if (node_has(node, FAULTS) && is_check(node) && r->graph->reasons.items[node->value].kind == REASON_OBSTACLE &&
            !*notes)
            return r->graph->reasons.items[node->value].text;
    return *notes ? first_line(r->arena, notes) : "it has no loop that is long enough to share out";
}

static const char *find_obstacle(const PlanRequest *r, const Cut *cut, const char *notes) {
    vec_each (region, &r->graph->regions)
        if (region->synchronizes && (region->read || region->written))
            return "it uses an atomic variable or a seeded random generator, whose steps must keep their order";
    if (r->graph->reads_volatile && r->call.ranges->unbounded)
        return "it reads a volatile field, and has a loop that may be waiting for that to change";
    if (pieces_share_scratch(r->graph, &cut->pieces))
        return "its kernels would share an array that it makes deep inside its loops";
    if (cut->pieces.count > MAX_STEPS)
        return "it has too many loops";
    if (!cut->has_parallel_loop && !r->program->root_was_produced)
        return why_sequential(r, notes);
    return cut->loses ? arena_format(r->arena, "too little of it is parallel for %s", r->device->name) : NULL;
}

bool needs_shared_arrays(const PlanRequest *r) {
    Cut cut = cut_method(cutter_new(r->arena, &(MethodPlan){r->graph, r->device, r->relaxed}, &r->call));
    return pieces_share_scratch(r->graph, &cut.pieces);
}

void plan_compile(const PlanRequest *r, MethodPlan **result) {
    Arena *home = r->home;
    MethodPlan *plan = arena_new(home, MethodPlan);
    *plan = (MethodPlan){r->graph, r->device, r->relaxed, r->must_pay, .lock = PTHREAD_MUTEX_INITIALIZER};
    *result = plan;
    plan->first_step = arena_array(home, uint32_t, r->graph->node_count);
    plan->slots = arena_array(home, uint32_t, r->graph->node_count);
    Cutter *cutter = cutter_new(r->arena, plan, &r->call);
    Cut cut = cut_method(cutter);
    plan->signature = cut.signature;
    plan->loses = cut.loses;
    plan->notes =
        arena_format(home, "%s", r->is_stream ? "" : explain_sequential_loops(cutter, &cut.pieces, r->program));
    const char *obstacle = find_obstacle(r, &cut, plan->notes);
    if (obstacle)
        plan->declined = arena_format(home, "%s", obstacle);
    else
        compile_steps(r, plan, cutter, &cut.pieces);
    plan->last_key = arena_array(home, int64_t, r->graph->args.count);
    plan->last_sizings = empty_sizings(home, plan);
}

void plan_release(MethodPlan *plan) {
    vec_each (step, &plan->steps)
        if (step->code)
            plan->device->backend->unload(plan->device, step->code);
    pthread_mutex_destroy(&plan->lock);
}

const char *plan_declined(const MethodPlan *plan) {
    return plan->declined;
}

const char *plan_notes(const MethodPlan *plan) {
    return plan->notes;
}
