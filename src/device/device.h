/* The one interface to whatever runs kernels. Any number of threads may use a device at once. Functions that take an
 * arena bail out on failure; the others return false and set a status. */
#pragma once

#include <pthread.h>
#include <string.h>

#include "base/budget.h"
#include "device/trial.h"
#include "front/front.h"
#include "heap/shape.h"
#include "opt/passes.h"

typedef struct {
    uint64_t address;
    size_t size;
} DeviceMemory;

typedef struct Span Span;

/* Hears of what is about to overwrite a span's arrays. */
typedef struct Undo {
    void (*save)(struct Undo *undo, Heap *heap, const Span *span, const Window *coming);
} Undo;

/* Part of a launch's memory and what it mirrors: `host`, or `slices`, or else zeroes. */
struct Span {
    int64_t start, end;
    void *host;
    const Slice *slices; /* in order */
    uint32_t slice_count;
    int64_t marks; /* where the dirty mark of the element at `start` is; 0 to take every element */
    Undo *undo;    /* or null */
};

/* Arrays that a launch uses in place. */
typedef struct {
    const Ref *arrays; /* null ones are skipped */
    uint32_t count;
    uint32_t index_region; /* unless NO_INDEX, items use only the arrays at the indices where they read this */
    uint32_t slot;         /* the argument that takes the only array's address, or NO_INDEX */
} PinList;

/* The indices of those that items can reach. */
static inline Range pin_list_reach(const PinList *list, const Ranges *ranges) {
    Range all = {0, (int64_t)list->count - 1};
    return list->index_region == NO_INDEX ? all : range_intersection(all, ranges->footprints[list->index_region].read);
}

/* Zeroed counters that the kernel only adds to, and reaches only through one argument. A device may give each thread
 * its own, and add them up. */
typedef struct {
    uint32_t slot;
    Cell cell;
    uint64_t address;
    size_t size;
} Counters;

/* Memory that has an element for each new object, or for each byte of new arrays. */
typedef struct {
    uint64_t address;
    unsigned shift;
    unsigned counter; /* ALLOCATED_OBJECTS or ALLOCATED_BYTES */
} Table;

/* The rooms that threads reuse for objects that cannot outlive their item. They start zeroed. */
typedef struct {
    uint32_t region; /* of the allocator's counters, which the device provides */
    uint32_t rooms;  /* 0 if there are no temporaries */
    int64_t first[ALLOCATOR_COUNTERS], each[ALLOCATOR_COUNTERS];
    Vec(Table) tables;
} Temporaries;

typedef struct Queue Queue;

/* Each wait for a GPU takes longer than moving this much. */
enum { LARGEST_PARCEL = 128 << 10 };

/* The host's copy of a small launch's memory. It goes up before the kernel and comes down after, with one wait in all.
 */
typedef struct {
    char *bytes; /* null if the launch has none */
    uint64_t address;
    Range up, down; /* offsets, from `low` up to but not including `high` */
} Parcel;

/* On a GPU, unless the kernel says otherwise. */
enum { THREADS_FOR_A_SPREAD_ITEM = 128 };

/* A JNI frame holds a reference to each. */
enum { MAX_PINNED_ARRAYS = 8192 };

typedef struct {
    Arena *arena;
    Heap *heap;
    const Graph *graph;
    const Ranges *ranges;
    int64_t *args; /* the device fills in the addresses of scratch memory */
    uint32_t scratch_limit;
    int32_t first;
    uint32_t count;
    const uint32_t *todo; /* a bitmap of the items to run */
    uint32_t threads;     /* of the caller's pool */
    Vec(PinList) pins;
    Vec(Counters) counters;
    Temporaries temporaries;
    Parcel parcel;
    int64_t *addresses; /* the column that takes the addresses of pinned arrays, or null */
    /* Unless this is null, a device may return before a kernel that cannot fault has run, leaving a queue there. Later
     * launches with the same pointer run after it; anything else must wait for finish(). */
    Queue **queue;
    bool timed;         /* kernel_ns is wanted */
    Trial *trial;       /* or null. The device notes its progress there, and gives up once that is abandoned. */
    double trial_share; /* how much of the trial this launch is */

    /* The outcome. */
    uint32_t *unfinished; /* a bitmap of the items that faulted or were not run; null if there are none */
    int64_t first_fault;  /* offset << 32 | reason, or NO_FAULT */
    bool interrupted;     /* arrays could not be pinned, or not for as long as an item takes */
    bool fell_behind;
    int64_t kernel_ns;
} Launch;

#define NO_FAULT INT64_MAX

/* Receives each form that a kernel goes through. */
typedef struct {
    void (*write)(void *context, const char *extension, const void *bytes, size_t size);
    void *context;
} Dumper;

/* A kernel in the form that its device loads. */
typedef struct {
    const char *bytes; /* followed by a zero */
    size_t size;
    uint32_t entry;  /* its offset, in machine code */
    uint32_t frames; /* the stack frames of its functions together, in x86 code */
} Listing;

/* A launch of a kernel that Bromo did not compile. */
typedef struct {
    uint32_t groups[3], group_size[3];
    uint32_t count;
    int64_t *values;
    const uint8_t *sizes; /* of each value: 1, 2, 4 or 8 bytes, or 0 for an address in device memory */
} ForeignLaunch;

typedef struct Device Device;
typedef struct Code Code;

/* What all devices of one kind share. */
typedef struct {
    /* For `bromo compile`: what --target calls its code, and the extension of the dumped form that --listing gives
     * instead (null if the code is text). */
    const char *target, *readable_form;
    GraphProducer producer;

    /* Whether the machine may have such a device for `auto`. It is quick, and starts no driver. Null if `auto` never
     * uses the device. */
    bool (*may_exist)(void);
    /* Unless null, `auto` asks this before it opens the device. */
    bool (*suits_auto)(Device *device, Status *status);
    /* Unless null, writes a line for each thing that `choice` can name, whether or not open() succeeded. */
    void (*list_choices)(Device *device, Text *lines);
    /* Only the first call does the work. It may give the device another backend, with the same translate(). */
    bool (*open)(Device *device, Status *status);
    bool uses_helper, takes_parcels;
    /* Needs no open device. `helper_path` is null unless `uses_helper`. */
    Listing (*translate)(Arena *arena, const Graph *graph, const char *helper_path, const Dumper *dumper);
    Code *(*load)(Device *device, Arena *arena, const Graph *graph, Listing listing);
    /* The kernel `name` in the user's own code. These two are null if the device has no such thing. */
    Code *(*load_foreign)(Device *device, Arena *arena, Listing listing, const char *name);
    void (*launch_foreign)(Device *device, Arena *arena, const Code *code, const ForeignLaunch *launch);
    void (*unload)(Device *device, Code *code);
    void (*launch)(Device *device, const Code *code, Launch *launch);
    /* Waits for a queue and frees it, adding to `kernel_ns`. */
    bool (*finish)(Queue *queue, int64_t *kernel_ns, Status *status);
    /* Within its memory. */
    bool (*copy)(Device *device, uint64_t to, uint64_t from, size_t size, Status *status);
    bool (*allocate)(Device *device, DeviceMemory *memory, Status *status);
    void (*free)(Device *device, DeviceMemory memory);
    /* Moves a few megabytes, by calling span_exchange() for each span that is not zeroes. */
    bool (*move)(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                 Status *status);
} Backend;

enum { POOLED_BLOCKS = 8 };

/* Blocks that were released, and are kept for reuse. */
typedef struct {
    Spares spares;
    pthread_mutex_t lock;
    struct {
        DeviceMemory memory;
        int64_t released;
    } blocks[POOLED_BLOCKS]; /* the most recently released first */
} Pool;

#define POOL_INITIALIZER {{pool_trim}, PTHREAD_MUTEX_INITIALIZER}

/* One processor or GPU. */
struct Device {
    const Backend *backend;
    const char *name;
    const char *choice; /* of several: what follows the colon in bromo.device, or null */
    bool is_named;      /* the user asked for it, so it stays open while it is idle */
    Machine machine;
    uint32_t processors; /* cores or multiprocessors; set by open() */
    bool shares_memory;  /* its blocks are the host's memory, and count against the budget */
    atomic_bool lost;    /* its driver has failed for good: nothing more is sent to it */
    Status loss;         /* why, once that is set */
    Pool pool;
};

#define DEVICE(place, function) Device *function(void);
#include "device/devices.def"
#undef DEVICE
/* For a JVM that was told not to use AVX-512. */
void cpu_avoid_avx512(void);

/* loss.c. A device is also lost if it drops queued work that it had accepted. The first returns false. */
bool device_lose(Device *device, const Status *why);
bool device_is_usable(const Device *device, Status *status);

/* host_memory.c: a backend's functions for memory, where that is the host's own. */
bool host_allocate(Device *device, DeviceMemory *memory, Status *status);
void host_free(Device *device, DeviceMemory memory);
bool host_copy(Device *device, uint64_t to, uint64_t from, size_t size, Status *status);
bool host_move(Device *device, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
               Status *status);

static inline bool device_may_fail_to_move(const Device *device) {
    return device->backend->move != host_move;
}

/* pool.c: blocks are reused, and come with whatever they last held. */
bool pool_trim(Spares *spares, int64_t time);
DeviceMemory device_acquire(Device *device, Arena *arena, size_t size);
/* Room for `*count` things of `each` bytes, after `fixed` bytes. Lowers the count, as far as 1, until that fits. */
DeviceMemory device_acquire_up_to(Device *device, Arena *arena, size_t fixed, size_t each, uint32_t *count);
void device_release(Device *device, DeviceMemory memory);
/* These two pass the pool by. The caller sets the size. */
bool device_allocate(Device *device, DeviceMemory *memory, bool overdraws, Status *status);
void device_free(Device *device, DeviceMemory memory);

/* item.c */
/* The bytes of scratch memory that one lane needs. If `base` is not 0, also lays out that of `lanes` lanes there. */
size_t layout_scratch(const Launch *launch, int64_t *args, uint64_t base, size_t lanes);
/* Lowers the fuel in `args` to what lasts about `work` operations. Gives the most operations that it then allows. */
double ration_fuel(const Launch *launch, int64_t *args, double work);

enum { TRANSFER_ALIGNMENT = 256 };

typedef Vec(Span) SpanVec;

/* Copies between what a span mirrors and its image at `data`, whose marks are at `marks`. */
static inline void span_exchange(Heap *heap, const Span *span, void *data, const uint8_t *marks, bool upload) {
    Window window = {span->start, span->end, data, span->marks ? marks : NULL};
    if (span->undo && !upload)
        span->undo->save(span->undo, heap, span, &window);
    if (span->host)
        memcpy(upload ? data : span->host, upload ? span->host : data, (size_t)(span->end - span->start));
    else
        (upload ? heap->copy_out : heap->copy_in)(heap, span->slices, span->slice_count, &window);
}

/* span.c: takes the first `size` bytes off `rest`. */
Span span_cut(Span *rest, int64_t size);

static inline bool span_is_zeroes(const Span *span) {
    return !span->host && !span->slices;
}

static inline size_t span_size(const Span *span) {
    return (size_t)(span->end - span->start);
}

static inline size_t span_mark_count(const Span *span) {
    return span->marks ? span_size(span) >> span->slices->shift : 0;
}

/* Of its data and then its marks, in a staging buffer. */
static inline size_t span_staged_size(const Span *span) {
    return span_is_zeroes(span)
               ? 0
               : align_up(span_size(span), TRANSFER_ALIGNMENT) + align_up(span_mark_count(span), TRANSFER_ALIGNMENT);
}
