/* Which pages a tracked walk's objects lie on, and which of the objects lie on written ones. */
#include "base/bitmap.h"
#include "memory/tracking/walks.h"

enum { OBJECTS_IN_A_BLOCK = 256 };
/* Scanning an extent costs as much as walking this many objects. Pages this near each other share one. */
enum { OBJECTS_FOR_AN_EXTENT = 64, FEW_EXTENTS = 16, LARGEST_GAP = 16 };
/* Each change is a copy of its own. */
enum { MOST_CHANGES = 256, OBJECTS_FOR_A_CHANGE = 256 };

typedef Vec(Extent) ExtentVec;

static uint32_t object_count(const TrackedWalk *walk) {
    return (uint32_t)(walk->end - walk->first);
}

/* Empty for an object whose contents do not matter. */
static Extent extent_of(const TrackedWalk *walk, uint32_t index) {
    Ref object = walk->first + (Ref)index;
    uint32_t group = walk_group_of(walk, object);
    int32_t length = group == NO_INDEX ? 0 : walk->binding.headers.items[object].length;
    uint64_t size = length ? walk->sizes[group] * (uint64_t)(length < 0 ? 1 : length) : 0;
    uint64_t start = size ? walk->addresses[index] + walk->starts[group] : 0;
    return (Extent){start, start + size};
}

static uint32_t bytes_used(const TrackedWalk *walk, uint32_t index, uint32_t reference_bytes) {
    const Shape *shape = walk->binding.shape;
    const Group *group = &shape->groups.items[index];
    int64_t size = walk->copies_group[index] && group->cell != CELL_REF ? 1 << cell_shift(group->cell) : 0;
    vec_each (column, &group->columns)
        size = MAX(size, shape->fields.items[*column].offset + (1 << cell_shift(shape->fields.items[*column].cell)));
    vec_each (edge, &shape->edges)
        if (edge->kind >= EDGE_FIELD && edge->group == index)
            size =
                MAX(size, (edge->kind == EDGE_FIELD ? shape->fields.items[edge->field].offset : 0) + reference_bytes);
    return (uint32_t)size;
}

/* An object may be in several groups, which are then of one class. */
static void find_sizes(TrackedWalk *walk, Heap *heap) {
    const Shape *shape = walk->binding.shape;
    walk->starts = arena_array(&walk->arena, uint32_t, shape->groups.count);
    walk->sizes = arena_array(&walk->arena, uint32_t, shape->groups.count);
    for (uint32_t i = 0; i < shape->groups.count; i++) {
        const RefVec *members = &walk->binding.groups.items[i].members;
        uint32_t size = members->count ? bytes_used(walk, i, heap->tracking->reference_bytes(heap)) : 0;
        walk->starts[i] = members->count ? heap->tracking->elements_offset(heap, members->items[0]) : 0;
        for (uint32_t other = 0; size && other < shape->groups.count; other++)
            if (shape->groups.items[other].class_id == shape->groups.items[i].class_id)
                walk->sizes[other] = MAX(walk->sizes[other], size);
    }
}

typedef struct {
    TrackedWalk *walk;
    Heap *heap;
    uint64_t lowest;
    uint32_t *pages; /* a bitmap, from that address on */
    atomic_bool has_moved;
} Survey;

static void locate_blocks(void *context, uint32_t from, uint32_t end) {
    const Survey *s = context;
    TrackedWalk *walk = s->walk;
    s->heap->tracking->locate(s->heap, walk->first + (Ref)from, end - from, walk->addresses + from);
    for (uint32_t i = from; i < end; i++) {
        Extent *block = &walk->blocks[i / OBJECTS_IN_A_BLOCK], bytes = extent_of(walk, i);
        if (bytes.start < bytes.end)
            *block = (Extent){block->end ? MIN(block->start, bytes.start) : bytes.start, MAX(block->end, bytes.end)};
    }
}

static void mark_pages(void *context, uint32_t from, uint32_t end) {
    const Survey *s = context;
    Extent marked = {0};
    for (uint32_t i = from; i < end; i++) {
        Extent bytes = extent_of(s->walk, i);
        if (bytes.start == bytes.end || (bytes.start >= marked.start && bytes.end <= marked.end))
            continue;
        marked = whole_pages(bytes);
        bitmap_set(s->pages, (uint32_t)((marked.start - s->lowest) / PAGE_BYTES),
                   (uint32_t)((marked.end - s->lowest) / PAGE_BYTES));
    }
}

static uint32_t block_count(const TrackedWalk *walk) {
    return (object_count(walk) + OBJECTS_IN_A_BLOCK - 1) / OBJECTS_IN_A_BLOCK;
}

static ExtentVec list_extents(Survey *s, Arena *arena) {
    TrackedWalk *walk = s->walk;
    Extent all = {UINT64_MAX, 0};
    for (const Extent *block = walk->blocks; block < walk->blocks + block_count(walk); block++)
        all = block->end ? (Extent){MIN(all.start, block->start), MAX(all.end, block->end)} : all;
    ExtentVec extents = {0};
    all = whole_pages(all);
    if (!all.end || page_count(all) > UINT32_MAX)
        return extents;
    uint32_t count = (uint32_t)page_count(all);
    s->lowest = all.start;
    s->pages = arena_array(arena, uint32_t, bitmap_words(count));
    heap_loop(s->heap, object_count(walk), mark_pages, s);
    for (uint32_t from = 0, past = 0; (from = bitmap_find(s->pages, past, count, true)) < count;) {
        if (!extents.count || from - past > LARGEST_GAP)
            vec_push(arena, &extents, (Extent){all.start + (uint64_t)from * PAGE_BYTES});
        past = bitmap_find(s->pages, from, count, false);
        extents.items[extents.count - 1].end = all.start + (uint64_t)past * PAGE_BYTES;
        walk->tracked.page_count += past - from;
    }
    return extents;
}

bool walk_watch(TrackedWalk *walk, const Tracker *t) {
    _Static_assert(HEAP_BLOCK % OBJECTS_IN_A_BLOCK == 0, "one thread works on a block");
    Survey survey = {walk, t->binding->heap};
    const HeapTracking *tracking = survey.heap->tracking;
    find_sizes(walk, survey.heap);
    walk->addresses = arena_array(&walk->arena, uint64_t, object_count(walk));
    walk->blocks = arena_array(&walk->arena, Extent, block_count(walk));
    walk->collections = tracking->collections(survey.heap);
    heap_loop(survey.heap, object_count(walk), locate_blocks, &survey);
    binding_check_heap(&walk->binding);
    ExtentVec extents = list_extents(&survey, &walk->arena);
    if (extents.count > object_count(walk) / OBJECTS_FOR_AN_EXTENT + FEW_EXTENTS)
        return tracking_stops(t, "the objects are scattered over too many pages");
    walk->tracked.watch = extents.count ? watch_open(extents.items, extents.count) : NULL;
    if (!walk->tracked.watch || !watch_poll(walk->tracked.watch, EVERYWHERE))
        return tracking_stops(t, "the objects' pages cannot be watched");
    for (Extent rest = EVERYWHERE, written; watch_take_written(walk->tracked.watch, &rest, &written);) {
    }
    return true;
}

static void compare_addresses(void *context, uint32_t from, uint32_t end) {
    Survey *s = context;
    uint64_t now[OBJECTS_IN_A_BLOCK];
    for (; from < end && !s->has_moved; from += OBJECTS_IN_A_BLOCK) {
        uint32_t count = MIN(end - from, OBJECTS_IN_A_BLOCK);
        s->heap->tracking->locate(s->heap, s->walk->first + (Ref)from, count, now);
        for (uint32_t i = 0; i < count && !s->heap->failed; i++)
            if (now[i] != s->walk->addresses[from + i] && extent_of(s->walk, from + i).end)
                s->has_moved = true;
    }
}

bool walk_has_stayed(TrackedWalk *walk, const Tracker *t) {
    Survey survey = {walk, t->binding->heap};
    uint32_t collections = survey.heap->tracking->collections(survey.heap);
    if (collections != walk->collections)
        heap_loop(survey.heap, object_count(walk), compare_addresses, &survey);
    walk->collections = collections;
    return (!survey.has_moved && !survey.heap->failed) || tracking_stops(t, "the collector has moved the objects");
}

/* The span of the written pages within `bytes`; empty if there are none. */
static Extent written_part(const ExtentVec *written, Extent bytes) {
    const Extent *low = written->items, *high = low + written->count, *end = high;
    while (low < high) {
        const Extent *middle = low + (high - low) / 2;
        if (middle->end > bytes.start)
            high = middle;
        else
            low = middle + 1;
    }
    Extent part = {0};
    for (; low < end && low->start < bytes.end; low++)
        part = (Extent){part.end ? part.start : MAX(low->start, bytes.start), MIN(low->end, bytes.end)};
    return part;
}

static void add_change(const TrackedWalk *walk, Arena *arena, WalkChanges *changes, uint32_t index, Extent bytes) {
    Ref object = walk->first + (Ref)index;
    uint32_t group = walk_group_of(walk, object), size = walk->sizes[group];
    Extent whole = extent_of(walk, index);
    Range elements = {0, INT32_MAX};
    if (walk->binding.headers.items[object].length >= 0 && (bytes.start > whole.start || bytes.end < whole.end))
        elements =
            (Range){(int64_t)((bytes.start - whole.start) / size), (int64_t)((bytes.end - 1 - whole.start) / size)};
    vec_reserve(arena, changes, (size_t)changes->count + 1);
    WalkChange *last = changes->count ? &changes->items[changes->count - 1] : NULL;
    if (last && last->objects.high + 1 == object && walk_group_of(walk, object - 1) == group &&
        last->elements.high == INT32_MAX && elements.high == INT32_MAX)
        last->objects.high++;
    else
        changes->items[changes->count++] = (WalkChange){{object, object}, elements};
}

bool walk_find_changes(TrackedWalk *walk, const Tracker *t, WalkChanges *changes) {
    Arena *arena = t->binding->arena;
    if (!watch_poll(walk->tracked.watch, EVERYWHERE))
        return tracking_stops(t, "the objects' pages have been mapped anew");
    if (is_rewritten(watch_fault_count(walk->tracked.watch, true), walk->tracked.page_count)) {
        tracked_drop(&walk->tracked, true);
        return tracking_stops(t, "many of the objects' pages are written");
    }
    ExtentVec written = {0};
    for (Extent rest = EVERYWHERE, run; watch_take_written(walk->tracked.watch, &rest, &run);)
        vec_push(arena, &written, run);
    for (uint32_t block = 0; written.count && block < block_count(walk); block++) {
        if (!written_part(&written, walk->blocks[block]).end)
            continue;
        for (uint32_t i = block * OBJECTS_IN_A_BLOCK; i < MIN((block + 1) * OBJECTS_IN_A_BLOCK, object_count(walk));
             i++) {
            Extent part = written_part(&written, extent_of(walk, i));
            if (part.start < part.end)
                add_change(walk, arena, changes, i, part);
        }
    }
    return changes->count <= MOST_CHANGES + object_count(walk) / OBJECTS_FOR_A_CHANGE ||
           tracking_stops(t, "many of the objects may have changed");
}
