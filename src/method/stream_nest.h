/* A stream's items are the outermost loop of a nest. Where that loop is a poor one to share out, the nest goes to the
 * planner as a method's would, which may choose other loops for its items:
 *
 * - Each item is a row of long sums. As a grid of cells, the sums can share what they load.
 * - The items are a few blocks, or a share for each thread.
 *
 * The planner proves for itself what is independent, so it also finds any race between items. */
#pragma once

#include "method/plan.h"

/* Gives the graph of an item, in canonical form, as a nest that has been through prepare_method(), and whose arguments
 * are in `nest->args`. False if a look at the graph shows that the stream gains nothing that way. */
bool nest_from_items(const Optimizer *items, uint32_t processors, Optimizer *nest, bool *has_few_items);
/* Whether the plan would be better than a kernel of the stream's own items. */
bool nest_pays(const PlanRequest *request, int64_t items, bool has_few_items);
