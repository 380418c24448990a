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

/* Which copies of some data are current. */
typedef enum { CURRENT_ON_HOST, CURRENT_ON_BOTH, CURRENT_ON_DEVICE } Coherence;

/* An array that may stay on a device. */
typedef struct {
    Ref number;       /* negative, and it outlasts the launch; 0 if the array may not stay */
    int32_t is_owned; /* it is an accelerator's buffer */
} Kept;

enum {
    NATIVE_FOREIGN = 1,      /* it is not from allocateDirect, so a file may be behind it */
    NATIVE_RAW = 2,          /* nothing says how long it is, or that it is there */
    NATIVE_CONFINED = 4,     /* to the calling thread */
    NATIVE_INACCESSIBLE = 8, /* its arena is closed, or is another thread's */
};

/* Native memory that a kernel sees as an array. */
typedef struct {
    uint64_t address;
    uint32_t flags;
} NativeArray;

/* The variable of a Java atomic: a field (`index` is -1) or an element. */
typedef struct {
    Ref object;
    int32_t index;
    int64_t offset;
    Cell cell;
} AtomicVariable;

typedef enum {
    TRACE_JOB,
    TRACE_MIRROR, /* of the class `detail` */
    TRACE_FIELD,  /* at offset `detail` */
    TRACE_CLASS,  /* fails unless the class is `detail`, which is 0 for null */
    TRACE_SAME,   /* fails unless step `detail` found the same object */
    TRACE_NUMBER, /* gives the kept number, or fails */
    TRACE_ADD,    /* numbers the object as a unique call does, and gives that number */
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

typedef struct Heap Heap;

typedef enum { WALK_DIFFERS, WALK_GONE, WALK_RESUMED } WalkState;

/* For finding out that objects are unchanged (memory/tracking). A tracked walk numbers its objects from `first` on,
 * and starts with a second number for each of its anchors. The launch's other objects must stay below `first` - 1. */
typedef struct {
    /* Where each of the objects [first, first + count) is now. 0 if an object's address says nothing, as under a
     * collector that moves objects while the program runs. */
    void (*locate)(Heap *heap, Ref first, uint32_t count, uint64_t *addresses);
    /* From there to an array's first element; 0 for any other object. */
    uint32_t (*elements_offset)(Heap *heap, Ref object);
    /* No object moves unless this changes. */
    uint32_t (*collections)(Heap *heap);
    uint32_t (*reference_bytes)(Heap *heap);
    /* Between these two, objects are numbered for the walk. The host then holds them weakly under `id`, and the launch
     * has them too. Both are false if the objects cannot be tracked; the heap must then be reset. The first
     * overwrites `anchors`. */
    bool (*begin_walk)(Heap *heap, Ref first, Ref *anchors, uint32_t count, ObjectHeader *headers);
    bool (*end_walk)(Heap *heap, int64_t id);
    /* Gives the launch a walk's objects, if it has these anchors. */
    WalkState (*resume_walk)(Heap *heap, int64_t id, Ref first, const Ref *anchors, uint32_t count);
    /* Whether the walk has met one of these, in a call with `unique`. */
    bool (*walk_has_any)(Heap *heap, const Ref *objects, uint32_t count);
    /* The heap's threads may call these two. Whether each object in [first, end) has the object targets[object] - 1 in
     * a field, unless that entry is 0; and whether an array has elements[i] at each i in [start, end). */
    bool (*has_targets)(Heap *heap, Ref first, Ref end, int64_t offset, const Ref *targets);
    bool (*has_elements)(Heap *heap, Ref array, int32_t start, int32_t end, const Ref *elements);
} HeapTracking;

struct Heap {
    const HeapTracking *tracking; /* or null */
    bool failed;
    bool lost_native;        /* it failed because some native memory could not be read */
    uint32_t count;          /* one more than the highest number; some below it are unused */
    uint32_t expected_count; /* a hint, so that tables need not grow */
    uint32_t most_objects;   /* unless 0, walking more would take longer than the job is worth */
    bool finds_all_repeats;  /* the compiler's walk does so even in large batches, which is slow */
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

    /* False if a step fails. Only TRACE_ADD needs `headers`, and only TRACE_NUMBER a device cache. */
    bool (*trace)(Heap *heap, const TraceStep *steps, uint32_t count, int64_t *results, ObjectHeader *headers);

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
    /* Whether Bromo may make objects of this many bytes more, without bringing the program near to a full heap. */
    bool (*has_room)(Heap *heap, int64_t bytes);
    int64_t (*load_atomic)(Heap *heap, const AtomicVariable *variable);
    /* `amount` is the bits of a double, for that cell. */
    void (*add_atomic)(Heap *heap, const AtomicVariable *variable, int64_t amount);

    /* For a job with a device cache. Gives the arrays' kept numbers, which may stand in a Slice. With `adds`, an array
     * that may stay gets one if it has none. */
    void (*keep)(Heap *heap, const Ref *arrays, uint32_t count, bool adds, Kept *kept);
    void (*set_current)(Heap *heap, Ref owned, Coherence current);
    /* Puts these of the job's items at `position` in the log, with the values that the steps find now, and ends the log
     * there. False if it cannot. */
    bool (*log)(Heap *heap, uint32_t position, const TraceStep *steps, uint32_t step_count, int32_t first,
                uint32_t count);

    /* Describes native arrays, and keeps other threads from freeing them until the second call, which works even after
     * a failure. */
    void (*hold_native)(Heap *heap, const Ref *arrays, uint32_t count, NativeArray *found);
    void (*release_native)(Heap *heap);

    /* Calls work(context) once on each of up to `threads` threads of the caller's pool. Hold no lock across it. */
    void (*parallel)(Heap *heap, uint32_t threads, void (*work)(void *context), void *context);
    /* The rest may be called by those threads too. These two copy where the slices overlap the window. */
    void (*copy_out)(Heap *heap, const Slice *slices, uint32_t count, const Window *window);
    void (*copy_in)(Heap *heap, const Slice *slices, uint32_t count, const Window *window);
    /* Calls work(context) while the arrays stay at `addresses`. It must be brief, and use no other call of this
     * interface. It needs can_pin(), and is false, with nothing done, if there is no memory. If a file that
     * the work reads is truncated, the work is cut short, the heap fails, and this is false too. */
    bool (*with_pinned)(Heap *heap, const Ref *arrays, uint32_t count, void **addresses, void (*work)(void *context),
                        void *context);
    bool (*can_pin)(Heap *heap);
};

static inline void heap_check(const Heap *heap, Arena *arena) {
    if (heap->failed && heap->lost_native)
        bail(arena, STATUS_TRANSIENT, "a mapped file has been truncated, or other native memory cannot be read");
    if (heap->failed)
        bail(arena, STATUS_NO_MEMORY, "the Java heap has no room for the tables of a launch");
}

enum { HEAP_BLOCK = 8192 };
/* The host keeps a table of this many objects for the next launch. */
enum { HEAP_SMALLEST_SPARE = 1 << 14 };

/* Calls work() for each block of [0, count), on several threads if there are many. */
void heap_loop(Heap *heap, uint32_t count, void (*work)(void *context, uint32_t from, uint32_t end), void *context);
