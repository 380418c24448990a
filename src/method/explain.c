/* Says, in the user's terms, what keeps each sequential loop so. */
#include "method/steps.h"

static const char uncounted[] = "its iterations cannot be counted before it starts";

enum { MAX_NOTES = 12, MAX_NAME_DEPTH = 6 };

typedef struct {
    Cutter *cutter;
    const Program *program;
    const Node **originals; /* by id: the node as the front end made it */
    Text notes;
    uint32_t count;
} Explainer;

/* What a pass made stands at its loop. */
static const char *place_of(const Explainer *e, const Node *node) {
    bool is_parsed = e->originals[node->id]->id < e->program->parsed_nodes || !enclosing_loop(node);
    return program_place(e->cutter->arena, e->program,
                         e->originals[(is_parsed ? node : enclosing_loop(node)->last)->id], false);
}

static const char *group_name(const Explainer *e, uint32_t group, int depth) {
    const Shape *shape = e->program->shape;
    const char *given = map_get(&e->program->names, NAME_OF_GROUP, group);
    vec_each (edge, &shape->edges) {
        if (given || depth == 0 || edge->place != shape->groups.items[group].place)
            continue;
        if (edge->kind == EDGE_ELEMENTS)
            given = arena_format(e->cutter->arena, "a row of %s", group_name(e, edge->group, depth - 1));
        else if (edge->kind == EDGE_FIELD)
            given = map_get(&e->program->names, NAME_OF_FIELD, edge->field);
    }
    return given ? given : "an array that it makes";
}

static const char *location_name(const Explainer *e, const Node *access) {
    const Shape *shape = e->program->shape;
    for (uint32_t i = 0; i < shape->fields.count; i++)
        if (shape->fields.items[i].region == access->value && map_get(&e->program->names, NAME_OF_FIELD, i))
            return map_get(&e->program->names, NAME_OF_FIELD, i);
    const Node *base = access->inputs[0];
    const Arg *arg = base->op == OP_ARG ? &e->cutter->graph->args.items[base->value] : NULL;
    for (uint32_t i = 0; i < shape->groups.count; i++)
        if (arg && arg->kind == ARG_DATA ? arg->subject == i : shape->groups.items[i].region == access->value)
            return group_name(e, i, MAX_NAME_DEPTH);
    return "an object that it makes";
}

static const char *describe_access(const Explainer *e, const Node *access) {
    return arena_format(e->cutter->arena, "the %s %s at %s", node_has(access, WRITES) ? "write to" : "read of",
                        location_name(e, access), place_of(e, access));
}

static const char *memory_dependence(const Explainer *e, Node *loop) {
    const Graph *graph = e->cutter->graph;
    const char *between_writes = NULL;
    tree_each (first, loop) {
        if (!node_has(first, READS | WRITES) || !node_region(graph, first)->written || is_scratch_access(graph, first))
            continue;
        tree_each (second, loop) {
            bool both_write = node_has(first, WRITES) && node_has(second, WRITES);
            if (!node_has(second, READS | WRITES) || (both_write && between_writes) ||
                !accesses_meet(e->cutter, &(Question){first, second, loop, .carrier = loop}))
                continue;
            const char *text =
                arena_format(e->cutter->arena, "%s may reach the same location as %s in a later iteration",
                             describe_access(e, first), describe_access(e, second));
            if (!both_write)
                return text;
            between_writes = text;
        }
    }
    return between_writes;
}

static const char *carried_value(const Explainer *e, const CountedLoop *counted) {
    Cutter *cutter = e->cutter;
    ReductionVec reductions = {0};
    bool *carried = arena_array(cutter->arena, bool, cutter->graph->node_count);
    vec_each (out, &counted->loop->outs)
        if (*out != counted->counter)
            match_reduction(cutter, counted, *out, &reductions, &(NodeVec){0}, carried);
    vec_each (out, &counted->loop->outs) {
        const Node *next = counted->loop->last->inputs[(*out)->value], *reader = counted->loop->last;
        if (*out == counted->counter || carried[(*out)->id])
            continue;
        for (const Node *node = counted->exit->parent->next; node && reader == counted->loop->last;
             node = node_following(counted->loop, node))
            for (uint32_t i = 0; i < node->input_count; i++)
                reader = node->inputs[i] == *out ? node : reader;
        bool is_sum = type_is_real(next->type) && (next->op == OP_ADD || next->op == OP_SUB) && reader == next;
        return arena_format(cutter->arena, "the %s that is written at %s is read at %s in the next iteration",
                            is_sum ? "floating sum, whose order matters," : "value",
                            place_of(e, node_within(next, counted->loop) ? next : counted->loop->last),
                            place_of(e, reader));
    }
    return NULL;
}

static const char *dependence_of(const Explainer *e, Node *loop) {
    const CountedLoop *counted = counted_loop(e->cutter->dependences, loop);
    if (!counted)
        return uncounted;
    const char *text = memory_dependence(e, loop);
    return text ? text : carried_value(e, counted);
}

/* Or inside one, where the lanes are busy already. */
static bool is_shared_out(const PieceList *pieces, const Node *loop) {
    bool shared = false;
    vec_each (piece, pieces) {
        if (!piece->kept || !piece->kept[loop->id])
            continue;
        bool inside = false;
        for (const Node *outer = loop; outer; outer = enclosing_loop(outer))
            inside |= piece_dimension(piece, outer) != NULL;
        if (!inside)
            return false;
        shared = true;
    }
    return shared;
}

static void add_notes(Explainer *e, const PieceList *pieces, bool of_counted) {
    Arena *arena = e->cutter->arena;
    tree_each (loop, e->cutter->graph->functions.items[0]) {
        if (loop->op != OP_LOOP || e->count == MAX_NOTES || is_shared_out(pieces, loop))
            continue;
        const char *why = dependence_of(e, loop);
        if (!why || (why != uncounted) != of_counted)
            continue;
        const char *note = arena_format(arena, "the loop in %s stays sequential: %s\n",
                                        program_place(arena, e->program, e->originals[loop->last->id], true), why);
        if (!strstr(text_string(&e->notes), note)) {
            text_printf(&e->notes, "%s", note);
            e->count++;
        }
    }
}

const char *explain_sequential_loops(Cutter *cutter, const PieceList *pieces, const Program *program) {
    Node *root = cutter->graph->functions.items[0], *original_root = program->graph->functions.items[0];
    Explainer e = {
        cutter, program, arena_array(cutter->arena, const Node *, cutter->graph->node_count), {cutter->arena}};
    const Node *original = original_root->first;
    tree_each (node, root) {
        e.originals[node->id] = original;
        for (uint32_t i = 0; i < node->outs.count; i++)
            e.originals[node->outs.items[i]->id] = original->outs.items[i];
        original = node_following(original_root, original);
    }
    /* The first line may be all that the user reads, so those that name accesses come first. */
    add_notes(&e, pieces, true);
    add_notes(&e, pieces, false);
    return text_string(&e.notes);
}
