/* An offloaded method, ready to run: its whole graph, in which kernels stand for the pieces. A call is one launch of
 * one item, so the method's objects are bound, copied and committed once, however many kernels run. */
#pragma once

#include "device/device.h"

typedef struct MethodPlan MethodPlan;
typedef struct PlanRun PlanRun;

/* What one call binds the graph to. */
typedef struct {
    const Binding *binding;
    const int64_t *args;
    Ranges *ranges;
} PlanCall;

typedef struct {
    Arena *arena; /* for the compilation */
    Arena *home;  /* for the plan */
    Device *device;
    const Program *program; /* whose graph has been through prepare_method() */
    Graph *graph;           /* a copy of that, which lasts as long as the plan */
    PlanCall call;
    bool relaxed;
    void (*dump)(void *context, const char *stage, const Graph *graph);
    Code *(*load)(void *context, const Graph *graph);
    void *context;
    bool must_pay;  /* no one has asked for this device, so a plan that would be slow is not even tried */
    bool is_stream; /* the graph is a stream's nest (stream_nest.h), and not the program's */
} PlanRequest;

/* Stands in for optimize(): brings loops into the form that the planner knows, and proves what guards it can. */
void prepare_method(Optimizer *o);
/* expand.c: lets the costly part of a sequential loop run in parallel. The request gives only the device and the
 * objects. */
void expand_scalars(Optimizer *o, const PlanRequest *request);
/* Whether the prepared graph must be parsed again, with more of its arrays made by the host. */
bool needs_shared_arrays(const PlanRequest *request);
/* Sets *result as soon as there is anything to release. Also sets whether the graph faults late. */
void plan_compile(const PlanRequest *request, MethodPlan **result);
void plan_release(MethodPlan *plan);
/* Why the method stays on the JVM; null if it does not. */
const char *plan_declined(const MethodPlan *plan);
/* A line for each loop that a dependence keeps sequential. */
const char *plan_notes(const MethodPlan *plan);

/* Null unless the plan's kernels are the ones for this call. Sets the work in its ranges to that of the longest item
 * of any kernel. */
PlanRun *plan_bind(Arena *arena, MethodPlan *plan, const PlanCall *call);
/* Stands in for Backend.launch(). */
void plan_launch(PlanRun *run, Launch *launch);
/* Of the whole call, in the operations of Ranges.work. */
double plan_work(const PlanRun *run);
/* Whether a kernel has run. */
bool plan_has_begun(const PlanRun *run);
void plan_unbind(PlanRun *run);
