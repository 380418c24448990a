/* Chooses where each stream or call runs, from the times that its site has taken. */
#pragma once

#include "runtime/site.h"

typedef struct {
    Placement place;
    int64_t lead_ns; /* unless 0, the stream starts on the JVM, and may move after this long */
} Choice;

/* `cheap_to_start` says that a job can be made without listing the elements. */
Choice site_choose(Site *site, int64_t elements, bool cheap_to_start, const Residency *residency);

typedef enum { MOVE_WAIT, MOVE_COMPILE, MOVE_NOW, MOVE_NEVER } Move;

/* What a stream that has run `done` of its elements on the JVM, in `ns`, should do about the rest. */
Move site_poll(Site *site, Placement place, int64_t elements, int64_t done, int64_t ns);
/* Whether a stream would outlast the compilation that it has started, and so should be ready to move. */
bool site_outlasts_compiler(Site *site, Placement place, int64_t elements);
/* For a launch that is a trial; `ns_per_item` is for an element. */
Rival site_rival(Site *site, Placement place, int64_t elements);
/* Whether the site has the credit to compile in the background. It needs the site's lock. */
bool site_can_afford_compiling(const Site *site, Placement place);
/* How much processor time such a compilation may take, beside a pool of `threads`. */
int64_t site_compile_limit_ns(Site *site, uint32_t threads);
/* Notes that one took `ns` of it; `was_stopped` if that was for being too costly. */
void site_note_compilation(Site *site, Placement place, int64_t ns, uint32_t threads, bool was_stopped);
void site_spend(Site *site, double ns);
/* For Heap.most_objects. */
uint32_t site_most_objects(Site *site, int64_t elements);
/* How many items a reduction should be cut into. */
uint32_t place_fold_items(Placement place, uint32_t threads);

/* Notes that `timed` of a stream's `elements` took `ns`. */
void site_note_time(Site *site, Placement place, int64_t elements, double timed, int64_t ns);
/* Notes that a device did not take a stream, so that `auto` stops offering it ones of that size. */
void site_note_refusal(Site *site, Placement place, int64_t elements);
/* For streams of about this size; 0 if the site has never been timed on the JVM. */
double site_jvm_ns_per_element(Site *site, int64_t elements);
/* A method cannot move part-way, so the JVM gets whole calls if, cold or never timed, it may yet beat `place`. */
bool site_jvm_deserves_call(Site *site, Placement place, int64_t elements);

/* Whether launches go by their times, and never wait for a compiler. */
static inline bool placement_adapts(void) {
    return options_device() == PLACE_AUTO && !options_shuffle();
}

/* For bromo.shuffle: the next of a seeded sequence of numbers below `bound`. */
uint32_t shuffle_next(uint32_t bound);
