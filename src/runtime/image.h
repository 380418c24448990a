/* The copy of a launch's data in a device's memory. Each region of the kernel is pinned where it is, or has a segment
 * of the image. Nothing of a segment reaches the Java heap until the launch is committed. */
#pragma once

#include "runtime/pieces.h"
#include "runtime/site.h"

typedef struct {
    bool pinned;
    bool is_shared;      /* another region may use its arrays */
    bool resident;       /* its arrays are in lodgings (resident.h), which offsets still reach from the image */
    int64_t start, size; /* size is 0 if the region has no segment */
    int64_t marks;       /* where its dirty marks are, or 0 */
    Ref first;           /* a column's first object */
    SliceVec slices;     /* the arrays in it */
    /* Columns, arrays of references and atomics pass through the host, which fills the first `filled` bytes. */
    void *host;
    int64_t filled;
} Segment;

/* A region's use of a lodging. */
typedef struct {
    uint32_t region;
    struct Lodging *lodging;
    int64_t offset; /* there, of the region's only array; else -1 */
} Guest;

typedef Vec(Guest) GuestVec;

typedef struct {
    Device *device;
    Placement place;
    Residence *residence; /* or null */
    GuestVec guests;
    bool may_be_discarded; /* and undoing a store is unsound once another thread may have seen it */
    const Shape *shape;
    const Binding *binding;
    Launch *launch;
    Needs needs;
    DeviceMemory memory;
    int64_t size;
    Segment *segments; /* by region */
    Ref object_count;  /* on the host, counting null */
    Ref object_limit;
    int64_t pool, pool_size;
    int64_t bytes_up, bytes_down;
    bool arrays_are_home; /* a commit need not bring them */
    bool touched_heap;    /* the commit has begun to write, so the launch cannot be run again */
} Image;

/* The most that one launch may allocate. */
#define MAX_FRESH_OBJECTS 0x1p26
#define MAX_FRESH_BYTES 0x1p31

/* Lays the image out, fills the host's part, and completes the launch's arguments and pins. The caller releases
 * `memory`, even after a bailout. */
void image_build(Image *image);
void image_upload(Image *image);
SpanVec image_upload_spans(const Image *image);
/* What goes straight back to primitive arrays. */
SpanVec image_written_arrays(const Image *image);
/* overlap.c: into how many parts the launch is best cut. If there are several, overlap_launch() does the upload, the
 * launch, and the download of those arrays. */
uint32_t overlap_part_count(const Image *image);
void overlap_launch(Image *image, const Code *code, uint32_t part_count);
/* Writes the launch's results to the heap. If it cannot, it changes nothing and says why. */
const char *image_commit(Image *image);

/* fresh.c: makes, on the host, the objects that the launch made and left reachable. `results` and `marks` are by
 * region, and hold what was read back of its segment. */
const char *create_fresh_objects(Image *image, void *const *results, uint8_t *const *marks);
void image_download(Image *image, const SpanVec *spans);

static inline const Region *image_region(const Image *image, uint32_t index) {
    return &image->launch->graph->regions.items[index];
}

static inline bool image_writes_in_place(const Image *image) {
    for (uint32_t i = 0; i < image->launch->graph->regions.count; i++)
        if (image->segments[i].pinned && image_region(image, i)->written_shared)
            return true;
    return false;
}

static inline bool is_used(const Region *region) {
    return region->read || region->written;
}

static inline bool is_host_array_group(const Image *image, uint32_t group, uint32_t region) {
    const Group *described = &image->shape->groups.items[group];
    return described->is_array && described->region == region && described->place != NO_INDEX;
}
