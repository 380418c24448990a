/* Runs a group on one core. Each stretch of code between barriers becomes a loop over the group's lanes, a vector at a
 * time, and the constructs that hold barriers stay outside those loops. A value that a later stretch needs is computed
 * again if that is cheap; otherwise it waits in memory, where each vector of lanes has a part of its own. */
#include "opt/barriers.h"
#include "opt/loops.h"
#include "opt/uniformity.h"

/* The widest vector has the second of these lanes, and the narrowest the first. */
enum { FEWEST_LANES = 8, MOST_LANES = 64, RECOMPUTED_DEPTH = 6 };

typedef struct {
    Cloner cloner; /* its builder adds to the end */
    Node *start;   /* what goes before it is outside */
    Node *lane;
    Node *part; /* numbers the vector's part of scratch memory */
} Stretch;

typedef struct {
    Node *outside;  /* its copy, if that is in no stretch */
    Stretch *home;  /* otherwise, the stretch that has it */
    uint32_t place; /* 1 + its index in memory */
} Copy;

typedef struct {
    Optimizer *o;
    Graph *graph;
    const Lanes *lanes;
    Copy *copies; /* by id, for the original nodes */
    Builder b;
    Stretch *open;
    uint32_t parts;
    uint32_t regions[2][TYPE_COUNT]; /* 1 + that for uniform values, and for the others */
    Region *scratch;                 /* the regions as they were */
} Fission;

static bool is_uniform(const Fission *f, const Node *value) {
    return lanes_uniform(f->lanes[value->id]);
}

static Stretch *open_stretch(Fission *f) {
    if (f->open)
        return f->open;
    Graph *graph = f->graph;
    Builder scope = build_scope(&f->b);
    Node *loop = build_node(&scope, OP_LOOP, TYPE_VOID, 1, (Node *[]){build_int(&scope, 0)});
    Node *first = node_add_out(graph, loop, TYPE_I32);
    Builder body = builder_in(graph, loop);
    Builder exit =
        build_when(&body, build_not(&body, build_with_const(&body, OP_LT, first, graph->schedule.group_size)));
    build_jump(&exit, scope.parent, 0, NULL);
    Node *next = build_binary(&body, OP_ADD, first, graph_index(graph, OP_LANE_COUNT));
    body = builder_before(graph, build_jump(&body, loop, 1, &next));
    Stretch *stretch = f->open = arena_new(graph->arena, Stretch);
    stretch->start = scope.parent;
    stretch->lane = build_binary(&body, OP_ADD, first, graph_index(graph, OP_LANE));
    stretch->part = build_with_const(&body, OP_USHR, first, __builtin_ctz(FEWEST_LANES));
    if (graph->schedule.group_size % MOST_LANES)
        body = build_if(&body, build_with_const(&body, OP_LT, stretch->lane, graph->schedule.group_size));
    stretch->cloner.b = body;
    return stretch;
}

static Builder outside(const Fission *f) {
    return f->open ? builder_before(f->graph, f->open->start) : f->b;
}

/* A launch lays scratch memory out by the other graph, so that gets the region too. */
static uint32_t add_region(Fission *f, bool uniform, Type type) {
    uint32_t region = graph_region(f->graph, uniform ? REGION_SHARED : REGION_SCRATCH, type_cell(type));
    graph_region(f->o->checked, uniform ? REGION_SHARED : REGION_SCRATCH, type_cell(type));
    if (!uniform)
        graph_arg(f->o->checked, TYPE_I64, ARG_BASE, region, 0);
    if (!uniform)
        graph_arg(f->graph, TYPE_I64, ARG_BASE, region, 0);
    return region;
}

/* Stores `stored`, or else loads, at the place of `value`. */
static Node *access_place(Fission *f, Builder *b, const Stretch *stretch, const Node *value, Node *stored) {
    bool uniform = is_uniform(f, value), is_flag = value->type == TYPE_BOOL;
    uint32_t *known = &f->regions[!uniform][is_flag ? TYPE_I32 : value->type], *place = &f->copies[value->id].place;
    *known = *known ? *known : add_region(f, uniform, value->type) + 1;
    Region *region = &f->graph->regions.items[*known - 1];
    if (!*place) {
        *place = region->fixed + 1;
        f->o->checked->regions.items[*known - 1].fixed = region->fixed += uniform ? 1 : f->parts;
    }
    Node *base = uniform ? graph_const(f->graph, TYPE_I64, 0) : build_region_base(b, *known - 1);
    Node *index = build_with_const(b, OP_ADD, uniform ? build_int(b, 0) : stretch->part, *place - 1);
    if (!stored) {
        Node *loaded = build_load(b, *known - 1, base, index);
        return is_flag ? build_with_const(b, OP_EQ, loaded, 1) : loaded;
    }
    stored = is_flag ? build_select(b, stored, build_int(b, 1), build_int(b, 0)) : stored;
    build_store(b, *known - 1, base, index, stored)->flags |= NODE_FRESH;
    return NULL;
}

static Node *load_saved(Fission *f, Builder *b, Node *value) {
    Copy *copy = &f->copies[value->id];
    if (!copy->place && copy->home)
        access_place(f, &copy->home->cloner.b, copy->home, value, clone_of(&copy->home->cloner, value));
    return access_place(f, b, f->open, value, NULL);
}

static bool is_outside(const Fission *f, const Node *value) {
    return node_has(value, FLOATS) ? value->op != OP_LANE : f->copies[value->id].outside != NULL;
}

static bool is_cheap(const Fission *f, const Node *value, int depth) {
    if (is_outside(f, value) || value->op == OP_LANE)
        return true;
    bool cheap = depth > 0 && node_has(value, PURE) && !type_is_real(value->type) &&
                 ((value->op != OP_DIV && value->op != OP_REM) || value->inputs[1]->op == OP_CONST);
    for (uint32_t i = 0; cheap && i < value->input_count; i++)
        cheap = is_cheap(f, value->inputs[i], depth - 1);
    return cheap;
}

/* For a uniform value that no open stretch has. */
static Node *value_outside(Fission *f, Node *value) {
    Builder b = outside(f);
    return node_has(value, FLOATS) ? value
           : is_outside(f, value)  ? f->copies[value->id].outside
                                   : load_saved(f, &b, value);
}

static Node *value_inside(Fission *f, Node *value) {
    Stretch *stretch = open_stretch(f);
    Cloner *cloner = &stretch->cloner;
    if (clone_of(cloner, value) != value)
        return clone_of(cloner, value);
    if (value->op == OP_LANE) {
        clone_as(cloner, value, stretch->lane);
    } else if (is_outside(f, value) || is_uniform(f, value)) {
        clone_as(cloner, value, value_outside(f, value));
    } else if (is_cheap(f, value, RECOMPUTED_DEPTH)) {
        for (uint32_t i = 0; i < value->input_count; i++)
            value_inside(f, value->inputs[i]);
        clone_node(cloner, value);
    } else {
        clone_as(cloner, value, load_saved(f, &cloner->b, value));
    }
    return clone_of(cloner, value);
}

static void move_to_own_part(Fission *f, Node *access) {
    const Region *region = node_has(access, READS | WRITES) ? &f->scratch[access->value] : NULL;
    if (!region || region->kind != REGION_SCRATCH)
        return;
    Builder b = builder_before(f->graph, access);
    Node *size = build_int(&b, (int32_t)region->fixed);
    if (region->scaled)
        size = build_binary(
            &b, OP_ADD, size,
            build_with_const(&b, OP_MUL, graph_arg(f->graph, TYPE_I32, ARG_SCRATCH_LIMIT, 0, 0), region->scaled));
    access->inputs[1] = build_binary(&b, OP_ADD, access->inputs[1], build_binary(&b, OP_MUL, f->open->part, size));
}

static void copy_inside(Fission *f, Node *root) {
    for (Node *user = root; user; user = user == root ? root->first : node_following(root, user))
        for (uint32_t i = 0; i < user->input_count; i++)
            if (!node_within(user->inputs[i], root))
                value_inside(f, user->inputs[i]);
    Node *copy = clone_node(&open_stretch(f)->cloner, root);
    for (Node *inner = copy; inner; inner = inner == copy ? copy->first : node_following(copy, inner))
        move_to_own_part(f, inner);
    f->copies[root->id].home = f->open;
    vec_each (out, &root->outs)
        f->copies[(*out)->id].home = f->open;
}

/* What could trap must not move ahead of the guards in an open stretch. */
static bool goes_outside(const Fission *f, const Node *node) {
    bool may_trap = node->op == OP_DIV || node->op == OP_REM || !node_has(node, PURE);
    bool fits = (node_has(node, PURE) || node->op == OP_GUARD || (node->op == OP_LOAD && is_uniform(f, node))) &&
                !(may_trap && f->open);
    for (uint32_t i = 0; fits && i < node->input_count; i++)
        fits = is_uniform(f, node->inputs[i]) &&
               (is_outside(f, node->inputs[i]) || f->copies[node->inputs[i]->id].home != f->open);
    return fits;
}

static Node *copy_outside(Fission *f, const Node *node, uint32_t input_count, Node *const *inputs) {
    Node **given = arena_array(f->graph->arena, Node *, input_count);
    for (uint32_t i = 0; i < input_count; i++)
        given[i] = value_outside(f, inputs[i]);
    Builder b = outside(f);
    Node *copy = f->copies[node->id].outside = build_node(&b, node->op, node->type, input_count, given);
    copy->flags = node->flags;
    copy->value = node->value;
    return copy;
}

static bool stays_whole(const Node *node) {
    return holds_barrier(node) || node_has(node, ENDS) || jumps_out_of(node);
}

/* Stores the values that go to outs that differ between lanes, and gives the rest. */
static NodeVec pass_values(Fission *f, const Node *node, const Node *target) {
    NodeVec uniform = {0};
    Node **given = arena_array(f->graph->arena, Node *, node->input_count);
    for (uint32_t i = 0; i < node->input_count; i++) {
        if (is_uniform(f, target->outs.items[i]))
            vec_push(f->graph->arena, &uniform, node->inputs[i]);
        else
            given[i] = value_inside(f, node->inputs[i]);
    }
    for (uint32_t i = 0; i < node->input_count; i++)
        if (given[i])
            access_place(f, &f->open->cloner.b, f->open, target->outs.items[i], given[i]);
    return uniform;
}

static void copy_body(Fission *f, const Node *owner, Node *copy) {
    Builder outer = f->b;
    f->copies[owner->id].outside = copy;
    f->b = builder_in(f->graph, copy);
    vec_each (out, &owner->outs)
        if (is_uniform(f, *out))
            f->copies[(*out)->id].outside = node_add_out(f->graph, copy, (*out)->type);
    body_each (node, owner) {
        if (!stays_whole(node)) {
            if (goes_outside(f, node))
                copy_outside(f, node, node->input_count, node->inputs);
            else
                copy_inside(f, node);
            continue;
        }
        NodeVec inputs = {node->inputs, node->input_count};
        if (node->op == OP_JUMP || node->op == OP_LOOP)
            inputs = pass_values(f, node, node->op == OP_JUMP ? node->target : node);
        f->open = NULL;
        Node *whole = node->op == OP_BARRIER ? NULL : copy_outside(f, node, inputs.count, inputs.items);
        if (node->op == OP_JUMP)
            whole->target = f->copies[node->target->id].outside;
        if (node->first)
            copy_body(f, node, whole);
    }
    f->b = outer;
}

bool loop_over_lanes(Optimizer *o) {
    Graph *graph = o->graph;
    if (!graph->schedule.group_size || !o->machine.is_vector)
        return false;
    graph_index(graph, OP_LANE);
    Fission f = {o, graph, analyze_uniformity(graph), arena_array(graph->arena, Copy, graph->node_count)};
    f.parts = (graph->schedule.group_size + FEWEST_LANES - 1) / FEWEST_LANES;
    f.scratch = arena_copy(graph->arena, graph->regions.items, graph->regions.count * sizeof(Region));
    for (uint32_t i = 0; i < graph->regions.count; i++) {
        if (f.scratch[i].kind != REGION_SCRATCH)
            continue;
        o->checked->regions.items[i].fixed = graph->regions.items[i].fixed *= f.parts;
        o->checked->regions.items[i].scaled = graph->regions.items[i].scaled *= f.parts;
    }
    Node *function = node_new(graph, OP_FUNCTION, TYPE_VOID, 0, NULL);
    copy_body(&f, graph->functions.items[0], function);
    graph->functions.items[0] = function;
    remove_dead_code(o);
    analyze_accesses(o);
    return true;
}
