/* The Vector API (jdk.incubator.vector). A vector, mask or shuffle is an object whose payload is an array of lanes, and
 * the JDK has plain Java for each operation on those. That code is inlined with its loops unrolled, so that both
 * objects stay virtual and each lane is a scalar: sum = a.fma(b, sum)  ->  s0 = fma(a0, b0, s0); s1 = fma(a1, b1, s1);
 * ... What a lane computes, and what throws, is therefore always the running JDK's own definition. */
#pragma once

#include "front/compiler.h"

#define VECTOR_PACKAGE "jdk/incubator/vector/"

enum { MAX_LANES = 64 };

/* Each operation on a vector makes nodes for all its lanes, most of them only scopes that are unwrapped at once. So the
 * limits on the size of code are higher once there are vectors. */
static inline uint32_t size_limit(const Compiler *c, uint32_t nodes) {
    return c->graph->vector_length ? 4 * nodes : nodes;
}

static inline bool is_vector_class(const Class *class) {
    return class->loader == 0 && starts_with(class->name, VECTOR_PACKAGE);
}

static inline bool in_vector_api(const Frame *frame) {
    return frame && is_vector_class(frame->method->owner);
}

/* vectors.c */
Produced produce_vector_operation(Compiler *c, Call *call);
/* The class of a species' vectors. Null after a fault. */
Class *species_class(Compiler *c, Value species);
/* Calls the method of `arguments[0]`, which has one known class. */
bool invoke_member(Compiler *c, const char *name, const char *descriptor, const Value *arguments, Value *result);

/* lanes.c: one element of a payload, which is a constant if the payload is. */
bool payload_element(Compiler *c, Value payload, uint32_t index, Value *result);
/* And the methods that only move, convert or mask lanes. */
bool get_payload(Compiler *c, Call *call);
bool get_lane(Compiler *c, Call *call);
bool with_lane(Compiler *c, Call *call);
bool slice_lanes(Compiler *c, Call *call);
bool cast_lanes(Compiler *c, Call *call);
bool reinterpret_lanes(Compiler *c, Call *call);
bool index_in_range(Compiler *c, Call *call);
bool any_true(Compiler *c, Call *call);
bool all_true(Compiler *c, Call *call);
bool load_masked(Compiler *c, Call *call);
bool load_from_buffer(Compiler *c, Call *call);
bool store_to_buffer(Compiler *c, Call *call);
