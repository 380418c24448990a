/* The front end's part in offloading a method: its root, the arrays that the host makes for it, and the names and
 * places that the report quotes. */
#pragma once

#include "front/compiler.h"

/* method.c */
bool invoke_root(Compiler *c, Value job);
void note_position(Compiler *c);
void note_field_names(Compiler *c);

/* made_arrays.c. False, with nothing built, unless the host is to make this array before the launch. */
bool make_on_host(Compiler *c, uint32_t site, Class *class, const Value *lengths, uint32_t dimensions, Value *result);
/* After an attempt that held: whether more arrays are now the host's to make, so that another is needed. */
bool share_more_arrays(Compiler *c);

/* calls.c: as invoke(), without the user's producers. */
bool invoke_unreplaced(Compiler *c, Call *call);

/* user_producers.c */
Produced produce_for_user(Compiler *c, Call *call);

/* What a method's compilation adds to the Compiler. */
typedef struct Root {
    const MethodRoot *request;
    Method *unlocked; /* stands for a synchronized method */
    Map shared_sites; /* by allocation site: those in loops that the host makes */
    /* One attempt. */
    IndexVec shareable_sites;
    uint32_t made_count;
} Root;
