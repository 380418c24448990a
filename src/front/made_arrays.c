/* An array that an offloaded method makes outside its loops, with lengths that follow from the arguments, is made by
 * the host before the launch. No one can see it any sooner for that, and kernels then treat it like any other.
 *
 * The same goes for one in a sequential outer loop, if it does not outlive its iteration: it is zeroed each time.
 * Any other that several kernels need goes in the launch's heap. */
#include "front/method.h"
#include "heap/recipe.h"

enum { MAX_SIZE_DEPTH = 6 };

static const Size *size_of(Compiler *c, const Node *node, int depth, uint64_t *hash) {
    Size size = {node->op, node->op == OP_CONST ? (int32_t)node->value : 0};
    if (node->type != TYPE_I32 || depth == 0)
        return NULL;
    if (node->op == OP_ARG)
        size.arg = c->graph->args.items[node->value];
    else if (node->op != OP_CONST &&
             (!size_supports(node->op) || !(size.x = size_of(c, node->inputs[0], depth - 1, hash)) ||
              !(size.y = size_of(c, node->inputs[1], depth - 1, hash))))
        return NULL;
    size.arg.node = NULL;
    *hash = hash_combine(hash_combine(*hash, (uint64_t)size.op << 32 | (uint32_t)size.value),
                         (uint64_t)size.arg.kind << 56 | (uint64_t)size.arg.subject << 28 | size.arg.detail);
    return size.arg.kind <= ARG_MAX_LENGTH ? arena_copy(c->arena, &size, sizeof size) : NULL;
}

uint32_t loop_depth(const Compiler *c) {
    uint32_t depth = 0;
    const Node *outer = c->b.parent;
    for (; outer->parent; outer = outer->parent)
        depth += outer->op == OP_LOOP;
    return outer == c->graph->functions.items[0] ? depth : UINT32_MAX;
}

static void fill_with_zeroes(Compiler *c, Value array, const Value *lengths, uint32_t dimensions) {
    Node *index;
    Builder outer = c->b;
    c->b = build_repeat(&outer, lengths->node, &index);
    Value row = {.kind = VALUE_NULL};
    if (dimensions == 1)
        array_store(c, array, index, zero_value(c, descriptor_cell(exact_class(c, array)->name + 1)));
    else if (array_load(c, array, index, &row) && row.kind == VALUE_REFERENCE)
        fill_with_zeroes(c, row, lengths + 1, dimensions - 1);
    c->b = outer;
}

bool make_on_host(Compiler *c, uint32_t site, Class *class, const Value *lengths, uint32_t dimensions, Value *result) {
    Root *root = c->root;
    if (!root)
        return false;
    uint32_t depth = loop_depth(c);
    bool must_share = c->sites.items[site].level == LEVEL_SCRATCH && depth < root->request->shared_depth;
    if ((depth > 0 && !must_share) || dimensions > MAX_RECIPE_DIMENSIONS)
        return false;
    Recipe recipe = {dimensions};
    uint64_t key = hash_combine(root->made_count, (uint64_t)class->id);
    bool is_known = true;
    for (uint32_t i = 0; is_known && i < dimensions; i++)
        is_known = (recipe.lengths[i] = size_of(c, lengths[i].node, MAX_SIZE_DEPTH, &key)) != NULL;
    if (!is_known && must_share)
        escalate(c, set_of(c, 1, &site));
    if (!is_known)
        return false;
    /* Only an attempt that keeps it in scratch memory shows that it does not outlive its iteration. */
    if (depth > 0 && !map_get(&root->shared_sites, site, 0)) {
        vec_push(c->arena, &root->shareable_sites, site);
        return false;
    }
    if (depth == 0)
        fix_branches_to_here(c);
    root->made_count++;
    Edge edge = {EDGE_NEW, .field = (uint32_t)class->id, .recipe = arena_copy(c->arena, &recipe, sizeof recipe)};
    *result = made_array(c, edge, key);
    if (depth > 0)
        fill_with_zeroes(c, *result, lengths, dimensions);
    return true;
}

bool share_more_arrays(Compiler *c) {
    vec_each (site, &c->root->shareable_sites)
        map_put(c->arena, &c->root->shared_sites, *site, 0, c);
    return c->root->shareable_sites.count > 0;
}
