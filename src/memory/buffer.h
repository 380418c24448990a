/* A buffer is where a kernel finds some Java data, and the record of which copy of that data is current.
 *
 * It holds slices of primitive arrays, or a table that the host builds: a column of fields, or arrays of references or
 * of atomics. Only the elements that kernels wrote ever go back, since another thread may own the next one. Those are
 * known as ranges where a kernel is proven to fill them, and otherwise from the dirty mask: a byte for each element,
 * which the kernel sets as it stores. */
#pragma once

#include "diag/report.h"
#include "memory/slices.h"

typedef enum {
    BUFFER_IN_PLACE,  /* the arrays themselves, pinned while the kernel runs */
    BUFFER_TRANSIENT, /* a copy for one launch, in the launch's block of memory */
    BUFFER_TRACKED,   /* a column that is wholly a tracked walk's */
    BUFFER_RESIDENT,  /* a copy of whole arrays, in a block of its own, until the host next needs them */
    BUFFER_OWNED,     /* likewise, of an accelerator's buffer, which lasts until that is closed. It has no mask. */
} BufferKind;

enum { MOST_WRITTEN_RANGES = 32 };

typedef struct Buffer {
    BufferKind kind;
    Coherence current;
    unsigned shift;      /* log2 of the size of an element */
    uint64_t base;       /* the address of its block, from which all offsets count */
    int64_t start, size; /* of its data */
    int64_t mask;        /* where its dirty mask is, or 0 */
    SliceVec slices;
    PinList rows; /* unless empty, the slices are of these arrays, which items find by index */
    /* A table, of which the host fills the first `filled` bytes. The rest is for objects that the kernel makes. */
    void *table;
    int64_t filled;
    int64_t tracked; /* the last of the filled bytes, which come from a tracked walk and are not in the table */
    Ref first;       /* a column's first object */

    /* What has to go back, as offsets from `low` up to but not including `high`. */
    Range written[MOST_WRITTEN_RANGES]; /* all of these; they are in order, and do not touch */
    uint32_t written_count;
    Range masked;         /* and what the mask selects of this */
    struct UndoLog *undo; /* or null */

    /* Only for a buffer that outlasts a launch. */
    struct Buffer *next;
    Arena arena;
    DeviceMemory memory, snapshot;
    SiteRecord *writer; /* whose report counts the download */
} Buffer;

static inline bool buffer_is_cached(const Buffer *buffer) {
    return buffer->kind >= BUFFER_RESIDENT;
}

static inline int64_t buffer_end(const Buffer *buffer) {
    return buffer->start + buffer->size;
}

/* Its arrays' contents from offset `start` to `end`. */
static inline Span buffer_span(const Buffer *buffer, int64_t start, int64_t end) {
    return (Span){start, end, .slices = buffer->slices.items, .slice_count = buffer->slices.count};
}

/* Adds what sets the device's copy up: its contents, if `is_read`, and zeroes for its mask and for new objects. */
void buffer_add_uploads(const Buffer *buffer, bool is_read, bool zeroes_table, Arena *arena, SpanVec *spans);

/* The offsets of these elements of one slice; or, without a slice, the whole buffer. */
Range buffer_offsets(const Buffer *buffer, const Slice *slice, Range elements);
/* Notes that a kernel has written there: everywhere if `is_dense`, and otherwise where the mask says. It needs
 * buffer_can_note_write(). */
void buffer_note_write(Buffer *buffer, Range offsets, bool is_dense);

static inline bool buffer_can_note_write(const Buffer *buffer, uint32_t writes) {
    return buffer->written_count + writes <= MOST_WRITTEN_RANGES;
}

/* Adds what brings its arrays' written elements home. No two of the spans overlap. */
void buffer_add_downloads(const Buffer *buffer, Arena *arena, SpanVec *spans);
/* Once those have all arrived, and are to stand. */
void buffer_note_download(Buffer *buffer);

/* undo.c: a device may be lost halfway through a download. If the work is then done again, it must find the values
 * that it first found, so a guarded buffer saves each element that a download overwrites. */
void buffer_guard(Buffer *buffer, Arena *arena);
/* Puts back what downloads have overwritten since buffer_note_download(). */
void buffer_undo(Buffer *buffer, Heap *heap);
void buffer_forget_undo(Buffer *buffer);
void buffer_unguard(Buffer *buffer);
