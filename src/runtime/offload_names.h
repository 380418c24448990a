/* The lists of classes and methods in bromo.offload and bromo.exclude. */
#pragma once

#include <stdatomic.h>

#include "base/text.h"

typedef struct {
    const char *typed;
    const char *class;      /* with dots */
    const char *method;     /* `*` for all */
    bool has_separator;     /* without one, the whole may be a class's name instead */
    bool may_be_package;    /* it ends in `.*` */
    const char *mistake;    /* null unless it is malformed, when it matches nothing */
    atomic_bool has_class;  /* one that it is about has been loaded */
    atomic_bool is_settled; /* it has had an effect, or the user has been told why not */
} OffloadName;

typedef Vec(OffloadName) OffloadNameVec;

/* Commas or blanks separate the entries. `property` is for their mistakes. */
OffloadNameVec offload_names_parse(Arena *arena, const char *property, const char *list);
/* The method that the entry chooses in a class (java/lang/String), or null if it is about another class. */
const char *offload_name_method(const OffloadName *name, const char *class);
/* Whether the method's code is written inside what the entry names: a class holds its nested classes, and a method its
 * lambdas. */
bool offload_name_covers(const OffloadName *name, const char *class, const char *method);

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
