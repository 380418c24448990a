/* Values on the host. It holds the outs of the constructs that it runs, and computes or fetches others on demand. */
#include <math.h>

#include "method/host.h"

void host_read(PlanRun *run, uint64_t address, void *to, size_t size) {
    Device *device = run->plan->device;
    Status status;
    host_wait(run);
    if (!device->backend->move(device, run->launch->heap, address, &(Span){0, (int64_t)size, .host = to}, 1, false,
                               &status))
        bail_with(run->arena, &status);
}

int64_t host_slot(PlanRun *run, uint32_t slot) {
    int64_t bits;
    host_read(run, run->memory.address + slot * sizeof bits, &bits, sizeof bits);
    return bits;
}

static int64_t load(PlanRun *run, const Node *node) {
    Cell cell = node_region(run->plan->graph, node)->cell;
    unsigned shift = cell_shift(cell), spare = 64 - (8U << shift);
    uint64_t bits = 0, base = (uint64_t)host_value(run, node->inputs[0]);
    host_read(run, base + ((uint64_t)host_value(run, node->inputs[1]) << shift), &bits, (size_t)1 << shift);
    return cell == CELL_U16 ? (int64_t)bits : (int64_t)(bits << spare) >> spare;
}

static int64_t compute(PlanRun *run, const Node *node) {
    if (!run->constants)
        run->constants = graph_new(run->arena);
    Node *inputs[3] = {0};
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = graph_const(run->constants, node->inputs[i]->type, host_value(run, node->inputs[i]));
    if (node->op == OP_FMA && node->type == TYPE_F32)
        return graph_real(run->constants, TYPE_F32,
                          fmaf((float)node_real(inputs[0]), (float)node_real(inputs[1]), (float)node_real(inputs[2])))
            ->value;
    if (node->op == OP_BOUNDED || node->op == OP_DISTINCT || node->op == OP_RARE)
        return host_value(run, node->inputs[0]);
    const Node *result = fold(&(Builder){run->constants}, node->op, node->type, inputs);
    if (!result)
        bail(run->arena, STATUS_BUG, "the host cannot compute %s", op_info[node->op].text);
    return result->value;
}

int64_t host_value(PlanRun *run, Node *node) {
    uint32_t slot = run->plan->slots[node->id];
    if (node_has(node, FLOATS))
        return node->op == OP_ITEM ? 0 : launch_value(node, run->launch->args);
    if ((slot || node->op != OP_OUT) && run->moments[node->id] != run->moment) {
        run->values[node->id] = slot                  ? host_slot(run, slot - 1)
                                : node->op == OP_LOAD ? load(run, node)
                                                      : compute(run, node);
        run->moments[node->id] = run->moment;
    }
    return run->values[node->id];
}

/* The item with the best value, and the earliest or the latest of those; -1 if no item took a term. */
static int64_t find_pick(const Reduction *reduction, const int64_t *values, const int64_t *positions, int64_t items) {
    int64_t best = -1;
    for (int64_t item = 0; item < items; item++) {
        if (positions[item] == NO_POSITION)
            continue;
        int order = best < 0 ? 1 : reduction_compare(reduction, values[item], values[best]);
        if (order == 0)
            order = (positions[item] > positions[best]) == (reduction->last_wins != NULL) ? 1 : -1;
        best = order > 0 ? item : best;
    }
    return best;
}

static int64_t combine(const Reduction *reduction, int64_t first, const int64_t *values, int64_t items) {
    int64_t total = first;
    for (const int64_t *value = values; value < values + items; value++)
        total = reduction->op != OP_SELECT ? reduction_combine(reduction, total, *value)
                : *value != first          ? *value
                                           : total;
    return total;
}

void host_reduce(PlanRun *run, const Step *step, int64_t items) {
    size_t size = partial_count(&step->reductions) * (size_t)items * sizeof(int64_t);
    int64_t *values = arena_alloc(run->arena, size), pick = -1;
    const int64_t *positions = values + step->reductions.count * items;
    host_read(run, run->partials, values, size);
    vec_each (reduction, &step->reductions) {
        int64_t first = host_value(run, step->first->inputs[reduction->out->value]);
        if (reduction->picks) {
            pick = find_pick(reduction, values, positions, items);
            positions += items;
        }
        bool is_picked = reduction->picks || reduction->follows;
        run->values[reduction->out->id] = !is_picked ? combine(reduction, first, values, items)
                                          : pick < 0 ? first
                                                     : values[pick];
        values += items;
    }
}
