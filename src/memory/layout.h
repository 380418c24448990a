/* The launch layout: which buffer each region of a kernel uses, and the steps that take one launch's data to the
 * device and its results to the heap.
 *
 *     layout_build -> layout_upload -> (the kernel) -> layout_note_run -> layout_commit or layout_discard
 *
 * Each step may bail out. layout_discard() then makes it as if the launch had not run, if `effects` allow that. */
#pragma once

#include "memory/cache.h"
#include "memory/effects.h"
#include "memory/tracking/walks.h"

/* What a site's launches have turned out to need. It only grows. */
typedef struct {
    uint32_t scratch_limit;
    double objects_per_item, bytes_per_item;
    uint32_t temporaries; /* that a thread has room for */
    bool runs_long;       /* an item outlasted its loop budget, so arrays are copied instead of pinned */
    bool throws;          /* an item has, so a stream is not planned as a nest, which would hand all of them back */
    bool builds_text;     /* many of its items do */
} Needs;

/* A region's use of one of the device cache's buffers. */
typedef struct {
    uint32_t region;
    Buffer *buffer;
    const Slice *slice; /* of the region's only array; or null */
} Use;

typedef struct {
    Ref array;
    int64_t address;
} CachedArray;

/* What a launch left in the tables that it wrote, by region. */
typedef struct {
    void **values;
    uint8_t **masks;
} Results;

typedef struct {
    /* The caller sets these. */
    Device *device;
    Placement place;
    SiteRecord *site;
    DeviceCache *cache; /* or null */
    const Shape *shape;
    Binding *binding;
    Launch *launch;
    Needs needs;
    Costs *costs;
    TrackedWalk *walk;   /* or null */
    bool may_repeat;     /* with other scalars and items, which may reach other rows */
    bool wants_evidence; /* of which arrays are constant, even if it works on them in place */
    bool is_method;      /* the JVM would run all of it on the calling thread */
    bool is_plan;        /* it runs as a method does, though it may be a stream */

    Effects effects;
    bool may_be_discarded; /* so it may not write in place */
    bool holds_native;
    /* By region; null for one that needs none. A region that only reads may use more of the cache's than this one. */
    Buffer **buffers;
    Vec(Buffer *) own_buffers; /* those that are not the cache's */
    bool *shares_arrays;       /* by region: another may use its copies */
    bool *needs_copy;          /* by group: it is native memory that a kernel may not use in place */
    Vec(Use) uses;
    Vec(CachedArray) cached_arrays;
    bool *is_tracked; /* by group: its arrays are in a tracked buffer or walk */
    Vec(Tracked *) tracked_buffers;
    int64_t constant_bytes; /* of the single arrays that are tracked, or seem not to change */
    DeviceMemory memory;    /* the block of all transient buffers */
    int64_t size;
    Ref object_count;        /* on the host, counting null */
    Ref object_limit;        /* of the shared allocator; the numbers of temporaries follow, */
    Ref number_limit;        /* up to this */
    int64_t pool, pool_size; /* where new arrays go; likewise, temporary ones follow, */
    int64_t pool_limit;
    Results results;
    bool arrays_are_home; /* they came down while the kernel ran */
} Layout;

/* The most that one launch may allocate. */
#define MAX_NEW_OBJECTS 0x1p26
#define MAX_NEW_BYTES 0x1p31

/* layout.c: chooses the buffers, fills the host's tables, and completes the launch's arguments and pins. */
void layout_build(Layout *layout);
/* Call it in any case. */
void layout_release(Layout *layout);
/* Adds a transient buffer for a region, with no size yet. */
Buffer *layout_add_buffer(Layout *layout, uint32_t region);
/* Takes room in the launch's block, and gives its offset. */
int64_t layout_reserve(Layout *layout, int64_t size);

/* moves.c. If the launch `is_one_kernel`, its data may go up only with that. */
void layout_upload(Layout *layout, bool is_one_kernel);
SpanVec layout_upload_spans(const Layout *layout);
void layout_download(Layout *layout, const SpanVec *spans);

/* columns.c: the buffers of fields and headers, and of the allocator. */
void layout_allocator(Layout *layout);
void layout_columns(Layout *layout);
/* Once the buffers have addresses. */
void layout_temporaries(Layout *layout);
void layout_copy_tracked_columns(const Layout *layout);
bool has_column(const Group *group, uint32_t field);
/* These two are for the groups that are tracked, or else for the others; `is_tracked` is by group, or null for none. A
 * column is indexed by object. */
Range field_holders(const Binding *binding, uint32_t field, const bool *is_tracked, bool tracked);
void fill_field(const Binding *binding, uint32_t index, const bool *is_tracked, bool tracked, Range objects,
                void *column);
/* `source` is a member of the binding's first header. */
void fill_header(const Binding *binding, const int32_t *source, Range objects, void *column);

/* native.c: bails out unless the launch may use its native memory, which then stays allocated until the second call. */
void layout_hold_native(Layout *layout);
void layout_release_native(Layout *layout, Heap *heap);

/* uses.c: whether the launch may use its device cache. If not, that is emptied. */
bool layout_opens_cache(Layout *layout);
/* Whether that holds the array, or is meant to. */
bool layout_caches(const Layout *layout, Ref array);
/* Finds cached buffers for whichever regions can have them. */
void layout_find_uses(Layout *layout);
/* Makes those buffers ready for a launch, which includes a snapshot if it may be discarded. */
void layout_prepare_uses(Layout *layout);
void layout_note_uses_written(const Layout *layout);
/* Ends the snapshots. With `restore`, the buffers go back to them; false, with the reason, if they cannot. */
bool layout_end_snapshots(const Layout *layout, bool restore, Status *status);
bool layout_writes_cache(const Layout *layout);

/* overlap.c: into how many parts the launch can be cut, and is best cut. If there are several, overlap_launch() does
 * the upload and the launch, and downloads the arrays if it may. */
uint32_t overlap_most_parts(const Layout *layout);
uint32_t overlap_part_count(const Layout *layout);
void overlap_launch(Layout *layout, const Code *code, uint32_t part_count);

/* commit.c: says that the kernel has run, wholly or in part. */
void layout_note_run(Layout *layout);
/* Writes the results to the heap. Those in the cache stay there, unless `checkpoints`. If the results cannot stand, it
 * changes nothing and says why. */
const char *layout_commit(Layout *layout, bool checkpoints);
void layout_discard(Layout *layout, const Status *why);
/* What goes straight back to primitive arrays, from transient buffers. */
SpanVec layout_download_spans(const Layout *layout);

/* new_objects.c: makes, on the host, the objects that the launch made and left reachable; or says why it cannot. */
const char *create_new_objects(Layout *layout, const Results *results);

/* atomics.c */
typedef Vec(struct AtomicChange) AtomicChanges;
/* False if another thread has changed an atomic whose value the kernel used. */
bool list_atomic_changes(const Layout *layout, const Results *results, AtomicChanges *changes);
void publish_atomic_changes(Heap *heap, const AtomicChanges *changes);

static inline uint32_t layout_region_count(const Layout *layout) {
    return layout->launch->graph->regions.count;
}

static inline const Region *layout_region(const Layout *layout, uint32_t index) {
    return &layout->launch->graph->regions.items[index];
}

static inline Tracker layout_tracker(const Layout *layout, uint32_t threads) {
    return (Tracker){layout->device,  layout->place, layout->site, hash_combine(0, (uintptr_t)layout->site),
                     layout->binding, threads,       layout->costs};
}

static inline bool is_used(const Region *region) {
    return region->read || region->written;
}

static inline bool layout_uses(const Layout *layout, uint32_t region) {
    return region != NO_INDEX && is_used(layout_region(layout, region));
}

/* Null unless the region has a buffer of this kind. */
static inline Buffer *layout_buffer(const Layout *layout, uint32_t region, BufferKind kind) {
    Buffer *buffer = layout->buffers[region];
    return buffer && buffer->kind == kind ? buffer : NULL;
}

/* Whether a group has arrays of the host's that are yet to be given a place in this region. */
static inline bool layout_needs_arrays(const Layout *layout, uint32_t group, uint32_t region) {
    const Group *described = &layout->shape->groups.items[group];
    return described->is_array && described->region == region && described->place != NO_INDEX &&
           !layout->is_tracked[group];
}
