/* What the producers for buffers, segments and raw addresses share. Each turns an access to bytes into one to the
 * elements of an array. Memory is little-endian. */
#pragma once

#include "front/compiler.h"
#include "heap/views.h"

/* Consecutive elements of a primitive array, which hold one value between them. If there are several, they are bytes.
 */
typedef struct {
    Value array;
    Node *index;
    unsigned count;
} Elements;

/* elements.c */
/* The cell whose name, such as Float, begins the text; `*rest` is what follows. False if there is none. */
bool cell_named(const char *text, Cell *cell, const char **rest);
/* Reads a made-up field of the host's objects. Unless `origin` is null, it is an ARG_FIELD that moves the view. */
bool get_view(Compiler *c, Value holder, int64_t offset, const Node *origin, Value *view);
/* The object that an ARG_FIELD is a field of. */
Value holder_of_field(Compiler *c, const Node *arg);
/* From the start of an array of this class to its elements, as a long. */
bool first_element_offset(Compiler *c, const Class *array, Node **offset);
/* Notes that the array is native memory, which each launch must check. */
void note_native(Compiler *c, Value array);
Cell element_cell(Compiler *c, Value array);
bool read_elements(Compiler *c, Elements from, Cell cell, Value *result);
bool write_elements(Compiler *c, Elements to, Node *value);

/* offsets.c: of longs that count bytes. */
/* The terms that are added to make up the value, as far as they show. */
NodeVec terms_of(Compiler *c, Node *sum);
Node *without_term(Compiler *c, Node *sum, const Node *term);
/* Of the terms that are fields of single objects, the one that is largest now; null if there is none. */
Node *largest_field_term(Compiler *c, Node *sum, int64_t *value);
/* Whether its form shows it to be a multiple of 2^shift. */
bool is_multiple(const Node *value, unsigned shift);
/* Checks the offset, which must be a multiple of the size of the array's elements, and finds a value there. */
bool elements_at(Compiler *c, Value array, Node *offset, Cell cell, Elements *found);

/* segments.c */
/* Finds the host's segment from whose address this one is reckoned. False if there is none. */
bool find_segment(Compiler *c, Node *address, Value *segment, Node **offset);
/* Finds a value in one of the host's native segments. With `is_aligned`, the offset is a multiple of its size. */
bool segment_elements(Compiler *c, Value segment, Node *offset, Cell cell, bool is_aligned, bool writes,
                      Elements *found);

/* addresses.c: a read by sun.misc.Unsafe. */
bool read_at_address(Compiler *c, Node *address, Cell cell, Value *result);
