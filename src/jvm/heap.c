/* The Heap interface, as calls to a BromoHeap. */
#include <stdatomic.h>

#include "base/bus_errors.h"
#include "jvm/jvm.h"

jlong jvm_heap_call(Heap *heap, char kind, jmethodID method, ...) {
    if (__atomic_load_n(&heap->failed, __ATOMIC_RELAXED))
        return 0;
    JNIEnv *env = current_env();
    const JvmJob *job = jvm_job_of(heap);
    jobject object = job->is_weak ? (*env)->NewLocalRef(env, job->object) : job->object;
    if (!object) {
        __atomic_store_n(&heap->failed, true, __ATOMIC_RELAXED);
        return 0;
    }
    jlong result = 0;
    va_list arguments;
    va_start(arguments, method);
    if (kind == 'V')
        (*env)->CallVoidMethodV(env, object, method, arguments);
    else
        result = kind == 'Z'   ? (*env)->CallBooleanMethodV(env, object, method, arguments)
                 : kind == 'I' ? (*env)->CallIntMethodV(env, object, method, arguments)
                               : (*env)->CallLongMethodV(env, object, method, arguments);
    va_end(arguments);
    if (job->is_weak)
        (*env)->DeleteLocalRef(env, object);
    if (!caught(env))
        return result;
    __atomic_store_n(&heap->failed, true, __ATOMIC_RELAXED);
    return 0;
}

/* Calls that number objects give the highest number so far. */
static void added(Heap *heap, jlong highest) {
    heap->count = MAX(heap->count, (uint32_t)highest + 1);
}

static void job(Heap *heap, Ref *to, ObjectHeader *headers) {
    added(heap, jvm_heap_call(heap, 'I', java.job, address_of(to), address_of(headers)));
}

static void mirror(Heap *heap, int32_t class_id, Ref *to, ObjectHeader *headers) {
    added(heap, jvm_heap_call(heap, 'I', java.mirror, class_id, address_of(to), address_of(headers)));
}

static void string(Heap *heap, const char *utf8, Ref *to, ObjectHeader *headers) {
    JNIEnv *env = current_env();
    jstring text = (*env)->NewStringUTF(env, utf8);
    heap->failed |= caught(env);
    added(heap, jvm_heap_call(heap, 'I', java.string, text, address_of(to), address_of(headers)));
    (*env)->DeleteLocalRef(env, text);
}

static void make(Heap *heap, int32_t class_id, const int32_t *lengths, uint32_t dimensions, Ref *to,
                 ObjectHeader *headers) {
    added(heap, jvm_heap_call(heap, 'I', java.make, class_id, address_of(lengths), dimensions, address_of(to),
                              address_of(headers)));
}

static void follow(Heap *heap, const Ref *from, uint32_t count, int64_t offset, bool unique, Ref *to,
                   ObjectHeader *headers) {
    added(heap, jvm_heap_call(heap, 'I', java.follow, address_of(from), count, offset, unique, address_of(to),
                              address_of(headers)));
}

static void elements(Heap *heap, const Ref *arrays, uint32_t count, bool unique, Ref *to, ObjectHeader *headers) {
    added(heap, jvm_heap_call(heap, 'I', java.elements, address_of(arrays), count, unique, address_of(to),
                              address_of(headers)));
}

static int64_t read_field(Heap *heap, Ref object, int64_t offset, unsigned shift) {
    return jvm_heap_call(heap, 'J', java.read, object, offset, shift);
}

static void gather(Heap *heap, const Ref *objects, uint32_t count, int64_t offset, unsigned shift, void *column) {
    jvm_heap_call(heap, 'V', java.gather, address_of(objects), count, offset, shift, address_of(column));
}

static void scatter(Heap *heap, Ref first, Ref end, int64_t offset, Cell cell, const void *column,
                    const uint8_t *marks) {
    jvm_heap_call(heap, 'V', java.scatter, first, end, offset, cell == CELL_REF ? -1 : (jint)cell_shift(cell),
                  address_of(column), address_of(marks));
}

static void scatter_elements(Heap *heap, Ref array, int32_t start, int32_t count, const Ref *values,
                             const uint8_t *marks) {
    jvm_heap_call(heap, 'V', java.scatter_elements, array, start, count, address_of(values), address_of(marks));
}

static void create(Heap *heap, const Ref *objects, const ObjectHeader *headers, uint32_t count) {
    Ref highest = 0;
    for (uint32_t i = 0; i < count; i++)
        highest = MAX(highest, objects[i]);
    jvm_heap_call(heap, 'V', java.create, address_of(objects), address_of(headers), count, highest + 1);
}

static void intern_boxes(Heap *heap, const Ref *objects, uint32_t count) {
    jvm_heap_call(heap, 'V', java.intern_boxes, address_of(objects), count);
}

static bool has_room(Heap *heap, int64_t bytes) {
    return jvm_heap_call(heap, 'Z', java.has_room, bytes);
}

static int64_t load_atomic(Heap *heap, const AtomicVariable *it) {
    return jvm_heap_call(heap, 'J', java.load_atomic, it->object, it->offset, it->index, it->cell);
}

static void add_atomic(Heap *heap, const AtomicVariable *it, int64_t amount) {
    jvm_heap_call(heap, 'V', java.add_atomic, it->object, it->offset, it->index, it->cell, amount);
}

static void keep(Heap *heap, const Ref *arrays, uint32_t count, bool adds, Kept *kept) {
    jvm_heap_call(heap, 'V', java.keep, address_of(arrays), count, adds, address_of(kept));
}

static void set_current(Heap *heap, Ref owned, Coherence current) {
    jvm_heap_call(heap, 'V', java.set_current, owned, current);
}

static bool log_launch(Heap *heap, uint32_t position, const TraceStep *steps, uint32_t step_count, int32_t first,
                       uint32_t count) {
    return jvm_heap_call(heap, 'Z', java.log, position, address_of(steps), step_count, first, count);
}

/* Its result is the highest number so far, complemented if a step failed. */
static bool trace(Heap *heap, const TraceStep *steps, uint32_t count, int64_t *results, ObjectHeader *headers) {
    jlong highest =
        jvm_heap_call(heap, 'I', java.trace, address_of(steps), count, address_of(results), address_of(headers));
    added(heap, highest < 0 ? ~highest : highest);
    return highest >= 0 && !heap->failed;
}

static void lose_native(Heap *heap) {
    __atomic_store_n(&heap->lost_native, true, __ATOMIC_RELAXED);
    __atomic_store_n(&heap->failed, true, __ATOMIC_RELAXED);
}

static void hold_native(Heap *heap, const Ref *arrays, uint32_t count, NativeArray *found) {
    jvm_heap_call(heap, 'V', java.hold_native, address_of(arrays), count, address_of(found));
}

static void release_native(Heap *heap) {
    JNIEnv *env = current_env();
    (*env)->CallVoidMethod(env, jvm_job_of(heap)->object, java.release_native);
    caught(env);
}

static void copy(Heap *heap, const Slice *slices, uint32_t count, const Window *window, bool out) {
    if (!jvm_heap_call(heap, 'Z', java.copy, address_of(slices), count, window->start, window->end,
                       address_of(window->data), address_of(window->marks), out) &&
        !__atomic_load_n(&heap->failed, __ATOMIC_RELAXED))
        lose_native(heap);
}

static void copy_out(Heap *heap, const Slice *slices, uint32_t count, const Window *window) {
    copy(heap, slices, count, window, true);
}

static void copy_in(Heap *heap, const Slice *slices, uint32_t count, const Window *window) {
    copy(heap, slices, count, window, false);
}

typedef struct {
    void (*work)(void *context);
    void *context;
    atomic_bool ran;
} ParallelTask;

void run_parallel_task(void *task) {
    ParallelTask *it = task;
    it->ran = true;
    it->work(it->context);
}

static void parallel(Heap *heap, uint32_t threads, void (*work)(void *context), void *context) {
    (void)heap;
    ParallelTask task = {work, context, false};
    if (threads > 1) {
        JNIEnv *env = current_env();
        (*env)->CallStaticVoidMethod(env, java.Pool, java.parallel, MIN(threads, INT32_MAX), address_of(&task));
        caught(env);
    }
    if (!task.ran)
        work(context);
}

typedef struct {
    Heap *heap;
    void (*work)(void *context);
    void *context;
} NativeWork;

static void work_on_native(void *context) {
    const NativeWork *it = context;
    if (!bus_errors_survive(it->work, it->context))
        lose_native(it->heap);
}

static bool with_pinned(Heap *heap, const Ref *arrays, uint32_t count, void **addresses, void (*work)(void *context),
                        void *context) {
    if (!count) {
        work(context);
        return true;
    }
    JNIEnv *env = current_env();
    jobjectArray table = (*env)->GetObjectField(env, jvm_job_of(heap)->object, java.heap_objects);
    jobject direct = (*env)->GetObjectField(env, jvm_job_of(heap)->object, java.heap_direct);
    NativeWork guarded = {heap, work, context};
    bool ran = pinning_run(env, table, direct != NULL, arrays, count, addresses, direct ? work_on_native : work,
                           direct ? &guarded : context);
    (*env)->DeleteLocalRef(env, direct);
    (*env)->DeleteLocalRef(env, table);
    return ran && !__atomic_load_n(&heap->lost_native, __ATOMIC_RELAXED);
}

static bool can_pin(Heap *heap) {
    (void)heap;
    return pinning_is_safe();
}

const Heap jvm_heap_functions = {
    .tracking = &jvm_tracking_functions,
    .count = 1,
    .job = job,
    .mirror = mirror,
    .string = string,
    .make = make,
    .follow = follow,
    .elements = elements,
    .read = read_field,
    .gather = gather,
    .scatter = scatter,
    .scatter_elements = scatter_elements,
    .create = create,
    .intern_boxes = intern_boxes,
    .has_room = has_room,
    .load_atomic = load_atomic,
    .add_atomic = add_atomic,
    .keep = keep,
    .set_current = set_current,
    .hold_native = hold_native,
    .release_native = release_native,
    .trace = trace,
    .log = log_launch,
    .parallel = parallel,
    .copy_out = copy_out,
    .copy_in = copy_in,
    .with_pinned = with_pinned,
    .can_pin = can_pin,
};
