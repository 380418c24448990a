/* Runs a kernel on the caller's pool. Threads take tiles of items in turn, and pin what a tile can reach for a few
 * milliseconds at a time. A group of lanes that faults is noted and skipped. */
#include <math.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/bitmap.h"
#include "base/clock.h"
#include "device/cpu/pacing.h"
#include "device/cpu/room.h"
#include "device/stack.h"
#include "opt/blocks.h"

enum { TILES_PER_THREAD = 16, HUGE_PAGE = 2 << 20 };
/* The JVM enters native code with 80 KB of stack left, or more. A kernel that needs more than this gets its own. */
enum { LARGEST_BORROWED_STACK = 16 << 10 };

/* In the operations of Ranges.work: about 2 ms, and about the cost of waking a thread. */
static const double tile_work = 4e7, work_for_a_thread = 3e5;

typedef struct {
    const Code *code;
    Launch *launch;
    uint32_t group;              /* items that run together */
    int64_t row_length;          /* 0 unless the graph has rows */
    int64_t origin, tile_size;   /* tiles are spans of items from `origin` on, */
    int64_t tile_width, columns; /* each cut into this many bands of columns */
    int64_t tile_count;
    Pacing pacing;                        /* if it pins */
    uint32_t extra_rows_slot, block_slot; /* or NO_INDEX */
    struct Worker *workers;
    uint32_t *unfinished;
    atomic_uint next_worker;
    atomic_long next_tile, first_fault;
    atomic_bool any_unfinished, interrupted, fell_behind;
} Run;

typedef struct Worker {
    Run *run;
    int64_t *args;
    void *stack_top; /* null to use the thread's */
    Ranges *ranges;
    Ref *arrays;
    void **addresses;
    uint32_t *slots, pin_count;
    /* What is left of its tile: items [at, end) in columns [left, right). It has pinned for those below `reach`. */
    int64_t at, end, reach, left, right;
    Room room; /* if the launch has temporaries */
    char padding[CACHE_LINE];
} Worker;

/* Moves to the next item that is to run, and gives how many follow on from it; 0 if none is left below `end`. */
static int64_t next_stretch(Worker *w, int64_t end) {
    const Run *run = w->run;
    const Launch *launch = run->launch;
    while (w->at < end) {
        int64_t stop = end;
        if (run->row_length) {
            int64_t column = w->at % run->row_length, row_start = w->at - column;
            if (column < w->left || column >= w->right) {
                w->at = row_start + w->left + (column < w->left ? 0 : run->row_length);
                continue;
            }
            stop = MIN(stop, row_start + w->right);
        }
        uint32_t limit = (uint32_t)(stop - launch->first);
        uint32_t from = bitmap_find(launch->todo, (uint32_t)(w->at - launch->first), limit, true);
        w->at = (int64_t)launch->first + from;
        if (from < limit)
            return bitmap_find(launch->todo, from, limit, false) - from;
    }
    return 0;
}

static void skip(Worker *w, int64_t count) {
    uint32_t from = (uint32_t)(w->at - w->run->launch->first);
    bitmap_set(w->run->unfinished, from, from + (uint32_t)count);
    w->run->any_unfinished = true;
    w->at += count;
}

static void note_fault(Run *run, int64_t item, int32_t reason) {
    long record = (item - run->launch->first) << 32 | reason, known = run->first_fault;
    while (record < known && !atomic_compare_exchange_weak(&run->first_fault, &known, record)) {
    }
}

/* Gives how many of the items it took on. */
static int32_t run_stretch(Worker *w, int32_t count) {
    Run *run = w->run;
    int64_t length = run->row_length ? run->row_length : INT64_MAX;
    static const atomic_bool never;
    VectorFault fault = {.is_abandoned = run->launch->trial ? &run->launch->trial->is_abandoned : &never};
    if (w->room.all)
        count = MIN(count, w->room.groups * (int32_t)run->group);
    /* A tile that is one group wide has the same stretch in its next rows, unless it begins or ends part-way. */
    int64_t extra_rows = 0;
    if (run->extra_rows_slot != NO_INDEX) {
        if (!run->launch->todo && count == w->right - w->left)
            extra_rows = MIN((w->reach - w->at - count) / length, (int64_t)run->launch->graph->schedule.copies - 1);
        w->args[run->extra_rows_slot] = extra_rows;
    }
    int32_t done =
        run->code->run(w->args, (int32_t)w->at, count, (int32_t)(w->at / length), (int32_t)(w->at % length), &fault);
    if (w->room.all)
        room_empty(&w->room);
    w->at += MIN(done, count) + extra_rows * run->row_length;
    if (done < count && fault.reason == VECTOR_ABANDONED) {
        w->at = w->end;
    } else if (done < count && fault.reason != VECTOR_PAUSED) {
        note_fault(run, w->at + (run->group > 1 ? fault.lane : 0), fault.reason);
        skip(w, MIN(count - done, (int32_t)run->group));
    }
    return count;
}

/* It may describe an earlier launch, or addresses that have since moved. */
static void clear_persistent_scratch(const Worker *w) {
    const Graph *graph = w->run->launch->graph;
    vec_each (arg, &graph->args) {
        const Region *region = arg->kind == ARG_BASE ? &graph->regions.items[arg->subject] : NULL;
        if (region && region->persistent)
            memset((void *)w->args[arg->node->value], 0,
                   (size_t)region->fixed * w->run->code->lanes << cell_shift(region->cell));
    }
}

static void run_to_reach(void *context) {
    Worker *w = context;
    Run *run = w->run;
    if (!w->pin_count) {
        for (int64_t count; (count = next_stretch(w, w->reach));)
            run_stretch(w, (int32_t)count);
        return;
    }
    Spell spell = spell_begin(&run->pacing);
    for (int64_t count; (count = next_stretch(w, w->reach));) {
        if (!spell_goes_on(&spell, run_stretch(w, (int32_t)MIN(count, run->pacing.items_between_clocks))))
            break;
    }
    if (spell.overran)
        run->interrupted = true;
}

static void run_while_pinned(void *context) {
    Worker *w = context;
    const Run *run = w->run;
    for (uint32_t i = 0; i < w->pin_count; i++) {
        if (w->slots[i] != NO_INDEX)
            w->args[w->slots[i]] = (intptr_t)w->addresses[i];
        /* Threads that have one array pinned agree on its address. */
        if (run->launch->addresses)
            __atomic_store_n(&run->launch->addresses[w->arrays[i]], (intptr_t)w->addresses[i], __ATOMIC_RELAXED);
    }
    clear_persistent_scratch(w);
    if (w->stack_top)
        call_on_stack(w->stack_top, run_to_reach, w);
    else
        run_to_reach(w);
}

static bool add_pins(Worker *w, const PinList *list, Range wanted) {
    Range indices = range_intersection((Range){0, (int64_t)list->count - 1}, wanted);
    for (int64_t i = indices.low; i <= indices.high; i++) {
        if (w->pin_count == MAX_PINNED_ARRAYS)
            return false;
        w->arrays[w->pin_count] = list->arrays[i];
        w->slots[w->pin_count] = list->slot;
        w->pin_count += list->arrays[i] != NULL_REF;
    }
    return true;
}

/* False if the items below `reach` need too many. */
static bool list_pins(Worker *w) {
    if (w->ranges)
        ranges_analyze(w->ranges, w->args, (Range){w->at, w->reach - 1});
    w->pin_count = 0;
    bool fits = true;
    vec_each (list, &w->run->launch->pins) {
        const Footprint *f =
            list->index_region != NO_INDEX && w->ranges ? &w->ranges->footprints[list->index_region] : NULL;
        if (f && range_is_empty(range_intersection(f->read_parts[0], f->read_parts[1])))
            fits = fits && add_pins(w, list, f->read_parts[0]) && add_pins(w, list, f->read_parts[1]);
        else
            fits = fits && add_pins(w, list, f ? f->read : range_of_type(TYPE_I32));
    }
    return fits;
}

static void run_tile(Worker *w) {
    Run *run = w->run;
    const Launch *launch = run->launch;
    for (int64_t count; (count = next_stretch(w, w->end));) {
        if (run->fell_behind) {
            skip(w, count);
            continue;
        }
        w->reach = w->end;
        bool fits = !run->interrupted;
        while (fits && !list_pins(w)) {
            fits = w->reach - w->at > 1;
            w->reach = w->at + (w->reach - w->at) / 2;
        }
        if (!fits ||
            !launch->heap->with_pinned(launch->heap, w->arrays, w->pin_count, w->addresses, run_while_pinned, w)) {
            run->interrupted = true;
            skip(w, next_stretch(w, w->end));
        }
    }
}

/* Whatever stops a tile in one block stops it in the later ones too, so no item ends with a part of its sum. */
static void run_blocks(Worker *w) {
    const Launch *launch = w->run->launch;
    int64_t first = w->at, limit = launch_value(launch->graph->schedule.blocked_limit, launch->args);
    for (int64_t start = 0; start < limit; start += SUM_BLOCK) {
        w->args[w->run->block_slot] = start;
        w->at = first;
        run_tile(w);
    }
}

/* The tiles that other workers have begun count as done. */
static void check_trial(Run *run) {
    Trial *trial = run->launch->trial;
    double tile = run->launch->trial_share / (double)run->tile_count;
    trial_advance(trial, tile);
    if (is_behind(&trial->rival, trial->done + tile * (run->next_worker - 1), (double)(clock_ns() - trial->start)))
        run->fell_behind = true;
    if (trial->is_abandoned)
        run->next_tile = run->tile_count;
}

static void take_tiles(void *context) {
    Run *run = context;
    Worker *w = &run->workers[run->next_worker++];
    int64_t first = run->launch->first, end = first + run->launch->count;
    for (int64_t tile; (tile = run->next_tile++) < run->tile_count;) {
        int64_t start = run->origin + tile / run->columns * run->tile_size;
        w->at = MAX(start, first);
        w->end = MIN(start + run->tile_size, end);
        w->left = tile % run->columns * run->tile_width;
        w->right = MIN(w->left + run->tile_width, run->row_length);
        (run->block_slot == NO_INDEX ? run_tile : run_blocks)(w);
        if (run->launch->trial)
            check_trial(run);
    }
}

static void plan_tiles(Run *run, uint32_t threads) {
    const Launch *launch = run->launch;
    const Node *length = launch->graph->schedule.row_length;
    run->row_length = length ? launch_value(length, launch->args) : 0;
    double share = threads == 1 ? launch->count : (double)launch->count / (threads * TILES_PER_THREAD);
    int64_t groups = (int64_t)MAX(1, MIN(share, tile_work / (launch->ranges->work + 1)) / run->group);
    run->origin = launch->first;
    run->tile_size = groups * run->group;
    run->tile_width = run->row_length;
    run->columns = 1;
    if ((launch->graph->schedule.by_columns || run->block_slot != NO_INDEX) && run->row_length) {
        /* A tile is one group wide, and tall enough to pay for packing its columns. */
        run->origin -= launch->first % run->row_length;
        int64_t rows = MAX(groups * 8, 64);
        run->tile_size = (run->block_slot == NO_INDEX ? rows : MIN(rows, BLOCKED_ROWS)) * run->row_length;
        run->tile_width = run->group;
        run->columns = (run->row_length + run->group - 1) / run->group;
    }
    int64_t extent = launch->first - run->origin + launch->count;
    run->tile_count = (extent + run->tile_size - 1) / run->tile_size * run->columns;
}

static void prepare_workers(Run *run, const int64_t *args, uint32_t threads) {
    const Launch *launch = run->launch;
    Arena *arena = launch->arena;
    size_t pins = 1;
    bool by_index = false;
    vec_each (list, &launch->pins) {
        pins = MIN(pins + list->count, MAX_PINNED_ARRAYS);
        by_index |= list->index_region != NO_INDEX && list->count > 64;
    }
    run->workers = arena_array(arena, Worker, threads);
    for (Worker *w = run->workers; w < run->workers + threads; w++) {
        w->run = run;
        w->args = arena_copy(arena, args, launch->graph->args.count * sizeof *w->args);
        if (launch->temporaries.rooms)
            room_open(&w->room, launch, (uint32_t)(w - run->workers), w->args);
        w->ranges = by_index ? ranges_new(arena, launch->graph) : NULL;
        w->arrays = arena_array(arena, Ref, pins);
        w->addresses = arena_array(arena, void *, pins);
        w->slots = arena_array(arena, uint32_t, pins);
        /* The padding keeps threads off each other's cache lines. */
        vec_each (counters, &launch->counters)
            w->args[counters->slot] += (char *)arena_alloc(arena, counters->size + 2 * (size_t)CACHE_LINE) +
                                       CACHE_LINE - (char *)counters->address;
    }
}

static void add_up_counters(const Launch *launch, const Worker *w) {
    vec_each (counters, &launch->counters) {
        void *total = (void *)counters->address;
        const void *own = (char *)total + (w->args[counters->slot] - launch->args[counters->slot]);
        for (size_t i = 0; i < counters->size >> cell_shift(counters->cell); i++) {
            if (counters->cell == CELL_F64)
                ((double *)total)[i] += ((const double *)own)[i];
            else if (counters->cell == CELL_I64)
                ((uint64_t *)total)[i] += ((const uint64_t *)own)[i];
            else
                ((uint32_t *)total)[i] += ((const uint32_t *)own)[i];
        }
    }
}

/* Gives each worker its scratch memory, and a stack if it needs one. There are fewer workers if not all of that fits.
 */
static DeviceMemory give_memory(Run *run, Device *device, uint32_t *threads) {
    const Code *code = run->code;
    size_t stack = code->stack > LARGEST_BORROWED_STACK ? align_up(code->stack + SIGNAL_STACK_BYTES, CACHE_LINE) : 0;
    size_t each = stack + align_up(layout_scratch(run->launch, NULL, 0, 0) * code->lanes, CACHE_LINE);
    if (!each)
        return (DeviceMemory){0};
    DeviceMemory memory = device_acquire_up_to(device, run->launch->arena, 0, each, threads);
    for (uint32_t i = 0; i < *threads; i++) {
        uint64_t top = memory.address + i * each + stack;
        run->workers[i].stack_top = stack ? (void *)top : NULL;
        layout_scratch(run->launch, run->workers[i].args, top, code->lanes);
    }
    return memory;
}

static void run_workers(Run *run, Device *device, uint32_t threads) {
    Launch *launch = run->launch;
    DeviceMemory memory = give_memory(run, device, &threads);
    /* Each scratch array has room for the longest, and most use only the start of that. */
    bool is_sparse = memory.size > (size_t)threads * 2 * HUGE_PAGE;
    if (is_sparse)
        madvise((void *)memory.address, memory.size, MADV_NOHUGEPAGE);
    int64_t start = clock_ns();
    launch->heap->parallel(launch->heap, threads, take_tiles, run);
    for (uint32_t i = 0; i < threads; i++)
        add_up_counters(launch, &run->workers[i]);
    launch->kernel_ns = clock_ns() - start;
    if (is_sparse)
        madvise((void *)memory.address, memory.size, MADV_HUGEPAGE);
    device_release(device, memory);
}

static uint32_t slot_of(const Graph *graph, ArgKind kind) {
    vec_each (arg, &graph->args)
        if (arg->kind == kind)
            return (uint32_t)arg->node->value;
    return NO_INDEX;
}

void cpu_launch(Device *device, const Code *code, Launch *launch) {
    const Graph *graph = launch->graph;
    Run run = {
        .code = code, .launch = launch, .group = graph->schedule.spread ? 1 : code->lanes, .first_fault = NO_FAULT};
    double work = is_work_known(launch->ranges, graph) ? launch->ranges->work * launch->count : INFINITY;
    run.extra_rows_slot = slot_of(graph, ARG_EXTRA_ROWS);
    run.block_slot = slot_of(graph, ARG_BLOCK_START);
    uint32_t threads = (uint32_t)MIN(launch->threads, 1 + work / work_for_a_thread);
    threads = launch->temporaries.rooms ? MIN(threads, launch->temporaries.rooms) : threads;
    int64_t *args = launch->args;
    if (launch->pins.count) {
        args = arena_copy(launch->arena, args, graph->args.count * sizeof *args);
        run.pacing = pacing_plan(code, launch, args, run.group);
        run.interrupted = run.pacing.is_too_long;
    }
    plan_tiles(&run, threads);
    threads = (uint32_t)MIN(threads, run.tile_count);
    prepare_workers(&run, args, threads);
    if (graph->may_fault || launch->pins.count || launch->trial)
        run.unfinished = arena_array(launch->arena, uint32_t, bitmap_words(launch->count));
    run_workers(&run, device, threads);
    launch->unfinished = run.any_unfinished ? run.unfinished : NULL;
    launch->first_fault = run.first_fault;
    launch->interrupted = run.interrupted && run.any_unfinished;
    launch->fell_behind = run.fell_behind && run.any_unfinished;
}
