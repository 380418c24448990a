/* A Java heap and a device for the executor to work on, either of which can be made to fail at any call.
 *
 * The heap holds one job, whose item is
 *
 *     out[i] += in[i] * factor;  counter[0]++;
 *
 * and throws instead if in[i] is POISON. The device runs that in C, on whatever memory the launch's arguments name. */
#pragma once

#include "runtime/executor.h"
#include "runtime/residency.h"

enum { LENGTH = 1000, POISON = -1, MOST_ENTRIES = 4096 };
enum { THE_JOB = 1, FIRST_ARRAY, SECOND_ARRAY, COUNTER, OBJECTS };

typedef enum {
    KERNEL_DENSE,
    KERNEL_MASKED,
    KERNEL_FAULTS_EARLY,
    KERNEL_FAULTS_LATE, /* after it has stored */
    KERNEL_COUNTS,
    KERNEL_KINDS
} KernelKind;

typedef enum {
    FAIL_ONCE,   /* a device call fails, after doing half its work */
    FAIL_LOST,   /* likewise, and so does every later one */
    FAIL_MEMORY, /* the device is short of memory once */
    FAIL_HEAP,   /* a call into Java runs out of memory */
    FAILURE_KINDS
} FailureKind;

/* The job's fields, and the items that a log entry is for. */
typedef struct {
    Ref in, out;
    int32_t factor, first;
    uint32_t count;
} Fields;

typedef struct {
    Job job;
    Heap heap;
    KernelKind kind;
    Fields fields;
    int32_t arrays[OBJECTS][LENGTH];
    Fields log[MOST_ENTRIES];
    bool is_alone;

    FailureKind failure;
    int calls_to_failure; /* 0 for none */
    uint32_t most_items;  /* unless 0, the device has no memory to launch more */
    atomic_bool hangs;    /* kernels do not end while this is set */
    int blocks, launches;
    bool counted_early; /* the counter changed before the stores that it counts were in the heap */
} Fakes;

/* There is one at a time. */
Fakes *fakes_new(Arena *arena, KernelKind kind);
/* With a kernel for the job, on the fake device, in the place of `cpu`. */
Site *fakes_site(Fakes *fakes);
/* Frees what the device has pooled. */
void fakes_drain(void);
/* Runs an item as the JVM would. A throw is taken to be caught. */
void fakes_run_item(Fakes *fakes, const Fields *fields, int32_t item);
