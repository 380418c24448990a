#include "memory/tracking/evidence.h"

enum { ENTRIES = 4096, SITES = 256, PRICE_GROWTH = 16 };
/* At this price, data that is then overwritten costs no more in faults than it has in copies. */
enum { MOST_SITE_DOUBLINGS = 4 };
enum { SAMPLED_ELEMENTS = 16, SAMPLED_OBJECTS = 4 };

/* A newer key takes an older one's place. */
typedef struct {
    uint64_t key, samples;
    float copied, price; /* in multiples of the data's size */
    Finding finding;
    WalkSize size;
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry entries[ENTRIES];
static uint8_t site_doublings[SITES]; /* of the least price; sites may share one */

Finding evidence_note(uint64_t site, uint64_t key, uint64_t samples, double share, WalkSize size) {
    pthread_mutex_lock(&lock);
    Entry *entry = &entries[key % ENTRIES];
    bool is_known = entry->key == key, is_same = is_known && entry->samples == samples;
    float price = MAX(is_known ? entry->price : 1, (float)(1 << site_doublings[site % SITES]));
    float copied = is_same ? entry->copied : 0;
    Finding finding = is_known || price > 1 ? DATA_CHANGES : DATA_IS_NEW;
    if (tracking_is_eager() || copied >= price)
        finding = DATA_IS_WORTH_TRACKING;
    else if (is_same && price == 1)
        finding = DATA_IS_CONSTANT;
    *entry = (Entry){key, samples, copied + (float)share, price, finding, size};
    pthread_mutex_unlock(&lock);
    return finding;
}

bool evidence_suffices(uint64_t key, WalkSize *size) {
    pthread_mutex_lock(&lock);
    const Entry *entry = &entries[key % ENTRIES];
    bool suffices = entry->key == key && entry->finding == DATA_IS_WORTH_TRACKING;
    *size = entry->size;
    pthread_mutex_unlock(&lock);
    return suffices;
}

void evidence_refute(uint64_t site, uint64_t key) {
    pthread_mutex_lock(&lock);
    site_doublings[site % SITES] = MIN(site_doublings[site % SITES] + 1, MOST_SITE_DOUBLINGS);
    Entry *entry = &entries[key % ENTRIES];
    if (entry->key == key)
        *entry = (Entry){key, entry->samples, 0, entry->price * (float)PRICE_GROWTH, DATA_CHANGES};
    pthread_mutex_unlock(&lock);
}

/* The `index`th of some scattered places below `count`. */
static uint32_t scatter(uint32_t index, uint32_t count) {
    return (uint32_t)(hash_combine(0, index) % count);
}

static uint64_t sample_arrays(const Binding *binding, const RefVec *arrays, unsigned shift) {
    Slice slices[SAMPLED_ELEMENTS];
    uint64_t values[SAMPLED_ELEMENTS] = {0}, hash = 0;
    for (uint32_t i = 0; i < SAMPLED_ELEMENTS; i++) {
        Ref array = arrays->items[scatter(i, arrays->count)];
        int32_t length = binding->headers.items[array].length, count = MIN(length, (int32_t)sizeof *values >> shift);
        int32_t start = (int32_t)scatter(i + SAMPLED_ELEMENTS, (uint32_t)(length - count) + 1);
        slices[i] = (Slice){(int64_t)(i * sizeof *values), array, start, count, (int32_t)shift};
    }
    binding->heap->copy_out(binding->heap, slices, SAMPLED_ELEMENTS, &(Window){0, sizeof values, values});
    for (uint32_t i = 0; i < SAMPLED_ELEMENTS; i++)
        hash = hash_combine(hash, values[i]);
    return hash;
}

uint64_t sample_group(const Binding *binding, uint32_t index) {
    const Group *group = &binding->shape->groups.items[index];
    const RefVec *members = &binding->groups.items[index].members;
    uint64_t hash = members->count;
    if (members->count && group->is_array && group->cell != CELL_REF)
        return hash_combine(hash, sample_arrays(binding, members, cell_shift(group->cell)));
    vec_each (column, &group->columns) {
        const ShapeField *field = &binding->shape->fields.items[*column];
        for (uint32_t i = 0; i < MIN(members->count, SAMPLED_OBJECTS) && field->cell != CELL_REF; i++) {
            Ref object = members->items[scatter(i, members->count)];
            int64_t bits = binding->heap->read(binding->heap, object, field->offset, cell_shift(field->cell));
            hash = hash_combine(hash, (uint64_t)bits);
        }
    }
    return hash;
}
