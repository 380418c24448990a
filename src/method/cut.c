/* Decides, for each loop, between taking it apart into kernels, running it on the host around the kernels of its inner
 * loops, and leaving it whole in a kernel of one item. Kernels outlive the launch that they are made for, so costs take
 * every loop that is not constant to be long. Only a plan that would drown in launches goes by the real sizes. */
#include <math.h>

#include "method/pieces.h"

/* In the operations of one lane. */
static const double launch_cost = 2000, nominal_trips = 1000, vector_lanes = 16, gpu_threads = 20000;
static const double many_launches = 50000, atomic_slowdown = 4;
/* Against a core that runs the JVM's code. A lane has masks and copies to deal with. */
static const double gpu_thread_slowdown = 10, lane_slowdown = 1.5;

typedef struct {
    Cutter *cutter;
    PieceList *parts;   /* by the id of a loop that is taken apart */
    bool *has_parallel; /* by the id of a construct */
    Cut cut;
} Planner;

typedef double (*Trips)(const Planner *p, Node *loop);

static double nominal_trips_of(const Planner *p, Node *loop) {
    const CountedLoop *counted = counted_loop(p->cutter->dependences, loop);
    return counted && counted->first->op == OP_CONST && counted->limit->op == OP_CONST
               ? MAX(1, (double)(counted->limit->value - counted->first->value))
               : nominal_trips;
}

static double real_trips_of(const Planner *p, Node *loop) {
    double trips = p->cutter->dependences->ranges->trips[loop->id];
    return trips > 0 ? trips : GUESSED_TRIPS;
}

static double work_of(const Planner *p, Node *node, const bool *kept, Trips trips) {
    if (kept && !kept[node->id])
        return 0;
    double work = node_work(node);
    body_each (inner, node)
        work += work_of(p, inner, kept, trips);
    return node->op == OP_LOOP ? work * trips(p, node) : work;
}

static double cost_of_piece(const Planner *p, const Piece *piece, Trips trips) {
    double items = 1, work = 0;
    for (uint32_t i = 0; i < piece->dimension_count; i++)
        items *= trips(p, piece->dimensions[i].counted->loop);
    for (Node *node = piece->first; node != piece->last->next; node = node->next)
        work += work_of(p, node, piece->kept, trips);
    items = MIN(items, p->cutter->machine.is_vector ? vector_lanes : gpu_threads);
    return launch_cost + work / items * (piece->additions.count ? atomic_slowdown : 1);
}

/* Infinite if no part is parallel. */
static double cost_of_parts(const Planner *p, const PieceList *parts) {
    double cost = 0;
    bool parallel = false;
    vec_each (part, parts) {
        cost += cost_of_piece(p, part, nominal_trips_of);
        parallel |= part->dimension_count > 0;
    }
    return parallel ? cost : INFINITY;
}

static PieceList distribute_boldly(const Planner *p, const CountedLoop *counted) {
    Dependences *d = p->cutter->dependences;
    d->could_assume = false;
    PieceList parts = distribute_loop(p->cutter, counted);
    if (!d->could_assume)
        return parts;
    PairVec apart = {0};
    d->assumed_apart = &apart;
    PieceList bolder = distribute_loop(p->cutter, counted);
    d->assumed_apart = NULL;
    vec_each (part, &bolder)
        part->apart = apart;
    return 2 * cost_of_parts(p, &bolder) < cost_of_parts(p, &parts) ? bolder : parts;
}

static PieceList best_distribution(const Planner *p, const CountedLoop *counted) {
    Cutter *cutter = p->cutter;
    PieceList parts = distribute_boldly(p, counted);
    cutter->privates = find_private_arrays(cutter, counted->loop);
    if (!cutter->privates.count)
        return parts;
    PieceList privatized = distribute_boldly(p, counted);
    cutter->privates = (PrivateVec){0};
    return 2 * cost_of_parts(p, &privatized) < cost_of_parts(p, &parts) ? privatized : parts;
}

/* Gives the cost of one run of the node, of which the method has about `runs`. */
static double plan_node(Planner *p, Node *node, double runs) {
    bool is_loop = node->op == OP_LOOP;
    double cost = 1;
    body_each (inner, node) {
        cost += plan_node(p, inner, is_loop ? runs * real_trips_of(p, node) : runs);
        p->has_parallel[node->id] |= p->has_parallel[inner->id];
    }
    if (!is_loop)
        return cost;
    cost *= nominal_trips_of(p, node);
    const CountedLoop *counted = counted_loop(p->cutter->dependences, node);
    PieceList parts = counted ? best_distribution(p, counted) : (PieceList){0};
    double apart = cost_of_parts(p, &parts);
    p->cut.has_parallel_loop |= isfinite(apart);
    if (!isfinite(apart) || (p->has_parallel[node->id] && cost < apart) ||
        (runs > many_launches && work_of(p, node, NULL, real_trips_of) < launch_cost))
        return cost;
    p->parts[node->id] = parts;
    p->has_parallel[node->id] = true;
    return apart;
}

static bool needs_device(const Graph *graph, const Node *node) {
    if (node->op != OP_WHEN && node->op != OP_SCOPE)
        return node->op != OP_JUMP && !is_recomputable(graph, node) && (node->op != OP_GUARD || is_check(node));
    body_each (inner, node)
        if (needs_device(graph, inner))
            return true;
    return false;
}

static void list_pieces(Planner *p, const Node *owner) {
    Arena *arena = p->cutter->arena;
    bool is_open = false;
    vec_each (part, &p->parts[owner->id])
        vec_push(arena, &p->cut.pieces, *part);
    for (Node *node = owner->first; node && !p->parts[owner->id].count; node = node->next) {
        if (p->has_parallel[node->id]) {
            list_pieces(p, node);
            is_open = false;
        } else if (needs_device(p->cutter->graph, node)) {
            if (!is_open)
                vec_push(arena, &p->cut.pieces, (Piece){.first = node});
            p->cut.pieces.items[p->cut.pieces.count - 1].last = node;
            is_open = true;
        }
    }
}

static uint64_t hash_nodes(uint64_t hash, const NodeVec *nodes) {
    vec_each (node, nodes)
        hash = hash_combine(hash, (*node)->id);
    return hash_combine(hash, nodes->count);
}

static uint64_t signature_of(const Cut *cut) {
    uint64_t hash = cut->has_parallel_loop;
    vec_each (piece, &cut->pieces) {
        hash = hash_combine(hash_combine(hash, piece->first->id), piece->last->id);
        hash = hash_nodes(hash_nodes(hash_nodes(hash, &piece->statements), &piece->additions), &piece->exclusive);
        for (const Dimension *it = piece->dimensions; it < piece->dimensions + piece->dimension_count; it++)
            hash = hash_combine(hash, (uint64_t)it->counted->loop->id << 1 | it->masked);
        vec_each (array, &piece->privates)
            hash = hash_combine(hash_combine(hash, (uint64_t)array->region << 32 | array->loop->id),
                                (uint64_t)array->length << 1 | array->is_seen);
        vec_each (pair, &piece->apart)
            hash = hash_combine(hash, (uint64_t)pair->first->id << 32 | pair->second->id);
    }
    return hash;
}

static double real_cost(const Planner *p) {
    double cost = 0;
    vec_each (piece, &p->cut.pieces) {
        double runs = 1;
        for (Node *loop = enclosing_loop(piece->first); loop; loop = enclosing_loop(loop))
            runs *= real_trips_of(p, loop);
        cost += runs * cost_of_piece(p, piece, real_trips_of);
    }
    return cost;
}

static bool loses_to_jvm(const Planner *p) {
    double slowdown = p->cutter->machine.is_vector ? lane_slowdown : gpu_thread_slowdown;
    return p->cut.real_cost * slowdown > work_of(p, p->cutter->graph->functions.items[0], NULL, real_trips_of);
}

Cut cut_method(Cutter *cutter) {
    const Graph *graph = cutter->graph;
    Planner p = {cutter, arena_array(cutter->arena, PieceList, graph->node_count),
                 arena_array(cutter->arena, bool, graph->node_count)};
    cutter->uses = count_uses_in(cutter->arena, graph);
    p.cut.cost = plan_node(&p, graph->functions.items[0], 1);
    list_pieces(&p, graph->functions.items[0]);
    p.cut.real_cost = real_cost(&p);
    p.cut.loses = cutter->must_pay && loses_to_jvm(&p);
    p.cut.signature = signature_of(&p.cut);
    return p.cut;
}

static bool piece_holds(const Piece *piece, const Node *node) {
    while (node && node->parent != piece->first->parent)
        node = node->parent;
    for (const Node *own = piece->first; node && own != piece->last->next; own = own->next)
        if (own == node)
            return true;
    return false;
}

/* An array starts with a loop that zeroes it, and lasts until the end of the iteration around that loop. */
static bool may_start_array_for(const Node *store, const Node *access) {
    const Node *fill = enclosing_loop(store), *extent = fill ? enclosing_loop(fill) : NULL;
    return store->op == OP_STORE && store->value == access->value && (!fill || node_is_const(store->inputs[2], 0)) &&
           (!extent || node_within(access, extent));
}

bool pieces_share_scratch(const Graph *graph, const PieceList *pieces) {
    const Node *root = graph->functions.items[0];
    vec_each (piece, pieces) {
        tree_each (access, root) {
            if (!is_scratch_access(graph, access) || !piece_holds(piece, access))
                continue;
            for (const Node *node = root->first; !piece_holds(piece, node); node = node_following(root, node))
                if (may_start_array_for(node, access))
                    return true;
        }
    }
    return false;
}
