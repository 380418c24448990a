#include "heap/recipe.h"

#include "ir/builder.h"

bool size_supports(Op op) {
    return op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_DIV || op == OP_REM || op == OP_MIN ||
           op == OP_MAX || op == OP_SHL || op == OP_SHR || op == OP_USHR || op == OP_AND;
}

static const Size *size_copy(Arena *arena, const Size *size) {
    if (!size)
        return NULL;
    Size *copy = arena_copy(arena, size, sizeof *size);
    copy->x = size_copy(arena, size->x);
    copy->y = size_copy(arena, size->y);
    return copy;
}

const Recipe *recipe_copy(Arena *arena, const Recipe *recipe) {
    Recipe *copy = arena_copy(arena, recipe, sizeof *recipe);
    for (uint32_t i = 0; i < recipe->dimensions; i++)
        copy->lengths[i] = size_copy(arena, recipe->lengths[i]);
    return copy;
}

static Node *evaluate(const Binding *binding, Builder *b, const Size *size) {
    if (!size->x)
        return build_int(b, size->op == OP_CONST ? size->value : (int32_t)binding_argument(binding, &size->arg));
    return build_binary(b, size->op, evaluate(binding, b, size->x), evaluate(binding, b, size->y));
}

void recipe_follow(Binding *binding, const Edge *edge, Ref *to, ObjectHeader *headers) {
    Builder b = {graph_new(binding->arena)};
    int32_t lengths[MAX_RECIPE_DIMENSIONS];
    for (uint32_t i = 0; i < edge->recipe->dimensions; i++) {
        int64_t length = evaluate(binding, &b, edge->recipe->lengths[i])->value;
        lengths[i] = (int32_t)MAX(length, 0);
    }
    binding->heap->make(binding->heap, (int32_t)edge->field, lengths, edge->recipe->dimensions, to, headers);
}
