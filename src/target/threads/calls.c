/* A function cannot jump to the code that reports a fault, so it returns the reason as one more result:
 *
 *     function { guard %ok !7; jump %x }  ->  function { when not %ok { jump 0 7 }; jump %x -1 }
 *     call -> %y                          ->  call -> %y %reason; guard %reason < 0 %reason
 *
 * Such a guard, whose reason is its second input, exists only while a graph is being lowered. */
#include "target/threads/steps.h"

enum { NO_REASON = -1 };

void jump_on_fault(Graph *graph, Node *node, Node *target, uint32_t zero_count, Node *const *zeroes) {
    Builder b = builder_before(graph, node);
    if (!(node->flags & NODE_PROVEN)) {
        if (node->op == OP_GUARD)
            b = build_when(&b, build_not(&b, node->inputs[0]));
        Node *reason = node->input_count > 1 ? node->inputs[1] : build_int(&b, (int32_t)node->value);
        node_add_input(graph, build_jump(&b, target, zero_count, zeroes), reason);
    }
    node_remove(node);
}

/* The thread's stack grows down, and each function is told how far it may. */
static void guard_stack(Graph *graph, Node *function, uint32_t stack_bytes) {
    Builder b = builder_before(graph, function->first);
    Node *position = build_node(&b, OP_STACK, TYPE_I64, 0, NULL), *floor;
    if (function == graph->functions.items[0]) {
        floor = build_with_const(&b, OP_ADD, position, -(int64_t)stack_bytes);
    } else {
        floor = node_add_out(graph, function, TYPE_I64);
        build_guard(&b, build_binary(&b, OP_ULT, floor, position), (uint32_t)function->value);
    }
    tree_each (node, function)
        if (node->op == OP_CALL)
            node_add_input(graph, node, floor);
}

static void check_reason(Graph *graph, Node *call, bool returns) {
    /* Its results would not match those of the returns that faults become. */
    while (!returns && call->outs.count) {
        Node *result = call->outs.items[--call->outs.count];
        result->replacement = graph_const(graph, result->type, 0);
    }
    Builder after = builder_before(graph, call->next);
    Node *reason = node_add_out(graph, call, TYPE_I32);
    build_node(&after, OP_GUARD, TYPE_VOID, 2, (Node *[]){build_with_const(&after, OP_LT, reason, 0), reason});
}

static void return_reasons(Graph *graph, Node *function, Node *owner, const NodeVec *zeroes) {
    body_each (node, owner) {
        if (node_has(node, FAULTS))
            jump_on_fault(graph, node, function, zeroes->count, zeroes->items);
        else if (node->op == OP_JUMP && node->target == function)
            node_add_input(graph, node, graph_const(graph, TYPE_I32, NO_REASON));
        return_reasons(graph, function, node, zeroes);
    }
}

void return_faults(Graph *graph, uint32_t stack_bytes) {
    if (stack_bytes)
        vec_each (function, &graph->functions)
            guard_stack(graph, *function, stack_bytes);
    graph_each (node, graph) {
        node_resolve_inputs(node);
        if (node->op == OP_CALL)
            check_reason(graph, node, find_return(node->target));
    }
    for (uint32_t i = 1; i < graph->functions.count; i++) {
        Node *function = graph->functions.items[i];
        const Node *exit = find_return(function);
        NodeVec zeroes = {0};
        for (uint32_t result = 0; exit && result < exit->input_count; result++)
            vec_push(graph->arena, &zeroes, graph_const(graph, exit->inputs[result]->type, 0));
        return_reasons(graph, function, function, &zeroes);
    }
}
