/* What Bromo may do with the Java heap. The host numbers the objects of one launch from 1, and works on many at a
 * time, since a call into Java costs as much as a hundred field reads. A failure (in practice, no memory) sets
 * `failed` and turns later calls into no-ops. */
#pragma once

#include "base/arena.h"
#include "ir/ir.h"

typedef int32_t Ref;

enum { NULL_REF = 0 };

typedef struct {
    int32_t class_id; /* stable for the life of the class; positive */
    int32_t length;   /* of an array; else -1 */
} ObjectHeader;

/* Part of a primitive array, and its place in a device's memory. */
typedef struct {
    int64_t offset;
    int32_t array, start, count;
    int32_t shift; /* log2 of the element size */
} Slice;

/* The part [start, end) of a device's memory, as the host sees it at `data`. */
typedef struct {
    int64_t start, end;
    void *data;
    const uint8_t *marks; /* a byte for each element, non-zero if it was written; null if all were */
} Window;

typedef enum { COMMIT_ADD, COMMIT_COMPARE, COMMIT_SWAP } CommitMode;

/* Of an accelerator's buffer: which copies are current. */
typedef enum { BUFFER_ON_HOST, BUFFER_SHARED, BUFFER_ON_DEVICE } BufferState;

typedef enum {
    TRACE_JOB,
    TRACE_MIRROR, /* of the class `detail` */
    TRACE_FIELD,  /* at offset `detail` */
    TRACE_CLASS,  /* fails unless the class is `detail`, which is 0 for null */
    TRACE_SAME,   /* fails unless step `detail` found the same object */
    TRACE_NUMBER, /* gives the kept number, or fails */
    TRACE_BYTE,   /* these four give the primitive field at offset `detail` */
    TRACE_SHORT,
    TRACE_INT,
    TRACE_LONG,
} TraceKind;

/* The first three kinds find an object. The others look at that of an earlier step, as a field does. */
typedef struct {
    int64_t detail;
    TraceKind kind;
    int32_t subject;
} TraceStep;

static inline bool is_kept_buffer(Ref kept) {
    return kept % 2 == 0;
}

typedef struct Heap Heap;
struct Heap {
    bool failed;
    uint32_t count;          /* one more than the highest number; some below it are unused */
    uint32_t expected_count; /* a hint, so that tables need not grow */
    /* Calls that meet objects describe the new ones in headers[count...]; the caller provides the room. With
     * `unique`, an object that such a call has met before keeps its number. So do large and reference arrays. */
    void (*job)(Heap *heap, Ref *to, ObjectHeader *headers);
    void (*mirror)(Heap *heap, int32_t class_id, Ref *to, ObjectHeader *headers);
    void (*string)(Heap *heap, const char *utf8, Ref *to, ObjectHeader *headers);
    /* A new array of the class. */
    void (*make)(Heap *heap, int32_t class_id, const int32_t *lengths, uint32_t dimensions, Ref *to,
                 ObjectHeader *headers);
    void (*follow)(Heap *heap, const Ref *from, uint32_t count, int64_t offset, bool unique, Ref *to,
                   ObjectHeader *headers);
    /* Lists the elements of each array in turn. */
    void (*elements)(Heap *heap, const Ref *arrays, uint32_t count, bool unique, Ref *to, ObjectHeader *headers);

    /* The bits of one primitive field, sign-extended. */
    int64_t (*read)(Heap *heap, Ref object, int64_t offset, unsigned shift);
    /* column[object] = the field, for each object. */
    void (*gather)(Heap *heap, const Ref *objects, uint32_t count, int64_t offset, unsigned shift, void *column);
    /* The field = column[object - first], for each object in [first, end) that `marks` (indexed likewise) selects. */
    void (*scatter)(Heap *heap, Ref first, Ref end, int64_t offset, Cell cell, const void *column,
                    const uint8_t *marks);
    /* Stores references into the elements [start, start + count) of an array: those that `marks` selects, or all. */
    void (*scatter_elements)(Heap *heap, Ref array, int32_t start, int32_t count, const Ref *values,
                             const uint8_t *marks);
    /* Makes zeroed objects, which take the numbers in `objects`. */
    void (*create)(Heap *heap, const Ref *objects, const ObjectHeader *headers, uint32_t count);
    /* Replaces each box among `objects` with the one that valueOf() gives. */
    void (*intern_boxes)(Heap *heap, const Ref *objects, uint32_t count);
    /* Atomically, on a field (`index` is -1) or on an element. False if it does not hold `expected`. */
    bool (*update)(Heap *heap, Ref object, int64_t offset, int32_t index, Cell cell, CommitMode mode, int64_t expected,
                   int64_t value);

    /* For a job with a residence. Gives each array that may stay on a device a negative number, which outlasts the
     * launch and may stand in an Slice; any other gets 0. */
    void (*keep)(Heap *heap, const Ref *arrays, uint32_t count, Ref *kept);
    void (*set_state)(Heap *heap, Ref buffer, BufferState state);
    /* False if a step fails. */
    bool (*trace)(Heap *heap, const TraceStep *steps, uint32_t count, int64_t *results);

    /* Calls work(context) once on each of up to `threads` threads of the caller's pool. Hold no lock across it. */
    void (*parallel)(Heap *heap, uint32_t threads, void (*work)(void *context), void *context);
    /* The rest may be called by those threads too. These two copy where the slices overlap the window. */
    void (*copy_out)(Heap *heap, const Slice *slices, uint32_t count, const Window *window);
    void (*copy_in)(Heap *heap, const Slice *slices, uint32_t count, const Window *window);
    /* Calls work(context) while the arrays stay at `addresses`. It must be brief, and use no other call of this
     * interface. False, with nothing done, if the collector cannot be held up now. */
    bool (*with_pinned)(Heap *heap, const Ref *arrays, uint32_t count, void **addresses, void (*work)(void *context),
                        void *context);
    bool (*can_pin)(Heap *heap);
};

enum { HEAP_BLOCK = 8192 };

/* Calls work() for each block of [0, count), on several threads if there are many. */
void heap_loop(Heap *heap, uint32_t count, void (*work)(void *context, uint32_t from, uint32_t end), void *context);
