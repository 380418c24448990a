/* A team's shuffles go through shared memory. Those of one body exchange values that are all ready at the first, so
 * two barriers serve them all. */
#include "target/threads/steps.h"
#include "target/threads/threads.h"

typedef struct {
    Graph *graph;
    Node *team_start, *team_lane;
    Node *barrier; /* the current body's second */
    Map stores;    /* by value and barrier */
} Exchange;

/* A condition is made a number anew for each shuffle. */
static bool is_flag(const Node *value) {
    return value->op == OP_SELECT && node_is_const(value->inputs[1], 1) && node_is_const(value->inputs[2], 0);
}

static const Node *store_once(Exchange *x, Node *value) {
    Graph *graph = x->graph;
    uint32_t key = (is_flag(value) ? value->inputs[0] : value)->id;
    Node *store = map_get(&x->stores, key, x->barrier->id);
    if (store)
        return store;
    uint32_t region = graph_region(graph, REGION_SHARED, type_cell(value->type));
    graph->regions.items[region].fixed =
        THREAD_LARGEST_TEAM_BLOCK / graph->schedule.team_size * (graph->schedule.team_size + 1);
    Builder b = builder_before(graph, x->barrier);
    store =
        build_store(&b, region, graph_const(graph, TYPE_I64, 0), build_binary(&b, OP_ADD, x->team_start, x->team_lane),
                    is_flag(value) ? build_node(&b, OP_SELECT, value->type, 3, value->inputs) : value);
    map_put(graph->arena, &x->stores, key, x->barrier->id, store);
    return store;
}

void exchange_through_memory(Graph *graph) {
    Builder start = builder_before(graph, graph->functions.items[0]->first);
    Node *lane = graph_index(graph, OP_LANE),
         *team = build_with_const(&start, OP_USHR, lane, __builtin_ctz(graph->schedule.team_size));
    /* A spare element keeps the teams on different banks. */
    Exchange x = {graph, build_with_const(&start, OP_MUL, team, graph->schedule.team_size + 1),
                  build_with_const(&start, OP_AND, lane, graph->schedule.team_size - 1)};
    graph_each (node, graph) {
        if (node->op != OP_SHUFFLE)
            continue;
        Builder b = builder_before(graph, node);
        if (!x.barrier || x.barrier->parent != node->parent) {
            build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);
            x.barrier = build_node(&b, OP_BARRIER, TYPE_VOID, 0, NULL);
        }
        const Node *store = store_once(&x, node->inputs[0]);
        node->op = OP_LOAD;
        node->value = store->value;
        node->inputs[0] = store->inputs[0];
        node->inputs[1] = build_binary(&b, OP_ADD, x.team_start, node->inputs[1]);
    }
}
