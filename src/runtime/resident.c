#include "runtime/resident.h"

#include "diag/timeline.h"
#include "memory/transfer.h"

#include <stdlib.h>

#include "base/clock.h"

enum { MOST_WRITTEN_RANGES = 16 };

Residence *residence_new(void) {
    return calloc(1, sizeof(Residence));
}

static Device *device_of(const Residence *residence) {
    return place_device(residence->place);
}

static bool holds_buffers(const Lodging *lodging) {
    return !lodging->marks;
}

static void tell_buffers(const Lodging *lodging, Heap *heap, BufferState state) {
    for (uint32_t i = 0; holds_buffers(lodging) && i < lodging->slices.count; i++)
        heap->set_state(heap, lodging->slices.items[i].array, state);
}

static void set_writer(Lodging *lodging, Site *site) {
    if (site)
        site->references++;
    if (lodging->writer)
        site_release(lodging->writer);
    lodging->writer = site;
}

static Span span_of(const Lodging *lodging, int64_t start, int64_t end, int64_t marks) {
    return (Span){start, end, .slices = lodging->slices.items, .slice_count = lodging->slices.count, .marks = marks};
}

static int64_t transfer(const Residence *residence, const Lodging *lodging, Arena *arena, Heap *heap,
                        const SpanVec *spans, bool upload) {
    int64_t bytes =
        device_transfer(device_of(residence), arena, heap, lodging->memory.address, spans, upload, UINT32_MAX);
    if (heap->failed)
        bail(arena, STATUS_NO_MEMORY, "the Java heap has no room to copy arrays");
    return bytes;
}

static void clear_marks(const Residence *residence, const Lodging *lodging, Arena *arena, Heap *heap) {
    Span marks = {lodging->marks, lodging->marks + (lodging->size >> lodging->slices.items->shift)};
    if (lodging->marks)
        transfer(residence, lodging, arena, heap, &(SpanVec){&marks, 1, 1}, true);
}

void residence_wait(Residence *residence, Arena *arena) {
    Queue *queue = residence->queue;
    residence->queue = NULL;
    if (!queue)
        return;
    int64_t start = timeline_start();
    if (!device_of(residence)->backend->finish(queue, &residence->settling.kernel_ns, &residence->failure))
        bail_with(arena, &residence->failure);
    timeline_add("wait for kernels", "", place_name(residence->place), start);
}

static void write_back(Residence *residence, Lodging *lodging, Arena *arena, Heap *heap) {
    if (!lodging->writer)
        return;
    SpanVec spans = {0};
    vec_each (range, &lodging->written)
        vec_push(arena, &spans, span_of(lodging, range->low, range->high, 0));
    if (lodging->marked)
        vec_push(arena, &spans, span_of(lodging, 0, lodging->size, lodging->marks));
    int64_t start = clock_ns(), bytes = transfer(residence, lodging, arena, heap, &spans, false);
    residence->settling.download_ns += clock_ns() - start;
    timeline_add("download", lodging->writer->record->source, place_name(residence->place), start);
    residence->settling.bytes_down += bytes;
    lodging->writer->record->bytes_down += bytes;
    lodging->written.count = 0;
    set_writer(lodging, NULL);
    tell_buffers(lodging, heap, BUFFER_SHARED);
}

static void drop(Residence *residence, Lodging *lodging) {
    Lodging **link = &residence->lodgings;
    while (*link != lodging)
        link = &(*link)->next;
    *link = lodging->next;
    vec_each (slice, &lodging->slices)
        if (slice->array < 0)
            residence->homes.items[-slice->array].lodging = NULL;
    set_writer(lodging, NULL);
    device_release(device_of(residence), lodging->memory);
    arena_release(&lodging->arena);
    free(lodging);
}

static void evict(Residence *residence, Lodging *lodging, Arena *arena, Heap *heap) {
    write_back(residence, lodging, arena, heap);
    tell_buffers(lodging, heap, BUFFER_ON_HOST);
    plans_drop(residence, holds_buffers(lodging));
    drop(residence, lodging);
}

static Home home_of(const Residence *residence, Ref number) {
    return (uint32_t)-number < residence->homes.count ? residence->homes.items[-number] : (Home){0};
}

typedef struct {
    Residence *residence;
    Heap *heap;
    Release what;
    Ref buffer;
    Arena arena;
} Releasing;

static void release(void *context) {
    Releasing *r = context;
    Residence *residence = r->residence;
    residence_wait(residence, &r->arena);
    const Lodging *only = home_of(residence, r->buffer).lodging;
    for (Lodging *lodging = residence->lodgings, *next; lodging; lodging = next) {
        next = lodging->next;
        if (r->what >= RELEASE_TO_READ ? lodging != only : r->what == RELEASE_ARRAYS && holds_buffers(lodging))
            continue;
        if (r->what == RELEASE_MEMORY || r->what == RELEASE_TO_CLOSE || !holds_buffers(lodging)) {
            evict(residence, lodging, &r->arena, r->heap);
            continue;
        }
        write_back(residence, lodging, &r->arena, r->heap);
        if (r->what != RELEASE_TO_READ && !lodging->stale)
            tell_buffers(lodging, r->heap, BUFFER_ON_HOST);
        lodging->stale |= r->what != RELEASE_TO_READ;
    }
    if (r->what < RELEASE_TO_READ || r->what == RELEASE_TO_CLOSE)
        plans_drop(residence, r->what == RELEASE_MEMORY || r->what == RELEASE_TO_CLOSE);
}

static void drop_all(Residence *residence, Heap *heap) {
    Status ignored;
    if (residence->queue)
        device_of(residence)->backend->finish(residence->queue, &residence->settling.kernel_ns, &ignored);
    residence->queue = NULL;
    plans_drop(residence, true);
    while (residence->lodgings) {
        if (heap)
            tell_buffers(residence->lodgings, heap, BUFFER_ON_HOST);
        drop(residence, residence->lodgings);
    }
}

bool residence_release(Residence *residence, Heap *heap, Release what, Ref buffer) {
    Releasing r = {residence, heap, what, buffer};
    int64_t start = clock_ns();
    bool released = residence->failure.code == STATUS_OK && arena_try(&r.arena, release, &r);
    if (r.arena.status.code != STATUS_OK)
        residence->failure = r.arena.status;
    if (!released)
        drop_all(residence, heap);
    arena_release(&r.arena);
    stay_note_release(residence, clock_ns() - start, what < RELEASE_TO_READ);
    return released;
}

void residence_free(Residence *residence) {
    drop_all(residence, NULL);
    stay_note_release(residence, 0, true);
    arena_release(&residence->arena);
    free(residence);
}

typedef struct {
    Lodging *lodging;
    uint32_t count;
} Room;

static void make_room(void *context) {
    const Room *room = context;
    vec_reserve(&room->lodging->arena, &room->lodging->written, room->count);
}

static bool is_overwritten(const Guest *guest, const Launch *launch) {
    const Region *region = &launch->graph->regions.items[guest->region];
    Range written = launch->ranges->footprints[guest->region].written;
    return region->dense && !region->read && guest->lodging->slices.count == 1 && written.low <= 0 &&
           written.high + 1 >= guest->lodging->slices.items->count;
}

void lodging_refresh(Residence *residence, const Guest *guest, Launch *launch, Totals *totals) {
    Lodging *lodging = guest->lodging;
    if (lodging->written.count > MOST_WRITTEN_RANGES) {
        residence_wait(residence, launch->arena);
        write_back(residence, lodging, launch->arena, launch->heap);
    }
    /* Nothing may fail once the kernel has run. */
    Room room = {lodging, lodging->written.count + launch->graph->regions.count};
    if (room.count > lodging->written.capacity && !arena_try(&lodging->arena, make_room, &room))
        bail_with(launch->arena, &lodging->arena.status);
    if (!lodging->stale || is_overwritten(guest, launch))
        return;
    residence_wait(residence, launch->arena);
    Span all = span_of(lodging, 0, lodging->size, 0);
    int64_t start = clock_ns();
    totals->bytes_up += transfer(residence, lodging, launch->arena, launch->heap, &(SpanVec){&all, 1, 1}, true);
    totals->upload_ns += clock_ns() - start;
    timeline_add("upload", "", place_name(residence->place), start);
    lodging->stale = false;
    tell_buffers(lodging, launch->heap, BUFFER_SHARED);
}

/* The arrays of one region, and their kept numbers. */
typedef struct {
    uint32_t region;
    RefVec arrays;
    Ref *numbers;
} Party;

typedef struct {
    Residence *residence;
    Image *image;
    Lodging *lodging;
    const Party *party;
} Arrival;

static void reserve_homes(void *context) {
    const Arrival *a = context;
    Residence *residence = a->residence;
    for (uint32_t i = 0; i < a->party->arrays.count; i++)
        residence->homes.count = MAX(residence->homes.count, (uint32_t)-a->party->numbers[i] + 1);
    vec_reserve(&residence->arena, &residence->homes, residence->homes.count);
}

static void furnish(void *context) {
    const Arrival *a = context;
    Lodging *lodging = a->lodging;
    Home *homes = a->residence->homes.items;
    const Party *party = a->party;
    unsigned shift = cell_shift(image_region(a->image, party->region)->cell);
    SliceVec *slices = &lodging->slices;
    /* An array that is listed twice, or has a home already, leaves a gap. */
    place_arrays(&lodging->arena, a->image->binding, party->arrays.items, party->arrays.count, range_of_type(TYPE_I32),
                 shift, slices, &lodging->size);
    slices->count = 0;
    for (uint32_t i = 0; i < party->arrays.count; i++) {
        if (!homes[-party->numbers[i]].lodging) {
            homes[-party->numbers[i]] = (Home){lodging, slices->items[i].offset};
            slices->items[slices->count] = slices->items[i];
            slices->items[slices->count++].array = party->numbers[i];
        }
    }
    lodging->size = (int64_t)align_up((uint64_t)lodging->size + 1, TRANSFER_ALIGNMENT);
    lodging->marks = is_kept_buffer(party->numbers[0]) ? 0 : lodging->size;
    lodging->memory =
        device_acquire(a->image->device, &lodging->arena, (size_t)(lodging->size + (lodging->marks >> shift)));
}

/* Lodges those of the party that have no home. */
static void lodge(Residence *residence, Image *image, const Party *party) {
    Arena *arena = image->launch->arena;
    Arrival arrival = {residence, image, calloc(1, sizeof(Lodging)), party};
    if (!arrival.lodging)
        bail(arena, STATUS_NO_MEMORY, "out of native memory");
    *arrival.lodging = (Lodging){.next = residence->lodgings, .stale = true};
    residence->lodgings = arrival.lodging;
    uint32_t known = residence->homes.count;
    bool has_room = arena_try(&residence->arena, reserve_homes, &arrival);
    residence->homes.count = has_room ? residence->homes.count : known;
    if (!has_room || !arena_try(&arrival.lodging->arena, furnish, &arrival)) {
        Status why = has_room ? arrival.lodging->arena.status : residence->arena.status;
        drop(residence, arrival.lodging);
        bail_with(arena, &why);
    }
    clear_marks(residence, arrival.lodging, arena, image->launch->heap);
}

/* Returns whether it changed anything. Dirty marks are found from an address, so written arrays share a lodging. */
static bool settle(Residence *residence, Image *image, const Party *party) {
    const Lodging *first = home_of(residence, party->numbers[0]).lodging;
    bool homeless = false, scattered = false;
    for (uint32_t i = 0; i < party->arrays.count; i++) {
        const Lodging *lodging = home_of(residence, party->numbers[i]).lodging;
        homeless |= !lodging;
        scattered |= lodging != first;
    }
    scattered &= image_region(image, party->region)->written;
    for (uint32_t i = 0; scattered && i < party->arrays.count; i++) {
        Lodging *lodging = home_of(residence, party->numbers[i]).lodging;
        if (lodging)
            evict(residence, lodging, image->launch->arena, image->launch->heap);
    }
    if (homeless || scattered)
        lodge(residence, image, party);
    return homeless || scattered;
}

typedef enum { PARTY_STAYS, PARTY_PASSES, PARTY_IS_MIXED } PartyKind;

static PartyKind gather_party(const Residence *residence, const Image *image, Party *party) {
    Arena *arena = image->launch->arena;
    const Region *region = image_region(image, party->region);
    for (uint32_t group = 0; group < image->shape->groups.count; group++)
        if (is_host_array_group(image, group, party->region))
            vec_each (member, &image->binding->groups.items[group].members)
                vec_push(arena, &party->arrays, *member);
    party->numbers = arena_array(arena, Ref, party->arrays.count);
    image->launch->heap->keep(image->launch->heap, party->arrays.items, party->arrays.count, party->numbers);
    binding_check_heap(image->binding);
    bool stays = party->arrays.count && !region->has_fresh && !region->synchronizes, any_lodged = false;
    for (uint32_t i = 0; i < party->arrays.count; i++) {
        stays &= party->numbers[i] && is_kept_buffer(party->numbers[i]) == is_kept_buffer(party->numbers[0]);
        any_lodged |= home_of(residence, party->numbers[i]).lodging != NULL;
    }
    return stays ? PARTY_STAYS : any_lodged ? PARTY_IS_MIXED : PARTY_PASSES;
}

static void seat(Residence *residence, Image *image, const Party *party) {
    Arena *arena = image->launch->arena;
    Segment *segment = &image->segments[party->region];
    int32_t shift = (int32_t)cell_shift(image_region(image, party->region)->cell);
    const Lodging *last = NULL;
    segment->resident = true;
    for (uint32_t i = 0; i < party->arrays.count; i++) {
        Home home = residence->homes.items[-party->numbers[i]];
        int64_t base = (int64_t)home.lodging->memory.address;
        Ref array = party->arrays.items[i];
        vec_push(arena, &segment->slices,
                 (Slice){base + home.offset, array, 0, image->binding->headers.items[array].length, shift});
        if (home.lodging == last)
            continue;
        last = home.lodging;
        segment->start = base;
        segment->marks = home.lodging->marks ? base + home.lodging->marks : 0;
        vec_push(arena, &image->guests,
                 (Guest){party->region, home.lodging, party->arrays.count == 1 ? home.offset : -1});
    }
}

static void release_all(Residence *residence, const Image *image) {
    if (!residence_release(residence, image->launch->heap, RELEASE_MEMORY, NULL_REF))
        bail_with(image->launch->arena, &residence->failure);
}

void residence_admit(Residence *residence, Image *image) {
    Launch *launch = image->launch;
    const Device *device = image->device;
    if (residence->lodgings && device != device_of(residence))
        release_all(residence, image);
    residence_wait(residence, launch->arena);
    if (device->machine.runs_in_place && launch->heap->can_pin(launch->heap)) {
        if (residence->lodgings)
            release_all(residence, image);
        return;
    }
    residence->place = image->place;
    Vec(Party) parties = {0};
    for (uint32_t i = 0; i < launch->graph->regions.count; i++) {
        const Region *region = image_region(image, i);
        Party party = {.region = i};
        PartyKind kind = region->kind == REGION_ARRAYS && is_used(region) && region->cell != CELL_REF
                             ? gather_party(residence, image, &party)
                             : PARTY_PASSES;
        if (kind == PARTY_IS_MIXED) {
            release_all(residence, image);
            return;
        }
        if (kind == PARTY_STAYS)
            vec_push(launch->arena, &parties, party);
    }
    /* A written array is in one party only, so this ends. */
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (party, &parties)
            changed |= settle(residence, image, party);
    }
    vec_each (party, &parties)
        seat(residence, image, party);
}

void guest_wrote(const Guest *guest, const Launch *launch, Site *site) {
    const Region *region = &launch->graph->regions.items[guest->region];
    Lodging *lodging = guest->lodging;
    if (!region->written_shared)
        return;
    if (!lodging->writer)
        tell_buffers(lodging, launch->heap, BUFFER_ON_DEVICE);
    if (lodging->writer != site)
        set_writer(lodging, site);
    lodging->stale = false;
    lodging->marked |= lodging->marks && !region->dense;
    Range used = range_intersection(launch->ranges->footprints[guest->region].written, (Range){0, INT32_MAX});
    if ((lodging->marks && !region->dense) || range_is_empty(used))
        return;
    unsigned shift = cell_shift(region->cell);
    Range bytes = {0, lodging->size};
    if (guest->offset >= 0)
        bytes = (Range){MIN(guest->offset + (used.low << shift), lodging->size),
                        MIN(guest->offset + ((used.high + 1) << shift), lodging->size)};
    vec_each (known, &lodging->written) {
        if (holds_buffers(lodging) || (bytes.low <= known->high && known->low <= bytes.high)) {
            *known = range_union(*known, bytes);
            return;
        }
    }
    lodging->written.items[lodging->written.count++] = bytes;
}

void guests_back_up(Residence *residence, const Image *image) {
    Device *device = device_of(residence);
    vec_each (guest, &image->guests) {
        Lodging *lodging = guest->lodging;
        if (!image_region(image, guest->region)->written_shared || lodging->backup.size)
            continue;
        size_t size = (size_t)(lodging->size + (lodging->marks >> lodging->slices.items->shift));
        DeviceMemory backup = device_acquire(device, image->launch->arena, size);
        Status status;
        if (!device->backend->copy(device, backup.address, lodging->memory.address, size, &status)) {
            device_release(device, backup);
            bail_with(image->launch->arena, &status);
        }
        lodging->backup = backup;
    }
}

void guests_end_backup(Residence *residence, const Image *image, bool restore) {
    vec_each (guest, &image->guests) {
        Lodging *lodging = guest->lodging;
        size_t size = (size_t)(lodging->size + (lodging->marks >> lodging->slices.items->shift));
        if (lodging->backup.size && restore)
            device_of(residence)->backend->copy(device_of(residence), lodging->memory.address, lodging->backup.address,
                                                size, &residence->failure);
        device_release(device_of(residence), lodging->backup);
        lodging->backup = (DeviceMemory){0};
    }
}
