/* The hooks of a loop nest (nests.h). Until its flags are set, each is one load and a branch that is never taken.
 *
 *     entry:   if (armed(id) != 0 && (call = enter(id)) != null) {
 *                  pass(call, local) for each local; bound(call, bound) if the nest shows that; run(call);
 *                  local = resultT(call) for each output;
 *              }
 *     header:  if (offered(id) != 0) goto entry;       the back edges come here
 *              ...
 *     exit:    if (armed(id) != 0) leave(id);
 *
 * The branches are in the method itself so that HotSpot profiles each apart from the others. The hooks' slow path lies
 * outside the loop, which is therefore optimised as it was before. */
#pragma once

#include "classfile/edit.h"
#include "classfile/nests.h"

#define NEST_HOOKS HOOKS_PREFIX "Nest"

/* An id is the operand of a sipush. */
enum { MOST_NESTS = 1 << 15 };

/* The nests get the ids from `first_id` on, and all loops' positions become those of the new code, which is given.
 * Bails out if the method has no room, and then changes nothing. */
Writer hook_nests(ClassEditor *class, const MethodBody *method, MethodLoops *loops, uint32_t first_id);
/* Overwrites these hooks with nops. */
void erase_nest_hooks(Arena *arena, const ConstantPool *pool, uint8_t *code, uint32_t length);
