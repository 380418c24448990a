/* Arrays that stay on a device from one launch to the next.
 *
 * The host decides which arrays may stay (Heap.keep), and calls residence_release() before it touches one. Those that
 * one region of a launch brings share a lodging: a block of the device's memory that holds them whole. A residence
 * is for one thread at a time. The heap that a call takes must be one whose job has this residence. */
#pragma once

#include "runtime/image.h"
#include "runtime/launch.h"

typedef struct Lodging {
    struct Lodging *next;
    Arena arena;
    DeviceMemory memory;
    SliceVec slices; /* of kept objects */
    int64_t size;
    int64_t marks;      /* where they are; 0 for buffers, whose every element is the device's until the host asks */
    bool stale;         /* the device lacks its contents */
    bool marked;        /* some marks may be set */
    Vec(Range) written; /* bytes, all of which go back */
    Site *writer;
    DeviceMemory backup;
} Lodging;

typedef struct {
    Lodging *lodging;
    int64_t offset;
} Home;

/* A site's launches since they were last timed. */
typedef struct {
    Site *site;
    int64_t elements;
    uint32_t launches;
} Visit;

enum { MOST_VISITS = 16 };

struct Residence {
    Placement place; /* of its lodgings, if it has any */
    Arena arena;
    Vec(Home) homes; /* by kept number */
    Lodging *lodgings;
    struct Plan *plans; /* the most recently used first */
    Queue *queue;
    Status failure; /* the device has lost results */
    /* stay.c */
    Visit visits[MOST_VISITS];
    uint32_t visit_count, untimed_launches, launches;
    int64_t untimed_ns;
    Totals settling;
};

/* resident.c. Null if there is no memory. */
Residence *residence_new(void);
/* Drops its arrays without bringing them home. */
void residence_free(Residence *residence);

typedef enum {
    RELEASE_ARRAYS, /* buffers stay as they are */
    RELEASE_ALL,    /* buffers keep only their memory */
    RELEASE_MEMORY,
    RELEASE_TO_READ, /* these three are for one buffer */
    RELEASE_TO_WRITE,
    RELEASE_TO_CLOSE,
} Release;

/* Waits for the device, and brings its results home. False, with the reason in `failure`, if it has lost any. */
bool residence_release(Residence *residence, Heap *heap, Release what, Ref buffer);
/* Waits for the kernels that are queued. */
void residence_wait(Residence *residence, Arena *arena);

/* Lodges the arrays of whichever regions can stay, and lists those regions as the image's guests. */
void residence_admit(Residence *residence, Image *image);
/* Before a launch: gives the device the current contents. */
void lodging_refresh(Residence *residence, const Guest *guest, Launch *launch, Totals *totals);
/* Notes what the launch writes. */
void guest_wrote(const Guest *guest, const Launch *launch, Site *site);
/* For a launch that may have to be discarded. */
void guests_back_up(Residence *residence, const Image *image);
void guests_end_backup(Residence *residence, const Image *image, bool restore);

/* plans.c: a launch that differs from an earlier one only in its scalars needs no binding and no layout. */
void plans_prepare_trace(Kernel *kernel);
/* Takes over the arena and memory of a launch that has finished, if it can be repeated. */
void plans_add(Residence *residence, Site *site, Kernel *kernel, Job *job, Image *image);
/* False if no plan fits, and nothing was done. */
bool plans_replay(Residence *residence, Site *site, Job *job, Totals *totals);
/* Without `all`, keeps those that use only buffers. Nothing may be queued. */
void plans_drop(Residence *residence, bool all);

/* stay.c: resident launches share their copies, so they are timed together. */
void stay_note_launch(Residence *residence, Site *site, Job *job, int64_t ns);
void stay_note_release(Residence *residence, int64_t ns, bool ends);
