/* The cuda device's graph producer: the product of a tile on tensor cores. The operation leaves each thread some of the
 * tile's cells, and ordinary stores then put them in place. */
#include "device/cuda/tensor.h"

#include "device/cuda/driver.h"
#include "front/compiler.h"
#include "target/llvm/emit.h"

enum { OLDEST_WITH_ASYNC_COPIES = 80 };

/* `matrix` is an array, a first index and a stride. Reading its corners tells the analyses what the operation reads. */
static bool add_operand(Compiler *c, Value *matrix, Node *rows, Node *columns, NodeVec *inputs) {
    Builder *b = &c->b;
    Node *first = matrix[1].node, *stride = matrix[2].node;
    Node *down = build_binary(b, OP_MUL, build_convert(b, TYPE_I64, build_with_const(b, OP_ADD, rows, -1)),
                              build_convert(b, TYPE_I64, stride));
    Node *last = build_binary(b, OP_ADD, down,
                              build_binary(b, OP_ADD, build_convert(b, TYPE_I64, first),
                                           build_convert(b, TYPE_I64, build_with_const(b, OP_ADD, columns, -1))));
    Address corners[2];
    if (!require(c, build_with_const(b, OP_ULT, last, INT32_MAX), "an index is out of bounds") ||
        !element_address(c, matrix, first, &corners[0]) ||
        !element_address(c, matrix, build_convert(b, TYPE_I32, last), &corners[1]))
        return false;
    vec_push(c->arena, inputs, corners->base);
    vec_push(c->arena, inputs, first);
    vec_push(c->arena, inputs, stride);
    for (int i = 0; i < 2; i++)
        vec_push(c->arena, inputs, build_load(b, corners[i].region, corners[i].base, corners[i].index));
    return true;
}

static Node *bits_of_lane(Builder *b, int lowest, int count, int factor) {
    Node *bits = build_with_const(b, OP_USHR, graph_index(b->graph, OP_LANE), lowest);
    return build_with_const(b, OP_MUL, build_with_const(b, OP_AND, bits, (1 << count) - 1), factor);
}

static bool multiply(Compiler *c, Call *call) {
    Builder *b = &c->b;
    Value *arguments = call->arguments;
    Node *depth = arguments[9].node;
    NodeVec inputs = {0};
    if (!add_operand(c, arguments, build_int(b, TILE_ROWS), depth, &inputs) ||
        !add_operand(c, arguments + 3, depth, build_int(b, TILE_COLUMNS), &inputs))
        return false;
    vec_push(c->arena, &inputs, depth);
    Node *tile = build_group_operation(c, OP_TILE_PRODUCT, TYPE_I32, inputs.count, inputs.items);
    /* As target/llvm/tensor.c lays the cells out. */
    Node *row = build_binary(b, OP_ADD, bits_of_lane(b, 7, 1, 64), bits_of_lane(b, 2, 3, 1));
    Node *column = build_binary(b, OP_ADD, bits_of_lane(b, 5, 2, 64), bits_of_lane(b, 0, 2, 2));
    for (int cell = 0; cell < TILE_CELLS; cell++) {
        Node *down = build_binary(b, OP_MUL, build_with_const(b, OP_ADD, row, cell / 32 * 16 + cell / 2 % 2 * 8),
                                  arguments[8].node);
        Node *start = build_binary(b, OP_ADD, build_binary(b, OP_ADD, arguments[7].node, down), column);
        Node *value = build_node(b, OP_TILE_CELL, TYPE_F32, 2, (Node *[]){tile, build_int(b, cell)});
        if (!array_store(c, arguments[6], build_with_const(b, OP_ADD, start, cell / 4 % 8 * 8 + cell % 2),
                         primitive(value)))
            return false;
    }
    return true;
}

Produced produce_tensor_operation(Compiler *c, Call *call) {
    if (!same_text(call->method->owner->name, GROUP_INTRINSICS) || driver.architecture < OLDEST_WITH_ASYNC_COPIES)
        return PRODUCER_PASSED;
    if (same_text(call->method->name, "multiply"))
        return produced(multiply(c, call));
    call->result = primitive(build_int(&c->b, true));
    return same_text(call->method->name, "hasTensorCores") ? PRODUCER_RETURNED : PRODUCER_PASSED;
}
