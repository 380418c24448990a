/* The HeapTracking interface, as calls to a BromoHeap and readings of HotSpot's own variables. */
#include "jvm/hotspot.h"
#include "jvm/jvm.h"

/* How a reference's bits give an address. Without `collections`, they cannot be relied on to. */
static struct {
    const volatile uint32_t *collections;
    uint32_t bytes;
    jlong base;
    jint shift;
} references;

static bool is_set(const char *flag) {
    const bool *value = hotspot_flag(flag);
    return value && *value;
}

/* JDK 24 renamed them. */
static const void *compression_field(const char *name, const char *old_name) {
    const void *field = hotspot_static("CompressedOops", name);
    return field ? field : hotspot_static("CompressedOops", old_name);
}

/* These three collectors move objects only in pauses, each of which they count before it moves any. */
static void set_up(void) {
    char *const *heap = hotspot_static("Universe", "_collectedHeap");
    int64_t counter = hotspot_field_offset("CollectedHeap", "_total_collections");
    const jlong *base = compression_field("_base", "_narrow_oop._base");
    const jint *shift = compression_field("_shift", "_narrow_oop._shift");
    if (!(is_set("UseG1GC") || is_set("UseSerialGC") || is_set("UseParallelGC")) || !heap || counter < 0 || !base ||
        !shift || !hotspot_flag("UseCompressedOops"))
        return;
    bool is_compressed = is_set("UseCompressedOops");
    references.collections = (const uint32_t *)(const void *)(*heap + counter);
    references.bytes = is_compressed ? sizeof(jint) : sizeof(jlong);
    references.base = is_compressed ? *base : 0;
    references.shift = is_compressed ? *shift : 0;
}

static uint32_t reference_bytes(Heap *heap) {
    (void)heap;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return references.bytes;
}

static uint32_t collections(Heap *heap) {
    return reference_bytes(heap) ? *references.collections : 0;
}

static void locate(Heap *heap, Ref first, uint32_t count, uint64_t *addresses) {
    uint32_t bytes = reference_bytes(heap);
    jvm_heap_call(heap, 'V', java.locate, first, count, address_of(addresses), bytes, references.base,
                  references.shift);
}

static uint32_t elements_offset(Heap *heap, Ref object) {
    return (uint32_t)jvm_heap_call(heap, 'I', java.elements_offset, object);
}

static bool begin_walk(Heap *heap, Ref first, Ref *anchors, uint32_t count, ObjectHeader *headers) {
    jvm_job_of(heap)->has_walk = true;
    heap->count += count;
    return jvm_heap_call(heap, 'Z', java.begin_walk, first, address_of(anchors), count, address_of(headers));
}

static bool end_walk(Heap *heap, int64_t id) {
    return jvm_heap_call(heap, 'Z', java.end_walk, id);
}

static WalkState resume_walk(Heap *heap, int64_t id, Ref first, const Ref *anchors, uint32_t count) {
    jvm_job_of(heap)->has_walk = true;
    return (WalkState)jvm_heap_call(heap, 'I', java.resume_walk, id, first, address_of(anchors), count);
}

static bool walk_has_any(Heap *heap, const Ref *objects, uint32_t count) {
    return jvm_heap_call(heap, 'Z', java.walk_has_any, address_of(objects), count) || heap->failed;
}

static bool has_targets(Heap *heap, Ref first, Ref end, int64_t offset, const Ref *targets) {
    return jvm_heap_call(heap, 'Z', java.has_targets, first, end, offset, address_of(targets));
}

static bool has_elements(Heap *heap, Ref array, int32_t start, int32_t end, const Ref *elements) {
    return jvm_heap_call(heap, 'Z', java.has_elements, array, start, end, address_of(elements));
}

const HeapTracking jvm_tracking_functions = {locate,   elements_offset, collections,  reference_bytes, begin_walk,
                                             end_walk, resume_walk,     walk_has_any, has_targets,     has_elements};
