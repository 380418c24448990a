/* Whether some data is worth tracking, judged by a few samples of it from each launch that copies it.
 *
 * Data that has stayed the same is tracked once the launches have together copied as much as tracking it would. If that
 * then fails to pay, they must copy many times more before the next attempt, and somewhat more of the site's other
 * data too. Samples never decide a result. */
#pragma once

#include "memory/tracking/tracking.h"

typedef enum { DATA_CHANGES, DATA_IS_NEW, DATA_IS_CONSTANT, DATA_IS_WORTH_TRACKING } Finding;

/* The objects that a walk finds, and those of its whole launch. */
typedef struct {
    uint32_t own, all;
} WalkSize;

/* `share` is how much of the data the launch uses. */
Finding evidence_note(uint64_t site, uint64_t key, uint64_t samples, double share, WalkSize size);
/* Whether the latest note found it worth tracking. */
bool evidence_suffices(uint64_t key, WalkSize *size);
void evidence_refute(uint64_t site, uint64_t key);

/* A hash of a few elements of a few of a group's primitive arrays, or of the fields of a few of its objects. */
uint64_t sample_group(const Binding *binding, uint32_t index);
