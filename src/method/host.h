/* The host's share of a call: it follows the method's control flow, and launches the kernels that it comes to. It can
 * stop between any two nodes or slices of a kernel, so that arrays are pinned for a few milliseconds at a time. */
#pragma once

#include "method/steps.h"

struct PlanRun {
    const MethodPlan *plan;
    Sizing *sizings;
    double work;
    Launch *launch; /* the method's */
    Heap *team;
    Arena *arena; /* for one kernel's launch; it takes the bailouts */
    Queue *queue;
    bool has_begun; /* a kernel has run */
    DeviceMemory memory;
    uint64_t partials;
    int64_t *values;   /* by node id */
    uint32_t *moments; /* likewise: when a value that is computed on demand last was */
    uint32_t moment;
    Graph *constants;
    /* Where it has got to. */
    const Node *at; /* null at the end */
    uint32_t step;  /* 1 + the step that is under way, or 0 */
    Range left;     /* of that step's items */
    const Reason *fault;
};

/* values.c: the bits of a value, as a constant holds them. Any but an out may change after the next moment. */
int64_t host_value(PlanRun *run, Node *node);
/* Waits for the kernels so far. */
void host_read(PlanRun *run, uint64_t address, void *to, size_t size);
int64_t host_slot(PlanRun *run, uint32_t slot);
/* Sets the outs of a step's loop from its items' partial results. */
void host_reduce(PlanRun *run, const Step *step, int64_t items);

/* host.c: goes on until the end, a fault or the deadline. */
void host_advance(PlanRun *run, int64_t deadline);
void host_wait(PlanRun *run);
