/* The list in bromo.offload. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *typed;
    const char *class;  /* with dots */
    const char *method; /* `*` for all */
    bool has_separator; /* without one, the whole may be a class's name instead */
} OffloadName;

typedef Vec(OffloadName) OffloadNameVec;

/* Bails out if an entry is malformed. */
OffloadNameVec offload_names_parse(Arena *arena, const char *list);
/* The method that the entry chooses in a class (java/lang/String), or null if it is about another class. */
const char *offload_name_method(const OffloadName *name, const char *class);

/* Keeps the few candidates that are spelt most like `wanted`. */
enum { NEAREST_COUNT = 3 };

typedef struct {
    Arena *arena;
    const char *wanted;
    const char *names[NEAREST_COUNT];
    size_t distances[NEAREST_COUNT];
} Nearest;

/* A candidate is also compared without its package. `shown` is what stands for it in the text. */
void nearest_offer(Nearest *nearest, const char *candidate, const char *shown);
/* "; the nearest are a, b", or nothing. */
const char *nearest_text(const Nearest *nearest);
